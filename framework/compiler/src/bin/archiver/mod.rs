//! What the archive tools share. They do no work of their own.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

/// Becomes the tool of Heddle's clang, which also reads that clang's bitcode, or the system's if clang has none.
pub fn run(tool: &str) -> ExitCode {
    let heddle = std::env::current_exe().map_or_else(|_| "heddle".into(), |own| own.with_file_name("heddle"));
    let answer = Command::new(heddle).args(["cc", &format!("-print-prog-name=llvm-{tool}")]).output();
    let answer = answer.map(|finished| finished.stdout).unwrap_or_default();
    let named = Path::new(OsStr::from_bytes(answer.trim_ascii()));
    let program = if named.is_absolute() { named } else { Path::new(tool) };
    let error = Command::new(program).args(std::env::args_os().skip(1)).exec();
    eprintln!("error: cannot run {}: {error}", program.display());
    ExitCode::FAILURE
}
