//! An end that serves one call at a time, but that anybody may close.

use crate::waiting::exception;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use shmring::{Error, Stopper};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, TryLockError};

const BUSY: &str = "another call is still using this end: in another thread, in one that \
    asyncio has stopped waiting for, or in the process that this was forked from. \
    A shmring.Pipe can be shared and awaited";

pub struct Exclusive<End> {
    end: Mutex<Option<End>>,
    stopper: Mutex<Option<Stopper>>,
    closed: AtomicBool,
}

impl<End> Exclusive<End> {
    pub fn new(stopper: Stopper, end: End) -> Self {
        Self {
            end: Some(end).into(),
            stopper: Some(stopper).into(),
            closed: false.into(),
        }
    }

    #[inline(always)]
    pub fn with<T>(&self, call: impl FnOnce(&mut End) -> PyResult<T>) -> PyResult<T> {
        let mut end = match self.end.try_lock() {
            Ok(end) => end,
            Err(TryLockError::WouldBlock) if !self.closed.load(Relaxed) => {
                return Err(PyRuntimeError::new_err(BUSY));
            }
            Err(_) => return Err(exception(Error::Closed)),
        };
        let outcome = call(end.as_mut().ok_or_else(|| exception(Error::Closed))?);
        if self.closed.load(Relaxed) {
            *end = None;
        }
        outcome
    }

    /// If a call is waiting, this ends its wait, and it drops the end on its way out. The
    /// GIL keeps this apart from the last lines of `with`.
    pub fn close(&self) {
        self.closed.store(true, Relaxed);
        let stopper = self.stopper.lock().ok().and_then(|mut it| it.take());
        match self.end.try_lock() {
            Ok(mut end) => *end = None,
            Err(_) => stopper.iter().for_each(Stopper::stop),
        }
    }
}
