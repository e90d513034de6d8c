//! The least that it takes to share memory with a peer.

use crate::Message;
use anyhow::{Result, ensure};
use harness::{Inherited, unavailable};
use memmap2::MmapOptions;
use nix::errno::Errno;
use serde::{Deserialize, Serialize};
use std::ffi::CString;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::os::fd::FromRawFd;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A type that can live in memory that another process also uses.
///
/// # Safety
/// All zeros must be a valid value, it must hold no pointers, and everything in it must
/// be an atomic or otherwise safe to change through a shared reference.
pub unsafe trait Shareable: Sync + 'static {}

// SAFETY: an array adds nothing to its elements.
unsafe impl<T: Shareable, const N: usize> Shareable for [T; N] {}

/// macOS rounds a segment up to whole pages, so we ask for whole pages on every system.
const MACOS_PAGE: usize = 16 << 10;

/// A zeroed `T` in a nameless file. Put this handle in the peer's role.
#[derive(Deserialize, Serialize)]
pub struct Shared<T>(Inherited, PhantomData<T>);

impl<T> Copy for Shared<T> {}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Shareable> Shared<T> {
    /// In a memfd. The case is skipped if there is none.
    pub fn create() -> Result<Self> {
        Ok(Self(Inherited::new(memory_file(size_of::<T>())?)?, PhantomData))
    }

    /// In a memfd, or else in POSIX shared memory. The case must say so, by declaring
    /// [`harness::Need::SharedMemory`].
    pub fn create_portable() -> Result<Self> {
        Self::create().or_else(|_| Self::in_posix_segment())
    }

    fn in_posix_segment() -> Result<Self> {
        let file = unlinked_segment()?;
        file.set_len(size_of::<T>().next_multiple_of(MACOS_PAGE) as u64)?;
        Ok(Self(Inherited::new(file)?, PhantomData))
    }

    /// A handle can come from another process, so the file's size is not taken on trust.
    pub fn map(self) -> Result<&'static T> {
        let mapping = MmapOptions::new().populate().map_raw(&self.0.open::<File>()?)?;
        let (found, needed) = (mapping.len(), size_of::<T>());
        let fits = found == needed || found == needed.next_multiple_of(MACOS_PAGE);
        ensure!(fits, "the shared file has {found} bytes, not {needed}");
        ensure!(mapping.as_ptr().cast::<T>().is_aligned(), "the mapping is misaligned");
        let start = Box::leak(Box::new(mapping)).as_ptr();
        // SAFETY: the mapping is aligned, holds a `T`, and is never unmapped.
        Ok(unsafe { &*start.cast() })
    }
}

/// A memfd of this many zeros. The case is skipped if there is none.
pub fn memory_file(bytes: usize) -> Result<File> {
    let file = memfd().map_err(|why| unavailable(format!("no memfd: {why}")))?;
    file.set_len(bytes as u64)?;
    Ok(file)
}

#[cfg(target_os = "linux")]
fn memfd() -> nix::Result<File> {
    use nix::sys::memfd::{MFdFlags, memfd_create};
    memfd_create("shared", MFdFlags::empty()).map(File::from)
}

#[cfg(not(target_os = "linux"))]
fn memfd() -> nix::Result<File> {
    Err(nix::Error::ENOTSUP)
}

fn unlinked_segment() -> Result<File> {
    use nix::libc::{O_CREAT, O_EXCL, O_RDWR, shm_open, shm_unlink};
    let unguessable = RandomState::new().hash_one(std::process::id());
    let name = CString::new(format!("/shared-{unguessable:016x}"))?;
    // SAFETY: the name ends in a zero byte, and nothing else owns the new descriptor.
    unsafe {
        let fd =
            Errno::result(shm_open(name.as_ptr(), O_CREAT | O_EXCL | O_RDWR, 0o600))?;
        let file = File::from_raw_fd(fd);
        Errno::result(shm_unlink(name.as_ptr()))?;
        Ok(file)
    }
}

/// Room for a message. Copying it orders nothing: whoever uses it must see to that.
#[derive(Default)]
#[repr(C)]
pub struct Payload([AtomicU64; 4]);

impl Payload {
    #[inline]
    pub fn write(&self, message: &Message) {
        self.0.iter().zip(message).for_each(|(word, &new)| word.store(new, Relaxed));
    }

    #[inline]
    pub fn read(&self) -> Message {
        self.0.each_ref().map(|word| word.load(Relaxed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // SAFETY: it is all atomics, which may start at zero.
    unsafe impl Shareable for Payload {}

    #[test]
    fn two_mappings_of_a_posix_segment_are_the_same_memory() {
        let shared = Shared::<Payload>::in_posix_segment().unwrap();
        let (one, other) = (shared.map().unwrap(), shared.map().unwrap());
        assert_eq!(other.read(), [0; 4]);
        one.write(&[1, 2, 3, 4]);
        assert_eq!(other.read(), [1, 2, 3, 4]);
        assert!(Shared::<[Payload; 1000]>(shared.0, PhantomData).map().is_err());
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_of_another_size_is_refused() {
        let shared = Shared::<Payload>::create().unwrap();
        assert!(shared.map().is_ok());
        let larger = Shared::<[Payload; 2]>(shared.0, PhantomData).map();
        assert!(larger.err().unwrap().to_string().contains("32 bytes, not 64"));
    }
}
