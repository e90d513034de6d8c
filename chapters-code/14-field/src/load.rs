//! A whole workload: calls that fall due on a schedule, answered or not.

use crate::Candidate;
use crate::conductor::{Pair, Sizes};
use crate::measurements::{cpu_ns, enough};
use crate::player::Order;
use anyhow::{Context, Result};
use harness::{Case, Launch, Sample, Timings, unavailable};
use serde::Deserialize;

/// One worker's share of a workload. `Workload` in `field_model` explains the fields.
#[derive(Clone, Copy, Deserialize)]
#[serde(default)]
pub struct Load {
    pub payload: usize,
    pub reply: usize,
    pub rate: f64,
    pub work: u64,
    pub steady: bool,
    pub depth: usize,
    pub one_way: bool,
    /// This worker gets one call in so many, which evens out their arrival.
    pub one_in: usize,
    /// Whether the server is in the other language.
    pub mixed: bool,
}

impl Default for Load {
    fn default() -> Self {
        let (steady, one_way, mixed) = (false, false, false);
        Self {
            payload: 32,
            reply: 32,
            rate: 1e3,
            work: 0,
            steady,
            depth: 1,
            one_way,
            one_in: 1,
            mixed,
        }
    }
}

impl Load {
    pub(crate) fn run(self, pair: &mut Pair, count: usize) -> Result<Timings> {
        // An exponential's quantiles, shuffled: even a short run has the stated rate.
        let all = count * self.one_in;
        let quantile = |n| -(1.0 - (n as f64 + 0.5) / all as f64).ln();
        let mut gaps: Vec<_> =
            (0..all).map(|n| if self.steady { 1.0 } else { quantile(n) }).collect();
        fastrand::shuffle(&mut gaps);
        let mean_ns = 1e9 / self.rate / self.one_in as f64;
        let gap = |some: &[f64]| (mean_ns * some.iter().sum::<f64>()) as u64;
        let gaps_ns = gaps.chunks(self.one_in).map(gap).collect();
        let (bytes, work_ns) = (self.payload, self.work);
        let order = match self.one_way {
            true => Order::OneWay { bytes, work_ns, gaps_ns },
            false => Order::Scheduled { bytes, work_ns, gaps_ns },
        };
        pair.ask(&order).map(Timings::from_iter)
    }

    fn measure(
        self,
        launch: &Launch,
        client: Candidate,
        count: usize,
    ) -> Result<Sample> {
        let Self { payload: bytes, reply, depth, .. } = self;
        // Our players do not read while they write, so one direction must never fill.
        let one_by_one = client.only_calls() || client.transport() == "call";
        if depth > 1 && (one_by_one || depth > 128 || depth * bytes.min(reply) > 32_768)
        {
            return Err(unavailable("our client cannot keep that much in flight"));
        }
        let server = if self.mixed { client.twin() } else { Some(client) };
        let sizes = Sizes { request: bytes, reply, depth };
        let pair = &mut Pair::mixed(launch, client, server.context("no twin")?, sizes)?;
        enough(pair, 40_000_000, |count| Order::Calls { bytes, count })?;
        let sample =
            Sample::default().with_percentiles("latency", &self.run(pair, count)?);
        cpu_ns(pair, client).map(|_| sample)
    }

    pub fn case(
        self,
        name: String,
        client: Candidate,
        count: usize,
        everyone: bool,
    ) -> Case {
        let measure = move |launch: &_| self.measure(launch, client, count);
        let case = client.case(name, "from when it was due", everyone, measure);
        let case = client.with_room(case, self.payload.max(self.reply) + self.reply);
        match self.mixed && client.transport() == "ring" {
            true => case.with_library("shmring-python"),
            false => case,
        }
    }
}
