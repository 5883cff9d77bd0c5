//! Expressions of a given type. In a form, `A`, `B` and `C` stand for operands of that type, `U`
//! for a `u32`, `Q` for a `bool`, `L` for a literal, and `T` for the type's name.

use super::{Generator, Ty};

const FLOAT: &[&str] = &[
    "(A + B)",
    "(A - B)",
    "(A * B)",
    "(A / B)",
    "(A * B + C)",
    "(A - B * C)",
    "(A % B)",
    "(-A)",
    "(A * 0.25)",
    "(A + 0.0)",
    "(A / 3.0)",
    "A.abs().sqrt()",
    "A.sqrt()",
    "A.mul_add(B, C)",
    "(A.min(B) + 0.0)",
    "(A.max(B) + 0.0)",
    "A.clamp(-1.5, 2.0)",
    "A.floor()",
    "A.ceil()",
    "A.round()",
    "A.round_ties_even()",
    "A.trunc()",
    "A.fract()",
    "A.recip()",
    "A.rem_euclid(B)",
    "A.signum()",
    "A.copysign(U as i32 as T)",
];

const INTEGER: &[&str] = &[
    "A.wrapping_add(B)",
    "A.wrapping_sub(B)",
    "A.wrapping_mul(B)",
    "A.wrapping_neg()",
    "(A & B)",
    "(A | B)",
    "(A ^ B)",
    "(!A)",
    "(A / 3)",
    "(A % 7)",
    "(A / 8)",
    "(A >> 3)",
    "(A << (U % 8))",
    "A.wrapping_div(B | 1)",
    "A.wrapping_rem(B | 1)",
    "A.wrapping_shl(U)",
    "A.wrapping_shr(U)",
    "A.rotate_left(U)",
    "A.rotate_right(U)",
    "A.min(B)",
    "A.max(B)",
    "A.clamp(2, 90)",
    "A.saturating_add(B)",
    "A.saturating_sub(B)",
    "A.saturating_mul(B)",
    "A.wrapping_pow(U % 5)",
    "A.checked_add(B).unwrap_or(L)",
    "A.checked_mul(B).unwrap_or(L)",
    "A.checked_div(B).unwrap_or(L)",
    "A.checked_sub(B).map_or(L, |x| x ^ 1)",
    "A.overflowing_add(B).0",
    "A.rem_euclid(5)",
    "A.div_euclid(6)",
    "(A.abs_diff(B) as T)",
    "(A.count_ones() as T)",
    "(A.leading_zeros() as T)",
    "(A.trailing_zeros() as T)",
    "A.swap_bytes()",
    "A.reverse_bits()",
    "(scramble(U) as T)",
    "(gcd(U, 360) as T)",
];

const SIGNED: &[&str] = &["A.wrapping_abs()", "A.signum()", "(A.unsigned_abs() as T)"];

/// These fault only with overflow checks.
const OVERFLOWING: &[&str] =
    &["(A + B)", "(A + B)", "(A - B)", "(A * B)", "(A + 1)", "(A << U)", "(A >> U)", "(A * 2 + B)"];

const DIVIDING: &[&str] = &["(A / B)", "(A % B)", "A.rem_euclid(B)", "A.checked_add(B).unwrap()"];

const BOOL: &[&str] = &["(A && B)", "(A || B)", "(!A)", "(A & B)", "(A ^ B)", "(A == B)"];

const ANY: &[&str] = &[
    "(if Q { A } else { B })",
    "(match U % 4 { 0 => A, 1 | 2 => B, _ => L })",
    "[A, B, L][U as usize % 3]",
    "(A, Q).0",
    "Q.then_some(A).unwrap_or(B)",
];

impl Generator<'_> {
    pub fn expr(&mut self, ty: Ty) -> String {
        let depth = self.rng.u32(1..4);
        self.expr_within(ty, depth)
    }

    pub fn expr_within(&mut self, ty: Ty, depth: u32) -> String {
        let write = |generator: &mut Self| match depth {
            0 => generator.leaf(ty),
            _ => generator.operation(ty, depth - 1),
        };
        self.part(write).unwrap_or_else(|| ty.one())
    }

    fn leaf(&mut self, ty: Ty) -> String {
        match self.rng.u32(..10) {
            0 => self.literal(ty),
            1 => self.outer("c", ty, "run.value()"),
            2..5 if !self.scope.indices.is_empty() => self.load(ty),
            _ if self.scope.values.is_empty() => self.literal(ty),
            _ => {
                // The later values are the more telling.
                let count = self.scope.values.len();
                let at = self.rng.usize(..count).max(self.rng.usize(..count));
                let (name, held) = self.scope.values[at].clone();
                ty.convert(held, name)
            }
        }
    }

    fn operation(&mut self, ty: Ty, depth: u32) -> String {
        let forms = match ty {
            _ if self.chance(12) => {
                let from = self.ty();
                return ty.convert(from, self.expr_within(from, depth));
            }
            _ if self.chance(12) => ANY,
            Ty::Bool if self.chance(65) => {
                let (compared, op) =
                    (self.number(), self.pick(&["<", "<=", ">", ">=", "==", "!="]));
                return self.fill(&format!("(A {op} B)"), compared, depth);
            }
            Ty::Bool => BOOL,
            Ty::F32 | Ty::F64 => FLOAT,
            _ if self.hazard(12) => DIVIDING,
            _ if self.chance(35) && (self.hazards || !self.overflow_checks) => OVERFLOWING,
            _ if ty.is_signed() && self.chance(8) => SIGNED,
            _ => INTEGER,
        };
        let form = self.pick(forms);
        self.fill(form, ty, depth)
    }

    pub fn fill(&mut self, form: &str, ty: Ty, depth: u32) -> String {
        let mut text = String::new();
        for letter in form.chars() {
            let depth = if self.chance(30) { 0 } else { depth };
            text += &match letter {
                'A' | 'B' | 'C' => self.expr_within(ty, depth),
                'U' => self.expr_within(Ty::U32, depth.min(1)),
                'Q' => self.expr_within(Ty::Bool, depth.min(1)),
                'L' => self.literal(ty),
                'T' => ty.to_string(),
                other => other.to_string(),
            };
        }
        text
    }

    /// A condition that holds for some iterations.
    pub fn condition(&mut self) -> String {
        if self.scope.indices.is_empty() || self.chance(60) {
            return self.expr(Ty::Bool);
        }
        let super::Index { name, limit } = self.any_index();
        match self.rng.u32(..4) {
            0 => format!("{name} > 0"),
            1 => format!("{name} + 2 < {limit}"),
            2 => format!("{name} % 3 == 1"),
            _ => format!("{name} >= {limit} / 2"),
        }
    }
}
