//! Gathers errors, so that one compile shows them all.

use crate::extent::Extent;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};

#[derive(Default)]
pub struct Errors(Vec<(Extent, String)>);

impl Errors {
    pub fn at(&mut self, extent: impl Into<Extent>, message: impl Into<String>) {
        self.0.push((extent.into(), message.into()));
    }

    pub fn add(&mut self, error: syn::Error) {
        error.into_iter().for_each(|error| self.at(error.span(), error.to_string()));
    }

    pub fn append(&mut self, other: Errors) {
        self.0.extend(other.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        for (extent, message) in &self.0 {
            tokens.extend(quote_spanned!(extent.first=> ::core::compile_error!));
            tokens.extend(quote_spanned!(extent.last=> { #message }));
        }
    }
}
