//! The ways to write an update that commutes. The macro reads a loop's own text with these, and
//! the launch reads the routines that a `fold` calls.

pub mod comparator;
pub mod fold;
pub mod place;

use crate::syntax::visit::{self, sole, unbraced};
use crate::syntax::*;
use place::{method, same};

/// What one statement does to one place.
pub struct Spelling<'a> {
    pub target: &'a Expr,
    /// In order: `s = s + a - b` is two.
    pub updates: Vec<(UpdateOp, Expr)>,
    /// The updates happen only where all of these hold.
    pub guards: Vec<Expr>,
    /// The target as a comparison has it, which is where it faults first.
    compared: Option<&'a Expr>,
    /// The tests after a replacement's comparison.
    provided: Option<Expr>,
    /// The target is evaluated even where a guard fails, and that may fault.
    always_located: bool,
    sites: Vec<Site>,
    /// For the update at each position, [`Update::operator`].
    operators: Vec<(usize, (Site, bool))>,
    is_compound: bool,
    repeats_calls: bool,
}

/// Reads `expr` as updates, if it is any.
pub fn recognise(expr: &Expr) -> Option<Spelling<'_>> {
    match &expr.kind {
        ExprKind::Compound { op, place, value, site } => {
            let mut spelling = Spelling::new(place);
            operator_of(*op)?;
            spelling.updates.push((UpdateOp::Arithmetic(*op), (**value).clone()));
            spelling.is_compound = true;
            spelling.sites.extend(site);
            spelling.operators.extend(site.map(|site| (0, (site, false))));
            Some(spelling)
        }
        ExprKind::Assign { place, value } => {
            let mut spelling = Spelling::new(place);
            spelling.repeats_calls = has_call(place);
            spelling.always_located = has_call(place)
                || visit::any(place, |inner| matches!(inner.kind, ExprKind::Index { .. }));
            spelling.assignment(value)?;
            Some(spelling)
        }
        ExprKind::If { condition, then, otherwise: None } => {
            let ExprKind::Assign { place, value } = &sole(then)?.kind else { return None };
            let mut spelling = Spelling::new(place);
            spelling.repeats_calls = has_call(place);
            spelling.replacement(condition, value)?;
            Some(spelling)
        }
        _ => None,
    }
}

impl<'a> Spelling<'a> {
    fn new(target: &'a Expr) -> Self {
        let (updates, guards, compared, provided) = Default::default();
        let (always_located, sites, operators, is_compound, repeats_calls) = Default::default();
        Spelling {
            target,
            updates,
            guards,
            compared,
            provided,
            always_located,
            sites,
            operators,
            is_compound,
            repeats_calls,
        }
    }

    fn assignment(&mut self, value: &'a Expr) -> Option<()> {
        match &unbraced(value).kind {
            ExprKind::Literal(Literal::Bool(set), _) => {
                let op = if *set { Arithmetic::BitOr } else { Arithmetic::BitAnd };
                self.updates.push((UpdateOp::Arithmetic(op), value.clone()));
                Some(())
            }
            ExprKind::If { condition, then, otherwise: Some(otherwise) } => {
                self.choice(condition, sole(then)?, unbraced(otherwise))
            }
            _ => self.chain(unbraced(value)),
        }
    }

    /// `target = if condition { then } else { otherwise }`, where one side is the target.
    fn choice(&mut self, condition: &'a Expr, then: &'a Expr, otherwise: &'a Expr) -> Option<()> {
        let keeps_if_true = same(then, self.target);
        let value = if keeps_if_true { otherwise } else { then };
        if !keeps_if_true && !same(otherwise, self.target) {
            return None;
        }
        if !self.occurs_in(condition) {
            let negated =
                Expr { kind: ExprKind::Not(Box::new(condition.clone()), None), ..*condition };
            self.guards.push(if keeps_if_true { negated } else { condition.clone() });
            return self.assignment(value);
        }
        if !keeps_if_true {
            return self.replacement(condition, value);
        }
        let (op, compared, None) = self.comparison(condition)? else { return None };
        self.updates.push((UpdateOp::Keep(op), value.clone()));
        same(compared, value).then_some(())
    }

    /// Operators and methods around the target, such as `(a + target).wrapping_add(b)`.
    fn chain(&mut self, expr: &Expr) -> Option<()> {
        use {Arithmetic::*, UpdateOp::Wrapping};
        if same(expr, self.target) {
            return Some(());
        }
        let plain = UpdateOp::Arithmetic;
        // The update when the target is on the left, and when it is on the right.
        let (left, right, ops) = match &expr.kind {
            ExprKind::Binary { op, left, right, site } => {
                operator_of(*op)?;
                self.sites.extend(site);
                (&**left, &**right, (plain(*op), (*op != Sub).then_some(plain(*op))))
            }
            ExprKind::And(left, right) => (&**left, &**right, (UpdateOp::And, Some(plain(BitAnd)))),
            ExprKind::Or(left, right) => (&**left, &**right, (UpdateOp::Or, Some(plain(BitOr)))),
            ExprKind::Call(call) => {
                self.sites.extend(site(&call.callee));
                let (op, left, right) = match (method(call)?, &call.arguments[..]) {
                    (Method::Min, [a, b]) => (UpdateOp::Min, a, b),
                    (Method::Max, [a, b]) => (UpdateOp::Max, a, b),
                    (Method::WrappingAdd, [a, b]) => (Wrapping(Add), a, b),
                    (Method::WrappingSub, [a, b]) => (Wrapping(Sub), a, b),
                    (Method::WrappingMul, [a, b]) => (Wrapping(Mul), a, b),
                    (Method::MulAdd, [a, b, sum]) => {
                        let (left, right) = (Box::new(a.clone()), Box::new(b.clone()));
                        let kind = ExprKind::Binary { op: Mul, left, right, site: None };
                        self.chain(sum)?;
                        self.updates.push((plain(Add), Expr { kind, at: expr.at }));
                        return Some(());
                    }
                    _ => return None,
                };
                (left, right, (op.clone(), (!matches!(op, Wrapping(Sub))).then_some(op)))
            }
            _ => return None,
        };
        let own = match &expr.kind {
            ExprKind::Binary { site, .. } => *site,
            ExprKind::Call(call) => site(&call.callee),
            _ => None,
        };
        if self.occurs_in(right) {
            self.operators.extend(own.map(|site| (self.updates.len(), (site, true))));
            self.updates.push((ops.1?, left.clone()));
            return self.chain(right);
        }
        self.chain(left)?;
        self.operators.extend(own.map(|site| (self.updates.len(), (site, false))));
        self.updates.push((ops.0, right.clone()));
        Some(())
    }

    /// `if .. && value > target && .. { target = value }`.
    fn replacement(&mut self, condition: &'a Expr, assigned: &'a Expr) -> Option<()> {
        let mut tests = Vec::new();
        conjuncts(condition, &mut tests);
        let position = tests.iter().position(|test| self.occurs_in(test))?;
        let (op, value, key) = self.comparison(tests.remove(position))?;
        // A test after the comparison now runs whatever the comparison gives.
        if !tests[position..].iter().all(|test| is_harmless(test)) {
            return None;
        }
        self.provided = all_of(tests.split_off(position).into_iter().cloned(), condition.at);
        self.guards.extend(tests.into_iter().cloned());
        let op = match key {
            None if same(value, assigned) => UpdateOp::Replace(op),
            Some(key) if has_part(assigned, key, value) => {
                self.repeats_calls |= has_call(assigned);
                UpdateOp::ReplaceWhole {
                    comparison: op,
                    key: key.to_owned(),
                    whole: assigned.clone(),
                    negated: false,
                }
            }
            _ => return None,
        };
        // What is assigned has the target's type, where what is compared may be a reference.
        let value = if key.is_none() { assigned } else { value };
        self.updates.push((op, value.clone()));
        Some(())
    }

    /// Reads a test as `value OP target`, or as `value OP target.key`.
    fn comparison(&mut self, test: &'a Expr) -> Option<(Comparison, &'a Expr, Option<&'a str>)> {
        let ExprKind::Compare { op, left, right, site } = &test.kind else { return None };
        let (op, value, held) =
            if self.occurs_in(right) { (*op, left, right) } else { (op.mirrored(), right, left) };
        let key = match &held.kind {
            _ if matches!(op, Comparison::Eq | Comparison::Ne) => return None,
            _ if same(held, self.target) => None,
            ExprKind::Field { base, name, .. } if same(base, self.target) => Some(name.as_str()),
            _ => return None,
        };
        self.compared = key.is_none().then_some(held);
        self.sites.extend(site);
        self.repeats_calls |= has_call(value);
        Some((op, value, key))
    }

    fn occurs_in(&self, expr: &Expr) -> bool {
        visit::any(expr, |inner| same(inner, self.target))
    }

    /// The operator of each update.
    pub fn operators(&self) -> impl Iterator<Item = ReductionOperator> {
        self.updates.iter().filter_map(|(op, _)| operator(op))
    }

    /// The same statement, as `Update`s.
    pub fn into_expr(self, mode: UpdateMode, at: Mark) -> Expr {
        let Spelling { updates, guards, provided, always_located, sites, repeats_calls, .. } = self;
        let mut target = self.target.clone();
        self.compared.inspect(|compared| move_to(&mut target, compared));
        let here = |kind| Expr { kind, at };
        let update = |op, value, provided, operator| {
            let (target, sites) = (target.clone(), sites.clone());
            let is_compound = self.is_compound;
            let update = Update {
                mode,
                target,
                op,
                value,
                provided,
                sites,
                operator,
                is_compound,
                repeats_calls,
            };
            here(ExprKind::Update(Box::new(update)))
        };
        let own = |k| self.operators.iter().find(|it| it.0 == k).map(|it| it.1);
        let updates = updates.into_iter().enumerate();
        let mut updates: Vec<Expr> =
            updates.map(|(k, (op, value))| update(op, value, provided.clone(), own(k))).collect();
        if updates.len() == 1 && guards.is_empty() {
            return updates.remove(0);
        }
        let statements = updates.into_iter().map(Statement::Expr).collect();
        let then = Block { statements, value: None };
        let Some(condition) = all_of(guards, at).map(Box::new) else {
            return here(ExprKind::Block(then));
        };
        let nothing = || update(UpdateOp::Nothing, here(ExprKind::Tuple(Vec::new())), None, None);
        here(ExprKind::If {
            condition,
            then,
            otherwise: always_located.then(nothing).map(Box::new),
        })
    }
}

/// Gives `expr` the places in the source that `twin` has, which is the same expression.
fn move_to(expr: &mut Expr, twin: &Expr) {
    expr.at = twin.at;
    let mut parts = Vec::new();
    visit::children(twin, &mut |part| parts.push(part));
    let mut parts = parts.into_iter();
    visit::children_mut(expr, &mut |part| _ = parts.next().inspect(|twin| move_to(part, twin)));
}

/// The tests joined by `&&`, if there are any.
fn all_of(tests: impl IntoIterator<Item = Expr>, at: Mark) -> Option<Expr> {
    tests.into_iter().reduce(|a, b| Expr { kind: ExprKind::And(Box::new(a), Box::new(b)), at })
}

/// The clause's operator under which an update commutes. `&&` counts as `&`, and `||` as `|`.
pub fn operator(op: &UpdateOp) -> Option<ReductionOperator> {
    let extreme = |op| match op {
        Comparison::Lt | Comparison::Le => ReductionOperator::Min,
        _ => ReductionOperator::Max,
    };
    Some(match *op {
        UpdateOp::Arithmetic(op) | UpdateOp::Wrapping(op) => operator_of(op)?,
        UpdateOp::Min => ReductionOperator::Min,
        UpdateOp::Max => ReductionOperator::Max,
        UpdateOp::Replace(op) | UpdateOp::ReplaceWhole { comparison: op, .. } => extreme(op),
        UpdateOp::Keep(op) => extreme(op.negated()),
        UpdateOp::And => ReductionOperator::BitAnd,
        UpdateOp::Or => ReductionOperator::BitOr,
        UpdateOp::Nothing => return None,
    })
}

fn operator_of(op: Arithmetic) -> Option<ReductionOperator> {
    match op {
        Arithmetic::Add | Arithmetic::Sub => Some(ReductionOperator::Add),
        Arithmetic::Mul => Some(ReductionOperator::Mul),
        Arithmetic::BitAnd => Some(ReductionOperator::BitAnd),
        Arithmetic::BitOr => Some(ReductionOperator::BitOr),
        Arithmetic::BitXor => Some(ReductionOperator::BitXor),
        _ => None,
    }
}

/// The operator as a clause spells it.
pub fn sign(operator: ReductionOperator) -> &'static str {
    match operator {
        ReductionOperator::Add => "+",
        ReductionOperator::Mul => "*",
        ReductionOperator::Min => "min",
        ReductionOperator::Max => "max",
        ReductionOperator::BitAnd => "&",
        ReductionOperator::BitOr => "|",
        ReductionOperator::BitXor => "^",
        ReductionOperator::And => "&&",
        ReductionOperator::Or => "||",
    }
}

pub fn site(callee: &Callee) -> Option<Site> {
    match *callee {
        Callee::Method { site, .. }
        | Callee::Associated { site, .. }
        | Callee::Path { site, .. } => Some(site),
        Callee::Value(_) => None,
    }
}

fn conjuncts<'a>(condition: &'a Expr, tests: &mut Vec<&'a Expr>) {
    match &condition.kind {
        ExprKind::And(left, right) => [left, right].into_iter().for_each(|s| conjuncts(s, tests)),
        _ => tests.push(condition),
    }
}

/// Whether `whole.key` is `value`.
fn has_part(whole: &Expr, key: &str, value: &Expr) -> bool {
    let part = match (&whole.kind, &value.kind) {
        (ExprKind::Tuple(parts), _) => key.parse().ok().and_then(|at: usize| parts.get(at)),
        (ExprKind::Struct { fields, .. }, _) => fields.iter().find(|f| f.0 == key).map(|f| &f.1),
        (_, ExprKind::Field { base, name, .. }) => return name == key && same(base, whole),
        _ => None,
    };
    part.is_some_and(|part| same(part, value))
}

fn has_call(expr: &Expr) -> bool {
    visit::any(expr, |inner| matches!(inner.kind, ExprKind::Call(_)))
}

/// Whether an expression can neither fault nor act.
fn is_harmless(expr: &Expr) -> bool {
    use ExprKind::*;
    !visit::any(expr, |inner| match &inner.kind {
        Literal(..) | Local(_) | Capture(_) | Constant { .. } | Field { .. } | Deref(_) => false,
        Not(..) | Cast(..) | Compare { .. } | And(..) | Or(..) => false,
        Binary { op: Arithmetic::BitAnd | Arithmetic::BitOr | Arithmetic::BitXor, .. } => false,
        Binary { op: Arithmetic::Div | Arithmetic::Rem, right, .. } => {
            place::literal(right).is_none_or(|divisor| divisor == 0)
        }
        Call(call) => !matches!(method(call), Some(Method::IsNan | Method::IsFinite)),
        _ => true,
    })
}
