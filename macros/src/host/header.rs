//! Evaluates the operands of a loop's header beforehand, so that they may be any host code, and
//! still run once whether the device or the plain loop goes on.

use super::{Host, take};
use crate::chain;
use crate::extent::Extent;
use crate::format::source_text;
use crate::names::located;
use crate::place::Place;
use proc_macro2::Ident;
use syn::{Expr, UnOp};

/// Variables of the macro's, and their values.
pub(super) type Hoisted = Vec<(Ident, Expr)>;

impl Host<'_> {
    /// What a loop runs over.
    pub(super) fn hoist_source(&mut self, expr: &mut Expr, hoisted: &mut Hoisted) {
        match expr {
            Expr::Path(_) | Expr::Array(_) => {}
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. })
            | Expr::Field(syn::ExprField { base: expr, .. }) => self.hoist_source(expr, hoisted),
            Expr::Range(_) => self.hoist_operand(expr, hoisted),
            Expr::Index(index) => {
                self.hoist_source(&mut index.expr, hoisted);
                self.hoist_operand(&mut index.index, hoisted);
            }
            Expr::MethodCall(call)
                if chain::is_link(call)
                    || call.method == "as_slice"
                    || call.method == "as_mut_slice" =>
            {
                self.hoist_source(&mut call.receiver, hoisted);
                let joins = chain::joins(call);
                for argument in &mut call.args {
                    if joins {
                        self.hoist_source(argument, hoisted);
                    } else if !matches!(argument, Expr::Closure(_)) {
                        self.hoist_operand(argument, hoisted);
                    }
                }
            }
            Expr::Call(call) if matches!(chain::source_function(call), Some("zip" | "Zip")) => {
                call.args.iter_mut().for_each(|side| self.hoist_source(side, hoisted));
            }
            Expr::Call(call) if chain::source_function(call).is_some() => {
                call.args.iter_mut().for_each(|item| self.hoist_operand(item, hoisted));
            }
            _ => self.hoist(expr, hoisted),
        }
    }

    fn hoist_operand(&mut self, expr: &mut Expr, hoisted: &mut Hoisted) {
        if let Expr::Range(range) = expr {
            range
                .start
                .iter_mut()
                .chain(&mut range.end)
                .for_each(|end| self.hoist_operand(end, hoisted));
        } else if !is_arithmetic(expr) {
            self.hoist(expr, hoisted);
        }
    }

    pub(super) fn hoist(&mut self, expr: &mut Expr, hoisted: &mut Hoisted) {
        let name = self.temporary(source_text(expr));
        let shown = located(&name, Extent::from(&*expr).first);

        let mut value = take(expr);
        // Its parentheses would now draw a warning.
        while let Expr::Paren(inner) = value {
            value = *inner.expr;
        }
        hoisted.push((name, value));
        *expr = Place::new(shown).to_expr();
    }
}

/// The analysis learns more from these as they are written, and they have no effect.
fn is_arithmetic(expr: &Expr) -> bool {
    match expr {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(_) => Place::of(expr).is_some(),
        // A device has to know an `ndarray`'s axis.
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(path) if path.path.segments.last().is_some_and(|it| it.ident == "Axis"))
                && call.args.iter().all(|it| matches!(it, Expr::Lit(_)))
        }
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Cast(syn::ExprCast { expr, .. })
        | Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => is_arithmetic(expr),
        Expr::Binary(binary) => is_arithmetic(&binary.left) && is_arithmetic(&binary.right),
        _ => false,
    }
}
