//! A two-way connection with no sizes to choose.
//!
//! Each direction is a `queue` in shared memory. A small message lies in it, and a large
//! one in a buffer from the sender's `pool`. One socket carries the `notes` that wake a
//! receiver and bring it those buffers, and tells either end when the other has gone.
//!
//! Unlike a ring, an end keeps its place in the shared memory, under a `lock`. So any
//! number of threads and processes can hold it, and any of them can die at any moment.

mod alarm;
mod buffer;
mod listener;
mod lock;
mod notes;
mod parcel;
mod patience;
mod pool;
mod queue;
mod receiving;
mod record;
mod segment;
mod sending;
mod views;

pub use buffer::Buffer;
pub use listener::{Audience, Listener};
pub use parcel::{LARGEST_SMALL, MOST_PARTS, Part};

use crate::Result;
use crate::handshake::{backing::Backing, take_over};
use crate::host::PerProcess;
use alarm::Alarm;
use memmap2::{MmapOptions, MmapRaw};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use queue::Queue;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// One end of a two-way connection, for messages of up to [`crate::LARGEST_MESSAGE`].
///
/// Threads and forked children may share an end. Each message is delivered whole, once
/// and in order. The peer gets [`crate::Error::PeerGone`] after the last one, when every
/// process that held this end has closed it or died.
///
/// ```
/// use shmring::{Connection, FOREVER, Part};
///
/// let (ours, theirs) = Connection::pair()?;
/// ours.send(b"small", FOREVER)?;
///
/// let mut frame = ours.buffer(1 << 20)?; // shared memory, to fill in place
/// frame.write_at(0, b"large")?;
/// ours.send_parts(&[Part::InPlace(&frame)], FOREVER)?;
///
/// let mut copy = Vec::new();
/// theirs.receive(&mut copy, FOREVER)?;
/// assert_eq!(copy, b"small");
///
/// let parts = theirs.receive_parts(FOREVER)?; // no copy; back to the pool when dropped
/// // SAFETY: the peer is this very program, which writes to nothing that it has sent.
/// assert!(unsafe { parts[0].trusted() }.starts_with(b"large"));
/// # shmring::Result::Ok(())
/// ```
pub struct Connection {
    shared: Arc<Shared>,
    side: Side,
    socket: UnixStream,
    backing: Backing,
    alarm: Alarm,
    pool: PerProcess<pool::Pool>,
    views: PerProcess<views::Views>,
}

/// Which of a connection's two ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    /// The first of a pair, or a client's.
    First,
    /// The second of a pair, or a listener's.
    Second,
}

/// Both queues. The file stays open so that an end can be passed to another program.
struct Shared {
    file: File,
    mapping: MmapRaw,
}

impl Shared {
    const SIZE: usize = size_of::<[Queue; 2]>();

    fn open(file: File, backing: Backing) -> Result<Arc<Self>> {
        backing.check(&file, Self::SIZE)?;
        let mapping = MmapOptions::new().len(Self::SIZE).map_raw(&file)?;
        Ok(Arc::new(Self { file, mapping }))
    }

    fn create(backing: Backing) -> Result<Arc<Self>> {
        Self::open(backing.create(Self::SIZE)?, backing)
    }

    fn queues(&self) -> &[Queue; 2] {
        // SAFETY: the mapping is page-aligned and this long, and a queue is all atomics.
        unsafe { &*self.mapping.as_ptr().cast() }
    }
}

impl Connection {
    /// Both ends of a new connection. Where there is no sealed memory it uses POSIX shared
    /// memory, as [`crate::Producer::create_portable`] does.
    pub fn pair() -> Result<(Self, Self)> {
        let (backing, (first, second)) = (Backing::best(), UnixStream::pair()?);
        let shared = Shared::create(backing)?;
        Ok((
            Self::new(shared.clone(), Side::First, first, backing),
            Self::new(shared, Side::Second, second, backing),
        ))
    }

    fn new(
        shared: Arc<Shared>,
        side: Side,
        socket: UnixStream,
        backing: Backing,
    ) -> Self {
        let (alarm, pool, views) = Default::default();
        Self { shared, side, socket, backing, alarm, pool, views }
    }

    /// What another program needs in order to [`Self::adopt`] this end.
    pub fn descriptors(&self) -> ([BorrowedFd<'_>; 2], Side) {
        ([self.socket.as_fd(), self.shared.file.as_fd()], self.side)
    }

    /// Makes an end from its [`Self::descriptors`], of which it takes copies.
    pub fn adopt([socket, memory]: [BorrowedFd; 2], side: Side) -> Result<Self> {
        let socket = UnixStream::from(socket.try_clone_to_owned()?);
        take_over(&socket)?;
        let (file, backing) = (memory.try_clone_to_owned()?.into(), Backing::best());
        Ok(Self::new(Shared::open(file, backing)?, side, socket, backing))
    }

    /// Closes this process's copy of the end, as dropping it does, but may be called from
    /// another thread or a signal handler. Waits fail with [`crate::Error::Closed`].
    pub fn close(&self) {
        if self.alarm.raise() {
            alarm::disconnect(self.socket.as_fd());
            self.incoming().sender.peer_seen_at.store(0, Relaxed);
        }
    }

    fn outgoing(&self) -> &Queue {
        &self.shared.queues()[self.side as usize]
    }

    fn incoming(&self) -> &Queue {
        &self.shared.queues()[1 - self.side as usize]
    }

    fn peer_has_hung_up(&self) -> bool {
        let mut socket = [PollFd::new(self.socket.as_fd(), PollFlags::POLLIN)];
        poll(&mut socket, PollTimeout::ZERO).is_ok()
            && socket[0].revents().is_some_and(|it| it.contains(PollFlags::POLLHUP))
    }

    /// Once we have closed the socket ourselves, what it reports is not about the peer.
    fn unless_closed<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| self.alarm.check().err().unwrap_or(error))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use std::time::Duration;

    #[test]
    fn a_message_whose_sender_died_before_its_note_is_skipped() {
        let (ours, theirs) = Connection::pair().unwrap();
        let (queue, mut got) = (ours.outgoing(), Vec::new());
        let header = record::Header { words: 3, small: Some(4), ..Default::default() };
        queue.push(&queue.sender.lock.acquire().unwrap(), header, b"half", &[]);
        assert!(matches!(theirs.wait(Duration::ZERO), Err(Error::TimedOut)));
        ours.send(b"whole", Duration::ZERO).unwrap();
        theirs.receive(&mut got, Duration::ZERO).unwrap();
        assert_eq!(got, b"whole");
    }
}
