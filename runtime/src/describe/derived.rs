//! What `#[derive(Value)]` builds its shapes from.

use super::operator::Operation;
use super::probe::{Probe, levels};
use super::shape;
use crate::describe::value::Data;
use offload_compiler::facts::Routine;
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::syntax::Operator;
use offload_compiler::types::{Derives, Enum, Field, Operand, Overload, Struct, StructKind, Type};
use std::cmp::Ordering;
use std::marker::PhantomData;
use std::sync::Arc;

pub fn member<T: Data>(name: &'static str, offset: usize) -> Field {
    shape::field::<T>(name, offset)
}

pub fn structure<T>(fields: Vec<Field>, derives: Derives, operators: &[Option<Overload>]) -> Type {
    if std::mem::needs_drop::<T>() {
        return shape::opaque::<T>();
    }
    let operators = operators.iter().flatten().cloned().collect();
    Type::Struct(Arc::new(Struct {
        derives,
        operators,
        ..shape::layout::<T>(StructKind::Derived, fields)
    }))
}

/// A fieldless enum.
pub trait Variants: Sized + 'static {
    const ALL: &'static [Self];
    const DISCRIMINANTS: &'static [i128];
}

pub fn enumeration<T: Variants>(
    equal: Option<fn(usize, usize) -> bool>,
    order: Option<fn(usize, usize) -> Option<Ordering>>,
    derives: Derives,
    operators: &[Option<Overload>],
) -> Type {
    let unsigned = match size_of::<T>() {
        1 => Scalar::U8,
        2 => Scalar::U16,
        4 => Scalar::U32,
        _ => Scalar::U64,
    };
    let negative = T::DISCRIMINANTS.iter().any(|&value| value < 0);
    let tag = if negative { unsigned.signed() } else { unsigned };
    Type::Enum(Arc::new(Enum {
        id: typeid::of::<T>(),
        name: std::any::type_name::<T>(),
        tag,
        variants: T::DISCRIMINANTS.iter().map(|&value| Constant::integer(tag, value)).collect(),
        equal,
        order,
        derives,
        operators: operators.iter().flatten().cloned().collect(),
    }))
}

/// Whether `Left` has a routine for `Op` with `Right`.
pub struct Overloading<Op, Left, Right>(pub PhantomData<(Op, Left, Right)>);

levels! {
    Overloaded<Op, L, R> for &Overloading<Op, L, R> where [L: Operation<Op, R>] {
        fn __overload(operator: Operator, right: Operand) -> Option<Overload> {
            L::ROUTINE.map(|describe| Overload { operator, right, routine: Routine(describe) })
        }
    }
    NotOverloaded<Op, L, R> for Overloading<Op, L, R> where [] {
        fn __overload(_operator: Operator, _right: Operand) -> Option<Overload> { None }
    }
    IsCopy<T> for &Probe<T> where [T: Copy] {
        fn __is_copy() -> bool { true }
    }
    IsNoCopy<T> for Probe<T> where [] {
        fn __is_copy() -> bool { false }
    }
    Equates<T> for &Probe<T> where [T: Variants + PartialEq] {
        fn __equal() -> Option<fn(usize, usize) -> bool> { Some(|a, b| T::ALL[a] == T::ALL[b]) }
    }
    Orders<T> for &Probe<T> where [T: Variants + PartialOrd] {
        fn __order() -> Option<fn(usize, usize) -> Option<Ordering>> {
            Some(|a, b| T::ALL[a].partial_cmp(&T::ALL[b]))
        }
    }
    Incomparable<T> for Probe<T> where [] {
        fn __equal() -> Option<fn(usize, usize) -> bool> { None }
        fn __order() -> Option<fn(usize, usize) -> Option<Ordering>> { None }
    }
}
