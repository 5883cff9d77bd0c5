//! Runs the cases in worker processes, so that a crash or a hang costs only its own case.
//!
//! It prints a line for each case: its number, its seed, a verdict and a detail, between tabs.

use super::Case;
use super::compare::{Effort, compare};
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

const FAILED: &str = "failed";
/// Starts the line in which a worker gives its verdict.
const VERDICT: &str = "verdict\t";
/// A case that is silent for this long hangs.
const PATIENCE: Duration = Duration::from_secs(600);
/// A driver keeps each kernel that it has loaded, so a worker is replaced after this many cases.
const CASES_A_WORKER: usize = 100;
/// How Oclgrind's reports begin.
const REPORTS: [&str; 4] = ["data race at", "Invalid read", "Invalid write", "divergence detected"];

pub fn supervise(cases: &[Case]) -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |flag: &str| arguments.iter().any(|argument| argument == flag);
    if has("--worker") {
        let [thorough, quick, simulated, copies] =
            ["--thorough", "--quick", "--simulated", "--copies"].map(has);
        return work(cases, Effort { thorough, quick, simulated, copies });
    }
    let jobs = arguments.iter().skip_while(|argument| *argument != "--jobs").nth(1);
    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let job = || {
        let mut worker: Option<Worker> = None;
        while !(has("--stop") && failed.load(Relaxed)) {
            let number = next.fetch_add(1, Relaxed);
            let Some(case) = cases.get(number) else { return };
            let start = || Worker::start(&arguments).expect("starting a worker");
            match worker.get_or_insert_with(start).run(number) {
                Ok(how) => println!("{number}\t{}\t{how}\t", case.seed),
                Err(why) => {
                    println!("{number}\t{}\t{FAILED}\t{}", case.seed, why.replace('\n', "\\n"));
                    failed.store(true, Relaxed);
                    worker = None;
                }
            }
            worker.take_if(|worker| worker.cases == CASES_A_WORKER);
        }
    };
    let jobs = jobs.and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
    std::thread::scope(|scope| (0..jobs).for_each(|_| _ = scope.spawn(job)));
    ExitCode::from(u8::from(failed.into_inner()))
}

/// Runs each case whose number arrives on standard input.
fn work(cases: &[Case], effort: Effort) -> ExitCode {
    let modes = offload_tests::modes();
    assert!(!modes.is_empty(), "there is no device");
    for number in io::stdin().lines().map_while(|line| line.ok()?.parse::<usize>().ok()) {
        match compare(&cases[number], &modes, effort) {
            Ok(agreement) => println!("{VERDICT}{}", agreement.words()),
            Err(why) => println!("{why}\n{VERDICT}{FAILED}"),
        }
    }
    ExitCode::SUCCESS
}

struct Worker {
    child: Child,
    /// Of both its output streams.
    lines: Receiver<String>,
    cases: usize,
}

impl Worker {
    fn start(arguments: &[String]) -> io::Result<Worker> {
        let (reader, writer) = io::pipe()?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).arg("--worker").env("RUST_BACKTRACE", "0");
        if std::env::var_os("POCL_DEVICES").is_none() {
            command.env("POCL_DEVICES", "pthread pthread");
        }
        let child =
            command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        let (sender, lines) = mpsc::channel();
        let mut output = BufReader::new(reader).lines().map_while(Result::ok);
        std::thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        Ok(Worker { child, lines, cases: 0 })
    }

    /// Gives the words for how the case agreed, or else what the worker printed.
    fn run(&mut self, number: usize) -> Result<String, String> {
        self.cases += 1;
        let input = self.child.stdin.as_mut().expect("it is piped");
        // A worker that has died shows below, with its last words.
        _ = writeln!(input, "{number}");
        let mut printed = Vec::new();
        let ending = loop {
            let line = match self.lines.recv_timeout(PATIENCE) {
                Ok(line) => line,
                Err(mpsc::RecvTimeoutError::Timeout) => break Some("it hangs".to_owned()),
                Err(_) => break Some(format!("it crashed: {:?}", self.child.wait())),
            };
            let reported = |line: &String| REPORTS.iter().any(|report| line.contains(report));
            match line.strip_prefix(VERDICT) {
                Some(how) if how != FAILED && !printed.iter().any(reported) => {
                    return Ok(how.into());
                }
                Some(_) => break None,
                None => printed.push(line),
            }
        };
        printed.truncate(30);
        printed.extend(ending);
        Err(printed.join("\n"))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
