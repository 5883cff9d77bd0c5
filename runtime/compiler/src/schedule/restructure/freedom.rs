//! The part of a proof that restructuring relies on, without the sizes.

use super::Effects;
use crate::analysis::{Interval, Order, Proof};
use crate::ir::*;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What may be done to a nest. Most sizes give the same, so a schedule can hold it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Freedom {
    parallel: BTreeSet<Label>,
    /// Loops whose iterations would be independent but for the cells that they carry.
    carrying: BTreeSet<Label>,
    /// Pairs of a parallel loop and a loop around it that it may move out of.
    hoistable: BTreeSet<(Label, Label)>,
    never_empty: BTreeSet<Label>,
    /// Widening casts whose operands span too little of their type to wrap between two iterations.
    steady: BTreeSet<Var>,
    /// Bounds of inner loops that always equal a variable of the host's, such as a chunk's length.
    pinned: BTreeMap<Var, Var>,
    /// Factors of the host's that are one, such as the last stride of a grid.
    ones: BTreeSet<Var>,
}

impl Freedom {
    pub fn of(nest: &Nest, proof: &Proof) -> Freedom {
        let mut freedom = Freedom::default();
        freedom.parallel.insert(nest.root.label);
        let definitions = definitions(&nest.root.body);
        let steady = |(atom, op): (&Atom, &&Op)| {
            atom.var().filter(|&var| is_steady(&nest.symbols, proof, var, op))
        };
        freedom.steady.extend(definitions.iter().filter_map(steady));
        let host = Effects::of(&nest.root.body).free;
        let host = |var| var != nest.root.counter && host.contains(&var);
        walk(&nest.root.body, &mut |stmt| {
            if let StmtKind::Let(_, Op::Binary(Binary::Mul, a, b)) = stmt.kind {
                let is_one =
                    |&var: &Var| host(var) && proof.interval(var) == Some(Interval::point(1));
                freedom.ones.extend([a, b].into_iter().filter_map(Atom::var).filter(is_one));
            }
            let StmtKind::For(each) = &stmt.kind else { return };
            for bound in [each.start, each.end].into_iter().filter_map(Atom::var) {
                let equal = (!host(bound)).then(|| twin(nest, proof, &definitions, &host, bound));
                freedom.pinned.extend(equal.flatten().map(|equal| (bound, equal)));
            }
        });
        freedom.survey(proof, &nest.root.body, &mut vec![nest.root.label]);
        freedom
    }

    fn survey(&mut self, proof: &Proof, block: &[Stmt], around: &mut Vec<Label>) {
        for stmt in block {
            let StmtKind::For(each) = &stmt.kind else {
                stmt.blocks().for_each(|inner| self.survey(proof, inner, around));
                continue;
            };
            match proof.order(each.label) {
                Order::Parallel => {
                    self.parallel.insert(each.label);
                    for pair in around.windows(2).rev() {
                        if !proof.independent_across(pair[0], &[each.label]) {
                            break;
                        }
                        self.hoistable.insert((each.label, pair[1]));
                    }
                }
                Order::Carries(_) => self.carrying.extend([each.label]),
                _ => {}
            }
            if let (Some(start), Some(end)) = (proof.interval(each.start), proof.interval(each.end))
                && start.high < end.low
            {
                self.never_empty.insert(each.label);
            }
            around.push(each.label);
            self.survey(proof, &each.body, around);
            around.pop();
        }
    }

    pub fn is_parallel(&self, label: Label) -> bool {
        self.parallel.contains(&label)
    }

    /// Whether nothing but cells passes from one iteration of a loop to another.
    pub fn carries_only_cells(&self, label: Label) -> bool {
        self.is_parallel(label) || self.carrying.contains(&label)
    }

    pub(super) fn may_hoist(&self, inner: Label, outer: Label) -> bool {
        self.hoistable.contains(&(inner, outer))
    }

    pub(super) fn is_never_empty(&self, label: Label) -> bool {
        self.never_empty.contains(&label)
    }

    /// Whether the widening cast that defines `var` keeps its operand's stride.
    pub fn is_steady(&self, var: Var) -> bool {
        self.steady.contains(&var)
    }

    /// Records that the iterations of a new loop are independent.
    pub fn admit(&mut self, label: Label) {
        self.parallel.insert(label);
    }

    /// Records that a loop now holds work that must stay in order.
    pub(super) fn forget(&mut self, label: Label) {
        self.carrying.remove(&label);
    }

    /// Extends what is known to the copies that `renamer` made.
    pub fn inherit(&mut self, renamer: &Renamer) {
        for (old, new) in &renamer.vars {
            if self.steady.contains(old) {
                self.steady.extend(new.var());
            }
        }
        for (old, new) in &renamer.labels {
            for set in [&mut self.parallel, &mut self.carrying, &mut self.never_empty] {
                if set.contains(old) {
                    set.insert(*new);
                }
            }
        }
    }

    /// Gives inner loops the host's bounds where those are the same, and drops factors of one.
    pub fn specialise(&self, block: &mut [Stmt]) {
        let is_one = |atom: Atom| atom.var().is_some_and(|var| self.ones.contains(&var));
        walk_mut(block, &mut |stmt| match &mut stmt.kind {
            StmtKind::For(each) => {
                for bound in [&mut each.start, &mut each.end] {
                    let equal = bound.var().and_then(|var| self.pinned.get(&var));
                    *bound = equal.map_or(*bound, |&var| var.into());
                }
            }
            StmtKind::Let(_, op) => match *op {
                Op::Binary(Binary::Mul, a, b) if is_one(b) => *op = Op::Copy(a),
                Op::Binary(Binary::Mul, a, b) if is_one(a) => *op = Op::Copy(b),
                _ => {}
            },
            _ => {}
        });
    }
}

fn is_steady(symbols: &Symbols, proof: &Proof, var: Var, op: &Op) -> bool {
    let Op::Cast(operand) = *op else { return false };
    let (from, to) = (symbols.ty(operand), symbols.vars[var].ty);
    if !from.is_integer() || !to.is_integer() || from.bits() >= to.bits() {
        return false;
    }
    let quarter = 1 << (from.bits() - 2);
    proof.interval(operand).is_some_and(|range| match from.is_signed() {
        true => -quarter < range.low && range.high < quarter,
        false => range.high - range.low < 2 * quarter,
    })
}

/// A variable of the host's that `bound` is computed from, and that has its one value.
fn twin(
    nest: &Nest,
    proof: &Proof,
    definitions: &HashMap<Atom, &Op>,
    host: &impl Fn(Var) -> bool,
    bound: Var,
) -> Option<Var> {
    let value = proof.interval(bound).filter(|range| range.low == range.high)?;
    let (mut pending, mut seen) = (vec![bound], BTreeSet::new());
    while let Some(var) = pending.pop() {
        let same_type = nest.symbols.vars[var].ty == nest.symbols.vars[bound].ty;
        if host(var) && same_type && proof.interval(var) == Some(value) {
            return Some(var);
        }
        if let Some(op) = definitions.get(&var.into()).filter(|_| seen.insert(var)) {
            op.for_each_operand(|atom| pending.extend(atom.var()));
        }
    }
    None
}
