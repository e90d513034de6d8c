//! Several calls in flight on one connection.

use crate::Role;
use crate::call::{self, BYTES, Call, request};
use anyhow::Result;
use harness::{Launch, Meter, Sample, Usage};
use kit::{End, sockets::UNIX_STREAM};
use std::collections::VecDeque;
use std::io::{Read, Write};
use std::time::{Duration, Instant};

// ANCHOR: pipelined
/// Sends another request whenever a reply makes room. Returns the sum of the latencies.
fn pipelined(end: &mut End, depth: usize, calls: usize) -> Result<Duration> {
    let (mut sent_at, mut waited) = (VecDeque::new(), Duration::ZERO);
    let (mut sent, mut reply) = (0, [0; BYTES]);
    for answered in 0..calls {
        while sent < calls && sent - answered < depth {
            sent_at.push_back(Instant::now());
            end.output.write_all(&request(sent))?;
            sent += 1;
        }
        end.input.read_exact(&mut reply)?;
        call::check(&reply, answered)?;
        waited += sent_at.pop_front().expect("it was sent").elapsed();
    }
    Ok(waited)
}
// ANCHOR_END: pipelined

/// Sends `depth` requests in one write, and waits for all their replies.
fn batched(end: &mut End, depth: usize, calls: usize) -> Result<Duration> {
    let (mut batch, mut waited): (Vec<Call>, _) = (Vec::new(), Duration::ZERO);
    for first in (0..calls).step_by(depth) {
        let start = Instant::now();
        batch.extend((first..first + depth).map(request));
        end.output.write_all(batch.as_flattened())?;
        end.input.read_exact(batch.as_flattened_mut())?;
        batch.drain(..).zip(first..).try_for_each(|(it, n)| call::check(&it, n))?;
        waited += start.elapsed() * depth as u32;
    }
    Ok(waited)
}

pub fn measure(launch: &Launch, in_batches: bool, depth: usize) -> Result<Sample> {
    let least = launch.settings.get("calls");
    let (run, room, rounds): (fn(&mut End, _, _) -> _, _, _) = match in_batches {
        true => (batched, depth * BYTES, least / 5),
        false => (pipelined, BYTES, (least / depth).max(least / 100)),
    };
    let (calls, warming) = (rounds * depth, rounds.div_ceil(10) * depth);
    let (mut end, peer) =
        UNIX_STREAM.connect()?.start(launch, &Role::Answer { room })?;

    let meter = Meter::start()?;
    run(&mut end, depth, warming)?;
    let start = Instant::now();
    let waited = run(&mut end, depth, calls)?;
    let (elapsed, usage) = (start.elapsed(), meter.stop()?);
    drop(end);
    Ok(Sample::of("rate_per_s", calls as f64 / elapsed.as_secs_f64())
        .with("latency_ns", waited.as_nanos() as f64 / calls as f64)
        .with_usage(&[usage, peer.finish()?], warming + calls))
}

pub fn answer_all(room: usize) -> Result<Usage> {
    let (client, mut room) = (End::standard()?.input, vec![0; room]);
    let meter = Meter::start()?;
    while call::serve_once(&client, &mut room)? {}
    meter.stop()
}
