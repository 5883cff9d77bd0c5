//! The operators and methods of `num_complex::Complex`, each rounding as that crate's does.

use crate::elaborate::loops::Directions;
use crate::elaborate::value::{Form, Value};
use crate::elaborate::writer::{FALSE, Writer, count};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Binary, Math, Unary};
use crate::scalar::Scalar;
use crate::syntax::Arithmetic::{self, Add, Div, Mul, Rem, Sub};
use crate::syntax::Method;

#[derive(Clone, Copy)]
pub struct Complex {
    pub re: Atom,
    pub im: Atom,
}

impl From<Complex> for Value {
    fn from(z: Complex) -> Value {
        Value::complex(z.re, z.im)
    }
}

impl Writer {
    pub fn polar(&self, length: Atom, angle: Atom) -> Complex {
        let [re, im] = [Math::Cos, Math::Sin].map(|f| self.mul(length, self.math(f, angle)));
        Complex { re, im }
    }

    fn norm(&self, z: Complex) -> Atom {
        self.binary(Binary::Hypot, z.re, z.im)
    }

    fn arg(&self, z: Complex) -> Atom {
        self.binary(Binary::Atan2, z.im, z.re)
    }

    fn select_complex(&self, condition: Atom, a: Complex, b: Complex) -> Complex {
        Complex { re: self.select(condition, a.re, b.re), im: self.select(condition, a.im, b.im) }
    }

    /// `a * b op c * d`.
    fn cross(&self, (a, b): (Atom, Atom), op: Arithmetic, (c, d): (Atom, Atom)) -> Flow<Atom> {
        self.arithmetic(op, self.arithmetic(Mul, a, b)?, self.arithmetic(Mul, c, d)?)
    }

    fn norm_sqr(&self, z: Complex) -> Flow<Atom> {
        self.cross((z.re, z.re), Add, (z.im, z.im))
    }

    fn each_part(&self, op: Arithmetic, z: Complex, x: Atom) -> Flow<Complex> {
        Ok(Complex { re: self.arithmetic(op, z.re, x)?, im: self.arithmetic(op, z.im, x)? })
    }

    fn complex_binary(&self, op: Arithmetic, z: Complex, w: Complex) -> Flow<Complex> {
        let (re, im) = match op {
            Mul => (
                self.cross((z.re, w.re), Sub, (z.im, w.im))?,
                self.cross((z.re, w.im), Add, (z.im, w.re))?,
            ),
            Div => {
                let scale = self.norm_sqr(w)?;
                let re = self.cross((z.re, w.re), Add, (z.im, w.im))?;
                let im = self.cross((z.im, w.re), Sub, (z.re, w.im))?;
                return self.each_part(Div, Complex { re, im }, scale);
            }
            Rem => {
                let quotient = self.complex_binary(Div, z, w)?;
                let fraction = self.each_part(Rem, quotient, self.like(z.re, 1))?;
                let whole = self.complex_binary(Sub, quotient, fraction)?;
                return self.complex_binary(Sub, z, self.complex_binary(Mul, w, whole)?);
            }
            _ => (self.arithmetic(op, z.re, w.re)?, self.arithmetic(op, z.im, w.im)?),
        };
        Ok(Complex { re, im })
    }

    fn real_binary(&self, op: Arithmetic, x: Atom, w: Complex) -> Flow<Complex> {
        let zero = self.like(x, 0);
        let (re, im) = match op {
            Add => (self.arithmetic(Add, x, w.re)?, w.im),
            Sub => (self.arithmetic(Sub, x, w.re)?, self.arithmetic(Sub, zero, w.im)?),
            Mul => return self.each_part(Mul, w, x),
            Div => {
                let z = self.each_part(Div, self.each_part(Mul, w, x)?, self.norm_sqr(w)?)?;
                (z.re, self.arithmetic(Sub, zero, z.im)?)
            }
            _ => return self.complex_binary(op, Complex { re: x, im: zero }, w),
        };
        Ok(Complex { re, im })
    }

    fn conj(&self, z: Complex) -> Flow<Complex> {
        Ok(Complex { re: z.re, im: self.negate(z.im)? })
    }

    fn inverse(&self, z: Complex) -> Flow<Complex> {
        self.each_part(Div, self.conj(z)?, self.norm_sqr(z)?)
    }

    fn complex_exp(&self, z: Complex) -> Complex {
        let zero = self.like(z.re, 0);
        let (real, wild) = (self.is_zero(z.im), self.not(self.is_finite(z.im)));
        let (infinite, negative) = (self.is_infinite(z.re), self.is_negative(z.re));
        let vanishes = self.and(self.and(infinite, negative), wild);
        let explodes = self.and(self.and(infinite, self.not(negative)), self.or(real, wild));
        let kept = self.or(explodes, self.and(self.is_nan(z.re), real));
        let nan = self.float_like(z.im, f32::NAN, f64::NAN);
        let edge = Complex { re: z.re, im: self.select(wild, nan, z.im) };
        let usual = self.select_complex(kept, edge, self.polar(self.math(Math::Exp, z.re), z.im));
        self.select_complex(vanishes, Complex { re: zero, im: zero }, usual)
    }

    fn complex_sqrt(&self, z: Complex) -> Complex {
        let (zero, two) = (self.like(z.re, 0), self.like(z.re, 2));
        let sqrt = |x| self.unary(Unary::Sqrt, x);
        let signed = |x| self.select(self.is_sign_negative(z.im), self.neg(x), x);
        let real = self.select_complex(
            self.is_sign_negative(z.re),
            Complex { re: zero, im: signed(sqrt(self.neg(z.re))) },
            Complex { re: sqrt(z.re), im: z.im },
        );
        let side = sqrt(self.div(self.abs(z.im), two));
        let usual = self.polar(sqrt(self.norm(z)), self.div(self.arg(z), two));
        let other =
            self.select_complex(self.is_zero(z.re), Complex { re: side, im: signed(side) }, usual);
        self.select_complex(self.is_zero(z.im), real, other)
    }

    /// The methods that only a `Complex` of floats has.
    fn complex_float_method(
        &self,
        method: Method,
        z: Complex,
        argument: Option<Atom>,
    ) -> Option<Value> {
        use Math::{Cos, Cosh, Ln, Sin, Sinh};
        let both = |test: fn(&Writer, Atom) -> Atom| (test(self, z.re), test(self, z.im));
        let product = |f, g| self.mul(self.math(f, z.re), self.math(g, z.im));
        let doubled = |f, x| self.math(f, self.add(x, x));
        let ratio = |[f, g, h, k]: [Math; 4]| {
            let scale = self.add(doubled(h, z.re), doubled(k, z.im));
            (self.div(doubled(f, z.re), scale), self.div(doubled(g, z.im), scale))
        };
        let nan = || self.or(self.is_nan(z.re), self.is_nan(z.im));
        let all = |(a, b)| Some(self.and(a, b).into());
        let (re, im) = match (method, argument) {
            (Method::Norm | Method::Abs, None) => return Some(self.norm(z).into()),
            (Method::Arg, None) => return Some(self.arg(z).into()),
            (Method::ToPolar, None) => {
                return Some(Value::tuple([self.norm(z).into(), self.arg(z).into()]));
            }
            (Method::IsNan, None) => return Some(nan().into()),
            (Method::IsFinite, None) => return all(both(Writer::is_finite)),
            (Method::IsNormal, None) => return all(both(Writer::is_normal)),
            (Method::IsInfinite, None) => {
                let (a, b) = both(Writer::is_infinite);
                return all((self.not(nan()), self.or(a, b)));
            }
            (Method::Exp, None) => return Some(self.complex_exp(z).into()),
            (Method::Sqrt, None) => return Some(self.complex_sqrt(z).into()),
            (Method::Powf, Some(exponent)) => {
                let length = self.binary(Binary::Pow, self.norm(z), exponent);
                let power = self.polar(length, self.mul(self.arg(z), exponent));
                let one = Complex { re: self.like(z.re, 1), im: self.like(z.re, 0) };
                return Some(self.select_complex(self.is_zero(exponent), one, power).into());
            }
            (Method::Ln, None) => (self.math(Ln, self.norm(z)), self.arg(z)),
            (Method::Log, Some(base)) => {
                let scale = self.math(Ln, base);
                (self.div(self.math(Ln, self.norm(z)), scale), self.div(self.arg(z), scale))
            }
            (Method::Sin, None) => (product(Sin, Cosh), product(Cos, Sinh)),
            (Method::Cos, None) => (product(Cos, Cosh), self.neg(product(Sin, Sinh))),
            (Method::Sinh, None) => (product(Sinh, Cos), product(Cosh, Sin)),
            (Method::Cosh, None) => (product(Cosh, Cos), product(Sinh, Sin)),
            (Method::Tan, None) => ratio([Sin, Sinh, Cos, Cosh]),
            (Method::Tanh, None) => ratio([Sinh, Sin, Cosh, Cos]),
            _ => return None,
        };
        Some(Value::complex(re, im))
    }
}

impl Elaborator<'_> {
    pub(in crate::elaborate) fn complex(&mut self, value: Value) -> Flow<Complex> {
        if let Value::Parts(Form::Complex, parts) = self.data(value)?
            && let [Value::Scalar(re), Value::Scalar(im)] = parts[..]
        {
            return Ok(Complex { re, im });
        }
        self.ir.refuse("this operator is not a routine; mark its `impl` `#[offload(routine)]`")
    }

    pub(in crate::elaborate) fn complex_arithmetic(
        &mut self,
        op: Arithmetic,
        left: Value,
        right: Value,
    ) -> Flow<Value> {
        let ir = self.ir;
        match (left, right) {
            (Value::Scalar(x), right) => ir.real_binary(op, x, self.complex(right)?),
            (left, Value::Scalar(x)) if matches!(op, Add | Sub) => {
                let z = self.complex(left)?;
                Ok(Complex { re: ir.arithmetic(op, z.re, x)?, ..z })
            }
            (left, Value::Scalar(x)) => ir.each_part(op, self.complex(left)?, x),
            (left, right) => ir.complex_binary(op, self.complex(left)?, self.complex(right)?),
        }
        .map(Value::from)
    }

    pub(super) fn complex_method(
        &mut self,
        method: Method,
        receiver: Value,
        arguments: &[Value],
    ) -> Flow<Value> {
        let (ir, z) = (self.ir, self.complex(receiver)?);
        let argument = arguments.first().map(|argument| self.atom(argument.clone())).transpose()?;
        let result = match (method, argument) {
            (Method::NormSqr, None) => return ir.norm_sqr(z).map(Value::from),
            (Method::L1Norm, None) => {
                return ir.arithmetic(Add, ir.abs(z.re), ir.abs(z.im)).map(Value::from);
            }
            (Method::Conj, None) => ir.conj(z)?,
            (Method::Inv, None) => ir.inverse(z)?,
            (Method::Scale, Some(x)) => ir.each_part(Mul, z, x)?,
            (Method::Unscale, Some(x)) => ir.each_part(Div, z, x)?,
            (Method::Powu, Some(exponent)) => self.complex_power(z, exponent)?,
            (Method::Powi, Some(exponent)) => {
                let inverse = |_: &mut Self| ir.inverse(z).map(Value::from);
                let base = self.branch(ir.is_negative(exponent), inverse, |_| Ok(z.into()))?;
                let base = self.complex(base)?;
                self.complex_power(base, ir.cast(Scalar::U32, ir.abs(exponent)))?
            }
            _ => {
                let floats = ir.ty(z.re).is_float();
                let result = floats.then(|| ir.complex_float_method(method, z, argument)).flatten();
                return result.map_or_else(|| self.no_method(method), Ok);
            }
        };
        Ok(result.into())
    }

    /// By squaring, from the lowest digit up. The first factor is taken as it is, not times one.
    fn complex_power(&mut self, base: Complex, exponent: Atom) -> Flow<Complex> {
        let ir = self.ir;
        let exponent = ir.cast(Scalar::U64, exponent);
        let digits = ir.sub(count(64), ir.unary(Unary::LeadingZeros, exponent));
        let one = Value::complex(ir.like(base.re, 1), ir.like(base.re, 0));
        let (square, power) = (self.variable(base.into(), None)?, self.variable(one, None)?);
        let started = ir.declare(FALSE);
        self.counted((count(0), digits), &Directions::NONE, &mut |this, k, _| {
            this.when(ir.lt(count(0), k), |this| {
                let base = this.read_slot(square)?;
                let squared = this.complex_arithmetic(Mul, base.clone(), base)?;
                this.write_slot(square, squared)
            })?;
            this.when(ir.not(ir.is_zero(ir.and(ir.shr(exponent, k), count(1)))), |this| {
                let (before, base) = (this.read_slot(power)?, this.read_slot(square)?);
                let times = |this: &mut Self| this.complex_arithmetic(Mul, before, base.clone());
                let after = this.branch(ir.read(started), times, |_| Ok(base.clone()))?;
                ir.write(started, ir.not(FALSE));
                this.write_slot(power, after)
            })
        })?;
        let power = self.read_slot(power)?;
        self.complex(power)
    }
}
