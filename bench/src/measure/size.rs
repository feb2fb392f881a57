//! Compares the size of code at `-Os` and `-Oz` with clang's, and runs Heddle's.

use std::path::Path;

use anyhow::{Result, bail};

use super::code_bytes;
use crate::corpus::{self, Selection};
use crate::process::{Run, command};
use crate::table::{Table, figure, geometric_mean};
use crate::trial::{Form, Subject};
use crate::workspace::{CLANG, Heddle, Workspace};

/// Each level, and the attributes that clang's front end would give every function at it.
const LEVELS: [(&str, &[&str]); 2] = [("-Os", &["optsize"]), ("-Oz", &["optsize", "minsize"])];

pub fn run(workspace: &Workspace, selection: &Selection) -> Result<()> {
    let (heddle, scratch) = (workspace.heddle()?, workspace.scratch()?);
    let programs = corpus::prepare(workspace, selection, &corpus::RECIPES[..corpus::MEASURED])?;
    let names = programs.iter().map(|program| program.name);
    let mut table = Table::new(["Code size against clang's"].into_iter().chain(names).chain(["Geometric mean"]));
    for (level, attributes) in LEVELS {
        let ratios = workspace.parallel(&programs, |program| {
            compare(&heddle, &program.subject(Form::Raw)?, level, attributes, &scratch.path().join(program.name))
        })?;
        table.row(level, ratios.iter().copied().chain([geometric_mean(&ratios)]).map(figure));
    }
    println!("{table}");
    Ok(())
}

fn compare(heddle: &Heddle, subject: &Subject, level: &str, attributes: &[&str], stem: &Path) -> Result<f64> {
    let [module, ours, theirs, executable] = ["bc", "o", "clang.o", "exe"].map(|it| stem.with_extension(it));
    let forced = attributes.iter().map(|attribute| format!("-force-attribute={attribute}"));
    command!("opt-22", "-passes=forceattrs", subject.module, "-o", module).args(forced).succeed()?;
    command!(CLANG, level, "-w", "-c", module, "-o", theirs).succeed()?;
    heddle.command("compile").arg(&module).args([level, "-o"]).arg(&ours).succeed()?;
    command!("gcc", ours, "-o", executable).args(&subject.libs).succeed()?;
    if let Some(fault) = subject.fault(&command!(executable).attempt(subject.cpu_seconds)?) {
        bail!("{} at {level}: {fault}", subject.name);
    }
    Ok(code_bytes(&ours)? as f64 / code_bytes(&theirs)? as f64)
}
