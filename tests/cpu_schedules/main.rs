//! Tests: cpu_schedules.
