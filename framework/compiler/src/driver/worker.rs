//! One thread's state, and its work on one function: read it, run the schedule, put it to rest.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use heddle_ir::archive::Packer;
use heddle_ir::support::Admitted;
use heddle_ir::{Archive, Body, Diagnostic, Verifier};
use heddle_llvm::BodyState;
use heddle_plugin::abi::PassKind;
use heddle_plugin::{Attributes, Symbol};

use super::environment::{Notes, Shared, Surroundings, SymbolSet};
use super::job::Job;
use super::reuse;
use super::schedule::Systems;
use super::unit::{Failure, Form, Outcome, Product, Source};
use crate::Statistics;
use crate::cache::Identities;
use crate::pipeline::Pipeline;
use crate::trace::{self, Plot};

/// What to do with one function in one phase.
pub struct Task<'a> {
    pub function: Symbol,
    pub steps: Range<usize>,
    /// The functions that it has waited for.
    pub callees: &'a [Symbol],
    pub optional_runs: &'a AtomicU64,
}

pub struct Worker {
    systems: Systems,
    pub body: Body,
    pub reading: BodyState,
    pub verifier: Verifier,
    admitted: Admitted,
    pub packer: Packer,
    pub visible: SymbolSet,
    pub is_current: Vec<bool>,
    pub statistics: Option<Statistics>,
}

impl Worker {
    pub fn new(pipeline: &Pipeline) -> Self {
        let mut body = Body::new(&pipeline.components);
        body.set_keeps_names(pipeline.keeps_names());
        Self {
            systems: Systems::new(pipeline, &mut body),
            body,
            reading: BodyState::default(),
            verifier: Verifier::default(),
            admitted: Admitted::default(),
            packer: Packer::default(),
            visible: SymbolSet::default(),
            is_current: vec![false; pipeline.plugins.passes.len()],
            statistics: pipeline.options.statistics.then(Statistics::default),
        }
    }

    /// Leaves the function's summary in `shared`, unless the phase is late.
    pub fn process(&mut self, shared: Shared<'_>, task: &Task<'_>) -> Product {
        let (function, start) = (&shared.unit.module[task.function], self.statistics.is_some().then(Instant::now));
        let _zone = trace::zone("function", &function.name);
        let (key, found) = shared.cache.map(|cache| reuse::look_up(shared, cache, task, &mut self.reading)).unzip();
        if let (Some(statistics), Some(start), Some(found)) = (&mut self.statistics, start, &found) {
            statistics.record("[cache]", start, 0, 0);
            statistics.function(&function.name).note_cache(Some(found.as_ref().err().cloned().unwrap_or_default()));
        }
        let compile = || self.compile(shared, task).map(|product| Product { key: key.flatten(), ..product });
        let product = found.and_then(Result::ok).map_or_else(compile, Ok);
        if let Ok(product) = &product
            && !shared.is_late
            && !function.info.is_interposable()
        {
            shared.summaries[task.function.index()].get_or_init(|| reuse::summarize(shared, task.function, product));
        }
        if let (Some(statistics), Some(start)) = (&mut self.statistics, start) {
            statistics.function(&function.name).time += start.elapsed();
        }
        let failed = |failure| Outcome { form: Form::Failed(Box::new(failure)), ..Outcome::default() };
        product.unwrap_or_else(|failure| Product { outcome: failed(failure), ..Product::default() })
    }

    fn compile(&mut self, shared: Shared<'_>, task: &Task<'_>) -> Result<Product, Failure> {
        let pipeline = shared.pipeline;
        self.read(shared, task.function).map_err(|diagnostic| Failure { diagnostic, is_bad_input: true })?;
        if let Some(gate) = shared.gate {
            let verdict = gate.check_function(&shared.unit.module, &self.body, &mut self.admitted);
            verdict.map_err(|diagnostic| Failure { diagnostic, is_bad_input: false })?;
        }
        let (mut job, body, systems) = self.start(shared, task);
        if job.failure.is_none() && job.is_explained(body) {
            job.failure =
                snapshot_title(pipeline, task).and_then(|title| job.take_snapshot(body, title, Duration::ZERO).err());
        }
        systems.run(&mut job, body);
        trace::plot(Plot::Instructions, body.instruction_count());
        let target = pipeline.target().filter(|_| task.steps.end == pipeline.steps.len());
        if let Some(target) = target.filter(|&target| pipeline.pass(target).kind == PassKind::CodeTarget)
            && job.surroundings.notes.code.is_none()
            && job.failure.is_none()
        {
            job.failure = Some(job.blame(body, target, None, "emitted no code"));
        }
        let Job { surroundings: Surroundings { notes, .. }, written, failure, .. } = job;
        if let Some(diagnostic) = failure {
            return Err(Failure { diagnostic, is_bad_input: false });
        }

        let (references, form) = match (target.and(notes.code), written) {
            (Some(compiled), _) => (compiled.symbols().collect(), Form::Code(Box::new(compiled))),
            (None, Some(text)) => (self.body.mentions(), Form::Llvm(Box::new(text))),
            (None, None) if target.is_some() => (self.body.mentions(), Form::Text(notes.text)),
            (None, None) => (self.body.mentions(), Form::Archived(self.pack())),
        };
        let archive = if let Form::Archived(archive) = &form { Some(archive) } else { None };
        let named = archive.map_or(&[][..], |archive| &archive.bindings.symbols);
        let digest = shared.cache.and(archive).map(Identities::archive);
        Ok(Product {
            visible: named.iter().copied().filter(|&symbol| self.visible.contains(symbol)).collect(),
            outcome: Outcome { form, references, effects: notes.effects, digest },
            inferred: notes.inferred,
            discovered: notes.discovered,
            sought: notes.sought,
            ..Product::default()
        })
    }

    /// Starts a job on the function that is in the body.
    pub fn start<'w>(&'w mut self, shared: Shared<'w>, task: &Task<'w>) -> (Job<'w>, &'w mut Body, &'w mut Systems) {
        let pipeline = shared.pipeline;
        let attributes = self.body.signature().attributes();
        let is_exempt = attributes.contains(Attributes::OPT_NONE) && pipeline.options.passes.is_none();
        let level = if is_exempt { 0 } else { pipeline.options.level };
        self.body.set_mode(level, pipeline.options.verify_each);
        self.body.take_change();
        self.is_current.fill(false);
        self.visible.clear();
        task.callees.iter().for_each(|&callee| self.visible.insert(callee));

        let (visible, statistics) = (&mut self.visible, self.statistics.as_mut());
        let mut job = Job {
            surroundings: Surroundings {
                shared,
                visible,
                statistics,
                running: 0,
                notes: Notes::default(),
                editor: None,
            },
            verifier: &mut self.verifier,
            is_current: &mut self.is_current,
            optional_runs: task.optional_runs,
            steps: task.steps.clone(),
            step: task.steps.start,
            last_change: None,
            level,
            written: None,
            failure: None,
        };
        job.describe_target(&mut self.body);
        (job, &mut self.body, &mut self.systems)
    }

    /// Makes the function the body. What comes from outside the process is verified.
    pub fn read(&mut self, shared: Shared<'_>, function: Symbol) -> Result<(), Diagnostic> {
        let (unit, start) = (shared.unit, self.statistics.is_some().then(Instant::now));
        let _zone = trace::zone("read", "");
        let job = super::contain_panics(&mut self.body, |body| match (&unit.forms[function.index()], &unit.source) {
            (Form::Archived(archive), _) => {
                body.load(function, archive);
                Ok("[load]")
            }
            (Form::Unread, Source::Text(reader)) => {
                body.begin(function, unit.module[function].info.signature);
                reader.read_body(&unit.module, function, body, &mut self.reading)?;
                self.verifier.verify(body, &unit.module).map(|()| "[read and verify]")
            }
            (Form::Unread, Source::Saved(saved)) => {
                saved.load(&unit.module, function, body, &mut self.verifier).map(|()| "[load and verify]")
            }
            _ => unreachable!("a function has a body until it is finished"),
        })?;
        if let (Some(statistics), Some(start)) = (&mut self.statistics, start) {
            statistics.record(job, start, 0, self.body.instruction_count());
        }
        Ok(())
    }

    pub fn pack(&mut self) -> Archive {
        let start = self.statistics.is_some().then(Instant::now);
        let _zone = trace::zone("archive", "");
        let archive = self.packer.pack(&self.body);
        if let (Some(statistics), Some(start)) = (&mut self.statistics, start) {
            statistics.record("[archive]", start, self.body.instruction_count(), self.body.instruction_count());
        }
        archive
    }
}

/// What has happened to a function since its last snapshot, if anything has.
fn snapshot_title<'p>(pipeline: &'p Pipeline, task: &Task<'_>) -> Option<&'p str> {
    let Some(previous) = task.steps.start.checked_sub(1) else { return Some("input") };
    let pass = pipeline.pass(pipeline.passes(previous..task.steps.start).next()?);
    (pass.kind == PassKind::Module).then_some(&pass.name)
}
