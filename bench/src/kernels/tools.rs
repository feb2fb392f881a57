//! Compiles a file of kernels by one of several routes, and runs them in another process.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::simulator;
use crate::process::{Run, command};
use crate::workspace::{Heddle, Workspace, names_ending, read_text, repository};

/// NVIDIA's own package of its assembler, on PyPI.
const PTXAS_PACKAGE: &str = "nvidia-cuda-nvcc-cu12==12.9.86";
const RUN_SECONDS: u32 = 30;
const COMPILE_SECONDS: u32 = 600;

#[derive(Clone, Copy, PartialEq, Eq, Debug, clap::ValueEnum)]
pub enum Route {
    /// On the processor's vector lanes
    Avx2,
    /// As PTX, which `ptxas` must accept, and which is then translated to C
    Simulated,
    /// As PTX, on an NVIDIA GPU
    Gpu,
}

#[derive(Clone)]
pub enum Argument {
    Value(Vec<u8>),
    Buffer(Vec<u8>),
    Local(u64),
}

/// One launch.
#[derive(Clone)]
pub struct Job {
    pub kernel: String,
    pub dimensions: u64,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
    pub arguments: Vec<Argument>,
}

impl Job {
    pub fn linear(kernel: &str, global: u64, local: u64, arguments: Vec<Argument>) -> Self {
        let (global, local) = ([global, 1, 1], [local, 1, 1]);
        Self { kernel: kernel.to_owned(), dimensions: 1, global, local, offset: [0; 3], arguments }
    }

    /// As `runner.c` reads it.
    fn to_bytes(&self, runs: u64) -> Vec<u8> {
        let counts = [0, 0, self.dimensions, runs, self.arguments.len() as u64];
        let header = [&self.global[..], &self.local, &self.offset, &counts].concat();
        let mut bytes: Vec<u8> = header.into_iter().flat_map(u64::to_le_bytes).collect();
        for argument in &self.arguments {
            let (kind, size, contents): (u64, _, &[u8]) = match argument {
                Argument::Value(contents) => (0, contents.len() as u64, contents),
                Argument::Buffer(contents) => (1, contents.len() as u64, contents),
                Argument::Local(size) => (2, *size, &[]),
            };
            bytes.extend([&kind.to_le_bytes(), &size.to_le_bytes(), contents].concat());
        }
        bytes
    }

    /// From what `runner.c` writes.
    fn outcome(&self, bytes: &[u8]) -> Result<Outcome> {
        let (time, mut rest) = bytes.split_first_chunk().context("the runner wrote nothing")?;
        let take = |argument: &Argument| {
            let size = if let Argument::Buffer(contents) = argument { contents.len() } else { 0 };
            rest.split_off(..size).map(<[u8]>::to_vec).context("the runner wrote too little")
        };
        let buffers = self.arguments.iter().map(take).collect::<Result<_>>()?;
        Ok(Outcome { seconds: u64::from_le_bytes(*time) as f64 / 1e9, buffers })
    }
}

pub struct Outcome {
    pub seconds: f64,
    /// By argument; empty for one that is no buffer.
    pub buffers: Vec<Vec<u8>>,
}

pub enum Compiled {
    Module(PathBuf),
    /// With Heddle's or clang's reason.
    Refused(String),
}

pub struct Tools<'w> {
    pub workspace: &'w Workspace,
    pub routes: &'w [Route],
    flags: &'w [String],
    heddle: Heddle,
    runner: PathBuf,
    /// Holds the runner.
    _scratch: tempfile::TempDir,
    ptxas: Option<PathBuf>,
}

/// The C and OpenCL sources that belong to these checks.
pub fn sources() -> PathBuf {
    repository().join("bench/kernels")
}

impl<'w> Tools<'w> {
    pub fn new(workspace: &'w Workspace, routes: &'w [Route], flags: &'w [String]) -> Result<Self> {
        let scratch = workspace.scratch()?;
        let runner = scratch.path().join("runner");
        command!("gcc", "-O1", sources().join("runner.c"), "-ldl", "-o", runner).succeed()?;
        let ptxas = routes.contains(&Route::Simulated).then(|| fetch_ptxas(workspace)).transpose()?;
        Ok(Self { workspace, routes, flags, heddle: workspace.heddle()?, runner, _scratch: scratch, ptxas })
    }

    /// Compiles into `folder`. A crash, or PTX that `ptxas` rejects, is an error.
    pub fn compile(&self, source: &Path, route: Route, options: &[String], folder: &Path) -> Result<Compiled> {
        let output = folder.join(if route == Route::Avx2 { "avx2.o" } else { "kernels.ptx" });
        let mut cc = self.heddle.command("cc");
        cc.args(["-c", "-w", "-Xheddle=--verify-each", "-Xheddle=-j1", "-x", "cl"])
            .arg(source)
            .arg("-o")
            .arg(&output)
            .args(options);
        cc.args(self.flags.iter().map(|flag| format!("-Xheddle={flag}")))
            .args((route != Route::Avx2).then_some("--target=ptx"));
        let finished = cc.attempt(COMPILE_SECONDS)?;
        match finished.status.code() {
            Some(0) => {}
            Some(1) if !finished.stderr.contains("internal error") => {
                let reason = finished.stderr.lines().find_map(|line| line.split_once("error: "));
                let reason = reason.map_or("no reason is given", |(_, reason)| reason);
                return Ok(Compiled::Refused(reason.split("; in @").next().unwrap_or(reason).to_owned()));
            }
            _ => bail!("`{}` failed: {}", cc.line(), finished.summary()),
        }
        let library = folder.join(format!("{route:?}.so"));
        match (route, &self.ptxas) {
            (Route::Avx2, _) => _ = command!("gcc", "-shared", output, "-lm", "-o", library).succeed()?,
            (Route::Simulated, Some(ptxas)) => {
                command!(ptxas, "-arch=sm_90", "-O0", output, "-o", folder.join("kernels.cubin")).succeed()?;
                let translated = folder.join("simulated.c");
                fs::write(&translated, simulator::translate(&read_text(&output)?)?)?;
                build_library("gcc", &translated, &["-O0", "-w"], &library)?;
            }
            _ => return Ok(Compiled::Module(output)),
        }
        Ok(Compiled::Module(library))
    }

    pub fn must_compile(&self, source: &Path, route: Route, options: &[String], folder: &Path) -> Result<PathBuf> {
        match self.compile(source, route, options, folder)? {
            Compiled::Module(module) => Ok(module),
            Compiled::Refused(reason) => bail!("{} is refused: {reason}", source.display()),
        }
    }

    /// Gives each job's outcome, or how it crashed. One process runs them all, and after a crash another goes on.
    pub fn run(&self, module: &Path, jobs: &[&Job], runs: u64) -> Result<Vec<Result<Outcome, String>>> {
        let scratch = self.workspace.scratch()?;
        let file = |index: usize, kind: &str| scratch.path().join(format!("{index}.{kind}"));
        for (index, job) in jobs.iter().enumerate() {
            fs::write(file(index, "job"), job.to_bytes(runs))?;
        }
        let mut outcomes = Vec::new();
        while outcomes.len() < jobs.len() {
            let mut runner = command!(self.runner, module);
            for (index, job) in jobs.iter().enumerate().skip(outcomes.len()) {
                runner.arg(&job.kernel).arg(file(index, "job")).arg(file(index, "result"));
            }
            let finished = runner.attempt(RUN_SECONDS * runs as u32)?;
            for (index, job) in jobs.iter().enumerate().skip(outcomes.len()) {
                let Ok(bytes) = fs::read(file(index, "result")) else {
                    outcomes.push(Err(finished.summary()));
                    break;
                };
                outcomes.push(Ok(job.outcome(&bytes)?));
            }
        }
        Ok(outcomes)
    }

    pub fn must_run(&self, module: &Path, job: &Job, runs: u64) -> Result<Outcome> {
        let outcome = self.run(module, &[job], runs)?.remove(0);
        outcome.map_err(|how| anyhow::anyhow!("`{}` in {} fails: {how}", job.kernel, module.display()))
    }
}

/// Floats round after each operation, as they do in a kernel.
pub fn build_library(compiler: &str, source: &Path, options: &[&str], library: &Path) -> Result<()> {
    let mut build =
        command!(compiler, "-shared", "-fPIC", "-ffp-contract=off", "-fno-math-errno", "-I", sources(), source);
    build.args(options).args(["-lm", "-o"]).arg(library).succeed().map(drop)
}

fn fetch_ptxas(workspace: &Workspace) -> Result<PathBuf> {
    let ptxas = workspace.folder("kernels")?.join("ptxas");
    if !ptxas.exists() {
        let scratch = workspace.scratch()?;
        command!("python3", "-m", "pip", "download", "--quiet", "--no-deps", PTXAS_PACKAGE)
            .current_dir(&scratch)
            .succeed()?;
        let wheel = names_ending(scratch.path(), ".whl")?.pop().context("pip has fetched no wheel")?;
        command!("unzip", "-j", wheel, "*/bin/ptxas").current_dir(&scratch).succeed()?;
        command!("chmod", "+x", "ptxas").current_dir(&scratch).succeed()?;
        fs::rename(scratch.path().join("ptxas"), &ptxas)?;
    }
    Ok(ptxas)
}
