//! Branches, loops and jumps.

use super::{Lowerer, Use, Value};
use crate::directive::{Directive, Word};
use crate::extent::Extent;
use crate::limits;
use crate::place::bare;
use crate::scope::Matching;
use offload_compiler::syntax::{
    Arm, ExprKind, For, LoopClauses, PatternKind, ReductionClause, Scope,
};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, Label, Lifetime, Stmt};

/// What `break`, `continue` and `return` can reach.
#[derive(Default)]
pub(super) struct Jumps {
    targets: Vec<Target>,
    scopes: u32,
    in_function: bool,
}

struct Target {
    label: Option<Lifetime>,
    scope: Scope,
    kind: TargetKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetKind {
    Offloaded,
    Loop,
    Block,
}

impl Lowerer {
    /// Lowers the body of a closure or a routine.
    pub(super) fn in_function<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::take(&mut self.jumps.targets), self.jumps.in_function);
        self.jumps.in_function = true;
        let lowered = body(self);
        (self.jumps.targets, self.jumps.in_function) = outer;
        lowered
    }

    pub(super) fn new_scope(&mut self) -> Scope {
        self.jumps.scopes += 1;
        Scope(self.jumps.scopes - 1)
    }

    fn in_target<T>(
        &mut self,
        label: &Option<Label>,
        kind: TargetKind,
        body: impl FnOnce(&mut Self) -> T,
    ) -> (Scope, T) {
        let (scope, level) = (self.new_scope(), self.scope.level());
        let label = label.as_ref().map(|label| label.name.clone());
        self.jumps.targets.push(Target { label, scope, kind });
        let lowered = body(self);
        self.jumps.targets.pop();
        self.scope.leave(level);
        (scope, lowered)
    }

    pub(super) fn block_value(&mut self, expr: &Expr, block: &syn::ExprBlock) -> Value {
        let label = &block.label;
        let (scope, (body, shadow)) =
            self.in_target(label, TargetKind::Block, |this| this.block(&block.block, quote!()));
        let kind =
            if label.is_some() { ExprKind::Labelled(scope, body) } else { ExprKind::Block(body) };
        self.value(expr, kind, quote!(#label #shadow))
    }

    pub(super) fn branch(&mut self, expr: &Expr, choice: &syn::ExprIf) -> Value {
        let (level, outer_notes) = (self.scope.level(), self.take_pattern_notes());
        let (condition, notes) = (self.expr(&choice.cond), self.take_pattern_notes());
        let (then, first) = self.block(&choice.then_branch, notes);
        self.scope.leave(level);
        let otherwise = choice.else_branch.as_ref().map(|(_, rest)| self.expr(rest));
        self.pattern_notes = outer_notes;
        let (keyword, test) = (&choice.if_token, &condition.shadow);
        let second = otherwise.iter().map(|rest| &rest.shadow);
        let shadow = quote!(#keyword #test #first #(else #second)*);
        let otherwise = otherwise.map(Value::boxed);
        self.value(expr, ExprKind::If { condition: condition.boxed(), then, otherwise }, shadow)
    }

    /// Its names stay in scope, and its notes pending, for the block that it guards.
    pub(super) fn test(&mut self, expr: &Expr, test: &syn::ExprLet) -> Value {
        let earlier_notes = self.take_pattern_notes();
        let value = self.used(&test.expr, matched([&*test.pat]));
        self.pattern_notes = earlier_notes;
        let pattern = self.pattern(&test.pat, Matching::Perhaps);
        let (keyword, written, inner) = (&test.let_token, &test.pat, &value.shadow);
        let shadow = quote!(#keyword #written = #inner);
        self.value(expr, ExprKind::Let(Box::new(pattern), value.boxed()), shadow)
    }

    pub(super) fn choose(
        &mut self,
        at: impl Into<Extent>,
        scrutinee: &Expr,
        (arms, braces): (&[syn::Arm], proc_macro2::Span),
    ) -> Value {
        let outer_notes = self.take_pattern_notes();
        let scrutinee = self.used(scrutinee, matched(arms.iter().map(|arm| &arm.pat)));
        let (arms, shadows): (_, Vec<_>) = arms.iter().map(|arm| self.arm(arm)).unzip();
        self.pattern_notes = outer_notes;
        let (at, inner) = (at.into(), &scrutinee.shadow);
        // The user's own code is where rustc reports a missing arm.
        let private = crate::names::private();
        let body = quote::quote_spanned!(braces=> { #(#shadows)* _ => #private::never() });
        let shadow = quote::quote_spanned!(at.first=> match #inner #body);
        self.value(at, ExprKind::Match(scrutinee.boxed(), arms), shadow)
    }

    fn arm(&mut self, arm: &syn::Arm) -> (Arm, TokenStream) {
        self.refuse_directive(&arm.attrs);
        let level = self.scope.level();
        let pattern = self.pattern(&arm.pat, Matching::Perhaps);
        let mut notes = self.take_pattern_notes();
        let guard = arm.guard.as_ref().map(|(_, guard)| self.expr(guard));
        notes.extend(self.take_pattern_notes());
        let body = self.directed(&arm.body);
        self.scope.leave(level);
        let (written, inner) = (&arm.pat, &body.shadow);
        // In a block, a value of the wrong type would get an error of another kind, and so two.
        let shadow = match guard.as_ref().map(|guard| &guard.shadow) {
            Some(test) => quote!(#written if #test => { #notes #inner },),
            None => quote!(#written if { #notes true } => #inner,),
        };
        (Arm { pattern, guard: guard.map(|guard| guard.node), body: body.node }, shadow)
    }

    pub(super) fn inner_for(&mut self, expr: &Expr, inner: &syn::ExprForLoop) -> Value {
        let directive = Directive::read(&inner.attrs, &mut self.errors);
        let directive = directive.unwrap_or_else(|| Directive::empty(expr));
        directive.allow_only(&Word::NESTED, "a loop inside an offloaded loop", &mut self.errors);
        let clauses = self.loop_clauses(&directive, &directive.reductions);
        let (lowered, shadow) = self.for_loop(inner, TargetKind::Loop);
        self.value(expr, ExprKind::For(Box::new(For { clauses, ..lowered })), shadow)
    }

    pub(super) fn loop_clauses(
        &mut self,
        directive: &Directive,
        reductions: &[crate::directive::Reduction],
    ) -> LoopClauses {
        let mut mark = |word| directive.span(word).map(|at| self.mark(at));
        let (seq, independent) = (mark(Word::Seq), mark(Word::Independent));
        let collapse = directive.collapse.zip(mark(Word::Collapse));
        let reductions = reductions.iter().map(|clause| {
            let operand = self.operand(&clause.operand);
            let crate::directive::Reduction { operator, scans, inherited, .. } = *clause;
            ReductionClause { operator, scans, inherited, at: operand.at, operand }
        });
        LoopClauses { seq, independent, collapse, reductions: reductions.collect() }
    }

    /// The loop without its clauses.
    pub(super) fn for_loop(
        &mut self,
        source: &syn::ExprForLoop,
        kind: TargetKind,
    ) -> (For, TokenStream) {
        let at = self.mark(source.for_token.span);
        if self.jumps.targets.iter().filter(|t| t.kind != TargetKind::Block).count()
            == limits::LOOPS
        {
            let message = format!("loops nest more than {} deep: flatten some", limits::LOOPS);
            self.errors.at(source.for_token.span, message);
        }
        let operands = std::mem::take(&mut self.operand_shadows);
        let iterator = self.source(&source.expr);
        let (scope, (pattern, (body, inner))) = self.in_target(&source.label, kind, |this| {
            let pattern = this.pattern(&source.pat, Matching::Always);
            if let PatternKind::Bind { local, by_reference: false, .. } = pattern.kind
                && matches!(bare(&source.expr), Expr::Range(_))
            {
                this.primitives.push(local);
            }
            let notes = this.take_pattern_notes();
            (pattern, this.block(&source.body, notes))
        });
        let syn::ExprForLoop { label, for_token, pat, in_token, .. } = source;
        let over = &iterator.shadow;
        let mut shadow = quote!(#label #for_token #pat #in_token #over #inner);
        if !operands.is_empty() {
            shadow = quote!({ #operands #shadow });
        }
        let clauses = LoopClauses::default();
        (For { scope, pattern, iterator: iterator.node, body, clauses, at }, shadow)
    }

    pub(super) fn while_loop(&mut self, expr: &Expr, source: &syn::ExprWhile) -> Value {
        let (scope, (condition, (body, inner))) =
            self.in_target(&source.label, TargetKind::Loop, |this| {
                let (condition, notes) = (this.expr(&source.cond), this.take_pattern_notes());
                (condition, this.block(&source.body, notes))
            });
        let (label, keyword, test) = (&source.label, &source.while_token, &condition.shadow);
        let shadow = quote!(#label #keyword #test #inner);
        self.value(expr, ExprKind::While { scope, condition: condition.boxed(), body }, shadow)
    }

    pub(super) fn plain_loop(&mut self, expr: &Expr, source: &syn::ExprLoop) -> Value {
        let (label, keyword) = (&source.label, &source.loop_token);
        let (scope, (body, inner)) =
            self.in_target(label, TargetKind::Loop, |this| this.block(&source.body, quote!()));
        self.value(expr, ExprKind::Loop(scope, body), quote!(#label #keyword #inner))
    }

    fn target(&self, label: &Option<Lifetime>) -> Option<&Target> {
        self.jumps.targets.iter().rev().find(|target| match label {
            Some(label) => target.label.as_ref() == Some(label),
            None => target.kind != TargetKind::Block,
        })
    }

    /// Whether the expression is a jump out of the offloaded loop.
    pub(super) fn leaves(&self, expr: &Expr) -> bool {
        !self.jumps.in_function
            && match expr {
                Expr::Break(jump) => {
                    self.target(&jump.label).is_none_or(|to| to.kind == TargetKind::Offloaded)
                }
                Expr::Continue(jump) => self.target(&jump.label).is_none(),
                other => matches!(other, Expr::Return(_)),
            }
    }

    pub(super) fn jump(&mut self, expr: &Expr) -> Value {
        if self.leaves(expr) {
            return self.exit(expr.into(), &[Stmt::Expr(expr.clone(), None)]);
        }
        let mut operand = |value: &Option<Box<Expr>>| match value {
            Some(value) => {
                let value = self.used(value, Use::Read);
                let inner = value.shadow;
                (quote!((#inner)), Some(Box::new(value.node)))
            }
            None => (TokenStream::new(), None),
        };
        let nowhere = "there is no such loop around this in its closure or routine";
        let (kind, shadow) = match expr {
            Expr::Break(syn::ExprBreak { break_token, label, expr: value, .. }) => {
                let (inner, value) = operand(value);
                let Some(to) = self.target(label) else { return self.refuse(expr, nowhere) };
                (ExprKind::Break(to.scope, value), quote!(#break_token #label #inner))
            }
            Expr::Continue(syn::ExprContinue { continue_token, label, .. }) => {
                let Some(to) = self.target(label) else { return self.refuse(expr, nowhere) };
                (ExprKind::Continue(to.scope), quote!(#continue_token #label))
            }
            Expr::Return(syn::ExprReturn { return_token, expr: value, .. }) => {
                let (inner, value) = operand(value);
                (ExprKind::Return(value), quote!(#return_token #inner))
            }
            Expr::Try(attempt) if !self.jumps.in_function => return self.exit_unless_some(attempt),
            Expr::Try(attempt) => return self.attempt(expr, attempt),
            _ => unreachable!("only jumps come here"),
        };
        self.value(expr, kind, shadow)
    }
}

/// How patterns use what they match. An `Option` may hold any struct.
fn matched<'a>(patterns: impl IntoIterator<Item = &'a syn::Pat>) -> Use {
    let is_some =
        |it: &syn::Pat| matches!(it, syn::Pat::TupleStruct(it) if it.path.is_ident("Some"));
    if patterns.into_iter().any(is_some) { Use::Read } else { Use::Value }
}
