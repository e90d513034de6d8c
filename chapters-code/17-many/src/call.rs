//! The call that every client here makes: 32 bytes go out, and come back inverted.

use anyhow::{Result, ensure};
use std::io::{Read, Write};

pub const BYTES: usize = 32;
pub type Call = [u8; BYTES];

pub fn request(number: usize) -> Call {
    bytemuck::cast(kit::question(number as u64))
}

pub fn answer(requests: &mut [u8]) {
    requests.iter_mut().for_each(|byte| *byte = !*byte);
}

pub fn check(reply: &Call, number: usize) -> Result<()> {
    ensure!(reply.map(|byte| !byte) == request(number), "reply {number} is wrong");
    Ok(())
}

// ANCHOR: serve
/// Answers as much as one read brings, with one write. False if the client has gone.
pub fn serve_once(mut client: impl Read + Write, room: &mut [u8]) -> Result<bool> {
    let arrived = client.read(room)?;
    answer(&mut room[..arrived]);
    client.write_all(&room[..arrived])?;
    Ok(arrived > 0)
}
// ANCHOR_END: serve
