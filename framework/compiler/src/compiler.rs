//! The compiler as its users see it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::time::Instant;

use heddle_ir::Diagnostic;
use heddle_link::{Image, Program};
use heddle_plugin::abi::PassKind;
use heddle_plugin::{Pass, Symbol, panic_message};

use crate::driver::{Driver, Form, Source, Unit, internal_error};
use crate::input::Contents;
use crate::pipeline::{Goal, History, Pipeline};
use crate::plugins::{Plugin, Plugins};
use crate::{Error, Imports, Jit, Module, Options, Result, Statistics, explain, store, trace};

/// The back end that makes code for the machine that Heddle runs on.
pub const HOST_TARGET: &str = "x86_64";

/// Each history that saved IR may have needs a pipeline of its own.
const MOST_WARM_PIPELINES: usize = 8;

/// Compiles modules. Keep one for many modules: all but the first then start warm.
pub struct Compiler {
    options: Options,
    plugins: Plugins,
    /// One for each of the latest pipelines.
    drivers: Vec<Driver>,
    messages: Vec<String>,
    statistics: Statistics,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new(Options::default())
    }
}

impl Compiler {
    /// A compiler with the built-in passes and back ends. Wrong options are reported when it compiles.
    pub fn new(options: Options) -> Self {
        Self::with_plugins(options, Plugins::built_in())
    }

    pub(crate) fn with_plugins(options: Options, plugins: Plugins) -> Self {
        heddle_ir::host::connect();
        let (drivers, messages, statistics) = Default::default();
        Self { options, plugins, drivers, messages, statistics }
    }

    /// The plugins, to add to. Every pipeline is then resolved afresh.
    fn plugins_mut(&mut self) -> &mut Plugins {
        self.drivers.clear();
        &mut self.plugins
    }

    /// Loads a plugin, whose passes join the pipeline where they declare. Loading a file again after it has been
    /// rebuilt replaces its passes.
    ///
    /// # Safety
    /// A plugin is native code, and can do anything.
    #[allow(unsafe_code)]
    pub unsafe fn load_plugin(&mut self, path: impl AsRef<Path>) -> Result {
        let path = path.as_ref();
        // SAFETY: the caller's promise.
        unsafe { self.plugins_mut().load(path) }.map_err(|cause| Error::file("load the plugin", path, cause))
    }

    /// Adds passes that are part of this program, as if a plugin had declared them.
    pub fn add_passes(&mut self, passes: impl IntoIterator<Item = Pass>) -> Result {
        self.plugins_mut()
            .add(Plugin::Program, || passes)
            .map_err(|cause| Error::new(format_args!("cannot add the passes: {cause}")))
    }

    /// Compiles for a target: `x86_64` gives an ELF object, `llvm` optimised LLVM IR text, and a plugin's what it says.
    pub fn compile(&mut self, module: Module, target: &str) -> Result<Vec<u8>> {
        self.run(module, Goal::of(target), false, |driver, unit, symbols| match driver.pipeline.target() {
            None => Ok(write_llvm(unit, symbols)),
            Some(target) if driver.pipeline.pass(target).kind == PassKind::TextTarget => Ok(join_text(unit, symbols)),
            Some(_) => {
                with_program(unit, symbols, |program| heddle_link::object(program, &driver.pipeline.options.link()))
            }
        })
    }

    /// Runs every stage before code generation, and gives the module as saved IR, which [`Module::open`] takes.
    ///
    /// Compiling that resumes after those stages. With [`Options::passes`] set, it has passed no stage.
    pub fn save(&mut self, module: Module) -> Result<Vec<u8>> {
        self.run(module, Goal::Saved, false, |driver, unit, symbols| store::save(unit, symbols, &driver.pipeline.after))
    }

    /// Compiles into this process's memory. What the module only declares comes from `imports` or from the process.
    pub fn jit(&mut self, module: Module, imports: &Imports) -> Result<Jit> {
        if !cfg!(target_arch = "x86_64") {
            return Err(Error::new("code can only be run on an x86-64 machine"));
        }
        self.run(module, Goal::Target(HOST_TARGET.to_owned()), true, |driver, unit, symbols| {
            let options = &driver.pipeline.options.link();
            Ok(Jit(with_program(unit, symbols, |program| Image::new(program, &imports.0, options))?))
        })
    }

    /// The warnings and notes of the last compilation, laid out for a terminal.
    pub fn messages(&self) -> &[String] {
        &self.messages
    }

    /// Those of the last compilation, if [`Options::statistics`] is set.
    pub(crate) fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    /// The page of `heddle explain`.
    pub(crate) fn explain(&mut self, module: Module, function: &str, target: &str) -> Result<String> {
        let mut options = Options { function: Some(function.to_owned()), explains: true, ..self.options.clone() };
        options.print.extend(
            explain::USUAL_ANALYSES.into_iter().filter(|name| self.plugins.find(name).is_some()).map(String::from),
        );
        let mut explainer = Self::with_plugins(options, self.plugins.clone());
        let page = explainer.run(module, Goal::of(target), false, |_, unit, _| {
            Ok(explain::page(unit, unit.explained.expect("the function has been found")))
        });
        (self.messages, self.statistics) = (explainer.messages, explainer.statistics);
        page
    }

    /// The pipeline for a target, as `heddle passes` shows it.
    pub(crate) fn pipeline(&self, target: &str) -> Result<Pipeline> {
        Pipeline::resolve(&self.plugins, &self.options, Goal::of(target), &History::default())
    }

    /// Takes a module through the pipeline for a goal, and has `finish` make the output.
    pub(crate) fn run<T>(
        &mut self,
        module: Module,
        goal: Goal,
        is_for_memory: bool,
        finish: impl FnOnce(&mut Driver, &Unit<'_>, &[Symbol]) -> Result<T>,
    ) -> Result<T> {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.run_unguarded(module, goal, is_for_memory, finish)));
        outcome.unwrap_or_else(|panic| {
            // A worker may have been left in the middle of a function.
            self.drivers.clear();
            Err(Error::new(internal_error(panic_message(&*panic))))
        })
    }

    fn run_unguarded<T>(
        &mut self,
        module: Module,
        goal: Goal,
        is_for_memory: bool,
        finish: impl FnOnce(&mut Driver, &Unit<'_>, &[Symbol]) -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        (self.messages, self.statistics) = Default::default();
        let Module { name, contents } = module;
        let storage = if let Contents::Text(bytes) = &contents { Some(bytes.clone()) } else { None };
        let text: &[u8] = storage.as_ref().map_or(&[], |bytes| bytes);
        let fail = |diagnostic: Diagnostic| Error::rendered(diagnostic.render(&name, text));

        let _zone = trace::zone("module", &name);
        let reading = trace::zone("read module", "");
        let mut unit = open(contents, text, &self.options).map_err(fail)?;
        drop(reading);
        if is_for_memory {
            Image::adapt(&mut unit.module);
        }
        self.record("[read module]", start);
        let driver = self.driver(goal, &unit.history)?;
        self.messages.clone_from(&self.drivers[driver].pipeline.warnings);
        check_triple(&self.drivers[driver].pipeline, &unit).map_err(fail)?;
        let symbols = self.drivers[driver].run(&mut unit);
        self.messages.extend(unit.diagnostics.iter().map(|diagnostic| diagnostic.render(&name, text)));
        self.drivers[driver].take_statistics().for_each(|statistics| self.statistics.merge(statistics));

        let (output_start, _zone) = (Instant::now(), trace::zone("output", ""));
        let output = finish(&mut self.drivers[driver], &unit, &symbols.map_err(fail)?);
        self.record("[output]", output_start);
        if self.options.leaks {
            std::mem::forget((unit, storage.clone()));
        }
        self.statistics.wall_time = start.elapsed();
        output
    }

    fn record(&mut self, job: &str, start: Instant) {
        if self.options.statistics {
            self.statistics.record(job, start, 0, 0);
        }
    }

    fn driver(&mut self, goal: Goal, history: &History) -> Result<usize> {
        let suits = |driver: &Driver| driver.pipeline.goal == goal && driver.pipeline.before == *history;
        if let Some(known) = self.drivers.iter().position(suits) {
            return Ok(known);
        }
        if self.drivers.len() == MOST_WARM_PIPELINES {
            self.drivers.remove(0);
        }
        self.drivers.push(Driver::new(Pipeline::resolve(&self.plugins, &self.options, goal, history)?));
        Ok(self.drivers.len() - 1)
    }
}

fn open<'t>(contents: Contents, text: &'t [u8], options: &Options) -> std::result::Result<Unit<'t>, Diagnostic> {
    match contents {
        Contents::Saved(bytes) => {
            let only_converts = options.passes.as_ref().is_some_and(Vec::is_empty);
            Ok(store::open(bytes, options.function.as_deref().filter(|_| only_converts))?)
        }
        Contents::Text(_) => {
            let (reader, module) = heddle_llvm::Reader::new(text)?;
            Ok(Unit::new(module, Source::Text(Box::new(reader)), History::default()))
        }
        Contents::Built(module, archives) => {
            let mut unit = Unit::new(*module, Source::Built, History::default());
            unit.forms = archives.into_iter().map(|archive| archive.map_or(Form::Unread, Form::Archived)).collect();
            Ok(unit)
        }
    }
}

fn check_triple(pipeline: &Pipeline, unit: &Unit<'_>) -> std::result::Result<(), Diagnostic> {
    let (Some(target), triple) = (pipeline.target().map(|target| pipeline.pass(target)), &unit.module.triple) else {
        return Ok(());
    };
    let takes = |pass: &crate::plugins::Pass| pass.triples.iter().any(|prefix| triple.starts_with(prefix));
    if triple.is_empty() || target.triples.is_empty() || takes(target) {
        return Ok(());
    }
    let remedy = match pipeline.plugins.passes.iter().find(|pass| pass.is_target() && takes(pass)) {
        Some(other) => format!("use --target {}", other.name),
        None => format!("have the front end compile for {}", target.triples.join(" or ")),
    };
    Err(Diagnostic::new(format!("the target `{}` does not take the triple `{triple}`; {remedy}", target.name)))
}

pub(crate) fn with_program<T>(
    unit: &Unit<'_>,
    symbols: &[Symbol],
    link: impl FnOnce(&Program<'_>) -> std::result::Result<T, heddle_link::Error>,
) -> Result<T> {
    let code =
        |symbol: Symbol| if let Form::Code(code) = unit.forms.get(symbol.index())? { Some(&**code) } else { None };
    link(&Program { module: &unit.module, symbols, code: &code }).map_err(Error::new)
}

fn write_llvm(unit: &Unit<'_>, symbols: &[Symbol]) -> Vec<u8> {
    let text =
        |symbol: Symbol| if let Form::Llvm(text) = unit.forms.get(symbol.index())? { Some(&**text) } else { None };
    heddle_llvm::write_module(&unit.module, symbols, &text).into_bytes()
}

pub(crate) fn join_text(unit: &Unit<'_>, symbols: &[Symbol]) -> Vec<u8> {
    let text = |symbol: &Symbol| if let Form::Text(text) = &unit.forms[symbol.index()] { text.as_str() } else { "" };
    let [prologue, epilogue] = &unit.frame;
    [prologue, &symbols.iter().map(text).collect(), epilogue].map(String::as_bytes).concat()
}
