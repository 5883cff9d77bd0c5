//! Iterator chains, as far as syntax shows them: a source, adaptors and a consumer.

mod azip;
mod named;
mod rayon;
mod resume;

pub use azip::{Zips, expand_zips, zipped};
pub use named::inline_named;
pub use rayon::{first_value, parallel_source, respell};
pub use resume::{from_position, only_position};

use crate::errors::Errors;
use crate::place::bare;
use syn::visit::{self, Visit};
use syn::{Expr, ExprMethodCall};

pub const STAY: &str = "or keep the chain on the host, with `#[offload(seq)]` on its statement";

/// Methods that make an iterator of anything.
const SOURCES: &str = "iter iter_mut into_iter windows chunks chunks_mut chunks_exact \
                       chunks_exact_mut par_iter par_iter_mut into_par_iter par_windows par_chunks \
                       par_chunks_mut par_chunks_exact par_chunks_exact_mut rows rows_mut columns \
                       columns_mut outer_iter outer_iter_mut axis_iter axis_iter_mut indexed_iter \
                       indexed_iter_mut";
/// Each item that these give follows from its position.
const INDEXED: &str = "zip chain enumerate copied cloned skip take step_by rev map with_min_len \
                       with_max_len zip_eq and";
/// After these, an item's position is not known.
const UNCOUNTED: &str = "filter filter_map flat_map flatten flat_map_iter flatten_iter";
/// Methods of iterators that give no iterator, and that a device does not run.
const OTHER_ENDS: &str = "next next_back nth nth_back last len size_hint rposition rfind partition \
                          try_fold try_for_each try_reduce is_sorted eq ne lt le gt ge cmp as_slice";

fn is_among(list: &str, call: &ExprMethodCall) -> bool {
    list.split(' ').any(|name| call.method == name)
}

/// Whether a header may hold this method, whose operands can then be evaluated ahead.
pub fn is_link(call: &ExprMethodCall) -> bool {
    // Other types have methods of these names, which are then host code.
    if is_among("chain flatten flat_map filter_map and", call) {
        return is_items(&call.receiver);
    }
    if is_among("rows columns", call)
        && matches!(&*call.receiver, Expr::Path(it) if it.path.is_ident("self"))
    {
        return false;
    }
    [SOURCES, INDEXED, UNCOUNTED].iter().any(|list| is_among(list, call))
}

/// Whether its argument is iterated over too.
pub fn joins(call: &ExprMethodCall) -> bool {
    is_among("zip chain zip_eq and", call)
}

/// Whether it changes each element of an `ndarray`, which is then its source.
pub fn is_in_place(call: &ExprMethodCall) -> bool {
    is_among("map_inplace mapv_inplace par_map_inplace par_mapv_inplace", call)
        && call.args.len() == 1
}

/// The name of a call of `iter::zip`, `iter::once` or `iter::repeat`, or `Zip` for `ndarray`'s.
pub fn source_function(call: &syn::ExprCall) -> Option<&'static str> {
    let Expr::Path(path) = bare(&call.func) else { return None };
    let mut names = path.path.segments.iter().rev().map(|segment| &segment.ident);
    let name = names.next()?;
    if (name == "from" || name == "indexed") && call.args.len() == 1 {
        return names.next().is_some_and(|owner| owner == "Zip").then_some("Zip");
    }
    let functions = [("zip", 2), ("once", 1), ("repeat", 1)];
    let found = functions.into_iter().find(|it| name == it.0 && call.args.len() == it.1)?;
    names.next().is_none_or(|module| module == "iter").then_some(found.0)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    ForEach,
    Sum,
    Product,
    Count,
    Fold,
    /// rayon's `reduce`, which has a function for its first value.
    Combine,
    /// rayon's `reduce` or `sum` after its `fold`.
    Pieces,
    Reduce,
    /// With a comparator if `by`.
    Extreme {
        greatest: bool,
        by: bool,
    },
    Any,
    All,
    Find,
    FindMap,
    Position,
    Collect,
    Unzip,
    Extend,
    /// `collect_into_vec`.
    Refill,
}

impl Consumer {
    /// What ends the chain, if the expression is one.
    pub fn of(expr: &Expr) -> Option<Consumer> {
        let Expr::MethodCall(call) = expr else { return None };
        if is_in_place(call) {
            return Some(Consumer::ForEach);
        }
        let named = Consumer::named(call)?;
        match named {
            Consumer::Extend => is_items(&call.args[0]).then_some(named),
            Consumer::Combine | Consumer::Sum if is_parallel_fold(&call.receiver) => {
                Some(Consumer::Pieces)
            }
            _ => is_items(&call.receiver).then_some(named),
        }
    }

    fn named(call: &ExprMethodCall) -> Option<Consumer> {
        use Consumer::*;
        let name = call.method.to_string();
        let greatest = name.starts_with("max");
        Some(match (name.as_str(), call.args.len()) {
            ("for_each" | "par_for_each", 1) => ForEach,
            ("sum", 0) => Sum,
            ("product", 0) => Product,
            ("count", 0) => Count,
            ("fold", 2) if parallel_source(&call.receiver).is_none() => Fold,
            ("reduce", 2) => Combine,
            ("reduce" | "reduce_with", 1) => Reduce,
            ("min" | "max", 0) | ("min_by_key" | "max_by_key", 1) => {
                Extreme { greatest, by: false }
            }
            ("min_by" | "max_by", 1) => Extreme { greatest, by: true },
            ("any", 1) => Any,
            ("all", 1) => All,
            ("find" | "find_first" | "find_any", 1) => Find,
            ("find_map" | "find_map_first" | "find_map_any", 1) => FindMap,
            ("position" | "position_first" | "position_any", 1) => Position,
            ("collect", 0) => Collect,
            ("unzip", 0) => Unzip,
            ("extend" | "par_extend", 1) => Extend,
            ("collect_into_vec", 1) => Refill,
            _ => return None,
        })
    }

    /// The iterator that a chain with this consumer runs over.
    pub fn items(self, call: &mut ExprMethodCall) -> &mut Expr {
        match self {
            Consumer::Extend => &mut call.args[0],
            Consumer::Pieces => &mut folding(call).receiver,
            _ => &mut call.receiver,
        }
    }

    /// Whether the result hangs on one item, which the device only finds.
    pub fn singles_out(self) -> bool {
        use Consumer::*;
        matches!(self, Reduce | Extreme { .. } | Any | All | Find | FindMap | Position)
    }

    /// Whether the host makes that item again.
    pub fn remakes(self) -> bool {
        matches!(self, Consumer::Extreme { .. } | Consumer::Find | Consumer::FindMap)
    }
}

/// The `fold` before the consumer of [`Consumer::Pieces`].
pub fn folding(call: &mut ExprMethodCall) -> &mut ExprMethodCall {
    let Expr::MethodCall(fold) = bare_mut(&mut call.receiver) else {
        unreachable!("it is a `fold`")
    };
    fold
}

fn is_parallel_fold(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::MethodCall(call)
        if call.method == "fold" && call.args.len() == 2 && parallel_source(&call.receiver).is_some())
}

fn bare_mut(mut expr: &mut Expr) -> &mut Expr {
    loop {
        match expr {
            Expr::Paren(inner) => expr = &mut inner.expr,
            Expr::Group(inner) => expr = &mut inner.expr,
            _ => return expr,
        }
    }
}

/// The methods from the last back to the source, or to whatever the first is called on.
fn links(items: &Expr) -> impl Iterator<Item = &ExprMethodCall> {
    fn as_call(expr: &Expr) -> Option<&ExprMethodCall> {
        match bare(expr) {
            Expr::MethodCall(call) => Some(call),
            _ => None,
        }
    }
    std::iter::successors(as_call(items), |call| {
        as_call(&call.receiver).filter(|_| !is_among(SOURCES, call))
    })
}

/// Whether the expression is plainly an iterator.
fn is_items(expr: &Expr) -> bool {
    let ends =
        |call: &ExprMethodCall| Consumer::named(call).is_some() || is_among(OTHER_ENDS, call);
    let first = links(expr).last();
    let is_source = match bare(first.map_or(expr, |call| &call.receiver)) {
        _ if first.is_some_and(|call| is_among(SOURCES, call)) => true,
        Expr::Range(range) => range.start.is_some(),
        Expr::Call(call) => source_function(call).is_some(),
        _ => false,
    };
    is_source && !links(expr).any(ends)
}

/// Refuses the adaptors that a device cannot run before this consumer.
pub fn check(items: &Expr, consumer: Consumer, errors: &mut Errors) {
    for call in links(items) {
        let name = &call.method;
        let fault = if !is_link(call) {
            let fix = match name.to_string().as_str() {
                "take_while" | "map_while" => "write a `for` loop with `break`".to_owned(),
                "skip_while" => "find the start with `position`, and `skip` to it".to_owned(),
                "scan" => "write a `for` loop with the clause `scan`".to_owned(),
                "fold" => "follow it directly with `reduce` or `sum`".to_owned(),

                _ => "use `map`, `filter`, `filter_map`, `flat_map`, `zip`, `chain`, `enumerate`, \
                      `skip`, `take`, `step_by` and `rev`"
                    .to_owned(),
            };
            format!("a device cannot run `{name}` on all items at once: {fix}")
        } else if consumer == Consumer::Position && is_among(UNCOUNTED, call) {
            format!(
                "`position` counts the items that pass this `{name}`, so each depends on those \
                 before it: test in the closure of `position`"
            )
        } else if consumer == Consumer::Reduce && name.to_string().starts_with("flat") {
            format!("a device cannot tell which item of this `{name}` comes first: use `fold`")
        } else {
            continue;
        };
        return errors.at(name.span(), format!("{fault}; {STAY}"));
    }
}

/// Whether there is a chain in the expression, outside its closures.
pub fn occurs_in(expr: &Expr) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_item(&mut self, _: &syn::Item) {}

        fn visit_expr(&mut self, expr: &Expr) {
            self.0 = self.0 || Consumer::of(expr).is_some();
            if !self.0 && !matches!(expr, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_)) {
                visit::visit_expr(self, expr);
            }
        }
    }
    let mut search = Search(false);
    search.visit_expr(expr);
    search.0
}
