//! What the one-word commands share. They hold no compiler of their own.

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// Becomes the `heddle` that is installed beside this program.
pub fn run(subcommand: &str) -> ExitCode {
    let heddle = std::env::current_exe().map_or_else(|_| "heddle".into(), |own| own.with_file_name("heddle"));
    let error = Command::new(&heddle).arg(subcommand).args(std::env::args_os().skip(1)).exec();
    eprintln!("error: cannot run {}: {error}", heddle.display());
    ExitCode::FAILURE
}
