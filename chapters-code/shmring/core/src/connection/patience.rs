//! How long to spin, and how long is left.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Longer than a wake-up, or two ends that had once slept would sleep on every trip.
const SPIN: Duration = Duration::from_micros(100);

pub struct Patience {
    timeout: Duration,
    /// The clock is not read unless there turns out to be a wait.
    started: Option<Instant>,
}

impl Patience {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, started: None }
    }

    fn waited(&mut self) -> Duration {
        self.started.get_or_insert_with(Instant::now).elapsed()
    }

    pub fn left(&mut self) -> Duration {
        self.timeout.saturating_sub(self.waited())
    }

    /// Spins for a moment, or until `ready`. False means that it is time to sleep instead.
    pub fn spin(&mut self, peer: &LastCpu, ready: impl Fn() -> bool) -> bool {
        if self.waited() >= SPIN || peer.is_ours() {
            return false;
        }
        (0..64).take_while(|_| !ready()).for_each(|_| std::hint::spin_loop());
        true
    }
}

/// Where an end last ran, counting from 1. Spinning on that CPU would only delay it.
#[repr(C)]
pub struct LastCpu(AtomicU32);

impl LastCpu {
    pub fn update(&self) {
        let cpu = our_cpu().unwrap_or(0);
        // Even a store of the same value would take the line from a peer that is spinning.
        if self.0.load(Relaxed) != cpu {
            self.0.store(cpu, Relaxed);
        }
    }

    fn is_ours(&self) -> bool {
        our_cpu() == Some(self.0.load(Relaxed))
    }
}

#[cfg(all(target_os = "linux", not(miri)))]
fn our_cpu() -> Option<u32> {
    nix::sched::sched_getcpu().ok().map(|it| it as u32 + 1)
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn our_cpu() -> Option<u32> {
    None
}
