//! Copies of messages, in memory that the peer cannot reach.
//!
//! Rust promises that the bytes behind a reference do not change unexpectedly. Another
//! process is not bound by that promise, so its memory is reached only by raw pointers.

/// A reusable buffer, aligned to 16 as the ring's own messages are.
#[derive(Default)]
pub struct Private(Vec<u128>);

impl Private {
    #[inline(always)] // so that a caller's fixed length is still known to be fixed
    pub fn room(&mut self, length: usize) -> &mut [u8] {
        if self.0.len() < length.div_ceil(16) {
            self.grow(length);
        }
        // SAFETY: the vector is at least this long, and any bytes make a valid u128.
        unsafe { std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), length) }
    }

    #[cold]
    fn grow(&mut self, length: usize) {
        self.0.resize(length.div_ceil(16), 0);
    }

    /// # Safety
    /// `shared` must be readable.
    pub unsafe fn copy_of(&mut self, shared: *const [u8]) -> &[u8] {
        let room = self.room(shared.len());
        // SAFETY: our caller vouches for the source, and the room is as long.
        unsafe { copy_out(shared, room.as_mut_ptr()) };
        room
    }
}

/// # Safety
/// `shared` must be readable, and there must be room for it at `to`.
#[inline]
pub unsafe fn copy_out(shared: *const [u8], to: *mut u8) {
    // SAFETY: our caller vouches for both.
    unsafe { to.copy_from_nonoverlapping(shared.cast(), shared.len()) };
    // Otherwise the compiler could skip the copy, and read the original at each use.
    std::hint::black_box(to);
}

/// Replaces the contents of `into`, and reuses its pages.
///
/// # Safety
/// `shared` must be readable.
pub unsafe fn refill(into: &mut Vec<u8>, shared: *const [u8]) {
    into.clear();
    into.reserve(shared.len());
    // SAFETY: there is now room for these bytes, and the copy initialises them.
    unsafe {
        copy_out(shared, into.as_mut_ptr());
        into.set_len(shared.len());
    }
}
