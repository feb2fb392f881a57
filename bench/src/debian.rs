//! Debian's source packages, from the mirror that this machine installs from. The machine's settings are left alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::process::{Run, command};
use crate::workspace::Workspace;

/// The sources of a package, with Debian's patches applied.
pub fn fetch_source(workspace: &Workspace, package: &str) -> Result<PathBuf> {
    let folder = workspace.folder("sources")?.join(format!("debian-{package}"));
    if !folder.exists() {
        let (state, scratch) = (source_index(workspace)?, workspace.scratch()?);
        apt_get(&state).args(["source", package]).current_dir(&scratch).succeed()?;
        let mut entries = fs::read_dir(&scratch)?.flatten().map(|entry| entry.path());
        fs::rename(entries.find(|path| path.is_dir()).context("nothing was unpacked")?, &folder)?;
    }
    Ok(folder)
}

/// A folder in which apt knows the source packages.
fn source_index(workspace: &Workspace) -> Result<PathBuf> {
    let state = workspace.folder("apt")?;
    let format = "deb-src $(REPO_URI) $(RELEASE) main";
    let known =
        command!("apt-get", "indextargets", "--format", format, "Identifier: Packages", "Label: Debian").succeed()?;
    let first = known.stdout.lines().next().context("apt knows no Debian mirror: run `apt-get update`")?;
    fs::write(state.join("sources.list"), format!("{first}\n"))?;
    fs::create_dir_all(state.join("lists/partial"))?;
    apt_get(&state).arg("update").succeed()?;
    Ok(state)
}

fn apt_get(state: &Path) -> Command {
    let state = state.display();
    let mut apt = command!("apt-get", "-qq", "-oDir::Etc::sourceparts=-");
    apt.args([format!("-oDir::Etc::sourcelist={state}/sources.list"), format!("-oDir::State::lists={state}/lists")]);
    apt.arg(format!("-oDir::Cache={state}"));
    apt
}
