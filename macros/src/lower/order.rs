//! Exits from the offloaded loop, and pushes onto outer vectors.
//!
//! The host does both in the end: it runs the iteration that leaves, and appends what the device
//! has put in a *sink*.

use super::{Lowerer, Use, Value, blamed};
use crate::attributes::strip_statement;
use crate::extent::Extent;
use crate::host::{identifiers, transparent};
use crate::names::{Private, hidden, is_capitalised, numbered, private};
use crate::place::{Place, bare};
use crate::scope::{Meaning, Variable};
use offload_compiler::syntax::{CaptureId, ExprKind};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall, ExprTry, Stmt, UnOp};

#[derive(Default)]
pub struct Order {
    /// The unit is one whose expansion can append.
    pub(super) may_push: bool,
    pub exits: bool,
    pub sinks: Vec<Sink>,
    /// The outer places that only the host's part uses, and its macros that may use any.
    pub uses: Vec<(Place, Meaning)>,
    pub macros: Vec<syn::Macro>,
}

pub struct Sink {
    pub capture: CaptureId,
    /// The vector that it stands for, unless it becomes a chain's result.
    pub vector: Option<(Place, Meaning)>,
}

pub fn sink(number: usize) -> Ident {
    numbered("sink", number as u64)
}

fn grows(vector: &Place, sink: &Ident) -> TokenStream {
    let private = Private(vector.root.span());
    quote_spanned!(vector.root.span()=> #private::grows(&#vector, &#sink))
}

impl Lowerer {
    /// Confirms that `call` is the vector's own `push` or `extend`.
    pub(super) fn confirm_growth(&mut self, call: &ExprMethodCall, vector: &Place) {
        let (sink, slot) = (self.sink(Some(vector.clone()), call.method.span()).1, self.slot());
        let (private, grows, meaning) = (private(), grows(vector, &sink), hidden("meaning"));
        let Extent { first, last } = Extent::from(&call.args[0]);
        let start = Private(first);
        let argument = quote_spanned!(last=> #start::never());
        let confirm = self.decoys.confirm(call, (&meaning, &slot), &[argument]);
        self.preamble.extend(quote! {
            #[allow(deprecated_in_future)]
            { #private::see(#slot, &#vector); let #meaning = #grows; #confirm };
        });
    }

    /// The capture and the variable of a sink.
    pub(super) fn sink(&mut self, vector: Option<Place>, at: Span) -> (CaptureId, Ident) {
        let vector = vector.map(|place| (self.scope.meaning(&place.root), place));
        let is_same = |known: &Sink| match (&known.vector, &vector) {
            (Some((a, of_a)), Some((of_b, b))) => of_a.is(*of_b) && a.fields == b.fields,
            _ => false,
        };
        let number = self.order.sinks.iter().position(is_same).unwrap_or_else(|| {
            let number = self.order.sinks.len();
            // Later than any of the host's, so that no region holds it.
            let variable = Meaning::Variable(Variable(u32::MAX - number as u32));
            let capture = self.capture(&Place::new(sink(number)), variable);
            let (private, slot) = (Private(at), blamed(&self.captures[capture].slot, at));
            self.demands.extend(quote_spanned!(at=> #private::fillable(#slot);));
            if let Some((meaning, place)) = &vector {
                let grows = grows(place, &sink(number));
                self.preamble.extend(quote!(#grows;));
                self.order.uses.push((place.clone(), *meaning));
            }
            let vector = vector.map(|(meaning, place)| (place, meaning));
            self.order.sinks.push(Sink { capture, vector });
            number
        });
        (self.order.sinks[number].capture, sink(number))
    }

    /// The outer variable or field that an expression names, through `*` and `&mut`.
    pub(super) fn outer_place(&self, expr: &Expr) -> Option<Place> {
        match bare(expr) {
            Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. }) => self.outer_place(expr),
            _ => Place::of(expr).filter(|it| self.scope.meaning(&it.root).variable().is_some()),
        }
    }

    pub(super) fn push(&mut self, expr: &Expr, call: &ExprMethodCall) -> Option<Value> {
        let is_push = self.order.may_push && call.method == "push" && call.args.len() == 1;
        let vector = self.outer_place(&call.receiver).filter(|_| is_push)?;
        self.confirm_growth(call, &vector);
        let (capture, sink) = self.sink(Some(vector), call.method.span());
        let value = self.used(&call.args[0], Use::Value);
        let inner = &value.shadow;
        let shadow = quote!(#sink.takes(#inner));
        Some(self.value(expr, ExprKind::Push(capture, value.boxed()), shadow))
    }

    /// Where the statements start that can only end by leaving the offloaded loop.
    pub(super) fn way_out(&self, statements: &[Stmt]) -> usize {
        match statements.split_last() {
            Some((Stmt::Expr(jump, _), before)) if self.leaves(jump) => {
                before.iter().rposition(may_jump).map_or(0, |at| at + 1)
            }
            _ => statements.len(),
        }
    }

    /// Code that only the host runs. The shadow keeps it, since it may decide types.
    pub(super) fn exit(&mut self, at: Extent, code: &[Stmt]) -> Value {
        let mut code = code.to_vec();
        code.iter_mut().for_each(strip_statement);
        code.iter().for_each(|statement| HostUses(self).visit_stmt(statement));
        self.order.exits = true;
        self.value(at, ExprKind::Exit, quote!(#(#code)*))
    }

    /// Tells a region of the variables in code that only the host runs.
    pub(super) fn note_host_uses(&mut self, code: &Expr) {
        HostUses(self).visit_expr(code);
    }

    pub(super) fn note_host_use(&mut self, name: Ident) {
        HostUses(self).note(Place::new(name));
    }

    /// `?`, also by way of `ok_or` or `map_err`, whose error is the host's to make.
    pub(super) fn exit_unless_some(&mut self, attempt: &ExprTry) -> Value {
        let (option, error) = match bare(&attempt.expr) {
            Expr::MethodCall(call) if is_lazy_error(call) => {
                call.args.iter().for_each(|error| HostUses(self).visit_expr(error));
                let (dot, method, error) = (&call.dot_token, &call.method, &call.args);
                (&*call.receiver, quote!(#dot #method(#error)))
            }
            _ => (&*attempt.expr, quote!()),
        };
        self.order.exits = true;
        let (mut value, question) = (self.used(option, Use::Read), &attempt.question_token);
        let (private, slot) = (Private(question.span), self.witness(&mut value));
        let slot = blamed(&slot, question.span);
        self.demands.extend(quote_spanned!(question.span=> #private::optional(#slot);));
        let inner = &value.shadow;
        let shadow = quote!(#inner #error #question);
        self.value(question.span, ExprKind::Try(value.boxed(), None), shadow)
    }
}

/// Whether it makes an error of a failure, and does nothing otherwise.
fn is_lazy_error(call: &ExprMethodCall) -> bool {
    fn is_plain(expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Lit(_) | Expr::Closure(_) | Expr::Path(_) => true,
            Expr::Field(access) => is_plain(&access.base),
            Expr::Tuple(tuple) => tuple.elems.iter().all(is_plain),
            Expr::Struct(literal) => {
                literal.rest.is_none() && literal.fields.iter().all(|it| is_plain(&it.expr))
            }
            Expr::Call(call) => {
                let is_variant = |path: &syn::ExprPath| {
                    path.path.segments.last().is_some_and(|it| is_capitalised(&it.ident))
                };
                matches!(&*call.func, Expr::Path(path) if is_variant(path))
                    && call.args.iter().all(is_plain)
            }
            Expr::MethodCall(call) => {
                matches!(&*call.receiver, Expr::Lit(_)) && call.args.is_empty()
            }
            _ => false,
        }
    }
    ["ok_or", "ok_or_else", "map_err"].iter().any(|it| call.method == it)
        && call.args.iter().all(is_plain)
}

fn may_jump(statement: &Stmt) -> bool {
    crate::search::in_statement(statement, |it| matches!(it, Expr::Break(_) | Expr::Continue(_)))
}

struct HostUses<'a>(&'a mut Lowerer);

impl HostUses<'_> {
    fn note(&mut self, place: Place) {
        let meaning = self.0.scope.meaning(&place.root);
        self.0.order.uses.extend(meaning.variable().map(|_| (place, meaning)));
    }
}

impl Visit<'_> for HostUses<'_> {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_expr(&mut self, expr: &Expr) {
        match Place::of(expr) {
            Some(place) => self.note(place),
            None => visit::visit_expr(self, expr),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if transparent(call).is_none() {
            self.0.order.macros.push(call.clone());
        }
        identifiers(call.tokens.clone()).into_iter().for_each(|name| self.note(Place::new(name)));
    }
}
