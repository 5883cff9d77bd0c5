//! The inputs of one run of a case, which follow from a seed, and its results.

use super::{Body, Token};
use fastrand::Rng;

/// Sizes around the widths of vectors, work-groups and tiles.
const SIZES: [usize; 26] = [
    1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 100, 128, 129, 255, 256, 260, 1000,
    4096, 4099,
];

pub struct Run {
    rng: Rng,
    /// One value in this many is extreme.
    rarity: u32,
    /// Sizes stay within what a simulator can run.
    small: bool,
    /// The bytes of all the arrays.
    pub bytes: usize,
    pub results: Vec<(&'static str, Vec<u64>)>,
}

pub trait Element: Copy {
    fn ordinary(rng: &mut Rng) -> Self;

    fn extreme(rng: &mut Rng) -> Self {
        Self::ordinary(rng)
    }

    /// Equal values give equal words.
    fn words(self, words: &mut Vec<u64>);
}

impl Run {
    pub fn new(seed: u64, small: bool) -> Run {
        let mut rng = Rng::with_seed(seed);
        let rarity = [4, 300, 5000][rng.usize(..3)];
        Run { rng, rarity, small, bytes: 0, results: Vec::new() }
    }

    /// At most `most`, and more often large than small.
    pub fn size(&mut self, most: usize) -> usize {
        let most = if self.small && most > 12 { most.min(4 + 3 * most.isqrt()) } else { most };
        let choices = SIZES.partition_point(|&size| size <= most);
        let size = SIZES[self.rng.usize(..choices).max(self.rng.usize(..choices))];
        if self.rng.u32(..60) == 0 { 0 } else { size }
    }

    /// A size just past a whole number of tiles.
    pub fn ragged(&mut self) -> usize {
        self.choose(if self.small { &[17, 18, 33] } else { &[33, 65, 66, 129, 129, 130, 130, 131] })
    }

    pub fn choose(&mut self, choices: &[usize]) -> usize {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn value<T: Element>(&mut self) -> T {
        let is_extreme = self.rng.u32(..self.rarity) == 0;
        if is_extreme { T::extreme(&mut self.rng) } else { T::ordinary(&mut self.rng) }
    }

    pub fn values<T: Element>(&mut self, len: usize) -> Vec<T> {
        self.bytes += len * size_of::<T>();
        (0..len).map(|_| self.value()).collect()
    }

    /// Rows that are equally long, or not.
    pub fn rows<T: Element>(&mut self, count: usize) -> Vec<Vec<T>> {
        let longest = self.size(65);
        let shortest = self.choose(&[0, longest / 2, longest, longest]);
        let lengths: Vec<_> = (0..count).map(|_| self.rng.usize(shortest..=longest)).collect();
        lengths.into_iter().map(|len| self.values(len)).collect()
    }

    /// Small whole numbers, which sum exactly in any order.
    pub fn whole<T: From<i8>>(&mut self, len: usize) -> Vec<T> {
        self.bytes += len * size_of::<T>();
        (0..len).map(|_| self.rng.i8(-8..=8).into()).collect()
    }

    /// Indices below `limit`. With `strays`, a few are not.
    pub fn indices(&mut self, len: usize, limit: usize, strays: bool) -> Vec<usize> {
        self.bytes += len * size_of::<usize>();
        let index = |_| match self.rng.usize(..=len) {
            0 if strays => limit + (self.rng.usize(..) >> self.rng.u32(1..64)),
            _ => self.rng.usize(..limit),
        };
        (0..len).map(index).collect()
    }

    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut indices: Vec<_> = (0..len).collect();
        self.rng.shuffle(&mut indices);
        indices
    }

    /// Where each of `rows` rows of uneven length starts, and where the last ends.
    pub fn offsets(&mut self, rows: usize) -> Vec<u32> {
        let (longest, mut end) = (self.choose(&[3, 12, 70]) as u32, 0);
        let next = |_| {
            end += self.rng.u32(..=longest);
            end
        };
        [0].into_iter().chain((0..rows).map(next)).collect()
    }

    pub fn keep<T: Element>(&mut self, name: &'static str, values: &[T]) {
        let mut words = Vec::new();
        values.iter().for_each(|value| value.words(&mut words));
        self.results.push((name, words));
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Element for $ty {
            fn ordinary(rng: &mut Rng) -> $ty {
                rng.i8(if <$ty>::MIN == 0 { 1 } else { -9 }..12) as $ty
            }

            fn extreme(rng: &mut Rng) -> $ty {
                let any = rng.u64(..) as $ty;
                let edges = [0, !0, <$ty>::MIN, <$ty>::MAX, <$ty>::MAX - 1, <$ty>::MAX / 2 + 1];
                let edge = edges[rng.usize(..edges.len())];
                [edge, edge, any, any >> (<$ty>::BITS / 2)][rng.usize(..4)]
            }

            fn words(self, words: &mut Vec<u64>) {
                words.push(self as u64);
            }
        }
    )*};
}
integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

macro_rules! floats {
    ($($ty:ident),*) => {$(
        impl Element for $ty {
            fn ordinary(rng: &mut Rng) -> $ty {
                if rng.u32(..4) == 0 { rng.i8(-9..9) as $ty / 2.0 } else { rng.$ty() * 20.0 - 10.0 }
            }

            fn extreme(rng: &mut Rng) -> $ty {
                let tiny = $ty::MIN_POSITIVE;
                let limit = (2.0 as $ty).powi([7, 8, 24, 31, 32, 53, 63, 64][rng.usize(..8)]);
                let edges = [0.0, $ty::NAN, $ty::INFINITY, $ty::MAX, tiny, tiny / 3.0, limit, limit.next_down()];
                rng.choice(edges).unwrap() * if rng.bool() { 1.0 } else { -1.0 }
            }

            fn words(self, words: &mut Vec<u64>) {
                words.push(if self.is_nan() { u64::MAX } else { self.to_bits().into() });
            }
        }
    )*};
}
floats!(f32, f64);

impl Element for bool {
    fn ordinary(rng: &mut Rng) -> bool {
        rng.bool()
    }

    fn words(self, words: &mut Vec<u64>) {
        words.push(self.into());
    }
}

impl<T: Element, const N: usize> Element for [T; N] {
    fn ordinary(rng: &mut Rng) -> [T; N] {
        std::array::from_fn(|_| T::ordinary(rng))
    }

    fn extreme(rng: &mut Rng) -> [T; N] {
        std::array::from_fn(|_| T::extreme(rng))
    }

    fn words(self, words: &mut Vec<u64>) {
        self.into_iter().for_each(|element| element.words(words));
    }
}

impl Element for Body {
    fn ordinary(rng: &mut Rng) -> Body {
        let (mass, spin) = (f32::ordinary(rng), Element::extreme(rng));
        Body { tag: rng.u8(..), mass, id: i64::extreme(rng), alive: rng.bool(), spin }
    }

    fn words(self, words: &mut Vec<u64>) {
        words.extend([self.tag.into(), self.id as u64, self.alive.into()]);
        self.mass.words(words);
        self.spin.words(words);
    }
}

impl<A: Element, B: Element> Element for Token<A, B> {
    fn ordinary(rng: &mut Rng) -> Self {
        match rng.u32(..4) {
            0 => Token::Blank,
            1 => Token::One(A::ordinary(rng)),
            2 => Token::One(A::extreme(rng)),
            _ => Token::Two { left: B::ordinary(rng), right: A::ordinary(rng) },
        }
    }

    fn words(self, words: &mut Vec<u64>) {
        match self {
            Token::Blank => words.push(2),
            Token::One(a) => Some(a).words(words),
            Token::Two { left, right } => {
                words.push(3);
                left.words(words);
                right.words(words);
            }
        }
    }
}

impl<A: Element, B: Element> Element for Result<A, B> {
    fn ordinary(rng: &mut Rng) -> Self {
        if rng.bool() { Ok(A::ordinary(rng)) } else { Err(B::ordinary(rng)) }
    }

    fn words(self, words: &mut Vec<u64>) {
        self.ok().words(words);
        self.err().words(words);
    }
}

impl<A: Element> Element for Option<A> {
    fn ordinary(rng: &mut Rng) -> Self {
        rng.bool().then(|| A::ordinary(rng))
    }

    fn words(self, words: &mut Vec<u64>) {
        words.push(self.is_some().into());
        self.into_iter().for_each(|a| a.words(words));
    }
}
