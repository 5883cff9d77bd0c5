//! A library to load before OpenCL, which takes liberties that the specification allows.
//!
//! - A kernel, fill or copy that `fail_next` names does nothing, and only its event says so. If it
//!   has none on NVIDIA's driver, the next wait says so, as it does there after a real failure.
//! - It ends the process if a buffer that kernels may write shares host memory with another.
//! - It cuts `OCL_ICD_FILENAMES` at each `:` in place when it starts, as the Khronos loader does.

use std::ffi::{c_char, c_void};
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

const RTLD_NEXT: isize = -1;
const QUEUE_CONTEXT: usize = 0x1090;
const QUEUE_DEVICE: usize = 0x1091;
const VENDOR_ID: usize = 0x1001;
const NVIDIA: u32 = 0x10de;
const READ_ONLY: usize = 1 << 2;
const USE_HOST_PTR: usize = 1 << 3;
const FAILED: isize = -5;

unsafe extern "C" {
    fn dlsym(library: isize, name: *const c_char) -> *mut c_void;
    fn getenv(name: *const c_char) -> *mut c_char;
    fn strtok(text: *mut c_char, separators: *const c_char) -> *mut c_char;
}

/// Calls the loader's function. Every argument is passed as a word.
macro_rules! real {
    ($name:ident($($argument:expr),*) -> $result:ty) => {
        // SAFETY: the loader comes next, and the caller keeps the function's contract.
        unsafe {
            let found = dlsym(RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast());
            let real: extern "C" fn($(real!(word $argument)),*) -> $result =
                std::mem::transmute(found);
            real($($argument as usize),*)
        }
    };
    (word $argument:expr) => { usize };
}

#[unsafe(no_mangle)]
extern "C" fn clGetPlatformIDs(room: usize, list: usize, count: usize) -> i32 {
    static START: std::sync::Once = std::sync::Once::new();
    let status = real!(clGetPlatformIDs(room, list, count) -> i32);
    // SAFETY: the value ends in a zero, and no other thread reads it meanwhile.
    START.call_once(|| unsafe {
        let list = getenv(c"OCL_ICD_FILENAMES".as_ptr());
        if !list.is_null() {
            strtok(list, c":".as_ptr());
        }
    });
    status
}

static DOOMED: AtomicUsize = AtomicUsize::new(0);
/// A command without an event has failed.
static UNTOLD: AtomicBool = AtomicBool::new(false);

#[unsafe(no_mangle)]
extern "C" fn fail_next(kind: usize) {
    DOOMED.store(kind, Relaxed);
}

macro_rules! may_fail {
    ($($kind:literal => $name:ident($($argument:ident),*);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(queue: usize, $($argument: usize,)* done: *mut usize) -> i32 {
            match DOOMED.compare_exchange($kind, 0, Relaxed, Relaxed) {
                Ok(_) => fail(queue, done),
                Err(_) if !done.is_null() && UNTOLD.swap(false, Relaxed) => fail(queue, done),
                Err(_) => real!($name(queue, $($argument,)* done) -> i32),
            }
        }
    )*};
}

may_fail! {
    1 => clEnqueueNDRangeKernel(kernel, axes, offset, items, group, count, after);
    2 => clEnqueueFillBuffer(buffer, pattern, len, offset, bytes, count, after);
    3 => clEnqueueCopyBuffer(from, to, source, target, bytes, count, after);
    4 => clEnqueueWriteBuffer(buffer, blocks, offset, bytes, from, count, after);
    5 => clEnqueueReadBuffer(buffer, blocks, offset, bytes, to, count, after);
    6 => clEnqueueMarkerWithWaitList(count, after);
}

#[unsafe(no_mangle)]
extern "C" fn clFinish(queue: usize) -> i32 {
    let status = real!(clFinish(queue) -> i32);
    if UNTOLD.swap(false, Relaxed) { FAILED as i32 } else { status }
}

fn fail(queue: usize, done: *mut usize) -> i32 {
    let (mut context, mut device, mut vendor) = (0usize, 0usize, 0u32);
    real!(clGetCommandQueueInfo(queue, QUEUE_DEVICE, 8, &raw mut device, 0) -> i32);
    real!(clGetDeviceInfo(device, VENDOR_ID, 4, &raw mut vendor, 0) -> i32);
    UNTOLD.store(done.is_null() && vendor == NVIDIA, Relaxed);
    real!(clGetCommandQueueInfo(queue, QUEUE_CONTEXT, 8, &raw mut context, 0) -> i32);
    let event = real!(clCreateUserEvent(context, 0) -> usize);
    // SAFETY: it is null, or the caller's place for an event.
    unsafe { done.as_mut() }.map(|done| *done = event);
    real!(clSetUserEventStatus(event, FAILED) -> i32)
}

struct Lent {
    buffer: usize,
    addresses: Range<usize>,
    written: bool,
}

static LENT: Mutex<Vec<Lent>> = Mutex::new(Vec::new());

#[unsafe(no_mangle)]
extern "C" fn clCreateBuffer(
    context: usize,
    flags: usize,
    bytes: usize,
    host: usize,
    status: usize,
) -> usize {
    let buffer = real!(clCreateBuffer(context, flags, bytes, host, status) -> usize);
    if flags & USE_HOST_PTR != 0 {
        let (written, mut all) = (flags & READ_ONLY == 0, LENT.lock().unwrap());
        let meets =
            |other: &&Lent| other.addresses.start < host + bytes && host < other.addresses.end;
        assert!(!all.iter().filter(meets).any(|other| written || other.written), "buffers overlap");
        all.push(Lent { buffer, addresses: host..host + bytes, written });
    }
    buffer
}

#[unsafe(no_mangle)]
extern "C" fn clReleaseMemObject(buffer: usize) -> i32 {
    LENT.lock().unwrap().retain(|lent| lent.buffer != buffer);
    real!(clReleaseMemObject(buffer) -> i32)
}
