//! The remote engine. It learns its sweep from the first message.

use anyhow::Result;
use hurdle::Sweep;
use kit::End;
use shmring::{Config, Consumer, FOREVER, Producer, Wait};
use std::io::BufReader;

/// The number of bars, and then six windows for each combination, all as `u64`.
fn sweep_from(message: &[u8]) -> Sweep {
    let words = message.as_chunks().0.iter();
    let numbers: Vec<_> = words.map(|&it| u64::from_le_bytes(it) as usize).collect();
    Sweep::new(numbers[1..].as_chunks().0.to_vec(), numbers[0])
}

pub fn over_a_socket() -> Result<()> {
    let End { input, mut output } = End::standard()?;
    let (mut input, mut piece) = (BufReader::new(input), Vec::new());
    frames::receive(&mut input, &mut piece)?;
    let mut sweep = sweep_from(&piece);
    while frames::receive(&mut input, &mut piece).is_ok() {
        frames::send(&mut output, sweep.feed(&piece))?;
    }
    Ok(())
}

pub fn over_rings() -> Result<()> {
    let (input, output) = End::standard()?.into_sockets();
    let config = Config { wait: Wait::Spin, ..Config::default() };
    let mut replies = Producer::create_portable(output, config)?;
    let mut requests = Consumer::join_portable(input, FOREVER)?;
    // SAFETY: the peer is our own program, which keeps to the ring's rules.
    unsafe { requests.trust_peer() };
    let mut sweep = sweep_from(requests.borrow(FOREVER)?.bytes);
    requests.release();
    while let Ok(piece) = requests.borrow(FOREVER) {
        replies.send(0, sweep.feed(piece.bytes), FOREVER)?;
        requests.release();
    }
    Ok(())
}
