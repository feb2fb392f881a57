//! Heddle's own options, for the commands whose arguments are another tool's.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use clap::Parser;
use xxhash_rust::xxh3::xxh3_128;

use super::arguments::CompileArguments;
use super::words;
use crate::pipeline::input_files;
use crate::{Error, Result};

pub const VERSION: &str = concat!("heddle ", env!("CARGO_PKG_VERSION"));

/// Heddle's own options, from HEDDLE_FLAGS and then from each -Xheddle=ARG
#[derive(Parser)]
#[command(name = "HEDDLE_FLAGS", no_binary_name = true, args_override_self = true)]
pub struct Flags {
    /// Fail where clang or rustc would otherwise generate the code
    #[arg(long)]
    pub no_fallback: bool,
    /// The command line comes from another machine, as it does under distccd: allow only plain options
    #[arg(long)]
    pub remote: bool,
    #[command(flatten)]
    pub compiling: CompileArguments,
    /// What they were made of.
    #[arg(skip)]
    words: Vec<OsString>,
}

impl Flags {
    /// Those of `HEDDLE_FLAGS`, and then these.
    pub fn new(more: impl IntoIterator<Item = OsString>) -> Self {
        let mut words = words::split(std::env::var_os("HEDDLE_FLAGS").unwrap_or_default().as_bytes());
        words.extend(more);
        let flags = Self::parse_from(&words);
        Self { words, ..flags }
    }

    /// The plugins, and the files that they declare as their inputs.
    pub fn plugin_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = self.compiling.plugin_paths()?;
        // One that is missing may be on the machine that compiles.
        if !files.is_empty() && files.iter().all(|plugin| plugin.is_file()) {
            files.extend(input_files(self.compiling.plugins()?, &self.compiling.set)?.into_iter().map(PathBuf::from));
        }
        files.retain(|file| file.is_file());
        Ok(files)
    }

    /// All of Heddle that an output depends on: its build, these options, the plugins and the files that they read.
    pub fn identity(&self) -> Result<String> {
        let own = program_identity(&std::env::current_exe().map_err(Error::system)?)?;
        let mut identity = format!("{VERSION}\n{:?}\n{own}", self.words);
        let values = self.compiling.set.iter().filter_map(|setting| Some(Path::new(setting.split_once('=')?.1)));
        let plugins = self.compiling.plugin_paths()?;
        // A plugin that is missing fails the compile, which may be on another machine.
        for path in plugins.iter().map(|plugin| &**plugin).chain(values).filter(|path| path.is_file()) {
            let contents = std::fs::read(path).map_err(|error| Error::file("read", path, error))?;
            identity += &format!("{} {:032x}\n", path.display(), xxh3_128(&contents));
        }
        Ok(identity)
    }
}

/// A line that changes when the program is installed anew.
pub fn program_identity(program: &Path) -> Result<String> {
    let file = std::fs::metadata(program).map_err(|error| Error::file("find", program, error))?;
    Ok(format!("{} {} {}.{:09}\n", program.display(), file.size(), file.mtime(), file.mtime_nsec()))
}
