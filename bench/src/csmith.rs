//! Random programs from Csmith. Each prints a checksum of its state, which must match that of clang's build.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::process::{Run, command};
use crate::seeds::{Outcome, Seeds, Totals};
use crate::trial::{self, Form, Route, Subject, Trial};
use crate::workspace::{CLANG, RAW_IR, Workspace, read_text};

const SUITE: &str = "csmith";
/// Csmith does not promise that a program ends. One that outlasts this under clang is left out.
pub const REFERENCE_SECONDS: u32 = 1;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    seeds: Seeds,
    #[arg(long, value_delimiter = ',', default_value = "raw")]
    forms: Vec<Form>,
    #[arg(long, default_value = "object")]
    route: Route,
    /// Only write the programs and clang's answers, and keep them for a later run
    #[arg(long)]
    prepare: bool,
    #[command(flatten)]
    settings: trial::Settings,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let Options { seeds, forms, route, settings, .. } = options;
    if options.prepare {
        let finished =
            seeds.map(workspace, SUITE, |seed, folder| Ok(prepare(workspace, seed, forms, folder)?.is_some()))?;
        let ready = finished.iter().filter(|&&finished| finished).count();
        println!("{ready} programs are ready; {} more did not finish under clang", finished.len() - ready);
        return Ok(());
    }
    let heddle = &workspace.heddle()?;
    let totals = seeds.judge(workspace, SUITE, |seed, folder| {
        let reused = is_generated(folder);
        let expected = prepare(workspace, seed, forms, folder)?;
        let mut verdicts = Vec::new();
        for &form in forms.iter().filter(|_| expected.is_some()) {
            let (name, module) = (format!("seed {seed} {form}"), module(form, folder));
            let subject = &Subject { name, module, libs: vec![], expected: expected.clone(), cpu_seconds: 10 };
            for &level in &settings.levels {
                verdicts.push(Trial { heddle, settings, subject, level, route: *route }.run(workspace)?);
            }
        }
        Ok(Outcome { reused, verdicts })
    })?;
    judge(totals)
}

pub fn judge(Totals { judged, unjudged, verdicts }: Totals) -> Result<()> {
    println!("{judged} programs ran; {unjudged} more did not finish under clang");
    // About one in eight does not finish. Many more would mean that the reference is broken, and little is checked.
    ensure!(unjudged <= 3 + (judged + unjudged) / 4, "too many programs did not finish under clang");
    trial::require_all(&verdicts)
}

/// Writes what `folder` still lacks. Returns what the program must print, unless it does not finish.
pub fn prepare(workspace: &Workspace, seed: u64, forms: &[Form], folder: &Path) -> Result<Option<String>> {
    if !is_generated(folder) {
        generate(workspace, seed, folder)?;
    }
    let expected = read_text(&folder.join("expected"))?;
    if expected.is_empty() {
        return Ok(None);
    }
    forms.iter().filter(|&&form| !module(form, folder).exists()).try_for_each(|&form| emit(workspace, form, folder))?;
    Ok(Some(expected))
}

pub fn is_generated(folder: &Path) -> bool {
    folder.join("expected").exists()
}

fn module(form: Form, folder: &Path) -> PathBuf {
    folder.join(format!("{form}.ll"))
}

pub fn source(seed: u64) -> Result<String> {
    // Csmith reads and writes a `platform.info` wherever it runs.
    let outside = tempfile::tempdir()?;
    Ok(command!("csmith", "--seed", seed.to_string()).current_dir(&outside).succeed()?.stdout)
}

/// Writes `test.c`, `raw.ll` and `expected`. The last is empty if the program does not finish.
fn generate(workspace: &Workspace, seed: u64, folder: &Path) -> Result<()> {
    fs::write(folder.join("test.c"), source(seed)?)?;
    emit(workspace, Form::Raw, folder)?;
    let reference = folder.join("reference");
    command!(CLANG, "-O0", "raw.ll", "-o", reference)
        .args(workspace.platform.target_option())
        .current_dir(folder)
        .succeed()?;
    let run = workspace.platform.run(&reference).attempt(REFERENCE_SECONDS)?;
    fs::remove_file(reference)?;
    Ok(fs::write(folder.join("expected"), if run.status.success() { &run.stdout } else { "" })?)
}

fn emit(workspace: &Workspace, form: Form, folder: &Path) -> Result<()> {
    let flags: &[&str] = match form {
        Form::Raw => &RAW_IR,
        Form::Opt => &["-O2", "-emit-llvm"],
    };
    let mut clang = command!(CLANG, "-w", "-S", "-I/usr/include/csmith", "test.c", "-o", format!("{form}.ll"));
    clang.args(flags).args(workspace.machine_options()).current_dir(folder).succeed().map(drop)
}
