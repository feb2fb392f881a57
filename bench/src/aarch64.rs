//! What only AArch64 needs: counts of instructions in place of times, and a Heddle that itself runs under qemu.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::corpus::{self, Program};
use crate::platform::{AARCH64_ROOT, AARCH64_TRIPLE, Platform};
use crate::process::{Run, command};
use crate::toolchain::program;
use crate::trial::Form;
use crate::workspace::{CLANG, RAW_IR, Workspace, read_text, repository, target_folder};

/// By geometric mean, against `clang -O2`.
const MOST_INSTRUCTIONS: f64 = 1.15;
const LEAST_SPEED: f64 = 30.0;
/// The two compilers take turns, and the least time of each counts.
const ROUNDS: u32 = 2;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Compare the instructions that the corpus runs, and the time that compiling it takes, with clang's
    Count(corpus::Selection),
    /// Build Heddle and a plugin for AArch64, and try the JIT, the builder and the plugin there
    Host(corpus::Location),
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    match &options.task {
        Task::Count(selection) => count(workspace, selection),
        Task::Host(location) => host(workspace, location),
    }
}

/// Runs a build of a program, which must print what it should.
fn instructions(counter: &Path, program: &Program, executable: &Path) -> Result<u64> {
    let run = command!("qemu-aarch64", "-L", AARCH64_ROOT, "-plugin", counter, executable).succeed()?;
    ensure!(run.stdout == read_text(&program.file("expected"))?, "{} printed something else", executable.display());
    run.stderr.lines().last().and_then(|line| line.parse().ok()).context("qemu gave no count")
}

/// Every word of an object's code must be an instruction to LLVM, and none may move the stack pointer off its alignment.
fn inspect(object: &Path) -> Result<()> {
    let mut listing =
        command!("llvm-objdump-22", "-d", "--no-show-raw-insn", "--no-leading-addr", "--no-print-imm-hex");
    for line in listing.arg(object).succeed()?.stdout.lines().map(str::trim) {
        let moves_stack =
            line.contains("\tsp, sp, #") || line.contains("[sp], #") || line.contains("[sp, #") && line.ends_with('!');
        let step = line.split_once('#').and_then(|(_, rest)| rest.split([']', ',', ' ']).next()?.parse::<i64>().ok());
        let is_aligned = !moves_stack || line.contains("lsl #12") || step.is_some_and(|step| step % 16 == 0);
        ensure!(is_aligned && !line.contains("<unknown>"), "{} holds `{line}`", object.display());
    }
    Ok(())
}

fn count(workspace: &Workspace, selection: &corpus::Selection) -> Result<()> {
    let (heddle, scratch) = (workspace.heddle()?, workspace.scratch()?);
    let [counter, object, executable] = ["count.so", "out.o", "out"].map(|name| scratch.path().join(name));
    command!("gcc", "-O2", "-shared", "-fPIC", program("count-instructions.c"), "-o", counter).succeed()?;
    let (programs, mut logs) = (corpus::prepare(workspace, selection, &corpus::RECIPES)?, [0.0; 2]);
    println!("{:10} {:>15} {:>15} {:>6} {:>14}", "", "Heddle", "clang", "ratio", "compile speed");
    for program in &programs {
        let (subject, mut seconds) = (program.subject(Form::Raw)?, [f64::INFINITY; 2]);
        for _ in 0..ROUNDS {
            let mut clang = command!(CLANG, "-w", "-O2", "-c", &subject.module, "-o", object);
            clang.args(workspace.platform.target_option());
            // Heddle goes last, and so its object stays.
            for (least, mut compile) in seconds.iter_mut().zip([clang, heddle.compile(&subject.module, 2, 1, &object)])
            {
                *least = least.min(compile.succeed()?.cost.cpu_seconds);
            }
        }
        inspect(&object)?;
        Platform::Aarch64.gnu("gcc").arg(&object).args(&subject.libs).arg("-o").arg(&executable).succeed()?;
        // The count of clang's build never changes, so it is kept with the program.
        let kept = program.file("clang-instructions");
        let is_current =
            kept.exists() && kept.metadata()?.modified()? >= program.file("clang").metadata()?.modified()?;
        if !is_current {
            fs::write(&kept, instructions(&counter, program, &program.file("clang"))?.to_string())?;
        }
        let (ours, theirs) = (instructions(&counter, program, &executable)?, read_text(&kept)?.parse::<u64>()?);
        let ratios = [ours as f64 / theirs as f64, seconds[0] / seconds[1]];
        println!("{:10} {ours:15} {theirs:15} {:6.3} {:14.1}", program.name, ratios[0], ratios[1]);
        logs = [0, 1].map(|at| logs[at] + ratios[at].ln());
    }
    let [ratio, speed] = logs.map(|sum| (sum / programs.len() as f64).exp());
    println!("{:42} {ratio:6.3} {speed:14.1}", "geometric mean");
    ensure!(ratio <= MOST_INSTRUCTIONS, "the code may run {MOST_INSTRUCTIONS} times as many instructions as clang's");
    ensure!(speed >= LEAST_SPEED, "compiling must be {LEAST_SPEED} times as fast as with clang");
    Ok(())
}

fn cross_build(workspace: &Workspace) -> Result<PathBuf> {
    let mut cargo =
        command!("cargo", "build", "--locked", "--profile", workspace.profile(), "--target", AARCH64_TRIPLE);
    cargo.args(["-p", "heddle-compiler", "-p", "heddle-profile", "--bin", "heddle", "--example", "tiny", "--lib"]);
    cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", Platform::Aarch64.gnu("gcc").get_program());
    ensure!(cargo.current_dir(repository()).status()?.success(), "`{}` failed", cargo.line());
    Ok(target_folder().join(AARCH64_TRIPLE).join(if workspace.profile() == "dev" {
        "debug"
    } else {
        workspace.profile()
    }))
}

fn host(workspace: &Workspace, location: &corpus::Location) -> Result<()> {
    let (built, scratch) = (cross_build(workspace)?, workspace.scratch()?);
    let heddle = |emulator: &[&str], module: &Path| -> Command {
        let mut command = command!("qemu-aarch64", "-L", AARCH64_ROOT);
        command.args(emulator).arg(built.join("heddle")).arg("run").arg(module).current_dir(&scratch);
        command
    };
    let module_of = |source: PathBuf| -> Result<PathBuf> {
        let module = scratch.path().join(source.with_extension("ll").file_name().unwrap_or_default());
        command!(CLANG, "-S", source, "-o", module).args(RAW_IR).args(workspace.machine_options()).succeed()?;
        Ok(module)
    };
    let examples = repository().join("framework/compiler/examples");

    // qemu runs new code whether or not the caches were told of it, so a library in front of libgcc listens for that.
    let listener = scratch.path().join("listener.so");
    Platform::Aarch64
        .gnu("gcc")
        .args(["-shared", "-fPIC", "-DLISTENER", "-o"])
        .arg(&listener)
        .arg(program("in-memory.c"))
        .succeed()?;
    let (preload, in_memory) = (format!("LD_PRELOAD={}", listener.display()), module_of(program("in-memory.c"))?);
    for page in ["4096", "65536"] {
        let printed = heddle(&["-p", page, "-E", &preload], &in_memory).succeed()?.stdout;
        ensure!(printed == format!("pages of {page} bytes\n"), "it printed {printed:?}");
        println!("ok: flushed code, thread-locals, an ifunc and an exit handler, with pages of {page} bytes");
    }

    let printed = heddle(&[], &module_of(examples.join("queens.c"))?).succeed()?.stdout;
    ensure!(printed == "12 queens: 14200 solutions\n", "the queens printed {printed:?}");
    let tiny =
        Platform::Aarch64.run(built.join("examples/tiny")).arg(examples.join("tiny/collatz.tiny")).succeed()?.stdout;
    ensure!(tiny == "350\n77031\n", "the builder's example printed {tiny:?}");
    println!("ok: the README's example, and the builder's");

    let lua = corpus::LUA.prepare(workspace, location)?.subject(Form::Raw)?;
    let run = heddle(&[], &lua.module).arg("--plugin").arg(built.join("libheddle_profile.so")).succeed()?;
    ensure!(lua.fault(&run).is_none() && run.stderr.contains("luaV_execute"), "Lua under `profile`: {}", run.summary());
    println!("ok: Lua with a plugin");
    Ok(())
}
