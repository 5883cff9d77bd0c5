//! Blocks, branches and loops, and the guards that they put on accesses.

use super::tracer::{Tracer, Value};
use super::*;
use crate::check::clauses::only_inner_loop;
use crate::check::visit;
use crate::syntax::{Block, Comparison, Expr, ExprKind, For, Scope, Statement};

/// A guard that skips more than this many iterations is not just trimming an edge.
const EDGE: i64 = 3;

/// What a condition means for the code where it holds, and where it fails.
type Sides = (Guard, Guard);

impl<'a> Tracer<'a> {
    pub fn control(&mut self, expr: &'a Expr) -> Value<'a> {
        match &expr.kind {
            ExprKind::Block(block) => return self.block(block),
            ExprKind::If { condition, then, otherwise } => {
                self.branch(condition, then, otherwise.as_deref());
            }
            ExprKind::And(..) | ExprKind::Or(..) | ExprKind::Let(..) => _ = self.condition(expr),
            ExprKind::Match(value, arms) => {
                let value = self.value(value);
                self.guarded(Guard::Unread, |tracer| {
                    for arm in arms {
                        tracer.bind(&arm.pattern, value.clone());
                        arm.guard.iter().for_each(|guard| _ = tracer.condition(guard));
                        let result = tracer.value(&arm.body);
                        tracer.escape(result, arm.body.at);
                    }
                });
            }
            ExprKind::For(each) => self.for_loop(each),
            ExprKind::While { scope, body, .. } | ExprKind::Loop(scope, body) => {
                self.forget_carried(body);
                self.depth += 1;
                self.guarded(Guard::Unread, |tracer| {
                    if let ExprKind::While { condition, .. } = &expr.kind {
                        tracer.condition(condition);
                    }
                    tracer.body(*scope, body);
                });
                self.depth -= 1;
            }
            ExprKind::Labelled(scope, body) => self.body(*scope, body),
            ExprKind::Break(scope, _) | ExprKind::Continue(scope) => {
                self.parts(expr);
                self.exit(Some(*scope), Guard::Unread);
            }
            ExprKind::Return(_) | ExprKind::Try(..) | ExprKind::Exit => {
                self.parts(expr);
                self.exit(None, Guard::Unread);
            }
            _ => _ = self.guarded(Guard::Unread, |tracer| tracer.parts(expr)),
        }
        self.opaque()
    }

    fn exit(&mut self, scope: Option<Scope>, guard: Guard) {
        if scope.is_none() || !self.exits.contains(&(scope, guard)) {
            self.exits.push((scope, guard));
        }
    }

    fn block(&mut self, block: &'a Block) -> Value<'a> {
        for statement in &block.statements {
            match statement {
                Statement::Let { pattern, value, otherwise } => {
                    let value = self.value(value);
                    if let Some(otherwise) = otherwise {
                        self.guarded(Guard::Unread, |tracer| tracer.block(otherwise));
                    }
                    self.bind(pattern, value);
                }
                Statement::Declare(local, _) => {
                    let value = self.opaque();
                    self.declare(*local, value);
                }
                Statement::Expr(expr) => _ = self.value(expr),
            }
        }
        block.value.as_ref().map_or(Value::Parts(Vec::new()), |value| self.value(value))
    }

    fn body(&mut self, scope: Scope, body: &'a Block) {
        let outer = self.exits.len();
        self.block(body);
        let inner = self.exits.split_off(outer);
        self.exits.extend(inner.into_iter().filter(|exit| exit.0 != Some(scope)));
    }

    fn branch(&mut self, condition: &'a Expr, then: &'a Block, otherwise: Option<&'a Expr>) {
        let (holds, fails) = self.condition(condition);
        if let Some(Expr { kind: ExprKind::Continue(scope), .. }) = visit::sole(then)
            && otherwise.is_none()
        {
            return self.exit(Some(*scope), fails);
        }
        let first = self.guarded(holds, |tracer| tracer.block(then));
        let second =
            otherwise.map(|otherwise| self.guarded(fails, |tracer| tracer.value(otherwise)));
        self.escape(Value::Parts(second.into_iter().chain([first]).collect()), condition.at);
    }

    fn condition(&mut self, condition: &'a Expr) -> Sides {
        match &condition.kind {
            ExprKind::And(left, right) => {
                let left = self.condition(left);
                let right = self.guarded(left.0, |tracer| tracer.condition(right));
                (left.0.max(right.0), left.1.max(right.1))
            }
            ExprKind::Or(left, right) => {
                let left = self.condition(left);
                let right = self.guarded(left.1, |tracer| tracer.condition(right));
                (left.0.max(right.0), left.1.max(right.1))
            }
            ExprKind::Not(inner, _) => {
                let (holds, fails) = self.condition(inner);
                (fails, holds)
            }
            ExprKind::Let(pattern, value) => {
                let value = self.value(value);
                self.bind(pattern, value);
                (Guard::Unread, Guard::Unread)
            }
            ExprKind::Compare { op, left, right, .. } => {
                let (left, right) = (self.number(left), self.number(right));
                let gap = self.sum(&left, -1, &right);
                (self.guard_of(*op, &gap), self.guard_of(op.negated(), &gap))
            }
            _ => {
                let value = self.number(condition);
                let guard = if self.is_plain_data(&value) { Guard::Data } else { Guard::Unread };
                (guard, guard)
            }
        }
    }

    /// Whether a value comes from memory, and from no counter that the launch could reason about.
    fn is_plain_data(&self, value: &Polynomial) -> bool {
        let is_plain = |symbol| match self.trace.symbols[symbol] {
            Unknown { nature: Nature::Data { source, bounded }, .. } => {
                source == Source::Memory && !bounded
            }
            Unknown { depth, .. } => depth == 0,
        };
        self.source_of(&[value]).is_some() && value.symbols().all(is_plain)
    }

    /// The guard `gap OP 0`.
    fn guard_of(&self, op: Comparison, gap: &Polynomial) -> Guard {
        if self.is_plain_data(gap) {
            return Guard::Data;
        }
        // An edge is `counter > few` or `counter + few < size`, or its like with `!=`.
        let sign = if matches!(op, Comparison::Lt | Comparison::Le) { -1 } else { 1 };
        let mut terms: Vec<(Nature, i64)> = Vec::new();
        for (term, factor) in gap.terms() {
            match term {
                [] if factor.unsigned_abs() <= EDGE.unsigned_abs() => {}
                &[symbol] if factor.unsigned_abs() == 1 => {
                    terms.push((self.trace.symbols[symbol].nature, sign * factor));
                }
                _ => return Guard::Unread,
            }
        }
        terms.sort_by_key(|term| term.0 != Nature::Counter);
        match (op, &terms[..]) {
            (Comparison::Eq, _) => Guard::Unread,
            (
                Comparison::Ne,
                [(Nature::Counter, _)] | [(Nature::Counter, _), (Nature::Size, _)],
            )
            | (_, [(Nature::Counter, 1)] | [(Nature::Counter, -1), (Nature::Size, 1)]) => {
                Guard::Edge
            }
            _ => Guard::Unread,
        }
    }

    pub fn for_loop(&mut self, each: &'a For) {
        let (clauses, depth) = (&each.clauses, self.depth + 1);
        let collapsed = self.collapsing.take_if(|next| next.0 == each.at);
        let count = collapsed.map(|outer| outer.1).or(clauses.collapse.map(|clause| clause.0));
        let independent = clauses.independent.is_some() || collapsed.is_some_and(|outer| outer.2);
        let parallel = clauses.seq.is_none() && (depth == 1 || independent || count.is_some());
        if let Some(count @ 2..) = count {
            self.collapsing = only_inner_loop(each).map(|next| (next.at, count - 1, independent));
        }
        let counter = self.symbol(Nature::Counter, depth);
        let header = self.header(&each.iterator, counter.into());
        let (at, trips) = (self.call.unwrap_or(each.at), header.trips);
        let id = self.trace.loops.push(Loop { at, counter, depth, trips, parallel, independent });
        let reduced = clauses.reductions.iter().filter_map(|clause| Place::of(&clause.operand));
        self.loops.push((id, reduced.collect()));
        self.forget_carried(&each.body);
        self.depth = depth;
        self.guarded(header.guard, |tracer| {
            let item = tracer.item(header.item, each.pattern.at);
            tracer.bind(&each.pattern, item);
            tracer.body(each.scope, &each.body);
        });
        self.depth = depth - 1;
        self.loops.pop();
    }

    /// What a loop assigns to a number from outside it is beyond any analysis, in it and after it.
    fn forget_carried(&mut self, body: &Block) {
        let mut assigned = Vec::new();
        let mut collect = |expr: &Expr| {
            if let ExprKind::Assign { place, .. } | ExprKind::Compound { place, .. } = &expr.kind
                && let ExprKind::Local(local) = place.kind
            {
                assigned.push((self.unit, local));
            }
        };
        if !self.variables.is_empty() {
            visit::in_block(body, &mut |expr| visit::all(expr, &mut collect));
        }
        for key in assigned {
            let Some(variable) = self.variables.get(&key).filter(|v| v.changes) else { continue };
            let (Value::Number(first), depth) = (variable.value.clone(), variable.depth) else {
                continue;
            };
            let nature = Nature::Data { source: Source::Variable, bounded: true };
            let drift = self.symbol(nature, u32::MAX).into();
            let value = Value::Number(self.sum(&first, 1, &drift));
            self.variables.insert(key, super::tracer::Variable { value, depth, changes: false });
        }
    }
}
