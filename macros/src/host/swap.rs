//! Swaps in a region, which rename arrays and move nothing.

use super::stand_in::StandIn;
use super::{Host, held};
use crate::names::{allow_all, hidden, private};
use crate::place::{Place, bare};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, ExprArray, ExprTuple, UnOp};

/// One of the two things that change places.
struct Side {
    place: Place,
    /// It is what the place points to.
    behind: bool,
}

impl Side {
    fn of(expr: &Expr) -> Option<Side> {
        match bare(expr) {
            Expr::Unary(deref) if matches!(deref.op, UnOp::Deref(_)) => Side::behind(&deref.expr),
            _ => Place::of(expr).map(|place| Side { place, behind: false }),
        }
    }

    fn behind(pointer: &Expr) -> Option<Side> {
        Place::of(pointer).map(|place| Side { place, behind: true })
    }

    fn argument(expr: &Expr) -> Option<Side> {
        match bare(expr) {
            Expr::Reference(borrow) if borrow.mutability.is_some() => Side::of(&borrow.expr),
            pointer => Side::behind(pointer),
        }
    }

    /// The statements that the address needs, and the address. `name` is the place's in the region.
    fn address(&self, number: usize, name: TokenStream) -> (TokenStream, TokenStream) {
        let (private, place) = (private(), &self.place);
        if self.behind {
            (quote!(), quote!((&&#private::Probe::of(&#place)).__swapped(&#place, || ())))
        } else {
            // No array lies inside a pointer, so the address of a copy does as well.
            let stand_in = StandIn::new(number, place, Some(name));
            (stand_in.making.clone(), stand_in.address())
        }
    }
}

fn sides(expr: &Expr) -> Option<[Side; 2]> {
    match expr {
        Expr::Call(call) if call.args.len() == 2 => {
            let Expr::Path(callee) = bare(&call.func) else { return None };
            let mut segments = callee.path.segments.iter().rev().map(|segment| &segment.ident);
            let named_so =
                segments.next()? == "swap" && segments.next().is_none_or(|it| it == "mem");
            named_so
                .then(|| Some([Side::argument(&call.args[0])?, Side::argument(&call.args[1])?]))?
        }
        Expr::Assign(assign) => match (bare(&assign.left), bare(&assign.right)) {
            (
                Expr::Tuple(ExprTuple { elems: to, .. }) | Expr::Array(ExprArray { elems: to, .. }),
                Expr::Tuple(ExprTuple { elems: from, .. })
                | Expr::Array(ExprArray { elems: from, .. }),
            ) if to.len() == 2 && to.iter().eq(from.iter().rev()) => {
                Some([Side::of(&to[0])?, Side::of(&to[1])?])
            }
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn is_swap(expr: &Expr) -> bool {
    sides(expr).is_some()
}

impl Host<'_> {
    /// Whether the expression was a swap of what a region may hold.
    pub(super) fn expand_swap(&mut self, expr: &mut Expr) -> bool {
        let is_parameter = |side: &Side| {
            self.scope.meaning(&side.place.root).variable().is_some_and(|it| self.is_parameter(it))
        };
        let matters =
            |sides: &[Side; 2]| !self.regions.is_empty() || sides.iter().any(is_parameter);
        let Some(sides) = sides(expr).filter(matters) else { return false };
        let [left, right] = sides.each_ref().map(|Side { place, .. }| {
            self.held_name(self.scope.meaning(&place.root), place).unwrap_or_else(held::nameless)
        });
        let (private, allow, block) = (private(), allow_all(), self.time_block());
        let (function, names, places) = (hidden("function"), hidden("names"), hidden("places"));
        let (before_x, x) = sides[0].address(0, quote!(#names.0));
        let (before_y, y) = sides[1].address(1, quote!(#names.1));
        let swapped = sides.iter().zip([quote!(#names.0), quote!(#names.1)]).map(|(side, name)| {
            let is_variable = !side.behind && side.place.fields.is_empty();
            quote!(#private::Swapped { name: #name, is_variable: #is_variable })
        });
        let (callee, swap) = match &*expr {
            Expr::Call(syn::ExprCall { func, args, .. }) => {
                (quote!(#func), quote!(#function(#args)))
            }
            assignment => (quote!(::core::mem::swap::<()>), quote!(#assignment)),
        };
        let settle = self.settle_tracked(sides.iter().map(|it| self.scope.meaning(&it.place.root)));
        *expr = Expr::Verbatim(quote!({
            #settle
            let #function = #callee;
            #allow {
                use #private::probes::*;
                let #names = (#left, #right);
                #before_x #before_y
                let #places = (#x, #y);
                // SAFETY: these two places are swapped next, and nothing comes between.
                unsafe { #private::swap(&#function, #places.0, #places.1, #(#swapped,)* #block) };
            };
            #swap
        }));
        true
    }
}
