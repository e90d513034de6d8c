//! The client in Rust, which carries out the conductor's orders.

use crate::message::{ACCOUNT, CALL, NOTED, POST, RECALL, Requests, TRACKED};
use crate::message::{cpu_ns, long_reply, shared_clock_ns, spin_until};
use crate::player::{Channel, Order, Place};
use anyhow::{Context, Result, ensure};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub struct Client<C> {
    channel: C,
    requests: Requests,
    long_reply: Vec<u8>,
    depth: usize,
    sent: u64,
}

impl<C: Channel> Client<C> {
    pub fn new(channel: C, place: &Place) -> Self {
        let (requests, long_reply) = (Requests::default(), long_reply(place.reply));
        Self { channel, requests, long_reply, depth: place.depth, sent: 0 }
    }

    #[inline(always)]
    fn send(&mut self, bytes: usize, verb: u64, work_ns: u64) -> Result<()> {
        self.sent += 1;
        self.channel.send(self.requests.make(self.sent, bytes, verb, work_ns))
    }

    #[inline(always)]
    fn call(&mut self, bytes: usize, verb: u64, work_ns: u64) -> Result<[u64; 4]> {
        self.send(bytes, verb, work_ns)?;
        self.reply_to(self.sent)
    }

    #[inline(always)]
    fn reply_to(&mut self, number: u64) -> Result<[u64; 4]> {
        let words = |reply: &[u8]| {
            let (head, rest) = reply.split_at_checked(32)?;
            let intact = match self.long_reply.get(32..) {
                Some(expected) => rest == expected,
                None => rest.is_empty(),
            };
            head.as_chunks().0.try_into().ok().filter(|_| intact)
        };
        let reply: [[u8; 8]; 4] =
            self.channel.receive(words)?.context("a bad reply")?;
        let reply = reply.map(u64::from_le_bytes);
        ensure!(reply[0] == number && reply[3] == 0, "the peer answered wrongly");
        Ok(reply)
    }

    /// Sends all that is due, up to the depth, and then waits for a reply.
    fn scheduled(
        &mut self,
        bytes: usize,
        work_ns: u64,
        gaps: &[u64],
    ) -> Result<Vec<u64>> {
        let (mut times, mut flying) = (Vec::with_capacity(gaps.len()), VecDeque::new());
        let (mut dues, first) = (gaps.iter(), self.sent + 1);
        let mut after =
            |due: Instant| dues.next().map(|&it| due + Duration::from_nanos(it));
        let mut next = after(Instant::now());
        while times.len() < gaps.len() {
            let may_go = |&due: &Instant| {
                flying.is_empty()
                    || (flying.len() < self.depth && due <= Instant::now())
            };
            if let Some(due) = next.filter(may_go) {
                spin_until(due);
                self.send(bytes, CALL, work_ns)?;
                flying.push_back(due);
                next = after(due);
            } else if let Some(due) = flying.pop_front() {
                self.reply_to(first + times.len() as u64)?;
                times.push(due.elapsed().as_nanos() as u64);
            }
        }
        Ok(times)
    }

    fn one_way(
        &mut self,
        bytes: usize,
        work_ns: u64,
        gaps: &[u64],
    ) -> Result<Vec<u64>> {
        let (mut due, mut dues) = (shared_clock_ns()?, Vec::with_capacity(gaps.len()));
        for gap in gaps {
            due += gap;
            while shared_clock_ns()? < due {}
            self.send(bytes, NOTED, work_ns)?;
            dues.push(due);
        }
        dues.iter().map(|due| Ok(self.call(32, RECALL, 0)?[2] - due)).collect()
    }

    pub fn carry_out(&mut self, order: Order) -> Result<Vec<u64>> {
        let start = Instant::now();
        match order {
            // A short message is usually a structure, whose size the compiler knows.
            Order::Calls { bytes: 32, count } => {
                for _ in 0..count {
                    self.call(32, CALL, 0)?;
                }
            }
            Order::Calls { bytes, count } => {
                for _ in 0..count {
                    self.call(bytes, CALL, 0)?;
                }
            }
            Order::Posts { bytes, count, work_ns, confirmed } => {
                for _ in 0..count - u64::from(confirmed) {
                    self.send(bytes, POST, work_ns)?;
                }
                if confirmed {
                    self.call(bytes, CALL, work_ns)?;
                }
            }
            Order::Tracked { bytes, count } => {
                (0..count).try_for_each(|_| self.send(bytes, TRACKED, 0))?
            }
            Order::Timed { bytes, gaps_ns } => {
                // ANCHOR: timed
                let mut times = Vec::with_capacity(gaps_ns.len());
                for gap in gaps_ns {
                    let due = Instant::now() + Duration::from_nanos(gap);
                    if gap > 0 {
                        spin_until(due);
                    }
                    self.call(bytes, CALL, 0)?;
                    times.push(due.elapsed().as_nanos() as u64);
                }
                // ANCHOR_END: timed
                return Ok(times);
            }
            Order::Scheduled { bytes, work_ns, gaps_ns } => {
                return self.scheduled(bytes, work_ns, &gaps_ns);
            }
            Order::OneWay { bytes, work_ns, gaps_ns } => {
                return self.one_way(bytes, work_ns, &gaps_ns);
            }
            Order::Account => {
                let [_, received, theirs, _] = self.call(32, ACCOUNT, 0)?;
                return Ok(vec![self.sent, received, cpu_ns()?, theirs]);
            }
            Order::Respawn => {}
        }
        Ok(vec![start.elapsed().as_nanos() as u64])
    }
}
