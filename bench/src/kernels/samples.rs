//! The five sample kernels, against the same text as scalar C, against ports to ISPC, and against clang's PTX.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::tools::{Argument, Job, Route, Tools, build_library, sources};
use crate::process::{Run, command};
use crate::table::{Table, figure, geometric_mean};
use crate::workspace::{CLANG, read_text, repository};

/// The last has barriers, and so neither a port nor a text that is C as well.
const NAMES: [&str; 5] = ["mandel", "ray", "collatz", "nbody", "reduce"];
const PORTED: usize = 4;
const GROUP_SIZE: u64 = 64;
/// How many times as long as its peer Heddle's code may take.
const LIMIT: f64 = 1.10;
/// In each round. An idle GPU takes some launches to raise its clock.
const GPU_RUNS: u64 = 20;
const ISPC_PACKAGE: &str = "ispc=1.17";

#[derive(clap::Args)]
pub struct Options {
    /// How often each kernel runs by each compiler, in turn; the best time counts
    #[arg(long, default_value_t = 7)]
    rounds: u32,
    /// ISPC [default: installed from conda-forge by micromamba]
    #[arg(long, value_name = "PATH")]
    ispc: Option<PathBuf>,
}

fn source(name: &str) -> PathBuf {
    let folder = if name == "ray" { repository().join("framework/compiler/examples/ray") } else { sources() };
    folder.join(name).with_extension("cl")
}

/// A square of pixels is `2^side_bits` wide, and the other sizes follow.
fn job(name: &str, side_bits: u32) -> Job {
    let mut random = fastrand::Rng::with_seed(1);
    let number = |number: u64| Argument::Value((number as u32).to_le_bytes().into());
    let output = |bytes: u64| Argument::Buffer(vec![0xa5; bytes as usize]);
    let mut points = |count: u64, ranges: [(f32, f32); 4]| {
        let numbers = (0..count).flat_map(|_| ranges.map(|(least, most)| least + (most - least) * random.f32()));
        Argument::Buffer(numbers.flat_map(f32::to_le_bytes).collect())
    };
    let (side, area) = (1 << side_bits, 1 << (2 * side_bits));
    let (items, arguments) = match name {
        "mandel" => (area, vec![output(4 * area), number(side), number(256)]),
        "ray" => {
            let spheres = points(64, [(-4.0, 4.0), (-4.0, 4.0), (6.0, 14.0), (0.3, 0.9)]);
            (area / 4, vec![output(4 * area), spheres, number(64), number(side / 2)])
        }
        "collatz" => (area / 2, vec![output(2 * area), number(1000)]),
        "nbody" => (
            4 * side,
            vec![
                output(64 * side),
                points(4 * side, [(0.0, 4.0), (0.0, 4.0), (0.0, 4.0), (0.5, 1.5)]),
                number(4 * side),
            ],
        ),
        _ => (area, vec![output(4 * area / GROUP_SIZE), points(area / 4, [(0.0, 1.0); 4])]),
    };
    Job::linear(name, items, GROUP_SIZE, arguments)
}

fn build_scalar(folder: &Path) -> Result<PathBuf> {
    let mut text = String::new();
    for name in &NAMES[..PORTED] {
        let as_c = read_text(&source(name))?.replace("(float4)(", "float4_of(");
        text += &as_c.replace(&format!("kernel void {name}("), &format!("KERNEL({name}, "));
    }
    fs::write(folder.join("kernels.h"), text)?;
    let (library, include) = (folder.join("scalar.so"), format!("-I{}", folder.display()));
    build_library(CLANG, &sources().join("samples.c"), &["-O2", "-march=x86-64-v3", &include], &library)?;
    Ok(library)
}

fn build_ispc(tools: &Tools<'_>, options: &Options, folder: &Path) -> Result<PathBuf> {
    let installed = tools.workspace.folder("kernels")?.join("ispc");
    let ispc = options.ispc.clone().unwrap_or(installed.join("bin/ispc"));
    if options.ispc.is_none() && !ispc.exists() {
        command!("micromamba", "create", "-y", "-q", "-p", installed, "-c", "conda-forge", ISPC_PACKAGE).succeed()?;
    }
    let (object, library) = (folder.join("ports.o"), folder.join("ispc.so"));
    let mut compile = command!(ispc, "-O2", "--target=avx2-i32x8", "--opt=disable-fma", "--pic", "--woff");
    compile.arg(sources().join("ports.ispc")).arg("-o").arg(&object).succeed()?;
    build_library("gcc", &sources().join("samples.c"), &["-O2", "-DISPC", &object.to_string_lossy()], &library)?;
    Ok(library)
}

fn build_clang_ptx(name: &str, folder: &Path) -> Result<PathBuf> {
    // Without CUDA installed, clang would choose a version of PTX that has no such GPU.
    const TARGET: &str = "--target=nvptx64-nvidia-cuda -march=sm_90 -Xclang -target-feature -Xclang +ptx80 -O2 -S";
    const FRONT_END: &str =
        "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt -Xclang -disable-llvm-passes -emit-llvm";
    let [ir, ptx] = ["clang.ll", "clang.ptx"].map(|name| folder.join(name));
    let clang = |input: &Path, output: &Path| {
        let mut clang = command!(CLANG, "-ffp-contract=off", input, "-o", output);
        clang.args(TARGET.split(' '));
        clang
    };
    clang(&source(name), &ir).args(FRONT_END.split(' ')).arg("-include").arg(sources().join("nvptx.h")).succeed()?;
    // Clang marks a kernel's body so on this target, which would leave a call in its code.
    fs::write(&ir, read_text(&ir)?.replace(" noinline", ""))?;
    clang(&ir, &ptx).succeed().map(|_| ptx)
}

pub fn check(tools: &Tools<'_>) -> Result<()> {
    let scratch = tools.workspace.scratch()?;
    let scalar = build_scalar(scratch.path())?;
    for name in NAMES {
        let job = job(name, 7);
        let expected = tools.must_run(&scalar, &job, 1)?.buffers;
        for &route in tools.routes {
            let module = tools.must_compile(&source(name), route, &[], scratch.path())?;
            ensure!(tools.must_run(&module, &job, 1)?.buffers == expected, "{route:?}: {name} differs from scalar C");
        }
    }
    println!("samples: all {} match scalar C bit for bit, by {:?}", NAMES.len(), tools.routes);
    Ok(())
}

pub fn measure(tools: &Tools<'_>, options: &Options) -> Result<()> {
    let scratch = tools.workspace.scratch()?;
    let (folder, is_gpu) = (scratch.path(), tools.routes.contains(&Route::Gpu));
    let (scalar, ispc) = (build_scalar(folder)?, (!is_gpu).then(|| build_ispc(tools, options, folder)).transpose()?);
    let (route, peer_name) = if is_gpu { (Route::Gpu, "clang") } else { (Route::Avx2, "ISPC") };
    let mut table = Table::new([
        "Kernel",
        "Scalar C, ms",
        &format!("{peer_name}, ms"),
        "Heddle, ms",
        &format!("Heddle / {peer_name}"),
    ]);
    let mut ratios = Vec::new();
    for (index, name) in NAMES.into_iter().enumerate() {
        // A GPU needs more work to be kept busy.
        let job = job(name, if is_gpu { 12 } else { 10 });
        let (peer, label) = match &ispc {
            None => (build_clang_ptx(name, folder)?, name.to_owned()),
            Some(ispc) if index < PORTED => (ispc.clone(), name.to_owned()),
            Some(_) => (scalar.clone(), format!("{name}, against C cut by hand")),
        };
        let modules = [peer, tools.must_compile(&source(name), route, &[], folder)?];
        let (reference, mut best) = (tools.must_run(&scalar, &job, 1)?, [f64::INFINITY; 2]);
        for _ in 0..options.rounds {
            for (module, best) in modules.iter().zip(&mut best) {
                let outcome = tools.must_run(module, &job, if is_gpu { GPU_RUNS } else { 2 })?;
                ensure!(outcome.buffers == reference.buffers, "{name} in {} differs from scalar C", module.display());
                *best = best.min(outcome.seconds);
            }
        }
        let ratio = best[1] / best[0];
        ratios.extend((is_gpu || index < PORTED).then_some(ratio));
        table.row(&label, [1e3 * reference.seconds, 1e3 * best[0], 1e3 * best[1], ratio].map(figure));
    }
    let mean = geometric_mean(&ratios);
    table.row("Geometric mean", [String::new(), String::new(), String::new(), figure(mean)]);
    print!("{table}");
    ensure!(mean <= LIMIT, "that is more than {LIMIT} times as long as {peer_name}");
    Ok(())
}
