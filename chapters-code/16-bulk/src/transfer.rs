//! The timed loop. The launch asks for a message, and its peer makes one and sends it.

use crate::memory;
use crate::routes::{Route, Wiring};
use anyhow::Result;
use harness::{Launch, Meter, Sample, Usage, median};
use kit::End;
use serde::{Deserialize, Serialize};
use std::io::{Read, Write};
use std::time::Instant;

/// Sends or receives the message with this mark.
pub type Step = Box<dyn FnMut(&mut End, u8) -> Result<()>>;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Load {
    pub bytes: usize,
    pub messages: usize,
    /// How many messages may have been asked for and not yet read.
    pub in_flight: usize,
}

impl Load {
    pub fn new(bytes: usize, volume: usize) -> Self {
        Self { bytes, messages: (volume / bytes).clamp(1, 500), in_flight: 1 }
    }

    /// Calls `message` with each mark, after a tenth as many calls to warm up. Returns
    /// the median time, what the process used, and its page faults.
    pub fn play(
        self,
        mut message: impl FnMut(u8) -> Result<()>,
    ) -> Result<(f64, Usage, f64)> {
        let mut marks = (1..=254).cycle(); // never 0, which fresh memory holds
        let mut outcome = Default::default();
        for count in [self.messages.div_ceil(10).max(self.in_flight), self.messages] {
            let mut times = vec![f64::NAN; count];
            let (meter, faults_before) = (Meter::start()?, memory::faults()?);
            for (time, mark) in times.iter_mut().zip(&mut marks) {
                let start = Instant::now();
                message(mark)?;
                *time = start.elapsed().as_nanos() as f64;
            }
            let faults = memory::faults()? - faults_before;
            outcome = (median(times), meter.stop()?, faults);
        }
        Ok(outcome)
    }

    pub fn sample(self, time_ns: f64, faults: f64) -> Sample {
        Sample::of("time_ns", time_ns)
            .with("rate_bytes_per_s", 1e9 * self.bytes as f64 / time_ns)
            .with("faults", faults / self.messages as f64)
    }
}

pub fn receive_all(launch: &Launch, route: Route, load: Load) -> Result<Sample> {
    let (link, wiring) = route.connect(launch, load)?;
    let (mut end, peer) = link.start(launch, &(&wiring, load))?;
    let mut receive = wiring.receiver(load, peer.id())?;
    end.output.write_all(&b"?".repeat(load.in_flight - 1))?;
    let (time, ours, our_faults) = load.play(|mark| {
        end.output.write_all(b"?")?;
        receive(&mut end, mark)
    })?;
    end.output.write_all(b".")?;
    let (theirs, their_faults) = peer.finish::<(Usage, f64)>()?;
    let sample = load.sample(time, our_faults + their_faults);
    Ok(sample.with_usage(&[ours, theirs], load.messages))
}

pub fn send_all((wiring, load): (Wiring, Load)) -> Result<(Usage, f64)> {
    let (mut end, mut send) = (End::standard()?, wiring.sender(load)?);
    let (_, usage, faults) = load.play(|mark| {
        end.input.read_exact(&mut [0])?;
        send(&mut end, mark)
    })?;
    // Our buffers must last until the receiver has finished with them.
    end.input.read_exact(&mut vec![0; load.in_flight])?;
    Ok((usage, faults))
}
