//! What several chapters measure with. The chapter that teaches a piece lists it.

pub mod benchmarks;
mod link;
mod null_call;
mod ping_pong;
mod rally;
mod shared;
pub mod sockets;
mod tracer;

pub use link::{End, Link};
pub use null_call::{NULL_BATCH, null_call};
pub use ping_pong::{Echo, ping, time_trips, warm_then_meter};
pub use rally::{Channel, Message, Rally, answer, ask, question};
pub use shared::{Payload, Shareable, Shared, memory_file};
pub use tracer::count_calls;
#[cfg(target_os = "linux")]
pub use tracer::start_traced;
