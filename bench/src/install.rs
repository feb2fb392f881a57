//! Checks that Heddle installs from its git repository and from its packages, and then works outside the checkout.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};

use crate::process::{Run, command};
use crate::workspace::{Heddle, Workspace, names_ending, repository};

const PACKAGE: &str = "heddle-compiler";
const GREETING: &str = r#"
    @text = private constant [10 x i8] c"installed\00"
    declare i32 @puts(ptr)
    define i32 @main() {
      %written = call i32 @puts(ptr @text)
      ret i32 0
    }
"#;
const GREETING_IN_C: &str = "#include <stdio.h>\nint main(void) { puts(\"installed\"); }\n";
const GREETING_IN_RUST: &str = "fn main() { println!(\"installed\") }\n";

pub fn run(workspace: &Workspace) -> Result<()> {
    // Outside the checkout, so that cargo cannot find its workspace.
    let outside = tempfile::tempdir()?;
    let outside = outside.path();
    // A package does not carry the workspace's own profiles.
    let profile = if workspace.profile() == "release" { "release" } else { "dev" };
    let install = |root: &str| {
        let mut cargo = command!("cargo", "install", "--root", root, "--target-dir", "build");
        cargo.args(["--profile", profile]).current_dir(outside);
        cargo
    };

    eprintln!("installing the last commit from git");
    install("from-git")
        .args(["--locked", "--git", &format!("file://{}", repository().display()), PACKAGE])
        .succeed()?;
    greet(&outside.join("from-git"))?;

    eprintln!("installing from the packages");
    let mut from_packages = install("from-packages");
    for folder in unpack_packages(outside)? {
        name_package(&mut from_packages, &folder);
    }
    from_packages.succeed()?;
    greet(&outside.join("from-packages"))
}

fn unpack_packages(outside: &Path) -> Result<Vec<PathBuf>> {
    // Installing from the packages builds them all, so cargo need not verify each as well.
    command!("cargo", "package", "--workspace", "--no-verify", "--allow-dirty", "--target-dir", outside)
        .current_dir(repository())
        .succeed()?;
    let packages = outside.join("package");
    let mut folders = Vec::new();
    for archive in names_ending(&packages, ".crate")? {
        command!("tar", "-xf", packages.join(&archive), "-C", outside).succeed()?;
        folders.push(outside.join(archive).with_extension(""));
    }
    Ok(folders)
}

/// Makes the unpacked `NAME-VERSION` folder the package to install, or else a stand-in for the published library.
fn name_package(install: &mut Command, folder: &Path) {
    let file_name = folder.file_name().unwrap_or_default().to_string_lossy();
    match file_name.rsplit_once('-').map_or(&*file_name, |(name, _version)| name) {
        PACKAGE => install.arg("--path").arg(folder),
        name => install.args(["--config", &format!("patch.crates-io.{name}.path='{}'", folder.display())]),
    };
}

fn greet(root: &Path) -> Result<()> {
    let heddle = Heddle(root.join("bin/heddle"));
    let (module, object, program) = (root.join("greet.ll"), root.join("greet.o"), root.join("greet"));
    fs::write(&module, GREETING)?;
    heddle.compile(&module, 2, 1, &object).current_dir(root).succeed()?;
    command!("gcc", object, "-o", program).succeed()?;
    for run in [heddle.command("run").arg(&module).current_dir(root), &mut command!(program)] {
        ensure!(run.succeed()?.stdout == "installed\n", "`{}` printed the wrong text", run.line());
    }
    fs::remove_file(&program)?;
    for (name, source) in [("heddle-cc", "greet.c"), ("heddle-cxx", "greet.cpp")] {
        fs::write(root.join(source), GREETING_IN_C)?;
        prints_greeting_after(root, command!(root.join("bin").join(name), "-O2", source, "-o", program), &program)?;
    }
    command!("cargo", "new", "--quiet", "--vcs=none", "greeter").current_dir(root).succeed()?;
    fs::write(root.join("greeter/src/main.rs"), GREETING_IN_RUST)?;
    let build = command!("cargo", "heddle", "build", "--release", "--manifest-path=greeter/Cargo.toml");
    prints_greeting_after(root, build, &root.join("greeter/target/heddle/release/greeter"))?;
    for name in ["heddle-llvm-ar", "heddle-llvm-ranlib"] {
        command!(root.join("bin").join(name), "--version").succeed()?;
    }
    println!("ok: {}", root.file_name().unwrap_or_default().display());
    Ok(())
}

/// Runs a build with the installed commands first in the path, and then the program that it has made.
fn prints_greeting_after(root: &Path, mut build: Command, program: &Path) -> Result<()> {
    let others = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths([root.join("bin")].into_iter().chain(env::split_paths(&others)))?;
    build.env("PATH", path).env("HEDDLE_FLAGS", "--no-fallback").env_remove("CARGO_TARGET_DIR");
    build.current_dir(root).succeed()?;
    ensure!(command!(program).succeed()?.stdout == "installed\n", "the program of `{}` is wrong", build.line());
    Ok(fs::remove_file(program)?)
}
