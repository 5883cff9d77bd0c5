//! The whole of `#[offload]`, in order.

use crate::attributes::strip;
use crate::directive::{Directive, Word};
use crate::errors::Errors;
use crate::groups::Parenthesise;
use crate::{cfg, host, limits, routine};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Item;
use syn::visit_mut::VisitMut;

pub fn expand(clauses: TokenStream, tokens: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !(limits::admit(&clauses, &mut errors) && limits::admit(&tokens, &mut errors)) {
        let item = crate::attributes::strip_tokens(tokens);
        return quote!(#errors #item);
    }
    // rustc words a syntax error better.
    let Ok(mut item) = syn::parse2::<Item>(tokens.clone()) else {
        return crate::attributes::strip_tokens(tokens);
    };
    Parenthesise.visit_item_mut(&mut item);
    if let Some(variants) = cfg::split(&clauses, &item) {
        return variants;
    }
    let mut directive = Directive::parse(clauses, Span::call_site(), &mut errors);
    if let Item::Fn(function) = &mut item {
        directive.merge(Directive::take(&mut function.attrs, &mut errors), &mut errors);
    }
    let mut companions = TokenStream::new();
    match &mut item {
        item if directive.has(Word::Routine) => {
            directive.allow_only(&[Word::Routine], "a routine", &mut errors);
            companions = routine::expand(item, &mut errors);
        }
        Item::Fn(function) => companions = host::expand(function, directive, &mut errors),
        Item::Impl(_) | Item::Trait(_) => errors.at(
            Span::call_site(),
            "on an `impl` or a trait the directive is `#[offload(routine)]`; \
             to offload a method's loops, put `#[offload]` on the method",
        ),
        _ => errors.at(Span::call_site(), "`#[offload]` goes on a function that has a body"),
    }
    strip(&mut item);
    quote!(#errors #item #companions)
}
