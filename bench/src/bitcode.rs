//! Checks that each module of both corpora gives the same object from bitcode as from text, and times the two readers.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::corpus::{self, Selection};
use crate::process::{Run, command, least_costs};
use crate::table::{Table, figure, geometric_mean};
use crate::workspace::{Heddle, Workspace, same_bytes};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Also time the conversion of each to saved IR, this often
    #[arg(long, default_value_t = 0, value_name = "N")]
    rounds: u32,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, scratch, mut modules) = (workspace.heddle()?, workspace.scratch()?, Vec::new());
    for program in corpus::prepare(workspace, &options.selection.or_everything(), &[])? {
        for &form in program.forms {
            modules.push(program.subject(form)?);
        }
    }
    let file = |name: &str, extension: &str| scratch.path().join(format!("{name}.{extension}"));
    workspace.parallel(&modules, |subject| {
        let [bitcode, from_text, from_bitcode] = ["bc", "ll.o", "bc.o"].map(|it| file(&subject.name, it));
        command!("llvm-as-22", "--disable-verify", subject.module, "-o", bitcode).succeed()?;
        heddle.compile(&subject.module, 2, 1, &from_text).succeed()?;
        heddle.compile(&bitcode, 2, 1, &from_bitcode).succeed()?;
        ensure!(same_bytes(&from_text, &from_bitcode)?, "{}: bitcode and text give different objects", subject.name);
        Ok(())
    })?;
    println!("all {} modules give the same object from bitcode as from text", modules.len());
    if options.rounds == 0 {
        return Ok(());
    }

    let mut table = Table::new(["Converting, CPU milliseconds", "Text", "Bitcode", "Ratio"]);
    let mut ratios = Vec::new();
    for subject in &modules {
        let inputs = [&*subject.module, &file(&subject.name, "bc")];
        let [text, bitcode] = time_conversions(&heddle, inputs, &file(&subject.name, "hdl"), options.rounds)?;
        table.row(&subject.name, [1e3 * text, 1e3 * bitcode, bitcode / text].map(figure));
        ratios.push(bitcode / text);
    }
    table.row("Geometric mean", [String::new(), String::new(), figure(geometric_mean(&ratios))]);
    println!("\n{table}");
    Ok(())
}

fn time_conversions(heddle: &Heddle, inputs: [&Path; 2], output: &Path, rounds: u32) -> Result<[f64; 2]> {
    let convert = |input| Ok(heddle.command("opt").arg(input).args(["-j", "1", "-o"]).arg(output).succeed()?.cost);
    Ok(least_costs(rounds, inputs, convert)?.map(|cost| cost.cpu_seconds))
}
