//! Plugins built as their authors build them: by cargo, apart from the workspace.
//!
//! The crates share one target folder, which is kept between runs, and take the workspace's versions of dependencies.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::refusals::refuses;
use super::{load, repository};
use crate::support::{Finish, Scratch, case, heddle};

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("plugins").join(name)
}

fn empty_folder(name: &str) -> PathBuf {
    if folder(name).exists() {
        fs::remove_dir_all(folder(name)).unwrap();
    }
    fs::create_dir_all(folder(name)).unwrap();
    folder(name)
}

fn replace(file: &Path, old: &str, new: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(old), "{}", file.display());
    fs::write(file, text.replace(old, new)).unwrap();
}

/// Its SDK claims to be from a much older release, which must make no difference to the host. Each needs a version of
/// its own, or cargo would take one copy for another.
fn new_crate(name: &str, version: &str) -> PathBuf {
    heddle(["plugin", "new"]).arg(empty_folder(name)).succeed();
    replace(&folder(name).join("heddle-plugin/Cargo.toml"), env!("CARGO_PKG_VERSION"), version);
    folder(name)
}

/// Returns the folder that holds what was built.
#[track_caller]
fn cargo(root: &Path, arguments: &[&str]) -> PathBuf {
    fs::copy(repository().join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments).args(["--offline", "--config=profile.dev.package.\"*\".debug=false"]).current_dir(root);
    cargo.env("CARGO_TARGET_DIR", folder("target"));
    cargo.env("CARGO_INCREMENTAL", "0").env("HEDDLE", env!("CARGO_BIN_EXE_heddle")).env_remove("HEDDLE_CACHE");
    let ended = cargo.exit_with(0);
    assert!(!ended.stderr.contains("warning"), "{}", ended.stderr);
    folder("target/debug")
}

/// The blocks of Rust on a page. Each is a whole plugin.
fn code_blocks(page: &str) -> Vec<&str> {
    page.split("```rust\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
}

const PANICKING: &str = r#"
    use heddle_plugin::{Function, Pass, Stage};
    heddle_plugin::export!([Pass::new("fragile", |_: &mut Function| assert_eq!(1, 2, "oh no")).stage(Stage::Late)]);
"#;

/// One test, so that the SDK is compiled once.
#[test]
fn a_new_crate_passes_its_test_and_builds_the_manual() {
    let root = new_crate("my-pass", "0.0.1");
    cargo(&root, &["test", "--test", "run"]);

    let page = fs::read_to_string(repository().join("docs/plugins.md")).unwrap();
    let [hello, rewrite, whole] = code_blocks(&page)[..] else { panic!("the page has other code than is tested") };
    assert!(hello.lines().count() <= 15);
    let mut manifest = fs::read_to_string(root.join("Cargo.toml")).unwrap();
    let toolkit = &toolkit_examples();
    let examples =
        [("hello", hello), ("rewrite", rewrite), ("whole", whole), ("toolkit", toolkit), ("panicking", PANICKING)];
    for (name, code) in examples {
        fs::write(root.join(format!("{name}.rs")), code).unwrap();
        manifest += &format!("[[example]]\nname = '{name}'\npath = '{name}.rs'\ncrate-type = ['cdylib']\n");
    }
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    let built = cargo(&root, &["build", "--examples"]).join("examples");

    let run = |name| heddle(["run", "-O0", &load(&built, name)]).arg(root.join("tests/example.ll")).exit_with(0);
    assert!(run("hello").stderr.contains("hello: square has 2 instructions\n"));
    assert_eq!(run("whole").stdout, "2 functions\n49\n");
    let scratch = Scratch::new();
    let divide = "define i32 @main(i32 %count) { %less = sub i32 %count, 1  %part = udiv i32 6, %less  ret i32 %part }";
    let mut command = heddle(["run", &load(&built, "rewrite"), "--set=check-division.status=9"]);
    command.arg(scratch.write("divide.ll", divide)).exit_with(9);
    command.args(["--", "a", "b"]).exit_with(3);
    refuses(&[&built.join("libpanicking.so")], &[], &["`fragile`", "@decide", "oh no", "panicking.rs:3"]);
    check_toolkit_examples(&load(&built, "toolkit"));
}

/// One plugin with every pass of the page on the toolkit.
fn toolkit_examples() -> String {
    let page = fs::read_to_string(repository().join("docs/toolkit.md")).unwrap();
    let (mut modules, mut passes) = (String::new(), String::new());
    for (number, code) in code_blocks(&page).into_iter().enumerate() {
        modules += &format!("mod example_{number} {{\n{code}}}\n");
        passes += &format!("example_{number}::pass(), ");
    }
    format!("{modules}heddle_plugin::export!([{passes}]);")
}

fn check_toolkit_examples(plugin: &str) {
    let scratch = Scratch::new();
    let mut run = heddle(["run", "-O0", "--verify-each", plugin, "--stats"]);
    run.arg(scratch.path("stats.json")).arg(case("plugins/toolkit.ll")).succeed();
    for (pass, counter, count) in [
        ("forward", "loads", 1),
        ("evaluate", "values", 1),
        ("prefetch", "loads", 1),
        ("inline-all", "calls", 2),
        ("arrange", "names", 2),
        ("invert", "functions", 3),
    ] {
        assert_eq!(super::counter(&scratch.path("stats.json"), pass, counter), count, "{pass}");
    }
    let notes = heddle(["opt", "-O0", plugin]).arg(case("plugins/player.ll")).exit_with(0).stderr;
    assert!(notes.contains("reads hero.path[1][2].y [list-reads]"), "{notes}");
}

#[test]
fn a_new_crate_needs_a_fit_name_and_an_empty_folder() {
    let scratch = Scratch::new();
    for name in ["two words", "9lives", "sroa", "heddle-plugin"] {
        assert!(heddle(["plugin", "new"]).arg(scratch.path(name)).fail().contains(name));
        assert!(!scratch.path(name).exists());
    }
    heddle(["plugin", "new", "fine"]).current_dir(scratch.path("")).succeed();
    scratch.write("fine/src/lib.rs", "precious");
    assert!(heddle(["plugin", "new", "."]).current_dir(scratch.path("fine")).fail().contains("not empty"));
    assert_eq!(fs::read_to_string(scratch.path("fine/src/lib.rs")).unwrap(), "precious");
    assert_eq!(
        heddle(["plugin", "header"]).succeed().into_bytes(),
        fs::read(scratch.path("fine/heddle-plugin/include/heddle.h")).unwrap()
    );
}

#[test]
fn a_plugin_with_other_layouts_is_refused() {
    // The first table leads to one of these, and only the second to the other.
    for (name, version, file, record) in
        [("foreign", "0.0.2", "view", "UseLink"), ("strange", "0.0.3", "host", "SourceRecord")]
    {
        let (root, start) = (new_crate(name, version), format!("pub struct {record} {{"));
        replace(&root.join(format!("heddle-plugin/src/abi_{file}.rs")), &start, &format!("{start} pub extra: u32,"));
        refuses(&[&cargo(&root, &["build"]).join(format!("lib{name}.so"))], &[], &["ABI is incompatible"]);
    }
}
