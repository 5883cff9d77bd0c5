//! A few kernels as they are written today, each of which a real OpenCL compiler must accept.
//!
//! The nests are built by hand, so only the back end changes them. `OFFLOAD_TESTS_BLESS=1` stores
//! the new text.

mod nests;
mod nvidia;

use offload_compiler::analysis::analyse;
use offload_compiler::emit::{self, Text};
use offload_compiler::kernel::Unsupported;
use offload_compiler::scalar::{Constant, Scalar};
use offload_compiler::schedule::{self, Placement, Request};
use offload_compiler::target::{Family, Target};
use offload_compiler::{interpret, ir::Nest};
use std::path::Path;

const GPU: Target = Target {
    family: Family::Gpu,
    runs_on_cpu: false,
    native: false,
    nvidia: false,
    matrix_units: false,
    intel_cpu: false,
    compute_units: 100,
    max_group: 1024,
    max_items: [1024, 1024, 64],
    local_bytes: 48 << 10,
    constant_bytes: 64 << 10,
    constant_arguments: 8,
    argument_bytes: 1024,
    cache_bytes: 4 << 20,
    vector_bytes: 4,
    f64: true,
    exact_division: true,
    subnormals: true,
    atomics_64: true,
};

/// The programs of a nest's candidates, with `n` as every input and arrays of `bytes`.
fn programs(nest: &Nest, n: u64, bytes: u64, target: &Target) -> Result<Vec<Text>, Unsupported> {
    let values = interpret::prologue(nest, |_, _| Constant::u64(n)).expect("no prologue faults");
    let sizes = nest.symbols.buffers.values().map(|_| bytes).collect();
    let proof = analyse(nest, &values, &sizes, None).expect("the nest is parallel");
    let placement = Placement { alignment: 16, small: false };
    let placements = &nest.symbols.buffers.values().map(|_| placement).collect();
    let (proof, values) = (&proof, &values);
    let request =
        Request { nest, proof, values, window: None, target, placements, exhaustive: false };
    let text = |each| Ok(emit::text(&schedule::compile(nest, each, target)?, target));
    schedule::choose(&request)?.iter().map(text).collect()
}

#[track_caller]
fn assert_stored(name: &str, nest: &Nest, n: u64, bytes: u64) {
    let program = programs(nest, n, bytes, &GPU).expect("the device can run it").remove(0);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("snapshots/{name}.cl"));
    if std::env::var_os("OFFLOAD_TESTS_BLESS").is_some() {
        std::fs::write(&path, &program.source).expect("storing the kernel");
    }
    let stored = std::fs::read_to_string(&path).expect("reading the stored kernel");
    assert!(stored == program.source, "{name}.cl has become:\n{}", program.source);
    if offload_tests::has_device() {
        let built = ocl::ProQue::builder().src(stored).build();
        built.unwrap_or_else(|error| panic!("{name}.cl does not build: {error}"));
    }
}

#[test]
fn a_stream_moves_sixteen_bytes_at_a_time() {
    assert_stored("saxpy", &nests::saxpy(), 1 << 26, 4 << 26);
}

#[test]
fn a_checked_sum_has_a_fault_record_and_a_tree() {
    assert_stored("gathered_sum", &nests::gathered_sum(), 1 << 16, 8 << 16);
}

#[test]
fn a_product_is_tiled() {
    assert_stored("product", &nests::product(Scalar::F32), 768, 4 * 768 * 768);
}

#[test]
fn the_source_does_not_depend_on_the_size() {
    let first = |n: u64| {
        programs(&nests::product(Scalar::F32), n, 4 * n * n, &GPU).unwrap().remove(0).source
    };
    assert!(first(8192) == first(16384));
}

#[test]
fn a_sum_of_floats_has_one_candidate() {
    assert_eq!(programs(&nests::gathered_sum(), 1 << 26, 8 << 26, &GPU).unwrap().len(), 1);
}

#[test]
fn what_a_device_cannot_do_exactly_is_refused() {
    let refusal = |nest: &Nest, target| programs(nest, 64, 512, &target).unwrap_err().message;
    assert_eq!(
        refusal(&nests::gathered_sum(), Target { f64: false, ..GPU }),
        "the device has no `f64`"
    );
    assert!(refusal(&nests::saxpy(), Target { subnormals: false, ..GPU }).contains("subnormal"));
    let mut crowded = nests::saxpy();
    crowded.group = vec![Constant::u64(2048).into()];
    assert!(refusal(&crowded, GPU).contains("2048 items"));
}
