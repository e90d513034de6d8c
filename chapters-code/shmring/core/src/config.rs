use crate::error::{Error, Result};
use std::time::Duration;

/// The most that one message on a [`crate::Connection`] may hold: 2 GiB.
pub const LARGEST_MESSAGE: usize = 1 << 31;
pub const LARGEST_AREA: usize = 1 << 30;

/// How both ends of a ring wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// Never give up the CPU. The fastest way, but each end needs a CPU to itself.
    Spin,
    /// Spin for about this long, at most a second, and then sleep. Each publish and
    /// release then costs a memory fence, and a system call if the peer is asleep.
    SpinThenSleep(Duration),
}

/// The shape of a ring. The producer chooses it, and the consumer is told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Config {
    /// How many messages it holds: a power of two, from 2 to 2^20.
    pub slots: usize,
    /// Room for the messages that are longer than 48 bytes, and so do not fit in their
    /// slots: a power of two, from 128 to 2^30.
    pub area_bytes: usize,
    /// How both ends wait.
    pub wait: Wait,
}

impl Default for Config {
    fn default() -> Self {
        let wait = Wait::SpinThenSleep(Duration::from_micros(50));
        Self { slots: 4096, area_bytes: 1 << 20, wait }
    }
}

impl Config {
    /// Half the area, so that a message fits in one piece wherever the last one ended.
    #[inline]
    pub fn largest_message(&self) -> usize {
        self.area_bytes / 2
    }

    pub(crate) fn check(&self) -> Result<()> {
        let sizes = [
            ("slots", self.slots, 2, 1 << 20),
            ("area_bytes", self.area_bytes, 128, LARGEST_AREA),
        ];
        for (name, size, least, most) in sizes {
            if !size.is_power_of_two() || !(least..=most).contains(&size) {
                let rule = format!("a power of two from {least} to {most}");
                let near = size.clamp(least, most).next_power_of_two();
                return Err(Error::Refused(format!(
                    "{name} must be {rule}, not {size}; try {near}"
                )));
            }
        }
        match self.wait {
            Wait::SpinThenSleep(spin) if spin > Duration::from_secs(1) => {
                Err(Error::Refused("the spin before sleeping exceeds a second".into()))
            }
            _ => Ok(()),
        }
    }
}
