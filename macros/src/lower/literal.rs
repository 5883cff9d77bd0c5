//! Literals and casts, which go together because a cast gives a literal its type.

use super::{Lowerer, Value, seen};
use crate::extent::Extent;
use crate::place::bare;
use offload_compiler::scalar::Scalar;
use offload_compiler::syntax::{CastTarget, ExprKind, Literal, LiteralType, Site};
use quote::quote;
use syn::{Expr, Lit, Stmt, UnOp};

/// The value, and the type if the literal spells it.
pub(super) fn parse(literal: &Lit) -> Result<(Literal, Option<Scalar>), &'static str> {
    let written = match literal.suffix() {
        "" | "i128" | "u128" => None,
        "i8" => Some(Scalar::I8),
        "i16" => Some(Scalar::I16),
        "i32" => Some(Scalar::I32),
        "i64" => Some(Scalar::I64),
        "isize" => Some(Scalar::ISIZE),
        "u8" => Some(Scalar::U8),
        "u16" => Some(Scalar::U16),
        "u32" => Some(Scalar::U32),
        "u64" => Some(Scalar::U64),
        "usize" => Some(Scalar::USIZE),
        "f32" => Some(Scalar::F32),
        "f64" => Some(Scalar::F64),

        _ => return Err("a device has no such type: use `f32`, `f64` or an integer"),
    };
    match literal {
        Lit::Bool(value) => Ok((Literal::Bool(value.value), Some(Scalar::Bool))),
        Lit::Byte(value) => Ok((Literal::Integer(value.value().into()), Some(Scalar::U8))),
        Lit::Int(value) if written.is_some_and(Scalar::is_float) => {
            Ok((Literal::Float(magnitude(value.base10_digits()).to_owned()), written))
        }
        Lit::Int(value) => {
            let value: u128 = magnitude(value.base10_digits())
                .parse()
                .map_err(|_| "this number has more than 128 bits")?;
            Ok((value.try_into().map_or(Literal::Wide(value), Literal::Integer), written))
        }
        Lit::Float(value) => {
            Ok((Literal::Float(magnitude(value.base10_digits()).to_owned()), written))
        }
        Lit::Char(value) => Ok((Literal::Char(value.value()), Some(Scalar::U32))),
        _ => Err(
            "a device has no strings, other than in a message or an `Err`: use bytes, as in `b\"text\"`",
        ),
    }
}

/// In a pattern, or from another macro, the sign is a part of the literal.
fn magnitude(digits: &str) -> &str {
    digits.trim_start_matches('-')
}

pub(super) fn is_negative(literal: &Lit) -> bool {
    match literal {
        Lit::Int(value) => value.base10_digits().starts_with('-'),
        Lit::Float(value) => value.base10_digits().starts_with('-'),
        _ => false,
    }
}

impl Lowerer {
    pub(super) fn literal(&mut self, literal: &Lit, cast: Option<Site>) -> Value {
        let at = literal.span();
        let (value, written) = match parse(literal) {
            Ok(parsed) => parsed,
            Err(message) => return self.refuse(at, message),
        };
        let mut lowered = self.value(at, ExprKind::Tuple(Vec::new()), quote!(#literal));
        let ty = match (written, cast) {
            (Some(scalar), _) => LiteralType::Written(scalar),
            (None, Some(site)) => LiteralType::CastTo(site),
            (None, None) => LiteralType::Inferred(self.type_of(&mut lowered)),
        };
        lowered.node.kind = ExprKind::Literal(value, ty);
        if is_negative(literal) {
            lowered.node.kind = ExprKind::Neg(Box::new(lowered.node.clone()), None);
        }
        lowered.primitive(true)
    }

    pub(super) fn cast(&mut self, expr: &Expr, cast: &syn::ExprCast) -> Value {
        let (slot, extent) = (self.slot(), Extent::from(expr));
        let site = self.ask_type(&slot, Extent::of(&cast.ty).first);
        let operand = self.cast_literal(&cast.expr, site).unwrap_or_else(|| self.expr(&cast.expr));
        let (inner, keyword, ty) = (&operand.shadow, &cast.as_token, &cast.ty);
        let target = CastTarget { site, written: quote!(#ty).to_string() };
        let shadow = seen(&slot, &quote!(#inner #keyword #ty), extent);
        let value = self.value(extent, ExprKind::Cast(operand.boxed(), target), shadow);
        Value { slot: Some(slot), ..value.primitive(true) }
    }

    /// rustc hands a cast's type down to a literal through signs and blocks, but not through a slot.
    fn cast_literal(&mut self, operand: &Expr, site: Site) -> Option<Value> {
        let kind = match bare(operand) {
            Expr::Lit(literal) if literal.lit.suffix().ends_with("128") => return None,
            Expr::Lit(literal) => self.literal(&literal.lit, Some(site)).node.kind,
            Expr::Unary(unary) => match unary.op {
                UnOp::Neg(_) => ExprKind::Neg(self.cast_literal(&unary.expr, site)?.boxed(), None),
                UnOp::Not(_) => ExprKind::Not(self.cast_literal(&unary.expr, site)?.boxed(), None),
                _ => return None,
            },
            Expr::Block(block) if block.label.is_none() => match &block.block.stmts[..] {
                [Stmt::Expr(only, None)] => self.cast_literal(only, site)?.node.kind,
                [.., Stmt::Expr(last, None)] if ends_in_literal(last) => {
                    return Some(self.refuse(last, "give this literal a suffix, such as `1u64`"));
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(self.value(operand, kind, quote!(#operand)))
    }
}

fn ends_in_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => {
            literal.lit.suffix().is_empty() && matches!(parse(&literal.lit), Ok((_, None)))
        }
        Expr::Unary(unary) => ends_in_literal(&unary.expr),
        Expr::Block(block) => {
            matches!(block.block.stmts.last(), Some(Stmt::Expr(last, None)) if ends_in_literal(last))
        }
        _ => false,
    }
}
