//! The memory that every profiled process shares. `profiler/table.py` has the same layout.
//!
//! Its size is fixed, so it cannot grow with the run. It outlives the processes, so one
//! that is killed loses nothing.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

const MAGIC: u64 = u64::from_le_bytes(*b"ipcbook1");
const LONGEST_SEARCH: usize = 64;

#[repr(transparent)]
pub struct Word(AtomicU64);

impl Word {
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// Returns what it held before.
    pub fn add(&self, more: u64) -> u64 {
        self.0.fetch_add(more, Relaxed)
    }
}

#[repr(transparent)]
pub struct Text<const N: usize>([AtomicU8; N]);

impl<const N: usize> Text<N> {
    pub fn set(&self, text: &[u8]) {
        self.0.iter().zip(text).for_each(|(cell, &byte)| cell.store(byte, Relaxed));
    }
}

// ANCHOR: flow
/// One process's reads, or its writes, on one end of a channel.
#[repr(C)]
pub struct Flow {
    pub calls: Word,
    /// Calls that moved nothing: errors, ends of file, and "try again".
    pub empty: Word,
    pub bytes: Word,
    pub largest: Word,
    /// All the time in those that moved something, and in the `poll` before each.
    pub inside_ns: Word,
    /// For reads, the part of that after the message was sent.
    pub delivery_ns: Word,
    /// CPU time in them, estimated from a sample.
    pub cpu_ns: Word,
}
// ANCHOR_END: flow

#[repr(C)]
pub struct Reading {
    pub at_ns: Word,
    pub cpu_ns: Word,
}

#[repr(C)]
pub struct End {
    pub reads: Flow,
    pub writes: Flow,
    pub pid: Word,
    pub inode: Word,
    pub kind: Word,
    /// Numbers for this end and the other, on which all processes agree. 0 is unknown.
    pub id: Word,
    pub peer: Word,
    /// The same at both ends of a Unix socket, for when neither learns the other's id.
    pub rendezvous: Word,
    pub peer_port: Word,
    pub local: Word,
    pub nagle: Word,
    pub first_ns: Word,
    pub last_ns: Word,
    pub first_write_ns: Word,
    /// The process's CPU clock, near the first call and near the last.
    pub earliest: Reading,
    pub latest: Reading,
    /// How far the last read fell short, and when the write that it was reading began.
    pub owed: Word,
    pub owed_since_ns: Word,
    /// Time between the reads that take one write apart.
    pub assembling_ns: Word,
    /// How long its reader was still in a write of its own, after a message was sent.
    pub overlap_ns: Word,
    /// Writes that followed a read. Some are probed for a backlog of unread bytes.
    pub turns: Word,
    pub last_wrote: Word,
    pub probed: Word,
    pub backlogs: Word,
    pub name: Text<32>,
    pub path: Text<112>,
}

/// A program that was started more often than it loaded us has run out of our sight.
#[repr(C)]
pub struct Program {
    pub started: Word,
    pub failed: Word,
    pub loaded: Word,
    pub name: Text<32>,
    pub path: Text<256>,
}

#[repr(C)]
pub struct Event {
    pub end: Word,
    pub thread: Word,
    pub wrote: Word,
    pub bytes: Word,
    pub start_ns: Word,
    pub stop_ns: Word,
}

/// A hash table that only ever gains rows, and so needs no lock.
#[repr(C)]
pub struct Rows<T, const N: usize> {
    keys: [Word; N],
    rows: [T; N],
}

impl<T, const N: usize> Rows<T, N> {
    /// The key's row and whether it is new, or nothing if there is no room.
    pub fn find(&self, key: u64) -> Option<(&T, bool)> {
        (0..LONGEST_SEARCH).find_map(|step| {
            let place = (key as usize % N + step) % N;
            let cell = &self.keys[place].0;
            let held = match cell.load(Relaxed) {
                0 => cell
                    .compare_exchange(0, key, Relaxed, Relaxed)
                    .unwrap_or_else(|it| it),
                held => held,
            };
            (held == 0 || held == key).then(|| (&self.rows[place], held == 0))
        })
    }
}

#[repr(C)]
pub struct Table {
    magic: Word,
    pub tracing: Word,
    pub events_begun: Word,
    /// Calls on channels that came after `ends` was full.
    pub uncounted: Word,
    pub ends: Rows<End, { 1 << 15 }>,
    pub programs: Rows<Program, { 1 << 10 }>,
    sent_at: [Word; 1 << 16],
    /// A ring buffer, which keeps the latest.
    pub events: [Event; 1 << 18],
}

impl Table {
    /// When an end last began to write. Two ends rarely share one of these.
    pub fn sent_at(&self, id: u64) -> &Word {
        &self.sent_at[id as usize % self.sent_at.len()]
    }
}

static TABLE: OnceLock<&Table> = OnceLock::new();

pub fn shared() -> Option<&'static Table> {
    TABLE.get().copied()
}

pub fn attach() -> Option<()> {
    use std::os::fd::AsRawFd;
    let path = std::env::var_os("IPCBOOK_PROFILE")?;
    let file = std::fs::File::options().read(true).write(true).open(path).ok()?;
    let length = size_of::<Table>();
    (file.metadata().ok()?.len() == length as u64).then_some(())?;
    let (both, fd) = (libc::PROT_READ | libc::PROT_WRITE, file.as_raw_fd());
    // SAFETY: the mapping is new, is as long as a Table, and is never unmapped. A Table
    // is all atomics, so any bytes are valid and other processes may change them.
    let table = unsafe {
        let start =
            libc::mmap(std::ptr::null_mut(), length, both, libc::MAP_SHARED, fd, 0);
        (start != libc::MAP_FAILED).then(|| &*start.cast::<Table>())?
    };
    (table.magic.get() == MAGIC).then(|| TABLE.set(table).ok())?
}

/// Never 0, which marks an empty row.
pub fn hash(words: impl IntoIterator<Item = impl Into<u64>>) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ (product >> 29)
    };
    words.into_iter().map(Into::into).fold(MAGIC, mix).max(1)
}
