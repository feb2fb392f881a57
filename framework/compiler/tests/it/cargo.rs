//! `cargo heddle`, on small workspaces.

use std::fs;
use std::process::Command;

use crate::plugins::{built_libraries, load};
use crate::support::{Finish, Scratch};

fn package(name: &str, rest: &str) -> String {
    format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n{rest}\n")
}

fn project(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    for (name, text) in files {
        fs::create_dir_all(scratch.path(name).parent().unwrap()).unwrap();
        scratch.write(name, text);
    }
    scratch
}

fn cargo_heddle(project: &Scratch, flags: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-heddle"));
    command.arg("heddle").args(arguments).current_dir(project.path("")).env("HEDDLE_FLAGS", flags);
    for inherited in ["CARGO_TARGET_DIR", "CARGO_TERM_QUIET", "HEDDLE_CACHE", "RUSTFLAGS"] {
        command.env_remove(inherited);
    }
    command
}

/// Heddle signs its objects in `.comment`.
fn is_by_heddle(project: &Scratch, file: &str) -> bool {
    Command::new("readelf").args(["-p", ".comment"]).arg(project.path(file)).succeed().contains("Heddle")
}

#[test]
fn a_workspace_builds_runs_and_passes_its_tests() {
    let manifest =
        "[workspace]\n[dependencies]\nsums.path = \"sums\"\nseven.path = \"seven\"\n[profile.release]\ndebug = 1";
    let project = project(&[
        ("Cargo.toml", &package("app", manifest)),
        ("build.rs", "fn main() { println!(\"cargo:rustc-env=FROM_SCRIPT=built\"); }"),
        (
            "src/main.rs",
            "fn main() {
                let sum = std::thread::spawn(|| sums::up_to(seven::seven!())).join().unwrap();
                let caught = std::panic::catch_unwind(|| sums::up_to(1000)).is_err();
                println!(\"{} {sum} {caught} {:?}\", env!(\"FROM_SCRIPT\"), std::env::args().nth(1));
            }",
        ),
        ("seven/Cargo.toml", &package("seven", "[lib]\nproc-macro = true")),
        (
            "seven/src/lib.rs",
            "use proc_macro::TokenStream;
            #[proc_macro] pub fn seven(_: TokenStream) -> TokenStream { \"7\".parse().unwrap() }",
        ),
        ("sums/Cargo.toml", &package("sums", "[lib]\ncrate-type = [\"rlib\", \"cdylib\", \"staticlib\"]")),
        (
            "sums/src/lib.rs",
            "/// ```\n/// assert_eq!(sums::up_to(3), 6);\n/// ```
            #[inline(never)] pub fn up_to(last: u32) -> u32 { assert!(last < 100); (1..=last).sum() }
            #[no_mangle] pub extern \"C\" fn sum_up_to(last: u32) -> u32 { up_to(last) }
            #[test] fn sums() { assert_eq!(up_to(4), 10); }",
        ),
        ("use.c", "int sum_up_to(int); int main(void) { return sum_up_to(5) != 15; }"),
    ]);
    let run =
        |arguments: &[&str]| cargo_heddle(&project, "--no-fallback", arguments).env("RUST_BACKTRACE", "1").exit_with(0);
    let ended = run(&["run", "--release", "--", "--target-dir"]);
    assert_eq!(ended.stdout, "built 28 true Some(\"--target-dir\")\n");
    let is_frame = |line: &str| line.trim().starts_with("at ") && line.contains("src/main.rs:3");
    assert!(ended.stderr.lines().any(is_frame), "{}", ended.stderr);
    assert!(is_by_heddle(&project, "target/heddle/release/app") && !project.path("target/release").exists());
    assert!(!run(&["build", "--release"]).stderr.contains("Compiling"));

    for library in ["target/heddle/release/deps/libsums.so", "target/heddle/release/deps/libsums.a"] {
        Command::new("gcc").args(["use.c", library]).current_dir(project.path("")).succeed();
        Command::new(project.path("a.out")).current_dir(project.path("")).succeed();
    }
    assert!(is_by_heddle(&project, "a.out"));
    assert_eq!(run(&["test", "--release", "-p", "sums"]).stdout.matches("1 passed").count(), 2);
}

#[test]
fn link_time_optimisation_inlines_across_crates() {
    let project = project(&[
        ("Cargo.toml", &package("app", "[workspace]\n[dependencies]\nfar.path = \"far\"")),
        ("src/main.rs", "fn main() { println!(\"{}\", far::doubled(std::hint::black_box(21))); }"),
        ("far/Cargo.toml", &package("far", "")),
        // Rustc shares the body of a leaf between crates by itself, so this makes a call.
        ("far/src/lib.rs", "pub fn doubled(x: u32) -> u32 { x.checked_mul(2).expect(\"too large\") }"),
    ]);
    // Thin is done as fat, so it tries both.
    for (lto, is_inlined) in [("false", false), ("thin", true)] {
        let mut run = cargo_heddle(&project, "--no-fallback", &["run", "--release"]);
        assert_eq!(run.env("CARGO_PROFILE_RELEASE_LTO", lto).succeed(), "42\n");
        let symbols = Command::new("nm").arg(project.path("target/heddle/release/app")).succeed();
        assert_eq!(!symbols.contains("doubled"), is_inlined, "lto = {lto}");
    }
}

#[test]
fn a_debug_build_is_left_to_rustc_until_a_plugin_is_loaded() {
    let project = project(&[("Cargo.toml", &package("app", "[workspace]")), ("src/main.rs", "fn main() {}")]);
    cargo_heddle(&project, "", &["build"]).succeed();
    assert!(!is_by_heddle(&project, "target/heddle/debug/app"));

    let is_rebuilt =
        || cargo_heddle(&project, "--plugin plugin.so", &["run"]).exit_with(0).stderr.contains("Compiling app");
    let install = |name: &str| fs::copy(built_libraries().join(name), project.path("plugin.so")).unwrap();
    install("libheddle_obfuscate.so");
    assert!(is_rebuilt() && is_by_heddle(&project, "target/heddle/debug/app"));
    assert!(!is_rebuilt());
    install("libheddle_pressure.so");
    assert!(is_rebuilt());
}

#[test]
fn what_is_refused_falls_back_with_a_warning_or_fails() {
    let project = project(&[
        ("Cargo.toml", &package("app", "[workspace]\n[dependencies]\nodd.path = \"odd\"")),
        ("src/main.rs", "fn main() { println!(\"{}\", odd::half(84)); }"),
        ("odd/Cargo.toml", &package("odd", "")),
        ("odd/src/lib.rs", "#[inline(never)] pub fn half(x: u64) -> u64 { x / 2 }"),
    ]);
    let build = |flags: &str| {
        let mut command = cargo_heddle(&project, flags, &["run", "--release"]);
        command.env("RUSTFLAGS", "-Ccode-model=large");
        command
    };
    let ended = build("").exit_with(0);
    assert_eq!(ended.stdout, "42\n");
    for name in ["odd", "app"] {
        let warning = format!("warning: crate `{name}`: the module flag `Code Model=4` is not supported");
        assert_eq!(ended.stderr.matches(&warning).count(), 1, "{}", ended.stderr);
    }
    assert!(build("--no-fallback").exit_with(101).stderr.contains("--no-fallback is given"));
    assert!(build(&load(&built_libraries(), "heddle-pressure")).exit_with(101).stderr.contains("without the plugins"));
}
