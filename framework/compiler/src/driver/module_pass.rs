//! Runs what sees the whole module: module passes, a text target's prologue and epilogue, and a target's assembler.
//!
//! It takes two workers. One holds an empty function, which is the pass's handle. The other takes in turn each function
//! that the pass edits. The pass borrows from the unit for as long as it runs, so its changes wait until it has ended.

use std::ptr::NonNull;
use std::sync::Arc;

use heddle_ir::body::Change;
use heddle_ir::host::Editor;
use heddle_ir::{Body, Diagnostic, SymbolData};
use heddle_plugin::abi::{PassKind, Request, View};
use heddle_plugin::fragment::{ASSEMBLER, Fragment};
use heddle_plugin::{Block, Inst, Opcode, Signature, Symbol, SymbolKind, Type};
use rustc_hash::FxHashMap;

use super::environment::Context;
use super::worker::Worker;
use super::{Compilation, Result};
use crate::artifact::{Artifact, FunctionResult};
use crate::plugins::PassId;
use crate::unit::Unit;

/// What a pass has done.
#[derive(Default)]
struct Changes {
    bodies: FxHashMap<Symbol, FunctionResult>,
    symbols: FxHashMap<Symbol, SymbolData>,
    /// Only what each holds for the module counts. They are in the order in which the pass caused them.
    effects: Vec<FunctionResult>,
    text: String,
    fragment: Option<Box<Fragment>>,
}

impl Compilation<'_, '_> {
    pub(super) fn run_module_pass(&mut self, step: usize) -> Result {
        let symbols = if self.pipeline.steps[step].is_late() { self.needed() } else { self.unit.order.clone() };
        self.unit.check(&symbols)?;
        let mut changes = self.lend_module(step, Request::Run, &symbols)?;
        if !changes.bodies.is_empty() || !changes.symbols.is_empty() {
            // What was inferred of a function may have ceased to be true, and so may all that was inferred from that.
            self.summaries = Arc::default();
        }
        self.unit.absorb(changes.bodies.into_iter().collect());
        for (symbol, data) in changes.symbols {
            let old = &mut self.unit.module_mut()[symbol];
            *old = SymbolData { references: std::mem::take(&mut old.references), ..data };
        }
        changes.effects.iter_mut().for_each(|effects| self.unit.take_effects(effects));
        Ok(())
    }

    /// Has a text target write what stands before and after the functions.
    pub(super) fn write_frame(&mut self, symbols: &[Symbol]) -> Result {
        if self.pipeline.target_kind() == Some(PassKind::TextTarget) {
            for (index, request) in [Request::Prologue, Request::Epilogue].into_iter().enumerate() {
                let changes = self.lend_module(self.pipeline.steps.len() - 1, request, symbols)?;
                self.unit.diagnostics.extend(changes.effects.into_iter().flat_map(|effects| effects.diagnostics));
                self.unit.frame[index] = changes.text;
            }
        }
        Ok(())
    }

    /// Has a target assemble the module's text, followed by what these functions have left.
    pub(super) fn assemble(&mut self, symbols: &[Symbol]) -> Result {
        let target = self.pipeline.target.map(|target| self.pipeline.pass(target));
        if !target.is_some_and(|target| target.capabilities.iter().any(|it| it == ASSEMBLER)) {
            return Ok(());
        }
        let mut text = String::new();
        for symbol in symbols {
            if let Artifact::Code(compiled) = &self.unit.artifacts[symbol.index()] {
                text += &compiled.code.assembly;
            }
        }
        if !text.is_empty() || !self.unit.module.assembly.is_empty() {
            self.unit.module_mut().assembly.extend(["\n", &text]);
            self.unit.fragment = self.lend_module(self.pipeline.steps.len() - 1, Request::Assemble, symbols)?.fragment;
        }
        Ok(())
    }

    fn lend_module(&mut self, step: usize, request: Request, symbols: &[Symbol]) -> Result<Changes> {
        let context = &Context { summaries: Arc::default(), ..self.context() };
        let pass = self.pipeline.steps[step].pass().expect("the step is a pass");
        self.workers.resize_with(self.workers.len().max(2), || Worker::new(self.pipeline));
        let [worker, holder, ..] = &mut self.workers[..] else { unreachable!("there are two workers") };
        let (unit, handle, (changes, failure)) = (&*self.unit, holder.job(), Default::default());
        let mut editor = ModuleEditor { context, unit, step, pass, request, symbols, worker, changes, failure };

        handle.body.begin(Symbol::NONE, Signature::new(Type::VOID, &[]));
        handle.begin(context, &[])?;
        if handle.is_due(context, step) && handle.survives_bisection(context, step) {
            let outcome = handle.call(context, pass, request, Some(&mut editor));
            // A failure within a function stops the pass too, and says more.
            editor.failure.take().map_or(outcome, Err)?;
        }
        editor.match_bodies_to_symbols()?;
        let notes = std::mem::take(&mut handle.notes);
        editor.changes.effects.push(notes.result);
        Ok(Changes { text: notes.text, fragment: notes.fragment, ..editor.changes })
    }
}

/// The module, while a pass has it.
struct ModuleEditor<'a> {
    context: &'a Context,
    unit: &'a Unit<'a>,
    step: usize,
    pass: PassId,
    request: Request,
    symbols: &'a [Symbol],
    worker: &'a mut Worker,
    changes: Changes,
    failure: Option<Diagnostic>,
}

impl ModuleEditor<'_> {
    fn check_may_change(&self) {
        assert!(self.request == Request::Run, "the functions are already written, so the module is only for reading");
    }

    /// Whether the function had a body when the pass began, or has been given one.
    fn has_body(&self, function: Symbol) -> bool {
        self.changes.bodies.contains_key(&function)
            || function.index() < self.unit.order.len() && self.unit.module[function].has_body()
    }

    fn body(&mut self) -> &mut Body {
        &mut self.worker.job().body
    }

    /// Puts the function, as the pass has left it so far, in the worker's body.
    fn open(&mut self, function: Symbol) -> Result {
        self.check_may_change();
        assert!(self.has_body(function), "`{}` is not a function with a body", self.unit.module[function].name);
        if let Some(archive) = self.changes.bodies.get(&function).and_then(|edited| edited.artifact.archive()) {
            self.worker.job().body.load(function, archive);
            return Ok(());
        }
        match self.unit.artifacts[function.index()].error() {
            Some(error) => Err(error.clone()),
            None => self.worker.read(self.unit, function),
        }
    }

    /// Makes the worker's body that of a function.
    fn close(&mut self, function: Symbol) {
        let (artifact, references) = (Artifact::ir(self.worker.pack()), self.body().mentions());
        self.changes.bodies.insert(function, FunctionResult { references, ..artifact.into() });
    }

    fn visit(&mut self, function: Symbol, visit: &dyn Fn(NonNull<View>)) -> Result {
        self.open(function)?;
        let (context, job) = (self.context, self.worker.job());
        let signature = job.body.signature();
        job.begin(context, &[])?;
        job.refresh(context, self.pass)?;
        job.lend(context, self.pass, None, visit)?;
        let change = job.after_pass(context, self.pass, self.step)?;
        self.changes.effects.push(std::mem::take(&mut job.notes.result));
        // Renaming counts as no change.
        if change != Change::Nothing || context.pipeline.keeps_names() {
            self.close(function);
        }
        let new_signature = self.body().signature();
        if new_signature != signature {
            self.revise(function).info.signature = new_signature;
        }
        Ok(())
    }

    /// A body holds its own copy of the signature, so it must be told of new attributes.
    fn match_bodies_to_symbols(&mut self) -> Result {
        let revised = self.changes.symbols.iter().filter(|(_, data)| data.has_body());
        for (function, signature) in revised.map(|(&symbol, data)| (symbol, data.info.signature)).collect::<Vec<_>>() {
            self.open(function)?;
            let own = self.body().signature();
            let types = |signature: Signature| (signature.result().ty, signature.param_types());
            // They differ once a target has lowered the body's.
            if own != signature && types(own) == types(signature) {
                self.body().set_attributes(signature);
                self.close(function);
            }
        }
        Ok(())
    }
}

impl Editor for ModuleEditor<'_> {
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
        let is_function = self.unit.module[function].info.kind == SymbolKind::Function;
        assert!(is_function && !self.has_body(function), "the module already defines `{}`", data.name);
        if let Some(original) = original {
            self.open(original).unwrap_or_else(|failure| panic!("{failure}"));
            // Its addresses of blocks, in code and in data, would still be the original's.
            assert!(!self.worker.pack().has_labels(), "a function that takes a block's address cannot be cloned");
        } else {
            self.body().begin(function, data.info.signature);
            self.body().append(Block::ENTRY, Inst::new(Opcode::Unreachable, Type::VOID), &[]);
        }
        self.close(function);
        *self.revise(function) = data;
    }

    fn revise(&mut self, symbol: Symbol) -> &mut SymbolData {
        self.check_may_change();
        self.changes.symbols.entry(symbol).or_insert_with(|| self.unit.module[symbol].clone())
    }
}
