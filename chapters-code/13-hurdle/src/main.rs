//! Chapter 13: when is a call worth making?

mod engine;

use anyhow::{Result, ensure};
use harness::{Case, Launch, Need, Placement::*, Sample, Settings, beside};
use shmring::{Config, Consumer, FOREVER, Producer, Wait};
use std::os::unix::net::UnixStream;
use std::process::ExitCode;
use std::time::Instant;

fn main() -> Result<ExitCode> {
    // `hurdle --serve ROUTE` is the engine that `calls.py` starts.
    match &harness::arguments()[..] {
        [flag, route] if flag == "--serve" && route == "socket" => {
            engine::over_a_socket()?
        }
        [flag, _] if flag == "--serve" => engine::over_rings()?,
        _ => return Ok(harness::main(include_str!("../experiment.toml"), cases)),
    }
    Ok(ExitCode::SUCCESS)
}

fn case(name: &str, function: &'static str, route: &'static str) -> Case {
    let measure =
        move |it: &Launch| it.measure_script(beside!("calls.py"), &[function, route]);
    let case = match route {
        "socket" => Case::new(name, "calls from Python; sleeps", CrossCpu, measure),
        "ring" => Case::new(name, "calls from Python; spins", CrossCpu, measure)
            .with_library("shmring-python")
            .needing(Need::SharedMemory)
            .spinning(),
        _ => Case::new(name, "calls from Python, in process", Alone, measure)
            .with_library("hurdle-python"),
    };
    case.importing(&["numpy", "numba"])
}

/// The pitfall: a "round trip" in which nothing leaves the CPU.
fn talking_to_ourselves(_: &Launch) -> Result<Sample> {
    const TRIPS: u64 = 1_000_000;
    let (here, there) = UnixStream::pair()?;
    let config = Config { wait: Wait::Spin, ..Config::default() };
    let mut producer = Producer::create_portable(here, config)?;
    let mut consumer = Consumer::join_portable(there, FOREVER)?;
    // SAFETY: both ends are ours.
    unsafe { consumer.trust_peer() };
    // ANCHOR: alone
    let start = Instant::now();
    for trip in 0..TRIPS {
        producer.send(0, &trip.to_le_bytes(), FOREVER)?;
        ensure!(consumer.borrow(FOREVER)?.bytes == trip.to_le_bytes());
        consumer.release();
    }
    // ANCHOR_END: alone
    Ok(Sample::of("call_ns", start.elapsed().as_nanos() as f64 / TRIPS as f64))
}

fn cases(_: &Settings) -> Vec<Case> {
    vec![
        case("socket", "measure", "socket"),
        case("ring", "measure", "ring"),
        case("pyo3", "measure", "pyo3"),
        case("live", "bar_by_bar", "ring"),
        Case::new("alone", "one thread, no peer", Alone, talking_to_ourselves)
            .needing(Need::SharedMemory),
    ]
}
