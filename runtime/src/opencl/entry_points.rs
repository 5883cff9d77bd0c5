//! The entry points of OpenCL 1.2, which `ocl` links against. Each forwards to the loader.

use super::loader;
use ocl::core::ffi::CL_INVALID_OPERATION;
use std::ffi::c_void;
use std::sync::OnceLock;

/// Handles, callbacks and pointers are all passed alike.
type Ptr = *mut c_void;

/// What an entry point returns when the loader lacks it.
trait Absent {
    const ABSENT: Self;
}

impl Absent for i32 {
    const ABSENT: i32 = CL_INVALID_OPERATION;
}

impl Absent for Ptr {
    const ABSENT: Ptr = std::ptr::null_mut();
}

/// A `status` after the semicolon is the last parameter, through which the call reports failure.
macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),* $(; $status:ident)?) -> $result:ty;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($argument: $ty,)* $($status: *mut i32)?) -> $result {
            type Entry = unsafe extern "system" fn($($ty,)* $($status: *mut i32)?) -> $result;
            static ENTRY: OnceLock<Option<Entry>> = OnceLock::new();
            // SAFETY: `Entry` is the signature that the OpenCL specification gives this name, and
            // the caller keeps that function's contract.
            unsafe {
                match ENTRY.get_or_init(|| loader::symbol(stringify!($name))) {
                    Some(entry) => entry($($argument,)* $($status)?),
                    None => {
                        $(if let Some(status) = $status.as_mut() {
                            *status = i32::ABSENT;
                        })?
                        <$result>::ABSENT
                    }
                }
            }
        }
    )*};
}

forward! {
    clGetPlatformIDs(a: u32, b: Ptr, c: Ptr) -> i32;
    clGetPlatformInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetDeviceIDs(a: Ptr, b: u64, c: u32, d: Ptr, e: Ptr) -> i32;
    clGetDeviceInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateSubDevices(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clRetainDevice(a: Ptr) -> i32;
    clReleaseDevice(a: Ptr) -> i32;
    clCreateContext(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr; status) -> Ptr;
    clCreateContextFromType(a: Ptr, b: u64, c: Ptr, d: Ptr; status) -> Ptr;
    clRetainContext(a: Ptr) -> i32;
    clReleaseContext(a: Ptr) -> i32;
    clGetContextInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateCommandQueue(a: Ptr, b: Ptr, c: u64; status) -> Ptr;
    clRetainCommandQueue(a: Ptr) -> i32;
    clReleaseCommandQueue(a: Ptr) -> i32;
    clGetCommandQueueInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateBuffer(a: Ptr, b: u64, c: usize, d: Ptr; status) -> Ptr;
    clCreateSubBuffer(a: Ptr, b: u64, c: u32, d: Ptr; status) -> Ptr;
    clCreateImage2D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: Ptr; status) -> Ptr;
    clCreateImage3D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: usize, h: usize,
        i: Ptr; status) -> Ptr;
    clCreateImage(a: Ptr, b: u64, c: Ptr, d: Ptr, e: Ptr; status) -> Ptr;
    clRetainMemObject(a: Ptr) -> i32;
    clReleaseMemObject(a: Ptr) -> i32;
    clGetSupportedImageFormats(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, f: Ptr) -> i32;
    clGetMemObjectInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetImageInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clSetMemObjectDestructorCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clCreateSampler(a: Ptr, b: u32, c: u32, d: u32; status) -> Ptr;
    clRetainSampler(a: Ptr) -> i32;
    clReleaseSampler(a: Ptr) -> i32;
    clGetSamplerInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateProgramWithSource(a: Ptr, b: u32, c: Ptr, d: Ptr; status) -> Ptr;
    clCreateProgramWithBinary(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr; status) -> Ptr;
    clCreateProgramWithBuiltInKernels(a: Ptr, b: u32, c: Ptr, d: Ptr; status) -> Ptr;
    clRetainProgram(a: Ptr) -> i32;
    clReleaseProgram(a: Ptr) -> i32;
    clBuildProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr) -> i32;
    clUnloadCompiler() -> i32;
    clCompileProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, i: Ptr) -> i32;
    clLinkProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr; status) -> Ptr;
    clGetProgramInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetProgramBuildInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
    clCreateKernel(a: Ptr, b: Ptr; status) -> Ptr;
    clCreateKernelsInProgram(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
    clRetainKernel(a: Ptr) -> i32;
    clReleaseKernel(a: Ptr) -> i32;
    clSetKernelArg(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
    clGetKernelInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetKernelArgInfo(a: Ptr, b: u32, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
    clGetKernelWorkGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
    clWaitForEvents(a: u32, b: Ptr) -> i32;
    clGetEventInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateUserEvent(a: Ptr; status) -> Ptr;
    clRetainEvent(a: Ptr) -> i32;
    clReleaseEvent(a: Ptr) -> i32;
    clSetUserEventStatus(a: Ptr, b: i32) -> i32;
    clSetEventCallback(a: Ptr, b: i32, c: Ptr, d: Ptr) -> i32;
    clGetEventProfilingInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clFlush(a: Ptr) -> i32;
    clFinish(a: Ptr) -> i32;
    clEnqueueReadBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueReadBufferRect(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
        i: usize, j: usize, k: Ptr, l: u32, m: Ptr, n: Ptr) -> i32;
    clEnqueueWriteBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueWriteBufferRect(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize,
        h: usize, i: usize, j: usize, k: Ptr, l: u32, m: Ptr, n: Ptr) -> i32;
    clEnqueueFillBuffer(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueCopyBuffer(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueCopyBufferRect(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
        i: usize, j: usize, k: u32, l: Ptr, m: Ptr) -> i32;
    clEnqueueReadImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr,
        i: u32, j: Ptr, k: Ptr) -> i32;
    clEnqueueWriteImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr,
        i: u32, j: Ptr, k: Ptr) -> i32;
    clEnqueueFillImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr) -> i32;
    clEnqueueCopyImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueCopyImageToBuffer(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: usize, g: u32,
        h: Ptr, i: Ptr) -> i32;
    clEnqueueCopyBufferToImage(a: Ptr, b: Ptr, c: Ptr, d: usize, e: Ptr, f: Ptr, g: u32,
        h: Ptr, i: Ptr) -> i32;
    clEnqueueMapBuffer(a: Ptr, b: Ptr, c: u32, d: u64, e: usize, f: usize, g: u32, h: Ptr,
        i: Ptr; status) -> Ptr;
    clEnqueueMapImage(a: Ptr, b: Ptr, c: u32, d: u64, e: Ptr, f: Ptr, g: Ptr, h: Ptr, i: u32,
        j: Ptr, k: Ptr; status) -> Ptr;
    clEnqueueUnmapMemObject(a: Ptr, b: Ptr, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
    clEnqueueMigrateMemObjects(a: Ptr, b: u32, c: Ptr, d: u64, e: u32, f: Ptr, g: Ptr) -> i32;
    clEnqueueNDRangeKernel(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueTask(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clEnqueueNativeKernel(a: Ptr, b: Ptr, c: Ptr, d: usize, e: u32, f: Ptr, g: Ptr, h: u32,
        i: Ptr, j: Ptr) -> i32;
    clEnqueueMarker(a: Ptr, b: Ptr) -> i32;
    clEnqueueMarkerWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
    clEnqueueWaitForEvents(a: Ptr, b: u32, c: Ptr) -> i32;
    clEnqueueBarrierWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
    clEnqueueBarrier(a: Ptr) -> i32;
    clGetExtensionFunctionAddress(a: Ptr) -> Ptr;
    clGetExtensionFunctionAddressForPlatform(a: Ptr, b: Ptr) -> Ptr;
    clCreateFromGLBuffer(a: Ptr, b: u64, c: u32; status) -> Ptr;
    clCreateFromGLTexture(a: Ptr, b: u64, c: u32, d: i32, e: u32; status) -> Ptr;
    clGetGLObjectInfo(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clGetGLTextureInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateFromGLRenderbuffer(a: Ptr, b: u64, c: u32; status) -> Ptr;
    clEnqueueAcquireGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
    clEnqueueReleaseGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
    clGetGLContextInfoKHR(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateFromGLTexture2D(a: Ptr, b: u64, c: u32, d: i32, e: u32; status) -> Ptr;
    clCreateFromGLTexture3D(a: Ptr, b: u64, c: u32, d: i32, e: u32; status) -> Ptr;
}
