//! Plugins beside clang's instrumentation: both must do their work.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::lua::Lua;
use crate::plugins::Plugin;
use crate::process::{Finished, Run, command};
use crate::toolchain::{self, Toolchain};
use crate::workspace::{CLANG, Workspace, contains_text, names_ending};

/// Each sanitiser, with the faults of `sanitized.c` that it must report, and its words for them.
const FAULTS: [(&str, &[(&str, &str)]); 3] = [
    ("address", &[("1", "heap-buffer-overflow"), ("2", "stack-use-after-scope")]),
    ("memory", &[("3", "use-of-uninitialized-value")]),
    ("thread", &[("4", "data race")]),
];

/// Each kind of coverage, with the end of the name of the file that a run writes.
const COVERAGE: [(&str, &str); 3] = [
    ("--coverage", ".gcda"),
    ("-fprofile-instr-generate -fcoverage-mapping", ".profraw"),
    ("-fprofile-generate", ".profraw"),
];

pub fn check(workspace: &Workspace, lua: &Lua, folder: &Path) -> Result<()> {
    check_small_program(workspace, lua.toolchain)?;
    let (plugin, runtime) = (Plugin::Coverage.build(workspace)?.join(" "), folder.join("guards.runtime"));
    command!(CLANG, "-O2", "-c", toolchain::program("guards.c"), "-o", runtime).succeed()?;
    let mut make = lua.make(folder, "heddle cc", "-O2 -g -w -fsanitize=address")?;
    make.arg(format!("LDFLAGS=-fsanitize=address {}", runtime.display())).env("HEDDLE_FLAGS", plugin).succeed()?;
    for object in names_ending(folder, ".o")? {
        let has = |name| contains_text(&folder.join(&object), name);
        // Some files hold only data, or nothing at all.
        ensure!(has("__sanitizer_cov_trace_pc_guard")? || !has("__asan_report")?, "the plugin has skipped {object}");
    }
    ensure!(contains_text(&folder.join("lvm.o"), "__asan_report_load8")?, "AddressSanitizer has skipped lvm.o");
    let run = lua.check_program(folder)?;
    let counts = run.stderr.trim().strip_prefix("guards: ").and_then(|counts| counts.split_once(" of "));
    let (reached, all) = counts.with_context(|| format!("Lua has no coverage: {}", run.stderr))?;
    ensure!((1000..all.parse()?).contains(&reached.parse::<u64>()?), "Lua has reached {reached} of {all} guards");
    Ok(())
}

fn check_small_program(workspace: &Workspace, toolchain: &Toolchain) -> Result<()> {
    let plugin = super::remote::marker(workspace, toolchain)?;
    let build = |folder: &Path, options: &str| -> Result<()> {
        let mut cc = toolchain.command("heddle-cc", folder);
        cc.args(["-O2", "-g", "-w", "-pthread", "-o", "program"])
            .args(options.split(' '))
            .arg(toolchain::program("sanitized.c"));
        cc.env("HEDDLE_FLAGS", format!("--plugin {} --set marker.text=left-by-the-plugin", plugin.display()))
            .succeed()?;
        ensure!(contains_text(&folder.join("program"), "left-by-the-plugin")?, "{options}: the plugin has not run");
        Ok(())
    };
    let run = |folder: &Path, fault: &str| -> Result<Finished> {
        command!(folder.join("program"), fault).current_dir(folder).attempt(60)
    };
    for (sanitizer, faults) in FAULTS {
        let scratch = workspace.scratch()?;
        build(scratch.path(), &format!("-fsanitize={sanitizer}"))?;
        let clean = run(scratch.path(), "0")?;
        ensure!(clean.status.success() && clean.stderr.is_empty(), "{sanitizer} sees a fault: {}", clean.summary());
        for (fault, words) in faults {
            let ended = run(scratch.path(), fault)?;
            ensure!(ended.stderr.contains(words), "{sanitizer} has missed a {words}: {}", ended.summary());
        }
    }
    for (options, ending) in COVERAGE {
        let scratch = workspace.scratch()?;
        build(scratch.path(), options)?;
        ensure!(run(scratch.path(), "0")?.status.success(), "the program fails with {options}");
        ensure!(!names_ending(scratch.path(), ending)?.is_empty(), "{options} has left no {ending} file");
    }
    Ok(())
}
