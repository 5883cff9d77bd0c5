//! The host's way to the position at which a device has stopped.
//!
//! Positions count the items before the first filter, so that is where the host skips ahead.

use super::{UNCOUNTED, bare_mut, is_among, joins, links, source_function};
use crate::errors::Errors;
use crate::names::{hidden, private};
use proc_macro2::{Ident, Span, TokenStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, parse_quote};

/// Makes a loop's header start at `position`, which is an `Option<usize>`. The loop that runs over
/// it is the plain one, so with `None` it must be just what the user wrote.
pub fn from_position(header: &mut Expr, position: &TokenStream, errors: &mut Errors) {
    let (private, counted) = (private(), counted(header, errors));
    // These adaptors make items that they leave out, and a device refuses them if that can show.
    let passes_over =
        uses(counted, "skip step_by") || uses(counted, "rev") && uses(counted, "zip take");
    let mut items = counted.clone();
    if uses(counted, "map") && !passes_over {
        make_lazy(&mut items);
    }
    *counted = parse_quote!(#private::resumed(#items, #position));
}

/// Leaves a chain only the item at `position`, or what its filters make of that.
pub fn only_position(items: &mut Expr, position: &TokenStream, errors: &mut Errors) {
    let (private, counted) = (private(), counted(items, errors));
    make_lazy(counted);
    ReadByElement.visit_expr_mut(counted);
    *counted = parse_quote!(#private::item_at(#counted, #position));
}

/// Respells `place.iter()`, which would fetch all of an `Array`.
struct ReadByElement;

impl VisitMut for ReadByElement {
    fn visit_expr_mut(&mut self, items: &mut Expr) {
        match items {
            Expr::MethodCall(call)
                if call.method == "iter" && call.args.is_empty() && is_place(&call.receiver) =>
            {
                let ([reader, iter], private) = (["reader", "iter"].map(hidden), private());
                let place = &call.receiver;
                *items = parse_quote!(({
                    use #private::AnySource as _;
                    let #reader = #private::Source(&#place).reader();
                    let #iter = if #reader.wants_iter() {
                        ::core::option::Option::Some(#call)
                    } else {
                        ::core::option::Option::None
                    };
                    // SAFETY: both come from the same place.
                    unsafe { #reader.items(#iter) }
                }));
            }
            Expr::MethodCall(_) | Expr::Call(_) | Expr::Paren(_) | Expr::Group(_) => {
                visit_mut::visit_expr_mut(self, items)
            }
            _ => {}
        }
    }
}

fn is_place(expr: &Expr) -> bool {
    match expr {
        Expr::Field(field) => is_place(&field.base),
        _ => matches!(expr, Expr::Path(path) if path.path.get_ident().is_some()),
    }
}

fn uses(items: &Expr, names: &str) -> bool {
    let in_function = matches!(links(items).last().map_or(items, |first| &first.receiver),
        Expr::Call(call) if call.args.iter().any(|it| uses(it, names)) || names.contains("zip"));
    in_function
        || links(items).any(|call| {
            is_among(names, call) || joins(call) && call.args.iter().any(|it| uses(it, names))
        })
}

/// The part of a chain before its first filter.
fn counted<'a>(items: &'a mut Expr, errors: &mut Errors) -> &'a mut Expr {
    if !links(items).any(|call| is_among(UNCOUNTED, call)) {
        return items;
    }
    let Expr::MethodCall(call) = bare_mut(items) else { unreachable!("it has a link") };
    if call.method == "rev" {
        let message =
            "to stop at an item, a device must know its position: put `rev` before the filter";
        errors.at(call.method.span(), message);
    }
    counted(&mut call.receiver, errors)
}

fn make_lazy(items: &mut Expr) {
    // A fixed array has a `map` too.
    if !super::is_items(items) {
        return;
    }
    let (name, first, second) = match bare_mut(items) {
        Expr::Call(call) if source_function(call) == Some("zip") => {
            call.args.iter_mut().for_each(make_lazy);
            ("lazy_zip", &call.args[0], &call.args[1])
        }
        Expr::MethodCall(call) => {
            make_lazy(&mut call.receiver);
            if joins(call) {
                call.args.iter_mut().for_each(make_lazy);
            }
            match call.args.first() {
                Some(other) if is_among("zip __offload_zip_eq", call) => {
                    ("lazy_zip", &*call.receiver, other)
                }
                Some(closure) if call.method == "map" => ("lazy_map", &*call.receiver, closure),
                _ => return,
            }
        }
        _ => return,
    };
    let (private, name) = (private(), Ident::new(name, Span::call_site()));
    *items = parse_quote!(#private::#name(#first, #second));
}
