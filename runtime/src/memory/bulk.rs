//! Copies long runs of host memory past the caches.
//!
//! An ordinary store first reads the line that it replaces. Staging is bound by memory bandwidth,
//! and its pieces are too short for the C library to avoid that by itself.

use std::ptr;

/// # Safety
/// As for [`ptr::copy_nonoverlapping`].
#[inline]
pub(super) unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller's runs are valid and apart, and `stream` copies only their start.
    unsafe {
        let done = stream(from, to, len);
        ptr::copy_nonoverlapping(from.add(done), to.add(done), len - done);
    }
}

/// Copies the start of a run, and returns its length.
#[cfg(target_arch = "x86_64")]
#[inline]
unsafe fn stream(from: *const u8, to: *mut u8, len: usize) -> usize {
    /// A shorter run is likely to be used from the cache.
    const LONG: usize = 256 << 10;
    const LINE: usize = 64;
    if len < LONG {
        return 0;
    }
    let head = to.addr().wrapping_neg() % LINE;
    let lines = (len - head) / LINE;
    // SAFETY: the head and the lines lie in the run, the stores are aligned, and there is at least
    // one line. The fence orders the stores before whatever tells another thread of them. Unlike
    // the intrinsics, this may move padding bytes, and is as fast in a debug build.
    unsafe {
        ptr::copy_nonoverlapping(from, to, head);
        std::arch::asm!(
            "2:",
            "movdqu {a}, [{from}]",
            "movdqu {b}, [{from} + 16]",
            "movdqu {c}, [{from} + 32]",
            "movdqu {d}, [{from} + 48]",
            "movntdq [{to}], {a}",
            "movntdq [{to} + 16], {b}",
            "movntdq [{to} + 32], {c}",
            "movntdq [{to} + 48], {d}",
            "add {from}, 64",
            "add {to}, 64",
            "dec {lines}",
            "jnz 2b",
            "sfence",
            from = inout(reg) from.add(head) => _,
            to = inout(reg) to.add(head) => _,
            lines = inout(reg) lines => _,
            a = out(xmm_reg) _,
            b = out(xmm_reg) _,
            c = out(xmm_reg) _,
            d = out(xmm_reg) _,
            options(nostack),
        );
    }
    head + lines * LINE
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn stream(_: *const u8, _: *mut u8, _: usize) -> usize {
    0
}
