//! `num_complex::Complex`.

use super::{Nature, methods, number, overloads, shape};
use crate::describe::operator::Standard;
use crate::describe::rival::{Preceded, Rivalled};
use crate::describe::shape::{field, shapes};
use crate::describe::value::{Data, values};
use crate::{Value, offload};
use num_complex::Complex;
use num_traits::{Float, FloatConst, Num};
use offload_compiler::syntax::{Arithmetic, Operator};
use offload_compiler::types::{Operand, Overload};
use std::iter::Empty;
use std::mem::offset_of;

pub trait Part: Value + Num {}
impl<T: Value + Num> Part for T {}

pub trait Real: Part + Float {}
impl<T: Part + Float> Real for T {}

shapes! {
    [T: Data] Complex<T> => shape::<Self>(
        Nature::Lanes,
        vec![field::<T>("re", offset_of!(Self, re)), field::<T>("im", offset_of!(Self, im))],
        T::__complex_operators(),
    );
}
values! { [T: Data] Complex<T>; }
impl<T: Standard> Standard for Complex<T> {}
// It has `ComplexFloat`.
impl<T: FloatConst> Rivalled for Complex<T> {}

pub(crate) fn operators<T: Part>() -> Vec<Overload> {
    use {Arithmetic::*, Operator::Binary};
    let (after, before) = (number::<T>(Operand::Scalar), number::<T>(Operand::Before));
    overloads! {
        Binary(Mul), Operand::Own => times<T>;
        Binary(Div), Operand::Own => over<T>;
        Binary(Rem), Operand::Own => modulo<T>;
        Binary(Add), after => plus_real<T>;
        Binary(Sub), after => minus_real<T>;
        Binary(Add), before => real_plus<T>;
        Binary(Sub), before => real_minus<T>;
        Binary(Div), before => real_over<T>;
        Binary(Rem), before => real_modulo<T>;
        Operator::From, after => real<T>;
        Operator::Sum, Operand::Own => sum<T>;
        Operator::Product, Operand::Own => product<T>;
    }
}

methods! {
    Makes<T: Value> for (Complex<T>) {
        make [new(_ _)]
        constant [i()]
    }
    Computes<T: Part> for (Complex<T>) {
        at [norm_sqr() scale(_) unscale(_) powu(_)]
    }
    Rounds<T: Real> for (Complex<T>) {
        new [from_polar(_ _) cis(_)]
        at [l1_norm()]
        at<Preceded> [inv()]
        at<Preceded(Self)> [conj() powi(_)]
        by [
            norm() arg() to_polar() exp() ln() log(_) = logarithm sqrt() powf(_) sin() cos() tan() sinh() cosh()
            tanh() is_nan() is_finite() is_infinite() is_normal()
        ]
    }
}

#[offload(routine)]
fn real<T: Part>(re: T) -> Complex<T> {
    Complex::new(re, T::zero())
}

#[offload(routine)]
fn times<T: Part>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    Complex::new(z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re)
}

#[offload(routine)]
fn over<T: Part>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    let square = norm_sqr(w);
    Complex::new(z.re * w.re + z.im * w.im, z.im * w.re - z.re * w.im) / square
}

#[offload(routine)]
fn modulo<T: Part>(z: Complex<T>, w: Complex<T>) -> Complex<T> {
    let quotient = z / w;
    z - w * (quotient - quotient % T::one())
}

#[offload(routine)]
fn plus_real<T: Part>(z: Complex<T>, x: T) -> Complex<T> {
    Complex::new(z.re + x, z.im)
}

#[offload(routine)]
fn minus_real<T: Part>(z: Complex<T>, x: T) -> Complex<T> {
    Complex::new(z.re - x, z.im)
}

#[offload(routine)]
fn real_plus<T: Part>(x: T, z: Complex<T>) -> Complex<T> {
    z + x
}

#[offload(routine)]
fn real_minus<T: Part>(x: T, z: Complex<T>) -> Complex<T> {
    real(x) - z
}

#[offload(routine)]
fn real_over<T: Part>(x: T, z: Complex<T>) -> Complex<T> {
    let mirrored = z * x / norm_sqr(z);
    Complex::new(mirrored.re, T::zero() - mirrored.im)
}

#[offload(routine)]
fn real_modulo<T: Part>(x: T, z: Complex<T>) -> Complex<T> {
    real(x) % z
}

#[offload(routine)]
fn sum<T: Part>(terms: Empty<Complex<T>>) -> Complex<T> {
    terms.fold(real(T::zero()), |sum, term| sum + term)
}

#[offload(routine)]
fn product<T: Part>(factors: Empty<Complex<T>>) -> Complex<T> {
    factors.fold(real(T::one()), |product, factor| product * factor)
}

#[offload(routine)]
fn norm_sqr<T: Part>(z: Complex<T>) -> T {
    z.re * z.re + z.im * z.im
}

#[offload(routine)]
fn scale<T: Part>(z: Complex<T>, by: T) -> Complex<T> {
    z * by
}

#[offload(routine)]
fn unscale<T: Part>(z: Complex<T>, by: T) -> Complex<T> {
    z / by
}

/// By squaring, from the lowest digit up. The first factor is taken as it is, not times one.
#[offload(routine)]
fn powu<T: Part>(mut square: Complex<T>, exponent: u32) -> Complex<T> {
    let mut power = real(T::one());
    for digit in 0..u32::BITS - exponent.leading_zeros() {
        if digit > 0 {
            square = square * square;
        }
        if exponent >> digit & 1 == 1 {
            power = if digit == exponent.trailing_zeros() { square } else { power * square };
        }
    }
    power
}

#[offload(routine)]
fn powi<T: Real>(z: Complex<T>, exponent: i32) -> Complex<T> {
    powu(if exponent < 0 { inv(z) } else { z }, exponent.unsigned_abs())
}

#[offload(routine)]
fn conj<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re, -z.im)
}

#[offload(routine)]
fn inv<T: Real>(z: Complex<T>) -> Complex<T> {
    conj(z) / norm_sqr(z)
}

#[offload(routine)]
fn l1_norm<T: Real>(z: Complex<T>) -> T {
    z.re.abs() + z.im.abs()
}

#[offload(routine)]
fn norm<T: Real>(z: Complex<T>) -> T {
    z.re.hypot(z.im)
}

#[offload(routine)]
fn arg<T: Real>(z: Complex<T>) -> T {
    z.im.atan2(z.re)
}

#[offload(routine)]
fn to_polar<T: Real>(z: Complex<T>) -> (T, T) {
    (norm(z), arg(z))
}

#[offload(routine)]
fn cis<T: Real>(angle: T) -> Complex<T> {
    Complex::new(angle.cos(), angle.sin())
}

#[offload(routine)]
fn from_polar<T: Real>(length: T, angle: T) -> Complex<T> {
    cis(angle) * length
}

#[offload(routine)]
fn exp<T: Real>(z: Complex<T>) -> Complex<T> {
    let (usual, zero) = (from_polar(z.re.exp(), z.im), T::zero());
    let (is_real, is_wild) = (z.im == zero, !z.im.is_finite());
    let vanishes = (z.re == T::neg_infinity()) & is_wild;
    let stays = (z.re == T::infinity()) & (is_real | is_wild) | z.re.is_nan() & is_real;
    let (edge, nothing) = (Complex::new(z.re, if is_wild { T::nan() } else { z.im }), real(zero));
    if vanishes {
        nothing
    } else if stays {
        edge
    } else {
        usual
    }
}

#[offload(routine)]
fn ln<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(norm(z).ln(), arg(z))
}

#[offload(routine)]
fn logarithm<T: Real>(z: Complex<T>, base: T) -> Complex<T> {
    ln(z) / base.ln()
}

/// The axes have exact roots.
#[offload(routine)]
fn sqrt<T: Real>(z: Complex<T>) -> Complex<T> {
    let (zero, two) = (T::zero(), T::one() + T::one());
    let (root, side) = (z.re.abs().sqrt(), (z.im.abs() / two).sqrt());
    let usual = from_polar(norm(z).sqrt(), arg(z) / two);
    let on_real = if z.re.is_sign_negative() {
        Complex::new(zero, root.copysign(z.im))
    } else {
        Complex::new(root, z.im)
    };
    let on_imaginary = Complex::new(side, side.copysign(z.im));
    if z.im == zero {
        on_real
    } else if z.re == zero {
        on_imaginary
    } else {
        usual
    }
}

#[offload(routine)]
fn powf<T: Real>(z: Complex<T>, exponent: T) -> Complex<T> {
    let (power, one) = (from_polar(norm(z).powf(exponent), arg(z) * exponent), real(T::one()));
    if exponent == T::zero() { one } else { power }
}

#[offload(routine)]
fn sin<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re.sin() * z.im.cosh(), z.re.cos() * z.im.sinh())
}

#[offload(routine)]
fn cos<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re.cos() * z.im.cosh(), -z.re.sin() * z.im.sinh())
}

#[offload(routine)]
fn tan<T: Real>(z: Complex<T>) -> Complex<T> {
    let twice = z + z;
    Complex::new(twice.re.sin(), twice.im.sinh()) / (twice.re.cos() + twice.im.cosh())
}

#[offload(routine)]
fn sinh<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re.sinh() * z.im.cos(), z.re.cosh() * z.im.sin())
}

#[offload(routine)]
fn cosh<T: Real>(z: Complex<T>) -> Complex<T> {
    Complex::new(z.re.cosh() * z.im.cos(), z.re.sinh() * z.im.sin())
}

#[offload(routine)]
fn tanh<T: Real>(z: Complex<T>) -> Complex<T> {
    let twice = z + z;
    Complex::new(twice.re.sinh(), twice.im.sin()) / (twice.re.cosh() + twice.im.cos())
}

#[offload(routine)]
fn is_nan<T: Real>(z: Complex<T>) -> bool {
    z.re.is_nan() | z.im.is_nan()
}

#[offload(routine)]
fn is_finite<T: Real>(z: Complex<T>) -> bool {
    z.re.is_finite() & z.im.is_finite()
}

#[offload(routine)]
fn is_infinite<T: Real>(z: Complex<T>) -> bool {
    !is_nan(z) & !is_finite(z)
}

#[offload(routine)]
fn is_normal<T: Real>(z: Complex<T>) -> bool {
    z.re.is_normal() & z.im.is_normal()
}
