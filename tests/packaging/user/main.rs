#![forbid(unsafe_code)]
#![deny(warnings)]

use library::offload;
use user2021::{odd, Count};

macro_rules! totals {
    ($name:ident, $ty:ty) => {
        #[offload]
        fn $name(legs: &mut [$ty]) -> $ty {
            let mut total = 0;
            #[offload(data, copy(legs))]
            {
                #[offload(reduction(+: total))]
                for i in 0..legs.len() {
                    legs[i] = Count::new(odd(&i)).legs();
                    total += legs[i];
                }
            }
            total
        }
    };
}
totals!(count, u32);

fn main() {
    let mut legs = [0; 3];
    let total = count(&mut legs);
    println!("{legs:?} {total}");
}
