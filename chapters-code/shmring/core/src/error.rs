use crate::config::{LARGEST_AREA, LARGEST_MESSAGE};
use std::fmt;

/// Why a ring could not do what was asked.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The time ran out. No message was lost, and anything but a `join` may be tried again.
    TimedOut,
    /// The peer has exited, died or dropped its end.
    PeerGone,
    /// The message can never fit.
    TooLarge {
        /// The length asked for.
        length: usize,
        /// The longest that fits.
        largest: usize,
    },
    /// A configuration, or the peer's handshake, is not acceptable.
    Refused(String),
    /// The peer wrote a length or an index that cannot be right. Close the ring.
    Corrupt(&'static str),
    /// The operating system said no.
    Io(std::io::Error),
    /// This end was closed or stopped, perhaps by another thread during the wait.
    Closed,
    /// This end was made by another process, and came here through `fork`.
    Forked,
    /// The call is not allowed at this moment. Nothing was changed.
    Misused(&'static str),
    /// The program ended the wait: see [`crate::interrupt_waits_when`].
    Interrupted,
}

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TimedOut => write!(f, "timed out waiting for the peer"),
            Self::PeerGone => write!(f, "the peer has gone"),
            Self::TooLarge { length, largest } => {
                write!(
                    f,
                    "a message of {length} bytes exceeds the limit of {largest}; "
                )?;
                if *length <= LARGEST_AREA / 2 {
                    let area = (2 * length).next_power_of_two();
                    write!(
                        f,
                        "make the ring with area_bytes = {area}, or use a Connection"
                    )
                } else if *length <= LARGEST_MESSAGE {
                    write!(f, "no ring is large enough, so use a Connection")
                } else {
                    write!(f, "send it in pieces")
                }
            }
            Self::Refused(why) => write!(f, "the ring was refused: {why}"),
            Self::Corrupt(what) => write!(f, "the peer has corrupted {what}"),
            Self::Io(error) => error.fmt(f),
            Self::Closed => write!(f, "this end is closed"),
            Self::Forked => write!(
                f,
                "this end belongs to the process that made it, not to a forked child; \
                 make it after the fork, or use a Connection"
            ),
            Self::Misused(why) => why.fmt(f),
            Self::Interrupted => write!(f, "the wait was interrupted"),
        }
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::*;
        match error.kind() {
            WouldBlock | TimedOut => Self::TimedOut,
            BrokenPipe | ConnectionReset | UnexpectedEof => Self::PeerGone,
            _ => Self::Io(error),
        }
    }
}
