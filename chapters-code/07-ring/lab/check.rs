//! Lab 7's check. `LAB_FILE` names the attempt, and is the solution unless it is set.
#![allow(unused)] // a starter does not use everything yet

use attempt::{CAPACITY, Consumer, Producer, Ring};
use checking::{AtomicU64, Cell, Proof, drawn, loads, step, until};
use loom::sync::Arc;
use std::sync::atomic::Ordering::*;

mod attempt {
    #![forbid(unsafe_code)]
    use super::*;
    include!(env!("LAB_FILE"));
}

fn ends() -> (Ring, Producer, Consumer) {
    Default::default()
}

fn by_turns() {
    assert!((2..=3).contains(&CAPACITY), "Leave CAPACITY as it was.");
    let (ring, mut producer, mut consumer) = ends();
    let mut model = std::collections::VecDeque::new();
    for (value, verb) in (1..).map(drawn).zip("-+-+++---++-+-+--".chars()) {
        let held = model.len();
        if verb == '+' {
            let (fits, said): (bool, bool) =
                (held < CAPACITY as usize, producer.push(&ring, value));
            assert!(
                said == fits,
                "With {held} of {CAPACITY} slots in use, push returned {said}."
            );
            model.extend(fits.then_some(value));
        } else {
            let (found, expected): (Option<u64>, _) =
                (consumer.pop(&ring), model.pop_front());
            assert!(
                found == expected,
                "With {held} in the ring, pop gave {found:?} and not {expected:?}."
            );
        }
    }
}

fn at_once(count: u64) {
    // Three pre-emptions show every weakened ordering, in a fraction of the time.
    let mut search = loom::model::Builder::new();
    search.preemption_bound = Some(3);
    search.check(move || {
        let (ring, mut producer, mut consumer) = ends();
        let ring = Arc::new(ring);
        let theirs = ring.clone();
        loom::thread::spawn(move || {
            (1..=count)
                .map(drawn)
                .for_each(|it| until(|| producer.push(&theirs, it).then_some(())));
        });
        for pushed in (1..=count).map(drawn) {
            let got: u64 = until(|| consumer.pop(&ring));
            assert!(got == pushed, "{pushed} was pushed, and {got} came out.");
        }
    });
}

fn counted() {
    let ((ring, mut producer, mut consumer), before) = (ends(), loads());
    for _ in 0..10 {
        (0..CAPACITY)
            .for_each(|it| assert!(producer.push(&ring, it), "A push failed."));
        (0..CAPACITY)
            .for_each(|it| assert!(consumer.pop(&ring) == Some(it), "A pop failed."));
    }
    let made = loads() - before;
    assert!(
        made <= 20,
        "Filling and emptying it ten times took {made} loads, and 20 would do. Keep a copy of each count."
    );
}

fn main() {
    let proof = Proof::read();
    step("one thread fills it, empties it and goes round", "", || {
        loom::model(by_turns)
    });
    let advice = "The consumer can see the new head before the value. Write the slot first,\nand make the head's store and load a release and an acquire.";
    step("two threads, and one message", advice, || at_once(1));
    let advice = "The producer can overwrite a slot that is still being read. The tail hands\nthe slot back, so it needs the same care as the head.";
    step("two threads, and a slot is used again", advice, || at_once(CAPACITY + 1));
    step("the other side's count is seldom loaded", "", || loom::model(counted));
    proof.give();
}
