//! Makes the invisible brackets of `macro_rules!` visible where precedence needs them.
//!
//! rustc ignores those that a procedural macro has rebuilt, so `$e * 2` would turn into `1 + 2 * 2`.

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprGroup, ExprParen};

pub struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(ExprGroup { attrs, expr: inner, .. }) = expr
            && binds_loosely(inner)
        {
            let (attrs, inner) =
                (std::mem::take(attrs), std::mem::replace(&mut **inner, Expr::PLACEHOLDER));
            // With the macro's own span, they draw no `unused_parens`.
            *expr = Expr::Paren(ExprParen {
                attrs,
                paren_token: Default::default(),
                expr: Box::new(inner),
            });
        }
    }

    /// A range pattern takes no parentheses.
    fn visit_pat_mut(&mut self, _: &mut syn::Pat) {}
}

fn binds_loosely(expr: &Expr) -> bool {
    use Expr::*;
    matches!(
        expr,
        Assign(_)
            | Binary(_)
            | Break(_)
            | Cast(_)
            | Closure(_)
            | If(_)
            | Match(_)
            | Range(_)
            | RawAddr(_)
            | Reference(_)
            | Return(_)
            | Struct(_)
            | Unary(_)
    )
}
