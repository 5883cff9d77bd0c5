//! Runs of loops with nothing but arithmetic between them, which share a backlog so that they can fuse.

use super::uses::{self, Hook, Watched};
use super::{Host, arithmetic, finished, held, identifiers};
use crate::attributes::leading;
use crate::chain::Consumer;
use crate::directive::Directive;
use crate::errors::Errors;
use crate::lower::Captured;
use crate::names::{allow_unused, numbered, private};
use crate::scope::Variable;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use std::ops::RangeInclusive;
use syn::Stmt;

/// Some statements of a block, from a loop to a loop.
pub(super) struct Run {
    pub statements: RangeInclusive<usize>,
    reduces: bool,
    /// The last variable that is declared before it, once the walk is there.
    last_outer: Variable,
}

/// A loop's place in a run.
pub(super) struct Turn {
    backlog: Ident,
    last_outer: Variable,
    is_first: bool,
    is_last: bool,
}

impl Host<'_> {
    /// What ends the statement's chain, if it is all one offloaded chain or the `let` of one.
    pub(super) fn consumer(&self, statement: &Stmt) -> Option<Consumer> {
        let (attributes, expr) = match statement {
            Stmt::Local(local) => (&local.attrs[..], arithmetic::declaration(local)?.1),
            Stmt::Expr(expr, _) => (leading(expr), expr),
            _ => return None,
        };
        let directive = Directive::read(attributes, &mut Errors::default());
        Consumer::of(expr).filter(|_| directive.map_or(self.offloads_chains(), |it| it.marks()))
    }

    /// `None` if the statement is no loop.
    fn reduces(&self, statement: &Stmt) -> Option<bool> {
        let has_clause = |expr| {
            let own = Directive::read(leading(expr), &mut Errors::default());
            own.as_ref().or(self.unmarked.as_ref()).is_some_and(|it| !it.reductions.is_empty())
        };
        match (statement, self.consumer(statement)) {
            (Stmt::Expr(each, _), _) if self.offloads(statement) => Some(has_clause(each)),
            (Stmt::Expr(chain, _), Some(Consumer::ForEach)) => Some(has_clause(chain)),
            (Stmt::Local(_), Some(Consumer::Sum)) => Some(true),
            _ => None,
        }
    }

    /// A future may be forgotten, and its backlog with it. Steps have a backlog of their own.
    pub(super) fn runs(&self, statements: &[Stmt]) -> Vec<Run> {
        if self.in_closure || self.is_async || self.steps().is_some() {
            return Vec::new();
        }
        let (mut runs, mut is_open) = (Vec::<Run>::new(), false);
        for (at, statement) in statements.iter().enumerate() {
            let Some(reduces) = self.reduces(statement) else {
                is_open &= arithmetic::is_statement(statement);
                continue;
            };
            let earlier = if is_open { runs.pop() } else { None };
            let (start, before) =
                earlier.map_or((at, false), |it| (*it.statements.start(), it.reduces));
            runs.push(Run {
                statements: start..=at,
                reduces: before || reduces,
                last_outer: Variable(0),
            });
            is_open = true;
        }
        runs.retain(|run| run.statements.start() < run.statements.end());
        runs
    }

    /// Has `walk` expand the statement at `position` of a run, and gives all that stands for it.
    pub(super) fn in_run(
        &mut self,
        (run, position): (&mut Run, usize),
        statement: Stmt,
        walk: impl FnOnce(&mut Self, Stmt) -> Vec<Stmt>,
    ) -> Vec<Stmt> {
        let (is_first, is_last) =
            (position == *run.statements.start(), position == *run.statements.end());
        if is_first {
            run.last_outer = self.variable();
        }
        let backlog = numbered("backlog", run.last_outer.0);
        // Any variable may lead to the loops' arrays, or own them. A macro may use ones that it hides.
        let mut names = identifiers(statement.to_token_stream());
        names.retain(|name| self.scope.meaning(name).variable().is_some());
        names.sort();
        names.dedup();
        names.push(backlog.clone());
        let turn = Turn { backlog: backlog.clone(), last_outer: run.last_outer, is_first, is_last };
        self.turn = self.reduces(&statement).map(|_| turn);
        let mut statements = walk(self, statement);
        self.turn = None;
        if is_first {
            let (private, allow, reduces) = (private(), allow_unused(), run.reduces);
            let opening = quote! {
                // SAFETY: it stays here, and has its hooks up to its last loop, which flushes it.
                #allow let #backlog = unsafe { #private::Backlog::of_neighbours(#reduces) };
            };
            statements.insert(0, finished(opening));
        } else {
            let watch = |name| Watched { name, hook: Hook::Flush(backlog.clone()) };
            uses::guard_all(
                &mut statements,
                names.into_iter().map(watch).collect(),
                &self.look_alikes,
            );
        }
        statements
    }

    /// What comes before a launch, and the fields of its setting that concern a backlog.
    pub(super) fn take_turn(&mut self, captured: &[Captured]) -> (TokenStream, TokenStream) {
        let Some(Turn { backlog, last_outer, is_first, is_last }) = self.turn.take() else {
            let (steps, may_wait) = (self.time_block(), self.steps().is_some());
            return (TokenStream::new(), quote!(backlog: #steps, may_wait: #may_wait));
        };
        // A `Deref` of the user's may look at an array on the way to a field.
        let owned = captured.iter().filter(|it| !is_first && !it.place.fields.is_empty());
        let mut owned: Vec<_> = owned.map(|it| held::has_own_fields(&it.place)).collect();
        owned.dedup_by_key(|test| test.to_string());
        let allow = allow_unused();
        let before =
            (!owned.is_empty()).then(|| quote!(#allow if !(#(#owned)&&*) { #backlog.flush(); };));
        let younger =
            captured.iter().filter(|it| it.meaning.variable().is_some_and(|it| it > last_outer));
        let numbers = younger.map(|it| held::is_number(&it.place));
        let may_wait = if is_last { quote!(false) } else { quote!(true #(&& #numbers)*) };
        let backlog = quote!(::core::option::Option::Some(&#backlog));
        (before.unwrap_or_default(), quote!(backlog: #backlog, may_wait: #may_wait))
    }
}
