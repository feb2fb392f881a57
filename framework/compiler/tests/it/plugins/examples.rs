//! The plugins in `plugins/`, tested by the programs that they change.

use std::process::Command;

use super::{build_c, built_libraries, counter, load, repository};
use crate::support::{Finish, LEVELS, Scratch, case, heddle, run};

#[test]
fn the_profiler_counts_exactly() {
    let (plugin, module) = (&load(&built_libraries(), "heddle-profile"), &case("plugins/calls.ll"));
    let counts = |stderr: &str| stderr.split_whitespace().collect::<Vec<_>>().join(" ");
    for level in LEVELS {
        let in_memory = heddle(["run", level, plugin]).arg(module).exit_with(0);
        for ended in [in_memory, Scratch::new().build(module, &[level, plugin]).exit_with(0)] {
            assert_eq!(ended.stdout, "55\n");
            assert_eq!(counts(&ended.stderr), "177 fibonacci 3 twice 1 plain 1 farewell 1 main");
        }
    }
    let ended = heddle(["run", plugin, "--set", "profile.least=3"]).arg(module).exit_with(0);
    assert_eq!(counts(&ended.stderr), "177 fibonacci 3 twice");
}

#[test]
fn coverage_tells_edges_apart() {
    let scratch = Scratch::new();
    let (object, program) = (scratch.path("edges.o"), scratch.path("edges"));
    for level in LEVELS {
        let mut compile = heddle(["compile", level, &load(&built_libraries(), "heddle-coverage"), "-o"]);
        compile.arg(&object).arg(case("plugins/edges.ll")).succeed();
        Command::new("gcc").arg(&object).arg(case("plugins/edges-runtime.c")).arg("-o").arg(&program).succeed();
        Command::new(&program).succeed();
    }
}

#[test]
fn the_bounds_checker_stops_just_the_accesses_that_stray() {
    // Each function, with the arguments that keep it in bounds and those that do not.
    let ways: [(&str, &[i32], &[i32]); 6] = [
        ("fixed", &[3, 99], &[]),
        ("fill", &[-5, 0, 1, 10], &[11, i32::MAX]),
        ("descend", &[0, 1, 8], &[9]),
        ("search", &[0, 8], &[6]),
        ("pick", &[2, 6], &[1, 7, -1]),
        ("stride", &[0, 8], &[3, 10]),
    ];
    let (scratch, plugin) = (Scratch::new(), load(&built_libraries(), "heddle-bounds"));
    let statistics = scratch.path("stats.json");
    for level in LEVELS {
        let built =
            scratch.build(&case("plugins/bounds.ll"), &[level, &plugin, "--stats", statistics.to_str().unwrap()]);
        assert_eq!(["dropped", "hoisted", "kept"].map(|fate| counter(&statistics, "bounds", fate)), [1, 2, 4]);
        for (way, (name, harmless, straying)) in ways.into_iter().enumerate() {
            for n in [harmless, straying].concat() {
                let ended = Command::new(built.get_program()).args([way.to_string(), n.to_string()]).finish();
                let expected = match straying.contains(&n) {
                    true => (None, format!("{name}: an access is out of bounds\n")),
                    false => (Some(0), String::new()),
                };
                assert_eq!((ended.status, ended.stderr), expected, "{name}({n}) at {level}");
            }
        }
    }
}

#[test]
fn the_obfuscator_follows_its_seed() {
    let (plugin, module) = (&load(&built_libraries(), "heddle-obfuscate"), &case("plugins/calls.ll"));
    let text = |flags: &[&str]| heddle(["opt", "-O2", plugin]).arg(module).args(flags).succeed();
    assert!(text(&[]).contains("dispatcher:") && !text(&["--set=obfuscate.flatten=false"]).contains("dispatcher:"));
    assert_eq!(text(&["--set=obfuscate.seed=1", "-j1"]), text(&["--set=obfuscate.seed=1", "-j4"]));
    assert_ne!(text(&["--set=obfuscate.seed=1"]), text(&["--set=obfuscate.seed=2"]));
    for level in LEVELS {
        assert_eq!(run(module, &[level, plugin]), "55\n");
    }
}

#[test]
fn one_plugin_reads_the_analysis_of_another() {
    let [analysis, report] =
        ["heddle-pressure", "heddle-pressure-report"].map(|package| load(&built_libraries(), package));
    let module = case("plugins/calls.ll");
    let mut command = heddle(["run", "-O0", &report, &analysis, "--set=pressure-report.registers=1"]);
    let ended = command.arg(&module).exit_with(0);
    assert_eq!(ended.stdout, "55\n");
    let notes: Vec<&str> = ended.stderr.lines().filter_map(|line| Some(line.split_once(" note: ")?.1)).collect();
    let fibonacci = "@fibonacci has 2 integer and 0 float values live at loop depth 0 [pressure-report]";
    assert_eq!(notes, [fibonacci, "@main has 2 integer and 0 float values live at loop depth 1 [pressure-report]"]);

    assert!(heddle(["opt", &analysis, "--print=pressure"]).arg(&module).succeed().contains("pressure: 2 integer"));
    let alone = heddle(["run", &report]).arg(&module).fail();
    assert!(alone.contains("`pressure-report`") && alone.contains("`pressure`, which no plugin provides"), "{alone}");
}

#[test]
fn a_plugin_is_a_back_end() {
    let mut command = heddle(["compile", "-O0", "--target=dot", "-o-", &load(&built_libraries(), "heddle-dot")]);
    let graph = command.arg(case("plugins/edges.ll")).succeed();
    let expected = r#"digraph "" {
  node [shape=box, style=filled, fontname=monospace];
  subgraph "cluster_decide" {
    label="decide";
    "decide:0" [label="entry:\l  %is_zero = icmp eq %x, 0\l  br %is_zero, done, other\l", fillcolor=white];
    "decide:0" -> "decide:2" [label="true"];
    "decide:0" -> "decide:1" [label="false"];
    "decide:1" [label="other:\l  call @notice\l  jump done\l", fillcolor=white];
    "decide:1" -> "decide:2" [label=""];
    "decide:2" [label="done:\l  call @notice\l  ret\l", fillcolor=white];
  }
}
"#;
    assert_eq!(graph, expected);
}

#[test]
fn a_pass_in_c_changes_the_program() {
    let (scratch, module) = (Scratch::new(), case("plugins/uninitialised.ll"));
    build_c(&repository().join("plugins/zero-locals/zero-locals.c"), &[], &scratch.path("libzero.so"));
    for level in LEVELS {
        run(&module, &[level, &load(&scratch.path(""), "zero")]);
    }
    assert_ne!(heddle(["run", "-O0"]).arg(module).finish().status, Some(0));
}

/// These cases hold the awkward control flow: irreducible loops, repeated edges, unwinding and `setjmp`.
#[test]
fn obfuscated_programs_behave() {
    let plugin = &load(&built_libraries(), "heddle-obfuscate");
    let names = [
        "faults/irreducible-conditional-store.ll",
        "faults/phi-lost-copy.ll",
        "faults/setjmp-separate-slots.ll",
        "faults/switch-wide-selector.ll",
        "faults/vector-phi-repeated-edges.ll",
        "passes/inline-invoke.ll",
        "passes/liveness-phi-swap.ll",
        "passes/vectorize-loops.ll",
    ];
    for (seed, name) in names.into_iter().enumerate() {
        for (level, flatten) in [("-O0", true), ("-O2", true), ("-O2", false)] {
            let settings = [format!("--set=obfuscate.seed={seed}"), format!("--set=obfuscate.flatten={flatten}")];
            let everything = ["--set=obfuscate.clone=100", "--set=obfuscate.substitute=100", "-lstdc++"];
            heddle(["run", "--verify-each", level, plugin]).arg(case(name)).args(settings).args(everything).succeed();
        }
    }
}

#[test]
fn explain_shows_a_function_that_a_plugin_has_made() {
    let explain = |name| {
        let mut command = heddle(["explain", &load(&built_libraries(), "heddle-profile"), "-o-", "--function", name]);
        command.arg(case("plugins/calls.ll")).finish()
    };
    let page = explain("profile.report").stdout;
    assert!(page.contains("define internal void @profile.report(") && page.contains("machine code"), "{page}");
    assert!(explain("absent").stderr.contains("no function named `absent`"));
}
