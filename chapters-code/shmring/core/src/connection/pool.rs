//! The sender's large buffers. A fresh page costs more than filling it, so they are reused.

use super::segment::{Segment, State};
use crate::Result;
use crate::handshake::backing::Backing;
use crate::host::{self, Process, Thread};
use std::fs::File;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};

/// More than a full queue can hold. Past this, the pool forgets its oldest.
const MOST_BUFFERS: usize = 24;
/// A buffer that has not been needed for this long leaves the pool.
const IDLE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Pool {
    shelf: Arc<Shelf>,
    janitor: Mutex<Option<Thread>>,
}

#[derive(Default)]
struct Shelf {
    /// In order of last use. The janitor runs for as long as there are any.
    buffers: Mutex<Vec<(Arc<Owned>, Instant)>>,
    emptied: Condvar,
}

pub struct Owned {
    pub segment: Segment,
    pub file: File,
    owner: Process,
}

/// The right to fill a buffer. It is not reused while this, or the receiver, has it.
pub struct Claim {
    pub buffer: Arc<Owned>,
    pub sent: AtomicBool,
    shelf: Weak<Shelf>,
    forks: u64,
}

/// No panic can leave any of our guarded values half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    pub fn claim(
        &self,
        length: usize,
        serial: &AtomicU64,
        backing: Backing,
    ) -> Result<Claim> {
        let mut janitor = lock(&self.janitor); // it also keeps out other claimants
        let buffer = match self.reusable(length) {
            Some(buffer) => buffer,
            None => {
                // A little spare, so that messages of nearly one size can share buffers.
                let step = (length.next_power_of_two() / 16).max(4096);
                let (serial, capacity) =
                    (serial.fetch_add(1, Relaxed), length.next_multiple_of(step));
                let (segment, file) = Segment::create(serial, capacity, backing)?;
                Arc::new(Owned { segment, file, owner: Process::current() })
            }
        };
        let mut buffers = lock(&self.shelf.buffers);
        if buffers.is_empty() {
            let shelf = self.shelf.clone();
            *janitor = Some(Thread::start(move || shelf.tidy())?);
        }
        buffers.retain(|(it, _)| !Arc::ptr_eq(it, &buffer));
        buffers.push((buffer.clone(), Instant::now()));
        if buffers.len() > MOST_BUFFERS {
            buffers.remove(0);
        }
        let (shelf, forks) = (Arc::downgrade(&self.shelf), host::forks());
        Ok(Claim { buffer, sent: AtomicBool::new(false), shelf, forks })
    }

    /// The most recently used that will do, so that any surplus grows idle.
    fn reusable(&self, length: usize) -> Option<Arc<Owned>> {
        let fitting = length..=2 * length + 4096;
        lock(&self.shelf.buffers).iter_mut().rev().find_map(|(it, _)| {
            let segment = &Arc::get_mut(it)?.segment; // fails while there is a claim
            (fitting.contains(&segment.capacity) && segment.is(State::Free))
                .then(|| it.clone())
        })
    }

    pub fn issued(&self, claim: &Claim) -> bool {
        claim.shelf.as_ptr() == Arc::as_ptr(&self.shelf)
    }
}

impl Shelf {
    fn tidy(&self) {
        let mut buffers = lock(&self.buffers);
        while let Some((_, oldest)) = buffers.first() {
            let rest = IDLE.saturating_sub(oldest.elapsed()).max(IDLE / 8);
            let woken = self.emptied.wait_timeout(buffers, rest);
            buffers = woken.unwrap_or_else(PoisonError::into_inner).0;
            buffers.retain(|(_, used)| used.elapsed() < IDLE);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // In a forked child, the janitor that we left behind may hold the lock for ever.
        if let Ok(Some(janitor)) = self.janitor.get_mut()
            && janitor.owner.is_current()
        {
            lock(&self.shelf.buffers).clear();
            self.shelf.emptied.notify_all();
        }
    }
}

impl Drop for Claim {
    /// After a fork, the other process may still be looking at the data.
    fn drop(&mut self) {
        if self.forks != host::forks() {
            self.buffer.segment.retire();
        }
    }
}

impl Drop for Owned {
    /// If the receiver still has it, the kernel frees it when the receiver has done.
    fn drop(&mut self) {
        if self.owner.is_current() && self.segment.retire() {
            self.segment.give_back();
        }
    }
}
