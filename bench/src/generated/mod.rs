//! Random well-defined IR programs, full of what C rarely produces. Each must print what it prints under `lli`.

mod checks;
mod memory;
mod operations;
mod program;
mod promises;
mod records;
mod references;
mod reuse;
mod types;
mod writer;

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use fastrand::Rng;

use crate::platform::AARCH64_TRIPLE;
use crate::process::{Run, command};
use crate::seeds::{Outcome, Seeds, Totals};
use crate::trial::{self, Route, Subject, Trial, Verdict};
use crate::workspace::{Heddle, LLI, OPT, Workspace, read_text};

const CPU_SECONDS: u32 = 20;
/// What random orders are made of. Those that open the way for others appear twice.
const PASSES: &[&str] = &[
    "sroa",
    "sroa",
    "simplify",
    "simplify",
    "simplify-late",
    "scalarize-phis",
    "inline",
    "sccp",
    "gvn",
    "gcm",
    "forward-copies",
    "ranges",
    "rotate",
    "licm",
    "unroll",
    "unroll-partly",
    "unswitch",
    "peel",
    "carry-stores",
    "hoist-checks",
    "loop-idioms",
    "slp",
    "reduce-strength",
    "vectorize",
    "infer-attributes",
    "tail-calls",
    "tail-recursion",
];

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    seeds: Seeds,
    /// How many random orders of passes each program goes through, besides the levels
    #[arg(long, default_value_t = 1)]
    orders: u32,
    /// [default: jit, or object with `--aarch64`]
    #[arg(long)]
    route: Option<Route>,
    #[command(flatten)]
    settings: trial::Settings,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let heddle = &workspace.heddle()?;
    let Totals { judged, unjudged, verdicts } = options.seeds.judge(workspace, "generated", |seed, folder| {
        let (module, output, text) =
            (folder.join("test.ll"), folder.join("expected"), program::generate(seed, workspace.platform));
        let reused = output.exists() && read_text(&module)? == text;
        if !reused {
            fs::write(&module, text)?;
            fs::write(&output, interpret(&module)?)?;
        }
        let expected = read_text(&output)?;
        if expected.is_empty() {
            return Ok(Outcome { reused, verdicts: Vec::new() });
        }
        let mut verdicts = compare(workspace, heddle, options, seed, &module, &expected)?;
        if verdicts.contains(&Verdict::Wrong) {
            // LLVM's code generator has faults of its own with odd vectors, above all in memory, and not with scalars.
            const TO_SCALARS: &str = "-passes=internalize<preserve-gv=main>,globalopt,function(mem2reg,scalarizer)";
            let scalar = folder.join("scalar.ll");
            command!(OPT, "-S", TO_SCALARS, module, "-o", scalar).succeed()?;
            let second = interpret(&scalar)?;
            if second != expected && !second.is_empty() {
                println!("seed {seed}: LLVM gives another answer without vectors; comparing with that instead");
                verdicts = compare(workspace, heddle, options, seed, &module, &second)?;
            }
        }
        Ok(Outcome { reused, verdicts })
    })?;
    println!("{judged} programs ran; {unjudged} more failed under {LLI}");
    ensure!(unjudged <= 1 + (judged + unjudged) / 20, "too many programs failed under {LLI}");
    trial::require_all(&verdicts)
}

/// What the program prints under `lli`, or nothing if that fails.
fn interpret(module: &Path) -> Result<String> {
    // The baseline processor has no fused multiply-add, and no instructions for `half`. A program is well defined, so
    // one for another processor must print the same.
    let native = module.with_extension("native.ll");
    fs::write(&native, read_text(module)?.replacen(AARCH64_TRIPLE, "x86_64-pc-linux-gnu", 1))?;
    let run = command!(LLI, "-O0", "-mcpu=x86-64", "--dlopen=libatomic.so.1", native).attempt(CPU_SECONDS)?;
    Ok(if run.status.success() { run.stdout } else { String::new() })
}

/// Tries a program at each level and in the seed's random orders.
fn compare(
    workspace: &Workspace,
    heddle: &Heddle,
    options: &Options,
    seed: u64,
    module: &Path,
    expected: &str,
) -> Result<Vec<Verdict>> {
    let (name, libs, expected) =
        (format!("seed {seed}"), vec!["-lm".into(), "-latomic".into()], Some(expected.to_owned()));
    let subject = &Subject { name, module: module.to_owned(), libs, expected, cpu_seconds: CPU_SECONDS };
    let route = options.route.unwrap_or(if Route::Jit.suits(workspace.platform) { Route::Jit } else { Route::Object });
    let trial = |settings, level| Trial { heddle, settings, subject, level, route }.run(workspace);
    let mut rng = Rng::with_seed(seed);
    let orders: Vec<_> = (0..options.orders).map(|_| options.settings.with(random_order(&mut rng))).collect();
    let levels = options.settings.levels.iter().map(|&level| trial(&options.settings, level));
    levels.chain(orders.iter().map(|settings| trial(settings, 2))).collect()
}

fn random_order(rng: &mut Rng) -> String {
    let order: Vec<&str> = (0..rng.usize(1..12)).map(|_| PASSES[rng.usize(..PASSES.len())]).collect();
    format!("--passes={}", order.join(","))
}
