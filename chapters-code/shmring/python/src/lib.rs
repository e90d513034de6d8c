//! The library as a Python module. `shmring.pyi` documents it.

mod bytes;
mod callback;
mod calls;
mod connection;
mod consumer;
mod exclusive;
mod fresh;
mod listener;
mod memory;
mod plain;
mod producer;
mod reservation;
mod waiting;

use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use std::ffi::CString;

/// The part that is written in Python, with each file after those that it imports. It is
/// built in, so that the module stays one file which works wherever it is copied.
const SOURCES: [(&str, &str); 4] = [
    ("pickling", include_str!("../_shmring/pickling.py")),
    ("awaiting", include_str!("../_shmring/awaiting.py")),
    ("connection", include_str!("../_shmring/connection.py")),
    ("meeting", include_str!("../_shmring/meeting.py")),
];
const IN_PYTHON: [&str; 9] = [
    "AuthenticationError",
    "BufferTooShort",
    "Client",
    "Connection",
    "Listener",
    "Pipe",
    "answer_challenge",
    "deliver_challenge",
    "wait",
];

#[pymodule(name = "shmring")]
fn initialise(module: &Bound<PyModule>) -> PyResult<()> {
    shmring::interrupt_waits_when(waiting::a_handler_raised);
    module.setattr("__getattr__", wrap_pyfunction!(from_python, module)?)?;
    module.add_class::<calls::Caller>()?;
    module.add_class::<calls::Responder>()?;
    module.add_class::<consumer::Consumer>()?;
    module.add_class::<producer::Producer>()?;
    module.add_class::<reservation::Reservation>()?;
    module.add("LARGEST_MESSAGE", shmring::LARGEST_MESSAGE)?;
    IN_PYTHON.iter().try_for_each(|it| module.index()?.append(it))
}

/// A program that uses only rings is spared the time to import `multiprocessing`.
#[pyfunction]
fn from_python<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    static LOADED: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    if !IN_PYTHON.contains(&name) {
        let message = format!("module 'shmring' has no attribute '{name}'");
        return Err(PyAttributeError::new_err(message));
    }
    LOADED.get_or_try_init(py, || load(py))?.bind(py).getattr(name)
}

/// Returns the last of the sources, which imports every public name.
fn load(py: Python) -> PyResult<Py<PyModule>> {
    let mut module = PyModule::new(py, "_shmring")?;
    module.add_class::<connection::End>()?;
    module.add_class::<listener::Acceptor>()?;
    module.add_class::<memory::Memory>()?;
    module.add_function(wrap_pyfunction!(bytes::to_bytes, &module)?)?;
    module.add("LARGEST_SMALL", shmring::LARGEST_SMALL)?;
    module.add("MOST_PARTS", shmring::MOST_PARTS)?;
    py.import("sys")?.getattr("modules")?.set_item("_shmring", &module)?;
    for (name, source) in SOURCES {
        let [source, file, name] =
            [source.into(), format!("<shmring/{name}.py>"), format!("_shmring.{name}")]
                .map(CString::new);
        module = PyModule::from_code(py, &source?, &file?, &name?)?;
    }
    Ok(module.unbind())
}
