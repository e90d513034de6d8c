//! One writer and several readers, each of which wants every message.

use crate::Role;
use crate::broadcast::{Broadcast, Message, WORDS};
use anyhow::{Result, ensure};
use harness::{Launch, Meter, Peer, Sample, Timings};
use kit::{End, Shared, sockets::UNIX_STREAM};
use nix::time::ClockId;
use serde::{Deserialize, Serialize};
use std::io::{ErrorKind, Read, Write};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::thread::sleep;
use std::time::Duration;

/// There are more readers than CPUs, so nobody may spin.
const NAP: Duration = Duration::from_micros(20);

/// What the writer does when a reader has no room.
#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Block,
    Drop,
    Overwrite,
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub by_ring: bool,
    pub policy: Policy,
    pub readers: usize,
    pub messages: u32,
    /// The time between messages. With none, each goes as soon as it can.
    pub gap: Duration,
    /// How long the first reader takes over each message.
    pub dawdle: Duration,
}

#[derive(Deserialize, Serialize)]
pub struct Reader {
    ring: Option<Shared<Broadcast>>,
    index: usize,
    dawdle: Duration,
}

/// A clock that every process shares, which `Instant` does not let us send.
fn now() -> Result<Duration> {
    Ok(ClockId::CLOCK_MONOTONIC.now()?.into())
}

pub fn measure(launch: &Launch, plan: Plan) -> Result<Sample> {
    let shared = plan.by_ring.then(Shared::<Broadcast>::create_portable).transpose()?;
    let (ring, mut sockets, mut peers) =
        (shared.map(Shared::map).transpose()?, vec![], vec![]);
    for index in 0..plan.readers {
        let dawdle = if index == 0 { plan.dawdle } else { Duration::ZERO };
        let role = Role::Read(Reader { ring: shared, index, dawdle });
        let (mut end, peer) = UNIX_STREAM.connect()?.start(launch, &role)?;
        end.input.read_exact(&mut [0])?;
        if plan.policy == Policy::Drop {
            end.never_wait_to_write()?;
        }
        sockets.push(end);
        peers.push(peer);
    }

    let (meter, start) = (Meter::start()?, now()?);
    for number in 0..plan.messages {
        let due = start + plan.gap * number;
        sleep(due.saturating_sub(now()?));
        let mut message: Message = [number.into(); WORDS];
        message[0] = due.as_nanos() as u64;
        match ring {
            Some(ring) => to_ring(ring, plan, &message),
            None => sockets.iter_mut().try_for_each(|it| to_socket(it, &message))?,
        }
    }
    let (elapsed, usage) = (now()? - start, meter.stop()?);
    ring.inspect(|it| it.closed.store(true, Release));
    drop(sockets);

    let ages: Vec<Timings> =
        peers.into_iter().map(Peer::finish).collect::<Result<_>>()?;
    let sent = f64::from(plan.messages);
    let lost = |ages: &Timings| 1.0 - ages.events() as f64 / sent;
    let sample = Sample::of("rate_per_s", sent / elapsed.as_secs_f64())
        .with("cpu_ns", usage.cpu_ns as f64 / sent)
        .with("lost_fraction", ages.iter().map(lost).fold(0.0, f64::max));
    if plan.dawdle.is_zero() {
        return Ok(sample);
    }
    let age = |ages: &Timings| ages.sample("age").metrics["age_mean_ns"];
    Ok(sample
        .with("slow.lost_fraction", lost(&ages[0]))
        .with("slow.age_ns", age(&ages[0]))
        .with("fast.lost_fraction", ages[1..].iter().map(lost).fold(0.0, f64::max))
        .with("fast.age_ns", ages[1..].iter().map(age).fold(0.0, f64::max)))
}

// ANCHOR: policies
fn to_ring(ring: &Broadcast, plan: Plan, message: &Message) {
    while ring.is_full(plan.readers) {
        match plan.policy {
            Policy::Block => sleep(NAP),
            Policy::Drop => return,
            Policy::Overwrite => break,
        }
    }
    ring.write(message);
}
// ANCHOR_END: policies

/// A socket that never waits drops the message, unless part of it has already gone.
fn to_socket(end: &mut End, message: &Message) -> Result<()> {
    let (bytes, mut sent) = (bytemuck::bytes_of(message), 0);
    while sent < bytes.len() {
        match end.output.write(&bytes[sent..]) {
            Err(full) if full.kind() == ErrorKind::WouldBlock && sent == 0 => break,
            Err(full) if full.kind() == ErrorKind::WouldBlock => sleep(NAP),
            outcome => sent += outcome?,
        }
    }
    Ok(())
}

/// Returns the age of each message that it got, counted from when that was due.
pub fn read_all(reader: Reader) -> Result<Timings> {
    let (mut end, ring) = (End::standard()?, reader.ring.map(Shared::map).transpose()?);
    let (mut message, mut ages, mut least) = ([0; WORDS], Timings::default(), 0);
    end.output.write_all(b"!")?;
    while match ring {
        Some(ring) => from_ring(ring, reader.index, &mut message),
        None => from_socket(&mut end, &mut message)?,
    } {
        let [due, number, ref rest @ ..] = message;
        let intact = number >= least && rest == &[number; WORDS - 2];
        ensure!(intact, "message {number} is damaged, or out of order");
        least = number + 1;
        ages.record(now()?.saturating_sub(Duration::from_nanos(due)));
        sleep(reader.dawdle);
    }
    Ok(ages)
}

fn from_ring(ring: &Broadcast, reader: usize, message: &mut Message) -> bool {
    while !ring.read(reader, message) {
        if ring.closed.load(Acquire) {
            return ring.read(reader, message); // one may have come since we looked
        }
        sleep(NAP);
    }
    true
}

fn from_socket(end: &mut End, message: &mut Message) -> Result<bool> {
    match end.input.read_exact(bytemuck::bytes_of_mut(message)) {
        Err(end) if end.kind() == ErrorKind::UnexpectedEof => Ok(false),
        outcome => Ok(outcome.map(|()| true)?),
    }
}
