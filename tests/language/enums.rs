//! Enums with fields, `Option` and `Result`, in each layout that rustc gives them.

use crate::{scattered, signed};
use offload::{Value, offload};
use offload_tests::{agree, same_panic};
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Value)]
enum Shape {
    Dot,
    Disc(f32),
    Frame { sides: [u16; 2], is_filled: bool },
    Far(f64, i8),
}

#[offload(routine)]
impl Shape {
    fn numbered(k: i32) -> Shape {
        match k.rem_euclid(4) {
            0 => Shape::Dot,
            1 => Self::Disc(k as f32 / 4.0),
            2 => Shape::Frame { sides: [k as u16, 3], is_filled: k > 0 },
            _ => Shape::Far(k as f64, k as i8),
        }
    }

    fn area(&self) -> f64 {
        match *self {
            Shape::Dot | Shape::Frame { is_filled: false, .. } => 0.0,
            Shape::Disc(radius) if radius < 0.0 => -1.0,
            Shape::Disc(radius) => (radius * radius) as f64,
            Shape::Frame { sides: [a, b], .. } => a as f64 * b as f64,
            Shape::Far(x, k @ 1..) => x + k as f64,
            Shape::Far(x, _) => x,
        }
    }
}

#[test]
fn made_matched_and_compared() {
    #[offload]
    fn run(keys: &[i32], usual: Shape) -> Vec<(Shape, f64, bool, Option<Ordering>)> {
        let others: Vec<_> = Vec::from_iter(keys.iter().rev().map(|&k| Shape::numbered(k)));
        let mut out = vec![(Shape::Dot, 0.0, false, None); keys.len()];
        #[offload]
        for i in 0..keys.len() {
            let shape = if i % 7 == 0 { usual } else { Shape::numbered(keys[i]) };
            out[i] = (shape, others[i].area(), shape == others[i], shape.partial_cmp(&others[i]));
        }
        out
    }
    agree(|| [Shape::Dot, Shape::Far(2.5, -1)].map(|usual| run(&signed(300), usual)));
}

#[test]
fn changed_in_place() {
    #[offload]
    fn grow(shapes: &mut [Shape]) {
        for shape in shapes.iter_mut() {
            match shape {
                Shape::Disc(radius) => *radius *= 2.0,
                Shape::Frame { sides, is_filled } => {
                    sides[*is_filled as usize] = 9;
                    *is_filled = !*is_filled;
                }
                Shape::Dot => *shape = Shape::Far(1.0, 2),
                other => *other = Shape::Dot,
            }
        }
    }
    agree(|| {
        let mut shapes: Vec<_> = signed(200).into_iter().map(Shape::numbered).collect();
        grow(&mut shapes);
        shapes
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Either<A, B> {
    First(A),
    Second(B),
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
#[repr(C, u8)]
enum Packet {
    Short(u8) = 7,
    Long(u64) = 200,
}

#[test]
fn every_layout_survives_being_read_and_written() {
    #[offload]
    fn run<T: Value>(values: &[Option<T>], out: &mut [(Option<T>, Result<T, bool>)]) {
        for i in 0..out.len() {
            out[i] = match values[i % values.len()] {
                Some(value) if i % 3 == 0 => (None, Ok(value)),
                Some(value) => (Some(value), Err(true)),
                None => (None, Err(false)),
            };
        }
    }
    fn check<T: Value + PartialEq + std::fmt::Debug>(values: &[T]) {
        let values: Vec<_> = values.iter().copied().map(Some).chain([None]).collect();
        agree(|| {
            let mut out = vec![(None, Err(false)); 60];
            run(&values, &mut out);
            out
        });
    }
    check(&[(1.5f32, true), (0.0, false)]);
    check(&['a', '\u{10ffff}']);
    check(&[Some(Some(Side::Right)), Some(None), None]);
    check(&[Either::First((7u32, Side::Left)), Either::Second(9u8), Either::Neither]);
    check(&[Either::First(Shape::Far(1.0, 2)), Either::Second(u128::MAX - 5)]);
    check(&[Packet::Short(3), Packet::Long(1 << 40)]);
}

#[test]
fn a_unit_variant_of_a_generic_enum() {
    #[offload]
    fn run(values: &[Either<f64, Side>]) -> Vec<bool> {
        values
            .iter()
            .map(|value| matches!(value, Either::Neither | Either::Second(Side::Left)))
            .collect()
    }
    #[offload]
    fn errors() -> Vec<Result<u8, Either<f64, Side>>> {
        (0..9).map(|k| if k < 4 { Ok(k) } else { Err(Either::Neither) }).collect()
    }
    agree(errors);
    agree(|| {
        run(&[
            Either::First(1.0),
            Either::Neither,
            Either::Second(Side::Left),
            Either::Second(Side::Right),
        ])
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Trouble {
    Negative(i32),
    Odd,
}

#[offload(routine)]
fn halved(x: i32) -> Result<u8, Trouble> {
    let whole = u8::try_from(x).map_err(|_| Trouble::Negative(x))?;
    (whole % 2 == 0).then_some(whole / 2).ok_or(Trouble::Odd)
}

#[test]
fn results_in_routines() {
    #[offload(routine)]
    fn quartered(x: i32) -> Result<u8, Trouble> {
        halved(halved(x)?.into())
    }
    #[offload]
    fn run(x: &[i32]) -> Vec<(Result<u8, Trouble>, u8, Option<Trouble>, bool)> {
        x.iter()
            .map(|&x| {
                let half = halved(x);
                (
                    quartered(x),
                    half.map(|h| h + 1).unwrap_or(0),
                    half.err(),
                    half.is_ok_and(|h| h > 9),
                )
            })
            .collect()
    }
    agree(|| run(&signed(200)));
}

#[test]
fn a_question_mark_leaves_the_loop() {
    #[offload]
    fn total(x: &[i32]) -> Result<u64, Trouble> {
        let mut total = 0;
        #[offload(reduction(+: total))]
        for &x in x {
            total += halved(x)? as u64;
        }
        Ok(total)
    }
    #[offload]
    fn worded(x: &[i32]) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
        let mut out = Vec::new();
        for &x in x {
            let byte = u8::try_from(x)?;
            out.push(halved(byte as i32).map_err(|why| format!("{x}: {why:?}"))?);
        }
        Ok(out)
    }
    let mut x: Vec<_> = scattered(3000, 100).into_iter().map(|k| 2 * k as i32).collect();
    for (at, bad) in [(0, 0), (2900, -4), (1500, 7)] {
        x[at] = bad;
        let (total, _) = agree(|| (total(&x), worded(&x).map_err(|error| error.to_string())));
        assert_eq!(total.is_ok(), at == 0);
    }
}

#[test]
fn unwrapping_an_error() {
    #[offload]
    fn run(x: &[i32], out: &mut [u8]) {
        for i in 0..x.len() {
            out[i] = halved(x[i]).expect("a half");
        }
    }
    same_panic(|| run(&[2, 4, -6, 7], &mut [0; 4]));
}

#[test]
fn structs_that_are_not_copy() {
    #[derive(Clone, Debug, Default, PartialEq, PartialOrd, Value)]
    struct Body {
        mass: i32,
        partner: Option<u16>,
    }
    struct Both<'a> {
        body: &'a Body,
        others: &'a [Body],
    }
    #[offload]
    fn run(bodies: &[Body], fallback: Option<&Body>) -> Vec<(Body, bool)> {
        (0..bodies.len())
            .map(|i| {
                let both = Both { body: &bodies[i], others: bodies };
                let partner = both.body.partner.map(|k| &both.others[k as usize]).or(fallback);
                (
                    partner.cloned().unwrap_or(Body::default()),
                    both.body < &bodies[0] || *both.body == Body::default(),
                )
            })
            .collect()
    }
    let body = |mass: i32| Body { mass, partner: (mass > 0).then_some(mass as u16) };
    let bodies: Vec<_> = signed(90).into_iter().map(body).collect();
    agree(|| [None, Some(&bodies[3])].map(|fallback| run(&bodies, fallback)));
}
