//! Sends each kind of expression to its own file, and lowers the simplest.

use super::{Lowerer, Use, Value, unzip};
use crate::extent::Extent;
use crate::format::source_text;
use crate::limits;
use crate::names::private;
use crate::place::member_name;
use offload_compiler::syntax::ExprKind;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, UnOp};

impl Lowerer {
    pub(super) fn expr(&mut self, expr: &Expr) -> Value {
        self.used(expr, Use::Value)
    }

    pub(super) fn used(&mut self, expr: &Expr, usage: Use) -> Value {
        self.expressions += 1;
        if self.depth == limits::DEPTH || self.expressions > limits::EXPRESSIONS {
            return self.too_large(expr);
        }
        self.depth += 1;
        let value = self.by_kind(expr, usage);
        self.depth -= 1;
        value
    }

    fn too_large(&mut self, expr: &Expr) -> Value {
        let (at, depth, count) = (Extent::from(expr).first, limits::DEPTH, limits::EXPRESSIONS);
        if !std::mem::replace(&mut self.too_large, true) {
            let message = if self.depth == depth {
                format!("expressions nest more than {depth} deep: split them with `let`")
            } else {
                format!("a loop or routine holds at most {count} expressions: split it")
            };
            self.errors.at(at, message);
        }
        self.value(at, ExprKind::Tuple(Vec::new()), quote!(()))
    }

    fn by_kind(&mut self, expr: &Expr, usage: Use) -> Value {
        match expr {
            Expr::Paren(syn::ExprParen { expr: inner, .. })
            | Expr::Group(syn::ExprGroup { expr: inner, .. }) => {
                let value = self.used(inner, usage);
                let at = Extent::of(expr).last;
                let shadow = value.shadow;
                Value { shadow: quote_spanned!(at=> (#shadow)), ..value }
            }
            Expr::Lit(syn::ExprLit { lit: text @ syn::Lit::ByteStr(_), .. }) => {
                self.constant(expr, source_text(expr), quote!(#text), None)
            }
            Expr::Lit(literal) => self.literal(&literal.lit, None),
            Expr::Path(_) | Expr::Field(_) => self.place(expr, usage),
            Expr::Index(index) => self.index(expr, index, usage),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.deref(expr, unary, usage)
            }
            Expr::Reference(borrow) => self.borrow(expr, borrow),
            Expr::Unary(unary) => self.unary(expr, unary),
            Expr::Binary(binary) => self.binary(expr, binary),
            Expr::Assign(assign) => self.assign(expr, assign),
            Expr::Cast(cast) => self.cast(expr, cast),
            Expr::Tuple(tuple) => self.tuple(expr, tuple),
            Expr::Array(array) => self.array(expr, array),
            Expr::Repeat(repeat) => self.repeat(expr, repeat),
            Expr::Struct(literal) => self.structure(expr, literal),
            Expr::Range(range) => self.range(expr, range),
            Expr::Const(block) => self.constant(expr, source_text(expr), quote!(#block), None),
            Expr::Call(call) => {
                self.conversion_result(expr).unwrap_or_else(|| self.call(expr, call))
            }
            Expr::MethodCall(call) => {
                let special =
                    self.push(expr, call).or_else(|| self.fallible_conversion(expr, call));
                special
                    .or_else(|| self.conversion_result(expr))
                    .unwrap_or_else(|| self.method_call(expr, call))
            }
            Expr::Macro(call) => self.macro_call(&call.mac),
            Expr::Closure(closure) => self.closure_value(expr, closure),
            Expr::Block(block) => self.block_value(expr, block),
            // Whatever needs it has no companion, but for the unchecked indices.
            Expr::Unsafe(syn::ExprUnsafe { unsafe_token, block, .. }) => {
                let (block, shadow) = self.block(block, quote!());
                self.value(expr, ExprKind::Block(block), quote!((#unsafe_token #shadow)))
            }
            Expr::If(choice) => self.branch(expr, choice),
            Expr::Let(test) => self.test(expr, test),
            Expr::Match(choice) => {
                self.choose(expr, &choice.expr, (&choice.arms, choice.brace_token.span.join()))
            }
            Expr::ForLoop(inner) => self.inner_for(expr, inner),
            Expr::While(inner) => self.while_loop(expr, inner),
            Expr::Loop(inner) => self.plain_loop(expr, inner),
            Expr::Break(_) | Expr::Continue(_) | Expr::Return(_) | Expr::Try(_) => self.jump(expr),
            // An empty statement.
            Expr::Verbatim(tokens) if tokens.is_empty() => {
                self.value(expr, ExprKind::Tuple(Vec::new()), TokenStream::new())
            }
            _ => self.refuse(expr, unsupported(expr)),
        }
    }

    fn each<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, usage: Use) -> Vec<Value> {
        exprs.into_iter().map(|expr| self.used(expr, usage)).collect()
    }

    fn tuple(&mut self, expr: &Expr, tuple: &syn::ExprTuple) -> Value {
        let (parts, shadows) = unzip(self.each(&tuple.elems, Use::Read));
        let shadow = quote_spanned!(tuple.paren_token.span.join()=> (#(#shadows,)*));
        self.value(expr, ExprKind::Tuple(parts), shadow)
    }

    /// A value whose tree holds the site of its own type.
    fn typed(
        &mut self,
        expr: &Expr,
        shadow: TokenStream,
        kind: impl FnOnce(offload_compiler::syntax::Site) -> ExprKind,
    ) -> Value {
        let mut value = self.value(expr, ExprKind::Tuple(Vec::new()), shadow);
        value.node.kind = kind(self.type_of(&mut value));
        value
    }

    fn array(&mut self, expr: &Expr, array: &syn::ExprArray) -> Value {
        let (parts, shadows) = unzip(self.each(&array.elems, Use::Value));
        let shadow = quote_spanned!(array.bracket_token.span.join()=> [#(#shadows),*]);
        self.typed(expr, shadow, |site| ExprKind::Array(parts, site))
    }

    fn repeat(&mut self, expr: &Expr, repeat: &syn::ExprRepeat) -> Value {
        let (element, len) = (self.expr(&repeat.expr), &repeat.len);
        let inner = &element.shadow;
        let shadow = quote_spanned!(repeat.bracket_token.span.join()=> [#inner; #len]);
        self.typed(expr, shadow, |site| ExprKind::Repeat(element.boxed(), site))
    }

    fn structure(&mut self, expr: &Expr, literal: &syn::ExprStruct) -> Value {
        let members: Vec<_> = literal.fields.iter().map(|field| &field.member).collect();
        let values = self.each(literal.fields.iter().map(|field| &field.expr), Use::Read);
        let (values, shadows) = unzip(values);
        let base = literal.rest.as_ref().map(|base| self.expr(base));
        let rest = base.iter().map(|base| &base.shadow);
        let path = syn::ExprPath {
            attrs: Vec::new(),
            qself: literal.qself.clone(),
            path: literal.path.clone(),
        };
        let shadow = quote!(#path { #(#members: #shadows,)* #(..#rest)* });
        let fields = members.into_iter().map(member_name).zip(values).collect();
        let name = literal
            .path
            .segments
            .last()
            .map_or_else(String::new, |it| crate::names::plain(&it.ident));
        let mut value = self.value(expr, ExprKind::Tuple(Vec::new()), shadow);
        let (private, built) = (private(), super::built(&self.witness(&mut value)));
        let site =
            self.answers.push(quote!(#private::lazily(move || #private::Fact::Type(#built))));
        value.node.kind = ExprKind::Struct { name, fields, base: base.map(Value::boxed), site };
        value
    }

    fn range(&mut self, expr: &Expr, range: &syn::ExprRange) -> Value {
        let start = range.start.as_ref().map(|start| self.expr(start));
        let end = range.end.as_ref().map(|end| self.expr(end));
        let (from, to) = (start.iter().map(|v| &v.shadow), end.iter().map(|v| &v.shadow));
        let limits = &range.limits;
        let shadow = quote!(#(#from)* #limits #(#to)*);
        let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
        let (start, end) = (start.map(Value::boxed), end.map(Value::boxed));
        self.value(expr, ExprKind::Range { start, end, inclusive }, shadow)
    }
}

fn unsupported(expr: &Expr) -> &'static str {
    match expr {
        Expr::Async(_) | Expr::Await(_) => {
            "a device cannot wait for a future: await it before or after the loop"
        }
        Expr::RawAddr(_) => "a device has no raw pointers: use a reference or an index",
        _ => "this expression is not supported in an offloaded loop: compute it before the loop",
    }
}
