//! Plugins of ABI revision 2. `plugins/sdk-2.tar.gz` holds the SDK and the example plugins as they were released.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{LEVELS, file, heddle, succeed};

fn unpack(folder: &Path) {
    succeed(Command::new("tar").arg("-xmzf").arg(file("plugins/sdk-2.tar.gz")).current_dir(folder));
}

/// Builds the examples, against the SDK in the archive or else against today's. Returns the folder of the libraries.
fn build(has_old_sdk: bool) -> PathBuf {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let [root, target] =
        ["frozen-2", "target"].map(|name| Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins").join(name));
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
    let run = |module: &str, flags: &[&str]| {
        let mut command = heddle(&["run", "--verify-each"]);
        command.arg(file(module)).args(flags).current_dir(&scratch);
        command
    };
    let (calls, taint) = ("../plugins/calls.ll", load("taint"));
    let sinks = [&taint, "--set=taint-check.sinks=emit", "--set=taint-check.handler=tainted"];
    for level in &LEVELS[..3] {
        assert_eq!(succeed(&mut run(calls, &[level, &load("profile")])).1.matches("177").count(), 1);
        assert_eq!(succeed(&mut run(calls, &[level, &load("obfuscate"), &load("pressure")])).0, "55\n");

        // Ten items fit, and eleven do not.
        let fill = |count| run("plugins/bounds.ll", &[level, &load("bounds"), "--", "1", count]).output().unwrap();
        assert!(fill("10").status.success());
        assert!(String::from_utf8_lossy(&fill("11").stderr).contains("fill: an access is out of bounds"));
    }
    let labels = succeed(run("plugins/taint.ll", &sinks).arg("--set=taint.sources=secret,input")).0;
    assert_eq!(labels, "1 1 1 2 3 ");
    assert_eq!(succeed(&mut run("saved/labelled.hdl", &sinks)).0, labels);

    succeed(&mut run(calls, &[&load("pgo"), "--set=pgo.output=counts"]));
    let mut guided = heddle(&["opt", "--passes=pgo", &load("pgo"), "--set=pgo.use=counts"]);
    let (text, _) = succeed(guided.arg(file(calls)).current_dir(&scratch));
    assert!(text.contains("\"function_entry_count\", i64 177"), "{text}");

    let (graph, _) = succeed(heddle(&["compile", "--target=dot", "-o-", &load("dot")]).arg(file(calls)));
    assert!(graph.starts_with("digraph"), "{graph}");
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
        let mut run = heddle(&["run", level, "--plugin=zero.so"]);
        succeed(run.arg(file("../plugins/uninitialised.ll")).current_dir(&root));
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
