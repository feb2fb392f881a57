//! Self-checking tests from GCC's test suite, as raw LLVM modules.
//!
//! The tests are GPL-licensed, so they are fetched from Debian's `gcc-12-source` and never committed. Only those that
//! LLVM itself passes are kept; `status.tsv` says what became of each.

pub mod i386;
pub mod torture;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command};
use crate::trial::{self, Route, Subject, Trial, Verdict};
use crate::workspace::{Workspace, names_ending, read_text};

const CPU_SECONDS: u32 = 20;
/// The status of a test that has a module.
const USABLE: &str = "ok";
/// What is kept of `gcc/testsuite`. The last holds TSVC, and files that the x86 tests include.
const FOLDERS: [&str; 3] = ["gcc.c-torture/execute", "gcc.target/i386", "gcc.dg"];

type Tests = Vec<(String, PathBuf)>;

trait Suite: Sync {
    const NAME: &str;
    const REQUIRED_SHARE: f64;
    /// Those that may go wrong once they are optimised.
    const BROKEN_BY_OPTIMISING: &[&str];

    /// The name and the source of each test, within GCC's `testsuite`.
    fn tests(&self, testsuite: &Path) -> Result<Tests>;

    /// Writes `test.ll` in `scratch`. Returns [`USABLE`], or why the test is left out.
    fn convert(&self, source: &Path, scratch: &Path) -> Result<&'static str>;
}

#[derive(clap::Args)]
pub struct Options {
    /// Only the tests whose names contain one of these
    #[arg(long, value_delimiter = ',', value_name = "TEXT")]
    only: Vec<String>,
    /// Only every Nth test
    #[arg(long, default_value = "1", value_name = "N")]
    every: std::num::NonZeroUsize,
    /// Begin after this many tests
    #[arg(long, default_value_t = 0, value_name = "N")]
    skip: usize,
    /// Use the `NAME.raw.ll` files already prepared in this folder
    #[arg(long, value_name = "DIR")]
    modules: Option<PathBuf>,
    #[arg(long, default_value = "object")]
    route: Route,
    #[command(flatten)]
    settings: trial::Settings,
}

impl Options {
    fn select(&self, tests: Tests) -> Tests {
        let wanted = |name: &str| self.only.is_empty() || self.only.iter().any(|text| name.contains(text));
        tests.into_iter().filter(|(name, _)| wanted(name)).skip(self.skip).step_by(self.every.get()).collect()
    }
}

fn run<S: Suite>(workspace: &Workspace, suite: &S, options: &Options) -> Result<()> {
    let heddle = &workspace.heddle()?;
    let modules = match &options.modules {
        Some(folder) => options.select(files(&path::absolute(folder)?, "", ".raw.ll")?),
        None => prepare(workspace, suite, options)?,
    };
    ensure!(!modules.is_empty(), "no test was selected");
    let subject =
        |(name, module)| Subject { name, module, libs: vec!["-lm".into()], expected: None, cpu_seconds: CPU_SECONDS };
    let subjects: Vec<Subject> = modules.into_iter().map(subject).collect();

    let mut acceptable = true;
    for &level in &options.settings.levels {
        let verdicts = workspace.parallel(&subjects, |subject| {
            Trial { heddle, settings: &options.settings, subject, level, route: options.route }.run(workspace)
        })?;
        println!("-O{level}: {}", trial::tally(&verdicts));
        acceptable &= trial::count(&verdicts, Verdict::Passed) as f64 >= S::REQUIRED_SHARE * verdicts.len() as f64;
        acceptable &= subjects.iter().zip(verdicts).all(|(subject, verdict)| match verdict {
            Verdict::Passed | Verdict::Refused => true,
            Verdict::Crashed => false,
            Verdict::Wrong => level > 0 && S::BROKEN_BY_OPTIMISING.contains(&&*subject.name),
        });
    }
    ensure!(acceptable, "{}% must pass, and the others must be refused with a message", 100.0 * S::REQUIRED_SHARE);
    Ok(())
}

/// The files in `folder` that end in `suffix`, each named by `prefix` and the rest of its file name.
pub fn files(folder: &Path, prefix: &str, suffix: &str) -> Result<Tests> {
    let entry = |file: String| (format!("{prefix}{}", &file[..file.len() - suffix.len()]), folder.join(file));
    Ok(names_ending(folder, suffix)?.into_iter().map(entry).collect())
}

/// Converts the selected tests that have not been tried yet, and returns the modules of those that are usable.
fn prepare<S: Suite>(workspace: &Workspace, suite: &S, options: &Options) -> Result<Tests> {
    let (tests, folder) = (options.select(suite.tests(&fetch(workspace)?)?), workspace.prepared(S::NAME)?);
    let module = |name: &str| folder.join(format!("{name}.raw.ll"));

    let log = File::options().create(true).append(true).open(folder.join("status.tsv"))?;
    let recorded = read_text(&folder.join("status.tsv"))?;
    let tried: BTreeSet<&str> = recorded.lines().filter_map(|line| line.split('\t').next()).collect();
    let untried: Vec<_> = tests.iter().filter(|(name, _)| !tried.contains(&**name)).collect();
    if !untried.is_empty() {
        eprintln!("preparing {} tests", untried.len());
    }
    workspace.parallel(&untried, |(name, source)| {
        let scratch = workspace.scratch()?;
        let status = suite.convert(source, scratch.path())?;
        if status == USABLE {
            fs::rename(scratch.path().join("test.ll"), module(name))?;
        }
        Ok((&log).write_all(format!("{name}\t{status}\n").as_bytes())?)
    })?;
    Ok(tests.into_iter().map(|(name, _)| (name.clone(), module(&name))).filter(|(_, module)| module.exists()).collect())
}

/// GCC's `testsuite` folder.
pub fn fetch(workspace: &Workspace) -> Result<PathBuf> {
    let folder = workspace.folder("sources")?.join("gcc-testsuite");
    if !folder.exists() {
        let scratch = workspace.scratch()?;
        let only = |folder: &Path, suffix: &str| -> Result<PathBuf> {
            let names = names_ending(folder, suffix)?;
            Ok(folder.join(names.iter().find(|name| name.starts_with("gcc-12")).context("GCC's sources are missing")?))
        };
        command!("apt-get", "download", "gcc-12-source").current_dir(&scratch).succeed()?;
        command!("dpkg-deb", "-x", only(scratch.path(), ".deb")?, scratch.path()).succeed()?;
        let archive = only(&scratch.path().join("usr/src/gcc-12"), ".tar.xz")?;
        command!("tar", "-xf", archive, "--strip-components=2", "--wildcards")
            .args(FOLDERS.map(|folder| format!("*/gcc/testsuite/{folder}/*")))
            .current_dir(&scratch)
            .succeed()?;
        fs::rename(scratch.path().join("testsuite"), &folder)?;
    }
    Ok(folder)
}

/// The words of a test's `dg-options` and `dg-additional-options` lines.
fn options_of(source: &str) -> impl Iterator<Item = &str> {
    let directives =
        source.lines().filter(|line| line.contains("dg-options") || line.contains("dg-additional-options"));
    directives.flat_map(|line| line.split([' ', '\t', '"', '{', '}']))
}

/// Whether an option changes what a program means, on any target.
fn is_semantic(option: &str) -> bool {
    ["-fwrapv", "-fno-strict-", "-fgnu89-inline", "-fno-builtin", "-std="].iter().any(|start| option.starts_with(start))
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_only_options_that_change_meaning() {
        let source = "/* { dg-options \"-O2 -fwrapv -std=c99\" } */\n/* -fno-builtin */\nint main() {}";
        let kept: Vec<_> = super::options_of(source).filter(|option| super::is_semantic(option)).collect();
        assert_eq!(kept, ["-fwrapv", "-std=c99"]);
    }
}
