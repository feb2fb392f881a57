//! Checks what gdb and perf can see of Heddle's code, in objects and in both forms of `heddle run`.

pub mod corpus;
pub mod values;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::process::{Run, command};
use crate::toolchain::{self, Toolchain};
use crate::workspace::{CLANG, Workspace, read_text, repository};

const BACKTRACE: [&str; 14] = [
    "#0 ",
    "report (",
    "debuggee.c:20",
    "#1 ",
    "inner (",
    "debuggee.c:24",
    "#2 ",
    "outer (",
    "debuggee.c:29",
    "#3 ",
    "draw (",
    "debuggee.c:41",
    "main (",
    "debuggee.c:50",
];

/// What to ask at `-O0`, stopped in `report`, with the answers.
const QUESTIONS: [(&str, &str); 11] = [
    ("print value", "= 34"),
    ("print calls", "= 40"),
    ("up", "inner (doubled=34)"),
    ("up 2", "zoom=2.5"),
    ("print i", "= 7"),
    ("print grid", "= {{1, 2, 3}, {4, 5, 6}}"),
    (
        "print copy",
        "\"box\", corners = {{x = 1, y = 2}, {x = 11, y = 22}}, colour = BLUE, filled = 1, layer = 19, {scale = 1.5",
    ),
    ("whatis copy.measure", "= int (*)(const struct shape *)"),
    ("print copy.next->next->corners[1].y", "= 22"),
    ("whatis copy.corners", "= point [2]"),
    ("whatis draw", "= int (struct shape, double)"),
];

pub fn run(workspace: &Workspace) -> Result<()> {
    let (toolchain, scratch) = (Toolchain::install(workspace)?, workspace.scratch()?);
    let (source, program, module) =
        (toolchain::program("debuggee.c"), scratch.path().join("a.out"), scratch.path().join("a.ll"));
    for level in ["-O0", "-O2"] {
        toolchain.command("heddle-cc", &scratch).args([level, "-g"]).arg(&source).succeed()?;
        command!("llvm-dwarfdump-22", "--verify", program).succeed()?;
        command!(CLANG, level, "-g", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", source, "-o", module)
            .succeed()?;
        let jit = command!(toolchain.file("heddle"), "run", level, module);
        // A library makes it link an executable, which gdb finds in the temporary folder.
        let temporary = format!("TMPDIR={}", scratch.path().display());
        let linked = command!("env", temporary, toolchain.file("heddle"), "run", level, "-lresolv", module);
        for (route, debuggee) in [("object", &command!(program)), ("jit", &jit), ("executable", &linked)] {
            let questions = if level == "-O0" { &QUESTIONS[..] } else { &[] };
            let script = ["set breakpoint pending on", "break debuggee.c:20", "run", "backtrace"];
            let script: Vec<&str> = script.into_iter().chain(questions.iter().map(|question| question.0)).collect();
            let expected: Vec<&str> =
                BACKTRACE.into_iter().chain(questions.iter().map(|question| question.1)).collect();
            expect_in_order(&gdb(&script, debuggee)?, &expected).with_context(|| format!("{level} {route}"))?;
            println!("ok: gdb {level} {route}");
        }
    }
    expect_in_order(&gdb(&["break report", "run", "print per_thread"], &command!(program))?, &["$1 = 9"])?;
    check_builder(workspace)?;
    check_perf_map(&toolchain, &module)
}

/// Steps through a program of the `tiny` example, whose lines and names come from the builder.
fn check_builder(workspace: &Workspace) -> Result<()> {
    let tiny = workspace.build(&["--example", "tiny"])?.join("examples/tiny");
    let program = command!(tiny, "-g", repository().join("framework/compiler/examples/tiny/collatz.tiny"));
    let script = ["set breakpoint pending on", "break collatz.tiny:7", "run", "next", "print count", "up", "print n"];
    expect_in_order(&gdb(&script, &program)?, &["steps (n=1)", "count = count + 1;", "$1 = 1", "main (", "$2 = 2"])?;
    println!("ok: gdb in the builder's code");
    Ok(())
}

fn check_perf_map(toolchain: &Toolchain, module: &Path) -> Result<()> {
    let mut run = command!(toolchain.file("heddle"), "run", "--perf-map", module).stdout(Stdio::null()).spawn()?;
    let path = format!("/tmp/perf-{}.map", run.id());
    ensure!(run.wait()?.success(), "`heddle run --perf-map` failed");
    let map = read_text(path.as_ref())?;
    fs::remove_file(path)?;
    let is_number = |word| u64::from_str_radix(word, 16).is_ok_and(|number| number > 0);
    let lists = |line| matches!(str::split(line, ' ').collect::<Vec<_>>()[..], [start, size, "draw"] if is_number(start) && is_number(size));
    ensure!(map.lines().any(lists), "the perf map lacks `draw`:\n{map}");
    println!("ok: perf map");
    Ok(())
}

/// Runs gdb's commands on a program, and returns all that was printed.
pub fn gdb(script: &[&str], program: &Command) -> Result<String> {
    let mut gdb = command!("gdb", "--batch", "--nx", "-iex", "set debuginfod enabled off");
    gdb.args(script.iter().flat_map(|line| ["-ex", line]));
    let session = gdb.arg("--args").arg(program.get_program()).args(program.get_args()).attempt(120)?;
    Ok(session.stdout + &session.stderr)
}

pub fn expect_in_order(session: &str, expected: &[&str]) -> Result<()> {
    let mut rest = session;
    for text in expected {
        rest =
            rest.split_once(text).with_context(|| format!("gdb did not print `{text}` where expected:\n{session}"))?.1;
    }
    Ok(())
}
