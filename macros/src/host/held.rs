//! How generated code names a place to the guard that holds it.

use crate::names::{allow_unused, hidden, numbered, optional, private, unreachable};
use crate::place::Place;
use crate::scope::{Meaning, Variable};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

pub(super) fn guard(variable: Variable) -> Ident {
    numbered("guard", variable.0)
}

/// Whether each field on the way is its struct's own. One that is reached through a `Deref` of the
/// user's has a second name.
pub(super) fn has_own_fields(place: &Place) -> TokenStream {
    let (private, slot, allow) = (private(), hidden("owner"), allow_unused());
    let tests = (0..place.fields.len()).map(|fields| {
        let owner = place.prefix(fields);
        let see = unreachable(quote!(#private::see(#slot, &#owner);));
        quote!(({
            #allow use #private::probes::*;
            let #slot = #private::Slot::NEW;
            #see
            (&&#private::Probe((&&&&#private::Probe(#slot)).__pointee())).__has_own_fields()
        }))
    });
    quote!(#(#tests)&&*)
}

/// Whether a place is a number. It is only asked for its type, so it may be moved or borrowed.
pub(super) fn is_number(place: &Place) -> TokenStream {
    let (private, slot) = (private(), hidden("number"));
    let see = unreachable(quote!(#private::see_raw(#slot, &raw const #place);));
    let own = (!place.fields.is_empty()).then(|| has_own_fields(place)).into_iter();
    quote!((({ let #slot = #private::Slot::NEW; #see #private::is_number(#slot) }) #(&& #own)*))
}

/// The fields of a place that host code uses, or none if the whole variable has to count.
pub(super) fn fields(place: &Place) -> TokenStream {
    if place.fields.is_empty() {
        return quote!(&[]);
    }
    let (own, names) = (has_own_fields(place), place.field_names());
    quote!(if #own { &[#(#names),*] } else { &[] })
}

/// The name of a place that a loop or a swap uses.
pub(super) fn name(variable: Variable, meaning: Meaning, place: &Place) -> TokenStream {
    let (guard, root, address) = (guard(variable), &place.root, address(variable));
    let held = literal(Some(&guard), &place.field_names());
    let mut conditions = Vec::new();
    if matches!(meaning, Meaning::Perhaps(_)) {
        conditions.push(quote!(::core::ptr::addr_eq(&raw const #root, #address)));
    }
    if !place.fields.is_empty() {
        conditions.push(has_own_fields(place));
    }
    if conditions.is_empty() {
        return held;
    }
    let nameless = nameless();
    quote!(if #(#conditions)&&* { #held } else { #guard.settle(&[]); #nameless })
}

pub(super) fn holding(variable: Variable) -> Ident {
    numbered("holding", variable.0)
}

/// The statements with which a region holds a variable. A parameter has its holding already.
pub(super) fn hold(variable: Variable, name: &Ident, is_parameter: bool) -> TokenStream {
    let (private, allow, guard, address) =
        (private(), allow_unused(), guard(variable), address(variable));
    let (holding, resident) = (holding(variable), numbered("resident", variable.0));
    let new = quote!(let #holding = <#private::Holding as ::core::default::Default>::default(););
    let new = (!is_parameter).then_some(new);
    quote! {
        #new
        #allow let #address = &raw const #name;
        #allow let #resident = #private::Resident::new(&#holding, #address);
        #allow let #guard = #private::Guard(::core::option::Option::Some(&#holding));
    }
}

/// Tells the variable from another of its name that a macro declares.
pub(super) fn address(variable: Variable) -> Ident {
    numbered("address", variable.0)
}

pub(super) fn nameless() -> TokenStream {
    literal(None, &[])
}

pub(super) fn literal(guard: Option<&Ident>, fields: &[String]) -> TokenStream {
    let (private, holding) =
        (private(), guard.map_or(optional(None::<Ident>), |guard| quote!(#guard.0)));
    quote!(#private::Name { holding: #holding, fields: &[#(#fields),*] })
}
