//! `#[offload(routine)]`: gives each function a companion that describes it.

mod named;
mod object;
mod operator;
mod standard;

pub use named::items;

use crate::arguments::expressions;
use crate::attributes::is_directive;
use crate::directive::{Directive, Word};
use crate::errors::Errors;
use crate::extent::Extent;
use crate::lower::{lower_routine, mark};
use crate::names::{allow_all, companion, hidden, is_capitalised, numbered, primitive, private};
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use std::borrow::Cow;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, FnArg, ImplItem, Item, ItemFn, Signature, TraitItem, Visibility};

/// Adds companions to an `impl` or a trait, and returns those that stand beside the item.
pub fn expand(item: &mut Item, errors: &mut Errors) -> TokenStream {
    match item {
        Item::Fn(function) if mentions_self(function.to_token_stream()) => {
            let ItemFn { attrs, vis, sig, block } = &*function;
            // rustc refuses this in a trait, where an `impl` could override the method alone.
            let own = syn::parse_quote!(pub(self));
            let visibility = if let Visibility::Inherited = vis { &own } else { vis };
            let companion = sibling(attrs, visibility, sig, Some(block), Owner::Type, errors);
            if sig.receiver().is_some() {
                marked(&mut function.attrs, companion)
            } else {
                companion
            }
        }
        Item::Fn(function) => free(function, errors),
        Item::Impl(block) => operator::mirror(block, errors).unwrap_or_else(|| {
            if !standard::has_no_companions(block, errors) {
                implementation(block, errors);
            }
            TokenStream::new()
        }),
        Item::Trait(declaration) => {
            declare(declaration, errors);
            TokenStream::new()
        }
        _ => {
            errors.at(
                Span::call_site(),
                "`routine` goes on a function with a body, an `impl` or a trait",
            );
            TokenStream::new()
        }
    }
}

/// Whether a function must belong to an `impl`. A path may start with `self::` anywhere.
fn mentions_self(tokens: TokenStream) -> bool {
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let starts_path = |next: &TokenTree| matches!(next, TokenTree::Punct(p) if p.as_char() == ':' && p.spacing() == proc_macro2::Spacing::Joint);
        let found = match token {
            TokenTree::Ident(name) => {
                name == "Self" || name == "self" && !tokens.peek().is_some_and(starts_path)
            }
            TokenTree::Group(group) => mentions_self(group.stream()),
            _ => false,
        };
        if found {
            return true;
        }
    }
    false
}

/// A closure that describes the routine. After an error, one that is never called.
fn describer(signature: &Signature, body: &Block, errors: &mut Errors) -> TokenStream {
    let (private, slot) = (private(), hidden("describer"));
    let lowered = admit(signature, body, errors).then(|| lower_routine(signature, body, errors));
    let Some(mut lowered) = lowered.flatten() else {
        return quote!(|| -> #private::Described { #private::never() });
    };
    let shadow = lowered.finish(&slot, errors);
    quote!(|| {
        let #slot = #private::Slot::NEW;
        #shadow
        #private::own_describer(#slot)()
    })
}

fn admit(signature: &Signature, body: &Block, errors: &mut Errors) -> bool {
    struct Refusals<'a>(&'a Signature, Errors);
    impl Visit<'_> for Refusals<'_> {
        fn visit_type_impl_trait(&mut self, ty: &syn::TypeImplTrait) {
            self.1.at(
                Extent::of(ty),
                "the only `impl Trait` that a routine can return is an `impl Iterator<Item = T>`: name the type",
            );
        }

        fn visit_item(&mut self, _: &Item) {}

        fn visit_macro(&mut self, call: &syn::Macro) {
            expressions(call).iter().flatten().for_each(|argument| self.visit_expr(argument));
        }

        fn visit_expr_call(&mut self, call: &syn::ExprCall) {
            if matches!(&*call.func, syn::Expr::Path(path) if path.path.is_ident(&self.0.ident))
                && self.0.receiver().is_none()
                && !mentions_self(self.0.to_token_stream())
            {
                self.1.at(
                    &*call.func,
                    "a routine cannot call itself, since a device has no stack: use a loop",
                );
            }
            syn::visit::visit_expr_call(self, call);
        }
    }
    let mut refusals = Refusals(signature, Errors::default());
    match items(signature) {
        Some(item) => refusals.visit_type(item),
        None => refusals.visit_signature(signature),
    }
    refusals.visit_block(body);
    if let Some(keyword) = signature.asyncness {
        refusals.1.at(keyword.span, "a routine cannot be `async`: remove the keyword");
    }
    let admitted = refusals.1.is_empty();
    errors.append(refusals.1);
    admitted
}

fn conditions(attributes: &[Attribute]) -> TokenStream {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let allow = allow_all();
    quote!(#(#conditions)* #[doc(hidden)] #allow)
}

fn parameter_types(signature: &Signature) -> impl Iterator<Item = &syn::Type> {
    signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(input) => Some(&*input.ty),
        FnArg::Receiver(_) => None,
    })
}

/// A type of the function's name, so that one `use` brings in both. The function itself is the
/// companion's argument, which settles the generic parameters.
fn free(function: &ItemFn, errors: &mut Errors) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = function;
    let sig = &named::with_named_types(sig);
    let mut own = Errors::default();
    let describer = describer(sig, block, &mut own);
    let (private, attributes, name) = (private(), conditions(attrs), &sig.ident);
    let mut sig = sig.clone();
    if items(&sig).is_some() {
        let result = numbered("Result", 0u32);
        named::name_lifetimes(&mut sig);
        sig.generics.params.push(syn::parse_quote!(#result));
        sig.output = syn::parse_quote!(-> #result);
    }
    let (mut generics, output) = (sig.generics.clone(), &sig.output);
    let (parameters, abi, unsafety) = (parameter_types(&sig), &sig.abi, &sig.unsafety);
    let mut argument = quote!(#unsafety #abi fn(#(#parameters),*) #output);
    if !own.is_empty() {
        (argument, generics) = (quote!(impl Sized), Default::default());
    }
    errors.append(own);
    let bounds = &generics.where_clause;
    // A call of such a name may as well be of a tuple struct or a variant.
    let in_capitals = is_capitalised(name).then(|| quote! {
        pub fn __offload_call #generics(self, _: #argument, _: impl Sized, _: impl Sized) -> impl #private::Callee #bounds {
            #private::Free(::core::marker::PhantomData::<Self>, #describer)
        }
    });
    quote! {
        #attributes
        #vis struct #name {}

        #attributes
        impl #name {
            #in_capitals
            pub fn __offload_companion(_: impl Sized) -> Self {
                #private::never()
            }

            pub fn __offload_routine #generics(self, _: #argument) -> impl #private::Callee #bounds {
                #private::Free(::core::marker::PhantomData::<Self>, #describer)
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Type,
    /// An `impl` of a trait.
    Implementation,
    /// The trait must stay usable as `dyn`.
    Trait,
}

/// A method with the routine's receiver and arguments, and its result as a last argument.
fn sibling(
    attributes: &[Attribute],
    visibility: &Visibility,
    signature: &Signature,
    body: Option<&Block>,
    owner: Owner,
    errors: &mut Errors,
) -> TokenStream {
    let signature = &named::with_named_types(signature);
    let (private, attributes, name) =
        (private(), conditions(attributes), companion(&signature.ident));
    let receiver = signature.receiver().map(|receiver| {
        let (keyword, ty) = (&receiver.self_token, &receiver.ty);
        quote!(#keyword: #ty,)
    });
    let result = match &signature.output {
        _ if items(signature).is_some() => quote!(impl Sized),
        syn::ReturnType::Default => quote!(()),
        syn::ReturnType::Type(_, ty) => quote!(#ty),
    };
    let mut generics = signature.generics.clone();
    if owner == Owner::Trait {
        generics
            .make_where_clause()
            .predicates
            .push(syn::parse_quote!(Self: ::core::marker::Sized));
    }
    // A number settles no generic parameter, and one of the wrong type would be reported again.
    let parameters = parameter_types(signature).map(|ty| match owner {
        Owner::Type if primitive(ty).is_some() => quote!(impl Sized),
        _ => quote!(#ty),
    });
    let bounds = &generics.where_clause;
    let (mut meaning, mut wrap) = (quote!(impl #private::Callee), TokenStream::new());
    if owner != Owner::Type || receiver.is_some() {
        wrap = quote!(#private::search::Marked);
        meaning = quote!(#wrap<#meaning>);
    }
    let body = body.map_or(quote!(;), |body| {
        let describer = describer(signature, body, errors);
        quote!({ #wrap(#private::Sibling(#describer)) })
    });
    quote! {
        #attributes
        #visibility fn #name #generics(#receiver #(_: #parameters,)* _: #result) -> #meaning #bounds #body
    }
}

/// Puts the mark of a routine on a method, and gives its companion. An item is deprecated only once,
/// so where the user has done that the companion takes the mark, and then any call passes.
fn marked(attributes: &mut Vec<Attribute>, companion: TokenStream) -> TokenStream {
    let mut mark = mark();
    let deprecates = |it: &Attribute| match &it.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let mut words = list.tokens.clone().into_iter();
            words.any(|word| matches!(word, TokenTree::Ident(word) if word == "deprecated"))
        }
        meta => meta.path().is_ident("deprecated"),
    };
    if !attributes.iter().any(deprecates) {
        attributes.extend(mark.take());
    }
    quote!(#mark #companion)
}

/// Whether a function in a marked `impl` or trait is a routine. One that offloads loops is not.
fn is_routine(attributes: &mut Vec<Attribute>) -> bool {
    let directive = Directive::read(attributes, &mut Errors::default());
    let routine = directive.is_none_or(|directive| directive.has(Word::Routine));
    attributes.retain(|attribute| !(routine && is_directive(attribute)));
    routine
}

/// Writes `Self::sqrt` as `f32::sqrt`, where a number's own method is known to come first.
struct SpellOut<'a>(&'a Ident);

impl VisitMut for SpellOut<'_> {
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        if let Some(first) = path.path.segments.first_mut().filter(|it| it.ident == "Self") {
            first.ident = Ident::new(&self.0.to_string(), first.ident.span());
        }
    }
}

fn implementation(block: &mut syn::ItemImpl, errors: &mut Errors) {
    let mut added = TokenStream::new();
    let owner = if block.trait_.is_some() { Owner::Implementation } else { Owner::Type };
    for item in &mut block.items {
        if let ImplItem::Fn(method) = item
            && is_routine(&mut method.attrs)
        {
            let mut body = Cow::Borrowed(&method.block);
            if let Some(number) = primitive(&block.self_ty) {
                SpellOut(number).visit_block_mut(body.to_mut());
            }
            let companion =
                sibling(&method.attrs, &method.vis, &method.sig, Some(&body), owner, errors);
            added.extend(match owner == Owner::Type && method.sig.receiver().is_some() {
                true => marked(&mut method.attrs, companion),
                false => companion,
            });
        }
    }
    added.extend(object::definition(block));
    block.items.push(ImplItem::Verbatim(added));
}

fn declare(declaration: &mut syn::ItemTrait, errors: &mut Errors) {
    let (mut added, mut routines) = (TokenStream::new(), Vec::new());
    for item in &mut declaration.items {
        if let TraitItem::Fn(method) = item
            && is_routine(&mut method.attrs)
        {
            let (hidden, body) = (Visibility::Inherited, method.default.as_ref());
            let companion =
                sibling(&method.attrs, &hidden, &method.sig, body, Owner::Trait, errors);
            routines.push(method.clone());
            added.extend(marked(&mut method.attrs, companion));
        }
    }
    added.extend(object::declarations(declaration, &routines));
    declaration.items.push(TraitItem::Verbatim(added));
}
