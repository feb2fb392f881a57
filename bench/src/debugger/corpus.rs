//! The corpus at `-O2 -g`: how much of its variables' scopes has a location, whether the DWARF is sound, whether the code is
//! the same as without `-g`, and what compiling costs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, SectionFlags, elf};

use crate::corpus::{self, Program, Selection};
use crate::process::{Run, command};
use crate::table::{Table, figure, geometric_mean};
use crate::workspace::{CLANG, OPT, Workspace};

const DWARFDUMP: &str = "llvm-dwarfdump-22";
/// Of clang's share, over all the programs.
const LEAST_COVERAGE: f64 = 0.8;
const RUNS: usize = 3;

struct Measured {
    /// Heddle's and clang's.
    shares: [f64; 2],
    seconds: [f64; 2],
}

pub fn run(workspace: &Workspace, selection: &Selection) -> Result<()> {
    let programs = corpus::prepare_with_debug_info(workspace, selection)?;
    let mut table = Table::new(["Program", "Covered", "Clang's", "Ratio", "Seconds", "Clang's", "Times faster"]);
    let (mut ratios, mut speeds) = (Vec::new(), Vec::new());
    for program in &programs {
        let Measured { shares, seconds } = measure(workspace, program).context(program.name)?;
        let (ratio, speed) = (shares[0] / shares[1], seconds[1] / seconds[0]);
        table.row(program.name, [shares[0], shares[1], ratio, seconds[0], seconds[1], speed].map(figure));
        ratios.push(ratio);
        speeds.push(speed);
    }
    let (ratio, none) = (geometric_mean(&ratios), String::new);
    table.row("Mean", [none(), none(), figure(ratio), none(), none(), figure(geometric_mean(&speeds))]);
    println!("{table}\nEach object is sound, and has the same code as without debug information.");
    ensure!(ratio >= LEAST_COVERAGE, "too little of the variables' scopes has a location");
    Ok(())
}

fn measure(workspace: &Workspace, program: &Program) -> Result<Measured> {
    let (heddle, module, scratch) = (workspace.heddle()?, program.file("ll"), workspace.scratch()?);
    let [ours, theirs, stripped, plain] =
        ["heddle.o", "clang.o", "plain.ll", "plain.o"].map(|name| scratch.path().join(name));
    let mut own_seconds = f64::INFINITY;
    for _ in 0..RUNS {
        own_seconds = own_seconds.min(heddle.compile(&module, 2, 1, &ours).succeed()?.cost.cpu_seconds);
    }
    command!(DWARFDUMP, "--verify", ours).succeed()?;
    command!(OPT, "-S", "--strip-debug", module, "-o", stripped).succeed()?;
    heddle.compile(&stripped, 2, 1, &plain).succeed()?;
    ensure!(loaded_bytes(&ours)? == loaded_bytes(&plain)?, "debug information has changed the code");
    let clang = command!(CLANG, "-w", "-O2", "-g", "-c", module, "-o", theirs).succeed()?;
    Ok(Measured { shares: [coverage(&ours)?, coverage(&theirs)?], seconds: [own_seconds, clang.cost.cpu_seconds] })
}

/// The contents of each section that a program has in memory.
fn loaded_bytes(object: &Path) -> Result<Vec<Vec<u8>>> {
    let bytes = fs::read(object)?;
    let is_loaded = |flags| matches!(flags, SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_ALLOC));
    let file = object::File::parse(&*bytes)?;
    file.sections().filter(|section| is_loaded(section.flags())).map(|section| Ok(section.data()?.to_vec())).collect()
}

/// The share of the bytes in variables' scopes at which they have a location.
fn coverage(object: &Path) -> Result<f64> {
    let figures: serde_json::Value =
        serde_json::from_str(&command!(DWARFDUMP, "--statistics", object).succeed()?.stdout)?;
    let sum = |what: &str| figures[format!("sum_all_variables(#bytes {what})")].as_f64().context("a figure is missing");
    Ok(sum("in parent scope covered by DW_AT_location")? / sum("in parent scope")?)
}
