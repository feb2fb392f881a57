//! Runs what sees the whole module: module passes, and a text target's prologue and epilogue.
//!
//! It takes two workers. One holds an empty function, which is the pass's handle. The other takes in turn each function
//! that the pass edits. The pass borrows from the unit for as long as it runs, so its changes wait until it has ended.

use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

use heddle_ir::body::Change;
use heddle_ir::host::Editor;
use heddle_ir::{Diagnostic, SymbolData};
use heddle_plugin::abi::{PassKind, Request, View};
use heddle_plugin::{Block, Inst, Opcode, Signature, Symbol, SymbolKind, Type};
use rustc_hash::FxHashMap;

use super::environment::Shared;
use super::unit::{Effects, Form, Outcome, Unit};
use super::worker::{Task, Worker};
use super::{Driver, Progress};
use crate::pipeline::Action;
use crate::plugins::PassId;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// What a pass has done.
#[derive(Default)]
struct Changes {
    bodies: FxHashMap<Symbol, Outcome>,
    symbols: FxHashMap<Symbol, SymbolData>,
    /// In the order in which the pass caused them.
    effects: Vec<Effects>,
    text: String,
}

impl Driver {
    pub(super) fn run_module_pass(
        &mut self,
        unit: &mut Unit<'_>,
        step: usize,
        symbols: &[Symbol],
        progress: &mut Progress,
    ) -> Result {
        let changes = self.lend_module(unit, step, Request::Run, symbols, &progress.optional_runs)?;
        if !changes.bodies.is_empty() || !changes.symbols.is_empty() {
            // What was inferred of a function may have ceased to be true, and so may all that was inferred from that.
            progress.summaries.clear();
        }
        let mut outcomes = vec![None; unit.module.symbol_count()];
        changes.bodies.into_iter().for_each(|(function, outcome)| outcomes[function.index()] = Some(outcome));
        unit.absorb(outcomes);
        for (symbol, data) in changes.symbols {
            let old = &mut unit.module[symbol];
            *old = SymbolData { references: std::mem::take(&mut old.references), ..data };
        }
        changes.effects.into_iter().for_each(|effects| unit.apply(effects));
        Ok(())
    }

    /// Has a text target write what stands before and after the functions.
    pub(super) fn write_frame(&mut self, unit: &mut Unit<'_>, symbols: &[Symbol]) -> Result {
        if self.pipeline.target().is_some_and(|target| self.pipeline.pass(target).kind == PassKind::TextTarget) {
            let step = self.pipeline.steps.len() - 1;
            for (index, request) in [Request::Prologue, Request::Epilogue].into_iter().enumerate() {
                let changes = self.lend_module(unit, step, request, symbols, &AtomicU64::default())?;
                changes.effects.into_iter().for_each(|effects| unit.diagnostics.extend(effects.diagnostics));
                unit.frame[index] = changes.text;
            }
        }
        Ok(())
    }

    fn lend_module(
        &mut self,
        unit: &Unit<'_>,
        step: usize,
        request: Request,
        symbols: &[Symbol],
        optional_runs: &AtomicU64,
    ) -> Result<Changes> {
        let pipeline = &self.pipeline;
        let Action::Run(pass) = pipeline.steps[step].action else { unreachable!("the step is a pass") };
        self.workers.resize_with(self.workers.len().max(2), || Worker::new(pipeline));
        let [worker, holder, ..] = &mut self.workers[..] else { unreachable!("there are two workers") };
        let shared = Shared { pipeline, unit, summaries: &[], mentions: &[], is_late: true, cache: None, gate: None };
        let task = &Task { function: Symbol::NONE, steps: step..step + 1, callees: &[], optional_runs };
        let (changes, failure) = Default::default();
        let mut run = Run { shared, task, pass, request, symbols, worker, changes, failure };

        holder.body.begin(Symbol::NONE, Signature::new(Type::VOID, &[]));
        let (mut job, handle, _) = holder.start(shared, task);
        job.surroundings.editor = Some(&mut run);
        let outcome = if job.is_due(handle, step) { job.call(handle, pass, request) } else { Ok(()) };
        let notes = job.surroundings.notes;
        // A failure within a function stops the pass too, and says more.
        run.failure.take().map_or(outcome, Err)?;
        run.match_bodies_to_symbols()?;
        run.changes.effects.push(notes.effects);
        Ok(Changes { text: notes.text, ..run.changes })
    }
}

/// A pass while it has the module.
struct Run<'a> {
    shared: Shared<'a>,
    task: &'a Task<'a>,
    pass: PassId,
    request: Request,
    symbols: &'a [Symbol],
    worker: &'a mut Worker,
    changes: Changes,
    failure: Option<Diagnostic>,
}

impl Run<'_> {
    fn check_may_change(&self) {
        assert!(self.request == Request::Run, "the functions are already written, so the module is only for reading");
    }

    /// Whether the function had a body when the pass began, or has been given one.
    fn has_body(&self, function: Symbol) -> bool {
        let unit = self.shared.unit;
        self.changes.bodies.contains_key(&function)
            || function.index() < unit.order.len() && unit.module[function].has_body()
    }

    /// Puts the function, as the pass has left it so far, in the worker's body.
    fn open(&mut self, function: Symbol) -> Result {
        self.check_may_change();
        let unit = self.shared.unit;
        assert!(self.has_body(function), "`{}` is not a function with a body", unit.module[function].name);
        if let Some(Outcome { form: Form::Archived(archive), .. }) = self.changes.bodies.get(&function) {
            self.worker.body.load(function, archive);
            return Ok(());
        }
        match &unit.forms[function.index()] {
            Form::Failed(failure) => Err(failure.diagnostic.clone()),
            _ => self.worker.read(self.shared, function),
        }
    }

    /// Makes the worker's body that of a function.
    fn close(&mut self, function: Symbol) {
        let (form, references) = (Form::Archived(self.worker.pack()), self.worker.body.mentions());
        self.changes.bodies.insert(function, Outcome { form, references, ..Outcome::default() });
    }

    fn visit(&mut self, function: Symbol, visit: &dyn Fn(NonNull<View>)) -> Result {
        self.open(function)?;
        let (pipeline, signature) = (self.shared.pipeline, self.worker.body.signature());
        let (mut job, body, _) = self.worker.start(self.shared, self.task);
        for &analysis in &pipeline.steps[self.task.steps.start].analyses {
            job.analyse(body, analysis)?;
        }
        job.enter(body, self.pass, visit)?;
        let change = job.settle(body, self.pass)?;
        self.changes.effects.push(job.surroundings.notes.effects);
        // Renaming counts as no change.
        if change != Change::Nothing || pipeline.keeps_names() {
            self.close(function);
        }
        if self.worker.body.signature() != signature {
            self.revise(function).info.signature = self.worker.body.signature();
        }
        Ok(())
    }

    /// A body holds its own copy of the signature, so it must be told of new attributes.
    fn match_bodies_to_symbols(&mut self) -> Result {
        let revised = self.changes.symbols.iter().filter(|(_, data)| data.has_body());
        for (function, signature) in revised.map(|(&symbol, data)| (symbol, data.info.signature)).collect::<Vec<_>>() {
            self.open(function)?;
            let own = self.worker.body.signature();
            let types = |signature: Signature| (signature.result().ty, signature.param_types());
            // They differ once a target has lowered the body's.
            if own != signature && types(own) == types(signature) {
                self.worker.body.set_attributes(signature);
                self.close(function);
            }
        }
        Ok(())
    }
}

impl Editor for Run<'_> {
    fn symbols(&self) -> &[Symbol] {
        self.symbols
    }

    fn edit(&mut self, function: Symbol, visit: &dyn Fn(NonNull<View>)) -> bool {
        if self.failure.is_none() {
            self.failure = self.visit(function, visit).err();
        }
        self.failure.is_none()
    }

    fn define(&mut self, function: Symbol, data: SymbolData, original: Option<Symbol>) {
        let is_function = self.shared.unit.module[function].info.kind == SymbolKind::Function;
        assert!(is_function && !self.has_body(function), "the module already defines `{}`", data.name);
        if let Some(original) = original {
            self.open(original).unwrap_or_else(|failure| panic!("{failure}"));
            // Its addresses of blocks, in code and in data, would still be the original's.
            assert!(!self.worker.pack().has_labels(), "a function that takes a block's address cannot be cloned");
        } else {
            self.worker.body.begin(function, data.info.signature);
            self.worker.body.append(Block::ENTRY, Inst::new(Opcode::Unreachable, Type::VOID), &[]);
        }
        self.close(function);
        *self.revise(function) = data;
    }

    fn revise(&mut self, symbol: Symbol) -> &mut SymbolData {
        self.check_may_change();
        self.changes.symbols.entry(symbol).or_insert_with(|| self.shared.unit.module[symbol].clone())
    }
}
