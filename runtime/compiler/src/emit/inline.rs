//! What the writer needs to know of a kernel's variables beforehand.

use crate::ir::*;
use crate::scalar::Scalar;
use std::collections::{HashMap, HashSet};

/// The most operations in one expression, which keeps lines short enough to read.
const OPERATIONS: usize = 8;

/// The temporaries that are used once, with nothing but other `Let`s between definition and use.
/// A shuffle stays a statement, since every item must reach it.
pub fn inlined(symbols: &Symbols, body: &Block) -> HashSet<Var> {
    let mut uses: HashMap<Var, usize> = HashMap::new();
    walk(body, &mut |stmt| {
        // The text of these operands stands twice, or is evaluated in every round.
        let repeats = matches!(stmt.kind, StmtKind::For(_) | StmtKind::Let(_, Op::Overflows(..)));
        for var in stmt.operands().into_iter().filter_map(Atom::var).chain(stmt.defines()) {
            *uses.entry(var).or_default() +=
                if repeats && stmt.defines() != Some(var) { 2 } else { 1 };
        }
    });
    let mut inlined = HashSet::new();
    let mut scan = |block: &Block| {
        let mut open: HashMap<Var, usize> = HashMap::new();
        for stmt in block {
            let mut size = 1;
            for var in stmt.operands().into_iter().filter_map(Atom::var) {
                if let Some(inner) = open.remove(&var) {
                    inlined.insert(var);
                    size += inner;
                }
            }
            let StmtKind::Let(var, op) = &stmt.kind else {
                open = HashMap::new();
                continue;
            };
            let register = &symbols.vars[*var];
            // A product must reach its sum to be fused.
            let product = register.ty.is_float() && matches!(op, Op::Binary(Binary::Mul, ..));
            let short = size < OPERATIONS || product && size < 4 * OPERATIONS;
            // One definition and one use.
            if uses[var] == 2
                && register.name.is_none()
                && short
                && !matches!(op, Op::Shuffle(..) | Op::Matrix(..))
            {
                open.insert(*var, size);
            }
        }
    };
    scan(body);
    walk(body, &mut |stmt| stmt.blocks().for_each(&mut scan));
    inlined
}

/// The `i32` addresses and the arithmetic that leads to them. As plain `int` arithmetic, which may
/// not wrap, a driver folds their constant terms into the instructions.
pub fn index_arithmetic(symbols: &Symbols, body: &Block) -> HashSet<Var> {
    let (definitions, mut open) = (definitions(body), Vec::new());
    walk(body, &mut |stmt| open.extend(stmt.address().map(|address| address.index)));
    let mut exact = HashSet::new();
    while let Some(atom) = open.pop() {
        let Some(var) = atom.var().filter(|_| symbols.ty(atom) == Scalar::I32) else { continue };
        if let Some(op @ (Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) | Op::Copy(_))) =
            definitions.get(&atom)
            && exact.insert(var)
        {
            open.extend(op.operands());
        }
    }
    exact
}
