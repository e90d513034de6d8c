//! Meeting by name. The client makes the memory, and offers it as a producer does.

use super::alarm::{self, Alarm};
use super::patience::Patience;
use super::{Connection, Shared, Side};
use crate::handshake::backing::Backing;
use crate::handshake::hello::{self, Purpose};
use crate::host::Process;
use crate::{Config, Error, Result};
use nix::sys::socket::{Backlog, UnixAddr, bind, connect, listen};
use std::fs::Permissions;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A client greets as soon as it has connected. One that takes longer is dropped.
const GREETING: Duration = Duration::from_secs(2);

/// Who may connect to a [`Listener`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    /// Processes of the user that made it. Not even root's.
    OwnUser,
    /// Any process that can reach the address, and has sealed memory.
    AnyUser,
}

/// Accepts [`Connection`]s at a path. On Linux, a path that starts with `@` or a zero byte
/// is a name in the abstract namespace, which leaves no file behind.
pub struct Listener {
    socket: UnixListener,
    audience: Audience,
    alarm: Alarm,
    /// The socket's file and its inode, to be removed by the process that made it.
    file: Option<(PathBuf, u64, Process)>,
}

impl Listener {
    /// Listens at `path`. A socket that a killed listener left there is replaced.
    pub fn bind(path: impl AsRef<Path>, audience: Audience) -> Result<Self> {
        let (path, socket, mut file) = (path.as_ref(), stream_socket()?, None);
        let address = address(path)?;
        if address.path().is_some() && is_abandoned(path) {
            std::fs::remove_file(path)?;
        }
        bind(socket.as_raw_fd(), &address).map_err(io::Error::from)?;
        // Nobody can connect before we listen, so the permissions are in time.
        if address.path().is_some() {
            let mode = if audience == Audience::AnyUser { 0o666 } else { 0o600 };
            std::fs::set_permissions(path, Permissions::from_mode(mode))?;
            file = Some((
                std::path::absolute(path)?,
                path.metadata()?.ino(),
                Process::current(),
            ));
        }
        let listener =
            Self { socket: socket.into(), audience, alarm: Alarm::default(), file };
        listen(&listener.socket, Backlog::MAXCONN).map_err(io::Error::from)?;
        listener.socket.set_nonblocking(true)?;
        Ok(listener)
    }

    /// Waits for a client. It passes over those that are not allowed, or never greet.
    pub fn accept(&self, timeout: Duration) -> Result<Connection> {
        let mut patience = Patience::new(timeout);
        loop {
            let (left, accepted) = (patience.left(), self.socket.accept());
            match accepted {
                Ok((socket, _)) => match self.welcome(socket) {
                    Err(Error::PeerGone | Error::TimedOut) => {}
                    outcome => return outcome,
                },
                Err(error) => {
                    self.alarm.check()?;
                    if error.kind() != ErrorKind::WouldBlock || left.is_zero() {
                        return Err(error.into());
                    }
                    self.alarm.sleep(self.socket.as_fd(), left)?;
                }
            }
        }
    }

    fn welcome(&self, socket: UnixStream) -> Result<Connection> {
        let backing = match self.audience {
            Audience::AnyUser => Backing::Sealed,
            Audience::OwnUser
                if user(&socket) == Ok(nix::unistd::geteuid().as_raw()) =>
            {
                Backing::best()
            }
            Audience::OwnUser => return Err(Error::PeerGone),
        };
        let (_, file) = hello::receive(&socket, Purpose::Connection, GREETING)?;
        Ok(Connection::new(Shared::open(file, backing)?, Side::Second, socket, backing))
    }

    /// Stops listening and removes the file, as dropping it does, but may be called from
    /// another thread or a signal handler. A waiting `accept` fails with [`Error::Closed`].
    pub fn close(&self) {
        if !self.alarm.raise() {
            return;
        }
        if let Some((path, inode, owner)) = &self.file
            && owner.is_current()
            && path.metadata().is_ok_and(|it| it.ino() == *inode)
        {
            let _ = std::fs::remove_file(path);
        }
        alarm::disconnect(self.socket.as_fd());
    }
}

/// It is readable when a client is waiting.
impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.close();
    }
}

impl Connection {
    /// Connects to a [`Listener`], without waiting for it to accept.
    pub fn connect(path: impl AsRef<Path>) -> Result<Self> {
        let (address, backing) = (address(path.as_ref())?, Backing::best());
        let (shared, socket) =
            (Shared::create(backing)?, UnixStream::from(stream_socket()?));
        while let Err(error) = connect(socket.as_raw_fd(), &address) {
            if error != nix::Error::EINTR {
                return Err(Error::Io(error.into()));
            }
            crate::host::leave_to_sleep(Duration::ZERO)?;
        }
        // A connection has one shape, so the greeting's sizes mean nothing.
        hello::send(&socket, Purpose::Connection, &Config::default(), &shared.file)?;
        Ok(Self::new(shared, Side::First, socket, backing))
    }
}

fn address(path: &Path) -> Result<UnixAddr> {
    let address = match path.as_os_str().as_bytes() {
        [] => Err(nix::Error::EINVAL),
        #[cfg(target_os = "linux")]
        [0 | b'@', name @ ..] => UnixAddr::new_abstract(name),
        _ => UnixAddr::new(path),
    };
    address
        .or(Err(Error::Misused("the address must be a path of 1 to about 100 bytes")))
}

/// A live listener would refuse a datagram socket for its type, and never hear of it.
fn is_abandoned(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.file_type().is_socket())
        && UnixDatagram::unbound()
            .and_then(|it| it.connect(path))
            .is_err_and(|it| it.kind() == ErrorKind::ConnectionRefused)
}

fn stream_socket() -> io::Result<OwnedFd> {
    use nix::sys::socket::{AddressFamily::Unix, SockFlag, SockType::Stream, socket};
    #[cfg(target_os = "linux")]
    return Ok(socket(Unix, Stream, SockFlag::SOCK_CLOEXEC, None)?);
    #[cfg(not(target_os = "linux"))]
    socket(Unix, Stream, SockFlag::empty(), None)?.try_clone() // which is closed on exec
}

fn user(socket: &UnixStream) -> nix::Result<u32> {
    #[cfg(target_os = "linux")]
    return nix::sys::socket::getsockopt(
        socket,
        nix::sys::socket::sockopt::PeerCredentials,
    )
    .map(|it| it.uid());
    #[cfg(not(target_os = "linux"))]
    nix::unistd::getpeereid(socket).map(|it| it.0.as_raw())
}
