//! Counts the instructions that a compilation takes. Unlike timings, callgrind's counts repeat on a busy machine.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::corpus;
use crate::process::{Run, command};
use crate::trial::Form;
use crate::workspace::{Workspace, read_text, repository};

/// The recorded count for the raw Lua module, at `-O2 -j 1`, with a release build.
const RECORD: &str = "bench/lua-instructions.txt";
const ALLOWED_RISE: f64 = 0.05;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    location: corpus::Location,
    /// Replace the recorded figure
    #[arg(long)]
    record: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let module = corpus::LUA.prepare(workspace, &options.location)?.subject(Form::Raw)?.module;
    let scratch = workspace.scratch()?;
    let counted = count(workspace, &workspace.heddle()?.compile(&module, 2, 1, &scratch.path().join("lua.o")))?;
    let record = repository().join(RECORD);
    if options.record {
        fs::write(&record, format!("{counted}\n"))?;
    }
    let recorded: u64 = read_text(&record)?.trim().parse().with_context(|| format!("{RECORD} must hold a number"))?;
    let rise = counted as f64 / recorded as f64 - 1.0;
    println!("Compiling Lua takes {counted} instructions: {:+.1}% on the recorded {recorded}.", 100.0 * rise);
    ensure!(rise <= ALLOWED_RISE, "compiling has become slower; if that is meant, run again with --record");
    Ok(())
}

pub fn count(workspace: &Workspace, program: &Command) -> Result<u64> {
    let scratch = workspace.scratch()?;
    let profile = scratch.path().join("callgrind.out");
    let mut valgrind = command!("valgrind", "--tool=callgrind", format!("--callgrind-out-file={}", profile.display()));
    valgrind.arg(program.get_program()).args(program.get_args()).env_remove("HEDDLE_CACHE").succeed()?;
    let profile = read_text(&profile)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("summary: ").or(line.strip_prefix("totals: ")));
    Ok(total.context("callgrind wrote no total")?.trim().parse()?)
}
