//! Writing files so that they appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use crate::temporary::Temporary;
use crate::{Error, Result, system};

/// Linux follows no more.
const MOST_LINKS: usize = 40;

/// What the name of an output stands for.
enum Destination {
    /// One that this process has open, such as `/dev/stdout`. Whoever opened it has chosen where the bytes go.
    Descriptor(RawFd),
    /// A device, a pipe, or a file that another process has open.
    InPlace,
    /// A file to create or replace, once every symbolic link has been followed.
    File(PathBuf),
}

/// Replaces a file. `-` is standard output.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result {
    let written = destination(path).and_then(|destination| match destination {
        Destination::Descriptor(descriptor) => match system::duplicate(descriptor)?.write_all(bytes) {
            // A reader such as `head` has seen all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written,
        },
        Destination::InPlace => File::options().append(true).open(path)?.write_all(bytes),
        Destination::File(path) => replace(&path, 0o666, bytes),
    });
    written.map_err(|error| Error::file("write", path, error))
}

fn destination(path: &Path) -> io::Result<Destination> {
    if path == Path::new("-") {
        return Ok(Destination::Descriptor(libc::STDOUT_FILENO));
    }
    // This also fails on a link that the system would not follow.
    let is_file = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => true,
        metadata => metadata?.is_file(),
    };
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        let folder = folder_of(&path).canonicalize()?;
        if folder.starts_with("/proc") && folder.ends_with("fd") {
            let is_ours = folder.starts_with(fs::canonicalize("/proc/self")?);
            let descriptor = path.file_name().and_then(|name| name.to_str()?.parse().ok()).filter(|_| is_ours);
            return Ok(descriptor.map_or(Destination::InPlace, Destination::Descriptor));
        }
        path = folder.join(target);
    }
    Ok(if is_file { Destination::File(path) } else { Destination::InPlace })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Writes a file beside `path` and renames it. The process's umask applies to `mode`.
pub fn replace(path: &Path, mode: u32, bytes: &[u8]) -> io::Result<()> {
    let (temporary, mut file) = Temporary::file_in(folder_of(path), mode)?;
    file.write_all(bytes)?;
    temporary.rename(path)
}
