//! Turns each `impl Trait` among a routine's parameters into a type parameter, which a companion
//! can name.

use crate::names::numbered;
use syn::visit_mut::{self, VisitMut};
use syn::{GenericParam, Signature, Type, parse_quote};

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
