//! The names of types, and literals. A `bool` vector is a mask of `int`s that are 0 or -1.

use crate::scalar::{Constant, Scalar};

/// The type of a scalar in memory, and as a parameter.
pub fn stored(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool | Scalar::U8 => "uchar",
        Scalar::I8 => "char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::U16 => "ushort",
        Scalar::U32 => "uint",
        Scalar::U64 => "ulong",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}

pub fn name(ty: Scalar, lanes: u8) -> String {
    match (ty, lanes) {
        (Scalar::Bool, 1) => "bool".into(),
        (Scalar::Bool, _) => format!("int{lanes}"),
        (_, 1) => stored(ty).into(),
        _ => format!("{}{lanes}", stored(ty)),
    }
}

/// An expression of exactly the constant's type and bits, which binds as tightly as a cast.
pub fn literal(constant: Constant) -> String {
    let (ty, bits, value) = (constant.ty(), constant.bits(), constant.as_integer());
    let text = match ty {
        Scalar::F32 if constant.as_float().is_finite() => format!("{constant}f"),
        Scalar::F32 => format!("as_float({bits:#x}u)"),
        Scalar::F64 if !constant.as_float().is_finite() => format!("as_double({bits:#x}ul)"),
        // C has no negative literals, and the least value has no positive one.
        Scalar::I32 if value == ty.limits().0 => "INT_MIN".into(),
        Scalar::I64 if value == ty.limits().0 => "LONG_MIN".into(),
        Scalar::Bool | Scalar::F64 | Scalar::I32 => constant.to_string(),
        Scalar::I64 => format!("{value}l"),
        Scalar::U32 => format!("{value}u"),
        Scalar::U64 => format!("{value}ul"),
        _ => format!("({}){value}", stored(ty)),
    };
    if text.starts_with('-') { format!("({text})") } else { text }
}
