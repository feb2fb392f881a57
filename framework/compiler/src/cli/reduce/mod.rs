//! `heddle reduce`: shrinks a module while a command keeps failing.
//!
//! Each [kind of edit](edits::ALL) has numbered opportunities in the module. The search takes them all at once, then by
//! halves, and so on down to one at a time, and keeps each candidate on which the command still fails. It goes round
//! the kinds until none helps. The command only ever sees modules that verify.

mod candidate;
mod command;
mod edits;

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_128;

use self::candidate::Rewriter;
use self::command::Judge;
use self::edits::Edit;
use crate::cli::arguments::open_input;
use crate::output::write_output;
use crate::{Compiler, Error, Options, Result};

#[derive(clap::Args)]
pub struct Arguments {
    /// LLVM IR as text or bitcode, saved IR, or - for standard input
    file: PathBuf,
    /// The file to write, again after each step forward
    #[arg(short, value_name = "OUT", default_value = "reduced.ll")]
    output: PathBuf,
    /// The failure is the same if the command prints this [default: its first line of errors, apart from numbers]
    #[arg(long = "match", value_name = "TEXT")]
    wanted: Option<String>,
    /// Stop the command after this long; if that happens to the input too, the hang is what gets reduced
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The command. Each {} stands for the module's path; without one, the path comes last
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> std::result::Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number")
}

pub fn main(Arguments { file, output, wanted, timeout, command }: Arguments) -> Result {
    let options = Options { passes: Some(Vec::new()), ..Options::default() };
    let text = Compiler::new(options).compile(open_input(&file)?, "llvm")?;
    let judge = Judge::new(command, wanted, timeout, &text)?;
    eprintln!("keeping this failure: {}", judge.failure());

    let lines_before = line_count(&text);
    // Standard output, unlike a file, cannot be written again.
    let progress = (output.as_os_str() != "-").then(|| output.clone());
    let mut search = Search { text, judge, rewriter: Rewriter::new(), tried: HashSet::new(), progress };
    search.tried.insert(xxh3_128(&search.text));
    while edits::ALL.iter().try_fold(false, |helped, edit| Ok::<_, Error>(search.exhaust(edit)? | helped))? {}

    write_output(&output, &search.text)?;
    let (lines, runs) = (line_count(&search.text), search.tried.len());
    eprintln!("reduced {lines_before} lines to {lines} in {runs} runs");
    Ok(())
}

struct Search {
    /// The smallest module so far on which the command fails.
    text: Vec<u8>,
    judge: Judge,
    rewriter: Rewriter,
    /// The hash of each module that the command has seen. None is tried twice, so the search ends.
    tried: HashSet<u128>,
    progress: Option<PathBuf>,
}

impl Search {
    /// Tries one kind of edit everywhere, and says whether it helped.
    fn exhaust(&mut self, edit: &Edit) -> Result<bool> {
        let mut count = self.rewriter.opportunities(&self.text, edit);
        let (mut width, mut helped) = (count, false);
        while width > 0 {
            let mut start = 0;
            while start < count {
                let candidate = self.rewriter.apply(&self.text, edit, start..start + width);
                match candidate.filter(|candidate| self.tried.insert(xxh3_128(candidate))) {
                    Some(candidate) if self.judge.still_fails(&candidate)? => {
                        self.accept(candidate, edit)?;
                        (count, helped) = (self.rewriter.opportunities(&self.text, edit), true);
                    }
                    _ => start += width,
                }
            }
            width = if width == 1 { 0 } else { width.min(count).div_ceil(2) };
        }
        Ok(helped)
    }

    fn accept(&mut self, candidate: Vec<u8>, edit: &Edit) -> Result {
        self.text = candidate;
        if std::io::stderr().is_terminal() {
            eprintln!("{:>8} lines after {}", line_count(&self.text), edit.name);
        }
        self.progress.as_ref().map_or(Ok(()), |path| write_output(path, &self.text))
    }
}

fn line_count(text: &[u8]) -> usize {
    text.iter().filter(|&&byte| byte == b'\n').count()
}
