//! Hand-written kernels between offloaded loops.

use crate::queued;
use offload::interop::ocl::{Program, core};
use offload::interop::{Error, Session};
use offload::{Array, offload};
use offload_tests::*;

const GROUP: usize = 32;

/// Reverses each group of elements, through local memory.
fn reverse_groups(from: &Array<u32>, to: &mut Array<u32>) -> Result<(), Error> {
    let source = "kernel void reverse(global const uint *from, global uint *to) {
        local uint tile[32];
        tile[get_local_id(0)] = from[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        to[get_global_id(0)] = tile[31 - get_local_id(0)];
    }";
    Session::run(|session| {
        let program =
            Program::builder().src(source).devices(session.device()).build(&session.context())?;
        let kernel = core::create_kernel(&program, "reverse")?;
        core::set_kernel_arg(&kernel, 0, core::ArgVal::mem(&session.read(from)?))?;
        core::set_kernel_arg(&kernel, 1, core::ArgVal::mem(&session.write(to)?))?;
        // SAFETY: the arrays have the same length, and each item writes its own element.
        unsafe { session.enqueue(&kernel, [from.len(), 1, 1], Some([GROUP, 1, 1])) }
    })
}

#[offload]
fn add_index(values: &mut Array<u32>) {
    for i in 0..values.len() {
        values[i] = values[i].wrapping_add(i as u32);
    }
}

#[test]
fn a_kernel_runs_in_order_with_the_loops_around_it() {
    let expected: Vec<u32> = (0..4096).map(|i| 1 + i + (i ^ 31)).collect();
    for mode in driver_modes() {
        let (mut from, mut to) = (Array::filled(4096, 1), Array::filled(4096, 0));
        mode.run(|| {
            add_index(&mut from);
            reverse_groups(&from, &mut to).unwrap();
            add_index(&mut to);
        });
        assert_eq!(to.into_vec(), expected);
    }
}

#[test]
fn nothing_is_copied_for_it() {
    let Some(child) = crate::on_emulated_gpu() else { return };
    let trace = tempfile::NamedTempFile::new().unwrap();
    let child = child.env("POCL_TRACING", "text").env("POCL_TRACING_OPT", trace.path());
    let Some(_) = child.run(|| {
        let (mut from, mut to) = ((0..4096).collect(), (1..4097).collect());
        add_index(&mut from);
        add_index(&mut to);
        reverse_groups(&from, &mut to).unwrap();
        add_index(&mut to);
    }) else {
        return;
    };
    let trace = std::fs::read_to_string(trace.path()).unwrap();
    let commands = ["ndrange_kernel", "write_buffer", "read_buffer", "copy_buffer"];
    assert_eq!(commands.map(|name| queued(&trace, name)), [4, 2, 0, 0]);
}

#[test]
fn the_process_may_exit_straight_after_a_new_kernel() {
    let Some(child) = crate::on_emulated_gpu() else { return };
    child.without_caches().run(|| {
        reverse_groups(&(0..4096).collect(), &mut Array::filled(4096, 0)).unwrap();
    });
}

#[test]
fn on_the_host_there_is_no_session() {
    let result = on_host(|| reverse_groups(&Array::default(), &mut Array::default()));
    assert!(matches!(result, Err(Error::NoDevice)));
}
