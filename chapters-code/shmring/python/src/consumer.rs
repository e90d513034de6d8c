use crate::bytes::copy_of;
use crate::exclusive::Exclusive;
use crate::waiting::{exception, patiently, seconds, take_socket};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::time::Duration;

#[pyclass(module = "shmring", frozen)]
pub struct Consumer(Exclusive<shmring::Consumer>);

#[pymethods]
impl Consumer {
    #[new]
    #[pyo3(signature = (socket, timeout=None, *, portable=false))]
    fn new(
        socket: &Bound<PyAny>,
        timeout: Option<f64>,
        portable: bool,
    ) -> PyResult<Self> {
        let (py, timeout, socket) =
            (socket.py(), seconds(timeout)?, take_socket(socket)?);
        let join = if portable {
            shmring::Consumer::join_portable
        } else {
            shmring::Consumer::join
        };
        let ring = patiently(py, || join(socket, timeout))?;
        Ok(Self(Exclusive::new(ring.stopper(), ring)))
    }

    #[pyo3(signature = (timeout=None))]
    fn receive<'py>(
        &self,
        py: Python<'py>,
        timeout: Option<f64>,
    ) -> PyResult<(u32, Bound<'py, PyAny>)> {
        self.0.with(|ring| {
            let timeout = seconds(timeout)?;
            if !ring.has_message() {
                patiently(py, || ring.borrow_raw(timeout).map(drop))?;
            }
            let (kind, shared) = ring.borrow_raw(Duration::ZERO).map_err(exception)?;
            // SAFETY: it is good until the release.
            let bytes = unsafe { copy_of(py, shared) }?;
            ring.release();
            Ok((kind, bytes))
        })
    }

    fn close(&self) {
        self.0.close();
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<PyTuple>) {
        self.close();
    }
}
