//! Tells perf of an image's functions.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use super::Linker;
use crate::Error;

/// Appends them to the file where perf looks for this process's JIT symbols.
pub fn write_perf_map(linker: &Linker) -> Result<(), Error> {
    let lines: String =
        linker.functions().map(|(name, address, size)| format!("{address:x} {size:x} {name}\n")).collect();
    let path = format!("/tmp/perf-{}.map", std::process::id());
    // The folder is shared with other users, who could plant a link there.
    let file = OpenOptions::new().create(true).append(true).custom_flags(libc::O_NOFOLLOW).open(&path);
    let written = file.and_then(|mut file| file.write_all(lines.as_bytes()));
    written.map_err(|error| Error::new(format!("cannot write {path}: {error}")))
}
