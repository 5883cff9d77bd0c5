//! Scalar types and their values.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A type that fits a register. `usize` and `isize` are the integers of the host's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scalar {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub const USIZE: Scalar = if usize::BITS == 64 { Scalar::U64 } else { Scalar::U32 };
    pub const ISIZE: Scalar = if usize::BITS == 64 { Scalar::I64 } else { Scalar::I32 };

    /// The size in bytes, which is also the alignment.
    pub const fn size(self) -> usize {
        match self {
            Scalar::Bool | Scalar::I8 | Scalar::U8 => 1,
            Scalar::I16 | Scalar::U16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    pub const fn bits(self) -> u32 {
        self.size() as u32 * 8
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    pub const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Scalar::Bool)
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    /// The unsigned integer of the same size.
    pub const fn unsigned(self) -> Scalar {
        match self.size() {
            1 => Scalar::U8,
            2 => Scalar::U16,
            4 => Scalar::U32,
            _ => Scalar::U64,
        }
    }

    /// The signed integer of the same size.
    pub const fn signed(self) -> Scalar {
        match self.size() {
            1 => Scalar::I8,
            2 => Scalar::I16,
            4 => Scalar::I32,
            _ => Scalar::I64,
        }
    }

    /// The least and greatest value of an integer type or of `bool`.
    pub const fn limits(self) -> (i128, i128) {
        match self {
            Scalar::Bool => (0, 1),
            _ if self.is_signed() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Scalar::Bool => write!(f, "bool"),
            _ if self.is_float() => write!(f, "f{}", self.bits()),
            _ if self.is_signed() => write!(f, "i{}", self.bits()),
            _ => write!(f, "u{}", self.bits()),
        }
    }
}

/// A scalar value. Equality compares bits, so a NaN equals itself and `0.0` is not `-0.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Constant {
    ty: Scalar,
    bits: u64,
}

impl Constant {
    /// Takes the low bits that `ty` has room for.
    pub const fn from_bits(ty: Scalar, bits: u64) -> Constant {
        Constant { ty, bits: bits & (u64::MAX >> (64 - ty.bits())) }
    }

    /// The value at the start of `bytes`, in the host's byte order.
    #[inline]
    pub fn from_bytes(ty: Scalar, bytes: &[u8]) -> Constant {
        let word = bytes[..ty.size()].iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        Constant::from_bits(ty, word)
    }

    /// Wraps `value` into the integer type `ty`.
    pub const fn integer(ty: Scalar, value: i128) -> Constant {
        Constant::from_bits(ty, value as u64)
    }

    /// Rounds `value` to the float type `ty`.
    pub fn float(ty: Scalar, value: f64) -> Constant {
        match ty {
            Scalar::F32 => Constant::from_bits(ty, (value as f32).to_bits().into()),
            _ => Constant::from_bits(ty, value.to_bits()),
        }
    }

    pub const fn bool(value: bool) -> Constant {
        Constant::from_bits(Scalar::Bool, value as u64)
    }

    pub const fn u64(value: u64) -> Constant {
        Constant::from_bits(Scalar::U64, value)
    }

    pub const fn zero(ty: Scalar) -> Constant {
        Constant::from_bits(ty, 0)
    }

    pub const fn ty(self) -> Scalar {
        self.ty
    }

    /// The value's bits, extended with zeros.
    pub const fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or a `bool`.
    pub const fn as_integer(self) -> i128 {
        let spare = 64 - self.ty.bits();
        if self.ty.is_signed() {
            ((self.bits << spare) as i64 >> spare) as i128
        } else {
            self.bits as i128
        }
    }

    /// The value of a float, exactly.
    pub fn as_float(self) -> f64 {
        match self.ty {
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            _ => f64::from_bits(self.bits),
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.ty {
            Scalar::Bool => write!(f, "{}", self.bits != 0),
            Scalar::F32 => write!(f, "{:?}", self.as_float() as f32),
            Scalar::F64 => write!(f, "{:?}", self.as_float()),
            _ => write!(f, "{}", self.as_integer()),
        }
    }
}
