//! Removes what no effect depends on.

use crate::ir::*;
use std::collections::{HashMap, HashSet};

/// What a statement may provide to others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    Var(Var),
    Cell(Cell),
    Private(BufferId),
}

/// The statements, numbered in the order of a walk.
struct Graph<'a> {
    symbols: &'a Symbols,
    /// Each statement, and the one around it.
    nodes: Vec<(&'a Stmt, Option<usize>)>,
    providers: HashMap<Need, Vec<usize>>,
    pending: Vec<usize>,
    needed: HashSet<Need>,
}

pub fn remove(nest: &mut Nest) {
    super::blocks(nest).into_iter().for_each(remove_overwritten);
    let (nodes, providers, pending, needed) = Default::default();
    let mut graph = Graph { symbols: &nest.symbols, nodes, providers, pending, needed };
    for block in [&nest.prologue, &nest.root.body, &nest.epilogue] {
        graph.add(block, None);
    }
    for atom in nest.group.iter().chain([&nest.root.start, &nest.root.end]) {
        graph.need_atom(*atom);
    }
    let live = graph.mark();
    let needed = graph.needed;
    nest.inputs.retain(|&(var, _)| needed.contains(&Need::Var(var)));
    let mut live = live.into_iter();
    super::blocks(nest).into_iter().for_each(|block| sweep(block, &mut live, &needed));
}

impl<'a> Graph<'a> {
    fn add(&mut self, block: &'a [Stmt], parent: Option<usize>) {
        for stmt in block {
            let node = self.nodes.len();
            self.nodes.push((stmt, parent));
            let provides = match stmt.kind {
                StmtKind::Let(var, _) => Some(Need::Var(var)),
                StmtKind::Declare(cell, _) | StmtKind::Write(cell, _) => Some(Need::Cell(cell)),
                StmtKind::Allocate(buffer) | StmtKind::Store(Address { buffer, .. }, _) => {
                    let storage = &self.symbols.buffers[buffer].storage;
                    matches!(storage, Storage::Private { .. }).then_some(Need::Private(buffer))
                }
                _ => None,
            };
            match (provides, &stmt.kind) {
                (Some(need), _) => self.providers.entry(need).or_default().push(node),
                // These matter only for what is inside them. A `Loop` may never end, so it stays.
                (_, StmtKind::If { .. } | StmtKind::For(_) | StmtKind::Labelled(..)) => {}
                _ => self.pending.push(node),
            }
            stmt.blocks().for_each(|inner| self.add(inner, Some(node)));
        }
    }

    fn need(&mut self, need: Need) {
        if self.needed.insert(need) {
            self.pending.extend(self.providers.remove(&need).unwrap_or_default());
        }
    }

    fn need_atom(&mut self, atom: Atom) {
        if let Atom::Var(var) = atom {
            self.need(Need::Var(var));
        }
    }

    fn mark(&mut self) -> Vec<bool> {
        let mut live = vec![false; self.nodes.len()];
        while let Some(node) = self.pending.pop() {
            if std::mem::replace(&mut live[node], true) {
                continue;
            }
            let (stmt, parent) = self.nodes[node];
            self.pending.extend(parent);
            stmt.for_each_operand(|atom| self.need_atom(atom));
            if let StmtKind::Let(_, Op::Read(cell)) = stmt.kind {
                self.need(Need::Cell(cell));
            } else if let Some(address) = stmt.address() {
                self.need(Need::Private(address.buffer));
            }
        }
        live
    }
}

fn sweep(block: &mut Block, live: &mut impl Iterator<Item = bool>, needed: &HashSet<Need>) {
    block.retain_mut(|stmt| {
        let is_live = live.next() == Some(true);
        if let StmtKind::For(each) = &mut stmt.kind {
            each.reorderable.retain(|&cell| needed.contains(&Need::Cell(cell)));
        }
        stmt.blocks_mut().for_each(|inner| sweep(inner, live, needed));
        is_live
    });
}

/// Removes each write to a cell that another follows, with only straight code between them.
fn remove_overwritten(block: &mut Block) {
    let mut next_write: HashMap<Cell, usize> = HashMap::new();
    let mut kept = vec![true; block.len()];
    for position in (0..block.len()).rev() {
        match block[position].kind {
            StmtKind::Write(cell, _) => {
                kept[position] = *next_write.entry(cell).or_insert(position) == position;
            }
            StmtKind::Declare(cell, _) => {
                if let Some(next) = next_write.remove(&cell)
                    && let StmtKind::Write(_, value) = block[next].kind
                {
                    block[next].kind = StmtKind::Declare(cell, value);
                    kept[position] = false;
                }
            }
            StmtKind::Let(_, Op::Read(cell)) => _ = next_write.remove(&cell),
            StmtKind::Let(..) | StmtKind::Store(..) | StmtKind::Check(_) => {}
            _ => {
                next_write = HashMap::new();
                block[position].blocks_mut().for_each(remove_overwritten);
            }
        }
    }
    let mut kept = kept.into_iter();
    block.retain(|_| kept.next() == Some(true));
}
