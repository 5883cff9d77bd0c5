//! Structs, enums and tuples.

use crate::signed;
use offload::{Value, offload};
use offload_tests::agree;
use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Value)]
enum Phase {
    Solid = 5,
    Liquid = -2,
    Gas,
}

/// Its `==` takes the two shades for one.
#[derive(Clone, Copy, Debug, Value)]
enum Colour {
    Red,
    DarkRed,
    Blue,
}

impl PartialEq for Colour {
    fn eq(&self, other: &Colour) -> bool {
        matches!(self, Colour::Blue) == matches!(other, Colour::Blue)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Tag(u8, i64);

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Sample {
    seen: bool,
    weight: f64,
    phase: Phase,
    history: [i16; 3],
    tag: Tag,
}

const BLANK: Sample =
    Sample { seen: false, weight: 0.5, phase: Phase::Gas, history: [1, 2, 3], tag: Tag(4, -5) };

#[test]
fn structs_keep_their_layout() {
    #[offload]
    fn age(samples: &mut [Sample], a: &[i32], model: Sample) {
        for (i, sample) in samples.iter_mut().enumerate() {
            let Sample { weight, tag: Tag(small, _), .. } = *sample;
            if a[i] > 0 {
                *sample = Sample { seen: true, tag: Tag(small + 1, a[i].into()), ..model };
            } else if a[i] < -30 {
                *sample = Sample { phase: Phase::Solid, ..BLANK };
            }
            let Sample { history, weight: heavier, .. } = sample;
            history[i % 3] += a[i] as i16;
            *heavier += weight;
        }
    }
    agree(|| {
        let mut samples = [BLANK; 70];
        age(&mut samples, &signed(70), Sample { phase: Phase::Liquid, weight: 9.0, ..BLANK });
        samples
    });
}

#[test]
fn comparisons_mean_what_the_type_says() {
    #[offload]
    fn compare(a: &[i32]) -> Vec<[i8; 7]> {
        let mut out = vec![[0; 7]; 9];
        for i in 0..9 {
            let phases = [Phase::Solid, Phase::Liquid, Phase::Gas];
            let colours = [Colour::Red, Colour::DarkRed, Colour::Blue];
            let (p, q, c, d) = (phases[i / 3], phases[i % 3], colours[i / 3], colours[i % 3]);
            let order = match (a[i] / 30, i).cmp(&(0, 4)) {
                Ordering::Less => 1,
                Ordering::Equal => 2,
                Ordering::Greater => 3,
            };
            out[i] = [
                p as i8,
                (p == q) as i8,
                (p < q) as i8,
                (c != d) as i8,
                matches!(c, Colour::Red) as i8,
                ((c, 1.5) == (d, 1.5)) as i8,
                order,
            ];
        }
        out
    }
    agree(|| compare(&signed(9)));
}
