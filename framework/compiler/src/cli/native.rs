//! The native code that the user names, and so vouches for: plugins, libraries and the program itself.

#![allow(unsafe_code)]

use std::ffi::OsString;
use std::path::Path;

use crate::{Compiler, Imports, Jit, Result};

pub fn load_plugin(compiler: &mut Compiler, path: &Path) -> Result {
    // SAFETY: the user asked for this plugin.
    unsafe { compiler.load_plugin(path) }
}

pub fn open_libraries(libraries: &[String]) -> Result<Imports> {
    let mut imports = Imports::new();
    for library in libraries {
        // SAFETY: the user asked for this library.
        unsafe { imports.open_library(library) }?;
    }
    Ok(imports)
}

/// Exits with the program's status, unless it cannot start.
pub fn run_program(mut jit: Jit, arguments: &[OsString]) -> Result {
    // SAFETY: the user asked for this program, which expects the signal that Rust's runtime ignores.
    let status = unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        jit.run_main(arguments)
    }?;
    // The code must stay in memory for the program's exit handlers.
    std::process::exit(status)
}
