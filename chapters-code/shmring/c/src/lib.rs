//! The functions that `shmring.h` declares.
//!
//! Where a function takes a raw pointer, it is null or as the header describes. That is
//! the safety condition of every function here.

mod calls;
mod connection;
mod handle;
mod ring;
mod solo;
mod status;

use shmring::{Config, Error, Result, Wait};
use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::os::{fd::FromRawFd, unix::net::UnixStream};
use std::time::Duration;

/// A place for a result. It is passed just as a C pointer is, with None for null.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

const NULL: Error = Error::Misused("a pointer was NULL");

fn needed<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or(NULL)
}

/// # Safety
/// Unless it is null, `start` must point to `length` bytes that stay put for `'a`.
unsafe fn bytes_at<'a>(start: *const u8, length: usize) -> Result<&'a [u8]> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null() => Err(NULL),
        _ if length > shmring::LARGEST_MESSAGE => {
            Err(Error::TooLarge { length, largest: shmring::LARGEST_MESSAGE })
        }
        // SAFETY: our caller vouches for it.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, length) }),
    }
}

/// # Safety
/// If `fd` is open, it must be ours to close.
unsafe fn take_socket(fd: c_int) -> Result<UnixStream> {
    // SAFETY: this only asks whether it is open.
    if unsafe { nix::libc::fcntl(fd, nix::libc::F_GETFD) } < 0 {
        return Err(Error::Refused(format!("{fd} is not a socket")));
    }
    // SAFETY: our caller vouches for it.
    Ok(unsafe { UnixStream::from_raw_fd(fd) })
}

fn nanoseconds(count: u64) -> Duration {
    Duration::from_nanos(count)
}

fn config(slots: usize, area_bytes: usize, spin_ns: u64) -> Config {
    let wait = match spin_ns {
        u64::MAX => Wait::Spin,
        _ => Wait::SpinThenSleep(nanoseconds(spin_ns)),
    };
    Config { slots, area_bytes, wait }
}
