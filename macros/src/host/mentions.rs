//! What can be told of host code without walking it in order.

use crate::arguments::expressions;
use crate::format::captured_names;
use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Expr, Item, ItemFn, Lit, Macro};

/// Standard macros that declare nothing, and use only what their arguments name.
const TRANSPARENT: &str = "assert assert_eq assert_ne cfg column concat dbg debug_assert \
                           debug_assert_eq debug_assert_ne eprint eprintln file format format_args \
                           line matches panic print println stringify todo unimplemented \
                           unreachable vec write writeln";

/// The name of a standard macro.
pub fn transparent(call: &Macro) -> Option<&Ident> {
    let mut segments = call.path.segments.iter().rev().map(|segment| &segment.ident);
    let name = segments.next().filter(|name| TRANSPARENT.split(' ').any(|it| *name == it))?;
    segments.all(|module| module == "std" || module == "core" || module == "alloc").then_some(name)
}

/// What tells against taking a macro in a function for the standard one of its name.
#[derive(Clone, Default)]
pub(super) struct LookAlikes {
    /// The macros that the function defines or renames, which may use any of its variables.
    own: Vec<Ident>,
    /// The function has `async` code, so a macro from elsewhere may hold an `.await`.
    may_wait: bool,
}

impl LookAlikes {
    pub fn of(function: &ItemFn) -> LookAlikes {
        let mut found = LookAlikes { own: Vec::new(), may_wait: function.sig.asyncness.is_some() };
        found.visit_block(&function.block);
        found
    }

    /// The name of a macro that declares nothing, and uses only what its arguments name.
    pub fn standard<'a>(&self, call: &'a Macro) -> Option<&'a Ident> {
        transparent(call).filter(|name| !call.path.is_ident(*name) || !self.own.contains(name))
    }

    /// Whether it is `ndarray`'s `s!`, given that it stands where that does.
    pub fn is_slicing(&self, call: &Macro) -> bool {
        call.path.segments.last().is_some_and(|it| it.ident == "s" && !self.own.contains(&it.ident))
    }

    pub fn may_wait(&self, call: &Macro) -> bool {
        self.may_wait && call.path.get_ident().is_some()
    }
}

impl Visit<'_> for LookAlikes {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Macro(definition) => self.own.extend(definition.ident.clone()),
            Item::Use(import) => self.visit_item_use(import),
            _ => {}
        }
    }

    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        self.own.push(import.rename.clone());
    }

    fn visit_expr(&mut self, expr: &Expr) {
        self.may_wait |= match expr {
            Expr::Closure(closure) => closure.asyncness.is_some(),
            other => matches!(other, Expr::Async(_)),
        };
        visit::visit_expr(self, expr);
    }
}

/// Every identifier among the tokens, those in format strings too.
pub fn identifiers(tokens: TokenStream) -> Vec<Ident> {
    let within = |token| match token {
        TokenTree::Ident(name) => vec![name],
        TokenTree::Group(group) => identifiers(group.stream()),
        TokenTree::Literal(literal) => match Lit::new(literal) {
            Lit::Str(format) => captured_names(&format),
            _ => Vec::new(),
        },
        TokenTree::Punct(_) => Vec::new(),
    };
    tokens.into_iter().flat_map(within).collect()
}

/// Whether the expression holds no loop, closure or jump.
pub(super) fn is_simple(expr: &Expr) -> bool {
    struct Simple(bool);
    impl Visit<'_> for Simple {
        fn visit_expr(&mut self, expr: &Expr) {
            use Expr::*;
            match expr {
                ForLoop(_) | While(_) | Loop(_) | Closure(_) | Break(_) | Continue(_) => {
                    self.0 = false
                }
                _ => visit::visit_expr(self, expr),
            }
        }

        fn visit_macro(&mut self, call: &Macro) {
            expressions(call).iter().flatten().for_each(|argument| self.visit_expr(argument));
        }
    }
    let mut simple = Simple(true);
    simple.visit_expr(expr);
    simple.0
}
