//! Calls in host code, through which a region or an `Array` may reach an `#[offload]` function.
//!
//! Any call with a variable among its arguments may be one, so the expansion must mean what the call
//! does: `(begin, call, end).1` keeps its temporaries, borrows and coercions. Only rustc knows the
//! types and the callee. They are asked for at the end of the function, where inference has settled.

use super::mentions::LookAlikes;
use super::{Host, block_of, finished, held, take};
use crate::extent::Extent;
use crate::names::{
    Private, allow_all, hidden, is_among, is_capitalised, numbered, plain, private, unreachable,
};
use crate::place::{Place, bare};
use crate::scope::Meaning;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, Stmt, UnOp, parse_quote, parse_quote_spanned};

/// Standard names, which are not worth asking about. A user's function of one is host code.
const STANDARD: &str = "abs as_mut as_mut_ptr as_mut_slice as_ptr as_ref as_slice borrow \
    borrow_mut capacity chunks chunks_exact chunks_exact_mut chunks_mut clone cloned cmp collect \
    contains copied copy_from_slice cos dim drop elapsed enumerate eq exp expect extend \
    extend_from_slice fmt from get get_mut into into_iter into_par_iter is_empty is_none is_some \
    iter iter_mut len ln lock max min ncols next nrows par_iter par_iter_mut pop pow powf powi push \
    shape sin split_at split_at_mut sqrt swap to_owned to_string to_vec truncate try_into unwrap \
    windows";

/// The methods of `ndarray` that give a view, and read no element.
const VIEWS: &str = "view view_mut slice slice_mut row row_mut column column_mut t index_axis \
                     index_axis_mut";

/// What the function's start and end need for its calls.
#[derive(Default)]
pub(super) struct Questions {
    pub slots: Vec<Ident>,
    pub shadow: TokenStream,
}

/// As the runtime's type of this name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Passing {
    Itself,
    Shared,
    Unique,
    Range,
    Grid,
}

/// An argument that is a place, or a part of one.
pub(super) struct Lent<'a> {
    pub place: Place,
    passing: Passing,
    /// What picks the part.
    pub operands: Vec<&'a mut Expr>,
}

impl Lent<'_> {
    pub fn of(argument: &mut Expr) -> Option<Lent<'_>> {
        let whole = |place, passing| Some(Lent { place, passing, operands: Vec::new() });
        if let Some(place) = Place::of(argument) {
            return whole(place, Passing::Itself);
        }
        match argument {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                Lent::of(expr)
            }
            Expr::Reference(borrow) => {
                let is_unique = borrow.mutability.is_some();
                if let Some(place) = Place::of(&borrow.expr) {
                    return whole(place, if is_unique { Passing::Unique } else { Passing::Shared });
                }
                if matches!(*borrow.expr, Expr::MethodCall(_)) {
                    return Lent::of(&mut borrow.expr).filter(|it| it.passing == Passing::Grid);
                }
                match &mut *borrow.expr {
                    Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), expr, .. }) => {
                        whole(Place::of(expr)?, Passing::Itself)
                    }
                    Expr::Index(part) if is_range(&part.index) => {
                        let place = Place::of(&part.expr)?;
                        Some(Lent {
                            place,
                            passing: Passing::Range,
                            operands: vec![&mut part.index],
                        })
                    }
                    _ => None,
                }
            }
            Expr::MethodCall(call) => {
                let place = Place::of(&call.receiver)?;
                if is_among("as_slice as_mut_slice", &call.method) && call.args.is_empty() {
                    return whole(place, Passing::Range);
                }
                let operands = call.args.iter_mut().collect();
                is_among(VIEWS, &call.method).then_some(Lent {
                    place,
                    passing: Passing::Grid,
                    operands,
                })
            }
            _ => None,
        }
    }
}

/// The arguments of a call, after its receiver if it has one.
pub(super) fn arguments(call: &mut Expr) -> Vec<&mut Expr> {
    match call {
        Expr::Call(call) => call.args.iter_mut().collect(),
        Expr::MethodCall(call) => {
            std::iter::once(&mut *call.receiver).chain(&mut call.args).collect()
        }
        _ => Vec::new(),
    }
}

/// The call in an expansion of this module's, and the block that ends it.
pub(super) fn expanded(expr: &mut Expr) -> Option<(&mut Expr, &mut Vec<Stmt>)> {
    let Expr::Field(syn::ExprField { base, .. }) = expr else { return None };
    let Expr::Tuple(parts) = &mut **base else { return None };
    let mut parts = parts.elems.iter_mut();
    match (parts.next()?, parts.next()?, parts.next()?) {
        (Expr::Verbatim(_), call, Expr::Block(end)) => Some((call, &mut end.block.stmts)),
        _ => None,
    }
}

pub(super) fn is_expanded(expr: &Expr) -> bool {
    matches!(expr, Expr::Field(syn::ExprField { base, .. })
        if matches!(&**base, Expr::Tuple(parts) if matches!(parts.elems.first(), Some(Expr::Verbatim(_)))))
}

/// The expression that `pause_for` was given.
fn unpaused(expr: &Expr) -> &Expr {
    match expr {
        Expr::Call(call) if matches!(&*call.func, Expr::Path(path) if path.path.segments.last().is_some_and(|it| it.ident == "resume_call")) => {
            call.args.last().unwrap_or(expr)
        }
        _ => expr,
    }
}

fn is_range(index: &Expr) -> bool {
    matches!(bare(unpaused(index)), Expr::Range(_))
}

/// The bounds in `ndarray`'s `s![..]`, if that is what an operand is.
pub(super) fn slicing(operand: &Expr, look_alikes: &LookAlikes) -> Option<TokenStream> {
    let Expr::Macro(call) = unpaused(operand) else { return None };
    look_alikes.is_slicing(&call.mac).then(|| call.mac.tokens.clone())
}

/// The sibling of an `#[offload]` method.
pub(super) fn companion(method: &Ident) -> Ident {
    format_ident!("__{}_is_offloaded", plain(method), span = Span::call_site())
}

/// A `Kind`, given the slot of the type.
pub(super) fn kind(slot: &TokenStream) -> TokenStream {
    let (private, is_plain) = (private(), hidden("is_plain"));
    quote!({
        use #private::probes::*;
        let #is_plain = (&&#private::Probe((&&&&#private::Probe(#slot)).__pointee())).__has_own_fields();
        (&&&&#private::Probe(#slot)).__kind(#is_plain)
    })
}

impl Host<'_> {
    /// The name of what is called, unless that is plainly no `#[offload]` function.
    fn callee(&self, call: &Expr) -> Option<Ident> {
        let name = match call {
            Expr::MethodCall(call) => Place::of(&call.receiver).map(|_| &call.method)?,
            Expr::Call(call) => {
                let Expr::Path(path) = bare(&call.func) else { return None };
                let (first, last) = (path.path.segments.first()?, path.path.segments.last()?);
                let is_variable = Place::of(&call.func)
                    .is_some_and(|it| self.scope.meaning(&it.root) != Meaning::Item);
                (!is_variable && !is_among("std core alloc mem", &first.ident))
                    .then_some(&last.ident)?
            }
            _ => return None,
        };
        // Intrinsics take some arguments as constants, which only a call by their path allows.
        let is_other = is_among(STANDARD, name)
            || is_among(VIEWS, name)
            || is_capitalised(name)
            || plain(name).starts_with('_');
        (!is_other).then(|| name.clone())
    }

    /// Expands a call whose arguments have been walked, if it may lend any.
    pub(super) fn expand_call(&mut self, expr: &mut Expr) {
        let Some(callee) = self.callee(expr) else { return };
        if self.in_closure
            || self.is_async
            || holds_closure(expr)
            || !crate::attributes::own(expr).is_empty()
        {
            return;
        }
        let mut lent = Vec::new();
        for (position, argument) in arguments(expr).into_iter().enumerate() {
            let Some(Lent { place, passing, .. }) = Lent::of(argument) else { continue };
            match self.scope.meaning(&place.root) {
                Meaning::Variable(variable) if self.numbers.contains(&variable) => {}
                Meaning::Variable(variable) if !self.unset.contains(&variable) => {
                    lent.push((position, place, passing))
                }
                Meaning::Item | Meaning::Closure(_)
                    if passing == Passing::Itself && place.fields.is_empty() => {}
                _ => return,
            }
        }
        let is_method = matches!(expr, Expr::MethodCall(_));
        if lent.first().is_none_or(|first| is_method && first.0 != 0) {
            return;
        }
        self.makes_calls = true;
        let (private, allow, at) = (private(), allow_all(), Extent::from(&*expr).first);
        for argument in arguments(expr) {
            match Lent::of(argument) {
                Some(lent) => lent.operands.into_iter().for_each(pause_for),
                None => pause_for(argument),
            }
        }
        let [held, at_hand, made_call] = ["held", "place", "call"].map(hidden);
        let (mut seen, mut made, mut receiver) = (TokenStream::new(), Vec::new(), None);
        for (position, place, passing) in lent {
            let (slot, answer, passing) = (self.slot(), self.slot(), format_ident!("{passing:?}"));
            let name = self
                .held_name(self.scope.meaning(&place.root), &place)
                .unwrap_or_else(held::nameless);
            let kind = kind(&quote!(#slot));
            seen.extend(quote!(#private::see_raw(#slot, &raw const #place);));
            self.questions.shadow.extend(quote!(#private::note(#answer, move || #kind);));
            made.push(quote!({
                let #held = #name;
                let #at_hand = (&raw const #place, #private::CallSite::ask(#answer));
                // SAFETY: the shadow describes this place, which becomes that argument.
                unsafe { #private::Argument::new((#position, #private::Passing::#passing), #at_hand, #held) }
            }));
            receiver.get_or_insert(slot);
        }
        let (site, text) =
            (quote_spanned!(callee.span()=> ::core::file!(), ::core::line!()), plain(&callee));
        let seen = unreachable(seen);
        let call = quote!({
            static __OFFLOAD_CALL: #private::CallSite = #private::CallSite::new(#site, #text);
            #seen
            #allow let #made_call = #private::Call::new(&__OFFLOAD_CALL, [#(#made),*]);
            #made_call
        });
        let begin = match (&mut *expr, receiver) {
            (Expr::Call(syn::ExprCall { func, .. }), _) => {
                let begun = quote!(#private::Call::of_function(&#call, #func));
                **func = Expr::Verbatim(quote_spanned!(at=> (#begun)));
                quote!(())
            }
            (_, receiver) => {
                let (witness, companion) = (self.slot(), companion(&callee));
                self.questions.shadow.extend(quote!({
                    use #private::probes::*;
                    trait Other {
                        fn #companion(&self) -> #private::Plain { #private::Plain }
                    }
                    impl<T: ?::core::marker::Sized> Other for T {}
                    #private::note(#witness, #private::seen((&&&&#private::Probe(#receiver)).__pointee()).0.#companion());
                }));
                quote!(#private::Call::of_method(&#call, #private::Witness::is_offloaded(#witness)))
            }
        };
        let end = block_of(vec![finished(quote!(#private::end_call();))]);
        // With the user's span, a panic in the expression around it names the user's line.
        let mut parts: syn::ExprTuple = parse_quote_spanned!(at=> ());
        parts.elems.extend([Expr::Verbatim(begin), take(expr), end]);
        let mut value: syn::ExprField = parse_quote_spanned!(at=> parts.1);
        *value.base = Expr::Tuple(parts);
        value.member = syn::Member::Unnamed(syn::Index { index: 1, span: at });
        *expr = Expr::Field(value);
    }

    fn slot(&mut self) -> Ident {
        let slot = numbered("asked", self.questions.slots.len() as u64);
        self.questions.slots.push(slot.clone());
        slot
    }
}

/// Keeps the code of an argument from taking the call for its own.
fn pause_for(argument: &mut Expr) {
    if !matches!(bare(argument), Expr::Lit(_) | Expr::Path(_)) {
        let private = Private(Span::call_site());
        let mut resumed: syn::ExprCall =
            parse_quote!(#private::resume_call(#private::pause_call()));
        resumed.args.push(take(argument));
        *argument = Expr::Call(resumed);
    }
}

/// The types in a closure may follow from what is expected of the call, which a tuple hides.
fn holds_closure(call: &Expr) -> bool {
    crate::search::in_expr(call, |it| matches!(it, Expr::Closure(_) | Expr::Async(_)))
}
