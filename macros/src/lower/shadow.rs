//! Puts a shadow together: its slots, its code, and the closure that describes the unit.

use super::Lowerer;
use super::message::confirm_standard;
use crate::names::{
    Private, companion, hidden, numbered, object_companion, private, probe, unreachable,
};
use crate::rustc;
use crate::scope::Meaning;
use offload_compiler::syntax::Unit;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeMap;

impl Lowerer {
    /// A statement that never runs, and gives the slot `describer` its type.
    pub(super) fn shadow(&self, unit: &Unit, code: &TokenStream, describer: &Ident) -> TokenStream {
        let private = private();
        let slots = (1..=self.slots).map(|number| numbered("slot", number));
        let (preamble, standard) = (&self.preamble, confirm_standard(&self.standard));
        let (missing, decoys, demands) = (&self.missing, &self.decoys, &self.demands);
        let (description, stand_ins) = (self.description(unit), self.stand_ins());
        unreachable(quote! {
            use #private::{companions::*, probes::*};
            #missing
            #decoys
            #standard
            #stand_ins
            #(let #slots = #private::Slot::NEW;)*
            #preamble
            // A static is read once, so one that changes cannot be let through.
            #[deny(static_mut_refs, unfulfilled_lint_expectations)] { #code; };

            #demands
            #private::note(#describer, move || #description);
        })
    }

    /// The methods of the receivers that stand in for a trait object, and for anything else, and
    /// the decoys for a pointer to an object.
    fn stand_ins(&self) -> Option<TokenStream> {
        let private = private();
        let methods = self.dispatched.iter().map(|(method, arguments)| {
            let mut method = method.clone();
            method.set_span(Span::call_site());
            let (companion, resolve) = (companion(&method), object_companion(&method));
            let arguments = std::iter::repeat_n(quote!(_: impl Sized), arguments + 1);
            quote! {
                fn #companion(&self, #(#arguments),*) -> #private::search::Marked<#private::Builtin> { loop {} }
                fn #resolve(&self) -> fn() -> #private::Concrete { loop {} }
            }
        });
        let decoys = self.dispatched.iter().map(|(method, _)| {
            let mut resolve = object_companion(method);
            resolve.set_span(Span::call_site());
            quote!(fn #resolve(&mut self) -> #private::decoy::Unshadowed { loop {} })
        });
        (!self.dispatched.is_empty()).then(|| {
            quote! {
                trait __StandIn { #(#methods)* }
                impl __StandIn for #private::Object {}
                impl __StandIn for #private::NoObject {}
                mod __offload_pointer {
                    pub trait Decoy<const K: ::core::primitive::u8> { #(#decoys)* }
                    impl<const K: ::core::primitive::u8, T: #private::decoy::Passed<K> + ?::core::marker::Sized> Decoy<K> for T {}
                }
            }
        })
    }

    /// The answer for a call, from the slots of its companion's result and of a free function.
    pub(super) fn meaning_of_call(
        &mut self,
        answer: &Ident,
        function: Option<&Ident>,
    ) -> TokenStream {
        self.has_calls = true;
        let private = private();
        let function = function.map_or(quote!(#private::Slot::<()>::NEW), |slot| quote!(#slot));
        quote!(__offload_answer(#answer, #function))
    }

    /// The functions that lead to the descriptions of callees. Were they shared by all units, deep
    /// calls would meet rustc's recursion limit.
    fn ways_to_callees(&self) -> Option<TokenStream> {
        let private = private();
        self.has_calls.then(|| quote! {
            fn __offload_describe<C: #private::Callee>() -> #private::Described {
                <C as #private::Callee>::describer()()
            }
            fn __offload_fact<C: #private::Callee, F>() -> #private::Fact {
                #private::callee::<C, F>(__offload_describe::<C>)
            }
            fn __offload_answer<C: #private::Callee, F>(_: #private::Slot<C>, _: #private::Slot<F>) -> #private::Answer {
                __offload_fact::<C, F>
            }
        })
    }

    fn description(&self, unit: &Unit) -> TokenStream {
        let private = private();
        let bytes = Literal::byte_string(&unit.encode());
        let file = quote_spanned!(self.anchors[unit.at]=> ::core::file!());
        let overflow_checks = match rustc::overflow_checks() {
            Some(setting) => quote!(#setting),
            None => quote!(::core::cfg!(debug_assertions)),
        };
        let captures = self.captures.values().map(|capture| match capture.meaning {
            Meaning::Closure(closure) => {
                let describer = numbered("describer", closure.0);
                quote!(#private::Capturing::Closure(#private::describer(#describer)))
            }
            _ => {
                let probe = probe(&capture.slot);
                quote!(#private::Capturing::Place(#probe.__shape_of()))
            }
        });
        let (answers, formatters, raise) =
            (self.answers.values(), self.formatters.values(), self.raise(unit));
        let ways = self.ways_to_callees();
        quote! {{
            #ways
            #private::describe(
                #private::Written { unit: #bytes, file: #file, overflow_checks: #overflow_checks },
                &[#(#answers),*],
                &[#(#captures),*],
                #private::Stubs { raise: #raise, formatters: &[#(#formatters),*] },
            )
        }}
    }

    /// A closure with a call on each of the unit's lines.
    fn raise(&self, unit: &Unit) -> TokenStream {
        let (line, failure) = (hidden("line"), hidden("failure"));
        let call = |at: Span| {
            let private = Private(at);
            quote_spanned!(at=> #private::raise_here(#failure))
        };
        let anchors: BTreeMap<_, _> =
            self.anchors.iter().rev().map(|(mark, at)| (unit.lines[mark], *at)).collect();
        let (numbers, calls) = (anchors.keys(), anchors.values().map(|at| call(*at)));
        let otherwise = call(self.anchors[unit.at]);
        quote!(|#line, #failure| match #line { #(#numbers => #calls,)* _ => #otherwise })
    }
}
