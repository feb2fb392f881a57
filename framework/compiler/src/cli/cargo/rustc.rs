//! The wrapper of rustc.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use super::backend::{Backend, Crate};
use super::linker::Link;
use super::{IDENTITY, options, own_program, run};
use crate::temporary::Temporary;
use crate::{Error, HOST_TARGET, Result};

/// With these, each object that rustc writes is bitcode that LLVM has not optimised.
const WRITE_BITCODE: [&str; 3] = ["-Clinker-plugin-lto", "-Cno-prepopulate-passes", "-Cembed-bitcode=yes"];

/// A command line of rustc.
struct Invocation(Vec<OsString>);

impl Invocation {
    /// Cargo puts a long command into a file, a word on each line.
    fn new(arguments: &[OsString]) -> Result<Self> {
        let mut words = Vec::new();
        for argument in arguments {
            match argument.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) {
                None => words.push(argument.clone()),
                Some(path) => {
                    let text = fs::read_to_string(path).map_err(|error| Error::file("read", path.as_ref(), error))?;
                    words.extend(text.lines().map(OsString::from));
                }
            }
        }
        Ok(Self(words))
    }

    fn value(&self, name: &str) -> Option<OsString> {
        options(&self.0, name).last().map(|(_, value)| value)
    }

    /// Whether an option that takes a list has this in it.
    fn lists(&self, name: &str, wanted: &str) -> bool {
        options(&self.0, name).any(|(_, list)| list.to_string_lossy().split(',').any(|item| item == wanted))
    }

    /// The value of the last `-C key=value`; empty if it has none.
    fn codegen(&self, key: &str) -> Option<String> {
        let settings = options(&self.0, "-C").map(|(_, setting)| setting.to_string_lossy().into_owned());
        let value = |setting: String| {
            let (name, value) = setting.split_once('=').unwrap_or((&setting, ""));
            (name.replace('_', "-") == key).then(|| value.to_owned())
        };
        settings.filter_map(value).last()
    }

    fn level(&self) -> u32 {
        match self.codegen("opt-level").as_deref() {
            None if self.0.iter().any(|word| word == "-O") => 2,
            None | Some("0") => 0,
            Some("1") => 1,
            Some(_) => 2,
        }
    }

    /// A file that rustc writes for the crate.
    fn output(&self, prefix: &str, extension: &str) -> Option<PathBuf> {
        let (name, suffix) = (self.value("--crate-name")?, self.codegen("extra-filename").unwrap_or_default());
        Some(Path::new(&self.value("--out-dir")?).join(format!("{prefix}{}{suffix}.{extension}", name.display())))
    }

    /// Whether it is a build script or a macro, which is no part of the program.
    fn runs_in_build(&self) -> bool {
        let is_script = self.value("--crate-name").is_some_and(|name| name.as_bytes().starts_with(b"build_script_"));
        is_script || self.lists("--crate-type", "proc-macro")
    }

    /// The archives that are to hold objects. For link-time optimisation a library keeps its bitcode.
    fn archives(&self) -> impl Iterator<Item = PathBuf> {
        let is_library = self.lists("--crate-type", "lib") || self.lists("--crate-type", "rlib");
        let is_final = self.codegen("embed-bitcode").is_some_and(|value| value == "no");
        let kinds = [(is_library && is_final, "rlib"), (self.lists("--crate-type", "staticlib"), "a")];
        kinds.into_iter().filter_map(|(is_made, extension)| self.output("lib", extension).filter(|_| is_made))
    }
}

pub fn wrap(rustc: &OsStr, arguments: &[OsString]) -> Result<ExitStatus> {
    let (invocation, mut command) = (Invocation::new(arguments)?, Command::new(rustc));
    command.args(arguments);
    // Cargo asks questions, and `cargo check` wants no code.
    let Some(dependencies) = invocation.output("", "d").filter(|_| invocation.lists("--emit", "link")) else {
        return run(&mut command);
    };
    let name = invocation.value("--crate-name").unwrap_or_default().to_string_lossy().into_owned();
    let backend = Backend::new(Crate { name, level: invocation.level(), rustc: rustc.into() })?;
    command.current_dir(&backend.cargo_folder);
    let dependencies = backend.cargo_folder.join(dependencies);
    if let Some(triple) = invocation.value("--target").filter(|triple| !is_supported(&triple.to_string_lossy())) {
        eprintln!("{}", backend.fall_back(&format!("Heddle has no back end for `{}`", triple.display()))?);
        return run(&mut command).and_then(|status| depend_on_identity(&dependencies, status));
    }

    // Unoptimised, rustc's own code takes less time than writing and reading bitcode.
    let is_ours = !invocation.runs_in_build() && backend.has_work()?;
    if is_ours {
        command.args(WRITE_BITCODE);
        // Heddle inlines only within a module, and divides the work among threads itself.
        if invocation.codegen("incremental").is_none() {
            command.arg("-Ccodegen-units=1");
        }
        // Rustc leaves thin optimisation to the linker, but merges the modules itself for fat.
        if invocation.codegen("lto").is_some_and(|kind| kind == "thin") {
            command.arg("-Clto=fat");
        }
    }
    // A crate that is left to rustc may still link a library that has kept its bitcode.
    let scratch = Temporary::folder().map_err(Error::system)?;
    let linker = invocation.codegen("linker").unwrap_or_else(|| "cc".to_owned());
    let link =
        Link { linker: linker.into(), messages: scratch.path().join("messages"), subject: backend.subject.clone() };
    let mut own_linker = OsString::from("-Clinker=");
    own_linker.push(own_program()?);
    let status = run(link.describe_to(command.arg(own_linker)))?;
    eprint!("{}", fs::read_to_string(&link.messages).unwrap_or_default());
    if is_ours && status.success() {
        for archive in invocation.archives() {
            backend.compile_archive(&backend.cargo_folder.join(archive), &mut std::io::stderr())?;
        }
    }
    depend_on_identity(&dependencies, status)
}

fn is_supported(triple: &str) -> bool {
    triple.starts_with(HOST_TARGET) && ["-linux-gnu", "-linux-musl"].iter().any(|system| triple.ends_with(system))
}

/// Cargo does not notice a wrapper, or what that loads, but it does notice the variables that a crate has read.
fn depend_on_identity(dependencies: &Path, status: ExitStatus) -> Result<ExitStatus> {
    if status.success() && dependencies.exists() {
        let line = format!("\n# env-dep:{IDENTITY}={}\n", env::var(IDENTITY).unwrap_or_default());
        let appended =
            File::options().append(true).open(dependencies).and_then(|mut file| file.write_all(line.as_bytes()));
        appended.map_err(|error| Error::file("write", dependencies, error))?;
    }
    Ok(status)
}
