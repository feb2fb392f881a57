//! Tries every `-f` and `-m` option that clang lists, on a C and a C++ sample.
//!
//! Wherever an option changes clang's IR or object, Heddle must honour it, fall back to clang's very bytes, or have it
//! in the manual's list of tuning hints.

mod catalogue;
mod outcome;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};

use self::catalogue::Hints;
use self::outcome::{OBJECT, Outcome};
use crate::process::{Finished, Run};
use crate::toolchain::{self, Toolchain};
use crate::workspace::{CLANG, Workspace};

const CPU_SECONDS: u32 = 60;
/// Between them, the flags give most options something to act on, or to take back.
const SAMPLES: [(&str, &str); 2] = [
    ("options.c", "-O2 -g -ffunction-sections -fdebug-compilation-dir=."),
    ("options.cpp", "-O2 -fPIC -fstack-protector-strong"),
];

#[derive(clap::Args)]
pub struct Options {
    /// Only the options whose name contains one of these
    #[arg(value_delimiter = ',')]
    only: Vec<String>,
    /// Try one option in N
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..))]
    every: u64,
    /// Chooses which those are
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print what became of each option that changes something
    #[arg(long)]
    list: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Verdict {
    /// Clang does not take it, here or with this value.
    Rejected,
    Unchanged,
    /// It changes the IR, which Heddle accepts, but not the code that LLVM makes of it.
    OnlyInIr,
    Honoured,
    FallsBack,
    Hint,
    Wrong,
}

struct Sample<'a> {
    toolchain: &'a Toolchain,
    file: &'static str,
    flags: &'static str,
}

/// What a sample gives without the option.
struct Plain {
    jobs: String,
    ir: String,
    clang: Outcome,
    heddle: Outcome,
}

impl Sample<'_> {
    fn run(&self, compiler: &str, action: &str, option: &str, folder: &Path) -> Result<Finished> {
        let mut command = self.toolchain.command(compiler, folder);
        command.env("HEDDLE_FLAGS", "-j1").arg(toolchain::program(self.file));
        command
            .args([self.flags, action, option].iter().flat_map(|words| words.split_whitespace()))
            .attempt(CPU_SECONDS)
    }

    /// The jobs of clang's driver, or nothing if it rejects the option.
    fn jobs(&self, option: &str, folder: &Path) -> Result<Option<String>> {
        let answer = self.run(CLANG, &format!("-### -c -o {OBJECT}"), option, folder)?;
        let jobs: String = answer.stderr.lines().filter(|line| line.starts_with(" \"")).collect();
        Ok(answer.status.success().then(|| jobs.replace(&*folder.to_string_lossy(), ".")))
    }

    fn ir(&self, option: &str, folder: &Path) -> Result<String> {
        let ir = self.run(CLANG, "-S -emit-llvm -Xclang -disable-llvm-passes -o -", option, folder)?.stdout;
        Outcome::collect(folder).map(|_| ir)
    }

    fn compile(&self, compiler: &str, option: &str, folder: &Path) -> Result<(Finished, Outcome)> {
        Ok((self.run(compiler, &format!("-c -o {OBJECT}"), option, folder)?, Outcome::collect(folder)?))
    }

    fn plain(&self, folder: &Path) -> Result<Plain> {
        let (run, heddle) = self.compile("heddle-cc", "--no-fallback", folder)?;
        ensure!(run.status.success(), "{}: {}", self.file, run.summary());
        let (jobs, ir) = (self.jobs("", folder)?.unwrap_or_default(), self.ir("", folder)?);
        Ok(Plain { jobs, ir, clang: self.compile(CLANG, "", folder)?.1, heddle })
    }

    /// Under a few options, clang's own object differs from run to run.
    fn varies(&self, option: &str, first: &Outcome, folder: &Path) -> Result<bool> {
        for _ in 0..10 {
            if self.compile(CLANG, option, folder)?.1.object != first.object {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// With the reason for a fallback or a failure.
    fn judge(&self, option: &str, plain: &Plain, hints: &Hints, folder: &Path) -> Result<(Verdict, String)> {
        let verdict = |verdict| Ok((verdict, String::new()));
        let (run, clang) = self.compile(CLANG, option, folder)?;
        if !run.status.success() {
            return verdict(Verdict::Rejected);
        }
        let is_same = clang.object == plain.clang.object;
        let adds_nothing = clang.disagreement(&plain.clang, &plain.clang).is_none();
        if is_same && adds_nothing && self.ir(option, folder)? == plain.ir {
            return verdict(Verdict::Unchanged);
        }
        let (run, heddle) = self.compile("heddle-cc", option, folder)?;
        let fault = if !run.status.success() {
            run.summary()
        } else if let Some(cause) = run.stderr.lines().find_map(|line| line.strip_prefix("heddle: warning: ")) {
            if heddle.object == clang.object || self.varies(option, &clang, folder)? {
                return Ok((Verdict::FallsBack, cause.to_owned()));
            }
            "the fallback's object is not clang's".to_owned()
        } else if let Some(difference) = clang.disagreement(&plain.clang, &heddle) {
            format!("Heddle's output {difference}")
        } else if is_same || heddle.object != plain.heddle.object {
            return verdict(if is_same && adds_nothing { Verdict::OnlyInIr } else { Verdict::Honoured });
        } else {
            "it changes clang's object, but not Heddle's".to_owned()
        };
        if run.status.success() && hints.has(option) { verdict(Verdict::Hint) } else { Ok((Verdict::Wrong, fault)) }
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (toolchain, hints) = (&Toolchain::install(workspace)?, &Hints::read()?);
    let mut names = catalogue::names()?;
    names.retain(|name| options.only.is_empty() || options.only.iter().any(|part| name.contains(part)));
    names.retain(|name| {
        xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), options.seed).is_multiple_of(options.every)
    });
    let mut forms = catalogue::spell_out(workspace, &names)?;
    println!("trying {} forms of {} options", forms.len(), names.len());

    let mut tally = BTreeMap::new();
    for (file, flags) in SAMPLES {
        let (sample, scratch) = (Sample { toolchain, file, flags }, workspace.scratch()?);
        let plain = sample.plain(scratch.path())?;
        // Most options add nothing to clang's job, or only what another does, and asking is far cheaper than compiling.
        let jobs = workspace.parallel(&forms, |option| sample.jobs(option, scratch.path()))?;
        let mut seen = BTreeSet::from([&plain.jobs]);
        let distinct = forms.iter().zip(&jobs).filter(|(_, jobs)| jobs.as_ref().is_some_and(|jobs| seen.insert(jobs)));
        let verdicts = workspace.parallel(&distinct.map(|(option, _)| option).collect::<Vec<_>>(), |option| {
            let (verdict, reason) = sample.judge(option, &plain, hints, workspace.scratch()?.path())?;
            if verdict == Verdict::Wrong || (options.list && verdict > Verdict::Unchanged) {
                println!("{verdict:?}: {file} {option}{}{reason}", if reason.is_empty() { "" } else { ": " });
            }
            Ok(verdict)
        })?;
        verdicts.into_iter().for_each(|verdict| *tally.entry(verdict).or_insert(0) += 1);
        forms = forms.into_iter().zip(jobs).filter_map(|(option, jobs)| jobs.and(Some(option))).collect();
    }
    println!("the distinct jobs that they make: {tally:?}");
    ensure!(!tally.is_empty(), "nothing was selected");
    ensure!(!tally.contains_key(&Verdict::Wrong), "some options are neither honoured, refused nor listed as hints");
    Ok(())
}
