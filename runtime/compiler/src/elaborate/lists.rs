//! Lists: slices whose elements are not plain data, such as `Vec<Vec<T>>`.
//!
//! At an invariant index, an element is one more place on the host. At any other, the path leads to
//! every element at once, and each part that the loop uses becomes a [`Column`].

use super::host::{Key, Trail, buffer_of};
use super::known::Limit;
use super::value::{Host, Memory, Place};
use super::writer::count;
use super::{Elaborator, Flow};
use crate::Id;
use crate::ir::{Address, Atom, BufferId, Input, Op, PathId, Step, Storage};
use crate::premise::{Column, Holds, Question, Spread, Usage};
use crate::scalar::Scalar;
use crate::syntax::CaptureId;
use crate::types::Type;
use std::collections::{BTreeSet, HashMap, HashSet};

pub struct State {
    /// The captures of the loop itself.
    captures: usize,
    /// In the order of the premises' columns: the path to each one's elements, and its buffer.
    columns: Vec<(PathId, BufferId)>,
    spreads: HashMap<PathId, u64>,
}

impl State {
    pub fn new(captures: usize) -> State {
        State { captures, columns: Vec::new(), spreads: HashMap::new() }
    }

    pub fn is_column(&self, input: Input) -> bool {
        self.columns.iter().any(|column| Some(column.0) == input.path())
    }
}

/// How the rows at one path lie in a column.
#[derive(Clone, Copy, PartialEq)]
enum Arrangement {
    /// They are equally long, and so make an ordinary matrix.
    Even,
    /// Each has room for the longest, which lets the analysis tell them apart.
    Padded,
    EndToEnd,
}

impl Elaborator<'_> {
    /// The element of a list at `index`, which is not checked.
    pub(super) fn list_element(&mut self, list: &Host, index: Atom) -> Flow<Place> {
        let Type::List { ref element, stride } = list.ty else {
            return self.ir.unsupported("indexing this value");
        };
        let name = self.name_of(list.path);
        let is_apart = list.row.is_none() && !self.hints.gathered.contains(&name);
        let (key, step, row) = match is_apart.then(|| self.term(index)).flatten() {
            Some(index) => (Key::Element(index.clone()), Step::Element { index, stride }, None),
            None => {
                let first = list.row.map_or(Ok(count(0)), |row| self.row_start(list, row))?;
                let padded = list.row.is_some() && self.arrangement(list)? != Arrangement::EndToEnd;
                (Key::Each, Step::Each { stride, padded }, Some(self.ir.add(first, index)))
            }
        };
        let trail = Trail { name: format!("{name}[..]"), within: Some(list.path) };
        let path = self.path(Some(list.path), key, step, trail);
        Ok(Place::Host(Host { path, ty: (**element).clone(), row }))
    }

    fn arrangement(&mut self, rows: &Host) -> Flow<Arrangement> {
        let name = self.name_of(rows.path);
        let spread = self
            .lists
            .spreads
            .get(&rows.path)
            .copied()
            .unwrap_or_else(|| self.ask(Question::Spread(rows.path)));
        self.lists.spreads.insert(rows.path, spread);
        Ok(match self.hints.padded.contains(&name) {
            _ if spread == Spread::Even as u64 => Arrangement::Even,
            false => Arrangement::EndToEnd,
            true if spread == Spread::Ragged as u64 => Arrangement::Padded,
            true => return self.ir.refuse(format!(
                "it writes `{name}`, whose lengths differ too much for a device; run the longest rows in a loop of their own"
            )),
        })
    }

    fn column(&mut self, path: PathId, holds: Holds, element: &Type) -> (PathId, BufferId) {
        if let Some(known) =
            self.premises.columns.iter().position(|it| (it.path, it.holds) == (path, holds))
        {
            return self.lists.columns[known];
        }
        let id = CaptureId::new(self.lists.captures + self.lists.columns.len());
        let name = self.name_of(path);
        let name = match holds {
            Holds::Values { .. } | Holds::Elements { .. } => name,
            _ => format!("{name}.len()"),
        };
        let trail = || Trail { name: name.clone(), within: None };
        let capture = self.path(None, Key::Capture(id), Step::Capture(id), trail());
        let elements =
            self.path(Some(capture), Key::Follow, Step::Follow(self.oracle.column()), trail());
        let buffer =
            self.ir.symbols().buffers.push(buffer_of(name, Storage::Slice(elements), element));
        self.premises.columns.push(Column { path, holds, usage: Usage::Unused });
        self.lists.columns.push((elements, buffer));
        (elements, buffer)
    }

    /// A row's entry in a table. The row may be one that a condition rules out.
    fn entry(&mut self, path: PathId, holds: Holds, row: Atom) -> Flow<Atom> {
        let ir = self.ir;
        if self.in_header {
            return ir.unsupported("reading a ragged row in the loop's header");
        }
        let (table, buffer) = self.column(path, holds, &Type::Scalar(Scalar::U64));
        let last = ir.sub(self.input(Input::Len(table), Scalar::U64), count(1));
        Ok(ir.op(Scalar::U64, Op::Load(Address::new(buffer, ir.min(row, last)))))
    }

    fn pitch(&mut self, rows: PathId) -> Atom {
        let (column, _) = self.column(rows, Holds::Pitch, &Type::Scalar(Scalar::U8));
        let pitch = self.input(Input::Len(column), Scalar::U64);
        self.known.limit(pitch, Limit::Answer(Question::Longest(rows)));
        pitch
    }

    fn row_start(&mut self, rows: &Host, row: Atom) -> Flow<Atom> {
        match self.arrangement(rows)? {
            Arrangement::EndToEnd => self.entry(rows.path, Holds::Starts, row),
            _ => Ok(self.ir.mul(row, self.pitch(rows.path))),
        }
    }

    /// The length of a slice or a list on the host.
    pub(super) fn host_len(&mut self, host: &Host) -> Flow<Atom> {
        let Some(row) = host.row else { return Ok(self.input(Input::Len(host.path), Scalar::U64)) };
        let arrangement = self.arrangement(host)?;
        if arrangement == Arrangement::Even {
            return Ok(self.pitch(host.path));
        }
        let len = self.entry(host.path, Holds::Lengths, row)?;
        self.known.limit(len, Limit::Answer(Question::Longest(host.path)));
        Ok(if arrangement == Arrangement::Padded {
            self.ir.min(len, self.pitch(host.path))
        } else {
            len
        })
    }

    /// Whether a path leads through the right variants.
    pub(super) fn exists(&mut self, host: &Host) -> Flow<Atom> {
        match host.row {
            None => Ok(self.input(Input::Exists(host.path), Scalar::Bool)),
            Some(row) => Ok(self.ir.ne(self.entry(host.path, Holds::Existence, row)?, count(0))),
        }
    }

    /// Where a row's plain data, or the first element of its slice, lies in its column.
    pub(super) fn gathered(&mut self, host: &Host, row: Atom, element: &Type) -> Flow<Memory> {
        let (holds, first, bytes) = match (host.ty.plain_size(), element.plain_size().unwrap_or(0))
        {
            (Some(bytes), _) => (Holds::Values { bytes }, row, bytes),
            (None, bytes) => {
                let padded = self.arrangement(host)? != Arrangement::EndToEnd;
                (Holds::Elements { bytes, padded }, self.row_start(host, row)?, bytes)
            }
        };
        let is_whole = matches!(holds, Holds::Values { .. });
        let (_, buffer) = self.column(host.path, holds, if is_whole { &host.ty } else { element });
        Ok(self.displace(&Memory::start(buffer, &host.ty), first, bytes, &host.ty))
    }

    /// Learns from what the finished loop uses and writes.
    pub(super) fn review_lists(&mut self, used: &HashSet<BufferId>, written: &HashSet<BufferId>) {
        let symbols = self.ir.symbols();
        let ancestors =
            |path| std::iter::successors(Some(path), |&path| symbols.paths[path].parent);
        // For each list: whether it is used apart, whether gathered, and whether written.
        let mut lists = HashMap::<PathId, [bool; 3]>::new();
        let mut padded = BTreeSet::new();
        for &buffer in used {
            let is_written = written.contains(&buffer);
            let path = match (
                self.lists.columns.iter().position(|it| it.1 == buffer),
                &symbols.buffers[buffer].storage,
            ) {
                (Some(position), _) => {
                    let column = &mut self.premises.columns[position];
                    column.usage = if is_written { Usage::Written } else { Usage::Read };
                    padded.extend(ancestors(column.path).filter(|_| is_written));
                    if !matches!(column.holds, Holds::Values { .. } | Holds::Elements { .. }) {
                        continue;
                    }
                    column.path
                }
                (None, &(Storage::Slice(path) | Storage::Inline { path, .. })) => path,
                _ => continue,
            };
            for step in ancestors(path).map(|path| &symbols.paths[path]) {
                if let (Step::Element { .. } | Step::Each { .. }, Some(list)) =
                    (&step.step, step.parent)
                {
                    let uses = lists.entry(list).or_default();
                    uses[usize::from(matches!(step.step, Step::Each { .. }))] = true;
                    uses[2] |= is_written;
                }
            }
        }
        // A gathered copy would miss what is written to the original, and the other way round.
        let mixed: Vec<_> =
            lists.iter().filter(|it| *it.1 == [true; 3]).map(|it| self.name_of(*it.0)).collect();
        self.learnt.gathered.extend(mixed);
        let ragged = padded.into_iter().filter(|path| {
            self.lists.spreads.get(path).is_some_and(|&it| it != Spread::Even as u64)
        });
        let ragged: Vec<_> = ragged.map(|path| self.name_of(path)).collect();
        self.learnt.padded.extend(ragged);
    }
}
