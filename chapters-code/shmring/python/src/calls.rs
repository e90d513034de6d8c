use crate::bytes::Data;
use crate::exclusive::Exclusive;
use crate::fresh::copy_of;
use crate::waiting::{exception, patiently, seconds, take_socket, wait};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use shmring::{Config, Message};

type Received<'py> = PyResult<(u32, Bound<'py, PyAny>)>;

fn received<'py>(py: Python<'py>, message: Message) -> Received<'py> {
    // SAFETY: it is a reference.
    Ok((message.kind, unsafe { copy_of(py, message.bytes) }?))
}

#[pyclass(module = "shmring", frozen)]
pub struct Caller(Exclusive<shmring::Caller>);

#[pymethods]
impl Caller {
    #[new]
    #[pyo3(signature = (socket, *, area_bytes=1 << 20, sleep_after=Some(50e-6), portable=false))]
    fn new(
        socket: &Bound<PyAny>,
        area_bytes: usize,
        sleep_after: Option<f64>,
        portable: bool,
    ) -> PyResult<Self> {
        let config =
            Config { area_bytes, wait: wait(sleep_after)?, ..Config::default() };
        let create = if portable {
            shmring::Caller::create_portable
        } else {
            shmring::Caller::create
        };
        let caller = create(take_socket(socket)?, config).map_err(exception)?;
        Ok(Self(Exclusive::new(caller.stopper(), caller)))
    }

    #[pyo3(signature = (kind, data, /, timeout=None))]
    fn call<'py>(
        &self,
        kind: u32,
        data: &Bound<'py, PyAny>,
        timeout: Option<f64>,
    ) -> Received<'py> {
        let (py, data, timeout) = (data.py(), Data::of(data)?, seconds(timeout)?);
        let request = data.bytes();
        self.0
            .with(|it| received(py, patiently(py, || it.call(kind, request, timeout))?))
    }

    #[pyo3(signature = (timeout=None))]
    fn late_reply<'py>(&self, py: Python<'py>, timeout: Option<f64>) -> Received<'py> {
        let timeout = seconds(timeout)?;
        self.0.with(|it| received(py, patiently(py, || it.late_reply(timeout))?))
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

#[pyclass(module = "shmring", frozen)]
pub struct Responder(Exclusive<shmring::Responder>);

#[pymethods]
impl Responder {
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
            shmring::Responder::join_portable
        } else {
            shmring::Responder::join
        };
        let responder = patiently(py, || join(socket, timeout))?;
        Ok(Self(Exclusive::new(responder.stopper(), responder)))
    }

    #[pyo3(signature = (timeout=None))]
    fn receive<'py>(&self, py: Python<'py>, timeout: Option<f64>) -> Received<'py> {
        let timeout = seconds(timeout)?;
        self.0.with(|it| received(py, patiently(py, || it.receive(timeout))?))
    }

    #[pyo3(signature = (kind, data, /))]
    fn reply(&self, kind: u32, data: &Bound<PyAny>) -> PyResult<()> {
        let data = Data::of(data)?;
        self.0.with(|it| it.reply(kind, data.bytes()).map_err(exception))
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
