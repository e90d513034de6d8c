//! Linux's larger pipes, and its two ways to cross with one copy.

use crate::memory::{private, read, write};
use crate::transfer::Step;
use anyhow::{Result, ensure};
use harness::unavailable;
use kit::Link;
use nix::fcntl::{FcntlArg, SpliceFFlags, fcntl, vmsplice};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;
use std::io::{IoSlice, IoSliceMut, Read};

/// The most that Linux grants without privileges, unless it has been told otherwise.
const PIPE_BYTES: i32 = 1 << 20;

pub fn enlarged_pipes() -> Result<Link> {
    let link = Link::pipes()?;
    fcntl(&link.ours.input, FcntlArg::F_SETPIPE_SZ(PIPE_BYTES))
        .map_err(|why| unavailable(format!("a 1 MiB pipe is refused here: {why}")))?;
    Ok(link)
}

/// Containers may forbid it. Only the launch can turn that into a skip, so it tries first.
pub fn try_vmsplice() -> Result<()> {
    let (_reader, writer) = std::io::pipe()?;
    let tried = vmsplice(&writer, &[IoSlice::new(b"!")], SpliceFFlags::empty());
    tried
        .map(drop)
        .map_err(|why| unavailable(format!("vmsplice is refused here: {why}")))
}

// ANCHOR: one_copy
pub fn send_by_vmsplice(bytes: usize) -> Result<Step> {
    let mut own = private(bytes)?;
    Ok(Box::new(move |end, mark| {
        write(&mut own, mark); // safe only because the last message has been read
        let mut rest = &own[..];
        while !rest.is_empty() {
            let lent =
                vmsplice(&end.output, &[IoSlice::new(rest)], SpliceFFlags::empty())?;
            rest = &rest[lent..];
        }
        Ok(())
    }))
}

pub fn receive_by_readv(sender: u32, bytes: usize) -> Result<Step> {
    let (mut own, sender) = (private(bytes)?, Pid::from_raw(sender as i32));
    Ok(Box::new(move |end, mark| {
        let mut address = [0; size_of::<usize>()];
        end.input.read_exact(&mut address)?;
        let theirs = RemoteIoVec { base: usize::from_ne_bytes(address), len: bytes };
        let copied =
            process_vm_readv(sender, &mut [IoSliceMut::new(&mut own)], &[theirs])
                .map_err(|why| {
                    unavailable(format!("process_vm_readv is refused here: {why}"))
                })?;
        ensure!(copied == bytes, "only {copied} bytes were copied");
        read(&own, mark)
    }))
}
// ANCHOR_END: one_copy
