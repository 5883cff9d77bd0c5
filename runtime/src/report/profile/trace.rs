//! The profile as a timeline, in the JSON trace format that Perfetto and Chrome read.

use crate::backend::{Command, Lane, Properties, Times, Track as Queue};
use crate::report::{Location, emit};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fmt, ptr};

/// About 100 MB of JSON, which viewers still open.
const MAX_SPANS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) enum Track {
    Host,
    Queue(&'static Queue),
}

#[derive(Clone, Copy)]
pub(super) enum Activity {
    Build { cached: bool },
    Command(Command),
}

struct Span {
    track: usize,
    at: Option<Location>,
    activity: Activity,
    start: Instant,
    took: Duration,
}

pub(super) struct Timeline {
    /// Their tracks count from 1, after the host's.
    queues: Vec<&'static Queue>,
    /// One moment, on the host's clock and on that of each device.
    clocks: Vec<(&'static Properties, Instant, u64)>,
    spans: Vec<Span>,
    left_out: u64,
}

impl Timeline {
    pub fn new() -> Timeline {
        Timeline { queues: Vec::new(), clocks: Vec::new(), spans: Vec::new(), left_out: 0 }
    }

    /// When a command started. The clocks are matched once, so that spans never overlap.
    pub fn host_time(&mut self, queue: &'static Queue, queued: Instant, times: Times) -> Instant {
        let known = self.clocks.iter().find(|clock| ptr::eq(clock.0, queue.device)).copied();
        let (_, host, device) = known.unwrap_or_else(|| {
            self.clocks.push((queue.device, queued, times.queued));
            self.clocks[self.clocks.len() - 1]
        });
        host + Duration::from_nanos(times.start.saturating_sub(device))
    }

    pub fn add(
        &mut self,
        track: Track,
        at: Option<Location>,
        activity: Activity,
        start: Instant,
        took: Duration,
    ) {
        if self.spans.len() == MAX_SPANS {
            return self.left_out += 1;
        }
        let track = match track {
            Track::Host => 0,
            Track::Queue(queue) => {
                let known = self.queues.iter().position(|other| ptr::eq(*other, queue));
                1 + known.unwrap_or_else(|| {
                    self.queues.push(queue);
                    self.queues.len() - 1
                })
            }
        };
        self.spans.push(Span { track, at, activity, start, took });
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        let mut file = BufWriter::new(File::create(path)?);
        write!(file, "{{\"traceEvents\":[\n{}", track_name(0, "host"))?;
        for (number, queue) in self.queues.iter().enumerate() {
            let lane = match queue.lane {
                Lane::Compute => "kernels",
                Lane::Upload => "uploads",
                Lane::Download => "downloads",
            };
            let name = format!("{}: {lane}", queue.device.name);
            write!(file, ",\n{}", track_name(number + 1, &name))?;
        }
        let first = self.spans.iter().map(|span| span.start).min().unwrap_or_else(Instant::now);
        for span in &self.spans {
            let (kind, bytes) = match span.activity {
                Activity::Build { cached: false } => ("build", None),
                Activity::Build { cached: true } => ("cache", None),
                Activity::Command(Command::Kernel { .. }) => ("kernel", None),
                Activity::Command(Command::Upload(bytes)) => ("upload", Some(bytes)),
                Activity::Command(Command::Download(bytes)) => ("download", Some(bytes)),
                Activity::Command(Command::Internal(bytes)) => ("copy", Some(bytes)),
            };
            let name = span.at.map_or(kind.into(), |at| format!("{kind} {at}"));
            let micros = |time: Duration| time.as_nanos() as f64 / 1e3;
            let (start, took) = (micros(span.start - first), micros(span.took));
            write!(file, ",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{},", span.track + 1)?;
            write!(
                file,
                "\"cat\":\"{kind}\",\"name\":{},\"ts\":{start},\"dur\":{took}",
                Json(&name)
            )?;
            match bytes {
                Some(bytes) => write!(file, ",\"args\":{{\"bytes\":{bytes}}}}}")?,
                None => write!(file, "}}")?,
            }
        }
        writeln!(file, "\n]}}")?;
        if self.left_out > 0 {
            let left_out = self.left_out;
            emit(&format!(
                "offload: the profile has the first {MAX_SPANS} spans, not {left_out} more"
            ));
        }
        file.flush()
    }
}

fn track_name(track: usize, name: &str) -> String {
    let (track, name) = (track + 1, Json(name));
    format!(r#"{{"ph":"M","pid":1,"tid":{track},"name":"thread_name","args":{{"name":{name}}}}}"#)
}

/// Text as a JSON string.
struct Json<'a>(&'a str);

impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"")?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' | '\0'..='\x1f' => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => write!(f, "{c}")?,
            }
        }
        write!(f, "\"")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_name_stays_text() {
        let shown = super::Json("a\"b\\c\né").to_string();
        assert_eq!(shown, r#""a\u0022b\u005cc\u000aé""#);
    }
}
