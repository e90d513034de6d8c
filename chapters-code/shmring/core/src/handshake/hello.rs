//! The one message on the socket: six little-endian 64-bit words, and a descriptor.
//!
//! The words are the magic number, the version, the size and alignment of a slot, the
//! number of slots, the bytes in the area, and the nanoseconds to spin (all ones for ever).

use crate::layout::LINE;
use crate::{Config, Error, Result, Wait, descriptors};
use std::fs::File;
use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

const VERSION: u64 = 1;

/// What the memory is for. Each value is a magic number.
#[derive(Clone, Copy, PartialEq)]
#[repr(u64)]
pub enum Purpose {
    Ring = u64::from_le_bytes(*b"shmring\0"),
    Calls = u64::from_le_bytes(*b"shmcall\0"),
    Connection = u64::from_le_bytes(*b"shmconn\0"),
}

pub fn send(
    socket: &UnixStream,
    purpose: Purpose,
    config: &Config,
    file: &File,
) -> Result<()> {
    let spin = match config.wait {
        Wait::Spin => u64::MAX,
        Wait::SpinThenSleep(spin) => spin.as_nanos() as u64,
    };
    let shape = [LINE, config.slots, config.area_bytes].map(|it| it as u64);
    let words = [purpose as u64, VERSION, shape[0], shape[1], shape[2], spin]
        .map(u64::to_le_bytes);
    Ok(descriptors::send(socket, words.as_flattened(), &[file.as_raw_fd()])?)
}

pub fn receive(
    socket: &UnixStream,
    purpose: Purpose,
    timeout: Duration,
) -> Result<(Config, File)> {
    let (mut words, mut files, start) = ([[0; 8]; 6], Vec::new(), Instant::now());
    let mut unread = words.as_flattened_mut();
    while !unread.is_empty() {
        let left = timeout.saturating_sub(start.elapsed());
        match descriptors::receive(socket, unread, &mut files) {
            Ok(0) => return Err(Error::PeerGone),
            Ok(length) => unread = &mut unread[length..],
            Err(it)
                if matches!(it.kind(), WouldBlock | Interrupted) && !left.is_zero() =>
            {
                descriptors::sleep_on([socket.as_fd()], left)?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    let config = parse(purpose, words.map(u64::from_le_bytes))?;
    match <[File; 1]>::try_from(files) {
        Ok([file]) => Ok((config, file)),
        Err(files) => {
            Err(Error::Refused(format!("it came with {} descriptors", files.len())))
        }
    }
}

fn parse(
    purpose: Purpose,
    [magic, version, alignment, slots, area_bytes, spin]: [u64; 6],
) -> Result<Config> {
    let makers = [
        (Purpose::Ring, "a Producer, which needs a Consumer"),
        (Purpose::Calls, "a Caller, which needs a Responder"),
        (Purpose::Connection, "a Connection, which needs a Listener"),
    ];
    if let Some((_, maker)) =
        makers.iter().find(|it| it.0 as u64 == magic && it.0 != purpose)
    {
        return Err(Error::Refused(format!("it came from {maker}")));
    }
    if magic != purpose as u64 {
        let why = "its magic number is wrong, so the peer is not using shmring";
        return Err(Error::Refused(why.into()));
    }
    let ours = [("version", version, VERSION), ("alignment", alignment, LINE as u64)];
    if let Some((name, found, expected)) =
        ours.iter().find(|(_, found, expected)| found != expected)
    {
        return Err(Error::Refused(format!("its {name} is {found}, not {expected}")));
    }
    let wait = match spin {
        u64::MAX => Wait::Spin,
        nanoseconds => Wait::SpinThenSleep(Duration::from_nanos(nanoseconds)),
    };
    let [slots, area_bytes] = [slots, area_bytes].map(|it| it.try_into().unwrap_or(0));
    let config = Config { slots, area_bytes, wait };
    config.check().map(|()| config)
}
