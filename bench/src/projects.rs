//! Libraries that are full of assembly and intrinsics. Each is built by its own scripts, never falling back to clang.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::corpus::{LUA, Location};
use crate::debian;
use crate::process::{GENEROUS, Run, command};
use crate::toolchain::Toolchain;
use crate::trial::Form;
use crate::workspace::{Workspace, contains_text};

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_delimiter = ',', default_value = "xxhash,mimalloc,liburcu,musl,libffi")]
    projects: Vec<Project>,
    #[command(flatten)]
    location: Location,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Project {
    /// With run-time dispatch up to AVX-512, and its tests
    Xxhash,
    /// With its tests
    Mimalloc,
    /// With its tests
    Liburcu,
    /// And Lua on it, linked statically and dynamically
    Musl,
    /// With its tests, which need DejaGnu
    Libffi,
}

struct Build<'a> {
    toolchain: &'a Toolchain,
    folder: &'a Path,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let toolchain = &Toolchain::install(workspace)?;
    for &project in &options.projects {
        let (name, scratch) = (format!("{project:?}").to_lowercase(), workspace.scratch()?);
        let folder = &scratch.path().join(&name);
        command!("cp", "-a", debian::fetch_source(workspace, &name)?, folder).succeed()?;
        let build = Build { toolchain, folder };
        match project {
            Project::Xxhash => build.xxhash(),
            Project::Mimalloc => build.mimalloc(),
            Project::Liburcu => build.liburcu(),
            Project::Musl => build.musl(workspace, &options.location),
            Project::Libffi => build.libffi(),
        }?;
        println!("ok: {name}");
    }
    Ok(())
}

impl Build<'_> {
    fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = self.toolchain.command(words.next().unwrap_or_default(), self.folder);
        command.args(words).env("CC", "heddle-cc").env("CXX", "heddle-c++");
        command
    }

    /// Runs the commands, and returns what the last one prints.
    fn run(&self, lines: &[&str]) -> Result<String> {
        lines.iter().try_fold(String::new(), |_, line| Ok(self.command(line).succeed()?.stdout))
    }

    fn made_by_heddle(&self, file: &str) -> Result<()> {
        ensure!(contains_text(&self.folder.join(file), "Heddle ")?, "{file} is not Heddle's work");
        Ok(())
    }

    fn xxhash(&self) -> Result<()> {
        self.run(&["make -j2 DISPATCH=1", "make DISPATCH=1 check test-xxhsum-c"])?;
        ensure!(contains_text(&self.folder.join("xxhsum"), "XXH3_64bits_dispatch")?, "xxhsum does not dispatch");
        self.made_by_heddle("xxhsum")
    }

    fn mimalloc(&self) -> Result<()> {
        self.run(&[
            "cmake -B out -DCMAKE_BUILD_TYPE=Release",
            "cmake --build out -j2",
            "ctest --test-dir out --no-tests=error",
        ])?;
        self.made_by_heddle("out/libmimalloc.so")
    }

    /// Configures, builds and checks. Debian's patches outdate what the autotools have written, but it still serves.
    fn check_with_autotools(&self, options: &str) -> Result<String> {
        const MAKE: &str = "make ACLOCAL=: AUTOCONF=: AUTOHEADER=: AUTOMAKE=:";
        self.run(&[&format!("sh ./configure {options}"), &format!("{MAKE} -j2"), &format!("{MAKE} check")])
    }

    fn liburcu(&self) -> Result<()> {
        let report = self.check_with_autotools("--disable-static")?;
        ensure!(report.contains("PASS: "), "liburcu ran no test:\n{report}");
        self.made_by_heddle("src/.libs/liburcu.so")
    }

    fn libffi(&self) -> Result<()> {
        // It calls a function that it never declares, which clang takes for an error.
        let report =
            self.check_with_autotools("--disable-docs --disable-builddir CPPFLAGS=-Wno-implicit-function-declaration")?;
        ensure!(report.contains("# of expected passes") && !report.contains("# of unexpected"), "{report}");
        self.made_by_heddle(".libs/libffi.so")
    }

    fn musl(&self, workspace: &Workspace, location: &Location) -> Result<()> {
        let prefix = self.folder.join("installed");
        self.command("sh ./configure --enable-wrapper=gcc")
            .arg(format!("--prefix={}", prefix.display()))
            .arg(format!("--syslibdir={}/lib", prefix.display()))
            .succeed()?;
        self.run(&["make -j2", "make install"])?;
        self.made_by_heddle("lib/libc.so")?;

        let (root, subject) = (LUA.fetch(workspace)?, LUA.prepare(workspace, location)?.subject(Form::Raw)?);
        let objects = workspace.parallel(&LUA.sources(&root)?, |source| {
            let object = self.folder.join(source.file_name().unwrap_or_default()).with_extension("o");
            let mut compiler = self.command("heddle-cc -O2 -nostdlibinc -isystem");
            compiler.arg(prefix.join("include"));
            LUA.compile_with(compiler, &root, source, &object).map(|()| object)
        })?;
        let lua = self.folder.join("lua");
        for linking in ["-static", "-pie"] {
            command!(prefix.join("bin/musl-gcc"), linking, "-o", lua).args(&objects).env("REALGCC", "gcc").succeed()?;
            let fault = subject.fault(&command!(lua).attempt(GENEROUS)?);
            ensure!(fault.is_none(), "Lua on musl, {linking}: {}", fault.unwrap_or_default());
        }
        Ok(())
    }
}
