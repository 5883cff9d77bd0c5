//! Lengths, angles and directions of vectors.

use super::build::without_assertions;
use super::vector::{Floats, Real, Vector, dot, is_wide, lanewise, length_squared};
use crate::describe::foreign::{methods, regroup};
use crate::offload;
use glam::{DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec3, Vec2, Vec3, Vec3A, Vec4};
use num_traits::Float;
use std::ops::Neg;

pub trait Turns: Vector<Lane: Neg<Output = <Self as Vector>::Lane>> {}
impl<T: Vector<Lane: Neg<Output = <T as Vector>::Lane>>> Turns for T {}

methods! {
    Spatial<T: Vector> for [Vec3 Vec3A DVec3 IVec3 UVec3] {
        by [cross(_)]
    }
    Planar<T: Turns> for [Vec2 DVec2 IVec2] {
        by [perp() perp_dot(_) rotate(_)]
    }
    Apart<T: Vector> for [Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4 IVec2 IVec3 IVec4] {
        by [distance_squared(_)]
    }
    Measured<T: Floats> for [Vec2 Vec3 Vec3A Vec4 DVec2 DVec3 DVec4] {
        by [
            length() length_recip() distance(_) normalize() try_normalize() normalize_or(_)
            normalize_or_zero() normalize_and_length() is_normalized() project_onto(_) reject_from(_)
            project_onto_normalized(_) reject_from_normalized(_) lerp(_ _) midpoint(_) abs_diff_eq(_ _)
            clamp_length(_ _) clamp_length_max(_) clamp_length_min(_) reflect(_) refract(_ _)
        ]
        at [move_towards(_ _)]
    }
    Angled<T: Floats> for [Vec2 DVec2] {
        new [from_angle(_)]
        by [to_angle() angle_to(_)]
    }
    Oriented<T: Floats> for [Vec3 Vec3A DVec3] {
        by [angle_between(_) rotate_x(_) = around[0] rotate_y(_) = around[1] rotate_z(_) = around[2]]
        at [any_orthogonal_vector() any_orthonormal_vector() any_orthonormal_pair()]
    }
}

#[offload(routine)]
pub(super) fn real<T: Real>(number: f64) -> T {
    regroup(number)
}

#[offload(routine)]
pub(super) fn cross<T: Vector>(a: T, b: T) -> T {
    lanewise(|k| {
        let (i, j) = ((k + 1) % 3, (k + 2) % 3);
        a[i] * b[j] - b[i] * a[j]
    })
}

#[offload(routine)]
fn perp<T: Turns>(v: T) -> T {
    regroup((-v[1], v[0]))
}

#[offload(routine)]
pub(super) fn perp_dot<T: Vector>(a: T, b: T) -> T::Lane {
    a[0] * b[1] - a[1] * b[0]
}

#[offload(routine)]
fn rotate<T: Vector>(a: T, b: T) -> T {
    regroup((a[0] * b[0] - a[1] * b[1], a[1] * b[0] + a[0] * b[1]))
}

#[offload(routine)]
fn distance_squared<T: Vector>(a: T, b: T) -> T::Lane {
    length_squared(a - b)
}

#[offload(routine)]
pub(super) fn length<T: Floats>(v: T) -> T::Lane {
    length_squared(v).sqrt()
}

#[offload(routine)]
pub(super) fn length_recip<T: Floats>(v: T) -> T::Lane {
    length(v).recip()
}

#[offload(routine)]
fn distance<T: Floats>(a: T, b: T) -> T::Lane {
    length(a - b)
}

#[offload(routine)]
pub(super) fn normalize<T: Floats>(v: T) -> T {
    without_assertions();
    if is_wide(v) { v / length(v) } else { v * length_recip(v) }
}

#[offload(routine)]
fn try_normalize<T: Floats>(v: T) -> Option<T> {
    let scale = length_recip(v);
    (scale.is_finite() & (scale > real(0.0))).then_some(v * scale)
}

#[offload(routine)]
fn normalize_or<T: Floats>(v: T, otherwise: T) -> T {
    try_normalize(v).unwrap_or(otherwise)
}

#[offload(routine)]
fn normalize_or_zero<T: Floats>(v: T) -> T {
    normalize_or(v, T::ZERO)
}

#[offload(routine)]
fn normalize_and_length<T: Floats>(v: T) -> (T, T::Lane) {
    let (along_x, length): (T, _) = (regroup([1, 0, 0, 0]), length(v));
    try_normalize(v).map_or((along_x, real(0.0)), |unit| (unit, length))
}

#[offload(routine)]
pub(super) fn is_normalized<T: Floats>(v: T) -> bool {
    (length_squared(v) - real(1.0)).abs() <= real(2e-4)
}

#[offload(routine)]
fn project_onto_normalized<T: Floats>(v: T, axis: T) -> T {
    without_assertions();
    axis * dot(v, axis)
}

#[offload(routine)]
fn project_onto<T: Floats>(v: T, axis: T) -> T {
    project_onto_normalized(v, axis) * length_squared(axis).recip()
}

#[offload(routine)]
fn reject_from_normalized<T: Floats>(v: T, axis: T) -> T {
    v - project_onto_normalized(v, axis)
}

#[offload(routine)]
fn reject_from<T: Floats>(v: T, axis: T) -> T {
    v - project_onto(v, axis)
}

#[offload(routine)]
pub(super) fn lerp<T: Floats>(from: T, to: T, share: T::Lane) -> T {
    let all: T::Lane = real(1.0);
    from * (all - share) + to * share
}

#[offload(routine)]
fn midpoint<T: Floats>(a: T, b: T) -> T {
    let half: T::Lane = real(0.5);
    (a + b) * half
}

#[offload(routine)]
fn move_towards<T: Floats>(from: T, to: T, step: T::Lane) -> T {
    let gap = length(to - from);
    if (gap <= step) | (gap <= real(1e-4)) { to } else { from + (to - from) / gap * step }
}

#[offload(routine)]
pub(super) fn abs_diff_eq<T: Floats>(a: T, b: T, most: T::Lane) -> bool {
    (0..T::N).fold(true, |all, k| all & ((a[k] - b[k]).abs() <= most))
}

#[offload(routine)]
fn clamp_length_max<T: Floats>(v: T, most: T::Lane) -> T {
    without_assertions();
    if length_squared(v) > most * most { v / length(v) * most } else { v }
}

#[offload(routine)]
fn clamp_length_min<T: Floats>(v: T, least: T::Lane) -> T {
    without_assertions();
    if length_squared(v) < least * least { v / length(v) * least } else { v }
}

#[offload(routine)]
fn clamp_length<T: Floats>(v: T, least: T::Lane, most: T::Lane) -> T {
    if length_squared(v) < least * least {
        clamp_length_min(v, least)
    } else {
        clamp_length_max(v, most)
    }
}

#[offload(routine)]
fn reflect<T: Floats>(v: T, normal: T) -> T {
    without_assertions();
    v - normal * (dot(v, normal) * real(2.0))
}

#[offload(routine)]
fn refract<T: Floats>(v: T, normal: T, ratio: T::Lane) -> T {
    without_assertions();
    let (cosine, one): (_, T::Lane) = (dot(normal, v), real(1.0));
    let square = one - ratio * ratio * (one - cosine * cosine);
    if square >= real(0.0) {
        v * ratio - normal * (ratio * cosine + square.sqrt())
    } else {
        T::ZERO
    }
}

#[offload(routine)]
fn from_angle<T: Floats>(angle: T::Lane) -> T {
    regroup((angle.cos(), angle.sin()))
}

#[offload(routine)]
fn around<T: Floats, const AXIS: usize>(mut v: T, angle: T::Lane) -> T {
    let ((sine, cosine), i, j) = (angle.sin_cos(), (AXIS + 1) % 3, (AXIS + 2) % 3);
    (v[i], v[j]) = (v[i] * cosine - v[j] * sine, v[i] * sine + v[j] * cosine);
    v
}

#[offload(routine)]
fn to_angle<T: Floats>(v: T) -> T::Lane {
    v[1].atan2(v[0])
}

/// The coefficients, highest first, with which `glam` takes the arc cosine of an `f32`.
const ARC_COSINE: [f32; 8] = [
    -0.001_262_491_1,
    0.006_670_09,
    -0.017_088_126,
    0.030_891_88,
    -0.050_174_303,
    0.088_978_99,
    -0.214_598_8,
    std::f32::consts::FRAC_PI_2.next_down(),
];

#[offload(routine)]
pub(super) fn arc_cosine<T: Real>(cosine: T) -> T {
    if const { size_of::<T>() == size_of::<f64>() } {
        let cosine: f64 = regroup(cosine);
        return real(cosine.clamp(-1.0, 1.0).acos());
    }
    let cosine: f32 = regroup(cosine);
    let (size, rest) = (cosine.abs(), 1.0 - cosine.abs());
    let series = (1..8).fold(ARC_COSINE[0], |sum, k| sum * size + ARC_COSINE[k]);
    let angle = series * if rest < 0.0 { 0.0 } else { rest }.sqrt();
    regroup(if cosine >= 0.0 { angle } else { std::f32::consts::PI - angle })
}

#[offload(routine)]
fn angle_between<T: Floats>(a: T, b: T) -> T::Lane {
    arc_cosine(dot(a, b) / (length_squared(a) * length_squared(b)).sqrt())
}

#[offload(routine)]
fn angle_to<T: Floats>(a: T, b: T) -> T::Lane {
    angle_between(a, b) * perp_dot(a, b).signum()
}

#[offload(routine)]
fn any_orthogonal_vector<T: Floats>(v: T) -> T {
    if v[0].abs() > v[1].abs() { regroup((-v[2], 0, v[0])) } else { regroup((0, v[2], -v[1])) }
}

#[offload(routine)]
pub(super) fn any_orthonormal_vector<T: Floats>(v: T) -> T {
    any_orthonormal_pair(v).1
}

#[offload(routine)]
fn any_orthonormal_pair<T: Floats>(v: T) -> (T, T) {
    without_assertions();
    let (x, y, side, one): (_, _, _, T::Lane) = (v[0], v[1], v[2].signum(), real(1.0));
    let scale = -one / (side + v[2]);
    let mixed = x * y * scale;
    (
        regroup((one + side * x * x * scale, side * mixed, -side * x)),
        regroup((mixed, side + y * y * scale, -y)),
    )
}
