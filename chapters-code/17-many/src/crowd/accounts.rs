//! What another process has used so far, so that a server needs no code for measuring.

use anyhow::Result;
use harness::unavailable;
use nix::time::ClockId;
use nix::unistd::Pid;
use std::fs::{read_dir, read_to_string};
use std::time::Duration;

pub struct Accounts {
    pub cpu_ns: f64,
    pub switches: f64,
    pub resident: f64,
}

impl Accounts {
    /// Waits for the process to go idle, since a running thread's accounts lag behind.
    pub fn of(process: u32) -> Result<Self> {
        let (mut switches, mut resident) = (0.0, 0.0);
        for thread in read_dir(format!("/proc/{process}/task"))? {
            let path = thread?.path().join("status");
            let mut status = read_to_string(&path)?;
            while status.contains("(running)") {
                std::thread::yield_now();
                status = read_to_string(&path)?;
            }
            switches += field(&status, "voluntary_ctxt_switches:")?;
            switches += field(&status, "nonvoluntary_ctxt_switches:")?;
            resident = 1024.0 * field(&status, "VmRSS:")?; // the same for every thread
        }
        let cpu = ClockId::pid_cpu_clock_id(Pid::from_raw(process as i32))?.now()?;
        Ok(Self { cpu_ns: Duration::from(cpu).as_nanos() as f64, switches, resident })
    }
}

fn field(status: &str, name: &str) -> Result<f64> {
    let number =
        |it: &str| it.strip_prefix(name)?.split_whitespace().next()?.parse().ok();
    let found = status.lines().find_map(number);
    found.ok_or_else(|| unavailable(format!("this kernel does not report {name:?}")))
}
