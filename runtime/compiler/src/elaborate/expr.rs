//! Expressions and statements: the dispatch, and the simple cases.

use super::value::{Form, Place, Value};
use super::{Elaborator, Flow, Stop};
use crate::facts::Fact;
use crate::ir::Atom;
use crate::syntax::{Block, Expr, ExprKind, Local, Site, Statement};
use crate::types::Type;

/// What is done with a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Read,
    Write,
}

impl Elaborator<'_> {
    pub(super) fn place(&mut self, expr: &Expr, usage: Usage) -> Flow<Place> {
        self.at(expr.at, |this| match &expr.kind {
            ExprKind::Local(local) => this.local(*local),
            ExprKind::Capture(id) => this.capture(*id),
            ExprKind::Constant { site, name } => {
                if let Fact::Local(local) = this.fact(*site)? {
                    return this.local(local);
                }
                let constant = this.constant(*site, name)?;
                match usage {
                    Usage::Read => Ok(constant),
                    Usage::Write => this.load(&constant).map(Value::place),
                }
            }
            ExprKind::Field { base, name, site } => {
                let base = this.place(base, usage)?;
                this.field(base, name, Some(*site))
            }
            ExprKind::Index { base, index, site } => this.indexing(base, index, *site, usage),
            ExprKind::Deref(pointer) => {
                let pointer = this.place(pointer, usage)?;
                if !this.holds_reference(&pointer) {
                    this.refuse_dereferenced(&pointer)?;
                }
                match usage {
                    Usage::Read => this.pointee(&pointer),
                    Usage::Write => this.deref(&pointer),
                }
            }
            _ => match (this.value(expr)?, usage) {
                (value @ Value::Ref(_), _) | (value, Usage::Read) => Ok(value.place()),
                (value, Usage::Write) => this.writable(value.place()),
            },
        })
    }

    pub(super) fn local(&self, local: Local) -> Flow<Place> {
        self.frame.locals.get(&local).cloned().map_or_else(|| self.ir.unsupported("this name"), Ok)
    }

    fn indexing(&mut self, base: &Expr, index: &Expr, site: Site, usage: Usage) -> Flow<Place> {
        let fact = self.fact(site)?;
        let base = self.place(base, usage)?;
        let base = self.peel(base)?;
        let index = self.value(index)?;
        let routine = match (fact, usage) {
            (Fact::Builtin, _) => return self.index(&base, index),
            (Fact::Index { unique: Some(routine), .. }, Usage::Write)
            | (Fact::Index { shared: routine, .. }, _) => routine,
            _ => return self.ir.unsupported("this indexing"),
        };
        let element = self.call_routine(routine, vec![base.reference(), index])?;
        self.deref(&element.place())
    }

    pub(super) fn scalar(&mut self, expr: &Expr) -> Flow<Atom> {
        let value = self.value(expr)?;
        self.atom(value)
    }

    pub(super) fn values(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    pub(super) fn optional(&mut self, expr: Option<&Expr>) -> Flow<Value> {
        expr.map_or(Ok(Value::UNIT), |expr| self.value(expr))
    }

    pub(super) fn value(&mut self, expr: &Expr) -> Flow<Value> {
        self.at(expr.at, |this| {
            let value = this.evaluate(expr)?;
            this.refuse_coercible(&value).map(|()| value)
        })
    }

    /// The arguments of a routine, whose parameters tell if any is coerced.
    pub(super) fn arguments(&mut self, exprs: &[Expr]) -> Flow<Vec<Value>> {
        exprs.iter().map(|expr| self.at(expr.at, |this| this.evaluate(expr))).collect()
    }

    fn evaluate(&mut self, expr: &Expr) -> Flow<Value> {
        match &expr.kind {
            ExprKind::Local(_)
            | ExprKind::Capture(_)
            | ExprKind::Constant { .. }
            | ExprKind::Field { .. }
            | ExprKind::Index { .. }
            | ExprKind::Deref(_) => self.place(expr, Usage::Read).and_then(|at| self.load(&at)),
            ExprKind::Literal(literal, ty) => self.literal_value(literal, *ty, false),
            ExprKind::Borrow { place, mutable: false } => {
                self.place(place, Usage::Read).map(Place::reference)
            }
            ExprKind::Borrow { place, mutable: true } => {
                let place = self.place(place, Usage::Write)?;
                self.writable(place).map(Place::reference)
            }
            ExprKind::Neg(operand, site) => self.negation(operand, *site),
            ExprKind::Not(operand, site) => self.complement(operand, *site),
            ExprKind::Binary { op, left, right, site } => self.binary(*op, left, right, *site),
            ExprKind::Compare { op, left, right, site } => self.comparison(*op, left, right, *site),
            ExprKind::And(left, right) => {
                let left = self.scalar(left)?;
                self.and_then(left, |this| this.scalar(right)).map(Value::from)
            }
            ExprKind::Or(left, right) => {
                let left = self.scalar(left)?;
                self.or_else(left, |this| this.scalar(right)).map(Value::from)
            }
            ExprKind::Cast(operand, target) => self.cast(operand, target.site),
            ExprKind::Assign { place, value } => self.assign(place, value),
            ExprKind::Compound { op, place, value, site } => {
                self.compound(*op, place, value, *site)
            }
            ExprKind::Update(update) => self.update(update),
            ExprKind::Tuple(parts) => self.values(parts).map(Value::tuple),
            ExprKind::Array(elements, site) => self.array(elements, *site),
            ExprKind::Repeat(element, site) => {
                let (ty, element) = (self.type_at(*site)?, self.value(element)?);
                self.build_array(&ty, &mut |_, _| Ok(element.shared()))
            }
            ExprKind::Struct { name, fields, base, site } => {
                self.record(name, fields, base.as_deref(), *site)
            }
            ExprKind::Range { start, end, inclusive } => {
                let limits = start.iter().chain(end).map(|limit| self.value(limit));
                let (start, end, inclusive) = (start.is_some(), end.is_some(), *inclusive);
                Ok(Value::Parts(
                    Form::Range { start, end, inclusive },
                    limits.collect::<Flow<_>>()?,
                ))
            }
            ExprKind::Call(call) => self.call(call),
            ExprKind::Closure(closure) => self.closure(closure),
            ExprKind::Block(block) => self.block(block),
            ExprKind::Labelled(scope, block) => self.labelled_block(*scope, block),
            ExprKind::If { condition, then, otherwise } => {
                self.conditional(condition, &mut |this| this.block(then), &mut |this| {
                    this.optional(otherwise.as_deref())
                })
            }
            ExprKind::Match(scrutinee, arms) => self.matching(scrutinee, arms),
            ExprKind::For(each) => self.inner_for(each),
            ExprKind::While { scope, condition, body } => {
                self.looping(*scope, Some(condition), body)
            }
            ExprKind::Loop(scope, body) => self.looping(*scope, None, body),
            ExprKind::Break(scope, value) => self.break_from(*scope, value.as_deref()),
            ExprKind::Continue(scope) => self.continue_with(*scope),
            ExprKind::Return(value) => self.optional(value.as_deref()).and_then(|v| self.leave(v)),
            ExprKind::Try(operand, site) => self.attempt(operand, *site),
            ExprKind::OnHost(site) => self.on_host(*site),
            ExprKind::Exit => self.exit(),
            ExprKind::Push(sink, value) => self.push(*sink, value),
            ExprKind::Consume(consume) => self.consume_item(consume),
            ExprKind::Delegate(delegate) => self.delegate(delegate),
            ExprKind::Panic(message) => self.panic(message),
            ExprKind::Print(message) => self.print(message),
            ExprKind::Let(..) | ExprKind::Atomic(_) => self.ir.unsupported("this expression"),
        }
    }

    fn cast(&mut self, operand: &Expr, site: Site) -> Flow<Value> {
        let (ty, operand) = (self.type_at(site)?, self.value(operand)?);
        match (ty, operand) {
            (Type::Scalar(ty), operand) => match self.data(operand)? {
                Value::Scalar(atom) | Value::Enum(_, atom) => Ok(self.ir.cast(ty, atom).into()),
                Value::Choice(_) => self.ir.refuse(
                    "a device casts only an enum whose variants have no brackets; use `match`",
                ),
                wide => self.narrowed(wide, ty).map(Value::from),
            },
            (Type::Enum(layout), operand) => {
                let tag = self.ir.cast(layout.tag, self.ordinal(operand)?);
                Ok(Value::Enum(layout, tag))
            }
            (Type::Struct(layout), operand) => self.widened(operand, Form::of(&layout)),
            (Type::Pointer { .. }, reference @ Value::Ref(_)) => Ok(reference),
            _ => self.ir.unsupported("this cast"),
        }
    }

    fn assign(&mut self, target: &Expr, value: &Expr) -> Flow<Value> {
        let value = self.value(value)?;
        let mut place = self.place(target, Usage::Write)?;
        if matches!(target.kind, ExprKind::Deref(_)) && !matches!(value, Value::Ref(_)) {
            place = self.destination(place, &value)?;
        }
        self.store(&place, value).map(|()| Value::UNIT)
    }

    fn array(&mut self, elements: &[Expr], site: Site) -> Flow<Value> {
        let array = Value::Parts(Form::Array, self.values(elements)?);
        // An array of references or closures has no type to speak of, and needs none.
        let ty = self.type_at(site).ok().filter(|ty| self.is_large(ty));
        let Some(ty) = ty else { return Ok(array) };
        if let Some(memory) = self.tabulate(&ty, &array) {
            return Ok(Value::Stored { memory, owned: false });
        }
        if self.in_header {
            return Ok(array);
        }
        let memory = self.allocate(&ty, self.ir.depth())?;
        self.store(&Place::Memory(memory.clone()), array)?;
        Ok(Value::Stored { memory, owned: true })
    }

    fn record(
        &mut self,
        name: &str,
        fields: &[(String, Expr)],
        base: Option<&Expr>,
        site: Site,
    ) -> Flow<Value> {
        let ty = self.type_at(site)?;
        let mut given = Vec::new();
        for (name, value) in fields {
            given.push((name.as_str(), self.value(value)?));
        }
        let base = base.map(|base| self.place(base, Usage::Read)).transpose()?;
        let mut parts = |this: &mut Self, names: Vec<&str>| {
            let parts = names.into_iter().enumerate().map(|(position, name)| {
                match (given.iter().position(|it| it.0 == name), &base) {
                    (Some(at), _) => Ok(given.swap_remove(at).1),
                    (None, Some(base)) => {
                        this.part(base, position).and_then(|part| this.load(&part))
                    }
                    (None, None) => this.ir.unsupported("this struct"),
                }
            });
            parts.collect::<Flow<Vec<_>>>()
        };
        match &ty {
            Type::Struct(layout) => {
                let names = layout.fields.iter().map(|field| field.name).collect();
                Ok(Value::Parts(Form::of(layout), parts(self, names)?))
            }
            Type::Choice(layout) => {
                self.variant(&ty, name, |this, k| parts(this, layout.variants[k].fields.clone()))
            }
            &Type::Opaque { id, name: whole, drops: false }
                if base.is_none() && is_struct_named(whole, name) =>
            {
                let mut names: Vec<_> = fields.iter().map(|field| field.0.clone()).collect();
                names.sort();
                let parts = parts(self, names.iter().map(String::as_str).collect())?;
                Ok(Value::Parts(Form::Local(id, names.into()), parts))
            }
            _ => self.refuse_building(name),
        }
    }

    pub(super) fn refuse_building<T>(&self, name: &str) -> Flow<T> {
        self.ir.refuse(format!(
            "to build a `{name}` on a device, derive `offload::Value` for its type"
        ))
    }

    pub(super) fn block(&mut self, block: &Block) -> Flow<Value> {
        for statement in &block.statements {
            match statement {
                Statement::Let { pattern, value, otherwise: None } if pattern.takes_whole() => {
                    let value = self.value(value)?;
                    self.bind_value(pattern, value)?;
                }
                Statement::Let { pattern, value, otherwise } => {
                    let place = self.place(value, pattern.usage())?;
                    if self.holds_reference(&place) {
                        self.refuse_dereferenced(&place)?;
                    }
                    if let Some(otherwise) = otherwise {
                        let matches = self.test(pattern, &place)?;
                        let fail = |this: &mut Self| this.block(otherwise).and(Err(Stop::Diverged));
                        self.branch(matches, |_| Ok(Value::UNIT), fail)?;
                    }
                    self.bind(pattern, &place)?;
                }
                Statement::Declare(local, _) => {
                    let slot = self.slot(Some(self.binding(*local)?.name));
                    self.frame.locals.insert(*local, Place::Slot(slot));
                }
                Statement::Expr(expr) => drop(self.value(expr)?),
            }
        }
        self.optional(block.value.as_deref())
    }
}

/// Whether a literal with this last segment builds a struct of that type, and not a variant.
pub fn is_struct_named(ty: &str, name: &str) -> bool {
    name == "Self" || ty.split('<').next().and_then(|path| path.rsplit("::").next()) == Some(name)
}
