//! Lua, built file by file with make.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail, ensure};

use crate::corpus::{self, LUA};
use crate::debugger::{expect_in_order, gdb};
use crate::process::{Finished, Run, command, least_costs};
use crate::table::{Table, figure};
use crate::toolchain::{self, Toolchain};
use crate::trial::{Form, Subject};
use crate::workspace::{CLANG, Workspace, names_ending, read_text};

pub struct Lua<'a> {
    pub toolchain: &'a Toolchain,
    sources: PathBuf,
    subject: Subject,
}

impl<'a> Lua<'a> {
    pub fn prepare(workspace: &Workspace, toolchain: &'a Toolchain, location: &corpus::Location) -> Result<Self> {
        let subject = LUA.prepare(workspace, location)?.subject(Form::Raw)?;
        Ok(Lua { toolchain, sources: LUA.fetch(workspace)?, subject })
    }

    /// Empties `folder` of the last build, and returns the command that builds there.
    pub fn make(&self, folder: &Path, compiler: &str, flags: &str) -> Result<Command> {
        for object in names_ending(folder, ".o")? {
            fs::remove_file(folder.join(object))?;
        }
        let definitions: Vec<String> = LUA.flags.split_whitespace().map(|flag| format!("'{flag}'")).collect();
        let mut make = self.toolchain.command("make", folder);
        make.args(["-j2", "-f"]).arg(toolchain::program("lua.mk"));
        make.args([format!("LUA={}", self.sources.display()), format!("DRIVER={}", LUA.driver().display())]);
        make.args([format!("CC={compiler}"), format!("CFLAGS={flags}"), format!("CPPFLAGS={}", definitions.join(" "))]);
        Ok(make)
    }

    pub fn check_program(&self, folder: &Path) -> Result<Finished> {
        let run = command!(folder.join("lua")).attempt(self.subject.cpu_seconds)?;
        match self.subject.fault(&run) {
            Some(fault) => bail!("Lua: {fault}"),
            None => Ok(run),
        }
    }

    pub fn check_make(&self, folder: &Path) -> Result<()> {
        self.make(folder, "heddle cc", "-O2 -g")?.succeed()?;
        self.check_program(folder)?;
        let dependencies = read_text(&folder.join("lvm.d"))?;
        ensure!(dependencies.starts_with("lvm.o:") && dependencies.contains("lobject.h"), "lvm.d is {dependencies}");
        let session = gdb(&["break luaV_concat", "run", "backtrace"], &command!(folder.join("lua")))?;
        expect_in_order(
            &session,
            &["#0 ", "luaV_concat (", "lvm.c:", "lua_pcallk (", "lapi.c:", "main (", "lua.c:62"],
        )?;

        self.make(folder, "heddle cc", "-O0 -g")?.succeed()?;
        self.check_program(folder)?;
        let session = gdb(&["break mainfunc", "run", "up", "print lexstate"], &command!(folder.join("lua")))?;
        expect_in_order(
            &session,
            &["luaY_parser (L=0x", "firstchar=108", "$1 = {current = 108, linenumber = 1, lastline = 1"],
        )
    }

    pub fn time(&self, folder: &Path, rounds: u32) -> Result<()> {
        let mut table =
            Table::new(["Flags", "clang, CPU seconds", "heddle cc, CPU seconds", "Faster by", "In wall time"]);
        for flags in ["-O2", "-O2 -g", "-O0 -g"] {
            let build = |compiler| Ok(self.make(folder, compiler, flags)?.succeed()?.cost);
            let costs = least_costs(rounds, [CLANG, "heddle cc"], build)?;
            self.check_program(folder)?;
            let [clang, heddle] = costs;
            let gains = [clang.cpu_seconds / heddle.cpu_seconds, clang.wall_seconds / heddle.wall_seconds];
            table.row(flags, [clang.cpu_seconds, heddle.cpu_seconds].into_iter().chain(gains).map(figure));
        }
        print!("{table}");
        Ok(())
    }
}
