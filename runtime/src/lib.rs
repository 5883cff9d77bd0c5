//! Runs plain Rust loops on a GPU or on every CPU core.
//!
//! ```
//! use offload::offload;
//!
//! #[offload]
//! fn saxpy(a: f32, x: &[f32], y: &mut [f32]) {
//!     for i in 0..y.len() {
//!         y[i] += a * x[i];
//!     }
//! }
//!
//! let mut y = vec![1.0; 100_000];
//! saxpy(2.0, &vec![3.0; 100_000], &mut y);
//! assert_eq!(y[99_999], 7.0);
//! ```
//!
//! A program gives the same answer with the directives as without them, or a clear error. A GPU needs
//! its OpenCL driver. The CPU needs nothing.
//!
//! | to | use |
//! |---|---|
//! | offload a loop or a chain, or keep arrays on the device through a block and its calls | [`macro@offload`] |
//! | use your own structs and enums in a loop | [`macro@Value`] |
//! | keep data on the device wherever it goes | [`Array`], [`View`], [`ViewMut`] |
//! | draw the same random numbers on every device | [`Random`] |
//! | choose a device, or see what ran and why | [`Settings`], [`devices`] |
//!
//! | feature | what it adds |
//! |---|---|
//! | `native`, on by default | loops on every core with no OpenCL driver |
//! | `glam` | its vectors, matrices and quaternions in loops |
//! | `half` | `f16` and `bf16` in loops |
//! | `ndarray` | `ndarray` arrays and views in loops |
//! | `rayon` | chains in rayon's spelling as offloaded loops |
//! | `interop` | hand-written OpenCL on an `Array`'s device buffer |

// The routines of this crate expand as any other's do.
extern crate self as offload;

mod array;
mod backend;
#[allow(missing_docs, reason = "only expansions use it")]
mod backlog;
mod cache;
mod chain;
#[allow(missing_docs, reason = "only expansions use it")]
mod describe;
mod device;
mod fork;
#[allow(missing_docs, reason = "only expansions use it")]
mod holding;
#[cfg(feature = "interop")]
pub mod interop;
#[allow(missing_docs, reason = "only expansions use it")]
mod job;
#[allow(missing_docs, reason = "only expansions use it")]
mod later;
#[allow(missing_docs, reason = "only expansions use it")]
mod launch;
#[cfg(test)]
mod layers;
mod memory;
#[allow(missing_docs, reason = "only expansions use it")]
mod place;
mod random;
#[allow(missing_docs, reason = "only expansions use it")]
mod region;
mod report;
mod settings;
mod split;
mod stack;
mod time_block;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use array::{Array, View, ViewMut};
pub use describe::value::Value;
pub use device::{DeviceReport, device_name, devices, wait};
pub use random::Random;
#[doc(hidden)]
pub use settings::Failure;
pub use settings::{Cache, Devices, Profile, Settings, SettingsError};

/// ```
/// use offload::offload;
///
/// #[offload(routine)]
/// fn mean(a: f32, b: f32) -> f32 {
///     0.5 * (a + b)
/// }
///
/// #[offload]
/// fn smooth(mut old: Vec<f32>, steps: usize) -> f32 {
///     let (mut new, mut total) = (old.clone(), 0.0);
///     #[offload(data, copy(old), create(new))]
///     for _ in 0..steps {
///         #[offload]
///         for i in 1..old.len() - 1 {
///             new[i] = mean(old[i - 1], old[i + 1]);
///         }
///         std::mem::swap(&mut old, &mut new);
///     }
///     #[offload(reduction(+: total))]
///     for x in &old {
///         total += x;
///     }
///     total
/// }
///
/// assert_eq!(smooth(vec![8.0, 0.0, 0.0, 0.0], 2), 14.0);
/// ```
///
/// The function always carries the attribute, and the directives inside it need no import.
///
/// | on | directive | meaning |
/// |---|---|---|
/// | a function without marked loops | `#[offload(clauses)]` | Its outermost `for` loops run on the device, or without any, its iterator chains. |
/// | a `for` loop | `#[offload(clauses)]` | It runs on the device, and only marked loops do. |
/// | a statement with iterator chains | `#[offload(clauses)]` | The same for those chains. |
/// | a block or a loop | `#[offload(data, clauses)]` | It runs on the host, and its arrays stay on the device. |
/// | a function, `impl` or trait | `#[offload(routine)]` | Offloaded loops may call it. |
/// | a closure | `#[offload(routine)]` | It may be passed into another function's loop. |
/// | an update in an offloaded loop | `#[offload(atomic)]` | Iterations may share its target. |
///
/// | clause | meaning |
/// |---|---|
/// | `copyin(a)`, `copyout(a)`, `copy(a)`, `create(a)`, `present(a)` | Checked statements of how the loops use `a`. Movement is inferred without them. |
/// | `reduction(op: x)` | Iterations combine into `x` with one of `+ * min max & \| ^ && \|\|`. |
/// | `scan(op: x)` | The same, and the loop may read the running value. |
/// | `independent` | Your word that iterations do not conflict, where that cannot be proved. |
/// | `seq` | This loop keeps its order. |
/// | `collapse(n)` | The outer `n` loops must all be parallel. |
/// | `if(condition)` | When false, the plain loop runs. |
/// | `fast_math` | Allows fused multiply-add, and sums inside an iteration in any order. |
/// | `group(x)`, `group(x, y)` | The work-group size. |
/// | `time_block`, `time_block(k)` | On a `data` loop: several steps in each pass over memory. |
pub use offload_macros::offload;

/// ```
/// use offload::offload;
///
/// #[derive(Clone, Copy, offload::Value)]
/// struct Particle {
///     position: f32,
///     speed: f32,
/// }
///
/// #[offload]
/// fn drift(particles: &mut [Particle], dt: f32) {
///     for particle in particles {
///         particle.position += particle.speed * dt;
///     }
/// }
///
/// let mut particles = [Particle { position: 1.0, speed: 4.0 }];
/// drift(&mut particles, 0.5);
/// assert_eq!(particles[0].position, 3.0);
/// ```
///
/// It takes structs and enums. Every field must be a [`trait@Value`], or derive it. The type keeps
/// Rust's own layout, and need not be `Copy`.
pub use offload_macros::Value;
