//! Ten ways for a message to cross, and what each needs before the first one does.

use crate::transfer::{Load, Step};
use crate::{copying, sharing};
use anyhow::Result;
use harness::{Inherited, Launch};
use kit::Link;
use kit::sockets::{TCP_NODELAY, UNIX_STREAM};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Pipe,
    BigPipe,
    Unix,
    Tcp,
    Vmsplice,
    Readv,
    File,
    Fresh,
    Copied,
    InPlace,
}

pub const ROUTES: [(&str, Route); 10] = [
    ("pipe", Route::Pipe),
    ("big_pipe", Route::BigPipe),
    ("unix", Route::Unix),
    ("tcp", Route::Tcp),
    ("vmsplice", Route::Vmsplice),
    ("readv", Route::Readv),
    ("file", Route::File),
    ("fresh", Route::Fresh),
    ("pool.copied", Route::Copied),
    ("pool.in_place", Route::InPlace),
];

/// What both processes need to know, besides their link.
#[derive(Deserialize, Serialize)]
pub enum Wiring {
    Stream,
    Vmsplice,
    Readv,
    File(PathBuf),
    Fresh,
    Copied(Inherited),
    InPlace(Inherited),
}

impl Route {
    pub fn connect(self, launch: &Launch, load: Load) -> Result<(Link, Wiring)> {
        let pool = || Inherited::new(kit::memory_file(load.in_flight * load.bytes)?);
        let link = match self {
            Self::Pipe => Link::pipes()?,
            Self::BigPipe | Self::Vmsplice => linux::enlarged_pipes()?,
            Self::Tcp => TCP_NODELAY.connect()?,
            _ => UNIX_STREAM.connect()?,
        };
        let wiring = match self {
            Self::Pipe | Self::BigPipe | Self::Unix | Self::Tcp => Wiring::Stream,
            Self::Vmsplice => linux::try_vmsplice().map(|()| Wiring::Vmsplice)?,
            Self::Readv => Wiring::Readv,
            Self::File => {
                Wiring::File(format!("/dev/shm{}", launch.private_name()?).into())
            }
            Self::Fresh => Wiring::Fresh,
            Self::Copied => Wiring::Copied(pool()?),
            Self::InPlace => Wiring::InPlace(pool()?),
        };
        Ok((link, wiring))
    }
}

impl Wiring {
    pub fn sender(self, load: Load) -> Result<Step> {
        let bytes = load.bytes;
        match self {
            Self::Stream => copying::send_stream(bytes),
            Self::Vmsplice => linux::send_by_vmsplice(bytes),
            Self::Readv => copying::send_address(bytes),
            Self::File(path) => copying::send_file(path, bytes),
            Self::Fresh => Ok(sharing::send_fresh(bytes)),
            Self::Copied(pool) => sharing::send_copied(pool.open()?, load),
            Self::InPlace(pool) => sharing::send_in_place(pool.open()?, load),
        }
    }

    pub fn receiver(self, load: Load, sender: u32) -> Result<Step> {
        let bytes = load.bytes;
        match self {
            Self::Stream | Self::Vmsplice => copying::receive_stream(bytes),
            Self::Readv => linux::receive_by_readv(sender, bytes),
            Self::File(path) => copying::receive_file(path, bytes),
            Self::Fresh => Ok(sharing::receive_fresh(bytes)),
            Self::Copied(pool) | Self::InPlace(pool) => {
                sharing::receive_pooled(pool.open()?, load)
            }
        }
    }
}

#[cfg(target_os = "linux")]
use crate::linux;

#[cfg(not(target_os = "linux"))]
mod linux {
    use super::*;

    fn absent<T>() -> Result<T> {
        Err(harness::unavailable("it needs Linux"))
    }

    pub fn enlarged_pipes() -> Result<Link> {
        absent()
    }

    pub fn try_vmsplice() -> Result<()> {
        absent()
    }

    pub fn send_by_vmsplice(_: usize) -> Result<Step> {
        absent()
    }

    pub fn receive_by_readv(_: u32, _: usize) -> Result<Step> {
        absent()
    }
}
