// Lab 6: fix the orderings under loom.
//
// Both types below guard a plain cell with an atomic flag, and every ordering is Relaxed.
// Change the orderings, and nothing else, so that no two accesses to a cell can race.
// Use the weakest that are right: the check counts SeqCst and AcqRel against you, and
// any ordering on a failed compare-exchange.
//
// `AtomicBool` is like the standard one. `Cell` has `read()` and `write(value)`.
// The orderings are already in scope.

/// One writer and one reader. It holds one value at a time, and is used over and over.
#[derive(Default)]
pub struct Mailbox {
    full: AtomicBool,
    value: Cell,
}

impl Mailbox {
    pub fn try_post(&self, value: u64) -> bool {
        if self.full.load(Relaxed) {
            return false;
        }
        self.value.write(value);
        self.full.store(true, Relaxed);
        true
    }

    pub fn try_collect(&self) -> Option<u64> {
        if !self.full.load(Relaxed) {
            return None;
        }
        let value = self.value.read();
        self.full.store(false, Relaxed);
        Some(value)
    }
}

/// Any number of threads add to a total, under a lock.
#[derive(Default)]
pub struct Tally {
    locked: AtomicBool,
    total: Cell,
}

impl Tally {
    /// The new total, unless the lock was taken.
    pub fn try_add(&self, amount: u64) -> Option<u64> {
        self.locked.compare_exchange(false, true, Relaxed, Relaxed).ok()?;
        let total = self.total.read() + amount;
        self.total.write(total);
        self.locked.store(false, Relaxed);
        Some(total)
    }
}
