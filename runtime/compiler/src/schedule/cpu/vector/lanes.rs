//! Small constructions on vectors.

use crate::ir::*;
use crate::scalar::{Constant, Scalar};

/// `value` in every lane, unless it is a vector already.
pub fn splat(b: &mut Builder, value: Atom, lanes: u8) -> Atom {
    if b.symbols.lanes(value) == lanes {
        return value;
    }
    b.define(b.ty(value), lanes, Op::Copy(value)).into()
}

/// `first`, `first + step`, and so on.
pub fn ramp(b: &mut Builder, first: Atom, step: i64, lanes: u8) -> Atom {
    let offsets = (0..lanes).map(|lane| b.like(first, i128::from(step) * i128::from(lane)));
    let offsets = b.define(b.ty(first), lanes, Op::Pack(offsets.collect()));
    b.add(offsets, first)
}

/// A mask of the lanes from `first` on, which is no more than `lanes`.
pub fn from(b: &mut Builder, first: Atom, lanes: u8) -> Atom {
    let numbers = ramp(b, Constant::zero(Scalar::I32).into(), 1, lanes);
    let first = b.cast(Scalar::I32, first);
    b.compare(Comparison::Ge, numbers, first)
}

pub fn lane(b: &mut Builder, vector: Atom, lane: u8) -> Atom {
    match b.symbols.lanes(vector) {
        1 => vector,
        _ => b.define(b.ty(vector), 1, Op::Lane(vector, lane)).into(),
    }
}

pub fn pack(b: &mut Builder, scalars: Vec<Atom>) -> Atom {
    match scalars[..] {
        [only] => only,
        _ => b.define(b.ty(scalars[0]), scalars.len() as u8, Op::Pack(scalars)).into(),
    }
}

pub fn any_of(b: &mut Builder, mask: Atom) -> Atom {
    match b.symbols.lanes(mask) {
        1 => mask,
        _ => b.define(Scalar::Bool, 1, Op::Any(mask)).into(),
    }
}

/// The lanes of `mask` in which `condition` holds. No mask means all lanes.
pub fn within(b: &mut Builder, mask: Option<Atom>, condition: Atom) -> Atom {
    mask.map_or(condition, |mask| b.and(mask, condition))
}

/// Combines the lanes of some vectors pairwise, always in the same order. `widths` has them once
/// for each number of lanes, from the widest down.
pub fn meet(
    b: &mut Builder,
    widths: Vec<Vec<Atom>>,
    mut combine: impl FnMut(&mut Builder, &[Atom], &[Atom]) -> Vec<Atom>,
) -> Vec<Atom> {
    let mut widths = widths.into_iter().peekable();
    let mut vectors = widths.next().expect("there is a width");
    loop {
        let lanes = b.symbols.lanes(vectors[0]);
        if let Some(others) = widths.next_if(|it| b.symbols.lanes(it[0]) == lanes) {
            vectors = combine(b, &vectors, &others);
            continue;
        }
        let half @ 1.. = lanes / 2 else { return vectors };
        let [low, high] = [0, half].map(|from| {
            let part = |&vector: &Atom| {
                let scalars = (from..from + half).map(|at| lane(b, vector, at)).collect();
                pack(b, scalars)
            };
            vectors.iter().map(part).collect::<Vec<_>>()
        });
        vectors = combine(b, &low, &high);
    }
}
