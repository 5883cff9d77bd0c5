//! Defines functions of OpenCL that find the loader's own at their first call.

use ocl::core::ffi::CL_INVALID_OPERATION;
use std::ffi::c_void;

/// A handle, or memory of no one type.
pub(super) type Ptr = *mut c_void;

/// What a function returns when the loader lacks it.
pub(super) trait Absent {
    const ABSENT: Self;
}

impl Absent for i32 {
    const ABSENT: i32 = CL_INVALID_OPERATION;
}

impl Absent for Ptr {
    const ABSENT: Ptr = std::ptr::null_mut();
}

impl Absent for () {
    const ABSENT: () = ();
}

/// A `status` after the semicolon is the last parameter, through which the call reports failure.
///
/// Where the linker has no loader, each function also answers to its C name. On ELF that symbol is
/// weak and hidden, so it yields to the program's own, and no shared library sees it.
macro_rules! forward {
    ($($name:ident($($argument:ident: $ty:ty),* $(; $status:ident)?) -> $result:ty;)*) => {
        /// Makes the linker read this module before it knows that `ocl` needs it.
        #[cfg(stand_in = "hidden")]
        #[used]
        static LINKED: u8 = 0;

        $(
        #[cfg(stand_in = "hidden")]
        std::arch::global_asm!(
            concat!(".weak ", stringify!($name)),
            concat!(".hidden ", stringify!($name)),
            concat!(".set ", stringify!($name), ", {}"),
            sym $name
        );

        #[allow(non_snake_case)]
        #[cfg_attr(stand_in = "named", unsafe(no_mangle))]
        #[inline(never)]
        pub(super) unsafe extern "system" fn $name(
            $($argument: $ty,)* $($status: *mut i32)?
        ) -> $result {
            use std::{ffi::CStr, sync::OnceLock};
            use $crate::backend::opencl::{forward::Absent, loader};
            type Entry = unsafe extern "system" fn($($ty,)* $($status: *mut i32)?) -> $result;
            static ENTRY: OnceLock<Option<Entry>> = OnceLock::new();
            let name = || CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
            // SAFETY: `Entry` is the signature that the OpenCL specification gives this name, and
            // the caller keeps that function's contract.
            unsafe {
                let typed = |address| std::mem::transmute::<Ptr, Entry>(address);
                match ENTRY.get_or_init(|| loader::function(name().ok()?).map(typed)) {
                    Some(entry) => entry($($argument,)* $($status)?),
                    None => {
                        $(if let Some(status) = $status.as_mut() {
                            *status = i32::ABSENT;
                        })?
                        <$result as Absent>::ABSENT
                    }
                }
            }
        }
        )*
    };
}

pub(super) use forward;
