//! `From` and `TryFrom`, and their mirror images.

use super::confirm::confirm_into;
use super::operator::operator_answer;
use super::{Lowerer, Value, blamed, seen, unzip};
use crate::extent::Extent;
use crate::format::source_text;
use crate::names::{Private, private};
use crate::place::bare;
use offload_compiler::syntax::{self, Call, Callee, Closure, ExprKind, Function, Method};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprMethodCall, ExprPath};

/// The `x` of `T::try_from(x)` or `x.try_into()`, and the path if there is one.
fn attempt(expr: &Expr) -> Option<(Option<&ExprPath>, &Expr)> {
    match bare(expr) {
        Expr::MethodCall(call) if call.method == "try_into" && call.args.is_empty() => {
            Some((None, &call.receiver))
        }
        Expr::Call(call) if call.args.len() == 1 => match bare(&call.func) {
            Expr::Path(path)
                if (path.qself.is_some() || path.path.segments.len() > 1)
                    && path.path.segments.last()?.ident == "try_from" =>
            {
                Some((Some(path), &call.args[0]))
            }
            _ => None,
        },
        _ => None,
    }
}

fn spelling(path: Option<&ExprPath>, method: &str) -> String {
    path.map_or_else(|| method.to_owned(), |path| source_text(&path.clone().into()))
}

impl Lowerer {
    /// `T::from(x)`, or without a path `x.into()`.
    pub(super) fn conversion(
        &mut self,
        expr: &Expr,
        path: Option<&ExprPath>,
        source: &Expr,
    ) -> Value {
        let mut argument = self.expr(source);
        let (from, to, private) = (self.witness(&mut argument), self.slot(), private());
        let (inner, extent) = (&argument.shadow, Extent::from(expr));
        let mut answer = operator_answer("From", &to, blamed(&from, extent.first), extent.first);
        let call = match path {
            Some(path) => {
                let function = self.slot();
                let is_standard = quote_spanned! {extent.first=>
                    (&&&#private::Conversion(#function, #from, #to)).__is_standard()
                };
                answer = quote!(#private::conversion(#is_standard, #answer));
                let callee = seen(&function, &quote!(#path), Extent::of(path));
                quote!((#callee)(#inner))
            }
            None => {
                let at = if let Expr::MethodCall(call) = bare(expr) {
                    call.method.span()
                } else {
                    extent.last
                };
                self.demands.extend(confirm_into(at, &from, &to));
                quote!(#inner.into())
            }
        };
        let site = self.answers.push(answer);
        let callee =
            Callee::Path { name: spelling(path, "into"), builtin: Some(Function::From), site };
        self.called(expr, callee, vec![argument.node], seen(&to, &call, extent))
    }

    /// A conversion that may fail, as a `Result` whose error holds nothing.
    pub(super) fn conversion_result(&mut self, expr: &Expr) -> Option<Value> {
        let (path, source) = attempt(expr)?;
        let (option, to, result) = self.attempted(expr, path, source);
        let (private, nothing) =
            (private(), syntax::Expr { kind: ExprKind::Tuple(Vec::new()), at: option.node.at });
        let site = self.answers.push(quote!(#private::builtin));
        let callee = Callee::Method { name: "ok_or".to_owned(), builtin: Some(Method::OkOr), site };
        Some(self.called(
            expr,
            callee,
            vec![option.node, nothing],
            quote!(#private::attempt(#to, #result)),
        ))
    }

    /// Directly under a method that an `Option` has too it is one, and the device words its panic.
    pub(super) fn fallible_conversion(
        &mut self,
        expr: &Expr,
        call: &ExprMethodCall,
    ) -> Option<Value> {
        let (path, source) = attempt(&call.receiver)?;
        let (method, at) = (&call.method, call.method.span());
        let is_text = |it: &Expr| matches!(bare(it), Expr::Lit(_));
        let builtin = match (method.to_string().as_str(), call.args.len()) {
            ("ok", 0) => None,
            ("unwrap_or", 1) => Some(Method::UnwrapOr),
            ("unwrap", 0) => Some(Method::UnwrapOrElse),
            ("expect", 1) if is_text(&call.args[0]) => Some(Method::UnwrapOrElse),
            _ => return None,
        };
        let (option, to, _) = self.attempted(&call.receiver, path, source);
        let Some(builtin) = builtin else { return Some(option) };
        let (inner, written) = (option.shadow.clone(), &call.args);
        let (shadow, argument) = match builtin {
            Method::UnwrapOrElse => {
                let private = Private(at);
                let host = quote_spanned!(at=> #private::failed_conversion(#to).#method(#written));
                let panic = self.fixed_panic(at, host);
                let (note, body) = (panic.shadow, panic.node);
                let closure = Closure { parameters: Vec::new(), body, moves: false };
                let closure = self.value(at, ExprKind::Closure(Box::new(closure)), quote!());
                (quote!(#inner.unwrap_or_else(|| #note)), closure)
            }
            _ => {
                let default = self.expr(&written[0]);
                let value = &default.shadow;
                (quote!(#inner.unwrap_or(#value)), default)
            }
        };
        let (private, (arguments, _)) = (private(), unzip(vec![option, argument]));
        let site = self.answers.push(quote!(#private::builtin));
        let callee = Callee::Method { name: method.to_string(), builtin: Some(builtin), site };
        Some(self.called(expr, callee, arguments, shadow))
    }

    /// The `Option`, the slot of its type, and the shadow of the `Result`.
    fn attempted(
        &mut self,
        expr: &Expr,
        path: Option<&ExprPath>,
        source: &Expr,
    ) -> (Value, Ident, TokenStream) {
        let (mut argument, to, extent) = (self.expr(source), self.slot(), Extent::from(expr));
        let (from, private, inner) =
            (self.witness(&mut argument), Private(extent.first), &argument.shadow);
        let attempt = path.map_or_else(|| quote!(#inner.try_into()), |path| quote!(#path(#inner)));
        let [first, second] = [&from, &to].map(|slot| blamed(slot, extent.first));
        let site =
            self.answers.push(quote_spanned!(extent.first=> #private::narrowing(#first, #second)));
        let callee =
            Callee::Path { name: spelling(path, "try_into"), builtin: Some(Function::From), site };
        let shadow = seen(&to, &quote!(#attempt.ok()), extent);
        let kind = ExprKind::Call(Box::new(Call {
            callee,
            arguments: vec![argument.node],
            result: Some(self.ask_type(&to, extent.first)),
        }));
        (self.value(expr, kind, shadow), to, attempt)
    }
}
