//! What the second release has added to the promises of the first, whose rules hold here too: **nothing in this folder
//! ever changes**, and no test depends on wording, layout or the choice of instructions.

#![allow(unsafe_code)]

mod api;
mod command_line;
mod plugins;
mod saved;

use std::path::{Path, PathBuf};
use std::process::Command;

const LEVELS: [&str; 6] = ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"];

fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frozen/release-2").join(name)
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
