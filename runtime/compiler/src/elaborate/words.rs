//! Choices in memory.
//!
//! Their variants overlap, and a driver may reorder accesses of different types. So a choice is
//! loaded and stored in whole words of one type, and its fields are cut out of those.

use super::choice::{Choice, Family, nth};
use super::loops::Directions;
use super::value::{Memory, Place, Value};
use super::writer::{count, number};
use super::{Elaborator, Flow};
use crate::ir::{self, Atom, Claim, Stmt, StmtKind};
use crate::scalar::Scalar;
use crate::types::{self, Packing, Type};

/// Whether any mixture of the words of valid values is valid too.
fn may_tear(ty: &Type) -> bool {
    let is_restricted =
        |ty: &Type| matches!(ty, Type::Scalar(Scalar::Bool) | Type::Enum(_) | Type::Choice(_));
    !ty.contains(&|ty| matches!(ty, Type::Choice(layout) if layout.variants.iter().any(|it| it.payload.contains(&is_restricted))))
}

impl Elaborator<'_> {
    fn packing<'t>(&self, ty: &'t Type) -> Flow<(&'t std::sync::Arc<types::Choice>, Packing)> {
        match ty {
            Type::Choice(layout) => layout.packing.map(|packing| (layout, packing)),
            _ => None,
        }
        .map_or_else(|| self.ir.unsupported("a value of this type"), Ok)
    }

    /// The `ty` that lies so many bytes into the choice at `memory`.
    fn inside(&self, memory: &Memory, packing: Packing, bytes: usize, ty: &Type) -> Memory {
        let within = memory.within.or(Some((packing.word, count(0))));
        self.displace(&Memory { within, ..memory.clone() }, count(1), bytes, ty)
    }

    pub(super) fn packed_variants(&mut self, memory: &Memory) -> Flow<Choice<Place>> {
        let (ir, (layout, packing)) = (self.ir, self.packing(&memory.ty)?);
        let (variants, ty) = (&layout.variants, packing.tag.ty);
        let tag = self.load_scalar(
            &self.inside(memory, packing, packing.tag.offset, &Type::Scalar(ty)),
            ty,
        )?;
        let otherwise = variants.iter().position(|variant| variant.mark.is_none()).unwrap_or(0);
        let mut which = nth(otherwise, variants.len());
        for (position, variant) in variants.iter().enumerate().filter(|it| it.0 != otherwise) {
            let is_marked = ir.eq(tag, number(ty, variant.mark.unwrap_or(0).into()));
            which = ir.select(is_marked, nth(position, variants.len()), which);
        }
        let payload = |it: &types::Variant| {
            Some(Place::Memory(self.inside(memory, packing, it.offset, &it.payload)))
        };
        Ok(Choice::new(Family::of(layout), which, variants.iter().map(payload).collect()))
    }

    /// The word that holds a byte of a choice, and the bits below that byte.
    fn word_at(&self, memory: &Memory, (word, offset): (Scalar, Atom)) -> (Memory, Atom) {
        let (ir, size) = (self.ir, count(word.size()));
        let start = Memory { within: None, ..memory.clone() };
        let shift = ir.cast(word, ir.mul(ir.rem(offset, size), count(8)));
        (self.displace(&start, ir.div(offset, size), word.size(), &Type::Scalar(word)), shift)
    }

    pub(super) fn load_within(
        &mut self,
        memory: &Memory,
        within: (Scalar, Atom),
        ty: Scalar,
    ) -> Flow<Atom> {
        let (ir, (word, shift)) = (self.ir, self.word_at(memory, within));
        let bits = ir.shr(self.load_scalar(&word, within.0)?, shift);
        Ok(match ty {
            Scalar::Bool => ir.not(ir.is_zero(ir.cast(Scalar::U8, bits))),
            _ => ir.bits(ty, ir.cast(ty.unsigned(), bits)),
        })
    }

    fn in_word(&self, word: Scalar, value: Atom, shift: Atom) -> Atom {
        let (ir, ty) = (self.ir, self.ir.ty(value));
        ir.shl(
            ir.cast(word, if ty == Scalar::Bool { value } else { ir.bits(ty.unsigned(), value) }),
            shift,
        )
    }

    pub(super) fn store_within(
        &mut self,
        memory: &Memory,
        within: (Scalar, Atom),
        value: Atom,
    ) -> Flow<()> {
        let (ir, (word, shift), ty) = (self.ir, self.word_at(memory, within), within.0);
        let (mut bits, size) = (self.in_word(ty, value, shift), ir.ty(value).size());
        if size < ty.size() {
            let mask = ir.shl(number(ty, (1 << (8 * size)) - 1), shift);
            bits = ir.or(bits, ir.and(self.load_scalar(&word, ty)?, ir.not(mask)));
        }
        self.store_scalar(&word, bits)
    }

    pub(super) fn store_choice(&mut self, memory: &Memory, value: Value) -> Flow<()> {
        let ((_, packing), mut words) = (self.packing(&memory.ty)?, Vec::new());
        self.flatten_as(&memory.ty, value, &mut words)?;
        words.into_iter().enumerate().try_for_each(|(k, word)| {
            let place =
                self.inside(memory, packing, k * packing.word.size(), &Type::Scalar(packing.word));
            self.store_scalar(&place, word)
        })
    }

    /// The scalars of a value, as [`Type::each_scalar`] lists them.
    pub(super) fn flatten_as(
        &mut self,
        ty: &Type,
        value: Value,
        atoms: &mut Vec<Atom>,
    ) -> Flow<()> {
        if !ty.contains(&|ty| matches!(ty, Type::Choice(_))) {
            return self.flatten(value, atoms);
        }
        if let Type::Choice(_) = ty {
            let (_, Packing { size, word, .. }) = self.packing(ty)?;
            let mut words = vec![number(word, 0); size / word.size()];
            self.pack(ty, value, 0, &mut words)?;
            atoms.extend(words);
            return Ok(());
        }
        self.typed_parts(ty, value)?
            .into_iter()
            .try_for_each(|(_, ty, part)| self.flatten_as(ty, part, atoms))
    }

    /// The offset, the type and the value of each part of a struct or an array.
    fn typed_parts<'t>(
        &mut self,
        ty: &'t Type,
        value: Value,
    ) -> Flow<Vec<(usize, &'t Type, Value)>> {
        let parts = self.parts(value)?.into_iter();
        Ok(match ty {
            Type::Struct(layout) => layout
                .fields
                .iter()
                .zip(parts)
                .map(|(it, part)| (it.offset, &it.ty, part))
                .collect(),
            Type::Array { element, stride, .. } => {
                parts.enumerate().map(|(k, part)| (k * stride, &**element, part)).collect()
            }
            _ => return self.ir.unsupported("a value of this type"),
        })
    }

    /// Sets the bits of a value in `words`, which hold zeros there.
    fn pack(&mut self, ty: &Type, value: Value, offset: usize, words: &mut [Atom]) -> Flow<()> {
        let (ir, word) = (self.ir, self.ir.ty(words[0]));
        match self.data(value)? {
            Value::Scalar(atom) | Value::Enum(_, atom) => {
                let (at, shift) =
                    (offset / word.size(), number(word, (offset % word.size() * 8) as i128));
                words[at] = ir.or(words[at], self.in_word(word, atom, shift));
            }
            Value::Choice(choice) => {
                let ((layout, Packing { tag, .. }), mut chosen) =
                    (self.packing(ty)?, None::<Vec<Atom>>);
                for (position, (variant, payload)) in
                    layout.variants.iter().zip(&choice.payloads).enumerate()
                {
                    let Some(payload) = payload else { continue };
                    let mut own = vec![number(word, 0); words.len()];
                    self.pack(
                        &variant.payload,
                        payload.shared(),
                        offset + variant.offset,
                        &mut own,
                    )?;
                    if let Some(mark) = variant.mark {
                        self.pack(
                            &Type::Scalar(tag.ty),
                            number(tag.ty, mark.into()).into(),
                            offset + tag.offset,
                            &mut own,
                        )?;
                    }
                    for (own, other) in own.iter_mut().zip(chosen.into_iter().flatten()) {
                        *own = ir.select(choice.is(ir, position), *own, other);
                    }
                    chosen = Some(own);
                }
                words
                    .iter_mut()
                    .zip(chosen.into_iter().flatten())
                    .for_each(|(word, bits)| *word = ir.or(*word, bits));
            }
            value => {
                for (at, ty, part) in self.typed_parts(ty, value)? {
                    self.pack(ty, part, offset + at, words)?;
                }
            }
        }
        Ok(())
    }

    /// If `independent` were untrue, two iterations could mix their words into an invalid enum. So
    /// a loop that stores such enums has to be proved.
    pub(super) fn distrust_claims(&self, body: &mut [Stmt], how: &mut Directions) {
        let symbols = self.ir.symbols();
        let is_fragile = |buffer: &ir::Buffer| !buffer.is_private() && !may_tear(&buffer.element);
        if !ir::any(
            body,
            &mut |stmt| matches!(stmt.kind, StmtKind::Store(to, _) if is_fragile(&symbols.buffers[to.buffer])),
        ) {
            return;
        }
        let distrust = |claim: &mut Claim| {
            if *claim == Claim::Independent {
                *claim = Claim::None
            }
        };
        distrust(&mut how.claim);
        ir::walk_mut(body, &mut |stmt| {
            if let StmtKind::For(each) = &mut stmt.kind {
                distrust(&mut each.claim)
            }
        });
    }
}
