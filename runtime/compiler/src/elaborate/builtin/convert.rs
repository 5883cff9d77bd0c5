//! `From`, numbers as bytes, and the conversions of `num_traits` that may fail.

use crate::elaborate::operator::{find, overloads, routine_of};
use crate::elaborate::value::{Form, Value};
use crate::elaborate::writer::{TRUE, Writer, count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Unary};
use crate::scalar::Scalar;
use crate::syntax::{Method, Operator, Site};
use crate::types::{ChoiceKind, Operand, StructKind, Type};

/// The type that a method of `ToPrimitive` converts to.
pub fn primitive_target(method: Method) -> Option<Scalar> {
    Some(match method {
        Method::ToF32 => Scalar::F32,
        Method::ToF64 => Scalar::F64,
        Method::ToI32 => Scalar::I32,
        Method::ToI64 => Scalar::I64,
        Method::ToU32 => Scalar::U32,
        Method::ToU64 => Scalar::U64,
        Method::ToUsize => Scalar::USIZE,
        _ => return None,
    })
}

impl Writer {
    /// The bytes of a number, the least significant first unless `big`.
    pub fn bytes(&self, x: Atom, big: bool) -> Value {
        let ty = self.ty(x);
        let bits = self.bits(ty.unsigned(), x);
        let byte = |k: usize| {
            let k = if big { ty.size() - 1 - k } else { k };
            self.cast(Scalar::U8, self.shr(bits, self.like(bits, 8 * k as i128))).into()
        };
        Value::Parts(Form::Array, (0..ty.size()).map(byte).collect())
    }

    /// `Some(x as target)`, unless the whole part of `x` is beyond an integer `target`.
    pub fn to_primitive(&self, x: Atom, target: Scalar) -> Value {
        let ty = self.ty(x);
        let fits = if target.is_float() {
            TRUE
        } else if ty.is_float() {
            let ((least, greatest), whole) = (target.limits(), self.unary(Unary::Trunc, x));
            self.and(self.le(number(ty, least), whole), self.lt(whole, number(ty, greatest + 1)))
        } else {
            let ((least, greatest), (own_least, own_greatest)) = (target.limits(), ty.limits());
            let above = self.le(number(ty, least.max(own_least)), x);
            self.and(above, self.le(x, number(ty, greatest.min(own_greatest))))
        };
        Value::from(self.cast(target, x)).some_if(fits)
    }
}

impl Elaborator<'_> {
    /// The number of the type at `result` that has these bytes.
    pub(super) fn assemble(
        &mut self,
        bytes: Value,
        big: bool,
        result: Option<Site>,
    ) -> Flow<Value> {
        let (ir, mut atoms) = (self.ir, Vec::new());
        let Type::Scalar(ty) = self.result_type(result)? else {
            return ir.unsupported("making this from bytes");
        };
        self.flatten(bytes, &mut atoms)?;
        if big {
            atoms.reverse();
        }
        let whole = ty.unsigned();
        let bits = atoms.into_iter().zip(0..).fold(number(whole, 0), |bits, (byte, k)| {
            ir.or(bits, ir.shl(ir.cast(whole, byte), number(whole, 8 * k)))
        });
        Ok(ir.bits(ty, bits).into())
    }

    /// The `ty` whose scalars are the first of those in `value`, as `as` makes them.
    pub(in crate::elaborate) fn regroup(&mut self, ty: &Type, value: Value) -> Flow<Value> {
        fn build(ir: &Writer, ty: &Type, scalars: &mut dyn Iterator<Item = Atom>) -> Option<Value> {
            let (form, parts): (_, Option<_>) = match ty {
                Type::Scalar(Scalar::Bool) => {
                    return scalars.next().map(|it| ir.ne(it, ir.like(it, 0)).into());
                }
                Type::Scalar(ty) => return Some(ir.cast(*ty, scalars.next()?).into()),
                Type::Array { element, len, .. } => {
                    (Form::Array, (0..*len).map(|_| build(ir, element, scalars)).collect())
                }
                Type::Struct(it) => {
                    (Form::of(it), it.fields.iter().map(|it| build(ir, &it.ty, scalars)).collect())
                }
                _ => return None,
            };
            Some(Value::Parts(form, parts?))
        }
        let mut scalars = Vec::new();
        self.flatten(value, &mut scalars)?;
        build(self.ir, ty, &mut scalars.into_iter())
            .map_or_else(|| self.ir.unsupported("this call"), Ok)
    }

    /// `From` between lanes, arrays and tuples, if they have the same scalars.
    fn rearrange(&mut self, to: &Type, value: Value) -> Flow<Option<Value>> {
        let is_loose =
            |kind| matches!(kind, StructKind::Tuple | StructKind::Foreign { lanes: true });
        let (mut found, mut wanted) = (Vec::new(), Vec::new());
        if matches!(&value, Value::Parts(Form::Struct(it), _) if !is_loose(it.kind))
            || matches!(to, Type::Struct(it) if !is_loose(it.kind))
            || !matches!(value, Value::Parts(..))
        {
            return Ok(None);
        }
        self.flatten(value.clone(), &mut found)?;
        to.each_scalar(0, &mut |_, ty| wanted.push(ty));
        let is_same = found.iter().map(|&it| self.ir.ty(it)).eq(wanted);
        is_same.then(|| self.regroup(to, value)).transpose()
    }
    /// `From::from` or `NumCast::from`, into the type at `result`.
    pub(in crate::elaborate) fn convert(
        &mut self,
        value: Value,
        result: Option<Site>,
    ) -> Flow<Value> {
        let (ir, to) = (self.ir, self.result_type(result)?);
        let payload = match &to {
            Type::Choice(option) if option.kind == ChoiceKind::Option => {
                Some(&option.variants[1].payload)
            }
            _ => None,
        };
        if let Some(payload @ &Type::Array { len, .. }) = payload {
            let slice = self.peel(value.place())?;
            let fits = ir.eq(self.len(&slice)?, count(len));
            let copy = |this: &mut Self| {
                let element = &mut |this: &mut Self, k| {
                    this.element(&slice, k).and_then(|element| this.load(&element))
                };
                this.build_array(payload, element).map(Value::some)
            };
            return self.branch(fits, copy, |_| Ok(Value::none()));
        }
        let scalar = |ty: &Type| if let Type::Scalar(ty) = ty { Some(*ty) } else { None };
        let value = self.data(value)?;
        let is_wide = |ty: &Type| matches!(ty, Type::Struct(it) if matches!(it.kind, StructKind::Wide { .. }));
        let is_foreign = |kind: StructKind| matches!(kind, StructKind::Foreign { .. });
        let routine = match (&to, &value) {
            (Type::Struct(it), &Value::Scalar(x)) => {
                find(&it.operators, Operator::From, Operand::Scalar(ir.ty(x)))
            }
            (&Type::Scalar(ty), _) => routine_of(&value, Operator::Into, Operand::Scalar(ty)),
            _ => None,
        };
        if let Some(routine) = routine {
            return self.call_routine(routine, vec![value]);
        }
        let converted = match (to.clone(), value) {
            (_, value)
                if payload.is_some_and(|to| {
                    is_wide(to) || matches!(value, Value::Parts(Form::Wide { .. }, _))
                }) =>
            {
                return self.try_wide(value, payload.unwrap_or(&to));
            }
            (
                Type::Struct(layout),
                value @ (Value::Scalar(_) | Value::Parts(Form::Wide { .. }, _)),
            ) if is_wide(&to) => return self.widened(value, Form::of(&layout)),
            (Type::Struct(to), Value::Parts(Form::Struct(from), parts)) if to.id == from.id => {
                Some(Value::Parts(Form::Struct(from), parts))
            }
            (Type::Struct(layout), value) if is_foreign(layout.kind) => {
                self.rearrange(&to, value)?
            }
            (_, value) if overloads(&value).is_some_and(|it| it.is_foreign) => {
                self.rearrange(&to, value)?
            }
            (Type::Scalar(ty), Value::Enum(from, code)) if from.variants.is_empty() => {
                Some(ir.cast(ty, code).into())
            }
            (Type::Enum(to), Value::Scalar(byte)) if to.variants.is_empty() => {
                Some(Value::Enum(to, ir.cast(Scalar::U32, byte)))
            }
            (Type::Scalar(ty), Value::Scalar(x)) => Some(ir.cast(ty, x).into()),
            (Type::Choice(_), Value::Scalar(x)) => {
                payload.and_then(scalar).map(|ty| ir.to_primitive(x, ty))
            }

            (Type::Enum(to), Value::Enum(from, tag)) => {
                (to.id == from.id).then_some(Value::Enum(from, tag))
            }
            (Type::Struct(to), Value::Parts(Form::Tuple | Form::Array, parts))
                if to.kind == StructKind::Tuple =>
            {
                Some(Value::tuple(parts))
            }
            (Type::Array { .. }, Value::Parts(Form::Tuple | Form::Array, parts)) => {
                Some(Value::Parts(Form::Array, parts))
            }
            _ => None,
        };
        converted.map_or_else(
            || {
                ir.refuse(
                    "this conversion cannot run on a device; call a routine on the concrete types",
                )
            },
            Ok,
        )
    }
}
