//! Rewrites a loop over a grid's flat index, or along its edges, as stencils over the whole grid.

use super::stencil::units;
use super::sweep::{self, Axis, NEAR};
use super::{ceil_div, length};
use crate::analysis::{Proof, Sizes, Touch};
use crate::compose::drop_checks;
use crate::ir::*;
use crate::scalar::Constant;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::ops::Range;

/// One of the loops that stand for another. Its hash is that of its nest, which holds no size.
pub struct Regrid {
    how: How,
    numbers: Vec<Constant>,
}

#[derive(Hash)]
enum How {
    /// The root becomes so many loops.
    Unflatten {
        axes: usize,
        /// It starts and ends with a row, or with a plane.
        is_whole: bool,
        /// The quotients and the remainders of the counter by the length of a row.
        divisions: Vec<(Var, Binary)>,
    },
    /// It keeps these stores, and gets so many outer loops of one trip.
    Part { stores: Range<usize>, axes: usize },
}

impl Hash for Regrid {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.how.hash(state);
    }
}

impl Regrid {
    /// The grid that a loop over a flat index implies, by a divisor of that or by a long offset.
    pub fn grid(nest: &Nest, values: &Values, sizes: &Sizes, proof: &Proof) -> Option<Vec<i64>> {
        let [axis] = &sweep::axes(nest, proof)[..] else { return None };
        let store = proof.touches().find(Touch::writes)?;
        let (first, bytes) = (
            offset(nest, store, axis)?,
            nest.symbols.buffers[store.buffer()].element.plain_size()?,
        );
        let cells = (sizes[store.buffer()] / bytes as u64) as i64;
        let distances =
            proof.touches().filter_map(|touch| Some((offset(nest, touch, axis)? - first).abs()));
        let divisors = divisions(nest, values).into_iter().map(|division| division.2);
        let width =
            divisors.chain(distances).filter(|&width| width > NEAR && cells % width == 0).min()?;
        Some(vec![width, 1])
    }

    /// The loops that do in order what `nest` does, whose checks are all proved.
    pub fn of(nest: &Nest, values: &Values, proof: &Proof, grid: &[i64]) -> Option<Vec<Regrid>> {
        let (axes, store) = (sweep::axes(nest, proof), proof.touches().find(Touch::writes)?);
        if let ([axis], &[.., width, 1]) = (&axes[..], grid)
            && let Some(first) =
                offset(nest, store, axis).filter(|_| length(&axis.counters) > width)
        {
            return Some(vec![unflatten(nest, values, (axis, first), grid)]);
        }
        let added = grid.len().checked_sub(axes.len())?;
        let part = |stores| Regrid { how: How::Part { stores, axes: added }, numbers: Vec::new() };
        Some(parts(nest, proof, &axes)?.into_iter().map(part).collect())
    }

    /// Those of the nest's first new variables.
    pub fn values(&self) -> impl Iterator<Item = Constant> {
        self.numbers.iter().copied()
    }

    pub fn apply(&self, nest: &Nest) -> Nest {
        let mut nest = nest.clone();
        let numbers: Vec<Var> = self.numbers.iter().map(|it| nest.symbols.var(it.ty())).collect();
        nest.inputs.extend(numbers.iter().map(|&var| (var, Input::Slab)));
        drop_checks(&mut nest.root.body);
        match &self.how {
            How::Unflatten { is_whole, divisions, .. } => {
                spread(&mut nest, &numbers, *is_whole, divisions)
            }
            How::Part { stores, axes } => {
                keep_stores(&mut nest, stores);
                for _ in 0..*axes {
                    let mut b = Builder::new(&mut nest.symbols, nest.root.origin);
                    let inner = StmtKind::For(nest.root);
                    nest.root =
                        b.make_for(Constant::u64(0), Constant::u64(1), |b, _| b.push(inner));
                }
            }
        }
        debug_assert_eq!(validate(&nest), Ok(()));
        nest
    }
}

/// The cell of an access less the counter, if it goes from cell to cell.
fn offset(nest: &Nest, touch: Touch, axis: &Axis) -> Option<i64> {
    let units = units(nest, touch.buffer()).filter(|&units| touch.stride(axis.label) == units)?;
    touch.offsets([(axis.label, units)])?.single()?.checked_div_euclid(units)?.try_into().ok()
}

/// Each division of the root's counter by something that the host knows, with that.
fn divisions(nest: &Nest, values: &Values) -> Vec<(Var, Binary, i64)> {
    let mut found = Vec::new();
    walk(&nest.root.body, &mut |stmt| {
        if let StmtKind::Let(var, Op::Binary(op @ (Binary::Div | Binary::Rem), a, b)) = stmt.kind
            && a == nest.root.counter.into()
            && let Some(divisor) = b.constant().or_else(|| *values.get(b.var()?)?)
        {
            found.extend(i64::try_from(divisor.as_integer()).map(|divisor| (var, op, divisor)));
        }
    });
    found
}

/// Its numbers are the first cell and the end, what the counter is more and less than the cell, the
/// start and the end of the slowest axis, and the length of each other one.
fn unflatten(nest: &Nest, values: &Values, (axis, first): (&Axis, i64), grid: &[i64]) -> Regrid {
    let (start, end) = (axis.counters.start + first, axis.counters.end + first);
    let mut numbers =
        vec![start, end, (-first).max(0), first.max(0), start / grid[0], ceil_div(end, grid[0])];
    numbers.extend(grid.windows(2).map(|strides| strides[0] / strides[1]));
    let by_rows = divisions(nest, values).into_iter().filter(|it| first == 0 && grid == [it.2, 1]);
    let how = How::Unflatten {
        axes: grid.len(),
        is_whole: start % grid[0] == 0 && end % grid[0] == 0,
        divisions: by_rows.map(|(var, op, _)| (var, op)).collect(),
    };
    Regrid { how, numbers: numbers.into_iter().map(|it| Constant::u64(it as u64)).collect() }
}

fn spread(nest: &mut Nest, numbers: &[Var], is_whole: bool, divisions: &[(Var, Binary)]) {
    let (flat, origin) = (nest.root.counter, nest.root.origin);
    let mut body = nest.root.take_round(&mut nest.symbols);
    let mut b = Builder::new(&mut nest.symbols, origin);
    let numbers: Vec<Atom> = numbers.iter().map(|&number| number.into()).collect();
    let &[start, end, more, less, from, to, ref lengths @ ..] = &numbers[..] else {
        unreachable!("see `unflatten`")
    };
    let bounds =
        std::iter::once((from, to)).chain(lengths.iter().map(|&it| (Constant::u64(0).into(), it)));
    let mut loops: Vec<For> =
        bounds.map(|(start, end)| b.make_for(start, end, |_, _| {})).collect();
    walk_mut(&mut body, &mut |stmt| {
        if let StmtKind::Let(var, op) = &mut stmt.kind
            && let Some(&(_, how)) = divisions.iter().find(|it| it.0 == *var)
        {
            *op = Op::Copy(loops[usize::from(how == Binary::Rem)].counter.into());
        }
    });
    let cell = loops[1..].iter().fold(loops[0].counter.into(), |outer: Atom, each| {
        let row = b.mul(outer, each.end);
        b.add(row, each.counter)
    });
    let work = b.nested(|b| {
        let raised = b.add(cell, more);
        b.push(StmtKind::Let(flat, Op::Binary(Binary::Sub, raised, less)));
        b.block.extend(body);
    });
    let mut inside = Constant::bool(true).into();
    if !is_whole {
        let (after, before) =
            (b.compare(Comparison::Ge, cell, start), b.compare(Comparison::Lt, cell, end));
        inside = b.and(after, before);
    }
    b.branch(inside, work, Block::new());
    nest.root = For { body: b.finish(), ..loops.pop().expect("a grid has axes") };
    while let Some(outer) = loops.pop() {
        let inner = std::mem::replace(&mut nest.root, outer);
        nest.root.body.push(Stmt::new(StmtKind::For(inner), origin));
    }
}

fn stored(symbols: &Symbols, stmt: &Stmt) -> Option<Address> {
    let StmtKind::Store(address, _) = stmt.kind else { return None };
    Some(address).filter(|it| !symbols.buffers[it.buffer].is_private())
}

fn keep_stores(nest: &mut Nest, kept: &Range<usize>) {
    let mut numbers = 0..;
    retain(&mut nest.root.body, &mut |stmt| {
        stored(&nest.symbols, stmt).is_none() || numbers.next().is_some_and(|it| kept.contains(&it))
    });
    prune(&mut nest.root.body);
}

/// The runs of stores to one cell, if each run can be a loop of its own. The axes are parallel, so
/// only the order within an iteration is at stake.
fn parts(nest: &Nest, proof: &Proof, axes: &[Axis]) -> Option<Vec<Range<usize>>> {
    // The stores so far, and for each load how many came before it.
    let (mut stores, mut loads, mut repeats) = (Vec::new(), Vec::new(), false);
    walk(&nest.root.body, &mut |stmt| {
        stores.extend(stored(&nest.symbols, stmt));
        match &stmt.kind {
            StmtKind::Let(var, Op::Load(address)) => {
                loads.push((*var, address.buffer, stores.len()))
            }
            StmtKind::For(each) => repeats |= axes.iter().all(|axis| axis.label != each.label),
            kind => repeats |= matches!(kind, StmtKind::Loop(..)),
        }
    });
    let cell = |address: &Address| {
        let touch = proof
            .touches()
            .find(|it| (it.buffer(), it.index()) == (address.buffer, address.index))?;
        let (units, strides) = (
            units(nest, address.buffer)?,
            axes.iter().map(|it| (it.label, touch.stride(it.label))),
        );
        let rest = touch.offsets(strides.clone())?.single()?;
        strides
            .map(|it| it.1)
            .chain([rest])
            .map(|it| it.checked_div_euclid(units))
            .collect::<Option<Vec<_>>>()
    };
    let cells: Vec<_> = stores.iter().map(cell).collect::<Option<_>>().filter(|_| !repeats)?;
    let mut parts = Vec::<Range<usize>>::new();
    for run in cells.chunk_by(|a, b| a == b) {
        let start = parts.last().map_or(0, |last| last.end);
        let (mut part, mut used) = (nest.clone(), HashSet::new());
        drop_checks(&mut part.root.body);
        keep_stores(&mut part, &(start..start + run.len()));
        walk(&part.root.body, &mut |stmt| used.extend(stmt.defines()));
        // A load would now come after the earlier parts' stores.
        let is_late = |&(var, buffer, before): &(Var, BufferId, usize)| {
            used.contains(&var)
                && stores[before.min(start)..start].iter().any(|it| it.buffer == buffer)
        };
        (!loads.iter().any(is_late)).then_some(())?;
        parts.push(start..start + run.len());
    }
    Some(parts)
}
