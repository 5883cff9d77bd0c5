//! Chooses a schedule for a device, and applies it.
