//! Fuses neighbouring loops over one space into one loop.
//!
//! Each iteration runs the members' bodies in order. That is right if the members cannot fault, and
//! the ordinary analysis then finds every loop of the fused nest parallel: [`is_legal`].

use super::{drop_checks, only_loop};
use crate::analysis::{self, Proof};
use crate::ir::*;
use crate::scalar::Scalar;
use crate::simplify::simplify;
use crate::syntax::CaptureId;
use crate::{Id, Table};
use std::collections::{BTreeSet, HashSet};

/// A longer body is bound by its arithmetic, and a fused one would run short of registers.
const MAX_STATEMENTS: usize = 400;

/// A nest as perfectly nested loops round straight work, without its checks.
pub struct Map {
    symbols: Symbols,
    fast_math: bool,
    /// The outermost comes first. Their bodies are empty.
    loops: Vec<For>,
    body: Block,
    /// The host's variables that it uses, and whether each may decide an index.
    pub scalars: Vec<(Var, bool)>,
    /// Its buffers in the host's memory.
    pub arrays: Vec<BufferId>,
}

/// A map in a fused nest, with the number there of each of its scalars and arrays. Members that give
/// the same number share the value or the memory.
pub struct Member<'a> {
    pub map: &'a Map,
    pub scalars: &'a [usize],
    pub arrays: &'a [usize],
}

impl Map {
    pub fn of(nest: &Nest) -> Option<Map> {
        let (mut symbols, mut each) = (nest.symbols.clone(), nest.root.clone());
        drop_checks(&mut each.body);
        // What lies between the loops has no effect, so each iteration can do it again.
        let (mut loops, mut body) = (Vec::new(), Block::new());
        while let Some(inner) = only_loop(&each).cloned() {
            let before = std::mem::take(&mut each.body).into_iter();
            body.extend(before.take_while(|stmt| stmt.label().is_none()));
            loops.push(std::mem::replace(&mut each, inner));
        }
        body.extend(each.take_round(&mut symbols));
        loops.push(each);

        let (mut used, mut arrays) = (BTreeSet::new(), BTreeSet::new());
        let mut defined: HashSet<Var> = loops.iter().map(|each| each.counter).collect();
        let (mut statements, mut is_straight) = (0, true);
        walk(&body, &mut |stmt| {
            stmt.for_each_operand(|atom| used.extend(atom.var()));
            defined.extend(stmt.defines());
            arrays.extend(stmt.address().map(|at| at.buffer));
            statements += 1;
            is_straight &= match &stmt.kind {
                StmtKind::For(_) | StmtKind::Loop(..) => false,
                StmtKind::Atomic { .. } | StmtKind::Print(..) => false,
                StmtKind::Break(label) | StmtKind::Continue(label) => {
                    loops.iter().all(|each| each.label != *label)
                }
                StmtKind::Accumulate(_, parts) => parts.len() == 1,
                _ => true,
            };
        });
        let bounds = || loops.iter().flat_map(|each| [each.start, each.end]).filter_map(Atom::var);
        let is_box = bounds().all(|var| !defined.contains(&var))
            && loops.iter().all(|each| each.claim != Claim::Seq);
        if !(is_straight && is_box && statements <= MAX_STATEMENTS && nest.group.is_empty()) {
            return None;
        }
        used.extend(bounds());
        let (relevant, host) =
            (analysis::relevant(nest), used.iter().filter(|it| !defined.contains(it)));
        let scalars = host.map(|var| (*var, relevant.contains(var))).collect();
        let is_array = |&id: &BufferId| symbols.buffers[id].is_captured();
        let arrays = arrays.into_iter().filter(is_array).collect();
        Some(Map { symbols, fast_math: nest.fast_math, loops, body, scalars, arrays })
    }

    /// Whether the two run over the same counters with these values, and under the same rules.
    pub fn is_like(&self, values: &Values, other: &Map, theirs: &Values) -> bool {
        let value = |atom: Atom, values: &Values| atom.constant().or_else(|| values[atom.var()?]);
        let same = |(a, b): (&For, &For)| {
            value(a.start, values) == value(b.start, theirs)
                && value(a.end, values) == value(b.end, theirs)
        };
        (self.fast_math, self.loops.len()) == (other.fast_math, other.loops.len())
            && self.loops.iter().zip(&other.loops).all(same)
    }
}

/// The nest of maps that are all [alike](Map::is_like). Only the last may reduce, and its epilogue is
/// left to its own nest.
pub fn fuse(members: &[Member]) -> Nest {
    let (first, last) = (members[0].map, members[members.len() - 1].map);
    let mut symbols = Symbols { reductions: last.symbols.reductions.clone(), ..Symbols::default() };
    let capture = |number| Path { parent: None, step: Step::Capture(CaptureId::new(number)) };
    let all_scalars = symbols.paths.push(capture(0));
    let (mut inputs, mut arrays) = (Vec::new(), Vec::new());
    let (mut loops, mut body) = (Vec::<For>::new(), Block::new());
    for &Member { map, scalars, arrays: numbers } in members {
        let import = Import::new(&mut symbols, &map.symbols);
        let buffer = |(id, buffer): (BufferId, &Buffer)| {
            let Some(at) = map.arrays.iter().position(|&it| it == id) else {
                // Whatever else lies in the host's memory is never named.
                return symbols.buffers.push(buffer.clone());
            };
            if let Some(&(_, known)) = arrays.iter().find(|(number, _)| *number == numbers[at]) {
                return known;
            }
            let storage = Storage::Slice(symbols.paths.push(capture(numbers[at])));
            let new = symbols.buffers.push(Buffer { storage, ..buffer.clone() });
            arrays.push((numbers[at], new));
            new
        };
        let buffers: Table<BufferId, BufferId> = map.symbols.buffers.iter().map(buffer).collect();
        for (&(var, _), &number) in map.scalars.iter().zip(scalars) {
            inputs.push((import.var(var), Input::Scalar(all_scalars, number)));
        }
        for (level, each) in map.loops.iter().enumerate() {
            let (counter, origin) = (import.var(each.counter), import.origin(each.origin));
            if let Some(shared) = loops.get(level) {
                body.push(Stmt::new(
                    StmtKind::Let(counter, Op::Copy(shared.counter.into())),
                    origin,
                ));
            } else {
                let [start, end] = [each.start, each.end]
                    .map(|it| it.var().map_or(it, |var| import.var(var).into()));
                loops.push(For::new(
                    import.label(each.label),
                    counter,
                    start,
                    end,
                    Block::new(),
                    origin,
                ));
            }
        }
        let mut own = map.body.clone();
        import.rename(&mut own, &buffers);
        body.extend(own);
    }
    let mut root = For { body, ..loops.pop().expect("a map has a loop") };
    while let Some(outer) = loops.pop() {
        root = For { body: vec![Stmt::new(StmtKind::For(root), outer.origin)], ..outer };
    }
    let mut nest =
        simplify(Nest { fast_math: first.fast_math, ..Nest::new(symbols, inputs, root) });
    remove_overwritten(&nest.symbols, &mut nest.root.body);
    nest
}

/// The number of the array that a buffer of a fused nest is, unless it is the nest's own.
pub fn array_of(nest: &Nest, buffer: BufferId) -> Option<usize> {
    let Storage::Slice(path) = nest.symbols.buffers[buffer].storage else { return None };
    let Step::Capture(number) = nest.symbols.paths[path].step else { return None };
    Some(number.index())
}

/// The number of the scalar that an input of a fused nest is.
pub fn scalar_of(input: Input) -> usize {
    let Input::Scalar(_, number) = input else { unreachable!("a fused nest has only scalars") };
    number
}

/// Whether a nest that was fused from the likes of `map` may stand for its members.
pub fn is_legal(map: &Map, fused: &Nest, proof: &Proof) -> bool {
    let loops = std::iter::successors(Some(&fused.root), |each| only_loop(each));
    loops.take_while(|each| proof.is_parallel(each.label)).count() == map.loops.len()
}

/// Removes each store that a later one replaces before anything could load it.
fn remove_overwritten(symbols: &Symbols, block: &mut Block) {
    let mut replaced = HashSet::<(Address, Scalar)>::new();
    block.reverse();
    block.retain_mut(|stmt| {
        stmt.blocks_mut().for_each(|inner| remove_overwritten(symbols, inner));
        match stmt.kind {
            StmtKind::Store(at, value) => return replaced.insert((at, symbols.ty(value))),
            StmtKind::Let(_, Op::Load(at)) => replaced.retain(|it| it.0.buffer != at.buffer),
            StmtKind::Let(..) | StmtKind::Declare(..) | StmtKind::Write(..) => {}
            _ => replaced.clear(),
        }
        true
    });
    block.reverse();
}
