//! The book's own transports, as candidates.

use crate::message::{Reply, Server};
use crate::player::{Channel, Place, place, play};
use anyhow::{Context, Result, bail};
use nix::sys::stat::Mode;
use shmring::{Config, Consumer, FOREVER, Producer, Wait};
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

/// Call this first in `main`. In a player it plays the part and never returns.
pub fn play_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|it| it == "--play") {
        let played = place().and_then(|place| match place.transport.as_str() {
            "ring" => play::<Ring>(),
            "pool" => play::<crate::pool::Pool>(),
            "batched" => play::<Batched>(),
            "call" => play::<InProcess>(),
            "pipe" | "unix" | "tcp" => play::<Stream>(),
            other => anyhow::bail!("no channel is called {other}"),
        });
        played.unwrap_or_else(|error| harness::abandon(error));
        std::process::exit(0);
    }
}

/// Chapter 11's frames, over two named pipes, a Unix socket or TCP.
struct Stream {
    input: BufReader<File>,
    output: File,
    body: Vec<u8>,
}

impl Stream {
    fn new(input: File, output: File) -> Self {
        Self { input: BufReader::new(input), output, body: Vec::new() }
    }

    fn over(socket: impl Into<OwnedFd>) -> Result<Self> {
        let socket = File::from(socket.into());
        Ok(Self::new(socket.try_clone()?, socket))
    }

    fn over_tcp(socket: TcpStream) -> Result<Self> {
        socket.set_nodelay(true)?;
        Self::over(socket)
    }
}

/// A restarted server takes over its predecessor's address.
pub fn bind(place: &Place) -> Result<UnixListener> {
    let _ = fs::remove_file(place.folder.join("socket"));
    Ok(UnixListener::bind(place.folder.join("socket"))?)
}

fn port(place: &Place) -> Option<u16> {
    fs::read_to_string(place.conductor.with_extension("port")).ok()?.parse().ok()
}

impl Channel for Stream {
    fn listen(place: &Place, ready: impl FnOnce()) -> Result<Self> {
        match place.transport.as_str() {
            "pipe" => {
                let [up, down] = ["up", "down"].map(|it| place.folder.join(it));
                for path in [&up, &down].into_iter().filter(|it| !it.exists()) {
                    nix::unistd::mkfifo(path, Mode::S_IRUSR | Mode::S_IWUSR)?;
                }
                ready();
                Ok(Self::new(File::open(up)?, File::create(down)?))
            }
            "unix" => {
                let listener = bind(place)?;
                ready();
                Self::over(listener.accept()?.0)
            }
            _ => {
                let listener =
                    TcpListener::bind((Ipv4Addr::LOCALHOST, port(place).unwrap_or(0)))?;
                let port = listener.local_addr()?.port();
                fs::write(place.conductor.with_extension("port"), port.to_string())?;
                ready();
                Self::over_tcp(listener.accept()?.0)
            }
        }
    }

    fn connect(place: &Place) -> Result<Self> {
        match place.transport.as_str() {
            "pipe" => {
                let output = File::create(place.folder.join("up"))?;
                Ok(Self::new(File::open(place.folder.join("down"))?, output))
            }
            "unix" => Self::over(UnixStream::connect(place.folder.join("socket"))?),
            _ => {
                let port = port(place).context("the server gave no port")?;
                Self::over_tcp(TcpStream::connect((Ipv4Addr::LOCALHOST, port))?)
            }
        }
    }

    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(frames::send(&mut self.output, message)?)
    }

    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        frames::receive(&mut self.input, &mut self.body)?;
        Ok(read(&self.body))
    }
}

/// Chapter 17's batching: nothing is written until there is nothing left to read.
struct Batched {
    input: BufReader<UnixStream>,
    output: BufWriter<UnixStream>,
    body: Vec<u8>,
}

impl Batched {
    fn over(socket: UnixStream) -> Result<Self> {
        let input = BufReader::with_capacity(1 << 16, socket.try_clone()?);
        Ok(Self {
            input,
            output: BufWriter::with_capacity(1 << 16, socket),
            body: Vec::new(),
        })
    }
}

impl Channel for Batched {
    fn listen(place: &Place, ready: impl FnOnce()) -> Result<Self> {
        let listener = bind(place)?;
        ready();
        Self::over(listener.accept()?.0)
    }

    fn connect(place: &Place) -> Result<Self> {
        Self::over(UnixStream::connect(place.folder.join("socket"))?)
    }

    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(frames::send(&mut self.output, message)?)
    }

    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        if self.input.buffer().is_empty() {
            self.output.flush()?;
        }
        frames::receive(&mut self.input, &mut self.body)?;
        Ok(read(&self.body))
    }
}

struct Ring(Producer, Consumer);

impl Ring {
    fn new(place: &Place, out: UnixStream, back: UnixStream) -> Result<Self> {
        let wait =
            if place.spins { Wait::Spin } else { Wait::SpinThenSleep(Duration::ZERO) };
        let config =
            Config { wait, area_bytes: place.ring_bytes(), ..Config::default() };
        let producer = Producer::create_portable(out, config)?;
        let mut consumer = Consumer::join_portable(back, FOREVER)?;
        // SAFETY: the peer is our own program, which keeps to the ring's rules.
        unsafe { consumer.trust_peer() };
        Ok(Self(producer, consumer))
    }
}

impl Channel for Ring {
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

    #[inline(always)]
    fn send(&mut self, message: &[u8]) -> Result<()> {
        Ok(self.0.send(0, message, FOREVER)?)
    }

    #[inline(always)]
    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let found = read(self.1.borrow(FOREVER)?.bytes);
        self.1.release();
        Ok(found)
    }
}

/// The baseline: the server's function, called directly.
struct InProcess(Server, Option<Reply>);

impl Channel for InProcess {
    fn listen(_: &Place, _: impl FnOnce()) -> Result<Self> {
        bail!("a call in process has no server")
    }

    fn connect(place: &Place) -> Result<Self> {
        Ok(Self(Server::new(place.reply), None))
    }

    fn send(&mut self, message: &[u8]) -> Result<()> {
        self.0.answer(std::hint::black_box(message)).map(|reply| self.1 = reply)
    }

    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        Ok(self.0.deliver(self.1.take().context("no reply")?, read))
    }
}
