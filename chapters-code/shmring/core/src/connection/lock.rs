//! A lock between the threads and processes that hold one end.
//!
//! Nobody waits for the peer while holding it. Whatever it guards takes effect in a single
//! store, so it can simply be taken from a holder that has died.

use crate::host::Process;
use nix::{sys::signal::kill, unistd::Pid};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

/// The holder's process id, or zero.
#[repr(C)]
pub struct Lock(AtomicU32);

pub struct Held<'a>(&'a Lock);

impl Lock {
    /// Gives up after some milliseconds, since the holder may have been paused.
    #[inline]
    pub fn acquire(&self) -> Option<Held<'_>> {
        let us = Process::current().0;
        let take_from = |holder| self.0.compare_exchange(holder, us, Acquire, Relaxed);
        for attempt in 0..200 {
            match take_from(0) {
                Ok(_) => return Some(Held(self)),
                Err(_) if attempt < 100 => std::hint::spin_loop(),
                Err(holder)
                    if holder != us && is_dead(holder) && take_from(holder).is_ok() =>
                {
                    return Some(Held(self));
                }
                Err(_) => std::thread::sleep(Duration::from_micros(50)),
            }
        }
        None
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.0.store(0, Release);
    }
}

/// A process that has died keeps its id, as a zombie, until its parent waits for it.
#[cold]
fn is_dead(process: u32) -> bool {
    let status = std::fs::read(format!("/proc/{process}/status")).unwrap_or_default();
    let status = String::from_utf8_lossy(&status);
    let zombie = status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n");
    zombie || kill(Pid::from_raw(process as i32), None) == Err(nix::Error::ESRCH)
}
