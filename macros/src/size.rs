//! Asks rustc whether a call of `len` or its like means the standard method.

use crate::names::private;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::ExprMethodCall;

/// The standard methods that only tell a size.
const SIZES: [&str; 7] = ["len", "is_empty", "dim", "nrows", "ncols", "shape", "capacity"];

pub struct Question {
    /// Statements for code that never runs.
    pub shadow: TokenStream,
    /// A `bool`: whether the method is the standard one.
    pub answer: TokenStream,
}

pub fn is_named_so(call: &ExprMethodCall) -> bool {
    call.args.is_empty() && call.turbofish.is_none() && SIZES.iter().any(|it| call.method == it)
}

/// `receiver` is the slot with the receiver's type, and the two others are unused so far.
pub fn ask(method: &Ident, receiver: &Ident, [outer, inner]: &[Ident; 2]) -> Question {
    let (private, module) = (private(), Ident::new(&method.to_string(), Span::call_site()));
    let module = quote!(#private::size::#module);
    let question = quote!((&&&#private::size::ask(#module::Name, #receiver)));
    Question {
        shadow: quote! {
            { use #module::Outer as _; #private::note(#outer, #private::seen(#receiver).0.#method()); }
            { use #module::Inner as _; #private::note(#inner, #private::seen(#question.__inner()).0.#method()); }
        },
        answer: quote!(#question.__is_standard_size(#outer, #inner)),
    }
}
