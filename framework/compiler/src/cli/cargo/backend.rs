//! Turns a crate's bitcode into objects.

use std::cell::Cell;
use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::archive::ArchiveFile;

use super::{FOLDER, START};
use crate::cli::flags::Flags;
use crate::temporary::Temporary;
use crate::{Error, HOST_TARGET, Module, Options, Result, system};

#[derive(Clone)]
pub struct Crate {
    pub name: String,
    /// Heddle's counterpart of its `opt-level`.
    pub level: u32,
    pub rustc: PathBuf,
}

pub struct Backend {
    flags: Flags,
    pub subject: Crate,
    /// Where Cargo has started rustc. Their paths start there.
    pub cargo_folder: PathBuf,
    /// A crate may have many modules.
    has_warned: Cell<bool>,
}

impl Backend {
    /// Goes to the folder where the user ran the command, since paths in the options start there.
    pub fn new(subject: Crate) -> Result<Self> {
        let (cargo_folder, start) =
            (env::current_dir().map_err(Error::system)?, env::var_os(START).unwrap_or(".".into()));
        env::set_current_dir(&start).map_err(|error| Error::file("enter", start.as_ref(), error))?;
        Ok(Self { flags: Flags::new([]), subject, cargo_folder, has_warned: Cell::new(false) })
    }

    /// Whether there is something to optimise, or a plugin to run.
    pub fn has_work(&self) -> Result<bool> {
        Ok(self.level() > 0 || !self.flags.compiling.plugin_paths()?.is_empty())
    }

    fn level(&self) -> u32 {
        self.flags.compiling.level().unwrap_or(self.subject.level)
    }

    /// The warning that rustc does the work, or an error if that is not wanted.
    pub fn fall_back(&self, cause: &str) -> Result<String> {
        let cause = format!("crate `{}`: {cause}", self.subject.name);
        if self.flags.no_fallback {
            return Err(Error::input(format_args!("{cause}, and --no-fallback is given")));
        }
        if !self.flags.compiling.plugin_paths()?.is_empty() {
            return Err(Error::input(format_args!("{cause}, and rustc would compile it without the plugins")));
        }
        Ok(format!("warning: {cause}; rustc's own back end compiles it"))
    }

    /// Replaces each member that is bitcode by its object.
    pub fn compile_archive(&self, archive: &Path, messages: &mut dyn Write) -> Result {
        let (scratch, mut objects) = (Temporary::folder().map_err(Error::system)?, Vec::new());
        for_each_bitcode(archive, |name, bitcode| {
            let object = scratch.path().join(Path::new(name).file_name().unwrap_or_default());
            self.compile(bitcode, &object, messages).map(|()| objects.push(object))
        })?;
        // `ar` also writes the index of symbols afresh. Without a format it would ask its plugins, which may be too old
        // for the bitcode that the standard library carries, and would leave those symbols out.
        if objects.is_empty() {
            Ok(())
        } else {
            succeed(Command::new("ar").args(["rsD", "--target=elf64-little"]).arg(archive).args(objects))
        }
    }

    pub fn compile(&self, bitcode: &[u8], object: &Path, messages: &mut dyn Write) -> Result {
        let (compiling, spare_jobs) = (&self.flags.compiling, system::spare_jobs());
        let usual = compiling.options();
        let folder = env::var_os(FOLDER).filter(|folder| !folder.is_empty());
        let options = Options {
            level: self.level(),
            threads: if usual.threads == 0 {
                spare_jobs.as_ref().map_or(0, |spare| 1 + spare.len())
            } else {
                usual.threads
            },
            cache: compiling.cache.folder_or(folder.map(|folder| Path::new(&folder).join("cache"))),
            function_sections: true,
            data_sections: true,
            progress: false,
            ..usual
        };
        let compiled = compiling.compile_with(
            options,
            |compiler| compiler.compile(Module::from_bytes(&self.subject.name, bitcode)?, HOST_TARGET),
            |compiler| compiler.messages().iter().for_each(|message| _ = writeln!(messages, "{message}")),
        );
        match &compiled {
            Ok(bytes) => fs::write(object, bytes).map_err(|error| Error::file("write", object, error)),
            Err(error) if let Some(refusal) = error.diagnostic().filter(|_| error.is_refusal()) => {
                let warning = self.fall_back(refusal.message.lines().next().unwrap_or_default())?;
                if !self.has_warned.replace(true) {
                    let _ = writeln!(messages, "{warning}");
                }
                self.compile_with_llvm(bitcode, object)
            }
            Err(error) => Err(error.clone()),
        }
    }

    /// The toolchain's own linker has its LLVM. Running rustc again would not do: the crate would get another hash than
    /// the one that its dependents, which start once its metadata is written, have already seen.
    fn compile_with_llvm(&self, bitcode: &[u8], object: &Path) -> Result {
        let mut rustc = Command::new(&self.subject.rustc);
        let asked = rustc.args(["--print", "target-libdir"]).current_dir(&self.cargo_folder).output();
        let libraries = asked.map_err(|error| Error::file("run", &self.subject.rustc, error))?.stdout;
        let linker = Path::new(std::ffi::OsStr::from_bytes(libraries.trim_ascii_end())).with_file_name("bin/rust-lld");
        let input = object.with_extension("bc");
        fs::write(&input, bitcode).map_err(|error| Error::file("write", &input, error))?;
        let level = format!("--lto-O{}", self.level());
        succeed(Command::new(linker).args(["-flavor", "gnu", "--relocatable", &level, "-o"]).args([object, &input]))
    }
}

pub fn holds_bitcode(archive: &Path) -> Result<bool> {
    let mut holds = false;
    for_each_bitcode(archive, |_, _| {
        holds = true;
        Ok(())
    })?;
    Ok(holds)
}

fn for_each_bitcode(archive: &Path, mut visit: impl FnMut(&std::ffi::OsStr, &[u8]) -> Result) -> Result {
    let bytes =
        File::open(archive).and_then(|file| system::map(&file)).map_err(|error| Error::file("read", archive, error))?;
    let damaged = |error: object::Error| Error::file("read", archive, error);
    for member in ArchiveFile::parse(&**bytes).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let contents = member.data(&**bytes).map_err(damaged)?;
        if heddle_llvm::is_bitcode(contents) {
            visit(std::ffi::OsStr::from_bytes(member.name()), contents)?;
        }
    }
    Ok(())
}

fn succeed(command: &mut Command) -> Result {
    let program = Path::new(command.get_program()).to_owned();
    let ended = command.output().map_err(|error| Error::file("run", &program, error))?;
    if ended.status.success() {
        Ok(())
    } else {
        Err(Error::file("run", &program, String::from_utf8_lossy(&ended.stderr).trim_end()))
    }
}
