//! The same engine with each thread of the crew made a process, joined by chapter 7's rings.

use crate::candidates::{Rx, Tx, multiplex};
use crate::crew::{self, ROLES};
use crate::orchestrator::Orchestrator;
use crate::tally::Tally;
use crate::{Gate, Order, Plan, STRATEGIES};
use anyhow::Result;
use harness::{Inherited, Launch, Peer, Sample};
use kit::Shared;
use serde::{Deserialize, Serialize};
use shmring::{Config, Consumer, Error, FOREVER, Producer, Wait};
use std::os::unix::net::UnixStream;
use std::time::Duration;

#[derive(Deserialize, Serialize)]
pub struct Brief {
    /// Each role's number, and the sockets for its rings out and back.
    posts: Vec<(usize, Inherited, Inherited)>,
    plan: Plan,
    cpu: Option<usize>,
    gate: Shared<Gate>,
    parties: usize,
}

fn sender(socket: UnixStream, plan: Plan) -> Result<Tx> {
    let slots = plan.capacity;
    let config = Config { slots, area_bytes: 128 * slots, wait: Wait::Spin };
    let mut ring = Producer::create_portable(socket, config)?;
    Ok(Box::new(move |order: &Order| {
        match ring.send(0, &order.to_bytes(), Duration::ZERO) {
            Ok(()) => true,
            Err(Error::TimedOut) => false,
            Err(error) => harness::abandon(error.into()),
        }
    }))
}

fn receiver(socket: UnixStream) -> Result<Rx> {
    let mut ring = Consumer::join_portable(socket, FOREVER)?;
    // SAFETY: the peer is our own program, which keeps to the ring's rules.
    unsafe { ring.trust_peer() };
    let mut pop = move || -> Result<Option<Order>> {
        if !ring.has_message() {
            return Ok(None);
        }
        let order = Order::from_bytes(ring.borrow(FOREVER)?.bytes.try_into()?);
        ring.release();
        Ok(Some(order))
    };
    Ok(Box::new(move || pop().unwrap_or_else(|error| harness::abandon(error))))
}

/// A peer's whole part.
pub fn serve(Brief { posts, plan, cpu, gate, parties }: Brief) -> Result<Tally> {
    harness::pin(cpu)?;
    let open = |(id, out, back): (usize, Inherited, Inherited)| {
        Ok((id, sender(out.open()?, plan)?, receiver(back.open()?)?))
    };
    let posts = posts.into_iter().map(open).collect::<Result<_>>()?;
    crew::work(posts, plan, gate.map()?, parties)
}

pub fn in_processes(
    launch: &Launch,
    plan: Plan,
    cpus: &[Option<usize>],
) -> Result<Sample> {
    let (mut posts, mut returns, mut offers) = (Vec::new(), Vec::new(), Vec::new());
    for id in 0..ROLES {
        let ((out, offer), (ours, back)) = (UnixStream::pair()?, UnixStream::pair()?);
        posts.push((id, Inherited::new(out)?, Inherited::new(back)?));
        returns.push(sender(ours, plan)?);
        offers.push(offer);
    }
    let (gate, parties, mut peers) =
        (Shared::create_portable()?, cpus.len() + 1, Vec::new());
    for (posts, &cpu) in crew::deal(posts, cpus.len()).into_iter().zip(cpus) {
        let brief = Brief { posts, plan, cpu, gate, parties };
        peers.push(Peer::without_stdio(launch, &brief)?);
    }
    let mut rings = offers.into_iter().map(receiver).collect::<Result<Vec<_>>>()?;
    let mut orchestrator = Orchestrator {
        completions: multiplex(rings.split_off(STRATEGIES)),
        submits: multiplex(rings),
        inboxes: returns.split_off(STRATEGIES),
        returns,
    };
    let shift = orchestrator.run(plan, gate.map()?.pass(parties))?;
    let tallies = peers.into_iter().map(Peer::finish).collect::<Result<_>>()?;
    Ok(Tally::sample(tallies, shift, plan))
}
