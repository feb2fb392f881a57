//! `gcc.c-torture/execute`: those of its tests that LLVM passes without optimising.

use std::path::Path;

use anyhow::Result;

use super::{CPU_SECONDS, Options, Suite, Tests, USABLE, files, is_semantic, options_of};
use crate::platform::Platform;
use crate::process::{Run, command};
use crate::workspace::{CLANG, LLC, RAW_IR, Workspace, read_text};

struct Torture {
    platform: Platform,
    machine: Vec<String>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    super::run(workspace, &Torture { platform: workspace.platform, machine: workspace.machine_options() }, options)
}

impl Suite for Torture {
    const NAME: &str = "torture";
    const REQUIRED_SHARE: f64 = 0.995;
    /// These rely on undefined behaviour or on a frame layout, and fail under `clang -O2` as well.
    const BROKEN_BY_OPTIMISING: &[&str] =
        &["20010122-1", "20101011-1", "921202-1", "frame-address", "pr64242", "pr79286"];

    fn tests(&self, testsuite: &Path) -> Result<Tests> {
        let folder = testsuite.join("gcc.c-torture/execute");
        Ok([files(&folder, "", ".c")?, files(&folder.join("ieee"), "ieee-", ".c")?].concat())
    }

    fn convert(&self, source: &Path, scratch: &Path) -> Result<&'static str> {
        let text = read_text(source)?;
        if text.contains("gcc_tmpnam.h") {
            return Ok("writes-files");
        }
        let mut clang = command!(CLANG, "-w", "-fpermissive", "-Wno-return-mismatch", "-std=gnu89", source);
        clang.args(options_of(&text).filter(|option| is_semantic(option))).args(&self.machine);
        clang.args(RAW_IR).args(["-S", "-o", "test.ll"]);
        let mut link = self.platform.gnu("gcc");
        link.args(["test.o", "-lm", "-o", "test"]);
        let stages = [
            ("clang-cannot-compile", clang),
            ("llc-cannot-compile", command!(LLC, "-O0", "-relocation-model=pic", "-filetype=obj", "test.ll")),
            // `-O2` defines `__OPTIMIZE__`, and some tests then link only once dead calls are folded away.
            ("cannot-link", link),
            ("fails-at-O0", self.platform.run(scratch.join("test"))),
        ];
        for (failure, mut step) in stages {
            if !step.current_dir(scratch).attempt(CPU_SECONDS)?.status.success() {
                return Ok(failure);
            }
        }
        Ok(USABLE)
    }
}
