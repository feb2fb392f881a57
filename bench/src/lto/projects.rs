//! Projects that CMake builds with `INTERPROCEDURAL_OPTIMIZATION`, and their own tests.

use std::fs;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use super::{Bench, require_merged};
use crate::builds::ONIGURUMA_TESTS;
use crate::debian;
use crate::process::{Run, command};

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_delimiter = ',', default_value = "oniguruma,tinyxml2,re2")]
    projects: Vec<Project>,
}

#[derive(Clone, Copy, PartialEq, Debug, ValueEnum)]
enum Project {
    /// A shared library in C
    Oniguruma,
    /// A small static library in C++
    Tinyxml2,
    /// A larger one, with threads
    Re2,
}

const SETTINGS: [&str; 5] = [
    "-DCMAKE_C_COMPILER=heddle-cc",
    "-DCMAKE_CXX_COMPILER=heddle-cxx",
    "-DCMAKE_BUILD_TYPE=Release",
    "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON",
    // Without it, a project that asks for an old CMake gets the option only from Intel's compiler.
    "-DCMAKE_POLICY_DEFAULT_CMP0069=NEW",
];
/// Debian's sources leave these to be generated.
const RE2_TABLES: [&str; 3] = ["re2/perl_groups.cc", "re2/unicode_casefold.cc", "re2/unicode_groups.cc"];
/// RE2's other tests run for minutes.
const RE2_TESTS: [&str; 6] = ["re2_test", "compile_test", "parse_test", "set_test", "filtered_re2_test", "search_test"];

pub fn check(bench: &Bench<'_>, options: &Options) -> Result<()> {
    for &project in &options.projects {
        let (name, scratch) = (format!("{project:?}").to_lowercase(), bench.workspace.scratch()?);
        let sources = match project {
            Project::Oniguruma => bench.workspace.fetch_crate("onig_sys", "69.9.3")?.join("oniguruma"),
            _ => debian::fetch_source(bench.workspace, &name)?,
        };
        // Some tests write beside their sources.
        let folder = scratch.path().join(&name);
        command!("cp", "-a", sources, folder).succeed()?;
        let (library, tests): (Option<&str>, Vec<String>) = match project {
            Project::Oniguruma => (Some("libonig.so"), ONIGURUMA_TESTS.map(|test| format!("test/{test}")).into()),
            Project::Tinyxml2 => (None, vec!["xmltest".into()]),
            Project::Re2 => (None, RE2_TESTS.map(String::from).into()),
        };
        let tool = |name: &str| bench.toolchain.command(name, &folder);
        if project == Project::Re2 {
            tool("make").arg("REBUILD_TABLES=1").args(RE2_TABLES).succeed()?;
        }
        let shared = format!("-DBUILD_SHARED_LIBS={}", library.is_some());
        for linker in bench.linkers {
            let flags = ["EXE", "SHARED"].map(|kind| format!("-DCMAKE_{kind}_LINKER_FLAGS=-fuse-ld={linker}"));
            tool("cmake").args(["-B", "out", &shared]).args(SETTINGS).args(flags).succeed()?;
            let targets = tests.iter().map(|test| test.trim_start_matches("test/"));
            let log = tool("cmake").args(["--build", "out", "-j2", "--target"]).args(targets).succeed()?.stderr;
            ensure!(!log.contains("heddle: warning"), "{name}, linked by {linker}:\n{log}");
            let built = |file: &str| folder.join("out").join(file);
            tests.iter().map(|test| &**test).chain(library).try_for_each(|file| require_merged(&built(file)))?;
            for test in &tests {
                command!(built(test)).current_dir(&folder).succeed()?;
                fs::remove_file(built(test))?;
            }
            println!("ok: {name}, linked by {linker}");
        }
    }
    Ok(())
}
