//! The run time of ripgrep, on copies of SQLite's source.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use xxhash_rust::xxh3::xxh3_64;

use crate::corpus::SQLITE;
use crate::process::{Cost, Run, command};
use crate::table::{Table, figure, geometric_mean};
use crate::workspace::Workspace;

/// About 400 MB, in which no search takes less than half a second.
const COPIES: usize = 40;

/// Each leans on another engine: a lazy DFA, the vector search for several words, and captures with replacement.
const SEARCHES: [(&str, &[&str]); 3] = [
    ("Count a pattern of classes", &["-c", r"\w+\s+\w+\s+\w+\s+\d+"]),
    ("Print lines with any of five words", &["-n", "-i", "-w", "error|mutex|cursor|page|the"]),
    ("Replace with captures", &["-o", "-r", "$2.$1", r"(\w+)->(\w+)"]),
];

pub fn run(workspace: &Workspace, checkout: &Path, runs: u32) -> Result<()> {
    let scratch = workspace.scratch()?;
    let haystack = scratch.path().join("haystack");
    fs::write(&haystack, fs::read(SQLITE.fetch(workspace)?.join("sqlite3.c"))?.repeat(COPIES))?;
    let mut table = Table::new(["ripgrep, CPU seconds", "cargo", "cargo heddle", "Ratio"]);
    let mut ratios = Vec::new();
    for (name, arguments) in SEARCHES {
        let (mut costs, mut digests) = ([Cost::UNMEASURED; 2], [0; 2]);
        for _ in 0..runs {
            for (index, program) in ["target/release/rg", "target/heddle/release/rg"].into_iter().enumerate() {
                let mut search = command!(checkout.join(program), "--no-config", "--threads=1");
                let finished = search.args(arguments).arg(&haystack).succeed()?;
                costs[index].keep_least(finished.cost);
                digests[index] = xxh3_64(finished.stdout.as_bytes());
            }
            ensure!(digests[0] == digests[1], "the two builds of ripgrep disagree on {arguments:?}");
        }
        let [peer, own] = costs.map(|cost| cost.cpu_seconds);
        table.row(name, [peer, own, own / peer].map(figure));
        ratios.push(own / peer);
    }
    table.row("Geometric mean", [String::new(), String::new(), figure(geometric_mean(&ratios))]);
    println!("{table}");
    Ok(())
}
