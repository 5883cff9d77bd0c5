//! Operations as expressions. Each has exactly the type of its variable, whatever C would promote.

use super::Writer;
use super::types::{literal, name};
use crate::ir::*;
use crate::scalar::{Constant, Scalar};
use std::fmt;

/// Displays with the parentheses that it needs as an operand.
#[derive(Clone)]
pub struct Expr {
    pub text: String,
    /// It has an infix or a sign at its top.
    loose: bool,
}

impl Expr {
    pub fn tight(text: String) -> Expr {
        Expr { text, loose: false }
    }

    fn loose(text: String) -> Expr {
        Expr { text, loose: true }
    }

    fn call(function: &str, arguments: &[Expr]) -> Expr {
        let arguments: Vec<_> = arguments.iter().map(|argument| argument.text.as_str()).collect();
        Expr::tight(format!("{function}({})", arguments.join(", ")))
    }

    pub fn infix(a: Expr, operator: &str, b: Expr) -> Expr {
        Expr::loose(format!("{a} {operator} {b}"))
    }

    /// From one number type to another. Integers wrap.
    pub fn convert(self, from: Scalar, to: Scalar, lanes: u8) -> Expr {
        match lanes {
            _ if from == to => self,
            1 => Expr::tight(format!("({}){self}", name(to, 1))),
            _ => Expr::call(&format!("convert_{}", name(to, lanes)), &[self]),
        }
    }

    /// Undoes the promotion of a scalar narrower than `int`.
    fn demote(self, ty: Scalar, lanes: u8) -> Expr {
        if lanes == 1 && ty.size() < 4 { self.convert(Scalar::I32, ty, 1) } else { self }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.loose { write!(f, "({})", self.text) } else { f.write_str(&self.text) }
    }
}

impl Writer<'_> {
    pub(super) fn atom(&self, atom: Atom) -> Expr {
        match atom {
            Atom::Const(constant) => Expr::tight(literal(constant)),
            Atom::Var(var) => {
                self.pending.get(&var).cloned().unwrap_or_else(|| Expr::tight(self.var(var)))
            }
        }
    }

    /// `atom`, in every lane if it is a scalar.
    pub(super) fn spread(&self, atom: Atom, lanes: u8) -> Expr {
        let (ty, value) = (self.symbols.ty(atom), self.atom(atom));
        if self.symbols.lanes(atom) == lanes {
            return value;
        }
        Expr::tight(format!("(({})({}))", name(ty, lanes), as_lane(ty, value)))
    }

    pub(super) fn operation(&mut self, var: Var, op: &Op) -> Expr {
        let Register { ty, lanes, .. } = self.symbols.vars[var];
        if let Some(expr) = self.in_words(ty, lanes, op) {
            return expr;
        }
        let of = |atom| self.spread(atom, lanes);
        match *op {
            Op::Copy(a) => of(a),
            Op::Unary(op, a) => unary(op, ty, lanes, of(a)),
            Op::Binary(Binary::Pow, a, b) if b == Constant::float(ty, -0.5).into() => {
                self.reciprocal_root(a, lanes)
            }
            Op::Binary(Binary::Rem, a, b) if ty == Scalar::F64 && self.target.runs_on_cpu => {
                self.exact_remainder(a, b)
            }
            Op::Binary(op, a, b) if ty.is_float() => float_binary(op, of(a), of(b)),
            Op::Binary(op, a, b) => {
                integer_binary(op, ty, lanes, self.exact.contains(&var), of(a), of(b))
            }
            Op::Compare(op, a, b) => {
                mask(Expr::infix(of(a), op.sign(), of(b)), self.symbols.ty(a), lanes)
            }
            Op::Overflows(_, a, b) => {
                let ty = self.symbols.ty(a);
                let high = Expr::call("mul_hi", &[of(a), of(b)]);
                let low = integer_binary(Binary::Mul, ty, lanes, false, of(a), of(b));
                let fits = if ty.is_signed() { format!("({low} >> 63)") } else { "0".into() };
                mask(Expr::loose(format!("{high} != {fits}")), ty, lanes)
            }
            Op::MulAdd(a, b, c) => Expr::call("fma", &[of(a), of(b), of(c)]),
            Op::Select(condition, a, b) if self.symbols.lanes(condition) == 1 => {
                let choice = format!("{} ? {} : {}", self.atom(condition), of(a), of(b));
                Expr::loose(choice).demote(ty, lanes)
            }
            Op::Select(condition, a, b) => {
                let width = if ty == Scalar::Bool { Scalar::I32 } else { ty.signed() };
                Expr::call(
                    "select",
                    &[of(b), of(a), of(condition).convert(Scalar::I32, width, lanes)],
                )
            }
            Op::Cast(a) => of(a).convert(self.symbols.ty(a), ty, lanes),
            Op::Bits(a) => Expr::call(&format!("as_{}", name(ty, lanes)), &[of(a)]),
            Op::Read(cell) => Expr::tight(self.cell(cell)),
            Op::Shuffle(value, source) => self.shuffle(value, source),
            Op::Matrix(a, b, c) => self.matrix([a, b, c]),
            Op::Load(address) => match self.unaligned(address, var.into()) {
                Some(place) => Expr::tight(place),
                None => self.load(address, ty, lanes),
            },
            Op::WorkItem(question, axis) => {
                let function = match question {
                    WorkItem::GlobalId => "get_global_id",
                    WorkItem::LocalId => "get_local_id",
                    WorkItem::GroupId => "get_group_id",
                    WorkItem::GlobalSize => "get_global_size",
                    WorkItem::LocalSize => "get_local_size",
                    WorkItem::Groups => "get_num_groups",
                };
                Expr::tight(format!("({}){function}({axis})", name(ty, 1)))
            }
            Op::Pack(ref scalars) => {
                let each: Vec<_> = scalars.iter().map(|&a| as_lane(ty, self.atom(a))).collect();
                Expr::tight(format!("(({})({}))", name(ty, lanes), each.join(", ")))
            }
            Op::Lane(a, _) | Op::Any(a) if self.symbols.lanes(a) == 1 => self.atom(a),
            Op::Lane(a, k) if ty == Scalar::Bool => {
                Expr::loose(format!("{}.s{k:x} != 0", self.atom(a)))
            }
            Op::Lane(a, k) => Expr::tight(format!("{}.s{k:x}", self.atom(a))),
            Op::Any(a) => self.any_lane(a),
            Op::Reduced(..) => unreachable!("only the epilogue reads a reduction"),
        }
    }
}

/// A scalar as it stands in a vector.
fn as_lane(ty: Scalar, value: Expr) -> String {
    if ty == Scalar::Bool { format!("-(int){value}") } else { value.text }
}

/// A comparison of vectors gives integers as wide as its operands.
fn mask(compared: Expr, operands: Scalar, lanes: u8) -> Expr {
    if lanes == 1 { compared } else { compared.convert(operands.signed(), Scalar::I32, lanes) }
}

/// The type in which arithmetic on `ty` wraps, and is not promoted to a signed type.
fn modular(ty: Scalar, lanes: u8) -> Scalar {
    if lanes == 1 && ty.size() < 4 { Scalar::U32 } else { ty.unsigned() }
}

pub fn unary(op: Unary, ty: Scalar, lanes: u8, a: Expr) -> Expr {
    let function = match op {
        Unary::Neg if ty.is_float() => return Expr::loose(format!("-{a}")),
        Unary::Neg => {
            let wide = modular(ty, lanes);
            let negated = Expr::loose(format!("-{}", a.convert(ty, wide, lanes)));
            return negated.convert(wide, ty, lanes);
        }
        Unary::Not if ty == Scalar::Bool && lanes == 1 => return Expr::tight(format!("!{a}")),
        Unary::Not => return Expr::loose(format!("~{a}")).demote(ty, lanes),
        // Some drivers count the bits of a signed integer after they have widened it.
        Unary::CountOnes | Unary::LeadingZeros => {
            let function = if op == Unary::CountOnes { "popcount" } else { "clz" };
            let count = Expr::call(function, &[a.convert(ty, ty.unsigned(), lanes)]);
            return count.convert(ty.unsigned(), ty, lanes);
        }
        Unary::TrailingZeros => unreachable!("it is rewritten beforehand"),
        Unary::Abs => "fabs",
        Unary::Sqrt => "sqrt",
        Unary::Floor => "floor",
        Unary::Ceil => "ceil",
        Unary::Trunc => "trunc",
        Unary::Round => "round",
        Unary::RoundTiesEven => "rint",
        Unary::Math(function) => math(function),
    };
    Expr::call(function, &[a])
}

fn math(function: Math) -> &'static str {
    match function {
        Math::Cbrt => "cbrt",
        Math::Exp => "exp",
        Math::Exp2 => "exp2",
        Math::ExpM1 => "expm1",
        Math::Ln => "log",
        Math::Ln1p => "log1p",
        Math::Log2 => "log2",
        Math::Log10 => "log10",
        Math::Sin => "sin",
        Math::Cos => "cos",
        Math::Tan => "tan",
        Math::Asin => "asin",
        Math::Acos => "acos",
        Math::Atan => "atan",
        Math::Sinh => "sinh",
        Math::Cosh => "cosh",
        Math::Tanh => "tanh",
        Math::Asinh => "asinh",
        Math::Acosh => "acosh",
        Math::Atanh => "atanh",
    }
}

fn float_binary(op: Binary, a: Expr, b: Expr) -> Expr {
    let function = match op {
        Binary::Add => return Expr::infix(a, "+", b),
        Binary::Sub => return Expr::infix(a, "-", b),
        Binary::Mul => return Expr::infix(a, "*", b),
        Binary::Div => return Expr::infix(a, "/", b),
        Binary::Rem => "fmod",
        Binary::Min => "fmin",
        Binary::Max => "fmax",
        Binary::CopySign => "copysign",
        Binary::Pow => "pow",
        Binary::PowInt => "pown",
        Binary::Atan2 => "atan2",
        Binary::Hypot => "hypot",
        _ => unreachable!("{op:?} is no operation on floats"),
    };
    Expr::call(function, &[a, b])
}

/// `exact` says that the result is known to fit.
pub fn integer_binary(
    op: Binary,
    ty: Scalar,
    lanes: u8,
    exact: bool,
    a: Expr,
    mut b: Expr,
) -> Expr {
    // OpenCL takes a count modulo the width, but of a narrow scalar's promoted type.
    if matches!(op, Binary::Shl | Binary::Shr) && lanes == 1 && ty.size() < 4 {
        b = Expr::loose(format!("{b} & {}", ty.bits() - 1));
    }
    let (operator, can_wrap) = match op {
        Binary::Add => ("+", true),
        Binary::Sub => ("-", true),
        Binary::Mul => ("*", true),
        Binary::Shl => ("<<", true),
        Binary::Shr => (">>", false),
        Binary::Div => ("/", false),
        Binary::Rem => ("%", false),
        Binary::And => ("&", false),
        Binary::Or => ("|", false),
        Binary::Xor => ("^", false),
        Binary::Min => return Expr::call("min", &[a, b]),
        Binary::Max => return Expr::call("max", &[a, b]),
        _ => unreachable!("{op:?} is no operation on integers, or is rewritten beforehand"),
    };
    if ty == Scalar::Bool {
        return Expr::infix(a, operator, b);
    }
    if exact || !can_wrap {
        return Expr::infix(a, operator, b).demote(ty, lanes);
    }
    let wide = modular(ty, lanes);
    Expr::infix(a.convert(ty, wide, lanes), operator, b.convert(ty, wide, lanes))
        .convert(wide, ty, lanes)
}
