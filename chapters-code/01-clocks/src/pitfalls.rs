//! Wrong ways to measure, each beside a right one.

use crate::counter;
use clocks::{PASSES, chained, mix, time_batch, time_each, warm_batch};
use harness::Sample;
use std::hint::black_box;
use std::time::Instant;

// ANCHOR: deleted
pub fn deleted_work(events: usize) -> Sample {
    let start = Instant::now();
    for event in 0..events {
        mix(event as u64, PASSES); // nobody uses the result
    }
    let deleted = start.elapsed().as_nanos() as f64 / events as f64;

    let kept = time_batch(events, || mix(black_box(1), PASSES));
    Sample::of("deleted_ns", deleted).with("kept_ns", kept)
}
// ANCHOR_END: deleted

const BUFFER: usize = 1 << 20;
const RECORD: usize = 1 << 10;

/// Fills one new buffer several times over. Only the first pass has to get its pages.
pub fn no_warm_up() -> Sample {
    let mut buffer = vec![0u8; BUFFER];
    let mut pass = || time_batch(1, || black_box(&mut buffer).fill(1));
    let passes: Vec<f64> = (0..10).map(|_| pass()).collect();
    Sample::of("first_ns", passes[0])
        .with("second_ns", passes[1])
        .with("tenth_ns", passes[9])
}

/// Appends records to a new buffer. Those that begin a page pay for a page fault.
pub fn two_clusters() -> Sample {
    let mut buffer = vec![0u8; BUFFER];
    let mut records = buffer.chunks_mut(RECORD);
    let append = || black_box(records.next()).map(|record| record.fill(1));
    time_each(BUFFER / RECORD, append).sample("append")
}

/// A launch's mean, and the error that its own samples would claim for that mean.
pub fn spread_within(events: usize) -> Sample {
    const BATCHES: usize = 100;
    let read_clock = || time_batch(events / BATCHES, Instant::now);
    let means: Vec<f64> =
        std::iter::repeat_with(read_clock).skip(10).take(BATCHES).collect();
    let n = BATCHES as f64;
    let mean = means.iter().sum::<f64>() / n;
    let variance = means.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / (n - 1.0);
    Sample::of("mean_ns", mean).with("standard_error_ns", (variance / n).sqrt())
}

/// What the counter says that one call of `mix` took, with each call started on an idle core.
pub fn by_counter(events: usize, passes: usize, read: impl Fn() -> u64) -> f64 {
    let mut work = chained(passes);
    let mut ticks = 0;
    for _ in 0..events {
        counter::fenced(); // let the previous call finish
        let start = read();
        black_box(work());
        ticks += read().saturating_sub(start);
    }
    ticks as f64 / events as f64 * 1e9 / counter::rate_while_busy()
}

pub fn no_fences(events: usize) -> Sample {
    Sample::of("batch_ns", warm_batch(events, chained(PASSES)))
        .with("fenced_ns", by_counter(events, PASSES, counter::fenced))
        .with("unfenced_ns", by_counter(events, PASSES, counter::unfenced))
}
