//! One thread's work on one function: read it, run the schedule, put it to rest, and tell its callers.

use std::ops::Range;
use std::sync::Arc;

use heddle_ir::archive::Packer;
use heddle_ir::support::{Admitted, Gate};
use heddle_ir::{Archive, Diagnostic, Severity};
use heddle_plugin::abi::PassKind;
use heddle_plugin::{Attributes, Linkage, Symbol};
use rustc_hash::FxHashSet;

use super::Result;
use super::environment::Context;
use super::job::Job;
use super::schedule::Schedules;
use crate::artifact::{Artifact, FunctionResult, Summary};
use crate::cache::{PACK_CHANGED, PhaseCache};
use crate::error::contain_panics;
use crate::pipeline::Pipeline;
use crate::trace::{self, Plot};
use crate::unit::Unit;

/// What to do with one function.
pub struct Task<'a> {
    pub context: &'a Arc<Context>,
    pub unit: &'a Unit<'a>,
    /// What the function is held to, if it comes from the input.
    pub gate: Option<&'a Gate>,
    pub function: Symbol,
    /// The functions that it has waited for.
    pub callees: &'a [Symbol],
    pub phases: Range<usize>,
}

impl Task<'_> {
    fn steps(&self) -> Range<usize> {
        let phases = &self.context.pipeline.phases;
        phases[self.phases.start].steps.start..phases[self.phases.end - 1].steps.end
    }
}

pub struct Worker {
    schedules: Schedules,
    /// `None` while the world has it.
    job: Option<Box<Job>>,
    admitted: Admitted,
    packer: Packer,
}

impl Worker {
    pub fn new(pipeline: &Pipeline) -> Self {
        let job = Some(Box::new(Job::new(pipeline)));
        Self { schedules: Schedules::new(pipeline), job, admitted: Admitted::default(), packer: Packer::default() }
    }

    pub fn job(&mut self) -> &mut Job {
        self.job.as_mut().expect("no schedule is running")
    }

    /// Compiles a function, unless the cache has it, and leaves its summary for its callers.
    pub fn process(&mut self, task: &Task<'_>, cache: Option<&PhaseCache<'_>>) -> FunctionResult {
        let (context, function) = (task.context, task.function);
        let (data, start) = (&context.module[function], self.job().start_timing());
        let _zone = trace::zone("function", &data.name);
        let mut is_hit = true;
        let mut compile = || {
            is_hit = false;
            self.compile(task)
        };
        let result = match cache {
            Some(cache) => cache.get_or_compile(function, task.callees, task.steps(), compile),
            None => compile(),
        };
        if !context.is_late && result.artifact.error().is_none() && !data.info.is_interposable() {
            let mut summary = summarize(context, function, &result);
            if let Some(cache) = cache {
                summary.digest = cache.digest_summary(&summary, &result, context.mentions[function.index()].count);
            }
            context.summaries[function.index()].get_or_init(|| summary);
        }
        if let (Some(statistics), Some(start)) = (&mut self.job().statistics, start) {
            statistics.function(&data.name).time += start.elapsed();
            if is_hit {
                result.counters.iter().for_each(|(pass, counter, amount)| statistics.pass(pass).count(counter, amount));
            }
        }
        result
    }

    fn compile(&mut self, task: &Task<'_>) -> FunctionResult {
        if let Err(error) = self.read(task.unit, task.function) {
            return Artifact::Malformed(Box::new(error)).into();
        }
        let compiled = self.run_steps(task).and_then(|()| self.finish(task));
        compiled.unwrap_or_else(|error| Artifact::Failed(Box::new(error)).into())
    }

    /// Makes the function the job's body.
    pub fn read(&mut self, unit: &Unit<'_>, function: Symbol) -> Result {
        let (job, _zone) = (self.job(), trace::zone("read", ""));
        let (start, archive) = (job.start_timing(), unit.artifacts[function.index()].archive());
        contain_panics(|| match archive {
            Some(archive) => {
                archive.read(|| job.body.load(function, archive)).ok_or_else(|| Diagnostic::new(PACK_CHANGED))
            }
            None => unit.source.read(&unit.module, function, &mut job.body, &mut job.verifier),
        })?;
        job.record(if archive.is_some() { "[load]" } else { "[read and verify]" }, start, 0);
        Ok(())
    }

    fn run_steps(&mut self, task: &Task<'_>) -> Result {
        let (context, job) = (task.context, self.job.as_mut().expect("no schedule is running"));
        if let Some(gate) = task.gate {
            gate.check_function(&context.module, &job.body, &mut self.admitted)?;
        }
        job.begin(context, task.callees)?;
        job.take_first_snapshot(context, task.steps().start)?;
        for phase in task.phases.clone() {
            self.job = self.job.take().map(|job| self.schedules.run(phase, job, context));
        }
        trace::plot(Plot::Instructions, self.job().body.instruction_count());
        self.job().failure.take().map_or(Ok(()), Err)
    }

    /// Collects what the steps have made.
    fn finish(&mut self, task: &Task<'_>) -> Result<FunctionResult> {
        let (context, pipeline) = (task.context, &task.context.pipeline);
        let target = pipeline.target.filter(|_| task.phases.end == pipeline.phases.len());
        let notes = std::mem::take(&mut self.job().notes);
        let mut result = notes.result;
        result.artifact = match (target, notes.code, notes.llvm) {
            (Some(target), ..) if pipeline.pass(target).kind == PassKind::TextTarget => Artifact::Text(notes.text),
            (Some(_), Some(code), _) => Artifact::Code(Box::new(code)),
            (Some(target), None, _) => return Err(self.job().blame(context, target, None, "emitted no code")),
            (None, _, Some(text)) => Artifact::Llvm(Box::new(text)),
            (None, _, None) => Artifact::ir(self.pack()),
        };
        let job = self.job();
        result.references = match &result.artifact {
            Artifact::Code(code) if code.code.assembly.is_empty() => code.symbols().collect(),
            Artifact::Code(code) => code.symbols().chain(job.body.mentions()).collect(),
            _ => job.body.mentions(),
        };
        if let Some(archive) = result.artifact.archive() {
            let named = archive.bindings.symbols.iter().copied();
            let within_reach = named.clone().chain(named.flat_map(|symbol| context.module[symbol].table_entries()));
            result.visible.extend(within_reach.filter(|&symbol| job.visible.contains(symbol)));
        }
        drop_repeated_remarks(&mut result.diagnostics);
        Ok(result)
    }

    /// The job's body, at rest.
    pub fn pack(&mut self) -> Archive {
        let (job, _zone) = (self.job.as_mut().expect("no schedule is running"), trace::zone("archive", ""));
        let start = job.start_timing();
        let archive = self.packer.pack(&job.body);
        job.record("[archive]", start, job.body.instruction_count());
        archive
    }
}

/// A pass that runs twice says the same twice.
fn drop_repeated_remarks(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = FxHashSet::default();
    diagnostics.retain(|said| {
        let place = || said.source.as_ref().map(|place| (place.line, place.column));
        said.severity != Severity::Remark || seen.insert((said.offset, place(), said.message.clone()))
    });
}

/// A caller depends on all that a summary holds, so it has a body only if some pass could use that.
fn summarize(context: &Context, function: Symbol, result: &FunctionResult) -> Summary {
    let info = &context.module[function].info;
    let attributes = info.signature.attributes();
    let is_wanted = |archive: &Archive| {
        let goes_with_its_caller = info.linkage.is_discardable() && context.mentions[function.index()].count == 1;
        let sole_limit = if goes_with_its_caller { context.pipeline.largest_sole_callee } else { 0 };
        let may_be_inlined = !attributes.intersects(Attributes::NO_INLINE | Attributes::OPT_NONE);
        attributes.contains(Attributes::ALWAYS_INLINE)
            || may_be_inlined && archive.instruction_count() <= context.pipeline.largest_callee.max(sole_limit)
    };
    // Another module's copy of the same source may have been optimised less, and do more.
    let is_the_only_copy = info.linkage.is_local() || info.linkage == Linkage::External;
    let summary = Summary {
        inferred: if is_the_only_copy { result.inferred } else { result.inferred & Attributes::NO_INLINE },
        findings: result.findings.clone().filter(|_| is_the_only_copy),
        items: result.items.iter().map(|&(_, item)| item).collect(),
        ..Summary::default()
    };
    let summary = summary.with_body(function, result.artifact.archive().filter(|archive| is_wanted(archive)));
    Summary { visible: if summary.body.is_some() { result.visible.clone() } else { Vec::new() }, ..summary }
}
