//! A chain, as the `for` loop that it stands for.
//!
//! The shadow keeps the chain, so that rustc infers the same types as in the plain one.

use super::block::only;
use super::{Lowerer, Use, blamed};
use crate::chain::{Consumer, STAY};
use crate::names::{Private, private};
use crate::place::Place;
use offload_compiler::scalar::Scalar;
use offload_compiler::syntax::{
    self, Arithmetic, Call, Callee, CaptureId, Consume, Expr, ExprKind, For, Literal, LiteralType,
    LoopClauses, Mark, Pattern, PatternKind, Sequence, Update, UpdateMode, UpdateOp, visit,
};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ExprMethodCall;

pub struct ChainInput<'a> {
    pub consumer: Consumer,
    /// In the standard spelling, with the items as its receiver. A `fold` starts from `total`, and
    /// an `extend` has its vector as its argument.
    pub call: &'a ExprMethodCall,
    /// The variable that a reducing consumer gathers into.
    pub total: Option<&'a Ident>,
    /// The slot that has the type of the chain's result.
    pub result: &'a Ident,
    /// The user's call that starts a parallel iterator.
    pub parallel: Option<&'a ExprMethodCall>,
}

impl Lowerer {
    pub(super) fn chain(&mut self, input: &ChainInput) -> (For, TokenStream) {
        let (call, span) = (input.call, input.call.method.span());
        let (at, scope) = (self.mark(span), self.new_scope());
        let local = self.local(&Ident::new("item", span), false);
        let item = Expr { kind: ExprKind::Local(local), at };
        let kind = PatternKind::Bind { local, by_reference: false, inner: None };
        let (mut pattern, private) = (Pattern { kind, at }, private());
        let (iterator, mut body, shadow) = match input.consumer {
            Consumer::Collect | Consumer::Unzip | Consumer::Extend | Consumer::Refill => {
                self.gathering(input, item)
            }
            _ => {
                let value = self.used(&syn::Expr::MethodCall(call.clone()), Use::Read);
                // Without a call there has been an error.
                let (mut operands, callee) = match value.node.kind {
                    ExprKind::Call(call) => (call.arguments, Some(call.callee)),
                    _ => (vec![item.clone()], None),
                };
                let (mut items, closure) = (operands.remove(0), operands.pop());
                if let Some(callee) = callee.filter(|_| crate::chain::is_in_place(call)) {
                    items = Expr {
                        kind: ExprKind::Call(Box::new(Call {
                            callee,
                            arguments: vec![items],
                            result: None,
                        })),
                        at,
                    };
                }
                (items, self.consumption(input, item, closure), value.shadow)
            }
        };
        if input.consumer == Consumer::ForEach
            && let ExprKind::Call(call) = &body.kind
            && let Callee::Value(Expr { kind: ExprKind::Closure(closure), .. }) = &call.callee
            && let [parameter] = &closure.parameters[..]
        {
            (pattern, body) = (parameter.clone(), as_iteration(closure.body.clone(), scope));
        }
        let body = match body.kind {
            ExprKind::Block(block) => block,
            _ => only(body),
        };
        if let Some(source) = input.parallel {
            let at = source.method.span();
            let private = Private(at);
            self.demands.extend(quote_spanned!(at=> #private::from_rayon(#source);));
        }
        let (clauses, result) = (LoopClauses::default(), input.result);
        (
            For { scope, pattern, iterator, body, clauses, at },
            quote!(#private::tie(#result, #shadow)),
        )
    }

    /// The items, the body and the shadow of a chain that pushes each item.
    fn gathering(&mut self, input: &ChainInput, item: Expr) -> (Expr, Expr, TokenStream) {
        let (ExprMethodCall { dot_token, method, turbofish, .. }, at) = (input.call, item.at);
        let items = self.used(&input.call.receiver, Use::Read);
        let inner = &items.shadow;
        let (vector, shadow) = match input.call.args.first() {
            Some(vector) => {
                let place = self.outer_place(vector);
                if place.is_none() {
                    let message = "a device appends to a variable or a field: name this with `let`";
                    self.errors.at(vector, format!("{message}; {STAY}"));
                }
                if let Some(place) = place.as_ref().filter(|_| method == "extend") {
                    let receiver = Box::new(vector.clone());
                    self.confirm_growth(&ExprMethodCall { receiver, ..input.call.clone() }, place);
                }
                let shadow = quote_spanned!(method.span()=> #place.extend(#inner));
                (place, shadow)
            }
            None => (None, quote!(#inner #dot_token #method #turbofish())),
        };
        let parts = match input.consumer {
            Consumer::Unzip => vec![Expr::field(&item, 0), Expr::field(&item, 1)],
            _ => vec![item],
        };
        let push = |part| Expr {
            kind: ExprKind::Push(self.sink(vector.clone(), method.span()).0, Box::new(part)),
            at,
        };
        (items.node, Expr::sequence(parts.into_iter().map(push).collect(), at), shadow)
    }

    /// What any other consumer does with one item.
    fn consumption(&mut self, input: &ChainInput, item: Expr, closure: Option<Expr>) -> Expr {
        let at = item.at;
        let here = |kind| Expr { kind, at };
        let total = input
            .total
            .map(|name| self.capture(&Place::new(name.clone()), self.scope.meaning(name)));
        let consume = |kind| {
            let (item, closure) = (item.clone(), closure.clone());
            here(ExprKind::Consume(Box::new(Consume { kind, item, closure })))
        };
        let called = |argument: Expr| {
            let callee = Callee::Value(closure.clone().unwrap_or_else(|| item.clone()));
            here(ExprKind::Call(Box::new(Call { callee, arguments: vec![argument], result: None })))
        };
        let exit_if = |condition| {
            let (condition, then) = (Box::new(condition), only(here(ExprKind::Exit)));
            here(ExprKind::If { condition, then, otherwise: None })
        };
        let place = Box::new(item.clone());
        match (input.consumer, total) {
            (Consumer::Sum, Some(total)) => update(total, Arithmetic::Add, item),
            (Consumer::Product, Some(total)) => update(total, Arithmetic::Mul, item),
            (Consumer::Count, Some(total)) => {
                let one =
                    ExprKind::Literal(Literal::Integer(1), LiteralType::Written(Scalar::USIZE));
                update_with(total, UpdateOp::Wrapping(Arithmetic::Add), here(one))
            }
            (Consumer::Reduce, Some(total)) => {
                let at = input.call.method.span();
                let (private, slot) = (Private(at), blamed(&self.captures[total].slot, at));
                self.demands.extend(quote_spanned!(at=> #private::reducible(#slot);));
                consume(syntax::Consumer::Reduce(total))
            }
            (_, Some(total)) => consume(syntax::Consumer::Fold(total)),
            (Consumer::Extreme { greatest, by: false }, _) => {
                consume(syntax::Consumer::Extreme { greatest })
            }
            (Consumer::Extreme { greatest, .. }, _) => {
                consume(syntax::Consumer::ExtremeBy { greatest })
            }
            (Consumer::Any | Consumer::Position, _) => exit_if(called(*place)),
            (Consumer::All, _) => exit_if(here(ExprKind::Not(Box::new(called(*place)), None))),
            (Consumer::Find, _) => {
                exit_if(called(here(ExprKind::Borrow { place, mutable: false })))
            }
            (Consumer::FindMap, _) => {
                exit_if(here(ExprKind::Let(Box::new(any_some(at)), Box::new(called(*place)))))
            }
            _ if input.call.method == "mapv_inplace" => {
                let element = here(ExprKind::Deref(place));
                here(ExprKind::Assign {
                    value: Box::new(called(element.clone())),
                    place: Box::new(element),
                })
            }
            _ => called(*place),
        }
    }
}

fn update(total: CaptureId, op: Arithmetic, value: Expr) -> Expr {
    update_with(total, UpdateOp::Arithmetic(op), value)
}

fn update_with(total: CaptureId, op: UpdateOp, value: Expr) -> Expr {
    let (at, mode) = (value.at, UpdateMode::Reduction);
    let target = Expr { kind: ExprKind::Capture(total), at };
    let (provided, sites, operator, is_compound, repeats_calls) = Default::default();
    let update =
        Update { mode, target, op, value, provided, sites, operator, is_compound, repeats_calls };
    Expr { kind: ExprKind::Update(Box::new(update)), at }
}

/// `Some(_)`.
fn any_some(at: Mark) -> Pattern {
    let first = vec![Pattern { kind: PatternKind::Wild, at }];
    let payload =
        Pattern { kind: PatternKind::Tuple(Sequence { first, rest: None, last: Vec::new() }), at };
    Pattern { kind: PatternKind::Named("Some".to_owned(), Box::new(payload)), at }
}

/// The body of a closure, as that of the loop `scope`: `return` ends the iteration.
fn as_iteration(mut body: Expr, scope: syntax::Scope) -> Expr {
    visit::own_mut(&mut body, &mut |expr| {
        if let ExprKind::Return(value) = &mut expr.kind {
            let next = Expr { kind: ExprKind::Continue(scope), at: expr.at };
            expr.kind = match value.take() {
                Some(value) => Expr::sequence(vec![*value, next], expr.at).kind,
                None => next.kind,
            };
        }
    });
    body
}
