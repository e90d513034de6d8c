//! Listening, connecting, and messages of any size.

use crate::handle::{Handle, Stop};
use crate::status::status;
use crate::{Out, bytes_at, nanoseconds, needed};
use shmring::{Audience, Buffer, Connection, Listener, Result};
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::{fd::AsRawFd, unix::ffi::OsStrExt};

type Listening = *mut Handle<Listener>;
type Connected = *mut Handle<Connection>;

/// A received message.
struct Delivery(Vec<Buffer>);

impl Stop for Listener {
    fn stop(&self) {
        self.close();
    }
}

impl Stop for Connection {
    fn stop(&self) {
        self.close();
    }
}

/// # Safety
/// It must be null or a C string.
unsafe fn path_at<'a>(path: *const c_char) -> Result<&'a OsStr> {
    // SAFETY: our caller vouches for it.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) });
    Ok(OsStr::from_bytes(needed(path)?.to_bytes()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_listen(
    path: *const c_char,
    any_user: c_int,
    listener: Out<Listening>,
) -> c_int {
    let audience = if any_user == 0 { Audience::OwnUser } else { Audience::AnyUser };
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::give(listener, || Listener::bind(path_at(path)?, audience)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_accept(
    listener: Listening,
    timeout_ns: u64,
    connection: Out<Connected>,
) -> c_int {
    let accept = |it: &Listener| {
        needed(connection)?.write(Handle::new(it.accept(nanoseconds(timeout_ns))?));
        Ok(())
    };
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::enter(listener, accept) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_connect(
    path: *const c_char,
    connection: Out<Connected>,
) -> c_int {
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::give(connection, || Connection::connect(path_at(path)?)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_put(
    connection: Connected,
    bytes: *const u8,
    length: usize,
    timeout_ns: u64,
) -> c_int {
    // SAFETY: the header sets out what the caller owes us.
    unsafe {
        Handle::enter(connection, |it| {
            it.send(bytes_at(bytes, length)?, nanoseconds(timeout_ns))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_get(
    connection: Connected,
    timeout_ns: u64,
    delivery: Out<Box<Delivery>>,
) -> c_int {
    let get = |it: &Connection| {
        needed(delivery)?
            .write(Box::new(Delivery(it.receive_parts(nanoseconds(timeout_ns))?)));
        Ok(())
    };
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::enter(connection, get) }
}

#[unsafe(no_mangle)]
extern "C" fn shmring_part(
    delivery: Option<&Delivery>,
    index: usize,
    length: Out<usize>,
) -> *mut u8 {
    let part = delivery.and_then(|it| it.0.get(index));
    length.map(|it| it.write(part.map_or(0, Buffer::len)));
    part.map_or(std::ptr::null_mut(), |it| it.as_ptr().cast())
}

#[unsafe(no_mangle)]
extern "C" fn shmring_free_delivery(delivery: Option<Box<Delivery>>) {
    status(|| {
        drop(delivery);
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_watch(
    connection: Connected,
    descriptor: Out<c_int>,
) -> c_int {
    let watch = |it: &Connection| {
        needed(descriptor)?.write(it.watch()?.as_raw_fd());
        Ok(())
    };
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::enter(connection, watch) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_stop_listener(listener: Listening) {
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::stop(listener) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_close_listener(listener: Listening) {
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::close(listener) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_stop_connection(connection: Connected) {
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::stop(connection) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn shmring_close_connection(connection: Connected) {
    // SAFETY: the header sets out what the caller owes us.
    unsafe { Handle::close(connection) };
}
