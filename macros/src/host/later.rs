//! Tracks the variables that hold the results of reductions, and arithmetic on those, so that their
//! values can stay on a device until host code looks at them. See the runtime's module of this name.

use super::uses::{self, Hook, Watched};
use super::{Host, arithmetic, finished, identifiers, take};
use crate::attributes::leading;
use crate::chain::Consumer;
use crate::directive::Directive;
use crate::errors::Errors;
use crate::lower::Captured;
use crate::names::{allow_all, hidden, numbered, plain, private};
use crate::place::{Place, bare};
use crate::scope::{Meaning, Variable};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ItemFn, Lit, Pat, Stmt, UnOp, parse_quote};

#[derive(Default)]
pub(super) struct Tracking {
    /// The names that some reduction has, and those that are worked out from them.
    wanted: BTreeSet<String>,
    /// The number that each tracked variable's companions are named by.
    variables: BTreeMap<Variable, u32>,
    /// That of the variable which the next chain's sum becomes.
    result: Option<u32>,
}

fn later(number: u32) -> Ident {
    numbered("later", number)
}

fn tracker(number: u32) -> Ident {
    numbered("tracked", number)
}

impl Tracking {
    pub fn of(function: &ItemFn, directive: &Directive) -> Tracking {
        let mut survey = Survey::default();
        survey.clauses(directive);
        survey.visit_block(&function.block);
        let Survey { mut wanted, mut flows } = survey;
        while let Some(at) =
            flows.iter().position(|it| it.1.iter().any(|from| wanted.contains(from)))
        {
            wanted.insert(flows.swap_remove(at).0);
        }
        // A pointer to a variable would keep a future from being `Send`.
        wanted.retain(|_| function.sig.asyncness.is_none());
        Tracking { wanted, ..Tracking::default() }
    }
}

#[derive(Default)]
struct Survey {
    wanted: BTreeSet<String>,
    /// Each variable that arithmetic gives a value, and the names in that.
    flows: Vec<(String, Vec<String>)>,
}

impl Survey {
    fn clauses(&mut self, directive: &Directive) {
        let operands = directive.reductions.iter().map(|clause| &clause.operand);
        self.wanted.extend(operands.filter(|it| it.fields.is_empty()).map(|it| plain(&it.root)));
    }

    fn flow(&mut self, to: &Ident, from: &Expr) {
        self.flows
            .push((plain(to), identifiers(from.to_token_stream()).iter().map(plain).collect()));
    }
}

impl Visit<'_> for Survey {
    fn visit_item(&mut self, _: &syn::Item) {}

    fn visit_local(&mut self, local: &syn::Local) {
        match arithmetic::declaration(local) {
            Some((name, value)) if arithmetic::is_arithmetic(value) => {
                self.flow(&name.ident, value)
            }
            Some((name, value)) if Consumer::of(value) == Some(Consumer::Sum) => {
                self.wanted.insert(plain(&name.ident));
            }
            _ => {}
        }
        visit::visit_local(self, local);
    }

    fn visit_expr(&mut self, expr: &Expr) {
        if let Some(directive) = Directive::read(leading(expr), &mut Errors::default()) {
            self.clauses(&directive);
        }
        if let Some((name, value)) = arithmetic::assignment(expr) {
            self.flow(&name, value);
        }
        visit::visit_expr(self, expr);
    }
}

/// The user's expression in a call of `Later::define`.
pub(super) fn defined(expr: &mut Expr) -> Option<&mut Expr> {
    let Expr::Call(call) = expr else { return None };
    let is_ours = matches!(call.args.first(), Some(Expr::Verbatim(_)))
        && matches!(&*call.func, Expr::Path(it) if it.path.segments.last().is_some_and(|it| it.ident == "define"));
    call.args.last_mut().filter(|_| is_ours)
}

/// Whether the expression is an assignment of such a call.
pub(super) fn is_definition(expr: &mut Expr) -> bool {
    let (Expr::Assign(syn::ExprAssign { right, .. }) | Expr::Binary(syn::ExprBinary { right, .. })) =
        expr
    else {
        return false;
    };
    defined(right).is_some()
}

fn define(number: u32, formula: TokenStream, value: &mut Expr) {
    let (private, later) = (private(), later(number));
    let mut call: syn::ExprCall = parse_quote!(#private::Later::define());
    call.args.extend([Expr::Verbatim(quote!(&#later)), Expr::Verbatim(formula), take(value)]);
    *value = Expr::Call(call);
}

/// An expression as the runtime's steps, and the tracked variables in it.
#[derive(Default)]
struct Steps {
    all: Vec<TokenStream>,
    operands: BTreeSet<u32>,
}

impl Host<'_> {
    fn tracked(&self, meaning: Meaning) -> Option<u32> {
        self.tracking.variables.get(&meaning.variable()?).copied()
    }

    /// Has `walk` expand a statement, and tracks the variables that it declares where that is worth it.
    /// Their hooks go on the rest of its block.
    pub(super) fn tracking_declaration(
        &mut self,
        mut statement: Stmt,
        walk: impl FnOnce(&mut Self, &mut Stmt),
    ) -> (Vec<Stmt>, Vec<Watched>) {
        let is_sum = self.consumer(&statement) == Some(Consumer::Sum);
        let (mut names, mut formula) = (Vec::new(), None);
        if let Stmt::Local(local @ syn::Local { init: Some(_), .. }) = &mut statement {
            let is_wanted = |this: &Self, name: &Ident| this.tracking.wanted.contains(&plain(name));
            if let Some((_, value)) =
                arithmetic::declaration(local).filter(|it| is_wanted(self, &it.0.ident))
            {
                formula = self.formula(value);
            }
            let is_pending = is_sum || formula.is_some();
            each_binding(&mut local.pat, &mut |it| {
                if is_wanted(self, &it.ident) && (it.mutability.is_some() || is_pending) {
                    it.mutability.get_or_insert_default();
                    names.push(it.ident.clone());
                }
            });
        }
        let numbers: Vec<u32> = names.iter().map(|_| self.variable().0).collect();
        self.tracking.result = numbers.first().copied().filter(|_| is_sum);
        walk(self, &mut statement);
        self.tracking.result = None;
        if let (Some(formula), Stmt::Local(syn::Local { init: Some(init), .. })) =
            (formula, &mut statement)
        {
            define(numbers[0], formula, &mut init.expr);
        }
        let (private, allow) = (private(), allow_all());
        let (mut statements, mut watched) = (vec![statement], Vec::new());
        for (name, number) in names.into_iter().zip(numbers) {
            // A closure is no number.
            let Meaning::Variable(variable) = self.scope.meaning(&name) else { continue };
            self.tracking.variables.insert(variable, number);
            let (later, tracker) = (later(number), tracker(number));
            let new = quote!(<#private::Later as ::core::default::Default>::default());
            statements.insert(0, finished(quote!(#allow let #later = #new;)));
            statements.push(finished(quote! {
                // SAFETY: every use of the variable has its hook, and nothing borrows it where it is assigned.
                #allow let #tracker = unsafe { #private::Tracked::new(&#later, &raw mut #name) };
            }));
            watched.push(Watched { name, hook: Hook::Scalar(tracker) });
        }
        (statements, watched)
    }

    pub(super) fn hook_tracked(&self, rest: &mut Vec<Stmt>, watched: Vec<Watched>) {
        if !watched.is_empty() {
            uses::guard_all(rest, watched, &self.look_alikes);
        }
    }

    /// Expands an assignment of arithmetic to a tracked variable, and says whether it was one.
    pub(super) fn track_assignment(&mut self, expr: &mut Expr) -> bool {
        let Some((name, value)) = arithmetic::assignment(expr) else { return false };
        let meaning @ Meaning::Variable(_) = self.scope.meaning(&name) else { return false };
        let Some(number) = self.tracked(meaning) else { return false };
        let names = identifiers(value.to_token_stream());
        let is_apart = names.iter().all(|name| self.tracked(self.scope.meaning(name)).is_none());
        let formula = match &*expr {
            Expr::Assign(_) if is_apart => Some(quote!(::core::option::Option::None)),
            Expr::Assign(_) => self.formula(value),
            update => self.formula(update),
        };
        let (Expr::Assign(syn::ExprAssign { right, .. })
        | Expr::Binary(syn::ExprBinary { right, .. })) = expr
        else {
            return false;
        };
        formula.map(|formula| define(number, formula, right)).is_some()
    }

    /// Code that gives the formula of an expression in tracked variables, or else settles them.
    fn formula(&mut self, expr: &Expr) -> Option<TokenStream> {
        let mut steps = Steps::default();
        self.steps_of(expr, &mut steps)?;
        let Steps { all, operands } = Some(steps).filter(|it| !it.operands.is_empty())?;
        let (laters, trackers) =
            (operands.iter().map(|&it| later(it)), operands.iter().map(|&it| tracker(it)));
        let (private, allow, formula) = (private(), allow_all(), hidden("formula"));
        let site = self.variable().0 as usize;
        Some(quote! {
            if #(#laters.is_pending())||* {
                #allow let #formula = #private::formula(#site, &[#(#all),*]);
                if #formula.is_none() { #(#trackers.settle();)* }
                #formula
            } else {
                ::core::option::Option::None
            }
        })
    }

    fn steps_of(&self, expr: &Expr, steps: &mut Steps) -> Option<()> {
        let private = private();
        let operation = |kind: &str, name: &str| {
            let (kind, name) = (format_ident!("{kind}"), format_ident!("{name}"));
            quote!(#private::Step::#kind(#private::#kind::#name))
        };
        crate::attributes::own(expr).is_empty().then_some(())?;
        let last = match bare(expr) {
            Expr::Lit(it) => literal(&it.lit, "")?,
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) => match bare(expr) {
                Expr::Lit(it) => literal(&it.lit, "-")?,
                inner => self.steps_of(inner, steps).map(|()| operation("Unary", "Neg"))?,
            },
            Expr::Cast(syn::ExprCast { expr, ty, .. }) if matches!(**ty, syn::Type::Path(_)) => {
                self.steps_of(expr, steps)?;
                quote!(#private::Step::Cast(#private::number(#private::Slot::<#ty>::NEW)))
            }
            Expr::Binary(both) => {
                let name = match both.op {
                    BinOp::Add(_) | BinOp::AddAssign(_) => "Add",
                    BinOp::Sub(_) | BinOp::SubAssign(_) => "Sub",
                    BinOp::Mul(_) | BinOp::MulAssign(_) => "Mul",
                    BinOp::Div(_) | BinOp::DivAssign(_) => "Div",
                    _ => return None,
                };
                self.steps_of(&both.left, steps).and(self.steps_of(&both.right, steps))?;
                operation("Binary", name)
            }
            Expr::MethodCall(call) => {
                std::iter::once(&*call.receiver)
                    .chain(&call.args)
                    .try_for_each(|it| self.steps_of(it, steps))?;
                match (&*call.method.to_string(), call.args.len()) {
                    ("sqrt", 0) => operation("Unary", "Sqrt"),
                    ("abs", 0) => operation("Unary", "Abs"),
                    ("min", 1) => operation("Binary", "Min"),
                    ("max", 1) => operation("Binary", "Max"),
                    _ => return None,
                }
            }
            other => self.operand(other, steps)?,
        };
        steps.all.push(last);
        Some(())
    }

    fn operand(&self, expr: &Expr, steps: &mut Steps) -> Option<TokenStream> {
        let private = private();
        let meaning = match Place::of(expr) {
            Some(place) => self.scope.meaning(&place.root),
            None => matches!(expr, Expr::Path(_)).then_some(Meaning::Item)?,
        };
        // SAFETY, in both: the user's own expression reads the same place next.
        Some(match (meaning, self.tracked(meaning)) {
            (Meaning::Variable(_), Some(number)) if matches!(expr, Expr::Path(_)) => {
                steps.operands.insert(number);
                let tracker = tracker(number);
                quote!(#tracker.step())
            }
            (Meaning::Variable(_), None) => quote!(unsafe { #private::Step::of(&raw const #expr) }),
            // The type of a generic constant may follow from its use alone.
            (Meaning::Item, _) if is_constant(expr) => {
                quote!(unsafe { #private::Step::of(&#expr) })
            }
            _ => return None,
        })
    }

    /// The statements that settle the tracked variables among these.
    pub(super) fn settle_tracked(
        &self,
        meanings: impl IntoIterator<Item = Meaning>,
    ) -> TokenStream {
        let trackers = meanings.into_iter().filter_map(|it| self.tracked(it)).map(tracker);
        quote!(#(#trackers.settle();)*)
    }

    /// What comes before a launch, and its setting's list of tracked captures. `total` is the
    /// accumulator of a chain.
    pub(super) fn tracked_captures(
        &mut self,
        captured: &[Captured],
        total: Option<&Ident>,
    ) -> (TokenStream, TokenStream) {
        let result = self.tracking.result.take();
        let is_whole = |it: &Captured| {
            matches!(it.meaning, Meaning::Variable(_)) && it.place.fields.is_empty()
        };
        let list =
            captured.iter().enumerate().filter(|(_, it)| is_whole(it)).filter_map(|(at, it)| {
                let number =
                    result.filter(|_| total == Some(&it.place.root)).or(self.tracked(it.meaning));
                number.map(later).map(|later| quote!((#at, &#later)))
            });
        let others = captured.iter().filter(|it| !is_whole(it)).map(|it| it.meaning);
        (self.settle_tracked(others), quote!(&[#(#list),*]))
    }
}

/// Visits the variables that a pattern binds by value, alone or in tuples and arrays.
fn each_binding(pattern: &mut Pat, visit: &mut impl FnMut(&mut syn::PatIdent)) {
    match pattern {
        Pat::Ident(it) if it.by_ref.is_none() && it.subpat.is_none() => visit(it),
        Pat::Type(typed) => each_binding(&mut typed.pat, visit),
        Pat::Tuple(syn::PatTuple { elems, .. }) | Pat::Slice(syn::PatSlice { elems, .. }) => {
            elems.iter_mut().for_each(|it| each_binding(it, visit));
        }
        _ => {}
    }
}

/// A name in capitals, alone or after a path of modules and primitive types.
fn is_constant(expr: &Expr) -> bool {
    let Expr::Path(syn::ExprPath { qself: None, path, .. }) = expr else { return false };
    let mut names = path.segments.iter().rev().map(|it| crate::names::is_capitalised(&it.ident));
    names.next() == Some(true) && names.all(|is_capitalised| !is_capitalised)
}

fn literal(literal: &Lit, sign: &str) -> Option<TokenStream> {
    let (digits, suffix) = match literal {
        Lit::Float(it) => (it.base10_digits(), it.suffix()),
        Lit::Int(it) => (it.base10_digits(), it.suffix()),
        _ => return None,
    };
    let (private, text) = (private(), format!("{sign}{digits}"));
    if !suffix.is_empty() {
        let sign = (!sign.is_empty()).then(|| quote!(-));
        return Some(quote!(unsafe { #private::Step::of(&(#sign #literal)) }));
    }
    if let Lit::Int(_) = literal {
        let value: u64 = text.parse().ok()?;
        return Some(quote!(#private::Step::Integer(#value)));
    }
    let narrow = text.parse().ok().filter(|it: &f32| it.is_finite())?;
    let (narrow, wide) = (Literal::f32_suffixed(narrow), Literal::f64_suffixed(text.parse().ok()?));
    Some(quote!(#private::Step::Float(#narrow, #wide)))
}
