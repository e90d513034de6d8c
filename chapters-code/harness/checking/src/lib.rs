//! What the check of a lab in Rust is written with: loom's types, made safe and counted.

use std::sync::atomic::Ordering::{self, AcqRel, Relaxed, SeqCst};
use std::sync::atomic::{self as real};

/// What a check ends by printing, if it is run by cargo and not by a `check.py`.
pub const PASSED: &str = "Every step passed.";

static LOADS: real::AtomicU64 = real::AtomicU64::new(0);
static TOO_STRONG: real::AtomicBool = real::AtomicBool::new(false);
static STEPS: real::AtomicU64 = real::AtomicU64::new(1);
static WRITES: real::AtomicU64 = real::AtomicU64::new(0);

/// A secret, which the attempt cannot reach. Printing it shows that `main` ran to its end.
pub struct Proof(String);

impl Proof {
    pub fn read() -> Self {
        Self(std::io::read_to_string(std::io::stdin()).unwrap_or_default())
    }

    pub fn give(self) {
        assert!(
            WRITES.load(Relaxed) > 0,
            "Keep the values in a `Cell`, where loom sees."
        );
        println!("{}", self.0);
    }
}

/// The `n`th test value, from the seed that is the program's argument.
pub fn drawn(n: u64) -> u64 {
    let seed = std::env::args().nth(1).and_then(|it| it.parse().ok()).unwrap_or(1u64);
    (seed + n).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40
}

pub fn loads() -> u64 {
    LOADS.load(Relaxed)
}

pub fn too_strong() -> bool {
    TOO_STRONG.load(Relaxed)
}

fn noted(ordering: Ordering) -> Ordering {
    TOO_STRONG.fetch_or(matches!(ordering, SeqCst | AcqRel), Relaxed);
    ordering
}

/// Runs one step. A panic ends the check, with `on_race` as advice if loom found one.
pub fn step(title: &str, on_race: &'static str, body: impl FnOnce()) {
    println!("Step {}: {title}", STEPS.fetch_add(1, Relaxed));
    std::panic::set_hook(Box::new(move |panic| {
        let words = panic.to_string();
        match words.lines().nth(1).unwrap_or_default() {
            "" => return, // loom's way of unwinding one of its own threads
            "not yet implemented" => println!("\nNot yet. There is a `todo!()` left."),
            it if it.starts_with("Causality") => {
                println!("\nNot yet. Loom found a data race.\n{on_race}")
            }
            it if it.starts_with("Model exceeded") => {
                println!("\nNot yet. One thread waits for ever for the other.")
            }
            it => println!("\nNot yet. {it}"),
        }
        std::process::exit(1);
    }));
    body();
}

/// Tries until it succeeds, so that every hand-over really happens.
pub fn until<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    loop {
        match attempt() {
            Some(done) => return done,
            None => loom::thread::yield_now(),
        }
    }
}

/// Plain memory, on which loom watches for races.
#[derive(Default)]
pub struct Cell(loom::cell::UnsafeCell<u64>);

// SAFETY: loom runs one thread at a time, and stops the program at a would-be race.
unsafe impl Sync for Cell {}

impl Cell {
    pub fn read(&self) -> u64 {
        // SAFETY: the pointer is to our own value, and no other thread is running.
        self.0.with(|it| unsafe { *it })
    }

    pub fn write(&self, value: u64) {
        WRITES.fetch_add(1, Relaxed);
        // SAFETY: as in `read`.
        self.0.with_mut(|it| unsafe { *it = value })
    }
}

macro_rules! counted {
    ($name:ident, $value:ty) => {
        #[derive(Default)]
        pub struct $name(loom::sync::atomic::$name);

        impl $name {
            pub fn load(&self, ordering: Ordering) -> $value {
                LOADS.fetch_add(1, Relaxed);
                self.0.load(noted(ordering))
            }

            pub fn store(&self, value: $value, ordering: Ordering) {
                self.0.store(value, noted(ordering))
            }
        }
    };
}

counted!(AtomicBool, bool);
counted!(AtomicU64, u64);

impl AtomicBool {
    pub fn compare_exchange(
        &self,
        old: bool,
        new: bool,
        success: Ordering,
        failure: Ordering,
    ) -> Result<bool, bool> {
        TOO_STRONG.fetch_or(failure != Relaxed, Relaxed);
        self.0.compare_exchange(old, new, noted(success), failure)
    }
}
