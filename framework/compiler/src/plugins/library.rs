//! Opens a plugin's shared library, and checks that it suits this host before any of its passes can run.

#![allow(unsafe_code)]

use std::error::Error as _;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::IntoRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use abi_stable::StableAbi;
use abi_stable::abi_stability::abi_checking::{AbiInstability, AbiInstabilityErrors, check_layout_compatibility};
use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME_WITH_NUL};
use abi_stable::type_layout::TypeLayout;
use heddle_plugin::abi::{REVISION, Registry, RootRef};
use libloading::Library;
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, elf};
use xxhash_rust::xxh3::xxh3_128;

use super::{Plugin, Plugins};
use crate::system;

type Register = extern "C" fn(&Registry) -> bool;

/// The libraries that the process has loaded, each with its real path and its digest. None is ever unloaded, since
/// passes, and their thread-local destructors, live as long as the process.
static LOADED: Mutex<Vec<(PathBuf, u128, &Library)>> = Mutex::new(Vec::new());

impl Plugins {
    /// Adds a library's passes. They replace those that an earlier build of the same file has declared.
    ///
    /// # Safety
    /// The library's code runs.
    pub unsafe fn load(&mut self, path: &Path) -> Result<(), String> {
        let bytes = File::open(path).and_then(|file| system::read(&file)).map_err(|error| error.to_string())?;
        check_file(&bytes)?;
        let (real_path, digest) = (path.canonicalize().unwrap_or_else(|_| path.to_owned()), xxh3_128(&bytes));
        let mut plugins = self.clone();
        for (id, plugin) in self.plugins.iter().enumerate() {
            match plugin {
                Plugin::Library { real_path: known, digest: contents, .. } if *known == real_path => {
                    if *contents == digest && self.passes.iter().any(|pass| pass.plugin == id) {
                        return Ok(());
                    }
                    plugins.passes.retain(|pass| pass.plugin != id);
                }
                _ => {}
            }
        }
        // SAFETY: the caller's promise.
        let (register, is_first_party) = unsafe { entry(open(path, &real_path, &bytes, digest)?) }?;
        let plugin = Plugin::Library { path: path.to_owned(), real_path, is_first_party, digest };
        plugins.register(plugin, |registry| register(registry))?;
        *self = plugins;
        Ok(())
    }
}

/// Has the system load exactly these bytes, which the cache knows by their digest.
///
/// It is given a copy. For the file itself it would answer with an earlier build of that name, and writing to the file
/// would pull the code from under the process.
///
/// # Safety
/// The library's code runs.
unsafe fn open(path: &Path, real_path: &Path, bytes: &[u8], digest: u128) -> Result<&'static Library, String> {
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    let builds = loaded.iter().filter(|(known, ..)| known == real_path);
    if let Some((.., library)) = builds.clone().find(|&&(_, contents, _)| contents == digest) {
        return Ok(library);
    }
    let stays = needs_its_folder(bytes);
    if stays && builds.count() != 0 {
        return Err("it has changed, and a library that names $ORIGIN can be loaded only once in a process".to_owned());
    }
    // A path without a slash would be searched for.
    let name =
        if stays { std::path::absolute(path) } else { private_copy(bytes) }.map_err(|error| error.to_string())?;
    // SAFETY: the caller's promise.
    let library = unsafe { Library::new(&name) }.map_err(|error| {
        let cause = error.source().unwrap_or(&error).to_string();
        cause.trim_start_matches(&format!("{}: ", name.display())).to_owned()
    })?;
    let library = Box::leak(Box::new(library));
    loaded.push((real_path.to_owned(), digest, library));
    if stays && std::fs::read(path).ok().as_deref() != Some(bytes) {
        return Err("it changed while it was being read".to_owned());
    }
    Ok(library)
}

/// Whether a library finds others by its own place, which a copy could not.
fn needs_its_folder(bytes: &[u8]) -> bool {
    let file = ElfFile64::<LittleEndian>::parse(bytes).ok();
    let names = file.and_then(|file| file.section_by_name(".dynstr")?.data().ok()).map(String::from_utf8_lossy);
    names.is_some_and(|names| names.contains("$ORIGIN") || names.contains("${ORIGIN}"))
}

/// The copy stays open, so that its name stays its own, and debuggers and backtraces can read it.
fn private_copy(bytes: &[u8]) -> io::Result<PathBuf> {
    let mut copy = system::anonymous_file()?;
    copy.write_all(bytes)?;
    Ok(Path::new("/proc/self").canonicalize()?.join(format!("fd/{}", copy.into_raw_fd())))
}

/// How a library declares its passes, and whether it is Heddle's own and of this release.
///
/// # Safety
/// The library's code runs.
unsafe fn entry(library: &Library) -> Result<(Register, bool), String> {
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
    Ok((register, release.is_ok_and(|release| release == env!("CARGO_PKG_VERSION"))))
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
