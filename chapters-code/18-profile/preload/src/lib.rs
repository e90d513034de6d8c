//! The half of the profiler that runs inside the program, loaded by `LD_PRELOAD`.
//!
//! A program may call `write` from a signal handler, or just after `fork`. So nothing here
//! takes a lock or allocates. It never looks at the bytes of a message.

#![cfg(target_os = "linux")]

mod hooks;
mod identity;
mod process;
mod stdio;
mod table;
mod watch;

/// The dynamic linker calls whatever is listed in this section, before `main`.
#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    keeping_errno(|| {
        hooks::find_originals();
        if table::attach().is_some() {
            process::announce();
            stdio::divert();
        }
    });
}

/// The program must find `errno` as its own call left it.
fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: this thread's `errno` lasts as long as the thread.
    let errno = unsafe { std::cell::Cell::from_mut(&mut *libc::__errno_location()) };
    let (before, outcome) = (errno.get(), work());
    errno.set(before);
    outcome
}
