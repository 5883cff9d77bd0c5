//! glam's types, bit for bit unless a sine or the like is involved.

use ::glam::*;
use offload::offload;
use offload_tests::{agree, agree_by, assert_close, bits};

/// The numbers in a result, taken from how it prints.
fn numbers(result: impl std::fmt::Debug) -> Vec<f64> {
    let text =
        format!("{result:?}").replace("true", "1").replace("false", "0").replace("None", "NaN");
    text.split(|c| "()[]{}, :".contains(c)).filter_map(|word| word.parse().ok()).collect()
}

/// Rows of 16 numbers. In some of them `special` ones turn up.
fn inputs(special: &[f64]) -> Vec<[f64; 16]> {
    let mut random = fastrand::Rng::with_seed(3);
    let mut number = |row: usize| match random.choice(special) {
        Some(&special) if random.usize(..4) < row % 4 => special,
        _ => random.f64() * 8.0 - 4.0,
    };
    (0..400).map(|row| std::array::from_fn(|_| number(row))).collect()
}

const SPECIAL: [f64; 9] = [0.0, -0.0, 1.0, 0.5, -2.5, 1e-30, 3e9, f64::INFINITY, f64::NAN];

/// A function that evaluates a tuple on many values `a`, `b` and `c`, and numbers `t`.
macro_rules! evaluate {
    ($special:expr, $ty:ty, $lane:ty, $make:expr, |$a:ident, $b:ident, $c:ident, $t:ident| $($body:tt)*) => {{
        #[offload]
        fn run(values: &[$ty], factors: &[$lane]) -> Vec<f64> {
            let results: Vec<_> = (2..values.len())
                .map(|i| {
                    let ($a, $b, $c, $t) = (values[i], values[i - 1], values[i - 2], factors[i]);
                    $($body)*
                })
                .collect();
            numbers(results)
        }
        let rows = inputs(&$special).into_iter().map(|row| row.map(|x| x as $lane));
        let (values, factors): (Vec<_>, Vec<_>) = rows.map(|row| ($make(&row[..]), row[15])).unzip();
        move || run(&values, &factors)
    }};
}

fn exact(run: impl Fn() -> Vec<f64>) {
    assert!(agree(|| bits(&run())).len() > 400);
}

fn close(run: impl Fn() -> Vec<f64>) {
    agree_by(run, |_, plain, found| assert_close(plain, found, 1e-4));
}

macro_rules! floats {
    ($($name:ident: $ty:ident of $lane:ty;)*) => {$(
        #[test]
        fn $name() {
            exact(evaluate!(SPECIAL, $ty, $lane, $ty::from_slice, |a, b, c, t| {
                let mut d = c;
                d += a;
                d *= t;
                d[1] -= b.x;
                (
                    [a + b * t - c / b, t * -a, t / a + 1.0, a % b, d, a.min(b), a.max(b), a.abs(), a.signum(), a.copysign(b)],
                    [a.round(), a.floor(), a.ceil(), a.trunc(), a.fract(), a.fract_gl(), a.recip(), a.mul_add(b, c)],
                    [a.rem_euclid(b), a.div_euclid(b), a.clamp(-$ty::ONE, $ty::splat(2.0)), a.with_y(t), a.map(|x| x * t)],
                    [a.normalize(), a.normalize_or_zero(), a.normalize_or(b), a.project_onto(b), a.reject_from(b)],
                    [a.lerp(b, t), a.midpoint(b), a.clamp_length(1.0, 3.0), a.clamp_length_max(t), a.clamp_length_min(t)],
                    [a.reflect(b), a.refract(b, t), a.move_towards(b, t), $ty::select(a.cmplt(b) | !a.cmpne(c), a, b)],
                    [a.dot(b), a.length(), a.length_recip(), a.distance(b), a.distance_squared(b), a.min_element()],
                    [a.max_element(), a.element_sum(), a.element_product(), a.to_array()[1], a[a.min_position()]],
                    [a == b, a.is_finite(), a.is_nan(), a.is_normalized(), a.abs_diff_eq(b, t), a.cmpge(b).all(), a.cmpgt(b).any()],
                    (a.try_normalize(), a.normalize_and_length(), a.cmple(b).bitmask(), a.max_position(), a.yx()),
                    [[a, b, c].iter().sum::<$ty>(), [a, b].into_iter().product()],
                )
            }));
        }
    )*};
}

floats! {
    plane: Vec2 of f32;
    space: Vec3 of f32;
    aligned: Vec3A of f32;
    four: Vec4 of f32;
    doubles: DVec3 of f64;
}

#[test]
fn directions() {
    exact(evaluate!(SPECIAL, Vec3, f32, Vec3::from_slice, |a, b, c, t| {
        let (wide, flat) = (Vec3A::from(a), b.truncate());
        (
            (a.cross(b), wide.cross(c.into()), a.any_orthogonal_vector(), a.any_orthonormal_pair()),
            (
                flat.perp(),
                flat.perp_dot(c.xz()),
                flat.rotate(a.xy()),
                flat.extend(t).zyx(),
                a.extend(t),
                (flat.yyx(), wide.zxzy(), a.extend(t).wzyx(), wide.yzz(), c.zz()),
            ),
            (
                a.as_ivec3(),
                a.as_uvec3(),
                a.as_dvec3(),
                ::glam::vec3(t, a.z, 1.0),
                Vec3::from([t; 3]),
                <[f32; 3]>::from(b),
            ),
        )
    }));
    close(evaluate!([], Vec3, f32, Vec3::from_slice, |a, b, c, t| {
        let turn = Quat::from_axis_angle(a.normalize(), t);
        (
            (
                a.angle_between(b),
                a.exp(),
                b.abs().powf(t),
                Vec2::from_angle(t),
                c.xy().to_angle(),
                a.xy().angle_to(b.xy()),
            ),
            (
                turn,
                turn.slerp(Quat::from_scaled_axis(b), 0.3),
                Quat::from_rotation_y(t),
                Mat2::from_angle(t),
            ),
            (Mat3::from_rotation_x(t), Mat4::from_rotation_y(t), Mat3A::from_rotation_z(t)),
            (a.rotate_x(t), b.rotate_y(t), c.rotate_z(t), Mat4::from_axis_angle(c.normalize(), t)),
            [b, a, -a].map(|to| Quat::from_rotation_arc(a.normalize(), to.normalize())),
            (turn.to_axis_angle(), Quat::IDENTITY.to_scaled_axis()),
        )
    }));
}

#[test]
fn integers() {
    exact(evaluate!([40.0, -17.0], IVec3, i32, IVec3::from_slice, |a, b, c, t| {
        let (divisor, cell) = (b.abs() + 1, c.abs().as_uvec3());
        (
            [
                a * t - b,
                a / divisor,
                a % divisor,
                a.rem_euclid(divisor),
                a.div_euclid(divisor),
                a.signum(),
                a.cross(b),
            ],
            [a.clamp(IVec3::NEG_ONE, IVec3::splat(3)), a & b, a << 2, a.max(c)],
            (
                a.dot(b),
                a.distance_squared(b),
                a.max_element(),
                a == b,
                a.as_vec3(),
                cell / 2 + UVec3::X,
                (
                    a.manhattan_distance(b),
                    cell.chebyshev_distance(UVec3::splat(2)),
                    cell.saturating_sub(UVec3::ONE),
                ),
                (
                    a.wrapping_mul(IVec3::MAX).wrapping_add(b).wrapping_sub(c),
                    a.saturating_mul(IVec3::MAX).saturating_add(b),
                ),
            ),
        )
    }));
}

macro_rules! matrices {
    ($($name:ident: $ty:ident of $lane:ty, |$m:ident, $other:ident| $more:expr;)*) => {$(
        #[test]
        fn $name() {
            exact(evaluate!([0.0, -0.0, 1.0], $ty, $lane, $ty::from_cols_slice, |$m, $other, c, t| {
                (
                    [$m * $other, $m + c - $other, -$m * t, $m / t, $m.transpose(), $m.inverse(), $ty::IDENTITY * c],
                    ($m * c.x_axis, $m.row(1), $m.col(1), $m.determinant(), $m == c, $m.to_cols_array()),
                    $more,
                )
            }));
        }
    )*};
}

matrices! {
    of_mat2: Mat2 of f32, |m, other| Mat2::from_cols(m.y_axis, Mat2::from_diagonal(other.x_axis).y_axis);
    of_mat3: Mat3 of f32, |m, other| (m.transform_point2(other.x_axis.xy()), m * Vec3A::from(other.y_axis));
    of_mat3a: Mat3A of f32, |m, other| (m.transform_vector2(other.x_axis.xy()), m * Vec3::from(other.y_axis));
    of_mat4: Mat4 of f32, |m, other| {
        let point = other.x_axis.xyz();
        let placed = Mat4::from_scale_rotation_translation(point, Quat::from_vec4(other.y_axis), point);
        (m.transform_point3(point), m.transform_vector3(point), m.project_point3(point), m.transform_point3a(point.into()), placed)
    };
    of_dmat4: DMat4 of f64, |m, other| (m.transform_point3(other.x_axis.xyz()), DMat3::from_mat4(m));
}

macro_rules! quaternions {
    ($($name:ident: $ty:ident of $lane:ty, $matrix:ident;)*) => {$(
        #[test]
        fn $name() {
            exact(evaluate!([0.0, -0.0, 1.0], $ty, $lane, $ty::from_slice, |a, b, c, t| {
                (
                    [a * b, a + b - c * t, -a / t, a.conjugate(), a.inverse(), a.normalize(), a.lerp(b, t)],
                    (a * c.xyz(), a.dot(b), a.length(), a.is_normalized(), $matrix::from_quat(a)),
                )
            }));
        }
    )*};
}

quaternions! {
    of_quat: Quat of f32, Mat3;
    of_dquat: DQuat of f64, DMat3;
}

#[test]
fn affine_maps() {
    exact(evaluate!([], Affine3A, f32, Affine3A::from_cols_slice, |a, b, c, t| {
        (
            a.transform_point3(Vec3::from(b.translation) * t),
            a.transform_vector3a(c.translation),
            a.matrix3 * b.matrix3,
        )
    }));
}
