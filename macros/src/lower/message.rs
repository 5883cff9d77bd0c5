//! The standard macros. A kernel records a message's values, and the host runs the macro on them.

use super::block::only;
use super::{Lowerer, Use, Value, blamed, located, unzip};
use crate::cfg;
use crate::extent::Extent;
use crate::format::{captured_names, source_text};
use crate::names::{Private, hidden, numbered, private};
use crate::place::bare;
use crate::scope::Meaning;
use offload_compiler::syntax::{self, Callee, ExprKind, Function, Message};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Macro, Pat, Token, parse_quote_spanned};

/// A message on its way.
#[derive(Default)]
struct Recording {
    values: Vec<syntax::Expr>,
    types: Vec<syntax::Site>,
    /// Statements of the shadow that evaluate them.
    shadow: TokenStream,
    /// Statements of the formatter that take them.
    takes: TokenStream,
}

impl Lowerer {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Value {
        let at = Extent::of(call);
        let mut segments = call.path.segments.iter().map(|segment| &segment.ident);
        let Some(name) = segments.next_back() else { return self.refuse(at, "expected a macro") };
        if let Some(chain) = crate::chain::zipped(call) {
            return self.expr(&chain);
        }
        let level = ["error", "warn", "info", "debug", "trace"].iter().position(|it| name == it);
        if let Some(level) = level {
            return self.log(call, level + 1);
        }
        let is_standard = segments.all(|module| module == "std" || module == "core");
        let text = if is_standard { name.to_string() } else { String::new() };
        let lowered = match text
            .strip_prefix("debug_")
            .filter(|it| it.starts_with("assert"))
            .unwrap_or(&text)
        {
            "cfg" => Ok(self
                .constant(at, format!("cfg!({})", call.tokens), quote!(#call), None)
                .primitive(true)),
            _ if is_standard && cfg::is_within(call) => {
                let message = "an offloaded loop cannot decide a `#[cfg]` within a macro: compute \
                               this argument first, with `let`";
                return self.refuse(at, message);
            }
            "matches" => self.matches(call),
            "print" | "println" | "eprint" | "eprintln" => self.message(call, ExprKind::Print),
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                self.message(call, ExprKind::Panic)
            }
            "assert" => self.assertion(call, None),
            "assert_eq" => self.assertion(call, Some(quote!(==))),
            "assert_ne" => self.assertion(call, Some(quote!(!=))),
            "vec" => self.vector(call),
            _ => {
                let message = format!(
                    "an offloaded loop cannot see into `{name}!`: use a routine or a closure; it \
                     takes the standard macros that assert, panic and print, `matches!`, `vec!` and those of `log`"
                );
                return self.refuse(at, message);
            }
        };
        // `cfg` names an attribute too, and the host evaluates whichever macro it is.
        if call.path.get_ident().is_some() && name != "cfg" {
            self.expect_standard(&call.path);
        }
        match lowered {
            Ok(value) if text.starts_with("debug_") => self.in_debug(value, at),
            Ok(value) => value,
            Err(error) => self.refuse(error.span(), error.to_string()),
        }
    }

    pub(super) fn expect_standard(&mut self, path: &syn::Path) {
        if !self.standard.contains(path) {
            self.standard.push(path.clone());
        }
    }

    /// `ndarray`'s `s![..]`, as the tuple of its indices and ranges.
    pub(super) fn slicing(&mut self, expr: &Expr, call: &Macro) -> Value {
        let Ok(parts) = arguments(call) else {
            return self.refuse(
                expr,
                "in an offloaded loop `s!` takes no steps: slice with a step before the loop",
            );
        };
        self.expect_standard(&call.path);
        let (parts, shadows) = unzip(parts.iter().map(|part| self.expr(part)).collect());
        self.value(expr, ExprKind::Tuple(parts), again(call, quote!(#(#shadows),*)))
    }

    fn log(&mut self, call: &Macro, level: usize) -> Value {
        self.expect_standard(&call.path);
        crate::host::identifiers(call.tokens.clone())
            .into_iter()
            .for_each(|name| self.note_host_use(name));
        let private = private();
        let site = self.answers.push(quote!(#private::logs::<#level>));
        self.value(Extent::of(call), ExprKind::OnHost(site), quote!(()))
    }

    fn vector(&mut self, call: &Macro) -> syn::Result<Value> {
        let (tokens, private) = (&call.tokens, private());
        let whole = Expr::Macro(syn::ExprMacro { attrs: Vec::new(), mac: call.clone() });
        let (function, parts) = match syn::parse2(quote!([#tokens]))? {
            Expr::Repeat(filled) => (Function::Filled, vec![*filled.expr, *filled.len]),
            _ => (Function::Listed, arguments(call)?),
        };
        let (arguments, shadows) = unzip(parts.iter().map(|part| self.expr(part)).collect());
        let shadow = match function {
            Function::Filled => again(call, quote!(#(#shadows);*)),
            _ => again(call, quote!(#(#shadows),*)),
        };
        let site = self.answers.push(quote!(#private::builtin));
        Ok(self.called(
            &whole,
            Callee::Path { name: source_text(&whole), builtin: Some(function), site },
            arguments,
            shadow,
        ))
    }

    fn in_debug(&mut self, assertion: Value, at: Extent) -> Value {
        let setting = quote!(::core::cfg!(debug_assertions));
        let on = self.constant(at, "debug_assertions".to_owned(), setting, None);
        let (test, inner) = (&on.shadow, &assertion.shadow);
        let shadow = quote!(if #test { #inner });
        self.value(
            at,
            ExprKind::If { condition: on.boxed(), then: only(assertion.node), otherwise: None },
            shadow,
        )
    }

    fn matches(&mut self, call: &Macro) -> syn::Result<Value> {
        let at = Extent::of(call);
        let (scrutinee, arm) = call.parse_body_with(|input: ParseStream| {
            let (scrutinee, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard =
                input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            let guard = guard.into_iter();
            Ok((scrutinee, syn::parse2(quote_spanned!(at.first=> #pattern #(if #guard)* => true))?))
        })?;
        let scrutinee = syn::parse2(quote_spanned!(at.first=> (#scrutinee)))?;
        let value = self.choose(
            at,
            &scrutinee,
            (&[arm, parse_quote_spanned!(at.first=> _ => false)], at.first),
        );
        let inner = &value.shadow;
        Ok(Value { shadow: quote!((#inner)), ..value.primitive(true) })
    }

    fn message(&mut self, call: &Macro, kind: fn(Message) -> ExprKind) -> syn::Result<Value> {
        let (mut recording, arguments) = (Recording::default(), arguments(call)?);
        let format = self.format(&arguments, &mut recording);
        Ok(self.report(Extent::of(call), kind, recording, again(call, format)))
    }

    fn assertion(&mut self, call: &Macro, comparison: Option<TokenStream>) -> syn::Result<Value> {
        let (at, arguments) = (Extent::of(call), arguments(call)?);
        let (level, mut recording) = (self.scope.level(), Recording::default());
        let mut statements = Vec::new();
        let (operands, condition, failure) = match (comparison, &arguments[..]) {
            (None, [condition]) => {
                let text = format!("assertion failed: {}", source_text(condition));
                (
                    quote!(),
                    self.expr(condition),
                    quote_spanned!(at.first=> ::std::panic::panic_any(#text)),
                )
            }
            (None, [condition, message @ ..]) => {
                let (condition, format) =
                    (self.expr(condition), self.format(message, &mut recording));
                (quote!(), condition, again(call, quote!(false, #format)))
            }
            (Some(operator), [left, right, message @ ..]) => {
                let [a, b] = ["left", "right"].map(|side| located(&hidden(side), at.first));
                let Ok(syn::Stmt::Local(both)) =
                    syn::parse2(quote_spanned!(at.first=> let (#a, #b) = (#left, #right);))
                else {
                    return Err(syn::Error::new(at.first, "expected two values to compare"));
                };
                let operands = self.declaration(&both, &mut statements);
                let condition = self.expr(&parse_quote_spanned!(at.first=> #a #operator #b));
                let [a, b] =
                    [a, b].map(|side| self.record(&syn::parse_quote!(#side), &mut recording));
                let format = self.format(message, &mut recording);
                (operands, condition, again(call, quote!(#a, #b, #format)))
            }
            _ => return Err(syn::Error::new(at.first, "this assertion lacks an argument")),
        };
        self.scope.leave(level);
        let panic = self.report(at, ExprKind::Panic, recording, failure);
        let (test, inner) = (&condition.shadow, &panic.shadow);
        let shadow = quote!(({ #operands if !(#test) { #inner } }));
        let fails =
            syntax::Expr { at: condition.node.at, kind: ExprKind::Not(condition.boxed(), None) };
        let kind =
            ExprKind::If { condition: Box::new(fails), then: only(panic.node), otherwise: None };
        let value = Some(self.value(at, kind, quote!()).boxed());
        Ok(self.value(at, ExprKind::Block(syntax::Block { statements, value }), shadow))
    }

    /// A format string and its arguments, with each that the kernel computes replaced by its record.
    fn format(&mut self, arguments: &[Expr], recording: &mut Recording) -> TokenStream {
        let Some((format, arguments)) = arguments.split_first() else { return quote!() };
        let (mut tokens, mut named) = (quote!(#format), Vec::new());
        for argument in arguments {
            let (name, value) = match argument {
                Expr::Assign(pair) => (Some(&pair.left), &*pair.right),
                value => (None, value),
            };
            named.extend(name.and_then(|name| crate::place::Place::of(name)).map(|it| it.root));
            let (name, value) = (name.into_iter(), self.record(value, recording));
            tokens.extend(quote!(, #(#name =)* #value));
        }
        if let Expr::Lit(syn::ExprLit { lit: Lit::Str(format), .. }) = bare(format) {
            for name in captured_names(format) {
                if !named.contains(&name) && self.scope.meaning(&name) != Meaning::Item {
                    let Ok(variable) = syn::parse2(quote!(#name)) else { continue };
                    let value = self.record(&variable, recording);
                    tokens.extend(quote!(, #name = #value));
                }
            }
        }
        tokens
    }

    /// What stands for an argument on the host.
    fn record(&mut self, argument: &Expr, recording: &mut Recording) -> TokenStream {
        let is_text = |call: &Macro| {
            ["stringify", "concat", "file", "line"].iter().any(|it| call.path.is_ident(it))
        };
        let on_host = match bare(argument) {
            Expr::Lit(literal) => matches!(literal.lit, Lit::Str(_) | Lit::Char(_)),
            Expr::Macro(call) => is_text(&call.mac),
            _ => self.is_constant(argument),
        };
        if on_host {
            return quote!(#argument);
        }
        let mut value = self.used(argument, Use::Read);
        let (slot, at) = (self.witness(&mut value), Extent::from(argument).first);
        let name = located(&numbered("shown", recording.values.len() as u64), at);
        let (record, inner) = (located(&hidden("record"), at), &value.shadow);
        recording.shadow.extend(quote!(&#inner;));
        let taken = blamed(&slot, at);
        recording.takes.extend(quote_spanned!(at=> let #name = #record.take(#taken);));
        recording.types.push(self.any_type_of(&mut value));
        recording.values.push(value.node);
        quote!(#name)
    }

    /// A panic that shows no value of the kernel's.
    pub(super) fn fixed_panic(&mut self, at: Span, host: TokenStream) -> Value {
        self.report(at.into(), ExprKind::Panic, Recording::default(), host)
    }

    fn report(
        &mut self,
        at: Extent,
        kind: fn(Message) -> ExprKind,
        recording: Recording,
        host: TokenStream,
    ) -> Value {
        let Recording { values, types, shadow, takes } = recording;
        let (slot, record, private) = (self.slot(), hidden("record"), Private(at.first));
        let report = self.formatters.push(quote!(#private::formatter(#slot)));
        let kind = kind(Message { report, arguments: values, types });
        let end = matches!(kind, ExprKind::Panic(_)).then(|| quote!(#private::never()));
        let shadow =
            quote!(({ #shadow #private::formats(#slot, move |#record| { #takes #host; }); #end }));
        self.value(at, kind, shadow)
    }
}

fn arguments(call: &Macro) -> syn::Result<Vec<Expr>> {
    Ok(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter().collect())
}

/// The same macro, at the same place, with other arguments.
fn again(call: &Macro, tokens: TokenStream) -> TokenStream {
    let call = Macro { tokens, ..call.clone() };
    quote!(#call)
}

/// Compiles if each name means the standard item: one of the user's would clash with the glob.
pub(super) fn confirm_standard(names: &[syn::Path]) -> TokenStream {
    let private = private();
    let confirm = |path: &syn::Path| {
        let (import, name) =
            (path.get_ident().is_none().then(|| quote!(use #path;)), path.segments.last());
        quote!({ #import { use #private::standard_names::*; use #name as _; } })
    };
    names.iter().map(confirm).collect()
}
