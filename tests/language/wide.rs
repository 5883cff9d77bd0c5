//! Integers of 128 bits, characters and the ASCII methods.

use crate::pairs;
use offload::offload;
use offload_tests::{agree, same_panic};

macro_rules! wide {
    ($name:ident, $ty:ty) => {
        #[test]
        fn $name() {
            #[offload]
            fn run(
                pairs: &[($ty, $ty)],
            ) -> Vec<([$ty; 10], [Option<$ty>; 5], [u64; 6], [bool; 2])> {
                pairs
                    .iter()
                    .map(|&(a, b)| {
                        let by = b as u32 % 128;
                        (
                            [
                                a.wrapping_add(b),
                                a.wrapping_sub(b),
                                a.wrapping_mul(b),
                                a << by,
                                a >> by,
                                !a ^ (a & b | 5),
                                a.max(b),
                                a.saturating_add(b),
                                a as i8 as $ty,
                                (a as u64 as $ty).wrapping_mul(b as u64 as $ty)
                                    % 0xffff_ffff_0000_0001,
                            ],
                            [
                                a.checked_add(b),
                                a.checked_sub(b),
                                a.checked_mul(b),
                                a.checked_div(b),
                                a.checked_rem(b),
                            ],
                            [
                                a as u64,
                                a.count_ones() as u64,
                                a.leading_zeros() as u64,
                                a.trailing_zeros() as u64,
                                (a as f64).to_bits(),
                                (a as f32).to_bits() as u64,
                            ],
                            [a < b, u64::try_from(a).is_ok()],
                        )
                    })
                    .collect()
            }
            #[offload]
            fn quotients(pairs: &[($ty, $ty)]) -> Vec<$ty> {
                pairs.iter().map(|&(a, b)| a / b).collect()
            }
            let mut values = vec![
                0,
                1,
                3,
                !0,
                !6,
                <$ty>::MAX,
                <$ty>::MIN,
                1 << 64,
                (1 << 64) - 1,
                (1 << 100) + (1 << 47) + 1,
            ];
            let mut random = fastrand::Rng::with_seed(1);
            values.extend((0..16).map(|k| random.u128(..) as $ty >> (8 * k)));
            agree(|| run(&pairs(&values)));
            same_panic(|| quotients(&pairs(&values)));
        }
    };
}

wide!(unsigned, u128);
wide!(signed, i128);

#[test]
fn characters() {
    #[offload]
    fn run(codes: &[u32], mark: char) -> Vec<(Option<char>, u8, [bool; 6], Option<u32>)> {
        codes
            .iter()
            .map(|&code| {
                let (byte, letter) = (code as u8, char::from_u32(code));
                let shown = letter.unwrap_or(mark);
                let tests = [
                    byte.is_ascii_alphanumeric(),
                    byte.is_ascii_punctuation(),
                    shown.is_ascii_whitespace(),
                    matches!(shown, 'a'..='f' | 'é'),
                    shown.eq_ignore_ascii_case(&(byte as char)),
                    b"ACGT".contains(&byte),
                ];
                (
                    letter.map(|c| c.to_ascii_uppercase()),
                    byte.to_ascii_lowercase(),
                    tests,
                    shown.to_digit(16),
                )
            })
            .collect()
    }
    let codes: Vec<_> = (0..400).chain([0xd7ff, 0xd800, 0xdfff, 0x10ffff, 0x110000]).collect();
    agree(|| run(&codes, '?'));
}
