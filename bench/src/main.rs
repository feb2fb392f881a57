//! The checks and measurements that need more than Rust and gcc. They drive the `heddle` binary by its command line.

mod aarch64;
mod abi;
mod bitcode;
mod builds;
mod cargo;
mod cases;
mod check;
mod corpus;
mod csmith;
mod debian;
mod debugger;
mod gcc;
mod generated;
mod hardened;
mod install;
mod instructions;
mod kernels;
mod languages;
mod loops;
mod lto;
mod measure;
mod nests;
mod options;
mod pgo;
mod platform;
mod plugins;
mod process;
mod projects;
mod reload;
mod scaling;
mod seeds;
mod shared;
mod table;
mod toolchain;
mod trial;
mod tuned;
mod viewer;
mod wide;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use workspace::Workspace;

/// Heddle's corpus, outside test suites and comparisons with peers
#[derive(Parser)]
struct Cli {
    #[command(flatten)]
    workspace: workspace::Options,
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Fetch the corpus programs and turn each into LLVM modules
    Prepare(corpus::Selection),
    /// Check that the corpus runs correctly by every route out of the compiler
    Check(check::Options),
    /// Check that both corpora give the same objects from bitcode as from text
    Bitcode(bitcode::Options),
    /// Compare compile time, peak memory, run time and code size with LLVM's
    Measure(measure::Options),
    /// Compare the size of code at `-Os` and `-Oz` with clang's
    Size(corpus::Selection),
    /// Compare the run time of small loops with clang's, at both `-march` levels
    Loops(loops::Options),
    /// Run GCC's torture tests
    Torture(gcc::Options),
    /// Run GCC's tests of x86 intrinsics, assembly and conventions
    I386(gcc::Options),
    /// Run random Csmith programs, and compare their output with clang's
    Csmith(csmith::Options),
    /// Run a C++ and a Rust program, with exceptions, panics and threads
    Languages(languages::Options),
    /// Check that Heddle's code and gcc's call each other, over random signatures
    Abi(abi::Options),
    /// Build projects with `heddle cc` under make, CMake, configure, ccache and distcc
    Builds(builds::Options),
    /// Build libraries that are full of assembly and intrinsics, from Debian's sources, and run their tests
    Projects(projects::Options),
    /// Check and measure link-time optimisation
    Lto(lto::Options),
    /// Build and test Rust projects with `cargo heddle`, and compare build and run times with Cargo's
    Cargo(cargo::Options),
    /// Run the small cases of options, attributes and misuse in `bench/cases`
    Cases(cases::Options),
    /// Try every `-f` and `-m` option of clang: Heddle must honour it, fall back, or list it as a hint
    Options(options::Options),
    /// Build the corpus file by file under hardening flags, and compare canaries and run time with clang's
    Hardened(hardened::Options),
    /// Check what gdb and perf see, in objects and in the JIT
    Debugger,
    /// Measure the corpus at `-O2 -g`: the share of variables that have a location, and compile time
    DebugInfo(corpus::Selection),
    /// Compare the variables that gdb shows of Csmith's programs at `-O2` with their true values
    DebugValues(debugger::values::Options),
    /// Run random IR programs, under random pass orders too, and compare their output with lli's
    Generated(generated::Options),
    /// Run random loop nests at both `-march` levels, and compare their output with `clang -O0`'s
    Nests(nests::Options),
    /// Measure the cache and saved IR on SQLite
    Reload(reload::Options),
    /// Use the page of `heddle explain` in headless Chromium
    Viewer(viewer::Options),
    /// Check that a unit of input costs about the same at every size
    Scaling(scaling::Options),
    /// Check that passes and back ends loaded as `.so` files write the same bytes
    Shared(shared::Options),
    /// Run the corpus under each plugin in `plugins/`
    Plugins(plugins::Options),
    /// Profile Lua and SQLite with the `pgo` plugin, and run them on another input
    Pgo(pgo::Options),
    /// Have AFL++ find a planted crash, guided by the coverage plugin
    Afl,
    /// Run plugins of the frozen SDK in a host that has gained a function and an opcode
    Frozen,
    /// Build a copy of `licm` as a third party's plugin, which must give the same bytes
    Outside(corpus::Selection),
    /// Compare the instructions that the compiler and three programs run with the recorded figures
    Instructions(instructions::Options),
    /// Check and measure the kernel targets
    Kernels(kernels::Options),
    /// Count the instructions of AArch64 code, and run a cross-built Heddle under qemu
    Aarch64(aarch64::Options),
    /// Check that Heddle installs from git and from its packages
    Install,
    /// Build a faster Heddle, with a profile of its own runs
    Tuned(tuned::Options),
}

impl Task {
    fn can_cross(&self) -> bool {
        use Task::*;
        matches!(
            self,
            Prepare(_)
                | Check(_)
                | Torture(_)
                | Csmith(_)
                | Languages(_)
                | Abi(_)
                | Generated(_)
                | Nests(_)
                | Aarch64(_)
        )
    }
}

fn run(mut cli: Cli) -> Result<()> {
    cli.workspace.aarch64 |= matches!(cli.task, Task::Aarch64(_));
    anyhow::ensure!(!cli.workspace.aarch64 || cli.task.can_cross(), "this task does not take `--aarch64`");
    let workspace = &Workspace::new(cli.workspace)?;
    match &cli.task {
        Task::Prepare(selection) => corpus::prepare(workspace, selection, &corpus::RECIPES).map(drop),
        Task::Check(options) => check::run(workspace, options),
        Task::Bitcode(options) => bitcode::run(workspace, options),
        Task::Measure(options) => measure::run(workspace, options),
        Task::Size(selection) => measure::size::run(workspace, selection),
        Task::Loops(options) => loops::run(workspace, options),
        Task::Torture(options) => gcc::torture::run(workspace, options),
        Task::I386(options) => gcc::i386::run(workspace, options),
        Task::Csmith(options) => csmith::run(workspace, options),
        Task::Languages(options) => languages::run(workspace, options),
        Task::Abi(options) => abi::run(workspace, options),
        Task::Builds(options) => builds::run(workspace, options),
        Task::Projects(options) => projects::run(workspace, options),
        Task::Lto(options) => lto::run(workspace, options),
        Task::Cargo(options) => cargo::run(workspace, options),
        Task::Cases(options) => cases::run(workspace, options),
        Task::Options(options) => options::run(workspace, options),
        Task::Hardened(options) => hardened::run(workspace, options),
        Task::Debugger => debugger::run(workspace),
        Task::DebugInfo(selection) => debugger::corpus::run(workspace, selection),
        Task::DebugValues(options) => debugger::values::run(workspace, options),
        Task::Generated(options) => generated::run(workspace, options),
        Task::Nests(options) => nests::run(workspace, options),
        Task::Reload(options) => reload::run(workspace, options),
        Task::Viewer(options) => viewer::run(workspace, options),
        Task::Scaling(options) => scaling::run(workspace, options),
        Task::Shared(options) => shared::run(workspace, options),
        Task::Plugins(options) => plugins::run(workspace, options),
        Task::Pgo(options) => pgo::run(workspace, options),
        Task::Afl => plugins::afl::run(workspace),
        Task::Frozen => plugins::frozen::run(workspace),
        Task::Outside(selection) => plugins::outside::run(workspace, selection),
        Task::Instructions(options) => instructions::run(workspace, options),
        Task::Kernels(options) => kernels::run(workspace, options),
        Task::Aarch64(options) => aarch64::run(workspace, options),
        Task::Install => install::run(workspace),
        Task::Tuned(options) => tuned::run(workspace, options),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
