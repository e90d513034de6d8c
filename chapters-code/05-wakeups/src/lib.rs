//! Ping-pong over anything, and memory that two processes share. Later chapters use both.

mod rally;
mod shared;

pub use rally::{Channel, Message, Rally, answer, ask, question};
pub use shared::{Payload, Shareable, Shared};
