//! Stand-ins, which keep a variable's address from the runtime so that plain loops over it stay fast.

use crate::names::{allow_unused, hidden, numbered, optional, private};
use crate::place::Place;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// A variable that holds the runtime's `StandIn` for one place.
pub(super) struct StandIn {
    variable: Ident,
    /// The statements that make it.
    pub(super) making: TokenStream,
}

impl StandIn {
    /// `held` gives the place's name in a region, and is cheap to evaluate.
    pub(super) fn new(number: usize, place: &Place, held: Option<TokenStream>) -> StandIn {
        let (private, allow) = (private(), allow_unused());
        let (variable, room, at) =
            (numbered("stand_in", number as u64), hidden("room"), hidden("at"));
        let held = optional(held);
        let making = quote! {
            #allow let (#room, #at) = (#private::Room::empty(), &raw const #place);
            // SAFETY: the place and the room outlive the block that uses the stand-in.
            #allow let #variable = unsafe { #private::StandIn::new(#at, &#room, #held) };
        };
        StandIn { variable, making }
    }

    pub(super) fn address(&self) -> TokenStream {
        let variable = &self.variable;
        quote!(#variable.address())
    }

    /// What follows the plain loop, and what follows a launch on a device.
    pub(super) fn endings(&self) -> (TokenStream, TokenStream) {
        let variable = &self.variable;
        (quote!(#variable.refresh();), quote!(#variable.put_back();))
    }
}
