//! The mapping. Every pointer into it is made here.

use crate::config::Config;
use crate::layout::{Control, INLINE, LINE, Place, Slot};
use memmap2::{MmapOptions, MmapRaw};
use std::{fs::File, sync::Arc};

const _: () = assert!(size_of::<Slot>() == LINE);

#[derive(Clone)]
pub struct Memory {
    /// The mapping's address, kept here to save the hot path a load.
    start: *mut u8,
    /// Masks a count of slots, already multiplied by their size, into the ring.
    slot_mask: usize,
    _mapping: Arc<MmapRaw>,
    /// Our own checked copy. Nothing about the ring's shape is read from shared memory.
    pub config: Config,
}

// SAFETY: `start` points into the mapping, which any thread may use and we keep alive.
unsafe impl Send for Memory {}
// SAFETY: a shared reference gives out only atomics and raw pointers.
unsafe impl Sync for Memory {}

impl Memory {
    pub fn size(config: &Config) -> usize {
        size_of::<Control>() + config.slots * LINE + config.area_bytes
    }

    /// `config` has passed its check, and `file` is as long as it needs.
    pub fn map(file: &File, config: Config) -> std::io::Result<Self> {
        let mapping =
            MmapOptions::new().len(Self::size(&config)).populate().map_raw(file)?;
        Ok(Self::over(mapping, config))
    }

    pub fn over(mapping: MmapRaw, config: Config) -> Self {
        assert!(mapping.len() >= Self::size(&config));
        Self {
            start: mapping.as_mut_ptr(),
            slot_mask: config.slots * LINE - 1,
            _mapping: Arc::new(mapping),
            config,
        }
    }

    #[inline]
    pub fn control(&self) -> &Control {
        // SAFETY: the mapping is page-aligned and starts with a Control, all atomics.
        unsafe { &*self.start.cast() }
    }

    #[inline]
    fn after_control(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(size_of::<Control>() + offset)
    }

    /// The slot for the message that has `earlier` messages before it.
    #[inline]
    pub fn slot(&self, earlier: u64) -> &Slot {
        let offset = (earlier as usize).wrapping_mul(LINE) & self.slot_mask;
        // SAFETY: the mask keeps it in the mapping, and any bytes make a valid Slot.
        unsafe { &*self.after_control(offset).cast() }
    }

    /// In bounds if `place` came from `Place::after`, with a length that was checked.
    #[inline]
    pub fn bytes_mut(&self, earlier: u64, place: Place) -> *mut [u8] {
        let start = if place.length <= INLINE {
            self.slot(earlier).inline.get().cast()
        } else {
            let offset = place.start as usize & (self.config.area_bytes - 1);
            debug_assert!(offset + place.length <= self.config.area_bytes);
            self.after_control(self.config.slots * LINE + offset)
        };
        std::ptr::slice_from_raw_parts_mut(start, place.length)
    }

    #[inline]
    pub fn bytes(&self, earlier: u64, place: Place) -> *const [u8] {
        self.bytes_mut(earlier, place)
    }
}
