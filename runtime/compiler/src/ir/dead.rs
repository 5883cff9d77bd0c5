//! Removes the statements that nothing essential depends on.

use super::{Atom, Block, BufferId, Cell, Op, Stmt, StmtKind, Var};
use std::collections::{BTreeSet, HashMap, HashSet};

/// What one statement provides to others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Need {
    Var(Var),
    Cell(Cell),
    Buffer(BufferId),
}

impl Stmt {
    /// Whether it matters even if nothing uses its result, its cell or what is inside it. A `Loop`
    /// does, since it may never end.
    pub fn has_effect(&self) -> bool {
        use StmtKind::*;
        !matches!(self.kind, Let(..) | Declare(..) | Write(..) | If { .. } | For(_) | Labelled(..))
    }
}

/// Removes what neither an effect nor a cell from outside `block` depends on.
pub fn prune(block: &mut Block) {
    let mut own = HashSet::new();
    keep(&mut [block], [], |stmt| match stmt.kind {
        StmtKind::Declare(cell, _) => {
            own.insert(cell);
            false
        }
        StmtKind::Write(cell, _) => !own.contains(&cell),
        _ => stmt.has_effect(),
    });
}

/// Leaves only the checks and jumps of `block`, and what they, `vars` and `cells` depend on. A store
/// stays if something that stays loads from its buffer.
pub fn keep_needed(block: &mut Block, vars: BTreeSet<Var>, cells: BTreeSet<Cell>) {
    let wanted = vars.into_iter().map(Need::Var).chain(cells.into_iter().map(Need::Cell));
    keep(&mut [block], wanted, |stmt| {
        matches!(stmt.kind, StmtKind::Check(_) | StmtKind::Break(_) | StmtKind::Continue(_))
    });
}

/// Leaves the statements that are `essential` or provide something `wanted`, and all that these
/// depend on. It asks about each statement in the order of the text, and gives all that is needed.
pub fn keep(
    blocks: &mut [&mut Block],
    wanted: impl IntoIterator<Item = Need>,
    mut essential: impl FnMut(&Stmt) -> bool,
) -> HashSet<Need> {
    let mut graph = Graph::default();
    blocks.iter().for_each(|block| graph.add(block, None, &mut essential));
    wanted.into_iter().for_each(|need| graph.need(need));
    let (mut live, needed) = (graph.mark().into_iter(), graph.needed);
    blocks.iter_mut().for_each(|block| sweep(block, &mut live, &needed));
    needed
}

/// The statements, numbered in the order of a walk.
#[derive(Default)]
struct Graph<'a> {
    /// Each statement, and the one around it.
    nodes: Vec<(&'a Stmt, Option<usize>)>,
    providers: HashMap<Need, Vec<usize>>,
    pending: Vec<usize>,
    needed: HashSet<Need>,
}

impl<'a> Graph<'a> {
    fn add(
        &mut self,
        block: &'a [Stmt],
        parent: Option<usize>,
        essential: &mut impl FnMut(&Stmt) -> bool,
    ) {
        for stmt in block {
            let node = self.nodes.len();
            self.nodes.push((stmt, parent));
            self.pending.extend(essential(stmt).then_some(node));
            let mut provides = |need| self.providers.entry(need).or_default().push(node);
            match stmt.kind {
                StmtKind::Let(var, _) => provides(Need::Var(var)),
                StmtKind::Declare(cell, _) | StmtKind::Write(cell, _) => provides(Need::Cell(cell)),
                StmtKind::Allocate(buffer) => provides(Need::Buffer(buffer)),
                StmtKind::Store(address, _) | StmtKind::Atomic { address, .. } => {
                    provides(Need::Buffer(address.buffer));
                    stmt.defines().map(Need::Var).into_iter().for_each(provides);
                }
                _ => {}
            }
            stmt.blocks().for_each(|inner| self.add(inner, Some(node), essential));
        }
    }

    fn need(&mut self, need: Need) {
        if self.needed.insert(need) {
            self.pending.extend(self.providers.remove(&need).unwrap_or_default());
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
            stmt.for_each_operand(|atom| {
                if let Atom::Var(var) = atom {
                    self.need(Need::Var(var));
                }
            });
            if let StmtKind::Let(_, Op::Read(cell)) | StmtKind::Write(cell, _) = stmt.kind {
                self.need(Need::Cell(cell));
            } else if let Some(address) = stmt.address() {
                self.need(Need::Buffer(address.buffer));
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
