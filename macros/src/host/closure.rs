//! Closures that a function defines outside its loops, and that the loops call.
//!
//! Each is a unit of its own, with its shadow and its captures at its definition, where its names
//! mean what it means by them.

use super::{Host, finished, held};
use crate::lower::{Captured, lower_closure, see_call};
use crate::names::{allow_all, numbered, private, unreachable};
use crate::place::bare;
use crate::scope::{Meaning, Scope, Variable};
use offload_compiler::syntax::Unit;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{Expr, ExprClosure, Pat, Stmt, parse_quote};

pub(super) struct Defined {
    name: Ident,
    closure: ExprClosure,
    scope: Scope,
    state: State,
}

enum State {
    Unused,
    Refused,
    Used { unit: Box<Unit>, shadow: TokenStream, captures: Vec<Captured> },
}

impl Host<'_> {
    /// Remembers `let name = |..| ..;`.
    pub(super) fn define_closure(&mut self, local: &syn::Local) -> Option<(Ident, Variable)> {
        let (Pat::Ident(pattern), Expr::Closure(closure)) =
            (&local.pat, bare(&local.init.as_ref()?.expr))
        else {
            return None;
        };
        if closure.attrs.iter().any(crate::attributes::is_directive) {
            return None;
        }
        let (name, variable) = (pattern.ident.clone(), self.variable());
        let (closure, scope) = (closure.clone(), self.scope.clone());
        self.closures
            .insert(variable, Defined { name: name.clone(), closure, scope, state: State::Unused });
        Some((name, variable))
    }

    /// Lowers the closure when a loop first calls it.
    pub(super) fn closure_unit(&mut self, variable: Variable) -> Option<Unit> {
        let mut defined = self.closures.remove(&variable)?;
        if matches!(defined.state, State::Unused) {
            defined.state = self.lower_defined(&defined, variable).unwrap_or(State::Refused);
        }
        let unit = match &defined.state {
            State::Used { unit, .. } => Some(Unit::clone(unit)),
            State::Unused | State::Refused => None,
        };
        self.closures.insert(variable, defined);
        unit
    }

    fn lower_defined(&mut self, defined: &Defined, Variable(id): Variable) -> Option<State> {
        let Defined { name, closure, scope, .. } = defined;
        let mut lowered =
            lower_closure(name, closure, &numbered("signature", id), scope, self.errors)?;
        self.complete_captures(&mut lowered)?;
        let shadow = lowered.finish(&numbered("describer", id), self.errors);
        let captures = lowered.captures().cloned().collect();
        Some(State::Used { unit: Box::new(lowered.unit), shadow, captures })
    }

    /// Adds what the loops need around the closure's `let`, which is all of `statements`.
    pub(super) fn expand_closure(&mut self, variable: Variable, statements: &mut Vec<Stmt>) {
        let Some(Defined { name, closure, state: State::Used { shadow, captures, .. }, .. }) =
            self.closures.remove(&variable)
        else {
            return;
        };
        let [describer, signature, list] =
            ["describer", "signature", "closure"].map(|it| numbered(it, variable.0));
        let (private, allow) = (private(), allow_all());
        let (mut before, mut entries) = (Vec::<Stmt>::new(), Vec::new());
        for (position, Captured { place, meaning, .. }) in captures.iter().enumerate() {
            let address = match meaning {
                Meaning::Closure(inner) => numbered("closure", inner.0),
                _ => {
                    let copy = numbered(&format!("copy_{}", variable.0), position as u64);
                    before.push(parse_quote!(#allow let #copy = #private::snapshot(&#place);));
                    copy
                }
            };
            // A region that holds the closure tells its arrays apart by this.
            let key = held::literal(None, &[format!("{place} in {name} {}", variable.0)]);
            entries.push(quote!(#private::Capture::held(&raw const #address, #key)));
        }
        let count = entries.len();
        before.push(finished(quote! {
            let (#describer, #signature) = (#private::Slot::NEW, #private::Slot::NEW);
            #allow let #list: [#private::Capture<'_>; #count] = [#(#entries),*];
            #shadow
        }));
        statements.push(finished(unreachable(see_call(&signature, &name, closure.inputs.len()))));
        statements.splice(0..0, before);
    }
}
