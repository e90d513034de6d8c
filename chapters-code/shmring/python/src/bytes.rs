//! Getting bytes out of Python objects.

use crate::fresh::copy_of;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

pub fn contiguous(data: &Bound<PyAny>) -> PyResult<PyUntypedBuffer> {
    let buffer = PyUntypedBuffer::get(data)?;
    if !buffer.is_c_contiguous() {
        return Err(PyValueError::new_err("the data is not contiguous in memory"));
    }
    // Leaving out the field names, an O in the format is a pointer into this process.
    let mut codes = buffer.format().to_bytes().split(|&it| it == b':').step_by(2);
    if codes.any(|it| it.contains(&b'O')) {
        return Err(PyValueError::new_err("an array of Python objects cannot be sent"));
    }
    Ok(buffer)
}

/// Anything bytes-like, which stays where it is for as long as this lives.
pub enum Data<'a> {
    Bytes(&'a [u8]),
    Buffer(PyUntypedBuffer),
}

impl<'a> Data<'a> {
    #[inline(always)]
    pub fn of(data: &'a Bound<PyAny>) -> PyResult<Self> {
        match data.cast::<PyBytes>() {
            Ok(bytes) => Ok(Self::Bytes(bytes.as_bytes())), // it needs no buffer to be set up
            Err(_) => contiguous(data).map(Self::Buffer),
        }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Buffer(it) if it.len_bytes() == 0 => &[],
            // SAFETY: it is contiguous and this long. As with a socket, Python code must
            // not change it during the send, and all that we do with it is copy it.
            Self::Buffer(it) => unsafe {
                std::slice::from_raw_parts(it.buf_ptr().cast(), it.len_bytes())
            },
        }
    }
}

#[pyfunction]
pub fn to_bytes<'py>(data: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let buffer = contiguous(data)?;
    let source =
        std::ptr::slice_from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes());
    // SAFETY: it is contiguous, and stays put while we hold `buffer`.
    unsafe { copy_of(data.py(), source) }
}
