//! Small cases from `bench/cases`, each of which stands for a kind of option, attribute or misuse.
//!
//! A case is a shell script, or a program that is built and run. `docs/benchmarks.md` describes both.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::platform::Platform;
use crate::process::Run;
use crate::toolchain::Toolchain;
use crate::workspace::{CLANG, Workspace, names_ending, read_text, repository};

const CPU_SECONDS: u32 = 120;

#[derive(clap::Args)]
pub struct Options {
    /// Only the cases whose FOLDER/NAME contains one of these
    #[arg(value_delimiter = ',')]
    only: Vec<String>,
    /// Try clang in place of Heddle, to check the cases themselves
    #[arg(long)]
    clang: bool,
}

struct Group {
    folder: &'static str,
    heddle_flags: &'static str,
    levels: &'static [&'static str],
    holds_for_clang: bool,
}

/// Each linker that has a plugin interface, and one of them without optimisation.
const LINKS: [&str; 4] = [
    "-O2 -flto -Qunused-arguments -fuse-ld=bfd",
    "-O2 -flto -Qunused-arguments -fuse-ld=gold",
    "-O2 -flto -Qunused-arguments -fuse-ld=mold",
    "-O0 -flto",
];

/// The cases in this folder are cross-compiled, and run under qemu.
const AARCH64: &str = "aarch64";

const GROUPS: [Group; 6] = [
    Group {
        folder: AARCH64,
        heddle_flags: "--no-fallback --verify-each",
        levels: &["-O0", "-O2"],
        holds_for_clang: true,
    },
    Group { folder: "debug", heddle_flags: "--no-fallback", levels: &["-O0", "-O2"], holds_for_clang: true },
    Group { folder: "link", heddle_flags: "--no-fallback", levels: &LINKS, holds_for_clang: false },
    Group { folder: "native", heddle_flags: "--no-fallback", levels: &["-O0", "-O2"], holds_for_clang: true },
    Group { folder: "options", heddle_flags: "", levels: &["-O0", "-O2"], holds_for_clang: true },
    Group { folder: "host", heddle_flags: "", levels: &["-O2"], holds_for_clang: false },
];

struct Case {
    group: &'static Group,
    file: String,
    level: &'static str,
}

impl fmt::Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{} {}", self.group.folder, self.file, self.level)
    }
}

impl Group {
    fn path(&self) -> PathBuf {
        repository().join("bench/cases").join(self.folder)
    }
}

impl Case {
    /// Prints a failure, with the end of what the case wrote.
    fn holds(&self, toolchain: &Toolchain, [cc, cxx]: &[String; 2], folder: &Path) -> Result<bool> {
        let path = self.group.path().join(&self.file);
        let mut shell = toolchain.command("bash", folder);
        let platform = if self.group.folder == AARCH64 { Platform::Aarch64 } else { Platform::Native };
        let level = self.level;
        let target = platform.target_option().map_or_else(String::new, |option| format!(" {option}"));
        shell.env("CC", format!("{cc} {level}{target}")).env("CXX", format!("{cxx} {level}{target}"));
        shell.env("RUN", platform.run("").line());
        shell.env("HEDDLE", toolchain.file("heddle")).env("HEDDLE_FLAGS", self.group.heddle_flags);
        shell.env("CLANG", CLANG).env("S", &path);
        if self.file.ends_with(".sh") {
            shell.arg(&path);
        } else {
            let text = read_text(&path)?;
            let usual =
                if self.file.ends_with(".cpp") { "$CXX $S -o a && $RUN ./a" } else { "$CC $S -o a && $RUN ./a" };
            shell.arg("-c").arg(text.lines().find_map(|line| line.split_once("RUN: ")).map_or(usual, |(_, own)| own));
        }
        let run = shell.attempt(CPU_SECONDS)?;
        if !run.status.success() {
            let printed: String = run.stdout.lines().take(4).map(|line| format!("\n    {line:.200}")).collect();
            println!("Failed: {self}: {}{printed}", run.summary());
        }
        Ok(run.status.success())
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let mut cases = Vec::new();
    for group in GROUPS.iter().filter(|group| group.holds_for_clang || !options.clang) {
        for file in names_ending(&group.path(), "")? {
            let name = format!("{}/{file}", group.folder);
            if options.only.is_empty() || options.only.iter().any(|part| name.contains(part)) {
                cases.extend(group.levels.iter().map(|level| Case { group, file: file.clone(), level }));
            }
        }
    }
    ensure!(!cases.is_empty(), "nothing was selected");

    let toolchain = Toolchain::install(workspace)?;
    let compilers = match options.clang {
        true => [CLANG.to_owned(), format!("{CLANG} --driver-mode=g++")],
        false => ["heddle-cc", "heddle-cxx"].map(|name| toolchain.file(name).display().to_string()),
    };
    let held = workspace.parallel(&cases, |case| case.holds(&toolchain, &compilers, workspace.scratch()?.path()))?;
    let passed = held.iter().filter(|&&held| held).count();
    println!("{passed} of {} passed", cases.len());
    ensure!(passed == cases.len(), "some cases failed");
    Ok(())
}
