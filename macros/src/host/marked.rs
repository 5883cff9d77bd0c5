//! A closure that is marked as a routine, and so may be called in another function's loop.
//!
//! rustc says nothing of where a closure keeps its captures. So they are gathered in one struct,
//! which is then all that the closure holds.

use super::{Host, block_of, finished, take};
use crate::attributes::strip_expr;
use crate::directive::{Directive, Word};
use crate::format::captured_names;
use crate::lower::lower_marked;
use crate::names::{allow_all, hidden, located, private};
use crate::place::{Place, bare};
use crate::scope::{Matching, Meaning, Scope, bound_by};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Lit, Pat, Stmt, parse_quote};

impl Host<'_> {
    pub(super) fn mark_closure(&mut self, expr: &mut Expr, directive: &Directive) {
        directive.allow_only(&[Word::Routine], "a closure", self.errors);
        self.found += 1;
        let Expr::Closure(written) = expr else { unreachable!("only a closure comes here") };
        if let Some(keyword) = written.asyncness {
            return self
                .errors
                .at(keyword.span, "a device cannot run an `async` closure: remove the directive");
        }
        // With the macro's own hygiene, a panic would name the line of the attribute.
        let captures = Ident::new("__offload_captures", written.or1_token.span);
        let mut gather = Gather {
            captures: captures.clone(),
            scope: self.scope.clone(),
            moves: written.capture.is_some(),
            places: Vec::new(),
        };
        let mut rewritten = expr.clone();
        gather.visit_expr_mut(&mut rewritten);
        let Expr::Closure(mut closure) = rewritten else { unreachable!("it is still a closure") };
        let (describer, own) = (hidden("describer"), hidden("closure"));
        let mut body = take(&mut closure.body);
        let whole: Stmt = parse_quote!(let _ = &#captures;);
        *closure.body = block_of(vec![whole.clone(), Stmt::Expr(body.clone(), None)]);
        let mut scope = Scope::default();
        scope.bind(&captures, Meaning::Variable(self.variable()));
        let Some(mut lowered) = lower_marked(&closure, &scope, self.errors) else {
            return strip_expr(expr);
        };
        let shadow = lowered.finish(&describer, self.errors);
        strip_expr(&mut body);
        // These lints would be about the rewritten places.
        let body = finished(quote! {
            #[allow(unused_braces, unused_parens, clippy::explicit_auto_deref, clippy::borrow_deref_ref)]
            { #body }
        });
        *closure.body = block_of(vec![whole, finished(shadow), body]);
        closure.capture = Some(Default::default());

        let fields: Vec<_> = (0..gather.places.len()).map(|k| gather.field(k)).collect();
        let types: Vec<_> = (0..fields.len()).map(|k| format_ident!("T{k}")).collect();
        let (places, borrow) =
            (&gather.places, vec![(!gather.moves).then(|| quote!(&)); fields.len()]);
        let (private, allow, label) =
            (private(), allow_all(), syn::Lifetime::new("'__offload_marked", Span::mixed_site()));
        *expr = block_of(vec![
            finished(
                quote!(#allow #[derive(Clone, Copy)] struct __Captures<#(#types),*> { #(#fields: #types),* }),
            ),
            parse_quote!(#allow let #captures = __Captures { #(#fields: #borrow #places),* };),
            finished(quote! {
                let (#describer, #own) = (#private::Slot::NEW, #private::Slot::NEW);
                // SAFETY: the shadow is that of the closure below, which moves the captures.
                #allow unsafe { #private::mark(#own, &#captures, #describer) };
            }),
            Stmt::Expr(
                Expr::Verbatim(
                    quote!(#label: { if false { break #label #private::any_in(#own); } #closure }),
                ),
                None,
            ),
        ]);
    }
}

/// Replaces each outer place with its field of the captures.
struct Gather {
    captures: Ident,
    scope: Scope,
    moves: bool,
    places: Vec<Place>,
}

impl Gather {
    fn field(&self, position: usize) -> Ident {
        let name = |place: &Place| place.to_string().replace('.', "_");
        let own = name(&self.places[position]);
        let is_taken = self.places[..position].iter().any(|it| name(it) == own);
        match syn::parse_str(&own) {
            Ok(field) if !is_taken => field,
            _ => format_ident!("{own}_{position}"),
        }
    }

    fn replaced(&mut self, mut place: Place) -> Option<Expr> {
        self.scope.meaning(&place.root).variable()?;
        let rest = if self.moves { std::mem::take(&mut place.fields) } else { Vec::new() };
        let is_same = |it: &Place| {
            self.scope.meaning(&it.root) == self.scope.meaning(&place.root)
                && it.fields == place.fields
        };
        let (at, known) = (place.root.span(), self.places.iter().position(is_same));
        let position = known.unwrap_or(self.places.len());
        self.places.extend(known.is_none().then_some(place));
        let (captures, field) = (located(&self.captures, at), self.field(position));
        let star = (!self.moves).then(|| quote_spanned!(at=> *));
        syn::parse2(quote_spanned!(at=> (#star #captures.#field) #(.#rest)*)).ok()
    }

    fn hide(&mut self, pattern: &Pat, matching: Matching) {
        bound_by(pattern, matching).iter().for_each(|name| self.scope.bind(name, Meaning::Item));
    }

    /// The arguments of a standard macro, and one more for each outer name in a format string.
    fn arguments(&mut self, call: &syn::Macro) -> Option<TokenStream> {
        let tokens = &call.tokens;
        if call.path.segments.last()?.ident == "matches" {
            let is_comma =
                |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == ',');
            let mut tokens = tokens.clone().into_iter();
            let value: TokenStream = tokens.by_ref().take_while(|it| !is_comma(it)).collect();
            let mut arm: Vec<_> = tokens.collect();
            arm.pop_if(|it| is_comma(it));
            let mut choice: syn::ExprMatch =
                syn::parse2(quote!(match (#value) { #(#arm)* => () })).ok()?;
            self.visit_expr_match_mut(&mut choice);
            let (value, syn::Arm { pat, guard, .. }) = (bare(&choice.expr), &choice.arms[0]);
            let guard = guard.iter().map(|it| &it.1);
            return Some(quote!(#value, #pat #(if #guard)*));
        }
        let mut list: Expr = syn::parse2(quote!([#tokens])).ok()?;
        if let Expr::Array(array) = &mut list {
            let name_of = |it: &Expr| {
                if let Expr::Assign(pair) = it {
                    Place::of(&pair.left).map(|it| it.root)
                } else {
                    None
                }
            };
            let named: Vec<_> = array.elems.iter().filter_map(name_of).collect();
            let format = array.elems.iter().find_map(|it| match it {
                Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. }) => {
                    Some(captured_names(format))
                }
                _ => None,
            });
            for argument in &mut array.elems {
                self.visit_expr_mut(if let Expr::Assign(pair) = argument {
                    &mut pair.right
                } else {
                    argument
                });
            }
            for name in format.into_iter().flatten().filter(|it| !named.contains(it)) {
                array.elems.extend(
                    self.replaced(Place::new(name.clone()))
                        .map(|value| -> Expr { parse_quote!(#name = #value) }),
                );
            }
            return Some(array.elems.to_token_stream());
        }
        self.visit_expr_mut(&mut list);
        let Expr::Repeat(syn::ExprRepeat { expr, len, .. }) = list else { return None };
        Some(quote!(#expr; #len))
    }
}

impl VisitMut for Gather {
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if let Some(tokens) = self.arguments(call) {
            call.tokens = tokens;
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let level = self.scope.level();
        self.scope.bind_items(&block.stmts);
        visit_mut::visit_block_mut(self, block);
        self.scope.leave(level);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
        let may_fail = local.init.as_ref().is_some_and(|init| init.diverge.is_some());
        self.hide(&local.pat, if may_fail { Matching::Perhaps } else { Matching::Always });
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let level = self.scope.level();
        self.hide(&arm.pat, Matching::Perhaps);
        arm.guard.iter_mut().for_each(|(_, guard)| self.visit_expr_mut(guard));
        self.visit_expr_mut(&mut arm.body);
        self.scope.leave(level);
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        let written = field.expr.clone();
        self.visit_expr_mut(&mut field.expr);
        if field.expr != written {
            field.colon_token.get_or_insert_default();
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(replaced) = Place::of(expr).and_then(|place| self.replaced(place)) {
            return *expr = replaced;
        }
        let level = self.scope.level();
        match expr {
            Expr::Closure(closure) => {
                closure.inputs.iter().for_each(|input| self.hide(input, Matching::Always));
                self.visit_expr_mut(&mut closure.body);
            }
            Expr::ForLoop(each) => {
                self.visit_expr_mut(&mut each.expr);
                self.hide(&each.pat, Matching::Always);
                self.visit_block_mut(&mut each.body);
            }
            Expr::If(choice) => {
                self.visit_expr_mut(&mut choice.cond);
                self.visit_block_mut(&mut choice.then_branch);
                self.scope.leave(level);
                choice.else_branch.iter_mut().for_each(|(_, rest)| self.visit_expr_mut(rest));
            }
            // Its names stay for the rest of the condition, and for the block.
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                return self.hide(&test.pat, Matching::Perhaps);
            }
            Expr::Binary(_) => return visit_mut::visit_expr_mut(self, expr),
            // A name that a macro was given may be a function's.
            Expr::Call(call)
                if Place::of(&call.func).is_some_and(|it| {
                    matches!(self.scope.meaning(&it.root), Meaning::Perhaps(_))
                }) =>
            {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        self.scope.leave(level);
    }
}
