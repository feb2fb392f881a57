//! Checks and measures link-time optimisation. The small cases of it are in `bench/cases/link`.

mod corpus;
mod projects;
mod split;

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::process::{Finished, Run};
use crate::seeds::Seeds;
use crate::toolchain::Toolchain;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    /// The linkers to try, as `-fuse-ld=` names them. Measurements take the first
    #[arg(long, global = true, value_delimiter = ',', default_value = "bfd,gold,mold")]
    linkers: Vec<String>,
    #[command(subcommand)]
    check: Check,
}

#[derive(clap::Subcommand)]
enum Check {
    /// Build the corpus file by file, and run it
    Corpus(crate::corpus::Selection),
    /// Build projects under CMake's INTERPROCEDURAL_OPTIMIZATION, and run their tests
    Projects(projects::Options),
    /// Run Csmith's programs, each split over files and archives
    Csmith(Seeds),
    /// Compare the link's time with that of `clang -flto`, and the run time with both other builds
    Measure(corpus::Timing),
    /// Compare a link from the cache, after an edit, with a cold one
    Relink(corpus::Timing),
}

struct Bench<'a> {
    workspace: &'a Workspace,
    toolchain: Toolchain,
    linkers: &'a [String],
}

impl Bench<'_> {
    /// A link with `-flto`, which still lacks its inputs and its output.
    fn link(&self, compiler: &str, linker: &str, folder: &Path) -> Command {
        let mut command = self.toolchain.command(compiler, folder);
        command.args(["-O2", "-flto", &format!("-fuse-ld={linker}")]);
        command
    }
}

/// A link that has fallen back to the ordinary code says so.
fn succeed_quietly(link: &mut Command) -> Result<Finished> {
    let finished = link.succeed()?;
    ensure!(finished.stderr.is_empty(), "`{}` has warned:\n{}", link.line(), finished.stderr);
    Ok(finished)
}

/// The `.comment` section tells.
fn require_merged(file: &Path) -> Result<()> {
    let is_merged = crate::workspace::contains_text(file, " (merged)\0")?;
    ensure!(is_merged, "{} was linked without link-time optimisation", file.display());
    Ok(())
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let bench = &Bench { workspace, toolchain: Toolchain::install(workspace)?, linkers: &options.linkers };
    match &options.check {
        Check::Corpus(selection) => corpus::check(bench, selection),
        Check::Projects(options) => projects::check(bench, options),
        Check::Csmith(seeds) => split::check(bench, seeds),
        Check::Measure(timing) => corpus::measure(bench, timing),
        Check::Relink(timing) => corpus::relink(bench, timing),
    }
}
