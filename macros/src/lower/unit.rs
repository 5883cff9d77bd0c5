//! The three kinds of unit: a loop, a routine, and a closure from outside a loop.

use super::control::TargetKind;
use super::place::local_name;
use super::{Captured, ChainInput, Lowerer, Order, Use};
use crate::chain::Consumer;
use crate::directive::{Data, Directive, Word};
use crate::errors::Errors;
use crate::extent::Extent;
use crate::names::{hidden, numbered, plain, primitive, private};
use crate::place::Place;
use crate::scope::{Matching, Meaning, Scope};
use offload_compiler::check::check;
use offload_compiler::syntax::{
    self, Capture, CaptureKind, Clauses, Closure, DataClause, ExprKind, For, Mark, Pattern,
    PatternKind, Receiver, Unit, UnitKind,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{FnArg, Signature};

/// A unit that has been lowered without an error, and is not yet checked.
pub struct Lowered {
    lowerer: Lowerer,
    pub unit: Unit,
    code: TokenStream,
}

/// The variables that hold the ends of a section.
pub type Section = (Ident, Ident);

/// A data clause that is in force at a loop.
#[derive(Clone)]
pub struct Usage {
    pub clause: Data,
    pub meaning: Meaning,
    pub section: Option<Section>,
    /// No loop has used the operand yet.
    pub fresh: bool,
}

#[derive(Clone, Copy)]
pub enum Root<'a> {
    For(&'a syn::ExprForLoop),
    Chain(&'a ChainInput<'a>),
}

pub struct LoopInput<'a> {
    pub function: &'a Ident,
    pub root: Root<'a>,
    pub directive: &'a Directive,
    pub data: &'a [Usage],
}

impl Lowered {
    pub fn captures(&self) -> impl Iterator<Item = &Captured> {
        self.lowerer.captures.values()
    }

    pub fn take_order(&mut self) -> Order {
        std::mem::take(&mut self.lowerer.order)
    }

    /// Reports what the compiler finds wrong, and writes the shadow.
    pub fn finish(&mut self, describer: &Ident, errors: &mut Errors) -> TokenStream {
        for diagnostic in check(&mut self.unit) {
            errors.at(self.lowerer.extents[diagnostic.at], diagnostic.message);
            for (at, note) in diagnostic.notes {
                errors.at(self.lowerer.extents[at], note);
            }
        }
        self.lowerer.shadow(&self.unit, &self.code, describer)
    }
}

impl Usage {
    /// Whether the clause names this capture, a part of it, or what holds it.
    pub fn concerns(&self, capture: &Captured) -> bool {
        capture.overlaps(self.meaning, &self.clause.operand)
    }
}

impl Captured {
    pub fn overlaps(&self, meaning: Meaning, place: &Place) -> bool {
        self.contains(meaning, place)
            || self.meaning.is(meaning) && self.place.fields.starts_with(&place.fields)
    }
}

/// Lowers a unit, a second time if it turns out to use both a place and a part of it.
fn lower(
    scope: &Scope,
    name: &Ident,
    errors: &mut Errors,
    body: impl Fn(&mut Lowerer) -> (Mark, UnitKind, TokenStream),
) -> Option<Lowered> {
    let mut lowerer = Lowerer::new(scope.clone(), Vec::new());
    let (mut at, mut kind, mut code) = body(&mut lowerer);
    let captures: Vec<_> = lowerer.captures.values().cloned().collect();
    let holds_another = |whole: &Captured| {
        let inside = |part: &&Captured| whole.contains(part.meaning, &part.place);
        captures.iter().filter(inside).count() > 1
    };
    if lowerer.errors.is_empty() && captures.iter().any(holds_another) {
        lowerer = Lowerer::new(scope.clone(), captures);
        (at, kind, code) = body(&mut lowerer);
    }
    if !lowerer.errors.is_empty() {
        errors.append(lowerer.errors);
        return None;
    }
    let of_closure = matches!(kind, UnitKind::Closure(_));
    let capture = |capture: &Captured| Capture {
        name: capture.place.to_string(),
        kind: match capture.meaning {
            Meaning::Closure(_) => CaptureKind::Closure(None),
            _ if of_closure => CaptureKind::Copy,
            _ => CaptureKind::Place,
        },
    };
    let unit = Unit {
        name: plain(name),
        at,
        kind,
        lines: lowerer.anchors.values().map(|at| at.start().line as u32).collect(),
        locals: std::mem::take(&mut lowerer.locals),
        captures: lowerer.captures.values().map(capture).collect(),
    };
    Some(Lowered { lowerer, unit, code })
}

pub fn lower_loop(input: &LoopInput, scope: &Scope, errors: &mut Errors) -> Option<Lowered> {
    let directive = input.directive;
    lower(scope, input.function, errors, |this| {
        let consumer = match input.root {
            Root::For(_) => None,
            Root::Chain(chain) => Some(chain.consumer),
        };
        // The effects of the one item would be lost, or had twice.
        let may_act = !consumer.is_some_and(Consumer::singles_out);
        this.order.may_push = may_act;
        let (root, code) = match input.root {
            Root::For(root) => this.for_loop(root, TargetKind::Offloaded),
            Root::Chain(chain) => this.chain(chain),
        };
        let used = this.captures.clone();
        let is_used = |this: &Lowerer, place: &Place| {
            used.values().any(|capture| capture.overlaps(this.scope.meaning(&place.root), place))
        };
        let mut reductions = directive.reductions.clone();
        reductions.retain(|clause| may_act && is_used(this, &clause.operand));
        for (vector, meaning) in this.order.sinks.iter().filter_map(|sink| sink.vector.as_ref()) {
            let is_part = |other: &&Captured| {
                other.meaning.is(*meaning) && other.place.fields.starts_with(&vector.fields)
            };
            if let Some(other) = used.values().find(is_part) {
                let message = format!(
                    "this loop pushes onto `{vector}`, which grows only when the loop is over: take \
                     what is needed of it before the loop, or count the items with `scan`"
                );
                this.errors.at(other.place.extent(), message);
            }
        }
        let root = For { clauses: this.loop_clauses(directive, &reductions), ..root };
        let mut data = Vec::new();
        for usage in input.data {
            let concerned = used.values().filter(|capture| usage.concerns(capture));
            data.extend(concerned.map(|capture| this.data_clause(usage, capture)));
        }
        let group = directive.group.iter().map(|size| this.clause_value(size)).collect();
        let clauses = Clauses {
            data,
            fast_math: directive.has(Word::FastMath),
            group,
            sinks: this.order.sinks.iter().map(|sink| sink.capture).collect(),
            position_suffices: !may_act && !consumer.is_some_and(Consumer::remakes),
        };
        let operands = std::mem::take(&mut this.operand_shadows);
        (root.at, UnitKind::Loop { root: Box::new(root), clauses }, quote!(#code; #operands))
    })
}

impl Lowerer {
    /// An expression of a clause. Its shadow joins that of the loop.
    fn clause_value(&mut self, expr: &syn::Expr) -> syntax::Expr {
        let value = self.used(expr, Use::Read);
        let shadow = value.shadow;
        self.operand_shadows.extend(quote!(&#shadow;));
        value.node
    }

    pub(super) fn operand(&mut self, place: &Place) -> syntax::Expr {
        self.clause_value(&place.to_expr())
    }

    fn data_clause(&mut self, usage: &Usage, capture: &Captured) -> DataClause {
        let Data { kind, operand, text, .. } = &usage.clause;
        let mut place = capture.place.clone();
        if operand.fields.len() > place.fields.len() {
            place.fields.clone_from(&operand.fields);
        }
        let section = usage.section.as_ref().map(|(start, end)| {
            let [start, end] = [start, end]
                .map(|end| self.capture(&Place::new(end.clone()), self.scope.meaning(end)));
            (start, end)
        });
        DataClause {
            kind: *kind,
            operand: self.operand(&place),
            text: text.clone(),
            section,
            first_use: usage.fresh,
            at: self.mark(operand.extent()),
        }
    }
}

/// `signature` is the slot that will also see a call of the closure itself.
pub fn lower_closure(
    name: &Ident,
    closure: &syn::ExprClosure,
    signature: &Ident,
    scope: &Scope,
    errors: &mut Errors,
) -> Option<Lowered> {
    lower(scope, name, errors, |this| {
        let (lowered, shadow) = this.closure(closure);
        let copy = hidden("closure");
        let call = see_call(signature, &copy, closure.inputs.len());
        (this.mark(name.span()), UnitKind::Closure(lowered), quote!(let #copy = #shadow; #call))
    })
}

/// A closure that is marked as a routine. Its shadow goes at the start of its own body.
pub fn lower_marked(
    closure: &syn::ExprClosure,
    scope: &Scope,
    errors: &mut Errors,
) -> Option<Lowered> {
    lower(scope, &Ident::new("closure", closure.or1_token.span), errors, |this| {
        let parameters =
            closure.inputs.iter().map(|input| this.pattern(input, Matching::Always)).collect();
        let body = this.in_function(|this| this.used(&closure.body, Use::Read));
        let (at, inner) = (this.mark(closure.or1_token.span), body.shadow);
        (
            at,
            UnitKind::Closure(Closure { parameters, body: body.node, moves: true }),
            quote!(return #inner),
        )
    })
}

/// Gives a slot the types of a closure's parameters and result.
pub fn see_call(signature: &Ident, closure: &Ident, arity: usize) -> TokenStream {
    let (private, names) = (private(), (0..arity as u64).map(|k| numbered("argument", k)));
    let names: Vec<_> = names.collect();
    quote! {
        #(let #names = #private::any();)*
        #private::see(#signature, &(#closure(#(#names),*), #(#names),*));
    }
}

pub fn lower_routine(
    signature: &Signature,
    body: &syn::Block,
    errors: &mut Errors,
) -> Option<Lowered> {
    lower(&Scope::default(), &signature.ident, errors, |this| {
        let (private, mut code, mut receiver) = (private(), TokenStream::new(), None);
        let mut parameters = Vec::new();
        for input in &signature.inputs {
            parameters.push(match input {
                FnArg::Typed(input) => {
                    let (pattern, ty) = (&input.pat, &input.ty);
                    code.extend(quote!(let #pattern: #ty = #private::any();));
                    this.pattern(pattern, Matching::Always)
                }
                FnArg::Receiver(input) => {
                    let (name, ty) = (Ident::new("self", input.self_token.span), &input.ty);
                    let shadow = local_name(&name);
                    code.extend(quote!(let #shadow: #ty = #private::any();));
                    let kind = *receiver.insert(match &**ty {
                        syn::Type::Reference(to) if to.mutability.is_some() => Receiver::Unique,
                        syn::Type::Reference(_) => Receiver::Shared,
                        _ => Receiver::Value,
                    });
                    let local =
                        this.local(&name, kind == Receiver::Value && input.mutability.is_some());
                    this.scope.bind(&name, Meaning::Local(local));
                    let kind = PatternKind::Bind { local, by_reference: false, inner: None };
                    Pattern { kind, at: this.mark(Extent::of(input)) }
                }
            });
        }
        let (at, notes) = (this.mark(signature.ident.span()), this.take_pattern_notes());
        let (block, inner) =
            this.in_function(|this| this.block(body, quote!(#private::never(); #notes)));
        let inner = match signature.unsafety {
            Some(keyword) => quote!({ #keyword #inner }),
            None => inner,
        };
        let whole = match (&signature.output, crate::routine::items(signature)) {
            (_, Some(item)) => {
                quote!(#private::yields((|| #inner)(), #private::Slot::<#item>::NEW))
            }
            (syn::ReturnType::Default, _) => quote!(|| -> () #inner),
            (syn::ReturnType::Type(_, ty), _) => quote!(|| -> #ty #inner),
        };
        let body = syntax::Expr { kind: ExprKind::Block(block), at };
        let function = Closure { parameters, body, moves: false };
        let declared = signature.inputs.iter().map(|input| {
            let ty = referent(match input {
                FnArg::Typed(input) => &input.ty,
                FnArg::Receiver(input) => &input.ty,
            });
            let is_named = matches!(ty, syn::Type::Path(_) | syn::Type::TraitObject(_))
                && primitive(ty).is_none();
            is_named.then(|| this.answers.push(quote!(#private::named::<#ty>)))
        });
        let declared = declared.collect();
        (at, UnitKind::Routine { receiver, function, declared }, quote!(#code #whole))
    })
}

/// The type behind any `&`.
fn referent(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Reference(syn::TypeReference { elem, .. })
        | syn::Type::Group(syn::TypeGroup { elem, .. })
        | syn::Type::Paren(syn::TypeParen { elem, .. }) => referent(elem),
        _ => ty,
    }
}
