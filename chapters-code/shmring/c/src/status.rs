//! Turning errors, and panics too, into numbers and words.

use shmring::{Error, Result};
use std::cell::Cell;
use std::ffi::{c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    /// It has no destructor, so it still works in an `atexit` handler.
    static LAST_ERROR: Cell<[u8; 256]> = const { Cell::new([0; 256]) };
}

/// A panic that reached C would abort the program.
#[inline(always)]
pub fn status(call: impl FnOnce() -> Result<()>) -> c_int {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => 0,
        Ok(Err(error)) => report(&error),
        Err(_) => report(&Error::Io(std::io::Error::other(
            "a bug in shmring; close this end",
        ))),
    }
}

#[cold]
fn report(error: &Error) -> c_int {
    use std::io::Write;
    let mut words = [0; 256];
    let _ = write!(&mut words[..255], "{error}");
    LAST_ERROR.set(words);
    match error {
        Error::TimedOut => 1,
        Error::PeerGone => 2,
        Error::TooLarge { .. } => 3,
        Error::Refused(_) => 4,
        Error::Corrupt(_) => 5,
        Error::Closed => 7,
        Error::Forked | Error::Misused(_) => 8,
        _ => 6,
    }
}

#[unsafe(no_mangle)]
extern "C" fn shmring_last_error() -> *const c_char {
    LAST_ERROR.with(|it| it.as_ptr().cast())
}

#[test]
fn a_panic_becomes_an_error() {
    assert_eq!(status(|| panic!("on purpose")), 6);
    assert!(LAST_ERROR.get().starts_with(b"a bug in shmring"));
}
