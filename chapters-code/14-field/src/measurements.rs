//! What the conductor asks of a healthy pair.

use crate::conductor::{Pair, Sizes};
use crate::player::Order;
use crate::{Candidate, Load};
use anyhow::{Result, ensure};
use harness::{Launch, Sample, Timings, median};
use std::time::{Duration, Instant};

pub const SIZES: [usize; 4] = [32, 4096, 65_536, 1_200_000];
/// Idle spells before a call, in microseconds, and how many calls are timed after each.
const GAPS: [(u64, usize); 5] =
    [(20, 21), (100, 15), (400, 11), (2_000, 7), (10_000, 3)];
const SECOND_NS: u64 = 1_000_000_000;

fn budget_ns(launch: &Launch) -> u64 {
    launch.settings.get("milliseconds") as u64 * 1_000_000
}

/// One size, in a launch that is short enough to meet the machine in one state.
pub fn one_size(launch: &Launch, candidate: Candidate, bytes: usize) -> Result<Sample> {
    let pair = &mut Pair::start(launch, candidate, bytes)?;
    at_size(pair, candidate, bytes, budget_ns(launch))
}

/// What an idle pair costs. Python is slow to start, so its pair then does every size.
pub fn survey(launch: &Launch, candidate: Candidate) -> Result<Sample> {
    let sizes = if candidate.in_python() { &SIZES[..] } else { &[] };
    let pair = &mut Pair::start(launch, candidate, *sizes.last().unwrap_or(&32))?;
    pair.ask(&Order::Calls { bytes: 32, count: 3 })?;
    let (before, start) = (cpu_ns(pair, candidate)?, Instant::now());
    std::thread::sleep(Duration::from_nanos(10 * budget_ns(launch)));
    let used = cpu_ns(pair, candidate)? - before;
    let mut all = Sample::of("idle_fraction", used / start.elapsed().as_nanos() as f64);
    for &bytes in sizes {
        let found = at_size(pair, candidate, bytes, budget_ns(launch))?;
        let name = |metric| format!("{bytes}.{metric}");
        all.metrics.extend(found.metrics.into_iter().map(|(k, it)| (name(k), it)));
        all.missing.extend(found.missing.into_iter().map(|(k, it)| (name(k), it)));
    }
    Ok(all)
}

fn at_size(
    pair: &mut Pair,
    candidate: Candidate,
    bytes: usize,
    budget: u64,
) -> Result<Sample> {
    let calls = |count| Order::Calls { bytes, count };
    let posts = |count| Order::Posts { bytes, count, work_ns: 0, confirmed: true };
    let timed = |gaps_ns| Order::Timed { bytes, gaps_ns };

    let (count, before) = (enough(pair, budget, calls)?, cpu_ns(pair, candidate)?);
    let rtt = pair.ask(&calls(count))?[0] / count;
    let cpu = (cpu_ns(pair, candidate)? - before) / count as f64;
    let slow = bytes > 100_000 && rtt > budget / 5;
    let count = count.clamp(if slow { 10 } else { 100 }, 3_000);
    let each = pair.ask(&timed(vec![0; count as usize]))?;
    let count = enough(pair, budget, posts)?;
    let rate = (count * SECOND_NS) as f64 / pair.ask(&posts(count))?[0] as f64;

    // The spells are shuffled together, so that a slow moment is shared among them.
    let most = (budget / rtt.max(1)).max(3) as usize;
    let spells = GAPS.map(|(gap, count)| vec![1_000 * gap; count.min(most)]);
    let mut gaps_ns = spells.concat();
    fastrand::shuffle(&mut gaps_ns);
    let times = pair.ask(&timed(gaps_ns.clone()))?;
    let mut sample = Sample::default();
    for (gap, _) in GAPS {
        let after = gaps_ns.iter().zip(&times).filter(|(it, _)| **it == 1_000 * gap);
        let typical = median(after.map(|(_, &time)| time as f64).collect());
        sample = sample.with(&format!("after.{gap}_ns"), typical);
    }
    let (per_second, count) = if bytes > 100_000 { (50.0, 5) } else { (1_000.0, 40) };
    let loaded = Load { payload: bytes, rate: per_second, ..Load::default() };
    Ok(sample
        .with("rtt_ns", rtt as f64)
        .with("cpu_ns", cpu)
        .with("stream_per_s", rate)
        .with_percentiles("call", &Timings::from_iter(each))
        .with_percentiles("load", &loaded.run(pair, count)?))
}

pub(crate) fn enough(
    pair: &mut Pair,
    budget: u64,
    order: impl Fn(u64) -> Order,
) -> Result<u64> {
    count_to_fill(budget, |count| Ok(pair.ask(&order(count))?[0]))
}

/// Warms up with ever longer runs, and returns a count that should fill the budget.
/// It goes by the best pace seen. Otherwise one stall would leave so few calls that
/// their CPU time would be mostly that of giving the order.
fn count_to_fill(budget: u64, mut run: impl FnMut(u64) -> Result<u64>) -> Result<u64> {
    let mut fits = 3 * budget / run(3)?.max(1); // the three bodies are made on first use
    let mut count = 4;
    loop {
        fits = fits.max(count * budget / run(count)?.max(1));
        if 4 * count > fits {
            return Ok(fits.max(3));
        }
        count *= 4;
    }
}

/// Both players' CPU time so far. It also checks that nothing has been lost.
pub(crate) fn cpu_ns(pair: &mut Pair, candidate: Candidate) -> Result<f64> {
    let account = pair.ask(&Order::Account)?;
    let (sent, arrived) = (account[0], account[1]);
    ensure!(sent == arrived, "{sent} were sent and {arrived} arrived");
    let servers = if candidate.transport() == "call" { 0 } else { account[3] };
    Ok((account[2] + servers) as f64)
}

/// A few calls of many megabytes. Each takes so long that an idle spell is lost in it.
pub fn large(launch: &Launch, candidate: Candidate, bytes: usize) -> Result<Sample> {
    let pair = &mut Pair::start(launch, candidate, bytes)?;
    pair.ask(&Order::Calls { bytes, count: 4 })?; // once round a ring, to touch its pages
    let each = pair.ask(&Order::Timed { bytes, gaps_ns: vec![5_000_000; 3] })?;
    let stream =
        pair.ask(&Order::Posts { bytes, count: 3, work_ns: 0, confirmed: true })?;
    let typical = median(each.iter().map(|&it| it as f64).collect());
    Ok(Sample::of("call_p50_ns", typical).with("stream_per_s", 3e9 / stream[0] as f64))
}

/// Python streams short messages to a consumer in Rust, as in chapter 8.
pub fn producer(
    launch: &Launch,
    client: Candidate,
    server: Candidate,
) -> Result<Sample> {
    let pair = &mut Pair::mixed(launch, client, server, Sizes::calls_of(32))?;
    let posts = |count| Order::Posts { bytes: 32, count, work_ns: 0, confirmed: true };
    let count = enough(pair, 8 * budget_ns(launch), posts)?;
    let rate = (count * SECOND_NS) as f64 / pair.ask(&posts(count))?[0] as f64;
    cpu_ns(pair, client).map(|_| Sample::of("rate_per_s", rate))
}

/// Our ring and a rival, in short turns, so that both meet the machine in one state.
pub fn duel(launch: &Launch, rival: Candidate) -> Result<Sample> {
    let budget = budget_ns(launch) / 4;
    let turn = |candidate| -> Result<f64> {
        let pair = &mut Pair::start(launch, candidate, 32)?;
        let calls = |count| Order::Calls { bytes: 32, count };
        let count = enough(pair, budget, calls)?;
        Ok(pair.ask(&calls(count))?[0] as f64 / count as f64)
    };
    let turns = (0..3).map(|_| Ok((turn(Candidate("ring"))?, turn(rival)?)));
    let turns = turns.collect::<Result<Vec<_>>>()?;
    let typical = |of: fn(&(f64, f64)) -> f64| median(turns.iter().map(of).collect());
    Ok(Sample::of("ours_ns", typical(|it| it.0)).with("theirs_ns", typical(|it| it.1)))
}

#[cfg(test)]
mod tests {
    use super::count_to_fill;

    #[test]
    fn a_stall_in_any_one_warm_up_does_not_shrink_the_count() {
        for stalled in [0, 3, 4, 16, 64] {
            let run = |count| Ok(40 * count + if count == stalled { 9_000 } else { 0 });
            assert_eq!(count_to_fill(10_000, run).unwrap(), 250);
        }
        assert_eq!(count_to_fill(10, |count| Ok(40 * count)).unwrap(), 3);
    }
}
