//! Data regions. A region has a guard for each outer variable that its loops use.

use super::uses::{self, Hook, Watched};
use super::{Host, block_of, finished, held, suspension, take};
use crate::attributes::is_directive;
use crate::directive::{Data, Directive, Word};
use crate::extent::Extent;
use crate::format::source_text;
use crate::lower::{Section, Usage};
use crate::names::{Private, allow_all, hidden, numbered, optional, private, unreachable};
use crate::place::Place;
use crate::scope::{Meaning, Variable};
use offload_compiler::syntax::DataKind;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use std::collections::BTreeMap;
use syn::{Expr, RangeLimits, Stmt, parse_quote};

pub(super) struct Region {
    /// The last variable that is declared outside it.
    last_outer: Variable,
    /// Without guards, its clauses only check.
    holds: bool,
    /// The outer variables that its loops use. A region around it may hold them already.
    used: BTreeMap<Variable, Ident>,
    pub clauses: Vec<Usage>,
    time_block: Option<Ident>,
}

impl Region {
    fn encloses(&self, variable: Variable) -> bool {
        variable <= self.last_outer
    }
}

impl Host<'_> {
    /// An expression under `#[offload(data)]`.
    pub(super) fn data_region(&mut self, expr: &mut Expr, directive: &Directive) {
        let is_loop = matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_));
        if !is_loop && !matches!(expr, Expr::Block(_)) {
            self.errors
                .at(directive.at, "`data` goes on a block or a loop: put braces around this");
            return self.descend(expr);
        }
        let mut allowed = [&Word::MOVEMENTS[..], &[Word::Data]].concat();
        allowed.extend(is_loop.then_some(Word::TimeBlock));
        directive.allow_only(
            &allowed,
            if is_loop { "a `data` loop" } else { "a `data` block" },
            self.errors,
        );
        self.found += 1;
        self.region(expr, directive, true, Self::descend);
    }

    pub(super) fn region(
        &mut self,
        expr: &mut Expr,
        directive: &Directive,
        holds: bool,
        walk: impl FnOnce(&mut Self, &mut Expr),
    ) {
        let (level, last_outer) = (self.scope.level(), Variable(self.variables));
        if self.regions.is_empty() {
            suspension::forbid(expr, self.errors);
        }
        let (mut statements, clauses) = self.enter_clauses(directive);
        let time_block =
            directive.has(Word::TimeBlock).then(|| numbered("steps", self.variable().0));
        if time_block.is_some() {
            self.check_steps(expr);
        }
        self.regions.push(Region { last_outer, holds, used: BTreeMap::new(), clauses, time_block });
        let found = self.found;
        walk(self, expr);
        let region = self.regions.pop().expect("pushed above");
        self.scope.leave(level);
        let is_own = |variable: Variable| holds && self.holder(variable).is_none();
        let own: BTreeMap<_, _> =
            region.used.iter().filter(|(variable, _)| is_own(**variable)).collect();
        let watch = |name: &Ident, hook| Watched { name: name.clone(), hook };
        // The steps run before any of their arrays goes to the host, so these hooks come first.
        if let Some(steps) = &region.time_block {
            let flush = |name| watch(name, Hook::Flush(steps.clone()));
            uses::guard(expr, region.used.values().map(flush).collect(), &self.look_alikes);
        }
        // The function's own pass puts in the hooks of parameters.
        let watched = own.iter().filter(|(variable, _)| !self.is_parameter(***variable));
        uses::guard(
            expr,
            watched.map(|(it, name)| watch(name, Hook::Guard(held::guard(**it)))).collect(),
            &self.look_alikes,
        );
        statements.insert(0, finished(TokenStream::new()));
        let hold = |(&&variable, name): (&&Variable, &&Ident)| {
            held::hold(variable, name, self.is_parameter(variable))
        };
        statements.extend(own.iter().map(hold).map(finished));
        statements.extend((self.found == found).then(|| watch_idleness(directive)));
        for Usage { clause, meaning, .. } in
            region.clauses.iter().filter(|it| it.clause.kind == DataKind::Create)
        {
            let variable = meaning.variable().filter(|variable| own.contains_key(variable));
            statements.extend(variable.map(|variable| scratch(variable, &clause.operand)));
        }
        statements
            .extend(region.time_block.iter().map(|steps| count_steps(expr, steps, directive)));
        statements.push(Stmt::Expr(take(expr), None));
        *expr = block_of(statements);
    }

    /// The statements that evaluate sections and check operands, and the clauses for the loops.
    pub(super) fn enter_clauses(&mut self, directive: &Directive) -> (Vec<Stmt>, Vec<Usage>) {
        let (mut statements, mut clauses) = (Vec::new(), Vec::new());
        let mut checks = TokenStream::new();
        for clause in &directive.data {
            let (operand, meaning) = (&clause.operand, self.scope.meaning(&clause.operand.root));
            let enclosed = |variable| self.regions.iter().any(|region| region.encloses(variable));
            let (at, needs_proof) =
                (operand.root.span(), !meaning.variable().is_some_and(enclosed));
            let private = Private(at);
            checks.extend(match clause.kind {
                DataKind::Present if needs_proof => {
                    quote_spanned!(at=> #private::present(#private::Probe::of(&#operand));)
                }
                _ => quote!(&#operand;),
            });
            let section = self.section(clause, &mut statements);
            clauses.push(Usage { clause: clause.clone(), meaning, section, fresh: true });
        }
        if !checks.is_empty() {
            statements.push(finished(unreachable(checks)));
        }
        (statements, clauses)
    }

    fn section(&mut self, clause: &Data, statements: &mut Vec<Stmt>) -> Option<Section> {
        let range = clause.section.as_ref()?;
        let mut end = |value: &Option<Box<Expr>>, open: Expr, beyond: usize| {
            let value = value.as_deref().unwrap_or(&open);
            let (name, allow) = (self.temporary(source_text(value)), allow_all());
            statements
                .push(parse_quote!(#allow let #name = usize::saturating_add(#value, #beyond);));
            name
        };
        let inclusive = matches!(range.limits, RangeLimits::Closed(_));
        Some((
            end(&range.start, parse_quote!(0), 0),
            end(&range.end, parse_quote!(usize::MAX), inclusive.into()),
        ))
    }

    /// The outermost region that can hold a variable.
    fn holder(&self, variable: Variable) -> Option<&Region> {
        self.regions.iter().find(|region| region.holds && region.encloses(variable))
    }

    /// Has the regions hold a place, if one can, and gives its name there.
    pub(super) fn held_name(&mut self, meaning: Meaning, place: &Place) -> Option<TokenStream> {
        let variable = meaning.variable().filter(|variable| !self.texts.contains_key(variable))?;
        for region in self.regions.iter_mut().filter(|region| region.encloses(variable)) {
            region.used.entry(variable).or_insert_with(|| place.root.clone());
        }
        let is_held = self.holder(variable).is_some() || self.is_parameter(variable);
        is_held.then(|| held::name(variable, meaning, place))
    }

    /// Whether the place's address matters to whatever holds it.
    pub(super) fn needs_address(&self, meaning: Meaning, place: &Place) -> bool {
        !place.fields.is_empty() || meaning.variable().is_some_and(|it| self.holder(it).is_some())
    }

    /// The argument that tells a launch or a swap which steps it belongs to.
    pub(super) fn time_block(&self) -> TokenStream {
        optional(self.steps().map(|steps| quote!(&#steps)))
    }

    /// The backlog of the `time_block` loop that this code is a step of.
    pub(super) fn steps(&self) -> Option<&Ident> {
        self.regions.last()?.time_block.as_ref()
    }

    fn check_steps(&mut self, expr: &mut Expr) {
        for statement in body(expr).into_iter().flatten() {
            let at = match &*statement {
                Stmt::Item(_) => continue,
                Stmt::Local(local)
                    if !local.attrs.iter().any(is_directive)
                        && local
                            .init
                            .as_ref()
                            .is_some_and(|it| super::mentions::is_simple(&it.expr)) =>
                {
                    continue;
                }
                Stmt::Expr(swap, _) if super::swap::is_swap(swap) => continue,
                it if super::arithmetic::is_statement(it) || self.offloads(it) => continue,
                Stmt::Expr(Expr::ForLoop(step), _) => step.for_token.span.into(),
                Stmt::Expr(other, _) => Extent::from(other),
                other => Extent::of(other),
            };
            let message = "under `time_block` a step holds only offloaded loops, swaps, and `let`s and \
                           assignments of scalars: move this to a loop around it";
            self.errors.at(at, message);
        }
    }
}

fn body(expr: &mut Expr) -> Option<&mut Vec<Stmt>> {
    match expr {
        Expr::ForLoop(syn::ExprForLoop { body, .. })
        | Expr::While(syn::ExprWhile { body, .. })
        | Expr::Loop(syn::ExprLoop { body, .. }) => Some(&mut body.stmts),
        // Hooks for the header may stand before the loop.
        Expr::Block(block) => match block.block.stmts.last_mut()? {
            Stmt::Expr(inner, _) => body(inner),
            _ => None,
        },
        _ => None,
    }
}

/// For a region that can only hold arrays through its calls.
fn watch_idleness(directive: &Directive) -> Stmt {
    let (private, allow, idle) = (private(), allow_all(), hidden("idle"));
    let site = quote_spanned!(directive.at.first=> ::core::file!(), ::core::line!());
    finished(quote! {
        #allow let #idle = {
            static __OFFLOAD_WARNED: ::core::sync::atomic::AtomicBool = ::core::sync::atomic::AtomicBool::new(false);
            #private::Idle::watch(&__OFFLOAD_WARNED, #site)
        };
    })
}

fn scratch(variable: Variable, place: &Place) -> Stmt {
    let (private, allow, guard, names) =
        (private(), allow_all(), held::guard(variable), place.field_names());
    finished(quote! {
        #allow {
            use #private::probes::*;
            #guard.scratch(&[#(#names),*], (&&#private::Probe::of(&#place)).__referent(&#place));
        };
    })
}

/// Ends each step of the loop, and gives the statement that starts the counting.
fn count_steps(expr: &mut Expr, steps: &Ident, directive: &Directive) -> Stmt {
    if let Some(statements) = body(expr) {
        if let Some(Stmt::Expr(_, semicolon)) = statements.last_mut() {
            semicolon.get_or_insert_default();
        }
        statements.push(finished(quote!(#steps.end_step();)));
    }
    let depth = optional(directive.depth.as_ref());
    let site = quote_spanned!(directive.at.first=> ::core::file!(), ::core::line!());
    let private = private();
    let value = hidden("depth");
    // The user's expression stays out of the `unsafe` block, and in sight of the hooks.
    let mut start: syn::ExprMatch = parse_quote!(match #depth { #value => () });
    *start.arms[0].body = Expr::Verbatim(quote! {
        // SAFETY: it stays here, and every use of the region's variables has its hook.
        unsafe { #private::Backlog::of_steps(#value, #site) }
    });
    let mut statement: Stmt = parse_quote!(let #steps = (););
    if let Stmt::Local(syn::Local { init: Some(init), .. }) = &mut statement {
        *init.expr = Expr::Match(start);
    }
    statement
}
