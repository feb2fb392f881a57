//! Published Rust projects, built by `cargo heddle --no-fallback` and by Cargo alone.

mod debug;
mod itself;
mod searches;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::process::{Run, command};
use crate::table::{Table, figure, geometric_mean};
use crate::workspace::{Workspace, read_text};

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_delimiter = ',', default_value = "ripgrep,hexyl,pulldown-cmark,async-task,num-bigint,debug,debugger")]
    checks: Vec<Check>,
    /// Keep rustc's builds and their times from the last run. For tuning: such figures are not from one run
    #[arg(long)]
    reuse_peers: bool,
    /// Leave out the projects' own tests
    #[arg(long)]
    no_tests: bool,
    /// How often each project is built both ways, in turn; the least time counts
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How often each of ripgrep's searches is timed
    #[arg(long, default_value_t = 5, value_name = "N")]
    runs: u32,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Check {
    /// A search tool, with vector code behind run-time dispatch. Its searches are timed too
    Ripgrep,
    /// A hex viewer, with `lto = "fat"`
    Hexyl,
    /// A parser of Markdown, and its command
    PulldownCmark,
    /// The tasks of the smol runtime, and examples that run on it
    AsyncTask,
    /// Long integers, with inline assembly
    NumBigint,
    /// The time of ripgrep's debug build
    Debug,
    /// The lines of a backtrace, and the variables that gdb shows
    Debugger,
    /// Heddle's own tests and the corpus, with a Heddle that Heddle has built
    Itself,
}

struct Project {
    name: &'static str,
    version: &'static str,
    /// What the timed build makes. A library alone leaves its generic code uncompiled.
    targets: &'static [&'static str],
}

const RIPGREP: Project = Project { name: "ripgrep", version: "15.2.0", targets: &[] };

impl Check {
    fn project(self) -> Option<Project> {
        let (name, version, targets): (_, _, &[_]) = match self {
            Self::Ripgrep => return Some(RIPGREP),
            Self::Hexyl => ("hexyl", "0.17.0", &[]),
            Self::PulldownCmark => ("pulldown-cmark", "0.13.6", &[]),
            Self::AsyncTask => ("async-task", "4.8.0", &["--examples"]),
            Self::NumBigint => ("num-bigint", "0.5.1", &["--tests"]),
            Self::Debug | Self::Debugger | Self::Itself => return None,
        };
        Some(Project { name, version, targets })
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let mut table = Table::new(["Release build, CPU seconds", "cargo", "cargo heddle", "Faster by", "Tests passed"]);
    let mut gains = Vec::new();
    for &check in &options.checks {
        let Some(project) = check.project() else {
            match check {
                Check::Debug => debug::time(workspace, options),
                Check::Debugger => debug::check_backtraces(workspace).and_then(|()| debug::check_variables(workspace)),
                _ => itself::run(workspace),
            }?;
            continue;
        };
        let checkout = project.check_out(workspace)?;
        let [peer, own] = checkout.time_builds("release", project.targets, options)?;
        let passed = if options.no_tests { String::new() } else { checkout.test(&["--release"])?.to_string() };
        table.row(project.name, [figure(peer), figure(own), figure(peer / own), passed]);
        if check == Check::Ripgrep {
            searches::run(workspace, &checkout.folder, options.runs)?;
        } else {
            gains.push(peer / own);
        }
    }
    if gains.len() > 1 {
        let blank = String::new;
        table.row("Geometric mean, without ripgrep", [blank(), blank(), figure(geometric_mean(&gains)), blank()]);
    }
    if options.checks.iter().any(|check| check.project().is_some()) {
        println!("{table}");
    }
    Ok(())
}

impl Project {
    /// A copy of the published sources, with the dependencies that their lock file names.
    fn check_out(&self, workspace: &Workspace) -> Result<Checkout> {
        let folder = workspace.folder("cargo")?.join(format!("{}-{}", self.name, self.version));
        if !folder.exists() {
            command!("cp", "-r", workspace.fetch_crate(self.name, self.version)?, folder).succeed()?;
            // The work folder may lie within Heddle's own workspace.
            File::options().append(true).open(folder.join("Cargo.toml"))?.write_all(b"\n[workspace]\n")?;
        }
        command!("cargo", "fetch", "--locked", "--target", "host-tuple").current_dir(&folder).succeed()?;
        Checkout::new(workspace, folder)
    }
}

struct Checkout {
    folder: PathBuf,
    cargo_heddle: PathBuf,
}

impl Checkout {
    fn new(workspace: &Workspace, folder: PathBuf) -> Result<Self> {
        Ok(Self { folder, cargo_heddle: workspace.heddle()?.0.with_file_name("cargo-heddle") })
    }

    fn isolate(&self, mut command: Command) -> Command {
        for inherited in ["CARGO_TARGET_DIR", "HEDDLE_CACHE", "RUSTC_WRAPPER", "RUSTFLAGS"] {
            command.env_remove(inherited);
        }
        command.current_dir(&self.folder).env("HEDDLE_FLAGS", "--no-fallback");
        command
    }

    fn cargo_heddle(&self, subcommand: &str) -> Command {
        self.isolate(command!(self.cargo_heddle, "heddle", subcommand))
    }

    /// The CPU time of a clean build by Cargo alone, and of one through Heddle.
    fn time_builds(&self, profile: &str, targets: &[&str], options: &Options) -> Result<[f64; 2]> {
        (0..options.rounds).try_fold([f64::INFINITY; 2], |least, _| {
            let [peer, own] = self.time_once(profile, targets, options.reuse_peers)?;
            Ok([least[0].min(peer), least[1].min(own)])
        })
    }

    fn time_once(&self, profile: &str, targets: &[&str], reuses_peer: bool) -> Result<[f64; 2]> {
        let time = |mut build: Command, output: &Path| -> Result<f64> {
            eprintln!("building {}", output.display());
            if output.exists() {
                fs::remove_dir_all(output)?;
            }
            // Jobs that share a core, or its caches, would each take longer.
            build.args(["--locked", "--jobs", "1", "--profile", profile]).args(targets);
            Ok(build.succeed()?.cost.cpu_seconds)
        };
        let output = self.folder.join("target").join(if profile == "dev" { "debug" } else { profile });
        let record = output.join("cpu-seconds");
        let peer = match read_text(&record) {
            Ok(seconds) if reuses_peer => seconds.parse()?,
            _ => time(self.isolate(command!("cargo", "build")), &output)?,
        };
        fs::write(record, peer.to_string())?;
        Ok([peer, time(self.cargo_heddle("build"), &self.folder.join("target/heddle"))?])
    }

    /// Runs the project's tests, and says how many there are.
    fn test(&self, arguments: &[&str]) -> Result<usize> {
        eprintln!("testing {}", self.folder.display());
        let report = self.cargo_heddle("test").arg("--locked").args(arguments).succeed()?.stdout;
        let count = |line: &str| line.strip_prefix("test result: ok. ")?.split(' ').next()?.parse::<usize>().ok();
        let passed = report.lines().filter_map(count).sum();
        ensure!(passed > 0, "{} ran no test", self.folder.display());
        Ok(passed)
    }
}
