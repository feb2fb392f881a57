//! A C++ and a Rust program that lean on their runtimes. Each must print what its own compiler's build prints.

use std::path::Path;

use anyhow::{Context, Result};

use crate::platform::Platform;
use crate::process::{Run, command};
use crate::toolchain;
use crate::trial::{self, Route, Subject, Trial};
use crate::workspace::{CLANG, RAW_IR, Workspace, names_ending};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, value_delimiter = ',', default_value = "c++,rust", value_parser = ["c++", "rust"])]
    languages: Vec<String>,
    #[arg(long, value_delimiter = ',', default_value = "object,jit")]
    routes: Vec<Route>,
    #[command(flatten)]
    settings: trial::Settings,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (heddle, settings, folder) = (&workspace.heddle()?, &options.settings, &workspace.prepared("languages")?);
    let subjects = workspace.parallel(&options.languages, |language| match &**language {
        "c++" => cxx(workspace.platform, folder),
        _ => rust(workspace.platform, folder),
    })?;
    let mut trials = Vec::new();
    for subject in subjects.iter().flatten() {
        for &level in &settings.levels {
            let routes = options.routes.iter().filter(|route| route.suits(workspace.platform));
            trials.extend(routes.map(|&route| Trial { heddle, settings, subject, level, route }));
        }
    }
    trial::require_all(&workspace.parallel(&trials, |trial| trial.run(workspace))?)
}

fn cxx(platform: Platform, folder: &Path) -> Result<Vec<Subject>> {
    let (source, program) = (toolchain::program("library.cpp"), folder.join("library"));
    platform.gnu("g++").arg("-pthread").arg(&source).arg("-o").arg(&program).succeed()?;
    let expected = platform.run(program).succeed()?.stdout;

    let forms: [(&str, &[&str]); 3] =
        [("debug", &["-g", "-emit-llvm"]), ("raw", &RAW_IR), ("opt", &["-O2", "-emit-llvm"])];
    let subject = |(form, flags): (&str, &[&str])| {
        let module = folder.join(format!("library.{form}.ll"));
        command!(CLANG, "-S", source, "-o", module).args(flags).args(platform.target_option()).succeed()?;
        let libs = vec!["-lstdc++".into(), "-lm".into()];
        Ok(Subject { name: format!("C++ {form}"), module, libs, expected: Some(expected.clone()), cpu_seconds: 30 })
    };
    forms.into_iter().map(subject).collect()
}

fn rust(platform: Platform, folder: &Path) -> Result<Vec<Subject>> {
    let (source, program) = (toolchain::program("runtime.rs"), folder.join("runtime"));
    let rustc = || {
        let mut rustc = command!("rustc", "--edition=2024", "-Cprefer-dynamic", "-Crpath", "-Ccodegen-units=1", source);
        rustc.args(platform.target_option()).arg(format!("-Clinker={}", platform.gnu("gcc").get_program().display()));
        rustc
    };
    rustc().arg("-o").arg(&program).succeed()?;
    let expected = platform.run(program).succeed()?.stdout;

    let libraries = command!("rustc", "--print", "target-libdir").args(platform.target_option()).succeed()?.stdout;
    let libraries = Path::new(libraries.trim());
    let standard = names_ending(libraries, ".so")?.into_iter().find(|name| name.starts_with("libstd"));
    let standard = libraries.join(standard.context("Rust's standard library has no shared form")?);
    let subject = |flag: &str| {
        let module = folder.join(format!("runtime{flag}.ll"));
        rustc().args([flag, "--emit=llvm-ir", "-o"]).arg(&module).succeed()?;
        let libs = vec![standard.display().to_string(), "-lm".into()];
        Ok(Subject { name: format!("Rust {flag}"), module, libs, expected: Some(expected.clone()), cpu_seconds: 30 })
    };
    ["-g", "-O"].into_iter().map(subject).collect()
}
