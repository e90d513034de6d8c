use crate::exclusive::Exclusive;
use crate::fresh::{Fresh, LARGE};
use crate::waiting::{exception, patiently, seconds, take_socket};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use std::time::Duration;

#[pyclass(module = "shmring", frozen)]
pub struct Consumer(Exclusive<Receiving>);

struct Receiving {
    ring: shmring::Consumer,
    last_length: usize,
}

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
        Ok(Self(Exclusive::new(ring.stopper(), Receiving { ring, last_length: 0 })))
    }

    #[pyo3(signature = (timeout=None))]
    fn receive<'py>(
        &self,
        py: Python<'py>,
        timeout: Option<f64>,
    ) -> PyResult<(u32, Bound<'py, PyAny>)> {
        self.0.with(|Receiving { ring, last_length }| {
            let (timeout, mut prepared) = (seconds(timeout)?, None);
            if !ring.has_message() {
                // One large message is often followed by another like it. Its pages can
                // be made ready while the producer is still writing it.
                if *last_length >= LARGE && !timeout.is_zero() {
                    let fresh = Fresh::new(py, std::mem::take(last_length))?;
                    prepared.insert(fresh).prepare(|| !ring.has_message());
                }
                patiently(py, || ring.borrow_raw(timeout).map(drop))?;
            }
            let (kind, shared) = ring.borrow_raw(Duration::ZERO).map_err(exception)?;
            *last_length = shared.len();
            let fitting = prepared.filter(|it| it.length == shared.len());
            let fresh = fitting.map_or_else(|| Fresh::new(py, shared.len()), Ok)?;
            // SAFETY: the message is good until the release, and `fresh` is as long.
            let bytes = unsafe { fresh.fill(shared) };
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
