//! Sending bytes and open files over a Unix socket, and waiting for them.

use crate::{Error, Result, host};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg,
};
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

#[cfg(target_os = "linux")]
const CLOSE_ON_EXEC: MsgFlags = MsgFlags::MSG_CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const CLOSE_ON_EXEC: MsgFlags = MsgFlags::empty();

/// Never waits, and never raises SIGPIPE.
pub fn send(socket: &UnixStream, bytes: &[u8], files: &[RawFd]) -> io::Result<()> {
    let rights = [ControlMessage::ScmRights(files)];
    let rights = if files.is_empty() { &[] } else { &rights[..] };
    let flags =
        MsgFlags::MSG_DONTWAIT | MsgFlags::from_bits_retain(nix::libc::MSG_NOSIGNAL);
    sendmsg::<()>(socket.as_raw_fd(), &[IoSlice::new(bytes)], rights, flags, None)?;
    Ok(())
}

/// Takes what has arrived, without waiting, and returns its length.
pub fn receive(
    socket: &UnixStream,
    into: &mut [u8],
    files: &mut Vec<File>,
) -> io::Result<usize> {
    // Room for as many as the kernel allows, so that any extras are ours to close.
    let mut room = nix::cmsg_space!([RawFd; 256]);
    let (mut into, flags) =
        ([IoSliceMut::new(into)], MsgFlags::MSG_DONTWAIT | CLOSE_ON_EXEC);
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut into, Some(&mut room), flags)?;
    // With that much room, it is cut short only when we may open no more files.
    for control in message.cmsgs().or(Err(nix::Error::EMFILE))? {
        if let ControlMessageOwned::ScmRights(fds) = control {
            // SAFETY: the kernel has just made these descriptors, and nothing else owns them.
            files.extend(fds.into_iter().map(|fd| unsafe { File::from_raw_fd(fd) }));
        }
    }
    Ok(message.bytes)
}

/// Sleeps until one of these can be read or has ended, and says whether one can. It may
/// return early. A read timeout would not do: macOS refuses to set one after the peer has
/// closed, though there may still be bytes to read.
pub fn sleep_on<const N: usize>(fds: [BorrowedFd; N], left: Duration) -> Result<bool> {
    let milliseconds = host::leave_to_sleep(left)?.as_micros().div_ceil(1000);
    let limit = PollTimeout::try_from(milliseconds).unwrap_or(PollTimeout::MAX);
    match poll(&mut fds.map(|it| PollFd::new(it, PollFlags::POLLIN)), limit) {
        Ok(ready) => Ok(ready > 0),
        Err(nix::Error::EINTR) => Ok(false),
        Err(error) => Err(Error::Io(error.into())),
    }
}
