//! Calls by a path: functions, associated functions, constructors and closures.

use super::missing::Called;
use super::{Lowerer, Use, Value, in_place_of, in_place_of_call, located, unzip};
use crate::extent::Extent;
use crate::format::source_text;
use crate::names::{
    PRIMITIVES, Private, companion, hidden, is_among, is_capitalised, plain, primitive, private,
    probe,
};
use crate::place::{Place, bare};
use crate::scope::Meaning;
use offload_compiler::syntax::{Call, Callee, ExprKind, Function, Method};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprCall, ExprPath, PathArguments, parse_quote_spanned};

/// Functions without arguments that the host evaluates, once.
const CONSTANTS: &str = "zero one default i epsilon infinity neg_infinity nan neg_zero min_value \
                         max_value min_positive_value PI TAU E SQRT_2 LN_2 LN_10 FRAC_PI_2 \
                         FRAC_PI_4 FRAC_1_PI FRAC_1_SQRT_2";

/// The segment before the last, if it names a type or a trait rather than a module.
fn owner(path: &ExprPath) -> Option<&Ident> {
    let owner = &path.path.segments.iter().nth_back(1)?.ident;
    names_type(owner).then_some(owner)
}

/// The `f32` of `f32::sqrt` or `<f32>::sqrt`.
fn primitive_owner(path: &ExprPath) -> Option<&Ident> {
    match (&path.qself, path.path.segments.len()) {
        (Some(of), 1) => primitive(&of.ty),
        (None, 2) => owner(path).filter(|it| is_among(PRIMITIVES, it)),
        _ => None,
    }
}

fn names_type(name: &Ident) -> bool {
    is_capitalised(name) || is_among(PRIMITIVES, name)
}

/// Functions of other crates that only put their arguments together.
const REGROUPING: &str =
    "vec2 vec3 vec3a vec4 dvec2 dvec3 dvec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4";

/// The names of a path, without its generic arguments.
fn segments(path: &ExprPath) -> String {
    path.path.segments.iter().map(|it| plain(&it.ident)).collect::<Vec<_>>().join("::")
}

/// The standard function of that name, and one instance of it.
fn standard(name: &str) -> Option<(Function, TokenStream, TokenStream)> {
    Some(match name {
        "min" => (Function::Min, quote!(::core::cmp::min), quote!(u8)),
        "max" => (Function::Max, quote!(::core::cmp::max), quote!(u8)),
        "swap" => (Function::Swap, quote!(::core::mem::swap), quote!(u8)),
        "replace" => (Function::Replace, quote!(::core::mem::replace), quote!(u8)),
        "take" => (Function::Take, quote!(::core::mem::take), quote!(u8)),
        "zip" => (Function::Zip, quote!(::core::iter::zip), quote!([u8; 0], [u8; 0])),
        "once" => (Function::Once, quote!(::core::iter::once), quote!(u8)),
        "repeat" => (Function::Repeat, quote!(::core::iter::repeat), quote!(u8)),
        "from_fn" => {
            (Function::FromFn, quote!(::core::array::from_fn), quote!(u8, 1, fn(usize) -> u8))
        }
        _ => {
            let name = Ident::new(
                REGROUPING.split(' ').find(|it| *it == name)?,
                proc_macro2::Span::call_site(),
            );
            let private = private();
            (Function::Regroup, quote!(#private::functions::#name), quote!())
        }
    })
}

impl Lowerer {
    pub(super) fn call(&mut self, expr: &Expr, call: &ExprCall) -> Value {
        let Expr::Path(path) = bare(&call.func) else { return self.closure_call(expr, call) };
        let Some(last) = path.path.segments.last() else { return self.closure_call(expr, call) };
        let mut path = path.clone();
        path.attrs.clear();
        let meaning = Place::of(&call.func).map(|place| self.scope.meaning(&place.root));
        let name = &last.ident;
        match meaning {
            Some(Meaning::Local(_) | Meaning::Closure(_) | Meaning::Variable(_)) => {
                self.closure_call(expr, call)
            }
            _ if is_among("Some Ok Err", name)
                && call.args.len() == 1
                && owner(&path).is_none_or(|it| is_among("Option Result", it)) =>
            {
                self.wrapped(expr, call, &path)
            }
            _ if name == "from"
                && call.args.len() == 1
                && meaning.is_none()
                && owner(&path).is_none_or(|it| it != "Zip") =>
            {
                self.conversion(expr, Some(&path), &call.args[0])
            }
            _ if path.qself.is_some() || owner(&path).is_some() => self
                .through_trait(call, &path)
                .unwrap_or_else(|| self.associated(expr, call, &path)),
            _ => self.function(expr, call, &path),
        }
    }

    /// `Add::add(a, b)` and its like, as what they stand for. These traits have no companions.
    fn through_trait(&mut self, call: &ExprCall, path: &ExprPath) -> Option<Value> {
        let mut of_trait = path.path.clone();
        let name = of_trait.segments.pop()?.into_value().ident;
        of_trait.segments.pop_punct();
        let (owner, at) = (of_trait.segments.last()?, name.span());
        let (None, true, [a, b]) =
            (&path.qself, owner.arguments.is_none(), &Vec::from_iter(&call.args)[..])
        else {
            return None;
        };
        let meaning = match (plain(&owner.ident).as_str(), plain(&name).as_str()) {
            ("Add", "add") => parse_quote_spanned!(at=> ((#a) + (#b))),
            ("Sub", "sub") => parse_quote_spanned!(at=> ((#a) - (#b))),
            ("Mul", "mul") => parse_quote_spanned!(at=> ((#a) * (#b))),
            ("Div", "div") => parse_quote_spanned!(at=> ((#a) / (#b))),
            ("BitAnd", "bitand") => parse_quote_spanned!(at=> ((#a) & (#b))),
            ("BitOr", "bitor") => parse_quote_spanned!(at=> ((#a) | (#b))),
            ("BitXor", "bitxor") => parse_quote_spanned!(at=> ((#a) ^ (#b))),
            ("Ord", "min" | "max") => parse_quote_spanned!(at=> ::core::cmp::#name(#a, #b)),
            _ => return None,
        };
        self.expect_standard(&of_trait);
        Some(self.expr(&meaning))
    }

    fn closure_call(&mut self, expr: &Expr, call: &ExprCall) -> Value {
        let closure = self.used(&call.func, Use::Read);
        let (arguments, shadows) =
            unzip(call.args.iter().map(|it| self.used(it, Use::Read)).collect());
        let inner = &closure.shadow;
        let shadow = quote_spanned!(call.paren_token.span.join()=> #inner(#(#shadows),*));
        self.called(expr, Callee::Value(closure.node), arguments, shadow)
    }

    pub(super) fn called(
        &mut self,
        expr: &Expr,
        callee: Callee,
        arguments: Vec<offload_compiler::syntax::Expr>,
        shadow: TokenStream,
    ) -> Value {
        let needs_type = match &callee {
            Callee::Method { builtin, .. } => builtin.is_some_and(Method::needs_result_type),
            Callee::Path { builtin, .. } => builtin.is_some_and(Function::needs_result_type),
            Callee::Associated { .. } | Callee::Value(_) => false,
        };
        let mut value = self.value(expr, ExprKind::Tuple(Vec::new()), shadow);
        let result = match callee {
            Callee::Method { builtin: Some(Method::UnwrapOrDefault), .. }
            | Callee::Associated { builtin: Method::UnwrapOrDefault, .. }
            | Callee::Path { builtin: Some(Function::Take), .. } => {
                let (private, probe) = (private(), probe(self.witness(&mut value)));
                Some(self.answers.push(quote!(#private::lazily(move || #probe.__default()))))
            }
            _ => needs_type.then(|| self.any_type_of(&mut value)),
        };
        value.node.kind = ExprKind::Call(Box::new(Call { callee, arguments, result }));
        value
    }

    /// `Some`, `Ok` or `Err`.
    fn wrapped(&mut self, expr: &Expr, call: &ExprCall, path: &ExprPath) -> Value {
        let (name, argument, private) = (segments(path), &call.args[0], private());
        let (function, standard, payload) = match name.rsplit("::").next() {
            Some("Some") => {
                (Function::Some, quote!(option::Option::Some), self.used(argument, Use::Read))
            }
            Some("Ok") => {
                (Function::Ok, quote!(result::Result::Ok), self.used(argument, Use::Read))
            }
            _ => (Function::Err, quote!(result::Result::Err), self.error(argument)),
        };
        let site = self.answers.push(quote!(#private::builtin));
        let (inner, slot, at) = (&payload.shadow, self.slot(), Extent::of(path));
        let callee = super::seen(&slot, &quote!(#path), at);
        let callee = quote_spanned!(at.first=> (#callee));
        let shadow = quote_spanned!(call.paren_token.span.join()=> #callee(#inner));
        self.demands
            .extend(quote!(#private::same_function(#private::seen(#slot).0, ::core::#standard);));
        let callee = Callee::Path { name, builtin: Some(function), site };
        self.called(expr, callee, vec![payload.node], shadow)
    }

    /// A free function, whose companion is a type of the same name, or a tuple struct or variant.
    fn function(&mut self, expr: &Expr, call: &ExprCall, path: &ExprPath) -> Value {
        let mut import = path.path.clone();
        let last = import.segments.last_mut().expect("a path has a segment");
        let generics = std::mem::replace(&mut last.arguments, PathArguments::None);
        let (name, at, is_built) = (plain(&last.ident), last.ident.span(), names_type(&last.ident));
        // With generic arguments, a function with one of these names is taken for the user's own.
        let is_own = |it: Function| {
            matches!(it, Function::Take | Function::Zip | Function::Once | Function::Repeat)
                && !generics.is_none()
        };
        let builtin = standard(&name).filter(|it| !is_own(it.0));
        let arity = builtin.as_ref().filter(|it| it.0 == Function::FromFn).map(|_| 1);
        let (arguments, shadows) =
            unzip(call.args.iter().map(|it| self.argument(it, arity, false)).collect());
        let (function, answer, result) = (self.slot(), self.slot(), hidden("result"));
        let private = Private(at);
        let standard = builtin.iter().map(
            |(_, path, instance)| quote_spanned!(at=> .or_standard(#path, #path::<#instance>)),
        );
        let own_generics = builtin.is_none() && !is_built && !generics.is_none();
        let (import, alias) = match name.as_str() {
            "Self" | "f16" => (quote!(), quote!(#import)),
            _ => (quote_spanned!(at=> use #import as __callee;), quote_spanned!(at=> __callee)),
        };
        let callee = super::seen(&function, &quote!(#alias #generics), Extent::of(path));
        let parentheses = call.paren_token.span.join();
        let called = quote_spanned!(parentheses=> #private::seen(#function).0);
        // Only a routine's companion takes its generic arguments, so that must be settled first.

        let companion = match own_generics {
            // Only a pattern can name a variant as well as a type.
            _ if is_built => {
                let (owner, built) = (hidden("owner"), self.slot());
                let ty = super::built(&built);
                quote_spanned! {parentheses=> {
                    use #private::Builds as _;
                    let #owner = #private::any();
                    if let #alias { .. } = #owner {}
                    #private::see(#built, &#result);
                    #owner.__offload_call(#called, #result, move || #ty)
                }}
            }
            true => quote_spanned! {parentheses=>
                #alias::__offload_companion(#called).__offload_routine #generics(#called)
            },
            false => {
                quote_spanned!(parentheses=> #alias::__offload_routine(#private::never(), #called))
            }
        };
        let shadow = quote_spanned! {parentheses=>
            use #private::{Callee as _, no_routine::*};
            #import
            let #result = (#callee)(#(#shadows),*);
            #private::note(#answer, (#companion) #(#standard)*.confirm());
            #result
        };
        let shadow = in_place_of(expr, &shadow);
        let meaning = self.meaning_of_call(&answer, Some(&function));
        let site = self.answers.push(meaning);
        let name = if is_built { segments(path) } else { source_text(&call.func) };
        let callee = Callee::Path { name, builtin: builtin.map(|it| it.0), site };
        self.called(expr, callee, arguments, shadow)
    }

    /// `Type::name(..)`. Its companion is a sibling.
    fn associated(&mut self, expr: &Expr, call: &ExprCall, path: &ExprPath) -> Value {
        let mut sibling = path.clone();
        let last = sibling.path.segments.last_mut().expect("a path has a segment");
        let (written, name) = (last.ident.clone(), plain(&last.ident));
        last.ident = companion(&written);
        let is_constant = call.args.is_empty() && is_among(CONSTANTS, &written);
        if is_capitalised(&written) && !is_constant {
            return self.variant(expr, call, path);
        }
        self.missing.expect(Called::Associated, &written, owner(path));
        if is_constant {
            return self.constant_call(expr, path, &sibling);
        }
        let function = match name.as_str() {
            "new" | "with_capacity" => Some(Function::NewVector),
            "from_u32" => Some(Function::FromU32),
            "from" => Some(Function::Producer),
            "indexed" => Some(Function::IndexedProducer),
            "from_bits" => Some(Function::FromBits),
            "from_le_bytes" | "from_ne_bytes" => Some(Function::FromLeBytes),
            "from_be_bytes" => Some(Function::FromBeBytes),
            _ => None,
        };
        let mut arguments: Vec<_> = call.args.iter().map(|it| self.used(it, Use::Read)).collect();
        let (answer, result, private) = (self.slot(), hidden("result"), private());
        let again: Vec<_> = arguments.iter_mut().map(|argument| self.again(argument)).collect();
        let (arguments, shadows) = unzip(arguments);
        let called = self.slot();
        let callee = super::seen(&called, &quote!(#path), Extent::of(path));
        let real = quote_spanned!(call.paren_token.span.join()=> (#callee)(#(#shadows),*));
        let of_numbers = Method::named(&name).is_some_and(Method::is_of_numbers);
        let meaning = match (primitive_owner(path).filter(|_| of_numbers), &again[..]) {
            (Some(number), [_, rest @ ..]) => {
                let sibling = companion(&written);
                let slot =
                    quote!((&&#private::Probe(#private::Slot::<#number>::NEW)).__own_first());
                quote!((&#result, #private::seen(#slot)).1 .0.#sibling(#(#rest,)* #result))
            }
            _ => quote!(#sibling(#(#again,)* #result)),
        };
        let shadow = in_place_of_call(
            expr,
            &written,
            &quote! {
                let #result = #real;
                #private::note(#answer, #meaning.__by_path());
                #result
            },
        );
        let meaning = self.meaning_of_call(&answer, Some(&called));
        let site = self.answers.push(meaning);
        let (method, name) = (Method::named(&name), source_text(&call.func));
        let callee = match method.filter(|_| !arguments.is_empty()) {
            Some(builtin) => Callee::Associated { name, builtin, site },
            None => Callee::Path { name, builtin: function, site },
        };
        self.called(expr, callee, arguments, shadow)
    }

    /// `Enum::Variant(..)`. The pattern confirms that it is no function.
    fn variant(&mut self, expr: &Expr, call: &ExprCall, path: &ExprPath) -> Value {
        let (arguments, shadows) =
            unzip(call.args.iter().map(|it| self.used(it, Use::Read)).collect());
        let (built, result, private) = (self.slot(), hidden("result"), private());
        if !self.in_error {
            self.ask_type(&built, Extent::of(path).first);
        }
        let real = quote_spanned!(call.paren_token.span.join()=> #path(#(#shadows),*));
        let shadow = in_place_of(
            expr,
            &quote! {
                let #result = #real;
                if let #path(..) = #private::see(#built, &#result).0 {}
                #result
            },
        );
        let probe = probe(&built);
        let site = self.answers.push(
            quote!(#private::lazily(move || #private::Fact::Constructor(#probe.__shape_of()()))),
        );
        self.called(
            expr,
            Callee::Path { name: segments(path), builtin: None, site },
            arguments,
            shadow,
        )
    }

    fn constant_call(&mut self, expr: &Expr, path: &ExprPath, sibling: &ExprPath) -> Value {
        let mut value = self.constant(expr, source_text(expr), quote!(#path()), None);
        // A trait's path names no type to look in, and says by itself what is meant.
        if path.qself.is_none() && !owner(path).is_some_and(|it| is_among("Default Zero One", it)) {
            let (inner, result) =
                (&value.shadow, located(&hidden("result"), Extent::of(path).last));
            value.shadow =
                in_place_of(expr, &quote!(let #result = #inner; #sibling(#result); #result));
        }
        value
    }

    /// An argument. Where a standard function takes a closure of `arity` parameters, a path stands
    /// for a closure that calls it. If the closure `builds`, the path may be a variant's.
    pub(super) fn argument(&mut self, argument: &Expr, arity: Option<u32>, builds: bool) -> Value {
        let names_function = |path: &ExprPath| {
            path.path.segments.last().is_some_and(|it| {
                !is_capitalised(&it.ident)
                    || is_among("Some Ok Err", &it.ident)
                    || builds && plain(&it.ident).contains(char::is_lowercase)
            })
        };
        match (bare(argument), arity) {
            (Expr::Path(path), Some(arity))
                if names_function(path) && self.is_constant(argument) =>
            {
                let at = Extent::of(path).first;
                let names: Vec<_> = (0..arity)
                    .map(|k| located(&crate::names::numbered("argument", k), at))
                    .collect();
                let path = path.to_token_stream();
                self.expr(&syn::parse_quote_spanned!(at=> |#(#names),*| #path(#(#names),*)))
            }
            _ => self.used(argument, Use::Read),
        }
    }
}
