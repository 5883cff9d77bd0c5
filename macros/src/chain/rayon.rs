//! rayon's spelling of a chain, as the standard one.
//!
//! rayon may cut a chain into pieces in any way, so the one that takes it whole gives a result that
//! rayon could have given.

use super::{SOURCES, is_among, links};
use crate::place::bare;
use proc_macro2::Ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprMethodCall, parse_quote, parse_quote_spanned};

/// The call that starts a parallel iterator, if the expression is one.
pub fn parallel_source(items: &Expr) -> Option<&ExprMethodCall> {
    let is_parallel = |call: &&ExprMethodCall| {
        is_among(SOURCES, call) && call.method.to_string().contains("par_")
    };
    links(items).last().filter(is_parallel)
}

/// Respells every parallel iterator in the expression, those in its closures too.
pub fn respell(expr: &mut Expr) {
    Respell.visit_expr_mut(expr);
}

struct Respell;

impl VisitMut for Respell {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let is_parallel = parallel_source(expr).is_some();
        visit_mut::visit_expr_mut(self, expr);
        let (true, Expr::MethodCall(call)) = (is_parallel, &mut *expr) else { return };
        let (name, at) = (call.method.to_string(), call.method.span());
        let standard = match (name.as_str(), call.args.len()) {
            ("with_min_len" | "with_max_len", 1) => return *expr = (*call.receiver).clone(),
            ("fold" | "reduce", 2) => {
                call.args[0] = first_value(&call.args[0]);
                call.method = Ident::new("fold", at);
                if name == "fold" {
                    *expr = parse_quote_spanned!(at=> ::core::iter::once(#call));
                }
                return;
            }
            ("into_par_iter", _) => "into_iter",
            ("reduce_with", _) => "reduce",
            ("zip_eq", _) => "__offload_zip_eq",
            ("flat_map_iter" | "flatten_iter", _) => name.trim_end_matches("_iter"),
            _ if is_among(SOURCES, call) => name.trim_start_matches("par_"),
            _ if name.starts_with("find") || name.starts_with("position") => {
                name.trim_end_matches("_first").trim_end_matches("_any")
            }
            _ => return,
        };
        call.method = Ident::new(standard, at);
    }
}

/// What rayon's function for an identity gives.
pub fn first_value(identity: &Expr) -> Expr {
    let at = crate::extent::Extent::from(identity).first;
    match bare(identity) {
        Expr::Path(path) => parse_quote_spanned!(at=> #path()),
        // At the user's own tokens, the call would draw a lint.
        other => parse_quote!((#other)()),
    }
}
