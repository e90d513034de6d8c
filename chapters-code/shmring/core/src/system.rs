//! What the ring needs from the machine. The loom tests put a model in its place.

pub use std::hint::spin_loop;
pub use std::sync::{Arc, atomic};
use std::time::Duration;

/// Looks at the memory between looks at the clock.
pub const SPINS: usize = 64;

#[derive(Default)]
#[repr(C)]
pub struct Futex {
    pub word: atomic::AtomicU32,
}

#[cfg(target_os = "linux")]
impl Futex {
    /// Sleeps, unless the word is no longer `expected`. It may return early.
    pub fn wait(&self, expected: u32, timeout: Duration) {
        use nix::libc::{FUTEX_WAIT, SYS_futex, syscall};
        let timeout =
            nix::sys::time::TimeSpec::from(timeout.min(Duration::from_secs(3600)));
        // SAFETY: the kernel only reads the word and the timespec, which both outlive it.
        unsafe {
            syscall(
                SYS_futex,
                self.word.as_ptr(),
                FUTEX_WAIT,
                expected,
                timeout.as_ref(),
            )
        };
    }

    #[cold]
    pub fn wake(&self) {
        use nix::libc::{FUTEX_WAKE, SYS_futex, syscall};
        // SAFETY: the kernel uses the address only to find the sleeper.
        unsafe { syscall(SYS_futex, self.word.as_ptr(), FUTEX_WAKE, 1) };
    }
}

/// Without futexes a sleeper takes short naps, and nobody needs to wake it.
#[cfg(not(target_os = "linux"))]
impl Futex {
    pub fn wait(&self, _expected: u32, timeout: Duration) {
        std::thread::sleep(timeout.min(Duration::from_micros(200)));
    }

    pub fn wake(&self) {}
}

/// Asks the CPU to start fetching a line that we will soon write. It is only a hint.
#[inline]
pub fn prefetch_to_write<T>(line: &T) {
    if cfg!(miri) {
        return; // it runs no assembly
    }
    // SAFETY: a prefetch changes no memory and cannot fault.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("prefetchw [{}]", in(reg) line, options(nostack, readonly));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) line, options(nostack, readonly));
    }
}
