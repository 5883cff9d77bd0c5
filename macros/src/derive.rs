//! `#[derive(Value)]`.

use crate::errors::Errors;
use crate::extent::Extent;
use crate::names::{Private, Runtime, allow_all, optional, private};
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
    for parameter in input.generics.type_params_mut() {
        parameter.bounds.push(parse_quote!(#Runtime::Value));
    }
    let (private, allow, name) = (private(), allow_all(), &input.ident);
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let mut operators = input.generics.clone();
    let (shape, extra) = match &input.data {
        Data::Struct(data) => {
            operators.params.push(parse_quote!(__Op));
            (structure(&data.fields), constructor(&input, &data.fields))
        }
        Data::Enum(data) => {
            // The launch finds out how an enum compares.
            operators.params.push(parse_quote!(__Op: #private::op::Computes));
            (enumeration(), variants(&input, data))
        }
        Data::Union(_) => unreachable!("refused above"),
    };
    let operators = operators.split_for_impl().0;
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
            unsafe impl #generics #Runtime::Value for #name #arguments #bounds {}
            impl #operators #private::Declared<__Op> for #name #arguments #bounds {}
            #extra
        };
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
        Data::Enum(data) => {
            for variant in
                data.variants.iter().filter(|variant| !matches!(variant.fields, Fields::Unit))
            {
                let message =
                    "only a fieldless enum can be a `Value`: put the fields in a struct beside it";
                errors.at(Extent::of(&variant.fields), message);
            }
        }
    }
}

fn structure(fields: &Fields) -> TokenStream {
    let members = fields.members().zip(fields).map(|(member, field)| {
        let (name, ty, private) = (member_name(&member), &field.ty, Private(Extent::of(&field.ty).first));
        quote_spanned!(private.0=> #private::member::<#ty>(#name, ::core::mem::offset_of!(Self, #member)))
    });
    let (private, operators) = (private(), operators());
    quote!(#private::structure::<Self>(::std::vec![#(#members),*], #operators))
}

fn enumeration() -> TokenStream {
    let (private, operators) = (private(), operators());
    let probe = quote!((&&#private::Probe(#private::Slot::<Self>::NEW)));
    quote!(#private::enumeration::<Self>(#probe.__equal(), #probe.__order(), #operators))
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

/// The companion of a tuple struct's constructor.
fn constructor(input: &DeriveInput, fields: &Fields) -> TokenStream {
    let Fields::Unnamed(_) = fields else { return TokenStream::new() };
    let (private, name, types) = (private(), &input.ident, fields.iter().map(|field| &field.ty));
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        impl #generics #name #arguments #bounds {
            #[doc(hidden)]
            pub fn __offload_routine(_: (), _: fn(#(#types),*) -> Self) -> #private::Constructor<Self> {
                #private::Constructor(::core::marker::PhantomData)
            }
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
    let none = optional(None::<Ident>);
    let float = |name| optional(Some(quote!(#private::Scalar::#name)));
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
    probe("Neg", quote!(Neg), quote!(()), none.clone());
    probe("Not", quote!(Not), quote!(()), none.clone());
    probe("PartialEq", quote!(Equal), quote!(Self), none.clone());
    probe("PartialOrd", quote!(Order), quote!(Self), none);
    quote!(&[#(#probes),*])
}
