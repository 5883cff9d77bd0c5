//! Turns early exits into branches: `if c { continue } rest` becomes `if c {} else { rest }`, and a
//! routine's `return` likewise. Guards, selects and lanes all understand a branch.

use crate::ir::{Block, Label, Nest, Stmt, StmtKind, any};

/// Each exit that is rewritten nests the rest one level deeper, and later passes recurse.
const DEEPEST: usize = 48;

#[derive(Clone, Copy)]
enum Exit {
    Break(Label),
    Continue(Label),
}

impl Exit {
    fn is(self, stmt: &Stmt) -> bool {
        match (self, &stmt.kind) {
            (Exit::Break(own), StmtKind::Break(label)) => own == *label,
            (Exit::Continue(own), StmtKind::Continue(label)) => own == *label,
            _ => false,
        }
    }

    /// Whether every way through the block ends in this exit.
    fn ends(self, block: &[Stmt]) -> bool {
        block.last().is_some_and(|last| match &last.kind {
            StmtKind::If { then, otherwise, .. } => self.ends(then) && self.ends(otherwise),
            _ => self.is(last),
        })
    }
}

pub fn into_branches(nest: &mut Nest) {
    tail(&mut nest.root.body, Exit::Continue(nest.root.label), 0);
    for block in super::blocks(nest) {
        rewrite(block, 0);
    }
}

fn rewrite(block: &mut Block, depth: usize) {
    for mut stmt in std::mem::take(block) {
        match &mut stmt.kind {
            StmtKind::For(each) => tail(&mut each.body, Exit::Continue(each.label), depth),
            StmtKind::Loop(label, body) => tail(body, Exit::Continue(*label), depth),
            StmtKind::Labelled(label, body) => {
                let exit = Exit::Break(*label);
                // A block inside may hide an exit of this one until it is dissolved itself.
                rewrite(body, depth + 1);
                tail(body, exit, depth);
                if any(body, &mut |stmt| exit.is(stmt)) {
                    block.push(stmt);
                } else {
                    block.append(body);
                }
                continue;
            }
            _ => {}
        }
        stmt.blocks_mut().for_each(|inner| rewrite(inner, depth + 1));
        block.push(stmt);
    }
}

/// Rewrites a block whose end leads where `exit` does.
fn tail(block: &mut Block, exit: Exit, depth: usize) {
    let leaves = |stmt: &Stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => exit.ends(then) || exit.ends(otherwise),
        _ => exit.is(stmt),
    };
    if let Some(first) = block.iter().position(leaves).filter(|_| depth < DEEPEST) {
        let rest = block.split_off(first + 1);
        if let StmtKind::If { then, otherwise, .. } = &mut block[first].kind
            && let Some(side) = [then, otherwise].into_iter().find(|side| !exit.ends(side))
        {
            side.extend(rest);
        }
    }
    block.pop_if(|last| exit.is(last));
    if let Some(Stmt { kind: StmtKind::If { then, otherwise, .. }, .. }) = block.last_mut() {
        tail(then, exit, depth + 1);
        tail(otherwise, exit, depth + 1);
    }
}
