//! Guards the speed of the compiler and of its code by the instructions that they run. Unlike timings, those counts
//! repeat on a busy machine.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::corpus::{self, Selection};
use crate::process::{Run, command};
use crate::table::Table;
use crate::trial::Form;
use crate::workspace::{Workspace, read_text, repository};

/// A line for each count: its name and its number. The compiler's is that of a release build.
const RECORD: &str = "bench/instructions.txt";

#[derive(Clone, Copy)]
enum Work {
    /// At `-O2 -j 1`, from the raw module.
    Compiling,
    Running,
}

/// Each with the share by which it may rise. The programs that run are in C, C++ and Rust.
const COUNTS: [(Work, &str, f64); 4] = [
    (Work::Compiling, "lua", 0.05),
    (Work::Running, "lua", 0.03),
    (Work::Running, "json", 0.03),
    (Work::Running, "markdown", 0.03),
];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    location: corpus::Location,
    /// Replace the recorded figures
    #[arg(long)]
    record: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, record) = (workspace.heddle()?, repository().join(RECORD));
    let selection = Selection::of(COUNTS.map(|count| count.1), &options.location);
    let programs = corpus::prepare(workspace, &selection, &corpus::RECIPES)?;
    let counted = workspace.parallel(&COUNTS, |&(work, name, _)| {
        let program = programs.iter().find(|program| program.name == name).context("there is no such program")?;
        let (subject, scratch) = (program.subject(Form::Raw)?, workspace.scratch()?);
        let [object, executable] = ["program.o", "program"].map(|file| scratch.path().join(file));
        let mut compile = heddle.compile(&subject.module, 2, 1, &object);
        if matches!(work, Work::Compiling) {
            return Ok((format!("compiling {name}"), count(workspace, &compile)?));
        }
        compile.succeed()?;
        command!("gcc", object, "-o", executable).args(&subject.libs).succeed()?;
        Ok((format!("running {name}"), count(workspace, &command!(executable))?))
    })?;
    if options.record {
        fs::write(&record, counted.iter().map(|(name, count)| format!("{name} {count}\n")).collect::<String>())?;
    }

    let recorded = read_text(&record)?;
    let recorded: BTreeMap<&str, &str> = recorded.lines().filter_map(|line| line.rsplit_once(' ')).collect();
    let (mut table, mut slower) = (Table::new(["Instructions", "Now", "Recorded", "Change"]), Vec::new());
    for ((name, count), (.., allowed)) in counted.iter().zip(COUNTS) {
        let before: u64 = recorded.get(&**name).with_context(|| format!("{RECORD} lacks `{name}`"))?.parse()?;
        let rise = *count as f64 / before as f64 - 1.0;
        table.row(name, [count.to_string(), before.to_string(), format!("{:+.1}%", 100.0 * rise)]);
        slower.extend((rise > allowed).then_some(&**name));
    }
    print!("{table}");
    ensure!(slower.is_empty(), "{} has become slower; if that is meant, run again with --record", slower.join(", "));
    Ok(())
}

pub fn count(workspace: &Workspace, program: &Command) -> Result<u64> {
    let scratch = workspace.scratch()?;
    let profile = scratch.path().join("cachegrind.out");
    let mut valgrind = command!("valgrind", "--tool=cachegrind", "--cache-sim=no");
    valgrind.arg(format!("--cachegrind-out-file={}", profile.display())).env_remove("HEDDLE_CACHE");
    valgrind.arg(program.get_program()).args(program.get_args()).succeed()?;
    let profile = read_text(&profile)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("summary: "));
    Ok(total.context("cachegrind wrote no total")?.trim().parse()?)
}
