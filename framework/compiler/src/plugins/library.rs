//! Opens a plugin's shared library, and checks that it suits this host before any of its passes can run.

#![allow(unsafe_code)]

use std::error::Error as _;
use std::path::Path;

use abi_stable::StableAbi;
use abi_stable::abi_stability::abi_checking::{AbiInstability, AbiInstabilityErrors, check_layout_compatibility};
use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME_WITH_NUL};
use abi_stable::type_layout::TypeLayout;
use heddle_plugin::abi::{REVISION, Registry, RootRef};
use libloading::Library;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, elf};

use super::Plugin;
use crate::system::read_file;
use crate::{Compiler, Error};

type Register = extern "C" fn(&Registry) -> bool;

impl Compiler {
    /// Loads a plugin, whose passes join the pipeline where they declare.
    ///
    /// # Safety
    /// A plugin is native code, and can do anything.
    pub unsafe fn load_plugin(&mut self, path: impl AsRef<Path>) -> crate::Result {
        let (plugins, path) = (self.plugins_mut(), path.as_ref());
        let refuse = |cause| Error::file("load the plugin", path, cause);
        let same_file = |known: &Path| known.canonicalize().is_ok_and(|known| path.canonicalize().ok() == Some(known));
        if plugins.plugins.iter().any(|plugin| matches!(plugin, Plugin::Library { path, .. } if same_file(path))) {
            return Ok(());
        }
        // SAFETY: the caller's promise.
        let (plugin, register) = unsafe { open(path) }.map_err(refuse)?;
        plugins.register(plugin, |registry| register(registry)).map_err(refuse)
    }
}

/// # Safety
/// The library's code runs.
unsafe fn open(path: &Path) -> Result<(Plugin, Register), String> {
    let bytes = read_file(path).map_err(|error| error.to_string())?;
    check_file(&bytes)?;
    // A path without a slash would be searched for.
    let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
    // SAFETY: the caller's promise.
    let library = unsafe { Library::new(&absolute) }.map_err(|error| error.source().unwrap_or(&error).to_string())?;
    // Its passes, and their thread-local destructors, live as long as the process.
    let library: &Library = Box::leak(Box::new(library));

    // SAFETY: each of these names is reserved for a symbol of the type that it is read as.
    let (header, c_revision, c_register, release) = unsafe {
        (
            library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME_WITH_NUL.as_bytes()).map(|header| *header),
            library.get::<*const u32>(b"heddle_plugin_revision\0").map(|revision| **revision),
            library.get::<Register>(b"heddle_plugin_register\0").map(|register| *register),
            library.get::<*const &str>(b"heddle_first_party_release\0").map(|release| **release),
        )
    };
    let (revision, register) = match (header, c_revision, c_register) {
        (Ok(header), ..) => rust_entry(header)?,
        (_, Ok(revision), Ok(register)) => (revision, register),
        _ => return Err("it is a library, but not a Heddle plugin".to_owned()),
    };
    if revision > REVISION {
        return Err(format!("it needs a newer Heddle: its ABI revision is {revision}, and this one's is {REVISION}"));
    }
    let is_first_party = release.is_ok_and(|release| release == env!("CARGO_PKG_VERSION"));
    let digest = xxhash_rust::xxh3::xxh3_128(&bytes);
    Ok((Plugin::Library { path: path.to_owned(), is_first_party, digest }, register))
}

/// The system's loader would crash on a truncated library.
fn check_file(bytes: &[u8]) -> Result<(), String> {
    if !bytes.starts_with(&elf::ELFMAG) {
        return Err("it is not a shared library".to_owned());
    }
    let is_whole = || {
        let header = elf::FileHeader64::<LittleEndian>::parse(bytes).ok()?;
        header.section_headers(LittleEndian, bytes).ok()?;
        let segments = header.program_headers(LittleEndian, bytes).ok()?;
        segments.iter().all(|segment| segment.data(LittleEndian, bytes).is_ok()).then_some(())
    };
    is_whole().ok_or_else(|| "the library is truncated or damaged".to_owned())
}

fn rust_entry(header: AbiHeaderRef) -> Result<(u32, Register), String> {
    let incompatible =
        |cause: &dyn std::fmt::Display| format!("its ABI is incompatible: {}", summarise(&cause.to_string()));
    let header = header.upgrade().map_err(|error| incompatible(&error))?;
    let layout = header.layout().ok_or("it was built without the layout by which its ABI is checked")?;
    // A check fails if its second layout is a prefix of its first, so an older plugin passes only the reverse one.
    if let Err(error) = check_layout(RootRef::LAYOUT, layout) {
        check_layout(layout, RootRef::LAYOUT).map_err(|_| incompatible(&error))?;
    }
    // SAFETY: the layout has just been checked.
    let root = unsafe { header.init_root_module_with_unchecked_layout::<RootRef>() };
    let root = root.map_err(|error| incompatible(&error))?;
    Ok((root.revision(), root.register()))
}

/// `abi_stable` would also refuse any type from another major version of the SDK's package. Only its layout matters.
fn check_layout(expected: &'static TypeLayout, found: &'static TypeLayout) -> Result<(), AbiInstabilityErrors> {
    let Err(mut report) = check_layout_compatibility(expected, found) else { return Ok(()) };
    for error in &mut report.errors {
        error.errs.retain(|cause| !matches!(cause, AbiInstability::PackageVersion(_)));
    }
    report.errors.retain(|error| !error.errs.is_empty());
    if report.errors.is_empty() { Ok(()) } else { Err(report) }
}

/// A layout error can run to thousands of lines.
fn summarise(error: &str) -> String {
    let mut causes: Vec<&str> =
        error.lines().filter_map(|line| line.trim().strip_prefix("Error:")).map(str::trim).collect();
    causes.sort_unstable();
    causes.dedup();
    let first_line = || error.lines().find(|line| !line.trim().is_empty()).unwrap_or_default().trim().to_owned();
    if causes.is_empty() { first_line() } else { causes.join(", ") }
}

#[cfg(all(test, feature = "builtin"))]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use crate::plugins::Plugins;
    use crate::{Compiler, HOST_TARGET, Module, Options};

    fn case(name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)
    }

    /// Cargo puts the libraries of this package's dev-dependencies there.
    fn beside_the_test(library: &str) -> PathBuf {
        std::env::current_exe().unwrap().with_file_name(library)
    }

    #[test]
    fn a_host_with_nothing_built_in_writes_the_same_bytes() {
        for level in 0..=2 {
            let options = Options { level, ..Options::default() };
            let (mut usual, mut bare) =
                (Compiler::new(options.clone()), Compiler::with_plugins(options, Plugins::default()));
            assert!(bare.compile(Module::open(case("squares.ll")).unwrap(), HOST_TARGET).is_err());
            for shim in ["libheddle_x86_64_shim.so", "libheddle_passes_shim.so"] {
                // SAFETY: these are Heddle's own.
                unsafe { bare.load_plugin(beside_the_test(shim)) }.unwrap();
            }
            for target in ["avx2", "ptx"] {
                // SAFETY: as above.
                unsafe { bare.load_plugin(beside_the_test(&format!("libheddle_{target}_shim.so"))) }.unwrap();
                let compile = |compiler: &mut Compiler| {
                    compiler.compile(Module::open(case("kernels/groups.ll")).unwrap(), target).unwrap()
                };
                assert!(compile(&mut usual) == compile(&mut bare), "{target} at -O{level}");
            }
            for entry in fs::read_dir(case("passes")).unwrap() {
                let path = entry.unwrap().path();
                let compile =
                    |compiler: &mut Compiler| compiler.compile(Module::open(&path).unwrap(), HOST_TARGET).unwrap();
                assert!(compile(&mut usual) == compile(&mut bare), "{} at -O{level}", path.display());
            }
        }
    }
}
