//! Standard traits that the user has implemented by hand. A device runs none of that code unmarked, nor
//! anything else in its place.

use super::refused;
use glam::Vec3;
use offload::{Value, offload};
use offload_tests::agree;
use std::cmp::Ordering;
use std::ops::Deref;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Value)]
struct Extent(u8, u8);

#[derive(Clone, Copy, Value)]
struct Position(Vec3);

#[derive(Clone, Copy, Value)]
struct Alias(u8, u8);

#[derive(Clone, Copy, Value)]
enum Kind {
    Light,
    Heavy,
}

impl Deref for Position {
    type Target = Vec3;

    fn deref(&self) -> &Vec3 {
        &self.0
    }
}

impl Deref for Alias {
    type Target = Extent;

    fn deref(&self) -> &Extent {
        &Extent(7, 7)
    }
}

impl Deref for Kind {
    type Target = u8;

    fn deref(&self) -> &u8 {
        if let Kind::Light = self { &3 } else { &7 }
    }
}

#[offload(routine)]
fn width(&Extent(width, _): &Extent) -> f32 {
    width.into()
}

#[test]
fn a_deref_leaves_the_loop_to_the_host() {
    let (alias, kinds) = ([Alias(1, 2)], [Kind::Light, Kind::Heavy]);
    let loops: [&dyn Fn() -> Vec<f32>; 5] = [
        &mapped!([Position(Vec3::ONE)], |it: &Position| it.length_squared()),
        &mapped!(alias, |it: &Alias| width(it)),
        &mapped!(alias, |it: &Alias| width(&**it)),
        &mapped!(alias, |it: &Alias| {
            let Extent(width, _): &Extent = it;
            f32::from(*width)
        }),
        &mapped!(kinds, |it: &Kind| it.count_ones() as f32),
    ];
    for run in loops {
        refused("the `Deref` of", || drop(run()));
    }
}

#[offload(routine)]
impl Position {
    fn distance_to(&self, other: &Self) -> f32 {
        (self.0 - (*other).0).length()
    }
}

#[test]
fn a_deref_that_goes_unused_is_no_obstacle() {
    let run = mapped!([Position(Vec3::X)], |it: &Position| {
        let copy = *it;
        it.0.length_squared() + Position(Vec3::ZERO).distance_to(&copy)
    });
    assert_eq!(agree(run), [2.0]);
}

#[test]
fn so_does_a_deref_of_a_local_struct_or_for_one_parameter() {
    struct Local(u8, u8);
    #[derive(Clone, Copy, Value)]
    struct Pair<T>(T, T);
    macro_rules! aliases {
        ($($ty:ty),*) => {$(
            impl Deref for $ty {
                type Target = Extent;

                fn deref(&self) -> &Extent {
                    &Extent(7, 7)
                }
            }
        )*};
    }
    aliases!(Local, Pair<u8>);
    let run = mapped!([1], |k: &u8| {
        let local = Local(*k, 2);
        width(&local) + f32::from(local.0 + local.1)
    });
    refused("to build a `Local` on a device", || drop(run()));
    let run = mapped!([Pair(1, 2)], |pair: &Pair<u8>| width(pair));
    refused("the `Deref` of", || drop(run()));
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Value)]
struct Reversed(u8);

impl Ord for Reversed {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Value)]
enum Level {
    High = 5,
    Low = 2,
}

#[test]
fn only_a_derived_ord_runs() {
    let all = [Reversed(1)];
    let run = mapped!(all, |it: &Reversed| it.cmp(&Reversed(2)).is_lt().into());
    refused("`cmp` on a value of this type", || drop(run()));
    let run =
        mapped!(all, |it: &Reversed| [(*it, 0), (Reversed(2), 0)].iter().max().unwrap().0.0.into());
    refused("`max` on a value of this type", || drop(run()));
    assert_eq!(agree(mapped!(all, |it: &Reversed| (*it < Reversed(2)).into())), [1.0]);

    let run = mapped!([Level::High, Level::Low], |it: &Level| {
        let (extent, order) = (Extent(*it as u8, 0).max(Extent(3, 1)), it.cmp(&Level::High));
        f32::from((*it).min(Level::High) as u8 + 10 * extent.0) + f32::from(order as i8)
    });
    assert_eq!(agree(run), [55.0, 31.0]);
}

macro_rules! alike {
        ($($left:ty, $right:ty;)*) => {$(
            impl PartialEq<$right> for $left {
                fn eq(&self, _: &$right) -> bool {
                    true
                }
            }
        )*};
    }
#[derive(Clone, Copy, PartialEq, Value)]
enum Length {
    Unknown,
    Known(u8),
}
alike! { Extent, Reversed; Extent, (u8, u8); Length, Option<u8>; }

#[test]
fn a_comparison_of_two_types_is_never_the_derived_one() {
    let (extents, lengths) = ([Extent(1, 2)], [Length::Known(1), Length::Unknown]);
    let loops: [&dyn Fn() -> Vec<f32>; 3] = [
        &mapped!(extents, |it: &Extent| (*it == Reversed(9)).into()),
        &mapped!(extents, |it: &Extent| ([*it] == [(9, 9)]).into()),
        &mapped!(lengths, |it: &Length| (*it == Some(9)).into()),
    ];
    for run in loops {
        refused("is not a routine", || drop(run()));
    }
}

#[test]
fn a_clone_may_be_that_of_an_enum_or_for_one_parameter() {
    #[derive(Value)]
    enum Age {
        New,
        Used,
    }
    impl Clone for Age {
        fn clone(&self) -> Age {
            Age::Used
        }
    }
    #[derive(Value)]
    struct Counted<T>(T);
    impl Clone for Counted<u8> {
        fn clone(&self) -> Self {
            Counted(self.0 + 1)
        }
    }
    let run = mapped!([Age::New], |age: &Age| f32::from(age.clone() as u8));
    refused("cannot call this `clone`", || drop(run()));
    let run = mapped!([1], |k: &u8| Counted(*k).clone().0.into());
    refused("cannot call this `clone`", || drop(run()));
}
