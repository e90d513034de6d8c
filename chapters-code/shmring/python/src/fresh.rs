//! Making a `bytes`. A large one is fresh memory, and the kernel takes longer to fault its
//! pages in and zero them than we take to fill them.

use pyo3::{ffi, prelude::*};

const HUGE_PAGE: usize = 2 << 20;
pub const LARGE: usize = 2 * HUGE_PAGE;

/// A `bytes` that Python has not yet seen, and that we have yet to fill.
pub struct Fresh<'py> {
    object: Bound<'py, PyAny>,
    room: *mut u8,
    pub length: usize,
}

impl<'py> Fresh<'py> {
    #[inline]
    pub fn new(py: Python<'py>, length: usize) -> PyResult<Self> {
        // SAFETY: given no source, Python makes an object of that length, or says why not.
        let (object, room) = unsafe {
            let made =
                ffi::PyBytes_FromStringAndSize(std::ptr::null(), length as isize);
            (
                Bound::from_owned_ptr_or_err(py, made)?,
                ffi::PyBytes_AsString(made).cast(),
            )
        };
        Ok(Self { object, room, length })
    }

    /// Takes the pages a few at a time, for as long as there is nothing better to do.
    pub fn prepare(&self, idle: impl Fn() -> bool + Send) {
        let (start, end) = (self.room.addr(), self.room.addr() + self.length);
        self.object.py().detach(move || {
            let steps = (start / HUGE_PAGE * HUGE_PAGE..end).step_by(HUGE_PAGE);
            for step in steps.take_while(|_| idle()) {
                take_pages(step.max(start), (step + HUGE_PAGE).min(end));
            }
        });
    }

    /// # Safety
    /// `source` must be readable, and of our length.
    #[inline]
    pub unsafe fn fill(self, source: *const [u8]) -> Bound<'py, PyAny> {
        if self.length >= LARGE {
            self.prepare(|| true);
        }
        // SAFETY: our caller vouches for the source, and the room is as long.
        unsafe { self.room.copy_from_nonoverlapping(source.cast(), self.length) };
        self.object
    }
}

/// # Safety
/// `source` must be readable until this returns.
#[inline]
pub unsafe fn copy_of(py: Python, source: *const [u8]) -> PyResult<Bound<PyAny>> {
    // SAFETY: our caller vouches for it.
    Ok(unsafe { Fresh::new(py, source.len())?.fill(source) })
}

/// One system call in place of a fault for each page, and one huge page if it fits.
#[cfg(target_os = "linux")]
fn take_pages(start: usize, end: usize) {
    use nix::libc::{MADV_HUGEPAGE, MADV_POPULATE_WRITE, madvise};
    let start = start / 4096 * 4096;
    let (address, length) = (std::ptr::without_provenance_mut(start), end - start);
    // SAFETY: neither piece of advice changes any contents, and either may be refused.
    unsafe {
        if length == HUGE_PAGE {
            madvise(address, length, MADV_HUGEPAGE);
        }
        madvise(address, length, MADV_POPULATE_WRITE);
    }
}

#[cfg(not(target_os = "linux"))]
fn take_pages(_start: usize, _end: usize) {}
