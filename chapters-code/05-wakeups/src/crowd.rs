//! A server that watches many clients, of which one at a time has something to say.

use crate::bells::{Bell, Eventfds};
use anyhow::{Context, Result};
use harness::Inherited;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};
use std::os::fd::AsFd;

/// The clients take turns. One process plays them all, and hears every reply.
pub struct Crowd {
    clients: &'static [Inherited],
    reply: Inherited,
    turn: usize,
}

impl Crowd {
    pub fn open(
        side: usize,
        clients: Vec<Inherited>,
        reply: Inherited,
        epoll: bool,
    ) -> Result<Box<dyn Bell>> {
        let clients = &*clients.leak();
        if side == 0 {
            return Ok(Box::new(Self { clients, reply, turn: 0 }));
        }
        let watch = if epoll {
            let epoll = Epoll::new(EpollCreateFlags::empty())?;
            for (number, client) in (0..).zip(clients) {
                epoll.add(client, EpollEvent::new(EpollFlags::EPOLLIN, number))?;
            }
            Watch::Epoll(epoll)
        } else {
            let readable =
                |it: &'static Inherited| PollFd::new(it.as_fd(), PollFlags::POLLIN);
            Watch::Poll(clients.iter().map(readable).collect())
        };
        Ok(Box::new(Server { watch, clients, reply }))
    }

    fn speaker(&self) -> Eventfds {
        Eventfds { mine: self.reply, theirs: self.clients[self.turn] }
    }
}

impl Bell for Crowd {
    fn ring(&mut self) -> Result<()> {
        self.turn = (self.turn + 1) % self.clients.len();
        self.speaker().ring()
    }

    fn wait(&mut self) -> Result<()> {
        self.speaker().wait()
    }
}

enum Watch {
    Poll(Vec<PollFd<'static>>),
    Epoll(Epoll),
}

struct Server {
    watch: Watch,
    clients: &'static [Inherited],
    reply: Inherited,
}

impl Bell for Server {
    fn ring(&mut self) -> Result<()> {
        Eventfds { mine: self.reply, theirs: self.reply }.ring()
    }

    fn wait(&mut self) -> Result<()> {
        // ANCHOR: watch
        let ready = match &mut self.watch {
            Watch::Poll(everyone) => {
                poll(everyone, PollTimeout::NONE)?;
                everyone.iter().position(|it| it.any() == Some(true))
            }
            Watch::Epoll(epoll) => {
                let mut event = [EpollEvent::empty()];
                epoll.wait(&mut event, PollTimeout::NONE)?;
                Some(event[0].data() as usize)
            }
        };
        // ANCHOR_END: watch
        let client = self.clients[ready.context("woken with no client ready")?];
        Eventfds { mine: client, theirs: self.reply }.wait()
    }
}
