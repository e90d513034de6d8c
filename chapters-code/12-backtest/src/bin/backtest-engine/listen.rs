//! Accepts clients, and gives each a thread, so that one who stalls holds up nobody.

use anyhow::{Context, Result, anyhow};
use backtest::{Kernel, Session, limits};
use nix::sys::signal::{SigSet, Signal};
use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

pub fn tcp(address: &str, kernel: Kernel) -> Result<()> {
    let port = address.strip_prefix(':').unwrap_or(address).parse::<u16>();
    let listener = match port {
        Ok(port) => TcpListener::bind(("127.0.0.1", port)),
        Err(_) => TcpListener::bind(address),
    }
    .with_context(|| format!("cannot listen on {address}"))?;
    let address = listener.local_addr()?;
    if !address.ip().is_loopback() {
        eprintln!("warning: anyone who can reach {address} can use this engine");
    }
    println!("listening on {address}");
    accept_all(kernel, || {
        let (client, _) = listener.accept()?;
        client.set_nodelay(true).map(|()| client)
    })
}

pub fn unix(path: PathBuf, kernel: Kernel) -> Result<()> {
    // Blocked here, and so in every later thread, these wait for the one that tidies up.
    let endings = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
    endings.thread_block()?;
    let listener =
        bind(&path).with_context(|| format!("cannot listen on {}", path.display()))?;
    let announcement = format!("listening on {}", path.display());
    thread::spawn(move || {
        let _ = endings.wait();
        let _ = std::fs::remove_file(path);
        std::process::exit(0);
    });
    println!("{announcement}");
    accept_all(kernel, || Ok(listener.accept()?.0))
}

/// Replaces a socket that a killed engine left behind, and nothing else.
fn bind(path: &Path) -> io::Result<UnixListener> {
    let is_socket = path.symlink_metadata().is_ok_and(|it| it.file_type().is_socket());
    let refused = |error: io::Error| error.kind() == ErrorKind::ConnectionRefused;
    if is_socket && UnixStream::connect(path).is_err_and(refused) {
        std::fs::remove_file(path)?;
    }
    UnixListener::bind(path)
}

fn accept_all<Stream>(kernel: Kernel, accept: impl Fn() -> io::Result<Stream>) -> !
where
    Stream: Send + 'static,
    for<'a> &'a Stream: Read + Write,
{
    let seats = Arc::new(()); // each client's thread holds one reference
    loop {
        let Ok(client) = accept() else {
            thread::sleep(Duration::from_millis(10)); // most likely out of descriptors
            continue;
        };
        if Arc::strong_count(&seats) > limits::CLIENTS {
            let full =
                anyhow!("the engine has its limit of {} clients", limits::CLIENTS);
            let _ = frames::send(&mut &client, &Session::refusal(full));
            continue;
        }
        let seat = seats.clone();
        let _ = thread::Builder::new().spawn(move || {
            let _seat = seat;
            // A client that vanishes is its own affair.
            let _ = Session::new(kernel).serve(&client, &client);
        });
    }
}
