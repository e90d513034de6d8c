//! Three ways to give 32 MiB to another process, with every byte written and read.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Instant;

const BYTES: usize = 32 << 20;
const MESSAGES: u8 = 10;
const WAYS: [&str; 3] = ["socket", "fresh shared pages", "reused shared pages"];

/// Calls `using` with the file's bytes. Nothing is copied: they *are* the file.
fn mapped(file: i32, using: impl FnOnce(&mut [u8])) {
    let (anywhere, access) = (std::ptr::null_mut(), libc::PROT_READ | libc::PROT_WRITE);
    // SAFETY: the file has BYTES bytes, the processes take turns with them, and the
    // slice cannot outlive the call.
    unsafe {
        let start = libc::mmap(anywhere, BYTES, access, libc::MAP_SHARED, file, 0);
        assert_ne!(start, libc::MAP_FAILED);
        using(std::slice::from_raw_parts_mut(start.cast(), BYTES));
        libc::munmap(start, BYTES);
    }
}

/// Throws the file's pages away, and leaves BYTES of zeros that have no pages yet.
fn renew(file: i32) {
    for length in [0, BYTES as libc::off_t] {
        // SAFETY: nobody has the file mapped.
        assert_eq!(unsafe { libc::ftruncate(file, length) }, 0);
    }
}

fn page_faults() -> libc::c_long {
    // SAFETY: all zeros is a valid `rusage`, and the call only fills it in.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage.ru_minflt
    }
}

fn check(message: &[u8], mark: u8) {
    assert_eq!(message.iter().fold(0, |bits, it| bits | (it ^ mark)), 0);
}

fn main() {
    // SAFETY: the names end in a zero byte.
    let [fresh, pool] =
        [c"fresh", c"pool"].map(|it| unsafe { libc::memfd_create(it.as_ptr(), 0) });
    renew(pool);
    let (mut sender, mut receiver) = UnixStream::pair().unwrap();
    // SAFETY: there is only one thread.
    let is_receiver = unsafe { libc::fork() } == 0;
    let mut own = vec![255; BYTES];

    if is_receiver {
        drop(sender);
        return mapped(pool, |pool| {
            for way in WAYS {
                for mark in 0..=MESSAGES {
                    let length = if way == "socket" { BYTES } else { 1 };
                    receiver.read_exact(&mut own[..length]).unwrap();
                    match way {
                        "socket" => check(&own, mark),
                        "fresh shared pages" => mapped(fresh, |it| check(it, mark)),
                        _ => check(pool, mark),
                    }
                    receiver.write_all(b"!").unwrap();
                }
            }
        });
    }
    drop(receiver);
    mapped(pool, |pool| {
        for way in WAYS {
            let mut send = |mark| {
                match way {
                    "socket" => own.fill(mark),
                    "fresh shared pages" => {
                        renew(fresh);
                        mapped(fresh, |it| it.fill(mark))
                    }
                    _ => pool.fill(mark),
                }
                sender.write_all(if way == "socket" { &own } else { b"!" }).unwrap();
                sender.read_exact(&mut [0]).unwrap();
            };
            send(0); // to warm up
            let (start, before) = (Instant::now(), page_faults());
            (1..=MESSAGES).for_each(send);
            let ms = start.elapsed().as_secs_f64() * 1e3 / f64::from(MESSAGES);
            let faults = (page_faults() - before) / libc::c_long::from(MESSAGES);
            println!("{way:<20}{ms:>7.1} ms{faults:>7} page faults in the sender");
        }
    });
}
