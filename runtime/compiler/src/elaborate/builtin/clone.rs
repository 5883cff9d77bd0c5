//! `Clone`, which is a copy unless the user has written it.

use crate::elaborate::value::{Form, Value};
use crate::elaborate::writer::Writer;
use crate::elaborate::{Elaborator, Flow};
use crate::types::Type;

fn has_own_clone(value: &Value) -> bool {
    let is_unknown = |it: &Value| matches!(it, Value::Parts(Form::Local(..), _) | Value::Host(_));
    value.lacks(|derives| derives.clone) || value.contains(&is_unknown)
}

impl Elaborator<'_> {
    /// Refuses a value whose clone may be more than a copy.
    pub(in crate::elaborate) fn check_clone(ir: &Writer, value: &Value) -> Flow<()> {
        // A copy of a scratch vector would share its elements.
        if value.contains(&|it| matches!(it, Value::Parts(Form::Vector(_), _))) {
            return ir.refuse(
                "a device clones a vector only by its own `clone`; write `map(|..| v.clone())`",
            );
        }
        match has_own_clone(value) {
            true => ir.refuse("a device cannot call this `clone`; derive `Clone` and `offload::Value`, or build the value from its fields"),
            false => Ok(()),
        }
    }

    /// A clone of what a reference points to.
    pub(in crate::elaborate) fn cloned(&mut self, reference: Value) -> Flow<Value> {
        let target = self.deref(&reference.place())?;
        // What is loaded from a vector leads to the original's elements.
        if target
            .ty()
            .is_some_and(|ty| ty.contains(&|ty| matches!(ty, Type::Pointer { owns: true, .. })))
        {
            return self.ir.refuse(
                "a device cannot clone these vectors; borrow each, or call `to_vec` on it",
            );
        }
        let value = self.load(&target)?;
        Self::check_clone(self.ir, &value).map(|()| value)
    }
}
