//! Stretches of source. Stable Rust cannot join spans, so a stretch is its first and last token.

use proc_macro2::Span;
use quote::ToTokens;
use syn::Expr;

#[derive(Clone, Copy)]
pub struct Extent {
    pub first: Span,
    pub last: Span,
}

impl Extent {
    pub fn of(node: &impl ToTokens) -> Extent {
        let mut spans = node.to_token_stream().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Extent { first, last: spans.last().unwrap_or(first) }
    }
}

impl From<Span> for Extent {
    fn from(span: Span) -> Extent {
        Extent { first: span, last: span }
    }
}

/// Printing an expression to find its ends would take time in proportion to its size.
impl From<&Expr> for Extent {
    fn from(expr: &Expr) -> Extent {
        let first = first(expr);
        Extent { first, last: last(expr).unwrap_or(first) }
    }
}

fn first(mut expr: &Expr) -> Span {
    loop {
        expr = match expr {
            Expr::Assign(e) => &e.left,
            Expr::Binary(e) => &e.left,
            Expr::Call(e) => &e.func,
            Expr::Cast(e) => &e.expr,
            Expr::Field(e) => &e.base,
            Expr::Index(e) => &e.expr,
            Expr::MethodCall(e) => &e.receiver,
            Expr::Block(e) => return e.block.brace_token.span.open(),
            Expr::ForLoop(e) => return e.for_token.span,
            Expr::If(e) => return e.if_token.span,
            Expr::Lit(e) => return e.lit.span(),
            Expr::Loop(e) => return e.loop_token.span,
            Expr::Match(e) => return e.match_token.span,
            Expr::Paren(e) => return e.paren_token.span.open(),
            Expr::While(e) => return e.while_token.span,
            Expr::Path(e) if e.attrs.is_empty() => return Extent::of(e).first,
            Expr::Path(e) => return Extent::of(&e.path).first,
            _ => return Extent::of(expr).first,
        };
    }
}

/// A construct with a body is named by its keyword alone.
fn last(mut expr: &Expr) -> Option<Span> {
    loop {
        expr = match expr {
            Expr::Assign(e) => &e.right,
            Expr::Binary(e) => &e.right,
            Expr::Reference(e) => &e.expr,
            Expr::Unary(e) => &e.expr,
            Expr::Block(e) => return Some(e.block.brace_token.span.close()),
            Expr::Call(e) => return Some(e.paren_token.span.close()),
            Expr::Cast(e) => return Some(Extent::of(&e.ty).last),
            Expr::Field(e) => return Some(Extent::of(&e.member).last),
            Expr::Index(e) => return Some(e.bracket_token.span.close()),
            Expr::MethodCall(e) => return Some(e.paren_token.span.close()),
            Expr::Paren(e) => return Some(e.paren_token.span.close()),
            Expr::ForLoop(_) | Expr::If(_) | Expr::Lit(_) | Expr::Loop(_) => return None,
            Expr::Match(_) | Expr::While(_) => return None,
            _ => return Some(Extent::of(expr).last),
        };
    }
}
