//! The user's own loop, which runs where the device does not.
//!
//! Indexing an `Array` checks where the element is, which keeps rustc from vectorising. So an outer
//! place that the loop only indexes is borrowed once before it: as a slice if it is an `Array` or a
//! view, and else as itself. Where the syntax does not show whether that borrow must be unique, the
//! place is left as it is.

use super::arithmetic::assigns;
use super::mentions::identifiers;
use crate::attributes::strip_loop;
use crate::names::{Private, allow_all, plain};
use crate::place::{Place, bare};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprForLoop};

/// Methods that nobody would give a `&mut self`.
const READING: &str = "abs sqrt powi powf exp ln sin cos tan tanh min max mul_add len is_empty";

/// `places` are the outer ones that may be borrowed ahead.
pub(super) fn plain_loop(mut root: ExprForLoop, places: &[Place]) -> TokenStream {
    strip_loop(&mut root);
    // Behind a guard such as a `Mutex`'s, two fields cannot be borrowed apart.
    let is_apart = |place: &Place| {
        place.root == "self" || places.iter().filter(|it| it.root == place.root).count() == 1
    };
    let candidate = |place: &Place| Candidate {
        place: place.clone(),
        indexed: None,
        written: None,
        fit: is_apart(place),
    };
    let mut walk = Walk {
        candidates: places.iter().map(candidate).collect(),
        context: Context::Read,
        rewrite: false,
    };
    walk.visit_expr_for_loop_mut(&mut root);
    walk.candidates.retain(|it| it.fit && it.indexed.is_some());
    walk.rewrite = true;
    walk.visit_expr_for_loop_mut(&mut root);
    let borrows = walk.candidates.iter().enumerate().map(|(number, it)| it.borrow(number));
    quote!({
        #(#borrows)*
        #[allow(clippy::needless_range_loop, clippy::manual_memcpy)]
        #root;
    })
}

struct Candidate {
    place: Place,
    indexed: Option<Span>,
    written: Option<Span>,
    fit: bool,
}

impl Candidate {
    /// With the macro's own hygiene, a bad index would panic at the attribute's line. A variable
    /// keeps its name, which errors show.
    fn name(&self, number: usize, at: Span) -> syn::Ident {
        let span = self.place.root.span().located_at(at);
        let mut name = self.place.root.clone();
        if name == "self" || !self.place.fields.is_empty() {
            name = quote::format_ident!("__offload_plain_{number}");
        }
        name.set_span(span);
        name
    }

    fn borrow(&self, number: usize) -> TokenStream {
        let at = self.written.or(self.indexed).unwrap_or_else(Span::call_site);
        let (private, allow, name, place) =
            (Private(at), allow_all(), self.name(number, at), &self.place);
        let elements = match self.written {
            Some(_) => quote_spanned! {at=>
                let #name = #place.__reborrow();
                (&&#private::Probe::of(&*#name)).__elements_mut(#name)
            },
            None => quote_spanned!(at=> (&&#private::Probe::of(&#place)).__elements(&#place)),
        };
        quote!(#allow let #name = { use #private::probes::*; #elements };)
    }
}

/// What happens to the expression at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Read,
    Write,
    Unclear,
}

struct Walk {
    candidates: Vec<Candidate>,
    context: Context,
    rewrite: bool,
}

impl Walk {
    fn within(&mut self, context: Context, expr: &mut Expr) {
        self.context = context;
        self.visit_expr_mut(expr);
    }

    fn rule_out(&mut self, unfit: impl Fn(&Place) -> bool) {
        self.candidates.iter_mut().for_each(|it| it.fit &= !unfit(&it.place));
    }

    fn rule_out_named(&mut self, tokens: TokenStream) {
        let names: Vec<_> = identifiers(tokens).iter().map(plain).collect();
        self.rule_out(|it| names.contains(&plain(&it.root)));
    }

    /// The candidate that the expression is, which the second walk replaces.
    fn candidate(&mut self, expr: &mut Expr) -> Option<(&mut Candidate, Span)> {
        let place = Place::of(expr)?;
        let same = |it: &Candidate| it.place.root == place.root && it.place.fields == place.fields;
        let (number, at) = (self.candidates.iter().position(same)?, place.root.span());
        if self.rewrite {
            *expr = Place::new(self.candidates[number].name(number, at)).to_expr();
        }
        Some((&mut self.candidates[number], at))
    }
}

impl VisitMut for Walk {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let context = std::mem::replace(&mut self.context, Context::Read);
        if let Some(place) = Place::of(expr) {
            let related = |it: &Place| it.fields.iter().zip(&place.fields).all(|(a, b)| a == b);
            return self.rule_out(|it| it.root == place.root && related(it));
        }
        match expr {
            Expr::Index(access) => {
                let is_range = matches!(bare(&access.index), Expr::Range(_));
                match self.candidate(&mut access.expr) {
                    Some((it, at)) => {
                        it.fit &= context != Context::Unclear && !is_range;
                        it.indexed.get_or_insert(at);
                        it.written = it.written.or((context == Context::Write).then_some(at));
                    }
                    // The outer element may be a reference, which is written without being changed.
                    None if context == Context::Write => {
                        self.within(Context::Unclear, &mut access.expr)
                    }
                    None => self.within(context, &mut access.expr),
                }
                self.within(Context::Read, &mut access.index);
            }
            Expr::MethodCall(call) => {
                let is_size = call.method == "len" || call.method == "is_empty";
                if !(is_size && self.candidate(&mut call.receiver).is_some()) {
                    let reads = READING.split(' ').any(|name| call.method == name);
                    self.within(
                        if reads { Context::Read } else { Context::Unclear },
                        &mut call.receiver,
                    );
                }
                call.args.iter_mut().for_each(|argument| self.within(Context::Read, argument));
            }
            Expr::Assign(syn::ExprAssign { left, right, .. }) => {
                self.within(Context::Write, left);
                self.within(Context::Read, right);
            }
            Expr::Binary(syn::ExprBinary { left, op, right, .. }) => {
                self.within(if assigns(op) { Context::Write } else { Context::Read }, left);
                self.within(Context::Read, right);
            }
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                self.within(Context::Write, &mut borrow.expr)
            }
            Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Group(syn::ExprGroup { expr, .. })
            | Expr::Field(syn::ExprField { base: expr, .. }) => self.within(context, expr),
            // A dereference, or the left side of a destructuring assignment.
            _ if context != Context::Read => {
                if context == Context::Write || matches!(expr, Expr::Unary(_)) {
                    self.rule_out_named(quote!(#expr));
                }

                visit_mut::visit_expr_mut(self, expr);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        let borrows = pattern.by_ref.is_some() && pattern.mutability.is_some();
        self.rule_out(|it| borrows || it.root == pattern.ident);
        visit_mut::visit_pat_ident_mut(self, pattern);
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        self.rule_out_named(call.tokens.clone());
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
