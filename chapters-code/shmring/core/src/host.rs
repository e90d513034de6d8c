//! Living in someone else's process, which may fork and has its own use for signals.

use crate::error::{Error, Result};
use nix::sys::signal::{SigSet, SigmaskHow};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Once, OnceLock};
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

/// This process's id, kept up to date so that asking for it needs no system call.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// Changes in both parent and child at every fork.
static FORKS: AtomicU64 = AtomicU64::new(0);
static INTERRUPTED: OnceLock<fn() -> bool> = OnceLock::new();

/// A process, which a forked copy of this value can tell from its own.
#[derive(Clone, Copy, PartialEq)]
pub struct Process(pub u32);

impl Process {
    pub fn current() -> Self {
        extern "C" fn count() {
            FORKS.fetch_add(1, SeqCst);
        }
        extern "C" fn identify() {
            PROCESS.store(std::process::id(), Relaxed);
        }
        static WATCHING: Once = Once::new();
        WATCHING.call_once(|| {
            identify();
            // SAFETY: the handlers only touch atomics and call getpid, as a child may.
            unsafe {
                nix::libc::pthread_atfork(Some(count), Some(count), Some(identify))
            };
        });
        Self(PROCESS.load(Relaxed))
    }

    #[inline(always)]
    pub fn is_current(self) -> bool {
        self.0 == PROCESS.load(Relaxed)
    }
}

/// Compare two of these to learn whether there was a fork between them.
pub fn forks() -> u64 {
    FORKS.load(SeqCst)
}

/// A value that a forked child does not use. The child starts one of its own.
pub struct PerProcess<T> {
    owner: Process,
    value: T,
    childs: OnceLock<Box<Self>>,
}

impl<T: Default> Default for PerProcess<T> {
    fn default() -> Self {
        Self { owner: Process::current(), value: T::default(), childs: OnceLock::new() }
    }
}

impl<T: Default> PerProcess<T> {
    pub fn get(&self) -> &T {
        self.existing().unwrap_or_else(|| self.childs.get_or_init(Box::default).get())
    }

    /// Allocates nothing, so a signal handler may call it.
    pub fn existing(&self) -> Option<&T> {
        if self.owner.is_current() {
            return Some(&self.value);
        }
        self.childs.get()?.existing()
    }
}

/// A thread that receives no signals, and is joined when this is dropped.
pub struct Thread {
    pub owner: Process,
    handle: Option<JoinHandle<()>>,
}

impl Thread {
    pub fn start(work: impl FnOnce() + Send + 'static) -> std::io::Result<Self> {
        // It inherits our mask. Were it to block signals itself, one could come first.
        let ours = SigSet::all().thread_swap_mask(SigmaskHow::SIG_SETMASK)?;
        let handle = Builder::new().name("shmring".into()).spawn(work);
        ours.thread_set_mask()?;
        Ok(Self { owner: Process::current(), handle: Some(handle?) })
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        match self.handle.take() {
            Some(handle) if self.owner.is_current() => drop(handle.join()),
            left_behind => std::mem::forget(left_behind), // fork copies only one thread
        }
    }
}

/// Lets the program end waits early, as an interpreter must for Ctrl-C.
///
/// A wait calls `interrupted` just before it sleeps, after each signal, and every few
/// seconds. If that says true, the wait ends with [`Error::Interrupted`]. Only the first
/// call of this function counts.
pub fn interrupt_waits_when(interrupted: fn() -> bool) {
    INTERRUPTED.get_or_init(|| interrupted);
}

/// How long a wait with this much time `left` may now sleep.
pub fn leave_to_sleep(left: Duration) -> Result<Duration> {
    match INTERRUPTED.get() {
        Some(interrupted) if interrupted() => Err(Error::Interrupted),
        // A signal that another thread took, or that came just now, will not wake us.
        Some(_) => Ok(left.min(Duration::from_secs(5))),
        None => Ok(left),
    }
}
