//! Lab 6's check. `LAB_FILE` names the attempt, and is the solution unless it is set.

use checking::{AtomicBool, Cell, PASSED, step, too_strong};
use loom::sync::Arc;
use loom::thread::spawn;
use std::sync::atomic::Ordering::*;

include!(env!("LAB_FILE"));

fn posts(count: u64) {
    loom::model(move || {
        let mailbox = Arc::new(Mailbox::default());
        let theirs = mailbox.clone();
        let writer =
            spawn(move || (1..=count).take_while(|&it| theirs.try_post(it)).count());
        let mut got: Vec<_> =
            (0..count).filter_map(|_| mailbox.try_collect()).collect();
        let posted = writer.join().unwrap() as u64;
        got.extend(mailbox.try_collect());
        assert!(
            posted > 0 && got.iter().copied().eq(1..=posted),
            "{posted} were posted, and {got:?} came out."
        );
    });
}

fn adds() {
    loom::model(|| {
        let tally = Arc::new(Tally::default());
        let theirs = tally.clone();
        let other = spawn(move || theirs.try_add(1));
        let added = [tally.try_add(1), other.join().unwrap()].iter().flatten().count();
        assert!(
            added > 0 && tally.try_add(0) == Some(added as u64),
            "An addition was lost."
        );
    });
}

fn main() {
    let advice = "The reader can see the flag and still miss the value. A release does\nnothing without an acquire that reads it, and the reverse.";
    step("one message", advice, || posts(1));
    let advice = "The writer can overwrite the value while the reader is still reading it.\nEmptying the mailbox is a hand-over too.";
    step("the mailbox is used again", advice, || posts(2));
    let advice = "The next holder of the lock may not see what the last one wrote.";
    step("two threads share the lock", advice, adds);
    step("nothing is stronger than it need be", "", || {
        assert!(
            !too_strong(),
            "It is right, but one ordering is stronger than it need be."
        );
    });
    println!("{PASSED}");
}
