//! POSIX shared memory, for systems without memfds.

use nix::fcntl::OFlag;
use nix::sys::mman::{shm_open, shm_unlink};
use nix::sys::stat::Mode;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Result;

/// macOS rounds a segment up to whole pages. Asking for whole pages of its largest size
/// makes the length the same on every system.
pub fn padded(size: usize) -> usize {
    size.next_multiple_of(16 << 10)
}

/// A zeroed segment, whose name has already been removed.
pub fn segment(size: usize) -> Result<File> {
    // macOS allows a name 31 bytes.
    let name =
        format!("/shmring-{:016x}", RandomState::new().hash_one(std::process::id()));
    let flags = OFlag::O_CREAT | OFlag::O_EXCL | OFlag::O_RDWR;
    let file = File::from(shm_open(&*name, flags, Mode::S_IRUSR | Mode::S_IWUSR)?);
    shm_unlink(&*name)?;
    file.set_len(padded(size) as u64)?;
    // Taking the pages now makes a full /dev/shm an error and not a later crash.
    #[cfg(target_os = "linux")]
    take_pages(&file, padded(size)).map_err(|error| match error.kind() {
        std::io::ErrorKind::StorageFull => std::io::Error::new(
            error.kind(),
            format!(
                "/dev/shm has no room for {size} more bytes; enlarge it, or send less"
            ),
        ),
        _ => error,
    })?;
    Ok(file)
}

#[cfg(target_os = "linux")]
pub fn take_pages(file: &File, size: usize) -> Result<()> {
    // A signal makes the kernel undo the whole call, so a frequent timer would starve a
    // single large one.
    const STEP: usize = 1 << 20;
    for start in (0..size).step_by(STEP) {
        let length = STEP.min(size - start);
        while let Err(error) =
            nix::fcntl::posix_fallocate(file, start as _, length as _)
        {
            if error != nix::Error::EINTR {
                return Err(error.into());
            }
        }
    }
    Ok(())
}
