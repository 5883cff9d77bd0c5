//! Gives the rounds of a tile to the matrix units, if each is one fused product of `f64`s.
//!
//! A warp's items lie four across and eight down, with runs of two points each way. An instruction
//! takes two rows and two columns from each item, and eight rounds.

use super::jam::Jam;
use super::reuse::Reuse;
use crate::ir::*;
use crate::scalar::Scalar;
use crate::schedule::restructure::Effects;

/// The items of a warp along x and along y, and the rounds of one instruction.
pub const WARP: [u64; 2] = [4, 8];
pub const ROUNDS: u64 = 8;

/// The cell that takes the product of the two sides in each round, if a round does nothing else.
pub fn sum(symbols: &Symbols, reuse: &Reuse, each: &For) -> Option<Cell> {
    let [&[x], &[y]] = reuse.sides.each_ref().map(|side| &side.values[..]) else { return None };
    let mut rest = each.body.clone();
    rest.retain(|stmt| stmt.defines().is_none_or(|var| var != x && var != y));
    prune(&mut rest);
    let kinds: Vec<_> = rest.iter().map(|stmt| &stmt.kind).collect();
    let [
        &StmtKind::Let(held, Op::Read(cell)),
        &StmtKind::Let(next, Op::MulAdd(a, b, c)),
        &StmtKind::Write(written, value),
    ] = kinds[..]
    else {
        return None;
    };
    let factors = [[x, y], [y, x]].map(|pair| pair.map(Atom::from)).contains(&[a, b]);
    let carried = written == cell && Effects::of(&rest).written.contains(&cell);
    (factors
        && carried
        && [c, value] == [held.into(), next.into()]
        && symbols.cells[cell].ty == Scalar::F64)
        .then_some(cell)
}

/// One side's staged values.
pub struct Operand<'a> {
    pub local: BufferId,
    /// The scalars from one round to the next.
    pub pitch: u64,
    /// Where this item's runs start within a round.
    pub runs: &'a [Atom],
}

/// Appends the eight rounds from `first` on, which counts in the local arrays.
pub fn rounds(
    b: &mut Builder,
    jam: &Jam,
    sum: Cell,
    [x, y]: &[Operand; 2],
    item: Atom,
    first: Atom,
) {
    let number = |value: u64| b.like(item, value.into());
    let [two, four, three, seven] = [2, 4, 3, 7].map(number);
    let (across, shifted) = (b.and(item, three), b.binary(Binary::Shr, item, two));
    let (down, early) = (b.and(shifted, seven), b.add(first, across));
    let rounds = [early, b.add(early, four)];
    let load = |b: &mut Builder, side: &Operand, start: Atom, lanes: u8| {
        rounds.map(|round| {
            let row = b.mul(round, b.like(round, side.pitch.into()));
            let address = Address { aligned: true, ..Address::new(side.local, b.add(row, start)) };
            Atom::from(b.define(Scalar::F64, lanes, Op::Load(address)))
        })
    };
    // An item supplies the column whose number among the warp's eight is that of its own row.
    let own = b.mul(across, two);
    let aside = b.sub(down, own);
    let column = |&run: &Atom| {
        let start = b.add(run, aside);
        let values = load(b, x, start, 1).to_vec();
        b.op(Scalar::F64, Op::Pack(values))
    };
    let columns: Vec<_> = x.runs.iter().map(column).collect();
    for (i, &run) in y.runs.iter().enumerate() {
        let pairs = load(b, y, run, 2);
        let values = [0, 1, 2, 3].map(|k| b.op(Scalar::F64, Op::Lane(pairs[k / 2], k as u8 % 2)));
        let rows = b.op(Scalar::F64, Op::Pack(values.to_vec()));
        for (j, &columns) in columns.iter().enumerate() {
            let cells = [0, 1, 2, 3].map(|k| jam.cell(sum, [2 * j + k % 2, 2 * i + k / 2]));
            let held = cells.map(|cell| b.read(cell)).to_vec();
            let held = b.op(Scalar::F64, Op::Pack(held));
            let sums = b.define(Scalar::F64, 4, Op::Matrix(rows, columns, held));
            for (lane, cell) in (0..).zip(cells) {
                let value = b.op(Scalar::F64, Op::Lane(sums.into(), lane));
                b.write(cell, value);
            }
        }
    }
}
