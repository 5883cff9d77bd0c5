//! Routines that implement an operator. A standard trait has no room for a companion, so the `impl`
//! is mirrored by one of a trait of the runtime's.

use super::{conditions, describer, is_routine};
use crate::errors::Errors;
use crate::names::{private, unreachable};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ItemImpl, Path, PathArguments, parse_quote};

/// Each trait, its module in `core`, and its method.
const TRAITS: [(&str, &str, &str); 29] = [
    ("Add", "ops", "add"),
    ("Sub", "ops", "sub"),
    ("Mul", "ops", "mul"),
    ("Div", "ops", "div"),
    ("Rem", "ops", "rem"),
    ("BitAnd", "ops", "bitand"),
    ("BitOr", "ops", "bitor"),
    ("BitXor", "ops", "bitxor"),
    ("Shl", "ops", "shl"),
    ("Shr", "ops", "shr"),
    ("AddAssign", "ops", "add_assign"),
    ("SubAssign", "ops", "sub_assign"),
    ("MulAssign", "ops", "mul_assign"),
    ("DivAssign", "ops", "div_assign"),
    ("RemAssign", "ops", "rem_assign"),
    ("BitAndAssign", "ops", "bitand_assign"),
    ("BitOrAssign", "ops", "bitor_assign"),
    ("BitXorAssign", "ops", "bitxor_assign"),
    ("ShlAssign", "ops", "shl_assign"),
    ("ShrAssign", "ops", "shr_assign"),
    ("Neg", "ops", "neg"),
    ("Not", "ops", "not"),
    ("Index", "ops", "index"),
    ("IndexMut", "ops", "index_mut"),
    ("PartialEq", "cmp", "eq"),
    ("PartialOrd", "cmp", "partial_cmp"),
    ("From", "convert", "from"),
    ("Sum", "iter", "sum"),
    ("Product", "iter", "product"),
];

/// `None` if the `impl` is not of an operator.
pub(super) fn mirror(block: &mut ItemImpl, errors: &mut Errors) -> Option<TokenStream> {
    let path = block.trait_.as_ref()?.1.clone();
    let last = path.segments.last()?;
    let &(_, module, method) = TRAITS.iter().find(|(name, ..)| last.ident == name)?;
    let (name, arguments) = (&last.ident, &last.arguments);
    let mut routine = None;
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else { continue };
        is_routine(&mut function.attrs);
        if function.sig.ident == method {
            routine = Some(function.clone());
        } else {
            let message = format!(
                "a device derives the other methods of `{name}` from `{method}`: remove this one"
            );
            errors.at(function.sig.ident.span(), message);
        }
    }
    let Some(mut routine) = routine else { return Some(TokenStream::new()) };
    Qualify(&path).visit_impl_item_fn_mut(&mut routine);

    let right = match arguments {
        PathArguments::AngleBracketed(list) => {
            let right = &list.args;
            quote!(#right)
        }
        _ if name == "Neg" || name == "Not" => quote!(()),
        _ => quote!(Self),
    };
    // Any iterator of these items will do, since a device learns nothing from its type.
    let instance = (module == "iter").then(|| quote!(::core::iter::Empty<#right>));
    if let (Some(items), Some(syn::FnArg::Typed(input))) =
        (&instance, routine.sig.inputs.first_mut())
    {
        *input.ty = parse_quote!(#items);
    }
    let (describer, instance) =
        (describer(&routine.sig, &routine.block, errors), instance.map(|it| quote!(::<#it>)));
    let (private, attributes) = (private(), conditions(&block.attrs));
    let (mut generics, bounds, ty) =
        (block.generics.clone(), &block.generics.where_clause, &block.self_ty);
    let mut mirrored = quote!(Operation<#private::op::#name, #right>);
    if method.starts_with("index") {
        generics.params.push(parse_quote!(__Demand));
        mirrored = quote!(Indexed<#private::op::#name, #right, __Demand>);
    }
    let [module, method] = [module, method].map(|it| Ident::new(it, name.span()));
    let confirm = unreachable(quote! {
        #private::same_function(<Self as #path>::#method #instance, <Self as ::core::#module::#name #arguments>::#method #instance);
    });
    Some(quote! {
        #attributes
        impl #generics #private::#mirrored for #ty #bounds {
            const ROUTINE: ::core::option::Option<fn() -> #private::Described> =
                ::core::option::Option::Some(|| {
                    #confirm
                    (#describer)()
                });
        }
    })
}

/// Outside its own `impl`, `Self::Output` has to say whose it is.
struct Qualify<'a>(&'a Path);

impl VisitMut for Qualify<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        let names: Vec<_> = ty.path.segments.iter().map(|segment| &segment.ident).collect();
        if ty.qself.is_none()
            && matches!(names[..], [owner, name] if owner == "Self" && name == "Output")
        {
            *ty = self.output();
        }
        visit_mut::visit_type_path_mut(self, ty);
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        let segments: Vec<_> = expr.path.segments.iter().collect();
        if let [owner, name, item] = segments[..]
            && owner.ident == "Self"
            && name.ident == "Output"
        {
            let output = self.output();
            *expr = parse_quote!(<#output>::#item);
        }
    }
}

impl Qualify<'_> {
    fn output(&self) -> syn::TypePath {
        let (path, last) = (self.0, self.0.segments.last().expect("a path has a segment"));
        let arguments = &last.arguments;
        if last.ident == "IndexMut" {
            parse_quote!(<Self as ::core::ops::Index #arguments>::Output)
        } else {
            parse_quote!(<Self as #path>::Output)
        }
    }
}
