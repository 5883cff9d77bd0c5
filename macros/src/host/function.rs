//! The directive on a function: which loops it offloads, and where its clauses go.

use super::chain::Chains;
use super::later::Tracking;
use super::mentions::LookAlikes;
use super::walk::concerns_chains;
use super::{Host, block_of};
use crate::attributes::leading;
use crate::chain;
use crate::directive::{Directive, Word};
use crate::errors::Errors;
use crate::names::plain;
use crate::scope::{Matching, Meaning, Scope, bound_by};
use proc_macro2::{Ident, TokenStream};
use syn::visit::{self, Visit};
use syn::{Expr, ItemFn, Stmt};

/// Rewrites the function, and gives the items that go beside it.
pub fn expand(function: &mut ItemFn, directive: Directive, errors: &mut Errors) -> TokenStream {
    if let Some(keyword) = function.sig.constness {
        errors.at(keyword.span, "a `const fn` cannot use a device: remove `const`");
        return TokenStream::new();
    }
    chain::expand_zips(&mut function.block, chain::Zips::Directed);
    let mut survey = Survey::default();
    survey.visit_block(&function.block);
    let movements = [&Word::MOVEMENTS[..], &[Word::Data]].concat();
    if survey.marked {
        directive.allow_only(&movements, "a function whose loops are marked", errors);
    } else {
        directive.allow_only(&[movements, Word::LOOP.into()].concat(), "a function", errors);
    }
    let mut inherited = directive.clone();
    inherited.reductions.iter_mut().for_each(|clause| clause.inherited = true);
    let chains = match survey.marked || survey.has_region || survey.has_loop {
        true => Chains::Unmarked,
        false => Chains::Offloaded(Box::new(inherited.clone().without_data())),
    };
    if let Chains::Offloaded(_) = chains {
        chain::expand_zips(&mut function.block, chain::Zips::All);
    }
    let mut host = Host {
        function: function.sig.ident.clone(),
        errors,
        scope: Scope::default(),
        variables: 0,
        texts: Default::default(),
        closures: Default::default(),
        regions: Vec::new(),
        unmarked: (!survey.marked).then_some(inherited),
        in_closure: false,
        is_async: function.sig.asyncness.is_some(),
        parameters: Vec::new(),
        numbers: Default::default(),
        unset: Default::default(),
        questions: Default::default(),
        tracking: Tracking::of(function, &directive),
        turn: None,
        makes_calls: false,
        chains,
        unmarked_chains: Vec::new(),
        look_alikes: LookAlikes::of(function),
        reduced: Vec::new(),
        found: 0,
    };
    host.declare_parameters(&function.sig);
    let statements = &mut function.block.stmts;
    if directive.data.is_empty() && !directive.has(Word::Data) {
        host.statements(statements);
    } else {
        // A lone loop moves its own data, and can overlap that with its work.
        let lone = survey.outermost == 1 && statements.iter().any(|it| host.offloads(it));
        host.body_as_region(statements, &directive, !lone);
    }
    statements.splice(0..0, host.list_unmarked_chains());
    let companions = host.open_to_callers(function);
    let is_idle = host.found == 0 && !host.makes_calls;
    if is_idle && !directive.damaged && !survey.directed {
        let message = "this function has nothing to offload: outside closures and macros, write a \
                       `for` loop, or a chain from a range or a slice to `for_each`, a reduction, a \
                       search or `collect`; a function that loops call needs `#[offload(routine)]`";
        host.errors.at(function.sig.ident.span(), message);
    } else if is_idle && host.errors.is_empty() {
        host.errors
            .at(function.sig.ident.span(), "no loop here is offloaded: mark one with `#[offload]`");
    }
    for clause in directive.reductions.iter().filter(|_| host.errors.is_empty()).collect::<Vec<_>>()
    {
        let name = clause.operand.to_string();
        if !host.reduced.contains(&name) {
            let message =
                format!("no offloaded loop here updates a variable `{name}` from outside it");
            host.errors.at(clause.operand.extent(), message);
        }
    }
    companions
}

impl Host<'_> {
    pub(super) fn offloads(&self, statement: &Stmt) -> bool {
        let Stmt::Expr(Expr::ForLoop(candidate), _) = statement else { return false };
        let directive = Directive::read(&candidate.attrs, &mut Errors::default());
        directive.map_or(self.unmarked.is_some(), |directive| directive.marks())
    }

    /// A clause may name a variable of the body, which is then held from its `let` onwards.
    fn body_as_region(&mut self, statements: &mut Vec<Stmt>, directive: &Directive, holds: bool) {
        let mut here = directive.clone();
        let mut later = directive.clone();
        let declares = |statement: &Stmt, name: &Ident| match statement {
            Stmt::Local(local) => {
                bound_by(&local.pat, Matching::Always).iter().any(|it| plain(it) == plain(name))
            }
            _ => false,
        };
        (here.data, later.data) = directive.data.iter().cloned().partition(|clause| {
            let root = &clause.operand.root;
            self.scope.meaning(root) != Meaning::Item
                || !statements.iter().any(|it| declares(it, root))
        });
        let split = statements
            .iter()
            .position(|it| later.data.iter().any(|clause| declares(it, &clause.operand.root)));
        let mut body = block_of(std::mem::take(statements));
        self.region(&mut body, &here, holds, |this, body| {
            let Expr::Block(body) = body else { unreachable!("just made") };
            let statements = &mut body.block.stmts;
            let Some(split) = split else { return this.statements(statements) };
            let mut rest = statements.split_off(split + 1);
            // Items are in scope before their place.
            statements.extend(rest.extract_if(.., |it| matches!(it, Stmt::Item(_))));
            this.statements_then(statements, |this| {
                this.body_as_region(&mut rest, &later, holds);
                Some(Stmt::Expr(block_of(rest), None))
            });
        });
        let Expr::Block(body) = body else { unreachable!("a region is a block") };
        *statements = body.block.stmts;
    }
}

/// What a function's body holds, outside its items.
#[derive(Default)]
struct Survey {
    marked: bool,
    directed: bool,
    has_region: bool,
    /// A `for` that is offloaded unless something is marked.
    has_loop: bool,
    closures: usize,
    /// The `for` loops that are in no other.
    outermost: usize,
    depth: usize,
}

impl Visit<'_> for Survey {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(directive) = Directive::read(&local.attrs, &mut Errors::default())
            && local.init.as_ref().is_some_and(|init| chain::occurs_in(&init.expr))
        {
            self.directed = true;
            self.marked |= directive.marks();
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        let directive = Directive::read(leading(expr), &mut Errors::default());
        self.directed |= directive.is_some();
        self.has_region |= directive.as_ref().is_some_and(|it| it.has(Word::Data));
        if !matches!(expr, Expr::ForLoop(_)) {
            self.marked |= directive.is_some_and(|it| {
                it.marks() && concerns_chains(expr, &it) || it.has(Word::Routine)
            });
            let apart = usize::from(matches!(expr, Expr::Closure(_) | Expr::Async(_)));
            self.closures += apart;
            visit::visit_expr(self, expr);
            return self.closures -= apart;
        }
        self.has_loop |= directive.is_none() && self.closures == 0;
        self.marked |= directive.is_some_and(|directive| directive.marks());
        self.outermost += usize::from(self.depth == 0);
        self.depth += 1;
        visit::visit_expr(self, expr);
        self.depth -= 1;
    }
}
