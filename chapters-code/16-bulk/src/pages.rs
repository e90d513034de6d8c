//! What the size of a page changes, and what a page that was never written hides.

use crate::memory::{read, write};
use crate::transfer::Load;
use anyhow::Result;
use harness::{Sample, unavailable};
use memmap2::{Advice, MmapMut};
use std::hint::black_box;

const BYTES: usize = 32 << 20;
const SMALL: usize = 4 << 10;
const HUGE: usize = 2 << 20;
const LINE: usize = 64;
const PASSES: Load = Load { bytes: BYTES, messages: 5, in_flight: 1 };

/// Lends private memory that has not been touched, starting where a huge page could.
fn with_untouched<T>(advice: Advice, using: impl FnOnce(&mut [u8]) -> T) -> Result<T> {
    let mut mapping = MmapMut::map_anon(BYTES + HUGE)?;
    // Without huge pages a kernel refuses either advice, and its pages are small.
    let _ = mapping.advise(advice);
    let start = mapping.as_ptr().align_offset(HUGE);
    Ok(using(&mut mapping[start..][..BYTES]))
}

pub fn measure(huge: bool) -> Result<Sample> {
    let advice = if huge { Advice::HugePage } else { Advice::NoHugePage };
    let (fresh, _, faults) =
        PASSES.play(|mark| with_untouched(advice, |it| write(it, mark)))?;
    let faults = faults / PASSES.messages as f64;
    if huge && faults > (BYTES / SMALL / 32) as f64 {
        return Err(unavailable("the kernel gave it few huge pages, or none"));
    }
    with_untouched(advice, |buffer| {
        let (again, ..) = PASSES.play(|_| {
            write(buffer, 1);
            Ok(())
        })?;
        Ok(Sample::of("faults", faults)
            .with("fresh_ns", fresh)
            .with("write_ns", again)
            .with("read_ns", PASSES.play(|_| read(buffer, 1))?.0)
            .with("hop_ns", hop(buffer)))
    })?
}

/// Follows a chain with one link in every 4 KiB, in a shuffled order. The links are few
/// enough to stay in a cache, but their pages are too many for the TLB.
fn hop(buffer: &mut [u8]) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let place = |page| page * SMALL + random.usize(..SMALL / LINE) * LINE;
    let mut places: Vec<usize> = (0..BYTES / SMALL).map(place).collect();
    random.shuffle(&mut places);
    for (&here, next) in places.iter().zip(places.iter().cycle().skip(1)) {
        buffer[here..][..8].copy_from_slice(&next.to_ne_bytes());
    }
    let mut here = places[0];
    harness::warm_batch(30 * places.len(), || {
        here = usize::from_ne_bytes(buffer[here..][..8].try_into().expect("8 bytes"));
        black_box(here)
    })
}

/// The pitfall: reading a buffer that nobody has written.
pub fn never_written() -> Result<Sample> {
    let timed = with_untouched(Advice::NoHugePage, |it| PASSES.play(|_| read(it, 0)))?;
    Ok(Sample::of("read_ns", timed?.0))
}
