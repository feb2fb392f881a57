//! A module as the user hands it over.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use heddle_ir::Archive;
use heddle_ir::archive::Storage;

use crate::{Error, Result, store, system};

/// Newest first, because it reads the most bitcode.
const DISASSEMBLERS: [&str; 9] = [
    "llvm-dis-22",
    "llvm-dis-21",
    "llvm-dis-20",
    "llvm-dis-19",
    "llvm-dis-18",
    "llvm-dis-17",
    "llvm-dis-16",
    "llvm-dis-15",
    "llvm-dis",
];

/// A translation unit, ready for a [`Compiler`](crate::Compiler): LLVM IR text, saved IR, or what a
/// [`ModuleBuilder`](crate::build::ModuleBuilder) has built. Faults in it are found when it is compiled.
pub struct Module {
    /// What diagnostics call it.
    pub(crate) name: String,
    pub(crate) contents: Contents,
}

pub(crate) enum Contents {
    Text(Storage),
    Saved(Storage),
    /// With an archive for each function that has a body, by symbol.
    Built(Box<heddle_ir::Module>, Vec<Option<Archive>>),
}

impl Module {
    /// Reads a file of LLVM IR text, or maps one of saved IR. Bitcode is converted by `llvm-dis`, if that is installed.
    ///
    /// If saved IR changes while it is mapped, compiling it is an error. For that long Heddle handles the `SIGBUS` of a
    /// truncated mapping; any other goes to the handler that the program had.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::new(path.display().to_string(), contents_of(path).map_err(|error| Error::file("read", path, error))?)
    }

    /// Like [`Self::open`], for what is already in memory. Diagnostics call it `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Self::new(name.to_owned(), Arc::new(bytes.into()))
    }

    fn new(name: String, mut bytes: Storage) -> Result<Self> {
        if heddle_llvm::is_bitcode(&bytes)
            && let Some(text) = DISASSEMBLERS.iter().find_map(|program| disassemble(program, &bytes))
        {
            bytes = Arc::new(text);
        }
        Ok(Self {
            name,
            contents: if store::is_saved(&bytes) { Contents::Saved(bytes) } else { Contents::Text(bytes) },
        })
    }
}

/// Only saved IR has the checksums by which a change under a mapping is found.
fn contents_of(path: &Path) -> io::Result<Storage> {
    let (file, mut magic) = (File::open(path)?, [0; 8]);
    if file.read_exact_at(&mut magic, 0).is_ok() && store::is_saved(&magic) {
        return system::map(&file);
    }
    Ok(Arc::new(system::read(&file)?))
}

fn disassemble(program: &str, bitcode: &[u8]) -> Option<Vec<u8>> {
    let mut child =
        Command::new(program).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    // It reads all its input before it writes.
    let sent = child.stdin.take()?.write_all(bitcode);
    let output = child.wait_with_output().ok()?;
    (sent.is_ok() && output.status.success()).then_some(output.stdout)
}
