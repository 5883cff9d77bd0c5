//! Routines, operators of the user's own, and closures.

use crate::signed;
use offload::{Value, offload};
use offload_tests::agree;
use std::ops::{Add, Index, IndexMut, Mul, Neg, SubAssign};

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Point {
    x: i32,
    y: i32,
}

#[offload(routine)]
impl Point {
    fn diagonal(x: i32) -> Point {
        Point { x, y: x }
    }

    /// Not the standard `abs`.
    fn abs(self) -> i32 {
        self.x.abs() + self.y.abs()
    }

    fn step(&mut self) -> i32 {
        (self.x, self.y) = (self.y, self.x + 1);
        self.x
    }
}

#[offload(routine)]
impl Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point {
        Point { x: self.x + other.y, y: self.y + other.x }
    }
}

#[offload(routine)]
impl Mul<i32> for Point {
    type Output = Point;
    fn mul(self, k: i32) -> Point {
        Point { x: self.x * k, ..self }
    }
}

#[offload(routine)]
impl Neg for Point {
    type Output = Point;
    fn neg(self) -> Point {
        Point { x: -self.y, y: self.x }
    }
}

#[offload(routine)]
impl SubAssign for Point {
    fn sub_assign(&mut self, other: Point) {
        self.x -= other.x;
    }
}

#[test]
fn operators_and_methods_run_the_users_code() {
    #[offload]
    fn churn(a: &[i32]) -> Vec<Point> {
        let mut out = vec![Point::diagonal(1); a.len()];
        for i in 0..a.len() {
            let mut p = -Point::diagonal(a[i]) + out[i] * 3;
            let stepped = p.step() + Point::diagonal(2).step();
            out[i] = p * stepped;
            out[i] -= Point::diagonal(p.abs());
        }
        out
    }
    #[offload]
    fn mix<T: Value + Add<Output = T> + Neg<Output = T> + SubAssign>(a: &mut [T], other: T) {
        for x in a {
            *x -= -*x + other;
        }
    }
    agree(|| {
        let mut points = churn(&signed(50));
        mix(&mut points, Point { x: 4, y: 9 });
        points
    });
}

struct Table {
    _title: String,
    width: usize,
    cells: Vec<i32>,
}

#[offload(routine)]
impl Index<[usize; 2]> for Table {
    type Output = i32;
    fn index(&self, [row, column]: [usize; 2]) -> &i32 {
        &self.cells[row * self.width + column]
    }
}

#[offload(routine)]
impl IndexMut<[usize; 2]> for Table {
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut i32 {
        &mut self.cells[row * self.width + column]
    }
}

#[offload(routine)]
fn first_above(row: &[i32], limit: i32, looked: &mut i32) -> Option<i32> {
    for &x in row {
        *looked += 1;
        if x > limit {
            return Some(x);
        }
    }
    None
}

#[test]
fn routines_take_structs_slices_and_references() {
    #[offload]
    fn fill(table: &mut Table, a: &[i32]) {
        for row in 0..table.cells.len() / table.width {
            for column in 0..table.width {
                let mut looked = 0;
                let found = first_above(&a[row..][..column], 20, &mut looked);
                let own = first_above(&[3, looked, 1], 3, &mut looked);
                table[[row, column]] += found.or(own).unwrap_or(-looked);
            }
        }
    }
    agree(|| {
        let mut table = Table { _title: "test".into(), width: 7, cells: signed(140) };
        fill(&mut table, &signed(30));
        table.cells
    });
}

#[test]
fn closures_see_their_own_variables() {
    #[offload]
    fn count(a: &[i32]) -> Vec<[i32; 3]> {
        let mut out = vec![[0; 3]; a.len()];
        let mut scale = 3;
        let scaled = move |i: usize| a[i] * scale;
        scale += 1;
        for i in 0..a.len() {
            let mut n = scaled(i);
            let mut next = move || {
                n += scale;
                n
            };
            n -= 100;
            let sign = |x: i32| {
                if x < 0 {
                    return -1;
                }
                1
            };
            out[i] = [next() + next(), n, sign(next())];
        }
        out
    }
    agree(|| count(&signed(50)));
}

#[offload(routine)]
impl Default for Point {
    fn default() -> Point {
        Point { x: 3, y: 4 }
    }
}

#[offload(routine)]
fn twice(step: impl Fn(i32) -> i32, x: impl Into<i32> + Value) -> i32 {
    step(step(x.into()))
}

#[offload(routine)]
impl Point {
    fn mapped(self, change: &impl Fn(i32) -> i32) -> Point {
        Point { x: change(self.x), ..Point::default() }
    }
}

#[offload(routine)]
impl Point {
    fn map(self, change: impl Fn(i32) -> i32) -> Point {
        Point { x: change(self.x), y: change(self.y) }
    }

    fn zip<F: Fn(i32, i32) -> i32>(self, other: Point, join: F) -> Point {
        Point { x: join(self.x, other.x), y: join(self.y, other.y) }
    }

    fn leans<K: PartialOrd + Value>(&self, key: impl Fn(&i32) -> K) -> bool {
        key(&self.x) < key(&self.y)
    }
}

#[test]
fn a_method_of_any_name_may_take_a_closure_that_is_written_in_the_call() {
    #[offload]
    fn run(values: &[i32], origin: Point) -> Vec<(Point, bool)> {
        let mut out = vec![(origin, false); values.len()];
        for (out, &value) in out.iter_mut().zip(values) {
            let point = origin.map(|x| x.abs() - value).zip(origin, |a, b| a.max(b));
            let twice = Point::map(point, |x| x.wrapping_mul(2));
            *out = (twice.map(i32::abs), point.leans(|x| x.count_ones()));
        }
        out
    }
    agree(|| run(&signed(70), Point { x: -5, y: 9 }));
}

#[test]
fn a_call_may_give_generic_arguments_that_no_parameter_settles() {
    #[offload(routine)]
    fn shifted<T: Value + Default + Into<i32>, const BY: u32>(x: i32) -> i32 {
        (x >> BY) + T::default().into()
    }
    #[offload]
    fn run(mut values: Vec<i32>) -> Vec<i32> {
        for x in &mut values {
            *x = shifted::<u8, 1>(*x) - shifted::<i16, 3>(*x);
        }
        values
    }
    agree(|| run(signed(70)));
}

#[test]
fn a_routine_may_take_an_impl_trait() {
    #[offload]
    fn run(values: std::borrow::Cow<[i32]>) -> Vec<Point> {
        let mut out = vec![Point::default(); values.len()];
        for i in 0..values.len() {
            let step = |x| 3 * x + values[i];
            out[i] = Point::diagonal(twice(step, i as u8)).mapped(&step);
        }
        out
    }
    agree(|| run(signed(70).into()));
}
