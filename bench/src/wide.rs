//! The wide corpus: C++, Rust and numeric programs from `bench/wide`, each with its libraries in one raw LLVM module.
//!
//! The C and C++ libraries are Debian's, and the Rust ones are crates. A Rust module holds the standard library too, as
//! it is shipped. What a program must print is what `clang -O2`'s build of the module prints.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::corpus::Program;
use crate::platform::Platform;
use crate::process::{Run, command};
use crate::workspace::{CLANG, OPT, RAW_IR, Workspace, read_text, repository};

#[derive(Clone, Copy, Debug)]
enum Language {
    C,
    Cxx,
    Rust,
}

#[derive(Debug)]
pub struct Recipe {
    pub name: &'static str,
    language: Language,
}

/// Its loops are measured one by one.
pub const LOOPS: Recipe = Recipe { name: "loops", language: Language::C };

pub const RECIPES: [Recipe; 11] = [
    LOOPS,
    Recipe { name: "image", language: Language::C },
    Recipe { name: "eigen", language: Language::Cxx },
    Recipe { name: "format", language: Language::Cxx },
    Recipe { name: "json", language: Language::Cxx },
    Recipe { name: "stl", language: Language::Cxx },
    Recipe { name: "bignum", language: Language::Rust },
    Recipe { name: "markdown", language: Language::Rust },
    Recipe { name: "png", language: Language::Rust },
    Recipe { name: "regex", language: Language::Rust },
    Recipe { name: "serde", language: Language::Rust },
];

const LIBS: &str = "-lstdc++ -lm";

pub fn contains(name: &str) -> bool {
    RECIPES.iter().any(|recipe| recipe.name == name)
}

fn sources() -> PathBuf {
    repository().join("bench/wide")
}

impl Recipe {
    pub fn source(&self) -> PathBuf {
        sources().join(match self.language {
            Language::C => format!("{}.c", self.name),
            Language::Cxx => format!("{}.cpp", self.name),
            Language::Rust => format!("rust/src/bin/{}.rs", self.name),
        })
    }

    /// All that its module is made from.
    pub fn inputs(&self) -> Result<String> {
        let mut inputs = format!("{self:?}") + &read_text(&self.source())?;
        if let Language::Rust = self.language {
            inputs += &read_text(&sources().join("rust/Cargo.lock"))?;
            inputs += &read_text(&sources().join("rust/src/lib.rs"))?;
        }
        Ok(inputs)
    }

    pub fn build_module(&self, workspace: &Workspace, has_debug_info: bool, module: &Path) -> Result<()> {
        let debug = if has_debug_info { "-g" } else { "-g0" };
        match self.language {
            Language::C => self.compile(workspace, &[debug], module),
            Language::Cxx => self.compile(workspace, &[debug, "-std=c++20", "-I/usr/include/eigen3"], module),
            Language::Rust => self.compile_rust(workspace, has_debug_info, module),
        }
    }

    /// Writes the program's files, unless they are up to date.
    pub fn prepare(&self, workspace: &Workspace, program: &Program) -> Result<()> {
        program.refresh(&self.inputs()?, || {
            self.build_module(workspace, false, &program.file("raw.ll"))?;
            program.record_reference(workspace, LIBS)
        })
    }

    fn compile(&self, workspace: &Workspace, flags: &[&str], module: &Path) -> Result<()> {
        let mut clang = command!(CLANG, "-w", "-DNDEBUG", "-ffp-contract=off", "-S", self.source(), "-o", module);
        clang.args(RAW_IR).args(flags).args(workspace.machine_options()).succeed().map(drop)
    }

    /// With fat LTO and no passes, rustc merges all the crates into one module that it has not optimised.
    fn compile_rust(&self, workspace: &Workspace, has_debug_info: bool, module: &Path) -> Result<()> {
        let scratch = workspace.scratch()?;
        let whole = scratch.path().join("whole.bc");
        let cpu = workspace.march().map_or_else(String::new, |march| format!(" -Ctarget-cpu={march}"));
        command!("cargo", "rustc", "--quiet", "--locked", "--release", "--bin", self.name)
            .args(workspace.platform.target_option())
            .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", Platform::Aarch64.gnu("gcc").get_program())
            .arg("--target-dir")
            .arg(workspace.prepared(if has_debug_info { "wide-rust-g" } else { "wide-rust" })?)
            .args(["--", &format!("--emit=llvm-bc={}", whole.display())])
            .env("RUSTFLAGS", format!("-Cno-prepopulate-passes{cpu}"))
            .env("CARGO_PROFILE_RELEASE_DEBUG", has_debug_info.to_string())
            .current_dir(sources().join("rust"))
            .succeed()?;
        let strip = (!has_debug_info).then_some("--strip-debug");
        command!(OPT, "-S", "--passes=globaldce", whole, "-o", module).args(strip).succeed().map(drop)
    }
}
