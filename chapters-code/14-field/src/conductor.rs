//! Starts a pair of players, gives the client its orders, and notices if either dies.

use crate::Candidate;
use crate::player::{Order, Place};
use anyhow::{Context, Result, bail, ensure};
use harness::{Launch, beside, unavailable};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::Deserialize;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Said {
    Ready(i32),
    Numbers(Vec<u64>),
    Error(String),
    Skipped(String),
}

/// The line closes when the player dies, however it dies.
struct Player {
    line: BufReader<UnixStream>,
    id: Pid,
}

impl Drop for Player {
    fn drop(&mut self) {
        // Once its line has closed, the id may be someone else's.
        if !has_hung_up(self.line.get_ref()) {
            let _ = kill(self.id, Signal::SIGKILL);
            let _ = std::io::copy(&mut self.line, &mut std::io::sink());
        }
    }
}

fn has_hung_up(line: &UnixStream) -> bool {
    let mut watched = [PollFd::new(line.as_fd(), PollFlags::POLLHUP)];
    poll(&mut watched, PollTimeout::ZERO).is_ok_and(|events| events > 0)
}

fn readable(socket: &impl AsFd) -> PollFd<'_> {
    PollFd::new(socket.as_fd(), PollFlags::POLLIN)
}

fn hear(line: &mut BufReader<UnixStream>) -> Result<Said> {
    let mut text = String::new();
    ensure!(line.read_line(&mut text).unwrap_or(0) > 0, "a player died");
    Ok(serde_json::from_str(&text)?)
}

/// What a pair's buffers must have room for.
pub struct Sizes {
    pub request: usize,
    pub reply: usize,
    pub depth: usize,
}

impl Sizes {
    pub fn calls_of(request: usize) -> Self {
        Self { request, reply: 32, depth: 1 }
    }
}

pub struct Pair<'a> {
    launch: &'a Launch,
    /// The client's language is its own. The server's is normally the same.
    candidates: (Candidate, Candidate),
    pub place: Place,
    door: UnixListener,
    /// The players' standard output, where a server puts a byte for each tracked post.
    receipts: (UnixStream, UnixStream),
    client: Option<Player>,
    server: Option<Player>,
    children: Vec<Child>,
}

impl<'a> Pair<'a> {
    pub fn start(
        launch: &'a Launch,
        candidate: Candidate,
        largest: usize,
    ) -> Result<Self> {
        Self::mixed(launch, candidate, candidate, Sizes::calls_of(largest))
    }

    pub fn mixed(
        launch: &'a Launch,
        client: Candidate,
        server: Candidate,
        Sizes { request, reply, depth }: Sizes,
    ) -> Result<Self> {
        static PAIRS: AtomicUsize = AtomicUsize::new(0);
        let number = PAIRS.fetch_add(1, Ordering::Relaxed).to_string();
        let folder = launch.scratch()?.join(&number);
        std::fs::create_dir(&folder)?;
        let place = Place {
            transport: client.transport().into(),
            serves: false,
            spins: client.spins(),
            largest: request.max(reply),
            reply,
            depth,
            prefix: format!("{}-{number}", &launch.private_name()?[1..]),
            conductor: folder.with_extension("door"),
            server_cpu: launch.cpus()[1],
            folder,
        };
        let refused =
            |why| unavailable(format!("no socket in the temporary folder: {why}"));
        let door = UnixListener::bind(&place.conductor).map_err(refused)?;
        let receipts = UnixStream::pair()?;
        receipts.0.set_nonblocking(true)?;
        let mut pair = Self {
            launch,
            candidates: (client, server),
            place,
            door,
            receipts,
            client: None,
            server: None,
            children: Vec::new(),
        };
        if !client.starts_own_server() && client.transport() != "call" {
            pair.server = Some(pair.spawn(server, true)?);
        }
        pair.client = Some(pair.spawn(client, false)?);
        if client.starts_own_server() {
            pair.server = Some(pair.admit()?);
        }
        Ok(pair)
    }

    fn spawn(&mut self, candidate: Candidate, serves: bool) -> Result<Player> {
        let mut command = match candidate.program() {
            _ if candidate.in_python() => self.launch.script(beside!("player.py"))?,
            Some(_) => Command::new(self.launch.artifact()?),
            None => Command::new(std::env::current_exe()?),
        };
        let place = Place { serves, ..self.place.clone() };
        let verb = if candidate.in_python() { "play" } else { "--play" };
        command.args([verb, &serde_json::to_string(&place)?]);
        command.stdout(OwnedFd::from(self.receipts.1.try_clone()?));
        let refused = |why| unavailable(format!("no player: {why}"));
        self.children.push(match serves {
            true => self.launch.spawn_as_peer(&mut command)?,
            false => command.spawn().map_err(refused)?,
        });
        self.admit()
    }

    fn admit(&mut self) -> Result<Player> {
        while poll(&mut [readable(&self.door)], 50_u8)? == 0 {
            let newest = self.children.last_mut().context("nobody was started")?;
            ensure!(newest.try_wait()?.is_none(), "a player died as it started");
        }
        let mut line = BufReader::new(self.door.accept()?.0);
        match hear(&mut line)? {
            Said::Ready(id) => Ok(Player { line, id: Pid::from_raw(id) }),
            Said::Skipped(why) => {
                // Results are shared, and paths name users.
                let why: Vec<_> =
                    why.split(' ').filter(|it| !it.contains('/')).collect();
                Err(unavailable(format!("it could not be set up: {}", why.join(" "))))
            }
            Said::Error(why) => bail!("a player could not be set up: {why}"),
            Said::Numbers(_) => bail!("a player spoke out of turn"),
        }
    }

    pub fn order(&mut self, order: &Order) -> Result<()> {
        let line = self.client.as_mut().context("no client")?.line.get_mut();
        Ok(line.write_all((serde_json::to_string(order)? + "\n").as_bytes())?)
    }

    /// The client's answer, if it comes in time.
    pub fn answer_within(&mut self, patience: Duration) -> Result<Option<Said>> {
        let line = &mut self.client.as_mut().context("no client")?.line;
        let events =
            poll(&mut [readable(line.get_ref())], patience.as_millis() as u16)?;
        (events > 0).then(|| hear(line)).transpose()
    }

    /// Has an order carried out, when nothing is meant to go wrong.
    pub fn ask(&mut self, order: &Order) -> Result<Vec<u64>> {
        self.order(order)?;
        self.answer()
    }

    pub fn answer(&mut self) -> Result<Vec<u64>> {
        let mut players: Vec<_> =
            self.client.iter_mut().chain(&mut self.server).collect();
        let mut lines: Vec<_> =
            players.iter().map(|it| readable(it.line.get_ref())).collect();
        poll(&mut lines, PollTimeout::NONE)?;
        // A server speaks only to say why it is dying, which comes before any other news.
        let speaker = lines.iter().rposition(|it| it.any() == Some(true)).unwrap_or(0);
        match hear(&mut players[speaker].line)? {
            Said::Numbers(numbers) => Ok(numbers),
            Said::Error(why) | Said::Skipped(why) => bail!(why),
            _ => bail!("a player spoke out of turn"),
        }
    }

    /// How many tracked posts have reached any of this pair's servers since we last asked.
    pub fn receipts(&mut self) -> u64 {
        self.receipts.0.read(&mut [0; 64]).unwrap_or(0) as u64
    }

    pub fn segments(&self) -> Vec<std::path::PathBuf> {
        let entries = std::fs::read_dir("/dev/shm").into_iter().flatten().flatten();
        let ours = |it: &std::fs::DirEntry| {
            it.file_name().to_string_lossy().contains(&self.place.prefix)
        };
        entries.filter(ours).map(|it| it.path()).collect()
    }

    pub fn signal_server(&self, signal: Signal) -> Result<()> {
        Ok(kill(self.server.as_ref().context("no server")?.id, signal)?)
    }

    /// These two return once the player is dead.
    pub fn kill_server(&mut self) {
        self.server = None;
    }

    pub fn kill_client(&mut self) {
        self.client = None;
    }

    pub fn restart_server(&mut self) -> Result<()> {
        self.server = Some(match self.candidates.0.starts_own_server() {
            true => self.ask(&Order::Respawn).and_then(|_| self.admit())?,
            false => self.spawn(self.candidates.1, true)?,
        });
        Ok(())
    }
}

impl Drop for Pair<'_> {
    fn drop(&mut self) {
        (self.client, self.server) = (None, None);
        for child in &mut self.children {
            let _ = child.kill();
            let _ = child.wait();
        }
        // A killed library leaves its segments, and /dev/shm may be small.
        self.segments().iter().for_each(|path| drop(std::fs::remove_file(path)));
    }
}
