//! The CPU's own counter: the TSC on x86-64, the virtual counter on ARM.

pub use arch::{fenced, unfenced};

#[cfg(target_arch = "x86_64")]
mod arch {
    use std::arch::x86_64::{_mm_lfence, _rdtsc};

    // ANCHOR: x86
    pub fn unfenced() -> u64 {
        // SAFETY: every x86-64 CPU has RDTSC, and it touches no memory.
        unsafe { _rdtsc() }
    }

    /// Earlier instructions finish before the read, and later ones start after it.
    pub fn fenced() -> u64 {
        // SAFETY: every x86-64 CPU has LFENCE and RDTSC, and they touch no memory.
        unsafe {
            _mm_lfence();
            let ticks = _rdtsc();
            _mm_lfence();
            ticks
        }
    }
    // ANCHOR_END: x86
}

#[cfg(target_arch = "aarch64")]
mod arch {
    use std::arch::asm;

    pub fn unfenced() -> u64 {
        let ticks;
        // SAFETY: Linux and macOS let user code read CNTVCT_EL0, and it touches no memory.
        unsafe { asm!("mrs {}, cntvct_el0", out(reg) ticks, options(nostack)) };
        ticks
    }

    /// Earlier instructions finish before the read, and later ones start after it.
    pub fn fenced() -> u64 {
        let ticks;
        // SAFETY: as in `unfenced`; ISB only waits.
        unsafe {
            asm!("isb", "mrs {}, cntvct_el0", "isb", out(reg) ticks, options(nostack))
        };
        ticks
    }
}

use std::time::{Duration, Instant};

const CALIBRATION: Duration = Duration::from_millis(20);

/// The counter and the monotonic clock at one moment: the tightest of a few tries,
/// so that an interrupt between the two reads does not spoil the calibration.
fn both_clocks() -> (u64, Instant) {
    let tries = (0..16).map(|_| (fenced(), Instant::now(), fenced()));
    let tightest = tries.min_by_key(|(before, _, after)| after.wrapping_sub(*before));
    tightest.map(|(before, now, _)| (before, now)).expect("there were tries")
}

fn ticks_per_second_during(activity: impl FnOnce()) -> f64 {
    let (first_tick, start) = both_clocks();
    activity();
    let (last_tick, end) = both_clocks();
    (last_tick - first_tick) as f64 / (end - start).as_secs_f64()
}

pub fn rate_while_busy() -> f64 {
    let start = Instant::now();
    ticks_per_second_during(|| while start.elapsed() < CALIBRATION {})
}

pub fn rate_while_asleep() -> f64 {
    ticks_per_second_during(|| std::thread::sleep(CALIBRATION))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_counter_advances() {
        let before = super::fenced();
        std::thread::sleep(super::CALIBRATION);
        assert!(super::unfenced() > before);
    }
}
