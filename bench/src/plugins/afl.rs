//! Checks that the coverage plugin leads a real fuzzer to a crash that chance alone would not find.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use anyhow::{Context, Result, ensure};

use super::Plugin;
use crate::process::{Run, command};
use crate::workspace::{CLANG, RAW_IR, Workspace, names_ending, repository};

/// Where Debian's `afl++` keeps the callbacks and the fork server.
pub const RUNTIME: &str = "/usr/lib/afl/afl-compiler-rt.o";
const MOST_RUNS: &str = "500000";
/// The fuzzer must neither depend on this machine's settings nor ask for changes to them.
const SWITCHES: [&str; 5] = [
    "AFL_BENCH_UNTIL_CRASH",
    "AFL_NO_UI",
    "AFL_NO_AFFINITY",
    "AFL_SKIP_CPUFREQ",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
];

pub fn run(workspace: &Workspace) -> Result<()> {
    let (heddle, plugin, scratch) = (workspace.heddle()?, Plugin::Coverage.build(workspace)?, workspace.scratch()?);
    let [module, object, program, seeds, findings] =
        ["planted.ll", "planted.o", "planted", "seeds", "findings"].map(|name| scratch.path().join(name));
    command!(CLANG, "-S", repository().join("bench/programs/planted.c"), "-o", module).args(RAW_IR).succeed()?;
    heddle.compile(&module, 2, 1, &object).args(plugin).succeed()?;
    command!("gcc", object, RUNTIME, "-o", program).succeed()?;
    fs::create_dir(&seeds)?;
    fs::write(seeds.join("plain"), "aaaaaaaa")?;

    let mut fuzzer =
        command!("afl-fuzz", "-D", "-s1", "-E", MOST_RUNS, "-i", seeds, "-o", findings, "--", program, "@@");
    let seconds = fuzzer.envs(SWITCHES.map(|switch| (switch, "1"))).succeed()?.cost.wall_seconds;
    // It exits with 0 whether it has found a crash or not.
    let crashes = findings.join("default/crashes");
    let name = names_ending(&crashes, "")?.into_iter().find(|name| name.starts_with("id:"));
    let name = name.with_context(|| format!("AFL++ found no crash in {MOST_RUNS} runs"))?;
    let ended = command!(program, crashes.join(&name)).attempt(10)?;
    ensure!(ended.status.signal() == Some(libc::SIGABRT), "the finding is not the planted crash: {}", ended.summary());
    let runs = name.split(',').find_map(|field| field.strip_prefix("execs:")).unwrap_or("some");
    println!("ok: found \"{}\" after {runs} runs, in {seconds:.0} s", fs::read(crashes.join(&name))?.escape_ascii());
    Ok(())
}
