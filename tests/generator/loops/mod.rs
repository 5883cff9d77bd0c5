//! Writes the function that a seed names.
//!
//! Results are compared bit for bit, so the loops avoid what the promise leaves open: floats that
//! are reduced are small whole numbers, and the sign of a zero from `min` or `max` is dropped.

mod access;
mod chains;
mod closures;
mod conflict;
mod enums;
mod expr;
mod family;
mod iterators;
mod lists;
mod matmul;
mod moves;
mod nest;
mod ordered;
mod passes;
mod products;
mod programs;
mod rows;
mod scratch;
mod statement;
mod stencil;
mod ty;
mod update;

pub use family::Family;

use fastrand::Rng;
use std::collections::BTreeSet;
use ty::Ty;

/// An expression, a statement or a choice that shrinking may make trivial.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Part(u64);

#[derive(Clone)]
pub struct Case {
    pub seed: u64,
    pub family: Family,
    pub overflow_checks: bool,
    pub may_conflict: bool,
    /// A function `case`, which takes the harness's `Run`.
    pub source: String,
    pub parts: Vec<Part>,
    removed: BTreeSet<Part>,
}

impl Case {
    pub fn new(seed: u64) -> Case {
        Case::generate(seed, BTreeSet::new())
    }

    pub fn without(&self, part: Part) -> Case {
        Case::generate(self.seed, self.removed.iter().copied().chain([part]).collect())
    }

    fn generate(seed: u64, removed: BTreeSet<Part>) -> Case {
        let overflow_checks = seed % 2 == 1;
        // Neighbouring seeds would start alike.
        let mut rng = Rng::with_seed(Rng::with_seed(seed).u64(..));
        let mut generator = Generator {
            hazards: rng.u32(..4) == 0,
            rng,
            removed: &removed,
            overflow_checks,
            parts: Vec::new(),
            names: 0,
            may_conflict: false,
            function: Function::default(),
            scope: Scope::default(),
        };
        let family = Family::random(&mut generator.rng);
        let body = (family.write)(&mut generator);
        let Generator { function: Function { before, after, .. }, parts, may_conflict, .. } =
            generator;
        let text = [before.join("\n"), body, after.join("\n")].join("\n");
        let source = indent(&format!("#[offload]\npub fn case(run: &mut Run) {{\n{text}\n}}"));
        let source = format!("// Seed {seed}. Overflow checks: {overflow_checks}.\n{source}");
        Case { seed, family, overflow_checks, may_conflict, source, parts, removed }
    }
}

/// What surrounds the loops.
#[derive(Default)]
struct Function {
    before: Vec<String>,
    after: Vec<String>,
    /// For the loop being written.
    clauses: Vec<String>,
}

/// What the statement being written may use.
#[derive(Clone, Default)]
struct Scope {
    values: Vec<(String, Ty)>,
    /// What this iteration alone may assign to.
    places: Vec<(String, Ty)>,
    indices: Vec<Index>,
    /// The first so many indices tell the iterations apart.
    parallel: usize,
    /// Statements that leave a loop, or an iteration.
    exits: Vec<String>,
    /// How deeply statements are nested.
    depth: u32,
}

/// A `usize` that is below `limit`.
#[derive(Clone)]
struct Index {
    name: String,
    limit: String,
}

struct Generator<'a> {
    rng: Rng,
    removed: &'a BTreeSet<Part>,
    parts: Vec<Part>,
    overflow_checks: bool,
    /// The loop may contain operations that fault.
    hazards: bool,
    may_conflict: bool,
    names: u32,
    function: Function,
    scope: Scope,
}

impl Generator<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn hazard(&mut self, percent: u32) -> bool {
        self.chance(percent) && self.hazards
    }

    /// Writes a part, unless it is removed. It has random numbers of its own, so that the rest of
    /// the loop stays much the same without it.
    fn part<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let part = Part(self.rng.u64(..));
        if self.removed.contains(&part) {
            return None;
        }
        self.parts.push(part);
        let outer = std::mem::replace(&mut self.rng, Rng::with_seed(part.0));
        let text = write(self);
        self.rng = outer;
        Some(text)
    }

    /// One of the choices, of which the first is the simplest.
    fn vary<T: Clone>(&mut self, choices: &[T]) -> T {
        self.part(|generator| generator.pick(choices)).unwrap_or_else(|| choices[0].clone())
    }

    fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.clone();
        let text = write(self);
        self.scope = outer;
        text
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// A variable from before the loop.
    fn outer(&mut self, stem: &str, ty: impl std::fmt::Display, value: &str) -> String {
        let name = self.name(stem);
        self.function.before.push(format!("let mut {name}: {ty} = {value};"));
        name
    }

    fn size(&mut self, most: usize) -> String {
        self.outer("n", Ty::Usize, &format!("run.size({most})"))
    }

    /// A `usize` that is one of `choices`, which the macro cannot know.
    fn parameter(&mut self, choices: &str) -> String {
        self.outer("p", Ty::Usize, &format!("run.choose(&[{choices}])"))
    }

    fn input(&mut self, ty: impl std::fmt::Display, len: &str) -> String {
        self.outer("a", format!("Vec<{ty}>"), &format!("run.values({len})"))
    }

    /// An array that is compared afterwards, whole, so a stray write shows too.
    fn output(&mut self, ty: impl std::fmt::Display, len: &str) -> String {
        let name = self.outer("out", format!("Vec<{ty}>"), &format!("run.values({len})"));
        self.keep(&name, &name);
        name
    }

    /// An input of any numbers, or of whole ones that sum exactly in any order.
    fn numbers(&mut self, ty: Ty, whole: bool, len: &str) -> String {
        let fill = if whole { "whole" } else { "values" };
        self.outer("a", format!("Vec<{ty}>"), &format!("run.{fill}({len})"))
    }

    /// The same as an output. Another order may give another sign of zero, so that is dropped.
    fn result(&mut self, ty: Ty, whole: bool, len: &str) -> String {
        let name = self.numbers(ty, whole, len);
        if whole && ty.is_float() {
            self.function.after.push(format!("{name}.iter_mut().for_each(|x| *x += 0.0);"));
        }
        self.keep(&name, &name);
        name
    }

    /// A key below 37 for each of the `len` values of `index`, unless it is a hazard.
    fn gathered(&mut self, index: &str, len: &str) -> String {
        let strays = self.hazard(60);
        let keys = self.outer("keys", "Vec<usize>", &format!("run.indices({len}, 37, {strays})"));
        format!("{keys}[{index}]")
    }

    fn keep(&mut self, name: &str, values: &str) {
        self.function.after.push(format!("run.keep(\"{name}\", &{values});"));
    }

    fn index(&mut self, name: &str, limit: &str) {
        self.scope.indices.push(Index { name: name.into(), limit: limit.into() });
        self.scope.values.push((name.into(), Ty::Usize));
    }

    /// Puts the directive on a loop, with the clauses that its body asked for.
    fn offloaded(&mut self, text: &str) -> String {
        match std::mem::take(&mut self.function.clauses).join(", ") {
            none if none.is_empty() => format!("#[offload]\n{text}"),
            clauses => format!("#[offload({clauses})]\n{text}"),
        }
    }
}

fn indent(text: &str) -> String {
    let mut depth = 0;
    let indented = text.lines().filter(|line| !line.is_empty()).map(|line| {
        depth -= usize::from(line.starts_with('}'));
        let indented = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
        indented
    });
    indented.collect()
}
