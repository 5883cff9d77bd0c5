//! Rewrites the host's code: finds the loops and regions of a function, and expands them.

mod arithmetic;
mod call;
mod callee;
mod chain;
mod closure;
mod function;
mod header;
mod held;
mod later;
mod launch;
mod marked;
mod mentions;
mod neighbours;
mod owner;
mod plain;
mod region;
mod stand_in;
mod suspension;
mod swap;
mod uses;
mod walk;

pub use function::expand;
pub use mentions::{identifiers, transparent};

use crate::directive::Directive;
use crate::errors::Errors;
use crate::scope::{Meaning, Scope, Variable};
use proc_macro2::{Ident, Span, TokenStream};
use std::collections::{BTreeMap, BTreeSet};
use syn::{Item, Stmt};

struct Host<'a> {
    function: Ident,
    errors: &'a mut Errors,
    scope: Scope,
    variables: u32,
    /// What the variables of the macro's own making stand for, in the user's words.
    texts: BTreeMap<Variable, String>,
    closures: BTreeMap<Variable, closure::Defined>,
    /// Outermost first. Those around the present closure are not among them.
    regions: Vec<region::Region>,
    /// The function's clauses, if it has no marked loop and so offloads its outermost ones.
    unmarked: Option<Directive>,
    in_closure: bool,
    is_async: bool,
    /// Those that a caller may hold. There are none in a closure.
    parameters: Vec<callee::Parameter>,
    /// The variables that are plainly numbers or text, and those that are declared without a value.
    numbers: BTreeSet<Variable>,
    unset: BTreeSet<Variable>,
    questions: call::Questions,
    /// The variables whose values may still be on a device. There are none in a closure.
    tracking: later::Tracking,
    /// The place of the next loop among its neighbours.
    turn: Option<neighbours::Turn>,
    /// Some call may go to another `#[offload]` function.
    makes_calls: bool,
    chains: chain::Chains,
    /// The consumers of the chains that stay on the host for want of a mark.
    unmarked_chains: Vec<Span>,
    /// What a macro with a standard name may be instead.
    look_alikes: mentions::LookAlikes,
    /// The operands of the function's `reduction` clauses that some loop has used.
    reduced: Vec<String>,
    /// The offloaded loops and regions so far.
    found: usize,
}

impl Host<'_> {
    fn variable(&mut self) -> Variable {
        self.variables += 1;
        Variable(self.variables)
    }

    fn declare(&mut self, name: &Ident) -> Variable {
        let variable = self.variable();
        self.scope.bind(name, Meaning::Variable(variable));
        variable
    }

    /// A new variable of the macro's own, which reports call `text`.
    fn temporary(&mut self, text: String) -> Ident {
        let name = crate::names::numbered("value", self.variables + 1);
        let variable = self.declare(&name);
        self.texts.insert(variable, text);
        name
    }
}

/// Generated statements that later passes leave alone.
fn finished(statements: TokenStream) -> Stmt {
    Stmt::Item(Item::Verbatim(statements))
}

fn block_of(stmts: Vec<Stmt>) -> syn::Expr {
    let block = syn::Block { brace_token: Default::default(), stmts };
    syn::Expr::Block(syn::ExprBlock { attrs: Vec::new(), label: None, block })
}

fn take(expr: &mut syn::Expr) -> syn::Expr {
    std::mem::replace(expr, syn::Expr::PLACEHOLDER)
}
