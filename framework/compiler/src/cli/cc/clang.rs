//! Finds clang, and learns from its driver what a command line means.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::failure::Failure;
use super::job::Job;
use crate::output::write_output;

/// The releases whose IR Heddle reads. Earlier ones write typed pointers.
const VERSIONS: RangeInclusive<u32> = 15..=22;
/// How the lines start that `-###` prints about clang itself, after the one with its version.
const BANNER: [&str; 7] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Build config: ",
    "Configuration file: ",
    "System configuration file directory: ",
    "User configuration file directory: ",
];
const IN_PROCESS: &str = " (in-process)\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

pub struct Clang {
    program: PathBuf,
    language: Language,
    /// What every run of the driver is given.
    options: Vec<OsString>,
}

/// What clang's driver would do.
pub struct Plan {
    pub jobs: Vec<Job>,
    /// What it would print first.
    pub messages: String,
}

impl Clang {
    pub fn find(language: Language) -> Result<Self, Failure> {
        let chosen = std::env::var_os("HEDDLE_CLANG").filter(|program| !program.is_empty());
        let program = chosen
            .map(|program| which::which(&program).unwrap_or(program.into()))
            .or_else(|| VERSIONS.rev().find_map(|version| which::which(format!("clang-{version}")).ok()))
            .or_else(|| which::which("clang").ok().filter(|clang| major_version(clang) >= Some(*VERSIONS.start())));
        let program = program.ok_or_else(|| {
            let (oldest, newest) = VERSIONS.into_inner();
            format!(
                "clang {oldest} or later is needed to parse C and C++, and none is on the PATH: install one (on Debian, \
                 `apt-get install clang-{newest}`), or name it in HEDDLE_CLANG"
            )
        })?;
        Ok(Clang { program, language, options: Vec::new() })
    }

    /// Has every dependency file name these files too.
    pub fn add_dependencies(&mut self, files: &[PathBuf]) {
        self.options.push("--start-no-unused-arguments".into());
        for file in files {
            self.options
                .extend(["-Xclang".into(), OsString::from_iter(["-fdepfile-entry=".as_ref(), file.as_os_str()])]);
        }
        self.options.push("--end-no-unused-arguments".into());
    }

    pub fn path(&self) -> &Path {
        &self.program
    }

    /// The driver, with the words of `first` and then `words`.
    pub fn job(&self, first: &str, words: &[OsString]) -> Job {
        let mode = (self.language == Language::Cxx).then_some("--driver-mode=g++");
        let first = mode.into_iter().chain(first.split_whitespace()).map(OsString::from);
        Job {
            program: self.program.clone(),
            arguments: first.chain(self.options.iter().chain(words).cloned()).collect(),
        }
    }

    /// Asks for the jobs of a command line. Their intermediate files are in `scratch`.
    pub fn plan(&self, first: &str, words: &[OsString], scratch: &Path) -> Result<Plan, Failure> {
        let question = self.job(&format!("-### {first}"), words);
        let answer = question.capture(&[("TMPDIR", scratch.as_os_str())])?;
        let is_verbose = words.iter().any(|word| word == "-v" || word == "--verbose");
        let (mut plan, mut text) = (Plan { jobs: Vec::new(), messages: String::new() }, &answer.stderr[..]);
        while !text.is_empty() {
            if let Some(job) = Job::read(&mut text) {
                plan.jobs.push(forget_question(job));
                continue;
            }
            let line;
            (line, text) = text.split_at(text.iter().position(|&byte| byte == b'\n').map_or(text.len(), |end| end + 1));
            let line = String::from_utf8_lossy(line);
            let is_banner = line.contains("clang version ") || BANNER.iter().any(|start| line.starts_with(start));
            if line != IN_PROCESS && (is_verbose || !is_banner) {
                plan.messages += &line;
            }
        }
        // Older releases exit with 0 from `-###` even after an error.
        if !answer.status.success() || plan.messages.contains("error: ") {
            eprint!("{}", plan.messages);
            question.judge(answer.status)?;
            return Err(Failure::Reported(1));
        }
        Ok(plan)
    }

    /// Runs the driver, and returns the first job that it logs, with what that job wrote.
    pub fn observe(&self, driver: Job) -> Result<Option<(Job, Output)>, Failure> {
        let logging = [("CC_PRINT_OPTIONS", OsStr::new("1")), ("CC_PRINT_OPTIONS_FILE", OsStr::new("-"))];
        let mut finished = driver.with_colours().capture(&logging)?;
        let Some(mut text) = finished.stdout.strip_prefix(b"[Logging clang options]\n") else { return Ok(None) };
        text = text.strip_prefix(IN_PROCESS.as_bytes()).unwrap_or(text);
        let Some(job) = Job::read(&mut text) else { return Ok(None) };
        finished.stdout.drain(..finished.stdout.len() - text.len());
        Ok(Some((job, finished)))
    }

    /// Writes the entry of a compilation database that `-MJ` asks for. That is the driver's work, which `-###` skips.
    pub fn write_database_entry(&self, words: &[OsString]) -> Result<(), Failure> {
        let Some(at) = words.iter().rposition(|word| word.as_encoded_bytes().starts_with(b"-MJ")) else {
            return Ok(());
        };
        let file = match words[at].to_string_lossy().split_at("-MJ".len()).1 {
            "" => words.get(at + 1).map(PathBuf::from).unwrap_or_default(),
            joined => joined.into(),
        };
        self.job("-fdriver-only", words).capture(&[])?;
        if file.is_file() {
            write_output(&file, std::fs::read_to_string(&file)?.replace(r#" "-fdriver-only","#, "").as_bytes())?;
        }
        Ok(())
    }
}

/// A command line that is recorded in the object must be the user's.
fn forget_question(mut job: Job) -> Job {
    for at in 1..job.arguments.len() {
        if job.arguments[at - 1] == "-record-command-line" || job.arguments[at - 1] == "-dwarf-debug-flags" {
            job.arguments[at] = job.arguments[at].to_string_lossy().replacen(" -###", "", 1).into();
        }
    }
    job
}

fn major_version(clang: &Path) -> Option<u32> {
    let version = Command::new(clang).arg("-dumpversion").output().ok()?.stdout;
    str::from_utf8(&version).ok()?.trim().split('.').next()?.parse().ok()
}
