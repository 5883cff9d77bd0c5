//! `#[derive(Value)]`.

mod neighbours;

use crate::errors::Errors;
use crate::extent::Extent;
use crate::names::{Private, Runtime, allow_all, private};
use crate::place::member_name;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Data, DataEnum, DeriveInput, Fields, parse_quote};

pub fn expand(tokens: TokenStream) -> TokenStream {
    let Ok(mut input) = syn::parse2::<DeriveInput>(tokens) else { return TokenStream::new() };
    let mut errors = Errors::default();
    refuse_unsupported(&input, &mut errors);
    if !errors.is_empty() {
        return quote!(#errors);
    }
    let is_free =
        |it: &syn::GenericParam| matches!(it, syn::GenericParam::Type(it) if it.bounds.is_empty());
    let is_unbounded =
        input.generics.where_clause.is_none() && input.generics.params.iter().all(is_free);
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#Runtime::Value));
    }
    let (private, allow, name) = (private(), allow_all(), &input.ident);
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let derived = neighbours::derived_by(name);
    let has = |name: &str| derived.as_ref().map(|all| all.iter().any(|it| it == name));
    // Where the source does not show how the type compares, the launch finds out.
    let is_struct = matches!(input.data, Data::Struct(_));
    let [own_equal, own_order] =
        ["PartialEq", "PartialOrd"].map(|it| is_struct && has(it) == Some(false));
    let mut operators = input.generics.clone();
    operators.params.push(parse_quote!(__Op: #private::op::Own<#own_equal, #own_order>));
    let operators = operators.split_for_impl().0;
    let [clone, equal, order, total] =
        ["Clone", "PartialEq", "PartialOrd", "Ord"].map(|it| has(it) == Some(true));
    let derefs = quote!(!(&&#private::Probe(#private::Slot::<Self>::NEW)).__has_own_fields());
    let derives = quote!(#private::Derives {
        clone: #clone || (&&#private::Probe(#private::Slot::<Self>::NEW)).__is_copy(),
        equal: #equal,
        order: #order,
        total: #order && #total,
        derefs: #derefs,
    });
    let (shape, extra) = match &input.data {
        Data::Struct(data) => (structure(&data.fields, &derives), TokenStream::new()),
        Data::Enum(data) if is_fieldless(data) => (enumeration(&derives), variants(&input, data)),
        Data::Enum(data) => (choice(data, &derives), unit_variants(&input, is_unbounded)),
        Data::Union(_) => unreachable!("refused above"),
    };
    let no_drop = input.generics.params.is_empty().then(|| quote_spanned! {name.span()=>
        ::core::assert!(!::core::mem::needs_drop::<#name>(), "a device drops nothing: remove the `Drop` of this type, or its `offload::Value`");
    });
    let no_drop = no_drop.filter(|_| only_numbers(&input.data));
    quote! {
        #allow
        const _: () = {
            use #private::probes::*;

            // SAFETY: sizes, offsets and discriminants come from rustc.
            unsafe impl #generics #private::Shape for #name #arguments #bounds {
                fn __shape() -> #private::Type {
                    #shape
                }
            }
            // SAFETY: every field is a value.
            unsafe impl #generics #private::Data for #name #arguments #bounds {}
            impl #operators #private::Declared<__Op> for #name #arguments #bounds {}
            impl #generics #private::rival::Derived for #name #arguments #bounds {}
            #extra
            #no_drop
        };
    }
}

fn is_fieldless(data: &DataEnum) -> bool {
    data.variants.iter().all(|variant| matches!(variant.fields, Fields::Unit))
}

/// Whether no field may need to be dropped, and so have an error of its own.
fn only_numbers(data: &Data) -> bool {
    let is_number = |field: &syn::Field| matches!(&field.ty, syn::Type::Path(it) if it.path.get_ident().is_some_and(|it| !crate::names::is_capitalised(it)));
    match data {
        Data::Struct(data) => data.fields.iter().all(is_number),
        Data::Enum(data) => data.variants.iter().flat_map(|it| &it.fields).all(is_number),
        Data::Union(_) => false,
    }
}

fn refuse_unsupported(input: &DeriveInput, errors: &mut Errors) {
    let is_enum = matches!(input.data, Data::Enum(_));
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let Ok(list) = attribute.meta.require_list() else { continue };
        for word in list.tokens.clone() {
            let text = word.to_string();
            if text == "packed" || is_enum && matches!(&*text, "align" | "i128" | "u128") {
                errors.at(
                    word.span(),
                    format!("a `Value` of this kind cannot have `repr({text})`: remove it"),
                );
            }
        }
    }
    if let Some(lifetime) = input.generics.lifetimes().next() {
        let message =
            "a `Value` cannot borrow; a loop may use the fields of this struct without the derive";
        errors.at(Extent::of(lifetime), message);
    }
    match &input.data {
        Data::Struct(_) => {}
        Data::Union(data) => {
            errors.at(data.union_token.span, "a union cannot be a `Value`: use a struct")
        }
        Data::Enum(data) if data.variants.len() < 2 => {
            errors.at(
                input.ident.span(),
                "an enum needs two variants to be a `Value`: use a unit struct",
            );
        }
        Data::Enum(data) if is_fieldless(data) => {}
        // Its tag is taken to be one byte.
        Data::Enum(data) => {
            let mut next = Some(0u8);
            for variant in &data.variants {
                let tag = match &variant.discriminant {
                    Some((_, syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(tag), .. }))) => {
                        tag.base10_parse().ok()
                    }
                    Some(_) => None,
                    None => next,
                };
                let Some(tag) = tag else {
                    let message = "in a `Value` with fields, a discriminant is a literal below 256: number the variants anew";
                    return errors.at(variant.ident.span(), message);
                };
                next = tag.checked_add(1);
            }
        }
    }
}

fn described(member: &syn::Member, field: &syn::Field, offset: TokenStream) -> TokenStream {
    let (name, ty, private) =
        (member_name(member), &field.ty, Private(Extent::of(&field.ty).first));
    quote_spanned!(private.0=> #private::member::<#ty>(#name, #offset))
}

fn structure(fields: &Fields, derives: &TokenStream) -> TokenStream {
    let members = fields.members().zip(fields).map(|(member, field)| {
        described(&member, field, quote!(::core::mem::offset_of!(Self, #member)))
    });
    let (private, operators) = (private(), operators());
    quote!(#private::structure::<Self>(::std::vec![#(#members),*], #derives, #operators))
}

fn choice(data: &DataEnum, derives: &TokenStream) -> TokenStream {
    let (private, operators) = (private(), operators());
    let cases = data.variants.iter().map(|syn::Variant { ident, fields, .. }| {
        let (name, members): (_, Vec<_>) = (crate::names::plain(ident), fields.members().collect());
        let described = members.iter().zip(fields).map(|(member, field)| described(member, field, quote!(0)));
        let specimens = fields.iter().map(|field| {
            let (ty, private) = (&field.ty, Private(Extent::of(&field.ty).first));
            quote_spanned!(private.0=> #private::specimen::<#ty>()?)
        });
        let names: Vec<_> = (0..members.len() as u64).map(|k| crate::names::numbered("field", k)).collect();
        quote!(#private::Case {
            name: #name,
            fields: ::std::vec![#(#described),*],
            specimen: (|| ::core::option::Option::Some(Self::#ident { #(#members: #specimens),* }))(),
            locate: |it| match it {
                Self::#ident { #(#members: #names),* } => ::std::vec![#(::core::ptr::from_ref(#names).cast()),*],
                _ => ::std::vec![],
            },
        })
    });
    quote!(#private::choice::<Self>(::std::vec![#(#cases),*], #derives, #operators))
}

/// What settles the type of a unit variant in a pattern.
fn unit_variants(input: &DeriveInput, is_unbounded: bool) -> TokenStream {
    let (private, name) = (private(), &input.ident);
    if !is_unbounded {
        let (generics, arguments, bounds) = input.generics.split_for_impl();
        return quote!(impl #generics #private::Nothing for #name #arguments #bounds {});
    }
    let arguments = input.generics.params.iter().map(|_| quote!(::core::primitive::u8));
    let instance = quote!(#name<#(#arguments),*>);
    quote!(impl #private::Nothing for #instance {} impl #private::Instance for #instance {})
}

fn enumeration(derives: &TokenStream) -> TokenStream {
    let (private, operators) = (private(), operators());
    let probe = quote!((&&#private::Probe(#private::Slot::<Self>::NEW)));
    quote!(#private::enumeration::<Self>(#probe.__equal(), #probe.__order(), #derives, #operators))
}

fn variants(input: &DeriveInput, data: &DataEnum) -> TokenStream {
    let (private, name) = (private(), &input.ident);
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    quote! {
        impl #generics #private::Variants for #name #arguments #bounds {
            const ALL: &'static [Self] = &[#(Self::#variants),*];
            const DISCRIMINANTS: &'static [i128] = &[#(Self::#variants as i128),*];
        }
    }
}

/// The operator routines that generic code may want of the type, which only this place can see.
fn operators() -> TokenStream {
    let (private, mut probes) = (private(), Vec::new());
    let mut probe = |name: &str, operator: TokenStream, right: TokenStream, scalar: TokenStream| {
        let name = Ident::new(name, Span::call_site());
        probes.push(quote! {
            (&&#private::Overloading::<#private::op::#name, Self, #right>(::core::marker::PhantomData))
                .__overload(#private::Operator::#operator, #scalar)
        });
    };
    let none = quote!(#private::Operand::Own);
    let float = |name| quote!(#private::Operand::Scalar(#private::Scalar::#name));
    let rights = [
        (quote!(Self), none.clone()),
        (quote!(f32), float(quote!(F32))),
        (quote!(f64), float(quote!(F64))),
    ];
    for (position, name) in "Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr".split(' ').enumerate()
    {
        let op = Ident::new(name, Span::call_site());
        for (right, scalar) in &rights[..if position < 4 { 3 } else { 1 }] {
            probe(name, quote!(Binary(#private::Arithmetic::#op)), right.clone(), scalar.clone());
            probe(
                &format!("{name}Assign"),
                quote!(Assign(#private::Arithmetic::#op)),
                right.clone(),
                scalar.clone(),
            );
        }
    }
    for items in [quote!(Self), quote!(&Self)] {
        probe("Sum", quote!(Sum), items.clone(), none.clone());
        probe("Product", quote!(Product), items, none.clone());
    }
    probe("Neg", quote!(Neg), quote!(()), none.clone());
    probe("Not", quote!(Not), quote!(()), none.clone());
    probe("PartialEq", quote!(Equal), quote!(Self), none.clone());
    probe("PartialOrd", quote!(Order), quote!(Self), none);
    quote!(&[#(#probes),*])
}
