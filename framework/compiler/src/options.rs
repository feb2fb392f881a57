//! How to compile.

use std::path::PathBuf;

/// How a [`Compiler`](crate::Compiler) works. Start from [`Options::default`], and set what should differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The optimisation level, 0 to 3. The default is 2.
    pub level: u32,
    /// 1 compiles every function as if it were `optsize`, which is `-Os`, and 2 as if it were `minsize`, which is `-Oz`.
    pub size_level: u32,
    /// Exactly these passes in place of the default pipeline, on `optnone` functions too.
    pub passes: Option<Vec<String>>,
    /// Passes to leave out.
    pub disabled: Vec<String>,
    /// Options that passes declare, each as `PASS.OPTION=VALUE`.
    pub settings: Vec<String>,
    /// The remarks to add to the [messages](crate::Compiler::messages), each as what follows `-R`: `pass`, `pass-missed`
    /// or `pass-analysis`, and then perhaps `=` and a regular expression for the names of the passes.
    pub remarks: Vec<String>,
    /// How many threads to compile on. The default, 0, is one per core. The output does not depend on it.
    pub threads: usize,
    /// Verifies the IR after every pass, and has passes check their own work.
    pub verify_each: bool,
    /// A folder in which to keep compiled functions for later runs.
    pub cache: Option<PathBuf>,
    /// The most bytes that the cache keeps. The default is 1 GiB.
    pub cache_capacity: u64,
    /// In an object, gives each function a section of its own, for the linker's `--gc-sections`.
    pub function_sections: bool,
    /// The same for variables.
    pub data_sections: bool,
    /// Registers JIT code with gdb.
    pub debugger: bool,
    /// Lists JIT functions in `/tmp/perf-PID.map`.
    pub perf_map: bool,

    /// What else a C compiler's options say of an object. The four fields above override their namesakes in it.
    pub(crate) object: heddle_link::Options,
    /// Has an object carry its IR, for a link with `-flto`.
    pub(crate) saves_for_link: bool,
    /// Analyses to show beside the IR.
    pub(crate) print: Vec<String>,
    /// Passes after which the IR goes to standard error.
    pub(crate) print_after: Vec<String>,
    /// How many runs of optional passes are allowed.
    pub(crate) bisect: Option<u64>,
    /// Collects [`Statistics`](crate::Statistics).
    pub(crate) statistics: bool,
    /// The only function to write.
    pub(crate) function: Option<String>,
    /// Takes snapshots of that function.
    pub(crate) explains: bool,
    /// The process ends soon, so a compilation need not spend time on freeing its memory.
    pub(crate) leaks: bool,
    /// Draws a progress bar on standard error.
    pub(crate) progress: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: 2,
            size_level: 0,
            passes: None,
            disabled: Vec::new(),
            settings: Vec::new(),
            remarks: Vec::new(),
            threads: 0,
            verify_each: false,
            cache: None,
            cache_capacity: 1 << 30,
            function_sections: false,
            data_sections: false,
            debugger: false,
            perf_map: false,
            object: heddle_link::Options::default(),
            saves_for_link: false,
            print: Vec::new(),
            print_after: Vec::new(),
            bisect: None,
            statistics: false,
            function: None,
            explains: false,
            leaks: false,
            progress: false,
        }
    }
}

impl Options {
    pub(crate) fn link(&self) -> heddle_link::Options {
        let Self { function_sections, data_sections, debugger, perf_map, .. } = *self;
        let merges_identical = self.level > 1 && self.passes.is_none();
        heddle_link::Options { merges_identical, function_sections, data_sections, debugger, perf_map, ..self.object }
    }

    /// Whether the user is watching passes run, so that they must run one at a time and in a fixed order.
    pub(crate) fn is_watched(&self) -> bool {
        self.explains || self.bisect.is_some() || !self.print_after.is_empty() || !self.print.is_empty()
    }

    pub(crate) fn thread_count(&self) -> usize {
        match self.threads {
            _ if self.is_watched() => 1,
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        }
    }
}
