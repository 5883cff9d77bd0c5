//! Tests: gpu_schedules.
