//! Checks that a host with nothing built in, given the passes and the back end as `.so` files, writes the same bytes.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::process::Run;
use crate::trial::Form;
use crate::workspace::{Heddle, Workspace, same_bytes};
use crate::{corpus, instructions};

const ALLOWED_OVERHEAD_PERCENT: f64 = 5.0;
const SHIMS: [&str; 2] = ["libheddle_passes_shim.so", "libheddle_x86_64_shim.so"];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: corpus::Selection,
    /// Also count, with callgrind, the instructions that loading plugins adds at `-O2`, and allow 5%
    #[arg(long)]
    overhead: bool,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    // Cargo puts both hosts at one path, so each is copied away. The usual one is built last, and so stays there.
    let scratch = workspace.scratch()?;
    let bare = Heddle(scratch.path().join("heddle"));
    fs::copy(
        workspace.build(&["--bins", "--no-default-features", "--features=heddle-compiler/cli"])?.join("heddle"),
        &bare.0,
    )?;
    let libraries = workspace.build(&["--lib"])?;
    let builtin = Heddle(workspace.build(&["--bins"])?.join("heddle"));
    let loading = |module: &Path, level, output: &Path| {
        let mut compile = bare.compile(module, level, 1, output);
        for shim in SHIMS {
            compile.arg("--plugin").arg(libraries.join(shim));
        }
        compile
    };

    let (expected, actual) = (scratch.path().join("builtin.o"), scratch.path().join("loaded.o"));
    for program in corpus::prepare(workspace, &options.selection, &corpus::RECIPES[..corpus::MEASURED])? {
        let module = program.subject(Form::Raw)?.module;
        let unaided = bare.compile(&module, 0, 1, &actual).attempt(60)?;
        ensure!(!unaided.status.success(), "the host built without default features still has a back end");
        for level in [0, 2] {
            builtin.compile(&module, level, 1, &expected).succeed()?;
            loading(&module, level, &actual).succeed()?;
            ensure!(same_bytes(&expected, &actual)?, "{} at -O{level}: the objects differ", program.name);
            println!("ok: {} -O{level}", program.name);
        }
        if options.overhead {
            let linked = instructions::count(workspace, &builtin.compile(&module, 2, 1, &expected))?;
            let loaded = instructions::count(workspace, &loading(&module, 2, &actual))?;
            let overhead = 100.0 * (loaded as f64 / linked as f64 - 1.0);
            println!("{}: {linked} instructions built in, {loaded} loaded ({overhead:+.1}%)", program.name);
            ensure!(overhead <= ALLOWED_OVERHEAD_PERCENT, "loading the passes costs too much");
        }
    }
    Ok(())
}
