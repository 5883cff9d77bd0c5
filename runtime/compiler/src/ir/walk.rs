//! Ways to visit and rewrite operations, statements and blocks.

use super::{Address, Atom, Block, For, Label, Op, Origin, Stmt, StmtKind, Var};
use std::collections::HashMap;

/// Lists the operands once, for shared and for unique references.
macro_rules! operands {
    (Op: $op:expr, $visit:ident) => {
        match $op {
            Op::Copy(a) | Op::Unary(_, a) | Op::Cast(a) | Op::Bits(a) => $visit(a),
            Op::Lane(a, _) | Op::Any(a) | Op::Load(Address { index: a, .. }) => $visit(a),
            Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Overflows(_, a, b) | Op::Shuffle(a, b) => {
                $visit(a);
                $visit(b);
            }
            Op::MulAdd(a, b, c) | Op::Select(a, b, c) | Op::Matrix(a, b, c) => {
                $visit(a);
                $visit(b);
                $visit(c);
            }
            Op::Pack(atoms) => {
                for atom in atoms {
                    $visit(atom);
                }
            }
            Op::Read(_) | Op::Reduced(..) | Op::WorkItem(..) => {}
        }
    };
    (StmtKind: $kind:expr, $visit:ident, $($unique:tt)?) => {
        match $kind {
            StmtKind::Let(_, op) => operands!(Op: op, $visit),
            StmtKind::Declare(_, a) | StmtKind::Write(_, a) => $visit(a),
            StmtKind::If { condition, .. } => $visit(condition),
            StmtKind::Store(address, value) | StmtKind::Atomic { address, value, .. } => {
                $visit(& $($unique)? address.index);
                $visit(value);
            }
            StmtKind::For(each) => {
                $visit(& $($unique)? each.start);
                $visit(& $($unique)? each.end);
            }
            StmtKind::Check(check) => {
                $visit(& $($unique)? check.holds);
                for atom in & $($unique)? check.operands {
                    $visit(atom);
                }
            }
            StmtKind::Accumulate(_, atoms) | StmtKind::Print(_, atoms) => {
                for atom in atoms {
                    $visit(atom);
                }
            }
            StmtKind::Allocate(_) | StmtKind::Barrier => {}
            StmtKind::Loop(..) | StmtKind::Labelled(..) => {}
            StmtKind::Break(_) | StmtKind::Continue(_) => {}
        }
    };
}

impl Atom {
    pub fn var(self) -> Option<Var> {
        match self {
            Atom::Var(var) => Some(var),
            Atom::Const(_) => None,
        }
    }

    pub fn constant(self) -> Option<crate::scalar::Constant> {
        match self {
            Atom::Var(_) => None,
            Atom::Const(constant) => Some(constant),
        }
    }

    /// The value of a constant integer or `bool`.
    pub fn integer(self) -> Option<i128> {
        self.constant().filter(|c| !c.ty().is_float()).map(|c| c.as_integer())
    }
}

impl Op {
    /// Visits the operands in order, a load's index among them.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Atom)) {
        let mut visit = |atom: &Atom| visit(*atom);
        operands!(Op: self, visit)
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Atom) -> Atom) {
        let mut visit = |atom: &mut Atom| *atom = map(*atom);
        operands!(Op: self, visit)
    }

    pub fn operands(&self) -> Vec<Atom> {
        let mut atoms = Vec::new();
        self.for_each_operand(|atom| atoms.push(atom));
        atoms
    }

    /// Whether the value follows from the operands alone: it reads no cell and no memory.
    pub fn is_pure(&self) -> bool {
        !matches!(
            self,
            Op::Read(_) | Op::Load(_) | Op::Reduced(..) | Op::Shuffle(..) | Op::Matrix(..)
        )
    }
}

impl Stmt {
    pub fn new(kind: StmtKind, origin: Origin) -> Stmt {
        Stmt { kind, origin }
    }

    /// Visits the statement's own operands, and not those of the blocks inside it.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Atom)) {
        let mut visit = |atom: &Atom| visit(*atom);
        operands!(StmtKind: &self.kind, visit,)
    }

    pub fn map_operands(&mut self, mut map: impl FnMut(Atom) -> Atom) {
        let mut visit = |atom: &mut Atom| *atom = map(*atom);
        operands!(StmtKind: &mut self.kind, visit, mut)
    }

    pub fn operands(&self) -> Vec<Atom> {
        let mut atoms = Vec::new();
        self.for_each_operand(|atom| atoms.push(atom));
        atoms
    }

    /// The variable of a `Let`, the counter of a `For`, or the old value of an `Atomic`.
    pub fn defines(&self) -> Option<Var> {
        match &self.kind {
            StmtKind::Let(var, _) => Some(*var),
            StmtKind::For(each) => Some(each.counter),
            StmtKind::Atomic { old, .. } => *old,
            _ => None,
        }
    }

    /// The label that a `For`, `Loop` or `Labelled` brings into scope.
    pub fn label(&self) -> Option<Label> {
        match &self.kind {
            StmtKind::For(each) => Some(each.label),
            StmtKind::Loop(label, _) | StmtKind::Labelled(label, _) => Some(*label),
            _ => None,
        }
    }

    /// Where a load, a store or an atomic update goes.
    pub fn address(&self) -> Option<Address> {
        match &self.kind {
            StmtKind::Let(_, Op::Load(address))
            | StmtKind::Store(address, _)
            | StmtKind::Atomic { address, .. } => Some(*address),
            _ => None,
        }
    }

    pub fn address_mut(&mut self) -> Option<&mut Address> {
        match &mut self.kind {
            StmtKind::Let(_, Op::Load(address))
            | StmtKind::Store(address, _)
            | StmtKind::Atomic { address, .. } => Some(address),
            _ => None,
        }
    }

    /// The blocks directly inside the statement.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = &Block> {
        let blocks = match &self.kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::For(each) => [Some(&each.body), None],
            StmtKind::Loop(_, body) | StmtKind::Labelled(_, body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Block> {
        let blocks = match &mut self.kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::For(each) => [Some(&mut each.body), None],
            StmtKind::Loop(_, body) | StmtKind::Labelled(_, body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

impl For {
    /// Visits this loop, and then every `for` inside it.
    pub fn walk_loops(&mut self, mut visit: impl FnMut(&mut For)) {
        visit(self);
        walk_mut(&mut self.body, &mut |stmt| {
            if let StmtKind::For(each) = &mut stmt.kind {
                visit(each);
            }
        });
    }
}

/// Visits every statement of `block` at any depth, each before those inside it.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks() {
            walk(inner, visit);
        }
    }
}

pub fn walk_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks_mut() {
            walk_mut(inner, visit);
        }
    }
}

/// Whether any statement of `block`, at any depth, passes `test`.
pub fn any(block: &[Stmt], test: &mut impl FnMut(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| test(stmt) || stmt.blocks().any(|inner| any(inner, test)))
}

/// Removes the statements, at any depth, that fail `keep`.
pub fn retain(block: &mut Block, keep: &mut impl FnMut(&Stmt) -> bool) {
    block.retain_mut(|stmt| {
        let kept = keep(stmt);
        if kept {
            stmt.blocks_mut().for_each(|inner| retain(inner, keep));
        }
        kept
    });
}

/// Removes the checks, at any depth, and leaves what they used.
pub fn remove_checks(block: &mut Block) {
    retain(block, &mut |stmt| !matches!(stmt.kind, StmtKind::Check(_)));
}

/// The number of statements, at any depth.
pub fn size(block: &[Stmt]) -> usize {
    block.iter().map(|stmt| 1 + stmt.blocks().map(|inner| size(inner)).sum::<usize>()).sum()
}

/// The operation of each `Let`, at any depth.
pub fn definitions(block: &[Stmt]) -> HashMap<Atom, &Op> {
    let mut ops = HashMap::new();
    walk(block, &mut |stmt| {
        if let StmtKind::Let(var, op) = &stmt.kind {
            ops.insert(Atom::from(*var), op);
        }
    });
    ops
}
