//! A mutex that survives its holder. raw_sync has none, so this goes to the C library.

use anyhow::{Result, bail};
use nix::{errno::Errno, libc::*};
use std::mem::MaybeUninit;

/// # Safety
/// `mutex` must point to room for a mutex that nobody is using.
pub unsafe fn initialise(mutex: *mut pthread_mutex_t) -> Result<()> {
    let mut attributes = MaybeUninit::uninit();
    let attributes = attributes.as_mut_ptr();
    // SAFETY: the first call initialises the attributes, and our caller vouches for `mutex`.
    unsafe {
        check(pthread_mutexattr_init(attributes))?;
        check(pthread_mutexattr_setpshared(attributes, PTHREAD_PROCESS_SHARED))?;
        check(pthread_mutexattr_setrobust(attributes, PTHREAD_MUTEX_ROBUST))?;
        check(pthread_mutex_init(mutex, attributes))
    }
}

/// Takes and releases the lock, calling `repair` if its last holder died.
///
/// # Safety
/// `mutex` must have been through [`initialise`], and stay mapped.
pub unsafe fn with_lock(
    mutex: *mut pthread_mutex_t,
    repair: impl FnOnce(),
) -> Result<()> {
    // ANCHOR: recover
    // SAFETY: the mutex is valid, and we hold it in both arms that go on to unlock it.
    unsafe {
        match pthread_mutex_lock(mutex) {
            0 => {}
            EOWNERDEAD => {
                repair(); // we hold the lock, but the data may be half changed
                check(pthread_mutex_consistent(mutex))?;
            }
            error => bail!(Errno::from_raw(error)),
        }
        check(pthread_mutex_unlock(mutex))
    }
    // ANCHOR_END: recover
}

fn check(status: c_int) -> Result<()> {
    if status == 0 { Ok(()) } else { bail!(Errno::from_raw(status)) }
}
