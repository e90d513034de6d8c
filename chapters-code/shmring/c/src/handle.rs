//! What a C pointer points to. It outlives the calls on it, even if it is closed during one.

use crate::status::status;
use crate::{Out, needed};
use shmring::Result;
use std::ffi::c_int;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

const CLOSED: usize = 1;
const ONE_CALL: usize = 2;

pub trait Stop {
    /// Ends any wait. A signal handler may call it.
    fn stop(&self);
}

pub struct Handle<T> {
    /// The calls in progress, and whether it has been closed. The last to leave frees it.
    state: AtomicUsize,
    inner: T,
}

/// Counts as a call in progress.
struct Inside<T>(*mut Handle<T>);

impl<T> Drop for Inside<T> {
    fn drop(&mut self) {
        // SAFETY: we are counted, so it is alive. If it is closed and we were the last,
        // nobody else can reach it.
        unsafe {
            if (*self.0).state.fetch_sub(ONE_CALL, AcqRel) == ONE_CALL | CLOSED {
                drop(Box::from_raw(self.0));
            }
        }
    }
}

impl<T: Stop> Handle<T> {
    pub fn new(inner: T) -> *mut Self {
        Box::into_raw(Box::new(Self { state: AtomicUsize::new(0), inner }))
    }

    pub fn give(out: Out<*mut Self>, make: impl FnOnce() -> Result<T>) -> c_int {
        status(|| {
            needed(out)?.write(Self::new(make()?));
            Ok(())
        })
    }

    /// # Safety
    /// `this` is null, or came from `new` and has not been closed.
    #[inline(always)]
    pub unsafe fn enter(this: *mut Self, call: impl FnOnce(&T) -> Result<()>) -> c_int {
        status(|| {
            // SAFETY: our caller vouches for it, and from here on `_inside` keeps it alive.
            let handle = needed(unsafe { this.as_ref() })?;
            handle.state.fetch_add(ONE_CALL, Acquire);
            let _inside = Inside(this);
            call(&handle.inner)
        })
    }

    /// # Safety
    /// As for `enter`.
    pub unsafe fn stop(this: *mut Self) {
        // SAFETY: our caller vouches for it.
        unsafe { this.as_ref() }.inspect(|it| it.inner.stop());
    }

    /// # Safety
    /// As for `enter`.
    pub unsafe fn close(this: *mut Self) {
        // SAFETY: our caller vouches for it.
        let Some(handle) = (unsafe { this.as_ref() }) else { return };
        let in_use = handle.state.fetch_add(ONE_CALL | CLOSED, AcqRel) >= ONE_CALL;
        status(|| {
            let _inside = Inside(this);
            if in_use {
                handle.inner.stop();
            }
            Ok(())
        });
    }
}
