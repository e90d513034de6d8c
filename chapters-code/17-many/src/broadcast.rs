//! A ring buffer with one writer, in which every reader gets every message.

use kit::Shareable;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};

pub const WORDS: usize = 128;
pub type Message = [u64; WORDS];
const SLOTS: usize = 128;
const MOST_READERS: usize = 16;

/// A count of messages, on a cache line of its own.
#[repr(C, align(128))]
struct Cursor(AtomicU64);

#[repr(C, align(128))]
struct Slot {
    /// One more than the position of the message here, or 0 while it is being replaced.
    sequence: AtomicU64,
    words: [AtomicU64; WORDS],
}

#[repr(C)]
pub struct Broadcast {
    written: Cursor,
    read: [Cursor; MOST_READERS],
    slots: [Slot; SLOTS],
    pub closed: AtomicBool,
}

// SAFETY: it is all atomics, which may start at zero.
unsafe impl Shareable for Broadcast {}

impl Broadcast {
    // ANCHOR: ring
    /// Whether the next message would replace one that the slowest reader still needs.
    pub fn is_full(&self, readers: usize) -> bool {
        let written = self.written.0.load(Relaxed);
        self.read[..readers]
            .iter()
            .any(|it| written - it.0.load(Acquire) >= SLOTS as u64)
    }

    /// Writes over the oldest message, whether or not everyone has read it.
    pub fn write(&self, message: &Message) {
        let position = self.written.0.load(Relaxed);
        let slot = &self.slots[position as usize % SLOTS];
        slot.sequence.store(0, Relaxed);
        fence(Release); // whoever sees a new word will also see that the sequence changed
        slot.words
            .iter()
            .zip(message)
            .for_each(|(word, &new)| word.store(new, Relaxed));
        slot.sequence.store(position + 1, Relaxed);
        self.written.0.store(position + 1, Release);
    }

    /// Copies out this reader's next message. False if there is none yet.
    pub fn read(&self, reader: usize, message: &mut Message) -> bool {
        let mut position = self.read[reader].0.load(Relaxed);
        while position < self.written.0.load(Acquire) {
            let slot = &self.slots[position as usize % SLOTS];
            message
                .iter_mut()
                .zip(&slot.words)
                .for_each(|(it, word)| *it = word.load(Relaxed));
            fence(Acquire);
            if slot.sequence.load(Relaxed) == position + 1 {
                self.read[reader].0.store(position + 1, Release);
                return true;
            }
            position = self.written.0.load(Relaxed) - 1; // overtaken: skip to the newest
        }
        false
    }
    // ANCHOR_END: ring
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ring() -> &'static Broadcast {
        kit::Shared::create_portable().unwrap().map().unwrap()
    }

    #[test]
    fn the_slowest_reader_decides_when_it_is_full() {
        let (ring, mut message) = (ring(), [0; WORDS]);
        for number in 0..SLOTS as u64 {
            assert!(!ring.is_full(2));
            ring.write(&[number; WORDS]);
            assert!(ring.read(0, &mut message) && message == [number; WORDS]);
        }
        assert!(ring.is_full(2) && !ring.is_full(1) && !ring.read(0, &mut message));
        assert!(ring.read(1, &mut message) && message == [0; WORDS]);
        assert!(!ring.is_full(2));
    }

    #[test]
    fn an_overtaken_reader_skips_to_the_newest() {
        let (ring, mut message) = (ring(), [0; WORDS]);
        (0..=SLOTS as u64).for_each(|number| ring.write(&[number; WORDS]));
        assert!(ring.read(0, &mut message) && message == [SLOTS as u64; WORDS]);
        assert!(!ring.read(0, &mut message));
    }

    #[test]
    fn a_reader_never_gets_half_of_one_message_and_half_of_another() {
        const LAST: u64 = 30_000;
        let (ring, mut message, mut last) = (ring(), [0; WORDS], 0);
        std::thread::spawn(|| (1..=LAST).for_each(|it| ring.write(&[it; WORDS])));
        while last < LAST {
            // Hanging back a whole lap puts us in the slot that is being replaced.
            while ring.written.0.load(Relaxed) < LAST.min(last + SLOTS as u64) {
                std::hint::spin_loop();
            }
            assert!(ring.read(0, &mut message));
            assert!(message[0] > last && message == [message[0]; WORDS]);
            last = message[0];
        }
    }
}
