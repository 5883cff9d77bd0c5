//! Gathers the rows of a `Vec<Vec<T>>` and its like into flat arrays, and scatters them again.

mod room;

use crate::memory::{Access, crew};
use crate::place::{self, Capture, Place, Target, accessor};
use offload_compiler::Table;
use offload_compiler::ir::{Path, PathId, Step};
use offload_compiler::premise::{self, Holds, Premises, Usage};
use offload_compiler::types::Accessor;
use room::Room;
use std::ops::Range;

/// The places at the end of paths that lead through every element of a list.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    paths: &'a Table<PathId, Path>,
    captures: &'a [Capture<'a>],
}

#[derive(Default)]
pub(super) struct Sizes {
    pub rows: usize,
    pub elements: usize,
    pub longest: usize,
}

impl<'a> Rows<'a> {
    /// # Safety
    /// As for [`place::locate`].
    pub unsafe fn new(paths: &'a Table<PathId, Path>, captures: &'a [Capture<'a>]) -> Self {
        Rows { paths, captures }
    }

    fn each(self, path: PathId, visit: &mut dyn FnMut(&Place<'a>)) {
        // SAFETY: by the contract of `new`, and each place is an end of the step's parent.
        let take = |from: Option<&Place<'a>>| unsafe {
            place::take(&self.paths[path].step, from, self.paths, self.captures)
        };
        match self.paths[path] {
            Path { parent: None, .. } => visit(&take(None)),
            Path { parent: Some(lists), step: Step::Each { stride, padded } } => {
                let least = if padded { self.measure(lists).longest } else { 0 };
                self.each(lists, &mut |list| {
                    (0..list.len.max(least)).for_each(|k| visit(&list.element(k as u64, stride)))
                });
            }
            Path { parent: Some(parent), .. } => {
                self.each(parent, &mut |from| visit(&take(Some(from))))
            }
        }
    }

    pub fn measure(self, path: PathId) -> Sizes {
        let mut sizes = Sizes::default();
        self.each(path, &mut |row| {
            sizes.rows += 1;
            sizes.elements = sizes.elements.saturating_add(row.len);
            sizes.longest = sizes.longest.max(row.len);
        });
        sizes
    }

    /// A number for each row, and then for the end, which is no place.
    fn table(self, path: PathId, mut entry: impl FnMut(bool, usize) -> usize) -> Column {
        let mut entries = Vec::new();
        self.each(path, &mut |row| entries.push(entry(!row.address.is_null(), row.len) as u64));
        entries.push(entry(false, 0) as u64);
        let column = Column::new(entries.len(), size_of_val(&*entries));
        // SAFETY: the column has just been made, with this much room.
        unsafe {
            column.start().cast::<u64>().copy_from_nonoverlapping(entries.as_ptr(), entries.len())
        };
        column
    }

    /// Each row has `len(row)` elements of `size` bytes, and room for at least `pitch`.
    fn data(
        self,
        wanted: &premise::Column,
        size: usize,
        pitch: usize,
        len: fn(&Place) -> usize,
    ) -> Column {
        let is_written = wanted.usage == Usage::Written;
        let (mut pieces, mut elements) = (Vec::new(), 0);
        self.each(wanted.path, &mut |row| {
            if !row.address.is_null() {
                let bytes = len(row) * size;
                place::reach(row, 0..bytes, if is_written { Access::Write } else { Access::Read });
                pieces.push(Piece { address: row.address, bytes, offset: elements * size });
            }
            elements += len(row).max(pitch);
        });
        Column { pieces, usage: wanted.usage, ..Column::new(elements, elements * size) }
    }

    fn column(self, wanted: &premise::Column) -> Column {
        let (path, mut start) = (wanted.path, 0);
        match wanted.holds {
            Holds::Pitch => Column::new(self.measure(path).longest, self.measure(path).longest),
            _ if wanted.usage == Usage::Unused => Column::new(1, 0),
            Holds::Lengths => self.table(path, |_, len| len),
            Holds::Starts => self.table(path, |_, len| {
                start += len;
                start - len
            }),
            Holds::Existence => self.table(path, |exists, _| exists.into()),
            Holds::Values { bytes } => self.data(wanted, bytes, 1, |_| 1),
            Holds::Elements { bytes, padded } => self.data(
                wanted,
                bytes,
                if padded { self.measure(path).longest } else { 0 },
                |row| row.len,
            ),
        }
    }
}

/// One row's bytes, and where they lie in a column.
struct Piece {
    address: *mut u8,
    bytes: usize,
    offset: usize,
}

// SAFETY: it is only an address, and the threads that copy take different bytes of it.
unsafe impl Sync for Piece {}

struct Column {
    room: Room,
    len: usize,
    /// In the order of their offsets.
    pieces: Vec<Piece>,
    /// What the loop does with the rows' data, of which a table has none.
    usage: Usage,
}

impl Column {
    fn new(len: usize, bytes: usize) -> Column {
        Column { room: Room::new(bytes), len, pieces: Vec::new(), usage: Usage::Unused }
    }

    fn start(&self) -> *mut u8 {
        self.room.start()
    }

    /// Has a crew visit each run of the column's bytes once, with its address in a row, if it has one.
    fn each_run(&self, visit: impl Fn(*mut u8, Option<*mut u8>, usize) + Sync) {
        crew::in_parts(&(0..self.room.bytes()), |Range { start: mut at, end }| {
            let first = self.pieces.partition_point(|piece| piece.offset + piece.bytes <= at);
            let mut run_to = |stop: usize, piece: Option<&Piece>| {
                if at < stop {
                    let in_row = piece.map(|piece| piece.address.wrapping_add(at - piece.offset));
                    visit(self.start().wrapping_add(at), in_row, stop - at);
                    at = stop;
                }
            };
            for piece in self.pieces[first..].iter().take_while(|piece| piece.offset < end) {
                run_to(piece.offset, None);
                run_to(end.min(piece.offset + piece.bytes), Some(piece));
            }
            run_to(end, None);
        });
    }
}

/// Leads from a column's capture to its elements.
pub(super) fn elements() -> Accessor {
    accessor(|address| {
        // SAFETY: an accessor is only called with the address of the type that it was made for.
        let column = unsafe { &*address.cast::<Column>() };
        Target { len: column.len, ..Target::at(column.start()) }
    })
}

/// The columns of one launch.
pub(super) struct Columns(Vec<Column>);

impl Columns {
    /// It copies no row yet.
    ///
    /// # Safety
    /// `captures` must be those of the loop that has these premises, and must fulfil them. What they
    /// lead to must stay in place while this is used.
    pub unsafe fn new(premises: &Premises, captures: &[Capture]) -> Columns {
        // SAFETY: by this function's contract.
        let rows = unsafe { Rows::new(&premises.paths, captures) };
        Columns(premises.columns.iter().map(|wanted| rows.column(wanted)).collect())
    }

    pub fn captures<'a>(&self) -> impl Iterator<Item = Capture<'a>> {
        self.0.iter().map(|column| Capture::new(column))
    }

    pub fn gather(&self) {
        for column in self.0.iter().filter(|column| column.usage != Usage::Unused) {
            // SAFETY: by the contract of `new` the row is live, and the run lies in the column.
            column.each_run(|at, in_row, len| unsafe {
                match in_row {
                    Some(in_row) => at.copy_from_nonoverlapping(in_row, len),
                    None => at.write_bytes(0, len),
                }
            });
        }
    }

    /// Comes after a device has run the loop.
    pub fn scatter(&self) {
        for column in self.0.iter().filter(|column| column.usage == Usage::Written) {
            column.each_run(|at, in_row, len| {
                // SAFETY: as above. The plain loop may write one row, and so it may write any.
                in_row.inspect(|in_row| unsafe { in_row.copy_from_nonoverlapping(at, len) });
            });
        }
    }
}
