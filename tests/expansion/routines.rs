use offload::{Value, offload};
use offload_tests::agree;
use std::ops::{Add, Mul, Neg};

#[derive(Clone, Copy, Debug, Value)]
struct Pair<T>(T, T);

#[offload(routine)]
impl<T: Value + Add<Output = T>> Add for Pair<T> {
    type Output = Self;
    fn add(self, other: Self) -> Self::Output {
        Self(self.0 + other.0, self.1 + other.1)
    }
}

#[offload(routine)]
impl Mul<Pair<i32>> for i32 {
    type Output = Pair<i32>;
    fn mul(self, pair: Pair<i32>) -> Pair<i32> {
        Pair(self * pair.0, self * pair.1)
    }
}

#[offload(routine)]
impl Neg for &Pair<i32> {
    type Output = Pair<i32>;
    fn neg(self) -> Pair<i32> {
        -1 * *self
    }
}

/// Only the first halves count.
#[offload(routine)]
impl PartialEq for Pair<i32> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[offload(routine)]
impl From<u8> for Pair<i32> {
    fn from(both: u8) -> Self {
        Pair(both.into(), i32::from(both))
    }
}

#[test]
fn operators_run_the_user_s_code() {
    #[offload]
    fn run(a: &mut [Pair<i32>]) {
        for (i, pair) in a.iter_mut().enumerate() {
            let step: Pair<i32> = (i as u8).into();
            *pair = if *pair != step { -&*pair + 2 * step } else { Pair::from(9) };
        }
    }
    agree(|| {
        let mut a = [Pair(5, 6), Pair(1, 7), Pair(-3, 2)];
        run(&mut a);
        a.map(|Pair(x, y)| (x, y))
    });
}

#[offload(routine)]
trait Shape {
    fn side(&self) -> i32;

    fn area(&self) -> i32 {
        self.side() * self.side()
    }

    /// The name of a standard method.
    fn abs(&self) -> i32 {
        -self.area()
    }
}

#[offload(routine)]
impl Shape for i32 {
    fn side(&self) -> i32 {
        self + 1
    }
}

#[offload(routine)]
impl Shape for Pair<i32> {
    fn side(&self) -> i32 {
        self.0
    }

    fn area(&self) -> i32 {
        self.0 * self.1
    }
}

#[test]
fn a_trait_s_routines_resolve_as_rust_resolves_them() {
    #[offload]
    fn areas<S: Value + Shape>(shapes: &[S]) -> [i32; 2] {
        let mut out = [0; 2];
        for i in 0..2 {
            out[i] = shapes[i].area() + Shape::side(&shapes[i]);
        }
        out
    }
    #[offload]
    fn magnitudes(a: &[i32]) -> [[i32; 2]; 2] {
        let mut out = [[0; 2]; 2];
        for (x, both) in a.iter().zip(&mut out) {
            *both = [x.abs(), (*x).abs()];
        }
        out
    }
    let found = agree(|| (areas(&[1, 2]), areas(&[Pair(2, 3), Pair(4, 5)]), magnitudes(&[-3, 4])));
    assert_eq!(found, ([6, 12], [8, 24], [[-4, 3], [-25, 4]]));
    let object: &dyn Shape = &3;
    assert_eq!(object.area(), 16);
}

mod own {
    /// The name of a standard function.
    #[offload::offload(routine)]
    pub fn min(a: i32, b: i32, c: i32) -> i32 {
        std::cmp::min(a, b) - c
    }

    #[offload::offload(routine)]
    pub fn repeat<const TIMES: usize, F: Fn(i32) -> i32>(mut x: i32, step: F) -> i32 {
        for _ in 0..TIMES {
            x = step(x);
        }
        x
    }

    #[offload::offload(routine)]
    pub fn after(a: &[i32], i: usize) -> Option<&i32> {
        a.get(i.checked_add(1)?)
    }
}

#[test]
fn free_routines_take_generics_closures_and_standard_names() {
    use own::*;
    #[offload]
    fn run(a: &[i32]) -> [i32; 3] {
        let mut out = [0; 3];
        for i in 0..3 {
            let next = after(a, i).copied().unwrap_or(-1);
            out[i] = repeat::<3, _>(min(a[i], next, 1), |x| x * 2 + next);
        }
        out
    }
    agree(|| run(&[4, 9, 2]));
}

struct Lattice {
    _name: String,
    width: usize,
    cells: [u32; 48],
}

#[offload(routine)]
impl Lattice {
    fn at(&self, row: usize, column: usize) -> usize {
        row * self.width + column
    }

    fn set(&mut self, row: usize, column: usize, value: u32) {
        self.cells[self.at(row, column)] = value;
    }

    #[offload]
    fn number(&mut self) {
        for row in 0..6 {
            for column in 0..self.width {
                let old = self.cells[self.at(row, column)];
                self.set(row, column, old + (10 * row + column) as u32);
            }
        }
    }
}

#[test]
fn a_struct_and_its_fields_are_one_capture() {
    agree(|| {
        let mut lattice = Box::new(Lattice { _name: "square".into(), width: 8, cells: [100; 48] });
        lattice.number();
        lattice.cells
    });
}
