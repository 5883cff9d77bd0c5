//! Turns a loop's syntax and rustc's facts into the IR, with exactly Rust's meaning.
//!
//! This is an abstract interpreter. It runs the loop once over [`value::Value`]s whose scalars are
//! IR atoms, and writes down each operation on them. Aggregates, references, closures and iterators
//! exist only here, and every call is inlined.
//!
//! Rust's coercions leave no trace in the syntax, so wherever data is needed, whatever references
//! lead to it are followed.

mod access;
mod builtin;
mod call;
mod choice;
mod compare;
mod conditional;
mod constant;
mod consume;
mod doubt;
mod expr;
mod fieldwise;
mod flow;
mod grid;
mod host;
mod iterator;
mod known;
mod lists;
mod loops;
mod message;
mod operator;
mod order;
mod pattern;
mod place;
mod reduction;
mod root;
mod sequence;
mod slot;
mod update;
mod value;
mod vector;
mod wide;
mod words;
mod wrapper;
mod writer;

use crate::Table;
use crate::facts::{Described, Fact};
use crate::ir::{Label, Nest, PathId, UnitId};
use crate::premise::{Oracle, Premises};
use crate::syntax::{Local, Mark, Scope, Site};
use crate::types::Type;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::rc::Rc;
use value::Place;
use writer::Writer;

/// The most expressions and statements that a loop may come to, once its calls are inlined.
pub const MAX_STEPS: usize = 1_000_000;
/// How deeply expressions may nest, those of inlined calls included.
pub const MAX_DEPTH: usize = 4096;
/// How deeply routines and closures may call each other.
pub const MAX_CALL_DEPTH: usize = 64;
/// The bytes that the local arrays of one iteration may take.
pub const MAX_PRIVATE_BYTES: usize = 256 << 10;

/// Enough for [`MAX_DEPTH`] in a debug build. Only the pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Why a loop cannot leave the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub message: String,
    pub file: &'static str,
    pub line: u32,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({}:{})", self.message, self.file, self.line)
    }
}

impl std::error::Error for Refusal {}

/// The IR of an offloaded loop, before any simplification, and the launches for which that holds.
pub fn elaborate(described: &Described, oracle: &dyn Oracle) -> (Result<Nest, Refusal>, Premises) {
    let refusal = |message: String| Refusal {
        message,
        file: described.file,
        line: described.unit.lines.get(described.unit.at).copied().unwrap_or(0),
    };
    // The caller's stack may be small, and the user's expressions deep.
    let outcome = std::thread::scope(|scope| {
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || settle(described, oracle))
            .map_err(|error| format!("no thread could start to compile it: {error}"))?
            .join()
            .map_err(|_| "offload failed to compile it, which is a bug".to_owned())
    });
    outcome.unwrap_or_else(|message| (Err(refusal(message)), Premises::default()))
}

/// Elaborates again for as long as a pass learns something that it needed sooner.
fn settle(described: &Described, oracle: &dyn Oracle) -> (Result<Nest, Refusal>, Premises) {
    let described = Rc::new(described.clone());
    let mut hints = Hints::default();
    loop {
        let ir = Writer::new();
        let mut elaborator = Elaborator::new(&ir, oracle, described.clone(), hints.clone());
        let nest = elaborator.nest();
        if elaborator.learnt == hints || ir.is_spent() {
            return (nest, elaborator.premises);
        }
        hints = elaborator.learnt;
    }
}

/// Choices of representation that hang on later parts of the loop. They only ever grow.
#[derive(Clone, Default, PartialEq)]
struct Hints {
    /// The lengths of local arrays that a variable indexes, and that are better off in memory.
    spilled: BTreeSet<usize>,
    /// Some fixed array is reduced into at a variable index.
    scatters: bool,
    /// Some integer is updated both with an overflow check and without.
    mixes_wrapping: bool,
    /// Some checked integer is both added to and subtracted from.
    mixes_directions: bool,
    /// The elements that the vectors made at each place in the source need room for.
    rooms: BTreeMap<vector::Birthplace, usize>,
    /// The lists, by name, whose elements are gathered even at an invariant index.
    gathered: BTreeSet<String>,
    /// The lists, by name, that hold something which is written after being gathered.
    padded: BTreeSet<String>,
}

/// Why evaluation does not go on to the next expression.
enum Stop {
    /// Control never gets there.
    Diverged,
    Refused(Box<Refusal>),
}

type Flow<T> = Result<T, Stop>;

/// Turns divergence into `None`, for a construct that control can leave another way.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Err(Stop::Diverged) => Ok(None),
        flow => flow.map(Some),
    }
}

/// A loop, routine or closure.
#[derive(Clone)]
struct Unit {
    id: UnitId,
    described: Rc<Described>,
    captures: Captures,
    /// It is a routine for another crate's function, or one that such a routine calls.
    is_foreign: bool,
}

/// Where a unit's captures are.
#[derive(Clone)]
enum Captures {
    /// In the launch's own list, or in that of the closure at this path.
    Listed(Option<PathId>),
    /// A marked closure holds its only capture.
    Carried(value::Host),
}

/// One inlined call.
#[derive(Clone)]
struct Frame {
    unit: Unit,
    locals: HashMap<Local, Place>,
    scopes: HashMap<Scope, loops::Exits>,
    returns: Option<flow::Exit>,
    collapse: loops::Collapse,
}

impl Frame {
    fn new(unit: Unit, locals: HashMap<Local, Place>) -> Frame {
        Frame { unit, locals, scopes: HashMap::new(), returns: None, collapse: Default::default() }
    }
}

struct Elaborator<'a> {
    ir: &'a Writer,
    oracle: &'a dyn Oracle,
    premises: Premises,
    known: known::Known,
    lists: lists::State,
    /// In the comparator of a sort, where a NaN leaves the result to the algorithm.
    sorting: bool,
    /// Where all of these hold, the header's `ndarray`s give their items in logical order.
    in_logical_order: Vec<crate::ir::Atom>,
    frame: Frame,
    /// On the host, before the loop.
    in_header: bool,
    hints: Hints,
    learnt: Hints,
    slots: Table<slot::SlotId, slot::Slot>,
    /// The outermost block with a slot that took a new shape after it had been read.
    outgrown: Option<usize>,
    /// Counts the places where a constant index would have been much cheaper.
    variable_indices: usize,
    /// The labels that something jumps to.
    targets: HashSet<Label>,
    host: host::Registry,
    tables: constant::Tables,
    calls: call::Calls,
    reductions: Vec<reduction::Pending>,
    overflows: reduction::Overflows,
    /// The extremes that must not start from a NaN.
    numbers: Vec<value::Memory>,
    /// The labels in operands that the plain loop may skip.
    speculated_loops: HashSet<Label>,
    order: order::State,
    depth: usize,
}

impl<'a> Elaborator<'a> {
    fn new(ir: &'a Writer, oracle: &'a dyn Oracle, described: Rc<Described>, hints: Hints) -> Self {
        let unit = Unit {
            id: ir.unit(&described),
            described,
            captures: Captures::Listed(None),
            is_foreign: false,
        };
        let lists = lists::State::new(unit.described.captures.len());
        let at = unit.described.unit.at;
        let elaborator = Elaborator {
            ir,
            oracle,
            premises: Premises::default(),
            known: Default::default(),
            lists,
            sorting: false,
            in_logical_order: Vec::new(),
            frame: Frame::new(unit, HashMap::new()),
            in_header: true,
            learnt: hints.clone(),
            hints,
            slots: Table::default(),
            outgrown: None,
            variable_indices: 0,
            targets: HashSet::new(),
            host: Default::default(),
            tables: Default::default(),
            calls: Default::default(),
            reductions: Vec::new(),
            overflows: Default::default(),
            numbers: Vec::new(),
            speculated_loops: HashSet::new(),
            order: Default::default(),
            depth: 0,
        };
        elaborator.point_at(at);
        elaborator
    }

    fn point_at(&self, mark: Mark) {
        if !self.frame.unit.is_foreign {
            self.ir.point_at(self.frame.unit.id, &self.frame.unit.described, mark);
        }
    }

    /// Runs `run` with `mark` as the origin of what it writes and refuses.
    fn at<T>(&mut self, mark: Mark, run: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        self.ir.spend()?;
        if self.depth == MAX_DEPTH {
            return self.ir.refuse(format!(
                "its expressions nest more than {MAX_DEPTH} deep; split them with `let`"
            ));
        }
        let position = self.ir.position();
        self.point_at(mark);
        self.depth += 1;
        let result = run(self);
        self.depth -= 1;
        self.ir.restore(position);
        result
    }

    fn fact(&self, site: Site) -> Flow<Fact> {
        match self.frame.unit.described.facts.get(site) {
            Some(Fact::Unusable(reason)) => self.ir.refuse(reason.clone()),
            Some(fact) => Ok(fact.clone()),
            None => self.ir.unsupported("this expression"),
        }
    }

    fn type_at(&self, site: Site) -> Flow<Type> {
        match self.fact(site)? {
            Fact::Type(ty) => Ok(ty),
            _ => self.ir.unsupported("a value of this type"),
        }
    }
}
