//! Literals, constants and constant tables.

use super::host::buffer_of;
use super::value::{Form, Memory, Place, Value};
use super::writer::count;
use super::{Elaborator, Flow};
use crate::facts::{Datum, Fact};
use crate::ir::{Atom, BufferId, Storage};
use crate::scalar::{Constant, Scalar};
use crate::syntax::{Literal, LiteralType, Site};
use crate::types::{StructKind, Type};
use std::collections::HashMap;
use std::sync::Arc;

/// One buffer serves every mention of the same bytes, as elements of the same size and scalars.
pub type Tables = HashMap<(Arc<[u8]>, Option<usize>, Option<Scalar>), BufferId>;

impl Elaborator<'_> {
    pub(super) fn literal_value(
        &self,
        literal: &Literal,
        ty: LiteralType,
        negative: bool,
    ) -> Flow<Value> {
        let found = match ty {
            LiteralType::Written(ty) => Type::Scalar(ty),
            LiteralType::Inferred(site) | LiteralType::CastTo(site) => self.type_at(site)?,
        };
        let is_cast = matches!(ty, LiteralType::CastTo(_));
        let ty = match (literal, &found) {
            (Literal::Bool(_), _) => Scalar::Bool,
            (&Literal::Char(code), _) => return Ok(character(code)),
            (Literal::Float(_), &Type::Scalar(ty)) if ty.is_float() => ty,
            (Literal::Float(_), _) => Scalar::F64,
            (_, Type::Struct(layout)) if matches!(layout.kind, StructKind::Wide { .. }) => {
                return self.wide_literal(literal, Form::of(layout), negative);
            }
            (_, &Type::Scalar(ty)) if ty.is_integer() || !is_cast => ty,
            // Only a `u8` can be cast to a `char`.
            (_, Type::Enum(_)) if is_cast => Scalar::U8,
            _ if is_cast => Scalar::I32,
            _ => return self.ir.unsupported("a literal of this type"),
        };
        self.literal(literal, ty, negative).map(Value::from)
    }

    pub(super) fn literal(&self, literal: &Literal, ty: Scalar, negative: bool) -> Flow<Atom> {
        let float = |digits: &str| match ty {
            Scalar::F32 => digits.parse::<f32>().map(f64::from).ok(),
            _ => digits.parse::<f64>().ok(),
        };
        let constant = match literal {
            Literal::Bool(value) => Some(Constant::bool(*value)),
            Literal::Integer(value) if !ty.is_float() => {
                Some(Constant::integer(ty, i128::from(*value)))
            }
            Literal::Integer(value) => float(&value.to_string()).map(|x| Constant::float(ty, x)),
            Literal::Wide(_) | Literal::Char(_) => None,
            Literal::Float(digits) => float(digits).map(|x| Constant::float(ty, x)),
        };
        match constant {
            Some(constant) if negative => Ok(self.ir.neg(constant.into())),
            Some(constant) => Ok(constant.into()),
            None => self.ir.unsupported("this literal"),
        }
    }

    pub(super) fn constant(&mut self, site: Site, name: &str) -> Flow<Place> {
        match self.fact(site)? {
            Fact::Constant(datum) => self.datum(&datum, name),
            _ => self.ir.unsupported(format_args!("`{name}`")),
        }
    }

    pub(super) fn datum(&mut self, datum: &Datum, name: &str) -> Flow<Place> {
        Ok(match datum {
            Datum::Plain { ty: Type::Scalar(ty), bytes } if bytes.len() == ty.size() => {
                Place::Value(Atom::from(Constant::from_bytes(*ty, bytes)).into())
            }
            Datum::Plain { ty, bytes } => Place::Memory(self.intern(name, ty, bytes.clone())),
            Datum::Slice { element, len, bytes } => {
                let stride = element.plain_size().unwrap_or(0);
                let ty = Type::Array { element: Arc::new(element.clone()), len: *len, stride };
                let array = Place::Memory(self.intern(name, &ty, bytes.clone()));
                self.slice(&array, count(0), count(*len))?
            }
            Datum::Reference(target) => self.datum(target, name)?.reference().place(),
            Datum::Option(None) => Value::none().place(),
            Datum::Option(Some(payload)) => {
                let payload = self.datum(payload, name)?;
                self.load(&payload)?.some().place()
            }
        })
    }

    fn intern(&mut self, name: &str, ty: &Type, bytes: Arc<[u8]>) -> Memory {
        let element = match ty {
            Type::Array { element, .. } => element,
            _ => ty,
        };
        let table = buffer_of(name.to_owned(), Storage::Table(bytes.clone()), element);
        let key = (bytes, element.plain_size(), table.uniform);
        let buffer =
            *self.tables.entry(key).or_insert_with(|| self.ir.symbols().buffers.push(table));
        Memory::start(buffer, ty)
    }

    /// The bytes of `buffer`, if it is a constant.
    pub(super) fn table(&self, buffer: BufferId) -> Option<Arc<[u8]>> {
        match &self.ir.symbols().buffers[buffer].storage {
            Storage::Table(bytes) => Some(bytes.clone()),
            _ => None,
        }
    }

    /// A table for an array of type `ty`, if all of `value` is constant.
    pub(super) fn tabulate(&mut self, ty: &Type, value: &Value) -> Option<Memory> {
        fn put(ty: &Type, value: &Value, bytes: &mut [u8]) -> Option<()> {
            match (ty, value) {
                (_, Value::Scalar(atom) | Value::Enum(_, atom)) => {
                    let constant = atom.constant()?;
                    let size = constant.ty().size();
                    bytes.get_mut(..size)?.copy_from_slice(&constant.bits().to_le_bytes()[..size]);
                    Some(())
                }
                (Type::Array { element, stride, .. }, Value::Parts(_, parts)) => (parts.iter())
                    .enumerate()
                    .try_for_each(|(k, part)| put(element, part, bytes.get_mut(k * stride..)?)),
                (Type::Struct(layout), Value::Parts(_, parts)) => (layout.fields.iter().zip(parts))
                    .try_for_each(|(f, part)| put(&f.ty, part, bytes.get_mut(f.offset..)?)),
                _ => None,
            }
        }
        let mut bytes = vec![0; ty.plain_size()?];
        put(ty, value, &mut bytes)?;
        Some(self.intern("table", ty, bytes.into()))
    }
}

pub fn character(code: char) -> Value {
    Value::Enum(crate::types::Enum::character(), super::writer::number(Scalar::U32, code as i128))
}
