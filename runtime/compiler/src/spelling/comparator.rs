//! The comparators of `min_by` and `max_by` that compare one key of each item.
//!
//! Only then is the order certain to be one in which parts of a chain can be searched apart.

use super::place::{method, same};
use super::site;
use crate::syntax::visit::{self, unbraced};
use crate::syntax::*;

pub const ADVICE: &str = "a device compares the items in any order, so this must compare one key of \
    each: write `|a, b| a.key.cmp(&b.key)`, or the same with `total_cmp` or `partial_cmp(..).unwrap()`";

pub struct Comparator {
    /// Takes a reference to an item.
    pub key: Closure,
    /// `Cmp`, `TotalCmp` or `PartialCmp`. What becomes of a NaN's `None` is left to the plain loop.
    pub method: Method,
    /// An item with a greater key is the lesser.
    pub descends: bool,
    /// The fact of each must be `Builtin`.
    pub sites: Vec<Site>,
}

pub fn recognise(closure: &Closure) -> Option<Comparator> {
    let [first, second] = &closure.parameters[..] else { return None };
    let (mut body, mut descends, mut sites) = (&closure.body, false, Vec::new());
    let mut unwrapped = false;
    let (method, left, right) = loop {
        let ExprKind::Call(call) = &unbraced(body).kind else { return None };
        sites.extend(site(&call.callee));
        match (method(call)?, &call.arguments[..]) {
            (Method::Reverse, [inner]) => (body, descends) = (inner, !descends),
            (Method::Unwrap | Method::UnwrapOrElse, [inner, ..])
            | (Method::UnwrapOr, [inner, Expr { kind: ExprKind::Constant { .. }, .. }]) => {
                (body, unwrapped) = (inner, true)
            }
            (method @ (Method::Cmp | Method::TotalCmp), [a, b]) if !unwrapped => {
                break (method, a, b);
            }
            (Method::PartialCmp, [a, b]) => break (Method::PartialCmp, a, b),
            _ => return None,
        }
    };
    let (mut left, mut right) = (unborrowed(left), unborrowed(right));
    let mut pairs = Vec::new();
    pair_up(first, second, &mut pairs)?;
    let mentions = |expr, side: fn(&(Local, Local)) -> Local| {
        visit::any(
            expr,
            |inner| matches!(inner.kind, ExprKind::Local(local) if pairs.iter().any(|it| side(it) == local)),
        )
    };
    if mentions(left, |pair| pair.1) {
        (left, right, descends) = (right, left, !descends);
    }
    if mentions(left, |pair| pair.1) || mentions(right, |pair| pair.0) {
        return None;
    }
    let mut renamed = right.clone();
    visit::own_mut(&mut renamed, &mut |expr| {
        if let ExprKind::Local(local) = &mut expr.kind {
            *local = pairs.iter().find(|pair| pair.1 == *local).map_or(*local, |pair| pair.0);
        }
    });
    let key = Closure { parameters: vec![first.clone()], body: left.clone(), moves: false };
    same(left, &renamed).then_some(Comparator { key, method, descends, sites })
}

fn unborrowed(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Borrow { place, mutable: false } => unborrowed(place),
        _ => expr,
    }
}

/// The names that two patterns of one form bind in the same positions.
fn pair_up(a: &Pattern, b: &Pattern, pairs: &mut Vec<(Local, Local)>) -> Option<()> {
    use PatternKind::*;
    match (&a.kind, &b.kind) {
        (Wild, Wild) => Some(()),
        (Bind { local: a, inner: None, .. }, Bind { local: b, inner: None, .. }) => {
            pairs.push((*a, *b));
            Some(())
        }
        (Named(x, a), Named(y, b)) if x == y => pair_up(a, b, pairs),
        (Reference(a), _) => pair_up(a, b, pairs),
        (_, Reference(b)) => pair_up(a, b, pairs),
        (Tuple(a), Tuple(b)) | (Array(a), Array(b))
            if (a.first.len(), a.last.len()) == (b.first.len(), b.last.len())
                && [a, b]
                    .iter()
                    .all(|it| it.rest.as_ref().is_none_or(|it| matches!(it.kind, Wild))) =>
        {
            let mut parts = a.first.iter().zip(&b.first).chain(a.last.iter().zip(&b.last));
            parts.try_for_each(|(a, b)| pair_up(a, b, pairs))
        }
        (Struct(a), Struct(b)) if a.len() == b.len() => a.iter().zip(b).try_for_each(|(a, b)| {
            (a.0 == b.0).then_some(())?;
            pair_up(&a.1, &b.1, pairs)
        }),
        _ => None,
    }
}
