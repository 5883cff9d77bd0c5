//! Types with a `Deref` of the user's, which no device runs.
//!
//! rustc calls it unseen, wherever a reference is coerced. So a reference to such a type may only go
//! to a routine's parameter of that very type.

use super::choice::Family;
use super::slot::{Contents, Target};
use super::value::{Form, Place, Value};
use super::{Elaborator, Flow};
use crate::facts::{Described, Fact};
use crate::syntax::Site;
use crate::types::{ChoiceKind, StructKind, Type};

/// A type that derives `Value`.
struct Own {
    name: &'static str,
    /// It has a `Deref` for certain. A generic type may have one for some parameters only.
    derefs: bool,
}

impl Own {
    fn of(ty: &Type) -> Option<Own> {
        let (name, derives) = match ty {
            Type::Pointer { target, .. } => return Own::of(target),
            Type::Struct(it) if it.kind == StructKind::Derived => (it.name, it.derives),
            Type::Choice(it) if it.kind == ChoiceKind::Derived => (it.name, it.derives),
            Type::Enum(it) if it.derives.derefs => (it.name, it.derives),
            _ => return None,
        };
        Some(Own { name, derefs: derives.derefs })
    }

    fn of_form(form: &Form) -> Option<Own> {
        let Form::Struct(layout) = form else { return None };
        Own::of(&Type::Struct(layout.clone()))
    }

    fn of_family(family: &Family) -> Option<Own> {
        let Family::Derived(layout) = family else { return None };
        Own::of(&Type::Choice(layout.clone()))
    }
}

impl Elaborator<'_> {
    /// The type of a value, or of what it refers to.
    fn own(&self, value: &Value) -> Option<Own> {
        match value {
            Value::Ref(place) => self.own_at(place),
            Value::Parts(form, _) => Own::of_form(form),
            Value::Choice(choice) => Own::of_family(&choice.family),
            Value::Enum(layout, _) => Own::of(&Type::Enum(layout.clone())),
            _ => None,
        }
    }

    fn own_at(&self, place: &Place) -> Option<Own> {
        match place.sample() {
            Place::Value(value) => self.own(value),
            Place::Slot(slot) => match &self.slots[*slot].contents {
                Contents::Parts(form, _) => Own::of_form(form),
                Contents::Choice(family, ..) => Own::of_family(family),
                Contents::Enum(layout, _) => Own::of(&Type::Enum(layout.clone())),
                Contents::Reference(_, targets) => match targets.first()? {
                    Target::Exactly(place) | Target::Moving(place, _) => self.own_at(place),
                    Target::Copy(slot) => self.own_at(&Place::Slot(*slot)),
                    Target::Slice { .. } => None,
                },
                _ => None,
            },
            place => Own::of(place.ty()?),
        }
    }

    fn refuse_wrapper(&self, wrapper: Option<Own>) -> Flow<()> {
        let Some(Own { name, .. }) = wrapper else { return Ok(()) };
        self.ir.refuse(format!(
            "this may go through the `Deref` of `{name}`, which a device does not run; name the \
             field that it leads to, or copy the value where you borrow it"
        ))
    }

    /// For a value that rustc may coerce.
    pub(super) fn refuse_coercible(&self, value: &Value) -> Flow<()> {
        let Value::Ref(place) = value else { return Ok(()) };
        self.refuse_dereferenced(place)
    }

    /// For the operand of `*`, a reference that `let` takes apart, or the receiver of a standard method.
    pub(super) fn refuse_dereferenced(&self, place: &Place) -> Flow<()> {
        self.refuse_wrapper(self.own_at(place).filter(|it| it.derefs))
    }

    /// For an argument of `routine`, where `declared` has the parameter's type behind any `&`.
    pub(super) fn refuse_coerced(
        &self,
        argument: &Value,
        routine: &Described,
        declared: Option<Site>,
    ) -> Flow<()> {
        // The parameter may also be a pointer that no `&` spells, or a trait object.
        let is_declared = |own: &Own| match declared.and_then(|site| routine.facts.get(site)) {
            Some(Fact::Named(ty)) if ty.starts_with("dyn ") => !own.derefs,
            Some(Fact::Named(ty)) => {
                let start = ty.trim_end_matches('>').strip_suffix(own.name.trim_end_matches('>'));
                start.is_some_and(|it| it.is_empty() || it.ends_with(['&', ' ', '<']))
            }
            _ => false,
        };
        self.refuse_wrapper(self.own(argument).filter(|it| !is_declared(it)))
    }
}
