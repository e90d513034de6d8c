//! File descriptors that a launch shares with its peer.

use anyhow::Result;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use serde::{Deserialize, Serialize};
use std::os::fd::{AsFd, BorrowedFd, IntoRawFd, OwnedFd, RawFd};

/// A descriptor that stays open for the life of the launch, and under the same number in
/// any peer started afterwards. Put it in the peer's role.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Inherited(RawFd);

impl Inherited {
    pub fn new(fd: impl Into<OwnedFd>) -> Result<Self> {
        let fd = fd.into();
        fcntl(&fd, FcntlArg::F_SETFD(FdFlag::empty()))?;
        Ok(Self(fd.into_raw_fd()))
    }

    /// A copy for a type that wants to own its descriptor.
    pub fn open<T: From<OwnedFd>>(self) -> Result<T> {
        Ok(self.as_fd().try_clone_to_owned()?.into())
    }
}

impl AsFd for Inherited {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: `new` gave up ownership, so neither process ever closes it.
        unsafe { BorrowedFd::borrow_raw(self.0) }
    }
}
