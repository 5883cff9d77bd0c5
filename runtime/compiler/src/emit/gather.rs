//! Keeps a CPU's driver from making one instruction of `x[index[k]]` in several lanes.
//!
//! Many processors run that instruction in microcode. On a Zen 5 scalar loads are faster, as long
//! as each index comes from memory too, and not out of a vector.

use super::legalize::lane;
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Scalar;
use std::collections::HashMap;

/// The most operations from a loaded index to an address that are worth repeating for each lane.
const MOST_STEPS: u8 = 4;

/// The vectors of integers that follow from a contiguous load: how, and in how many steps.
type Indices = HashMap<Atom, (Op, u8)>;

pub(crate) fn take_gathers_apart(symbols: &mut Symbols, body: &mut Block) {
    let (written, mut indices) = (super::written(body), Indices::new());
    rewrite(symbols, body, &mut |b, stmt| {
        let StmtKind::Let(var, op) = &stmt.kind else { return b.block.push(stmt) };
        let Register { ty, lanes, .. } = b.symbols.vars[*var];
        let after = |x: Atom| indices.get(&x).map(|(_, steps)| steps + 1);
        let steps = match *op {
            Op::Load(at) if indices.contains_key(&at.index) && ty != Scalar::Bool => {
                let mut scalar = |k| {
                    let index = one_lane(b, at.index, k, &indices);
                    load(b, ty, at.buffer, index)
                };
                let scalars = (0..lanes).map(&mut scalar).collect();
                return b.push(StmtKind::Let(*var, Op::Pack(scalars)));
            }
            _ if lanes == 1 || !ty.is_integer() => None,
            Op::Load(at) => {
                (b.symbols.lanes(at.index) == 1 && !written.contains(&at.buffer)).then_some(0)
            }
            Op::Cast(x) => after(x),
            Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, x, y) => [(x, y), (y, x)]
                .into_iter()
                .find(|it| b.symbols.lanes(it.1) == 1)
                .and_then(|it| after(it.0)),
            _ => None,
        };
        if let Some(steps @ ..=MOST_STEPS) = steps {
            indices.insert(Atom::from(*var), (op.clone(), steps));
        }
        b.block.push(stmt);
    });
}

/// Works out lane `k` of `vector` again, from the memory that it was loaded from.
fn one_lane(b: &mut Builder, vector: Atom, k: u8, indices: &Indices) -> Atom {
    let ty = b.ty(vector);
    match indices.get(&vector).cloned() {
        Some((Op::Load(at), _)) => {
            let units = usize::from(k) * ty.size() / b.symbols.buffers[at.buffer].unit();
            let index = b.add(at.index, b.like(at.index, units as i128));
            load(b, ty, at.buffer, index)
        }
        Some((mut op, _)) => {
            op.map_operands(|operand| one_lane(b, operand, k, indices));
            b.op(ty, op)
        }
        None => lane(b, vector, k),
    }
}

fn load(b: &mut Builder, ty: Scalar, buffer: BufferId, index: Atom) -> Atom {
    b.load(ty, Address { alone: true, ..Address::new(buffer, index) })
}
