//! A hand-written OpenCL kernel, with local memory and a barrier, between two offloaded loops.
//! All three work on the same device buffers, so nothing is copied between them.

use clap::Parser;
use offload::interop::ocl::Program;
use offload::interop::ocl::core::{ArgVal, Kernel, create_kernel, set_kernel_arg};
use offload::interop::{Error, Session};
use offload::{Array, offload};
use offload_examples::{between, check, race};

/// Transposes a matrix with a hand-written kernel, as one stage of an offloaded computation.
#[derive(Parser)]
struct Arguments {
    /// Rows and columns of the matrix
    #[arg(default_value_t = 4096, value_parser = between(1, 1 << 15))]
    size: usize,
}

const TILE: usize = 16;

/// A group reads a tile by rows and writes it by rows, so both accesses are contiguous.
const SOURCE: &str = "
kernel void transpose(uint n, global const float* from, global float* to) {
    local float tile[TILE][TILE + 1];
    uint x = get_local_id(0), y = get_local_id(1);
    uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (top + y < n && left + x < n) tile[y][x] = from[(top + y) * n + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (left + y < n && top + x < n) to[(left + y) * n + top + x] = tile[x][y];
}";

/// Builds the kernel for the device that the offloaded loops use.
fn build() -> Result<Kernel, Error> {
    Session::run(|session| {
        let mut builder = Program::builder();
        builder.src(SOURCE).cmplr_def("TILE", TILE as i32).devices(session.device());
        let program = builder.build(&session.context())?;
        Ok(create_kernel(&program, "transpose")?)
    })
}

fn transpose(
    kernel: &Kernel,
    n: usize,
    from: &Array<f32>,
    to: &mut Array<f32>,
) -> Result<(), Error> {
    assert!(from.len() == n * n && to.len() == n * n);
    Session::run(|session| {
        set_kernel_arg(kernel, 0, ArgVal::scalar(&(n as u32)))?;
        set_kernel_arg(kernel, 1, ArgVal::mem(&session.read(from)?))?;
        set_kernel_arg(kernel, 2, ArgVal::mem(&session.write(to)?))?;
        let side = n.next_multiple_of(TILE);
        // SAFETY: the kernel stays within the n² elements of each buffer, and writes only `to`.
        unsafe { session.enqueue(kernel, [side, side, 1], Some([TILE, TILE, 1])) }
    })
}

#[offload]
fn fill(matrix: &mut Array<f32>) {
    for (i, element) in matrix.iter_mut().enumerate() {
        *element = (i % 1009) as f32;
    }
}

#[offload]
fn subtract(other: &Array<f32>, matrix: &mut Array<f32>) {
    for (element, other) in matrix.iter_mut().zip(other.iter()) {
        *element -= other;
    }
}

fn main() -> anyhow::Result<()> {
    let Arguments { size: n } = Arguments::parse();
    let kernel = build()?;
    let race = race(
        || (Array::from(vec![1.0; n * n]), Array::from(vec![1.0; n * n])),
        |(matrix, result)| {
            fill(matrix);
            if offload::device_name().is_some() {
                transpose(&kernel, n, matrix, result).expect("running the kernel");
            } else {
                let (from, to) = (&matrix[..], &mut result[..]);
                (0..n * n).for_each(|c| to[c] = from[c % n * n + c / n]);
            }
            subtract(matrix, result);
        },
        |(_, result)| result,
    );
    check(&race.plain, &race.offloaded, 0.0)?;
    println!("{}\nthe transpose minus the matrix is right", race.timings);
    Ok(())
}
