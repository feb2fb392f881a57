//! Checks that the SDK is all that one of Heddle's own passes needs.
//!
//! The source of `licm` is copied into a crate from `heddle plugin new`, and the copy then takes the original's place.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::{library_of, load};
use crate::corpus;
use crate::process::{Run, command};
use crate::trial::Form;
use crate::workspace::{Heddle, Workspace, repository, same_bytes, target_folder};

const ORIGINAL: &str = "passes/src/loops/licm";
const LIBRARY: &str = "mod licm;\n\nheddle_plugin::export!([licm::pass()]);\n";

pub fn run(workspace: &Workspace, selection: &corpus::Selection) -> Result<()> {
    // Cargo would take a folder below the checkout to share its settings.
    let (heddle, scratch) = (workspace.heddle()?, tempfile::tempdir()?);
    let plugin = load(&build_copy(&heddle, &scratch.path().join("licm-copy"))?);
    let [original, copy, without] = ["original.o", "copy.o", "without.o"].map(|name| scratch.path().join(name));
    for program in corpus::prepare(workspace, selection, &corpus::RECIPES[..corpus::MEASURED])? {
        let module = program.subject(Form::Raw)?.module;
        // With the plugin loaded, the bare name is the copy's.
        for (licm, object) in [("heddle.licm", &original), ("licm", &copy), ("", &without)] {
            let passes = format!("--passes=always-inline,sroa,simplify,inline,sroa,simplify,rotate,{licm},sroa");
            heddle.compile(&module, 2, 1, object).args([&passes, &plugin]).succeed()?;
        }
        ensure!(!same_bytes(&original, &without)?, "{}: licm has changed nothing", program.name);
        ensure!(same_bytes(&original, &copy)?, "{}: the copy gives other bytes", program.name);
        println!("ok: {}", program.name);
    }
    Ok(())
}

/// Returns the library. The dependencies are shared with `cargo test`, which builds the same crates.
fn build_copy(heddle: &Heddle, root: &Path) -> Result<PathBuf> {
    heddle.command("plugin").arg("new").arg(root).succeed()?;
    command!("cp", "-R", repository().join(ORIGINAL), root.join("src")).succeed()?;
    fs::write(root.join("src/lib.rs"), LIBRARY)?;
    fs::copy(repository().join("Cargo.lock"), root.join("Cargo.lock"))?;
    let target = target_folder().join("tmp/plugins/target");
    let mut cargo = command!("cargo", "build", "--offline", "--config=profile.dev.package.\"*\".debug=false");
    cargo.arg("--target-dir").arg(&target).env("CARGO_INCREMENTAL", "0").current_dir(root).succeed()?;
    Ok(library_of(&target.join("debug"), "licm-copy"))
}
