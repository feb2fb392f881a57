//! The compiler as its users see it.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use heddle_ir::Diagnostic;
use heddle_ir::records::{Cover, Lease};
use heddle_link::{Image, Machine, Program, Runnable};
use heddle_plugin::abi::PassKind;
use heddle_plugin::{Pass, Symbol};

use crate::artifact::Artifact;
use crate::driver::Driver;
use crate::error::contain_panics;
use crate::host_features::host_features;
use crate::input::Contents;
use crate::merge::{Link, Part};
use crate::pipeline::{Goal, Pipeline};
use crate::plugins::{Plugin, Plugins};
use crate::source::{BuiltBodies, History, Origin};
use crate::store::fat::{self, Notes};
use crate::unit::Unit;
use crate::{Error, HOST_TARGET, Imports, Jit, Module, Options, Result, Statistics, explain, store, trace};

/// Each history that saved IR may have needs a pipeline of its own.
const MOST_WARM_PIPELINES: usize = 8;

/// Compiles modules. Keep one for many modules: all but the first then start warm.
pub struct Compiler {
    options: Options,
    plugins: Plugins,
    /// One for each of the latest pipelines.
    drivers: Vec<Driver>,
    /// These three are of the last compilation. Each message shows one diagnostic.
    diagnostics: Vec<Diagnostic>,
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
        let (drivers, diagnostics, messages, statistics) = Default::default();
        Self { options, plugins, drivers, diagnostics, messages, statistics }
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
            .map_err(|cause| Error::request(format_args!("cannot add the passes: {cause}")))
    }

    /// Compiles for a target: `x86_64` gives an ELF object, `llvm` optimised LLVM IR text, and a plugin's what it says.
    ///
    /// An empty name stands for the target that takes the module's triple, or [`HOST_TARGET`] if it has none.
    pub fn compile(&mut self, module: Module, target: &str) -> Result<Vec<u8>> {
        self.compile_split(module, target).map(|files| files.0)
    }

    /// The same, with the file of debug information if the options ask for that.
    pub(crate) fn compile_split(&mut self, module: Module, target: &str) -> Result<(Vec<u8>, Option<Vec<u8>>)> {
        self.run(module, Goal::of(target), false, |driver, unit, symbols| match driver.pipeline.target_kind() {
            None => Ok((write_llvm(unit, symbols), None)),
            Some(PassKind::TextTarget) => Ok((join_text(unit, symbols), None)),
            Some(_) => {
                let (machine, options) = (&machine(&driver.pipeline), &driver.pipeline.options.link());
                let (object, split) = with_program(unit, symbols, |program| {
                    heddle_link::object_and_debug_file(program, machine, options)
                })?;
                match &unit.saved_for_link {
                    Some(saved) => Ok((with_ir(object, saved, unit, &driver.pipeline)?, split)),
                    None => Ok((object, split)),
                }
            }
        })
    }

    /// Runs every stage before code generation, and gives the module as saved IR, which [`Module::open`] takes.
    ///
    /// Compiling that resumes after those stages. With [`Options::passes`] set, it has passed no stage.
    pub fn save(&mut self, module: Module) -> Result<Vec<u8>> {
        self.run(module, Goal::Saved, false, |driver, unit, symbols| {
            store::save(unit, symbols, &driver.pipeline.after, true).map_err(Error::diagnosed)
        })
    }

    /// A module as it is, in the form that can be merged with others.
    pub(crate) fn convert(&self, module: Module) -> Result<Part> {
        let name = module.name.clone();
        let bytes = match module.contents {
            Contents::Saved(bytes) => bytes,
            _ => {
                let Options { threads, verify_each, .. } = self.options;
                let options = Options { passes: Some(Vec::new()), threads, verify_each, ..Options::default() };
                Arc::new(Self::with_plugins(options, self.plugins.clone()).save(module)?)
            }
        };
        let part = store::open(bytes, None).and_then(|saved| Part::scanned(name.clone(), saved));
        part.map_err(|damage| Error::in_module(damage.into(), &name, b""))
    }

    /// Compiles into this process's memory. What the module only declares comes from `imports` or from the process.
    pub fn jit(&mut self, module: Module, imports: &Imports) -> Result<Jit> {
        self.run(module, Goal::Target(HOST_TARGET.to_owned()), true, |driver, unit, symbols| {
            let options = &driver.pipeline.options.link();
            Ok(Jit(with_program(unit, symbols, |program| Image::new(program, &imports.0, options))?))
        })
    }

    /// Compiles a whole program for `heddle run`.
    pub(crate) fn runnable(&mut self, module: Module, libraries: &[String]) -> Result<Runnable> {
        self.run(module, Goal::Target(HOST_TARGET.to_owned()), true, |driver, unit, symbols| {
            with_program(unit, symbols, |program| Runnable::new(program, libraries, &driver.pipeline.options.link()))
        })
    }

    /// The warnings, notes and remarks of the last compilation, laid out for a terminal.
    pub fn messages(&self) -> &[String] {
        &self.messages
    }

    /// What those messages say, one for one.
    pub(crate) fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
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
        let page = explainer.run(module, Goal::of(target), false, |driver, unit, _| {
            Ok(explain::page(unit, unit.explained.expect("the function has been found"), &machine(&driver.pipeline)))
        });
        Self { diagnostics: self.diagnostics, messages: self.messages, statistics: self.statistics, .. } = explainer;
        page
    }

    /// The pipeline for a target, as `heddle passes` shows it.
    pub(crate) fn pipeline(&self, target: &str, origin: Origin) -> Result<Pipeline> {
        let goal = self.goal_for(Goal::of(target), "").map_err(Error::diagnosed)?;
        Pipeline::resolve(&self.plugins, &self.options, goal, &History { origin, ..History::default() })
    }

    pub(crate) fn into_plugins(self) -> Plugins {
        self.plugins
    }

    /// Takes a module through the pipeline for a goal, and has `finish` make the output.
    pub(crate) fn run<T>(
        &mut self,
        module: Module,
        goal: Goal,
        is_for_memory: bool,
        finish: impl FnOnce(&mut Driver, &Unit<'_>, &[Symbol]) -> Result<T>,
    ) -> Result<T> {
        // Another's pass may remember any type or signature that it sees.
        let (lease, is_private) = (Lease::take(), self.plugins.plugins.iter().all(Plugin::is_first_party));
        let run = || contain_panics(|| Ok(self.run_unguarded(module, goal, is_for_memory, lease.number(), finish)));
        if is_private { lease.cover(run) } else { Cover::NONE.extend_to(run) }.unwrap_or_else(|panic| {
            // A worker may have been left in the middle of a function.
            self.drivers.clear();
            Err(Error::diagnosed(panic))
        })
    }

    fn run_unguarded<T>(
        &mut self,
        module: Module,
        goal: Goal,
        is_for_memory: bool,
        number: u64,
        finish: impl FnOnce(&mut Driver, &Unit<'_>, &[Symbol]) -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        (self.diagnostics, self.messages, self.statistics) = Default::default();
        let Module { name, contents } = module;
        let storage = if let Contents::Llvm(bytes) = &contents { Some(bytes.clone()) } else { None };
        let llvm: &[u8] = storage.as_ref().map_or(&[], |bytes| bytes);
        // Bitcode has no lines to show.
        let text = if heddle_llvm::is_bitcode(llvm) { &[] } else { llvm };
        let fail = |diagnostic| Error::in_module(diagnostic, &name, text);

        let _zone = trace::zone("module", &name);
        let is_built = contents.is_built();
        let contents = match contents {
            Contents::Several(modules) => {
                let parts = modules.into_iter().map(|module| self.convert(module)).collect::<Result<_>>()?;
                Contents::Linked(Box::new(Link::of_files(parts).map_err(Error::diagnosed)?))
            }
            contents => contents,
        };
        let mut unit = open(contents, llvm, &self.options, &self.plugins).map_err(fail)?;
        unit.module_mut().compilation = number;
        if is_for_memory {
            Image::adapt(unit.module_mut());
        }
        self.record("[read module]", start);

        let goal = self.goal_for(goal, &unit.module.triple).map_err(fail)?;
        if is_built && goal == Goal::of(HOST_TARGET) {
            unit.module_mut().flags.extend(host_features());
        }
        let driver = self.driver(goal, &unit.history)?;
        unit.module_mut().lasting.clone_from(&self.drivers[driver].pipeline.after.lasting);
        let symbols = self.drivers[driver].run(&mut unit, &mut self.statistics);
        self.diagnostics = std::mem::take(&mut unit.diagnostics);
        let mut renderer = heddle_ir::Renderer::new(&name, text);
        self.messages = self.diagnostics.iter().map(|diagnostic| renderer.render(diagnostic)).collect();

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
            self.statistics.record(job, start.elapsed(), 0, 0);
        }
    }

    /// Has the module's triple choose the target, or checks that the chosen one takes it.
    fn goal_for(&self, goal: Goal, triple: &str) -> std::result::Result<Goal, Diagnostic> {
        let plugins = &self.plugins;
        let taker = || plugins.target_for(triple).map(|target| plugins.spell(plugins.passes[target].full_name(None)));
        match &goal {
            Goal::TripleTarget if triple.is_empty() => Ok(Goal::of(HOST_TARGET)),
            Goal::TripleTarget => taker().map(Goal::Target).ok_or_else(|| {
                let remedy = format!("have the front end compile for {HOST_TARGET}, or load a target with --plugin");
                Diagnostic::new(format!("no target takes the triple `{}`; {remedy}", triple.escape_debug()))
            }),
            Goal::Target(name) if !triple.is_empty() => {
                let target = plugins.find(name).map(|target| &plugins.passes[target]);
                let Some(target) = target.filter(|it| !it.triples.is_empty() && !it.takes_triple(triple)) else {
                    return Ok(goal);
                };
                let remedy = match taker() {
                    Some(other) => format!("use --target {other}"),
                    None => format!("have the front end compile for {}", target.triples.join(" or ")),
                };
                let triple = triple.escape_debug();
                Err(Diagnostic::new(format!("the target `{name}` does not take the triple `{triple}`; {remedy}")))
            }
            _ => Ok(goal),
        }
    }

    /// The index of a warm driver for the goal, or of a new one.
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

fn open<'t>(
    contents: Contents,
    llvm: &'t [u8],
    options: &Options,
    plugins: &Plugins,
) -> std::result::Result<Unit<'t>, Diagnostic> {
    let _zone = trace::zone("read module", "");
    match contents {
        Contents::Saved(bytes) => {
            let only_converts = options.passes.as_ref().is_some_and(Vec::is_empty);
            Ok(store::open(bytes, options.function.as_deref().filter(|_| only_converts))?.into())
        }
        Contents::Llvm(_) => {
            let mut module = heddle_ir::Module::new();
            module.lasting = plugins.lasting();
            let (reader, module) = heddle_llvm::Reader::read_into(llvm, module)?;
            Ok(Unit::new(module, reader, History::default()))
        }
        Contents::Built(module, archives) => Ok(Unit::new(*module, BuiltBodies(archives), History::default())),
        Contents::Linked(link) => link.merge(),
        Contents::Several(_) => unreachable!("they have been converted"),
    }
}

/// Has an object carry the IR that it was made of, and what a link must know of how it was made.
fn with_ir(object: Vec<u8>, saved: &[u8], unit: &Unit<'_>, pipeline: &Pipeline) -> Result<Vec<u8>> {
    let mut notes = Notes::new(&pipeline.options, pipeline.owed_to_the_link());
    if let Some(fragment) = &unit.fragment {
        let part = store::open(Arc::new(saved.to_vec()), None).and_then(|saved| Part::scanned(String::new(), saved));
        match part.map_err(|damage| Error::diagnosed(damage.into()))?.named_by_assembly(fragment) {
            Some(names) => notes.kept = names,
            None => return fat::attach(object, notes, None).map_err(Error::input),
        }
    }
    fat::attach(object, notes, Some(saved)).map_err(Error::input)
}

fn machine(pipeline: &Pipeline) -> Machine {
    Machine::described(pipeline.target.map_or(&[], |target| &pipeline.pass(target).machine))
}

pub(crate) fn with_program<T>(
    unit: &Unit<'_>,
    symbols: &[Symbol],
    link: impl FnOnce(&Program<'_>) -> std::result::Result<T, heddle_link::Error>,
) -> Result<T> {
    let code = |symbol: Symbol| {
        if let Artifact::Code(code) = unit.artifacts.get(symbol.index())? { Some(&**code) } else { None }
    };
    link(&Program { module: &unit.module, symbols, code: &code, assembly: unit.fragment.as_deref() })
        .map_err(|error| Error::diagnosed(Diagnostic::new(error.to_string())))
}

fn write_llvm(unit: &Unit<'_>, symbols: &[Symbol]) -> Vec<u8> {
    let text = |symbol: Symbol| {
        if let Artifact::Llvm(text) = unit.artifacts.get(symbol.index())? { Some(&**text) } else { None }
    };
    heddle_llvm::write_module(&unit.module, symbols, &text).into_bytes()
}

pub(crate) fn join_text(unit: &Unit<'_>, symbols: &[Symbol]) -> Vec<u8> {
    let text =
        |symbol: &Symbol| if let Artifact::Text(text) = &unit.artifacts[symbol.index()] { text.as_str() } else { "" };
    let [prologue, epilogue] = &unit.frame;
    [prologue, &symbols.iter().map(text).collect(), epilogue].map(String::as_bytes).concat()
}

#[cfg(all(test, feature = "builtin"))]
#[allow(unsafe_code)]
mod tests {
    use std::fs;
    use std::path::{Path, PathBuf};

    use crate::plugins::Plugins;
    use crate::{Compiler, HOST_TARGET, Module, Options};

    fn case(name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(name)
    }

    /// Cargo puts the libraries of this package's dev-dependencies there.
    fn beside_the_test(library: &str) -> PathBuf {
        std::env::current_exe().unwrap().with_file_name(library)
    }

    #[test]
    fn a_host_with_nothing_built_in_writes_the_same_bytes() {
        for level in 0..=2 {
            let options = Options { level, ..Options::default() };
            let (mut usual, mut bare) =
                (Compiler::new(options.clone()), Compiler::with_plugins(options, Plugins::default()));
            assert!(bare.compile(Module::open(case("squares.ll")).unwrap(), HOST_TARGET).is_err());
            for shim in ["libheddle_x86_64_shim.so", "libheddle_passes_shim.so"] {
                // SAFETY: these are Heddle's own.
                unsafe { bare.load_plugin(beside_the_test(shim)) }.unwrap();
            }
            for target in ["avx2", "ptx"] {
                // SAFETY: as above.
                unsafe { bare.load_plugin(beside_the_test(&format!("libheddle_{target}_shim.so"))) }.unwrap();
                let compile = |compiler: &mut Compiler| {
                    compiler.compile(Module::open(case("kernels/groups.ll")).unwrap(), target).unwrap()
                };
                assert!(compile(&mut usual) == compile(&mut bare), "{target} at -O{level}");
            }
            for entry in fs::read_dir(case("passes")).unwrap() {
                let path = entry.unwrap().path();
                let compile =
                    |compiler: &mut Compiler| compiler.compile(Module::open(&path).unwrap(), HOST_TARGET).unwrap();
                assert!(compile(&mut usual) == compile(&mut bare), "{} at -O{level}", path.display());
            }
        }
    }
}
