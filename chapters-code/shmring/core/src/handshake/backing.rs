//! The file behind the memory.

use super::posix;
use crate::{Error, Result};
use std::fs::File;
use std::io::{ErrorKind, Read};

#[derive(Clone, Copy, PartialEq)]
pub enum Backing {
    Sealed,
    Unsealed,
    Posix,
}

impl Backing {
    /// Only a refusal gives up the seal. A passing shortage, of descriptors say, does not.
    pub fn best() -> Self {
        match seal::memfd().map_err(|error| error.kind()) {
            Err(ErrorKind::Unsupported | ErrorKind::PermissionDenied) => Self::Posix,
            _ => Self::Sealed,
        }
    }

    pub fn create(self, size: usize) -> Result<File> {
        let mut file = match self {
            Self::Sealed => seal::memfd()?,
            Self::Unsealed => temporary()?,
            Self::Posix => return Ok(posix::segment(size)?),
        };
        // Taking the pages now makes a shortage an error, and not a later crash.
        if self == Self::Sealed {
            seal::fix_size(&file, size)?;
        } else {
            std::io::copy(&mut std::io::repeat(0).take(size as u64), &mut file)?;
        }
        Ok(file)
    }

    /// The seal comes first: only a size that cannot shrink is worth checking.
    pub fn check(self, file: &File, size: usize) -> Result<()> {
        if self == Self::Sealed && !seal::cannot_shrink(file) {
            return Err(Error::Refused(
                "its memory is not sealed against shrinking".into(),
            ));
        }
        match file.metadata()?.len() {
            actual if actual == size as u64 => Ok(()),
            actual if self != Self::Sealed && actual == posix::padded(size) as u64 => {
                Ok(())
            }
            actual => Err(Error::Refused(format!("it has {actual} bytes, not {size}"))),
        }
    }
}

fn temporary() -> std::io::Result<File> {
    let (fd, path) =
        nix::unistd::mkstemp(&std::env::temp_dir().join("shmring-XXXXXX"))?;
    std::fs::remove_file(path)?;
    File::from(fd).try_clone() // unlike the original, the copy is closed on exec
}

#[cfg(target_os = "linux")]
mod seal {
    use nix::fcntl::{FcntlArg, SealFlag, fcntl};
    use nix::sys::memfd::{MFdFlags, memfd_create};
    use std::{fs::File, io::Result};

    pub fn memfd() -> Result<File> {
        Ok(memfd_create(
            "shmring",
            MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING,
        )?
        .into())
    }

    pub fn fix_size(file: &File, size: usize) -> Result<()> {
        super::posix::take_pages(file, size)?;
        let seals =
            SealFlag::F_SEAL_SHRINK | SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SEAL;
        Ok(fcntl(file, FcntlArg::F_ADD_SEALS(seals)).map(drop)?)
    }

    pub fn cannot_shrink(file: &File) -> bool {
        let seals =
            fcntl(file, FcntlArg::F_GET_SEALS).map(SealFlag::from_bits_truncate);
        seals.is_ok_and(|seals| seals.contains(SealFlag::F_SEAL_SHRINK))
    }
}

#[cfg(not(target_os = "linux"))]
mod seal {
    use std::{fs::File, io};

    pub fn memfd() -> io::Result<File> {
        let advice = "sealed memory needs Linux; use create_portable";
        Err(io::Error::new(io::ErrorKind::Unsupported, advice))
    }

    pub fn fix_size(_: &File, _: usize) -> io::Result<()> {
        memfd().map(drop)
    }

    pub fn cannot_shrink(_: &File) -> bool {
        false
    }
}
