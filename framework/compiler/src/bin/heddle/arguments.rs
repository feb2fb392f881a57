//! The options that every compiling command takes.

use std::io::Read;
use std::path::{Path, PathBuf};

use heddle::{Compiler, Error, Module, Options, Result};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Compiling")]
pub struct CompileArguments {
    /// The optimisation level [default: 2]
    #[arg(short = 'O', value_name = "0|1|2", value_parser = clap::value_parser!(u32).range(0..=2), overrides_with = "level")]
    pub level: Option<u32>,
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

    /// Verify after every pass, and recompute the analyses that it claims to preserve
    #[arg(long, help_heading = "Looking inside")]
    pub verify_each: bool,
    /// Show an analysis, such as liveness, loops or lattice, beside the IR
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
}

impl CompileArguments {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.level = self.level.unwrap_or(options.level);
        options.passes =
            self.passes.as_ref().map(|names| names.iter().filter(|name| !name.is_empty()).cloned().collect());
        options.threads = self.threads.map_or(0, usize::from);
        options.settings = self.set.clone();
        options.verify_each = self.verify_each;
        options.print = self.print.clone();
        options.print_after = self.print_after.clone();
        options.disabled = self.disable.clone();
        options.bisect = self.bisect;
        options.statistics = self.time_passes || self.stats.is_some();
        options
    }

    pub fn plugin_paths(&self) -> Result<Vec<PathBuf>> {
        let folders = self.plugin_dir.iter().map(|folder| libraries_in(folder)).collect::<Result<Vec<_>>>()?;
        Ok([self.plugin.clone(), folders.concat()].concat())
    }

    /// A compiler with the plugins loaded.
    pub fn compiler(&self, options: Options) -> Result<Compiler> {
        let mut compiler = Compiler::new(options);
        for path in self.plugin_paths()? {
            // SAFETY: the user asked for this plugin.
            unsafe { compiler.load_plugin(path) }?;
        }
        Ok(compiler)
    }

    /// Does one compilation, and shows its messages and statistics.
    pub fn compile<T>(&self, options: Options, work: impl FnOnce(&mut Compiler) -> Result<T>) -> Result<T> {
        let mut compiler = self.compiler(options)?;
        let output = work(&mut compiler);
        compiler.messages().iter().for_each(|message| eprintln!("{message}"));
        let output = output?;
        if self.time_passes {
            eprint!("{}", compiler.statistics());
        }
        if let Some(path) = &self.stats {
            heddle::write_output(path, compiler.statistics().to_json().as_bytes())?;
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

/// `-` is standard input.
pub fn open_input(path: &Path) -> Result<Module> {
    if path != Path::new("-") {
        return Module::open(path);
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|error| Error::new(format_args!("cannot read standard input: {error}")))?;
    Module::from_bytes("<stdin>", bytes)
}
