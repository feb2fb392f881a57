//! Finds out whether the C++ runtime, which only Tracy needs, can be linked into the `heddle` command.

use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_static_cxx_runtime)");
    let is_native = std::env::var("HOST") == std::env::var("TARGET");
    let located = Command::new("cc").arg("-print-file-name=libstdc++.a").output();
    // The compiler answers with the bare name if it has no such file.
    if is_native && located.is_ok_and(|output| Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_absolute())
    {
        println!("cargo::rustc-cfg=has_static_cxx_runtime");
    }
}
