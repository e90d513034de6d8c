//! A server and a client in Rust. `player.py` has the same two in Python.

use crate::client::Client;
use crate::message::Server;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

// ANCHOR: channel
/// All that a candidate has to provide.
pub trait Channel: Sized {
    /// Calls `ready` as soon as a client may try to connect.
    fn listen(place: &Place, ready: impl FnOnce()) -> Result<Self>;
    fn connect(place: &Place) -> Result<Self>;
    fn send(&mut self, message: &[u8]) -> Result<()>;
    /// Lends the next message to `read`, where it lies if the transport allows that.
    fn receive<T>(&mut self, read: impl FnOnce(&[u8]) -> T) -> Result<T>;
}
// ANCHOR_END: channel

/// A player's one argument.
#[derive(Clone, Deserialize, Serialize)]
pub struct Place {
    pub transport: String,
    pub serves: bool,
    pub spins: bool,
    /// The longest message and every reply, in bytes, and the most calls in flight.
    pub largest: usize,
    pub reply: usize,
    pub depth: usize,
    /// A private folder for sockets, and a prefix for anything in `/dev/shm`.
    pub folder: PathBuf,
    pub prefix: String,
    pub conductor: PathBuf,
    pub server_cpu: Option<usize>,
}

impl Place {
    /// The size of a ring for our messages: 1 MiB, or enough for two if that is more.
    pub fn ring_bytes(&self) -> usize {
        (2 * self.largest + 256).next_power_of_two().max(1 << 20)
    }
}

/// What the client is told to do. It answers with some numbers, or with its error.
#[derive(Serialize, Deserialize)]
#[serde(tag = "verb", rename_all = "snake_case")]
pub enum Order {
    /// Calls, one after another. Answers with the nanoseconds for them all.
    Calls { bytes: usize, count: u64 },
    /// Messages that get no reply, and a last one that does if `confirmed`.
    Posts { bytes: usize, count: u64, work_ns: u64, confirmed: bool },
    /// Posts whose arrival the server reports to the conductor.
    Tracked { bytes: usize, count: u64 },
    /// A call after each gap, which runs from the last reply. Answers with their times.
    Timed { bytes: usize, gaps_ns: Vec<u64> },
    /// Calls that fall due after these gaps. Answers with the time from then to each reply.
    Scheduled { bytes: usize, work_ns: u64, gaps_ns: Vec<u64> },
    /// The same with posts, each timed until the server has done its work.
    OneWay { bytes: usize, work_ns: u64, gaps_ns: Vec<u64> },
    /// Requests sent, requests received, and both players' CPU time so far.
    Account,
    /// Only for a client whose server is its own child: start another.
    Respawn,
}

/// Plays whichever part the conductor gave as our last argument.
pub fn play<C: Channel>() -> Result<()> {
    let place = place()?;
    let conductor = UnixStream::connect(&place.conductor)?;
    let say = |news: Value| (&conductor).write_all(format!("{news}\n").as_bytes());
    let ready = || drop(say(json!({"ready": std::process::id()})));
    let opened = if place.serves {
        C::listen(&place, ready)
    } else {
        C::connect(&place).inspect(|_| ready())
    };
    let played = match opened {
        // Each library has its own errors for a machine that refuses it something.
        Err(why) => return Ok(say(json!({"skipped": format!("{why:#}")}))?),
        Ok(channel) if place.serves => serve(channel, Server::new(place.reply)),
        Ok(channel) => obey(Client::new(channel, &place), &conductor),
    };
    if let Err(error) = played {
        say(json!({"error": format!("{error:#}")}))?;
    }
    Ok(())
}

pub fn place() -> Result<Place> {
    let argument = std::env::args().next_back().unwrap_or_default();
    serde_json::from_str(&argument)
        .context("a player is started by chapter 14's experiment")
}

fn serve(mut channel: impl Channel, mut server: Server) -> Result<()> {
    loop {
        if let Some(reply) = channel.receive(|request| server.answer(request))?? {
            server.deliver(reply, |it| channel.send(it))?;
        }
    }
}

fn obey(mut client: Client<impl Channel>, mut conductor: &UnixStream) -> Result<()> {
    for line in BufReader::new(conductor).lines() {
        let answer = match client.carry_out(serde_json::from_str(&line?)?) {
            Ok(numbers) => json!({"numbers": numbers}),
            Err(error) => json!({"error": format!("{error:#}")}),
        };
        conductor.write_all(format!("{answer}\n").as_bytes())?;
    }
    Ok(())
}
