//! Ping-pong over anything that has a file descriptor. Chapter 4 lends it sockets.

mod link;
mod ping_pong;

pub use link::{End, Link};
pub use ping_pong::{Echo, ping, time_trips};
