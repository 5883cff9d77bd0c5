//! Random nests give the same memory and the same fault before and after.

use super::simplify;
use crate::interpret::{self, Memory};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use crate::syntax::CaptureId;
use crate::types::Type;
use fastrand::Rng;

const TY: Scalar = Scalar::U64;
const LEN: u64 = 8;

fn buffer(symbols: &mut Symbols, name: &str, storage: Storage) -> BufferId {
    let (name, element) = (name.to_owned(), Type::Scalar(TY));
    symbols.buffers.push(Buffer { name, storage, element, uniform: Some(TY) })
}

fn capture(symbols: &mut Symbols, index: u32) -> PathId {
    symbols.paths.push(Path { parent: None, step: Step::Capture(CaptureId(index)) })
}

/// What is in scope.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<Atom>,
    conditions: Vec<Atom>,
    cells: Vec<Cell>,
    buffers: Vec<BufferId>,
    exits: Vec<StmtKind>,
}

fn pick<T: Clone>(rng: &mut Rng, from: &[T]) -> T {
    from[from.len() - 1 - rng.usize(..from.len()).min(rng.usize(..from.len()))].clone()
}

fn block(b: &mut Builder, rng: &mut Rng, mut scope: Scope, depth: u32) {
    use {Binary::*, Comparison::*};
    for _ in 0..rng.u32(1..8) {
        let mut value = || match rng.u32(..4) {
            0 => Constant::u64(rng.u64(..LEN)).into(),
            _ => pick(rng, &scope.values),
        };
        let (x, y, condition) = (value(), value(), pick(rng, &scope.conditions));
        let cell = pick(rng, &scope.cells);
        match rng.u32(..if depth < 4 { 22 } else { 15 }) {
            0 | 1 => scope.values.push(b.binary(pick(rng, &[Min, Xor, Mul, Sub, Add]), x, y)),
            2 => scope.conditions.push(b.compare(pick(rng, &[Eq, Ne, Le, Ge, Gt, Lt]), x, y)),
            3 => scope.conditions.push(match rng.bool() {
                true => b.not(condition),
                false => b.binary(pick(rng, &[And, Or]), condition, pick(rng, &scope.conditions)),
            }),
            4 => scope.cells.push(b.declare(x)),
            5 | 6 => scope.values.push(b.read(cell)),
            7..=9 => b.write(cell, x),
            10 | 11 => {
                let index = b.rem(x, Constant::u64(LEN));
                let buffer = pick(rng, &scope.buffers);
                let address = Address::new(buffer, index);
                if rng.bool() || matches!(b.symbols.buffers[buffer].storage, Storage::Table(_)) {
                    scope.values.push(b.load(TY, address));
                } else {
                    b.store(address, y);
                }
            }
            12 if rng.u32(..4) == 0 => {
                let holds =
                    if depth > 1 && rng.bool() { Constant::bool(false).into() } else { condition };
                b.check(FaultKind::Index, holds, vec![x, y]);
            }
            12 => {
                let narrow = b.cast(pick(rng, &[Scalar::I8, Scalar::U32, Scalar::I64]), x);
                scope.values.push(b.cast(TY, narrow));
            }
            13 => b.store(Address::new(BufferId(0), Constant::u64(rng.u64(..LEN))), x),
            14 if depth > 0 => b.push(pick(rng, &scope.exits)),
            14..=18 => {
                let mut side = |b: &mut Builder| block(b, rng, scope.clone(), depth + 1);
                let (then, otherwise) = (b.nested(&mut side), b.nested(&mut side));
                b.branch(condition, then, if rng.bool() { otherwise } else { Block::new() });
            }
            19 => {
                let (label, mut inner) = (b.symbols.labels.push(None), scope.clone());
                inner.exits.push(StmtKind::Break(label));
                let body = b.nested(|b| block(b, rng, inner, depth + 1));
                b.push(StmtKind::Labelled(label, body));
            }
            20 => {
                let (end, mut inner) = (b.rem(x, Constant::u64(4)), scope.clone());
                let mut each = b.make_for(Constant::u64(0), end, |_, i| inner.values.push(i));
                inner.exits.extend([StmtKind::Break(each.label), StmtKind::Continue(each.label)]);
                each.body = b.nested(|b| block(b, rng, inner, depth + 1));
                b.push(StmtKind::For(each));
            }
            _ => {
                let array = buffer(b.symbols, "private", Storage::Private { bytes: 64 });
                b.push(StmtKind::Allocate(array));
                b.for_each(Constant::u64(0), Constant::u64(LEN), |b, i| {
                    b.store(Address::new(array, i), x);
                });
                scope.buffers.push(array);
            }
        }
    }
}

/// A nest over the slice `out` and the outer array `given`.
fn nest_of(body: impl FnOnce(&mut Builder, Scope)) -> Nest {
    let mut symbols = Symbols::default();
    let (first, second) = (capture(&mut symbols, 0), capture(&mut symbols, 1));
    let storage = [
        ("out", Storage::Slice(first)),
        ("given", Storage::Inline { path: second, bytes: 64 }),
        ("TABLE", Storage::Table((0..LEN).flat_map(|n| (n * n).to_le_bytes()).collect())),
    ];
    let buffers = storage.map(|(name, storage)| buffer(&mut symbols, name, storage)).to_vec();
    let root = Builder::new(&mut symbols, Origin::NONE).make_for(
        Constant::u64(0),
        Constant::u64(LEN),
        |b, i| {
            let given = b.load(TY, Address::new(buffers[1], Constant::u64(3)));
            let conditions = vec![b.compare(Comparison::Lt, i, given)];
            let (cells, exits) = (vec![b.declare(i)], vec![StmtKind::Continue(Label(0))]);
            body(b, Scope { values: vec![given, i], conditions, cells, buffers, exits });
        },
    );
    Nest::new(symbols, Vec::new(), root)
}

struct Arrays<'a>(&'a Nest, [[u64; LEN as usize]; 2]);

impl Arrays<'_> {
    fn at(&mut self, buffer: BufferId, offset: usize) -> &mut u64 {
        &mut self.1[usize::from(self.0.symbols.buffers[buffer].name == "given")][offset / 8]
    }
}

impl Memory for Arrays<'_> {
    fn load(&mut self, buffer: BufferId, offset: usize, _: Scalar, _: Origin) -> Constant {
        Constant::u64(*self.at(buffer, offset))
    }

    fn store(&mut self, buffer: BufferId, offset: usize, value: Constant, _: Origin) {
        *self.at(buffer, offset) = value.bits();
    }
}

fn outcome(nest: &Nest) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut arrays = Arrays(nest, [[3, 1, 4, 1, 5, 9, 2, 6], [2, 7, 1, 4, 2, 8, 1, 8]]);
    let values = interpret::prologue(nest, |input, _| match input {
        Input::Scalar(_, offset) => Constant::u64(arrays.1[1][offset / 8]),
        other => panic!("{other:?} was never asked for"),
    });
    let fault = interpret::root(nest, &values.unwrap(), &mut arrays).err();
    (arrays.1, fault.map(|fault| fault.operands))
}

#[test]
fn random_nests_keep_their_meaning() {
    for seed in 0..3000 {
        let nest = nest_of(|b, scope| {
            let mut rng = Rng::with_seed(seed);
            (0..2).for_each(|_| block(b, &mut rng, scope.clone(), 0));
            let last = b.read(scope.cells[0]);
            b.store(Address::new(scope.buffers[0], scope.values[1]), last);
        });
        let lean = simplify(nest.clone());
        assert_eq!(outcome(&nest), outcome(&lean), "seed {seed}:\n{nest}\n{lean}");
    }
}

#[test]
fn invariants_go_to_the_host_and_a_small_branch_becomes_a_select() {
    let nest = nest_of(|b, Scope { values, conditions, cells, buffers, .. }| {
        b.when(conditions[0], |b| {
            let square = b.mul(values[0], values[0]);
            let sum = b.add(square, values[1]);
            b.write(cells[0], sum);
        });
        let value = b.read(cells[0]);
        b.store(Address::new(buffers[0], values[1]), value);
    });
    let expected = "\
let _0: u64 = captures.1.byte(24);
let _2: u64 = _0 * _0;
#[offload]
'l0: for _1 in 0..8 {
    let _3: bool = _1 < _0;
    let _4: u64 = _2 + _1;
    let _5: u64 = select(_3, _4, _1);
    out[_1] = _5;
}
";
    assert_eq!(simplify(nest).to_string(), expected);
}

#[test]
fn divisions_and_loads_stay_under_their_guards() {
    for divides in [true, false] {
        let nest = nest_of(|b, Scope { values, conditions, cells, buffers, .. }| {
            let address = Address::new(buffers[0], values[1]);
            b.when(conditions[0], |b| {
                let value = if divides { b.div(values[0], values[1]) } else { b.load(TY, address) };
                b.write(cells[0], value);
            });
            let value = b.read(cells[0]);
            b.store(address, value);
        });
        let risky = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Let(_, Op::Load(_) | Op::Binary(Binary::Div, ..)))
        };
        let body = simplify(nest).root.body;
        assert!(any(&body, &mut { risky }) && !body.iter().any(risky));
    }
}
