//! `panic!` and `println!`. The device hands over the scalars, and the host formats them.

use super::expr::Usage;
use super::value::{Place, Value};
use super::writer::FALSE;
use super::{Elaborator, Flow, Stop};
use crate::facts::Fact;
use crate::ir::{self, Atom, FaultKind, MessageId, Shown, StmtKind};
use crate::premise::Question;
use crate::scalar::Constant;
use crate::syntax::Site;
use crate::syntax::{ExprKind, Message};
use crate::types::{ChoiceKind, Type};

/// The most scalars that one message may show.
pub const MAX_SHOWN: usize = 1024;

fn layout(ty: &Type) -> Option<Shown> {
    match ty {
        Type::Pointer { target, .. } => layout(target),
        Type::Choice(option) if option.packing.is_none() && option.kind == ChoiceKind::Option => {
            Some(Shown::Option(Box::new(layout(&option.variants[1].payload)?)))
        }
        _ => ty.plain_size().filter(|&bytes| bytes <= 8 * MAX_SHOWN).map(|_| {
            let mut scalars = Vec::new();
            ty.each_scalar(0, &mut |offset, scalar| scalars.push((offset, scalar)));
            Shown::Plain(scalars)
        }),
    }
}

impl Elaborator<'_> {
    pub(super) fn panic(&mut self, message: &Message) -> Flow<Value> {
        let (id, operands) = self.message(message)?;
        self.ir.check(FaultKind::Panic(id), FALSE, &operands).and(Err(Stop::Diverged))
    }

    pub(super) fn print(&mut self, message: &Message) -> Flow<Value> {
        if self.in_header {
            return self.ir.unsupported("printing in the loop's header");
        }
        let (id, operands) = self.message(message)?;
        self.ir.push(StmtKind::Print(id, operands));
        Ok(Value::UNIT)
    }

    /// A nest for the launches at which a switch is off has no trace of what it guards.
    pub(super) fn on_host(&mut self, site: Site) -> Flow<Value> {
        match self.fact(site)? {
            Fact::Switch(is_on) if self.ask(Question::Switch(is_on)) == 0 => Ok(Value::UNIT),
            Fact::Builtin => Ok(Value::UNIT),
            _ => self.leave_to_host(),
        }
    }

    fn message(&mut self, message: &Message) -> Flow<(MessageId, Vec<Atom>)> {
        let (mut arguments, mut operands) = (Vec::new(), Vec::new());
        for (argument, &site) in message.arguments.iter().zip(&message.types) {
            let place = self.place(argument, Usage::Read)?;
            let ty = self.type_at(site)?;
            arguments.push(match (layout(&ty), &argument.kind, place) {
                (Some(shown), _, place) => {
                    self.show(&ty, Some(place), &mut operands)?;
                    shown
                }
                (None, ExprKind::Capture(_), Place::Host(host)) => Shown::Host(host.path),
                _ => return self.refuse_argument(),
            });
        }
        if operands.len() > MAX_SHOWN {
            return self.refuse_argument();
        }
        let message = ir::Message { report: message.report, arguments, origin: self.ir.origin() };
        Ok((self.ir.symbols().messages.push(message), operands))
    }

    fn refuse_argument<T>(&self) -> Flow<T> {
        self.ir.refuse(format!(
            "a message from a device can show plain data of up to {MAX_SHOWN} numbers, and strings \
             from outside the loop; show the parts of this value one by one"
        ))
    }

    /// Appends the operands for `place`, or zeros for what is not there.
    fn show(&mut self, ty: &Type, place: Option<Place>, operands: &mut Vec<Atom>) -> Flow<()> {
        let place = place.map(|place| self.peel(place)).transpose()?;
        match (ty, place) {
            (Type::Pointer { target, .. }, place) => self.show(target, place, operands)?,
            (Type::Choice(option), place) if option.packing.is_none() => {
                let (some, payload) = match place {
                    Some(place) => {
                        self.variants(&place).map(|mut it| (it.which, it.payloads.remove(1)))?
                    }
                    None => (FALSE, None),
                };
                let side = |this: &mut Self, payload| {
                    let mut atoms = Vec::new();
                    this.show(&option.variants[1].payload, payload, &mut atoms)?;
                    Ok(Value::tuple(atoms.into_iter().map(Value::from)))
                };
                let payload =
                    self.branch(some, |this| side(this, payload), |this| side(this, None))?;
                operands.push(some);
                self.flatten(payload, operands)?;
            }
            (_, Some(place)) => self.flatten_as(ty, place.reference(), operands)?,
            (_, None) => ty.each_scalar(0, &mut |_, ty| operands.push(Constant::zero(ty).into())),
        }
        Ok(())
    }
}
