//! What a descriptor is, and what is at its other end.
//!
//! Some calls here go through `syscall`, so that our own hooks do not count them.

use crate::table::{End, hash};
use libc::{AF_INET, AF_INET6, AF_UNIX, SOL_SOCKET, c_int, c_void, socklen_t, syscall};
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// `KINDS` in `profiler/table.py` names them. 0 is any other socket.
pub const PIPE: u64 = 1;
pub const FIFO: u64 = 2;
const UNIX: u64 = 3;
const TCP: u64 = 4;
const UDP: u64 = 5;

#[derive(Clone, Copy)]
pub struct Inode {
    pub device: u64,
    pub number: u64,
    pub is_socket: bool,
}

// ANCHOR: inode
/// Nothing, unless this is a pipe or a socket.
pub fn inode(fd: c_int) -> Option<Inode> {
    // SAFETY: zeros are a valid `stat`, and the kernel writes only within it.
    let about = unsafe {
        let mut about: libc::stat = std::mem::zeroed();
        (syscall(libc::SYS_fstat, fd, &mut about) == 0).then_some(about)?
    };
    let kind = about.st_mode & libc::S_IFMT;
    let is_socket = kind == libc::S_IFSOCK;
    let inode = Inode { device: about.st_dev, number: about.st_ino, is_socket };
    (is_socket || kind == libc::S_IFIFO).then_some(inode)
}
// ANCHOR_END: inode

/// Both ends of a pipe have one inode.
pub fn describe_pipe(end: &End, fd: c_int, inode: Inode, writes: bool) {
    let id = |writes: bool| hash([inode.device, inode.number, writes.into()]);
    end.id.set(id(writes));
    end.peer.set(id(!writes));
    end.local.set(1);
    let (mut link, mut path) = ([0u8; 32], [0u8; 112]);
    let _ = write!(&mut link[..], "/proc/self/fd/{fd}");
    // SAFETY: `link` ends in zeros, and `path` has the room that we state.
    unsafe {
        libc::readlink(link.as_ptr().cast(), path.as_mut_ptr().cast(), path.len())
    };
    end.kind.set(if path[0] == b'/' { FIFO } else { PIPE });
    end.path.set(if path[0] == b'/' { &path } else { &[] });
}

/// `addressee` is where a datagram has just been sent.
pub fn describe_socket(end: &End, fd: c_int, addressee: Option<Address>) {
    let Some(own) = Address::asked(libc::getsockname, fd) else { return };
    let peer = Address::asked(libc::getpeername, fd).or(addressee);
    let datagrams = option(fd, SOL_SOCKET, libc::SO_TYPE) == libc::SOCK_DGRAM;
    match own.family() {
        AF_UNIX => describe_unix(end, fd, own, peer, datagrams),
        AF_INET | AF_INET6 => describe_ip(end, own, peer, datagrams),
        _ => {}
    }
}

/// The two ends have the same two ports, the other way round.
fn describe_ip(end: &End, own: Address, peer: Option<Address>, udp: bool) {
    let id =
        |ours, theirs| if udp { hash([UDP, ours]) } else { hash([TCP, ours, theirs]) };
    end.kind.set(if udp { UDP } else { TCP });
    end.local.set(own.ip().is_loopback().into());
    if udp && own.port() != 0 {
        end.id.set(id(own.port(), 0));
    }
    if let Some(peer) = peer {
        end.id.set(id(own.port(), peer.port()));
        end.peer.set(id(peer.port(), own.port()));
        end.peer_port.set(peer.port());
        end.local.set((peer.ip().is_loopback() || peer.ip() == own.ip()).into());
    }
}

/// Each end has an inode of its own. Datagrams find each other by path instead.
fn describe_unix(
    end: &End,
    fd: c_int,
    own: Address,
    peer: Option<Address>,
    datagrams: bool,
) {
    let (ours, theirs) = (own.path(), peer.as_ref().map_or(&[][..], Address::path));
    let path = if theirs.is_empty() { ours } else { theirs };
    let of_path = |path: &[u8]| hash(path.iter().copied());
    let by_path = |path: &[u8]| (datagrams && !path.is_empty()).then(|| of_path(path));
    let inode = end.inode.get();
    end.kind.set(UNIX);
    end.local.set(1);
    end.path.set(path);
    end.id.set(by_path(ours).unwrap_or(inode));
    end.peer.set(by_path(theirs).unwrap_or_else(|| peer_inode(inode)));
    let client = match theirs {
        [] => option(fd, SOL_SOCKET, libc::SO_PEERCRED) as u64, // its first field is a pid
        _ => end.pid.get(),
    };
    end.rendezvous.set(hash([of_path(path), client]));
}

/// Asks the kernel as `ss` does: see sock_diag(7). It is 0 before `accept` and after `close`.
fn peer_inode(inode: u64) -> u64 {
    const BY_FAMILY: u32 = 20;
    const SHOW_PEER: u32 = 4;
    const PEER: u32 = 2;
    let halves = |first: u32, second: u32| first | second << 16;
    let header = [40, halves(BY_FAMILY, libc::NLM_F_REQUEST as u32), 0, 0];
    let request = [AF_UNIX as u32, !0, inode as u32, SHOW_PEER, !0, !0];
    let mut message = [0u32; 16];
    message[..4].copy_from_slice(&header);
    message[4..10].copy_from_slice(&request);
    let kind = libc::SOCK_DGRAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK;
    // SAFETY: both lengths are within `message`, and the descriptor is our own.
    unsafe {
        let kernel = libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_SOCK_DIAG);
        syscall(libc::SYS_write, kernel, &message, 40usize);
        syscall(libc::SYS_read, kernel, &mut message, 64usize);
        syscall(libc::SYS_close, kernel);
    }
    // A header and the socket's description take eight words. Then comes the attribute.
    if message[8] == halves(8, PEER) { message[9].into() } else { 0 }
}

/// Whether TCP may hold back a small write on this end.
pub fn nagle(end: &End, fd: c_int) -> bool {
    end.kind.get() == TCP && option(fd, libc::IPPROTO_TCP, libc::TCP_NODELAY) == 0
}

/// Whether bytes are waiting to be read: in a pipe, or at our end of a socket.
pub fn backlog(fd: c_int) -> bool {
    let mut unread: c_int = 0;
    // SAFETY: FIONREAD writes one int.
    unsafe { libc::ioctl(fd, libc::FIONREAD, &mut unread) };
    unread > 0
}

fn option(fd: c_int, level: c_int, name: c_int) -> c_int {
    let (mut value, mut length) = (0, size_of::<c_int>() as socklen_t);
    // SAFETY: the kernel writes no more than `length` bytes.
    unsafe { libc::getsockopt(fd, level, name, (&raw mut value).cast(), &mut length) };
    value
}

/// Any kind of `sockaddr`, padded with zeros.
#[derive(Clone, Copy)]
pub struct Address([u8; 128]);

type Question =
    unsafe extern "C" fn(c_int, *mut libc::sockaddr, *mut socklen_t) -> c_int;

impl Address {
    fn asked(question: Question, fd: c_int) -> Option<Self> {
        let (mut bytes, mut length) = ([0; 128], 128);
        // SAFETY: the kernel writes no more than `length` bytes.
        let error = unsafe { question(fd, bytes.as_mut_ptr().cast(), &mut length) };
        (error == 0).then_some(Self(bytes))
    }

    /// # Safety
    /// `start` is null, or points to `length` bytes.
    pub unsafe fn copied(start: *const c_void, length: socklen_t) -> Option<Self> {
        let (mut bytes, length) = ([0; 128], (length as usize).min(128));
        (!start.is_null() && length > 0).then(|| {
            // SAFETY: as the caller promises.
            unsafe { bytes.as_mut_ptr().copy_from(start.cast(), length) };
            Self(bytes)
        })
    }

    fn at<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|n| self.0[offset + n])
    }

    fn family(&self) -> c_int {
        u16::from_ne_bytes(self.at(0)).into()
    }

    fn port(&self) -> u64 {
        u16::from_be_bytes(self.at(2)).into()
    }

    fn ip(&self) -> IpAddr {
        match self.family() {
            AF_INET => Ipv4Addr::from(self.at::<4>(4)).into(),
            _ => Ipv6Addr::from(self.at::<16>(8)).to_canonical(),
        }
    }

    /// An abstract name begins with a zero byte, which is dropped.
    fn path(&self) -> &[u8] {
        let start = if self.0[2] == 0 { 3 } else { 2 };
        self.0[start..].split(|&it| it == 0).next().unwrap_or_default()
    }
}
