//! One command: the words that are for clang, and Heddle's own settings.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::clang::{Clang, Language};
use super::failure::Failure;
use super::list::List;
use super::remote;
use crate::Error;
use crate::cli::flags::Flags;
use crate::cli::words;

/// `--target=` takes these besides triples.
const KERNEL_TARGETS: [&str; 2] = ["avx2", "ptx"];

static WRITES_DEPENDENCIES: List = List::new(
    "-M -MM -MD -MMD -Wp,-MD,* -Wp,-MMD,* --dependencies --user-dependencies --write-dependencies --write-user-dependencies",
);

pub struct Driver {
    pub clang: Clang,
    /// The command line without Heddle's own options, and with its response files expanded.
    pub words: Vec<OsString>,
    pub settings: Flags,
    /// Whether some of those are from `-Xheddle=`.
    pub has_flags_among_arguments: bool,
    pub kernel_target: Option<&'static str>,
}

impl Driver {
    pub fn new(language: Language, arguments: Vec<OsString>) -> Result<Self, Failure> {
        let mut flags = Vec::new();
        // A ccache on the worker asks for the identity.
        if arguments != ["--heddle-identity"] && (Flags::new([]).remote || remote::is_under_distccd()) {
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
        let (mut clang, settings) = (Clang::find(language)?, Flags::new(flags));
        if words.iter().any(|word| WRITES_DEPENDENCIES.has(&word.to_string_lossy())) {
            let files = settings.plugin_files()?;
            if !files.is_empty() {
                clang.add_dependencies(&files);
            }
        }
        Ok(Driver { clang, words, settings, has_flags_among_arguments, kernel_target })
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    /// Whether `-flto` is in force.
    pub fn has_link_time_option(&self) -> bool {
        let is_on = |word: &OsString| word == "-flto" || word.as_bytes().starts_with(b"-flto=");
        self.words.iter().rfind(|&word| is_on(word) || word == "-fno-lto").is_some_and(is_on)
    }

    /// For a command in which Heddle has no part.
    pub fn leave_to_clang(&self) -> Result<(), Failure> {
        self.clang.job("", &self.words).run()
    }
}
