//! Rewrites a nest to run one slab of itself.

use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use std::collections::HashMap;

/// How a nest is rewritten for its slabs. It is the same for all of them.
///
/// The new nest starts with the old one's symbols. Its next variables are the host's: the start
/// and the end of each narrowed loop, and then the gap and the base of each packed buffer.
#[derive(Clone, Debug)]
pub struct Recipe {
    pub(super) narrowed: Vec<Label>,
    pub(super) packed: Vec<Shift>,
}

/// The terms and the constant of a row's number.
type Row = (Vec<(Var, i128)>, i128);

#[derive(Clone, Debug)]
pub(super) struct Shift {
    pub buffer: BufferId,
    /// One for each access to the buffer, in the order of [`walk`].
    pub rows: Vec<Row>,
}

impl Recipe {
    /// Numbers that no other recipe for the same nest has.
    pub fn key(&self) -> Vec<u64> {
        let mut key = vec![self.narrowed.len() as u64];
        key.extend(self.narrowed.iter().map(|label| u64::from(label.0)));
        for Shift { buffer, rows } in &self.packed {
            key.push(buffer.0.into());
            for (terms, constant) in rows {
                key.extend([terms.len() as u64, *constant as u64]);
                key.extend(terms.iter().flat_map(|&(var, factor)| [var.0.into(), factor as u64]));
            }
        }
        key
    }

    pub fn apply(&self, nest: &Nest) -> Nest {
        let mut nest = nest.clone();
        let Nest { symbols, inputs, root, .. } = &mut nest;
        let mut pair = |ty, names: [&str; 2]| {
            names.map(|name| {
                let var = symbols.named(name, ty);
                inputs.push((var, Input::Slab));
                Atom::from(var)
            })
        };
        let bounds = |&label| (label, pair(Scalar::U64, ["slab_start", "slab_end"]));
        let bounds: HashMap<_, _> = self.narrowed.iter().map(bounds).collect();
        let mut packed = HashMap::new();
        for Shift { buffer, rows } in &self.packed {
            packed.insert(*buffer, (rows.iter(), pair(Scalar::I64, ["gap", "base"])));
        }
        walk_mut(&mut root.body, &mut |stmt| {
            if let StmtKind::For(each) = &mut stmt.kind
                && let Some(&narrow) = bounds.get(&each.label)
            {
                [each.start, each.end] = narrow;
            }
        });
        Packer { symbols, packed }.block(&mut root.body, Known::default());
        debug_assert_eq!(validate(&nest), Ok(()), "after cutting");
        nest
    }
}

struct Packer<'a> {
    symbols: &'a mut Symbols,
    /// The rows of the accesses that are still to come, the gap and the base.
    packed: HashMap<BufferId, (std::slice::Iter<'a, Row>, [Atom; 2])>,
}

/// The operations that are in scope, so that one address is one variable, as it was before.
type Known = HashMap<(Scalar, Op), Atom>;

impl Packer<'_> {
    fn block(&mut self, block: &mut Block, mut known: Known) {
        for mut stmt in std::mem::take(block) {
            let origin = stmt.origin;
            if let Some(address) = stmt.address_mut()
                && let Some((rows, numbers)) = self.packed.get_mut(&address.buffer)
            {
                let row = rows.next().expect("every access has a row");
                let mut builder = Builder::new(self.symbols, origin);
                address.index = shifted(&mut builder, &mut known, address.index, row, *numbers);
                block.append(&mut builder.finish());
            }
            stmt.blocks_mut().for_each(|inner| self.block(inner, known.clone()));
            block.push(stmt);
        }
    }
}

/// `index - (row * gap + base)`.
fn shifted(
    builder: &mut Builder,
    known: &mut Known,
    index: Atom,
    (terms, constant): &Row,
    [gap, base]: [Atom; 2],
) -> Atom {
    let mut op = |ty, op: Op| *known.entry((ty, op.clone())).or_insert_with(|| builder.op(ty, op));
    let mut signed = |signed| op(Scalar::I64, signed);
    let number = |value| Atom::from(Constant::integer(Scalar::I64, value));
    let mut row = number(*constant);
    for &(var, factor) in terms {
        let term = signed(Op::Cast(var.into()));
        let term = signed(Op::Binary(Binary::Mul, term, number(factor)));
        row = signed(Op::Binary(Binary::Add, term, row));
    }
    let lost = signed(Op::Binary(Binary::Mul, row, gap));
    let lost = signed(Op::Binary(Binary::Add, lost, base));
    let index = signed(Op::Cast(index));
    let index = signed(Op::Binary(Binary::Sub, index, lost));
    op(Scalar::U64, Op::Cast(index))
}
