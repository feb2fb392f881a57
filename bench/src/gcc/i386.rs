//! `gcc.target/i386`: those of its runnable tests that need no more than Heddle's features, and that clang passes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Result, anyhow};
use tempfile::TempDir;

use super::{CPU_SECONDS, Options, Suite, Tests, USABLE, files, is_semantic, options_of};
use crate::process::{Run, command};
use crate::workspace::{CLANG, RAW_IR, Workspace, read_text};

/// Everything in x86-64-v3, and the extensions for cryptography, as `-m` options name them.
const FEATURES: [&str; 28] = [
    "mmx",
    "sse",
    "sse2",
    "sse3",
    "ssse3",
    "sse4",
    "sse4.1",
    "sse4.2",
    "popcnt",
    "crc32",
    "cx16",
    "sahf",
    "avx",
    "avx2",
    "bmi",
    "bmi2",
    "f16c",
    "fma",
    "lzcnt",
    "movbe",
    "xsave",
    "aes",
    "pclmul",
    "sha",
    "adx",
    "gfni",
    "vaes",
    "vpclmulqdq",
];
/// `-m` options that only tune GCC's code, or restate the default.
const TUNING: [&str; 9] =
    ["tune=", "fpmath=sse", "prefer-", "no-prefer-", "avx256-split", "arch=x86-64", "vzeroupper", "no-mmx", "inline-"];
const FLOATING_POINT: [&str; 3] = ["-ffast-math", "-frounding-math", "-fno-math-errno"];
/// What GCC lets pass with a warning.
const LENIENCE: [&str; 4] = [
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types",
];

struct I386 {
    /// Parsing the intrinsics' headers takes ten times as long as all the rest, so it is done once for each set of options.
    headers: Mutex<HashMap<Vec<String>, PathBuf>>,
    scratch: TempDir,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    super::run(workspace, &I386 { headers: Mutex::default(), scratch: workspace.scratch()? }, options)
}

/// The options to compile a test with, unless it needs what is outside the suite.
fn options_for(source: &str) -> Option<Vec<String>> {
    let mut options = Vec::new();
    for option in options_of(source) {
        match option.strip_prefix("-m") {
            Some(name) if TUNING.iter().any(|start| name.starts_with(start)) => {}
            Some(name) if !name.starts_with("no-") && !FEATURES.contains(&name) => return None,
            Some(_) => options.push(option.to_owned()),
            None if is_semantic(option) || option.starts_with("-D") || FLOATING_POINT.contains(&option) => {
                options.push(option.to_owned())
            }
            None => {}
        }
    }
    Some(options)
}

fn front_end(options: &[String]) -> Command {
    // With `DEBUG`, a test says when it has skipped itself.
    let mut clang = command!(CLANG, "-w", "-std=gnu17", "-O2", "-DDEBUG");
    clang.args(LENIENCE).args(options);
    clang
}

impl I386 {
    /// The precompiled `x86intrin.h`, which is missing if clang rejects the options.
    fn header(&self, options: &[String]) -> Result<PathBuf> {
        let mut headers = self.headers.lock().map_err(|_| anyhow!("another worker has panicked"))?;
        if !headers.contains_key(options) {
            let source = self.scratch.path().join(format!("{}.h", headers.len()));
            let header = source.with_extension("pch");
            fs::write(&source, "#include <x86intrin.h>\n")?;
            front_end(options).arg(source).arg("-o").arg(&header).attempt(CPU_SECONDS)?;
            headers.insert(options.to_vec(), header);
        }
        Ok(headers[options].clone())
    }
}

impl Suite for I386 {
    const NAME: &str = "i386";
    const REQUIRED_SHARE: f64 = 0.98;
    const BROKEN_BY_OPTIMISING: &[&str] = &[];

    fn tests(&self, testsuite: &Path) -> Result<Tests> {
        let mut runnable = Vec::new();
        for (name, source) in files(&testsuite.join("gcc.target/i386"), "", ".c")? {
            let text = read_text(&source)?;
            let runs_here = |line: &str| line.contains("dg-do run") && (!line.contains("ia32") || line.contains('!'));
            if text.lines().any(runs_here) && options_for(&text).is_some() {
                runnable.push((name, source));
            }
        }
        Ok(runnable)
    }

    fn convert(&self, source: &Path, scratch: &Path) -> Result<&'static str> {
        let options = options_for(&read_text(source)?).unwrap_or_default();
        let works =
            |command: &mut Command| anyhow::Ok(command.current_dir(scratch).attempt(CPU_SECONDS)?.status.success());
        let compiles = |header: &[&Path]| {
            works(front_end(&options).args(header).args(RAW_IR).args(["-S", "-o", "test.ll"]).arg(source))
        };
        // A few tests declare names that the headers declare too.
        if !compiles(&["-include-pch".as_ref(), &self.header(&options)?])? && !compiles(&[])? {
            return Ok("clang-cannot-compile");
        }
        // One that passes only when it is optimised relies on undefined behaviour, or on what is folded away.
        for level in ["-O0", "-O2"] {
            if !works(&mut command!(CLANG, "-w", level, "test.ll", "-lm", "-o", "test"))? {
                return Ok("clang-cannot-build");
            }
            let run = command!(scratch.join("test")).current_dir(scratch).attempt(CPU_SECONDS)?;
            if !run.status.success() {
                return Ok("fails-under-clang");
            }
            if run.stdout.contains("SKIPPED") {
                return Ok("not-on-this-processor");
            }
        }
        Ok(USABLE)
    }
}
