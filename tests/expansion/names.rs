use offload::{Value, offload};
use offload_tests::{agree, same_panic};

macro_rules! table {
    ($name:ident, $outer:ident, $value:expr) => {
        #[offload]
        fn $name($outer: i32) -> [i32; 5] {
            let mut out = [0; 5];
            for i in 0..5 {
                out[i] = $value * 2 + i as i32;
            }
            out
        }
    };
}
table!(shifted, i, i + 10);

#[test]
fn hygiene_and_precedence_survive_macro_rules() {
    assert_eq!(agree(|| shifted(1)), [22, 23, 24, 25, 26]);
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Edge {
    None,
    Wall,
}

#[test]
#[allow(non_upper_case_globals, non_snake_case)]
fn rustc_decides_what_a_name_in_a_pattern_is() {
    const limit: u32 = 2;
    #[offload]
    fn run(out: &mut [u32], edge: Edge) {
        use Edge::*;
        for i in 0..out.len() {
            const BONUS: u32 = 1000;
            out[i] = match (i as u32, edge) {
                (limit, _) => BONUS,
                (0, None) => 7,
                (T, Wall | None) => T * 10 + u32::from(edge == Wall),
            };
        }
    }
    let found = agree(|| {
        [Edge::None, Edge::Wall].map(|edge| {
            let mut out = [0; 4];
            run(&mut out, edge);
            out
        })
    });
    assert_eq!(found, [[7, 10, 1000, 30], [1, 11, 1000, 31]]);
}

#[test]
fn a_closure_keeps_what_it_borrowed() {
    #[offload]
    fn run<'a>(mut table: &'a [u32], other: &'a [u32], out: &mut [u32]) {
        let first = |i| table[i];
        table = other;
        let mut put = |i: usize, value| out[i] = value;
        for i in 0..3 {
            put(i, first(i) * 10 + table[i]);
        }
    }
    let found = agree(|| {
        let mut out = [0; 3];
        run(&[1, 2, 3], &[4, 5, 6], &mut out);
        out
    });
    assert_eq!(found, [14, 25, 36]);
}

#[test]
fn a_cast_gives_a_literal_its_type() {
    #[offload]
    #[allow(trivial_numeric_casts, clippy::unnecessary_cast, clippy::excessive_precision)]
    fn run(out: &mut [[f64; 4]]) {
        for row in out {
            *row = [(5_000_000_000 as u64) as f64, !0 as u8 as f64, 0.1 as f32 as f64, -7 as f64];
        }
    }
    agree(|| {
        let mut out = [[0.0; 4]];
        run(&mut out);
        out
    });
}

#[test]
fn a_variable_that_a_macro_declares_is_captured() {
    macro_rules! declare {
        ($name:ident = $value:expr) => {
            let $name = $value;
        };
    }
    #[offload]
    fn run(by: u32) -> [u32; 3] {
        declare!(step = by * 2);
        let mut out = [1; 3];
        for x in &mut out {
            *x += step;
        }
        out
    }
    assert_eq!(agree(|| [run(1), run(2)]), [[3; 3], [5; 3]]);
}

#[test]
fn messages_show_strings_constants_and_expressions() {
    const UNIT: &str = "kg";
    #[offload]
    fn run(a: &[i32], name: &str, way: u8) {
        for (i, x) in a.iter().enumerate() {
            match way {
                0 => assert!(*x >= 0 && a[i] != -3 * (i as i32 + 1)),
                1 => assert!(*x >= 0, "{name}: {x:>5} {UNIT} at {:?} {:?}", (i, 0.5), a.get(i + 9)),
                2 => assert_ne!(*x, -4, "{0} {n}", name, n = i),
                _ => _ = x.checked_add(i32::MIN).expect("too {small}"),
            }
        }
    }
    for way in 0..4 {
        same_panic(|| run(&[1, 2, -4, -5], "mass", way));
    }
}

#[test]
fn conversions_that_may_fail_act_as_on_the_host() {
    #[offload]
    fn run(a: &[i32], way: u8) -> Vec<(u8, bool, Option<u16>)> {
        let mut out = vec![(0, false, false, 0); a.len()];
        for (&x, row) in a.iter().zip(&mut out) {
            let narrow: Option<u16> = x.try_into().ok();
            *row = (
                u8::try_from(x).unwrap_or(7),
                i8::try_from(x).is_err(),
                narrow.is_some(),
                narrow.unwrap_or(0),
            );
            match way {
                1 => row.0 = u8::try_from(x).unwrap(),
                2 => row.3 = x.try_into().expect("in range"),
                _ => {}
            }
        }
        out.into_iter().map(|(byte, wide, some, word)| (byte, wide, some.then_some(word))).collect()
    }
    let values = [0, 127, 255, 256, -1, 65_536];
    agree(|| run(&values, 0));
    same_panic(|| run(&values, 1));
    same_panic(|| run(&values, 2));
}
