//! Code that the caller chooses: closures as arguments, and trait objects.

use crate::{refused, signed};
use offload::{Random, offload};
use offload_tests::{agree, bits, same_panic};

#[offload]
fn apply(x: &[i32], f: impl Fn(i32) -> i32) -> Vec<i32> {
    x.iter().map(|&x| f(x)).collect()
}

fn pass_on<F: Fn(i32) -> i32>(x: &[i32], f: &F) -> Vec<i32> {
    apply(x, f)
}

#[test]
fn a_marked_closure_travels() {
    #[offload]
    fn run(x: &[i32], table: Vec<i32>) -> Vec<Vec<i32>> {
        let mut all = Vec::new();
        for shift in 0..3 {
            let inner = #[offload(routine)]
            |x: i32| table[x.unsigned_abs() as usize] + shift;
            all.push(pass_on(x, &inner));
            all.push(apply(
                x,
                #[offload(routine)]
                move |x| inner(x / 2) * 3,
            ));
        }
        all
    }
    agree(|| run(&signed(300), signed(51)));
    let line = same_panic(|| run(&signed(300), signed(30))).line as usize;
    assert!(include_str!("closures.rs").lines().nth(line - 1).unwrap().contains("table[x"));
}

#[test]
fn an_unmarked_closure_names_its_fix() {
    refused("#[offload(routine)]", || drop(apply(&[1, 2], |x| x + 1)));
}

#[offload(routine)]
trait Filter {
    fn tap(&self, x: i32) -> i32;

    fn twice(&self, x: i32) -> i32 {
        self.tap(self.tap(x))
    }
}

struct Gain(i32);
struct Lookup(Vec<i32>);
struct Plain;

#[offload(routine)]
impl Filter for Gain {
    fn tap(&self, x: i32) -> i32 {
        x * self.0
    }
}

#[offload(routine)]
impl Filter for Lookup {
    fn tap(&self, x: i32) -> i32 {
        self.0[x.unsigned_abs() as usize]
    }

    fn twice(&self, x: i32) -> i32 {
        -x
    }
}

#[offload(routine)]
impl Filter for Plain {
    fn tap(&self, x: i32) -> i32 {
        x
    }
}

#[test]
fn each_type_behind_an_object_has_its_kernel() {
    struct Stage {
        filter: Box<dyn Filter>,
    }
    #[offload]
    fn run(x: &[i32], stage: &Stage, last: &dyn Filter) -> Vec<i32> {
        x.iter().map(|&x| last.tap(stage.filter.twice(x) % 50)).collect()
    }
    let filters: [Box<dyn Filter>; 4] =
        [Box::new(Gain(3)), Box::new(Lookup(signed(51))), Box::new(Plain), Box::new(Gain(-2))];
    let stages = filters.map(|filter| Stage { filter });
    agree(|| stages.each_ref().map(|stage| run(&signed(99), stage, &*stages[1].filter)));
}

#[test]
fn iterators_go_in_and_out_of_routines() {
    #[offload(routine)]
    fn near(x: &[i32], i: usize) -> impl Iterator<Item = i32> + '_ {
        x[i.saturating_sub(2)..x.len().min(i + 3)].iter().copied().filter(|&x| x != 0)
    }
    #[offload(routine)]
    fn spread(values: impl Iterator<Item = i32>) -> i32 {
        let (low, high) = values.fold((0, 0), |(low, high), x| (x.min(low), x.max(high)));
        high - low
    }
    #[offload]
    fn run(x: &[i32]) -> Vec<i32> {
        (0..x.len()).map(|i| spread(near(x, i).map(|x| x * 2))).collect()
    }
    agree(|| run(&signed(200)));
}

#[test]
fn random_numbers() {
    #[offload]
    fn run(streams: &mut [Random], out: &mut [[f64; 4]]) {
        for (random, out) in streams.iter_mut().zip(out) {
            let mut own = Random::new(random.next_u64(), 1);
            *out = [
                own.uniform_f64(),
                random.uniform_f32() as f64,
                own.normal_f64(),
                random.next_u32() as f64,
            ];
        }
    }
    agree(|| {
        let (mut streams, mut out) =
            (Vec::from_iter((0..200).map(|k| Random::new(5, k))), [[0.0; 4]; 200]);
        run(&mut streams, &mut out);
        (streams, bits(out.as_flattened()))
    });
}

#[test]
fn a_log_that_is_off() {
    #[offload]
    fn run(x: &mut [i32]) {
        for (i, x) in x.iter_mut().enumerate() {
            log::trace!("element {i} is {}", format!("{x:?}"));
            *x += 1;
        }
    }
    agree(|| {
        let mut x = signed(50);
        run(&mut x);
        x
    });
}
