//! Random programs from Csmith. Each prints a checksum of its state, which must match that of clang's build.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::process::{Run, command};
use crate::trial::{self, Form, Route, Subject, Trial, Verdict};
use crate::workspace::{CLANG, RAW_IR, Workspace, read_text};

/// Csmith does not promise that a program ends. One that outlasts this under clang is left out.
const REFERENCE_SECONDS: u32 = 1;

#[derive(clap::Args)]
pub struct Options {
    /// The first seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 100)]
    count: u64,
    #[arg(long, value_delimiter = ',', default_value = "raw")]
    forms: Vec<Form>,
    #[arg(long, default_value = "object")]
    route: Route,
    /// Keep the programs that pass too, which makes the next run of these seeds much faster
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    settings: trial::Settings,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, settings) = (&workspace.heddle()?, &options.settings);
    let seeds: Vec<u64> = (options.seed..options.seed + options.count).collect();
    let by_seed = workspace.parallel(&seeds, |seed| {
        let folder = workspace.folder(format!("csmith/{seed}"))?;
        let reused = folder.join("expected").exists();
        if !reused {
            generate(*seed, &folder)?;
        }
        let expected = read_text(&folder.join("expected"))?;
        let mut verdicts = Vec::new();
        for &form in options.forms.iter().filter(|_| !expected.is_empty()) {
            let module = folder.join(format!("{form}.ll"));
            if !module.exists() {
                emit(form, &folder)?;
            }
            let name = format!("seed {seed} {form}");
            let subject = &Subject { name, module, libs: vec![], expected: Some(expected.clone()), cpu_seconds: 10 };
            for &level in &settings.levels {
                verdicts.push(Trial { heddle, settings, subject, level, route: options.route }.run(workspace)?);
            }
        }
        if !options.keep && !reused && verdicts.iter().all(|&verdict| verdict == Verdict::Passed) {
            fs::remove_dir_all(folder)?;
        }
        Ok(verdicts)
    })?;
    let endless = by_seed.iter().filter(|verdicts| verdicts.is_empty()).count();
    println!("{} programs ran; {endless} more did not finish under clang", seeds.len() - endless);
    trial::require_all(&by_seed.concat())
}

/// Writes `test.c`, `raw.ll` and `expected`. The last is empty if the program does not finish.
fn generate(seed: u64, folder: &Path) -> Result<()> {
    // Csmith reads and writes a `platform.info` wherever it runs.
    let outside = tempfile::tempdir()?;
    let source = command!("csmith", "--seed", seed.to_string()).current_dir(&outside).succeed()?.stdout;
    fs::write(folder.join("test.c"), source)?;
    emit(Form::Raw, folder)?;
    let reference = folder.join("reference");
    command!(CLANG, "-O0", "raw.ll", "-o", reference).current_dir(folder).succeed()?;
    let run = command!(reference).attempt(REFERENCE_SECONDS)?;
    fs::remove_file(reference)?;
    Ok(fs::write(folder.join("expected"), if run.status.success() { &run.stdout } else { "" })?)
}

fn emit(form: Form, folder: &Path) -> Result<()> {
    let flags: &[&str] = match form {
        Form::Raw => &RAW_IR,
        Form::Opt => &["-O2", "-emit-llvm"],
    };
    let mut clang = command!(CLANG, "-w", "-S", "-I/usr/include/csmith", "test.c", "-o", format!("{form}.ll"));
    clang.args(flags).current_dir(folder).succeed().map(drop)
}
