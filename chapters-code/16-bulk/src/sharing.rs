//! Routes on which both processes map the message, and the link only says when.

use crate::memory::{private, read, shared, write};
use crate::transfer::{Load, Step};
use anyhow::{Result, bail};
use memmap2::MmapMut;
use nix::sys::socket::{
    ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg,
};
use std::fs::File;
use std::io::{IoSlice, IoSliceMut, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

// ANCHOR: fresh
pub fn send_fresh(bytes: usize) -> Step {
    Box::new(move |end, mark| {
        let file = kit::memory_file(bytes)?; // memfd_create and ftruncate
        write(&mut shared(&file, bytes)?, mark); // mmap, write, munmap
        let rights = [ControlMessage::ScmRights(&[file.as_raw_fd()])];
        let (socket, byte) = (end.output.as_raw_fd(), [IoSlice::new(b"!")]);
        sendmsg::<()>(socket, &byte, &rights, MsgFlags::empty(), None)?;
        Ok(())
    })
}

pub fn receive_fresh(bytes: usize) -> Step {
    Box::new(move |end, mark| {
        let file = receive_descriptor(&end.input)?;
        read(&shared(&file, bytes)?, mark) // mmap, read, munmap, close
    })
}
// ANCHOR_END: fresh

fn receive_descriptor(socket: &File) -> Result<File> {
    let (mut byte, mut room) = ([0], nix::cmsg_space!(RawFd));
    let mut parts = [IoSliceMut::new(&mut byte)];
    let flags = MsgFlags::empty();
    let got = recvmsg::<()>(socket.as_raw_fd(), &mut parts, Some(&mut room), flags)?;
    let Some(ControlMessageOwned::ScmRights(sent)) = got.cmsgs()?.next() else {
        bail!("the peer sent no descriptor");
    };
    // SAFETY: the kernel has just made this descriptor for us, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(sent[0]) })
}

// ANCHOR: pool
/// A buffer for each message that can be in flight. It is mapped once, and kept.
struct Pool(MmapMut, Load);

impl Pool {
    fn map(file: File, load: Load) -> Result<Self> {
        Ok(Self(shared(&file, load.in_flight * load.bytes)?, load))
    }

    fn buffer(&mut self, mark: u8) -> &mut [u8] {
        let Load { bytes, in_flight, .. } = self.1;
        &mut self.0[usize::from(mark) % in_flight * bytes..][..bytes]
    }
}

pub fn send_in_place(file: File, load: Load) -> Result<Step> {
    let mut pool = Pool::map(file, load)?;
    Ok(Box::new(move |end, mark| {
        write(pool.buffer(mark), mark);
        Ok(end.output.write_all(b"!")?)
    }))
}

pub fn receive_pooled(file: File, load: Load) -> Result<Step> {
    let mut pool = Pool::map(file, load)?;
    Ok(Box::new(move |end, mark| {
        end.input.read_exact(&mut [0])?;
        read(pool.buffer(mark), mark)
    }))
}
// ANCHOR_END: pool

pub fn send_copied(file: File, load: Load) -> Result<Step> {
    let (mut pool, mut own) = (Pool::map(file, load)?, private(load.bytes)?);
    Ok(Box::new(move |end, mark| {
        write(&mut own, mark);
        pool.buffer(mark).copy_from_slice(&own);
        Ok(end.output.write_all(b"!")?)
    }))
}
