//! Lowers a loop, routine or closure to the compiler's syntax tree, and writes its shadow.
//!
//! The shadow is a copy of the code that never runs. Wherever the tree has a site, the shadow passes
//! a value through a slot, and an *answer* reads the slot's type afterwards.

mod block;
mod call;
mod chain;
mod confirm;
mod control;
mod conversion;
mod error;
mod expr;
mod literal;
mod message;
mod method;
mod missing;
mod operator;
mod order;
mod pattern;
mod place;
mod shadow;
mod unit;

pub use chain::ChainInput;
pub use confirm::mark;
pub use order::{Order, sink};
pub use unit::{
    LoopInput, Lowered, Root, Section, Usage, lower_closure, lower_loop, lower_marked,
    lower_routine, see_call,
};

use crate::errors::Errors;
use crate::extent::Extent;
use crate::names::{Private, located, numbered, private, probe};
use crate::place::Place;
use crate::scope::{Meaning, Scope};
use offload_compiler::Table;
use offload_compiler::syntax::{self, CaptureId, ExprKind, Local, Mark, Report, Site};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

/// A place outside the unit that it uses.
#[derive(Clone)]
pub struct Captured {
    pub place: Place,
    pub meaning: Meaning,
    slot: Ident,
}

/// An expression in both forms.
struct Value {
    node: syntax::Expr,
    shadow: TokenStream,
    /// The slot that already has its type.
    slot: Option<Ident>,
    /// Its syntax shows that it is a number or a `bool`, so its operators need no question.
    primitive: bool,
}

/// How an expression is used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// As a value, which a device must be able to hold.
    Value,
    /// As a place that is read. It may be any struct, of which only some fields are used.
    Read,
    /// As the place that a field, an element or a shared reference is taken from.
    Base,
    Write,

    /// As the receiver of a method, which may write it.
    Receiver,
}

struct Lowerer {
    scope: Scope,
    errors: Errors,
    extents: Table<Mark, Extent>,
    /// A token on the line of each mark.
    anchors: Table<Mark, Span>,
    locals: Table<Local, syntax::Binding>,
    primitives: Vec<Local>,
    captures: Table<CaptureId, Captured>,
    /// Places that are captured whole, though the unit uses some of their fields too.
    wholes: Vec<Captured>,
    /// The captures of which the shadow already demands that a device can hold them.
    usable: Vec<CaptureId>,
    slots: u32,
    answers: Table<Site, TokenStream>,
    formatters: Table<Report, TokenStream>,
    /// Statements for the start of the shadow.
    preamble: TokenStream,
    /// Statements for its end.
    demands: TokenStream,
    /// Statements that need the names of the patterns just lowered in scope.
    pattern_notes: TokenStream,
    /// Statements that use the operands of the clauses just lowered.
    operand_shadows: TokenStream,
    missing: missing::Missing,
    decoys: confirm::Decoys,
    /// The macros and traits that are taken to be the standard ones.
    standard: Vec<syn::Path>,
    /// The methods that may be those of trait objects, and their numbers of arguments.
    dispatched: Vec<(Ident, usize)>,
    /// This is the payload of an `Err`, which may be of any type.
    in_error: bool,
    has_calls: bool,
    jumps: control::Jumps,
    order: Order,
    depth: usize,
    expressions: usize,
    too_large: bool,
}

impl Lowerer {
    fn new(scope: Scope, wholes: Vec<Captured>) -> Lowerer {
        Lowerer {
            scope,
            errors: Errors::default(),
            extents: Table::default(),
            anchors: Table::default(),
            locals: Table::default(),
            primitives: Vec::new(),
            captures: Table::default(),
            wholes,
            usable: Vec::new(),
            slots: 0,
            answers: Table::default(),
            formatters: Table::default(),
            preamble: TokenStream::new(),
            demands: TokenStream::new(),
            pattern_notes: TokenStream::new(),
            operand_shadows: TokenStream::new(),
            missing: missing::Missing::default(),
            decoys: confirm::Decoys::default(),
            standard: Vec::new(),
            dispatched: Vec::new(),
            in_error: false,
            has_calls: false,
            jumps: control::Jumps::default(),
            order: Order::default(),
            depth: 0,
            expressions: 0,
            too_large: false,
        }
    }

    fn mark(&mut self, extent: impl Into<Extent>) -> Mark {
        let extent = extent.into();
        self.anchors.push(extent.first);
        self.extents.push(extent)
    }

    fn slot(&mut self) -> Ident {
        self.slots += 1;
        numbered("slot", self.slots)
    }

    fn value(&mut self, at: impl Into<Extent>, kind: ExprKind, shadow: TokenStream) -> Value {
        let node = syntax::Expr { kind, at: self.mark(at) };
        Value { node, shadow, slot: None, primitive: false }
    }

    /// Reports an error, and stands in for the expression. No shadow is emitted after one.
    fn refuse(&mut self, at: impl Into<Extent>, message: impl Into<String>) -> Value {
        let at = at.into();
        self.errors.at(at, message);
        self.value(at, ExprKind::Tuple(Vec::new()), quote!(()))
    }

    /// The slot that has the value's type. The wrapper starts and ends where the value does, so
    /// that a type error reads the same in the shadow as in the loop, and rustc shows it once.
    fn witness(&mut self, value: &mut Value) -> Ident {
        if let Some(slot) = &value.slot {
            return slot.clone();
        }
        let slot = self.slot();
        let wrap = if let ExprKind::Closure(_) = value.node.kind { seen_closure } else { seen };
        value.shadow = wrap(&slot, &value.shadow, self.extents[value.node.at]);
        value.slot.insert(slot).clone()
    }

    /// Another expression of the value's type, in its place.
    fn again(&mut self, value: &mut Value) -> TokenStream {
        let (slot, extent) = (self.witness(value), self.extents[value.node.at]);
        let (private, field) = (Private(extent.first), syn::Index { index: 0, span: extent.last });
        quote_spanned!(extent.last=> #private::seen(#slot).#field)
    }

    /// A site whose fact is the value's type.
    fn type_of(&mut self, value: &mut Value) -> Site {
        let slot = self.witness(value);
        self.ask_type(&slot, self.extents[value.node.at].first)
    }

    /// The same, where a device need not be able to hold it.
    fn any_type_of(&mut self, value: &mut Value) -> Site {
        let (private, probe) = (private(), probe(self.witness(value)));
        self.answers
            .push(quote!(#private::lazily(move || #private::Fact::Type(#probe.__shape_of()()))))
    }

    fn ask_type(&mut self, slot: &Ident, at: Span) -> Site {
        let (private, slot) = (Private(at), blamed(slot, at));
        self.answers.push(quote_spanned!(at=> #private::ty(#slot)))
    }
}

impl Value {
    fn primitive(self, primitive: bool) -> Value {
        Value { primitive, ..self }
    }

    fn boxed(self) -> Box<syntax::Expr> {
        Box::new(self.node)
    }
}

fn seen(slot: &Ident, shadow: &TokenStream, extent: Extent) -> TokenStream {
    let private = Private(extent.first);
    let field = syn::Index { index: 0, span: extent.last };
    quote_spanned!(extent.last=> #private::see(#slot, &(#shadow)).#field)
}

/// Statements and their value, as an operand that starts and ends where `expr` does. rustc would
/// look into a bare block for the place of a type error, and so show that error a second time.
fn in_place_of(expr: &syn::Expr, statements: &TokenStream) -> TokenStream {
    attributed(expr, None, statements)
}

/// The same for a call of the method or associated function `name`, with its companion.
fn in_place_of_call(expr: &syn::Expr, name: &Ident, statements: &TokenStream) -> TokenStream {
    attributed(expr, confirm::expect_mark(name), statements)
}

fn attributed(
    expr: &syn::Expr,
    attribute: Option<TokenStream>,
    statements: &TokenStream,
) -> TokenStream {
    let Extent { first, last } = Extent::from(expr);
    let (only, field) = (
        quote_spanned!(first=> (#attribute { #statements },)),
        syn::Index { index: 0, span: last },
    );
    quote_spanned!(last=> #only.#field)
}

/// A closure's parameters take their types from the call that it stands in. A function around it
/// would prevent that, and a block does not.
fn seen_closure(slot: &Ident, shadow: &TokenStream, extent: Extent) -> TokenStream {
    let private = Private(extent.first);
    let label =
        syn::Lifetime::new("'__offload_closure", Span::mixed_site().located_at(extent.first));
    quote_spanned!(extent.last=> #label: { if false { break #label (#private::seen(#slot)).0; } #shadow })
}

/// The type of what a literal or a constructor builds, given its slot.
fn built(slot: &Ident) -> TokenStream {
    let (private, probe) = (private(), probe(slot));
    quote!(#private::built(#probe.__shape_of()(), #probe.__has_own_fields()))
}

/// A slot as an argument whose unmet bounds rustc reports at the user's token.
fn blamed(slot: &Ident, at: Span) -> TokenStream {
    quote_spanned!(at=> { #slot })
}

/// The trees and the shadows of some values.
fn unzip(values: Vec<Value>) -> (Vec<syntax::Expr>, Vec<TokenStream>) {
    values.into_iter().map(|value| (value.node, value.shadow)).unzip()
}
