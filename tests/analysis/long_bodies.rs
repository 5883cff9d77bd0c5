//! The work budget does not run out on bodies with hundreds of accesses.

use offload_compiler::analysis::{Proof, analyse};
use offload_compiler::ir::{
    Address, Atom, Buffer, Builder, Comparison, FaultKind, Nest, Origin, PathId, Storage, Symbols,
};
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::types::Type;

const SIDE: u64 = 1000;

fn number(value: u64) -> Atom {
    Constant::u64(value).into()
}

/// Analyses a nest over `y` and `x` whose iteration updates its own cell in each of so many planes,
/// from the neighbours in as many others. `column` gives the neighbour's column.
fn planes(count: u64, triangular: bool, column: impl Fn(&mut Builder, Atom, u64) -> Atom) -> Proof {
    let (mut symbols, len) = (Symbols::default(), 2 * count * SIDE * SIDE);
    let (element, uniform) = (Type::Scalar(Scalar::F32), Some(Scalar::F32));
    let storage = Storage::Slice(PathId(0));
    let buffer = symbols.buffers.push(Buffer { name: "f".into(), storage, element, uniform });
    let address = |b: &mut Builder, plane: u64, y: Atom, x: Atom| {
        let row = b.add(y, number(plane * SIDE));
        let start = b.mul(row, number(SIDE));
        let index = b.add(start, x);
        let holds = b.compare(Comparison::Lt, index, number(len));
        b.check(FaultKind::Index, holds, Vec::new());
        Address::new(buffer, index)
    };
    let mut b = Builder::new(&mut symbols, Origin::NONE);
    let root = b.make_for(number(0), number(SIDE), |b, y| {
        b.for_each(number(0), if triangular { y } else { number(SIDE) }, |b, x| {
            for plane in 0..count {
                let neighbour = column(b, x, plane);
                let from = address(b, 2 * plane, y, neighbour);
                let value = b.load(Scalar::F32, from);
                let to = address(b, 2 * plane + 1, y, x);
                b.store(to, value);
            }
        });
    });
    let nest = Nest::new(symbols, Vec::new(), root);
    let values = nest.symbols.vars.ids().map(|_| None).collect();
    analyse(&nest, &values, &[4 * len].into_iter().collect(), None).expect("it is parallel")
}

#[test]
fn plain_neighbours() {
    assert_eq!(planes(400, false, |_, x, _| x).checks(), []);
}

#[test]
fn periodic_neighbours_in_a_triangle() {
    let periodic = |b: &mut Builder, x, plane| {
        let moved = b.add(x, number(plane));
        b.rem(moved, number(SIDE))
    };
    assert_eq!(planes(200, true, periodic).checks(), []);
}
