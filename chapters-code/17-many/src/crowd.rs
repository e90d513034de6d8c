//! One server and many clients. A single process plays all the clients.

mod accounts;
mod herd;
mod servers;
mod uring;

use crate::Role;
use crate::call::{self, BYTES, request};
use accounts::Accounts;
use anyhow::{Context, Result, ensure};
use harness::{Launch, Meter, Peer, Sample, Timings, unavailable};
pub use herd::{accept_in_threads, count_wake_ups};
use nix::errno::Errno;
use nix::sys::epoll::{Epoll, EpollCreateFlags, EpollEvent, EpollFlags, EpollTimeout};
use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
pub use servers::serve;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

/// The clients spend `chores` on each reply, as a load generator that logs it might.
pub fn measure(
    launch: &Launch,
    design: &str,
    clients: usize,
    chores: Duration,
) -> Result<Sample> {
    allow_descriptors(clients + 20)?;
    let (path, listener) = listen(launch)?;
    let (id, peer) = start(launch, design, clients, listener)?;
    let empty = Accounts::of(id)?;
    let connections = (0..clients).map(|_| UnixStream::connect(&path));
    let connections = connections.collect::<Result<Vec<_>, _>>()?;
    let epoll = watch(&connections)?;
    // Enough for each client to make several, so that starting and stopping are small.
    let each = if design == "asyncio" || !chores.is_zero() { 5 } else { 20 };
    let calls = (launch.settings.get("calls") * each / 20).max(each * clients);
    call_from_all(&connections, &epoll, clients.max(calls / 10), chores)?;

    let (before, meter, start) = (Accounts::of(id)?, Meter::start()?, Instant::now());
    let latencies = call_from_all(&connections, &epoll, calls, chores)?;
    let elapsed = start.elapsed().as_nanos() as f64;
    let (ours, after) = (meter.stop()?, Accounts::of(id)?);
    drop(peer);
    let (calls, server_ns) = (calls as f64, after.cpu_ns - before.cpu_ns);
    Ok(Sample::of("rate_per_s", 1e9 * calls / elapsed)
        .with("cpu_ns", server_ns / calls)
        .with("switches", (after.switches - before.switches) / calls)
        .with("memory_bytes", (after.resident - empty.resident) / clients as f64)
        .with("busy_fraction", server_ns / elapsed)
        .with("clients_busy_fraction", ours.cpu_ns as f64 / elapsed)
        .with_percentiles("latency", &latencies))
}

/// Each connection has one call in flight, and makes another when it is answered.
fn call_from_all(
    all: &[UnixStream],
    epoll: &Epoll,
    calls: usize,
    chores: Duration,
) -> Result<Timings> {
    let mut numbers = 0..calls;
    let mut send = |mut connection: &UnixStream| -> Result<_> {
        let Some(number) = numbers.next() else { return Ok(None) };
        let start = Instant::now();
        connection.write_all(&request(number))?;
        Ok(Some((number, start)))
    };
    let mut in_flight = all.iter().map(&mut send).collect::<Result<Vec<_>>>()?;
    let (mut latencies, mut reply) = (Timings::default(), [0; BYTES]);
    let mut events = vec![EpollEvent::empty(); all.len()];
    while latencies.events() < calls as u64 {
        for index in epoll_wait(epoll, &mut events)? {
            (&all[index]).read_exact(&mut reply).context("waiting for the server")?;
            let (number, start) = in_flight[index].context("a reply to no request")?;
            let latency = start.elapsed();
            latencies.record(latency);
            while !chores.is_zero() && start.elapsed() < latency + chores {}
            call::check(&reply, number)?;
            in_flight[index] = send(&all[index])?;
        }
    }
    Ok(latencies)
}

// ANCHOR: watch
/// Asks the kernel to report each connection, by its index, while it has bytes to read.
fn watch(connections: &[UnixStream]) -> Result<Epoll> {
    let epoll = Epoll::new(EpollCreateFlags::empty())?;
    for (index, connection) in (0..).zip(connections) {
        epoll.add(connection, EpollEvent::new(EpollFlags::EPOLLIN, index))?;
    }
    Ok(epoll)
}

/// Sleeps until some are ready, and gives their indices.
fn epoll_wait(
    epoll: &Epoll,
    events: &mut [EpollEvent],
) -> Result<impl Iterator<Item = usize>> {
    let ready = match epoll.wait(events, EpollTimeout::NONE) {
        Err(Errno::EINTR) => 0, // interrupted: the caller will ask again
        outcome => outcome?,
    };
    Ok(events[..ready].iter().map(|it| it.data() as usize))
}
// ANCHOR_END: watch

/// A listening socket, to be the server's standard input.
fn listen(launch: &Launch) -> Result<(PathBuf, OwnedFd)> {
    let path = launch.scratch()?.join("server");
    let listener = UnixListener::bind(&path)?;
    Ok((path, listener.into()))
}

/// Returns the server's process id, once it is ready.
fn start(
    launch: &Launch,
    design: &str,
    clients: usize,
    listener: OwnedFd,
) -> Result<(u32, Option<Peer>)> {
    if design == "asyncio" {
        let mut python = launch.script(harness::beside!("asyncio_server.py"))?;
        python.stdin(listener).stdout(Stdio::piped());
        let mut server = launch.spawn_as_peer(&mut python)?;
        let said = server.stdout.as_mut().context("no output")?.read(&mut [0])?;
        ensure!(said == 1, "the server in Python did not start");
        return Ok((server.id(), None));
    }
    if design == "io_uring" {
        uring::try_it()
            .map_err(|why| unavailable(format!("io_uring is refused here: {why}")))?;
    }
    let role = Role::Serve { design: design.into(), clients };
    let peer = Peer::start(launch, &role, listener, Stdio::null())?;
    Ok((peer.id(), Some(peer)))
}

/// Raises this process's own limit, which the server inherits. It often starts at 1,024.
fn allow_descriptors(needed: usize) -> Result<()> {
    let (_, most) = getrlimit(RLIMIT_NOFILE)?;
    if most < needed as u64 {
        return Err(unavailable(format!("a process may open only {most} files")));
    }
    Ok(setrlimit(RLIMIT_NOFILE, needed.max(256).min(most as usize) as u64, most)?)
}
