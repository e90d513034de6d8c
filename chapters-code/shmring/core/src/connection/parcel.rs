//! Deciding where each part of a message will travel.

use super::buffer::{ALREADY_SENT, Buffer};
use super::pool::{Claim, Pool};
use super::queue::WORDS;
use super::record::{Header, Piece};
use super::segment::ALIGNMENT;
use crate::{Error, LARGEST_MESSAGE, Result};

/// A first part of up to this many bytes travels in the queue, and not through the pool.
pub const LARGEST_SMALL: usize = 32 << 10;
/// The most parts in one message.
pub const MOST_PARTS: usize = 2048;

/// A message takes room in the queue for the buffers that go with it. So a full queue
/// is the only back-pressure, and it comes at this many buffers or bytes.
const FILES_IN_FLIGHT: u64 = 16;
const BYTES_IN_FLIGHT: u64 = 64 << 20;
const MOST_IN_PLACE: usize = 7;

/// One part of a message to be sent.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// Bytes to copy.
    Copied(&'a [u8]),
    /// A [`crate::Connection::buffer`] to hand over, after which it is the receiver's.
    /// Any other buffer is copied, and so are those after a message's seventh.
    InPlace(&'a Buffer),
}

enum Route<'a> {
    HandedOver(&'a Claim, usize),
    /// Copied, with the message's other such parts, into one buffer.
    Packed {
        bytes: *const [u8],
        offset: usize,
    },
}

pub struct Parcel<'a> {
    pub header: Header,
    pub small: &'a [u8],
    pub packed_length: Option<usize>,
    routes: Vec<Route<'a>>,
}

impl<'a> Parcel<'a> {
    pub fn new(parts: &[Part<'a>], pool: &Pool) -> Result<Self> {
        if !(1..=MOST_PARTS).contains(&parts.len()) {
            return Err(Error::Misused("a message needs from 1 to 2,048 parts"));
        }
        let (small, large) = match parts {
            [Part::Copied(first), rest @ ..] if first.len() <= LARGEST_SMALL => {
                (Some(*first), rest)
            }
            _ => (None, parts),
        };
        let (mut routes, mut handed, mut packed_length) =
            (Vec::new(), Vec::new(), None);
        let mut length = small.map_or(0, <[u8]>::len);
        for part in large {
            let (bytes, claim) = match *part {
                Part::Copied(bytes) => (bytes as *const [u8], None),
                Part::InPlace(it) if it.was_sent() => return Err(ALREADY_SENT),
                Part::InPlace(it) => (it.as_ptr().cast_const(), it.claim()),
            };
            length += bytes.len();
            if length > LARGEST_MESSAGE {
                return Err(Error::TooLarge { length, largest: LARGEST_MESSAGE });
            }
            // Another pool's buffer would go on to carry messages meant for another peer.
            let ours =
                claim.filter(|it| pool.issued(it) && handed.len() < MOST_IN_PLACE);
            if let Some(claim) = ours
                && !handed.contains(&bytes)
            {
                handed.push(bytes);
                routes.push(Route::HandedOver(claim, bytes.len()));
            } else {
                let offset =
                    packed_length.unwrap_or(0usize).next_multiple_of(ALIGNMENT);
                packed_length = Some(offset + bytes.len());
                routes.push(Route::Packed { bytes, offset });
            }
        }
        let files = handed.len() as u64 + u64::from(packed_length.is_some());
        let mut header = Header {
            words: 0,
            small: small.map(|it| it.len() as u16),
            pieces: routes.len() as u16,
            files: files as u8,
            noted: files > 0,
        };
        let share = (files * WORDS / FILES_IN_FLIGHT)
            .max(length as u64 * WORDS / BYTES_IN_FLIGHT);
        header.words = header.words_needed().max(share.min(WORDS / 2)) as u32;
        Ok(Self { header, small: small.unwrap_or_default(), packed_length, routes })
    }

    /// Fills `packed`, and returns the buffers that go with the message and its pieces.
    pub fn pack(&self, packed: Option<&'a Buffer>) -> (Vec<&'a Claim>, Vec<Piece>) {
        assert_eq!(packed.map(Buffer::len), self.packed_length);
        let (mut claims, mut pieces) =
            (Vec::from_iter(packed.and_then(Buffer::claim)), Vec::new());
        for route in &self.routes {
            let (file, offset, length) = match *route {
                Route::HandedOver(claim, length) => {
                    claims.push(claim);
                    (claims.len() - 1, 0, length)
                }
                Route::Packed { bytes, offset } => {
                    let to = claims[0].buffer.segment.data();
                    // SAFETY: the part is still borrowed, and `packed_length` covers its place.
                    unsafe {
                        to.add(offset)
                            .copy_from_nonoverlapping(bytes.cast(), bytes.len())
                    };
                    (0, offset, bytes.len())
                }
            };
            let segment = &claims[file].buffer.segment;
            pieces.push(Piece {
                file,
                serial: segment.serial,
                capacity: segment.capacity,
                offset,
                length,
            });
        }
        (claims, pieces)
    }
}
