//! The families of loops, and how often each is made.

use super::Generator;

#[derive(Clone, Copy)]
pub struct Family {
    /// That of its file.
    pub name: &'static str,
    weight: u32,
    pub(super) write: fn(&mut Generator) -> String,
}

macro_rules! families {
    ($($name:ident: $weight:literal),*) => {
        &[$(Family { name: stringify!($name), weight: $weight, write: |it| it.$name() }),*]
    };
}

const FAMILIES: &[Family] = families! {
    nest: 8, iterators: 2, matmul: 2, stencil: 3, rows: 2, conflict: 3, passes: 5, products: 4, moves: 3,
    chains: 4, ordered: 4, programs: 4, enums: 2, lists: 2, scratch: 2, closures: 1
};

impl Family {
    pub fn named(name: &str) -> Option<Family> {
        FAMILIES.iter().copied().find(|family| family.name == name)
    }

    pub(super) fn random(rng: &mut fastrand::Rng) -> Family {
        let each = FAMILIES.iter().flat_map(|family| (0..family.weight).map(move |_| *family));
        rng.choice(each.collect::<Vec<_>>()).expect("there are families")
    }
}
