//! Many threads wait for one connection. How many wake up?

use super::{Accounts, epoll_wait, listen, servers};
use crate::Role;
use anyhow::Result;
use harness::{Launch, Peer, Sample};
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags};
use std::io::{Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Stdio;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

pub fn count_wake_ups(launch: &Launch, exclusive: bool) -> Result<Sample> {
    let (path, listener) = listen(launch)?;
    let role = Role::Accept { workers: launch.settings.get("workers"), exclusive };
    let peer = Peer::start(launch, &role, listener, Stdio::null())?;
    let connect = || -> Result<()> {
        UnixStream::connect(&path)?.read_exact(&mut [0])?;
        thread::sleep(Duration::from_micros(500)); // a quiet server is where herds form
        Ok(())
    };
    connect()?;
    let (before, count) =
        (Accounts::of(peer.id())?, launch.settings.get("calls") / 100);
    (0..count).try_for_each(|_| connect())?;
    let after = Accounts::of(peer.id())?;
    Ok(Sample::of("switches", (after.switches - before.switches) / count as f64)
        .with("cpu_ns", (after.cpu_ns - before.cpu_ns) / count as f64))
}

pub fn accept_in_threads(workers: usize, exclusive: bool) -> Result<()> {
    let listener = Arc::new(servers::listener()?);
    listener.set_nonblocking(true)?;
    let all_started = Arc::new(Barrier::new(workers));
    for _ in 0..workers {
        let (listener, all_started) = (listener.clone(), all_started.clone());
        thread::Builder::new().spawn(move || {
            all_started.wait();
            work(&listener, exclusive).unwrap_or_else(|why| harness::abandon(why))
        })?;
    }
    Ok(())
}

// ANCHOR: work
fn work(listener: &UnixListener, exclusive: bool) -> Result<()> {
    let mut flags = EpollFlags::EPOLLIN;
    flags.set(EpollFlags::EPOLLEXCLUSIVE, exclusive);
    let epoll = Epoll::new(EpollCreateFlags::empty())?;
    epoll.add(listener, EpollEvent::new(flags, 0))?;
    loop {
        epoll_wait(&epoll, &mut [EpollEvent::empty()])?.next();
        // This fails, without waiting, if another worker got there first.
        if let Ok((mut client, _)) = listener.accept() {
            client.write_all(b"!")?;
        }
    }
}
// ANCHOR_END: work
