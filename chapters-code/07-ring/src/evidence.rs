//! Two ways to see that the hot path makes no system call: read it, and count.

use crate::library::{Duplex, SPINNING};
use anyhow::{Context, Result};
use harness::{Sample, run_tool};
use shmring::{FOREVER, Producer};
use std::os::{fd::OwnedFd, unix::net::UnixStream};
use std::process::Command;
use wakeups::{answer, ask};

/// `send` is normally inlined. This gives one copy a name to look up.
#[unsafe(no_mangle)]
#[inline(never)]
fn send_32_bytes(producer: &mut Producer, message: &[u8; 32]) -> bool {
    producer.send(1, message, FOREVER).is_ok()
}

pub fn disassemble() -> Result<Sample> {
    std::hint::black_box(send_32_bytes as fn(_, _) -> _);
    let mut objdump = Command::new("objdump");
    objdump.args(["--disassemble=send_32_bytes", "--no-show-raw-insn", "--demangle"]);
    if cfg!(target_arch = "x86_64") {
        objdump.arg("-Mintel");
    }
    let listing = run_tool(objdump.arg(std::env::current_exe()?))?;
    let lines: Vec<_> = listing.lines().filter_map(tidy).collect();
    if lines.is_empty() {
        return Err(harness::unavailable("objdump found no symbols in this build"));
    }
    let is_call = |line: &&String| {
        line.split_whitespace().any(|it| it == "syscall" || it == "svc")
    };
    let sample = Sample::of("instructions", lines.len() as f64)
        .with("system_calls", lines.iter().filter(is_call).count() as f64);
    Ok(Sample { text: lines.join("\n") + "\n", ..sample })
}

/// One instruction, with the last digits of its address and without the clutter.
fn tidy(line: &str) -> Option<String> {
    let (address, instruction) = line.split_once(":\t")?;
    let instruction =
        instruction.split(" <send_32_bytes+").next()?.split("  #").next()?;
    Some(format!("{}  {}", address.trim(), instruction.replace(" PTR ", " ").trim()))
}

/// `ring --converse ask|answer TRIPS` is the program that the tracer watches.
pub fn converse(asking: bool, trips: u64) -> Result<()> {
    // Never dropped: which thread would unmap it is a race, and that would vary the count.
    let ring = Box::leak(Box::new(Duplex::standard(SPINNING)?));
    (0..trips).try_for_each(|n| if asking { ask(ring, n) } else { answer(ring) })
}

/// Both processes' calls, by chapter 2's tracer and its difference of two runs.
pub fn count_calls(trips: usize) -> Result<Sample> {
    let (short, long) = (traced(trips)?, traced(2 * trips)?);
    Ok(Sample::of("calls", (long - short) / trips as f64).with("whole_programs", short))
}

fn traced(trips: usize) -> Result<f64> {
    let ((a, b), (c, d)) = (UnixStream::pair()?, UnixStream::pair()?);
    let mut tracers = Vec::new();
    for (part, out, back) in [("ask", a, c), ("answer", d, b)] {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["--converse", part, &trips.to_string()]);
        command.stdout(OwnedFd::from(out)).stdin(OwnedFd::from(back));
        tracers.push(std::thread::spawn(move || syscalls::count_calls(&mut command)));
    }
    let counts =
        tracers.into_iter().map(|it| it.join().ok().context("a tracer panicked")?);
    Ok(counts.sum::<Result<u64>>()? as f64)
}
