//! Lets a nest take a scalar that is still on the device, and leave its reductions there.

use super::formula::{self, Term};
use super::only_loop;
use crate::ir::*;
use crate::kernel::from_word;
use crate::scalar::{Constant, Scalar};
use crate::syntax::CaptureId;
use crate::types::Type;
use crate::{Id, analysis};
use std::collections::{BTreeMap, HashMap, HashSet};

/// What a nest does with a captured scalar.
#[derive(Clone, Debug, PartialEq)]
pub enum Use {
    /// It is this input, and only the loop's arithmetic depends on it.
    Input(Var),
    /// It is the operand of a reduction, and gets this value of this type.
    Reduced(Scalar, Vec<Piece>),
    /// The host must know it.
    Host,
}

/// A part of a reduction's new value, in postfix order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Piece {
    /// The value from before the loop.
    Held,
    Host(Atom),
    Term(Term),
}

/// The uses of a nest's captures.
pub struct Uses {
    captures: BTreeMap<CaptureId, Use>,
    /// The epilogue does nothing but give their values to the captures that are [`Use::Reduced`].
    pub only_reduces: bool,
}

impl Uses {
    pub fn of(nest: &Nest) -> Uses {
        let paths = &nest.symbols.paths;
        let mut captures = BTreeMap::new();
        let mut note = |path: PathId, direct: Option<Use>| {
            let root = std::iter::successors(Some(path), |&it| paths[it].parent).last();
            let Some((root, &Step::Capture(id))) = root.map(|it| (it, &paths[it].step)) else {
                return;
            };
            let used = direct.filter(|_| root == path).unwrap_or(Use::Host);
            captures.entry(id).and_modify(|known| *known = Use::Host).or_insert(used);
        };
        let needed = needed_by_the_host(nest);
        for &(var, input) in &nest.inputs {
            let is_free = matches!(input, Input::Scalar(_, 0)) && !needed.contains(&var);
            input
                .path()
                .into_iter()
                .for_each(|path| note(path, is_free.then_some(Use::Input(var))));
        }
        let mut results = results(nest).unwrap_or_default();
        let count = results.len();
        walk(&nest.root.body, &mut |stmt| _ = stmt.address().map(|at| results.remove(&at.buffer)));
        for (id, buffer) in nest.symbols.buffers.iter() {
            if let Storage::Slice(path) | Storage::Inline { path, .. } = buffer.storage {
                note(path, results.remove(&id));
            }
        }
        let reduced = captures.values().filter(|it| matches!(it, Use::Reduced(..))).count();
        Uses { captures, only_reduces: count > 0 && reduced == count }
    }

    /// `None` if the nest does not use it.
    pub fn get(&self, capture: usize) -> Option<&Use> {
        self.captures.get(&CaptureId::new(capture))
    }

    pub fn reduced(&self) -> impl Iterator<Item = (usize, Scalar, &[Piece])> {
        self.captures.iter().filter_map(|(id, used)| match used {
            Use::Reduced(ty, pieces) => Some((id.index(), *ty, &pieces[..])),
            _ => None,
        })
    }
}

/// Whether a kernel gives the host's bits for a statement of the prologue, and cannot fault in it.
fn may_move(symbols: &Symbols, stmt: &Stmt) -> bool {
    use Binary::{Add, And, Div, Max, Min, Mul, Or, Sub, Xor};
    let StmtKind::Let(var, op) = &stmt.kind else { return false };
    match op {
        Op::Binary(Div, ..) => symbols.vars[*var].ty.is_float(),
        Op::Unary(op, _) => !matches!(op, Unary::Math(_)),
        Op::Binary(op, ..) => matches!(op, Add | Sub | Mul | Min | Max | And | Or | Xor),
        _ => matches!(op, Op::Copy(_) | Op::Cast(_) | Op::Compare(..) | Op::Select(..)),
    }
}

fn needed_by_the_host(nest: &Nest) -> HashSet<Var> {
    let mut needed: HashSet<Var> = analysis::relevant(nest).into_iter().collect();
    let need = |needed: &mut HashSet<Var>, block: &[Stmt]| {
        walk(block, &mut |stmt| stmt.for_each_operand(|atom| needed.extend(atom.var())));
    };
    need(&mut needed, &nest.epilogue);
    for stmt in nest.prologue.iter().rev() {
        if !may_move(&nest.symbols, stmt) || stmt.defines().is_some_and(|it| needed.contains(&it)) {
            need(&mut needed, std::slice::from_ref(stmt));
        }
    }
    needed
}

/// What the epilogue stores in each scalar, if it is straight arithmetic on plain reductions.
fn results(nest: &Nest) -> Option<BTreeMap<BufferId, Use>> {
    let symbols = &nest.symbols;
    symbols.reductions.values().all(|it| it.companions.is_empty()).then_some(())?;
    let scalar = |at: Address, ty: Scalar| {
        let is_whole = matches!(symbols.buffers[at.buffer].storage, Storage::Inline { bytes, .. } if bytes == ty.size());
        is_whole.then_some(at.buffer)
    };
    // With the buffers whose old values they hold.
    let mut values = HashMap::<Var, (Vec<Piece>, Vec<BufferId>)>::new();
    let mut results = BTreeMap::new();
    for stmt in &nest.epilogue {
        let (mut pieces, mut held) = (Vec::new(), Vec::new());
        let mut push = |atom: Atom| match atom.var().and_then(|var| values.get(&var)) {
            Some((known, buffers)) => {
                pieces.extend(known);
                held.extend(buffers);
            }
            None => pieces.push(Piece::Host(atom)),
        };
        match stmt.kind {
            StmtKind::Store(at, value) => {
                push(value);
                let (ty, is_own) = (symbols.ty(value), held.iter().all(|&it| it == at.buffer));
                let earlier = results.insert(scalar(at, ty)?, Use::Reduced(ty, pieces));
                (is_own && earlier.is_none()).then_some(())?;
            }
            StmtKind::Let(var, ref op) => {
                let ty = symbols.vars[var].ty;
                let last = match *op {
                    Op::Load(at) => {
                        held.push(scalar(at, ty).filter(|it| !results.contains_key(it))?);
                        Piece::Held
                    }
                    Op::Reduced(id, _) => Piece::Term(Term::Word(ty, id.0)),
                    _ => {
                        op.for_each_operand(push);
                        Piece::Term(Term::of(op, ty).filter(|_| may_move(symbols, stmt))?)
                    }
                };
                pieces.push(last);
                values.insert(var, (pieces, held));
            }
            _ => return None,
        }
    }
    Some(results)
}

/// The nest in which the loop works out these inputs for itself.
///
/// Its first new variables are the [`Term::Given`]s in order, and its new buffers hold the totals of
/// each [`Term::Word`]. Everything else keeps its number.
pub fn taking(nest: &Nest, inputs: &[(Var, &[Term])]) -> Nest {
    let mut nest = nest.clone();
    let mut given = Vec::new();
    for term in inputs.iter().flat_map(|input| input.1) {
        if let Term::Given(ty) = *term {
            given.push(nest.symbols.var(ty));
        }
    }
    nest.inputs.extend(given.iter().map(|&var| (var, Input::Slab)));
    let (mut b, mut given) = (Builder::new(&mut nest.symbols, nest.root.origin), given.into_iter());
    for &(var, terms) in inputs {
        let at = nest.inputs.iter().position(|input| input.0 == var).expect("it is an input");
        let path = nest.inputs.remove(at).1.path().expect("a capture has a path");
        let name = b.symbols.vars[var].name.clone().unwrap_or_else(|| "totals".into());
        let value = formula::write(&mut b, terms, |b, term| {
            let Term::Word(ty, word) = term else {
                return given.next().expect("made above").into();
            };
            let (element, uniform) = (Type::Scalar(Scalar::U64), Some(Scalar::U64));
            let totals =
                Buffer { name: name.clone(), storage: Storage::Slice(path), element, uniform };
            let totals = b.symbols.buffers.push(totals);
            let word = b.load(Scalar::U64, Address::new(totals, Constant::u64(word.into())));
            from_word(b, ty, word)
        });
        b.push(StmtKind::Let(var, Op::Copy(value)));
    }
    let mut block = b.finish();
    let mut late: HashSet<Var> = inputs.iter().map(|input| input.0).collect();
    let uses = |late: &HashSet<Var>, stmt: &Stmt| {
        stmt.operands().iter().any(|atom| atom.var().is_some_and(|var| late.contains(&var)))
    };
    block.extend(nest.prologue.extract_if(.., |stmt| {
        let moves = uses(&late, stmt);
        late.extend(stmt.defines().filter(|_| moves));
        moves
    }));
    // As far in as it can go, so that a perfect nest stays one.
    let mut each = &mut nest.root;
    while only_loop(each).is_some() && !each.body.iter().any(|stmt| uses(&late, stmt)) {
        let inner = each.body.iter_mut().find_map(|stmt| match &mut stmt.kind {
            StmtKind::For(inner) => Some(inner),
            _ => None,
        });
        each = inner.expect("it has a loop");
    }
    each.body.splice(0..0, block);
    debug_assert_eq!(validate(&nest), Ok(()));
    nest
}

/// The nest without its reductions, for a loop whose results nothing will look at.
pub fn without_reductions(nest: &Nest) -> Nest {
    let mut nest = Nest { epilogue: Block::new(), ..nest.clone() };
    nest.symbols.reductions = Default::default();
    retain(&mut nest.root.body, &mut |stmt| !matches!(stmt.kind, StmtKind::Accumulate(..)));
    prune(&mut nest.root.body);
    nest
}
