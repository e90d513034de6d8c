//! The receiver's side of the pool. It keeps its mappings, so as not to fault them in again.

use super::Buffer;
use super::pool::lock;
use super::record::Piece;
use super::segment::{Segment, State};
use crate::handshake::backing::Backing;
use crate::{Error, LARGEST_MESSAGE, Result, host};
use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

const MOST_KEPT: usize = 32;
/// Linux allows a process about 65,000 mappings. Past this many, parts are copied out.
const MOST_LEASES: usize = 16_384;
static LEASES: AtomicUsize = AtomicUsize::new(0);

/// Mappings of buffers that have gone back to the sender.
#[derive(Default)]
pub struct Views(Arc<Mutex<Vec<Segment>>>);

/// A received buffer. Dropping this lets the sender reuse it.
pub struct Lease {
    segment: Option<Segment>,
    views: Weak<Mutex<Vec<Segment>>>,
    forks: u64,
}

impl Views {
    pub fn open(
        &self,
        pieces: &[Piece],
        files: &[File],
        backing: Backing,
    ) -> Result<Vec<Buffer>> {
        const CORRUPT: Error = Error::Corrupt("the place of a large message");
        let mut leases = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let piece = pieces.iter().find(|it| it.file == index);
            let piece =
                piece.filter(|it| it.capacity / 2 < LARGEST_MESSAGE).ok_or(CORRUPT)?;
            leases.push(Arc::new(self.lease(piece, file, backing)?));
        }
        let part = |piece: &Piece| {
            let lease = leases.get(piece.file)?;
            let segment = lease.segment.as_ref()?;
            (piece.offset.checked_add(piece.length)? <= segment.capacity)
                .then_some(())?;
            let start = segment.data().wrapping_add(piece.offset);
            // SAFETY: it lies within the segment, which the lease keeps mapped.
            let part = unsafe { Buffer::received(start, piece.length, lease.clone()) };
            Some(if LEASES.load(Relaxed) > MOST_LEASES {
                part.to_private()
            } else {
                part
            })
        };
        pieces.iter().map(|it| part(it).ok_or(CORRUPT)).collect()
    }

    fn lease(&self, piece: &Piece, file: &File, backing: Backing) -> Result<Lease> {
        let mut kept = lock(&self.0);
        let segment = match kept.iter().position(|it| it.serial == piece.serial) {
            Some(index) => kept.remove(index),
            None => {
                kept.retain(|it| !it.is(State::Retired));
                Segment::open(piece.serial, piece.capacity, file, backing)?
            }
        };
        LEASES.fetch_add(1, Relaxed);
        Ok(Lease {
            segment: Some(segment),
            views: Arc::downgrade(&self.0),
            forks: host::forks(),
        })
    }

    /// A sender that was killed could not give its buffers back.
    pub fn forget(&self) {
        lock(&self.0).clear();
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        LEASES.fetch_sub(1, Relaxed);
        let Some(segment) = self.segment.take() else { return };
        if self.forks != host::forks() {
            // The other process has a copy of this lease, and its data must not change.
            segment.retire();
        } else if segment.change(State::Lent, State::Free)
            && let Some(views) = self.views.upgrade()
        {
            let mut kept = lock(&views);
            kept.push(segment);
            if kept.len() > MOST_KEPT {
                kept.remove(0);
            }
        }
    }
}
