//! Takes a module through the phases of a pipeline, on as many threads as there are workers.
//!
//! To follow one function, read down: this file runs the phases, [`queue`] hands their functions to the workers,
//! [`worker`] reads each one and puts it to rest, [`schedule`] has bevy run the steps in between, [`job`] is what a
//! step does, and [`environment`] is what a pass sees of the rest.

mod environment;
mod job;
mod lasting;
mod module_pass;
#[cfg(feature = "cli")]
mod progress;
mod queue;
mod schedule;
mod snapshot;
mod survey;
mod worker;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use environment::Context;
use heddle_ir::{Diagnostic, Severity};
use heddle_plugin::{Attributes, Symbol};
#[cfg(feature = "cli")]
use progress::ProgressBar;
use queue::CallOrder;
use survey::Survey;
use worker::{Task, Worker};

use crate::artifact::Summary;
use crate::cache::Cache;
use crate::pipeline::{Goal, PhaseKind, Pipeline, Step};
use crate::source::Origin;
use crate::unit::Unit;
use crate::{Statistics, store, trace};

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// A thread costs about as much to start as this much [weight](Unit::weight) does to compile.
const LEAST_WEIGHT_PER_THREAD: u64 = 64;

/// A pipeline with the workers that run it, which stay warm from one module to the next.
pub struct Driver {
    pub pipeline: Arc<Pipeline>,
    workers: Vec<Worker>,
}

impl Driver {
    pub fn new(pipeline: Pipeline) -> Self {
        Self { pipeline: Arc::new(pipeline), workers: Vec::new() }
    }

    /// Runs every phase. Returns the symbols that the output needs, in order.
    pub fn run(&mut self, unit: &mut Unit<'_>, statistics: &mut Statistics) -> Result<Vec<Symbol>> {
        let needed = Compilation::new(self, unit, statistics).and_then(Compilation::run);
        for measured in self.workers.iter_mut().filter_map(|worker| worker.job().statistics.as_mut()) {
            statistics.merge(std::mem::take(measured));
        }
        needed
    }
}

/// What one module carries from phase to phase.
struct Compilation<'a, 't> {
    pipeline: &'a Arc<Pipeline>,
    workers: &'a mut Vec<Worker>,
    unit: &'a mut Unit<'t>,
    statistics: &'a mut Statistics,
    /// The one function that the user wants, once it exists.
    only: Option<Symbol>,
    /// The symbols that stay though nothing uses them.
    spared: Vec<Symbol>,
    /// By symbol, from the latest bottom-up phase.
    summaries: Arc<Vec<OnceLock<Summary>>>,
    /// What the late phase relies on.
    survey: Option<Survey>,
    /// How many runs of optional passes have been due, for `--bisect`.
    optional_runs: Arc<AtomicU64>,
    cache: Option<Cache>,
    #[cfg(feature = "cli")]
    progress: Option<ProgressBar>,
}

impl<'a, 't> Compilation<'a, 't> {
    fn new(driver: &'a mut Driver, unit: &'a mut Unit<'t>, statistics: &'a mut Statistics) -> Result<Self> {
        let Driver { pipeline, workers } = driver;
        let warning = |message: &String| Diagnostic { severity: Severity::Warning, ..Diagnostic::new(message.clone()) };
        unit.diagnostics.extend(pipeline.warnings.iter().map(warning));
        Ok(Self {
            only: None,
            spared: spared(pipeline, unit),
            summaries: Arc::default(),
            survey: None,
            optional_runs: Arc::default(),
            cache: Cache::new(pipeline, &unit.module),
            #[cfg(feature = "cli")]
            progress: (pipeline.options.progress && !pipeline.options.is_watched()).then(ProgressBar::new),
            pipeline,
            workers,
            unit,
            statistics,
        })
    }

    fn run(mut self) -> Result<Vec<Symbol>> {
        // What is needed, if the latest phase has found that out.
        let mut needed = None;
        for (index, phase) in self.pipeline.phases.iter().enumerate() {
            needed = None;
            self.find_wanted_function(index)?;
            if self.pipeline.steps[phase.steps.clone()].first().is_some_and(Step::is_late) {
                self.save_for_link()?;
            }
            match phase.kind {
                PhaseKind::BottomUp => self.run_bottom_up(index)?,
                PhaseKind::Late => needed = Some(self.run_late(index)?),
                PhaseKind::Module => self.run_module_pass(phase.steps.start)?,
            }
        }
        self.find_wanted_function(self.pipeline.phases.len())?;
        self.unit.diagnostics.extend(self.cache.take().and_then(Cache::finish));
        if self.pipeline.options.bisect.is_some() {
            eprintln!("bisect: there are {} runs of optional passes", self.optional_runs.load(Ordering::Relaxed));
        }
        let needed = needed.unwrap_or_else(|| self.needed());
        self.unit.check(&needed)?;
        self.write_frame(&needed)?;
        self.assemble(&needed)?;
        // The errors before the last are shown with the warnings.
        if let Some(last) = self.unit.diagnostics.iter().rposition(|found| found.severity == Severity::Error) {
            return Err(self.unit.diagnostics.remove(last));
        }
        Ok(self.only.map_or(needed, |function| self.unit.isolate(function)))
    }

    /// Before a phase. It is no error if the function is missing, as long as a module pass may still define it.
    fn find_wanted_function(&mut self, phase: usize) -> Result {
        let options = &self.pipeline.options;
        let Some(name) = options.function.as_deref().filter(|_| self.only.is_none()) else { return Ok(()) };
        let module = &self.unit.module;
        let find = |name: &str| module.find(name.as_bytes()).filter(|&symbol| module[symbol].has_body());
        self.only = find(name).or_else(|| find(name.strip_prefix('@')?));
        self.unit.explained = self.only.filter(|_| options.explains);
        if self.only.is_none() && self.pipeline.phases[phase..].iter().all(|later| later.kind != PhaseKind::Module) {
            return Err(Diagnostic::new(format!("no function named `{name}` is defined")));
        }
        Ok(())
    }

    /// Once, before the first late step. What the link will do is then still undone.
    fn save_for_link(&mut self) -> Result {
        if self.pipeline.options.saves_for_link && self.unit.saved_for_link.is_none() {
            self.unit.check(&self.needed())?;
            let symbols = self.unit.reachable(&self.unit.roots(), false);
            let saved = store::save(self.unit, &symbols, &self.pipeline.history_before_late(), false);
            self.unit.saved_for_link = Some(saved?);
        }
        Ok(())
    }

    /// Every function, after those that it calls.
    fn run_bottom_up(&mut self, phase: usize) -> Result {
        let functions = self.unit.unfinished(&match self.only {
            Some(function) if self.pipeline.phases[phase].steps.is_empty() => vec![function],
            Some(function) => self.unit.reachable(&[function], false),
            None => self.unit.live(),
        });
        self.summaries = Arc::new(vec![OnceLock::new(); self.unit.order.len()]);
        self.run_functions(phase, &CallOrder::bottom_up(self.unit, &functions))?;
        self.unit.check(&[])
    }

    /// The functions that are still needed. Returns all the symbols that are.
    fn run_late(&mut self, phase: usize) -> Result<Vec<Symbol>> {
        let summaries = Arc::get_mut(&mut self.summaries).expect("no phase is running");
        summaries.iter_mut().filter_map(OnceLock::get_mut).for_each(|summary| summary.body = None);
        // A plugin's pass might do what the survey has found that nothing does.
        let pipeline = self.pipeline;
        let mut may_survey = pipeline.optimizes()
            && self.only.is_none()
            && phase + 1 == pipeline.phases.len()
            && pipeline.passes(pipeline.phases[phase].steps.clone()).all(|pass| pipeline.pass(pass).is_first_party);
        // A late pass may call a function that nothing needed before, such as the module's own `memcpy`.
        let mut is_done = Vec::new();
        loop {
            let needed = self.needed();
            is_done.resize(self.unit.order.len(), false);
            let mut functions = self.unit.unfinished(&needed);
            functions.retain(|function| !std::mem::replace(&mut is_done[function.index()], true));
            if functions.is_empty() {
                return Ok(needed);
            }
            if std::mem::take(&mut may_survey) {
                let summaries = Arc::get_mut(&mut self.summaries).expect("no phase is running");
                self.survey = Survey::take(self.unit, &needed, summaries, pipeline);
            }
            self.run_functions(phase, &CallOrder::independent(self.unit, functions))?;
        }
    }

    /// Takes some functions through a phase, in parallel, and gives the unit what comes of them.
    fn run_functions(&mut self, phase: usize, order: &CallOrder) -> Result {
        let (pipeline, unit) = (self.pipeline, &*self.unit);
        let is_late = pipeline.phases[phase].kind == PhaseKind::Late;
        // Only the first phase reads the input.
        let gate = pipeline.gate.as_ref().filter(|_| phase == 0);
        gate.iter().try_for_each(|gate| gate.check_module(&unit.module))?;

        let weight: u64 = order.functions.iter().map(|&function| unit.weight(function)).sum();
        let useful_threads = order.functions.len().min((weight / LEAST_WEIGHT_PER_THREAD) as usize);
        let threads = if useful_threads <= 1 { 1 } else { pipeline.options.thread_count().min(useful_threads) };
        self.workers.resize_with(self.workers.len().max(threads), || Worker::new(pipeline));

        let label = if is_late { "generating code" } else { "optimising" };
        let _zone = trace::zone("phase", label);
        #[cfg(feature = "cli")]
        self.progress.iter().for_each(|bar| bar.begin(label, weight));
        let context = Arc::new(Context { is_late, mentions: unit.mentions(), ..self.context() });
        let cache = self.cache.as_ref().map(|cache| cache.begin_phase(pipeline, phase, unit, &context.summaries));
        let results = queue::run(&mut self.workers[..threads], unit, order, |worker, function, callees| {
            let end = if !is_late && goes_straight_on(pipeline, unit, function) { 2 } else { phase + 1 };
            let task = Task { context: &context, unit, gate, function, callees, phases: phase..end };
            let result = worker.process(&task, cache.as_ref());
            #[cfg(feature = "cli")]
            self.progress.iter().for_each(|bar| bar.advance(unit.weight(function)));
            (function, result)
        });
        if let Some(cache) = cache {
            cache.finish(&results, self.statistics)?;
        }
        drop(context);
        if let Some(survey) = self.survey.take().filter(|survey| survey.is_refuted_by(&results)) {
            survey.retract(self.unit, Arc::get_mut(&mut self.summaries).expect("no phase is running"));
            return self.run_functions(phase, order);
        }
        self.unit.absorb(results);
        let has_failed = |function: &&Symbol| self.unit.artifacts[function.index()].error().is_some();
        self.unit.failures.extend(order.functions.iter().filter(has_failed));
        Ok(())
    }

    /// The symbols that the output would need now, in order.
    fn needed(&self) -> Vec<Symbol> {
        match self.only {
            Some(function) => vec![function],
            None => {
                self.unit.reachable(&[&self.unit.roots(), &self.spared[..]].concat(), self.pipeline.target.is_some())
            }
        }
    }

    fn context(&self) -> Context {
        Context {
            pipeline: self.pipeline.clone(),
            module: self.unit.module.clone(),
            summaries: self.summaries.clone(),
            mentions: Vec::new(),
            efforts: self.unit.efforts.clone(),
            is_late: true,
            has_cache: self.cache.is_some(),
            describer: self.pipeline.describer(&self.unit.module.triple),
            explained: self.unit.explained,
            optional_runs: self.optional_runs.clone(),
        }
    }
}

/// What was unused from the start is dropped only when optimising or linking. What passes make unused always is.
fn spared(pipeline: &Pipeline, unit: &Unit<'_>) -> Vec<Symbol> {
    if pipeline.optimizes() || unit.history.origin == Origin::Objects {
        return Vec::new();
    }
    let mut is_used = vec![false; unit.order.len()];
    unit.reachable(&unit.roots(), false).iter().for_each(|symbol| is_used[symbol.index()] = true);
    let can_be_written =
        |symbol| pipeline.target.is_none() || unit.module[symbol].info.is_defined() && !must_inline(unit, symbol);
    unit.order.iter().copied().filter(|&symbol| !is_used[symbol.index()] && can_be_written(symbol)).collect()
}

fn must_inline(unit: &Unit<'_>, symbol: Symbol) -> bool {
    let data = &unit.module[symbol];
    data.has_body() && data.info.signature.attributes().contains(Attributes::ALWAYS_INLINE)
}

/// Whether there are just two phases, and a function skips its rest between them, because no caller will inline it or
/// make it unused.
fn goes_straight_on(pipeline: &Pipeline, unit: &Unit<'_>, function: Symbol) -> bool {
    let [first, second] = &pipeline.phases[..] else { return false };
    if second.kind != PhaseKind::Late || pipeline.goal == Goal::Saved || pipeline.options.saves_for_link {
        return false;
    }
    let options = &pipeline.options;
    let is_unoptimized = options.passes.is_none() && options.level == 0 && options.function.is_none();
    first.steps.is_empty() || is_unoptimized && !must_inline(unit, function)
}
