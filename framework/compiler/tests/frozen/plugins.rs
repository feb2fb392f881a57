//! Plugins of ABI revision 1. `plugins/sdk-1.tar.gz` holds the SDK and the example plugins as they were released.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{LEVELS, file, heddle, succeed};

fn unpack(folder: &Path) {
    succeed(Command::new("tar").arg("-xmzf").arg(file("plugins/sdk-1.tar.gz")).current_dir(folder));
}

/// Builds the examples, against the SDK in the archive or else against today's. Returns the folder of the libraries.
fn build(has_old_sdk: bool) -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let [root, target] =
        ["frozen", "target"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins").join(name));
    fs::create_dir_all(&root).unwrap();
    unpack(&root);
    if !has_old_sdk {
        let manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
        let (old, new) = ("path = \"framework/plugin\"", format!("path = {:?}", repository.join("framework/plugin")));
        assert!(manifest.contains(old));
        fs::write(root.join("Cargo.toml"), manifest.replace(old, &new)).unwrap();
    }
    fs::copy(repository.join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([if has_old_sdk { "build" } else { "check" }, "--workspace", "--offline"]).current_dir(root);
    succeed(cargo.env("CARGO_TARGET_DIR", &target).env("CARGO_INCREMENTAL", "0"));
    target.join("debug")
}

#[test]
fn plugins_in_rust_load_and_work_and_their_source_still_builds() {
    let (libraries, scratch) = (build(true), tempfile::tempdir().unwrap());
    let load = |name: &str| format!("--plugin={}/libheddle_{name}.so", libraries.display());
    let run = |flags: &[&str]| {
        let (stdout, stderr) = succeed(heddle(&["run", "--verify-each"]).arg(file("plugins/calls.ll")).args(flags));
        assert_eq!(stdout, "55\n");
        stderr.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    for level in LEVELS {
        assert_eq!(run(&[level, &load("profile")]), "177 fibonacci 3 twice 1 plain 1 farewell 1 main");
        run(&[level, &load("obfuscate"), "--set=obfuscate.clone=100", "--set=obfuscate.seed=1"]);

        let (object, program) = (scratch.path().join("edges.o"), scratch.path().join("edges"));
        succeed(heddle(&["compile", level, &load("coverage"), "-o"]).arg(&object).arg(file("plugins/edges.ll")));
        succeed(Command::new("gcc").arg(object).arg(file("plugins/edges-runtime.c")).arg("-o").arg(&program));
        succeed(&mut Command::new(program));
    }
    let report = run(&["-O0", &load("pressure"), &load("pressure_report"), "--set=pressure-report.registers=1"]);
    assert!(report.contains("@main has 2 integer and 0 float values live at loop depth 1"), "{report}");
    let (text, _) = succeed(heddle(&["opt", "-O2", &load("obfuscate")]).arg(file("plugins/calls.ll")));
    assert!(text.contains("dispatcher"), "{text}");
    let (graph, _) =
        succeed(heddle(&["compile", "-O0", "--target=dot", "-o-", &load("dot")]).arg(file("plugins/edges.ll")));
    assert!(graph.starts_with("digraph") && graph.contains("%is_zero = icmp eq %x, 0"), "{graph}");

    // The saved file has been through `profile`, which must not count twice.
    let (_, counts) = succeed(heddle(&["run", &load("profile")]).arg(file("saved/version-1-profiled.hdl")));
    assert_eq!(counts.matches("177").count(), 1, "{counts}");
    build(false);
}

#[test]
fn a_plugin_in_c_loads_and_works() {
    let root = tempfile::tempdir().unwrap();
    unpack(root.path());
    let mut gcc = Command::new("gcc");
    gcc.args(["-shared", "-fPIC", "-Iframework/plugin/include", "plugins/zero-locals/zero-locals.c", "-o", "zero.so"]);
    succeed(gcc.current_dir(&root));
    for level in LEVELS {
        succeed(heddle(&["run", level, "--plugin=zero.so"]).arg(file("plugins/uninitialised.ll")).current_dir(&root));
    }
}

/// These numbers are also those of saved IR.
#[test]
fn every_constant_keeps_its_number() {
    let root = tempfile::tempdir().unwrap();
    unpack(root.path());
    let old = fs::read_to_string(root.path().join("framework/plugin/include/heddle.h")).unwrap();
    let constants =
        old.lines().filter_map(|line| line.trim().strip_prefix("HEDDLE_")?.strip_suffix(',')?.split_once(" = "));
    let checks: Vec<String> =
        constants.map(|(name, number)| format!("_Static_assert(HEDDLE_{name} == {number}, \"\");\n")).collect();
    assert!(checks.len() > 300);
    fs::write(root.path().join("check.c"), succeed(&mut heddle(&["plugin", "header"])).0 + &checks.concat()).unwrap();
    succeed(Command::new("gcc").args(["-fsyntax-only", "check.c"]).current_dir(&root));
}
