//! Scalar types, and their literals.

use super::Generator;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ty {
    Bool,
    I8,
    I16,
    I32,
    I64,
    Isize,
    U8,
    U16,
    U32,
    U64,
    Usize,
    F32,
    F64,
}

use Ty::*;

impl Ty {
    pub fn is_float(self) -> bool {
        matches!(self, F32 | F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64 | Isize)
    }

    /// `text`, which has type `from`, as this type.
    pub fn convert(self, from: Ty, text: String) -> String {
        match (from, self) {
            _ if from == self => text,
            (F32 | F64, Bool) => format!("({text} > 1.0)"),
            (_, Bool) => format!("({text} & 2 == 0)"),
            (Bool, F32 | F64) => format!("({text} as u8 as {self})"),
            _ => format!("({text} as {self})"),
        }
    }

    pub fn one(self) -> String {
        if self == Bool { "true".into() } else { format!("1{self}") }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Generator<'_> {
    pub fn integer(&mut self) -> Ty {
        self.pick(&[I8, I16, I32, I32, I32, I64, I64, Isize, U8, U16, U32, U32, U64, Usize])
    }

    pub fn float(&mut self) -> Ty {
        self.pick(&[F32, F32, F64])
    }

    pub fn number(&mut self) -> Ty {
        if self.chance(40) { self.float() } else { self.integer() }
    }

    pub fn ty(&mut self) -> Ty {
        if self.chance(8) { Bool } else { self.number() }
    }

    pub fn literal(&mut self, ty: Ty) -> String {
        let small = self.rng.u32(..12);
        match ty {
            Bool => self.rng.bool().to_string(),
            _ if self.chance(10) => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            F32 | F64 if self.chance(50) => {
                format!("{}{ty}", self.pick(&["0.1", "0.5", "1e-40", "16777217.0", "3e9", "2.5"]))
            }
            _ if (ty.is_signed() || ty.is_float()) && self.chance(30) => format!("(-{small}{ty})"),
            _ => format!("{small}{ty}"),
        }
    }
}
