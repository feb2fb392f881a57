//! Compile time, peak memory, run time and code size on the raw corpus, against LLVM.
//!
//! Timings on a shared machine vary a great deal. So the compilers take turns within each round, each figure is the
//! minimum over the rounds, and programs are combined by geometric mean. Every timed run has its output checked.

mod chart;
mod report;
pub mod size;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use object::{Object, ObjectSection, SectionKind};

use self::report::Report;
use crate::corpus;
use crate::process::{Cost, Run, command, least_costs};
use crate::trial::{Form, Subject};
use crate::wide;
use crate::workspace::{CLANG, Heddle, LLC, Workspace, read_text};

/// The least wall time needs both cores to be quiet at once, which takes more tries than one does.
const THREAD_ROUNDS: u32 = 25;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: corpus::Selection,
    /// Only these compilers
    #[arg(short, long, value_delimiter = ',', ignore_case = true)]
    compilers: Vec<Compiler>,
    /// How many times each program is compiled
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// How many times each program is run
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Take LLVM's objects and compile figures from the last run. Quick for tuning, but not interleaved
    #[arg(long)]
    reuse_peers: bool,
    /// Draw compile time against run time, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Debug, ValueEnum)]
enum Compiler {
    HeddleO2,
    HeddleO1,
    HeddleO0,
    ClangO2,
    ClangO1,
    LlcO0,
}

impl Compiler {
    /// Those that are named, or else all that can build the programs. `llc` does not expand `alwaysinline` functions,
    /// and libstdc++ has no copy of some that the wide corpus calls.
    fn choose(named: &[Compiler], has_wide: bool) -> Vec<Compiler> {
        let is_wanted = |compiler: &Compiler| match named {
            [] => !(has_wide && *compiler == Compiler::LlcO0),
            _ => named.contains(compiler),
        };
        Compiler::value_variants().iter().copied().filter(is_wanted).collect()
    }

    fn program_and_level(self) -> (&'static str, u8) {
        match self {
            Compiler::HeddleO2 => ("heddle", 2),
            Compiler::HeddleO1 => ("heddle", 1),
            Compiler::HeddleO0 => ("heddle", 0),
            Compiler::ClangO2 => ("clang", 2),
            Compiler::ClangO1 => ("clang", 1),
            Compiler::LlcO0 => ("llc", 0),
        }
    }

    fn is_peer(self) -> bool {
        self.program_and_level().0 != "heddle"
    }

    fn label(self) -> String {
        let (program, level) = self.program_and_level();
        format!("{program} -O{level}")
    }

    fn command(self, heddle: &Heddle, module: &Path, object: &Path) -> Command {
        match self.program_and_level() {
            ("heddle", level) => heddle.compile(module, level, 1, object),
            ("clang", level) => command!(CLANG, format!("-O{level}"), "-c", module, "-o", object),
            _ => command!(LLC, "-O0", "-relocation-model=pic", "-filetype=obj", module, "-o", object),
        }
    }
}

/// One program from one compiler.
struct Build {
    compiler: Compiler,
    executable: PathBuf,
    compiling: Cost,
    running: Cost,
    code_bytes: u64,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let heddle = workspace.heddle()?;
    let programs = corpus::prepare(workspace, &options.selection, &corpus::RECIPES[..corpus::MEASURED])?;
    let compilers = Compiler::choose(&options.compilers, programs.iter().any(|program| wide::contains(program.name)));
    let session = Session { heddle, options, compilers, folder: workspace.folder("measure")? };

    let mut results = Vec::new();
    let mut threads = None;
    for program in programs {
        if program.name == wide::LOOPS.name {
            continue;
        }
        eprintln!("measuring {}", program.name);
        let subject = program.subject(Form::Raw)?;
        results.push((program.name, session.measure(&subject)?));
        if program.name == "sqlite" && session.compilers.contains(&Compiler::HeddleO2) {
            threads = Some(session.wall_seconds_by_threads(&subject)?);
        }
    }

    ensure!(!results.is_empty(), "`loops` has a subcommand of its own");
    println!("{}; minima of {} compilations and {} runs.\n", machine()?, options.rounds, options.runs);
    if options.reuse_peers {
        println!("LLVM's compile figures may be from an earlier run.\n");
    }
    let report = Report { compilers: &session.compilers, results: &results, threads };
    report.print();
    if let Some(path) = &options.chart {
        fs::write(path, chart::draw(&report.points()))?;
    }
    Ok(())
}

struct Session<'a> {
    heddle: Heddle,
    options: &'a Options,
    compilers: Vec<Compiler>,
    folder: PathBuf,
}

impl Session<'_> {
    fn measure(&self, subject: &Subject) -> Result<Vec<Build>> {
        let mut builds: Vec<Build> = (self.compilers.iter())
            .map(|&compiler| Build {
                compiler,
                executable: self.folder.join(format!("{}-{compiler:?}.exe", subject.name)),
                compiling: Cost::UNMEASURED,
                running: Cost::UNMEASURED,
                code_bytes: 0,
            })
            .collect();
        let mut fresh: Vec<&mut Build> = builds.iter_mut().collect();
        fresh.retain_mut(|build| !(self.options.reuse_peers && build.compiler.is_peer() && build.restore().is_ok()));
        for _ in 0..self.options.rounds {
            for build in &mut fresh {
                let mut compile = build.compiler.command(&self.heddle, &subject.module, &build.object());
                build.compiling.keep_least(compile.succeed()?.cost);
            }
        }
        fresh.iter().try_for_each(|build| build.save())?;

        for build in &mut builds {
            command!("gcc", build.object(), "-o", build.executable).args(&subject.libs).succeed()?;
            build.code_bytes = code_bytes(&build.object())?;
        }
        for _ in 0..self.options.runs {
            for build in &mut builds {
                let run = command!(build.executable).attempt(subject.cpu_seconds)?;
                if let Some(fault) = subject.fault(&run) {
                    bail!("{} from {}: {fault}", subject.name, build.compiler.label());
                }
                build.running.keep_least(run.cost);
            }
        }
        Ok(builds)
    }

    fn wall_seconds_by_threads(&self, subject: &Subject) -> Result<[f64; 2]> {
        let object = self.folder.join("threads.o");
        let compile = |threads| Ok(self.heddle.compile(&subject.module, 2, threads, &object).succeed()?.cost);
        Ok(least_costs(THREAD_ROUNDS, [1, 2], compile)?.map(|cost| cost.wall_seconds))
    }
}

impl Build {
    fn object(&self) -> PathBuf {
        self.executable.with_extension("o")
    }

    fn save(&self) -> Result<()> {
        let Cost { cpu_seconds, wall_seconds, peak_mib, .. } = self.compiling;
        let figures = serde_json::to_string(&[cpu_seconds, wall_seconds, peak_mib])?;
        Ok(fs::write(self.executable.with_extension("json"), figures)?)
    }

    fn restore(&mut self) -> Result<()> {
        let [cpu_seconds, wall_seconds, peak_mib] =
            serde_json::from_str(&read_text(&self.executable.with_extension("json"))?)?;
        self.compiling = Cost { cpu_seconds, wall_seconds, peak_mib, ..Cost::UNMEASURED };
        Ok(())
    }
}

fn code_bytes(object: &Path) -> Result<u64> {
    let bytes = fs::read(object)?;
    let file = object::File::parse(&*bytes)?;
    Ok(file.sections().filter(|section| section.kind() == SectionKind::Text).map(|section| section.size()).sum())
}

fn machine() -> Result<String> {
    let cpus = read_text("/proc/cpuinfo".as_ref())?;
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cores = std::thread::available_parallelism()?;
    let version = command!(CLANG, "-dumpversion").succeed()?.stdout;
    Ok(format!("{}, {cores} cores; LLVM {}", model.map_or("Unknown CPU", |(_, model)| model), version.trim()))
}
