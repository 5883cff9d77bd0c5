//! What only a launch can refuse: each loop as it is refused, and changed as the warning says.

// A loop must be spelt as the warning is about, tidy or not.
#![allow(clippy::all)]

use ndarray::{Array2, Array3, Axis};
use offload::offload;
use offload_tests::{modes, on_host, panic_of};
use std::fmt::Debug;

/// The change must give the same result, on a device. Neither hangs on which device that is.
#[track_caller]
fn check<R: PartialEq + Debug>(advice: &str, refused: impl Fn() -> R, fixed: impl Fn() -> R) {
    let Some(&mode) = modes().first() else { return };
    let message = mode.settings().scope(|| panic_of(&refused)).message;
    assert!(message.contains(advice), "{message}");
    assert_eq!(mode.run(fixed), on_host(refused));
}

#[offload(routine)]
trait Scale {
    fn of(&self, x: u32) -> u32;
}

#[derive(Clone, Copy, offload::Value)]
enum Step {
    Stay,
    By(u32),
}

#[offload(routine)]
impl Scale for Step {
    fn of(&self, x: u32) -> u32 {
        if let Step::By(factor) = self { factor * x } else { x }
    }
}

#[derive(Debug, offload::Value)]
struct Counted(u32);

impl Clone for Counted {
    fn clone(&self) -> Counted {
        Counted(self.0 + 1)
    }
}

#[derive(Default)]
struct Plain {
    count: u32,
}

struct Data {
    x: Vec<u32>,
    rows: Vec<Vec<u32>>,
    grids: Vec<Array2<u32>>,
    cube: Array3<u32>,
    axis: usize,
    steps: Vec<Step>,
    objects: Vec<Box<dyn Scale>>,
}

fn data() -> Data {
    let cube = Array3::from_shape_fn((4, 4, 4), |(i, j, k)| (i + 2 * j + 3 * k) as u32);
    let steps = vec![Step::By(2), Step::Stay, Step::By(9), Step::Stay];
    Data {
        x: vec![3, 1, 4, 6],
        rows: vec![vec![1], vec![2, 3], vec![4], vec![5, 6, 7]],
        grids: cube.outer_iter().map(|plane| plane.to_owned()).collect(),
        cube,
        axis: 1,
        objects: steps.iter().map(|&step| Box::new(step) as _).collect(),
        steps,
    }
}

/// Each gives a number for the iteration `i`, from the data `d`.
macro_rules! iterations {
    (|$d:ident, $i:ident| $($name:ident: $advice:literal $refused:tt => $fixed:tt)*) => {$(
        #[test]
        fn $name() {
            #[offload]
            fn refused($d: &Data) -> Vec<u32> {
                (0..4).map(|$i: usize| $refused).collect()
            }
            #[offload]
            fn fixed($d: &Data) -> Vec<u32> {
                (0..4).map(|$i: usize| $fixed).collect()
            }
            check($advice, || refused(&data()), || fixed(&data()));
        }
    )*};
}

iterations! { |d, i|
    partly_used: "call `next` where it is built" {
        let mut rest = d.x.iter().skip(i);
        *rest.next().unwrap()
    } => { *d.x.iter().skip(i).next().unwrap() }

    own_clone: "build the value from its fields"
        { Counted(d.x[i]).clone().0 } => { Counted(d.x[i] + 1).0 }

    repeated_own_clone: "build the value from its fields"
        { std::iter::repeat(Counted(d.x[i])).take(2).map(|it| it.0).sum() }
        => { (0..2).map(|_| Counted(d.x[i] + 1)).map(|it| it.0).sum() }

    repeated_vector: "write `map(|..| v.clone())`" {
        let copies = std::iter::repeat(vec![d.x[i]; 2]).take(2);
        copies.map(|mut copy| { copy[0] += 1; copy[0] }).sum()
    } => {
        let v = vec![d.x[i]; 2];
        (0..2).map(|_| v.clone()).map(|mut copy| { copy[0] += 1; copy[0] }).sum()
    }

    cloned_rows: "borrow each, or call `to_vec` on it"
        { d.rows[i..].iter().cloned().map(|row| row[0]).sum() }
        => { d.rows[i..].iter().map(|row| row.to_vec()).map(|row| row[0]).sum() }

    several_objects: "use an enum that derives `offload::Value`"
        { d.objects[i].of(5) } => { d.steps[i].of(5) }

    vector_of_references: "put `.copied()` before `collect`"
        { *d.x.iter().collect::<Vec<_>>()[i] } => { d.x.iter().copied().collect::<Vec<_>>()[i] }

    vector_of_rows: "use one flat vector"
        { vec![vec![d.x[i]; 2]; 4][i][1] } => { vec![d.x[i]; 2 * 4][2 * i + 1] }

    unknown_length: "`Vec::with_capacity`" {
        let mut digits = Vec::new();
        while 1 << digits.len() < d.x[i] { digits.push(1) }
        digits.iter().sum()
    } => {
        let mut digits = Vec::with_capacity(32);
        while 1 << digits.len() < d.x[i] { digits.push(1) }
        digits.iter().sum()
    }

    several_grids: "give one array another axis"
        { d.grids[i][[1, 2]] } => { d.cube[[i, 1, 2]] }

    unknown_axis: "write it as a literal"
        { d.cube.index_axis(Axis(d.axis), i)[[1, 2]] } => { d.cube.index_axis(Axis(1), i)[[1, 2]] }

    wide_method: "write it with operators"
        { (u128::from(d.x[i]).pow(3) >> 1) as u32 }
        => { let x = u128::from(d.x[i]); ((x * x * x) >> 1) as u32 }

    default_without_derive: "give the value to `unwrap_or`"
        { (i > 1).then(|| Plain { count: d.x[i] }).unwrap_or_default().count }
        => { (i > 1).then(|| Plain { count: d.x[i] }).unwrap_or(Plain { count: 0 }).count }

    chosen_iterator: "use each in a branch of its own"
        { (if i > 1 { d.x.iter() } else { d.x[1..].iter() }).sum() }
        => { if i > 1 { d.x.iter().sum() } else { d.x[1..].iter().sum() } }

    foreign_operator: "apply it to the fields" {
        let map = glam::Affine2 { translation: glam::Vec2::splat(d.x[i] as f32), ..glam::Affine2::IDENTITY };
        (map * map).translation.x as u32
    } => {
        let map = glam::Affine2 { translation: glam::Vec2::splat(d.x[i] as f32), ..glam::Affine2::IDENTITY };
        (map.matrix2 * map.translation + map.translation).x as u32
    }
}

/// Each is the body of a function that changes `$it`, which starts as `$first`.
macro_rules! functions {
    ($($name:ident($it:ident: $ty:ty = $first:expr): $advice:literal $refused:tt => $fixed:tt)*) => {$(
        #[test]
        fn $name() {
            #[offload]
            fn refused($it: &mut $ty) $refused
            #[offload]
            fn fixed($it: &mut $ty) $fixed
            let run = |change: fn(&mut $ty)| {
                let mut it = $first;
                change(&mut it);
                it
            };
            check($advice, || run(refused), || run(fixed));
        }
    )*};
}

#[derive(Clone, Copy, Debug, PartialEq, offload::Value)]
struct Turned(u32, u32);

#[offload(routine)]
impl std::ops::AddAssign for Turned {
    fn add_assign(&mut self, other: Turned) {
        self.0 += other.0;
        self.1 = if self.1 % 2 == 0 { self.1 + other.1 } else { 0 };
    }
}

#[offload(routine)]
fn apply(x: u32, f: impl Fn(u32) -> u32) -> u32 {
    f(x)
}

#[offload]
fn apply_all(all: &mut [u32], f: impl Fn(u32) -> u32) {
    for x in all {
        *x = apply(*x, &f);
    }
}

functions! {
    growing_rows(rows: Vec<Vec<u32>> = vec![vec![1], vec![]]): "give this one its length before the loop" {
        for row in rows { row.push(7) }
    } => {
        #[offload(seq)]
        for row in rows.iter_mut() { row.push(0) }
        #[offload]
        for row in rows { *row.last_mut().unwrap() = 7 }
    }

    replaced_rows(rows: Vec<Vec<u32>> = vec![vec![1; 2]; 3]): "assign to its elements" {
        for row in rows { *row = vec![7; 2] }
    } => {
        for row in rows { row.fill(7) }
    }

    skewed_rows(rows: Vec<Vec<u8>> = [vec![vec![1; 50_000]], vec![vec![1]; 99]].concat()): "run the longest rows in a loop of their own" {
        for row in rows { row[0] += 1 }
    } => {
        let (longest, others) = rows.split_at_mut(1);
        for row in longest { row[0] += 1 }
        for row in others { row[0] += 1 }
    }

    broadcast(cube: Array3<u32> = data().cube): "update each row in a loop" {
        let bias = ndarray::arr1(&[1, 2, 3, 4]);
        for mut plane in cube.outer_iter_mut() { plane += &bias }
    } => {
        let bias = ndarray::arr1(&[1, 2, 3, 4]);
        for mut plane in cube.outer_iter_mut() {
            for mut row in plane.rows_mut() { row += &bias }
        }
    }

    entangled_fields(total: Turned = Turned(0, 0)): "update the fields one by one" {
        #[offload(reduction(+: total))]
        for k in 0..9 { *total += Turned(k, 2) }
    } => {
        #[offload(reduction(+: total))]
        for k in 0..9 { total.0 += k; total.1 += 2 }
    }

    unmarked_closure(all: [u32; 3] = [1, 2, 3]): "put `#[offload(routine)]` before that closure" {
        let double = |x| 2 * x;
        apply_all(all, double)
    } => {
        apply_all(all, #[offload(routine)] |x| 2 * x)
    }
}
