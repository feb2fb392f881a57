//! Finds the symbols that JIT code uses but does not define.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, OnceLock};

use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
use rustc_hash::FxHashMap;

use crate::Error;

/// What a C or C++ compiler driver would link without being asked. Each is opened when the search first reaches it.
pub const RUNTIME_LIBRARIES: [&str; 4] = ["libm.so.6", "libgcc_s.so.1", "libatomic.so.1", "libstdc++.so.6"];

static RUNTIMES: [OnceLock<Option<Library>>; RUNTIME_LIBRARIES.len()] = [const { OnceLock::new() }; _];

/// The state behind `__builtin_cpu_supports`. A linker takes it from libgcc's static library; the shared one has it under
/// an old version only.
pub const RETIRED_SYMBOLS: [&CStr; 2] = [c"__cpu_model", c"__cpu_indicator_init"];

/// The files that `-l NAME` may stand for, best first.
pub fn library_file_names(name: &str) -> Vec<String> {
    if name.contains('/') || name.contains(".so") {
        return vec![name.to_owned()];
    }
    // The plain name is missing without the development package, and is a linker script for some libraries.
    let versions = (0..=9).rev().map(|version| format!("lib{name}.so.{version}"));
    [format!("lib{name}.so")].into_iter().chain(versions).collect()
}

/// Where an [`Image`](crate::Image) looks for the symbols that its module only declares.
///
/// It tries the names defined here, then the libraries opened here, then the process, and last the C and C++ runtimes.
#[derive(Clone, Default, Debug)]
pub struct Imports {
    defined: FxHashMap<Box<str>, usize>,
    libraries: Vec<Arc<Library>>,
}

impl Imports {
    /// Only the process and the runtime libraries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `name` stand for a function or variable of the host.
    pub fn define(&mut self, name: &str, address: *const c_void) {
        self.defined.insert(name.into(), address.expose_provenance());
    }

    /// Opens a shared library, given as to a linker's `-l` (`z` for `libz.so`) or as a path.
    ///
    /// # Safety
    ///
    /// The library's constructors run.
    pub unsafe fn open_library(&mut self, name: &str) -> Result<(), Error> {
        // SAFETY: the caller vouches for the library.
        let open = |file: &str| unsafe { Library::open(Some(file), RTLD_NOW | RTLD_LOCAL) };
        let files = library_file_names(name);
        let library = open(&files[0]).or_else(|error| files[1..].iter().find_map(|file| open(file).ok()).ok_or(error));
        let library = library.map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::new(format!("cannot open library `{name}`: {cause}"))
        })?;
        self.libraries.push(Arc::new(library));
        Ok(())
    }

    /// With these libraries open, which must be the system's own.
    pub(crate) fn with_system_libraries(names: &[String]) -> Result<Self, Error> {
        let mut imports = Self::new();
        for name in names {
            // SAFETY: they are trusted as the C library is.
            unsafe { imports.open_library(name) }?;
        }
        Ok(imports)
    }

    /// Opens the runtime library that defines `name`, unless something that is open already does.
    pub(crate) fn open_runtime_for(&self, name: &str) {
        self.find(name);
    }

    pub(crate) fn is_defined_by_open_library(&self, name: &str) -> bool {
        let mut open_runtimes = RUNTIMES.iter().filter_map(|library| library.get()?.as_ref());
        self.find_loaded(name).or_else(|| open_runtimes.find_map(|library| lookup(library, name))).is_some()
    }

    /// The libraries alone, for an image to keep open.
    pub(super) fn libraries(&self) -> Self {
        Imports { defined: FxHashMap::default(), libraries: self.libraries.clone() }
    }

    /// Searches what is loaded already. For a thread-local variable, the address is the calling thread's.
    pub(super) fn find_loaded(&self, name: &str) -> Option<usize> {
        static PROCESS: OnceLock<Library> = OnceLock::new();
        let libraries = || self.libraries.iter().map(|library| &**library).chain([PROCESS.get_or_init(Library::this)]);
        self.defined.get(name).copied().or_else(|| libraries().find_map(|library| lookup(library, name)))
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let mut runtimes = RUNTIMES.iter().zip(RUNTIME_LIBRARIES).filter_map(|(library, file)| {
            // SAFETY: these are the system's own runtime libraries.
            library.get_or_init(|| unsafe { Library::open(Some(file), RTLD_NOW | RTLD_LOCAL) }.ok()).as_ref()
        });
        (self.find_loaded(name))
            .or_else(|| statically_linked(name))
            .or_else(|| runtimes.find_map(|library| lookup(library, name)))
    }
}

fn lookup(library: &Library, name: &str) -> Option<usize> {
    // SAFETY: the address is only read as an address.
    let symbol = unsafe { library.get::<*mut c_void>(name) }.ok()?;
    Some(symbol.into_raw().expose_provenance())
}

/// What a linker would take from a static library. That is where glibc kept these functions before version 2.33.
fn statically_linked(name: &str) -> Option<usize> {
    let address = match name.strip_suffix("64").unwrap_or(name) {
        _ if let Some(name) = RETIRED_SYMBOLS.into_iter().find(|retired| retired.to_bytes() == name.as_bytes()) => {
            // SAFETY: both strings are terminated.
            unsafe { libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), c"GCC_4.8.0".as_ptr()) }.cast_const().cast()
        }
        "stat" => libc::stat as *const (),
        "fstat" => libc::fstat as *const (),
        "lstat" => libc::lstat as *const (),
        "fstatat" => libc::fstatat as *const (),
        "mknod" => libc::mknod as *const (),
        "mknodat" => libc::mknodat as *const (),
        _ => return None,
    };
    (!address.is_null()).then(|| address.expose_provenance())
}
