// Lab 7: finish a ring.
//
// One producer and one consumer share a `Ring`. Write `push` and `pop`, so that:
//
// - values come out once each, in order, and all CAPACITY slots can be used;
// - neither ever waits: `push` returns false if the ring is full, and `pop` None if empty;
// - no access to a slot can race;
// - each side loads the other's count only when its own copy says that it cannot go on,
//   and never loads its own. Every load of the other's is a cache line that has to move.
//
// `AtomicU64` has `load(ordering)` and `store(value, ordering)`. `Cell` has `read()` and
// `write(value)`. The orderings are already in scope, and any that is strong enough
// will do. You may add fields to the two ends.

pub const CAPACITY: u64 = 2;

#[derive(Default)]
pub struct Ring {
    /// How many have ever been pushed. Only the producer stores it.
    pub head: AtomicU64,
    /// How many have ever been popped. Only the consumer stores it.
    pub tail: AtomicU64,
    pub slots: [Cell; CAPACITY as usize],
}

#[derive(Default)]
pub struct Producer {}

impl Producer {
    pub fn push(&mut self, ring: &Ring, value: u64) -> bool {
        todo!()
    }
}

#[derive(Default)]
pub struct Consumer {}

impl Consumer {
    pub fn pop(&mut self, ring: &Ring) -> Option<u64> {
        todo!()
    }
}
