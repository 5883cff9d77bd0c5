//! `panic!` and `println!`. The device hands over the scalars, and the host formats them.

use super::expr::Usage;
use super::value::{Place, Value};
use super::writer::FALSE;
use super::{Elaborator, Flow, Stop};
use crate::ir::{self, Atom, FaultKind, MessageId, Shown, StmtKind};
use crate::scalar::Constant;
use crate::syntax::{ExprKind, Message};
use crate::types::Type;

/// The most scalars that one message may show.
pub const MAX_SHOWN: usize = 1024;

fn layout(ty: &Type) -> Option<Shown> {
    match ty {
        Type::Pointer { target, .. } => layout(target),
        Type::Option { payload, .. } => Some(Shown::Option(Box::new(layout(payload)?))),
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

    fn message(&mut self, message: &Message) -> Flow<(MessageId, Vec<Atom>)> {
        let (mut arguments, mut operands) = (Vec::new(), Vec::new());
        for (argument, &site) in message.arguments.iter().zip(&message.types) {
            let place = self.place(argument, Usage::Read)?;
            arguments.push(match (layout(&self.type_at(site)?), &argument.kind, place) {
                (Some(shown), _, place) => {
                    self.show(&shown, Some(place), &mut operands)?;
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
    fn show(&mut self, shown: &Shown, place: Option<Place>, operands: &mut Vec<Atom>) -> Flow<()> {
        let place = place.map(|place| self.peel(place)).transpose()?;
        match (shown, place) {
            (Shown::Plain(_), Some(place)) => self.flatten(place.reference(), operands)?,
            (Shown::Plain(scalars), None) => {
                operands.extend(scalars.iter().map(|&(_, ty)| Atom::from(Constant::zero(ty))));
            }
            (Shown::Option(inner), place) => {
                let (some, payload) = place.map_or(Ok((FALSE, None)), |at| self.payload(&at))?;
                let side = |this: &mut Self, payload| {
                    let mut atoms = Vec::new();
                    this.show(inner, payload, &mut atoms)?;
                    Ok(Value::tuple(atoms.into_iter().map(Value::from)))
                };
                let payload =
                    self.branch(some, |this| side(this, payload), |this| side(this, None))?;
                operands.push(some);
                self.flatten(payload, operands)?;
            }
            (Shown::Host(_), _) => {}
        }
        Ok(())
    }
}
