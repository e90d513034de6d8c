// Lab 6's model solution.

#[derive(Default)]
pub struct Mailbox {
    full: AtomicBool,
    value: Cell,
}

impl Mailbox {
    pub fn try_post(&self, value: u64) -> bool {
        // Acquire: the reader has finished with the last value before we overwrite it.
        if self.full.load(Acquire) {
            return false;
        }
        self.value.write(value);
        self.full.store(true, Release);
        true
    }

    pub fn try_collect(&self) -> Option<u64> {
        let value = self.full.load(Acquire).then(|| self.value.read())?;
        self.full.store(false, Release); // the cell goes back to the writer
        Some(value)
    }
}

#[derive(Default)]
pub struct Tally {
    locked: AtomicBool,
    total: Cell,
}

impl Tally {
    pub fn try_add(&self, amount: u64) -> Option<u64> {
        // A failure touches nothing, so it needs no ordering.
        self.locked.compare_exchange(false, true, Acquire, Relaxed).ok()?;
        let total = self.total.read() + amount;
        self.total.write(total);
        self.locked.store(false, Release);
        Some(total)
    }
}
