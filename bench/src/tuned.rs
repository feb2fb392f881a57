//! Builds Heddle with a profile of its own runs.
//!
//! Each function goes through a megabyte of the compiler's code, which is more than a processor's caches hold. With a
//! profile, rustc packs together the part that runs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::corpus::{self, Selection};
use crate::process::{Run, command, least_costs};
use crate::table::{Table, figure, geometric_mean};
use crate::trial::Form;
use crate::workspace::{Heddle, Workspace, names_ending, repository, same_bytes, target_folder};

/// C, C++ and Rust. The C corpus's figures are of other programs.
const TRAINING: [&str; 5] = ["pcre2", "quickjs", "zstd", "format", "png"];
const ROUNDS: u32 = 9;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Only compare the last such build with the usual one, on these programs
    #[arg(long)]
    time: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let root = target_folder().join("tuned");
    match options.time {
        true => compare(workspace, &options.selection, Heddle(root.join("bin/heddle"))),
        false => build(workspace, &options.selection.location, &root),
    }
}

fn build(workspace: &Workspace, location: &corpus::Location, root: &Path) -> Result<()> {
    let (modules, counts) = (modules(workspace, location)?, workspace.scratch()?);

    // Build scripts are instrumented too, and write to the folder that is named here.
    let unused = root.join("build/counts");
    let counting = install(&root.join("build"), root, &format!("-Cprofile-generate={}", unused.display()))?;
    let objects = workspace.parallel(&modules, |module| train(&counting, module, counts.path()))?;
    let profile = root.join("heddle.profdata");
    command!("llvm-profdata-22", "merge", "-o", profile)
        .args(names_ending(counts.path(), ".profraw")?)
        .current_dir(&counts)
        .succeed()?;

    let tuned = install(root, root, &format!("-Cprofile-use={}", profile.display()))?;
    for (module, expected) in modules.iter().zip(objects) {
        let object = counts.path().join("tuned.o");
        tuned.compile(module, 2, 1, &object).succeed()?;
        ensure!(same_bytes(&object, &expected)?, "the tuned build compiles {} differently", module.display());
    }
    println!("the commands are in {}", root.join("bin").display());
    Ok(())
}

/// Each program without debug information, and with it.
fn modules(workspace: &Workspace, location: &corpus::Location) -> Result<Vec<PathBuf>> {
    let selection = Selection::of(TRAINING, location);
    let mut modules = Vec::new();
    for program in corpus::prepare(workspace, &selection, &[])? {
        modules.push(program.subject(Form::Raw)?.module);
    }
    modules.extend(corpus::prepare_with_debug_info(workspace, &selection)?.iter().map(|program| program.file("ll")));
    Ok(modules)
}

/// Installs the commands under `root`, and builds them under `work`.
fn install(root: &Path, work: &Path, flag: &str) -> Result<Heddle> {
    let mut cargo = command!("cargo", "install", "--locked", "--force", "--path", "framework/compiler", "--root", root);
    cargo.arg("--target-dir").arg(work.join("build")).env("CARGO_ENCODED_RUSTFLAGS", flag).current_dir(repository());
    ensure!(cargo.status()?.success(), "`{}` failed", cargo.line());
    Ok(Heddle(root.join("bin/heddle")))
}

/// Compiles a module from text and from bitcode, at both ends of the levels. Returns the optimised object.
fn train(heddle: &Heddle, module: &Path, counts: &Path) -> Result<PathBuf> {
    let name = counts.join(module.file_name().context("a module has a name")?);
    let [bitcode, object] = ["bc", "o"].map(|extension| name.with_extension(extension));
    command!("llvm-as-22", "--disable-verify", module, "-o", bitcode).succeed()?;
    for (input, level) in [(&*bitcode, 0), (module, 0), (&bitcode, 2), (module, 2)] {
        heddle.compile(input, level, 1, &object).env("LLVM_PROFILE_FILE", counts.join("%p.profraw")).succeed()?;
    }
    Ok(object)
}

fn compare(workspace: &Workspace, selection: &Selection, tuned: Heddle) -> Result<()> {
    let (builds, scratch) = ([workspace.heddle()?, tuned], workspace.scratch()?);
    let (mut table, mut gains) = (Table::new(["Tuned, faster by", "-O2", "-O0"]), [Vec::new(), Vec::new()]);
    for program in corpus::prepare(workspace, selection, &corpus::RECIPES[..corpus::MEASURED])? {
        let (module, object) = (program.subject(Form::Raw)?.module, scratch.path().join("program.o"));
        for (level, gains) in [2, 0].into_iter().zip(&mut gains) {
            let compile = |heddle: &Heddle| Ok(heddle.compile(&module, level, 1, &object).succeed()?.cost);
            let [usual, tuned] = least_costs(ROUNDS, builds.each_ref(), compile)?;
            gains.push(usual.cpu_seconds / tuned.cpu_seconds);
        }
        table.row(program.name, gains.each_ref().map(|gains| figure(gains[gains.len() - 1])));
    }
    table.row("Geometric mean", gains.each_ref().map(|gains| figure(geometric_mean(gains))));
    println!("{table}");
    Ok(())
}
