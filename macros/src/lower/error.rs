//! `?`, and errors that only the host can make. If an iteration gets to one, the plain loop runs.

use super::{Lowerer, Use, Value};
use crate::extent::Extent;
use crate::host::identifiers;
use crate::names::{private, probe};
use offload_compiler::syntax::{self, Block, Closure, ExprKind, Pattern, PatternKind, Statement};
use quote::{ToTokens, quote};
use syn::{Expr, ExprTry, Lit};

/// Whether the expression has a string in it, or a macro that may make one.
pub(super) fn is_worded(expr: &Expr) -> bool {
    crate::search::in_expr(expr, |it| {
        matches!(it, Expr::Macro(_) | Expr::Lit(syn::ExprLit { lit: Lit::Str(_), .. }))
    })
}

impl Lowerer {
    /// `?` in a routine or a closure.
    pub(super) fn attempt(&mut self, expr: &Expr, attempt: &ExprTry) -> Value {
        let (mut operand, private) = (self.used(&attempt.expr, Use::Read), private());
        let (from, to, question) =
            (self.witness(&mut operand), self.slot(), &attempt.question_token);
        let site = self.answers.push(quote!((&&&&&#private::Residual(#from, #to)).__residual()));
        let inner = &operand.shadow;
        let shadow = quote!(({ if false { return #private::any_in(#to); } #inner }) #question);
        self.value(expr, ExprKind::Try(operand.boxed(), Some(site)), shadow)
    }

    /// Code that the tree holds nothing of. The shadow keeps it, since it may decide types.
    fn on_host(&mut self, expr: &Expr) -> Value {
        let private = private();
        let site = self.answers.push(quote!(#private::on_host));
        self.note_host_uses(expr);
        // A routine's shadow has no `self`.
        let has_self = identifiers(expr.to_token_stream()).iter().any(|it| it == "self");
        self.value(
            expr,
            ExprKind::OnHost(site),
            if has_self { quote!(#private::any()) } else { quote!(#expr) },
        )
    }

    /// The payload of an `Err`.
    pub(super) fn error(&mut self, expr: &Expr) -> Value {
        if is_worded(expr) {
            return self.on_host(expr);
        }
        let outer = std::mem::replace(&mut self.in_error, true);
        let mut error = self.used(expr, Use::Read);
        self.in_error = outer;
        let (private, probe) = (private(), probe(self.witness(&mut error)));
        let site = self
            .answers
            .push(quote!(#private::lazily(move || #private::unless_held(#probe.__shape_of()()))));
        let first = syntax::Expr { kind: ExprKind::OnHost(site), at: error.node.at };
        let shadow = error.shadow.clone();
        self.value(
            expr,
            ExprKind::Block(Block {
                statements: vec![Statement::Expr(first)],
                value: Some(error.boxed()),
            }),
            shadow,
        )
    }

    /// A worded argument of `ok_or` or its like, as a closure of `arity` parameters.
    pub(super) fn worded(&mut self, argument: &Expr, arity: u32) -> Value {
        let Value { node: body, shadow, .. } = self.on_host(argument);
        let parameters = vec![Pattern { kind: PatternKind::Wild, at: body.at }; arity as usize];
        self.value(
            Extent::from(argument),
            ExprKind::Closure(Box::new(Closure { parameters, body, moves: false })),
            shadow,
        )
    }
}
