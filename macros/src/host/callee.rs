//! What a function needs so that its callers' regions reach into it: a guard for each parameter
//! that may lead to arrays, and a sign by which callers know it.

use super::uses::{self, Hook, Watched};
use super::{Host, block_of, call, finished, held, owner};
use crate::names::{allow_all, allow_unused, hidden, plain, private};
use crate::scope::{Matching, Variable};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, FnArg, ItemFn, Pat, Signature, Stmt, Type, parse_quote};

/// These lead to no array, nor does a reference to one of them.
const NUMBERS: &str = "bool char i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64 str";
/// By value, these are the function's own.
const OWNERS: &str = "Vec Box String Array Option";

#[derive(Clone)]
pub(super) struct Parameter {
    pub variable: Variable,
    name: Ident,
    position: usize,
    is_mutable: bool,
}

fn is_among(list: &str, ty: &Type) -> bool {
    match ty {
        Type::Group(inner) => is_among(list, &inner.elem),
        Type::Path(ty) => {
            ty.path.segments.last().is_some_and(|last| list.split(' ').any(|it| last.ident == it))
        }
        _ => false,
    }
}

impl Host<'_> {
    pub(super) fn declare_parameters(&mut self, signature: &Signature) {
        for (position, input) in signature.inputs.iter().enumerate() {
            let (name, ty, is_mutable) = match input {
                FnArg::Receiver(it) => (
                    Ident::new("self", it.self_token.span),
                    &*it.ty,
                    it.mutability.is_some() && it.reference.is_none(),
                ),
                FnArg::Typed(input) => match &*input.pat {
                    Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => {
                        (it.ident.clone(), &*input.ty, it.mutability.is_some())
                    }
                    pattern => {
                        self.declare_pattern(pattern, Matching::Always);
                        continue;
                    }
                },
            };
            let variable = self.declare(&name);
            if is_among(NUMBERS, if let Type::Reference(it) = ty { &it.elem } else { ty }) {
                self.numbers.insert(variable);
            } else if !is_among(OWNERS, ty) && !self.is_async {
                self.parameters.push(Parameter { variable, name, position, is_mutable });
            }
        }
    }

    pub(super) fn is_parameter(&self, variable: Variable) -> bool {
        self.parameters.iter().any(|it| it.variable == variable)
    }

    /// Finishes a function whose body has been walked, and gives the items that go beside it.
    pub(super) fn open_to_callers(&mut self, function: &mut ItemFn) -> TokenStream {
        let (private, allow) = (private(), allow_all());
        let mut body = block_of(std::mem::take(&mut function.block.stmts));
        let watch = |it: &Parameter| Watched {
            name: it.name.clone(),
            hook: Hook::Guard(held::guard(it.variable)),
        };
        uses::guard(&mut body, self.parameters.iter().map(watch).collect(), &self.look_alikes);
        let Expr::Block(syn::ExprBlock { mut block, .. }) = body else {
            unreachable!("hooks keep a block")
        };
        let call::Questions { slots, shadow } = std::mem::take(&mut self.questions);
        if !slots.is_empty() {
            let mut choice: syn::ExprIf = parse_quote!(if true {} else {
                #allow { #private::never(); #shadow #private::never() }
            });
            choice.then_branch.stmts = block.stmts;
            let slots = finished(quote!(#(let #slots = #private::Slot::NEW;)*));
            block.stmts = vec![slots, Stmt::Expr(Expr::If(choice), None)];
        }
        function.block.stmts = block.stmts;
        if self.parameters.is_empty() {
            return TokenStream::new();
        }
        // The user's items stay ahead of all statements, where a lint wants them.
        let is_item =
            |it: &&Stmt| matches!(it, Stmt::Item(item) if !matches!(item, syn::Item::Verbatim(_)));
        let items = function.block.stmts.iter().take_while(is_item).count();
        function.block.stmts.insert(items, finished(self.acceptance()));
        if function.sig.receiver().is_none() || !owner::is_inherent(function) {
            return TokenStream::new();
        }
        let (visibility, companion) = (&function.vis, call::companion(&function.sig.ident));
        quote! {
            #[doc(hidden)] #allow
            #visibility fn #companion(&self) -> #private::Offloaded { #private::Offloaded }
        }
    }

    fn acceptance(&self) -> TokenStream {
        let (private, allow, function) = (private(), allow_unused(), plain(&self.function));
        let place = hidden("place");
        let variables = || self.parameters.iter().map(|it| it.variable);
        let (holdings, guards) = (variables().map(held::holding), variables().map(held::guard));
        let (addresses, names) =
            (variables().map(held::address), self.parameters.iter().map(|it| &it.name));
        let parameters =
            self.parameters.iter().map(|Parameter { variable, name, position, is_mutable }| {
                let (holding, kind) = (
                    held::holding(*variable),
                    call::kind(&quote!(#private::slot_of(&raw const #name))),
                );
                quote!({
                    let #place = (&raw const #name, #kind);
                    // SAFETY: that is the parameter at this position, and its kind.
                    unsafe { #private::Parameter::new(&#holding, (#position, #is_mutable), #place) }
                })
            });
        quote! {
            #(#allow let #holdings = <#private::Holding as ::core::default::Default>::default();)*
            #(#allow let #addresses = (&raw const #names).cast::<()>();)*
            #allow let [#(#guards),*] = {
                struct Inner;
                #private::inventory::submit!(#private::Function { inner_type: ::core::any::type_name::<Inner> });
                // SAFETY: nothing has run yet, and every use of a parameter has its hook.
                unsafe { #private::accept(#function, #[inline(always)] || [#(#parameters),*]) }
            };
        }
    }
}
