//! One workload, for any transport.
//!
//! A launch is a *conductor*. It starts two *players*, a server and a client, in Rust or
//! in Python, and gives the client orders. Neither player knows what is being measured.

mod candidates;
mod channels;
mod client;
mod conductor;
pub mod failures;
mod load;
pub mod measurements;
mod message;
mod player;
mod pool;

pub use candidates::{CANDIDATES, Candidate};
pub use channels::play_if_asked;
pub use load::Load;
pub use player::{Channel, Place, play};
