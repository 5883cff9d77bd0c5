//! Computes indices in 32 bits where they fit. A GPU has no wider integer arithmetic.

use super::linear::{Forms, signed};
use super::space::Space;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::{Constant, Scalar};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Leaves room for a tile to hang over an edge.
pub const LIMIT: i128 = (1 << 31) - (1 << 24);

/// The 64-bit variables that lead to addresses, and that fit an `i32` as all their operands do.
pub fn choose(symbols: &Symbols, spaces: &[Space], forms: &Forms) -> Vec<Var> {
    let (mut operands, mut unfit, mut open) = (HashMap::new(), HashSet::new(), Vec::new());
    let fits = |unfit: &HashSet<Var>, atom: Atom| {
        atom.var().is_none_or(|var| !unfit.contains(&var))
            && forms.range(atom).is_some_and(|range| -LIMIT < range.low && range.high < LIMIT)
    };
    for space in spaces {
        walk(&space.body, &mut |stmt| {
            open.extend(stmt.address().map(|address| address.index));
            if let Some(var) = stmt.defines() {
                let needs = stmt.operands();
                if !needs.iter().all(|&atom| fits(&unfit, atom)) {
                    unfit.insert(var);
                }
                operands.insert(var, needs);
            }
        });
    }
    let mut narrow = BTreeSet::new();
    while let Some(atom) = open.pop() {
        let wide = atom.var().filter(|_| symbols.ty(atom).size() == 8 && fits(&unfit, atom));
        if let Some(var) = wide.filter(|&var| narrow.insert(var)) {
            open.extend(operands.get(&var).into_iter().flatten());
        }
    }
    narrow.into_iter().collect()
}

/// Makes these variables `i32`s, and widens them again for every other use.
pub fn apply(symbols: &mut Symbols, spaces: &mut [Space], narrow: &[Var]) {
    let retype = |&var: &Var| (var, std::mem::replace(&mut symbols.vars[var].ty, Scalar::I32));
    let was: HashMap<Var, Scalar> = narrow.iter().map(retype).collect();
    for space in spaces {
        rewrite(symbols, &mut space.body, &mut |b, mut stmt| {
            if stmt.defines().is_some_and(|var| was.contains_key(&var)) {
                stmt.map_operands(|atom| match atom {
                    Atom::Const(value) => Constant::integer(Scalar::I32, signed(value)).into(),
                    Atom::Var(_) => atom,
                });
            } else {
                let address = stmt.address();
                stmt.map_operands(|atom| match atom.var().and_then(|var| was.get(&var)) {
                    Some(&ty) => b.cast(ty, atom),
                    None => atom,
                });
                if let Some((place, address)) = stmt.address_mut().zip(address) {
                    *place = address;
                }
            }
            b.block.push(stmt);
        });
        crate::schedule::restructure::prune(&mut space.body);
    }
}
