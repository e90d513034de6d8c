//! What a segment leaves behind, and what happens when there is no room for it.

use crate::{Role, killed, segment};
use anyhow::Result;
use harness::{Launch, Sample};
use nix::sys::resource::{Resource, setrlimit};
use shared_memory::ShmemConf;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

/// The peer's part: own a segment, say so, and wait to be killed.
pub fn own<T>(name: &str, unlink_early: bool) -> Result<T> {
    let _owner = segment::create(name, segment::PAGE)?;
    let _attached = unlink_early.then(|| segment::attach(name)).transpose()?;
    println!();
    loop {
        std::thread::park();
    }
}

pub fn leak(launch: &Launch, unlink_early: bool) -> Result<Sample> {
    let name = launch.private_name()?;
    drop(segment::create(&name, segment::PAGE)?); // skips the case if none can be made
    killed::kill_when_ready(launch, &Role::Own(name.clone(), unlink_early))?;
    // Attaching also removes what it finds.
    Ok(Sample::of("left_behind", f64::from(segment::attach(&name).is_ok())))
}

/// Runs a launch with a private /dev/shm of 1 MiB. The real one is never filled.
pub const SMALL_DEV_SHM: &[&str] = &[
    "unshare",
    "-Urm",
    "sh",
    "-c",
    r#"mount -t tmpfs -o size=1m tmpfs /dev/shm && exec "$@""#,
    "sh",
];
const TOO_LARGE: usize = 4 << 20;

/// `shm-locks --fill NAME`: uses the crate just as it comes.
pub fn fill(name: &str) -> Result<()> {
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    let mut segment = ShmemConf::new().os_id(name).size(TOO_LARGE).create()?;
    // SAFETY: no other process has opened the segment.
    unsafe { segment.as_slice_mut() }.fill(1);
    Ok(())
}

pub fn no_room(launch: &Launch) -> Result<Sample> {
    let name = launch.private_name()?;
    let refused = segment::create(&name, TOO_LARGE).is_err();
    let ending =
        Command::new(std::env::current_exe()?).args(["--fill", &name]).status()?;
    let bus_error = ending.signal() == Some(nix::libc::SIGBUS);
    Ok(Sample::of("refused", f64::from(refused))
        .with("bus_errors", f64::from(bus_error)))
}
