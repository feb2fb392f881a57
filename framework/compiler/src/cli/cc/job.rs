//! A command that clang's driver would run, and how to run it.

use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};

use super::failure::Failure;
use crate::cli::words;
use crate::temporary::Temporary;

/// A command line with more bytes than this goes in a response file.
const LONGEST_COMMAND: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Job {
    /// Takes a job from the start of `text`, where each word is in quotes as clang prints them.
    pub fn read(text: &mut &[u8]) -> Option<Job> {
        let (mut rest, mut words) = (*text, Vec::new());
        while let Some(quoted) = rest.strip_prefix(b" \"") {
            let (mut word, mut bytes) = (Vec::new(), quoted.iter());
            loop {
                match *bytes.next()? {
                    b'"' => break,
                    b'\\' => word.push(*bytes.next()?),
                    byte => word.push(byte),
                }
            }
            words.push(OsString::from_vec(word));
            rest = bytes.as_slice();
        }
        let mut words = words.into_iter();
        let job = Job { program: words.next()?.into(), arguments: words.collect() };
        *text = rest.strip_prefix(b"\n")?;
        Some(job)
    }

    pub fn is(&self, tool: &str) -> bool {
        self.arguments.first().is_some_and(|first| first == tool)
    }

    pub fn output(&self) -> Option<&Path> {
        self.arguments.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| Path::new(&pair[1]))
    }

    pub fn reads(&self, file: &Path) -> bool {
        self.output() != Some(file) && self.arguments.iter().any(|argument| argument == file)
    }

    /// As `clang -v` shows it. Build systems read the linker's line.
    pub fn show(&self) {
        let mut line = format!(" \"{}\"", self.program.display());
        for word in self.arguments.iter().map(|word| word.to_string_lossy()) {
            match word.contains([' ', '"', '\\', '$']) {
                true => line += &format!(" \"{}\"", word.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$")),
                false => line += &format!(" {word}"),
            }
        }
        eprintln!("{line}");
    }

    /// Runs it with this process's standard streams.
    pub fn run(&self) -> Result<(), Failure> {
        let finished = self.start(|command| command.stdout(Stdio::inherit()).stderr(Stdio::inherit()))?;
        self.judge(finished.status)
    }

    /// Runs it, and returns what it wrote. Its exit status is for the caller to [`judge`](Self::judge).
    pub fn capture(&self, environment: &[(&str, &OsStr)]) -> Result<Output, Failure> {
        self.start(|command| command.envs(environment.iter().copied()))
    }

    /// Has clang colour its messages, though they will be captured, if they end up on a terminal.
    pub fn with_colours(mut self) -> Self {
        let is_set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        if std::io::stderr().is_terminal()
            && is_set("NO_COLOR").is_none()
            && is_set("TERM").is_some_and(|t| t != "dumb")
        {
            self.arguments.insert(usize::from(self.is("-cc1")), "-fcolor-diagnostics".into());
        }
        self
    }

    pub fn judge(&self, status: ExitStatus) -> Result<(), Failure> {
        match status.code() {
            Some(0) => Ok(()),
            Some(code) => Err(Failure::Reported(code as u8)),
            None => Err(format!("{} ended by {status}", self.program.display()).into()),
        }
    }

    /// Clang's own tools explain their failures, and a linker may not.
    pub fn explain(&self, outcome: Result<(), Failure>) -> Result<(), Failure> {
        if let Err(Failure::Reported(status)) = outcome
            && !self.is("-cc1")
            && !self.is("-cc1as")
        {
            eprintln!("error: {} failed with exit status {status}", self.program.display());
        }
        outcome
    }

    fn start(&self, configure: impl FnOnce(&mut Command) -> &mut Command) -> Result<Output, Failure> {
        self.with_command(|command| configure(command.stdin(Stdio::inherit())).output())
    }

    /// `run` must start the command and wait for its end.
    pub fn with_command<T>(&self, run: impl FnOnce(&mut Command) -> io::Result<T>) -> Result<T, Failure> {
        let mut command = Command::new(&self.program);
        let folder;
        if self.arguments.iter().map(|argument| argument.len()).sum::<usize>() > LONGEST_COMMAND {
            folder = Temporary::folder()?;
            let file = folder.path().join("arguments");
            std::fs::write(&file, words::join(self.arguments.iter().map(|argument| &**argument)))?;
            command.arg(OsString::from_iter([OsStr::new("@"), file.as_os_str()]));
        } else {
            command.args(&self.arguments);
        }
        Ok(run(&mut command).map_err(|error| format!("cannot run {}: {error}", self.program.display()))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_clang_prints() {
        let mut text = &b" \"/bin/ld\" \"-o\" \"a \\\"b\\\"\n\\$c\" \"\"\nrest"[..];
        let job = Job::read(&mut text).unwrap();
        assert_eq!((job.output(), job.arguments.len(), text), (Some(Path::new("a \"b\"\n$c")), 3, &b"rest"[..]));
        assert!(Job::read(&mut text).is_none() && Job::read(&mut &b" \"cut short"[..]).is_none());
    }
}
