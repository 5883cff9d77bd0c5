//! What a plan does, as data for tests and as sentences for users.

use super::{Bins, Plan, Shape};
use crate::ir::BufferId;
use crate::kernel::Gate;
use crate::schedule::transform::Transform;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Made(Transform),
    /// A kernel has this many axes.
    Axes(usize),
    /// A grid whose groups have this many items.
    Items(u64),
    /// A grid whose items take so many rows of so many neighbouring points, in one piece of code.
    Patch {
        rows: u64,
        run: u64,
    },
    /// A grid whose groups make their stores together.
    Regrouped,
    Tiles,
    /// Tiles leave out the rounds that a guard excludes.
    Skips,
    /// A group takes several tiles.
    Resident,
    Teams,
    /// A team passes cells along in order.
    Relay,
    /// A team works out running values in a tree.
    Scan,
    /// Atomic updates gather in so many copies of an array.
    Bins {
        copies: u64,
    },
    Narrow,
    Constants,
    Spills,
}

impl Plan {
    pub fn features(&self) -> Vec<Feature> {
        let mut features: Vec<_> = self.transforms.iter().copied().map(Feature::Made).collect();
        features.extend(self.narrow.then_some(Feature::Narrow));
        features.extend(self.constants.first().map(|_| Feature::Constants));
        for stage in &self.stages {
            features.push(Feature::Axes(stage.axes.len()));
            features.extend(stage.spills.then_some(Feature::Spills));
            features.extend(stage.bins.iter().map(|bins| Feature::Bins { copies: bins.copies }));
            match &stage.shape {
                Shape::Grid(grid) => {
                    let (rows, run) = (grid.patch.rows, grid.patch.run);
                    features.extend(grid.regroups.then_some(Feature::Regrouped));
                    features.push(Feature::Items(grid.items.iter().product()));
                    features.extend(grid.accesses.as_ref().map(|_| Feature::Patch { rows, run }));
                }
                Shape::Tiles(tiles) => {
                    features.push(Feature::Tiles);
                    features.extend(tiles.resident.then_some(Feature::Resident));
                    features.extend(tiles.limits.first().map(|_| Feature::Skips));
                }
                Shape::Teams(teams) => {
                    features.push(Feature::Teams);
                    features.extend(teams.relays().then_some(Feature::Relay));
                    features.extend(teams.scans().then_some(Feature::Scan));
                }
            }
        }
        features
    }

    pub fn describe(&self) -> Vec<String> {
        let symbols = &self.normal.symbols;
        let name = |buffer: BufferId| &symbols.buffers[buffer].name;
        let mut lines = Vec::new();
        for (stage, space) in self.stages.iter().zip(&self.normal.spaces) {
            if space.gate == Some(Gate::Suspicion) {
                continue;
            }
            let index = |&label| match symbols.labels.get(label) {
                Some(Some(name)) => format!("`{name}`"),
                _ => "a loop".to_owned(),
            };
            let axes: Vec<_> = stage.axes.iter().map(index).collect();
            let shape = match &stage.shape {
                Shape::Grid(grid) => grid.to_string(),
                Shape::Tiles(tiles) => tiles.to_string(),
                Shape::Teams(teams) => teams.to_string(),
            };
            lines.push(format!("{} in parallel: {shape}", axes.join(" by ")));
            for Bins { buffer, copies, .. } in &stage.bins {
                let how = if *copies > 1 { format!(", in {copies} copies") } else { String::new() };
                lines.push(format!("each group gathers its updates of `{}`{how}", name(*buffer)));
            }
            if stage.spills {
                lines.push("the arrays of an iteration lie in device memory".into());
            }
        }
        lines.extend(self.transforms.iter().map(Transform::to_string));
        lines.extend(self.refusals.iter().map(|refusal| refusal.describe(symbols)));
        if self.narrow {
            lines.push("indices have 32 bits".into());
        }
        lines
            .extend(self.constants.iter().map(|&b| format!("`{}` is in constant memory", name(b))));
        lines
    }
}
