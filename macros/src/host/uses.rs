//! Puts a hook before each use that a region's host code makes of the region's variables.
//!
//! A guard keeps a raw pointer to an array from a launch until the next hook, so a use that is
//! missed here would be unsound, while a hook too many only costs a copy. Offloaded loops and swaps
//! have become `Verbatim` by now, and need no hook where they stand as statements.

use super::chain::is_expansion;
use super::mentions::{LookAlikes, identifiers};
use super::{block_of, call, finished, held, later, take};
use crate::arguments::expressions;
use crate::groups::Parenthesise;
use crate::names::{allow_all, hidden, plain, private, unreachable};
use crate::place::{Place, bare};
use crate::scope::{Matching, bound_by, same_hygiene};
use crate::size::{self, Question};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Macro, Pat, Stmt, Token};

#[derive(Clone)]
pub(super) struct Watched {
    pub name: Ident,
    pub hook: Hook,
}

#[derive(Clone)]
pub(super) enum Hook {
    /// Brings the data to the host.
    Guard(Ident),
    /// Runs the loops that a backlog has put off.
    Flush(Ident),
    /// Gives a tracked variable its value.
    Scalar(Ident),
}

pub(super) fn guard(region: &mut Expr, watched: Vec<Watched>, look_alikes: &LookAlikes) {
    if !watched.is_empty() {
        Uses::new(watched, look_alikes).wrap(region);
    }
}

pub(super) fn guard_all(
    statements: &mut Vec<Stmt>,
    watched: Vec<Watched>,
    look_alikes: &LookAlikes,
) {
    Uses::new(watched, look_alikes).statements(statements);
}

struct Uses {
    watched: Vec<Watched>,
    look_alikes: LookAlikes,
    /// The names that the region has declared anew.
    hidden: Vec<Ident>,
    /// For the expression at hand.
    hooks: Vec<TokenStream>,
    /// In a closure, which may run at any time while it borrows its arrays.
    deferred: bool,
    /// In code that cannot be rewritten.
    whole: bool,
    /// In a formula, which looks after its tracked variables.
    in_formula: bool,
    chains: AfterChain,
}

/// A chain, a region or a call in the middle of an expression takes arrays back to the device, after
/// the hooks for the rest of that expression have run. So those run again.
#[derive(Clone)]
enum AfterChain {
    /// The walk is finding out which they are.
    Unknown,
    Hooks(Option<Box<Stmt>>),
    Everything,
}

impl Uses {
    fn new(watched: Vec<Watched>, look_alikes: &LookAlikes) -> Uses {
        let (hidden, hooks, deferred, whole, in_formula) = Default::default();
        let (look_alikes, chains) = (look_alikes.clone(), AfterChain::Everything);
        Uses { watched, look_alikes, hidden, hooks, deferred, whole, in_formula, chains }
    }

    fn tracks(&self) -> bool {
        self.watched.iter().any(|it| matches!(it.hook, Hook::Scalar(_)))
    }

    fn hooks_of(&self, name: &Ident) -> Vec<Hook> {
        let text = plain(name);
        let is_hidden = self.hidden.iter().any(|it| plain(it) == text && same_hygiene(it, name));
        if is_hidden || self.in_formula && self.tracks() {
            return Vec::new();
        }
        self.watched.iter().filter(|it| plain(&it.name) == text).map(|it| it.hook.clone()).collect()
    }

    fn hide(&mut self, pattern: &Pat, matching: Matching) {
        self.hidden.extend(bound_by(pattern, matching));
    }

    fn mention(&mut self, place: &Place) {
        self.mention_by(place, |_| true);
    }

    fn mention_by(&mut self, place: &Place, wanted: impl Fn(&Hook) -> bool) {
        for hook in self.hooks_of(&place.root).into_iter().filter(wanted) {
            let fields = held::fields(place);
            self.hooks.push(match hook {
                // The span gives `OFFLOAD_EXPLAIN` the line that brings the array back.
                Hook::Guard(guard) => {
                    quote::quote_spanned!(place.root.span()=> #guard.settle(#fields);)
                }
                Hook::Flush(backlog) => {
                    let is_number = held::is_number(place);
                    quote!(if !#is_number { #backlog.flush(); })
                }
                Hook::Scalar(tracker) => quote!(#tracker.settle();),
            });
        }
    }

    /// A mention of which no more is known than the name.
    fn mention_all(&mut self, names: impl Fn(&Ident) -> bool) {
        let hooks = self.watched.iter().filter(|it| names(&it.name)).map(|it| match &it.hook {
            Hook::Guard(guard) => quote!(#guard.settle(&[]);),
            Hook::Flush(backlog) => quote!(#backlog.flush();),
            Hook::Scalar(tracker) => quote!(#tracker.settle();),
        });
        self.hooks.extend(hooks);
    }

    fn mention_tokens(&mut self, tokens: TokenStream) {
        let names: Vec<_> = identifiers(tokens).iter().map(plain).collect();
        self.mention_all(|name| names.contains(&plain(name)));
    }

    /// The hooks that `walk` finds, as a statement.
    fn gather(&mut self, walk: impl FnOnce(&mut Self)) -> Option<Stmt> {
        let outer = std::mem::take(&mut self.hooks);
        walk(self);
        let mut hooks = std::mem::replace(&mut self.hooks, outer);
        hooks.dedup_by_key(|hook| hook.to_string());
        let allow = allow_all();
        (!hooks.is_empty()).then(|| finished(quote!(#allow { #(#hooks)* };)))
    }

    fn wrap(&mut self, expr: &mut Expr) {
        if let Some(hooks) = self.gather(|this| this.in_order(expr)) {
            *expr = block_of(vec![hooks, Stmt::Expr(take(expr), None)]);
        }
    }

    /// Follows control flow, so that a branch pays only for its own uses. What has to come before
    /// the whole expression is left in `hooks`.
    fn in_order(&mut self, expr: &mut Expr) {
        let level = self.hidden.len();
        if later::defined(expr).is_some() || later::is_definition(expr) {
            self.in_formula = true;
            self.visit_expr_mut(expr);
            return self.in_formula = false;
        }
        match expr {
            Expr::Verbatim(_) => {}
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Loop(syn::ExprLoop { body: block, .. }) => {
                self.statements(&mut block.stmts);
            }
            Expr::If(choice) => {
                self.in_any_order(&mut choice.cond);
                self.statements(&mut choice.then_branch.stmts);
                self.hidden.truncate(level);
                choice.else_branch.iter_mut().for_each(|(_, rest)| self.wrap(rest));
            }
            Expr::Match(choice) => {
                self.in_any_order(&mut choice.expr);
                for arm in &mut choice.arms {
                    self.hide(&arm.pat, Matching::Perhaps);
                    arm.guard.iter_mut().for_each(|(_, guard)| self.visit_expr_mut(guard));
                    self.wrap(&mut arm.body);
                    self.hidden.truncate(level);
                }
            }
            Expr::ForLoop(host_loop) => {
                self.in_any_order(&mut host_loop.expr);
                self.hide(&host_loop.pat, Matching::Always);
                self.statements(&mut host_loop.body.stmts);
            }
            Expr::While(host_loop) => {
                let hooks = self.gather(|this| this.in_any_order(&mut host_loop.cond));
                self.statements(&mut host_loop.body.stmts);
                if let Some(hooks) = hooks {
                    *expr = hooked_while(take(expr), hooks);
                }
            }
            _ => self.in_any_order(expr),
        }
        self.hidden.truncate(level);
    }

    fn in_any_order(&mut self, expr: &mut Expr) {
        if !holds_chain(expr) {
            return self.visit_expr_mut(expr);
        }
        let (level, outer) =
            (self.hidden.len(), std::mem::replace(&mut self.chains, AfterChain::Unknown));
        let hooks = self.gather(|this| this.visit_expr_mut(&mut expr.clone()));
        self.hidden.truncate(level);
        self.chains = AfterChain::Hooks(hooks.map(Box::new));
        self.visit_expr_mut(expr);
        self.chains = outer;
    }

    fn statements(&mut self, statements: &mut Vec<Stmt>) {
        let level = self.hidden.len();
        for mut statement in std::mem::take(statements) {
            statements.extend(self.gather(|this| match &mut statement {
                Stmt::Item(_) => {}
                Stmt::Expr(expr, _) => this.in_order(expr),
                Stmt::Macro(call) => this.visit_macro_mut(&mut call.mac),
                Stmt::Local(local) => this.declaration(local, Self::in_order),
            }));
            statements.push(statement);
        }
        self.hidden.truncate(level);
    }

    fn declaration(&mut self, local: &mut syn::Local, walk: fn(&mut Self, &mut Expr)) {
        let mut matching = Matching::Always;
        if let Some(init) = &mut local.init {
            walk(self, &mut init.expr);
            if let Some((_, otherwise)) = &mut init.diverge {
                walk(self, otherwise);
                matching = Matching::Perhaps;
            }
        }
        self.hide(&local.pat, matching);
    }

    /// `a[i]` needs only that range, which is known once `i` is.
    fn touch(&mut self, access: &mut syn::ExprIndex) -> bool {
        let Some(place) = Place::of(&access.expr).filter(|_| !self.deferred && !self.whole) else {
            return false;
        };
        let [Hook::Guard(guard)] = &self.hooks_of(&place.root)[..] else { return false };
        self.visit_expr_mut(&mut access.index);
        let mut call: syn::ExprMethodCall =
            syn::parse_quote_spanned!(place.root.span()=> #guard.touch());
        let (fields, allow) = (held::fields(&place), allow_all());
        let fields =
            block_of(vec![finished(quote!(#allow let fields: &[&'static str] = #fields; fields))]);
        call.args.extend([fields, take(&mut access.index)]);
        *access.index = Expr::MethodCall(call);
        true
    }

    /// A call settles for itself the places that it passes, unless its callee takes them over. Such
    /// a callee may take them back to a device, as a chain does.
    fn call(&mut self, call: &mut Expr, end: &mut Vec<Stmt>) {
        for argument in call::arguments(call) {
            let Some(call::Lent { place, operands, .. }) = call::Lent::of(argument) else {
                self.visit_expr_mut(argument);
                continue;
            };
            self.mention_by(&place, |hook| !matches!(hook, Hook::Guard(_)));
            for operand in operands {
                match call::slicing(operand, &self.look_alikes) {
                    Some(bounds) => self.mention_tokens(bounds),
                    None => self.visit_expr_mut(operand),
                }
            }
        }
        end.extend(match self.chains.clone() {
            AfterChain::Unknown => None,
            AfterChain::Hooks(hooks) => hooks.map(|hooks| *hooks),
            AfterChain::Everything => self.gather(|this| this.mention_all(|_| true)),
        });
    }

    /// The standard `a.len()` and its like need no element.
    fn measure(&mut self, call: &syn::ExprMethodCall) -> bool {
        let is_size = size::is_named_so(call) && !self.deferred;
        let Some(place) = Place::of(&call.receiver).filter(|_| is_size) else { return false };
        let Some(otherwise) = self.gather(|this| this.mention(&place)) else { return true };
        let fields = held::fields(&place);
        let measures = self.hooks_of(&place.root).into_iter().filter_map(|hook| match hook {
            Hook::Guard(guard) => Some(quote!(#guard.settle_len(#fields);)),
            Hook::Flush(_) | Hook::Scalar(_) => None,
        });
        let slots @ [receiver, outer, inner, closure] =
            &["receiver", "outer", "inner", "call"].map(hidden);
        let Question { shadow, answer } =
            size::ask(&call.method, receiver, &[outer.clone(), inner.clone()]);
        let (private, method) = (private(), &call.method);
        let shadow = unreachable(quote! {
            #private::see(#receiver, &#place);
            #private::note(#closure, || { #place.#method(); });
            #shadow
        });
        self.hooks.push(quote!({
            use #private::probes::*;
            #(let #slots = #private::Slot::NEW;)*
            #shadow
            if #private::size::only_measures(#answer, #closure) { #(#measures)* } else { #otherwise }
        }));
        true
    }
}

/// Finds every use in an expression whose parts run in no order that is worth following.
impl VisitMut for Uses {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(place) = Place::of(expr) {
            return self.mention(&place);
        }
        if let Some((call, end)) = call::expanded(expr) {
            return self.call(call, end);
        }
        if let Some(value) = later::defined(expr) {
            return self.visit_expr_mut(value);
        }
        // The rest of the expression has had its hooks, and the variable may now be pending again.
        if !self.in_formula && self.tracks() && later::is_definition(expr) {
            visit_mut::visit_expr_mut(self, expr);
            return *expr = followed_by(take(expr), self.gather(|this| this.mention_all(|_| true)));
        }
        let (level, deferred) = (self.hidden.len(), self.deferred);
        match expr {
            Expr::Index(access) => {
                if !self.touch(access) {
                    visit_mut::visit_expr_index_mut(self, access);
                }
            }
            Expr::MethodCall(call) if self.measure(call) => {}
            Expr::Block(_)
                if !deferred
                    && is_expansion(expr)
                    && !matches!(self.chains, AfterChain::Everything) =>
            {
                if let AfterChain::Hooks(hooks) = self.chains.clone() {
                    self.wrap(expr);
                    *expr = followed_by(take(expr), hooks.map(|hooks| *hooks));
                }
            }
            // Host code after it, in the same expression, has already had its hooks.
            Expr::Verbatim(launch) => {
                self.mention_tokens(launch.clone());
                if !deferred {
                    *expr = followed_by(take(expr), self.gather(|this| this.mention_all(|_| true)));
                }
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                return self.hide(&test.pat, Matching::Perhaps);
            }
            Expr::Binary(_) => return visit_mut::visit_expr_mut(self, expr),
            Expr::If(choice) => {
                self.visit_expr_mut(&mut choice.cond);
                self.visit_block_mut(&mut choice.then_branch);
                self.hidden.truncate(level);
                choice.else_branch.iter_mut().for_each(|(_, rest)| self.visit_expr_mut(rest));
            }
            Expr::ForLoop(host_loop) => {
                self.visit_expr_mut(&mut host_loop.expr);
                self.hide(&host_loop.pat, Matching::Always);
                self.visit_block_mut(&mut host_loop.body);
            }
            Expr::Closure(closure) => {
                self.deferred = true;
                closure.inputs.iter().for_each(|input| self.hide(input, Matching::Always));
                self.visit_expr_mut(&mut closure.body);
            }
            Expr::Async(_) | Expr::Unsafe(_) => {
                if matches!(expr, Expr::Unsafe(_)) {
                    self.mention_all(|_| true);
                }
                self.deferred |= matches!(expr, Expr::Async(_));
                visit_mut::visit_expr_mut(self, expr);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        self.hidden.truncate(level);
        self.deferred = deferred;
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let level = self.hidden.len();
        visit_mut::visit_block_mut(self, block);
        self.hidden.truncate(level);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.declaration(local, Self::visit_expr_mut);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let level = self.hidden.len();
        self.hide(&arm.pat, Matching::Perhaps);
        visit_mut::visit_arm_mut(self, arm);
        self.hidden.truncate(level);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        let name = self.look_alikes.standard(call).filter(|_| !self.look_alikes.may_wait(call));
        let Some(name) = name else { return self.mention_all(|_| true) };
        // These show their arguments as text, or take a pattern.
        let verbatim = ["assert", "debug_assert", "dbg", "stringify", "matches", "cfg"]
            .iter()
            .any(|it| name == it);
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        let Some(mut arguments) = arguments.ok().filter(|_| !verbatim) else {
            return self.opaque_arguments(call);
        };
        for argument in &mut arguments {
            Parenthesise.visit_expr_mut(argument);
            match argument {
                _ if is_literal(argument) => self.mention_tokens(argument.to_token_stream()),
                // A named argument.
                Expr::Assign(pair) if Place::of(&pair.left).is_some() => {
                    self.visit_expr_mut(&mut pair.left.clone());
                    self.visit_expr_mut(&mut pair.right);
                }
                _ => self.visit_expr_mut(argument),
            }
        }
        call.tokens = arguments.into_token_stream();
    }
}

impl Uses {
    /// Arguments that must stay as they are written: any `a[i]` in them uses all of `a`.
    fn opaque_arguments(&mut self, call: &Macro) {
        let Some(arguments) = expressions(call) else { return self.mention_all(|_| true) };
        let whole = std::mem::replace(&mut self.whole, true);
        for mut argument in arguments {
            match is_literal(&argument) {
                true => self.mention_tokens(argument.to_token_stream()),
                false => self.visit_expr_mut(&mut argument),
            }
        }
        self.whole = whole;
    }
}

/// The value of `expr`, once `hooks` have run after it.
fn followed_by(expr: Expr, hooks: Option<Stmt>) -> Expr {
    let Some(hooks) = hooks else { return expr };
    let (mut kept, value): (Stmt, _) = (syn::parse_quote!(let _ = ();), hidden("hooked"));
    // It stays a tree, since a region further out has its own hooks to add.
    if let Stmt::Local(syn::Local { pat, init: Some(init), .. }) = &mut kept {
        (*pat, *init.expr) = (syn::parse_quote!(#value), expr);
    }
    block_of(vec![kept, hooks, Stmt::Expr(syn::parse_quote!(#value), None)])
}

fn holds_chain(expr: &Expr) -> bool {
    crate::search::in_expr(expr, |it| is_expansion(it) || call::is_expanded(it))
}

/// A format string may name variables, also where `macro_rules!` has handed it on.
fn is_literal(argument: &Expr) -> bool {
    matches!(bare(argument), Expr::Lit(_))
}

/// `while` with hooks before each test. A `let` in the condition cannot go inside a block.
fn hooked_while(expr: Expr, hooks: Stmt) -> Expr {
    let Expr::While(mut host_loop) = expr else { unreachable!("only a `while` comes here") };
    if !binds(&host_loop.cond) {
        *host_loop.cond = block_of(vec![hooks, Stmt::Expr(take(&mut host_loop.cond), None)]);
        return Expr::While(host_loop);
    }
    let mut test: syn::ExprIf = syn::parse_quote!(if true {
    } else {
        break;
    });
    (test.cond, test.then_branch) = (host_loop.cond, host_loop.body);
    let mut repeat: syn::ExprLoop = syn::parse_quote!(loop {});
    (repeat.attrs, repeat.label) = (host_loop.attrs, host_loop.label);
    repeat.body.stmts = vec![hooks, Stmt::Expr(Expr::If(test), None)];
    Expr::Loop(repeat)
}

fn binds(condition: &Expr) -> bool {
    match condition {
        Expr::Binary(both) => binds(&both.left) || binds(&both.right),
        other => matches!(other, Expr::Let(_)),
    }
}
