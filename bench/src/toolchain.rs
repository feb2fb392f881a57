//! Heddle as a build system meets it: on the `PATH`, and never falling back to clang's code generator.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::workspace::{CLANG, Workspace, repository};

pub struct Toolchain {
    folder: TempDir,
    path: OsString,
}

impl Toolchain {
    /// Copies the binaries to a folder that every user can read, since `distccd` will not run as root.
    pub fn install(workspace: &Workspace) -> Result<Self> {
        let heddle = workspace.heddle()?.0;
        let folder = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir()?;
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([folder.path().into()].into_iter().chain(std::env::split_paths(&inherited)))?;
        let toolchain = Toolchain { folder, path };
        for name in ["heddle", "heddle-cc", "heddle-cxx", "heddle-llvm-ar", "heddle-llvm-ranlib"] {
            toolchain.add(&heddle.with_file_name(name))?;
        }
        symlink("heddle-cxx", toolchain.file("heddle-c++"))?;
        Ok(toolchain)
    }

    /// Copies a file beside the binaries, and returns its new path.
    pub fn add(&self, file: &Path) -> Result<PathBuf> {
        let copy = self.file(file.file_name().unwrap_or_default());
        fs::copy(file, &copy).with_context(|| format!("cannot copy {}", file.display()))?;
        Ok(copy)
    }

    pub fn file(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A program that runs in `folder` and finds this Heddle.
    pub fn command(&self, program: impl AsRef<OsStr>, folder: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(folder).env("PATH", &self.path).env_remove("HEDDLE_CACHE").env_remove("MAKEFLAGS");
        command.env("HEDDLE_CLANG", CLANG).env("HEDDLE_FLAGS", "--no-fallback");
        command
    }
}

/// One of the sources in `bench/programs`.
pub fn program(name: &str) -> PathBuf {
    repository().join("bench/programs").join(name)
}
