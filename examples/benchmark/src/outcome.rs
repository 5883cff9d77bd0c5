//! What a row found.

use serde::{Deserialize, Serialize};

use crate::peer::Peer;

#[derive(Serialize, Deserialize)]
pub enum Outcome {
    /// Each contender's rate.
    Rates { unit: Unit, entries: Vec<(Peer, Entry)> },
    /// A measurement that has no peer.
    Figure(String),
    /// The row did not finish.
    Failed(String),
}

#[derive(Serialize, Deserialize)]
pub enum Entry {
    /// Work per second, from the median time.
    Rate(f64),
    /// The peer cannot run on this machine.
    Missing(String),
    /// The output is not the expected one.
    Wrong(String),
}

/// What work is counted in.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Unit {
    Bytes,
    Flops,
    Elements,
    Calls,
}

impl Unit {
    pub fn show(self, rate: f64) -> String {
        let (value, unit) = match self {
            Unit::Bytes => (rate / 1e9, "GB/s"),
            Unit::Flops => (rate / 1e9, "GFLOP/s"),
            Unit::Elements => (rate / 1e9, "G/s"),
            Unit::Calls if rate > 1e3 => (1e6 / rate, "µs"),
            Unit::Calls => (1e3 / rate, "ms"),
        };
        let decimals = [100.0, 10.0].iter().filter(|&&limit| value < limit).count();
        format!("{value:.decimals$} {unit}")
    }
}

impl Outcome {
    pub fn rate(&self, of: Peer) -> Option<f64> {
        let Outcome::Rates { entries, .. } = self else { return None };
        entries.iter().find_map(|(peer, entry)| match entry {
            Entry::Rate(rate) if *peer == of => Some(*rate),
            _ => None,
        })
    }

    /// The fastest of `peers`, and the offloaded loop's speed as a multiple of it.
    pub fn ratio(&self, peers: &[Peer]) -> Option<(Peer, f64)> {
        let rates = peers.iter().filter_map(|&peer| Some((peer, self.rate(peer)?)));
        let (peer, best) = rates.max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((peer, self.rate(Peer::Offload)? / best))
    }

    /// Whether the row finished with every output right.
    pub fn is_sound(&self) -> bool {
        match self {
            Outcome::Rates { entries, .. } => {
                !entries.iter().any(|(_, entry)| matches!(entry, Entry::Wrong(_)))
            }
            Outcome::Figure(_) => true,
            Outcome::Failed(_) => false,
        }
    }
}
