//! Runs the rows in worker processes, so that a crash or a hang costs one row.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::options::{Options, Table};
use crate::outcome::Outcome;
use crate::peer::Peer;
use crate::rows::{Row, Settings};
use crate::worker::{Message, Orders};

pub fn run(
    options: &Options,
    device: &str,
    table: Table,
    rows: Vec<Row>,
    mut show: impl FnMut(&Row, &Outcome),
) -> Result<Vec<(Row, Outcome)>> {
    let scratch = tempfile::tempdir()?;
    let peers = std::path::absolute(options.peers.as_deref().unwrap_or(scratch.path()))?;
    std::fs::create_dir_all(&peers).with_context(|| format!("creating {}", peers.display()))?;
    let mut skip = if options.alone { Peer::value_variants() } else { &options.skip }.to_vec();
    let mut waiting = VecDeque::from(rows);
    let mut results = Vec::new();
    while let Some(settings) = waiting.front().map(|row| row.settings) {
        let batch = waiting.iter().take_while(|row| row.settings == settings);
        let rows: Vec<_> = batch.map(|row| row.name.clone()).collect();
        let (small, peers) = (options.small, peers.clone());
        let orders =
            Orders { device: device.to_owned(), table, rows, skip: skip.clone(), small, peers };
        let mut worker = Worker::start(&orders, settings)?;
        for name in &orders.rows {
            let outcome = match worker.next_outcome(Duration::from_secs(options.timeout)) {
                Ok(outcome) => outcome,
                Err((Peer::Offload, why)) => Outcome::Failed(why),
                Err((peer, why)) => {
                    println!("{peer} is missing from here on: in {name} {why}");
                    skip.push(peer);
                    break;
                }
            };
            let row = waiting.pop_front().expect("the batch is at the front");
            show(&row, &outcome);
            results.push((row, outcome));
            if worker.has_died {
                break;
            }
        }
        worker.process.wait()?;
    }
    Ok(results)
}

struct Worker {
    process: Child,
    messages: Receiver<Message>,
    has_died: bool,
}

impl Worker {
    fn start(orders: &Orders, settings: Settings) -> Result<Self> {
        let mut command = crate::process::again()?;
        command.arg("--worker").arg(serde_json::to_string(orders)?).stdout(Stdio::piped());
        match settings {
            Settings::Strict => command.env("OFFLOAD_STRICT", "1"),
            Settings::Default => command.env_remove("OFFLOAD_STRICT").env_remove("OFFLOAD_DEVICE"),
        };
        if orders.table == Table::Native {
            command.env("OCL_ICD_VENDORS", "/nonexistent").env("OCL_ICD_FILENAMES", "");
        }
        let mut process = command.spawn()?;
        let output = BufReader::new(process.stdout.take().expect("it is piped"));
        let (sender, messages) = mpsc::channel();
        std::thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                match serde_json::from_str(&line) {
                    Ok(message) => _ = sender.send(message),
                    Err(_) => eprintln!("{line}"),
                }
            }
        });
        Ok(Worker { process, messages, has_died: false })
    }

    /// The next row's outcome, or who was running when the worker died or hung.
    fn next_outcome(&mut self, timeout: Duration) -> Result<Outcome, (Peer, String)> {
        let mut running = Peer::Offload;
        let why = loop {
            match self.messages.recv_timeout(timeout) {
                Ok(Message::Running(peer)) => running = peer,
                Ok(Message::Finished(outcome)) => return Ok(outcome),
                Err(RecvTimeoutError::Timeout) => {
                    _ = self.process.kill();
                    break format!("it took over {} s", timeout.as_secs());
                }
                Err(RecvTimeoutError::Disconnected) => match self.process.wait() {
                    Ok(status) => break format!("it ended with {status}"),
                    Err(why) => break why.to_string(),
                },
            }
        };
        self.has_died = true;
        Err((running, why))
    }
}
