//! One command: the words that are for clang, and Heddle's own settings.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use clap::Parser;

use super::clang::{Clang, Language};
use super::failure::Failure;
use super::{remote, words};
use crate::Error;
use crate::cli::arguments::CompileArguments;

/// `--target=` takes these besides triples.
const KERNEL_TARGETS: [&str; 2] = ["avx2", "ptx"];

/// Heddle's own options, from HEDDLE_FLAGS and then from each -Xheddle=ARG
#[derive(Parser)]
#[command(name = "heddle cc", no_binary_name = true, args_override_self = true)]
pub struct Settings {
    /// Fail where clang would otherwise generate the code
    #[arg(long)]
    pub no_fallback: bool,
    /// The command line comes from another machine, as it does under distccd: allow only plain options
    #[arg(long)]
    remote: bool,
    #[command(flatten)]
    pub compiling: CompileArguments,
}

pub struct Driver {
    pub clang: Clang,
    /// The command line without Heddle's own options, and with its response files expanded.
    pub words: Vec<OsString>,
    pub settings: Settings,
    /// The words that made the settings.
    pub flags: Vec<OsString>,
    /// Whether some of those are from `-Xheddle=`.
    pub has_flags_among_arguments: bool,
    pub kernel_target: Option<&'static str>,
}

impl Driver {
    pub fn new(language: Language, arguments: Vec<OsString>) -> Result<Self, Failure> {
        let mut flags = words::split(std::env::var_os("HEDDLE_FLAGS").unwrap_or_default().as_bytes());
        // A ccache on the worker asks for the identity.
        if arguments != ["--heddle-identity"] && (Settings::parse_from(&flags).remote || remote::is_under_distccd()) {
            remote::check(&arguments).map_err(Error::usage)?;
        }
        let (mut words, mut kernel_target, mut has_flags_among_arguments) = (Vec::new(), None, false);
        for word in words::expand_response_files(arguments).map_err(Error::usage)? {
            let target = word.as_bytes().strip_prefix(b"--target=");
            if let Some(flag) = word.as_bytes().strip_prefix(b"-Xheddle=") {
                flags.push(OsStr::from_bytes(flag).to_owned());
                has_flags_among_arguments = true;
            } else if word == "--no-fallback" {
                flags.push(word);
            } else if let Some(name) = KERNEL_TARGETS.into_iter().find(|name| target == Some(name.as_bytes())) {
                kernel_target = Some(name);
            } else {
                words.push(word);
            }
        }
        let (clang, settings) = (Clang::find(language)?, Settings::parse_from(&flags));
        Ok(Driver { clang, words, settings, flags, has_flags_among_arguments, kernel_target })
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// For a command in which Heddle has no part.
    pub fn leave_to_clang(&self) -> Result<(), Failure> {
        self.clang.job("", &self.words).run()
    }
}
