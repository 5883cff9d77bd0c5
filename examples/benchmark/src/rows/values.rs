//! Loops over richer types, each beside the same loop on plain numbers.

use glam::Vec3;
use offload::{Value, View, ViewMut, offload};

use crate::check::Check;
use crate::contest::Contest;
use crate::data::{Output, noise, noise_at, scramble, tabulate};
use crate::outcome::{Outcome, Unit};
use crate::peer::Peer;
use crate::worker::Setup;

type Map<T> = fn(View<T>, ViewMut<f32>);

/// A contest of two loops that give the same number for each element.
fn maps<A: Value + Send + Sync, B: Value + Send + Sync>(
    setup: &Setup,
    (rich, make_rich): (Map<A>, fn(usize) -> A),
    (plain, make_plain): (Map<B>, fn(usize) -> B),
    expected: impl Fn(usize, usize) -> f32 + Sync,
) -> Outcome {
    let n = setup.size(10_007);
    let check = Check::exact(|i| expected(i, n));
    let mut contest = Contest::new(setup, n * (size_of::<A>() + 4), Unit::Bytes, check);
    let output = || setup.operand(&noise(0, n));
    let operands = || (output(), setup.operand(&tabulate(n, make_rich)));
    contest.enter(Peer::Offload, operands, |(out, x)| rich(x.view(), out.view_mut()));
    let operands = || (output(), setup.operand(&tabulate(n, make_plain)));
    contest.enter(Peer::IndexForm, operands, |(out, x)| plain(x.view(), out.view_mut()));
    contest.finish()
}

const AXIS: Vec3 = Vec3::new(0.48, 0.6, 0.64);

pub fn vectors(setup: &Setup) -> Outcome {
    #[offload]
    fn rich(points: View<Vec3>, mut out: ViewMut<f32>) {
        for i in 0..out.len() {
            out[i] = points[i].cross(AXIS).length();
        }
    }
    #[offload]
    fn plain(points: View<[f32; 3]>, mut out: ViewMut<f32>) {
        for i in 0..out.len() {
            let [x, y, z] = points[i];
            let (a, b, c) = (y * 0.64 - 0.6 * z, z * 0.48 - 0.64 * x, x * 0.6 - 0.48 * y);
            out[i] = (a * a + b * b + c * c).sqrt();
        }
    }
    fn point(i: usize) -> [f32; 3] {
        [1, 2, 3].map(|stream| noise_at(stream, i))
    }
    let expected = |i, _| Vec3::from(point(i)).cross(AXIS).length();
    maps(setup, (rich, |i| point(i).into()), (plain, point), expected)
}

#[derive(Clone, Copy, Value)]
enum Shape {
    Dot,
    Square(f32),
    Oblong { width: f32, height: f32 },
}

#[offload(routine)]
fn area(shape: Shape) -> f32 {
    match shape {
        Shape::Dot => 0.0,
        Shape::Square(side) => side * side,
        Shape::Oblong { width, height } => width * height,
    }
}

pub fn enums(setup: &Setup) -> Outcome {
    #[offload]
    fn rich(shapes: View<Shape>, mut out: ViewMut<f32>) {
        for i in 0..out.len() {
            out[i] = area(shapes[i]);
        }
    }
    #[offload]
    fn plain(shapes: View<(u32, f32, f32)>, mut out: ViewMut<f32>) {
        for i in 0..out.len() {
            let (kind, a, b) = shapes[i];
            out[i] = match kind {
                0 => 0.0,
                1 => a * a,
                _ => a * b,
            };
        }
    }
    fn numbers(i: usize) -> (u32, f32, f32) {
        ((scramble(i as u64) % 3) as u32, noise_at(1, i), noise_at(2, i))
    }
    fn shape(i: usize) -> Shape {
        match numbers(i) {
            (0, ..) => Shape::Dot,
            (1, side, _) => Shape::Square(side),
            (_, width, height) => Shape::Oblong { width, height },
        }
    }
    maps(setup, (rich, shape), (plain, numbers), |i, _| area(shape(i)))
}

fn number(i: usize) -> f32 {
    noise_at(1, i)
}

pub fn closure(setup: &Setup) -> Outcome {
    #[offload]
    fn apply(x: View<f32>, mut out: ViewMut<f32>, f: impl Fn(f32) -> f32) {
        for i in 0..out.len() {
            out[i] = f(x[i]);
        }
    }
    #[offload]
    fn rich(x: View<f32>, out: ViewMut<f32>) {
        let gain = std::hint::black_box(1.5);
        let amplify = #[offload(routine)]
        |x| gain * x + 1.0;
        apply(x, out, amplify);
    }
    #[offload]
    fn plain(x: View<f32>, mut out: ViewMut<f32>) {
        let gain = std::hint::black_box(1.5);
        for i in 0..out.len() {
            out[i] = gain * x[i] + 1.0;
        }
    }
    maps(setup, (rich, number), (plain, number), |i, _| 1.5 * number(i) + 1.0)
}

const WINDOW: usize = 9;

pub fn scratch(setup: &Setup) -> Outcome {
    #[offload]
    fn rich(x: View<f32>, mut out: ViewMut<f32>) {
        for i in 0..out.len() {
            let mut window: Vec<_> = (0..WINDOW).map(|k| x[(i + k).min(x.len() - 1)]).collect();
            window.sort_by(f32::total_cmp);
            out[i] = window[WINDOW / 2];
        }
    }
    #[offload]
    fn plain(x: View<f32>, mut out: ViewMut<f32>) {
        for i in 0..out.len() {
            let mut window: [_; WINDOW] = std::array::from_fn(|k| x[(i + k).min(x.len() - 1)]);
            window.sort_by(f32::total_cmp);
            out[i] = window[WINDOW / 2];
        }
    }
    maps(setup, (rich, number), (plain, number), |i, n| {
        let mut window: [_; WINDOW] = std::array::from_fn(|k| number((i + k).min(n - 1)));
        window.sort_by(f32::total_cmp);
        window[WINDOW / 2]
    })
}

/// A matrix as rows, and the same in one piece once it is asked for.
struct Rows(Vec<Vec<f32>>, std::cell::OnceCell<Vec<f32>>);

impl Output<f32> for Rows {
    fn output(&self) -> &[f32] {
        self.1.get_or_init(|| self.0.concat())
    }
}

/// Both start from the host's memory, and end there.
pub fn nested_product(setup: &Setup) -> Outcome {
    #[offload]
    fn rich(a: &[Vec<f32>], b: &[Vec<f32>], c: &mut [Vec<f32>]) {
        for i in 0..c.len() {
            for j in 0..c[i].len() {
                c[i][j] = (0..b.len()).map(|k| a[i][k] * b[k][j]).sum();
            }
        }
    }
    #[offload]
    fn plain(n: usize, a: &[f32], b: &[f32], c: &mut [f32]) {
        for i in 0..n {
            for j in 0..n {
                c[i * n + j] = (0..n).map(|k| a[i * n + k] * b[k * n + j]).sum();
            }
        }
    }
    let n = setup.size(67);
    let [a, b, c] = &[1, 2, 3].map(|stream| noise::<f32>(stream, n * n));
    let cell = |at: usize| (0..n).map(|k| a[at / n * n + k] * b[k * n + at % n]).sum();
    let mut contest = Contest::new(setup, 2 * n.pow(3), Unit::Flops, Check::exact(cell).sampled());
    let rows = |flat: &Vec<f32>| flat.chunks(n).map(<[f32]>::to_vec).collect::<Vec<_>>();
    let nested = || (Rows(rows(c), Default::default()), [a, b].map(rows));
    contest.enter(Peer::Offload, nested, |(c, [a, b])| {
        c.1.take();
        rich(a, b, &mut c.0);
    });
    contest.enter(Peer::IndexForm, || c.clone(), |c| plain(n, a, b, c));
    contest.finish()
}
