//! What the analysis found: which loops are parallel, and which checks remain.

use super::Run;
use crate::report::Location;
use offload_compiler::analysis::{Dependence, Order};
use offload_compiler::ir::{self, FaultKind, For, Origin, StmtKind};

/// Inlining and unrolling can make very many of each.
const MAX_LINES: usize = 12;

/// A line in the loop's own file, or a file and a line.
fn place(run: &Run, origin: Origin) -> String {
    match Location::of(&run.nest.symbols, origin) {
        at if at.file == run.at.file => format!("line {}", at.line),
        at => at.to_string(),
    }
}

fn abridged(lines: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let mut lines: Vec<_> = lines.into_iter().filter(|line| seen.insert(line.clone())).collect();
    if lines.len() > MAX_LINES {
        let more = lines.split_off(MAX_LINES - 1).len();
        lines.push(format!("and {more} more"));
    }
    lines
}

pub(super) fn orders(run: &Run) -> Vec<String> {
    let mut lines = vec![order(run, &run.nest.root)];
    ir::walk(&run.nest.root.body, &mut |stmt| {
        if let StmtKind::For(each) = &stmt.kind {
            lines.push(order(run, each));
        }
    });
    abridged(lines)
}

fn order(run: &Run, each: &For) -> String {
    let symbols = &run.nest.symbols;
    let why = match run.proof.order(each.label) {
        Order::Parallel if each.claim == ir::Claim::Independent => {
            "parallel, on the word of `independent`".into()
        }
        Order::Parallel => "parallel".into(),
        Order::Carries(cells) => {
            let mut names: Vec<_> =
                cells.iter().filter_map(|&cell| symbols.cells[cell].name.as_deref()).collect();
            names.dedup();
            let carried = if names.is_empty() {
                "a value".into()
            } else {
                format!("`{}`", names.join("`, `"))
            };
            format!("in order: each iteration hands {carried} to the next")
        }
        Order::Depends(Dependence { buffer, write, other, other_writes, certain }) => format!(
            "in order: what one iteration writes to `{}` ({}), another {}{} ({})",
            symbols.buffers[*buffer].name,
            place(run, *write),
            if *certain { "" } else { "may " },
            [["read", "reads"], ["write", "writes"]][usize::from(*other_writes)]
                [usize::from(*certain)],
            place(run, *other),
        ),
        Order::Leaves(origin) => format!("in order: {} leaves it", place(run, *origin)),
        Order::Prints(origin) => format!("in order: {} prints", place(run, *origin)),
        Order::Seq => "in order: it is marked `seq`".into(),
    };
    let name =
        symbols.labels[each.label].as_ref().map_or("for".into(), |name| format!("for {name}"));
    format!("`{name}` ({}) is {why}", place(run, each.origin))
}

pub(super) fn checks(run: &Run) -> Vec<String> {
    let line = |&check| {
        let fault: &ir::Fault = &run.nest.symbols.checks[check];
        let what = match &fault.kind {
            FaultKind::Index | FaultKind::GridIndex => "an index".into(),
            FaultKind::Slice { .. } => "a range".into(),
            FaultKind::Section(clause) => format!("the section of `{clause}`"),
            FaultKind::CopyLengths => "the lengths of a copy".into(),
            FaultKind::Clamp => "the limits of `clamp`".into(),
            FaultKind::ZeroDivisor(_) => "a divisor".into(),
            FaultKind::Overflow(_) | FaultKind::NegOverflow => "overflow".into(),
            FaultKind::Standard(message) => format!("{message:?}"),
            FaultKind::Panic(_) => "an assertion".into(),
            FaultKind::Exit => "the way out of the loop".into(),
            FaultKind::Doubt(ir::Doubt::Overflow) => "overflow".into(),
            FaultKind::Doubt(ir::Doubt::Skipped) => "an operand that may be skipped".into(),
            FaultKind::Doubt(ir::Doubt::Endless) => "the rounds of a loop".into(),
            FaultKind::Doubt(ir::Doubt::Zeros) => "the signs of zeros".into(),
            FaultKind::Doubt(ir::Doubt::Nan) => "NaNs".into(),
            FaultKind::Doubt(ir::Doubt::Astray) => "an access at a running value".into(),
            FaultKind::Doubt(ir::Doubt::Host) => "work that only the host can do".into(),
        };
        format!("{what} ({})", place(run, fault.origin))
    };
    match run.proof.checks() {
        [] => vec!["none remain: all were proved before the launch".into()],
        checks => abridged(checks.iter().map(line).collect()),
    }
}
