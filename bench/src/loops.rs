//! The run time of small loops, one by one, against `clang -O2` on the same module and at both `-march` levels.
//!
//! A suite is one program. `list` makes it name its loops, and a name makes it run that loop, print a checksum, and give
//! the loop's seconds on standard error.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use crate::process::{Run, command};
use crate::table::{Table, figure, geometric_mean};
use crate::toolchain::program;
use crate::workspace::{CLANG, MARCHES, RAW_IR, Workspace, read_text};
use crate::{gcc, wide};

/// TSVC repeats each loop about this often, in place of 10,000 times. Its nests run `iterations / 256` times.
const TSVC_ITERATIONS: u32 = 512;
/// A loop that clang's build runs in less time than this has been optimised away, or never ran.
const LEAST_SECONDS: f64 = 2e-4;

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_delimiter = ',', default_value = "wide,tsvc")]
    suites: Vec<Suite>,
    /// Only these loops
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    only: Vec<String>,
    /// How many times each loop is run
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Suite {
    /// The loops of `bench/wide/loops.c`
    Wide,
    /// The Test Suite for Vectorizing Compilers, as GCC has it
    Tsvc,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let marches = workspace.march().map_or(MARCHES.to_vec(), |march| vec![march]);
    for &suite in &options.suites {
        let folder = workspace.folder(format!("loops/{suite:?}").to_lowercase())?;
        let source = match suite {
            Suite::Wide => wide::LOOPS.source(),
            Suite::Tsvc => join_tsvc(workspace, &folder)?,
        };
        let pairs = workspace.parallel(&marches, |march| build(workspace, &source, march, &folder))?;
        let names = command!(pairs[0][1], "list").succeed()?.stdout;

        let mut table =
            Table::new(std::iter::once(&*format!("{suite:?}: run time against clang -O2")).chain(marches.clone()));
        let (mut columns, mut left_out) = (vec![Vec::new(); marches.len()], Vec::new());
        for name in
            names.lines().filter(|&name| options.only.is_empty() || options.only.iter().any(|only| only == name))
        {
            let seconds = pairs.iter().map(|pair| time(pair, name, options.runs)).collect::<Result<Vec<_>>>()?;
            if seconds.iter().any(|&[_, theirs]| theirs < LEAST_SECONDS) {
                left_out.push(name);
                continue;
            }
            // Where Heddle removes a loop that clang runs, the gain would swamp the mean.
            let ratios = seconds.iter().map(|&[ours, theirs]| ours.max(LEAST_SECONDS) / theirs);
            table.row(name, ratios.clone().map(figure));
            columns.iter_mut().zip(ratios).for_each(|(column, ratio)| column.push(ratio));
        }
        ensure!(!columns[0].is_empty(), "no loop was measured");
        table.row("Geometric mean", columns.iter().map(|column| figure(geometric_mean(column))));
        table.row("Worst", columns.iter().map(|column| figure(column.iter().copied().fold(0.0, f64::max))));
        println!("{table}");
        if !left_out.is_empty() {
            println!("Too quick to measure in clang's build: {}.\n", left_out.join(", "));
        }
    }
    Ok(())
}

/// Heddle's build, and clang's.
fn build(workspace: &Workspace, source: &Path, march: &str, folder: &Path) -> Result<[PathBuf; 2]> {
    let [module, object, ours, theirs] =
        ["ll", "o", "heddle", "clang"].map(|kind| folder.join(format!("{march}.{kind}")));
    command!(CLANG, "-w", "-S", "-ffp-contract=off", format!("-march={march}"), source, "-o", module)
        .args(RAW_IR)
        .succeed()?;
    workspace.heddle()?.compile(&module, 2, 1, &object).succeed()?;
    let opaque = program("tsvc-dummy.c");
    command!(CLANG, "-O2", object, opaque, "-lm", "-o", ours).succeed()?;
    command!(CLANG, "-w", "-O2", module, opaque, "-lm", "-o", theirs).succeed()?;
    Ok([ours, theirs])
}

/// The least seconds of one loop in each build. The builds take turns, and must print the same.
fn time(builds: &[PathBuf; 2], name: &str, runs: u32) -> Result<[f64; 2]> {
    let mut least = [f64::INFINITY; 2];
    for _ in 0..runs {
        let finished = [command!(builds[0], name).succeed()?, command!(builds[1], name).succeed()?];
        ensure!(finished[0].stdout == finished[1].stdout, "`{} {name}` prints a wrong result", builds[0].display());
        for (least, run) in least.iter_mut().zip(finished) {
            *least = least.min(run.stderr.trim().parse()?);
        }
    }
    Ok(least)
}

/// Joins TSVC's tests, each of which is a program, into one.
fn join_tsvc(workspace: &Workspace, folder: &Path) -> Result<PathBuf> {
    let tests = gcc::fetch(workspace)?.join("gcc.dg/vect/tsvc");
    let header = read_text(&tests.join("tsvc.h"))?;
    let (header, _dummy) = header.split_once("int\n__attribute__((noipa))").context("tsvc.h has changed")?;
    let mut text = format!("{header}#undef iterations\n#define iterations {TSVC_ITERATIONS}\n");
    text += &read_text(&program("tsvc.h"))?;
    let mut main = String::new();
    for (file, source) in gcc::files(&tests, "", ".c")? {
        let name = file.trim_start_matches("vect-tsvc-");
        text +=
            &read_text(&source)?.replace("#include \"tsvc.h\"", "").replace("int main ", &format!("int main_{name}"));
        writeln!(main, "if (!strcmp(argv[1], \"list\")) puts(\"{name}\");")?;
        writeln!(main, "if (!strcmp(argv[1], \"{name}\")) main_{name}(argc, argv);")?;
    }
    let joined = folder.join("tsvc.c");
    fs::write(&joined, format!("{text}\nint main(int argc, char **argv) {{\n{main}}}\n"))?;
    Ok(joined)
}
