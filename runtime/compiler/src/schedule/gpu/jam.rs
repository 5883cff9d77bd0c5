//! Runs a body for several points at once, statement by statement.
//!
//! A value is computed once for the points that share it, an element is loaded once, and
//! neighbouring elements move in one aligned access. Each point keeps its own order of operations.

use super::access::{Accesses, Place};
use crate::ir::*;
use crate::kernel::rewrite;
use crate::scalar::Constant;
use crate::schedule::restructure::Effects;
use std::collections::{BTreeSet, HashMap, HashSet};

/// Whether a value differs along x, and along y.
pub type Varies = [bool; 2];

/// Writes a loop in a way of its own.
pub type Special<'a> = (Label, &'a dyn Fn(&mut Jam, &mut Builder, &For));

pub struct Jam<'a> {
    /// How far each column of points is from the first, and each row.
    offsets: [Vec<i32>; 2],
    /// One for each point, row by row.
    renamers: Vec<Renamer>,
    varies: HashMap<Var, Varies>,
    accesses: &'a Accesses,
    written: BTreeSet<BufferId>,
    /// Whether each point lies in the space. The others compute with a point's indices that does,
    /// and touch nothing that is written. The points of a wide access must agree.
    pub valid: Option<Vec<Atom>>,
    pub special: Option<Special<'a>>,
}

/// The elements that one block loads, and those that are in registers by now.
#[derive(Default)]
struct Loaded {
    wanted: HashSet<Place>,
    values: HashMap<Place, Atom>,
}

impl<'a> Jam<'a> {
    /// `shared` renames what is the same at all points.
    pub fn new(
        body: &[Stmt],
        offsets: [Vec<i32>; 2],
        shared: Renamer,
        accesses: &'a Accesses,
    ) -> Self {
        Jam {
            renamers: vec![shared; offsets[0].len() * offsets[1].len()],
            offsets,
            varies: HashMap::new(),
            accesses,
            written: Effects::of(body).stored,
            valid: None,
            special: None,
        }
    }

    /// Gives `var` one value for each column (axis 0) or for each row (axis 1).
    pub fn bind(&mut self, var: Var, axis: usize, values: &[Atom]) {
        self.varies.insert(var, [axis == 0, axis == 1].map(|along| along && values.len() > 1));
        for point in 0..self.renamers.len() {
            let position = self.position(point)[axis];
            self.renamers[point].vars.insert(var, values[position]);
        }
    }

    /// Gives `var` one value at all points.
    pub fn share(&mut self, var: Var, value: Atom) {
        self.renamers.iter_mut().for_each(|renamer| _ = renamer.vars.insert(var, value));
    }

    /// What stands for an atom that is the same at all points.
    pub fn shared(&self, atom: Atom) -> Atom {
        self.renamers[0].atom(atom)
    }

    /// What stands for a cell at one of the points.
    pub fn cell(&self, point: usize, cell: Cell) -> Cell {
        self.renamers[point].cell(cell)
    }

    pub fn block(&mut self, b: &mut Builder, block: &[Stmt]) {
        let mut loaded = Loaded::default();
        for stmt in block {
            if let StmtKind::Let(_, Op::Load(address)) = stmt.kind {
                loaded.wanted.extend(self.places(address));
            }
        }
        for stmt in block {
            b.origin = stmt.origin;
            self.statement(b, stmt, &mut loaded);
        }
    }

    fn statement(&mut self, b: &mut Builder, stmt: &Stmt, loaded: &mut Loaded) {
        let varies = self.varies_of(stmt);
        let in_step = varies == [false; 2]
            && stmt.blocks().all(|inner| Effects::of(inner).escapes.is_empty());
        match &stmt.kind {
            &StmtKind::Let(var, Op::Load(address)) if self.written.contains(&address.buffer) => {
                // Stores may come between two loads of it, so each stands alone.
                let mut own =
                    Loaded { wanted: self.places(address).collect(), ..Loaded::default() };
                let varies = if self.valid.is_some() { [true; 2] } else { varies };
                self.define(var, varies, |jam, point| jam.load(b, var, address, point, &mut own));
            }
            &StmtKind::Let(var, Op::Load(address)) => {
                self.define(var, varies, |jam, point| jam.load(b, var, address, point, loaded));
            }
            StmtKind::Let(var, op) => {
                let varies = if matches!(op, Op::Read(_)) { [true; 2] } else { varies };
                self.define(*var, varies, |jam, point| {
                    b.block
                        .extend(jam.renamers[point].block(b.symbols, std::slice::from_ref(stmt)));
                    jam.renamers[point].atom((*var).into())
                });
            }
            &StmtKind::Store(address, value) => self.store(b, address, value),
            StmtKind::If { condition, then, otherwise } if in_step => {
                let then = b.nested(|b| self.block(b, then));
                let otherwise = b.nested(|b| self.block(b, otherwise));
                b.branch(self.shared(*condition), then, otherwise);
            }
            StmtKind::For(each) if in_step => match self.special {
                Some((label, write)) if label == each.label => write(self, b, each),
                _ => self.rounds(b, each, self.shared(each.start)),
            },
            _ => {
                self.varies.extend(stmt.defines().map(|var| (var, [true; 2])));
                for point in 0..self.renamers.len() {
                    let mut copy =
                        self.renamers[point].block(b.symbols, std::slice::from_ref(stmt));
                    self.guard(b.symbols, &mut copy, point);
                    b.block.extend(copy);
                }
            }
        }
    }

    /// One loop for all points, from `start` to the end of `each`.
    pub fn rounds(&mut self, b: &mut Builder, each: &For, start: Atom) {
        b.for_each(start, self.shared(each.end), |b, counter| {
            self.share(each.counter, counter);
            self.block(b, &each.body);
        });
    }

    fn position(&self, point: usize) -> [usize; 2] {
        [point % self.offsets[0].len(), point / self.offsets[0].len()]
    }

    fn varies_of(&self, stmt: &Stmt) -> Varies {
        let each = stmt.operands().into_iter().filter_map(|atom| self.varies.get(&atom.var()?));
        each.fold([false; 2], |all, one| [all[0] | one[0], all[1] | one[1]])
    }

    /// Computes `var` at the points where it may differ from all before.
    fn define(
        &mut self,
        var: Var,
        varies: Varies,
        mut value: impl FnMut(&mut Self, usize) -> Atom,
    ) {
        self.varies.insert(var, varies);
        for point in 0..self.renamers.len() {
            let [x, y] = self.position(point);
            let first =
                usize::from(varies[0]) * x + usize::from(varies[1]) * y * self.offsets[0].len();
            let atom = if first == point {
                value(self, point)
            } else {
                self.renamers[first].atom(var.into())
            };
            self.renamers[point].vars.insert(var, atom);
        }
    }

    fn place(&self, address: Address, point: usize) -> Option<Place> {
        let [x, y] = self.position(point);
        Some(self.accesses.of(address)?.at([self.offsets[0][x], self.offsets[1][y]]))
    }

    fn places(&self, address: Address) -> impl Iterator<Item = Place> {
        (0..self.renamers.len()).filter_map(move |point| self.place(address, point))
    }

    fn address(&self, address: Address, point: usize) -> Address {
        Address::new(address.buffer, self.renamers[point].atom(address.index))
    }

    /// The places of the wide access around an access, and where in it that one lies.
    fn around(&self, address: Address, point: usize) -> Option<(Vec<Place>, usize)> {
        let place = self.place(address, point)?;
        let places: Vec<_> = self.accesses.of(address)?.around(place)?.collect();
        let lane = (place.column - places[0].column) as usize;
        Some((places, lane))
    }

    fn load(
        &self,
        b: &mut Builder,
        var: Var,
        from: Address,
        point: usize,
        loaded: &mut Loaded,
    ) -> Atom {
        // A point outside the space is not where its place says.
        let place = self.place(from, point).filter(|_| self.valid.is_none() || self.owns(from));
        if let Some(&value) = place.and_then(|place| loaded.values.get(&place)) {
            return value;
        }
        let (ty, mut address) = (b.ty(var), self.address(from, point));
        let wide = place.and(self.around(from, point));
        let wide =
            wide.filter(|(places, _)| places.iter().all(|place| loaded.wanted.contains(place)));
        if let Some((_, lane)) = wide {
            address.index = b.sub(address.index, b.like(address.index, lane as i128));
            address.aligned = true;
        }
        let lanes = wide.as_ref().map_or(1, |(places, _)| places.len() as u8);
        let name = b.symbols.vars[var].name.clone();
        let value = b.symbols.vars.push(Register { ty, lanes, name });
        self.push(b, StmtKind::Let(value, Op::Load(address)), point);
        let Some((places, lane)) = wide else {
            loaded.values.extend(place.map(|place| (place, value.into())));
            return value.into();
        };
        for (k, &place) in places.iter().enumerate() {
            loaded.values.insert(place, b.op(ty, Op::Lane(value.into(), k as u8)));
        }
        loaded.values[&places[lane]]
    }

    /// Whether each point has an element of its own there.
    fn owns(&self, address: Address) -> bool {
        self.written.contains(&address.buffer)
            && self.places(address).collect::<HashSet<_>>().len() == self.renamers.len()
    }

    fn store(&self, b: &mut Builder, to: Address, value: Atom) {
        let points = 0..self.renamers.len();
        let mut stored: HashMap<Place, Atom> = HashMap::new();
        if self.owns(to) {
            stored.extend(self.places(to).zip(self.renamers.iter().map(|each| each.atom(value))));
        }
        for point in points {
            let address = self.address(to, point);
            let wide = self.around(to, point).and_then(|(places, lane)| {
                let values = places.iter().map(|place| stored.get(place).copied());
                Some((values.collect::<Option<Vec<_>>>()?, lane))
            });
            let kind = match wide {
                Some((values, 0)) => {
                    let packed = b.op(b.ty(value), Op::Pack(values));
                    StmtKind::Store(Address { aligned: true, ..address }, packed)
                }
                Some(_) => continue,
                None => StmtKind::Store(address, self.renamers[point].atom(value)),
            };
            self.push(b, kind, point);
        }
    }

    fn push(&self, b: &mut Builder, kind: StmtKind, point: usize) {
        let mut block = vec![Stmt::new(kind, b.origin)];
        self.guard(b.symbols, &mut block, point);
        b.block.extend(block);
    }

    /// Keeps a point outside the space from all that other points write.
    fn guard(&self, symbols: &mut Symbols, block: &mut Block, point: usize) {
        let Some(valid) = self.valid.as_ref().map(|valid| valid[point]) else { return };
        rewrite(symbols, block, &mut |b, stmt| match stmt.kind {
            StmtKind::Let(var, Op::Load(address)) if self.written.contains(&address.buffer) => {
                let Register { ty, lanes, .. } = b.symbols.vars[var];
                let zero = b.define(ty, lanes, Op::Copy(Constant::zero(ty).into()));
                let cell = b.declare(zero);
                b.when(valid, |b| {
                    let value = b.define(ty, lanes, Op::Load(address));
                    b.write(cell, value);
                });
                b.push(StmtKind::Let(var, Op::Read(cell)));
            }
            StmtKind::Store(..) | StmtKind::Atomic { .. } | StmtKind::Accumulate(..) => {
                b.when(valid, |b| b.block.push(stmt));
            }
            _ => b.block.push(stmt),
        });
    }
}
