//! Heddle builds itself. That build must write the same bytes for the corpus, and pass the workspace's tests.

use anyhow::{Result, ensure};

use super::Checkout;
use crate::corpus::{self, Selection};
use crate::process::Run;
use crate::table::figure;
use crate::trial::Form;
use crate::workspace::{Heddle, Workspace, repository, same_bytes};

/// Link-time optimisation would compile the whole compiler again for each test and each plugin.
const PROFILE: &str = "quick";

pub fn run(workspace: &Workspace) -> Result<()> {
    let (checkout, target) = (Checkout::new(workspace, repository().into())?, workspace.folder("cargo/itself")?);
    let arguments = ["--profile", PROFILE, "--target-dir", &target.to_string_lossy()];
    let mut build = checkout.cargo_heddle("build");
    let seconds = build.args(["--locked", "--bin", "heddle"]).args(arguments).succeed()?.cost.cpu_seconds;
    println!("ok: Heddle has built itself in {} CPU seconds", figure(seconds));

    let compilers = [workspace.heddle()?, Heddle(target.join("heddle").join(PROFILE).join("heddle"))];
    let programs = corpus::prepare(workspace, &Selection::default(), &corpus::RECIPES[..corpus::MEASURED])?;
    workspace.parallel(&programs, |program| {
        let (module, scratch) = (program.subject(Form::Raw)?.module, workspace.scratch()?);
        let objects = ["first.o", "second.o"].map(|name| scratch.path().join(name));
        for (compiler, object) in compilers.iter().zip(&objects) {
            compiler.compile(&module, 2, 1, object).succeed()?;
        }
        ensure!(same_bytes(&objects[0], &objects[1])?, "{}: the two builds write different objects", program.name);
        Ok(())
    })?;
    println!("ok: that build writes the same bytes for {} programs", programs.len());
    println!("ok: it passes {} tests\n", checkout.test(&[&arguments[..], &["--workspace"]].concat())?);
    Ok(())
}
