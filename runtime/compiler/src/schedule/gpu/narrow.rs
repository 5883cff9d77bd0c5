//! Computes indices in 32 bits where they fit. A GPU has no wider integer arithmetic.

use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::{Constant, Scalar};
use crate::schedule::structure::{Draft, Forms, Space, signed};
use std::collections::{HashMap, HashSet};

/// Leaves room for a tile to hang over an edge.
pub const LIMIT: i128 = (1 << 31) - (1 << 24);

/// Makes `i32`s of the 64-bit variables that fit one, and that lead to addresses, loops or tests.
/// Every other use widens them again. Says whether there were any.
pub fn apply(draft: &mut Draft, spaces: &mut [Space]) -> bool {
    let (mut narrow, mut native) = (HashSet::new(), HashSet::new());
    for space in &*spaces {
        survey(&draft.symbols, space, &draft.forms(space), &mut narrow, &mut native);
    }
    let retype = |var: Var| (var, std::mem::replace(&mut draft.symbols.vars[var].ty, Scalar::I32));
    let was: HashMap<Var, Scalar> = narrow.into_iter().map(retype).collect();
    for space in spaces {
        rewrite(&mut draft.symbols, &mut space.body, &mut |b, mut stmt| {
            let Some(var) = stmt.defines().filter(|var| native.contains(var)) else {
                return keep_wide(b, stmt, &was);
            };
            stmt.map_operands(|atom| match atom {
                Atom::Const(value) if is_wide(value.ty()) => {
                    Constant::integer(Scalar::I32, signed(value)).into()
                }
                _ if is_wide(b.ty(atom)) => b.cast(Scalar::I32, atom),
                _ => atom,
            });
            // Division without a sign is the cheaper, and these have none.
            if let StmtKind::Let(_, Op::Binary(op @ (Binary::Div | Binary::Rem), x, y)) = stmt.kind
                && !was[&var].is_signed()
            {
                let [x, y] = [x, y].map(|atom| b.cast(Scalar::U32, atom));
                stmt.kind = StmtKind::Let(var, Op::Cast(b.binary(op, x, y)));
            }
            b.block.push(stmt);
        });
        prune(&mut space.body);
    }
    !was.is_empty()
}

fn is_wide(ty: Scalar) -> bool {
    ty.is_integer() && ty.size() == 8
}

/// Finds the variables to narrow, and those whose own definitions can work in 32 bits.
fn survey(
    symbols: &Symbols,
    space: &Space,
    forms: &Forms,
    narrow: &mut HashSet<Var>,
    native: &mut HashSet<Var>,
) {
    let fits = |atom: Atom| {
        forms.range(atom).is_some_and(|range| -LIMIT < range.low && range.high < LIMIT)
    };
    let (mut definitions, mut open) = (HashMap::new(), Vec::new());
    let works_narrow = |stmt: &Stmt| {
        let wraps_alike = matches!(
            stmt.kind,
            StmtKind::Let(
                _,
                Op::Copy(_)
                    | Op::Cast(_)
                    | Op::Select(..)
                    | Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..)
            )
        );
        let keeps_sign = matches!(
            stmt.kind,
            StmtKind::For(_)
                | StmtKind::Let(
                    _,
                    Op::Compare(..)
                        | Op::Binary(
                            Binary::Div | Binary::Rem | Binary::Min | Binary::Max | Binary::And,
                            ..
                        )
                )
        );
        let suits = |atom: Atom| {
            fits(atom) && (wraps_alike || forms.ordered(symbols.ty(atom), atom).is_some())
        };
        (wraps_alike || keeps_sign)
            && stmt.operands().into_iter().filter(|&atom| is_wide(symbols.ty(atom))).all(suits)
    };
    walk(&space.body, &mut |stmt| {
        open.extend(stmt.address().map(|address| address.index));
        definitions.extend(stmt.defines().map(|var| (var, stmt)));
        match stmt.kind {
            StmtKind::For(ref each) => open.push(each.counter.into()),
            StmtKind::Let(var, Op::Compare(_, a, b))
                if is_wide(symbols.ty(a)) && works_narrow(stmt) =>
            {
                native.insert(var);
                open.extend([a, b]);
            }
            _ => {}
        }
    });
    let mut seen = HashSet::new();
    while let Some(atom) = open.pop() {
        let Some(var) = atom.var().filter(|&var| is_wide(symbols.ty(atom)) && seen.insert(var))
        else {
            continue;
        };
        let definition = definitions.get(&var);
        let in_32_bits = definition.is_some_and(|stmt| works_narrow(stmt));
        if fits(atom) && (in_32_bits || definition.is_none_or(|stmt| stmt.label().is_none())) {
            narrow.insert(var);
            native.extend(in_32_bits.then_some(var));
            open.extend(
                definition.filter(|_| in_32_bits).into_iter().flat_map(|stmt| stmt.operands()),
            );
        }
    }
}

/// Appends a statement that works in its own types, between casts.
fn keep_wide(b: &mut Builder, mut stmt: Stmt, was: &HashMap<Var, Scalar>) {
    let address = stmt.address();
    stmt.map_operands(|atom| {
        atom.var().and_then(|var| was.get(&var)).map_or(atom, |&ty| b.cast(ty, atom))
    });
    if let Some((place, address)) = stmt.address_mut().zip(address) {
        *place = address;
    }
    if let StmtKind::Let(var, op) = &mut stmt.kind
        && let Some(&ty) = was.get(var)
    {
        *op = Op::Cast(b.define(ty, 1, op.clone()).into());
    }
    b.block.push(stmt);
}
