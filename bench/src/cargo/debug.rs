//! What a developer needs while working: a debug build that costs no more than Cargo's, backtraces, and variables in gdb.

use std::fs;

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::{Checkout, Options, RIPGREP};
use crate::debugger::expect_in_order;
use crate::process::{GENEROUS, Run, command};
use crate::table::{Table, figure};
use crate::workspace::{Workspace, contains_text};

const MANIFEST: &str = "[package]\nname = \"falls\"\nedition = \"2021\"\n[workspace]\n";
/// One function that is inlined, and one that is not.
const PROGRAM: &str = "fn inner(items: &[u32], at: usize) -> u32 {
    items[at]
}
#[inline(never)]
fn outer(at: usize) -> u32 {
    inner(&[1, 2, 3], at) + 1
}
fn main() {
    println!(\"{}\", outer(std::env::args().count() + 5));
}";
const FRAMES: [&str; 3] = ["src/main.rs:2:", "src/main.rs:6:", "src/main.rs:9:"];

const VARIABLES: &str = "use std::hint::black_box;
#[allow(dead_code)]
enum Shape { Circle(u32), Label { width: u8 }, Empty }
#[inline(never)]
fn stop(all: (&Vec<u32>, &String, &Shape)) {
    black_box(all);
}
fn main() {
    let count = std::env::args().count() as u32;
    let numbers = vec![count, count + 1, 30];
    let name = format!(\"run-{count}\");
    let shape = if count == 1 { Shape::Circle(count + 6) } else { Shape::Empty };
    stop((&numbers, &name, &shape));
    black_box(count);
}";
const SHOWN: [&str; 3] = ["$1 = Vec(size=3) = {1, 2, 30}", "$2 = \"run-1\"", "$3 = falls::Shape::Circle(7)"];

pub fn time(workspace: &Workspace, options: &Options) -> Result<()> {
    let [peer, own] = RIPGREP.check_out(workspace)?.time_builds("dev", RIPGREP.targets, options)?;
    let mut table = Table::new(["Debug build, CPU seconds", "cargo", "cargo heddle", "Ratio"]);
    table.row(RIPGREP.name, [peer, own, own / peer].map(figure));
    println!("{table}");
    Ok(())
}

fn package(workspace: &Workspace, program: &str) -> Result<(TempDir, Checkout)> {
    let scratch = workspace.scratch()?;
    fs::create_dir(scratch.path().join("src"))?;
    fs::write(scratch.path().join("Cargo.toml"), MANIFEST)?;
    fs::write(scratch.path().join("src/main.rs"), program)?;
    let checkout = Checkout::new(workspace, scratch.path().into())?;
    Ok((scratch, checkout))
}

pub fn check_variables(workspace: &Workspace) -> Result<()> {
    let (scratch, checkout) = package(workspace, VARIABLES)?;
    // Without a plugin, a debug build would be rustc's.
    let marker = workspace.build(&["--lib"])?.join("libheddle_bench_marker.so");
    for (profile, folder) in [("dev", "debug"), ("release", "release")] {
        let mut build = checkout.cargo_heddle("build");
        build.env("HEDDLE_FLAGS", format!("--plugin {}", marker.display())).env("CARGO_PROFILE_RELEASE_DEBUG", "true");
        build.args(["--profile", profile]).succeed()?;
        let program = scratch.path().join("target/heddle").join(folder).join("falls");
        ensure!(contains_text(&program, "Heddle ")?, "the {folder} build has gone to the wrong back end");
        let script = ["break falls::stop", "run", "up", "print numbers", "print name", "print shape"];
        let mut gdb = command!("rust-gdb", "--batch", "--nx", program);
        expect_in_order(&gdb.args(script.iter().flat_map(|line| ["-ex", line])).succeed()?.stdout, &SHOWN)?;
        println!("ok: gdb prints a Vec, a String and an enum of a {folder} build");
    }
    Ok(())
}

pub fn check_backtraces(workspace: &Workspace) -> Result<()> {
    let (scratch, checkout) = package(workspace, PROGRAM)?;
    for level in ["0", "1", "3"] {
        let mut program = checkout.cargo_heddle("run");
        let report = program.env("CARGO_PROFILE_DEV_OPT_LEVEL", level).env("RUST_BACKTRACE", "1").attempt(GENEROUS)?;
        let mut frames = report.stderr.lines().filter(|line| line.trim_start().starts_with("at "));
        for frame in FRAMES {
            ensure!(frames.any(|line| line.contains(frame)), "opt-level {level}: no {frame} in\n{}", report.stderr);
        }
        let is_by_heddle = contains_text(&scratch.path().join("target/heddle/debug/falls"), "Heddle ")?;
        ensure!(is_by_heddle == (level != "0"), "opt-level {level} has gone to the wrong back end");
    }
    println!("ok: backtraces have files and lines at opt-level 0, 1 and 3");
    Ok(())
}
