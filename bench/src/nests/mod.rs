//! Random loop nests in C, for the loop optimiser and the vectoriser. They must do what `clang -O0`'s code does.

mod arrays;
mod nest;
mod value;

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Result, ensure};

use crate::platform::Platform;
use crate::process::{Run, command};
use crate::seeds::{Outcome, Seeds, Totals};
use crate::toolchain::program;
use crate::trial::{self, Route, Subject, Trial, Verdict};
use crate::workspace::{CLANG, Heddle, MARCHES, RAW_IR, Workspace};

const NESTS_A_SEED: usize = 50;

#[derive(clap::Args)]
#[command(mut_arg("levels", |levels| levels.default_value("2")))]
pub struct Options {
    #[command(flatten)]
    seeds: Seeds,
    #[command(flatten)]
    settings: trial::Settings,
}

pub fn run(workspace: &Workspace, Options { seeds, settings }: &Options) -> Result<()> {
    let (heddle, scratch) = (&workspace.heddle()?, workspace.scratch()?);
    let runner = scratch.path().join("runner.o");
    let platform = workspace.platform;
    platform.gnu("gcc").args(["-O2", "-c"]).arg(program("nests.c")).arg("-o").arg(&runner).succeed()?;
    let libs = vec![runner.display().to_string(), "-lm".to_owned()];

    let marches: &[&str] = if platform == Platform::Native { &MARCHES } else { &["armv8-a"] };
    let vectorised: Vec<_> = marches.iter().map(|_| AtomicUsize::new(0)).collect();
    let Totals { judged, verdicts, .. } = seeds.judge(workspace, "nests", |seed, folder| {
        fs::write(folder.join("test.c"), source(seed))?;
        let clang = || {
            let mut clang = command!(CLANG, "-w", "-ffp-contract=off", "-fno-math-errno", "test.c");
            clang.args(platform.target_option()).arg("-I").arg(program("")).current_dir(folder);
            clang
        };
        clang().args(["-O0", "-o", "reference"]).args(&libs).succeed()?;
        let expected = Some(platform.run(folder.join("reference")).succeed()?.stdout);

        let mut verdicts = Vec::new();
        for (march, vectorised) in marches.iter().zip(&vectorised) {
            let (name, module) = (format!("seed {seed} {march}"), folder.join(format!("{march}.ll")));
            clang().args(RAW_IR).args([&format!("-march={march}"), "-S", "-o"]).arg(&module).succeed()?;
            let subject = &Subject { name, module, libs: libs.clone(), expected: expected.clone(), cpu_seconds: 20 };
            for &level in &settings.levels {
                verdicts.push(Trial { heddle, settings, subject, level, route: Route::Object }.run(workspace)?);
            }
            if verdicts.last() == Some(&Verdict::Passed) {
                vectorised.fetch_add(functions_with_vectors(heddle, &subject.module)?, Ordering::Relaxed);
            }
        }
        Ok(Outcome { reused: false, verdicts })
    })?;

    let nests = judged * NESTS_A_SEED;
    let vectorised: Vec<_> = vectorised.into_iter().map(AtomicUsize::into_inner).collect();
    for (march, &count) in marches.iter().zip(&vectorised) {
        println!("{march}: {count} of {nests} nests use vectors ({:.0}%)", 100.0 * count as f64 / nests as f64);
    }
    trial::require_all(&verdicts)?;
    ensure!(!vectorised.contains(&0), "nothing was vectorised, so the vectoriser was not tested");
    Ok(())
}

fn source(seed: u64) -> String {
    let random = &mut fastrand::Rng::with_seed(seed);
    let nests: Vec<_> = (0..NESTS_A_SEED).map(|number| nest::generate(random, &format!("nest{number}"))).collect();
    let functions: String = nests.iter().map(|nest| format!("{}\n", nest.function)).collect();
    let descriptions: String = nests.iter().map(|nest| format!("    {},\n", nest.description)).collect();
    format!(
        "#include \"nests.h\"\n\nchar text[512];\n\n{functions}const struct nest nests[] = {{\n{descriptions}}};\n\
         const int nest_count = {NESTS_A_SEED};\n"
    )
}

fn functions_with_vectors(heddle: &Heddle, module: &Path) -> Result<usize> {
    let optimised = heddle.command("opt").arg(module).args(["-O2", "-j", "1"]).succeed()?.stdout;
    let bodies = optimised.split("\ndefine ").skip(1).filter_map(|rest| Some(rest.split_once("\n}")?.0));
    Ok(bodies
        .filter(|body| [" <2 x ", " <4 x ", " <8 x ", " <16 x ", " <32 x "].iter().any(|ty| body.contains(ty)))
        .count())
}
