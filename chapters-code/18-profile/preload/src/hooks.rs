//! Our stand-ins for the C library's functions. Each calls the original, and watches it.

use crate::process::starting;
use crate::watch::{Address, Call, Way::*, polling, watch};
use libc::{MSG_PEEK, c_char, c_int as Int, c_uint, c_void, mmsghdr, msghdr};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// An argument that is only passed on.
type Ptr = *mut c_void;
type Path = *const c_char;

/// `RTLD_NEXT` means "the next library that has this name, after ours".
fn original(known: &AtomicPtr<c_void>, name: &str) -> Ptr {
    if known.load(Relaxed).is_null() {
        // SAFETY: `hooks!` ends every name with a zero byte.
        known.store(
            unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr().cast()) },
            Relaxed,
        );
    }
    known.load(Relaxed)
}

macro_rules! hooks {
    ($real:ident; $($name:ident($($arg:ident: $type:ty),*) -> $out:ty = $body:expr;)*) => {
        #[allow(non_upper_case_globals)]
        mod originals {
            use super::*;
            $(pub static $name: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());)*
        }

        /// Done at the start, since `dlsym` takes a lock.
        pub fn find_originals() {
            $(original(&originals::$name, concat!(stringify!($name), "\0"));)*
        }

        $(
            // "C-unwind", because cancelling a thread unwinds through the call that it is in.
            #[unsafe(no_mangle)]
            unsafe extern "C-unwind" fn $name($($arg: $type),*) -> $out {
                type Function = unsafe extern "C-unwind" fn($($type),*) -> $out;
                let found = original(&originals::$name, concat!(stringify!($name), "\0"));
                // SAFETY: the original has this signature, and gets our caller's arguments.
                // A body follows a pointer only as far as the original does.
                unsafe {
                    let $real = || std::mem::transmute::<Ptr, Function>(found)($($arg),*);
                    $body
                }
            }
        )*
    };
}

hooks! { real;
    // ANCHOR: hooks
    read(fd: Int, to: Ptr, n: usize) -> isize = watch(Call::read(fd, n), real);
    write(fd: Int, from: Ptr, n: usize) -> isize = watch(Call::new(fd, Write), real);
    poll(fds: Ptr, n: usize, ms: Int) -> Int = polling(real);
    // ANCHOR_END: hooks
    readv(fd: Int, to: Ptr, n: Int) -> isize = watch(Call::new(fd, Read), real);
    writev(fd: Int, from: Ptr, n: Int) -> isize = watch(Call::new(fd, Write), real);
    recv(fd: Int, to: Ptr, n: usize, flags: Int) -> isize = watch(receive(fd, n, flags), real);
    send(fd: Int, from: Ptr, n: usize, flags: Int) -> isize = watch(Call::new(fd, Write), real);
    recvfrom(fd: Int, to: Ptr, n: usize, flags: Int, peer: Ptr, length: Ptr) -> isize =
        watch(receive(fd, n, flags), real);
    sendto(fd: Int, from: Ptr, n: usize, flags: Int, peer: Ptr, length: c_uint) -> isize =
        watch(Call::new(fd, Write).to(&|| Address::copied(peer, length)), real);
    recvmsg(fd: Int, to: Ptr, flags: Int) -> isize = watch(receive(fd, 0, flags), real);
    sendmsg(fd: Int, it: *const msghdr, flags: Int) -> isize =
        watch(Call::new(fd, Write).to(&|| addressee(it)), real);
    recvmmsg(fd: Int, all: *const mmsghdr, n: c_uint, flags: Int, limit: Ptr) -> Int =
        several(receive(fd, 0, flags), all, real);
    sendmmsg(fd: Int, all: *const mmsghdr, n: c_uint, flags: Int) -> Int =
        several(Call::new(fd, Write).to(&|| addressee(all.cast())), all, real);

    // These move bytes without bringing them into the program.
    sendfile(fd: Int, file: Int, at: Ptr, n: usize) -> isize = watch(Call::new(fd, Write), real);
    sendfile64(fd: Int, file: Int, at: Ptr, n: usize) -> isize = watch(Call::new(fd, Write), real);
    splice(from: Int, at: Ptr, to: Int, to_at: Ptr, n: usize, flags: c_uint) -> isize =
        watch(Call::new(from, Read), || watch(Call::new(to, Relay), real));
    tee(from: Int, to: Int, n: usize, flags: c_uint) -> isize = watch(Call::new(to, Relay), real);
    vmsplice(fd: Int, parts: Ptr, n: usize, flags: c_uint) -> isize = {
        let writes = libc::fcntl(fd, libc::F_GETFL) & libc::O_ACCMODE != libc::O_RDONLY;
        watch(Call::new(fd, if writes { Write } else { Read }), real)
    };

    // A program built with _FORTIFY_SOURCE calls these instead.
    __read_chk(fd: Int, to: Ptr, n: usize, room: usize) -> isize = watch(Call::read(fd, n), real);
    __recv_chk(fd: Int, to: Ptr, n: usize, room: usize, flags: Int) -> isize =
        watch(receive(fd, n, flags), real);
    __recvfrom_chk(fd: Int, to: Ptr, n: usize, room: usize, flags: Int, peer: Ptr, length: Ptr)
        -> isize = watch(receive(fd, n, flags), real);
    __poll_chk(fds: Ptr, n: usize, ms: Int, room: usize) -> Int = polling(real);
    __ppoll_chk(fds: Ptr, n: usize, limit: Ptr, mask: Ptr, room: usize) -> Int = polling(real);

    ppoll(fds: Ptr, n: usize, limit: Ptr, mask: Ptr) -> Int = polling(real);
    select(n: Int, reads: Ptr, writes: Ptr, errors: Ptr, limit: Ptr) -> Int = polling(real);
    pselect(n: Int, reads: Ptr, writes: Ptr, errors: Ptr, limit: Ptr, mask: Ptr) -> Int =
        polling(real);
    epoll_wait(fd: Int, events: Ptr, n: Int, ms: Int) -> Int = polling(real);
    epoll_pwait(fd: Int, events: Ptr, n: Int, ms: Int, mask: Ptr) -> Int = polling(real);

    popen(command: Path, mode: Ptr) -> *mut libc::FILE = crate::stdio::divert_stream(real());
    execv(path: Path, words: Ptr) -> Int = starting(path, real);
    execvp(path: Path, words: Ptr) -> Int = starting(path, real);
    execve(path: Path, words: Ptr, env: Ptr) -> Int = starting(path, real);
    execvpe(path: Path, words: Ptr, env: Ptr) -> Int = starting(path, real);
    posix_spawn(pid: Ptr, path: Path, files: Ptr, how: Ptr, words: Ptr, env: Ptr) -> Int =
        starting(path, real);
    posix_spawnp(pid: Ptr, path: Path, files: Ptr, how: Ptr, words: Ptr, env: Ptr) -> Int =
        starting(path, real);
}

fn receive(fd: Int, asked: usize, flags: Int) -> Call<'static> {
    if flags & MSG_PEEK == 0 { Call::read(fd, asked) } else { Call::new(fd, Peek) }
}

/// # Safety
/// The kernel has accepted this header.
unsafe fn addressee(header: *const msghdr) -> Option<Address> {
    // SAFETY: as the caller promises.
    unsafe { Address::copied((*header).msg_name, (*header).msg_namelen) }
}

/// These calls return a number of messages, and leave each one's length in its header.
///
/// # Safety
/// `real` fills in as many of `headers` as it says.
unsafe fn several(
    call: Call,
    headers: *const mmsghdr,
    real: impl FnOnce() -> Int,
) -> Int {
    let mut messages = 0;
    watch(call, || {
        messages = real();
        // SAFETY: as the caller promises.
        (0..messages)
            .map(|n| unsafe { (*headers.add(n as usize)).msg_len } as isize)
            .sum()
    });
    messages
}
