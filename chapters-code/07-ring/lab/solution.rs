// Lab 7's model solution.

pub const CAPACITY: u64 = 2;

#[derive(Default)]
pub struct Ring {
    pub head: AtomicU64,
    pub tail: AtomicU64,
    pub slots: [Cell; CAPACITY as usize],
}

#[derive(Default)]
pub struct Producer {
    head: u64,
    /// Never more than the true tail, so it errs towards "full".
    tail_seen: u64,
}

impl Producer {
    pub fn push(&mut self, ring: &Ring, value: u64) -> bool {
        if self.head - self.tail_seen == CAPACITY {
            self.tail_seen = ring.tail.load(Acquire);
            if self.head - self.tail_seen == CAPACITY {
                return false;
            }
        }
        ring.slots[(self.head % CAPACITY) as usize].write(value);
        self.head += 1;
        ring.head.store(self.head, Release);
        true
    }
}

#[derive(Default)]
pub struct Consumer {
    tail: u64,
    head_seen: u64,
}

impl Consumer {
    pub fn pop(&mut self, ring: &Ring) -> Option<u64> {
        if self.tail == self.head_seen {
            self.head_seen = ring.head.load(Acquire);
            if self.tail == self.head_seen {
                return None;
            }
        }
        let value = ring.slots[(self.tail % CAPACITY) as usize].read();
        self.tail += 1;
        ring.tail.store(self.tail, Release);
        Some(value)
    }
}
