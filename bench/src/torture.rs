//! GCC's self-checking `gcc.c-torture/execute` tests, as raw LLVM modules.
//!
//! The tests are GPL-licensed, so they are fetched from Debian's `gcc-12-source` and never committed. Only those that
//! LLVM itself passes without optimising are kept; `status.tsv` says what became of each.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command};
use crate::trial::{self, Route, Subject, Trial, Verdict};
use crate::workspace::{CLANG, LLC, RAW_IR, Workspace, names_ending, read_text};

const REQUIRED_SHARE: f64 = 0.995;
/// These rely on undefined behaviour or on a frame layout, and fail under `clang -O2` as well.
const BROKEN_BY_OPTIMISING: [&str; 5] = ["20101011-1", "921202-1", "frame-address", "pr64242", "pr79286"];
/// The options in a test's `dg-options` line that change what the program means begin with these.
const SEMANTIC_OPTIONS: [&str; 5] = ["-fwrapv", "-fno-strict-", "-fgnu89-inline", "-fno-builtin", "-std="];
const CPU_SECONDS: u32 = 20;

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
    fn select<T>(&self, tests: Vec<(String, T)>) -> Vec<(String, T)> {
        let wanted = |name: &str| self.only.is_empty() || self.only.iter().any(|text| name.contains(text));
        tests.into_iter().filter(|(name, _)| wanted(name)).skip(self.skip).step_by(self.every.get()).collect()
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let heddle = &workspace.heddle()?;
    let modules = match &options.modules {
        Some(folder) => options.select(files(&path::absolute(folder)?, "", ".raw.ll")?),
        None => prepare(workspace, options)?,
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
        acceptable &= trial::count(&verdicts, Verdict::Passed) as f64 >= REQUIRED_SHARE * verdicts.len() as f64;
        acceptable &= subjects.iter().zip(verdicts).all(|(subject, verdict)| match verdict {
            Verdict::Passed | Verdict::Refused => true,
            Verdict::Crashed => false,
            Verdict::Wrong => level > 0 && BROKEN_BY_OPTIMISING.contains(&&*subject.name),
        });
    }
    ensure!(acceptable, "{}% must pass, and the others must be refused with a message", 100.0 * REQUIRED_SHARE);
    Ok(())
}

/// The files in `folder` that end in `suffix`, each named by `prefix` and the rest of its file name.
fn files(folder: &Path, prefix: &str, suffix: &str) -> Result<Vec<(String, PathBuf)>> {
    let entry = |file: String| (format!("{prefix}{}", &file[..file.len() - suffix.len()]), folder.join(file));
    Ok(names_ending(folder, suffix)?.into_iter().map(entry).collect())
}

/// Converts the selected tests that have not been tried yet, and returns the modules of those that are usable.
fn prepare(workspace: &Workspace, options: &Options) -> Result<Vec<(String, PathBuf)>> {
    let (sources, folder) = (fetch(workspace)?, workspace.folder("torture")?);
    let tests = options.select([files(&sources, "", ".c")?, files(&sources.join("ieee"), "ieee-", ".c")?].concat());
    let module = |name: &str| folder.join(format!("{name}.raw.ll"));

    let log = File::options().create(true).append(true).open(folder.join("status.tsv"))?;
    let recorded = read_text(&folder.join("status.tsv"))?;
    let tried: BTreeSet<&str> = recorded.lines().filter_map(|line| line.split('\t').next()).collect();
    let untried: Vec<_> = tests.iter().filter(|(name, _)| !tried.contains(&**name)).collect();
    if !untried.is_empty() {
        eprintln!("preparing {} tests", untried.len());
    }
    workspace.parallel(&untried, |(name, source)| {
        let status = convert(source, &module(name), workspace.scratch()?.path())?;
        Ok((&log).write_all(format!("{name}\t{status}\n").as_bytes())?)
    })?;
    Ok(tests.into_iter().map(|(name, _)| (name.clone(), module(&name))).filter(|(_, module)| module.exists()).collect())
}

fn fetch(workspace: &Workspace) -> Result<PathBuf> {
    let folder = workspace.folder("sources")?.join("gcc-torture");
    if !folder.exists() {
        let scratch = workspace.scratch()?;
        let only = |folder: &Path, suffix: &str| -> Result<PathBuf> {
            let names = names_ending(folder, suffix)?;
            Ok(folder.join(names.iter().find(|name| name.starts_with("gcc-12")).context("GCC's sources are missing")?))
        };
        command!("apt-get", "download", "gcc-12-source").current_dir(&scratch).succeed()?;
        command!("dpkg-deb", "-x", only(scratch.path(), ".deb")?, scratch.path()).succeed()?;
        let archive = only(&scratch.path().join("usr/src/gcc-12"), ".tar.xz")?;
        command!("tar", "-xf", archive, "--strip-components=4", "--wildcards", "*/gcc.c-torture/execute/*")
            .current_dir(&scratch)
            .succeed()?;
        fs::rename(scratch.path().join("execute"), &folder)?;
    }
    Ok(folder)
}

fn semantic_options(source: &str) -> impl Iterator<Item = &str> {
    let directives =
        source.lines().filter(|line| line.contains("dg-options") || line.contains("dg-additional-options"));
    let words = directives.flat_map(|line| line.split([' ', '\t', '"', '{', '}']));
    words.filter(|word| SEMANTIC_OPTIONS.iter().any(|option| word.starts_with(option)))
}

/// Writes `module` if the test is usable. Returns the test's status.
fn convert(source: &Path, module: &Path, scratch: &Path) -> Result<&'static str> {
    let text = read_text(source)?;
    if text.contains("gcc_tmpnam.h") {
        return Ok("writes-files");
    }
    let clang = |flags: &[&str]| {
        let mut clang = command!(CLANG, "-w", "-fpermissive", "-Wno-return-mismatch", "-std=gnu89", source);
        clang.args(semantic_options(&text)).args(flags);
        clang
    };
    let link = || command!("gcc", "test.o", "-lm", "-o", "test");
    let test = || command!(scratch.join("test"));
    let llc = command!(LLC, "-O0", "-relocation-model=pic", "-filetype=obj", "test.ll", "-o", "test.o");
    let stages: [(&str, Vec<Command>); 3] = [
        ("clang-cannot-build", vec![clang(&["-O0", "-c", "-o", "test.o"]), link()]),
        ("fails-at-O0", vec![test()]),
        // `-O2` defines `__OPTIMIZE__`, and some tests then link only once dead calls are folded away.
        ("raw-ir-fails-at-O0", vec![clang(&[&RAW_IR[..], &["-S", "-o", "test.ll"]].concat()), llc, link(), test()]),
    ];
    for (failure, steps) in stages {
        for mut step in steps {
            if !step.current_dir(scratch).attempt(CPU_SECONDS)?.status.success() {
                return Ok(failure);
            }
        }
    }
    fs::rename(scratch.join("test.ll"), module)?;
    Ok("ok")
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_only_options_that_change_meaning() {
        let source = "/* { dg-options \"-O2 -fwrapv -std=c99\" } */\n/* -fno-builtin */\nint main() {}";
        assert_eq!(super::semantic_options(source).collect::<Vec<_>>(), ["-fwrapv", "-std=c99"]);
    }
}
