//! What both ends need in order to behave well inside Python.

use nix::errno::Errno;
use pyo3::exceptions::*;
use pyo3::prelude::*;
use shmring::{Error, Wait};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

// ANCHOR: patiently
/// Waits without the GIL, so that other threads can run.
pub fn patiently<T: Send>(
    py: Python,
    wait: impl FnOnce() -> shmring::Result<T> + Send,
) -> PyResult<T> {
    py.detach(wait).map_err(exception)
}

/// The library calls this before it sleeps, when a signal wakes it, and now and then while
/// it spins. True ends the wait, and the handler's exception is then raised.
pub fn a_handler_raised() -> bool {
    let run_handlers = |py: Python| py.check_signals().map_err(|it| it.restore(py));
    Python::try_attach(run_handlers) == Some(Err(()))
}
// ANCHOR_END: patiently

pub fn wait(sleep_after: Option<f64>) -> PyResult<Wait> {
    Ok(if sleep_after.is_some() {
        Wait::SpinThenSleep(seconds(sleep_after)?)
    } else {
        Wait::Spin
    })
}

/// None, as usual in Python, means for ever.
#[inline]
pub fn seconds(seconds: Option<f64>) -> PyResult<Duration> {
    match seconds {
        None => Ok(Duration::MAX),
        Some(it) if it >= 0.0 => {
            Ok(Duration::try_from_secs_f64(it).unwrap_or(Duration::MAX))
        }
        Some(it) => Err(PyValueError::new_err(format!("{it} is not a length of time"))),
    }
}

pub fn exception(error: Error) -> PyErr {
    let message = error.to_string();
    match error {
        Error::TimedOut => PyTimeoutError::new_err(message),
        Error::PeerGone => PyBrokenPipeError::new_err((nix::libc::EPIPE, message)),
        Error::TooLarge { .. } | Error::Refused(_) | Error::Misused(_) => {
            PyValueError::new_err(message)
        }
        Error::Closed => PyValueError::new_err("this end of the ring is closed"),
        Error::Forked => PyRuntimeError::new_err(message),
        Error::Interrupted => Python::attach(PyErr::fetch),
        Error::Io(error) => match error.raw_os_error() {
            Some(number) => {
                PyOSError::new_err((number, Errno::from_raw(number).desc()))
            }
            None => error.into(),
        },
        _ => PyConnectionError::new_err(message),
    }
}

/// Takes over a Python socket. Left open there, it would hide our death from the peer.
pub fn take_socket(socket: &Bound<PyAny>) -> PyResult<UnixStream> {
    let fd: i32 = socket.call_method0("fileno")?.extract()?;
    if fd < 0 {
        return Err(PyValueError::new_err("the socket is closed"));
    }
    // SAFETY: the socket stays open until we close it below, after making our own copy.
    let copy =
        UnixStream::from(unsafe { BorrowedFd::borrow_raw(fd) }.try_clone_to_owned()?);
    if copy.peer_addr().is_err() {
        return Err(PyValueError::new_err("the ring needs a connected Unix socket"));
    }
    socket.call_method0("close")?;
    Ok(copy)
}
