use crate::config::Config;
use crate::error::{Error, Result};
use crate::layout::{INLINE, Place};
use crate::link::{Farewell, Link};
use crate::system::atomic::Ordering::{Acquire, Relaxed, Release};
use crate::system::spin_loop;
use std::time::Duration;

/// In pause instructions, which last some tens of nanoseconds each.
const LONGEST_HANG_BACK: u64 = 48;
const NONE: usize = usize::MAX;

/// The receiving end.
pub struct Consumer {
    link: Link,
    released: u64,
    /// What `released` was when we last found the ring empty.
    last_wait: u64,
    /// Where the last long message that we released ended.
    area_end: u64,
    /// The length of the borrowed message, or NONE.
    borrowed: usize,
    _farewell: Farewell,
}

/// A message that is still in the ring.
#[derive(Debug, PartialEq)]
pub struct Message<'a> {
    /// What the producer gave to `commit` or `send`.
    pub kind: u32,
    /// Aligned to 16.
    pub bytes: &'a [u8],
}

impl Consumer {
    pub(crate) fn new(link: Link, farewell: Farewell) -> Self {
        Self {
            link,
            released: 0,
            last_wait: 0,
            area_end: 0,
            borrowed: NONE,
            _farewell: farewell,
        }
    }

    /// The ring's shape, as the producer chose it.
    #[inline]
    pub fn config(&self) -> &Config {
        &self.link.memory.config
    }

    // ANCHOR: borrow
    /// Waits for the oldest message and lends it, the same one until it is released.
    #[inline(always)]
    pub fn borrow(&mut self, timeout: Duration) -> Result<Message<'_>> {
        if !self.has_arrived() {
            self.wait(timeout)?;
        }
        let (memory, earlier) = (&self.link.memory, self.released);
        let slot = memory.slot(earlier);
        // Read once: the peer could change it between a check and a use.
        let length = slot.length.load(Relaxed) as usize;
        if length > memory.config.largest_message() {
            return Err(Error::Corrupt("the length of a message"));
        }
        let place = Place::after(self.area_end, length, memory.config.area_bytes);
        self.borrowed = length;
        // SAFETY: the length was checked, and the producer leaves these bytes alone
        // until a release, which ends this borrow.
        let bytes = unsafe { &*memory.bytes(earlier, place) };
        Ok(Message { kind: slot.kind.load(Relaxed), bytes })
    }
    // ANCHOR_END: borrow

    #[inline(always)]
    fn has_arrived(&self) -> bool {
        self.link.memory.slot(self.released).stamp.load(Acquire) == self.released + 1
    }

    /// In a fast stream, reading right behind the producer takes lines from it while it
    /// is still writing them. So the more we took without waiting, the longer we now
    /// hang back. In ping-pong that is not at all.
    #[inline(never)]
    fn wait(&mut self, timeout: Duration) -> Result<()> {
        let run = self.released - std::mem::replace(&mut self.last_wait, self.released);
        (1..run.min(LONGEST_HANG_BACK)).for_each(|_| spin_loop());
        let bell = &self.link.memory.control().consumer;
        self.link.wait(bell, timeout, || self.has_arrived())
    }

    /// Gives the borrowed message's room, if there is one, back to the producer.
    #[inline(always)]
    pub fn release(&mut self) {
        let length = std::mem::replace(&mut self.borrowed, NONE);
        if length == NONE {
            return;
        }
        let control = self.link.memory.control();
        if length > INLINE {
            self.area_end =
                Place::after(self.area_end, length, self.config().area_bytes).end;
            control.released.bytes.store(self.area_end, Release);
        }
        self.released += 1;
        control.released.messages.store(self.released, Release);
        self.link.rouse(&control.producer);
    }
}
