//! Matrices and affine maps, which the routines take apart as arrays of columns.

use super::build::without_assertions;
use super::geometry::{cross, perp_dot, real};
use super::vector::{self, Floats, Vector, dot, lanewise};
use super::{Ring, Row, TIMES, consecutive, other, totals};
use crate::describe::foreign::{Nature, give_up, methods, number, overloads, regroup, shape};
use crate::describe::shape::{field, shapes};
use crate::describe::value::values;
use crate::{Value, offload};
use glam::{Affine2, Affine3A, DAffine2, DAffine3, DMat2, DMat3, DMat4, DVec2, DVec3, DVec4};
use glam::{Mat2, Mat3, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4};
use num_traits::Float;
use offload_compiler::syntax::{Arithmetic, Operator};
use offload_compiler::types::Operand;
use std::mem::offset_of;

pub trait Matrix: Value {
    type Column: Floats;
    type Columns: Row<Self::Column>;
    /// The number of columns.
    const N: usize;
}

type Lane<T> = <<T as Matrix>::Column as Vector>::Lane;

const AXES: [&str; 4] = ["x_axis", "y_axis", "z_axis", "w_axis"];

macro_rules! columns {
    ($matrix:ident [$column:ident; $columns:literal] $shape:expr) => {
        impl Matrix for $matrix {
            type Column = $column;
            type Columns = [$column; $columns];
            const N: usize = $columns;
        }
        shapes! { [] $matrix => $shape; }
        values! { [] $matrix; }
    };
}

macro_rules! matrices {
    ($($matrix:ident [$column:ident; $columns:literal] $($vector:ident)*;)*) => {$(
        impl Ring for $matrix {
            const ZERO: Self = Self::ZERO;
            const ONE: Self = Self::IDENTITY;
        }
        columns!($matrix [$column; $columns] {
            let operators = overloads! {
                TIMES, Operand::Own => times<$matrix>;
                $(TIMES, other::<$vector>() => apply<$matrix, $vector>;)*
                Operator::Binary(Arithmetic::Div), number::<Lane<Self>>(Operand::Before) => number_over<$matrix>;
            };
            consecutive::<Self, $column>(Nature::Lanes, &AXES[..$columns], [totals::<Self>(), operators].concat())
        });
    )*};
}

matrices! {
    Mat2 [Vec2; 2] Vec2;
    Mat3 [Vec3; 3] Vec3 Vec3A;
    Mat3A [Vec3A; 3] Vec3 Vec3A;
    Mat4 [Vec4; 4] Vec4;
    DMat2 [DVec2; 2] DVec2;
    DMat3 [DVec3; 3] DVec3;
    DMat4 [DVec4; 4] DVec4;
}

macro_rules! affine {
    ($($map:ident [$column:ident; $columns:literal] $field:ident: $matrix:ident;)*) => {$(
        columns!($map [$column; $columns] {
            let linear = field::<$matrix>(stringify!($field), offset_of!(Self, $field));
            shape::<Self>(Nature::Record, vec![linear, field::<$column>("translation", offset_of!(Self, translation))], Vec::new())
        });
    )*};
}

affine! {
    Affine2 [Vec2; 3] matrix2: Mat2;
    Affine3A [Vec3A; 4] matrix3: Mat3A;
    DAffine2 [DVec2; 3] matrix2: DMat2;
    DAffine3 [DVec3; 4] matrix3: DMat3;
}

methods! {
    Square<T: Matrix> for [Mat2 Mat3 Mat3A Mat4 DMat2 DMat3 DMat4] {
        make [from_cols_array(_) from_cols_array_2d(_)]
        at_cast [to_cols_array() to_cols_array_2d()]
        new [from_diagonal(_)]
        at [col(_) row(_) transpose() determinant() inverse() mul_scalar(_) div_scalar(_) is_finite() is_nan()]
    }
    Two<T: Matrix> for [Mat2 DMat2] {
        make [from_cols(_ _)]
        at_cast [as_mat2() as_dmat2()]
        new [from_angle(_)]
        at [mul_mat2(_) = times]
        at_to [mul_vec2(_) = apply]
    }
    Three<T: Matrix> for [Mat3 Mat3A DMat3] {
        make [from_cols(_ _ _)]
        at_cast [as_mat3() as_dmat3()]
        new [from_mat4(_)]
        at [mul_mat3(_) = times]
        at_to [mul_vec3(_) = apply mul_vec3a(_) = apply]
    }
    Four<T: Matrix> for [Mat4 DMat4] {
        make [from_cols(_ _ _ _)]
        at_cast [as_mat4() as_dmat4()]
        new [from_translation(_) from_scale(_) from_rotation_translation(_ _) from_scale_rotation_translation(_ _ _)]
        at [mul_mat4(_) = times]
        at_to [mul_vec4(_) = apply project_point3(_) = project project_point3a(_) = project]
    }
    Rotating<T: Matrix> for [Mat3 Mat3A DMat3 Mat4 DMat4] {
        new [from_quat(_) from_axis_angle(_ _) from_rotation_x(_) = around[0] from_rotation_y(_) = around[1] from_rotation_z(_) = around[2]]
    }
    OfPlanes<T: Matrix> for [Mat3 Mat3A DMat3 Affine2 DAffine2] {
        at_to [transform_point2(_) = point transform_vector2(_) = direction]
    }
    OfSpace<T: Matrix> for [Mat4 DMat4 Affine3A DAffine3] {
        at_to [
            transform_point3(_) = point transform_vector3(_) = direction transform_point3a(_) = point
            transform_vector3a(_) = direction
        ]
    }
}

#[offload(routine)]
fn columns<T: Matrix>(matrix: T) -> T::Columns {
    regroup(matrix)
}

#[offload(routine)]
fn columnwise<T: Matrix>(column: impl Fn(usize) -> T::Column) -> T {
    let mut columns = <T::Columns>::default();
    for k in 0..T::N {
        columns[k] = column(k);
    }
    regroup(columns)
}

/// The matrix with this entry in each column and row.
#[offload(routine)]
fn entries<T: Matrix>(entry: impl Fn(usize, usize) -> Lane<T>) -> T {
    columnwise(|column| lanewise(|row| entry(column, row)))
}

/// The same for the upper three rows of the first three columns, within the identity.
#[offload(routine)]
fn spatial<T: Matrix>(entry: impl Fn(usize, usize) -> Lane<T>) -> T {
    entries(
        |column, row| {
            if column.max(row) < 3 { entry(column, row) } else { regroup(u8::from(column == row)) }
        },
    )
}

#[offload(routine)]
fn col<T: Matrix>(matrix: T, index: usize) -> T::Column {
    if index >= T::N {
        give_up();
    }
    columns(matrix)[index]
}

#[offload(routine)]
fn row<T: Matrix>(matrix: T, index: usize) -> T::Column {
    col(transpose(matrix), index)
}

#[offload(routine)]
fn transpose<T: Matrix>(matrix: T) -> T {
    let matrix = columns(matrix);
    entries(|column, row| matrix[row][column])
}

#[offload(routine)]
fn from_diagonal<T: Matrix>(diagonal: T::Column) -> T {
    entries(|column, row| if column == row { diagonal[row] } else { real(0.0) })
}

#[offload(routine)]
fn mul_scalar<T: Matrix>(matrix: T, by: Lane<T>) -> T {
    columnwise(|k| columns(matrix)[k] * by)
}

#[offload(routine)]
fn div_scalar<T: Matrix>(matrix: T, by: Lane<T>) -> T {
    columnwise(|k| columns(matrix)[k] / by)
}

/// In `glam`, `x / matrix` is `matrix / x`.
#[offload(routine)]
fn number_over<T: Matrix>(by: Lane<T>, matrix: T) -> T {
    div_scalar(matrix, by)
}

#[offload(routine)]
fn is_finite<T: Matrix>(matrix: T) -> bool {
    (0..T::N).fold(true, |all, k| all & vector::is_finite(columns(matrix)[k]))
}

#[offload(routine)]
fn is_nan<T: Matrix>(matrix: T) -> bool {
    (0..T::N).fold(false, |any, k| any | vector::is_nan(columns(matrix)[k]))
}

/// The sum of the first `count` columns, each times a lane of `weights`.
#[offload(routine)]
fn combined<T: Matrix, R: Value>(matrix: T, weights: R, count: usize) -> T::Column {
    let (matrix, weights): (_, [Lane<T>; 4]) = (columns(matrix), regroup((weights, 0, 0)));
    (1..count).fold(matrix[0] * weights[0], |sum, k| sum + matrix[k] * weights[k])
}

#[offload(routine)]
fn apply<T: Matrix, R: Value>(matrix: T, vector: R) -> R {
    regroup(combined(matrix, vector, T::N))
}

#[offload(routine)]
fn times<T: Matrix>(a: T, b: T) -> T {
    columnwise(|k| apply(a, columns(b)[k]))
}

#[offload(routine)]
fn direction<T: Matrix, R: Value>(matrix: T, vector: R) -> R {
    without_assertions();
    regroup(combined(matrix, vector, T::N - 1))
}

#[offload(routine)]
fn point<T: Matrix, R: Value>(matrix: T, point: R) -> R {
    without_assertions();
    regroup(combined(matrix, point, T::N - 1) + columns(matrix)[T::N - 1])
}

#[offload(routine)]
fn project<T: Matrix, R: Value>(matrix: T, point: R) -> R {
    let moved = combined(matrix, point, 3) + columns(matrix)[3];
    regroup(moved / moved[3])
}

/// Of a matrix of four by four, without this column and this row.
#[offload(routine)]
fn cofactor<T: Matrix>(matrix: T, column: usize, row: usize) -> Lane<T> {
    let (matrix, besides) = (columns(matrix), |left_out: usize| {
        [0, 1, 2].map(|k: usize| k + usize::from(k >= left_out))
    });
    let ([a, b, c], [i, j, k]) = (besides(column).map(|k| matrix[k]), besides(row));
    let minor = |i: usize, j: usize| b[i] * c[j] - c[i] * b[j];
    let size = a[i] * minor(j, k) - a[j] * minor(i, k) + a[k] * minor(i, j);
    if (column + row).is_multiple_of(2) { size } else { -size }
}

#[offload(routine)]
fn determinant<T: Matrix>(matrix: T) -> Lane<T> {
    let m = columns(matrix);
    match T::N {
        2 => perp_dot(m[0], m[1]),
        3 => dot(m[2], cross(m[0], m[1])),
        _ => dot(m[0], lanewise(|row| cofactor(matrix, 0, row))),
    }
}

#[offload(routine)]
fn inverse<T: Matrix>(matrix: T) -> T {
    without_assertions();
    let m = columns(matrix);
    let cofactors: T = match T::N {
        2 => regroup((m[1][1], -m[1][0], -m[0][1], m[0][0])),
        3 => columnwise(|k| cross(m[(k + 1) % 3], m[(k + 2) % 3])),
        _ => entries(|column, row| cofactor(matrix, column, row)),
    };
    mul_scalar(transpose(cofactors), determinant(matrix).recip())
}

#[offload(routine)]
fn from_angle<T: Matrix>(angle: Lane<T>) -> T {
    let (sine, cosine) = angle.sin_cos();
    regroup((cosine, sine, -sine, cosine))
}

#[offload(routine)]
fn around<T: Matrix, const AXIS: usize>(angle: Lane<T>) -> T {
    let (sine, cosine) = angle.sin_cos();
    spatial(|column, row| match (column == row, column == AXIS || row == AXIS) {
        (is_diagonal, true) => regroup(u8::from(is_diagonal)),
        (true, false) => cosine,
        (false, false) => {
            if row == (column + 1) % 3 {
                sine
            } else {
                -sine
            }
        }
    })
}

#[offload(routine)]
fn from_axis_angle<T: Matrix>(axis: [Lane<T>; 3], angle: Lane<T>) -> T {
    without_assertions();
    let (axis, one): ([Lane<T>; 3], Lane<T>) = (regroup(axis), real(1.0));
    let (sine, cosine) = angle.sin_cos();
    spatial(|column, row| {
        let along = axis[column] * axis[row] * (one - cosine);
        if row == column {
            along + cosine
        } else if row == (column + 1) % 3 {
            along + axis[(column + 2) % 3] * sine
        } else {
            along - axis[(column + 1) % 3] * sine
        }
    })
}

#[offload(routine)]
fn from_mat4<T: Matrix>(whole: [[Lane<T>; 4]; 4]) -> T {
    let whole: [[Lane<T>; 4]; 4] = regroup(whole);
    entries(|column, row| whole[column][row])
}

#[offload(routine)]
fn from_quat<T: Matrix>(rotation: [Lane<T>; 4]) -> T {
    without_assertions();
    let (q, one): ([Lane<T>; 4], Lane<T>) = (regroup(rotation), real(1.0));
    let twice = |a: usize, b: usize| q[a] * (q[b] + q[b]);
    spatial(|column, row| {
        let (next, last) = ((column + 1) % 3, (column + 2) % 3);
        let mixed = twice(column.min(row), column.max(row));
        if row == column {
            one - (twice(next, next) + twice(last, last))
        } else if row == next {
            mixed + twice(3, last)
        } else {
            mixed - twice(3, next)
        }
    })
}

#[offload(routine)]
fn from_scale<T: Matrix>(scale: [Lane<T>; 3]) -> T {
    without_assertions();
    from_diagonal(regroup((scale, 1)))
}

#[offload(routine)]
fn moved<T: Matrix>(matrix: T, by: [Lane<T>; 3]) -> T {
    columnwise(|k| if k < 3 { columns(matrix)[k] } else { regroup((by, 1)) })
}

#[offload(routine)]
fn from_translation<T: Matrix>(by: [Lane<T>; 3]) -> T {
    moved(from_diagonal(regroup([1; 4])), by)
}

#[offload(routine)]
fn from_rotation_translation<T: Matrix>(rotation: [Lane<T>; 4], by: [Lane<T>; 3]) -> T {
    moved(from_quat(rotation), by)
}

#[offload(routine)]
fn from_scale_rotation_translation<T: Matrix>(
    scale: [Lane<T>; 3],
    rotation: [Lane<T>; 4],
    by: [Lane<T>; 3],
) -> T {
    let (turned, scale): (T, T::Column) = (from_quat(rotation), regroup((scale, 1)));
    moved(columnwise(|k| columns(turned)[k] * scale[k]), by)
}
