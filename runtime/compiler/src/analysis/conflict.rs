//! Says, in the user's names, why a loop is not parallel.

use super::{Conflict, Dependence, Order};
use crate::ir::{For, Origin, Storage, Symbols};

/// It is `None` if `order` is parallel.
pub fn conflict(symbols: &Symbols, each: &For, order: &Order) -> Option<Conflict> {
    let place = |origin: Origin| match symbols.units.get(origin.unit) {
        Some(unit) if origin.unit != each.origin.unit => format!("{}:{}", unit.file, origin.line),
        _ => format!("line {}", origin.line),
    };
    let reason = match order {
        Order::Parallel => return None,
        Order::Seq => "it is marked `seq`".to_string(),
        Order::Leaves(origin) => format!("the jump at {} leaves it early", place(*origin)),
        Order::Prints(origin) => format!("it prints at {}", place(*origin)),
        Order::Carries(cells) => {
            let name = cells.iter().find_map(|&cell| symbols.cells[cell].name.as_ref());
            let name = name.map_or("a variable".into(), |name| format!("`{name}`"));
            format!("they all write {name}, which is declared outside it")
        }
        Order::Depends(Dependence { buffer, write, other, other_writes, certain }) => {
            let buffer = &symbols.buffers[*buffer];
            let (name, write, other) = (&buffer.name, place(*write), place(*other));
            let verb = if *other_writes { "writes" } else { "reads" };
            if let Storage::Private { .. } = buffer.storage {
                format!("they all write `{name}` at {write}, which is declared outside it")
            } else if *certain {
                format!(
                    "they conflict: at these sizes one iteration writes an element of `{name}` at \
                     {write} that another {verb} at {other}"
                )
            } else {
                format!(
                    "they may conflict: nothing proves that one iteration never writes an element \
                     of `{name}` at {write} that another {verb} at {other} (if it never does, say \
                     so with `independent`)"
                )
            }
        }
    };
    let subject = match &symbols.labels[each.label] {
        Some(index) => format!("the loop over `{index}`"),
        None => format!("the loop at {}", place(each.origin)),
    };
    let clause = if each.collapsed { ", as `collapse` asks," } else { "," };
    let message =
        format!("the iterations of {subject} cannot run in parallel{clause} because {reason}");
    Some(Conflict { message, origin: each.origin })
}
