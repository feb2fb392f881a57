//! What every later release must keep: the Rust API, the plugin interface, the command line and the saved format.
//!
//! **Nothing in this folder ever changes.** If one of these tests fails, Heddle has broken a promise, and Heddle is what
//! to mend. A release that adds a format version, an ABI revision or some API adds files and tests of its own.
//!
//! So these tests use nothing from outside the folder, and depend on no wording, layout or choice of instructions.

#![allow(unsafe_code)]

mod api;
mod command_line;
mod plugins;
mod saved;

use std::path::{Path, PathBuf};
use std::process::Command;

const LEVELS: [&str; 3] = ["-O0", "-O1", "-O2"];

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen").join(name)
}

fn heddle(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_heddle"));
    command.args(arguments).env_remove("HEDDLE_CACHE").env_remove("HEDDLE_FLAGS");
    command
}

/// The standard output and the standard error of a command that must succeed.
#[track_caller]
fn succeed(command: &mut Command) -> (String, String) {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    (stdout, stderr)
}
