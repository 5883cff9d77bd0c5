//! Asks for the lines that a vector loop will come to, in arrays that exceed a core's own caches.
//!
//! The hardware does so too, but starts anew in each page. A stencil gains a fifth on a Zen 5 and
//! loses a tenth on a Zen 4, so the measured search decides.

use crate::ir::*;
use crate::schedule::Request;
use crate::target::LINE;
use std::collections::{BTreeMap, HashMap, HashSet};

/// A smaller array is likely to be near already.
const LARGE: u64 = 4 << 20;
/// A loop that asks for more lines in a round loses more in instructions than it gains.
const MOST_LINES: usize = 48;
/// An index is followed through this many operations.
const DEPTH: usize = 10;

/// The buffers that are worth it at these sizes.
pub fn choose(symbols: &Symbols, request: &Request) -> Vec<BufferId> {
    let large = |&(id, buffer): &(BufferId, &Buffer)| {
        matches!(buffer.storage, Storage::Slice(_)) && {
            let touched = request.proof.footprint(id).touched();
            touched.end - touched.start >= LARGE || request.exhaustive
        }
    };
    // Cranelift has no instruction for it.
    symbols
        .buffers
        .iter()
        .filter(|_| !request.target.native)
        .filter(large)
        .map(|(id, _)| id)
        .collect()
}

/// Whether one of `buffers` holds the indices of a gather. Its many loads keep the core from running
/// ahead by itself, and asking gains a sixth on a Zen 5.
pub fn is_likely_to_pay(body: &[Stmt], buffers: &[BufferId]) -> bool {
    let mut streamed = HashSet::<Atom>::new();
    any(body, &mut |stmt| {
        let StmtKind::Let(var, op) = &stmt.kind else { return false };
        let follows = stmt.operands().iter().any(|atom| streamed.contains(atom));
        let loaded = if let Op::Load(at) = op { Some(at.buffer) } else { None };
        if loaded.map_or(follows, |buffer| buffers.contains(&buffer)) {
            streamed.insert(Atom::from(*var));
        }
        loaded.is_some() && follows
    })
}

/// In each innermost loop, marks one access to every line of `buffers` that a round moves on to.
pub fn mark(symbols: &Symbols, body: &mut Block, buffers: &[BufferId]) {
    let mut definitions = HashMap::new();
    walk(body, &mut |stmt| {
        if let StmtKind::Let(var, op @ (Op::Copy(_) | Op::Binary(..))) = &stmt.kind {
            definitions.insert(*var, op.clone());
        }
    });
    walk_mut(body, &mut |stmt| {
        let StmtKind::For(each) = &mut stmt.kind else { return };
        if any(&each.body, &mut |stmt| stmt.label().is_some()) {
            return;
        }
        let mut lines = Vec::<(&mut Address, Offset)>::new();
        for stmt in &mut each.body {
            let (address, lanes) = match &mut stmt.kind {
                StmtKind::Let(var, Op::Load(address)) => (address, symbols.vars[*var].lanes),
                StmtKind::Store(address, value) => (address, symbols.lanes(*value)),
                _ => continue,
            };
            if lanes == 1 || symbols.lanes(address.index) > 1 || !buffers.contains(&address.buffer)
            {
                continue;
            }
            let mut offset = Offset::default();
            let unit = symbols.buffers[address.buffer].unit() as i64;
            offset.add(address.index, unit, &definitions, DEPTH);
            let step = offset.terms.get(&each.counter).copied().unwrap_or(0);
            let near = |(other, theirs): &(&mut Address, Offset)| {
                other.buffer == address.buffer
                    && theirs.terms == offset.terms
                    && theirs.constant.abs_diff(offset.constant) < LINE as u64
            };
            if (LINE as i64 / 2..=8 * LINE as i64).contains(&step) && !lines.iter().any(near) {
                lines.push((address, offset));
            }
        }
        if lines.len() <= MOST_LINES {
            lines.into_iter().for_each(|(address, _)| address.streams = true);
        }
    });
}

/// About where an access lies, in bytes. It only guides a hint, so it need not be exact.
#[derive(Default)]
struct Offset {
    constant: i64,
    terms: BTreeMap<Var, i64>,
}

impl Offset {
    fn add(&mut self, atom: Atom, factor: i64, definitions: &HashMap<Var, Op>, depth: usize) {
        let times = |number: Atom| factor.wrapping_mul(number.integer().unwrap_or(0) as i64);
        let Some(var) = atom.var() else {
            return self.constant = self.constant.wrapping_add(times(atom));
        };
        let mut add = |atom, factor| self.add(atom, factor, definitions, depth - 1);
        match definitions.get(&var).filter(|_| depth > 0) {
            // A minimum holds the last vector back.
            Some(&(Op::Copy(x) | Op::Binary(Binary::Min, x, _))) => add(x, factor),
            Some(&Op::Binary(op @ (Binary::Add | Binary::Sub), x, y)) => {
                add(x, factor);
                add(y, if op == Binary::Add { factor } else { factor.wrapping_neg() });
            }
            Some(
                &(Op::Binary(Binary::Mul, x, by @ Atom::Const(_))
                | Op::Binary(Binary::Mul, by @ Atom::Const(_), x)),
            ) => add(x, times(by)),
            _ => {
                let term = self.terms.entry(var).or_default();
                *term = term.wrapping_add(factor);
            }
        }
    }
}
