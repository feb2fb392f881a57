//! One trial: Heddle compiles a module, the result runs, and its behaviour is judged.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clap::ValueEnum;

use crate::platform::Platform;
use crate::process::{Finished, Run, command};
use crate::workspace::{CLANG, Heddle, Workspace, same_bytes};

const COMPILE_SECONDS: u32 = 600;

/// A whole program that must exit with status 0.
pub struct Subject {
    pub name: String,
    pub module: PathBuf,
    /// Libraries, each as `-lNAME` or as the path of a shared one.
    pub libs: Vec<String>,
    /// What it must print, if that matters.
    pub expected: Option<String>,
    /// How long it may run.
    pub cpu_seconds: u32,
}

impl Subject {
    /// Why a run of this program was wrong, if it was.
    pub fn fault(&self, run: &Finished) -> Option<String> {
        if !run.status.success() {
            return Some(run.summary());
        }
        let expected = self.expected.as_ref().filter(|&expected| *expected != run.stdout)?;
        Some(match run.stdout.lines().zip(expected.lines()).find(|(printed, expected)| printed != expected) {
            Some((printed, expected)) => format!("printed {printed:?} in place of {expected:?}"),
            None => format!("printed {} bytes in place of {}", run.stdout.len(), expected.len()),
        })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Form {
    /// As clang's front end writes it
    Raw,
    /// After `clang -O2`
    Opt,
}

/// A way out of the compiler.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Route {
    /// An object, which gcc must link without a warning
    Object,
    /// `heddle run`
    Jit,
    /// `--target llvm`, then clang
    Llvm,
    /// Objects made at `-j 1` and `-j 4`, which must be identical
    Threads,
}

impl Route {
    pub fn suits(self, platform: Platform) -> bool {
        self != Route::Jit || platform == Platform::Native
    }
}

/// Shows a value as it is typed on the command line.
macro_rules! display_as_typed {
    ($($choice:ty),*) => {$(
        impl fmt::Display for $choice {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
            }
        }
    )*};
}
display_as_typed!(Form, Route);

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Verdict {
    Passed,
    /// Heddle declined the module, with a diagnostic.
    Refused,
    /// Heddle panicked, hung, died or reported an internal error.
    Crashed,
    /// The module compiled, but did not link cleanly or misbehaved.
    Wrong,
}

/// How the trials of a suite invoke Heddle.
#[derive(Clone, clap::Args)]
pub struct Settings {
    /// Optimisation levels
    #[arg(short = 'O', long, value_delimiter = ',', default_value = "0,2")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=2))]
    pub levels: Vec<u8>,
    /// Leave out `--verify-each`, and with it the allocation checker
    #[arg(long)]
    no_verify: bool,
    /// Further arguments for Heddle
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl Settings {
    /// The same, with one more argument for Heddle.
    pub fn with(&self, argument: String) -> Self {
        let mut extended = self.clone();
        extended.arguments.push(argument);
        extended
    }
}

pub struct Trial<'a> {
    pub heddle: &'a Heddle,
    pub settings: &'a Settings,
    pub subject: &'a Subject,
    pub level: u8,
    pub route: Route,
}

struct Failure {
    verdict: Verdict,
    reason: String,
}

impl Failure {
    fn wrong(reason: String) -> Self {
        Failure { verdict: Verdict::Wrong, reason }
    }

    fn of_compiler(run: &Finished) -> Self {
        let internal = run.stderr.contains("internal error") || run.stderr.contains("panicked");
        let verdict = if run.status.code() == Some(1) && !internal { Verdict::Refused } else { Verdict::Crashed };
        Failure { verdict, reason: run.summary() }
    }
}

impl fmt::Display for Trial<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} -O{} {}", self.subject.name, self.level, self.route)
    }
}

impl Trial<'_> {
    /// Runs the trial. A failure is printed, with the command that reproduces it.
    pub fn run(&self, workspace: &Workspace) -> Result<Verdict> {
        let scratch = workspace.scratch()?;
        let Some(Failure { verdict, reason }) = self.failure(workspace.platform, scratch.path())? else {
            return Ok(Verdict::Passed);
        };
        println!("{verdict:?}: {self}: {reason}\n    $ {}", self.invocation(1, self.output_name().as_ref()).line());
        Ok(verdict)
    }

    fn output_name(&self) -> &'static str {
        if self.route == Route::Llvm { "out.ll" } else { "out.o" }
    }

    fn invocation(&self, threads: usize, output: &Path) -> Command {
        let Subject { module, libs, .. } = self.subject;
        let mut command = if self.route == Route::Jit {
            let mut run = self.heddle.command("run");
            run.arg(module).arg(format!("-O{}", self.level)).args(["-j", &threads.to_string()]);
            run.args(libs.iter().flat_map(|library| ["-l", library.strip_prefix("-l").unwrap_or(library)]));
            run
        } else {
            self.heddle.compile(module, self.level, threads, output)
        };
        if self.route == Route::Llvm {
            command.args(["--target", "llvm"]);
        }
        if !self.settings.no_verify && self.route != Route::Threads {
            command.arg("--verify-each");
        }
        command.args(&self.settings.arguments);
        command
    }

    fn failure(&self, platform: Platform, scratch: &Path) -> Result<Option<Failure>> {
        anyhow::ensure!(self.route.suits(platform), "the route `{}` is for this machine only", self.route);
        let output = scratch.join(self.output_name());
        let limit = if self.route == Route::Jit { 2 * self.subject.cpu_seconds } else { COMPILE_SECONDS };
        let first = self.invocation(1, &output).attempt(limit)?;
        let compiler_failed = match self.route {
            // The status may be the program's own.
            Route::Jit => !first.status.success() && (first.stderr.contains("error") || first.stderr.contains("panic")),
            _ => !first.status.success(),
        };
        if compiler_failed {
            return Ok(Some(Failure::of_compiler(&first)));
        }
        let fault = match self.route {
            Route::Jit => self.subject.fault(&first),
            Route::Object => self.link_and_run(platform, platform.gnu("gcc").arg(&output), scratch)?,
            Route::Llvm => {
                self.link_and_run(platform, command!(CLANG, "-w", output).args(platform.target_option()), scratch)?
            }
            Route::Threads => {
                let threaded = scratch.join("threaded.o");
                let second = self.invocation(4, &threaded).attempt(limit)?;
                if !second.status.success() {
                    return Ok(Some(Failure::of_compiler(&second)));
                }
                (!same_bytes(&output, &threaded)?).then(|| "-j 1 and -j 4 write different bytes".to_owned())
            }
        };
        Ok(fault.map(Failure::wrong))
    }

    fn link_and_run(&self, platform: Platform, linker: &mut Command, scratch: &Path) -> Result<Option<String>> {
        let program = scratch.join("program");
        let shared = self.subject.libs.iter().map(Path::new).filter(|library| library.is_absolute());
        linker.args(shared.filter_map(Path::parent).map(|folder| format!("-Wl,-rpath,{}", folder.display())));
        let link = linker.args(&self.subject.libs).arg("-o").arg(&program).attempt(COMPILE_SECONDS)?;
        // The C library attaches warnings to functions such as `gets`; those are the program's doing.
        if !link.status.success() || !(link.stderr.is_empty() || link.stderr.contains("is dangerous")) {
            return Ok(Some(format!("linking: {}", link.summary())));
        }
        Ok(self.subject.fault(&platform.run(program).current_dir(scratch).attempt(self.subject.cpu_seconds)?))
    }
}

pub fn count(verdicts: &[Verdict], kind: Verdict) -> usize {
    verdicts.iter().filter(|&&verdict| verdict == kind).count()
}

pub fn tally(verdicts: &[Verdict]) -> String {
    let [passed, refused, crashed, wrong] =
        [Verdict::Passed, Verdict::Refused, Verdict::Crashed, Verdict::Wrong].map(|kind| count(verdicts, kind));
    format!("{passed} of {} passed, {refused} refused, {crashed} crashed, {wrong} wrong", verdicts.len())
}

/// Prints the tally, and fails unless there were trials and all of them passed.
pub fn require_all(verdicts: &[Verdict]) -> Result<()> {
    println!("{}", tally(verdicts));
    anyhow::ensure!(!verdicts.is_empty(), "nothing was selected");
    anyhow::ensure!(count(verdicts, Verdict::Passed) == verdicts.len(), "some checks failed");
    Ok(())
}
