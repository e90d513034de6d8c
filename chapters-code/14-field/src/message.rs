//! The workload's messages. `messages.py` makes the same bytes.

use anyhow::{Result, ensure};
use nix::time::ClockId;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A request begins with its number and one of these, with any work in the upper bits.
pub const POST: u64 = 0;
pub const CALL: u64 = 1;
pub const ACCOUNT: u64 = 2;
/// A post for which the server prints one byte, so that the conductor can count arrivals.
pub const TRACKED: u64 = 3;
/// A post for which the server notes when it finished, and a call for the oldest note.
pub const NOTED: u64 = 4;
pub const RECALL: u64 = 5;
const HEADER: usize = 16;

/// The request's number, how many have been received, a time if asked, and a zero.
pub type Reply = [[u8; 8]; 4];

pub fn pattern(bytes: usize, turn: usize) -> Vec<u8> {
    let period: Vec<_> = (0..251).map(|i| ((i + 85 * turn) % 251) as u8).collect();
    let mut body = period.repeat(bytes / 251 + 1);
    body.truncate(bytes);
    body
}

/// What a long reply is made from. It is empty if replies are not long.
pub fn long_reply(bytes: usize) -> Vec<u8> {
    pattern(if bytes > size_of::<Reply>() { bytes } else { 0 }, 0)
}

/// Three bodies are used in turn, so that what was left in a buffer is never right.
#[derive(Default)]
pub struct Requests([Vec<u8>; 3]);

impl Requests {
    #[inline(always)]
    fn body(&mut self, number: u64, bytes: usize) -> &mut [u8] {
        let turn = (number % 3) as usize;
        if self.0[turn].len() != bytes {
            self.0[turn] = pattern(bytes, turn);
        }
        &mut self.0[turn]
    }

    #[inline(always)]
    pub fn make(
        &mut self,
        number: u64,
        bytes: usize,
        verb: u64,
        work_ns: u64,
    ) -> &[u8] {
        let request = self.body(number, bytes);
        request[..8].copy_from_slice(&number.to_le_bytes());
        request[8..HEADER].copy_from_slice(&(work_ns << 3 | verb).to_le_bytes());
        request
    }
}

#[derive(Default)]
pub struct Server {
    expected: Requests,
    last: u64,
    received: u64,
    notes: VecDeque<u64>,
    long_reply: Vec<u8>,
}

impl Server {
    pub fn new(reply_bytes: usize) -> Self {
        Self { long_reply: long_reply(reply_bytes), ..Self::default() }
    }

    /// Gives `send` the reply, at its full length.
    #[inline(always)]
    pub fn deliver<T>(&mut self, reply: Reply, send: impl FnOnce(&[u8]) -> T) -> T {
        let head = reply.as_flattened();
        if self.long_reply.is_empty() {
            return send(head);
        }
        self.long_reply[..head.len()].copy_from_slice(head);
        send(&self.long_reply)
    }

    // ANCHOR: answer
    /// Reads every byte of a request, does its work, and replies unless it was a post.
    #[inline(always)]
    pub fn answer(&mut self, request: &[u8]) -> Result<Option<Reply>> {
        ensure!(request.len() >= HEADER, "a request was cut short");
        let [number, order] =
            [0, 1].map(|i| u64::from_le_bytes(request.as_chunks().0[i]));
        let intact =
            request[HEADER..] == self.expected.body(number, request.len())[HEADER..];
        ensure!(
            intact && number > self.last,
            "request {number} is damaged or repeated"
        );
        (self.last, self.received) = (number, self.received + 1);

        let (verb, work) = (order & 7, Duration::from_nanos(order >> 3));
        if !work.is_zero() {
            spin_until(Instant::now() + work);
        }
        let reply = |time| Some([number, self.received, time, 0].map(u64::to_le_bytes));
        Ok(match verb {
            CALL => reply(0),
            POST => None,
            ACCOUNT => reply(cpu_ns()?),
            RECALL => reply(self.notes.pop_front().unwrap_or(0)),
            NOTED => {
                self.notes.push_back(shared_clock_ns()?);
                None
            }
            _ => receipt(),
        })
    }
    // ANCHOR_END: answer
}

#[cold]
fn receipt() -> Option<Reply> {
    println!();
    None
}

pub fn spin_until(time: Instant) {
    while Instant::now() < time {}
}

/// Unlike an `Instant`, this can be compared with another process's.
pub fn shared_clock_ns() -> Result<u64> {
    Ok(Duration::from(ClockId::CLOCK_MONOTONIC.now()?).as_nanos() as u64)
}

pub fn cpu_ns() -> Result<u64> {
    Ok(Duration::from(ClockId::CLOCK_PROCESS_CPUTIME_ID.now()?).as_nanos() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_stale_or_repeated_request_is_caught() {
        let (mut requests, mut server) = (Requests::default(), Server::default());
        let first = requests.make(1, 4096, CALL, 0).to_vec();
        assert!(server.answer(&first).unwrap().is_some());
        assert!(server.answer(&first).is_err());

        let mut stale = first.clone();
        stale[0] = 2;
        assert!(server.answer(&stale).is_err());

        let mut second = requests.make(2, 4096, POST, 0).to_vec();
        second[4095] ^= 1;
        assert!(server.answer(&second).is_err());
        second[4095] ^= 1;
        assert!(server.answer(&second).unwrap().is_none());
    }
}
