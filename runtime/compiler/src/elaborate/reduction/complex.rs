//! The product of complex numbers, as a product of lengths and a sum of angles.

use super::{Kind, Pending};
use crate::elaborate::value::Memory;
use crate::elaborate::writer::{count, number};
use crate::elaborate::{Elaborator, Flow};
use crate::ir::{Atom, Binary, Combine, Math, StmtKind};
use crate::scalar::{Constant, Scalar};

/// Angles are integers that wrap at a whole turn, so that their sum loses nothing however long it is.
const QUARTER_TURN: i128 = 1 << 62;

#[derive(Clone, Copy)]
pub struct Complex {
    pub re: Atom,
    pub im: Atom,
}

impl Elaborator<'_> {
    pub(in crate::elaborate) fn accumulate_complex_product(
        &mut self,
        [re, im]: [Memory; 2],
        z: Complex,
    ) -> Flow<()> {
        let ir = self.ir;
        let ty = ir.ty(z.re);
        if !ty.is_float() {
            return self.refuse_update();
        }
        let quarter = Constant::float(ty, std::f64::consts::FRAC_PI_2).into();
        let quarters = ir.div(ir.binary(Binary::Atan2, z.im, z.re), quarter);
        // Half a turn does not fit an `i64`, but half of that does.
        let half = ir.cast(Scalar::I64, ir.mul(quarters, number(ty, QUARTER_TURN / 2)));
        let length = ir.binary(Binary::Hypot, z.re, z.im);
        let entry = self.pending(&re, Kind::ComplexProduct, Combine::Mul, ty, &[]);
        let angles = self.reductions[entry].angles;
        let angles =
            angles.unwrap_or_else(|| self.reduction(re.buffer, Combine::Add, Scalar::I64, &[]));
        let entry = &mut self.reductions[entry];
        (entry.angles, entry.companions) = (Some(angles), vec![im]);
        ir.push(StmtKind::Accumulate(entry.id, vec![length]));
        ir.push(StmtKind::Accumulate(angles, vec![ir.add(half, half)]));
        Ok(())
    }

    pub(super) fn finish_complex_product(
        &mut self,
        entry: &Pending,
        re: Atom,
        length: Atom,
    ) -> Flow<()> {
        let ir = self.ir;
        let angles = entry.angles.expect("a complex product has them");
        let angle = ir.cast(Scalar::U64, self.reduced(angles, 0));
        let ty = ir.ty(re);
        // Whole quarter turns are made exactly.
        let within = ir.cast(ty, ir.and(angle, number(Scalar::U64, QUARTER_TURN - 1)));
        let unit = Constant::float(ty, std::f64::consts::FRAC_PI_2 / QUARTER_TURN as f64).into();
        let [x, y] =
            [Math::Cos, Math::Sin].map(|f| ir.mul(length, ir.math(f, ir.mul(within, unit))));
        let mut z = Complex { re: x, im: y };
        for quarters in 0..3 {
            let turns = ir.lt(count(quarters), ir.shr(angle, count(62)));
            let left = ir.sub(number(ty, 0), z.im);
            z = Complex { re: ir.select(turns, left, z.re), im: ir.select(turns, z.re, z.im) };
        }
        let im = self.held(&entry.companions[0])?;
        self.put(&entry.target, ir.sub(ir.mul(re, z.re), ir.mul(im, z.im)))?;
        self.put(&entry.companions[0], ir.add(ir.mul(re, z.im), ir.mul(im, z.re)))
    }
}
