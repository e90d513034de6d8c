use super::{pool::Claim, views::Lease};
use crate::private::{copy_out, refill};
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub const ALREADY_SENT: Error = Error::Misused(
    "this buffer has been sent, and is now the receiver's; ask for another",
);

/// Room to fill and send, or one part of a received message.
///
/// It may be memory that the peer can write. So the safe methods copy, and a reference to
/// the bytes themselves needs you to say that you trust the peer.
pub struct Buffer {
    start: *mut u8,
    length: usize,
    keeper: Keeper,
}

/// Whatever keeps the bytes in being.
enum Keeper {
    Private { _words: Vec<u64> },
    Outgoing(Claim),
    Incoming { _lease: Arc<Lease> },
}

// SAFETY: `start` points into what `keeper` owns, which any thread may use.
unsafe impl Send for Buffer {}
// SAFETY: safe code needs a unique reference in order to write.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub(super) fn of_words(mut words: Vec<u64>, length: usize) -> Self {
        assert!(length <= 8 * words.len());
        Self {
            start: words.as_mut_ptr().cast(),
            length,
            keeper: Keeper::Private { _words: words },
        }
    }

    pub(super) fn outgoing(claim: Claim, length: usize) -> Self {
        assert!(length <= claim.buffer.segment.capacity);
        Self {
            start: claim.buffer.segment.data(),
            length,
            keeper: Keeper::Outgoing(claim),
        }
    }

    /// # Safety
    /// The bytes must lie within the lease's segment.
    pub(super) unsafe fn received(
        start: *mut u8,
        length: usize,
        lease: Arc<Lease>,
    ) -> Self {
        Self { start, length, keeper: Keeper::Incoming { _lease: lease } }
    }

    pub(super) fn to_private(&self) -> Self {
        let copy = Self::of_words(vec![0; self.length.div_ceil(8)], self.length);
        // SAFETY: both are this long.
        unsafe { copy_out(self.as_ptr(), copy.start) };
        copy
    }

    pub(super) fn claim(&self) -> Option<&Claim> {
        if let Keeper::Outgoing(claim) = &self.keeper { Some(claim) } else { None }
    }

    /// Whether it has been handed to the peer by [`crate::Part::InPlace`].
    pub fn was_sent(&self) -> bool {
        self.claim().is_some_and(|it| it.sent.load(Relaxed))
    }

    /// In bytes.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether its length is zero.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The bytes, for as long as this lives.
    pub fn as_ptr(&self) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.start, self.length)
    }

    /// Replaces the contents of `into` with a copy.
    pub fn copy_into(&self, into: &mut Vec<u8>) {
        // SAFETY: our keeper keeps the bytes mapped.
        unsafe { refill(into, self.as_ptr()) }
    }

    /// Copies `bytes` in, starting at `offset`.
    pub fn write_at(&mut self, offset: usize, bytes: &[u8]) -> Result<()> {
        if self.was_sent() {
            return Err(ALREADY_SENT);
        }
        if offset.checked_add(bytes.len()).is_none_or(|end| end > self.length) {
            return Err(Error::Misused(
                "the bytes would run past the end of the buffer",
            ));
        }
        // SAFETY: that range is within the buffer.
        unsafe { self.start.add(offset).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// The bytes themselves, if they are out of the peer's reach, as a small message's are.
    pub fn private(&self) -> Option<&[u8]> {
        // SAFETY: they are in our own vector.
        matches!(self.keeper, Keeper::Private { .. }).then(|| unsafe { self.trusted() })
    }

    /// The bytes themselves.
    ///
    /// # Safety
    /// No other process may write to them while the reference lives.
    pub unsafe fn trusted(&self) -> &[u8] {
        // SAFETY: they are mapped, and our caller vouches for the rest.
        unsafe { &*self.as_ptr() }
    }

    /// The bytes themselves, to change.
    ///
    /// # Safety
    /// No other process may use them while the reference lives, and a peer that sent them
    /// must not have made two parts overlap.
    pub unsafe fn trusted_mut(&mut self) -> &mut [u8] {
        // SAFETY: they are mapped, and our caller vouches for the rest.
        unsafe { &mut *self.as_ptr() }
    }
}
