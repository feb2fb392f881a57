//! A module as the user hands it over.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use heddle_ir::Archive;
use heddle_ir::archive::Storage;

use crate::merge::{Link, MERGED};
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
    Several(Vec<Module>),
    /// The objects of a link, with what the linker has decided.
    Linked(Box<Link>),
}

impl Contents {
    /// Whether all of it is the builder's work.
    pub(crate) fn is_built(&self) -> bool {
        match self {
            Self::Several(modules) => modules.iter().all(|module| module.contents.is_built()),
            contents => matches!(contents, Self::Built(..)),
        }
    }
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

    /// One module of several, joined as a linker would join their objects. Two definitions of a symbol are an error,
    /// unless one may give way. Every symbol that another object could name stays.
    pub fn merge(modules: impl IntoIterator<Item = Self>) -> Self {
        match <[Self; 1]>::try_from(Vec::from_iter(modules)) {
            Ok([only]) => only,
            Err(modules) => Self { name: MERGED.to_owned(), contents: Contents::Several(modules) },
        }
    }

    pub(crate) fn linked(link: Link) -> Self {
        Self { name: MERGED.to_owned(), contents: Contents::Linked(Box::new(link)) }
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
