//! How this program's `glam` is built. Its features and its processor decide how it rounds, and no
//! `cfg` here can see the former, so its results are looked at.

use crate::describe::call::Callee;
use crate::describe::constant;
use crate::describe::foreign::intrinsic;
use glam::{Vec3, Vec4};
use offload_compiler::facts::{Fact, Routine};
use std::hint::black_box;
use std::sync::LazyLock;

intrinsic! {
    /// Whether the aligned `f32` types use SSE2, rather than plain numbers.
    pub(super) fn is_sse2() -> bool => Instructions
}

intrinsic! {
    /// Comes first in a routine whose original may assert.
    pub(super) fn without_assertions() -> () => Assertions
}

pub struct Instructions;

impl Callee for Instructions {
    fn fact(_: Routine) -> Fact {
        // Each order of the sum leaves other terms over.
        let order = black_box(Vec4::new(1e10, 1.0, -1e10, 2.0)).dot(Vec4::ONE);
        let loses_sign = black_box(Vec4::splat(-0.0)).floor().x.is_sign_positive();
        match (order, loses_sign) {
            (3.0, true) => constant::fact(&true),
            (2.0, false) => constant::fact(&false),
            _ => Fact::Unusable(
                "on this processor, a device cannot round as the aligned types of `glam` do; turn on \
                 its feature `scalar-math`".to_owned(),
            ),
        }
    }
}

pub struct Assertions;

impl Callee for Assertions {
    fn fact(_: Routine) -> Fact {
        static ASSERTS: LazyLock<bool> = LazyLock::new(|| {
            cfg!(panic = "unwind")
                && std::panic::catch_unwind(|| black_box(Vec3::ZERO).normalize()).is_err()
        });
        match *ASSERTS {
            true => Fact::Unusable(
                "a device does not make the assertions of `glam`; turn off its features `glam-assert` \
                 and `debug-glam-assert`".to_owned(),
            ),
            false => constant::fact(&()),
        }
    }
}
