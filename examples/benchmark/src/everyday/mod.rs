//! Everyday loops of many kinds, beside PyTorch on a GPU and rayon on a CPU.
//!
//! Each file has one kind: the offloaded loops, then a table that gives each its data and its rayon
//! version. `peers/pytorch.py` has the same work under the same name.

mod columns;
mod edges;
mod layers;
mod moving;
mod neighbours;
mod passes;
mod plain;
mod products;
mod scans;
mod task;

use crate::options::Table;
use crate::outcome::Outcome;
use crate::peer::Peer;
use crate::pytorch::Problem;
use crate::rows::{NATIVE_TARGET, Row, Settings};
use crate::worker::Setup;
use task::Task;

/// How the names of these rows begin.
pub const PREFIX: &str = "everyday-";
/// Every kind's target beside rayon.
const CPU_TARGET: f64 = 0.95;

type Run = dyn Fn(Task, &[usize]) -> Outcome;

struct Loop {
    name: &'static str,
    about: &'static str,
    /// The kind's target beside PyTorch.
    target: f64,
    /// For a quick check, for a CPU and for a GPU.
    sizes: [Vec<usize>; 3],
    run: Box<Run>,
}

fn entry<const N: usize>(
    name: &'static str,
    about: &'static str,
    target: f64,
    sizes: [[usize; N]; 3],
    run: fn(Task, [usize; N]) -> Outcome,
) -> Loop {
    let run = move |task: Task, sizes: &[usize]| run(task, std::array::from_fn(|at| sizes[at]));
    Loop { name, about, target, sizes: sizes.map(Vec::from), run: Box::new(run) }
}

impl Loop {
    fn all() -> impl Iterator<Item = Loop> {
        let kinds = [
            passes::loops,
            scans::loops,
            columns::loops,
            products::loops,
            layers::loops,
            moving::loops,
            edges::loops,
            neighbours::loops,
        ];
        kinds.into_iter().flat_map(|loops| loops())
    }

    fn of(row: &Row) -> Option<Loop> {
        let name = row.name.strip_prefix(PREFIX)?;
        Loop::all().find(|it| it.name == name)
    }

    fn problem(&self, table: Table, small: bool) -> Problem {
        let [quick, cpu, gpu] = &self.sizes;
        let sizes = match table {
            _ if small => quick,
            Table::Cpu | Table::Native => cpu,
            Table::Gpu => gpu,
        };
        Problem { name: self.name, sizes: sizes.clone() }
    }
}

pub fn rows(table: Table) -> impl Iterator<Item = Row> {
    Loop::all().map(move |it| {
        let sizes: Vec<_> = it.problem(table, false).sizes.iter().map(usize::to_string).collect();
        let (against, target): (&[Peer], _) = match table {
            Table::Cpu => (&[Peer::Rayon], CPU_TARGET),
            Table::Native => (&[Peer::Rayon], NATIVE_TARGET),
            Table::Gpu => (&[Peer::PyTorch, Peer::Compiled], it.target),
        };
        Row {
            name: format!("{PREFIX}{}", it.name),
            about: format!("{}; {}", it.about, sizes.join("×")),
            run,
            size: 0,
            against,
            target: Some(target),
            settings: Settings::Strict,
        }
    })
}

/// What PyTorch must do for `row`, if that is one of these.
pub fn problem(row: &Row, table: Table, small: bool) -> Option<Problem> {
    Some(Loop::of(row)?.problem(table, small))
}

fn run(setup: &Setup) -> Outcome {
    let chosen = Loop::of(setup.row).expect("`rows` named it");
    let problem = chosen.problem(setup.table(), setup.is_small());
    (chosen.run)(Task::new(setup, &problem), &problem.sizes)
}
