//! What every route does to its memory.

use anyhow::{Result, ensure};
use memmap2::{MmapMut, MmapOptions};
use nix::sys::resource::{UsageWho, getrusage};
use std::fs::File;
use std::hint::black_box;

/// Makes a message, by setting every byte to its mark.
pub fn write(message: &mut [u8], mark: u8) {
    black_box(message).fill(mark);
}

/// Uses a message, by checking that every byte has the mark.
pub fn read(message: &[u8], mark: u8) -> Result<()> {
    // With no early exit, the compiler can check many bytes in one instruction.
    let wrong_bits = black_box(message).iter().fold(0, |bits, it| bits | (it ^ mark));
    ensure!(wrong_bits == 0, "a byte of message {mark} is wrong");
    Ok(())
}

/// A process's own buffer. By the end of the warm-up, all its pages are there.
pub fn private(bytes: usize) -> Result<MmapMut> {
    Ok(MmapOptions::new().len(bytes).populate().map_anon()?)
}

/// `mmap` with `MAP_SHARED`, of the first `bytes` of the file.
pub fn shared(file: &File, bytes: usize) -> Result<MmapMut> {
    // SAFETY: nobody shrinks the file, and the processes take turns with each message.
    Ok(unsafe { MmapOptions::new().len(bytes).map_mut(file) }?)
}

/// The page faults that this process has taken, without waiting for a disk.
pub fn faults() -> Result<f64> {
    Ok(getrusage(UsageWho::RUSAGE_SELF)?.minor_page_faults() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_stale_byte_anywhere_is_caught() {
        let mut message = [0; 131];
        for stale in 0..message.len() {
            write(&mut message, 7);
            assert!(read(&message, 7).is_ok());
            message[stale] = 6;
            assert!(read(&message, 7).is_err());
        }
    }
}
