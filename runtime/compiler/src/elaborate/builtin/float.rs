//! The methods of `f32` and `f64`, each rounding as the standard library's does.

use super::convert::primitive_target;
use crate::elaborate::compare::ordering;
use crate::elaborate::value::Value;
use crate::elaborate::writer::Writer;
use crate::ir::{Atom, Binary, Math, Op, Unary};
use crate::scalar::{Constant, Scalar};
use crate::syntax::Method;

fn unary_of(method: Method) -> Option<Unary> {
    Some(Unary::Math(match method {
        Method::Abs => return Some(Unary::Abs),
        Method::Sqrt => return Some(Unary::Sqrt),
        Method::Floor => return Some(Unary::Floor),
        Method::Ceil => return Some(Unary::Ceil),
        Method::Round => return Some(Unary::Round),
        Method::RoundTiesEven => return Some(Unary::RoundTiesEven),
        Method::Trunc => return Some(Unary::Trunc),
        Method::Cbrt => Math::Cbrt,
        Method::Exp => Math::Exp,
        Method::Exp2 => Math::Exp2,
        Method::ExpM1 => Math::ExpM1,
        Method::Ln => Math::Ln,
        Method::Ln1p => Math::Ln1p,
        Method::Log2 => Math::Log2,
        Method::Log10 => Math::Log10,
        Method::Sin => Math::Sin,
        Method::Cos => Math::Cos,
        Method::Tan => Math::Tan,
        Method::Asin => Math::Asin,
        Method::Acos => Math::Acos,
        Method::Atan => Math::Atan,
        Method::Sinh => Math::Sinh,
        Method::Cosh => Math::Cosh,
        Method::Tanh => Math::Tanh,
        Method::Asinh => Math::Asinh,
        Method::Acosh => Math::Acosh,
        Method::Atanh => Math::Atanh,
        _ => return None,
    }))
}

fn binary_of(method: Method) -> Option<Binary> {
    Some(match method {
        Method::Min => Binary::Min,
        Method::Max => Binary::Max,
        Method::Copysign => Binary::CopySign,
        Method::Powf => Binary::Pow,
        Method::Powi => Binary::PowInt,
        Method::Atan2 => Binary::Atan2,
        Method::Hypot => Binary::Hypot,
        _ => return None,
    })
}

impl Writer {
    pub fn math(&self, function: Math, x: Atom) -> Atom {
        self.unary(Unary::Math(function), x)
    }

    /// A constant of the type of `model`, given at both widths.
    pub fn float_like(&self, model: Atom, single: f32, double: f64) -> Atom {
        let ty = self.ty(model);
        Constant::float(ty, if ty == Scalar::F32 { single.into() } else { double }).into()
    }

    pub fn is_nan(&self, x: Atom) -> Atom {
        self.ne(x, x)
    }

    pub fn is_finite(&self, x: Atom) -> Atom {
        self.lt(self.abs(x), self.float_like(x, f32::INFINITY, f64::INFINITY))
    }

    pub fn is_infinite(&self, x: Atom) -> Atom {
        self.eq(self.abs(x), self.float_like(x, f32::INFINITY, f64::INFINITY))
    }

    pub fn is_normal(&self, x: Atom) -> Atom {
        let least = self.float_like(x, f32::MIN_POSITIVE, f64::MIN_POSITIVE);
        self.and(self.le(least, self.abs(x)), self.is_finite(x))
    }

    pub fn is_sign_negative(&self, x: Atom) -> Atom {
        self.is_negative(self.bits(self.ty(x).signed(), x))
    }

    fn next_up(&self, x: Atom) -> Atom {
        let ty = self.ty(x);
        let bits = self.bits(ty.signed(), x);
        let one = self.like(bits, 1);
        let moved = self.select(self.is_negative(bits), self.sub(bits, one), self.add(bits, one));
        let next = self.bits(ty, self.select(self.is_zero(x), one, moved));
        self.select(self.lt(x, self.float_like(x, f32::INFINITY, f64::INFINITY)), next, x)
    }

    /// An integer that orders floats as `total_cmp` does.
    pub fn total_key(&self, x: Atom) -> Atom {
        let ty = self.ty(x).signed();
        let bits = self.bits(ty, x);
        let magnitude = self.like(bits, ty.limits().1);
        self.select(self.is_negative(bits), self.xor(bits, magnitude), bits)
    }

    pub fn float_method(&self, method: Method, x: Atom, arguments: &[Atom]) -> Option<Value> {
        use Method::*;
        let ty = self.ty(x);
        let (one, two) = (self.like(x, 1), self.like(x, 2));
        let atom = match (method, arguments) {
            (Signum, []) => self.select(self.is_nan(x), x, self.binary(Binary::CopySign, one, x)),
            (Recip, []) => self.div(one, x),
            (Fract, []) => self.sub(x, self.unary(Unary::Trunc, x)),
            // Multiplying one shows the factor that the host's library uses.
            (ToDegrees, []) => {
                self.mul(x, self.float_like(x, 1f32.to_degrees(), 1f64.to_degrees()))
            }
            (ToRadians, []) => {
                self.mul(x, self.float_like(x, 1f32.to_radians(), 1f64.to_radians()))
            }
            (IsNan, []) => self.is_nan(x),
            (IsFinite, []) => self.is_finite(x),
            (IsInfinite, []) => self.is_infinite(x),
            (IsNormal, []) => self.is_normal(x),
            (IsSubnormal, []) => {
                let tiny = self.and(self.is_finite(x), self.not(self.is_normal(x)));
                self.and(tiny, self.not(self.is_zero(self.bits(ty.unsigned(), self.abs(x)))))
            }
            (NextUp, []) => self.next_up(x),
            (NextDown, []) => self.neg(self.next_up(self.neg(x))),
            (IsSignNegative | IsNegative, []) => self.is_sign_negative(x),
            (IsSignPositive | IsPositive, []) => self.not(self.is_sign_negative(x)),
            (ToBits, []) => self.bits(ty.unsigned(), x),
            (SinCos, []) => {
                return Some(Value::tuple([Math::Sin, Math::Cos].map(|f| self.math(f, x).into())));
            }
            (_, []) => match primitive_target(method) {
                Some(target) => return Some(self.to_primitive(x, target)),
                None => self.unary(unary_of(method)?, x),
            },
            (Log, &[base]) => self.div(self.math(Math::Ln, x), self.math(Math::Ln, base)),
            (RemEuclid, &[y]) => {
                let rest = self.rem(x, y);
                self.select(self.is_negative(rest), self.add(rest, self.abs(y)), rest)
            }
            (DivEuclid, &[y]) => {
                let whole = self.unary(Unary::Trunc, self.div(x, y));
                let positive = self.lt(self.like(y, 0), y);
                let floor = self.select(positive, self.sub(whole, one), self.add(whole, one));
                self.select(self.is_negative(self.rem(x, y)), floor, whole)
            }
            (Midpoint, &[y]) => {
                let limit = self.float_like(x, f32::MAX / 2.0, f64::MAX / 2.0);
                let small = self.and(self.le(self.abs(x), limit), self.le(self.abs(y), limit));
                let halves = self.add(self.div(x, two), self.div(y, two));
                self.select(small, self.div(self.add(x, y), two), halves)
            }
            (TotalCmp, &[y]) => {
                return Some(ordering(self.order(self.total_key(x), self.total_key(y))));
            }
            (_, &[y]) => self.binary(binary_of(method)?, x, y),
            (MulAdd, &[a, b]) => self.op(ty, Op::MulAdd(x, a, b)),
            _ => return None,
        };
        Some(atom.into())
    }
}
