//! Regions and `Array`s reach through calls, and whatever cannot be followed sees current data.

use crate::meter::{alone, discrete, moved, noise};
use ndarray::{Array2, ArrayRef2, ArrayViewMut1, ArrayViewMut2, s};
use offload::{Array, offload};
use offload_tests::{Child, Mode, agree, modes, panic_of};
use std::ops::{Deref, DerefMut};

const LEN: usize = 1 << 16;
const BYTES: usize = 4 * LEN;

#[offload]
fn stir(a: &mut [u32], by: u32) {
    for (i, a) in a.iter_mut().enumerate() {
        *a = a.rotate_left(5) ^ by ^ i as u32;
    }
}

#[offload(reduction(^: all))]
fn mix<T: offload::Value + Into<u32>>(a: &[T], b: &[T]) -> u32 {
    let mut all = 0;
    for i in 0..a.len().min(b.len()) {
        all ^= a[i].into().wrapping_mul(b[i].into() | 1);
    }
    all
}

fn digest(a: &[u32]) -> u32 {
    a.iter().fold(0, |all, v| all.rotate_left(1) ^ v)
}

/// Requires the plain result, and that no more than `arrays` cross in either direction.
#[track_caller]
fn stays<R: PartialEq + std::fmt::Debug>(arrays: usize, work: impl Fn() -> R) {
    let _alone = alone();
    agree(&work);
    for mode in discrete() {
        let (up, down) = mode.run(|| moved(|| drop(work())));
        assert!(up.max(down) <= arrays * BYTES + 4096, "{up} bytes went up and {down} came down");
    }
}

#[test]
fn parts_and_elements_go_through_two_levels() {
    #[offload]
    fn middle(a: &mut Vec<u32>, b: &mut [u32], step: u32) -> u32 {
        stir(&mut a[3..], step);
        stir(b, a[4]);
        b[1] = a[5] ^ b[2];
        mix(a, &b[1..]) ^ mix(b, b)
    }
    #[offload]
    fn outer(mut a: Vec<u32>, mut b: Vec<u32>) -> (Vec<u32>, Vec<u32>, u32) {
        let mut seen = 0;
        #[offload(data)]
        for step in 0..6 {
            seen ^= middle(&mut a, &mut b[7..LEN - step as usize], step) ^ b[8];
        }
        (a, b, seen)
    }
    stays(2, || outer(noise(LEN, 1), noise(LEN, 2)));
}

#[derive(Debug, PartialEq)]
struct Pair {
    old: Vec<u32>,
    new: Vec<u32>,
    rounds: u32,
}

impl Pair {
    fn new() -> Pair {
        Pair { old: noise(LEN, 3), new: vec![0; LEN], rounds: 0 }
    }

    #[offload]
    fn blur(&mut self) {
        for i in 0..self.old.len() {
            self.new[i] = self.old[i] ^ self.old[i / 2].rotate_left(1);
        }
        std::mem::swap(&mut self.old, &mut self.new);
    }

    #[offload]
    fn total(&self) -> u32 {
        mix(&self.old, &self.new)
    }

    #[offload]
    fn advance(&mut self) -> Result<u32, String> {
        self.blur();
        Pair::blur(self);
        self.rounds += 1;
        assert!(self.rounds < 7, "enough");
        Ok(self.total())
    }
}

#[test]
fn a_struct_stays_in_its_methods_and_comes_back_after_a_panic() {
    #[offload]
    fn run(pair: &mut Pair, rounds: u32) -> Result<(), String> {
        #[offload(data)]
        while pair.rounds < rounds {
            pair.old[0] = pair.advance()?;
        }
        Ok(())
    }
    stays(2, || {
        let mut pair = Pair::new();
        (run(&mut pair, 5), pair)
    });
    stays(2, || {
        let mut pair = Pair::new();
        (panic_of(|| run(&mut pair, 9)), pair)
    });
}

#[test]
fn parameters_that_change_places_keep_their_arrays() {
    #[offload]
    fn turns<'a>(mut from: &'a mut [u32], mut to: &'a mut [u32]) -> u32 {
        #[offload(data)]
        for _ in 0..3 {
            #[offload]
            for i in 0..to.len() {
                to[i] = from[i].wrapping_mul(3) ^ from[i / 3];
            }
            std::mem::swap(&mut from, &mut to);
        }
        from[9]
    }
    #[offload]
    fn run(mut a: Vec<u32>, mut b: Vec<u32>) -> (Vec<u32>, Vec<u32>) {
        #[offload(data)]
        for _ in 0..4 {
            a[1] = turns(&mut a, &mut b) ^ b[9];
        }
        (a, b)
    }
    stays(2, || run(noise(LEN, 4), noise(LEN, 5)));
}

#[test]
fn an_array_stays_as_a_slice() {
    #[offload]
    fn peek(a: &[u32]) -> u32 {
        a[3] ^ mix(&a[1..], a)
    }
    #[offload]
    fn run(a: &mut Array<u32>) -> u32 {
        let mut seen = 0;
        #[offload(seq)]
        for step in 0..5 {
            stir(a, step);
            stir(&mut a[10..], a_few(step));
            seen ^= peek(a);
            let (left, right) = a.split_at_mut(100);
            stir(right, left[1]);
        }
        seen
    }
    fn a_few(step: u32) -> u32 {
        step % 3
    }
    stays(1, || {
        let mut a = Array::from(noise(LEN, 6));
        (run(&mut a), a)
    });
}

#[test]
fn views_of_a_grid_stay() {
    #[offload]
    fn lift(mut a: ArrayViewMut2<u32>, by: u32) {
        for y in 0..a.nrows() {
            for x in 0..a.ncols() {
                a[[y, x]] = a[[y, x]].rotate_left(3) ^ by;
            }
        }
    }
    #[offload]
    fn line(mut a: ArrayViewMut1<u32>) {
        for x in 0..a.len() {
            a[x] ^= x as u32;
        }
    }
    #[offload]
    fn rims(a: &mut ArrayRef2<u32>, step: usize) {
        lift(a.slice_mut(s![..;2, step..]), 7);
        line(a.column_mut(step));
    }
    #[offload]
    fn run(mut a: Array2<u32>) -> Array2<u32> {
        #[offload(data)]
        for step in 0..4 {
            rims(&mut a, step);
            lift(a.view_mut(), 1);
        }
        a
    }
    stays(1, || run(Array2::from_shape_vec((256, 256), noise(LEN, 7)).unwrap()));
}

trait Stirs {
    fn blur(&mut self);
}

/// It has the name of the type's own method, calls that, and then uses the result.
impl Stirs for Pair {
    fn blur(&mut self) {
        Pair::blur(self);
        self.old[1] ^= digest(&self.old);
    }
}

impl Stirs for Vec<u32> {
    #[offload]
    fn blur(&mut self) {
        for i in 0..self.len() {
            self[i] ^= 9;
        }
    }
}

struct Checked(Vec<u32>);

impl Deref for Checked {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0[digest(&self.0) as usize % 4..]
    }
}

impl DerefMut for Checked {
    fn deref_mut(&mut self) -> &mut [u32] {
        let start = digest(&self.0) as usize % 4;
        &mut self.0[start..]
    }
}

#[test]
fn what_cannot_be_followed_sees_current_data() {
    fn around(a: &mut [u32]) {
        a[0] ^= digest(a);
        stir(a, 1);
        a[1] ^= digest(a);
    }
    fn after(by: u32, a: &mut [u32]) {
        a[2] ^= by ^ digest(a);
    }
    #[offload]
    fn twice(a: &mut [u32]) -> u32 {
        stir(a, 2);
        a[0]
    }
    #[offload]
    fn generic<T: Stirs>(it: &mut T) {
        it.blur();
    }
    #[offload]
    fn run(mut a: Vec<u32>, mut pair: Pair, mut checked: Checked) -> (Vec<u32>, Pair, Vec<u32>) {
        let pointer: fn(&mut [u32]) = around;
        #[offload(data)]
        for step in 0..3 {
            stir(&mut a, step);
            around(&mut a);
            stir(&mut a, step);
            pointer(&mut a);
            after(twice(&mut a), &mut a);
            a[3] = twice(&mut a) ^ a.iter().fold(0, |all, v| all ^ v);
            stir(&mut a, mix(&pair.old, &pair.old));
            a.blur();
            pair.blur();
            generic(&mut pair);
            pair.blur();
            Stirs::blur(&mut pair);
            stir(&mut checked.0, 3);
            stir(&mut checked, 4);
        }
        (a, pair, checked.0)
    }
    let _alone = alone();
    agree(|| run(noise(999, 8), Pair::new(), Checked(noise(999, 9))));
}

#[test]
fn a_callee_may_replace_narrow_return_and_share() {
    #[offload]
    fn replace(a: &mut Vec<u32>) {
        stir(a, 1);
        *a = noise(a.len() + 3, a[5].into());
        stir(a, 2);
    }
    #[offload]
    fn shorten(a: &mut &mut [u32]) {
        stir(a, 3);
        *a = &mut std::mem::take(a)[2..];
        stir(a, 4);
    }
    #[offload]
    fn narrow(mut a: &mut [u32]) {
        shorten(&mut a);
        a[0] ^= 1;
        stir(a, 5);
        a = &mut a[1..];
        stir(a, 6);
        a[1] ^= 1;
    }
    #[offload]
    fn tail(a: &mut [u32]) -> &mut [u32] {
        stir(a, 7);
        &mut a[4..9]
    }
    #[offload]
    fn share(a: &mut [u32]) -> u32 {
        stir(a, 8);
        let (left, right) = a.split_at_mut(100);
        std::thread::scope(|scope| {
            scope.spawn(|| left[0] ^= digest(left));
            stir(right, 9);
        });
        a[0]
    }
    #[offload]
    fn consume(mut a: Vec<u32>) -> Vec<u32> {
        stir(&mut a, 10);
        a.reverse();
        a
    }
    #[offload]
    fn nested(a: &mut [u32], depth: u32) -> u32 {
        stir(a, depth);
        if depth == 0 {
            a[1]
        } else {
            nested(&mut a[1..], nested(&mut noise(50, 1), 0) % depth) ^ a[2]
        }
    }
    #[offload]
    fn run(mut a: Vec<u32>) -> (Vec<u32>, u32) {
        let mut seen = 0;
        #[offload(data)]
        for _ in 0..2 {
            replace(&mut a);
            narrow(&mut a);
            a[3] ^= 1;
            let end = tail(&mut a);
            end[0] ^= digest(end);
            seen ^= share(&mut a);
            seen ^= nested(&mut a, 3);
            a = consume(a);
        }
        (a, seen)
    }
    let _alone = alone();
    agree(|| run(noise(999, 10)));
}

#[test]
fn a_fixed_array_is_current_behind_a_reference() {
    #[offload]
    fn ends(table: &[u32; 64], a: &mut [u32]) -> u32 {
        stir(a, 0);
        table[0] ^ table[63]
    }
    #[offload]
    fn run(mut a: Vec<u32>) -> u32 {
        let (mut table, mut seen) = ([1u32; 64], 0);
        #[offload(data)]
        for step in 0..3 {
            #[offload]
            for i in 0..64 {
                table[i] ^= a[i];
            }
            seen ^= ends(&table, &mut a);
            stir(&mut table, step);
        }
        seen ^ digest(&table)
    }
    let _alone = alone();
    agree(|| run(noise(999, 11)));
}

#[test]
fn host_code_in_the_way_draws_one_warning() {
    fn detour(a: &mut [u32]) {
        stir(a, 0);
    }
    #[offload]
    fn run(a: &mut [u32]) {
        #[offload(data)]
        for step in 0..12 {
            stir(a, step);
            detour(a);
        }
    }
    #[offload]
    fn hollow(a: &mut [u32]) {
        #[offload(data)]
        for _ in 0..2 {
            detour(a);
        }
    }
    if !modes().contains(&Mode::EmulatedGpu) {
        return;
    }
    let work = || {
        run(&mut noise(LEN, 12));
        (0..2).for_each(|_| hollow(&mut noise(99, 13)));
    };
    let Some(child) = Child::new().run(|| Mode::EmulatedGpu.run(work)) else { return };
    for words in ["the call of `detour`", "this region holds nothing"] {
        assert_eq!(child.stderr.matches(words).count(), 1, "{}", child.stderr);
    }
}
