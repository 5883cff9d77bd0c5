//! Random numbers that do not depend on where a loop runs, or in which order.

use crate::{Value, offload};

/// A stream of random numbers, with the same bits on the host and on every device.
///
/// It is Philox 4×32-10, which counts instead of stirring a state. So a stream costs nothing to
/// start, and each iteration can have its own. It is not for cryptography.
///
/// ```
/// use offload::{Random, offload};
///
/// #[offload]
/// fn hits(throws: u64) -> usize {
///     (0..throws)
///         .map(|throw| Random::new(2024, throw))
///         .map(|mut random| random.uniform_f64().powi(2) + random.uniform_f64().powi(2))
///         .filter(|&square| square < 1.0)
///         .count()
/// }
///
/// assert!((4.0 * hits(100_000) as f64 / 1e5 - std::f64::consts::PI).abs() < 0.02);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub struct Random {
    seed: u64,
    stream: u64,
    /// The number of the next block.
    block: u64,
    /// The last block's words that are not used yet come first.
    words: [u32; 4],
    left: u32,
}

#[offload(routine)]
fn philox(mut counter: [u32; 4], mut key: [u32; 2]) -> [u32; 4] {
    for _ in 0..10 {
        let first = 0xd251_1f53u64.wrapping_mul(counter[0] as u64);
        let second = 0xcd9e_8d57u64.wrapping_mul(counter[2] as u64);
        let mixed = [(second >> 32) as u32 ^ counter[1], (first >> 32) as u32 ^ counter[3]];
        counter = [mixed[0] ^ key[0], second as u32, mixed[1] ^ key[1], first as u32];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    counter
}

/// The natural logarithm of a positive, normal number. A device's own would differ in its last bits.
#[offload(routine)]
fn logarithm(x: f64) -> f64 {
    // `x` is `2^power * near`, with `near` between the root of a half and that of two.
    let power =
        (x.to_bits() as i64).wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits() as i64) >> 52;
    let near = f64::from_bits(x.to_bits().wrapping_sub((power << 52) as u64));
    let ratio = (near - 1.0) / (near + 1.0);
    let inverses = const {
        [
            1.0 / 21.0,
            1.0 / 19.0,
            1.0 / 17.0,
            1.0 / 15.0,
            1.0 / 13.0,
            1.0 / 11.0,
            1.0 / 9.0,
            1.0 / 7.0,
            0.2,
            1.0 / 3.0,
            1.0,
        ]
    };
    let series = inverses.iter().fold(0.0, |sum, inverse| sum * (ratio * ratio) + inverse);
    power as f64 * std::f64::consts::LN_2 + 2.0 * ratio * series
}

#[offload(routine)]
impl Random {
    /// The start of one of a seed's 2^64 streams, which are independent of each other.
    ///
    /// ```
    /// use offload::Random;
    /// assert_ne!(Random::new(1, 0).next_u32(), Random::new(1, 1).next_u32());
    /// ```
    #[inline]
    pub fn new(seed: u64, stream: u64) -> Random {
        Random { seed, stream, block: 0, words: [0; 4], left: 0 }
    }

    /// The next 32 bits.
    ///
    /// ```
    /// assert_eq!(offload::Random::new(0, 0).next_u32(), 0x6627_e8d5);
    /// ```
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.left == 0 {
            let Random { seed, stream, block, .. } = *self;
            let counter =
                [block as u32, (block >> 32) as u32, stream as u32, (stream >> 32) as u32];
            self.words = philox(counter, [seed as u32, (seed >> 32) as u32]);
            (self.block, self.left) = (block.wrapping_add(1), 4);
        }
        let [next, second, third, fourth] = self.words;
        (self.words, self.left) = ([second, third, fourth, 0], self.left.wrapping_sub(1));
        next
    }

    /// The next 64 bits, the low half first.
    ///
    /// ```
    /// assert_eq!(offload::Random::new(0, 0).next_u64(), 0xe169_c58d_6627_e8d5);
    /// ```
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        let low = self.next_u32() as u64;
        (self.next_u32() as u64) << 32 | low
    }

    /// A multiple of 2^-24 in `0.0..1.0`.
    ///
    /// ```
    /// assert!((0.0..1.0).contains(&offload::Random::new(7, 0).uniform_f32()));
    /// ```
    #[inline]
    pub fn uniform_f32(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 * (f32::EPSILON / 2.0)
    }

    /// A multiple of 2^-53 in `0.0..1.0`.
    ///
    /// ```
    /// assert!((0.0..1.0).contains(&offload::Random::new(7, 0).uniform_f64()));
    /// ```
    #[inline]
    pub fn uniform_f64(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 * (f64::EPSILON / 2.0)
    }

    /// A normally distributed number, with mean 0 and variance 1, by Marsaglia's polar method.
    ///
    /// ```
    /// let mut random = offload::Random::new(7, 0);
    /// let variance = (0..10_000).map(|_| random.normal_f64().powi(2)).sum::<f64>() / 1e4;
    /// assert!((variance - 1.0).abs() < 0.05);
    /// ```
    #[inline]
    pub fn normal_f64(&mut self) -> f64 {
        loop {
            let (x, y) = (2.0 * self.uniform_f64() - 1.0, 2.0 * self.uniform_f64() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return x * (-2.0 * logarithm(square) / square).sqrt();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn philox_gives_its_published_answers() {
        assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
        assert_eq!(philox([!0; 4], [!0; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
        assert_eq!(
            philox(
                [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
                [0xa409_3822, 0x299f_31d0]
            ),
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
        );
    }

    #[test]
    fn the_logarithm_is_within_a_few_units_in_the_last_place() {
        let mut random = Random::new(1, 2);
        for power in 1..2000 {
            let x = random.uniform_f64().powi(power % 9 + 1);
            assert!((logarithm(x) / x.ln() - 1.0).abs() < 4.0 * f64::EPSILON, "{x}");
        }
    }
}
