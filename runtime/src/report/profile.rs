//! Times commands.

use crate::opencl::{Command, Event, Queue};
use std::time::Instant;

pub(crate) fn record(_: &'static Queue, _: Command, _: Instant, _: Event) {}
