//! The process that runs rows, and tells the supervisor of each through standard output.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::data::{Operand, duplicate};
use crate::everyday;
use crate::native::Libraries;
use crate::options::Table;
use crate::outcome::Outcome;
use crate::peer::Peer;
use crate::pytorch::PyTorch;
use crate::rows::{self, Row, Settings};

#[derive(Serialize, Deserialize)]
pub struct Orders {
    /// The device that the table names.
    pub device: String,
    pub table: Table,
    pub rows: Vec<String>,
    pub skip: Vec<Peer>,
    pub small: bool,
    pub peers: PathBuf,
}

impl Orders {
    fn skips(&self, peer: Peer) -> bool {
        self.skip.contains(&peer) || (peer == Peer::Compiled && self.skips(Peer::PyTorch))
    }
}

#[derive(Serialize, Deserialize)]
pub enum Message {
    /// Whose fault a crash would be.
    Running(Peer),
    Finished(Outcome),
}

impl Message {
    pub fn send(&self) {
        println!("{}", serde_json::to_string(self).expect("messages are plain data"));
    }
}

/// What a row needs to know of the run.
pub struct Setup<'a> {
    orders: &'a Orders,
    pub row: &'a Row,
    pub libraries: &'a Libraries,
    /// Present in the rows that PyTorch takes part in.
    pub pytorch: Option<&'a Result<PyTorch>>,
}

impl Setup<'_> {
    pub fn wants(&self, peer: Peer) -> bool {
        let concerned = peer.suits(self.orders.table) || self.row.against.contains(&peer);
        concerned && !self.orders.skips(peer)
    }

    pub fn table(&self) -> Table {
        self.orders.table
    }

    pub fn on_gpu(&self) -> bool {
        self.orders.table == Table::Gpu
    }

    pub fn is_small(&self) -> bool {
        self.orders.small
    }

    /// The row's size, or `small` in a quick check.
    pub fn size(&self, small: usize) -> usize {
        if self.orders.small { small } else { self.row.size }
    }

    /// Taking turns spreads a disturbance of the machine over all the contenders. A CPU has more of
    /// those than a GPU.
    pub fn rounds(&self) -> usize {
        if self.on_gpu() || self.orders.small { 3 } else { 7 }
    }

    /// How long a contender is timed for at a stretch.
    pub fn turn(&self) -> Duration {
        Duration::from_millis(match self.orders.table {
            _ if self.orders.small => 1,
            Table::Gpu => 30,
            Table::Cpu | Table::Native => 100,
        })
    }

    /// A copy of `values`, resident in the GPU's table and an ordinary vector in the CPU's.
    pub fn operand<T: offload::Value + Send + Sync>(&self, values: &[T]) -> Operand<T> {
        let values = duplicate(values);
        if self.on_gpu() { Operand::Resident(values.into()) } else { Operand::Host(values) }
    }
}

pub fn serve(orders: Orders) -> Result<()> {
    let mut rows = rows::all(orders.table);
    rows.retain(|row| orders.rows.contains(&row.name));
    let peers = <Peer as clap::ValueEnum>::value_variants().iter().copied();
    let peers = peers.filter(|peer| peer.suits(orders.table) && !orders.skips(*peer));
    let libraries = Libraries::start(peers, &orders.peers);
    if orders.table == Table::Cpu {
        libraries.wait();
    }
    let pytorch = LazyCell::new(|| {
        Message::Running(Peer::PyTorch).send();
        let compiled = rows.iter().filter(|_| !orders.skips(Peer::Compiled));
        let problems = compiled.filter_map(|it| everyday::problem(it, orders.table, orders.small));
        PyTorch::start(&orders.peers, &problems.collect::<Vec<_>>())
    });
    for row in &rows {
        let device = offload::device_name().unwrap_or("the host");
        let as_named = device == orders.device || row.settings == Settings::Default;
        ensure!(as_named, "this process would run on {device}, not on {}", orders.device);
        let wanted = row.against.contains(&Peer::PyTorch) && !orders.skips(Peer::PyTorch);
        let pytorch = wanted.then(|| &*pytorch);
        Message::Running(Peer::Offload).send();
        let outcome = (row.run)(&Setup { orders: &orders, row, libraries: &libraries, pytorch });
        Message::Finished(outcome).send();
    }
    Ok(())
}
