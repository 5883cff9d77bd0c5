//! Method calls.

use super::error::is_worded;
use super::missing::Called;
use super::{Lowerer, Use, Value, in_place_of_call, located, unzip};
use crate::names::{companion, hidden, object_companion, plain, private};
use offload_compiler::syntax::{Callee, Closure, ExprKind, Method};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall, Ident};

/// The parameters of the closure that a standard method takes as its last argument.
fn closure_arity(method: Method) -> Option<u32> {
    use Method::*;
    match method {
        Then | ThenWith | UnwrapOrElse | OrElse | OkOrElse => Some(0),
        MapErr | IsOkAnd | IsErrAnd | SortByKey | SortUnstableByKey | BinarySearchBy
        | BinarySearchByKey | PartitionPoint | MapInplace | MapvInplace => Some(1),
        SortBy | SortUnstableBy => Some(2),
        Map | Filter | Any | All | Position | Find | ForEach | IsSomeAnd | MapOr | AndThen
        | IsNoneOr | MapOrElse | FilterMap | TakeWhile | SkipWhile | FindMap | Rposition
        | MinByKey | MaxByKey | FlatMap | MapWhile | Retain => Some(1),
        Fold | Scan | Reduce | MinBy | MaxBy => Some(2),
        _ => None,
    }
}

impl Lowerer {
    pub(super) fn method_call(&mut self, expr: &Expr, call: &ExprMethodCall) -> Value {
        let (method, name) = (&call.method, plain(&call.method));
        // Of the methods on whole arrays only `collect` is generic, so this one is the user's.
        let is_own =
            |it: &Method| call.turbofish.is_some() && it.takes_whole() && *it != Method::Collect;
        let mut builtin =
            Method::named(name.trim_start_matches("__offload_")).filter(|it| !is_own(it));
        if builtin == Some(Method::Into) && call.args.is_empty() {
            return self.conversion(expr, None, &call.receiver);
        }
        let mut receiver = self.used(&call.receiver, Use::Receiver);
        let mut arguments = Vec::new();
        for (position, argument) in call.args.iter().enumerate() {
            let arity = builtin.and_then(closure_arity).filter(|_| position + 1 == call.args.len());
            arguments.push(match builtin {
                Some(Method::Zip | Method::ZipEq) if call.args.len() == 1 => self.source(argument),
                Some(Method::Slice | Method::SliceMut) => match crate::place::bare(argument) {
                    Expr::Macro(call)
                        if call.mac.path.segments.last().is_some_and(|it| it.ident == "s") =>
                    {
                        self.slicing(argument, &call.mac)
                    }
                    _ => self.used(argument, Use::Read),
                },
                Some(Method::Expect) if is_string(argument) => {
                    builtin = Some(Method::UnwrapOrElse);
                    self.expectation(argument, method.span())
                }
                Some(Method::OkOr) if is_worded(argument) => {
                    builtin = Some(Method::OkOrElse);
                    self.worded(argument, 0)
                }
                Some(Method::OkOrElse | Method::MapErr) if is_worded(argument) => {
                    self.worded(argument, arity.unwrap_or(0))
                }
                _ => self.argument(
                    argument,
                    arity,
                    matches!(builtin, Some(Method::Map | Method::MapErr)),
                ),
            });
        }
        let (private, result) = (private(), located(&hidden("result"), method.span()));
        let again: Vec<_> = arguments.iter_mut().map(|argument| self.again(argument)).collect();
        // rustc has more to say of a bare name, so the shadow keeps it bare.
        let of_local = matches!(receiver.node.kind, ExprKind::Local(_)).then(|| {
            let (slot, local) = (receiver.slot.insert(self.slot()), &receiver.shadow);
            quote!(#private::see(#slot, &#local);)
        });
        let (this, answer) = (self.witness(&mut receiver), self.slot());
        let (dot, generics, parentheses) =
            (&call.dot_token, &call.turbofish, call.paren_token.span.join());
        self.missing.expect(Called::Method, method, None);
        let (sibling, own_generics) =
            (companion(method), generics.as_ref().filter(|_| builtin.is_none()));
        let (arguments, shadows) = unzip([receiver].into_iter().chain(arguments).collect());
        let (inner, rest) = (&shadows[0], &shadows[1..]);
        let real = quote_spanned!(parentheses=> #inner #dot #method #generics(#(#rest),*));
        let fact = self.meaning_of_call(&answer, None);
        // After an error in the call itself the tuple has no type, and rustc seeks no companion.
        let decoys = &mut self.decoys;
        let mut ask = |receiver: &Ident| {
            let meaning = hidden("meaning");
            let confirm = decoys.confirm(call, (&meaning, receiver), &again);
            quote!({
                let #meaning = (&#result, #private::seen(#receiver)).1 .0.#sibling #own_generics(#(#again,)* #result);
                #confirm
                #meaning
            })
        };
        // An object's method may well have the name of a vector's or a grid's.
        let may_dispatch = builtin.is_none_or(|it| it.takes_whole() && !it.is_of_slices());
        let meaning = if may_dispatch && generics.is_none() {
            let [receiver, object, way, it] = ["receiver", "object", "way", "it"].map(hidden);
            let (companion, resolve) = (ask(&receiver), object_companion(method));
            let pointee = located(&it, method.span());
            let pointee = quote_spanned!(method.span()=> (*#pointee));
            self.missing.expect(Called::Virtual, method, None);
            if !self.dispatched.iter().any(|known| known.0 == *method) {
                self.dispatched.push((method.clone(), call.args.len()));
            }
            quote!({
                let (#way, #object) = (&&&#private::Probe((&&&&#private::Probe(#this)).__pointee())).__way(#this);
                let #it = {
                    use __offload_pointer::Decoy as _;
                    (#object, #private::seen(#way.__stops().near).0.#resolve())
                };
                let (#receiver, #object) = (&&&#private::Probe::of(&#it)).__dispatch(#this);
                #private::dispatched(#companion, #object, |#it| #pointee.#resolve())
            })
        } else if builtin.is_some_and(Method::is_of_numbers) {
            let receiver = hidden("receiver");
            let companion = ask(&receiver);
            quote!({ let #receiver = (&&#private::Probe(#this)).__own_first(); #companion })
        } else {
            ask(&this)
        };
        let shadow = in_place_of_call(
            expr,
            method,
            &quote! {
                #of_local
                let #result = #real;
                #private::note(#answer, #meaning);
                #result
            },
        );
        let site = self.answers.push(fact);
        let name = format!("{name}{}", quote!(#own_generics));

        let mut value =
            self.called(expr, Callee::Method { name, builtin, site }, arguments, shadow);
        if let (Some(Method::IntoIter), ExprKind::Call(call)) = (builtin, &mut value.node.kind) {
            call.result = Some(self.answers.push(quote!((&&#private::Probe(#this)).__items())));
        }
        // Rust reports a method's panic at its name.
        self.anchors[value.node.at] = method.span();
        value
    }

    /// The message of `expect`, as a closure that panics with it.
    fn expectation(&mut self, message: &Expr, at: proc_macro2::Span) -> Value {
        let text = hidden("text");
        let panic = self.fixed_panic(
            at,
            quote_spanned!(at=> {
                let #text: &str = ::core::hint::black_box(#message);
                ::core::panic!("{}", #text)
            }),
        );
        let closure = Closure { parameters: Vec::new(), body: panic.node, moves: false };
        let note = panic.shadow;
        self.value(
            message,
            ExprKind::Closure(Box::new(closure)),
            quote!({ if false { #note; } #message }),
        )
    }
}

fn is_string(expr: &Expr) -> bool {
    matches!(crate::place::bare(expr), Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_), .. }))
}
