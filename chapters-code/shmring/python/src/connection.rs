//! The compiled half of `Connection`. `_shmring/connection.py` is the other.

use crate::bytes::Data;
use crate::callback::call;
use crate::memory::Memory;
use crate::plain;
use crate::waiting::{exception, seconds};
use pyo3::exceptions::{PyEOFError, PyOSError};
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyBytes, PyMemoryView, PyType};
use pyo3::{intern, prelude::*};
use shmring::{Buffer, Connection, Error, FOREVER, LARGEST_SMALL, Part, Side};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Something that can be closed while other threads are using it. The lock is only ever
/// held with the GIL, so a forked child never finds it taken.
pub struct Open<T>(Mutex<Option<Arc<T>>>);

impl<T> Open<T> {
    pub fn new(it: T) -> Self {
        Self(Mutex::new(Some(Arc::new(it))))
    }

    pub fn get(&self) -> PyResult<Arc<T>> {
        self.0
            .lock()
            .ok()
            .and_then(|it| it.clone())
            .ok_or_else(|| failure(Error::Closed))
    }

    pub fn take(&self) -> Option<Arc<T>> {
        self.0.lock().ok()?.take()
    }
}

/// The exceptions that `multiprocessing` raises, where they differ from a ring's.
pub fn failure(error: Error) -> PyErr {
    match error {
        Error::Closed => PyOSError::new_err("handle is closed"),
        _ => exception(error),
    }
}

/// Carries a connection through the constructor of a subclass that is written in Python.
#[pyclass(frozen)]
struct Made(Open<Connection>);

#[pyclass(module = "shmring", frozen, subclass)]
pub struct End {
    connection: Open<Connection>,
    readable: AtomicBool,
    writable: AtomicBool,
}

impl End {
    pub fn wrap<'py>(
        class: &Bound<'py, PyType>,
        it: Connection,
    ) -> PyResult<Bound<'py, PyAny>> {
        call(class, Bound::new(class.py(), Made(Open::new(it)))?.as_any(), None)
    }

    fn allowed(
        &self,
        way: &AtomicBool,
        complaint: &'static str,
    ) -> PyResult<Arc<Connection>> {
        let connection = self.connection.get()?;
        if way.load(Relaxed) {
            Ok(connection)
        } else {
            Err(PyOSError::new_err(complaint))
        }
    }

    fn to_read(&self) -> PyResult<Arc<Connection>> {
        self.allowed(&self.readable, "connection is write-only")
    }

    /// Keeps the GIL if a small message can go at once, which is nearly always.
    fn put(&self, py: Python, parts: &[Part], timeout: Duration) -> PyResult<()> {
        let connection = self.allowed(&self.writable, "connection is read-only")?;
        if matches!(parts, [Part::Copied(it)] if it.len() <= LARGEST_SMALL) {
            match connection.send_parts(parts, Duration::ZERO) {
                Err(Error::TimedOut) => {}
                outcome => return outcome.map_err(failure),
            }
        }
        py.detach(|| connection.send_parts(parts, timeout)).map_err(failure)
    }

    fn take(&self, py: Python, timeout: Duration) -> PyResult<Vec<Buffer>> {
        let connection = self.to_read()?;
        let at_once =
            connection.has_message().then(|| connection.receive_parts(Duration::ZERO));
        match at_once {
            None | Some(Err(Error::TimedOut)) => {
                py.detach(|| connection.receive_parts(timeout))
            }
            Some(outcome) => outcome,
        }
        .map_err(|error| match error {
            Error::PeerGone => PyEOFError::new_err(()),
            _ => failure(error),
        })
    }
}

/// A small first part becomes `bytes`, and anything else a view.
fn to_python(py: Python, parts: Vec<Buffer>) -> PyResult<Vec<Bound<PyAny>>> {
    let convert = |(index, part): (usize, Buffer)| match part.private() {
        Some(bytes) if index == 0 => Ok(PyBytes::new(py, bytes).into_any()),
        _ => Ok(PyMemoryView::from(Bound::new(py, Memory(part))?.as_any())?.into_any()),
    };
    parts.into_iter().enumerate().map(convert).collect()
}

#[pymethods]
impl End {
    #[new]
    fn new(made: &Made) -> Self {
        let connection = Open(Mutex::new(made.0.take()));
        Self { connection, readable: true.into(), writable: true.into() }
    }

    fn send(this: &Bound<Self>, obj: &Bound<PyAny>) -> PyResult<()> {
        match plain::dump(obj) {
            Some(pickled) => {
                this.get().put(this.py(), &[Part::Copied(&pickled)], FOREVER)
            }
            None => call(&this.getattr(intern!(this.py(), "_send_any"))?, obj, None)
                .map(drop),
        }
    }

    fn recv<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        static LOADS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (loads, parts) =
            (LOADS.import(py, "pickle", "loads")?, self.take(py, FOREVER)?);
        if let Some(object) = parts[0].private().and_then(|it| plain::load(py, it)) {
            return Ok(object);
        }
        let parts = to_python(py, parts)?;
        let buffers =
            (parts.len() > 1).then(|| [("buffers", &parts[1..])].into_py_dict(py));
        call(loads, &parts[0], buffers.transpose()?.as_ref())
    }

    #[pyo3(signature = (timeout=Some(0.0)))]
    fn poll(&self, py: Python, timeout: Option<f64>) -> PyResult<bool> {
        let (connection, timeout) =
            (self.to_read()?, seconds(timeout.map(|it| it.max(0.0)))?);
        match py.detach(|| connection.wait(timeout)) {
            Ok(()) | Err(Error::PeerGone) => Ok(true),
            Err(Error::TimedOut) => Ok(false),
            Err(error) => Err(failure(error)),
        }
    }

    fn fileno(&self) -> PyResult<i32> {
        Ok(self.connection.get()?.watch().map_err(failure)?.as_raw_fd())
    }

    fn close(&self) {
        self.connection.take().inspect(|it| it.close());
    }

    #[getter]
    fn closed(&self) -> bool {
        self.connection.get().is_err()
    }

    #[getter]
    fn readable(&self) -> bool {
        self.readable.load(Relaxed)
    }

    #[getter]
    fn writable(&self) -> bool {
        self.writable.load(Relaxed)
    }

    fn _allow(&self, readable: bool, writable: bool) {
        self.readable.store(readable, Relaxed);
        self.writable.store(writable, Relaxed);
    }

    fn _put(
        &self,
        py: Python,
        parts: Vec<Bound<PyAny>>,
        timeout: Option<f64>,
    ) -> PyResult<()> {
        let data = parts.iter().map(Data::of).collect::<PyResult<Vec<_>>>()?;
        let parts =
            parts.iter().zip(&data).map(|(part, data)| match part.cast::<Memory>() {
                Ok(memory) => Part::InPlace(&memory.get().0),
                Err(_) => Part::Copied(data.bytes()),
            });
        self.put(py, &parts.collect::<Vec<_>>(), seconds(timeout)?)
    }

    fn _take<'py>(
        &self,
        py: Python<'py>,
        timeout: Option<f64>,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        to_python(py, self.take(py, seconds(timeout)?)?)
    }

    fn _memory(&self, py: Python, length: usize) -> PyResult<Memory> {
        let connection = self.connection.get()?;
        py.detach(|| connection.buffer(length)).map(Memory).map_err(failure)
    }

    fn _watch_once(&self) -> PyResult<i32> {
        Ok(self.connection.get()?.watch_once().map_err(failure)?.as_raw_fd())
    }

    fn _descriptors(&self) -> PyResult<(i32, i32, bool)> {
        let connection = self.connection.get()?;
        let ([socket, memory], side) = connection.descriptors();
        Ok((socket.as_raw_fd(), memory.as_raw_fd(), side == Side::First))
    }

    #[classmethod]
    fn _adopt<'py>(
        class: &Bound<'py, PyType>,
        socket: i32,
        memory: i32,
        first: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: our one caller holds both open until we return.
        let borrowed = [socket, memory].map(|it| unsafe { BorrowedFd::borrow_raw(it) });
        let side = if first { Side::First } else { Side::Second };
        Self::wrap(class, Connection::adopt(borrowed, side).map_err(failure)?)
    }

    #[classmethod]
    fn _pair<'py>(class: &Bound<'py, PyType>) -> PyResult<[Bound<'py, PyAny>; 2]> {
        let (first, second) = Connection::pair().map_err(failure)?;
        Ok([Self::wrap(class, first)?, Self::wrap(class, second)?])
    }

    #[classmethod]
    fn _connect<'py>(
        class: &Bound<'py, PyType>,
        path: PathBuf,
    ) -> PyResult<Bound<'py, PyAny>> {
        Self::wrap(
            class,
            class.py().detach(|| Connection::connect(path)).map_err(failure)?,
        )
    }
}
