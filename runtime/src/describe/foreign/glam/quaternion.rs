//! Quaternions, which the routines take apart as vectors of four.

use super::build::without_assertions;
use super::geometry::{self, arc_cosine, cross, real};
use super::vector::{self, Floats, Vector, is_wide};
use super::{LANES, TIMES, consecutive, other};
use crate::describe::foreign::{Nature, methods, overloads, regroup};
use crate::describe::shape::shapes;
use crate::describe::value::values;
use crate::{Value, offload};
use glam::{DQuat, DVec3, DVec4, Quat, Vec3, Vec3A, Vec4};
use num_traits::Float;
use offload_compiler::types::Operand;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

pub trait Quaternion: Value {
    type Four: Floats;
    type Three: Floats<Lane = Lane<Self>>;
}

type Lane<T> = <<T as Quaternion>::Four as Vector>::Lane;

macro_rules! quaternions {
    ($($quaternion:ident $lane:ident $four:ident $three:ident [$($vector:ident)*];)*) => {$(
        impl Quaternion for $quaternion {
            type Four = $four;
            type Three = $three;
        }
        shapes! {
            [] $quaternion => consecutive::<Self, $lane>(Nature::Lanes, &LANES, overloads! {
                TIMES, Operand::Own => mul_quat<$quaternion>;
                $(TIMES, other::<$vector>() => turn<$quaternion, $vector>;)*
            });
        }
        values! { [] $quaternion; }
    )*};
}

quaternions! {
    Quat f32 Vec4 Vec3 [Vec3 Vec3A];
    DQuat f64 DVec4 DVec3 [DVec3];
}

methods! {
    Quaternions<T: Quaternion> for [Quat DQuat] {
        make [from_xyzw(_ _ _ _) from_array(_) from_vec4(_)]
        at_cast [to_array()]
        cast [xyz() as_quat() as_dquat()]
        new [
            from_axis_angle(_ _) from_scaled_axis(_) from_rotation_arc(_ _) from_rotation_x(_) = around[0]
            from_rotation_y(_) = around[1] from_rotation_z(_) = around[2]
        ]
        by [
            conjugate() inverse() dot(_) length() length_squared() length_recip() normalize() is_finite()
            is_nan() is_normalized() abs_diff_eq(_ _) angle_between(_) lerp(_ _) slerp(_ _) mul_quat(_)
            to_axis_angle() to_scaled_axis()
        ]
        to [mul_vec3(_) = turn mul_vec3a(_) = turn]
    }
}

#[offload(routine)]
pub(super) fn lanes<T: Quaternion>(q: T) -> T::Four {
    regroup(q)
}

#[offload(routine)]
fn from_axis_angle<T: Quaternion>(axis: T::Three, angle: Lane<T>) -> T {
    without_assertions();
    let half = angle * real(0.5);
    regroup((axis * half.sin(), half.cos()))
}

#[offload(routine)]
fn from_scaled_axis<T: Quaternion>(axis: T::Three) -> T {
    let angle = geometry::length(axis);
    if angle == real(0.0) { regroup([0, 0, 0, 1]) } else { from_axis_angle(axis / angle, angle) }
}

#[offload(routine)]
fn from_rotation_arc<T: Quaternion>(from: T::Three, to: T::Three) -> T {
    let (cosine, one): (_, Lane<T>) = (vector::dot(from, to), real(1.0));
    let nearly = one - <Lane<T> as num_traits::Float>::epsilon() * real(2.0);
    if cosine > nearly {
        regroup([0, 0, 0, 1])
    } else if cosine < -nearly {
        from_axis_angle(geometry::any_orthonormal_vector(from), real(std::f64::consts::PI))
    } else {
        normalize(regroup((cross(from, to), one + cosine)))
    }
}

#[offload(routine)]
fn to_axis_angle<T: Quaternion>(q: T) -> (T::Three, Lane<T>) {
    let axis: T::Three = regroup(q);
    let size = geometry::length(axis);
    match size >= real(1e-8) {
        true => (axis / size, size.atan2(lanes(q)[3]) * real(2.0)),
        false => (regroup([1, 0, 0]), real(0.0)),
    }
}

#[offload(routine)]
fn to_scaled_axis<T: Quaternion>(q: T) -> T::Three {
    let (axis, angle) = to_axis_angle(q);
    axis * angle
}

#[offload(routine)]
fn around<T: Quaternion, const AXIS: usize>(angle: Lane<T>) -> T {
    let (mut lanes, half): (T::Four, _) = (regroup([0; 4]), angle * real(0.5));
    (lanes[AXIS], lanes[3]) = (half.sin(), half.cos());
    regroup(lanes)
}

#[offload(routine)]
fn conjugate<T: Quaternion>(q: T) -> T {
    let q = lanes(q);
    regroup((-q[0], -q[1], -q[2], q[3]))
}

#[offload(routine)]
fn inverse<T: Quaternion>(q: T) -> T {
    without_assertions();
    conjugate(q)
}

#[offload(routine)]
fn dot<T: Quaternion>(a: T, b: T) -> Lane<T> {
    vector::dot(lanes(a), lanes(b))
}

macro_rules! as_vectors {
    ($($module:ident::$name:ident -> $result:ty;)*) => {$(
        #[offload(routine)]
        fn $name<T: Quaternion>(q: T) -> $result {
            regroup($module::$name(lanes(q)))
        }
    )*};
}
as_vectors! {
    geometry::length -> Lane<T>;
    vector::length_squared -> Lane<T>;
    geometry::length_recip -> Lane<T>;
    geometry::normalize -> T;
    vector::is_finite -> bool;
    vector::is_nan -> bool;
    geometry::is_normalized -> bool;
}

#[offload(routine)]
fn abs_diff_eq<T: Quaternion>(a: T, b: T, most: Lane<T>) -> bool {
    geometry::abs_diff_eq(lanes(a), lanes(b), most)
}

#[offload(routine)]
fn angle_between<T: Quaternion>(a: T, b: T) -> Lane<T> {
    without_assertions();
    arc_cosine(dot(a, b).abs()) * real(2.0)
}

#[offload(routine)]
fn lerp<T: Quaternion>(from: T, to: T, share: Lane<T>) -> T {
    let (cosine, to) = (dot(from, to), lanes(to));
    let is_near = if is_wide(to) { cosine.is_sign_positive() } else { cosine >= real(0.0) };
    regroup(geometry::normalize(geometry::lerp(lanes(from), if is_near { to } else { -to }, share)))
}

/// The coefficients, highest first, with which `glam` takes a sine with SSE2.
const SINE: [f32; 6] =
    [-2.388_985_9e-8, 2.752_556_2e-6, -0.000_198_408_74, 0.008_333_331, -0.166_666_67, 1.0];

#[offload(routine)]
fn wide_sine(angle: f32) -> f32 {
    let angle = angle - TAU * ((angle * 0.159_154_94).round_ties_even() + 0.0);
    let near = if angle.abs() <= FRAC_PI_2 { angle } else { PI.copysign(angle) - angle };
    (1..6).fold(SINE[0], |sum, k| sum * (near * near) + SINE[k]) * near
}

#[offload(routine)]
fn slerp<T: Quaternion>(from: T, to: T, share: Lane<T>) -> T {
    let (cosine, from, one): (_, _, Lane<T>) = (dot(from, to), lanes(from), real(1.0));
    let to = if cosine < real(0.0) { -lanes(to) } else { lanes(to) };
    if cosine.abs() > one - <Lane<T> as num_traits::Float>::epsilon() {
        return regroup(geometry::normalize(geometry::lerp(from, to, share)));
    }
    let sine = |angle: Lane<T>| -> Lane<T> {
        if is_wide(to) { regroup(wide_sine(regroup(angle))) } else { angle.sin() }
    };
    let angle = arc_cosine(cosine.abs());
    let blend = from * sine(angle * (one - share)) + to * sine(angle * share);
    regroup(if is_wide(to) { blend / sine(angle) } else { blend * sine(angle).recip() })
}

#[offload(routine)]
fn mul_quat<T: Quaternion>(a: T, b: T) -> T {
    let (a, b) = (lanes(a), lanes(b));
    let (x, y, z, w) = (b[0], b[1], b[2], b[3]);
    let [i, j, k]: [T::Four; 3] =
        [regroup((w, -z, y, -x)), regroup((z, w, -x, -y)), regroup((-y, x, w, -z))];
    let first = b * a[3] + i * a[0];
    regroup(if is_wide(a) { first + (j * a[1] + k * a[2]) } else { first + j * a[1] + k * a[2] })
}

#[offload(routine)]
fn turn<T: Quaternion, R: Value>(q: T, vector: R) -> R {
    without_assertions();
    // Other processors' vectors may round otherwise.
    is_wide(lanes(q));
    let (axis, v, w): (T::Three, T::Three, _) = (regroup(q), regroup(vector), lanes(q)[3]);
    let along =
        v * (w * w - vector::length_squared(axis)) + axis * (vector::dot(v, axis) * real(2.0));
    regroup(along + cross(axis, v) * (w * real(2.0)))
}
