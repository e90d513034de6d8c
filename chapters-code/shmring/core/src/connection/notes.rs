//! What goes over a connection's socket.
//!
//! A note is eight bytes: a record's start and a kind. A receiver leaves the latest one
//! unread until the queue is empty and it is about to sleep. So the socket is readable
//! whenever a message is waiting, and ends that keep busy make no system calls.

use crate::{Error, Result, descriptors};
use nix::sys::socket::{MsgFlags, recv};
use std::fs::File;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// The record is there.
    Ready,
    /// This note carries the record's buffers. A `Ready` follows it.
    Files,
    /// The record's sender did not finish, so skip it.
    Void,
}

pub fn send(
    socket: &UnixStream,
    start: u64,
    kind: Kind,
    files: &[RawFd],
) -> Result<()> {
    let notes = [kind, Kind::Ready].map(|it| (start << 2 | it as u64).to_le_bytes());
    let count = if kind == Kind::Files { 2 } else { 1 };
    descriptors::send(socket, notes[..count].as_flattened(), files).map_err(|error| {
        if error.raw_os_error() == Some(nix::libc::ETOOMANYREFS) {
            let advice = "too many large messages are unread; raise `ulimit -n`";
            return Error::Io(std::io::Error::other(advice));
        }
        error.into()
    })
}

/// Discards the notes for earlier records, and looks at this one's if it has come.
pub fn find(socket: &UnixStream, start: u64) -> Result<Option<Kind>> {
    loop {
        let (mut note, flags) = ([0; 8], MsgFlags::MSG_PEEK | MsgFlags::MSG_DONTWAIT);
        match recv(socket.as_raw_fd(), &mut note, flags) {
            Ok(8) => {}
            Ok(0) => return Err(Error::PeerGone),
            Ok(_) => return Err(Error::Corrupt("a note on the socket")),
            Err(nix::Error::EAGAIN) => return Ok(None),
            Err(error) => return Err(std::io::Error::from(error).into()),
        }
        let note = u64::from_le_bytes(note);
        match note.checked_sub(start << 2) {
            None => drop(take(socket)?),
            Some(0) => return Ok(Some(Kind::Ready)),
            Some(1) => return Ok(Some(Kind::Files)),
            Some(_) => return Ok(Some(Kind::Void)),
        }
    }
}

/// Removes the next note, and returns the files that came with it.
pub fn take(socket: &UnixStream) -> Result<Vec<File>> {
    let mut files = Vec::new();
    descriptors::receive(socket, &mut [0; 8], &mut files)?;
    Ok(files)
}
