//! A map that spends its time in `exp` and `sin`.

use bytemuck::cast_slice;
use offload::offload;
use rayon::prelude::*;

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{duplicate, noise};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

#[offload]
fn offloaded(x: &[f32], y: &mut [f32]) {
    for i in 0..y.len() {
        y[i] = x[i].exp() * x[i].sin();
    }
}

pub fn run(setup: &Setup) -> Outcome {
    let n = setup.size(10_007);
    let x = &noise::<f32>(1, n);
    let f = |x: f32| x.exp() * x.sin();
    let mut contest =
        Contest::new(setup, n, Unit::Elements, Check::exact(|i| f(x[i])).within(2e-6));
    let (fresh, set) = (|| duplicate(x), |(y, &x): (&mut f32, &f32)| *y = f(x));
    contest.enter(Peer::Offload, fresh, |y| offloaded(x, y));
    contest.enter(Peer::Serial, fresh, move |y| y.iter_mut().zip(x).for_each(set));
    contest.enter(Peer::Rayon, fresh, move |y| y.par_iter_mut().zip(x).for_each(set));
    contest.enter_native(&[Peer::OpenMp, Peer::FastMath], "exp_sin", &[cast_slice(x); 2], &[n]);
    contest.finish()
}
