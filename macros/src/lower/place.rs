//! Names, fields, elements and references.

use super::{Captured, Lowerer, Use, Value, blamed, located};
use crate::extent::Extent;
use crate::format::source_text;
use crate::limits;
use crate::names::{Private, hidden, private, probe};
use crate::place::{Place, bare, member_name};
use crate::scope::Meaning;
use offload_compiler::syntax::{self, Callee, CaptureId, ExprKind, Local, Method};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Expr;

impl Captured {
    /// Whether it is that place, or holds it.
    pub fn contains(&self, meaning: Meaning, place: &Place) -> bool {
        self.meaning.is(meaning) && place.fields.starts_with(&self.place.fields)
    }
}

/// A routine's shadow has no `self` of its own.
pub(super) fn local_name(ident: &Ident) -> Ident {
    if ident == "self" { located(&hidden("self"), ident.span()) } else { ident.clone() }
}

impl Lowerer {
    /// A path, or a field of anything.
    pub(super) fn place(&mut self, expr: &Expr, usage: Use) -> Value {
        let place = Place::of(expr);
        let meaning = place.as_ref().map(|place| self.scope.meaning(&place.root));
        match (expr, place, meaning) {
            (_, Some(place), Some(meaning)) if self.is_capture(meaning, &place) => {
                self.captured(place, meaning, usage)
            }
            (Expr::Field(_), ..) if !self.is_constant(expr) => self.field(expr, usage),
            (Expr::Path(_), Some(place), Some(Meaning::Local(local))) => {
                let shadow = local_name(&place.root).into_token_stream();
                let primitive = self.primitives.contains(&local);
                self.value(expr, ExprKind::Local(local), shadow).primitive(primitive)
            }
            (_, _, meaning) => {
                let local = match meaning {
                    Some(Meaning::Matched(local)) => Some(local),
                    _ => None,
                };
                let mut plain = expr.clone();
                crate::attributes::leading_mut(&mut plain).map(Vec::clear);
                let name = place_text(&plain);
                if self.in_error && local.is_none() {
                    // Both copies must have one type, since only the user's has a context.
                    let (tie, private) = (self.slot(), private());
                    let (site, note) =
                        self.perhaps_constant(&quote!(*#private::tied(#tie, &#plain)));
                    return self.value(
                        expr,
                        ExprKind::Constant { site, name },
                        quote!(({ #note if false { #private::any_in(#tie) } else { #plain } })),
                    );
                }
                self.constant(expr, name, plain.into_token_stream(), local)
            }
        }
    }

    /// Whether the place is captured as it stands, and not as a field of a larger capture.
    fn is_capture(&self, meaning: Meaning, place: &Place) -> bool {
        let larger = |whole: &Captured| {
            whole.contains(meaning, place) && whole.place.fields.len() < place.fields.len()
        };
        meaning.variable().is_some() && !self.wholes.iter().any(larger)
    }

    /// Whether the expression is an item, or a field of one, which need not be a value as a whole.
    pub(super) fn is_constant(&self, expr: &Expr) -> bool {
        match bare(expr) {
            Expr::Field(access) => self.is_constant(&access.base),
            Expr::Path(_) => {
                Place::of(expr).is_none_or(|place| self.scope.meaning(&place.root) == Meaning::Item)
            }
            _ => false,
        }
    }

    /// An expression that the host evaluates once.
    pub(super) fn constant(
        &mut self,
        at: impl Into<Extent>,
        name: String,
        tokens: TokenStream,
        perhaps: Option<Local>,
    ) -> Value {
        let (at, slot, read) = (at.into(), self.slot(), hidden("read"));
        let (private, field) = (Private(at.first), syn::Index { index: 0, span: at.last });
        let site = self.answers.push(match perhaps {
            Some(Local(local)) => quote!(#private::value_or_local::<#local, _, _>(#slot)),
            None => quote!(#private::value(#slot)),
        });
        // A constant that is to be deprecated must not pass for the mark of a routine.
        let allow = quote_spanned!(at.first=> #[allow(deprecated_in_future)]);
        let borrowed = quote_spanned!(at.first=> &#tokens);
        let shadow = quote_spanned!(at.last=> #private::constant(#slot, #allow #borrowed, #allow |#read| #read(&#tokens)).#field);
        self.value(at, ExprKind::Constant { site, name }, shadow)
    }

    /// The site of what may be a constant of any type, and the statement that asks.
    pub(super) fn perhaps_constant(&mut self, tokens: &TokenStream) -> (syntax::Site, TokenStream) {
        // A slot takes no room if it is moved. A lone name may be a variable, which must stay.
        let capture = (tokens.clone().into_iter().count() > 1).then(|| quote!(move));
        let (slot, private) = (self.slot(), private());
        let note = quote!(#private::note(#slot, #capture || (&&&&&&&&#private::Probe::of(&#tokens)).__datum(&#tokens)););
        (self.answers.push(quote!(#private::pattern(#slot))), note)
    }

    pub(super) fn capture(&mut self, place: &Place, meaning: Meaning) -> CaptureId {
        let same =
            |known: &Captured| known.meaning == meaning && known.place.fields == place.fields;
        if let Some((id, _)) = self.captures.iter().find(|(_, known)| same(known)) {
            return id;
        }
        if self.captures.len() == limits::CAPTURES {
            let limit = limits::CAPTURES;
            let message = format!("a loop uses at most {limit} outer values: put them in an array");
            self.errors.at(place.extent(), message);
        }
        let (slot, private) = (self.slot(), private());
        self.preamble.extend(quote!(#private::see(#slot, &#place);));
        self.captures.push(Captured { place: place.clone(), meaning, slot })
    }

    fn captured(&mut self, place: Place, meaning: Meaning, usage: Use) -> Value {
        let (id, extent) = (self.capture(&place, meaning), place.extent());
        if usage == Use::Value && !matches!(meaning, Meaning::Closure(_)) {
            self.demand_usable(id, &place);
        }

        let value = self.value(extent, ExprKind::Capture(id), place.into_token_stream());

        Value { slot: Some(self.captures[id].slot.clone()), ..value }
    }

    fn demand_usable(&mut self, id: CaptureId, place: &Place) {
        if !self.usable.contains(&id) {
            self.usable.push(id);
            let at = place.root.span();
            let private = Private(at);
            self.preamble.extend(quote_spanned!(at=> #private::usable(&#place);));
        }
    }

    fn field(&mut self, expr: &Expr, usage: Use) -> Value {
        let Expr::Field(access) = expr else { unreachable!("only fields come here") };
        let mut base = self.used(&access.base, usage.of_base());
        let (whole, again) = (self.witness(&mut base), self.again(&mut base));
        let (inner, dot, member) = (&base.shadow, &access.dot_token, &access.member);
        let mut value = self.value(expr, ExprKind::Tuple(Vec::new()), quote!(#inner #dot #member));
        let (part, private, it) = (self.witness(&mut value), private(), hidden("base"));
        let (of_base, of_part) = (probe(&it), probe(part));
        // If there is no such field the tuple has no type, so the closure gets no error of its own.
        let site = self.answers.push(quote! {
            #private::lazily(move || {
                let #it = if false {
                    #private::never();
                    (&raw const #again #dot #member, #private::any()).1
                } else {
                    (&&&&#private::Probe(#whole)).__pointee()
                };
                #private::field(
                    #it,
                    #of_base.__shape_of(),
                    #of_part.__shape_of(),
                    |#it| (&raw const #it #dot #member).cast(),
                )
            })
        });
        value.node.kind = ExprKind::Field { base: base.boxed(), name: member_name(member), site };
        value
    }

    pub(super) fn index(&mut self, expr: &Expr, access: &syn::ExprIndex, usage: Use) -> Value {
        let mut base = self.used(&access.expr, usage.of_base());
        let mut index = self.expr(&access.index);
        let at = self.extents[base.node.at].first;
        let (array, position) = (self.witness(&mut base), self.witness(&mut index));
        let (private, array, position) = (Private(at), blamed(&array, at), blamed(&position, at));
        let read = quote_spanned!(at=> #private::index(#array, #position));
        let site = self.answers.push(match usage {
            Use::Value => quote_spanned!(at=> #private::index_value(#array, #position)),
            Use::Read | Use::Base => read,
            Use::Write => quote_spanned!(at=> #private::index_mut(#array, #position)),
            Use::Receiver => quote!((&&#private::Receiver(#array, #position)).__index(#read)),
        });
        let (outer, inner) = (&base.shadow, &index.shadow);
        let shadow = quote_spanned!(access.bracket_token.span.join()=> #outer[#inner]);
        self.value(expr, ExprKind::Index { base: base.boxed(), index: index.boxed(), site }, shadow)
    }

    pub(super) fn deref(&mut self, expr: &Expr, deref: &syn::ExprUnary, usage: Use) -> Value {
        let is_name = Place::of(&deref.expr).is_some();
        let pointer = self.used(&deref.expr, if is_name { usage } else { usage.of_base() });
        let (star, inner) = (&deref.op, &pointer.shadow);
        let shadow = quote!(#star #inner);
        let mut value = self.value(expr, ExprKind::Deref(pointer.boxed()), shadow);
        // The compiler reads `*r` as a copy, and cannot see that rustc borrows a `&mut` anew there.
        if matches!(usage, Use::Value | Use::Read) {
            let (slot, at) = (self.witness(&mut value), Extent::of(star).first);
            let private = Private(at);
            self.demands
                .extend(quote_spanned!(at=> (&&#private::Probe(#slot)).__copied().confirm();));
        }
        value
    }

    pub(super) fn borrow(&mut self, expr: &Expr, borrow: &syn::ExprReference) -> Value {
        let mutable = borrow.mutability.is_some();
        let place = self.used(&borrow.expr, if mutable { Use::Write } else { Use::Base });
        let (and, mutability, inner) = (&borrow.and_token, &borrow.mutability, &place.shadow);
        let shadow = quote!(#and #mutability #inner);
        self.value(expr, ExprKind::Borrow { place: place.boxed(), mutable }, shadow)
    }

    /// What a `for` or a `zip` runs over. An outer iterator would have to run on the host.
    pub(super) fn source(&mut self, expr: &Expr) -> Value {
        let mut value = self.used(expr, Use::Read);
        let at = self.extents[value.node.at].first;
        let outer = match &value.node.kind {
            ExprKind::Borrow { place, .. } if matches!(place.kind, ExprKind::Capture(_)) => {
                Some(self.witness(&mut value))
            }
            _ => adapted_capture(&value.node).map(|id| self.captures[id].slot.clone()),
        };
        if let Some(slot) = outer {
            let (private, slot) = (Private(at), blamed(&slot, at));
            self.demands.extend(quote_spanned!(at=> #private::iterable(#slot);));
        }
        value
    }
}

/// The capture that a chain of adaptors starts from.
fn adapted_capture(chain: &syntax::Expr) -> Option<CaptureId> {
    use Method::*;
    match &chain.kind {
        ExprKind::Capture(id) => Some(*id),
        ExprKind::Call(call) => match call.callee {
            Callee::Method {
                builtin:
                    Some(
                        Zip | Enumerate | Copied | Cloned | Skip | Take | StepBy | Rev | Map
                        | Filter,
                    ),
                ..
            } => adapted_capture(call.arguments.first()?),
            _ => None,
        },
        _ => None,
    }
}

impl Use {
    fn of_base(self) -> Use {
        if matches!(self, Use::Value | Use::Read) { Use::Base } else { self }
    }
}

fn place_text(expr: &Expr) -> String {
    Place::of(expr).map_or_else(|| source_text(expr), |place| place.to_string())
}
