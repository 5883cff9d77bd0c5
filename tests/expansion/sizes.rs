//! A method of the user's that is named like a size may read and write elements.

use offload::offload;
use offload_tests::agree;

/// A region whose loop writes `$a[$index]`, which then makes `$call`, and then gives the elements.
macro_rules! after_a_loop {
    ($a:ident: $ty:ty = $first:expr, $i:ident => $index:expr, $call:expr) => {{
        #[offload]
        #[allow(unused_mut)]
        fn run(mut $a: $ty) -> (String, u32) {
            #[offload(data)]
            {
                #[offload]
                for $i in 0..40 {
                    $a[$index] += 6;
                }
                (format!("{:?}", $call), $a.iter().sum())
            }
        }
        agree(|| run($first));
    }};
}

#[test]
fn on_any_pointer_to_any_collection() {
    trait Total {
        fn len(&self) -> usize;
    }
    impl<T: AsRef<[u32]>> Total for T {
        fn len(&self) -> usize {
            self.as_ref().iter().sum::<u32>() as usize
        }
    }
    after_a_loop!(a: [u32; 40] = [1; 40], i => i, a.len());
    after_a_loop!(a: &mut [u32; 40] = &mut [1; 40], i => i, a.len());
    after_a_loop!(a: &mut [u32] = &mut [1; 40], i => i, a.len());
    after_a_loop!(a: &mut Vec<u32> = &mut vec![1; 40], i => i, a.len());
    after_a_loop!(a: Box<[u32]> = Box::new([1; 40]), i => i, a.len());
    after_a_loop!(a: &mut &mut [u32] = &mut &mut [1; 40][..], i => i, a.len());
}

#[test]
fn one_that_writes() {
    trait Picture {
        fn dim(&mut self);
        fn nrows(&self) -> u32;
    }
    impl Picture for [u32] {
        fn dim(&mut self) {
            self.iter_mut().for_each(|pixel| *pixel /= 2);
        }
        fn nrows(&self) -> u32 {
            self[0]
        }
    }
    after_a_loop!(a: Vec<u32> = vec![2; 40], i => i, a.dim());
    after_a_loop!(a: &mut [u32] = &mut [2; 40], i => i, a.dim());
    after_a_loop!(a: [u32; 40] = [2; 40], i => i, a.nrows());
}

#[test]
fn on_a_grid() {
    use ndarray::{Array1, ArrayRef1};
    trait Lamps {
        fn dim(&mut self);
        fn ncols(&self) -> u32;
    }
    impl Lamps for ArrayRef1<u32> {
        fn dim(&mut self) {
            self.mapv_inplace(|lamp| lamp / 2);
        }
        fn ncols(&self) -> u32 {
            self[0]
        }
    }
    after_a_loop!(a: &mut ArrayRef1<u32> = &mut Array1::ones(40), i => i, a.dim());
    after_a_loop!(a: Array1<u32> = Array1::ones(40), i => i, a.ncols());
}

#[test]
fn one_that_takes_the_collection() {
    trait Drained {
        fn len(self) -> u32;
    }
    impl Drained for Vec<u32> {
        fn len(self) -> u32 {
            self.into_iter().sum()
        }
    }
    #[offload]
    fn run(mut a: Vec<u32>) -> u32 {
        #[offload(data)]
        {
            #[offload]
            for i in 0..40 {
                a[i] += 6;
            }
            a.len()
        }
    }
    agree(|| run(vec![1; 40]));
}

#[test]
fn between_the_steps_of_a_time_block() {
    trait Peek {
        fn shape(&self) -> u32;
    }
    impl Peek for Vec<u32> {
        fn shape(&self) -> u32 {
            self[20]
        }
    }
    #[offload]
    fn run(mut a: Vec<u32>) -> Vec<u32> {
        let mut b = a.clone();
        #[offload(data, time_block(4))]
        for _ in 0..8 {
            let drift = a.shape();
            #[offload]
            for i in 1..39 {
                b[i] = (a[i - 1] ^ a[i + 1]).wrapping_add(drift);
            }
            std::mem::swap(&mut a, &mut b);
        }
        a
    }
    agree(|| run(vec![1; 40]));
}

#[test]
fn in_a_loop_it_is_a_routine() {
    #[offload(routine)]
    trait Steps {
        fn len(&self) -> usize;
    }
    #[offload(routine)]
    impl Steps for [usize; 2] {
        fn len(&self) -> usize {
            self[0] + self[1]
        }
    }
    #[offload]
    fn run(mut moves: [[usize; 2]; 40]) -> [[usize; 2]; 40] {
        for each in &mut moves {
            each[0] = each.len();
        }
        moves
    }
    assert_eq!(agree(|| run([[3, 4]; 40])), [[7, 4]; 40]);
}
