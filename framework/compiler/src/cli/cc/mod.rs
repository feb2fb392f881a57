//! `heddle cc` and `heddle c++`: clang parses, Heddle optimises and generates code, and clang's driver links.

mod clang;
mod invocation;
mod kernel;
mod source;
mod words;

use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use clap::Parser;

use self::clang::Clang;
use self::invocation::{Argument, Goal, Input, Invocation};
use crate::Error;
use crate::cli::arguments::CompileArguments;
use crate::output::write_output;

const VERSION: &str = concat!("heddle ", env!("CARGO_PKG_VERSION"));

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// Heddle's own options, from HEDDLE_FLAGS and then from each -Xheddle=ARG
#[derive(Parser)]
#[command(name = "heddle cc", no_binary_name = true, args_override_self = true)]
struct Settings {
    /// Fail where clang would otherwise generate the code
    #[arg(long)]
    no_fallback: bool,
    /// The command line comes from another machine: refuse one that could load code
    #[arg(long)]
    remote: bool,
    #[command(flatten)]
    compiling: CompileArguments,
}

enum Failure {
    Heddle(Error),
    /// Clang has said why, and exited with this status.
    Reported(u8),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Heddle(error)
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Error::new(message).into()
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Error::new(error).into()
    }
}

impl Failure {
    /// Tells the user, and returns the exit status.
    fn report(self) -> u8 {
        match self {
            Self::Heddle(error) => {
                eprintln!("{error}");
                error.exit_status()
            }
            Self::Reported(status) => status,
        }
    }
}

pub fn main(language: Language, arguments: Arguments) -> ! {
    let outcome = Driver::new(language, arguments.words).and_then(|driver| driver.run());
    std::process::exit(outcome.err().map_or(0, Failure::report).into())
}

struct Driver {
    invocation: Invocation,
    settings: Settings,
    clang: Clang,
    /// The words of `HEDDLE_FLAGS`.
    flags: Vec<OsString>,
}

impl Driver {
    fn new(language: Language, arguments: Vec<OsString>) -> Result<Self, Failure> {
        let flags = words::split(std::env::var_os("HEDDLE_FLAGS").unwrap_or_default().as_bytes());
        let invocation = Invocation::parse(words::expand_response_files(arguments)?).map_err(Error::usage)?;
        if Settings::parse_from(&flags).remote {
            invocation.check_remote().map_err(Error::usage)?;
        }
        let settings = Settings::parse_from(flags.iter().chain(&invocation.heddle_arguments));
        Ok(Driver { invocation, settings, clang: Clang::find(language)?, flags })
    }

    fn run(&self) -> Result<(), Failure> {
        let invocation = &self.invocation;
        if invocation.has("--heddle-identity") {
            return self.print_identity();
        }
        if invocation.has("--version") {
            println!("{VERSION}, with this front end:");
        }
        if invocation.goal == Goal::NoCode || !invocation.inputs().any(Input::is_source) {
            return self.leave_to_clang();
        }
        if let Some(option) = invocation.option_for_llvm() {
            self.fall_back(&format!("`{option}` needs LLVM"), "clang does all the work, without Heddle's plugins")?;
            return self.leave_to_clang();
        }
        if invocation.goal == Goal::Link { self.compile_and_link() } else { self.compile_each() }
    }

    fn leave_to_clang(&self) -> Result<(), Failure> {
        let arguments = self.invocation.arguments.iter().flat_map(Argument::words);
        self.clang.run(&self.invocation.with_goal(arguments))
    }

    /// As with any C compiler, a file that fails does not stop the others.
    fn compile_each(&self) -> Result<(), Failure> {
        let invocation = &self.invocation;
        if invocation.output.is_some() && invocation.inputs().filter(|input| input.is_source()).count() > 1 {
            return Err(Error::usage("`-o` cannot name the output of more than one source file").into());
        }
        let compile = |input: &Input| match input.is_source() {
            true => self.compile(input, &invocation.output_of(input)),
            false => self.clang.run(&invocation.with_goal(invocation.option_words(|_| true).chain(input.words()))),
        };
        let status = invocation.inputs().filter_map(|input| compile(input).err()).map(Failure::report).max();
        status.map_or(Ok(()), |status| Err(Failure::Reported(status)))
    }

    fn compile_and_link(&self) -> Result<(), Failure> {
        let objects = tempfile::tempdir()?;
        let mut link = vec![OsString::from("-Qunused-arguments")];
        for (position, argument) in self.invocation.arguments.iter().enumerate() {
            match argument {
                Argument::Input(input) if input.is_source() => {
                    let object = objects.path().join(input.default_output(&format!("{position}.o")));
                    self.compile(input, &object)?;
                    link.extend(["-x".into(), "none".into(), object.into()]);
                }
                _ => link.extend(argument.words()),
            }
        }
        self.clang.run(&self.invocation.with_goal(link))
    }

    /// Warns that Heddle cannot do a job and what happens in its place, or fails if that is not wanted.
    fn fall_back(&self, cause: &str, remedy: &str) -> Result<(), Failure> {
        if self.settings.no_fallback {
            return Err(format!("{cause}, and --no-fallback is given").into());
        }
        eprintln!("heddle: warning: {cause}; {remedy}");
        Ok(())
    }

    /// Prints all that the output depends on besides the command line and the sources, for ccache to hash.
    fn print_identity(&self) -> Result<(), Failure> {
        let mut identity = format!("{VERSION}\n{:?}\n", self.flags);
        for program in [&*std::env::current_exe()?, self.clang.path()] {
            let file = std::fs::metadata(program).map_err(|error| Error::file("find", program, error))?;
            let _ = writeln!(identity, "{} {} {}", program.display(), file.size(), file.mtime());
        }
        let values =
            self.settings.compiling.set.iter().filter_map(|setting| Some(Path::new(setting.split_once('=')?.1)));
        let plugins = self.settings.compiling.plugin_paths()?;
        for path in plugins.iter().map(|plugin| &**plugin).chain(values.filter(|value| value.is_file())) {
            let contents = std::fs::read(path).map_err(|error| Error::file("read", path, error))?;
            let _ = writeln!(identity, "{} {:032x}", path.display(), xxhash_rust::xxh3::xxh3_128(&contents));
        }
        Ok(write_output(Path::new("-"), identity.as_bytes())?)
    }
}
