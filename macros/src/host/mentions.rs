//! What can be told of host code without walking it in order.

use crate::format::captured_names;
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Expr, Lit, Macro};

/// Standard macros that declare nothing, and use only what their arguments name.
const TRANSPARENT: &str = "assert assert_eq assert_ne cfg column concat dbg debug_assert \
                           debug_assert_eq debug_assert_ne eprint eprintln file format format_args \
                           line matches panic print println stringify todo unimplemented \
                           unreachable vec write writeln";

/// The name of a standard macro.
pub(super) fn transparent(call: &Macro) -> Option<&Ident> {
    let mut segments = call.path.segments.iter().rev().map(|segment| &segment.ident);
    let name = segments.next().filter(|name| TRANSPARENT.split(' ').any(|it| *name == it))?;
    segments.all(|module| module == "std" || module == "core" || module == "alloc").then_some(name)
}

pub(super) fn is_transparent(call: &Macro) -> bool {
    transparent(call).is_some()
}

/// Every identifier among the tokens, those in format strings too.
pub(super) fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let within = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => identifiers(group.stream()),
        TokenTree::Literal(literal) => match Lit::new(literal) {
            Lit::Str(format) => captured_names(&format),
            _ => Vec::new(),
        },
        TokenTree::Punct(_) => Vec::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}

/// Whether the expression holds no loop, closure or jump.
pub(super) fn is_simple(expr: &Expr) -> bool {
    struct Simple(bool);
    impl Visit<'_> for Simple {
        fn visit_expr(&mut self, expr: &Expr) {
            use Expr::*;
            match expr {
                ForLoop(_) | While(_) | Loop(_) | Closure(_) | Break(_) | Continue(_) => {
                    self.0 = false
                }
                _ => visit::visit_expr(self, expr),
            }
        }
    }
    let mut simple = Simple(true);
    simple.visit_expr(expr);
    simple.0
}
