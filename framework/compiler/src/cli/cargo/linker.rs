//! What rustc takes for its linker: it compiles the bitcode among the inputs, and then runs the real one.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::backend::{Backend, Crate, holds_bitcode};
use super::run;
use crate::cli::words;
use crate::temporary::Temporary;
use crate::{Error, Result};

const VARIABLE: &str = "HEDDLE_CARGO_LINK";

/// What the wrapper tells the linker, through the environment of rustc.
pub struct Link {
    pub linker: OsString,
    /// Where warnings go, since rustc shows a linker's only if it fails.
    pub messages: PathBuf,
    pub subject: Crate,
}

impl Link {
    pub fn describe_to<'c>(&self, rustc: &'c mut Command) -> &'c mut Command {
        let Crate { name, level, rustc: program } = &self.subject;
        let level = level.to_string();
        let words = [&*self.linker, self.messages.as_ref(), name.as_ref(), level.as_ref(), program.as_ref()];
        rustc.env(VARIABLE, std::ffi::OsStr::from_bytes(&words::join(words)))
    }

    pub fn from_environment() -> Option<Self> {
        let [linker, messages, name, level, rustc] = words::split(env::var_os(VARIABLE)?.as_bytes()).try_into().ok()?;
        let subject =
            Crate { name: name.into_string().ok()?, level: level.to_str()?.parse().ok()?, rustc: rustc.into() };
        Some(Self { linker, messages: messages.into(), subject })
    }

    pub fn run(self, arguments: Vec<OsString>) -> Result<ExitStatus> {
        let is_long = arguments.iter().any(|word| word.as_bytes().starts_with(b"@"));
        let mut arguments = words::expand_response_files(arguments).map_err(Error::system)?;
        arguments.retain(|word| !word.as_bytes().starts_with(b"-Wl,-plugin-opt"));
        let (backend, scratch) = (Backend::new(self.subject)?, Temporary::folder().map_err(Error::system)?);
        let messages = File::options().append(true).create(true).open(&self.messages);
        let mut messages = messages.map_err(|error| Error::file("write", &self.messages, error))?;
        // An input may be a hard link into the cache of incremental compilation, so it is never changed in place.
        for (index, argument) in arguments.iter_mut().enumerate() {
            let input = &backend.cargo_folder.join(&argument);
            let (Some(name), Some(extension)) = (input.file_name(), input.extension()) else { continue };
            let output = scratch.path().join(format!("{index}-{}", name.display()));
            if extension == "o" && starts_as_bitcode(input).unwrap_or(false) {
                let bitcode = fs::read(input).map_err(|error| Error::file("read", input, error))?;
                backend.compile(&bitcode, &output, &mut messages)?;
            } else if extension == "rlib" && holds_bitcode(input)? {
                fs::copy(input, &output).map_err(|error| Error::file("copy", input, error))?;
                backend.compile_archive(&output, &mut messages)?;
            } else {
                continue;
            }
            *argument = output.into();
        }
        if is_long {
            let list = scratch.path().join("arguments");
            fs::write(&list, words::join(arguments.iter().map(|word| &**word)))
                .map_err(|error| Error::file("write", &list, error))?;
            arguments = vec![[OsString::from("@"), list.into()].into_iter().collect()];
        }
        run(Command::new(self.linker).args(arguments).current_dir(&backend.cargo_folder).env_remove(VARIABLE))
    }
}

fn starts_as_bitcode(path: &Path) -> io::Result<bool> {
    let mut magic = [0; 4];
    File::open(path)?.read_exact(&mut magic).map(|()| heddle_llvm::is_bitcode(&magic))
}
