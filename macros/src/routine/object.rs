//! What lets a loop call the routines of a trait through a trait object.

use super::conditions;
use crate::names::{companion, hidden, object_companion, plain, private, probe, unreachable};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericParam, ItemImpl, ItemTrait, Signature, TraitItemFn, Type};

fn is_dispatched(signature: &Signature) -> bool {
    let signature = super::named::with_named_types(signature);
    signature.receiver().is_some_and(|it| it.reference.is_some())
        && signature.generics.params.iter().all(|it| matches!(it, GenericParam::Lifetime(_)))
        && signature.generics.where_clause.is_none()
        && super::items(&signature).is_none()
}

/// The items that a trait gains. The first is one that each `impl` must have: without it, one that is
/// not marked could override a method and keep its companion.
pub(super) fn declarations(declaration: &ItemTrait, routines: &[TraitItemFn]) -> TokenStream {
    let (private, hide, name, slot) =
        (private(), conditions(&[]), &declaration.ident, hidden("routine"));
    let arguments = declaration.generics.split_for_impl().1;
    let (mut resolvers, mut entries) = (TokenStream::new(), TokenStream::new());
    for TraitItemFn { attrs, sig, .. } in routines.iter().filter(|it| is_dispatched(&it.sig)) {
        let (attributes, resolve, sibling) =
            (conditions(attrs), object_companion(&sig.ident), companion(&sig.ident));
        resolvers.extend(quote! {
            #attributes
            #[inline]
            fn #resolve(&self) -> fn() -> #private::Concrete {
                <Self as #name #arguments>::the_trait_and_its_impl_both_need_offload_routine(self)
            }
        });
        let any = std::iter::repeat_n(quote!(#private::any()), sig.inputs.len() + 1);
        let note = unreachable(
            quote!(#private::note(#slot, <Self as #name #arguments>::#sibling(#(#any),*));),
        );
        let (conditions, method) =
            (attrs.iter().filter(|it| it.path().is_ident("cfg")), plain(&sig.ident));
        entries.extend(quote!(#(#conditions)* (#method, { let #slot = #private::Slot::NEW; #note #private::routine_in(#slot) }),));
    }
    quote! {
        #hide
        fn the_trait_and_its_impl_both_need_offload_routine(&self) -> fn() -> #private::Concrete;
        #hide
        fn __offload_routines() -> ::std::vec::Vec<(&'static ::core::primitive::str, #private::Routine)> where Self: ::core::marker::Sized {
            ::std::vec::Vec::from([#entries])
        }
        #resolvers
    }
}

/// The item that an `impl` of a trait gains.
pub(super) fn definition(block: &ItemImpl) -> Option<TokenStream> {
    let (private, hide, path) = (private(), conditions(&[]), &block.trait_.as_ref()?.1);
    let generics = &block.generics;
    let (bounds, probe) = (&generics.where_clause, probe(quote!(#private::Slot::<Self>::NEW)));
    let may_be_unsized = quote!(#generics #bounds).to_string().contains('?')
        || matches!(*block.self_ty, Type::Slice(_) | Type::TraitObject(_))
        || block.self_ty.to_token_stream().to_string() == "str";
    let routines = if may_be_unsized {
        quote!(::std::vec::Vec::new())
    } else {
        quote!(<Self as #path>::__offload_routines())
    };
    Some(quote! {
        #hide
        #[inline]
        fn the_trait_and_its_impl_both_need_offload_routine(&self) -> fn() -> #private::Concrete {
            use #private::probes::*;
            || #private::Concrete { ty: #probe.__shape_of()(), routines: #routines }
        }
    })
}
