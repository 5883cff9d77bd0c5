//! Calls of the host's own functions. Those for maths give the plain loop's bits.

use super::{Memmove, Translator};
use crate::ir::{Binary, Math};
use crate::scalar::Scalar;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Value};

/// A function that gives the type of its first parameter.
#[derive(Clone, Copy)]
pub struct Function(*const ());

/// The function with this body, for `f32` or for `f64`.
macro_rules! function {
    ($ty:expr, |$($float:ident),* $(; $integer:ident)?| $body:expr) => {{
        extern "C" fn single($($float: f32),* $(, $integer: i32)?) -> f32 {
            $body
        }
        extern "C" fn double($($float: f64),* $(, $integer: i32)?) -> f64 {
            $body
        }
        Function(if $ty == Scalar::F32 { single as *const () } else { double as *const () })
    }};
}

impl Function {
    pub fn unary(function: Math, ty: Scalar) -> Function {
        match function {
            Math::Cbrt => function!(ty, |x| x.cbrt()),
            Math::Exp => function!(ty, |x| x.exp()),
            Math::Exp2 => function!(ty, |x| x.exp2()),
            Math::ExpM1 => function!(ty, |x| x.exp_m1()),
            Math::Ln => function!(ty, |x| x.ln()),
            Math::Ln1p => function!(ty, |x| x.ln_1p()),
            Math::Log2 => function!(ty, |x| x.log2()),
            Math::Log10 => function!(ty, |x| x.log10()),
            Math::Sin => function!(ty, |x| x.sin()),
            Math::Cos => function!(ty, |x| x.cos()),
            Math::Tan => function!(ty, |x| x.tan()),
            Math::Asin => function!(ty, |x| x.asin()),
            Math::Acos => function!(ty, |x| x.acos()),
            Math::Atan => function!(ty, |x| x.atan()),
            Math::Sinh => function!(ty, |x| x.sinh()),
            Math::Cosh => function!(ty, |x| x.cosh()),
            Math::Tanh => function!(ty, |x| x.tanh()),
            Math::Asinh => function!(ty, |x| x.asinh()),
            Math::Acosh => function!(ty, |x| x.acosh()),
            Math::Atanh => function!(ty, |x| x.atanh()),
        }
    }

    /// `None` for an operation on floats that takes only a few instructions.
    pub fn binary(op: Binary, ty: Scalar) -> Option<Function> {
        Some(match op {
            Binary::Rem => function!(ty, |x, y| x % y),
            Binary::Pow => function!(ty, |x, y| x.powf(y)),
            Binary::PowInt => function!(ty, |x; n| x.powi(n)),
            Binary::Atan2 => function!(ty, |x, y| x.atan2(y)),
            Binary::Hypot => function!(ty, |x, y| x.hypot(y)),
            _ => return None,
        })
    }

    pub fn mul_add(ty: Scalar) -> Function {
        function!(ty, |x, y, z| x.mul_add(y, z))
    }

    pub fn copy(function: Memmove) -> Function {
        Function(function as *const ())
    }
}

impl Translator<'_> {
    pub(super) fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        let arguments: Vec<_> = arguments.iter().map(|&value| self.g.place(value)).collect();
        let mut signature = Signature::new(self.isa.default_call_conv());
        signature.params.extend(arguments.iter().map(|&value| AbiParam::new(self.g.ty(value))));
        signature.returns.push(signature.params[0]);
        let signature = self.g.builder.import_signature(signature);
        let address = self.word(function.0.expose_provenance() as u64);
        let address = self.g.place(address);
        let call = self.g.builder.ins().call_indirect(signature, address, &arguments);
        self.g.fixed(self.g.builder.inst_results(call)[0])
    }
}
