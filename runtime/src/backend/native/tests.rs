//! Every operation, in every type and number of lanes, against the interpreter.

use super::Executable;
use offload_compiler::interpret::evaluate;
use offload_compiler::ir::*;
use offload_compiler::kernel::{Kernel, Module, Parameter};
use offload_compiler::scalar::Constant;
use offload_compiler::scalar::Scalar::{self, *};

const INTEGERS: [Scalar; 8] = [I8, I16, I32, I64, U8, U16, U32, U64];
const FLOATS: [Scalar; 2] = [F32, F64];
/// The operands that each operation gets.
const LEN: usize = 512;

#[derive(Clone, Copy, Debug)]
enum Operand {
    /// Each lane has its own.
    Varying(Scalar),
    /// A scalar that stands for all lanes.
    Uniform(Scalar),
    Known(Constant),
}
use Operand::*;

/// The operation names its operands as variables 0, 1 and 2.
type Case = (Scalar, Op, Vec<Operand>);
const X: Atom = Atom::Var(Var(0));
const Y: Atom = Atom::Var(Var(1));
const Z: Atom = Atom::Var(Var(2));

fn value(ty: Scalar, random: &mut fastrand::Rng) -> Constant {
    const EDGES: [f64; 10] =
        [0.0, 0.5, 2.5, 0.499_999_97, 127.5, 255.9, 2147483648.0, 1e19, f64::INFINITY, f64::NAN];
    let (least, greatest) = ty.limits();
    match (ty.is_float(), random.u8(..3)) {
        _ if ty == Bool => Constant::bool(random.bool()),
        (_, 0) => Constant::from_bits(ty, random.u64(..) >> (random.u32(..2) * random.u32(..64))),
        (true, 1) => {
            Constant::float(ty, EDGES[random.usize(..10)] * [1.0, -1.0][random.usize(..2)])
        }
        (true, _) => Constant::float(ty, random.f64() * 20.0 - 10.0),
        (false, 1) => Constant::integer(ty, [least, greatest][random.usize(..2)]),
        (false, _) => Constant::integer(ty, random.i128(-3..9)),
    }
}

/// Whether the IR leaves this result open.
fn is_open(op: &Op, x: &[Constant]) -> bool {
    let is_nan = |value: &Constant| value.as_float().is_nan();
    match (op, x[0].ty().is_float()) {
        (Op::Binary(Binary::Div | Binary::Rem, ..), false) => {
            x[1].bits() == 0 || x[1].as_integer() == -1 && x[0].as_integer() == x[0].ty().limits().0
        }
        (Op::Binary(Binary::Min | Binary::Max, ..), true) => {
            x[0].as_float() == x[1].as_float()
                || x.iter().any(|x| is_nan(x) && x.bits() & 0xffff != 0)
        }
        _ => false,
    }
}

fn check(&(ty, ref op, ref operands): &Case, lanes: u8) {
    let mut module = Module::new(Symbols::default(), false);
    let types = operands.iter().map(|operand| match *operand {
        Varying(ty) | Uniform(ty) => ty,
        Known(constant) => constant.ty(),
    });
    let types: Vec<_> = types.chain([ty]).collect();
    let buffers: Vec<_> = types.iter().map(|&ty| module.scratch("", ty, |_| 0)).collect();
    let mut b = Builder::new(&mut module.symbols, Origin::NONE);
    b.for_each(Constant::u64(0), Constant::u64((LEN / usize::from(lanes)) as u64), |b, round| {
        let first = b.mul(round, Constant::u64(lanes.into()));
        let mut op = op.clone();
        op.map_operands(|atom| {
            let number = atom.var().unwrap().0 as usize;
            let load = Op::Load(Address::new(buffers[number], first));
            match operands[number] {
                Varying(ty) => b.define(ty, lanes, load).into(),
                Uniform(ty) => b.define(ty, 1, load).into(),
                Known(constant) => constant.into(),
            }
        });
        let result = b.define(ty, lanes, op);
        b.store(Address::new(buffers[operands.len()], first), result);
    });
    let body = b.finish();
    module.kernels.push(Kernel::new(body, 1, |_, _| 1));
    let target = &super::properties().unwrap().unwrap().target;
    let program = module.finish(target).unwrap();

    let mut random = fastrand::Rng::with_seed(lanes.into());
    let mut fill = |&ty: &Scalar| -> Vec<u8> {
        let bytes = |_| value(ty, &mut random).bits().to_le_bytes().into_iter().take(ty.size());
        (0..LEN).flat_map(bytes).collect()
    };
    let mut memory: Vec<_> = types.iter().map(&mut fill).collect();
    let words = program.entries[0].parameters.iter().map(|parameter| {
        let Parameter::Scratch(_, buffer) = parameter else { unreachable!() };
        memory[buffer.0 as usize].as_mut_ptr().expose_provenance() as u64
    });
    // SAFETY: each buffer has the `LEN` scalars that the kernel uses.
    unsafe { Executable::new(&program, true).unwrap().run(0, 1, words.collect()) };

    let read =
        |k: usize, at: usize| Constant::from_bytes(types[k], &memory[k][at * types[k].size()..]);
    for at in 0..LEN {
        let given = operands.iter().enumerate().map(|(k, operand)| match *operand {
            Varying(_) => read(k, at),
            Uniform(_) => read(k, at - at % usize::from(lanes)),
            Known(constant) => constant,
        });
        let given: Vec<_> = given.collect();
        let wanted = evaluate(op, ty, |atom| Some(given[atom.var()?.0 as usize])).unwrap();
        let found = read(operands.len(), at);
        let are_nans = ty.is_float() && wanted.as_float().is_nan() && found.as_float().is_nan();
        assert!(
            found == wanted || are_nans || is_open(op, &given),
            "{op:?} of {given:?} as {operands:?} in {lanes} lanes gives {found}, not {wanted}"
        );
    }
}

/// Scalars, a part of a register, and several registers.
fn check_all(cases: impl IntoIterator<Item = Case>) {
    for case in cases {
        [1, 2, 16].into_iter().for_each(|lanes| check(&case, lanes));
    }
}

#[test]
fn integers() {
    use {Binary::*, Unary::*};
    for ty in INTEGERS {
        let unary = [Neg, Not, Abs, CountOnes, LeadingZeros, TrailingZeros];
        check_all(unary.map(|op| (ty, Op::Unary(op, X), vec![Varying(ty)])));
        let binary = [Add, Sub, Mul, Div, Rem, And, Xor, Shl, Shr, RotateLeft, Min, Max];
        check_all(binary.map(|op| (ty, Op::Binary(op, X, Y), vec![Varying(ty); 2])));
        check_all([Shl, Shr].map(|op| (ty, Op::Binary(op, X, Y), vec![Varying(ty), Uniform(ty)])));
        check_all([Add, Sub, Mul].map(|op| (Bool, Op::Overflows(op, X, Y), vec![Varying(ty); 2])));
    }
}

#[test]
fn constant_factors_and_divisors() {
    for ty in INTEGERS {
        for by in [1, 7, 8, -3, ty.limits().1] {
            let operands = vec![Varying(ty), Known(Constant::integer(ty, by))];
            for op in [Binary::Mul, Binary::Div, Binary::Rem] {
                let case = (ty, Op::Binary(op, X, Y), operands.clone());
                check(&case, 1);
                (by == 8).then(|| check(&case, 8));
            }
        }
    }
}

#[test]
fn floats() {
    use {Binary::*, Unary::*};
    for ty in FLOATS {
        let unary =
            [Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven, Math(self::Math::Sin)];
        check_all(unary.map(|op| (ty, Op::Unary(op, X), vec![Varying(ty)])));
        let binary = [Add, Sub, Mul, Div, Rem, Min, Max, CopySign, Pow];
        check_all(binary.map(|op| (ty, Op::Binary(op, X, Y), vec![Varying(ty); 2])));
        let one = Known(Constant::float(ty, 1.0));
        check_all([
            (ty, Op::Binary(Min, X, Y), vec![Varying(ty), one]),
            (ty, Op::Binary(Max, X, Y), vec![one, Varying(ty)]),
            (ty, Op::Binary(PowInt, X, Y), vec![Varying(ty), Varying(I32)]),
            (ty, Op::Binary(PowInt, X, Y), vec![Varying(ty), Known(Constant::integer(I32, -5))]),
            (ty, Op::MulAdd(X, Y, Z), vec![Varying(ty), Uniform(ty), Varying(ty)]),
            (ty, Op::Bits(X), vec![Varying(ty.unsigned())]),
        ]);
    }
}

#[test]
fn comparisons_and_choices() {
    use Comparison::*;
    for ty in INTEGERS.into_iter().chain(FLOATS).chain([Bool]) {
        check_all([Ne, Lt, Ge].map(|how| (Bool, Op::Compare(how, X, Y), vec![Varying(ty); 2])));
        let choice =
            |condition| (ty, Op::Select(X, Y, Z), vec![condition, Varying(ty), Uniform(ty)]);
        check_all([Varying(Bool), Uniform(Bool)].map(choice));
    }
}

#[test]
fn casts() {
    let numbers = || INTEGERS.into_iter().chain(FLOATS);
    for from in numbers().chain([Bool]) {
        check_all(numbers().map(|to| (to, Op::Cast(X), vec![Varying(from)])));
    }
}
