//! Finds how rustc lays out an enum with fields.
//!
//! No constant tells, so each variant is built once, and its bytes are looked at. The tag is either
//! the first byte, or lies in the spare values of one variant's `bool` or enum.

use super::shape::{Shape, structure};
use crate::describe::value::Data;
use crate::place::{Follow, Target, accessor};
use offload_compiler::scalar::Scalar;
use offload_compiler::types::{
    Choice, ChoiceKind, Derives, Field, Overload, Packing, Struct, StructKind, Tag, Type, Variant,
};
use std::mem::{MaybeUninit, discriminant};
use std::ptr;
use std::sync::Arc;

/// One variant of `T`.
pub struct Case<T> {
    pub name: &'static str,
    /// Their offsets are not known yet.
    pub fields: Vec<Field>,
    /// Any value of the variant, if its fields are plain data.
    pub specimen: Option<T>,
    /// The address of each field, if the value is of this variant.
    pub locate: fn(&T) -> Vec<*const u8>,
}

/// Some valid value.
pub fn specimen<T: Data>() -> Option<T> {
    // SAFETY: the shape is that of the type.
    unsafe { specimen_of(&T::__shape()) }
}

/// # Safety
/// `ty` must describe `T`.
unsafe fn specimen_of<T>(ty: &Type) -> Option<T> {
    let mut bytes = vec![0; ty.plain_size()?];
    make_valid(ty, &mut bytes);
    // SAFETY: plain data is valid once its enums are.
    Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
}

/// Turns zeros into a valid value.
fn make_valid(ty: &Type, bytes: &mut [u8]) {
    let put = |bytes: &mut [u8], ty: Scalar, bits: u64| {
        bytes[..ty.size()].copy_from_slice(&bits.to_le_bytes()[..ty.size()])
    };
    match ty {
        Type::Enum(it) => put(bytes, it.tag, it.variants.first().map_or(0, |it| it.bits())),
        Type::Choice(it) => {
            let first = &it.variants[0];
            make_valid(&first.payload, &mut bytes[first.offset..]);
            if let Some((Packing { tag, .. }, mark)) = it.packing.zip(first.mark) {
                put(&mut bytes[tag.offset..], tag.ty, mark);
            }
        }
        Type::Struct(it) => {
            it.fields.iter().for_each(|it| make_valid(&it.ty, &mut bytes[it.offset..]))
        }
        Type::Array { element, len, stride } if *stride > 0 => {
            (0..*len).for_each(|k| make_valid(element, &mut bytes[k * stride..]))
        }
        _ => {}
    }
}

/// The scalars of a type that have values to spare.
fn niches(ty: &Type, offset: usize, found: &mut Vec<Tag>) {
    match ty {
        Type::Scalar(Scalar::Bool) => found.push(Tag { offset, ty: Scalar::U8 }),
        Type::Enum(it) => found.push(Tag { offset, ty: it.tag.unsigned() }),
        Type::Choice(it) => {
            found.extend(it.packing.map(|it| Tag { offset: offset + it.tag.offset, ..it.tag }))
        }
        Type::Struct(it) => {
            it.fields.iter().for_each(|it| niches(&it.ty, offset + it.offset, found))
        }
        Type::Array { element, len: 1.., .. } => niches(element, offset, found),
        _ => {}
    }
}

/// What a tag there would hold. If it is no tag, this may be any number.
fn read<T>(value: &T, tag: Tag) -> u64 {
    let mut bits = MaybeUninit::new(0u64);
    // SAFETY: the bytes lie within the value. They may be padding, but the compiler must take it
    // that `black_box` has written them.
    unsafe {
        bits.as_mut_ptr()
            .cast::<u8>()
            .copy_from(ptr::from_ref(value).cast::<u8>().add(tag.offset), tag.ty.size());
        std::hint::black_box(&mut bits).as_ptr().read_volatile()
    }
}

/// Whether `host` becomes the variant of `guest` if it is given that one's bytes at `tag`.
fn marks<T>(host: &T, guest: &T, tag: Tag) -> bool {
    let (mut blend, mark) = (MaybeUninit::<T>::uninit(), read(guest, tag).to_le_bytes());
    // SAFETY: the real tag is the host's or the guest's, and nothing else of the blend is read.
    unsafe {
        blend.as_mut_ptr().copy_from(host, 1);
        blend.as_mut_ptr().cast::<u8>().add(tag.offset).copy_from(mark.as_ptr(), tag.ty.size());
        discriminant(&*blend.as_ptr()) == discriminant(guest)
    }
}

/// The tag, and the variant in whose fields it lies, if in any. It sets the fields' offsets.
fn find_tag<T>(cases: &mut [Case<T>]) -> Option<(Tag, Option<usize>)> {
    for Case { fields, specimen, locate, .. } in &mut *cases {
        let specimen = specimen.as_ref()?;
        for (field, address) in fields.iter_mut().zip(locate(specimen)) {
            field.offset = address.addr() - ptr::from_ref(specimen).addr();
        }
    }
    let specimens: Vec<_> = cases.iter().filter_map(|case| case.specimen.as_ref()).collect();
    let mut candidates = Vec::new();
    if cases
        .iter()
        .flat_map(|case| &case.fields)
        .all(|it| it.offset > 0 || it.ty.plain_size() == Some(0))
    {
        candidates.push((Tag { offset: 0, ty: Scalar::U8 }, None));
    } else {
        for (position, case) in cases.iter().enumerate() {
            let mut tags = Vec::new();
            case.fields.iter().for_each(|field| niches(&field.ty, field.offset, &mut tags));
            candidates.extend(tags.into_iter().map(|tag| (tag, Some(position))));
        }
    }
    candidates.into_iter().find(|&(tag, host)| {
        let host = host.unwrap_or(0);
        specimens
            .iter()
            .enumerate()
            .all(|(position, guest)| position == host || marks(specimens[host], guest, tag))
    })
}

fn layout<T>(kind: ChoiceKind, mut cases: Vec<Case<T>>) -> Choice {
    let found = find_tag(&mut cases);
    let word = match align_of::<T>() {
        1 => Scalar::U8,
        2 => Scalar::U16,
        4 => Scalar::U32,
        _ => Scalar::U64,
    };
    let variant = |(position, Case { name, mut fields, specimen, .. }): (usize, Case<T>)| {
        let marked = found.filter(|it| it.1 != Some(position)).zip(specimen);
        let names = fields.iter().map(|field| field.name).collect();
        let (offset, payload) = match fields.len() {
            0 => (0, structure::<()>(StructKind::Tuple, fields)),
            1 => fields.pop().map(|only| (only.offset, only.ty)).expect("there is one"),
            _ => (
                0,
                Type::Struct(Arc::new(Struct {
                    name,
                    ..super::shape::layout::<T>(StructKind::Tuple, fields)
                })),
            ),
        };
        Variant {
            name,
            fields: names,
            payload,
            offset,
            mark: marked.map(|((tag, _), it)| read(&it, tag)),
            follow: None,
        }
    };
    Choice {
        id: typeid::of::<T>(),
        name: std::any::type_name::<T>(),
        kind,
        variants: cases.into_iter().enumerate().map(variant).collect(),
        packing: found.map(|(tag, _)| Packing { size: size_of::<T>(), word, tag }),
        derives: Derives::ALL,
        operators: Vec::new(),
    }
}

/// An enum that derives `Value`.
pub fn choice<T>(cases: Vec<Case<T>>, derives: Derives, operators: &[Option<Overload>]) -> Type {
    if std::mem::needs_drop::<T>() {
        return super::shape::opaque::<T>();
    }
    let operators = operators.iter().flatten().cloned().collect();
    Type::Choice(Arc::new(Choice { derives, operators, ..layout(ChoiceKind::Derived, cases) }))
}

/// One of the standard library's, whose payloads need not be plain data.
fn standard<T>(kind: ChoiceKind, cases: [Case<T>; 2], follows: [Follow; 2]) -> Type {
    let mut layout = layout(kind, cases.into());
    layout
        .variants
        .iter_mut()
        .zip(follows)
        .for_each(|(it, follow)| it.follow = Some(accessor(follow)));
    Type::Choice(Arc::new(layout))
}

/// # Safety
/// `address` must point to a live `T`.
unsafe fn payload<T, P>(address: *const u8, open: fn(&T) -> Option<&P>) -> Target {
    // SAFETY: by this function's contract.
    let payload = open(unsafe { &*address.cast::<T>() });
    // The reference only gives the offset: the place keeps the rights of `address`.
    payload.map_or(Target::NOWHERE, |it| Target::at(address.with_addr(ptr::from_ref(it).addr())))
}

/// `$ty` must describe the payload.
macro_rules! case {
    ($variant:ident, $ty:expr) => {
        Case {
            name: stringify!($variant),
            // SAFETY: by this macro's contract.
            specimen: unsafe { specimen_of(&$ty) }.map($variant),
            fields: vec![Field { name: "0", offset: 0, ty: $ty }],
            locate: |it| match it {
                $variant(payload) => vec![ptr::from_ref(payload).cast()],
                _ => Vec::new(),
            },
        }
    };
}

/// `inner` must describe `T`.
pub(super) fn option<T>(inner: Type) -> Type {
    let none =
        Case { name: "None", fields: Vec::new(), specimen: Some(None), locate: |_| Vec::new() };
    // SAFETY: an accessor is only called with the address of the type that it was made for.
    let some: Follow = |address| unsafe { payload(address, Option::<T>::as_ref) };
    standard::<Option<T>>(ChoiceKind::Option, [none, case!(Some, inner)], [Target::at, some])
}

pub(super) fn result<T: Shape, E: Shape>() -> Type {
    let (good, bad) = (T::__shape(), E::__shape());
    // SAFETY: an accessor is only called with the address of the type that it was made for.
    let follows: [Follow; 2] = unsafe {
        [
            |at| payload(at, |it: &Result<T, E>| it.as_ref().ok()),
            |at| payload(at, |it: &Result<T, E>| it.as_ref().err()),
        ]
    };
    standard::<Result<T, E>>(ChoiceKind::Result, [case!(Ok, good), case!(Err, bad)], follows)
}
