//! Plugins: the SDK, the loader, and those in `plugins/`.

mod crates;
mod examples;
mod generated;
mod modules;
mod refusals;
mod reloading;
mod schedule;
mod sdk;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::Finish;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// Where cargo has put the plugins that are this package's dev-dependencies.
pub fn built_libraries() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().to_owned()
}

/// The flag that loads the library of a package.
pub fn load(folder: &Path, package: &str) -> String {
    format!("--plugin={}/lib{}.so", folder.display(), package.replace('-', "_"))
}

/// One of a pass's counters, in a file that `--stats` has written.
fn counter(statistics: &Path, pass: &str, counter: &str) -> u64 {
    let report: serde_json::Value = serde_json::from_slice(&std::fs::read(statistics).unwrap()).unwrap();
    let found = report["passes"].as_array().unwrap().iter().find(|entry| entry["name"] == pass);
    found.unwrap()["counters"][counter].as_u64().unwrap_or(0)
}

/// Builds a plugin in C.
#[track_caller]
fn build_c(source: &Path, flags: &[&str], library: &Path) {
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-std=c11", "-Wall", "-Wextra", "-Werror", "-I"]);
    gcc.arg(repository().join("framework/plugin/include")).args(flags).arg(source).arg("-o").arg(library).succeed();
}
