//! Which process this is, and which programs have been started.

use crate::table::{self, Program, hash};
use std::ffi::{CStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Kept here because asking for it is a system call.
static PID: AtomicU32 = AtomicU32::new(0);
static NAME: OnceLock<(Vec<u8>, u64)> = OnceLock::new();

pub fn pid() -> u64 {
    PID.load(Relaxed).into()
}

/// The program's name and a hash of it. Its arguments may be private, and are not kept.
pub fn name() -> (&'static [u8], u64) {
    NAME.get().map_or((b"", 0), |(name, hash)| (name, *hash))
}

extern "C" fn note_pid() {
    PID.store(std::process::id(), Relaxed);
}

/// Runs before `main`, so it may allocate.
pub fn announce() {
    note_pid();
    // SAFETY: the handler only stores a number. Linux gives every program the path that
    // started it, as a string that lasts.
    let path = unsafe {
        libc::pthread_atfork(None, None, Some(note_pid));
        CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const c_char)
    };
    let name = last_part(path);
    NAME.get_or_init(|| (name.to_vec(), hash(name.iter().copied())));
    if let Some(program) = program(path)
        && program.loaded.add(1) == 0
        && let Ok(file) = std::env::current_exe()
    {
        program.path.set(file.as_os_str().as_bytes());
    }
}

/// A successful `exec` never returns, so it is counted first, and taken back if it fails.
///
/// # Safety
/// `path` is null or a C string.
pub unsafe fn starting(path: *const c_char, start: impl FnOnce() -> c_int) -> c_int {
    // SAFETY: as the caller promises.
    let found = (!path.is_null()).then(|| program(unsafe { CStr::from_ptr(path) }));
    let Some(program) = found.flatten() else { return start() };
    program.started.add(1);
    let error = start();
    program.failed.add((error != 0).into());
    error
}

fn program(path: &CStr) -> Option<&'static Program> {
    let name = last_part(path);
    let (program, _) = table::shared()?.programs.find(hash(name.iter().copied()))?;
    program.name.set(name);
    Some(program)
}

fn last_part(path: &CStr) -> &[u8] {
    path.to_bytes().rsplit(|&it| it == b'/').next().unwrap_or_default()
}
