use super::lock::Held;
use super::notes::{self, Kind};
use super::patience::Patience;
use super::queue::Record;
use super::{Buffer, Connection};
use crate::host::leave_to_sleep;
use crate::{Error, Result};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

impl Connection {
    /// Waits for a message, and replaces the contents of `into` with a copy of it. If it
    /// has several parts, they are joined.
    pub fn receive(&self, into: &mut Vec<u8>, timeout: Duration) -> Result<()> {
        let parts = self.receive_parts(timeout)?;
        parts[0].copy_into(into);
        let mut more = Vec::new();
        for part in &parts[1..] {
            part.copy_into(&mut more);
            into.append(&mut more);
        }
        Ok(())
    }

    /// Waits for a message, and returns its parts, of which there is at least one. Large
    /// ones are not copied. Keep them for as long as you like: the sender makes others.
    pub fn receive_parts(&self, timeout: Duration) -> Result<Vec<Buffer>> {
        let queue = self.incoming();
        let (small, pieces, files) = self.with_next(timeout, |held, record| {
            let (header, mut files) = (record.header, Vec::new());
            if header.files > 0 {
                // The kernel drops the files that we cannot open, so find out beforehand.
                let spare = (0..header.files).map(|_| self.socket.try_clone());
                drop(spare.collect::<std::io::Result<Vec<_>>>()?);
                files = notes::take(&self.socket)?;
            }
            let small =
                header.small.map(|it| Buffer::of_words(queue.small(record), it.into()));
            let pieces = queue.pieces(record);
            queue.pop(held, record);
            Ok((small, pieces, files))
        })?;
        let mut parts = Vec::from_iter(small);
        if !pieces.is_empty() {
            parts.extend(self.views.get().open(&pieces, &files, self.backing)?);
        }
        if parts.is_empty() {
            Err(Error::Corrupt("the header of a message"))
        } else {
            Ok(parts)
        }
    }

    /// Waits until there is a message, and leaves it there.
    pub fn wait(&self, timeout: Duration) -> Result<()> {
        self.with_next(timeout, |_, _| Ok(()))
    }

    /// A hint that costs no system call: a receive will probably not have to wait.
    pub fn has_message(&self) -> bool {
        !self.incoming().is_empty()
    }

    /// For `poll` or an event loop: a descriptor that is readable exactly when a receive
    /// would not wait. From now on, a message that finds the queue empty costs system calls.
    pub fn watch(&self) -> Result<BorrowedFd<'_>> {
        self.incoming().receiver.watched.store(1, Relaxed);
        self.watch_once()
    }

    /// The same, but only until the next receive, and with no lasting cost.
    pub fn watch_once(&self) -> Result<BorrowedFd<'_>> {
        self.alarm.check()?;
        match self.incoming().receiver.lock.acquire().map(|held| self.settle(&held)) {
            Some(Err(Error::PeerGone) | Ok(())) | None => Ok(self.socket.as_fd()),
            Some(Err(error)) => self.unless_closed(Err(error)),
        }
    }

    /// If the queue is empty, empties the socket too, so that we can sleep on it.
    fn settle(&self, held: &Held) -> Result<()> {
        if self.incoming().ask_for_note(held) {
            notes::find(&self.socket, self.incoming().tail())?;
        }
        Ok(())
    }

    /// The oldest record that its sender finished.
    fn next(&self, held: &Held) -> Result<Option<Record>> {
        while let Some(record) = self.incoming().front(held)? {
            if !record.header.noted {
                return Ok(Some(record));
            }
            let expected =
                if record.header.files > 0 { Kind::Files } else { Kind::Ready };
            match notes::find(&self.socket, record.start)? {
                None => break,
                Some(kind) if kind == expected => return Ok(Some(record)),
                Some(_) => self.incoming().pop(held, record),
            }
        }
        Ok(None)
    }

    fn with_next<T>(
        &self,
        timeout: Duration,
        take: impl Fn(&Held, Record) -> Result<T>,
    ) -> Result<T> {
        let outcome =
            self.unless_closed(self.wait_for_next(Patience::new(timeout), take));
        if let Err(Error::PeerGone) = outcome {
            self.views.get().forget();
        }
        outcome
    }

    fn wait_for_next<T>(
        &self,
        mut patience: Patience,
        take: impl Fn(&Held, Record) -> Result<T>,
    ) -> Result<T> {
        let (queue, mut verdict) = (self.incoming(), None);
        loop {
            self.alarm.check()?;
            if !queue.is_empty() {
                let Some(held) = queue.receiver.lock.acquire() else {
                    if leave_to_sleep(patience.left())?.is_zero() {
                        return Err(Error::TimedOut);
                    }
                    continue;
                };
                let taken = self.next(&held)?.map(|it| take(&held, it));
                if queue.receiver.watched.load(Relaxed) != 0 {
                    let _ = self.settle(&held); // the next receive will meet any error
                }
                if let Some(taken) = taken {
                    return taken;
                }
            }
            if let Some(error) = verdict {
                return Err(error);
            }
            let left = patience.left();
            if left.is_zero() {
                // We look once more, since it may have sent something just before it went.
                verdict = Some(if self.peer_has_hung_up() {
                    Error::PeerGone
                } else {
                    Error::TimedOut
                });
            } else if !queue.is_empty()
                || !patience.spin(&queue.head.cpu, || !queue.is_empty())
            {
                if let Some(held) = queue.receiver.lock.acquire() {
                    self.settle(&held)?;
                }
                self.alarm.sleep(self.socket.as_fd(), left)?;
            }
        }
    }
}
