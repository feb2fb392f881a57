//! Csmith's programs, with their variables and functions dealt out to several files.
//!
//! The seed also chooses which definitions are weak or hidden, how each file is compiled, which go in archives, and the
//! linker. None of that may change what the program prints.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use fastrand::Rng;

use super::{Bench, require_merged, succeed_quietly};
use crate::csmith;
use crate::process::{Run, command};
use crate::seeds::{Outcome, Seeds};
use crate::trial::Verdict;
use crate::workspace::{CLANG, read_text};

const RUN_SECONDS: u32 = 10;
/// How Csmith heads the parts of a program. The line before a function is longer than that before `main`.
const VARIABLES: &str = "/* --- GLOBAL VARIABLES --- */";
const PROTOTYPES: &str = "/* --- FORWARD DECLARATIONS --- */";
const FUNCTIONS: &str = "/* --- FUNCTIONS --- */";
const FUNCTION: &str = "/* ------------------------------------------ */";
const MAIN: &str = "/* ---------------------------------------- */";

/// The file with `main` is compiled in one of the first two ways.
const COMPILERS: [(&str, &str); 8] = [
    ("heddle-cc", "-O2 -flto"),
    ("heddle-cc", "-O2 -flto -g"),
    ("heddle-cc", "-O2 -flto"),
    ("heddle-cc", "-O2 -flto -fPIC"),
    ("heddle-cc", "-O1 -flto"),
    ("heddle-cc", "-O0 -flto"),
    ("heddle-cc", "-O2"),
    (CLANG, "-O1 -flto"),
];

pub fn check(bench: &Bench<'_>, seeds: &Seeds) -> Result<()> {
    csmith::judge(seeds.judge(bench.workspace, "csmith-split", |seed, folder| {
        let reused = csmith::is_generated(folder);
        let Some(expected) = csmith::prepare(bench.workspace, seed, &[], folder)? else {
            return Ok(Outcome { reused, verdicts: Vec::new() });
        };
        let verdict = match build_and_run(bench, &mut Rng::with_seed(seed), folder) {
            Ok(printed) if printed == expected => Verdict::Passed,
            outcome => {
                println!("Failed: seed {seed}, in {}: {outcome:?}", folder.display());
                Verdict::Wrong
            }
        };
        Ok(Outcome { reused, verdicts: vec![verdict] })
    })?)
}

/// Returns what the program prints.
fn build_and_run(bench: &Bench<'_>, rng: &mut Rng, folder: &Path) -> Result<String> {
    let files = split(&read_text(&folder.join("test.c"))?, rng).context("Csmith has written another form")?;
    let (mut objects, mut archives) = (Vec::new(), [Vec::new(), Vec::new()]);
    for (number, text) in files.iter().enumerate() {
        let (compiler, flags) = COMPILERS[rng.usize(..if number == 0 { 2 } else { COMPILERS.len() })];
        let source = format!("part{number}.c");
        fs::write(folder.join(&source), text)?;
        let mut compile = bench.toolchain.command(compiler, folder);
        compile.args(flags.split(' ')).args(["-w", "-I/usr/include/csmith", "-c", &source]).succeed()?;
        // GNU's archiver may have no plugin with which to index bitcode.
        let archive = archives.get_mut(rng.usize(..3)).filter(|_| compiler != CLANG);
        archive.unwrap_or(&mut objects).push(format!("part{number}.o"));
    }
    let mut link = bench.link("heddle-cc", &bench.linkers[rng.usize(..bench.linkers.len())], folder);
    link.args(objects).arg("-Wl,--start-group");
    for (number, members) in archives.iter().enumerate().filter(|(_, members)| !members.is_empty()) {
        let archive = format!("lib{number}.a");
        command!("ar", "rcs", archive).args(members).current_dir(folder).succeed()?;
        link.arg(archive);
    }
    succeed_quietly(link.args(["-Wl,--end-group", "-o", "program"]))?;
    require_merged(&folder.join("program"))?;
    let run = command!(folder.join("program")).attempt(RUN_SECONDS)?;
    Ok(if run.status.success() { run.stdout } else { run.summary() })
}

/// Each file declares everything, and the first has `main`.
fn split(program: &str, rng: &mut Rng) -> Option<Vec<String>> {
    let (types, rest) = program.split_once(VARIABLES)?;
    let (variables, rest) = rest.split_once(PROTOTYPES)?;
    let (prototypes, rest) = rest.split_once(FUNCTIONS)?;
    let (functions, main) = rest.split_once(MAIN)?;
    let variables = variables.lines().filter_map(|line| line.strip_prefix("static "));
    let mut declarations = types.to_owned() + &prototypes.replace("static ", "");
    for variable in variables.clone() {
        _ = writeln!(declarations, "extern {};", variable.split_once(" = ")?.0);
    }
    let functions = functions.split(FUNCTION).filter_map(|function| Some(function.split_once("\nstatic ")?.1));
    let mut files = vec![declarations; rng.usize(2..=5)];
    for definition in variables.chain(functions) {
        let attribute = ["__attribute__((weak))", "__attribute__((visibility(\"hidden\")))"].get(rng.usize(..8));
        let file = rng.usize(..files.len());
        _ = writeln!(files[file], "{} {definition}", attribute.unwrap_or(&""));
    }
    files[0] += main;
    Some(files)
}
