//! How a tile is shared among the items of a group, and what they keep in registers.

use crate::blocking::round::{Round, Slot};
use crate::blocking::stencil::{Form, MAX_AXES, Point, Tap};
use crate::blocking::{ArrayId, Sequence, ceil_div};
use crate::ir::{BufferId, Op, StmtKind, walk};
use crate::scalar::Scalar;
use crate::target::Target;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// The items of a group along each axis, for grids of one, two and three axes.
const GROUPS: [Point; MAX_AXES] = [[1, 1, 256], [1, 8, 32], [4, 8, 8]];
/// The patches to try for such grids, the largest first.
const PATCHES: [&[Point]; MAX_AXES] = [
    &[[1, 1, 8], [1, 1, 4], [1, 1, 2], [1, 1, 1]],
    &[[1, 8, 4], [1, 4, 4], [1, 4, 2], [1, 2, 2], [1, 2, 1]],
    &[[4, 2, 4], [4, 2, 2], [2, 2, 2], [2, 2, 1]],
];
/// The 32-bit registers that a patch may fill. That leaves an NVIDIA core room for two groups.
const REGISTERS: i64 = 64;
/// The operations and taps of a round, times the cells of a patch, that a driver compiles in about a
/// second. A driver that runs groups on a CPU takes far longer, and gains nothing from large patches.
const MAX_TEXT: i64 = 2048;
const MAX_TEXT_ON_A_CPU: i64 = 192;

/// One scalar of each cell of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Plane {
    pub slot: Slot,
    pub field: i64,
    pub ty: Scalar,
}

/// Everything that the kernel's text depends on, besides the round's own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub(super) stages: Vec<StageShape>,
    pub(super) planes: Vec<Plane>,
    /// The arrays of single scalars whose patches' rows move as aligned vectors.
    pub(super) vectors: Vec<Slot>,
    pub(super) group: Point,
    pub(super) patch: Point,
    /// The axes that are rings.
    pub(super) rings: [bool; MAX_AXES],
    /// Each stage hands over its rims in local memory of its own, and so needs one barrier, not two.
    pub(super) separate: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StageShape {
    pub form: Form,
    /// The plane of each tap that is in registers.
    pub planes: BTreeMap<(BufferId, i64), Plane>,
    radius: Point,
    operations: i64,
}

impl StageShape {
    pub fn taps(&self) -> impl Iterator<Item = (Plane, &Tap)> {
        self.form
            .taps
            .iter()
            .filter_map(|(address, tap)| Some((*self.planes.get(&(address.0, tap.field))?, tap)))
    }
}

/// The points from the origin up to `size`, the last axis fastest.
pub fn points(size: Point) -> impl Iterator<Item = Point> {
    (0..size[0])
        .flat_map(move |z| (0..size[1]).flat_map(move |y| (0..size[2]).map(move |x| [z, y, x])))
}

impl Shape {
    pub fn choose(
        sequence: &Sequence,
        round: &Round,
        target: &Target,
        aligned: &dyn Fn(ArrayId) -> bool,
    ) -> Option<Shape> {
        let mut planes = BTreeSet::new();
        for (slot, &array) in round.arrays.iter() {
            if round.strides(slot).is_some() {
                planes.extend(round.taps(slot).map(|(_, tap)| Plane {
                    slot,
                    field: tap.field,
                    ty: tap.ty,
                }));
            } else if sequence.arrays[array].is_some_and(|reach| reach.written.is_some()) {
                return None;
            }
        }
        let stages: Vec<StageShape> =
            (0..round.stages.len()).map(|at| stage(round, at, &planes)).collect::<Option<_>>()?;
        let axes = stages[0].form.axes.len();
        let group = GROUPS[axes - 1];
        if stages.iter().any(|stage| stage.form.axes.len() != axes)
            || target.most_items() < group.iter().product::<i64>() as usize
        {
            return None;
        }

        let words: i64 = planes.iter().map(|plane| plane.ty.size().div_ceil(4) as i64).sum();
        let text: i64 =
            stages.iter().map(|stage| stage.operations + stage.form.taps.len() as i64).sum();
        let max_text = if target.runs_on_cpu { MAX_TEXT_ON_A_CPU } else { MAX_TEXT };
        let planes = planes.into_iter().collect();
        let rings = round.rings()?.map(|ring| ring.is_some());
        let mut shape = Shape {
            stages,
            planes,
            vectors: Vec::new(),
            group,
            patch: group,
            rings,
            separate: false,
        };
        let patches = PATCHES[axes - 1];
        shape.patch = patches.iter().copied().find(|&patch| {
            let cells: i64 = patch.iter().product();
            let room = if Some(&patch) == patches.last() { MAX_TEXT } else { max_text };
            shape.patch = patch;
            cells * words <= REGISTERS
                && cells * text <= room
                && shape.local_bytes(usize::max) <= target.local_bytes
        })?;
        let handing = shape.stages.iter().filter(|stage| !shape.rims(stage).is_empty()).count();
        shape.separate = handing > 1 && shape.local_bytes(|a, b| a + b) <= target.local_bytes;

        let [.., width] = shape.patch;
        let vectors = shape.planes.iter().filter(|plane| {
            let [slowest, slower, fastest] =
                round.strides(plane.slot).expect("a plane has strides");
            let whole = fastest == 1 && slowest % width == 0 && slower % width == 0;
            let small = (2..=16 / plane.ty.size() as i64).contains(&width);
            whole && small && plane.ty != Scalar::Bool && aligned(round.arrays[plane.slot])
        });
        shape.vectors = vectors.map(|plane| plane.slot).collect();
        Some(shape)
    }

    pub fn items(&self) -> usize {
        self.group.iter().product::<i64>() as usize
    }

    /// The axes that the grid has.
    pub(super) fn axes(&self) -> Range<usize> {
        MAX_AXES - self.stages[0].form.axes.len()..MAX_AXES
    }

    pub(super) fn tile(&self) -> Point {
        std::array::from_fn(|axis| self.group[axis] * self.patch[axis])
    }

    /// How far the edge of a tile goes stale in a pass of so many stages. Along the fastest axis it
    /// is whole patches, so that no item of a row stores only a part of its own.
    pub(super) fn halo(&self, stages: usize) -> Point {
        let mut halo: Point = std::array::from_fn(|axis| {
            self.stages.iter().cycle().take(stages).map(|stage| stage.radius[axis]).sum()
        });
        let [.., width] = self.patch;
        halo[MAX_AXES - 1] = ceil_div(halo[MAX_AXES - 1], width) * width;
        halo
    }

    /// The item that has the cell at `offset` from `cell` of this one's patch, relative to this one,
    /// and the place of that cell in its patch.
    pub(super) fn owner(&self, cell: Point, offset: Point) -> (Point, Point) {
        let at: Point = std::array::from_fn(|axis| cell[axis] + offset[axis]);
        (
            std::array::from_fn(|axis| at[axis].div_euclid(self.patch[axis])),
            std::array::from_fn(|axis| at[axis].rem_euclid(self.patch[axis])),
        )
    }

    /// The cells of a patch that other items read in a stage, by type.
    pub(super) fn rims(&self, stage: &StageShape) -> BTreeMap<Scalar, BTreeSet<(Plane, Point)>> {
        let mut rims = BTreeMap::<_, BTreeSet<_>>::new();
        for (plane, tap) in stage.taps() {
            let owners = tap
                .offsets()
                .flat_map(|it| points(self.patch).map(move |cell| self.owner(cell, it)));
            for (_, cell) in owners.filter(|(item, _)| *item != [0; MAX_AXES]) {
                rims.entry(plane.ty).or_default().insert((plane, cell));
            }
        }
        rims
    }

    /// The cells of each type that an item hands over, where `combine` joins those of two stages.
    pub(super) fn handed(&self, combine: fn(usize, usize) -> usize) -> BTreeMap<Scalar, usize> {
        let mut cells = BTreeMap::new();
        for (ty, rim) in self.stages.iter().flat_map(|stage| self.rims(stage)) {
            let total = cells.entry(ty).or_default();
            *total = combine(*total, rim.len());
        }
        cells
    }

    fn local_bytes(&self, combine: fn(usize, usize) -> usize) -> u64 {
        self.handed(combine)
            .iter()
            .map(|(ty, cells)| (ty.size() * cells * self.items()) as u64)
            .sum()
    }

    /// What a single stage moves for a cell, on average.
    pub(super) fn bytes(&self) -> f64 {
        let bytes =
            |stage: &StageShape| stage.planes.values().map(|plane| plane.ty.size()).sum::<usize>();
        self.stages.iter().map(bytes).sum::<usize>() as f64 / self.stages.len() as f64
    }

    /// What it computes for a cell, on average.
    pub(super) fn operations(&self) -> f64 {
        self.stages.iter().map(|stage| stage.operations).sum::<i64>() as f64
            / self.stages.len() as f64
    }
}

fn stage(round: &Round, at: usize, planes: &BTreeSet<Plane>) -> Option<StageShape> {
    let (nest, form) =
        (round.stages[at].nest, round.stages[at].sweep.stencil.as_ref()?.form.clone());
    let plane = |(&(buffer, _), tap): (&(BufferId, _), &Tap)| {
        let plane = Plane { slot: round.text[at].slots[buffer]?, field: tap.field, ty: tap.ty };
        planes.contains(&plane).then_some(((buffer, tap.field), plane))
    };
    // Integer arithmetic is mostly that of the addresses, which goes. Each tap needs an operation.
    let mut operations = 0;
    walk(&nest.root.body, &mut |stmt| match &stmt.kind {
        StmtKind::Let(_, Op::Load(_) | Op::Read(_)) => {}
        StmtKind::Let(var, _) => operations += i64::from(nest.symbols.vars[*var].ty.is_float()),
        _ => {}
    });
    let operations = operations.max(form.taps.len() as i64);
    let planes = form.taps.iter().filter_map(plane).collect();
    let mut stage = StageShape { planes, form, radius: [0; MAX_AXES], operations };
    let radius = |axis: usize| {
        stage.taps().flat_map(|it| it.1.offsets()).map(|it| it[axis].abs()).max().unwrap_or(0)
    };
    stage.radius = std::array::from_fn(radius);
    Some(stage)
}
