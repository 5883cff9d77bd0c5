//! Built programs.

use super::error::{check, create, injected};
use super::ffi;
use super::{Context, Error, Handle, Result, info};
use crate::settings::Failure;
use std::ffi::CString;
use std::ptr::null_mut;

#[derive(Debug)]
pub(crate) struct Program {
    pub(super) handle: Handle,
    pub(super) context: &'static Context,
}

impl Program {
    pub fn from_source(context: &'static Context, source: &str, options: &str) -> Result<Program> {
        let (text, len) = (source.as_ptr().cast(), source.len());
        // SAFETY: there is one string, with its length.
        let handle = create("clCreateProgramWithSource", |code| unsafe {
            ffi::clCreateProgramWithSource(context.handle.0, 1, &text, &len, code)
        })?;
        Program { handle: Handle(handle), context }.build(options)
    }

    /// `binary` must be what [`Program::binary`] gave with the same driver: drivers trust it.
    pub fn from_binary(context: &'static Context, binary: &[u8], options: &str) -> Result<Program> {
        let (bytes, len) = (binary.as_ptr(), binary.len());
        // SAFETY: there is one device and one binary, with its length.
        let handle = create("clCreateProgramWithBinary", |code| unsafe {
            let (context, device) = (context.handle.0, &context.adapter.device.0);
            ffi::clCreateProgramWithBinary(context, 1, device, &len, &bytes, null_mut(), code)
        })?;
        Program { handle: Handle(handle), context }.build(options)
    }

    fn build(self, options: &str) -> Result<Program> {
        const CALL: &str = "clBuildProgram";
        injected(CALL, Failure::Build)?;
        let options =
            CString::new(options).map_err(|_| Error::new(CALL, ffi::CL_INVALID_BUILD_OPTIONS))?;
        let device = &self.context.adapter.device.0;
        // SAFETY: there is one device, and without a callback the call blocks.
        let code = unsafe {
            ffi::clBuildProgram(self.handle.0, 1, device, options.as_ptr(), None, null_mut())
        };
        match check(CALL, code) {
            Ok(()) => Ok(self),
            Err(mut error) => {
                error.log = self.log();
                Err(error)
            }
        }
    }

    pub fn log(&self) -> String {
        let (program, device) = (self.handle.0, self.context.adapter.device.0);
        // SAFETY: the program is live, and `info` passes the room that it says.
        info::text(|room, answer, size| unsafe {
            ffi::clGetProgramBuildInfo(
                program,
                device,
                ffi::CL_PROGRAM_BUILD_LOG,
                room,
                answer,
                size,
            )
        })
    }

    /// What the driver built, if it gives that out.
    pub fn binary(&self) -> Option<Vec<u8>> {
        let program = self.handle.0;
        // SAFETY: the program is live and has one device, so the answer is one size.
        let bytes: usize = info::number(|room, answer, size| unsafe {
            ffi::clGetProgramInfo(program, ffi::CL_PROGRAM_BINARY_SIZES, room, answer, size)
        });
        let mut binary = vec![0u8; bytes];
        let mut places = [binary.as_mut_ptr()];
        // SAFETY: the one place has the room that the driver asked for.
        let fetch = || unsafe {
            let (room, places) = (size_of_val(&places), places.as_mut_ptr().cast());
            ffi::clGetProgramInfo(program, ffi::CL_PROGRAM_BINARIES, room, places, null_mut())
        };
        (bytes > 0 && { fetch }() == ffi::CL_SUCCESS).then_some(binary)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: this is the reference that creating it gave. Its kernels hold their own.
        unsafe { ffi::clReleaseProgram(self.handle.0) };
    }
}
