//! Checks that the corpus still behaves under each plugin in `plugins/`.

pub mod afl;
pub mod frozen;
pub mod outside;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use crate::corpus;
use crate::process::{Run, command};
use crate::trial::{self, Form, Route, Subject, Trial, Verdict};
use crate::workspace::{Heddle, Workspace, repository};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: corpus::Selection,
    #[arg(long, value_delimiter = ',', default_value = "raw")]
    forms: Vec<Form>,
    /// Only these plugins
    #[arg(long, value_delimiter = ',')]
    only: Option<Vec<Plugin>>,
    #[command(flatten)]
    settings: trial::Settings,
}

#[derive(Clone, Copy, PartialEq, Debug, ValueEnum)]
pub enum Plugin {
    Bounds,
    Coverage,
    Dot,
    Obfuscate,
    /// It has a subcommand of its own.
    #[value(skip)]
    Pgo,
    Pressure,
    Profile,
    Taint,
    ZeroLocals,
}

impl Plugin {
    /// Those of its libraries that are written in Rust.
    fn packages(self) -> &'static [&'static str] {
        match self {
            Self::Bounds => &["heddle-bounds"],
            Self::Coverage => &["heddle-coverage"],
            Self::Dot => &["heddle-dot"],
            Self::Obfuscate => &["heddle-obfuscate"],
            Self::Pgo => &["heddle-pgo"],
            Self::Taint => &["heddle-taint"],
            Self::Pressure => &["heddle-pressure", "heddle-pressure-report"],
            Self::Profile => &["heddle-profile"],
            Self::ZeroLocals => &[],
        }
    }

    /// Builds it, and returns the flags that load it.
    pub fn build(self, workspace: &Workspace) -> Result<Vec<String>> {
        if self == Self::ZeroLocals {
            let library = workspace.folder("plugins")?.join("zero-locals.so");
            let source = "plugins/zero-locals/zero-locals.c";
            let mut gcc =
                command!("gcc", "-O2", "-shared", "-fPIC", "-Iframework/plugin/include", source, "-o", library);
            gcc.current_dir(repository()).succeed()?;
            return Ok(vec![load(&library)]);
        }
        // Beside the compiler, the SDK's dependencies keep the features with which they have been built already.
        let packages = self.packages().iter().chain(&["heddle-compiler"]);
        let folder = workspace.build(&packages.flat_map(|&package| ["-p", package]).collect::<Vec<_>>())?;
        Ok(self.packages().iter().map(|package| load(&library_of(&folder, package))).collect())
    }
}

fn library_of(folder: &Path, package: &str) -> PathBuf {
    folder.join(format!("lib{}.so", package.replace('-', "_")))
}

fn load(library: &Path) -> String {
    format!("--plugin={}", library.display())
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let heddle = &workspace.heddle()?;
    let programs = corpus::prepare(workspace, &options.selection, &corpus::RECIPES[..corpus::MEASURED])?;
    let mut checks = Vec::new();
    for &plugin in options.only.as_deref().unwrap_or(Plugin::value_variants()) {
        let flags = plugin.build(workspace)?;
        for (program, &form) in
            programs.iter().flat_map(|program| options.forms.iter().map(move |form| (program, form)))
        {
            for &level in &options.settings.levels {
                let mut subject = program.subject(form)?;
                subject.name = format!("{plugin:?}: {}", subject.name);
                subject.libs.extend((plugin == Plugin::Coverage).then(|| afl::RUNTIME.to_owned()));
                checks.push((plugin, flags.clone(), subject, level));
            }
        }
    }
    trial::require_all(&workspace.parallel(&checks, |&(plugin, ref flags, ref subject, level)| {
        let settings = &flags.iter().fold(options.settings.clone(), |settings, flag| settings.with(flag.clone()));
        let verdict = match plugin {
            Plugin::Dot => draw(workspace, heddle, flags, subject, level).map(|()| Verdict::Passed)?,
            _ => Trial { heddle, settings, subject, level, route: Route::Object }.run(workspace)?,
        };
        if verdict == Verdict::Passed {
            println!("ok: {} -O{level}", subject.name);
        }
        Ok(verdict)
    })?)
}

/// Graphviz's `nop` parses a graph without laying it out.
fn draw(workspace: &Workspace, heddle: &Heddle, flags: &[String], subject: &Subject, level: u8) -> Result<()> {
    let scratch = workspace.scratch()?;
    let graph = scratch.path().join("out.dot");
    heddle.compile(&subject.module, level, 1, &graph).arg("--target=dot").args(flags).succeed()?;
    command!("nop", "-p", graph).succeed().map(drop)
}
