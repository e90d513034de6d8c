//! The compiled half of `Listener`. `_shmring/meeting.py` is the other.

use crate::connection::{End, Open, failure};
use crate::waiting::seconds;
use pyo3::prelude::*;
use pyo3::types::PyType;
use shmring::{Audience, Listener};
use std::os::fd::{AsFd, AsRawFd};
use std::path::PathBuf;

#[pyclass(module = "shmring", frozen)]
pub struct Acceptor(Open<Listener>);

#[pymethods]
impl Acceptor {
    #[new]
    fn new(path: PathBuf, any_user: bool) -> PyResult<Self> {
        let audience = if any_user { Audience::AnyUser } else { Audience::OwnUser };
        Ok(Self(Open::new(Listener::bind(path, audience).map_err(failure)?)))
    }

    fn accept<'py>(
        &self,
        class: &Bound<'py, PyType>,
        timeout: Option<f64>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (listener, timeout) = (self.0.get()?, seconds(timeout)?);
        End::wrap(
            class,
            class.py().detach(|| listener.accept(timeout)).map_err(failure)?,
        )
    }

    fn fileno(&self) -> PyResult<i32> {
        Ok(self.0.get()?.as_fd().as_raw_fd())
    }

    fn close(&self) {
        self.0.take().inspect(|it| it.close());
    }
}
