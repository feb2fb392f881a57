//! Measures the cache and saved IR on SQLite, against a compilation without them in the same run.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::corpus::{self, SQLITE};
use crate::process::{Cost, Run};
use crate::table::Table;
use crate::trial::Form;
use crate::workspace::{Workspace, same_bytes};

/// The edit adds a loop and a string early in the file, so that later metadata and strings are renumbered.
const EDITED_FILE: &str = "sqlite3.c";
const EDITED_FUNCTION: &str = "static void juliandayFunc(";
const INSERTION: &str = "for (int k = 0; k < argc; k++) if (!argv[k]) sqlite3_log(k, \"edited\");";
const PRINTED_FUNCTION: &str = "sqlite3_step";

/// Each measurement, with the one that it is compared with and the most that it should take of that.
const ROWS: [(&str, usize, Option<f64>); 7] = [
    ("compile, no cache", 0, None),
    ("compile, filling an empty cache", 0, Some(1.15)),
    ("compile, unchanged", 0, Some(0.10)),
    ("compile, one function edited", 0, Some(0.25)),
    ("convert the text", 4, None),
    ("print one function of the text", 4, None),
    ("print one function of the `.hdl`", 4, Some(0.02)),
];

#[derive(clap::Args)]
pub struct Options {
    /// How often to measure each
    #[arg(long, default_value_t = 5)]
    rounds: u32,
    #[command(flatten)]
    location: corpus::Location,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, scratch) = (workspace.heddle()?, workspace.scratch()?);
    let recipe = &SQLITE;
    let original = recipe.prepare(workspace, &options.location)?.subject(Form::Raw)?.module;
    let [edited, saved, cache, object, expected, expected_edited] =
        ["edited.ll", "saved.hdl", "cache", "out.o", "original.o", "edited.o"].map(|name| scratch.path().join(name));
    recipe.build_edited(workspace, EDITED_FILE, edit, &edited)?;
    heddle.compile(&edited, 2, 1, &expected_edited).succeed()?;
    heddle.command("opt").arg(&original).arg("-o").arg(&saved).succeed()?;

    let cached = |module: &Path, expected: &Path| {
        let cost = heddle.compile(module, 2, 1, &object).arg("--cache").arg(&cache).succeed()?.cost;
        ensure!(same_bytes(&object, expected)?, "the cache changes the object of {}", module.display());
        Ok(cost)
    };
    let convert = |module: &Path, flags: &[&str]| {
        heddle.command("opt").arg(module).args(["-j", "1", "-o", "/dev/null"]).args(flags).succeed()
    };
    let mut least = [Cost::UNMEASURED; ROWS.len()];
    for _ in 0..options.rounds {
        let costs = [
            heddle.compile(&original, 2, 1, &expected).succeed()?.cost,
            cached(&original, &expected)?,
            cached(&original, &expected)?,
            cached(&edited, &expected_edited)?,
            convert(&original, &[])?.cost,
            convert(&original, &["--function", PRINTED_FUNCTION])?.cost,
            convert(&saved, &["--function", PRINTED_FUNCTION])?.cost,
        ];
        least.iter_mut().zip(costs).for_each(|(least, cost)| least.keep_least(cost));
        fs::remove_dir_all(&cache)?;
    }

    let mut table = Table::new(["SQLite, one thread", "ms", "ratio", "target"]);
    for ((label, base, target), cost) in ROWS.into_iter().zip(least) {
        let ratio = cost.cpu_seconds / least[base].cpu_seconds;
        let target = target.map_or(String::new(), |target| format!("{target:.2}"));
        table.row(label, [format!("{:.1}", cost.cpu_seconds * 1e3), format!("{ratio:.3}"), target]);
    }
    println!("{table}");
    Ok(())
}

fn edit(source: &str) -> Result<String> {
    insert(source, EDITED_FUNCTION, INSERTION)
}

/// Puts text first in the body of the function that starts so.
pub fn insert(source: &str, function: &str, text: &str) -> Result<String> {
    let function = source.find(function).context("the function to edit is gone")?;
    let (before, after) = source.split_at(function + source[function..].find('{').context("it has no body")? + 1);
    Ok([before, text, after].concat())
}
