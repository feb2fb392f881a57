//! What a developer needs while working: a debug build that costs no more than Cargo's, and backtraces with lines.

use std::fs;

use anyhow::{Result, ensure};

use super::{Checkout, Options, RIPGREP};
use crate::process::{GENEROUS, Run};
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

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    check_backtraces(workspace)?;
    let [peer, own] = RIPGREP.check_out(workspace)?.time_builds("dev", RIPGREP.targets, options.reuse_peers)?;
    let mut table = Table::new(["Debug build, CPU seconds", "cargo", "cargo heddle", "Ratio"]);
    table.row(RIPGREP.name, [peer, own, own / peer].map(figure));
    println!("{table}");
    Ok(())
}

fn check_backtraces(workspace: &Workspace) -> Result<()> {
    let scratch = workspace.scratch()?;
    fs::create_dir(scratch.path().join("src"))?;
    fs::write(scratch.path().join("Cargo.toml"), MANIFEST)?;
    fs::write(scratch.path().join("src/main.rs"), PROGRAM)?;
    let checkout = Checkout::new(workspace, scratch.path().into())?;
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
    println!("ok: backtraces have files and lines at opt-level 0, 1 and 3\n");
    Ok(())
}
