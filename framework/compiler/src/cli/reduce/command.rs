//! Runs the user's command on a candidate, and decides whether it fails as it did on the input.

use std::ffi::OsString;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use process_wrap::std::{CommandWrap, ProcessGroup};

use crate::system::Cleanup;
use crate::temporary::Temporary;
use crate::{Error, Result};

/// A candidate may loop for ever. Unless the user sets a limit, it gets this long, plus ten times what the input took.
const LEAST_PATIENCE: Duration = Duration::from_secs(2);

/// How much of each of the command's two outputs is looked at.
const LONGEST_OUTPUT: u64 = 1 << 24;

/// How a run ended, in as much detail as must stay the same.
#[derive(PartialEq, Eq)]
pub struct Ending {
    /// `None` if it ran out of time.
    status: Option<ExitStatus>,
    /// The text that the user asked for, if it was printed; or else the first line of errors.
    message: String,
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.status {
            Some(status) => write!(out, "{status}")?,
            None => out.write_str("no end within the timeout")?,
        }
        if self.message.is_empty() { Ok(()) } else { write!(out, ", printing `{}`", self.message) }
    }
}

struct Runner {
    command: Vec<OsString>,
    wanted: Option<String>,
    timeout: Duration,
    folder: Temporary,
}

pub struct Judge {
    runner: Runner,
    failure: Ending,
}

impl Judge {
    /// Runs the command on the input, where it must fail.
    pub fn new(
        command: Vec<OsString>,
        wanted: Option<String>,
        timeout: Option<Duration>,
        input: &[u8],
    ) -> Result<Self> {
        let folder = Temporary::folder().map_err(|error| Error::file("write in", &std::env::temp_dir(), error))?;
        let mut runner = Runner { command, wanted, timeout: timeout.unwrap_or(Duration::MAX), folder };
        let start = Instant::now();
        let failure = runner.run(input)?;
        runner.timeout = timeout.unwrap_or(LEAST_PATIENCE + 10 * start.elapsed());

        let input = "the module as `heddle opt` writes it";
        if failure.status.is_some_and(|status| status.success()) {
            return Err(Error::request(format_args!("there is nothing to reduce: the command succeeds on {input}")));
        }
        if let Some(wanted) = runner.wanted.as_ref().filter(|&wanted| *wanted != failure.message) {
            return Err(Error::request(format_args!("the command does not print `{wanted}` for {input}")));
        }
        Ok(Self { runner, failure })
    }

    pub fn failure(&self) -> &Ending {
        &self.failure
    }

    pub fn still_fails(&self, candidate: &[u8]) -> Result<bool> {
        Ok(self.runner.run(candidate)? == self.failure)
    }
}

impl Runner {
    fn run(&self, module: &[u8]) -> Result<Ending> {
        self.try_run(module).map_err(|error| Error::file("run", Path::new(&self.command[0]), error))
    }

    fn try_run(&self, module: &[u8]) -> io::Result<Ending> {
        let [path, out, errors] = ["candidate.ll", "stdout", "stderr"].map(|name| self.folder.path().join(name));
        fs::write(&path, module)?;
        let fill = |word: &OsString| {
            word.to_str().map_or(word.clone(), |word| word.replace("{}", &path.to_string_lossy()).into())
        };
        let words: Vec<OsString> = self.command.iter().map(fill).collect();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args((words == self.command).then_some(&path));
        command.stdin(Stdio::null()).stdout(File::create(&out)?).stderr(File::create(&errors)?);

        let status = run_within(command, self.timeout)?;
        let (out, errors) = (start_of(&out)?, start_of(&errors)?.replace(&*path.to_string_lossy(), "{}"));
        let message = match &self.wanted {
            Some(wanted) if out.contains(wanted) || errors.contains(wanted) => wanted.clone(),
            Some(_) => String::new(),
            None => without_numbers(first_error(&errors)),
        };
        Ok(Ending { status, message })
    }
}

/// Runs a command in a process group of its own, so that all that it starts can be stopped. `None` if time runs out.
fn run_within(command: Command, timeout: Duration) -> io::Result<Option<ExitStatus>> {
    // The terminal's signals do not reach that group.
    let (group, _stop) = Cleanup::register(|| {
        let group = Arc::new(Mutex::new(CommandWrap::from(command).wrap(ProcessGroup::leader()).spawn()?));
        let same = group.clone();
        let stop = move || {
            let mut group = same.lock().unwrap_or_else(PoisonError::into_inner);
            if matches!(group.try_wait(), Ok(None)) {
                _ = group.kill();
            }
        };
        Ok((group, stop))
    })?;
    let start = Instant::now();
    loop {
        let status = group.lock().unwrap_or_else(PoisonError::into_inner).try_wait()?;
        if status.is_some() || start.elapsed() > timeout {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn start_of(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LONGEST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The first line that mentions an error, or else the first that says anything. Warnings come and go.
fn first_error(errors: &str) -> &str {
    let lines = errors.lines().map(str::trim);
    lines.clone().find(|line| line.contains("error")).or_else(|| { lines }.find(|line| !line.is_empty())).unwrap_or("")
}

/// The line with `N` for each number that stands alone, as those of lines and values do, and that of `i32` does not.
fn without_numbers(line: &str) -> String {
    let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let blank = |word: &str| match word.starts_with(|first: char| first.is_ascii_digit()) {
        true => format!("N{}", word.trim_start_matches(|letter| !is_separator(letter))),
        false => word.to_owned(),
    };
    line.split_inclusive(is_separator).map(blank).collect()
}
