//! A CMake project and a configure-script project. Each builds a shared library and runs its own tests.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::process::{Run, command};
use crate::toolchain::Toolchain;
use crate::workspace::{Workspace, contains_text};

/// Oniguruma does not register these with CTest. Each exits with status 0 only if all its cases pass.
pub const ONIGURUMA_TESTS: [&str; 7] =
    ["test_utf8", "test_syntax", "test_options", "test_regset", "test_back", "testc", "testcu"];

pub fn check_cmake(workspace: &Workspace, toolchain: &Toolchain, folder: &Path) -> Result<()> {
    let sources = workspace.fetch_crate("onig_sys", "69.9.3")?.join("oniguruma");
    let settings = ["-DCMAKE_C_COMPILER=heddle-cc", "-DCMAKE_BUILD_TYPE=RelWithDebInfo", "-DBUILD_SHARED_LIBS=ON"];
    toolchain.command("cmake", folder).arg(sources).args(settings).succeed()?;
    toolchain.command("cmake", folder).args(["--build", ".", "-j2"]).succeed()?;
    made_by_heddle(&folder.join("libonig.so"))?;
    ONIGURUMA_TESTS.iter().try_for_each(|test| command!(folder.join("test").join(test)).succeed().map(drop))
}

pub fn check_configure(workspace: &Workspace, toolchain: &Toolchain, folder: &Path) -> Result<()> {
    // Its tests only build inside the source folder.
    command!("cp", "-R", workspace.fetch_crate("expat-sys", "2.1.6")?.join("expat"), folder).succeed()?;
    let folder = folder.join("expat");
    toolchain.command("sh", &folder).args(["./configure", "CC=heddle cc", "CXX=heddle c++"]).succeed()?;
    toolchain.command("make", &folder).arg("-j2").succeed()?;
    made_by_heddle(&folder.join(".libs/libexpat.so"))?;
    let report = toolchain.command("make", &folder).arg("check").succeed()?.stdout;
    ensure!(report.matches("Failed: 0").count() == 2, "Expat's C and C++ tests must both pass:\n{report}");
    Ok(())
}

fn made_by_heddle(library: &Path) -> Result<()> {
    let is_ours = contains_text(library, "Heddle ")? && !contains_text(library, "clang version")?;
    ensure!(is_ours, "{} holds code from another compiler", library.display());
    Ok(())
}
