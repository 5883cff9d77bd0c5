//! The rest of what a loader exports, up to OpenCL 3.0, for `ocl` and for the program's own calls
//! where the linker has no loader. Handles, callbacks and pointers are all passed alike.

use super::forward::{Ptr, forward};

forward! {
    clCreateSubDevices(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clRetainDevice(a: Ptr) -> i32;
    clReleaseDevice(a: Ptr) -> i32;
    clCreateContextFromType(a: Ptr, b: u64, c: Ptr, d: Ptr; status) -> Ptr;
    clRetainContext(a: Ptr) -> i32;
    clReleaseContext(a: Ptr) -> i32;
    clGetContextInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clRetainCommandQueue(a: Ptr) -> i32;
    clReleaseCommandQueue(a: Ptr) -> i32;
    clGetCommandQueueInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateSubBuffer(a: Ptr, b: u64, c: u32, d: Ptr; status) -> Ptr;
    clCreateImage2D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: Ptr; status) -> Ptr;
    clCreateImage3D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: usize, h: usize,
        i: Ptr; status) -> Ptr;
    clCreateImage(a: Ptr, b: u64, c: Ptr, d: Ptr, e: Ptr; status) -> Ptr;
    clRetainMemObject(a: Ptr) -> i32;
    clGetSupportedImageFormats(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, f: Ptr) -> i32;
    clGetMemObjectInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetImageInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clSetMemObjectDestructorCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clCreateSampler(a: Ptr, b: u32, c: u32, d: u32; status) -> Ptr;
    clRetainSampler(a: Ptr) -> i32;
    clReleaseSampler(a: Ptr) -> i32;
    clGetSamplerInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateProgramWithBuiltInKernels(a: Ptr, b: u32, c: Ptr, d: Ptr; status) -> Ptr;
    clRetainProgram(a: Ptr) -> i32;
    clUnloadCompiler() -> i32;
    clCompileProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, i: Ptr) -> i32;
    clLinkProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr; status) -> Ptr;
    clCreateKernelsInProgram(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
    clRetainKernel(a: Ptr) -> i32;
    clGetKernelInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clGetKernelArgInfo(a: Ptr, b: u32, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
    clCreateUserEvent(a: Ptr; status) -> Ptr;
    clSetUserEventStatus(a: Ptr, b: i32) -> i32;
    clSetEventCallback(a: Ptr, b: i32, c: Ptr, d: Ptr) -> i32;
    clEnqueueCopyBufferRect(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
        i: usize, j: usize, k: u32, l: Ptr, m: Ptr) -> i32;
    clEnqueueReadImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32,
        j: Ptr, k: Ptr) -> i32;
    clEnqueueWriteImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32,
        j: Ptr, k: Ptr) -> i32;
    clEnqueueFillImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr) -> i32;
    clEnqueueCopyImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueCopyImageToBuffer(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: usize, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueCopyBufferToImage(a: Ptr, b: Ptr, c: Ptr, d: usize, e: Ptr, f: Ptr, g: u32, h: Ptr,
        i: Ptr) -> i32;
    clEnqueueMapImage(a: Ptr, b: Ptr, c: u32, d: u64, e: Ptr, f: Ptr, g: Ptr, h: Ptr, i: u32,
        j: Ptr, k: Ptr; status) -> Ptr;
    clEnqueueMigrateMemObjects(a: Ptr, b: u32, c: Ptr, d: u64, e: u32, f: Ptr, g: Ptr) -> i32;
    clEnqueueTask(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clEnqueueNativeKernel(a: Ptr, b: Ptr, c: Ptr, d: usize, e: u32, f: Ptr, g: Ptr, h: u32, i: Ptr,
        j: Ptr) -> i32;
    clEnqueueMarker(a: Ptr, b: Ptr) -> i32;
    clEnqueueWaitForEvents(a: Ptr, b: u32, c: Ptr) -> i32;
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
    clUnloadPlatformCompiler(a: Ptr) -> i32;
    clSetCommandQueueProperty(a: Ptr, b: u64, c: u32, d: Ptr) -> i32;
    clCreateCommandQueueWithProperties(a: Ptr, b: Ptr, c: Ptr; status) -> Ptr;
    clSetDefaultDeviceCommandQueue(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clSetContextDestructorCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clCreateBufferWithProperties(a: Ptr, b: Ptr, c: u64, d: usize, e: Ptr; status) -> Ptr;
    clCreateImageWithProperties(a: Ptr, b: Ptr, c: u64, d: Ptr, e: Ptr, f: Ptr; status) -> Ptr;
    clCreateSamplerWithProperties(a: Ptr, b: Ptr; status) -> Ptr;
    clCreatePipe(a: Ptr, b: u64, c: u32, d: u32, e: Ptr; status) -> Ptr;
    clGetPipeInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
    clCreateProgramWithIL(a: Ptr, b: Ptr, c: usize; status) -> Ptr;
    clSetProgramReleaseCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clSetProgramSpecializationConstant(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
    clCloneKernel(a: Ptr; status) -> Ptr;
    clSetKernelArgSVMPointer(a: Ptr, b: u32, c: Ptr) -> i32;
    clSetKernelExecInfo(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
    clGetKernelSubGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: usize, g: Ptr,
        h: Ptr) -> i32;
    clGetKernelSubGroupInfoKHR(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: usize, g: Ptr,
        h: Ptr) -> i32;
    clGetDeviceAndHostTimer(a: Ptr, b: Ptr, c: Ptr) -> i32;
    clGetHostTimer(a: Ptr, b: Ptr) -> i32;
    clSVMAlloc(a: Ptr, b: u64, c: usize, d: u32) -> Ptr;
    clSVMFree(a: Ptr, b: Ptr) -> ();
    clEnqueueSVMFree(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr) -> i32;
    clEnqueueSVMMemcpy(a: Ptr, b: u32, c: Ptr, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr) -> i32;
    clEnqueueSVMMemFill(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: u32, g: Ptr, h: Ptr) -> i32;
    clEnqueueSVMMap(a: Ptr, b: u32, c: u64, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr) -> i32;
    clEnqueueSVMUnmap(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clEnqueueSVMMigrateMem(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u64, f: u32, g: Ptr, h: Ptr) -> i32;
    clCreateSubDevicesEXT(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
    clRetainDeviceEXT(a: Ptr) -> i32;
    clReleaseDeviceEXT(a: Ptr) -> i32;
    clCreateEventFromGLsyncKHR(a: Ptr, b: Ptr; status) -> Ptr;
    clCreateEventFromEGLSyncKHR(a: Ptr, b: Ptr, c: Ptr; status) -> Ptr;
    clCreateFromEGLImageKHR(a: Ptr, b: Ptr, c: Ptr, d: u64, e: Ptr; status) -> Ptr;
    clEnqueueAcquireEGLObjectsKHR(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
    clEnqueueReleaseEGLObjectsKHR(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
}
