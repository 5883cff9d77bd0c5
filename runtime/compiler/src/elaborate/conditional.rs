//! `if`, `if let` and `match`.

use super::expr::Usage;
use super::value::{Place, Value};
use super::writer::TRUE;
use super::{Elaborator, Flow, Stop};
use crate::syntax::{Arm, Expr, ExprKind, Pattern, PatternKind};

/// A `match` with more arms than this is written as a flat list, which keeps the IR shallow.
const MOST_NESTED_ARMS: usize = 12;

type Branch<'b, 'a, T> = &'b mut dyn FnMut(&mut Elaborator<'a>) -> Flow<T>;

/// An arm, or one alternative of it.
struct Case<'s> {
    pattern: &'s Pattern,
    arm: &'s Arm,
}

fn has_let(condition: &Expr) -> bool {
    match &condition.kind {
        ExprKind::Let(..) => true,
        ExprKind::And(left, right) => has_let(left) || has_let(right),
        _ => false,
    }
}

impl<'a> Elaborator<'a> {
    pub(super) fn conditional(
        &mut self,
        condition: &Expr,
        then: Branch<'_, 'a, Value>,
        otherwise: Branch<'_, 'a, Value>,
    ) -> Flow<Value> {
        match &condition.kind {
            ExprKind::Let(pattern, value) => {
                let place = self.place(value, pattern.usage())?;
                let matches = self.test(pattern, &place)?;
                self.branch(
                    matches,
                    |this| this.bind(pattern, &place).and_then(|()| then(this)),
                    otherwise,
                )
            }
            _ if has_let(condition) => self.labelled(|this, done| {
                this.provided(condition, &mut |this| then(this).and_then(|v| this.jump(done, v)))?;
                otherwise(this)
            }),
            _ => {
                let holds = self.scalar(condition)?;
                self.branch(holds, then, otherwise)
            }
        }
    }

    /// Runs `then` with the bindings of `condition`, if all of it holds.
    fn provided(&mut self, condition: &Expr, then: Branch<'_, 'a, ()>) -> Flow<()> {
        match &condition.kind {
            ExprKind::And(left, right) if has_let(condition) => {
                self.provided(left, &mut |this| this.provided(right, then))
            }
            _ => {
                let then = &mut |this: &mut Self| then(this).map(|()| Value::UNIT);
                self.conditional(condition, then, &mut |_| Ok(Value::UNIT)).map(drop)
            }
        }
    }

    pub(super) fn matching(&mut self, scrutinee: &Expr, arms: &[Arm]) -> Flow<Value> {
        let writes = arms.iter().any(|arm| arm.pattern.usage() == Usage::Write);
        let place = self.place(scrutinee, if writes { Usage::Write } else { Usage::Read })?;
        let mut cases = Vec::new();
        for arm in arms {
            self.add_cases(&arm.pattern, arm, &mut cases)?;
        }
        let guard_binds = arms.iter().any(|arm| arm.guard.as_ref().is_some_and(has_let));
        if cases.len() <= MOST_NESTED_ARMS && !guard_binds {
            return self.nested_cases(&place, &cases);
        }
        self.labelled(|this, done| {
            for (k, Case { pattern, arm }) in cases.iter().enumerate() {
                let matches = if k + 1 == cases.len() { TRUE } else { this.test(pattern, &place)? };
                this.when(matches, |this| {
                    this.bind(pattern, &place)?;
                    let body = &mut |this: &mut Self| {
                        this.value(&arm.body).and_then(|value| this.jump(done, value))
                    };
                    match &arm.guard {
                        Some(guard) => this.provided(guard, body),
                        None => body(this),
                    }
                })?;
            }
            Err(Stop::Diverged)
        })
    }

    /// A guard that fails is tried again with what the next alternative binds.
    fn add_cases<'s>(
        &self,
        pattern: &'s Pattern,
        arm: &'s Arm,
        cases: &mut Vec<Case<'s>>,
    ) -> Flow<()> {
        let rebinds = |kind: &PatternKind| matches!(kind, PatternKind::Or(choices) if choices.iter().any(|c| self.binds(c)));
        match &pattern.kind {
            _ if arm.guard.is_none() || !pattern.contains(&rebinds) => {
                cases.push(Case { pattern, arm });
                Ok(())
            }
            PatternKind::Or(choices) => {
                choices.iter().try_for_each(|choice| self.add_cases(choice, arm, cases))
            }
            _ => self.ir.refuse(
                "under a guard, alternatives that bind names must be at the top of the pattern; \
                 write `A(x) | B(x)` in place of a `|` inside it",
            ),
        }
    }

    fn nested_cases(&mut self, place: &Place, cases: &[Case]) -> Flow<Value> {
        let [Case { pattern, arm }, others @ ..] = cases else { return Err(Stop::Diverged) };
        // rustc has proved that the last arm takes whatever is left.
        let mut taken = if others.is_empty() { TRUE } else { self.test(pattern, place)? };
        if let Some(guard) = &arm.guard {
            taken = self.and_then(taken, |this| {
                this.bind(pattern, place)?;
                this.scalar(guard)
            })?;
        }
        self.branch(
            taken,
            |this| this.bind(pattern, place).and_then(|()| this.value(&arm.body)),
            |this| this.nested_cases(place, others),
        )
    }
}
