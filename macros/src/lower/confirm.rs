//! Confirms that a call means the method whose companion rustc found, and no other of that name.
//!
//! Decoys show what hides a type's own standard method: see `runtime/src/describe/search.rs`. But a
//! trait's method can be hidden at its very stop of rustc's search, and a user's routine has no decoy.
//! Lints confirm those: a call of a standard trait must use an import of it, and a call of a routine
//! must lead to a method with the *mark*, which is to be deprecated in the future.

use super::located;
use crate::extent::Extent;
use crate::names::{Private, hidden, private};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::ExprMethodCall;

/// The methods that a unit calls, by their number of arguments.
#[derive(Default)]
pub(super) struct Decoys(BTreeMap<usize, Vec<Ident>>);

impl Decoys {
    /// Statements that compile only if nothing comes before the method that `meaning` describes.
    pub fn confirm(
        &mut self,
        call: &ExprMethodCall,
        (meaning, receiver): (&Ident, &Ident),
        arguments: &[TokenStream],
    ) -> TokenStream {
        let ExprMethodCall { dot_token, method, paren_token, .. } = call;
        let known = self.0.entry(arguments.len()).or_default();
        if !known.contains(method) {
            known.push(method.clone());
        }
        let (private, no_stop, at) = (private(), no_stop(arguments.len()), method.span());
        let (stops, found) = (hidden("stops"), located(&hidden("found"), at));
        // It starts and ends where the user's call does, so that rustc's advice on that reads well.
        let Extent { first, last } = Extent::from(&*call.receiver);
        let call = |stop| {
            let (start, stop) = (Private(first), Ident::new(stop, at));
            let field = syn::Index { index: 0, span: last };
            let receiver = quote_spanned!(last=> #start::seen(#stops.#stop).#field);
            quote_spanned!(paren_token.span.join()=> #receiver #dot_token #method(#(#arguments),*))
        };
        let [value, shared, near, far] = ["value", "shared", "near", "far"].map(|stop| {
            let call = call(stop);
            quote_spanned!(at=> let #found = #call; #private::decoy::unshadowed(#found);)
        });
        let fix = "put `#[offload(routine)]` on it, or call the standard one as `Trait::name(..)`";
        let (rival, import) = (call("rival"), import_rivals(at, &hiding(method, fix)));
        quote! {
            let #stops = #meaning.__search(#receiver, #no_stop).__stops();
            { use #private::near_decoys::*; #value #shared #near }
            { use #private::far_decoys::*; #far }
            { #import #rival; #meaning.__waive(); }
        }
    }
}

/// The receiver for a stop that a search does not make.
fn no_stop(arguments: usize) -> Ident {
    format_ident!("__NoStop{arguments}")
}

impl ToTokens for Decoys {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let private = private();
        for (&arguments, methods) in &self.0 {
            let (name, parameters) =
                (no_stop(arguments), vec![quote!(_: impl ::core::marker::Sized); arguments]);
            let methods = methods.iter().cloned().map(|mut method| {
                method.set_span(Span::call_site());
                quote!(fn #method(self, #(#parameters),*) -> #private::decoy::Unshadowed { loop {} })
            });
            tokens.extend(quote!(struct #name; impl #name { #(#methods)* }));
        }
    }
}

fn hiding(method: &Ident, fix: &str) -> String {
    format!("this `{method}` is not a routine, and it hides one of the same name: {fix}")
}

/// An import that it is an error not to use.
fn import_rivals(at: Span, reason: &str) -> TokenStream {
    let private = Private(at);
    quote_spanned!(at=> #[deny(unused_imports, reason = #reason)] use #private::rival::rivals::*;)
}

/// Confirms that `into`, from one slot's type to the other's, is not the type's own.
pub(super) fn confirm_into(at: Span, from: &Ident, to: &Ident) -> TokenStream {
    let reason = "this `into` is the type's own: call it as `Type::into(..)`, and put \
                  `#[offload(routine)]` on it";
    let (private, import) = (private(), import_rivals(at, reason));
    quote!({
        #import
        #private::note(#to, #private::seen(#from).0.into());
        #private::rival::of_prelude(#from).__waive();
    })
}

/// Its lint is off unless the user asks for it.
pub fn mark() -> Option<syn::Attribute> {
    crate::rustc::lints_bodies().then(|| {
        syn::parse_quote!(#[deprecated(since = "TBD", note = "it is not: `offload` marks routines so")])
    })
}

/// The attribute for a call and its companion. Where that is a routine's, it is an error unless the call
/// has the mark. Every other companion brings the mark itself.
pub(super) fn expect_mark(method: &Ident) -> Option<TokenStream> {
    let fix =
        "put `#[offload(routine)]` on it, and on any trait of it, or call the routine by its path";
    let reason = hiding(method, fix);
    crate::rustc::lints_bodies()
        .then(|| quote_spanned!(method.span()=> #[expect(deprecated_in_future, reason = #reason)]))
}
