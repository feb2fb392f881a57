//! Takes a module through the phases of a pipeline, on as many threads as there are workers.

mod bar;
mod environment;
mod job;
mod module_pass;
mod queue;
mod reuse;
mod schedule;
mod snapshot;
mod unit;
mod worker;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use bar::Bar;
use environment::Shared;
use heddle_ir::{Body, Diagnostic, Severity};
use heddle_plugin::{Attributes, Symbol, panic_message};
use queue::{Queue, Tasks};
pub use snapshot::Snapshot;
pub use unit::{Effects, Form, Outcome, Product, Source, Summary, Unit};
use worker::{Task, Worker};

use crate::Statistics;
use crate::cache::{Cache, Identities};
use crate::pipeline::{Goal, Phase, Pipeline};
use crate::trace::{self, Plot};

/// A thread costs about as much to start as this much [weight](Unit::weight) does to compile.
const LEAST_WEIGHT_PER_THREAD: u64 = 64;
const WORKER_STACK_BYTES: usize = 8 << 20;

/// A pipeline with the workers that run it, which stay warm from one module to the next.
pub struct Driver {
    pub pipeline: Pipeline,
    workers: Vec<Worker>,
}

/// What one compilation carries from phase to phase.
#[derive(Default)]
struct Progress {
    summaries: Vec<OnceLock<Summary>>,
    optional_runs: AtomicU64,
    cache: Option<Cache>,
    bar: Option<Bar>,
}

impl Driver {
    pub fn new(pipeline: Pipeline) -> Self {
        Self { pipeline, workers: Vec::new() }
    }

    /// Runs every phase. Returns the symbols that the output needs, in order.
    pub fn run(&mut self, unit: &mut Unit<'_>) -> Result<Vec<Symbol>, Diagnostic> {
        let only = self.only_function(unit)?;
        unit.describer = self.pipeline.describer(&unit.module.triple);
        let is_for_back_end = self.pipeline.target().is_some();
        let spared = self.spared(unit);
        let needed = |unit: &Unit<'_>| match only {
            Some(function) => vec![function],
            None => unit.reachable(&[&unit.roots(), &spared[..]].concat(), is_for_back_end),
        };
        let options = &self.pipeline.options;
        unit.explained = only.filter(|_| options.explains);
        let bar = (options.progress && !options.is_watched()).then(Bar::new);
        let mut progress = Progress { cache: Cache::new(&self.pipeline, unit), bar, ..Progress::default() };
        // What is needed, if the latest phase has found that out.
        let mut settled = None;
        for phase in self.pipeline.phases.clone() {
            settled = None;
            match phase {
                Phase::BottomUp(steps) => {
                    let candidates = match only {
                        Some(function) if steps.is_empty() => vec![function],
                        Some(function) => unit.reachable(&[function], false),
                        None => unit.order.clone(),
                    };
                    progress.summaries = vec![OnceLock::new(); unit.order.len()];
                    let tasks = Tasks::bottom_up(unit, &unfinished(unit, &candidates));
                    self.run_phase(unit, &tasks, steps, &mut progress, false)?;
                    unit.check(&[])?;
                }
                Phase::Late(steps) => {
                    progress.summaries.iter_mut().filter_map(OnceLock::get_mut).for_each(|summary| summary.body = None);
                    // A late pass may call a function that nothing needed before, such as the module's own `memcpy`.
                    let mut is_done = Vec::new();
                    settled = loop {
                        is_done.resize(unit.order.len(), false);
                        let symbols = needed(unit);
                        let mut functions = unfinished(unit, &symbols);
                        functions.retain(|function| !std::mem::replace(&mut is_done[function.index()], true));
                        if functions.is_empty() {
                            break Some(symbols);
                        }
                        self.run_phase(unit, &Tasks::independent(unit, functions), steps.clone(), &mut progress, true)?;
                    };
                }
                Phase::Module(step) => {
                    let is_late = self.pipeline.steps[step].is_late();
                    let symbols = if is_late { needed(unit) } else { unit.order.clone() };
                    unit.check(&symbols)?;
                    self.run_module_pass(unit, step, &symbols, &mut progress)?;
                }
            }
        }
        unit.diagnostics.extend(progress.cache.and_then(Cache::finish));
        if self.pipeline.options.bisect.is_some() {
            eprintln!("bisect: there are {} runs of optional passes", progress.optional_runs.load(Ordering::Relaxed));
        }
        let needed = settled.unwrap_or_else(|| needed(unit));
        unit.check(&needed)?;
        self.write_frame(unit, &needed)?;
        if let Some(last) = unit.diagnostics.iter().rposition(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(unit.diagnostics.remove(last));
        }
        Ok(only.map_or(needed, |function| unit.isolate(function)))
    }

    /// What the workers have measured since this was last called.
    pub fn take_statistics(&mut self) -> impl Iterator<Item = Statistics> {
        self.workers.iter_mut().filter_map(|worker| worker.statistics.as_mut().map(std::mem::take))
    }

    fn only_function(&self, unit: &Unit<'_>) -> Result<Option<Symbol>, Diagnostic> {
        let Some(name) = &self.pipeline.options.function else { return Ok(None) };
        let find = |name: &str| unit.module.find(name.as_bytes()).filter(|&symbol| unit.module[symbol].has_body());
        let found = find(name).or_else(|| find(name.strip_prefix('@')?));
        found.map(Some).ok_or_else(|| Diagnostic::new(format!("no function named `{name}` is defined")))
    }

    /// What was unused from the start is dropped only when optimising. What passes make unused always is.
    fn spared(&self, unit: &Unit<'_>) -> Vec<Symbol> {
        if self.pipeline.optimizes() {
            return Vec::new();
        }
        let mut is_used = vec![false; unit.order.len()];
        unit.reachable(&unit.roots(), false).iter().for_each(|symbol| is_used[symbol.index()] = true);
        let is_spared = |&symbol: &Symbol| {
            !is_used[symbol.index()]
                && (self.pipeline.target().is_none()
                    || unit.module[symbol].info.is_defined() && !must_inline(unit, symbol))
        };
        unit.order.iter().copied().filter(is_spared).collect()
    }

    fn run_phase(
        &mut self,
        unit: &mut Unit<'_>,
        tasks: &Tasks,
        steps: Range<usize>,
        progress: &mut Progress,
        is_late: bool,
    ) -> Result<(), Diagnostic> {
        let pipeline = &self.pipeline;
        let gate = (steps.start == 0 && !is_late).then(|| pipeline.gate()).flatten();
        gate.iter().try_for_each(|gate| gate.check_module(&unit.module))?;
        let weight: u64 = tasks.functions.iter().map(|&function| unit.weight(function)).sum();
        let useful_threads = tasks.functions.len().min((weight / LEAST_WEIGHT_PER_THREAD) as usize);
        let threads = if useful_threads <= 1 { 1 } else { pipeline.options.thread_count().min(useful_threads) };
        while self.workers.len() < threads {
            self.workers.push(Worker::new(pipeline));
        }

        let label = if is_late { "generating code" } else { "optimising" };
        let _zone = trace::zone("phase", label);
        progress.bar.iter_mut().for_each(|bar| bar.begin(label, weight));
        let mentions = unit.mentions();
        let text = match &unit.source {
            Source::Text(reader) if steps.start == 0 && !is_late => Some(reader.text()),
            _ => None,
        };
        let late_summaries = if is_late { &progress.summaries[..] } else { &[] };
        let cache = progress
            .cache
            .as_ref()
            .map(|cache| cache.begin_phase(steps.start, text, Identities::new(unit, late_summaries)));
        let summaries = &progress.summaries;
        let shared = Shared {
            pipeline,
            unit,
            summaries,
            mentions: &mentions,
            is_late,
            cache: cache.as_ref(),
            gate: gate.as_ref(),
        };
        let process = |worker: &mut Worker, rank: usize| {
            let function = tasks.functions[rank];
            let end = if !is_late && goes_straight_on(shared, function) { pipeline.steps.len() } else { steps.end };
            let (callees, optional_runs) = (&tasks.callees[rank], &progress.optional_runs);
            let product = worker.process(shared, &Task { function, steps: steps.start..end, callees, optional_runs });
            progress.bar.iter().for_each(|bar| bar.advance(shared.unit.weight(function)));
            (function, product)
        };
        let finished: Vec<(Symbol, Product)> = if threads == 1 {
            let ranks =
                (0..tasks.functions.len()).inspect(|rank| trace::plot(Plot::Queue, tasks.functions.len() - rank - 1));
            ranks.map(|rank| process(&mut self.workers[0], rank)).collect()
        } else {
            in_parallel(&mut self.workers[..threads], &Queue::new(unit, tasks), process)
        };
        if let (Some(whole), Some(phase)) = (&mut progress.cache, cache) {
            whole.end_phase(&unit.module, phase, finished.iter().map(|(_, product)| product));
        }
        let mut outcomes = vec![None; unit.order.len()];
        finished.into_iter().for_each(|(function, product)| outcomes[function.index()] = Some(product.outcome));
        unit.absorb(outcomes);
        Ok(())
    }
}

fn unfinished(unit: &Unit<'_>, symbols: &[Symbol]) -> Vec<Symbol> {
    let is_unfinished = |&symbol: &Symbol| {
        unit.module[symbol].has_body() && matches!(unit.forms[symbol.index()], Form::Unread | Form::Archived(_))
    };
    symbols.iter().copied().filter(is_unfinished).collect()
}

fn must_inline(unit: &Unit<'_>, symbol: Symbol) -> bool {
    let data = &unit.module[symbol];
    data.has_body() && data.info.signature.attributes().contains(Attributes::ALWAYS_INLINE)
}

/// Whether a function skips its rest between the two phases, because no caller will inline it or make it unused.
fn goes_straight_on(shared: Shared<'_>, function: Symbol) -> bool {
    let Shared { pipeline, unit, .. } = shared;
    let [Phase::BottomUp(early), Phase::Late(_)] = &pipeline.phases[..] else { return false };
    let is_unoptimized = pipeline.options.passes.is_none() && pipeline.options.level == 0;
    let is_ours = pipeline.options.function.is_none() || early.is_empty();
    pipeline.goal != Goal::Saved && is_ours && (early.is_empty() || is_unoptimized && !must_inline(unit, function))
}

/// The calling thread is the first worker.
fn in_parallel<T: Send>(
    workers: &mut [Worker],
    queue: &Queue<'_>,
    process: impl Fn(&mut Worker, usize) -> T + Sync,
) -> Vec<T> {
    let drain = |worker: &mut Worker| {
        let (mut results, mut rank) = (Vec::new(), None);
        while let Some(next) = queue.next(rank) {
            results.push(process(worker, next));
            rank = Some(next);
        }
        results
    };
    let (own, others) = workers.split_first_mut().expect("there is a worker");
    std::thread::scope(|scope| {
        let spawn = |(index, worker)| {
            let thread =
                std::thread::Builder::new().name(format!("heddle worker {index}")).stack_size(WORKER_STACK_BYTES);
            // If the system has no more threads, those that there are do the work.
            thread.spawn_scoped(scope, || drain(worker)).ok()
        };
        let threads: Vec<_> = (1..).zip(others).filter_map(spawn).collect();
        let mut results = drain(own);
        let _zone = queue.waiting_for_the_end();
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    })
}

/// Turns a panic in the host into an error.
fn contain_panics<T>(body: &mut Body, work: impl FnOnce(&mut Body) -> Result<T, Diagnostic>) -> Result<T, Diagnostic> {
    let outcome = catch_unwind(AssertUnwindSafe(|| work(body)));
    outcome.unwrap_or_else(|panic| Err(Diagnostic::new(internal_error(panic_message(&*panic)))))
}

pub fn internal_error(message: &str) -> String {
    format!("internal error: {message}\nThis is a bug in Heddle. `heddle reduce` can shrink the input for a report.")
}
