//! Whether two accesses are certain to meet in different iterations of a loop.

use super::polynomial::{Polynomial, Symbol};
use super::trace::{Access, Guard, LoopId, Step, Trace, Trips};

/// A guard that trims the edges of a range takes at most this many iterations from it.
const TRIMMED: u64 = 8;

/// How many iterations of `each` after `other` the `write` reaches the same element. It is negative
/// if the write comes first. Both accesses are inside the loop, and their fields agree.
pub fn distance(trace: &Trace, each: LoopId, write: &Access, other: &Access) -> Option<i64> {
    let depth = trace.loops[each].depth;
    let mut inner: Vec<LoopId> =
        write.loops.iter().copied().filter(|&id| trace.loops[id].depth > depth).collect();
    let is_counter =
        |symbol: Symbol| inner.iter().chain([&each]).any(|&id| trace.loops[id].counter == symbol);
    let varies = |symbol: Symbol| trace.symbols[symbol].depth >= depth;
    let mut equations = Vec::new();
    for steps in write.location.steps.iter().zip(&other.location.steps) {
        let (Step::Index(written), Step::Index(index)) = steps else { continue };
        let gap = index.plus(-1, written)?;
        let is_linear = |(term, _): (&[Symbol], i64)| {
            let mut varying = term.iter().filter(|&&symbol| varies(symbol));
            varying.next().is_none_or(|&symbol| is_counter(symbol)) && varying.next().is_none()
        };
        if gap.symbols().any(varies) || !written.terms().all(is_linear) {
            return None;
        }
        equations.push(Equation { written, gap });
    }
    let trimmed = write.guard.max(other.guard) >= Guard::Edge;
    let reaches = |id: LoopId, shift: i64| match trace.loops[id].trips {
        Trips::Literal(trips) => {
            shift.unsigned_abs().saturating_add(if trimmed { TRIMMED } else { 0 }) < trips
        }
        Trips::Many if id == each => true,
        Trips::Many | Trips::Unsure => shift.unsigned_abs() <= 1,
    };
    inner.sort_by_key(|&id| std::cmp::Reverse(weight(&equations, trace.loops[id].counter)));
    let meets = |&shift: &i64| {
        let mut rest = shifted(&equations, trace.loops[each].counter, shift);
        for &id in &inner {
            let counter = trace.loops[id].counter;
            rest = rest.and_then(|rest| {
                let shift = quotient(&rest, counter);
                shifted(&rest, counter, shift).filter(|_| shift == 0 || reaches(id, shift))
            });
        }
        rest.is_some_and(|rest| rest.iter().all(|equation| equation.gap.literal() == Some(0)))
    };
    [quotient(&equations, trace.loops[each].counter), -1, 1]
        .into_iter()
        .filter(|&shift| shift != 0 && reaches(each, shift))
        .find(meets)
}

/// Shifts of the counters in `written` must make up `gap`.
struct Equation<'a> {
    written: &'a Polynomial,
    gap: Polynomial,
}

/// Orders counters by the size of their strides.
fn weight(equations: &[Equation], counter: Symbol) -> Option<(usize, u64)> {
    let weight = |equation: &Equation| {
        let stride = equation.written.stride(counter);
        stride.leading().map(|(term, factor)| (term.len(), factor.unsigned_abs()))
    };
    equations.iter().filter_map(weight).max()
}

/// The shift of `counter` that takes up most of the gap.
fn quotient(equations: &[Equation], counter: Symbol) -> i64 {
    let quotient = |equation: &Equation| {
        let stride = equation.written.stride(counter);
        let (term, factor) = stride.leading()?;
        equation.gap.factor(term).checked_div(factor)
    };
    equations.iter().find_map(quotient).unwrap_or(0)
}

/// What is left of the gaps after a shift.
fn shifted<'a>(
    equations: &[Equation<'a>],
    counter: Symbol,
    shift: i64,
) -> Option<Vec<Equation<'a>>> {
    let rest = |&Equation { written, ref gap }: &Equation<'a>| {
        Some(Equation { written, gap: gap.plus(shift.checked_neg()?, &written.stride(counter))? })
    };
    equations.iter().map(rest).collect()
}
