//! How the accesses of an item's several points lie to each other in memory.

use super::linear::{Forms, Linear};
use super::space::Space;
use crate::ir::*;
use crate::scalar::Scalar;
use crate::schedule::Request;
use std::collections::BTreeMap;

/// The widest access, in bytes.
pub const WIDE: usize = 16;
/// Accesses further apart than this, in scalars or in rows, have nothing to share.
const NEAR: i128 = 32;

/// Where an access lies, from the first access of its family at the item's first point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    first: Place,
    /// What one step along x adds to the column.
    step: i32,
    /// Whether one step along y leads to the next row. Otherwise it leads nowhere.
    descends: bool,
    /// The scalars in a wide access, if those that start at a multiple of it in `column` are aligned.
    pub lanes: Option<u8>,
}

/// Two accesses with the same place have the same address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub family: u32,
    pub row: i32,
    pub column: i32,
}

impl Access {
    /// Its place at the point that is `x` and `y` further on.
    pub fn at(&self, [x, y]: [i32; 2]) -> Place {
        let Place { family, row, column } = self.first;
        Place {
            family,
            row: row + if self.descends { y } else { 0 },
            column: column + x * self.step,
        }
    }

    /// The places of the aligned wide access that holds `place`.
    pub fn around(&self, place: Place) -> Option<impl Iterator<Item = Place> + Clone + use<>> {
        let lanes = i32::from(self.lanes?);
        let first = place.column - place.column.rem_euclid(lanes);
        Some((first..first + lanes).map(move |column| Place { column, ..place }))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Accesses(BTreeMap<(BufferId, Atom), Access>);

/// A buffer, the index of its first access, and that index's [`Access::lanes`] and remainder by them.
type Family = (BufferId, Linear, Option<(u8, i128)>);

impl Accesses {
    /// For items whose first point has an x of `first_x` plus a multiple of `run`.
    pub fn new(
        request: &Request,
        symbols: &Symbols,
        space: &Space,
        forms: &Forms,
        first_x: i128,
        run: u64,
    ) -> Accesses {
        let (x, y) = (space.x().counter, space.y().map(|axis| axis.counter));
        let mut families: Vec<Family> = Vec::new();
        let mut accesses = BTreeMap::new();
        walk(&space.body, &mut |stmt| {
            let Some((address, ty)) = plain_access(symbols, stmt) else { return };
            let Some(index) = forms.of(address.index).filter(|i| i.along(x).abs() <= NEAR) else {
                return;
            };
            let pitch = y.map_or(0, |y| index.along(y));
            let relative = |(buffer, leader, _): &Family| {
                let apart = index.constant - leader.constant;
                let row =
                    if pitch == 0 { 0 } else { (apart as f64 / pitch as f64).round() as i128 };
                let column = apart - row * pitch;
                let near = row.abs().max(column.abs()) <= NEAR;
                (*buffer == address.buffer && leader.terms == index.terms && near)
                    .then_some((row, column))
            };
            let found = families.iter().enumerate().find_map(|(k, f)| Some((k, relative(f)?)));
            let (family, (row, column)) = found.unwrap_or((families.len(), (0, 0)));
            if family == families.len() {
                let steps = |counter| (counter == x).then_some((first_x, run.into()));
                let aligned = wide_lanes(request, symbols, address.buffer, ty)
                    .and_then(|lanes| Some((lanes, forms.phase(&index, lanes.into(), steps)?)));
                families.push((address.buffer, index.clone(), aligned));
            }
            let aligned = families[family].2;
            let column = column + aligned.map_or(0, |(_, phase)| phase);
            let access = Access {
                first: Place { family: family as u32, row: row as i32, column: column as i32 },
                step: index.along(x) as i32,
                descends: pitch != 0,
                lanes: aligned.map(|(lanes, _)| lanes),
            };
            accesses.insert((address.buffer, address.index), access);
        });
        Accesses(accesses)
    }

    pub fn of(&self, address: Address) -> Option<Access> {
        self.0.get(&(address.buffer, address.index)).copied()
    }

    /// Those that go to one address at all points along x.
    pub fn fixed_along_x(mut self) -> Accesses {
        self.0.retain(|_, access| access.step == 0);
        self
    }

    pub fn any_wide(&self) -> bool {
        self.0.values().any(|access| access.lanes.is_some())
    }
}

/// The address and the type of a load or a store of an array whose scalars are all of that type.
pub fn plain_access(symbols: &Symbols, stmt: &Stmt) -> Option<(Address, Scalar)> {
    let (address, value) = match stmt.kind {
        StmtKind::Let(var, Op::Load(address)) => (address, var.into()),
        StmtKind::Store(address, value) => (address, value),
        _ => return None,
    };
    let (buffer, ty) = (&symbols.buffers[address.buffer], symbols.ty(value));
    let shared = matches!(buffer.storage, Storage::Slice(_) | Storage::Inline { .. });
    (shared && buffer.uniform == Some(ty)).then_some((address, ty))
}

/// The scalars in the widest access, if the buffer is aligned for it.
pub fn wide_lanes(
    request: &Request,
    symbols: &Symbols,
    buffer: BufferId,
    ty: Scalar,
) -> Option<u8> {
    let aligned = request.placement(buffer).alignment as usize >= WIDE;
    let plain = ty != Scalar::Bool && symbols.buffers[buffer].uniform == Some(ty);
    (aligned && plain).then_some((WIDE / ty.size()) as u8)
}
