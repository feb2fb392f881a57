//! The `heddle` command.

mod arguments;
mod cache;
mod cargo;
mod cc;
mod flags;
mod native;
mod passes;
mod plugin;
mod reduce;
mod trace;
mod words;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use arguments::{CacheArguments, CompileArguments, open_inputs};
use clap::{CommandFactory, Parser};

use crate::output::write_output;
use crate::source::Origin;
use crate::system::signals;
use crate::{HOST_TARGET, Options, Result};

/// An optimising compiler back end that anyone can extend
#[derive(Parser)]
#[command(name = "heddle", version)]
enum Command {
    /// Compile in memory, call main, and exit with its status
    Run {
        /// LLVM IR as text or bitcode, saved IR, or - for standard input. Several are merged
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Take symbols from this shared library too
        #[arg(short = 'l', value_name = "LIB")]
        libraries: Vec<String>,
        /// List the compiled functions in /tmp/perf-PID.map, for perf
        #[arg(long)]
        perf_map: bool,
        /// The program's arguments
        #[arg(last = true, value_name = "ARGS")]
        program_arguments: Vec<OsString>,
        #[command(flatten)]
        arguments: CompileArguments,
    },
    /// Compile to an object file, or for another target
    Compile {
        /// LLVM IR as text or bitcode, saved IR, or - for standard input. Several are merged
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The file to write, or - for standard output
        #[arg(short, value_name = "OUT")]
        output: PathBuf,
        /// x86_64, aarch64, llvm, avx2, ptx, or a plugin's target [default: the one that takes the module's triple]
        #[arg(long)]
        target: Option<String>,
        #[command(flatten)]
        arguments: CompileArguments,
    },
    /// Write IR with its names kept. With neither a level nor --passes, only convert
    Opt {
        /// LLVM IR as text or bitcode, saved IR, or - for standard input. Several are merged
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The file to write: saved IR if it ends in .hdl, or else LLVM IR text
        #[arg(short, value_name = "OUT", default_value = "-")]
        output: PathBuf,
        /// Write only this function
        #[arg(long, value_name = "NAME")]
        function: Option<String>,
        #[command(flatten)]
        arguments: CompileArguments,
    },
    /// Shrink a module while a command keeps failing on it
    Reduce(reduce::Arguments),
    /// Start a plugin of your own
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Stand in for a C compiler: clang parses, and Heddle does the rest
    Cc(cc::Arguments),
    /// Stand in for a C++ compiler
    #[command(name = "c++")]
    Cxx(cc::Arguments),
    /// Run a command of Cargo with Heddle as the back end, as `cargo heddle` does
    Cargo(cargo::Arguments),
    /// Show the resolved schedule, and why it has that order
    Passes {
        #[arg(long, value_enum, default_value_t)]
        format: passes::Format,
        /// x86_64, aarch64, llvm, avx2, ptx, or a plugin's target
        #[arg(long, default_value = HOST_TARGET)]
        target: String,
        /// Show the schedule of a link with -flto
        #[arg(long)]
        link: bool,
        #[command(flatten)]
        arguments: CompileArguments,
    },
    /// Write a web page that shows one function after each pass that changed it
    Explain {
        /// LLVM IR as text or bitcode, saved IR, or - for standard input. Several are merged
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The function to show
        #[arg(long, value_name = "NAME")]
        function: String,
        /// The page to write, or - for standard output
        #[arg(short, value_name = "PAGE.html")]
        output: PathBuf,
        /// x86_64, aarch64, llvm, avx2, ptx, or a plugin's target [default: the one that takes the module's triple]
        #[arg(long)]
        target: Option<String>,
        #[command(flatten)]
        arguments: CompileArguments,
    },
    /// Work with the files that --trace writes
    #[command(subcommand)]
    Trace(trace::Command),
    /// Write a script that teaches a shell to complete Heddle's arguments
    Completions { shell: clap_complete::Shell },
    /// Look after the cache of compiled functions
    Cache {
        #[command(subcommand)]
        action: cache::Action,
        #[command(flatten)]
        arguments: CacheArguments,
    },
}

/// Does what the process's arguments ask.
pub fn main() -> ExitCode {
    crate::plugins::silence_refusals();
    signals::take_over();
    crate::system::crash::take_over();
    match Command::parse().execute() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            error.exit_status().into()
        }
    }
}

impl Command {
    fn execute(self) -> Result {
        match self {
            Self::Run { files, libraries, perf_map, program_arguments, arguments } => {
                run(files, &libraries, perf_map, program_arguments, &arguments)
            }
            Self::Compile { files, output, target, arguments } => {
                let options = Options { leaks: true, ..arguments.options() };
                let bytes = arguments
                    .compile(options, |compiler| compiler.compile(open_inputs(&files)?, &target.unwrap_or_default()))?;
                write_output(&output, &bytes)
            }
            Self::Opt { files, output, function, arguments } => {
                let mut options = Options { function, leaks: true, ..arguments.options() };
                if arguments.level().is_none() {
                    options.passes.get_or_insert_default();
                }
                let bytes = arguments.compile(options, |compiler| match output.extension() {
                    Some(extension) if extension == "hdl" => compiler.save(open_inputs(&files)?),
                    _ => compiler.compile(open_inputs(&files)?, "llvm"),
                })?;
                write_output(&output, &bytes)
            }
            Self::Reduce(arguments) => reduce::main(arguments),
            Self::Passes { format, target, link, arguments } => {
                let origin = if link { Origin::Objects } else { Origin::File };
                let pipeline = arguments.compiler(arguments.options())?.pipeline(&target, origin)?;
                pipeline.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
                write_output("-".as_ref(), passes::describe(&pipeline, format).as_bytes())
            }
            Self::Explain { files, function, output, target, arguments } => {
                let page = arguments.compile(arguments.options(), |compiler| {
                    compiler.explain(open_inputs(&files)?, &function, &target.unwrap_or_default())
                })?;
                write_output(&output, page.as_bytes())
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "heddle", &mut script);
                write_output("-".as_ref(), &script)
            }
            Self::Cache { action, arguments } => cache::execute(action, &arguments),
            Self::Plugin(command) => command.execute(),
            Self::Trace(command) => command.execute(),
            Self::Cargo(arguments) => cargo::main(arguments),
            Self::Cc(arguments) => cc::main(cc::Language::C, arguments),
            Self::Cxx(arguments) => cc::main(cc::Language::Cxx, arguments),
        }
    }
}

fn run(
    mut files: Vec<PathBuf>,
    libraries: &[String],
    perf_map: bool,
    mut program_arguments: Vec<OsString>,
    arguments: &CompileArguments,
) -> Result {
    let options = Options { debugger: true, perf_map, ..arguments.options() };
    let program = arguments.compile(options, |compiler| compiler.runnable(open_inputs(&files)?, libraries))?;
    program_arguments.insert(0, files.swap_remove(0).into());
    native::run_program(program, &program_arguments, perf_map)
}
