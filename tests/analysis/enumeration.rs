//! Runs random nests one operation at a time, and holds every claim of the proof against the run.

use crate::random;
use offload_compiler::analysis::{Order, Proof, Window, analyse};
use offload_compiler::interpret::{self, Memory};
use offload_compiler::ir::{
    Binary, Block, BufferId, Claim, For, Label, MessageId, Nest, Op, Origin, Stmt, StmtKind, Unary,
    Values, Var, walk, walk_mut,
};
use offload_compiler::scalar::{Constant, Scalar};
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Load,
    Store,
    Atomic,
}

/// The counters of the loops around a point, each with the number of the run of its loop.
type Position = Vec<(Label, usize, u64)>;

struct Observer<'a> {
    nest: &'a Nest,
    proof: &'a Proof,
    ops: HashMap<Var, Op>,
    position: Position,
    runs: usize,
    trips: HashMap<usize, u64>,
    touches: HashMap<(BufferId, usize), Vec<(Kind, Position)>>,
}

impl Observer<'_> {
    fn touch(&mut self, buffer: BufferId, offset: usize, kind: Kind) {
        let footprint = self.proof.footprint(buffer);
        assert!(kind == Kind::Store || footprint.read.contains(&(offset as u64)), "{}", self.nest);
        assert!(
            kind == Kind::Load || footprint.written.contains(&(offset as u64)),
            "{}",
            self.nest
        );
        self.touches.entry((buffer, offset)).or_default().push((kind, self.position.clone()));
    }

    /// Each loop with two conflicting iterations, and the number of loops around it, counted from
    /// the outside, whose iterations the two share.
    fn conflicts(&self) -> HashSet<(Label, usize)> {
        let mut conflicts = HashSet::new();
        for touches in self.touches.values() {
            for (kind, one) in touches.iter().filter(|touch| touch.0 != Kind::Load).take(200) {
                let rivals =
                    touches.iter().filter(|t| (*kind, t.0) != (Kind::Atomic, Kind::Atomic));
                for (_, other) in rivals {
                    let pairs = || one.iter().zip(other).take_while(|(a, b)| a.0 == b.0);
                    let shared = pairs().take_while(|(a, b)| a == b).count();
                    for (depth, (a, b)) in pairs().enumerate().filter(|(_, (a, b))| a.2 != b.2) {
                        // Between two runs of a loop there may be a `while` that has moved on.
                        if depth > shared || a.1 == b.1 {
                            conflicts.insert((a.0, shared));
                        }
                    }
                }
            }
        }
        conflicts
    }
}

impl Memory for Observer<'_> {
    fn load(&mut self, buffer: BufferId, offset: usize, ty: Scalar, _: Origin) -> Constant {
        self.touch(buffer, offset, Kind::Load);
        Constant::from_bits(ty, [3, 0, 7, 255, 1, 3, 2][offset % 7])
    }

    fn store(&mut self, buffer: BufferId, offset: usize, _: Constant, _: Origin) {
        self.touch(buffer, offset, Kind::Store);
    }

    fn update(
        &mut self,
        buffer: BufferId,
        offset: usize,
        ty: Scalar,
        _: Origin,
        _: impl FnOnce(Constant) -> Constant,
    ) -> Constant {
        self.touch(buffer, offset, Kind::Atomic);
        Constant::zero(ty)
    }

    fn iteration(&mut self, label: Label, counter: u64) {
        match self.position.last_mut() {
            Some(last) if last.0 == label => last.2 = counter,
            _ => {
                // The root is one run however often it is started.
                self.runs += 1;
                let run = if self.position.len() < 2 { self.position.len() } else { self.runs + 2 };
                self.position.push((label, run, counter));
            }
        }
        if label != self.nest.root.label {
            let trips = self.trips.entry(self.position[self.position.len() - 1].1).or_default();
            *trips += 1;
            assert!(*trips <= self.proof.max_trips(label), "{label:?} of\n{}", self.nest);
        }
    }

    fn leave(&mut self, label: Label) {
        self.position.pop_if(|last| last.0 == label);
    }

    /// Receives a variable's value, and then the operands that it came from.
    fn print(&mut self, message: MessageId, values: &[Constant]) {
        let var = Var(message.0);
        let values: Vec<i128> = values.iter().map(|value| value.as_integer()).collect();
        let (value, bounds) = (values[0], self.proof.interval(var).unwrap());
        assert!(bounds.low <= value && value <= bounds.high, "{var:?} = {value} in\n{}", self.nest);
        if self.proof.never_wraps(var) {
            let bits = i128::from(self.nest.symbols.vars[var].ty.bits());
            let unbounded = match self.ops[&var] {
                Op::Binary(Binary::Add, ..) => values[1] + values[2],
                Op::Binary(Binary::Sub, ..) => values[1] - values[2],
                Op::Binary(Binary::Mul, ..) => values[1] * values[2],
                Op::Binary(Binary::Shl, ..) => values[1] << values[2].rem_euclid(bits),
                Op::Unary(Unary::Neg, _) => -values[1],
                _ => values[1],
            };
            assert_eq!(value, unbounded, "{var:?} wraps in\n{}", self.nest);
        }
    }
}

/// Makes each `Let` print its value and its operands.
fn instrument(block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(instrument);
        let print = match &stmt.kind {
            StmtKind::Let(var, op) => Some(StmtKind::Print(
                MessageId(var.0),
                [vec![(*var).into()], op.operands()].concat(),
            )),
            _ => None,
        };
        block.push(stmt);
        block.extend(print.map(|print| Stmt::new(print, Origin::NONE)));
    }
}

fn outer_loop(nest: &mut Nest) -> &mut For {
    let StmtKind::For(each) = &mut nest.root.body[0].kind else { unreachable!() };
    each
}

#[derive(Default, Debug)]
struct Tally {
    free: usize,
    proved: usize,
    conflicting: usize,
}

fn examine(seed: u64, tally: &mut Tally) {
    let mut nest = random::nest(seed);
    let outer = outer_loop(&mut nest);
    let (label, start, end) = (outer.label, outer.start.integer(), outer.end.integer());
    let (mut start, mut end) = (start.unwrap() as u64, end.unwrap() as u64);
    let window = seed.is_multiple_of(5).then_some(Window { label, start: 2, end: 5 });
    if let Some(window) = window {
        (start, end) = (start.max(window.start), end.min(window.end));
    }
    let vouched = seed.is_multiple_of(7);
    walk_mut(&mut nest.root.body, &mut |stmt| match &mut stmt.kind {
        StmtKind::For(each) if vouched => each.claim = Claim::Independent,
        _ => {}
    });
    let values: Values = nest.symbols.vars.ids().map(|_| None).collect();
    let sizes = nest.symbols.buffers.values().map(|b| random::LEN * b.unit() as u64).collect();
    let proof =
        analyse(&nest, &values, &sizes, window).expect("a root of one iteration is parallel");

    let (mut ops, mut loops) = (HashMap::new(), Vec::new());
    walk(&nest.root.body, &mut |stmt| match &stmt.kind {
        StmtKind::Let(var, op) => drop(ops.insert(*var, op.clone())),
        StmtKind::For(each) => loops.push(each.label),
        _ => {}
    });
    let (position, trips, touches) = Default::default();
    let mut observer =
        Observer { nest: &nest, proof: &proof, ops, position, runs: 0, trips, touches };
    let (mut probe, mut faulted) = (nest.clone(), false);
    instrument(&mut probe.root.body);
    // One iteration at a time, as on a device, so that a fault hides none of the later ones.
    for counter in start..end {
        let outer = outer_loop(&mut probe);
        (outer.start, outer.end) =
            (Constant::u64(counter).into(), Constant::u64(counter + 1).into());
        observer.position.clear();
        if let Err(failure) = interpret::root(&probe, &values, &mut observer) {
            assert!(proof.remains(failure.id), "seed {seed}: {failure:?} in\n{nest}");
            faulted = true;
        }
    }

    for buffer in nest.symbols.buffers.ids().filter(|&buffer| proof.footprint(buffer).overwritten) {
        for offset in proof.footprint(buffer).written.clone().step_by(4) {
            assert!(
                observer.touches.contains_key(&(buffer, offset as usize)),
                "seed {seed}\n{nest}"
            );
        }
    }
    let conflicts = observer.conflicts();
    let depths: HashMap<Label, usize> = (observer.touches.values().flatten())
        .flat_map(|touch| touch.1.iter().enumerate().map(|(depth, each)| (each.0, depth)))
        .collect();
    for each in loops {
        let Some(&depth) = depths.get(&each) else { continue };
        let conflicts_here = conflicts.contains(&(each, depth));
        match proof.order(each) {
            Order::Parallel | Order::Carries(_) if !vouched => {
                assert!(!conflicts_here, "seed {seed}: {each:?} conflicts in\n{nest}");
                tally.proved += 1;
            }
            Order::Depends(dependence) if dependence.certain && !faulted => {
                assert!(conflicts_here, "seed {seed}: {each:?} does not conflict in\n{nest}");
            }
            Order::Depends(_) => {}
            _ => continue,
        }
        *(if conflicts_here { &mut tally.conflicting } else { &mut tally.free }) += 1;
        if proof.parallel_across(each, label) {
            assert!(conflicts.iter().all(|conflict| conflict.0 != each), "seed {seed}\n{nest}");
        }
    }
}

/// `ANALYSIS_CASES` makes it a longer campaign.
#[test]
fn every_claim_of_the_proof_holds_in_a_run() {
    let cases = std::env::var("ANALYSIS_CASES").map_or(4000, |cases| cases.parse().unwrap());
    let mut tally = Tally::default();
    for seed in 0..cases {
        examine(seed, &mut tally);
    }
    println!("{tally:?}");
    assert!(tally.conflicting as u64 > cases / 10, "too few nests conflict: {tally:?}");
    assert!(tally.proved * 10 > tally.free * 7, "too few free loops are proved: {tally:?}");
}
