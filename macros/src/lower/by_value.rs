//! The methods of glam and half that take `self`. On a reference, a user's that takes `&self` comes first.

use super::located;
use crate::names::{hidden, is_among, private};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

/// By their number of arguments.
const NAMES: [&str; 3] = [
    "abs all any as_dmat2 as_dmat3 as_dmat4 as_dquat as_dvec2 as_dvec3 as_dvec4 as_ivec2 as_ivec3 \
     as_ivec4 as_mat2 as_mat3 as_mat4 as_quat as_uvec2 as_uvec3 as_uvec4 as_vec2 as_vec3 as_vec3a \
     as_vec4 bitmask ceil conjugate element_product element_sum exp exp2 floor fract fract_gl \
     inverse is_finite is_nan is_normalized length length_recip length_squared ln log2 \
     max_element max_position min_element min_position normalize normalize_and_length \
     normalize_or_zero perp recip round signum to_angle to_array to_axis_angle to_bits \
     to_cols_array to_cols_array_2d to_f32 to_f64 to_scaled_axis to_vec3 to_vec3a trunc truncate \
     try_normalize xyz",
    "angle_between angle_to chebyshev_distance clamp_length_max clamp_length_min cmpeq cmpge \
     cmpgt cmple cmplt cmpne copysign cross distance distance_squared div_euclid dot extend \
     manhattan_distance map max midpoint min mul_quat mul_vec2 mul_vec3 mul_vec3a mul_vec4 \
     normalize_or perp_dot powf project_onto project_onto_normalized project_point3 \
     project_point3a reflect reject_from reject_from_normalized rem_euclid rotate rotate_x \
     rotate_y rotate_z saturating_add saturating_mul saturating_sub transform_point2 \
     transform_point3 transform_point3a transform_vector2 transform_vector3 transform_vector3a \
     with_w with_x with_y with_z wrapping_add wrapping_mul wrapping_sub write_to_slice",
    "abs_diff_eq clamp clamp_length lerp mul_add refract slerp",
];

/// Statements that make the call once more where `meaning` is such a method, with a decoy just before
/// it in rustc's search. They compile only if nothing else comes first.
pub(super) fn confirm(
    method: &Ident,
    (meaning, receiver): (&Ident, &impl ToTokens),
    arguments: &[impl ToTokens],
) -> Option<TokenStream> {
    NAMES.get(arguments.len()).filter(|names| is_among(names, method))?;
    let (private, decoy, pointer) = (private(), hidden("Decoy"), hidden("pointer"));
    let parameters = arguments.iter().map(|_| quote!(_: impl ::core::marker::Sized));
    let call = quote_spanned!(method.span()=> #private::seen(#pointer).0.#method(#(#arguments),*));
    let decoyed = located(&hidden("decoyed"), method.span());
    Some(quote!({
        use #private::derefed::{NotDerefed as _, pointers::*};
        #[allow(non_camel_case_types, clippy::wrong_self_convention)]
        trait #decoy {
            fn #method(&mut self, #(#parameters),*) -> #private::derefed::Unshadowed {
                #private::never()
            }
        }
        impl<T> #decoy for T {}
        let #pointer = #meaning.__decoyed((&&&#private::Probe(#receiver)).__pointer());
        let #decoyed = #call;
        #private::derefed::unshadowed(#decoyed);
    }))
}
