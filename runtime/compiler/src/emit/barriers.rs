//! Finds what an item keeps across a barrier, which pocl gets wrong unless it is `volatile`.
//!
//! pocl runs a group's items in a loop from each barrier to the next, and saves their variables in
//! between. Version 7 gives all items one copy of a cell that only ever holds constants, even if
//! some alone write it. In version 3, LLVM packs neighbouring `bool`s into bits, and reads the saved
//! bits as bytes. Nothing is assumed of a `volatile` value, and nothing that is computed from one
//! moves across a barrier.

use crate::ir::*;
use std::collections::{BTreeSet, HashMap, HashSet};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name {
    Var(Var),
    Cell(Cell),
}

/// What is defined on one side of a barrier and used on another, apart from the counters of loops.
pub fn kept(body: &[Stmt]) -> HashSet<Name> {
    let mut scan = Scan::default();
    if any(body, &mut is_barrier) {
        scan.block(body);
    }
    scan.kept
}

/// The program's arrays that are stored to on one side of a barrier, and touched on another.
pub fn exchanged(symbols: &Symbols, body: &[Stmt]) -> BTreeSet<BufferId> {
    let (mut stretch, mut first, mut exchanged) = (0, HashMap::new(), BTreeSet::new());
    walk(body, &mut |stmt| {
        stretch += usize::from(is_barrier(stmt));
        let Some(Address { buffer, .. }) = stmt.address() else { return };
        let given = symbols.buffers[buffer].is_captured();
        exchanged.extend(
            (given && *first.entry(buffer).or_insert(stretch) != stretch).then_some(buffer),
        );
    });
    &exchanged & &super::written(body)
}

pub fn is_barrier(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Barrier)
}

#[derive(Default)]
struct Scan {
    /// Counts the stretches of code between barriers.
    stretch: usize,
    defined_in: HashMap<Name, usize>,
    kept: HashSet<Name>,
}

impl Scan {
    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            // A loop's next round comes after the barriers of this one.
            if any(std::slice::from_ref(stmt), &mut is_barrier) {
                self.stretch += 1;
            }
            stmt.operands().into_iter().filter_map(Atom::var).for_each(|v| self.uses(Name::Var(v)));
            let defined = match stmt.kind {
                StmtKind::Declare(cell, _) => Some(Name::Cell(cell)),
                StmtKind::For(_) => None,
                _ => stmt.defines().map(Name::Var),
            };
            self.defined_in.extend(defined.map(|name| (name, self.stretch)));
            if let StmtKind::Let(_, Op::Read(cell)) = stmt.kind {
                self.uses(Name::Cell(cell));
            }
            stmt.blocks().for_each(|inner| self.block(inner));
        }
    }

    fn uses(&mut self, name: Name) {
        if self.defined_in.get(&name).is_some_and(|&stretch| stretch != self.stretch) {
            self.kept.insert(name);
        }
    }
}
