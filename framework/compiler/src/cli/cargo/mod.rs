//! `cargo heddle`: Cargo's own command, with Heddle as the back end.
//!
//! One program has three roles. As the subcommand it starts Cargo, with itself as the [wrapper](rustc) of rustc. As the
//! wrapper it has rustc write bitcode in place of objects, and names itself as the [linker]. In those two roles it
//! [compiles](backend) the bitcode, so that none reaches the real linker.

mod backend;
mod linker;
mod rustc;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use xxhash_rust::xxh3::xxh3_128;

use super::flags::Flags;
use crate::{Error, Result};

// What the subcommand tells the other roles, through the environment.
/// `target/heddle`.
const FOLDER: &str = "HEDDLE_CARGO_FOLDER";
/// Where the user ran the command. Paths in `HEDDLE_FLAGS` start there.
const START: &str = "HEDDLE_CARGO_START";
/// A hash of Heddle, its options and its plugins. Each crate that Heddle compiles depends on it.
const IDENTITY: &str = "HEDDLE_CARGO_IDENTITY";

const USAGE: &str = "Runs a command of Cargo with Heddle as the back end. The output goes to target/heddle.

Usage: cargo heddle build|run|test|bench|install [CARGO'S ARGUMENTS]...

HEDDLE_FLAGS holds Heddle's own options, such as --plugin FILE.so and --no-fallback.";

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

pub fn main(Arguments { words }: Arguments) -> Result {
    let status = match &words[..] {
        [name, rest @ ..] if name == "heddle" => return run_cargo(rest),
        _ if let Some(link) = linker::Link::from_environment() => link.run(words)?,
        [rustc, rest @ ..] if env::var_os(FOLDER).is_some() => rustc::wrap(rustc, rest)?,
        _ => return run_cargo(&words),
    };
    std::process::exit(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
}

fn run_cargo(arguments: &[OsString]) -> Result {
    match arguments {
        [] => return Err(Error::usage(format_args!("a command is missing\n\n{USAGE}"))),
        [help] if help == "-h" || help == "--help" => {
            println!("{USAGE}");
            return Ok(());
        }
        _ => {}
    }
    let identity = xxh3_128(Flags::new([]).identity()?.as_bytes());
    let own = arguments.iter().position(|word| word == "--").unwrap_or(arguments.len());
    let (mut own, programs) = (arguments[..own].to_vec(), &arguments[own..]);
    let start = env::current_dir().map_err(Error::system)?;
    let mut cargo = cargo();
    // Without a workspace, as for `install` from a registry, Cargo builds in a temporary folder.
    let folder = target_folder(&mut own).map(|target| start.join(target).join("heddle"));
    if let Some(folder) = &folder {
        cargo.env("CARGO_TARGET_DIR", folder).env("CARGO_BUILD_BUILD_DIR", folder);
    }
    cargo.args(own).args(programs).env("RUSTC_WRAPPER", own_program()?).env(FOLDER, folder.unwrap_or_default());
    let error = cargo.env(START, start).env(IDENTITY, format!("{identity:032x}")).exec();
    Err(Error::file("run", cargo.get_program().as_ref(), error))
}

fn cargo() -> Command {
    Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
}

/// The program that has all three roles.
fn own_program() -> Result<PathBuf> {
    Ok(env::current_exe().map_err(Error::system)?.with_file_name("cargo-heddle"))
}

/// Where an ordinary build would go. A `--target-dir` is taken out of the arguments.
fn target_folder(arguments: &mut Vec<OsString>) -> Option<PathBuf> {
    if let Some((words, folder)) = options(arguments, "--target-dir").last() {
        arguments.drain(words);
        return Some(folder.into());
    }
    let mut metadata = cargo();
    metadata.args(["metadata", "--no-deps", "--format-version=1"]).stderr(Stdio::null());
    for name in ["--manifest-path", "--config"] {
        for (_, value) in options(arguments, name) {
            metadata.arg(name).arg(value);
        }
    }
    if arguments.iter().any(|word| word == "install") {
        metadata.current_dir(options(arguments, "--path").last()?.1);
    }
    let described: serde_json::Value = serde_json::from_slice(&metadata.output().ok()?.stdout).ok()?;
    described["target_directory"].as_str().map(PathBuf::from)
}

/// Each `NAME VALUE` or `NAME=VALUE`, with the words that it takes up. After a short name the `=` is left out.
fn options<'a>(words: &'a [OsString], name: &'a str) -> impl Iterator<Item = (std::ops::Range<usize>, OsString)> + 'a {
    use std::os::unix::ffi::OsStrExt;
    words.iter().enumerate().filter_map(move |(index, word)| match word.as_bytes().strip_prefix(name.as_bytes())? {
        [] => Some((index..index + 2, words.get(index + 1)?.clone())),
        value if !name.starts_with("--") => Some((index..index + 1, OsStr::from_bytes(value).to_owned())),
        [b'=', value @ ..] => Some((index..index + 1, OsStr::from_bytes(value).to_owned())),
        _ => None,
    })
}

fn run(command: &mut Command) -> Result<ExitStatus> {
    command.status().map_err(|error| Error::file("run", command.get_program().as_ref(), error))
}
