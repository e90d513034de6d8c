//! The last step: a request and its reply share one slot.

use crate::games::check;
use crate::library::{SPINNING, words};
use anyhow::Result;
use harness::{Peer, Sample, Usage};
use kit::{End, Rally, question};
use shmring::{Caller, FOREVER, Responder};
use std::os::unix::net::UnixStream;

pub fn time(socket: UnixStream, peer: Peer, rally: Rally) -> Result<Sample> {
    let mut caller =
        Caller::create_portable(socket, SPINNING).map_err(harness::unavailable)?;
    rally.time("rtt_ns", peer, |number| {
        let request = question(number).map(u64::to_ne_bytes);
        let reply = words(caller.call(0, request.as_flattened(), FOREVER)?.bytes)?;
        check(reply.map(|word| !word), number)
    })
}

pub fn serve(rally: Rally, pauses: bool) -> Result<Usage> {
    let mut responder =
        Responder::join_portable(End::standard()?.into_sockets().0, FOREVER)?;
    rally.serve(|_| {
        let request = words(responder.receive(FOREVER)?.bytes)?;
        if pauses {
            std::hint::spin_loop();
        }
        Ok(responder
            .reply(0, request.map(|word| (!word).to_ne_bytes()).as_flattened())?)
    })
}
