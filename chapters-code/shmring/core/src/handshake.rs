//! Setting a ring up. This is the only part that talks through the kernel.

pub mod backing;
pub mod hello;
mod posix;
mod watcher;

use crate::call::Turns;
use crate::link::{Farewell, Link};
use crate::memory::Memory;
use crate::{Caller, Config, Consumer, Error, Producer, Responder, Result};
use backing::Backing;
use hello::Purpose;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::socket::{SockType, getsockopt, sockopt};
use std::os::unix::net::UnixStream;
use std::time::Duration;

impl Producer {
    /// Makes a ring in a sealed memfd, and offers it over `socket` without waiting for an
    /// answer. The ring keeps the socket. This needs Linux.
    pub fn create(socket: UnixStream, config: Config) -> Result<Self> {
        create(socket, config, Backing::Sealed)
    }

    /// The same wherever there are memfds. Where there are none, as on macOS, or they are
    /// forbidden, it uses unlinked POSIX shared memory. That has no seal, so use this only
    /// with a peer that you trust not to shorten it.
    pub fn create_portable(socket: UnixStream, config: Config) -> Result<Self> {
        create(socket, config, Backing::best())
    }

    /// Makes a ring in a nameless temporary file, on any Unix. That cannot be sealed, so
    /// either end could crash the other by shortening it.
    pub fn create_unsealed(socket: UnixStream, config: Config) -> Result<Self> {
        create(socket, config, Backing::Unsealed)
    }
}

impl Consumer {
    /// Accepts a ring offered over `socket`, if it is sealed and well formed.
    pub fn join(socket: UnixStream, timeout: Duration) -> Result<Self> {
        join(socket, timeout, Backing::Sealed)
    }

    /// The same, but it insists on the seal only if this process could have made one: see
    /// [`Producer::create_portable`].
    pub fn join_portable(socket: UnixStream, timeout: Duration) -> Result<Self> {
        join(socket, timeout, Backing::best())
    }

    /// Never insists on the seal: see [`Producer::create_unsealed`].
    pub fn join_unsealed(socket: UnixStream, timeout: Duration) -> Result<Self> {
        join(socket, timeout, Backing::Unsealed)
    }
}

impl Caller {
    /// As [`Producer::create`]. A call needs only one slot, so `config.slots` is ignored.
    pub fn create(socket: UnixStream, config: Config) -> Result<Self> {
        offer_calls(socket, config, Backing::Sealed)
    }

    /// As [`Producer::create_portable`].
    pub fn create_portable(socket: UnixStream, config: Config) -> Result<Self> {
        offer_calls(socket, config, Backing::best())
    }
}

impl Responder {
    /// As [`Consumer::join`].
    pub fn join(socket: UnixStream, timeout: Duration) -> Result<Self> {
        accept(socket, Purpose::Calls, timeout, Backing::Sealed, Turns::new).map(Self)
    }

    /// As [`Consumer::join_portable`].
    pub fn join_portable(socket: UnixStream, timeout: Duration) -> Result<Self> {
        accept(socket, Purpose::Calls, timeout, Backing::best(), Turns::new).map(Self)
    }
}

fn create(socket: UnixStream, config: Config, backing: Backing) -> Result<Producer> {
    offer(socket, Purpose::Ring, config, backing, Producer::new)
}

fn join(socket: UnixStream, timeout: Duration, backing: Backing) -> Result<Consumer> {
    accept(socket, Purpose::Ring, timeout, backing, Consumer::new)
}

fn offer_calls(socket: UnixStream, config: Config, backing: Backing) -> Result<Caller> {
    offer(socket, Purpose::Calls, Config { slots: 2, ..config }, backing, Turns::new)
        .map(Caller)
}

fn offer<End>(
    socket: UnixStream,
    purpose: Purpose,
    config: Config,
    backing: Backing,
    end: fn(Link, Farewell) -> End,
) -> Result<End> {
    config.check()?;
    take_over(&socket)?;
    let file = backing.create(Memory::size(&config))?;
    let link = Link::new(Memory::map(&file, config)?);
    hello::send(&socket, purpose, &config, &file)?;
    Ok(end(link.clone(), watcher::watch(socket, link)?))
}

fn accept<End>(
    socket: UnixStream,
    purpose: Purpose,
    timeout: Duration,
    backing: Backing,
    end: fn(Link, Farewell) -> End,
) -> Result<End> {
    take_over(&socket)?;
    let (config, file) = hello::receive(&socket, purpose, timeout)?;
    backing.check(&file, Memory::size(&config))?;
    let link = Link::new(Memory::map(&file, config)?);
    Ok(end(link.clone(), watcher::watch(socket, link)?))
}

/// Other languages can hand us any descriptor. A datagram socket has no end of file, and
/// one that survived an exec would hide our death.
pub fn take_over(socket: &UnixStream) -> Result<()> {
    let stream = getsockopt(socket, sockopt::SockType) == Ok(SockType::Stream);
    if !stream || socket.local_addr().is_err() {
        return Err(Error::Refused("it needs a Unix stream socket".into()));
    }
    fcntl(socket, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))
        .map_err(std::io::Error::from)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FOREVER;

    fn offered_in_a_posix_segment() -> (Producer, UnixStream) {
        let (here, there) = UnixStream::pair().unwrap();
        (create(here, Config::default(), Backing::Posix).unwrap(), there)
    }

    #[test]
    fn a_posix_segment_can_be_joined_after_its_producer_has_gone() {
        let (mut producer, there) = offered_in_a_posix_segment();
        let longest = vec![7; Config::default().largest_message()];
        producer.send(1, &longest, FOREVER).unwrap();
        drop(producer);
        let mut consumer = join(there, FOREVER, Backing::Posix).unwrap();
        assert_eq!(consumer.borrow(FOREVER).unwrap().bytes, longest);
        consumer.release();
        assert!(matches!(consumer.borrow(FOREVER), Err(Error::PeerGone)));
    }

    #[test]
    fn a_plain_join_refuses_a_posix_segment() {
        let (_producer, there) = offered_in_a_posix_segment();
        assert!(matches!(Consumer::join(there, FOREVER), Err(Error::Refused(_))));
    }

    #[test]
    fn the_callers_socket_options_are_not_taken_for_a_death() {
        let (_producer, there) = offered_in_a_posix_segment();
        there.set_read_timeout(Some(Duration::from_millis(1))).unwrap();
        there.set_nonblocking(true).unwrap();
        let mut consumer = join(there, FOREVER, Backing::Posix).unwrap();
        let outcome = consumer.borrow(Duration::from_millis(100));
        assert!(matches!(outcome, Err(Error::TimedOut)));
    }
}
