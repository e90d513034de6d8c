//! The finished library, as a two-way channel of 32-byte messages.

use anyhow::{Result, ensure};
use kit::{Channel, End, Message};
use shmring::{Config, Consumer, FOREVER, Producer, Wait};
use std::os::unix::net::UnixStream;

pub const SPINNING: Config = Config { slots: 4096, area_bytes: 128, wait: Wait::Spin };

pub struct Duplex {
    pub producer: Producer,
    pub consumer: Consumer,
}

impl Duplex {
    pub fn open(out: UnixStream, back: UnixStream, config: Config) -> Result<Self> {
        let mut producer =
            Producer::create_portable(out, config).map_err(harness::unavailable)?;
        let mut consumer = Consumer::join_portable(back, FOREVER)?;
        // SAFETY: the peer is our own program, which keeps to the ring's rules.
        unsafe { (producer.trust_peer(), consumer.trust_peer()) };
        Ok(Self { producer, consumer })
    }

    /// The peer's side, whose sockets are its standard output and input.
    pub fn standard(config: Config) -> Result<Self> {
        let (back, out) = End::standard()?.into_sockets();
        Self::open(out, back, config)
    }

    #[inline(always)]
    pub fn commit(&mut self, message: &Message) -> Result<()> {
        let room = self.producer.reserve(size_of::<Message>(), FOREVER)?;
        for (place, word) in room.as_chunks_mut().0.iter_mut().zip(message) {
            *place = word.to_ne_bytes();
        }
        self.producer.commit(0);
        Ok(())
    }
}

impl Channel for Duplex {
    #[inline(always)]
    fn send(&mut self, message: &Message) -> Result<()> {
        self.commit(message)?;
        self.producer.publish();
        Ok(())
    }

    #[inline(always)]
    fn receive(&mut self) -> Result<Message> {
        let message = words(self.consumer.borrow(FOREVER)?.bytes)?;
        self.consumer.release();
        Ok(message)
    }
}

#[inline(always)]
pub fn words(bytes: &[u8]) -> Result<Message> {
    ensure!(bytes.len() == size_of::<Message>(), "the peer sent the wrong length");
    Ok(std::array::from_fn(|i| u64::from_ne_bytes(bytes.as_chunks().0[i])))
}
