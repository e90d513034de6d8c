//! Receives ticks, checks every one, and times them.

use crate::tick::{SENTINEL, SIZE, Tick};
use anyhow::{Context, Result, ensure};
use harness::{Sample, Timings};
use kit::Rally;
use nix::time::ClockId;
use shmring::{Consumer, FOREVER};
use std::io::{BufReader, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::time::Duration;

/// Reading the clock for every tick would slow the fastest routes. A prime stride
/// visits every place in a batch equally often.
const STRIDE: u64 = 17;

#[cfg(not(target_os = "macos"))]
const PYTHONS_CLOCK: ClockId = ClockId::CLOCK_MONOTONIC;
#[cfg(target_os = "macos")]
const PYTHONS_CLOCK: ClockId = ClockId::from_raw(nix::libc::CLOCK_UPTIME_RAW);

pub fn receive(
    route: &str,
    socket: UnixStream,
    rally: Rally,
    timed: bool,
) -> Result<Sample> {
    (if route == "socket" { from_socket } else { from_ring })(socket, rally, timed)
}

fn from_ring(socket: UnixStream, rally: Rally, timed: bool) -> Result<Sample> {
    let mut ring = Consumer::join_portable(socket, FOREVER)?;
    // SAFETY: the peer is our own program, which keeps to the ring's rules.
    unsafe { ring.trust_peer() };
    consume(rally, timed, || {
        let message = ring.borrow(FOREVER)?;
        let tick = Tick::read(message.kind, message.bytes);
        ring.release();
        tick
    })
}

/// The socket's best chance: one read takes all that has come, and nobody needs waking.
fn from_socket(socket: UnixStream, rally: Rally, timed: bool) -> Result<Sample> {
    socket.set_nonblocking(true)?;
    let (mut socket, mut bytes) =
        (BufReader::with_capacity(1 << 16, Polled(socket)), [0; SIZE]);
    consume(rally, timed, || {
        socket.read_exact(&mut bytes).context("waiting for the peer")?;
        Tick::read(u32::from_le_bytes(bytes[28..].try_into()?), &bytes)
    })
}

struct Polled(UnixStream);

impl Read for Polled {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        loop {
            match self.0.read(into) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
        }
    }
}

fn consume(
    rally: Rally,
    timed: bool,
    mut next: impl FnMut() -> Result<Tick>,
) -> Result<Sample> {
    let (mut latencies, mut previous, mut verified) = (Timings::default(), 0, 0);
    // ANCHOR: consume
    let (elapsed, _) = rally.play(|number| {
        let tick = next()?;
        tick.verify(verified)?;
        ensure!(tick.time_ns >= previous, "a timestamp went backwards");
        (previous, verified) = (tick.time_ns, verified + 1);
        if timed && number > rally.warm_up() && number.is_multiple_of(STRIDE) {
            let now = Duration::from(PYTHONS_CLOCK.now()?);
            let age = now.checked_sub(Duration::from_nanos(tick.time_ns));
            latencies.record(age.context("a tick came from the future")?);
        }
        Ok(())
    })?;
    // ANCHOR_END: consume
    ensure!(next()?.kind == SENTINEL, "the peer sent too many ticks");
    let sample = if timed { latencies.sample("latency") } else { Sample::default() };
    let rate = rally.trips as f64 / elapsed.as_secs_f64();
    Ok(sample.with("rate_per_s", rate).with("verified", verified as f64))
}
