//! One pooled buffer, as either end maps it: a word that says who has it, then the data.

use crate::Result;
use crate::handshake::backing::Backing;
use memmap2::{MmapOptions, MmapRaw};
use std::fs::File;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// Parts start at a multiple of a cache line.
pub const ALIGNMENT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// Never to be used again. It is zero, as memory that has been given back reads.
    Retired,
    /// The sender may fill it.
    Free,
    /// The receiver has it, or soon will.
    Lent,
}

pub struct Segment {
    pub serial: u64,
    pub capacity: usize,
    mapping: MmapRaw,
}

impl Segment {
    pub fn create(
        serial: u64,
        capacity: usize,
        backing: Backing,
    ) -> Result<(Self, File)> {
        let file = backing.create(ALIGNMENT + capacity)?;
        let segment = Self::open(serial, capacity, &file, backing)?;
        segment.change(State::Retired, State::Free);
        Ok((segment, file))
    }

    pub fn open(
        serial: u64,
        capacity: usize,
        file: &File,
        backing: Backing,
    ) -> Result<Self> {
        backing.check(file, ALIGNMENT + capacity)?;
        let mapping =
            MmapOptions::new().len(ALIGNMENT + capacity).populate().map_raw(file)?;
        Ok(Self { serial, capacity, mapping })
    }

    /// Good for `capacity` bytes.
    pub fn data(&self) -> *mut u8 {
        self.mapping.as_mut_ptr().wrapping_add(ALIGNMENT)
    }

    fn state(&self) -> &AtomicU32 {
        // SAFETY: the mapping is page-aligned and long enough, and any bytes are valid.
        unsafe { &*self.mapping.as_ptr().cast() }
    }

    pub fn is(&self, state: State) -> bool {
        self.state().load(Acquire) == state as u32
    }

    pub fn change(&self, from: State, to: State) -> bool {
        self.state().compare_exchange(from as u32, to as u32, AcqRel, Acquire).is_ok()
    }

    /// Returns whether it was free.
    pub fn retire(&self) -> bool {
        self.state().swap(State::Retired as u32, AcqRel) == State::Free as u32
    }

    /// Frees the pages now, though the receiver may keep its mapping for some time.
    pub fn give_back(&self) {
        #[cfg(target_os = "linux")]
        // SAFETY: the data turns to zeros, and we hold no reference to it.
        let _ =
            unsafe { self.mapping.unchecked_advise(memmap2::UncheckedAdvice::Remove) };
    }
}
