//! Turns each `impl Trait` among a routine's parameters into a type parameter, which a companion
//! can name.

use crate::names::numbered;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Lifetime, Signature, Type, parse_quote};

/// The `T` of a result that is an `impl Iterator<Item = T>`, or another kind of iterator.
pub fn items(signature: &Signature) -> Option<&Type> {
    let syn::ReturnType::Type(_, result) = &signature.output else { return None };
    let Type::ImplTrait(result) = &**result else { return None };
    result.bounds.iter().find_map(|bound| {
        let syn::TypeParamBound::Trait(bound) = bound else { return None };
        let last =
            bound.path.segments.last().filter(|it| it.ident.to_string().ends_with("Iterator"))?;
        let syn::PathArguments::AngleBracketed(list) = &last.arguments else { return None };
        list.args.iter().find_map(|argument| match argument {
            syn::GenericArgument::AssocType(item) => Some(&item.ty),
            _ => None,
        })
    })
}

pub(super) fn with_named_types(signature: &Signature) -> Signature {
    let (mut signature, mut namer) = (signature.clone(), Namer(Vec::new()));
    signature.inputs.iter_mut().for_each(|input| namer.visit_fn_arg_mut(input));
    signature.generics.params.extend(namer.0);
    signature
}

struct Namer(Vec<GenericParam>);

impl VisitMut for Namer {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
            let name = numbered("Type", self.0.len() as u32);
            self.0.push(parse_quote!(#name: #bounds));
            *ty = parse_quote!(#name);
        }
    }
}

/// Names the lifetimes that the parameters leave out, so that the result's type may depend on them.
pub(super) fn name_lifetimes(signature: &mut Signature) {
    let mut namer = Lifetimes(Vec::new());
    signature.inputs.iter_mut().for_each(|input| namer.visit_fn_arg_mut(input));
    namer.0.into_iter().for_each(|name| signature.generics.params.insert(0, parse_quote!(#name)));
}

struct Lifetimes(Vec<Lifetime>);

impl VisitMut for Lifetimes {
    fn visit_type_reference_mut(&mut self, ty: &mut syn::TypeReference) {
        ty.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, ty);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            lifetime.ident = numbered("lifetime", self.0.len() as u32);
            self.0.push(lifetime.clone());
        }
    }

    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}
