//! The names and paths that expansions use.

use crate::rustc;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;

/// Prints as the path of the runtime's crate.
#[derive(Clone, Copy)]
pub struct Runtime;

impl ToTokens for Runtime {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let name = Ident::new(rustc::runtime_name(), Span::call_site());
        tokens.extend(quote!(::#name));
    }
}

/// Prints as the path of the runtime's private module, starting at the given span.
#[derive(Clone, Copy)]
pub struct Private(pub Span);

impl ToTokens for Private {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let name = Ident::new(rustc::runtime_name(), self.0);
        tokens.extend(quote_spanned!(self.0=> ::#name::__private));
    }
}

pub fn private() -> Private {
    Private(Span::call_site())
}

/// A variable that the user's code can neither see nor hide.
pub fn hidden(name: &str) -> Ident {
    format_ident!("__offload_{name}", span = Span::mixed_site())
}

pub fn numbered(name: &str, number: impl Into<u64>) -> Ident {
    hidden(&format!("{name}_{}", number.into()))
}

/// The same variable, with errors about it shown at the user's token.
pub fn located(hidden: &Ident, at: Span) -> Ident {
    let mut ident = hidden.clone();
    ident.set_span(hidden.span().located_at(at));
    ident
}

/// The sibling of a method that is a routine. Where it is missing, rustc's notes show this name.
pub fn companion(method: &Ident) -> Ident {
    format_ident!("__{}_needs_offload_routine", method.unraw(), span = method.span())
}

/// The sibling that a trait object has instead.
pub fn object_companion(method: &Ident) -> Ident {
    format_ident!("__{}_needs_offload_routine_on_its_trait", method.unraw(), span = method.span())
}

/// What a slot's type answers to a question that any type can answer.
pub fn probe(slot: impl ToTokens) -> TokenStream {
    let private = private();
    quote!((&&&&&&&&#private::Probe(#slot)))
}

/// An `Option`, whatever the user's code means by `Some` and `None`.
pub fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

/// A name without its `r#`.
pub fn plain(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub const PRIMITIVES: &str =
    "bool i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f16 bf16 f32 f64 char str";

/// The name of a type, if it is one of those.
pub fn primitive(ty: &syn::Type) -> Option<&Ident> {
    match ty {
        syn::Type::Group(group) => primitive(&group.elem),
        syn::Type::Path(ty) => ty.path.get_ident().filter(|it| is_among(PRIMITIVES, it)),
        _ => None,
    }
}

pub fn is_among(list: &str, name: &Ident) -> bool {
    list.split_whitespace().any(|word| name == word)
}

pub fn is_capitalised(ident: &Ident) -> bool {
    plain(ident).starts_with(char::is_uppercase)
}

/// Silences every lint in generated code. It holds the user's tokens, which lints would otherwise
/// judge a second time, and in strange company.
pub fn allow_all() -> TokenStream {
    allow(quote! {
        warnings, unused, nonstandard_style, deprecated, overflowing_literals,
        irrefutable_let_patterns, trivial_casts, trivial_numeric_casts, unused_qualifications,
        unused_results, unreachable_pub, let_underscore_drop, non_local_definitions,
    })
}

/// The same where the only tokens of the user's are names. Each lint listed costs rustc time.
pub fn allow_unused() -> TokenStream {
    allow(quote!(unused,))
}

fn allow(lints: TokenStream) -> TokenStream {
    let of_clippy = rustc::is_clippy()
        .then(|| quote!(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction));
    quote!(#[allow(#lints #of_clippy)])
}

/// Code that is type-checked and never runs.
pub fn unreachable(code: TokenStream) -> TokenStream {
    let (allow, private) = (allow_all(), private());
    quote!(#allow if false { #private::never(); #code })
}
