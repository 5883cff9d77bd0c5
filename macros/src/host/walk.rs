//! Walks the host's code in the order of its scopes, and acts on each directive.

use super::chain::Chains;
use super::{Host, mentions};
use crate::attributes::{leading, leading_mut};
use crate::chain;
use crate::directive::{Directive, Word};
use crate::errors::Errors;
use crate::names::is_capitalised;
use crate::scope::{Matching, Meaning, bound_by, macros_in};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, Pat, Stmt};

impl Host<'_> {
    pub(super) fn declare_pattern(&mut self, pattern: &Pat, matching: Matching) {
        bound_by(pattern, matching).iter().for_each(|name| _ = self.declare(name));
        macros_in(pattern).into_iter().for_each(|call| self.declaring_macro(call));
    }

    pub(super) fn statements(&mut self, statements: &mut Vec<Stmt>) {
        self.statements_then(statements, |_| None);
    }

    /// `last` may add a statement, in the scope of all the others.
    pub(super) fn statements_then(
        &mut self,
        statements: &mut Vec<Stmt>,
        last: impl FnOnce(&mut Self) -> Option<Stmt>,
    ) {
        let level = self.scope.level();
        self.scope.bind_items(statements);
        let by_default = self.offloads_chains();
        chain::inline_named(statements, |statement| {
            let attributes = match statement {
                Stmt::Local(local) => &local.attrs,
                Stmt::Expr(expr, _) => leading(expr),
                _ => &[],
            };
            Directive::read(attributes, &mut Errors::default()).map_or(by_default, |it| it.marks())
        });
        let mut runs = self.runs(statements);
        // What stands for each statement, the closure that it defines, and the variables that it tracks.
        let mut expanded = Vec::new();
        for (position, statement) in std::mem::take(statements).into_iter().enumerate() {
            let (mut closure, mut tracked) = (None, Vec::new());
            let mut walk = |this: &mut Self, statement| {
                let group;
                (group, tracked) =
                    this.tracking_declaration(statement, |this, it| closure = this.statement(it));
                group
            };
            let group = match runs.iter_mut().find(|run| run.statements.contains(&position)) {
                Some(run) => self.in_run((run, position), statement, walk),
                None => walk(self, statement),
            };
            expanded.push((group, closure, tracked));
        }
        statements.extend(last(self));
        for (mut group, closure, tracked) in expanded.into_iter().rev() {
            closure.inspect(|&closure| self.expand_closure(closure, &mut group));
            self.hook_tracked(statements, tracked);
            statements.splice(0..0, group);
        }
        self.scope.leave(level);
    }

    pub(super) fn offloads_chains(&self) -> bool {
        matches!(self.chains, Chains::Offloaded(_))
    }

    /// Returns what [`Self::declaration`] does.
    fn statement(&mut self, statement: &mut Stmt) -> Option<crate::scope::Variable> {
        match statement {
            Stmt::Item(_) => {}
            Stmt::Expr(expr, _) => self.visit_expr_mut(expr),
            Stmt::Macro(call) => {
                self.refuse_directive(&mut call.attrs);
                self.declaring_macro(&call.mac);
            }
            Stmt::Local(local) => return self.declaration(local),
        }
        None
    }

    /// Returns the variable, if it holds a closure that a loop could call.
    fn declaration(&mut self, local: &mut syn::Local) -> Option<crate::scope::Variable> {
        let has_chain = local.init.as_ref().is_some_and(|init| chain::occurs_in(&init.expr));
        let directive = has_chain.then(|| Directive::take(&mut local.attrs, self.errors)).flatten();
        self.refuse_directive(&mut local.attrs);
        let closure = self.define_closure(local);
        let mut matching = Matching::Always;
        if let Some(init) = &mut local.init {
            match directive {
                Some(it) => self.with_chains(it, |this| this.visit_expr_mut(&mut init.expr)),
                None => self.visit_expr_mut(&mut init.expr),
            }
            if let Some((_, otherwise)) = &mut init.diverge {
                self.visit_expr_mut(otherwise);
                matching = Matching::Perhaps;
            }
        }
        match &closure {
            Some((name, variable)) => self.scope.bind(name, Meaning::Closure(*variable)),
            None => {
                let before = self.variables;
                self.declare_pattern(&local.pat, matching);
                let declared = (before + 1..=self.variables).map(crate::scope::Variable);
                self.unset.extend(declared.filter(|_| local.init.is_none()));
            }
        }
        closure.map(|(_, variable)| variable)
    }

    /// A macro may declare any name that it is given.
    fn declaring_macro(&mut self, call: &syn::Macro) {
        if self.look_alikes.standard(call).is_some() {
            return;
        }
        for name in mentions::identifiers(call.tokens.clone()) {
            let variable = match self.scope.meaning(&name) {
                Meaning::Variable(known) => known,
                Meaning::Item if !is_capitalised(&name) => self.variable(),
                _ => continue,
            };
            self.scope.bind(&name, Meaning::Perhaps(variable));
        }
    }

    fn refuse_directive(&mut self, attributes: &mut Vec<Attribute>) {
        if let Some(directive) = Directive::take(attributes, self.errors) {
            self.errors.at(
                directive.at,
                "a directive goes on a `for` loop or on a statement with an iterator chain, or is \
                 `data` on a block or a loop",
            );
        }
    }

    fn directed(&mut self, expr: &mut Expr, directive: Directive) {
        let is_for = matches!(expr, Expr::ForLoop(_));
        if directive.has(Word::Data) {
            self.data_region(expr, &directive);
        } else if directive.has(Word::Routine) && matches!(expr, Expr::Closure(_)) {
            self.mark_closure(expr, &directive);
        } else if is_for && directive.marks() {
            let allowed = [&Word::MOVEMENTS[..], &Word::LOOP].concat();
            directive.allow_only(&allowed, "an offloaded loop", self.errors);
            self.offload(expr, &directive);
        } else if is_for {
            directive.allow_only(&[Word::Seq], "a loop that runs on the host", self.errors);
            self.descend(expr);
        } else if concerns_chains(expr, &directive) {
            self.with_chains(directive, |this| this.visit_expr_mut(expr));
        } else {
            self.misplaced(expr, &directive);
            self.descend(expr);
        }
    }

    fn misplaced(&mut self, expr: &Expr, directive: &Directive) {
        if directive.has(Word::Atomic) {
            directive.allow_only(&[], "the host's code", self.errors);
        } else if matches!(expr, Expr::While(_) | Expr::Loop(_) | Expr::Block(_)) {
            let message = "only a `for` loop can be offloaded; to keep arrays on the device for the \
                           loops in here, write `#[offload(data)]`";
            self.errors.at(directive.at, message);
        } else {
            let message =
                "only a `for` loop or an iterator chain can be offloaded: write this as one";
            self.errors.at(directive.at, message);
        }
    }

    /// Walks into an expression that is not itself offloaded.
    pub(super) fn descend(&mut self, expr: &mut Expr) {
        let level = self.scope.level();
        match expr {
            Expr::ForLoop(host_loop) => {
                self.visit_expr_mut(&mut host_loop.expr);
                self.declare_pattern(&host_loop.pat, Matching::Always);
                self.statements(&mut host_loop.body.stmts);
            }
            Expr::If(choice) => {
                self.visit_expr_mut(&mut choice.cond);
                self.statements(&mut choice.then_branch.stmts);
                self.scope.leave(level);
                choice.else_branch.iter_mut().for_each(|(_, rest)| self.visit_expr_mut(rest));
            }
            Expr::Let(test) => {
                self.visit_expr_mut(&mut test.expr);
                // Its names stay for the rest of the condition, and for the block.
                return self.declare_pattern(&test.pat, Matching::Perhaps);
            }
            Expr::Binary(_) => return visit_mut::visit_expr_mut(self, expr),
            Expr::Closure(closure) => {
                closure
                    .inputs
                    .iter()
                    .for_each(|input| self.declare_pattern(input, Matching::Always));
                self.apart(|this| this.visit_expr_mut(&mut closure.body));
            }
            Expr::Async(block) => self.apart(|this| this.statements(&mut block.block.stmts)),
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        self.scope.leave(level);
    }

    /// Code that runs at some other time belongs to no region around it.
    fn apart(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = (std::mem::take(&mut self.regions), self.in_closure);
        let chains = std::mem::replace(&mut self.chains, Chains::Kept);
        let parameters = std::mem::take(&mut self.parameters);
        let tracking = std::mem::take(&mut self.tracking);
        self.in_closure = true;
        walk(self);
        self.tracking = tracking;
        self.parameters = parameters;
        self.chains = chains;
        (self.regions, self.in_closure) = outer;
    }
}

/// Whether a directive on something other than a `for` is for the chains in it.
pub(super) fn concerns_chains(expr: &Expr, directive: &Directive) -> bool {
    let is_compound = matches!(expr, Expr::While(_) | Expr::Loop(_) | Expr::Block(_));
    (directive.has(Word::Seq) || directive.marks() && !is_compound) && chain::occurs_in(expr)
}

impl VisitMut for Host<'_> {
    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        self.statements(&mut block.stmts);
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.refuse_directive(&mut arm.attrs);
        let level = self.scope.level();
        self.declare_pattern(&arm.pat, Matching::Perhaps);
        arm.guard.iter_mut().for_each(|(_, guard)| self.visit_expr_mut(guard));
        self.visit_expr_mut(&mut arm.body);
        self.scope.leave(level);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(directive) = leading_mut(expr).and_then(|it| Directive::take(it, self.errors)) {
            return self.directed(expr, directive);
        }
        if matches!(expr, Expr::ForLoop(_))
            && !self.in_closure
            && let Some(directive) = self.unmarked.clone()
        {
            self.offload(expr, &directive.without_data());
        } else if !self.offload_chain(expr)
            && !self.expand_swap(expr)
            && !self.track_assignment(expr)
        {
            self.descend(expr);
            self.expand_call(expr);
        }
    }
}
