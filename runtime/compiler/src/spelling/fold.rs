//! The step of a `fold`, as the updates of a reduction.
//!
//! A step takes the accumulator and gives its next value. Here that becomes an assignment, which
//! moves into branches, tuples and structs until each piece is a spelling of an update:
//! `|(n, s), x| if x > 0 { (n + 1, s + x) } else { (n, s) }` is `if x > 0 { n += 1; s += x }`.

use super::place::{Place, Root, literal, same};
use super::{operator, recognise, sign};
use crate::Table;
use crate::syntax::visit::{self, sole, unbraced};
use crate::syntax::*;

/// The name of the whole accumulator in a rewritten step. No unit has so many locals.
pub const TOTAL: Local = Local(u32::MAX);

/// Why a step is no reduction.
pub struct Unfit {
    pub at: Mark,
    pub message: String,
}

type Outcome<T> = Result<T, Unfit>;

fn unfit<T>(at: Mark, what: &str) -> Outcome<T> {
    let message = format!(
        "{what}, so this is no reduction, and its steps must run in order: combine each part of the \
         accumulator with one of `+ * min max & | ^ && ||`, as in `|(n, s), x| (n + 1, s + x)`"
    );
    Err(Unfit { at, message })
}

/// The body of `step`, as updates of [`TOTAL`], which stands for its parameter at `position`.
/// Unless it `assigns`, it changes that parameter in place, and its result does not count.
pub fn updates(
    step: &Closure,
    position: usize,
    assigns: bool,
    locals: &Table<Local, Binding>,
) -> Outcome<Expr> {
    let mut body = step.body.clone();
    let Some(parameter) = step.parameters.get(position) else {
        return unfit(body.at, "this takes no accumulator");
    };
    let total = Expr { kind: ExprKind::Local(TOTAL), at: parameter.at };
    resolve_names(&mut body, parameter, &total, assigns.then_some(locals))?;
    in_place(&mut body)?;
    if assigns {
        let mut outcome = Ok(());
        visit::own_mut(&mut body, &mut |expr| match &mut expr.kind {
            ExprKind::Return(Some(value)) => match assignment(&total, value) {
                Ok(updates) => **value = updates,
                Err(error) => outcome = Err(error),
            },
            ExprKind::Try(..) => outcome = unfit(expr.at, "this `?` drops the accumulator"),
            _ => {}
        });
        outcome?;
        body = assignment(&total, &body)?;
    }
    review(&body).map(|()| body)
}

/// Replaces every name for a part of the accumulator with the way to that part from `total`. Given
/// the `locals`, a `let` that takes the accumulator apart makes such names too.
fn resolve_names(
    body: &mut Expr,
    parameter: &Pattern,
    total: &Expr,
    locals: Option<&Table<Local, Binding>>,
) -> Outcome<()> {
    let mut names = Vec::new();
    name_parts(parameter, total.clone(), &mut names)?;
    let (original, mut copied) = (body.clone(), None);
    if let (ExprKind::Block(block), Some(_)) = (&mut body.kind, locals) {
        for mut statement in std::mem::take(&mut block.statements) {
            if let Statement::Let { pattern, value, otherwise: None } = &mut statement
                && let Some(Place { root: Root::Local(source), steps }) = Place::of(value)
                && steps.iter().all(|step| matches!(step, super::place::Step::Field(_)))
                && names.iter().any(|name| name.0 == source)
            {
                copied = copied.or((mentions(&original, source) > 1).then_some(value.at));
                substitute(value, &names);
                name_parts(pattern, value.clone(), &mut names)?;
            } else {
                block.statements.push(statement);
            }
        }
    }
    substitute(body, &names);
    let is_mutable = |name: &(Local, Expr)| locals.is_some_and(|it| it[name.0].mutable);
    match copied.filter(|_| names.iter().any(is_mutable) || visit::any(body, writes_part)) {
        Some(at) => unfit(at, "this keeps a copy of the running value"),
        None => Ok(()),
    }
}

fn name_parts(pattern: &Pattern, whole: Expr, names: &mut Vec<(Local, Expr)>) -> Outcome<()> {
    match &pattern.kind {
        PatternKind::Wild => Ok(()),
        PatternKind::Bind { local, by_reference: false, inner: None } => {
            names.push((*local, whole));
            Ok(())
        }
        PatternKind::Reference(inner) | PatternKind::Named(_, inner) => {
            name_parts(inner, whole, names)
        }
        PatternKind::Tuple(Sequence { first, last, .. }) if last.is_empty() => (first.iter())
            .enumerate()
            .try_for_each(|(k, part)| name_parts(part, Expr::field(&whole, k), names)),
        PatternKind::Struct(fields) => (fields.iter())
            .try_for_each(|(name, part)| name_parts(part, Expr::field(&whole, name), names)),
        _ => unfit(pattern.at, "this pattern is no name, tuple or struct"),
    }
}

fn substitute(expr: &mut Expr, names: &[(Local, Expr)]) {
    match names.iter().find(|name| matches!(expr.kind, ExprKind::Local(local) if local == name.0)) {
        Some((_, part)) => expr.kind = part.kind.clone(),
        None => visit::children_mut(expr, &mut |child| substitute(child, names)),
    }
}

fn mentions(expr: &Expr, local: Local) -> usize {
    let mut count = 0;
    visit::all(expr, &mut |inner| {
        count += usize::from(matches!(inner.kind, ExprKind::Local(it) if it == local))
    });
    count
}

fn is_part(expr: &Expr) -> bool {
    Place::of(expr).is_some_and(|place| place.root == Root::Local(TOTAL))
}

fn writes_part(expr: &Expr) -> bool {
    matches!(&expr.kind,
        ExprKind::Assign { place, .. } | ExprKind::Compound { place, .. } if is_part(place))
}

/// Rewrites the statements that change a `mut` accumulator where it is.
fn in_place(expr: &mut Expr) -> Outcome<()> {
    let replaces =
        matches!(&expr.kind, ExprKind::If { then, .. } if sole(then).is_some_and(writes_part));
    if replaces && let Some(spelling) = recognise(expr) {
        *expr = spelling.into_expr(UpdateMode::Reduction, expr.at);
        return Ok(());
    }
    match &expr.kind {
        ExprKind::Assign { place, value } if is_part(place) => {
            return assignment(place, value).map(|updates| *expr = updates);
        }
        ExprKind::Compound { place, .. } if is_part(place) => {
            let standard = recognise(expr).map(|it| it.into_expr(UpdateMode::Reduction, expr.at));
            if standard.is_none() {
                return unfit(expr.at, "this update does not commute");
            }
            *expr = delegate(place, expr, false, standard);
            return Ok(());
        }
        _ => {}
    }
    let mut outcome = Ok(());
    visit::children_mut(expr, &mut |child| {
        if outcome.is_ok() {
            outcome = in_place(child);
        }
    });
    if let ExprKind::Block(block) | ExprKind::If { then: block, .. } = &mut expr.kind {
        lend(block);
    } else if let ExprKind::For(each) = &mut expr.kind {
        lend(&mut each.body);
    }
    outcome
}

/// Finds the statements that may lend a part of the accumulator to a routine.
fn lend(block: &mut Block) {
    for statement in &mut block.statements {
        if let Statement::Expr(expr) = statement
            && let ExprKind::Call(call) = &expr.kind
            && let Some(target) = call.arguments.iter().map(unborrowed).find(|it| is_part(it))
        {
            *expr = delegate(target, expr, false, None);
        }
    }
}

fn delegate(target: &Expr, call: &Expr, assigns: bool, standard: Option<Expr>) -> Expr {
    let delegate = Delegate { target: target.clone(), call: call.clone(), assigns, standard };
    Expr { kind: ExprKind::Delegate(Box::new(delegate)), at: call.at }
}

pub fn unborrowed(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Borrow { place, .. } => place,
        _ => expr,
    }
}

/// The parts of `target` that a tuple, a struct or an array gives values, each with its value.
fn parts<'a>(target: &Expr, value: &'a Expr) -> Option<Vec<(Expr, &'a Expr)>> {
    match &value.kind {
        ExprKind::Tuple(parts) => {
            Some(parts.iter().enumerate().map(|(k, part)| (Expr::field(target, k), part)).collect())
        }
        ExprKind::Struct { fields, base, .. }
            if base.as_ref().is_none_or(|it| same(it, target)) =>
        {
            Some(fields.iter().map(|(name, part)| (Expr::field(target, name), part)).collect())
        }
        ExprKind::Array(parts, _) => {
            let element = |(k, part): (usize, &'a Expr)| {
                let mut found = None;
                visit::all(part, &mut |inner| {
                    if let ExprKind::Index { base, index, .. } = &inner.kind
                        && same(base, target)
                        && literal(index) == Some(k as u64)
                    {
                        found = Some(inner.clone());
                    }
                });
                Some((found?, part))
            };
            parts.iter().enumerate().map(element).collect()
        }
        _ => None,
    }
}

fn is_unchanged(target: &Expr, value: &Expr) -> bool {
    let value = unbraced(value);
    same(target, value)
        || parts(target, value)
            .is_some_and(|parts| parts.iter().all(|(part, value)| is_unchanged(part, value)))
}

/// `target = value`, as updates.
pub fn assignment(target: &Expr, value: &Expr) -> Outcome<Expr> {
    let at = value.at;
    if same(target, value) {
        return Ok(Expr::sequence(Vec::new(), at));
    }
    if let Some(parts) = parts(target, value) {
        if visit::any(value, |inner| matches!(inner.kind, ExprKind::Return(_))) {
            return unfit(at, "this may return with half a value built");
        }
        let updates = parts.iter().map(|(part, value)| assignment(part, value));
        return Ok(Expr::sequence(updates.collect::<Outcome<_>>()?, at));
    }
    let kind = match &value.kind {
        ExprKind::Block(block) => ExprKind::Block(ending(target, block)?),
        ExprKind::If { condition, then, otherwise: Some(otherwise) } => {
            if mentions(condition, TOTAL) > 0 {
                return extreme(target, value, (condition, then, otherwise));
            }
            let otherwise = Some(Box::new(assignment(target, otherwise)?));
            ExprKind::If { condition: condition.clone(), then: ending(target, then)?, otherwise }
        }
        ExprKind::Match(scrutinee, arms) => {
            let arm = |arm: &Arm| Ok(Arm { body: assignment(target, &arm.body)?, ..arm.clone() });
            ExprKind::Match(scrutinee.clone(), arms.iter().map(arm).collect::<Outcome<_>>()?)
        }
        ExprKind::Return(_) | ExprKind::Panic(_) => value.kind.clone(),
        _ => return leaf(target, value),
    };
    Ok(Expr { kind, at })
}

/// A block whose value goes to `target`. A `let` that only names a part of that value updates the
/// part where it stands.
fn ending(target: &Expr, block: &Block) -> Outcome<Block> {
    let mut block = block.clone();
    let whole = Expr { kind: ExprKind::Block(block.clone()), at: target.at };
    let Some(mut value) = block.value.take() else { return Ok(block) };
    let is_straight = !visit::any(&whole, |inner| {
        matches!(inner.kind, ExprKind::Return(_) | ExprKind::Update(_) | ExprKind::Delegate(_))
    });
    for statement in block.statements.iter_mut().filter(|_| is_straight) {
        if let Statement::Let { pattern, value: named, otherwise: None } = statement
            && let PatternKind::Bind { local, by_reference: false, inner: None } = pattern.kind
            && mentions(named, TOTAL) > 0
            && mentions(&whole, local) == 1
            && let Some(part) = destination(target, &value, local)
        {
            *statement = Statement::Expr(assignment(&part, named)?);
            substitute(&mut value, &[(local, part)]);
        }
    }
    block.statements.push(Statement::Expr(assignment(target, &value)?));
    Ok(block)
}

/// The part of `target` to which `value` gives `local` as it is.
fn destination(target: &Expr, value: &Expr, local: Local) -> Option<Expr> {
    match value.kind {
        ExprKind::Local(it) => (it == local).then(|| target.clone()),
        _ => parts(target, value)?.iter().find_map(|(part, value)| destination(part, value, local)),
    }
}

fn assign(target: &Expr, value: &Expr) -> Expr {
    let (place, at) = (Box::new(target.clone()), value.at);
    Expr { kind: ExprKind::Assign { place, value: Box::new(value.clone()) }, at }
}

fn spelt(statement: &Expr) -> Option<Expr> {
    recognise(statement).map(|it| it.into_expr(UpdateMode::Reduction, statement.at))
}

fn leaf(target: &Expr, value: &Expr) -> Outcome<Expr> {
    let standard = spelt(&assign(target, value));
    let is_target = |operand: &Expr| same(unborrowed(operand), target);
    let may_be_routine = match &value.kind {
        ExprKind::Binary { left, right, site, .. } => {
            site.is_some() && standard.is_some() && (is_target(left) || is_target(right))
        }
        ExprKind::Call(call) => match &call.callee {
            Callee::Method { builtin: Some(_), .. }
            | Callee::Associated { .. }
            | Callee::Path { builtin: Some(_), .. }
                if standard.is_none() =>
            {
                false
            }
            // A tuple struct takes the parts one by one.
            Callee::Path { builtin: None, .. } => mentions(value, TOTAL) > 0,
            _ => call.arguments.iter().any(is_target),
        },
        _ => false,
    };
    match standard {
        _ if may_be_routine => Ok(delegate(target, value, true, standard)),
        Some(updates) => Ok(updates),
        None => unfit(value.at, "this is no update that commutes"),
    }
}

/// An `if` that looks at the running value, and so can only keep an extreme.
fn extreme(
    target: &Expr,
    whole: &Expr,
    (condition, then, otherwise): (&Expr, &Block, &Expr),
) -> Outcome<Expr> {
    let replacement = |condition: Expr, value: &Expr| {
        let statements = vec![Statement::Expr(assign(target, unbraced(value)))];
        let (condition, then) = (Box::new(condition), Block { statements, value: None });
        spelt(&Expr { kind: ExprKind::If { condition, then, otherwise: None }, at: whole.at })
    };
    let of_whole = || match (sole(then)?, &condition.kind) {
        (then, _) if is_unchanged(target, otherwise) => replacement(condition.clone(), then),
        (then, ExprKind::Compare { op, left, right, site }) if is_unchanged(target, then) => {
            let (op, left, right, site) = (op.negated(), left.clone(), right.clone(), *site);
            let opposite = Expr { kind: ExprKind::Compare { op, left, right, site }, ..*condition };
            let mut updates = replacement(opposite, otherwise)?;
            let ExprKind::Update(update) = &mut updates.kind else { return None };
            let UpdateOp::ReplaceWhole { negated, .. } = &mut update.op else { return None };
            *negated = true;
            Some(updates)
        }
        _ => None,
    };
    match spelt(&assign(target, whole)).or_else(of_whole) {
        Some(updates) => Ok(updates),
        None => unfit(condition.at, "this looks at the running value"),
    }
}

/// Demands one operator for each part, and no other use of a part that is updated.
fn review(body: &Expr) -> Outcome<()> {
    let mut plain = body.clone();
    as_standard(&mut plain);
    let mut updates = Vec::new();
    visit::all(&plain, &mut |expr| {
        if let ExprKind::Update(update) = &expr.kind
            && is_part(&update.target)
        {
            updates.extend(Place::of(&update.target).zip(operator(&update.op)).zip(Some(expr.at)));
        }
    });
    for (k, ((place, op), at)) in updates.iter().enumerate() {
        let clashes = |other: &&((Place, _), _)| other.0.0.overlaps(place) && other.0.1 != *op;
        if let Some(((_, other), _)) = updates[..k].iter().find(clashes) {
            return unfit(*at, &format!("this mixes `{}` with `{}`", sign(*other), sign(*op)));
        }
        let mut uses = Vec::new();
        place.find_uses(&plain, &mut uses);
        if let Some(&at) = uses.first() {
            return unfit(at, "this looks at the running value");
        }
    }
    Ok(())
}

/// Takes each operator for the standard one, and leaves out the calls that only a launch can read.
fn as_standard(expr: &mut Expr) {
    if let ExprKind::Delegate(delegate) = &mut expr.kind {
        *expr = delegate.standard.take().unwrap_or_else(|| Expr::sequence(Vec::new(), expr.at));
    }
    visit::children_mut(expr, &mut as_standard);
}
