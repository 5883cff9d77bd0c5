//! The bindings of `ocl`, with the functions that this library calls found at run time.
//!
//! A function that is not listed here is `ocl`'s own, and would make every program need the loader.

use super::forward::{Ptr, forward};
pub(super) use ocl::core::ffi::*;
use std::ffi::{c_char, c_void};

type OnError = Option<extern "C" fn(*const c_char, *const c_void, usize, Ptr)>;
type OnBuilt = Option<extern "C" fn(Ptr, Ptr)>;

forward! {
    clGetPlatformIDs(a: u32, b: *mut Ptr, c: *mut u32) -> i32;
    clGetPlatformInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: *mut usize) -> i32;
    clGetDeviceIDs(a: Ptr, b: u64, c: u32, d: *mut Ptr, e: *mut u32) -> i32;
    clGetDeviceInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: *mut usize) -> i32;
    clCreateContext(a: *const isize, b: u32, c: *const Ptr, d: OnError, e: Ptr; status) -> Ptr;
    clCreateCommandQueue(a: Ptr, b: Ptr, c: u64; status) -> Ptr;
    clCreateBuffer(a: Ptr, b: u64, c: usize, d: Ptr; status) -> Ptr;
    clReleaseMemObject(a: Ptr) -> i32;
    clCreateProgramWithSource(a: Ptr, b: u32, c: *const *const c_char, d: *const usize;
        status) -> Ptr;
    clCreateProgramWithBinary(a: Ptr, b: u32, c: *const Ptr, d: *const usize,
        e: *const *const u8, f: *mut i32; status) -> Ptr;
    clReleaseProgram(a: Ptr) -> i32;
    clBuildProgram(a: Ptr, b: u32, c: *const Ptr, d: *const c_char, e: OnBuilt, f: Ptr) -> i32;
    clGetProgramInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: *mut usize) -> i32;
    clGetProgramBuildInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: *mut usize) -> i32;
    clCreateKernel(a: Ptr, b: *const c_char; status) -> Ptr;
    clReleaseKernel(a: Ptr) -> i32;
    clSetKernelArg(a: Ptr, b: u32, c: usize, d: *const c_void) -> i32;
    clGetKernelWorkGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: *mut usize) -> i32;
    clWaitForEvents(a: u32, b: *const Ptr) -> i32;
    clGetEventInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: *mut usize) -> i32;
    clRetainEvent(a: Ptr) -> i32;
    clReleaseEvent(a: Ptr) -> i32;
    clGetEventProfilingInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: *mut usize) -> i32;
    clFlush(a: Ptr) -> i32;
    clFinish(a: Ptr) -> i32;
    clEnqueueReadBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: *const Ptr,
        i: *mut Ptr) -> i32;
    clEnqueueWriteBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: *const c_void, g: u32,
        h: *const Ptr, i: *mut Ptr) -> i32;
    clEnqueueReadBufferRect(a: Ptr, b: Ptr, c: u32, d: *const usize, e: *const usize,
        f: *const usize, g: usize, h: usize, i: usize, j: usize, k: Ptr, l: u32, m: *const Ptr,
        n: *mut Ptr) -> i32;
    clEnqueueWriteBufferRect(a: Ptr, b: Ptr, c: u32, d: *const usize, e: *const usize,
        f: *const usize, g: usize, h: usize, i: usize, j: usize, k: *const c_void, l: u32,
        m: *const Ptr, n: *mut Ptr) -> i32;
    clEnqueueFillBuffer(a: Ptr, b: Ptr, c: *const c_void, d: usize, e: usize, f: usize, g: u32,
        h: *const Ptr, i: *mut Ptr) -> i32;
    clEnqueueCopyBuffer(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: *const Ptr,
        i: *mut Ptr) -> i32;
    clEnqueueMapBuffer(a: Ptr, b: Ptr, c: u32, d: u64, e: usize, f: usize, g: u32, h: *const Ptr,
        i: *mut Ptr; status) -> Ptr;
    clEnqueueUnmapMemObject(a: Ptr, b: Ptr, c: Ptr, d: u32, e: *const Ptr, f: *mut Ptr) -> i32;
    clEnqueueNDRangeKernel(a: Ptr, b: Ptr, c: u32, d: *const usize, e: *const usize,
        f: *const usize, g: u32, h: *const Ptr, i: *mut Ptr) -> i32;
    clEnqueueMarkerWithWaitList(a: Ptr, b: u32, c: *const Ptr, d: *mut Ptr) -> i32;
    clEnqueueBarrierWithWaitList(a: Ptr, b: u32, c: *const Ptr, d: *mut Ptr) -> i32;
}
