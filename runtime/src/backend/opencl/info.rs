//! Reads the answers of the `clGet*Info` calls.

use std::ffi::c_void;
use std::ptr;

/// One such call, with its object and question chosen: it takes the room, the place for the answer
/// and the place for the answer's size.
pub(super) trait Query: Fn(usize, *mut c_void, *mut usize) -> i32 {}
impl<F: Fn(usize, *mut c_void, *mut usize) -> i32> Query for F {}

/// An integer. It is zero if the driver does not know the question.
pub(super) fn number<T: Default + Copy>(query: impl Query) -> T {
    let mut value = T::default();
    let code = query(size_of::<T>(), (&raw mut value).cast(), ptr::null_mut());
    if code == 0 { value } else { T::default() }
}

/// A list of integers. It is empty if the driver does not know the question.
pub(super) fn list<T: Default + Copy>(query: impl Query) -> Vec<T> {
    let mut bytes = 0;
    if query(0, ptr::null_mut(), &mut bytes) != 0 || bytes == 0 {
        return Vec::new();
    }
    let mut values = vec![T::default(); bytes.div_ceil(size_of::<T>())];
    let code = query(bytes, values.as_mut_ptr().cast(), ptr::null_mut());
    if code == 0 { values } else { Vec::new() }
}

pub(super) fn text(query: impl Query) -> String {
    String::from_utf8_lossy(&list::<u8>(query)).trim_end_matches('\0').trim().to_owned()
}
