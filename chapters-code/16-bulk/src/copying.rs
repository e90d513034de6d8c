//! Routes on which the kernel copies the message, from one private buffer to another.

use crate::memory::{private, read, write};
use crate::transfer::Step;
use anyhow::Result;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

// ANCHOR: stream
pub fn send_stream(bytes: usize) -> Result<Step> {
    let mut own = private(bytes)?;
    Ok(Box::new(move |end, mark| {
        write(&mut own, mark);
        Ok(end.output.write_all(&own)?) // one copy, into the kernel
    }))
}

pub fn receive_stream(bytes: usize) -> Result<Step> {
    let mut own = private(bytes)?;
    Ok(Box::new(move |end, mark| {
        end.input.read_exact(&mut own)?; // and another, out of it
        read(&own, mark)
    }))
}
// ANCHOR_END: stream

pub fn send_file(path: PathBuf, bytes: usize) -> Result<Step> {
    let mut own = private(bytes)?;
    Ok(Box::new(move |end, mark| {
        write(&mut own, mark);
        let mut options = File::options();
        options
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&path)?
            .write_all(&own)?;
        Ok(end.output.write_all(b"!")?)
    }))
}

pub fn receive_file(path: PathBuf, bytes: usize) -> Result<Step> {
    let mut own = private(bytes)?;
    Ok(Box::new(move |end, mark| {
        end.input.read_exact(&mut [0])?;
        File::open(&path)?.read_exact(&mut own)?;
        fs::remove_file(&path)?;
        read(&own, mark)
    }))
}

/// Says where the message is, for a receiver that will come and fetch it.
pub fn send_address(bytes: usize) -> Result<Step> {
    let mut own = private(bytes)?;
    Ok(Box::new(move |end, mark| {
        write(&mut own, mark);
        Ok(end.output.write_all(&own.as_ptr().addr().to_ne_bytes())?)
    }))
}
