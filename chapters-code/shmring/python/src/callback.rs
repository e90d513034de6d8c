//! Calling Python code from Rust, in a thread that may not come back.
//!
//! Before 3.14, an interpreter that is exiting ends a daemon thread with `pthread_exit`,
//! wherever it next asks for the GIL. That unwinds the stack, and would abort the process
//! on reaching PyO3. We stop the thread here instead, as later Pythons do by themselves.

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

unsafe extern "C-unwind" {
    fn PyObject_Call(
        it: *mut PyObject,
        args: *mut PyObject,
        named: *mut PyObject,
    ) -> *mut PyObject;
}

struct ParkIfUnwound;

impl Drop for ParkIfUnwound {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}

pub fn call<'py>(
    function: &Bound<'py, PyAny>,
    argument: &Bound<'py, PyAny>,
    named: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let arguments = PyTuple::new(function.py(), [argument])?;
    let named = named.map_or(std::ptr::null_mut(), Bound::as_ptr);
    let guard = ParkIfUnwound;
    // Through an opaque pointer, or the compiler may believe PyO3's declaration of the same
    // function, which says that it never unwinds.
    let call: unsafe extern "C-unwind" fn(_, _, _) -> _ =
        std::hint::black_box(PyObject_Call);
    // SAFETY: we hold the GIL, and these are a live object, a tuple, and a dict or null.
    let result = unsafe { call(function.as_ptr(), arguments.as_ptr(), named) };
    std::mem::forget(guard);
    // SAFETY: it returned a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(function.py(), result) }
}
