//! Finds and reads the shared libraries that an executable links with, without running any of their code.
//!
//! Only the dynamic loader knows where it would look, so it is asked, as `ldd` asks it.

use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::{self, Read};
use std::process::{Command, Stdio};

use memmap2::Mmap;
use object::read::elf::{FileHeader, Sym};
use object::{LittleEndian, elf};

use crate::Error;
use crate::jit::{RUNTIME_LIBRARIES, library_file_names};

const C_LIBRARY: &str = "libc.so.6";

pub struct Library {
    pub path: String,
    /// Whether the user asked for it. Any other is loaded only if the program uses it.
    pub is_requested: bool,
    contents: Mmap,
}

/// An entry of a library's dynamic symbol table.
pub struct Mention<'a> {
    pub name: &'a [u8],
    pub is_defined: bool,
    pub version: Option<&'a [u8]>,
    /// Whether that version is kept only for old programs.
    pub is_retired: bool,
}

/// The dynamic loader that runs this process.
#[allow(unsafe_code)]
pub fn loader() -> Result<String, Error> {
    let mut info = std::mem::MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` only fills the record, which is also valid as all zeros. The loader keeps its name for ever.
    unsafe {
        libc::dladdr(libc::dlsym(libc::RTLD_DEFAULT, c"__tls_get_addr".as_ptr()), info.as_mut_ptr());
        let name = info.assume_init().dli_fname;
        let name = (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned());
        name.ok_or_else(|| Error::new("there is no dynamic loader to link the program's libraries"))
    }
}

/// In the order of a linker's search: those requested, the runtime libraries, and then all that those depend on.
pub fn find(loader: &str, requested: &[String]) -> Result<Vec<Library>, Error> {
    let cannot_open = |name: &str, cause: io::Error| Error::new(format!("cannot open library `{name}`: {cause}"));
    let own_file =
        std::env::current_exe().map_err(|error| Error::new(format!("cannot find Heddle's file: {error}")))?;
    let list_with =
        |names: &[String]| list(loader, &["--preload".as_ref(), names.join(" ").as_ref(), own_file.as_ref()]);
    let path_of = |listing: &[(String, String)], wanted: &str| {
        listing.iter().find(|(name, _)| name == wanted).map(|(_, path)| path.clone())
    };

    let (mut libraries, mut dependencies) = (Vec::new(), Vec::new());
    for name in requested {
        let path = if name.contains('/') {
            dependencies.extend(list(loader, &[name.as_ref()])?);
            Some(name.clone())
        } else {
            let candidates = library_file_names(name);
            let listing = list_with(&candidates)?;
            let path = candidates.iter().find_map(|candidate| path_of(&listing, candidate));
            dependencies.extend(listing);
            path
        };
        let path = path.ok_or_else(|| cannot_open(name, io::Error::other("the dynamic loader finds no such file")))?;
        libraries.push(Library::open(path, true).map_err(|cause| cannot_open(name, cause))?);
    }

    let runtimes = list_with(&RUNTIME_LIBRARIES.map(String::from))?;
    let preferred: Vec<String> =
        [C_LIBRARY].into_iter().chain(RUNTIME_LIBRARIES).filter_map(|name| path_of(&runtimes, name)).collect();
    for path in preferred.into_iter().chain(runtimes.into_iter().chain(dependencies).map(|(_, path)| path)) {
        if !libraries.iter().any(|known| known.path == path) {
            libraries.push(Library::open(path.clone(), false).map_err(|cause| cannot_open(&path, cause))?);
        }
    }
    Ok(libraries)
}

/// The name and the path of each library that the loader finds for these arguments.
fn list(loader: &str, arguments: &[&OsStr]) -> Result<Vec<(String, String)>, Error> {
    let mut command = Command::new(loader);
    command.args(arguments).env("LD_TRACE_LOADED_OBJECTS", "1").stdin(Stdio::null()).stderr(Stdio::null());
    let mut listing = Vec::new();
    let listed = command.stdout(Stdio::piped()).spawn().and_then(|mut child| {
        child.stdout.take().expect("it is piped").read_to_end(&mut listing)?;
        // The status adds nothing, and there is none if the process ignores `SIGCHLD`.
        _ = child.wait();
        Ok(())
    });
    listed.map_err(|error| Error::new(format!("cannot ask {loader} for the program's libraries: {error}")))?;

    // A line is `NAME => PATH (0xADDRESS)`, `PATH (0xADDRESS)` or `NAME => not found`.
    let mut found = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines().map(str::trim_start) {
        if let Some(name) = line.strip_suffix(" => not found") {
            return Err(Error::new(format!("cannot find `{name}`, which a library of the program needs")));
        }
        let Some((entry, _)) = line.rsplit_once(" (0x") else { continue };
        let (name, path) = entry.split_once(" => ").unwrap_or((entry, entry));
        if path.contains('/') {
            found.push((name.to_owned(), path.to_owned()));
        }
    }
    Ok(found)
}

impl Library {
    #[allow(unsafe_code)]
    fn open(path: String, is_requested: bool) -> io::Result<Self> {
        // SAFETY: the loader is about to map the same file, and the program cannot survive a change to it either.
        let contents = unsafe { Mmap::map(&File::open(&path)?) }?;
        Ok(Library { path, is_requested, contents })
    }

    pub fn visit_symbols<'a>(&'a self, mut visit: impl FnMut(Mention<'a>)) -> Result<(), Error> {
        let data = &self.contents[..];
        let mut read = || {
            let sections = elf::FileHeader64::<LittleEndian>::parse(data)?.sections(LittleEndian, data)?;
            let symbols = sections.symbols(LittleEndian, data, elf::SHT_DYNSYM)?;
            let versions = sections.versions(LittleEndian, data)?.unwrap_or_default();
            for (index, symbol) in symbols.enumerate().skip(1) {
                let version = versions.version_index(LittleEndian, index);
                visit(Mention {
                    name: symbols.symbol_name(LittleEndian, symbol)?,
                    is_defined: !symbol.is_undefined(LittleEndian),
                    version: versions.version(version.index())?.map(|version| version.name()),
                    is_retired: version.is_hidden(),
                });
            }
            Ok(())
        };
        read().map_err(|cause: object::Error| Error::new(format!("cannot open library `{}`: {cause}", self.path)))
    }
}
