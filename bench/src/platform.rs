//! The processor that programs are compiled for: this machine's, or AArch64 under qemu.

use std::ffi::OsStr;
use std::process::Command;

use crate::process::command;

pub const AARCH64_TRIPLE: &str = "aarch64-unknown-linux-gnu";
/// Where Debian's cross packages put the libraries.
pub const AARCH64_ROOT: &str = "/usr/aarch64-linux-gnu";

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Platform {
    #[default]
    Native,
    Aarch64,
}

impl Platform {
    /// One of GNU's tools, such as `gcc`.
    pub fn gnu(self, tool: &str) -> Command {
        command!(if self == Self::Aarch64 { format!("aarch64-linux-gnu-{tool}") } else { tool.to_owned() })
    }

    /// What clang and rustc must be told.
    pub fn target_option(self) -> Option<String> {
        (self == Self::Aarch64).then(|| format!("--target={AARCH64_TRIPLE}"))
    }

    pub fn run(self, program: impl AsRef<OsStr>) -> Command {
        match self {
            Self::Native => command!(program),
            Self::Aarch64 => command!("qemu-aarch64", "-L", AARCH64_ROOT, program),
        }
    }
}
