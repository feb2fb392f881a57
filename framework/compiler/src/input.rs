//! A module as the user hands it over.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use heddle_ir::Archive;
use heddle_ir::archive::Storage;

use crate::{Error, Result, store, system};

/// A translation unit, ready for a [`Compiler`](crate::Compiler): LLVM IR, saved IR, or what a
/// [`ModuleBuilder`](crate::build::ModuleBuilder) has built. Faults in it are found when it is compiled.
pub struct Module {
    /// What diagnostics call it.
    pub(crate) name: String,
    pub(crate) contents: Contents,
}

pub(crate) enum Contents {
    /// Text or bitcode.
    Llvm(Storage),
    Saved(Storage),
    /// With an archive for each function that has a body, by symbol.
    Built(Box<heddle_ir::Module>, Vec<Option<Archive>>),
}

impl Module {
    /// Reads a file of LLVM IR, as text or bitcode, or maps one of saved IR.
    ///
    /// If saved IR changes while it is mapped, compiling it is an error. For that long Heddle handles the `SIGBUS` of a
    /// truncated mapping; any other goes to the handler that the program had.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let contents = contents_of(path).map_err(|error| Error::file("read", path, error))?;
        Ok(Self::new(path.display().to_string(), contents))
    }

    /// Like [`Self::open`], for what is already in memory. Diagnostics call it `name`.
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Ok(Self::new(name.to_owned(), Arc::new(bytes.into())))
    }

    fn new(name: String, bytes: Storage) -> Self {
        Self { name, contents: if store::is_saved(&bytes) { Contents::Saved(bytes) } else { Contents::Llvm(bytes) } }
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
