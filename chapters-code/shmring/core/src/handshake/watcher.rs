//! The thread that notices when the peer has gone.

use crate::host::{Process, Thread};
use crate::link::{Farewell, Link};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;

/// The fields are dropped in this order.
struct Watcher {
    _thread: Thread,
    socket: UnixStream,
    owner: Process,
}

/// Nothing more is sent on the socket, so it becomes readable only when one end has gone.
pub fn watch(socket: UnixStream, link: Link) -> std::io::Result<Farewell> {
    // SAFETY: the thread is joined before the socket is closed. It does not get a copy of
    // its own, because a forked child would have no way to close that.
    let watched = unsafe { BorrowedFd::borrow_raw(socket.as_raw_fd()) };
    let thread = Thread::start(move || {
        let mut ended = [PollFd::new(watched, PollFlags::POLLIN)];
        while poll(&mut ended, PollTimeout::NONE) == Err(nix::Error::EINTR) {}
        link.mark_peer_gone();
    })?;
    Ok(Box::new(Watcher { _thread: thread, socket, owner: Process::current() }))
}

impl Drop for Watcher {
    /// Ends the wait in both watchers, ours and the peer's. A shutdown acts on every copy
    /// of a socket, so a forked child must only close its own.
    fn drop(&mut self) {
        if self.owner.is_current() {
            let _ = self.socket.shutdown(Shutdown::Both);
        }
    }
}
