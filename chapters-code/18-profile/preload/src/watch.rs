//! Times one call, and adds it to the table.

pub use crate::identity::Address;
use crate::identity::{self, Inode};
use crate::table::{self, End, Table, hash};
use crate::{keeping_errno, process};
use libc::{CLOCK_MONOTONIC, CLOCK_THREAD_CPUTIME_ID, c_int, clockid_t};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Read,
    /// A read that leaves the bytes where they are.
    Peek,
    Write,
    /// A write of bytes that may not have arrived yet, so it cannot say when they left.
    Relay,
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    fd: c_int,
    way: Way,
    asked: u64,
    /// Not to be called unless the call succeeds.
    addressee: &'a dyn Fn() -> Option<Address>,
}

impl<'a> Call<'a> {
    pub fn new(fd: c_int, way: Way) -> Self {
        Self { fd, way, asked: 0, addressee: &|| None }
    }

    pub fn read(fd: c_int, asked: usize) -> Self {
        Self { asked: asked as u64, ..Self::new(fd, Way::Read) }
    }

    pub fn to(self, addressee: &'a dyn Fn() -> Option<Address>) -> Self {
        Self { addressee, ..self }
    }

    fn writes(self) -> bool {
        matches!(self.way, Way::Write | Way::Relay)
    }
}

/// By any thread, since one may read the replies while another writes the requests.
static LAST_READ_NS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// How long this thread has just waited in `poll`. Its next call is what it waited for.
    static POLLED_NS: Cell<u64> = const { Cell::new(0) };
    /// When its last write began and ended.
    static WROTE: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
    static NEXT_SAMPLE_NS: Cell<u64> = const { Cell::new(0) };
}

fn clock(which: clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one timespec.
    unsafe { libc::clock_gettime(which, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

pub fn polling(real: impl FnOnce() -> c_int) -> c_int {
    let (start, ready) = (clock(CLOCK_MONOTONIC), real());
    POLLED_NS.set(if ready > 0 { clock(CLOCK_MONOTONIC) - start } else { 0 });
    ready
}

/// Returns what `real` returns: a number of bytes, or else an error.
pub fn watch(call: Call, real: impl FnOnce() -> isize) -> isize {
    let watched = keeping_errno(|| Watched::begin(call));
    let result = real();
    if let Some(watched) = watched {
        let moved = if call.way == Way::Peek { 0 } else { result.max(0) as u64 };
        keeping_errno(|| watched.finish(moved));
    }
    result
}

struct Watched<'a> {
    call: Call<'a>,
    table: &'static Table,
    end: &'static End,
    inode: Inode,
    polled: u64,
    start: u64,
    /// How many calls this one stands for, and the CPU clock, if it is in the sample.
    sample: Option<(u64, u64)>,
}

impl<'a> Watched<'a> {
    fn begin(call: Call<'a>) -> Option<Self> {
        let (table, polled) = (table::shared()?, POLLED_NS.take());
        let (start, inode) = (clock(CLOCK_MONOTONIC), identity::inode(call.fd)?);
        let end = find_end(table, call, inode)?;
        if call.writes() {
            note_turn(end, call.fd, inode, start);
            table.sent_at(end.id.get()).set(if call.way == Way::Write {
                start
            } else {
                0
            });
        }
        let sample = weight(start).map(|it| (it, clock(CLOCK_THREAD_CPUTIME_ID)));
        Some(Self { call, table, end, inode, polled, start, sample })
    }

    fn finish(self, moved: u64) {
        let Self { call, table, end, start, .. } = self;
        let cpu = self.sample.map(|(weight, before)| {
            weight * clock(CLOCK_THREAD_CPUTIME_ID).saturating_sub(before)
        });
        let stop = clock(CLOCK_MONOTONIC);
        let flow = if call.writes() { &end.writes } else { &end.reads };
        let calls = flow.calls.add(1) + 1;
        if table.tracing.get() != 0 {
            self.trace(moved, stop);
        }
        if moved == 0 {
            flow.empty.add(1);
            POLLED_NS.set(self.polled);
            return;
        }
        if self.inode.is_socket
            && end.peer.get() == 0
            && calls.is_power_of_two() | (calls < 16)
        {
            identity::describe_socket(end, call.fd, (call.addressee)());
        }
        flow.bytes.add(moved);
        flow.largest.set(flow.largest.get().max(moved));

        let inside = self.polled + stop - start;
        let (inside, busy) = match call.writes() {
            true => {
                WROTE.set((start, stop));
                (inside, true)
            }
            false => self.note_read(moved, inside, stop),
        };
        flow.inside_ns.add(inside);
        flow.cpu_ns.add(cpu.filter(|_| busy).unwrap_or(0));
        note_time(end, stop - inside, stop);
    }

    /// Returns the time to charge, and whether its CPU time went on moving bytes.
    fn note_read(&self, moved: u64, inside: u64, stop: u64) -> (u64, bool) {
        let Self { call, table, end, start, .. } = *self;
        // ANCHOR: delivery
        let sent = table.sent_at(end.peer.get()).get();
        let delivery =
            if sent == 0 { 0 } else { stop.saturating_sub(sent).min(inside) };
        end.reads.delivery_ns.add(delivery);
        // ANCHOR_END: delivery

        // On one CPU, the peer can answer before our own write has returned.
        let (began, ended) = WROTE.take();
        if (began..ended).contains(&sent) {
            end.overlap_ns.add(ended - sent);
        }
        // To ask for exactly the rest of one write is to be putting a message together.
        if sent != 0
            && (call.asked, sent) == (end.owed.get(), end.owed_since_ns.get())
            && call.asked > 0
        {
            end.assembling_ns.add(start.saturating_sub(end.last_ns.get()));
        }
        end.owed.set(call.asked.saturating_sub(moved));
        end.owed_since_ns.set(sent);
        end.last_wrote.set(0);
        LAST_READ_NS.store(stop, Relaxed);
        // A wait for the very first message is the peer's start-up, and is left out.
        let charged = if end.first_ns.get() == 0 { delivery } else { inside };
        (charged, sent < start || moved >= 4096)
    }

    fn trace(&self, moved: u64, stop: u64) {
        let events = &self.table.events;
        let event = &events[self.table.events_begun.add(1) as usize % events.len()];
        let offset =
            std::ptr::from_ref(self.end).addr() - std::ptr::from_ref(self.table).addr();
        event.end.set(offset as u64);
        // SAFETY: it has no arguments, and cannot fail.
        event.thread.set(unsafe { libc::syscall(libc::SYS_gettid) } as u64);
        event.wrote.set(self.call.writes().into());
        event.bytes.set(moved);
        event.start_ns.set(self.start);
        event.stop_ns.set(stop);
    }
}

fn find_end(table: &'static Table, call: Call, inode: Inode) -> Option<&'static End> {
    let (pid, (name, program)) = (process::pid(), process::name());
    let pipe_end = (!inode.is_socket && call.writes()).into();
    let key = hash([pid, program, inode.device, inode.number, pipe_end]);
    let Some((end, is_new)) = table.ends.find(key) else {
        table.uncounted.add(1);
        return None;
    };
    if is_new {
        end.pid.set(pid);
        end.name.set(name);
        end.inode.set(inode.number);
        match inode.is_socket {
            true => identity::describe_socket(end, call.fd, None),
            false => identity::describe_pipe(end, call.fd, inode, call.writes()),
        }
    }
    Some(end)
}

fn note_time(end: &End, start: u64, stop: u64) {
    if end.first_ns.get() == 0 {
        end.first_ns.set(start);
    }
    end.last_ns.set(stop);
    if stop > end.latest.at_ns.get() + 1_000_000 {
        let reading =
            if end.earliest.at_ns.get() == 0 { &end.earliest } else { &end.latest };
        reading.at_ns.set(stop);
        reading.cpu_ns.set(clock(libc::CLOCK_PROCESS_CPUTIME_ID));
    }
}

/// A write begins a turn if a read came before it: on this socket, or for a pipe, anywhere.
fn note_turn(end: &End, fd: c_int, inode: Inode, now: u64) {
    let first = end.first_write_ns.get() == 0;
    let after_read = match inode.is_socket {
        true => end.last_wrote.get() == 0,
        false => LAST_READ_NS.load(Relaxed) > end.last_ns.get(),
    };
    if first {
        end.first_write_ns.set(now);
    }
    if first || after_read {
        end.last_wrote.set(1);
        let turns = end.turns.add(1);
        if turns < 16 || hash([turns]).is_multiple_of(64) {
            end.probed.add(1);
            end.backlogs.add(identity::backlog(fd).into());
            end.nagle.set(identity::nagle(end, fd).into());
        }
    }
}

/// Reading the CPU clock is a system call. So a thread earns a sample every 250 µs, and
/// may save up 64. When it has none, one call in 32 stands for them all.
fn weight(now: u64) -> Option<u64> {
    const PRICE_NS: u64 = 250_000;
    let next = NEXT_SAMPLE_NS.get().max(now.saturating_sub(64 * PRICE_NS));
    if next <= now {
        NEXT_SAMPLE_NS.set(next + PRICE_NS);
        return Some(1);
    }
    hash([now]).is_multiple_of(32).then_some(32)
}
