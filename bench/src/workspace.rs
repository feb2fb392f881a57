//! What every task shares: the compiler under test, the work folder and the worker threads.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tempfile::TempDir;

use crate::platform::Platform;
use crate::process::{Run, command};

pub const CLANG: &str = "clang-22";
pub const LLC: &str = "llc-22";
pub const LLI: &str = "lli-22";
pub const OPT: &str = "opt-22";
pub const LLVM_LINK: &str = "llvm-link-22";
/// Makes clang write its front end's output: nothing is optimised, yet everything may be.
pub const RAW_IR: [&str; 4] = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm"];
/// The levels of x86-64 that code is checked and measured at.
pub const MARCHES: [&str; 2] = ["x86-64", "x86-64-v3"];

const PACKAGES: [&str; 4] = ["heddle-compiler", "heddle-passes-shim", "heddle-x86-64-shim", "heddle-bench-marker"];

#[derive(clap::Args)]
#[group(id = "workspace")]
#[command(next_help_heading = "Common options")]
pub struct Options {
    /// The compiler to test [default: built from this checkout]
    #[arg(long, global = true, value_name = "PATH")]
    heddle: Option<PathBuf>,
    /// The cargo profile that Heddle is built with
    #[arg(long, global = true, default_value = "release")]
    profile: String,
    /// Where downloads and prepared programs are kept [default: target/bench]
    #[arg(long, global = true, value_name = "DIR")]
    work: Option<PathBuf>,
    /// The `-march` of the corpus, the torture tests, Csmith's programs and `loops`
    #[arg(long, global = true, value_name = "CPU")]
    march: Option<String>,
    /// Compile for AArch64, and run programs under qemu
    #[arg(long, global = true)]
    pub aarch64: bool,
    /// Checks to run at once; measurements always run alone [default: one per core]
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub struct Workspace {
    heddle: OnceLock<PathBuf>,
    profile: String,
    march: Option<String>,
    pub platform: Platform,
    work: PathBuf,
    workers: ThreadPool,
}

/// The checkout that this program was built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("`bench` is a folder of the repository")
}

pub fn target_folder() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

impl Workspace {
    pub fn new(options: Options) -> Result<Self> {
        let heddle = options.heddle.map(path::absolute).transpose()?;
        Ok(Workspace {
            heddle: heddle.map_or_else(OnceLock::new, OnceLock::from),
            profile: options.profile,
            march: options.march,
            platform: if options.aarch64 { Platform::Aarch64 } else { Platform::Native },
            work: path::absolute(options.work.unwrap_or_else(|| target_folder().join("bench")))?,
            workers: ThreadPoolBuilder::new().num_threads(options.jobs.map_or(0, NonZeroUsize::get)).build()?,
        })
    }

    /// The compiler under test, built on first use.
    pub fn heddle(&self) -> Result<Heddle> {
        if self.heddle.get().is_none() {
            let built = self.build(&["--bins"])?.join("heddle");
            self.heddle.get_or_init(|| built);
        }
        Ok(Heddle(self.heddle.wait().clone()))
    }

    pub fn profile(&self) -> &str {
        &self.profile
    }

    /// Builds the compiler's `--bins` or the plugins' `--lib`s, and returns the folder that holds them.
    pub fn build(&self, arguments: &[&str]) -> Result<PathBuf> {
        let mut cargo = command!("cargo", "build", "--locked", "--profile", self.profile);
        // Cargo would build the dependencies afresh, with other features, for each different set of packages.
        cargo.args(PACKAGES.iter().flat_map(|package| ["-p", package]));
        ensure!(cargo.args(arguments).current_dir(repository()).status()?.success(), "`{}` failed", cargo.line());
        Ok(target_folder().join(if self.profile == "dev" { "debug" } else { &self.profile }))
    }

    /// A folder that is kept between runs.
    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let folder = self.work.join(name);
        fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }

    /// A folder of programs that have been through the front end. Each platform and `--march` has its own.
    pub fn prepared(&self, name: &str) -> Result<PathBuf> {
        let platform = (self.platform == Platform::Aarch64).then_some("aarch64");
        self.folder([Some(name), platform, self.march()].into_iter().flatten().collect::<Vec<_>>().join("-"))
    }

    pub fn march(&self) -> Option<&str> {
        self.march.as_deref()
    }

    /// What `--aarch64` and `--march` ask of clang.
    pub fn machine_options(&self) -> Vec<String> {
        self.platform.target_option().into_iter().chain(self.march().map(|march| format!("-march={march}"))).collect()
    }

    /// An empty folder that is removed when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(tempfile::tempdir_in(self.folder("scratch")?)?)
    }

    /// The files of a published crate. The C sources of many well-known programs are pinned this way.
    pub fn fetch_crate(&self, name: &str, version: &str) -> Result<PathBuf> {
        let folder = self.folder("sources")?.join(format!("{name}-{version}"));
        if !folder.exists() {
            let scratch = self.scratch()?;
            let manifest = format!(
                "[package]\nname = \"fetch\"\nedition = \"2021\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n\
                 [dependencies.{name}]\nversion = \"={version}\"\ndefault-features = false\n"
            );
            fs::write(scratch.path().join("Cargo.toml"), manifest)?;
            command!("cargo", "vendor", "--quiet", "--respect-source-config").current_dir(&scratch).succeed()?;
            fs::rename(scratch.path().join("vendor").join(name), &folder)?;
        }
        Ok(folder)
    }

    /// Maps `items` on the worker threads. The first error stops the work that has not begun.
    pub fn parallel<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
        // Each item is a process or several, so none may wait behind another in a batch.
        self.workers.install(|| items.par_iter().with_max_len(1).map(&work).collect())
    }
}

/// The path of a `heddle` binary.
pub struct Heddle(pub PathBuf);

impl Heddle {
    /// A subcommand, shielded from the settings in the caller's environment.
    pub fn command(&self, subcommand: &str) -> Command {
        let mut command = command!(self.0, subcommand);
        command.env_remove("HEDDLE_CACHE").env_remove("HEDDLE_FLAGS");
        command
    }

    pub fn compile(&self, module: &Path, level: u8, threads: usize, output: &Path) -> Command {
        let mut command = self.command("compile");
        command.arg(module).arg(format!("-O{level}")).args(["-j", &threads.to_string(), "-o"]).arg(output);
        command
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn contains_text(path: &Path, text: &str) -> Result<bool> {
    Ok(read_text(path)?.contains(text))
}

pub fn same_bytes(left: &Path, right: &Path) -> Result<bool> {
    Ok(fs::read(left)? == fs::read(right)?)
}

/// The names in `folder` that end in `suffix`, sorted.
pub fn names_ending(folder: &Path, suffix: &str) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))? {
        names.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(suffix)));
    }
    names.sort();
    Ok(names)
}
