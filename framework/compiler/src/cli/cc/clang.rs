//! Finds and runs clang.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use super::{Failure, Language, words};

/// The releases whose IR Heddle reads. Earlier ones write typed pointers.
const VERSIONS: RangeInclusive<u32> = 15..=22;
/// A command line with more bytes than this goes in a response file.
const LONGEST_COMMAND: usize = 100_000;

pub struct Clang {
    program: PathBuf,
    language: Language,
}

impl Clang {
    pub fn find(language: Language) -> Result<Self, Failure> {
        let chosen = std::env::var_os("HEDDLE_CLANG").filter(|program| !program.is_empty());
        let chosen = chosen.map(|program| on_path(&program).unwrap_or(program.into()));
        let program = chosen
            .or_else(|| VERSIONS.rev().find_map(|version| on_path(format!("clang-{version}"))))
            .or_else(|| on_path("clang").filter(|program| major_version(program) >= Some(*VERSIONS.start())));
        let program = program.ok_or_else(|| {
            let (oldest, newest) = VERSIONS.into_inner();
            format!(
                "clang {oldest} or later is needed to parse C and C++, and none is on the PATH: install one (on Debian, \
                 `apt-get install clang-{newest}`), or name it in HEDDLE_CLANG"
            )
        })?;
        Ok(Clang { program, language })
    }

    pub fn path(&self) -> &Path {
        &self.program
    }

    /// Runs clang with this process's standard streams.
    pub fn run(&self, arguments: &[OsString]) -> Result<(), Failure> {
        self.start(arguments, Stdio::inherit()).map(drop)
    }

    /// Runs clang, and returns its standard output.
    pub fn capture(&self, arguments: &[OsString]) -> Result<Vec<u8>, Failure> {
        self.start(arguments, Stdio::piped())
    }

    fn start(&self, arguments: &[OsString], stdout: Stdio) -> Result<Vec<u8>, Failure> {
        let mut command = Command::new(&self.program);
        if self.language == Language::Cxx {
            command.arg("--driver-mode=g++");
        }
        let mut response_file;
        if arguments.iter().map(|argument| argument.len()).sum::<usize>() > LONGEST_COMMAND {
            response_file = tempfile::NamedTempFile::new()?;
            response_file.write_all(&words::join(arguments.iter().map(|argument| &**argument)))?;
            command.arg(OsString::from_iter([OsStr::new("@"), response_file.path().as_os_str()]));
        } else {
            command.args(arguments);
        }
        let finished = command.stdin(Stdio::inherit()).stdout(stdout).stderr(Stdio::inherit()).output();
        let finished = finished.map_err(|error| format!("cannot run {}: {error}", self.program.display()))?;
        self.judge(finished.status).map(|()| finished.stdout)
    }

    fn judge(&self, status: ExitStatus) -> Result<(), Failure> {
        match status.code() {
            Some(0) => Ok(()),
            Some(code) => Err(Failure::Reported(code as u8)),
            None => Err(format!("{} ended by {status}", self.program.display()).into()),
        }
    }
}

fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

fn major_version(clang: &Path) -> Option<u32> {
    let version = Command::new(clang).arg("-dumpversion").output().ok()?.stdout;
    str::from_utf8(&version).ok()?.trim().split('.').next()?.parse().ok()
}
