//! An order engine: strategies, one orchestrator and gateways. Chapter 10 runs it again.

mod candidates;
mod crew;
mod engine;
mod orchestrator;
mod order;
mod plan;
mod processes;
mod tally;
mod watch;

pub use candidates::{Candidate, Pop, Push};
pub use engine::in_threads;
pub use order::Order;
pub use plan::{GATEWAYS, Plan, STRATEGIES};
pub use processes::{in_processes, serve};
pub use watch::{Gate, Watch, now};
