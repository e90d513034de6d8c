//! Chapter 16's pool of shared buffers, as a candidate. `pool.py` is the same in Python.
//!
//! Each direction has a file of buffers, used in turn, and a socket. The sender writes a
//! length to say that the next is full, and the receiver writes a byte to give it back.

use crate::channels::bind;
use crate::player::{Channel, Place};
use anyhow::Result;
use memmap2::MmapMut;
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;

struct Buffers {
    socket: UnixStream,
    memory: MmapMut,
    each: usize,
    used: usize,
}

impl Buffers {
    fn open(place: &Place, socket: UnixStream, replies: bool) -> Result<Self> {
        let each = if replies { place.reply } else { place.largest };
        let path = format!("/dev/shm/{}-{}", place.prefix, u8::from(replies));
        let file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .mode(0o600)
            .open(path)?;
        file.set_len((each * ((1 << 20) / each).clamp(2, 128)) as u64)?;
        // SAFETY: only our peer shares the file, and a buffer has one owner at a time.
        let memory = unsafe { MmapMut::map_mut(&file)? };
        Ok(Self { socket, memory, each, used: 0 })
    }

    fn next(&mut self, length: usize) -> &mut [u8] {
        let start = self.used * self.each % self.memory.len();
        self.used += 1;
        &mut self.memory[start..start + length]
    }
}

pub struct Pool {
    out: Buffers,
    back: Buffers,
}

impl Pool {
    fn new(place: &Place, out: UnixStream, back: UnixStream) -> Result<Self> {
        let out = Buffers::open(place, out, place.serves)?;
        Ok(Self { out, back: Buffers::open(place, back, !place.serves)? })
    }
}

impl Channel for Pool {
    fn listen(place: &Place, ready: impl FnOnce()) -> Result<Self> {
        let listener = bind(place)?;
        ready();
        let requests = listener.accept()?.0;
        Self::new(place, listener.accept()?.0, requests)
    }

    fn connect(place: &Place) -> Result<Self> {
        let connect = || UnixStream::connect(place.folder.join("socket"));
        Self::new(place, connect()?, connect()?)
    }

    fn send(&mut self, message: &[u8]) -> Result<()> {
        if self.out.used * self.out.each >= self.out.memory.len() {
            self.out.socket.read_exact(&mut [0])?;
        }
        self.out.next(message.len()).copy_from_slice(message);
        Ok(self.out.socket.write_all(&(message.len() as u32).to_le_bytes())?)
    }

    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        // The last buffer goes back now, while the other side is busy.
        if self.back.used > 0 {
            self.back.socket.write_all(&[0])?;
        }
        let mut length = [0; 4];
        self.back.socket.read_exact(&mut length)?;
        Ok(read(self.back.next(u32::from_le_bytes(length) as usize)))
    }
}
