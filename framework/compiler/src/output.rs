//! Writing files so that they appear whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Error, Result};

/// Replaces a file. `-` is standard output, and a device or a pipe is written in place.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result {
    let written = if path == Path::new("-") {
        let mut out = io::stdout().lock();
        let written = out.write_all(bytes).and_then(|()| out.flush());
        // A reader such as `head` has seen all that it wants.
        written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    } else if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        fs::write(path, bytes)
    } else {
        // Through a symbolic link, the file that it leads to is replaced.
        replace(&path.canonicalize().unwrap_or_else(|_| path.to_owned()), 0o666, |file| file.write_all(bytes))
    };
    written.map_err(|error| Error::file("write", path, error))
}

/// Writes a file beside `path` and renames it. The process's umask applies to `mode`.
pub fn replace(path: &Path, mode: u32, write: impl FnOnce(&mut fs::File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    write(file.as_file_mut())?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

pub const TEMPORARY_PREFIX: &str = ".heddle-";
