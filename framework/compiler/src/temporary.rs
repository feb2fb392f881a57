//! Temporary files and folders that a signal does not leave behind.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::system::Cleanup;

/// How the name of a temporary file starts. Letters and digits follow.
pub const TEMPORARY_PREFIX: &str = ".heddle-";

/// A file or folder that is removed when this is dropped, or when a signal or a lack of memory ends the command.
pub struct Temporary {
    path: PathBuf,
    _cleanup: Cleanup,
}

impl Temporary {
    /// An empty folder in the system's place for them, which only this user can enter.
    pub fn folder() -> io::Result<Self> {
        let (path, _cleanup) = Cleanup::register(|| {
            let private = Permissions::from_mode(0o700);
            let folder = tempfile::Builder::new().prefix("heddle-").permissions(private).tempdir()?;
            Ok((folder.path().to_owned(), move || drop(folder)))
        })?;
        Ok(Self { path, _cleanup })
    }

    /// An empty file in that folder. The process's umask applies to `mode`.
    pub fn file_in(folder: &Path, mode: u32) -> io::Result<(Self, File)> {
        let ((file, path), _cleanup) = Cleanup::register(|| {
            let permissions = Permissions::from_mode(mode);
            let file =
                tempfile::Builder::new().prefix(TEMPORARY_PREFIX).permissions(permissions).tempfile_in(folder)?;
            let (file, path) = file.into_parts();
            Ok(((file, path.to_path_buf()), move || drop(path)))
        })?;
        Ok((Self { path, _cleanup }, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps it, under another name.
    pub fn rename(self, path: &Path) -> io::Result<()> {
        fs::rename(&self.path, path)
    }
}
