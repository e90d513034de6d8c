//! Two ways to time an operation, and an operation to practise on.

pub mod tools;

use harness::Timings;
use std::hint::black_box;
use std::time::Instant;

/// The length of the operation that the pitfalls and the three benchmark tools share.
pub const PASSES: usize = 16;

// ANCHOR: mix
/// Work of any length. Each pass needs the result of the one before.
#[inline]
pub fn mix(mut x: u64, passes: usize) -> u64 {
    for _ in 0..passes {
        x = (x ^ (x >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    x
}
// ANCHOR_END: mix

// ANCHOR: two_ways
/// One stopwatch for each event: a distribution, with the clock's cost in every sample.
pub fn time_each<T>(events: usize, mut event: impl FnMut() -> T) -> Timings {
    let mut timings = Timings::default();
    for _ in 0..events {
        let start = Instant::now();
        black_box(event());
        timings.record(start.elapsed());
    }
    timings
}

/// One stopwatch for them all: a mean in nanoseconds, and nothing else.
pub fn time_batch<T>(events: usize, mut event: impl FnMut() -> T) -> f64 {
    let start = Instant::now();
    for _ in 0..events {
        black_box(event());
    }
    start.elapsed().as_nanos() as f64 / events as f64
}
// ANCHOR_END: two_ways

/// [`time_batch`], after a tenth as many events have warmed the caches and predictors.
pub fn warm_batch<T>(events: usize, mut event: impl FnMut() -> T) -> f64 {
    time_batch(events.div_ceil(10), &mut event);
    time_batch(events, event)
}

/// Calls of [`mix`] that cannot overlap, because each starts from the last one's result.
pub fn chained(passes: usize) -> impl FnMut() -> u64 {
    let mut x = black_box(1);
    move || {
        x = mix(x, black_box(passes));
        x
    }
}

/// One call of [`mix`] that needs nothing from the call before: how benchmarks are usually written.
#[inline]
pub fn independent() -> u64 {
    mix(black_box(1), black_box(PASSES))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chained_calls_continue_each_other() {
        let mut next = chained(3);
        next();
        assert_eq!(next(), mix(1, 6));
    }

    #[test]
    fn both_ways_run_every_event() {
        let mut events = 0;
        let timings = time_each(7, || events += 1);
        time_batch(5, || events += 1);
        assert_eq!((events, timings.sample("t").metrics["events"]), (12, 7.0));
    }
}
