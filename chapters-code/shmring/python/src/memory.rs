use pyo3::{ffi, prelude::*};
use std::ffi::c_int;

/// A pooled buffer. Every view of it, and every array made from one, keeps this alive.
#[pyclass(module = "shmring", frozen)]
pub struct Memory(pub shmring::Buffer);

#[pymethods]
impl Memory {
    #[getter]
    fn sent(&self) -> bool {
        self.0.was_sent()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    unsafe fn __getbuffer__(
        this: Bound<Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let buffer = &this.get().0;
        // SAFETY: Python supplies `view`, and the bytes stay mapped while `this` lives.
        unsafe { lend(this.as_any(), buffer.as_ptr(), buffer.was_sent(), view, flags) }
    }
}

/// # Safety
/// `view` must be Python's to fill in, and `owner` must keep `bytes` mapped.
pub unsafe fn lend(
    owner: &Bound<PyAny>,
    bytes: *mut [u8],
    read_only: bool,
    view: *mut ffi::Py_buffer,
    flags: c_int,
) -> PyResult<()> {
    let (start, length) = (bytes.cast(), bytes.len() as isize);
    // SAFETY: our caller vouches for both, and the view will hold a reference to `owner`.
    match unsafe {
        ffi::PyBuffer_FillInfo(
            view,
            owner.as_ptr(),
            start,
            length,
            read_only.into(),
            flags,
        )
    } {
        0 => Ok(()),
        _ => Err(PyErr::fetch(owner.py())),
    }
}
