//! Builds the plugin that `heddle cc -flto` gives the linker, and finds out whether the C++ runtime, which only Tracy
//! needs, can be linked into the `heddle` command.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_static_cxx_runtime)");
    if env::var_os("CARGO_FEATURE_CLI").is_some() {
        build_linker_plugin();
        find_cxx_runtime();
    }
}

/// Cargo has no stable way for a program to depend on a shared library's bytes. This one needs only `std`.
fn build_linker_plugin() {
    let [root, hooks, wire] = ["library", "hooks", "wire"].map(|name| format!("src/cli/cc/link/{name}.rs"));
    [&root, &hooks, &wire].iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    let variable = |name| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([&root, "--edition=2024", "--crate-type=cdylib", "--target", &variable("TARGET")]);
    rustc.args(["-Copt-level=1", "-Cpanic=abort", "-Cstrip=symbols", "-Ctarget-feature=-crt-static"]);
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let status = rustc.arg("-o").arg(Path::new(&variable("OUT_DIR")).join("linker-plugin.so")).status();
    assert!(status.is_ok_and(|status| status.success()), "cannot build the linker's plugin: {rustc:?}");
}

fn find_cxx_runtime() {
    let is_native = env::var("HOST") == env::var("TARGET");
    let located = Command::new("cc").arg("-print-file-name=libstdc++.a").output();
    // The compiler answers with the bare name if it has no such file.
    if is_native && located.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_absolute())
    {
        println!("cargo::rustc-cfg=has_static_cxx_runtime");
    }
}
