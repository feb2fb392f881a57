//! The options that every compiling command takes.

use std::ffi::OsString;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::output::write_output;
use crate::plugins::Plugins;
use crate::{Compiler, Error, Module, Options, Result, Tracing};

const TRACY_TIMEOUT_SECONDS: u64 = 15;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Compiling")]
pub struct CompileArguments {
    /// The optimisation level [default: 2]
    #[arg(short = 'O', value_name = "0|1|2|3|s|z", value_parser = parse_level, overrides_with = "level")]
    level: Option<(u32, u32)>,
    /// Run exactly these passes, on optnone functions too
    #[arg(long, value_name = "A,B,A", value_delimiter = ',')]
    pub passes: Option<Vec<String>>,
    /// Worker threads [default: one per core]
    #[arg(short = 'j', value_name = "N", value_parser = clap::value_parser!(u16).range(1..), overrides_with = "threads")]
    pub threads: Option<u16>,
    /// Load a plugin
    #[arg(long, value_name = "FILE.so")]
    pub plugin: Vec<PathBuf>,
    /// Load every .so file in a folder as a plugin
    #[arg(long, value_name = "DIR")]
    pub plugin_dir: Vec<PathBuf>,
    /// Set an option that a pass declares
    #[arg(long, value_name = "PASS.OPTION=VALUE")]
    pub set: Vec<String>,
    #[command(flatten)]
    pub cache: CacheArguments,

    /// Show the remarks of the passes that match: -Rpass=REGEX, -Rpass-missed=REGEX or -Rpass-analysis=REGEX
    #[arg(short = 'R', value_name = "KIND=REGEX", help_heading = "Looking inside")]
    pub remarks: Vec<String>,
    /// Verify after every pass, and recompute the analyses that it claims to preserve
    #[arg(long, help_heading = "Looking inside")]
    pub verify_each: bool,
    /// Show an analysis, such as liveness, loops or lattice, or a lasting component, beside the IR
    #[arg(long, value_name = "ANALYSIS", value_delimiter = ',', help_heading = "Looking inside")]
    pub print: Vec<String>,
    /// Write each function to standard error after this pass
    #[arg(long, value_name = "PASS", value_delimiter = ',', help_heading = "Looking inside")]
    pub print_after: Vec<String>,
    /// Leave a pass out
    #[arg(long, value_name = "PASS", value_delimiter = ',', help_heading = "Looking inside")]
    pub disable: Vec<String>,
    /// Stop optimising after N runs of passes
    #[arg(long, value_name = "N", help_heading = "Looking inside")]
    pub bisect: Option<u64>,
    /// Write a table of what each pass cost to standard error
    #[arg(long, help_heading = "Looking inside")]
    pub time_passes: bool,
    /// Write costs, counters and cache hits as JSON
    #[arg(long, value_name = "FILE", help_heading = "Looking inside")]
    pub stats: Option<PathBuf>,
    /// Wait for the Tracy profiler, version 0.13, on loopback, and send it zones
    #[arg(long, help_heading = "Looking inside")]
    pub tracy: bool,
    /// How long to wait for Tracy before going on without it [default: 15]
    #[arg(long, value_name = "SECONDS", help_heading = "Looking inside")]
    pub tracy_timeout: Option<u64>,
    /// Write the same zones into this folder as a Chrome trace, one file a process
    #[arg(long, value_name = "DIR", help_heading = "Looking inside")]
    pub trace: Option<PathBuf>,
    #[arg(skip)]
    loaded: Loaded,
}

/// The plugins, which a command loads once however many compilers it makes.
#[derive(Clone, Default)]
struct Loaded(OnceLock<Result<Plugins>>);

#[derive(clap::Args, Clone, Debug, Default)]
pub struct CacheArguments {
    /// Keep compiled functions in this folder for later runs
    #[arg(long, value_name = "DIR", env = "HEDDLE_CACHE", global = true, overrides_with = "cache")]
    cache: Option<OsString>,
    /// The most that the cache keeps, in bytes or with K, M or G [default: 1G]
    #[arg(long, value_name = "SIZE", env = "HEDDLE_CACHE_SIZE", value_parser = parse_size, global = true)]
    cache_size: Option<u64>,
}

impl CacheArguments {
    /// An empty name turns the cache off.
    pub fn folder(&self) -> Option<PathBuf> {
        self.cache.as_ref().filter(|name| !name.is_empty()).map(PathBuf::from)
    }

    /// The same, with a folder for when the user has named none.
    pub fn folder_or(&self, usual: Option<PathBuf>) -> Option<PathBuf> {
        if self.cache.is_some() { self.folder() } else { usual }
    }

    pub fn capacity(&self) -> u64 {
        self.cache_size.unwrap_or(Options::default().cache_capacity)
    }
}

fn parse_size(text: &str) -> std::result::Result<u64, &'static str> {
    let unit = |(suffix, shift): (char, u32)| Some((text.strip_suffix([suffix, suffix.to_ascii_lowercase()])?, shift));
    let (digits, shift) = [('K', 10), ('M', 20), ('G', 30)].into_iter().find_map(unit).unwrap_or((text, 0));
    digits.parse::<u64>().ok().and_then(|count| count.checked_mul(1 << shift)).ok_or("expected a size such as 500M")
}

/// The level, and the size level.
fn parse_level(text: &str) -> std::result::Result<(u32, u32), &'static str> {
    match text.as_bytes() {
        &[digit @ b'0'..=b'3'] => Ok(((digit - b'0').into(), 0)),
        b"s" => Ok((2, 1)),
        b"z" => Ok((2, 2)),
        _ => Err("expected 0, 1, 2, 3, s or z"),
    }
}

impl CompileArguments {
    /// The [level](Options::level), if the user gives one.
    pub fn level(&self) -> Option<u32> {
        self.level.map(|(level, _)| level)
    }

    pub fn options(&self) -> Options {
        let usual = Options::default();
        Options {
            level: self.level().unwrap_or(usual.level),
            size_level: self.level.map_or(0, |(_, size_level)| size_level),
            passes: self.passes.as_ref().map(|names| names.iter().filter(|name| !name.is_empty()).cloned().collect()),
            disabled: self.disable.clone(),
            settings: self.set.clone(),
            remarks: self.remarks.clone(),
            threads: self.threads.map_or(0, usize::from),
            verify_each: self.verify_each,
            cache: self.cache.folder(),
            cache_capacity: self.cache.capacity(),
            print: self.print.clone(),
            print_after: self.print_after.clone(),
            bisect: self.bisect,
            statistics: self.time_passes || self.stats.is_some(),
            progress: std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb"),
            ..usual
        }
    }

    pub fn plugin_paths(&self) -> Result<Vec<PathBuf>> {
        let folders = self.plugin_dir.iter().map(|folder| libraries_in(folder)).collect::<Result<Vec<_>>>()?;
        Ok([self.plugin.clone(), folders.concat()].concat())
    }

    /// Heddle's own and the user's.
    pub fn plugins(&self) -> Result<&Plugins> {
        let load = || {
            let mut compiler = Compiler::default();
            for path in self.plugin_paths()? {
                super::native::load_plugin(&mut compiler, &path)?;
            }
            Ok(compiler.into_plugins())
        };
        self.loaded.0.get_or_init(load).as_ref().map_err(Error::clone)
    }

    /// A compiler with the plugins loaded.
    pub fn compiler(&self, options: Options) -> Result<Compiler> {
        if self.plugin.is_empty() && self.plugin_dir.is_empty() {
            return Ok(Compiler::new(options));
        }
        Ok(Compiler::with_plugins(options, self.plugins()?.clone()))
    }

    /// The profilers that the user asks for. Dropping them flushes.
    pub fn tracing(&self) -> Result<[Option<Tracing>; 2]> {
        let chrome = self.trace.as_ref().map(Tracing::chrome).transpose()?;
        let tracy = self.tracy.then(|| {
            let seconds = self.tracy_timeout.unwrap_or(TRACY_TIMEOUT_SECONDS);
            let port = std::env::var("TRACY_PORT").unwrap_or_else(|_| "8086".to_owned());
            eprintln!("waiting up to {seconds} s for Tracy 0.13 to connect to 127.0.0.1:{port}");
            let tracing = Tracing::tracy(Duration::from_secs(seconds));
            tracing.inspect_err(|_| eprintln!("warning: timed out waiting for Tracy; going on without it")).ok()
        });
        Ok([chrome, tracy.flatten()])
    }

    /// Does one compilation, and shows its messages and statistics.
    pub fn compile<T>(&self, options: Options, work: impl FnOnce(&mut Compiler) -> Result<T>) -> Result<T> {
        self.compile_with(options, work, |compiler| {
            compiler.messages().iter().for_each(|message| eprintln!("{message}"))
        })
    }

    /// The same, but leaves the messages to `show`, which is called whether the compilation fails or not.
    pub fn compile_with<T>(
        &self,
        options: Options,
        work: impl FnOnce(&mut Compiler) -> Result<T>,
        show: impl FnOnce(&Compiler),
    ) -> Result<T> {
        let mut compiler = self.compiler(options)?;
        let tracing = self.tracing()?;
        let output = work(&mut compiler);
        // Before a compiled program can run, and exit.
        drop(tracing);
        show(&compiler);
        let output = output?;
        if self.time_passes {
            eprint!("{}", compiler.statistics());
        }
        if let Some(path) = &self.stats {
            write_output(path, compiler.statistics().to_json().as_bytes())?;
        }
        Ok(output)
    }
}

fn libraries_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = paths.map_err(|error| Error::file("list the plugins in", folder, error))?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "so"));
    paths.sort();
    Ok(paths)
}

/// One module of them all.
pub fn open_inputs(paths: &[PathBuf]) -> Result<Module> {
    Ok(Module::merge(paths.iter().map(|path| open_input(path)).collect::<Result<Vec<_>>>()?))
}

/// `-` is standard input.
pub fn open_input(path: &Path) -> Result<Module> {
    if path != Path::new("-") {
        return Module::open(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| Error::system(format_args!("cannot read standard input: {error}")))?;
    Module::from_bytes("<stdin>", bytes)
}
