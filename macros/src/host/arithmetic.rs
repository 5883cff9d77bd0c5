//! Host code that is plain arithmetic, if its operands are numbers.

use crate::attributes::own;
use crate::place::{Place, bare};
use syn::{BinOp, Expr, Lit, Pat, Stmt, UnOp};

/// The methods of numbers that do nothing else, and `len`.
const METHODS: &str = "abs ceil clamp cos exp floor len ln max min mul_add powf powi recip round \
                       signum sin sqrt tan tanh";

pub(super) fn is_arithmetic(expr: &Expr) -> bool {
    own(expr).is_empty()
        && match expr {
            Expr::Lit(it) => matches!(it.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_)),
            Expr::Path(_) => true,
            Expr::Field(_) => Place::of(expr).is_some(),
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_) | UnOp::Not(_), expr, .. }) => {
                is_arithmetic(expr)
            }
            Expr::Binary(it) => {
                !assigns(&it.op) && is_arithmetic(&it.left) && is_arithmetic(&it.right)
            }
            Expr::MethodCall(call) => {
                METHODS.split_whitespace().any(|it| call.method == it)
                    && is_arithmetic(&call.receiver)
                    && call.args.iter().all(is_arithmetic)
            }
            _ => false,
        }
}

/// The variable and the value of `x = value` or `x += value` and its like, where that is arithmetic.
pub(super) fn assignment(expr: &Expr) -> Option<(syn::Ident, &Expr)> {
    let (left, right) = match expr {
        Expr::Assign(it) => (&it.left, &it.right),
        Expr::Binary(it) if assigns(&it.op) => (&it.left, &it.right),
        _ => return None,
    };
    let place = Place::of(left).filter(|it| it.fields.is_empty())?;
    (own(expr).is_empty() && own(bare(left)).is_empty() && is_arithmetic(right))
        .then_some((place.root, right))
}

/// The one variable that a `let` declares, and its value.
pub(super) fn declaration(local: &syn::Local) -> Option<(&syn::PatIdent, &Expr)> {
    let pattern = if let Pat::Type(typed) = &local.pat { &typed.pat } else { &local.pat };
    let (Pat::Ident(name), Some(init)) = (pattern, &local.init) else { return None };
    (name.by_ref.is_none() && name.subpat.is_none() && init.diverge.is_none())
        .then_some((name, &init.expr))
}

pub(super) fn is_statement(statement: &Stmt) -> bool {
    match statement {
        Stmt::Local(local) => declaration(local).is_some_and(|(_, value)| is_arithmetic(value)),
        Stmt::Expr(expr, _) => assignment(expr).is_some(),
        _ => false,
    }
}

pub(super) fn assigns(op: &BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}
