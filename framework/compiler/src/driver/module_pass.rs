//! Runs what sees the whole module: module passes, a text target's prologue and epilogue, and a target's assembler.
//!
//! It takes two workers. One holds an empty function, which is the pass's handle. The other takes in turn each function
//! that the pass edits. The pass borrows from the unit for as long as it runs, so its changes wait until it has ended.

use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};

use heddle_ir::body::Change;
use heddle_ir::host::Editor;
use heddle_ir::{Body, Definition, Diagnostic, ErrorKind, SymbolData};
use heddle_plugin::abi::{PassKind, Request, View};
use heddle_plugin::fragment::{ASSEMBLER, Fragment};
use heddle_plugin::{Attributes, Block, Inst, Linkage, Opcode, Signature, Symbol, SymbolKind, Type};
use rustc_hash::FxHashMap;

use super::environment::Context;
use super::worker::Worker;
use super::{Compilation, Result};
use crate::artifact::{Artifact, FunctionResult, Summary};
use crate::plugins::PassId;
use crate::unit::{Mentions, Unit};

/// The symbols whose definitions a pass has dropped, each with the linkage that it had.
type Deleted = FxHashMap<Symbol, Linkage>;
/// What a pass has done wrong, as the rest of a sentence.
type Misdeed = String;

/// What a pass has done.
#[derive(Default)]
struct Changes {
    bodies: FxHashMap<Symbol, FunctionResult>,
    symbols: FxHashMap<Symbol, SymbolData>,
    /// Whether what was inferred of a function may have ceased to be true, and with it all that was inferred from that.
    outdates_summaries: bool,
    /// The symbols that are to come first.
    order: Vec<Symbol>,
    /// Only what each holds for the module counts. They are in the order in which the pass caused them.
    effects: Vec<FunctionResult>,
    text: String,
    fragment: Option<Box<Fragment>>,
}

impl Compilation<'_, '_> {
    pub(super) fn run_module_pass(&mut self, step: usize) -> Result {
        let symbols = if self.pipeline.steps[step].is_late() { self.needed() } else { self.unit.live() };
        self.unit.check(&symbols)?;
        let mut changes = self.lend_module(step, Request::Run, &symbols)?;
        if changes.outdates_summaries {
            self.summaries = Arc::default();
        }
        self.unit.absorb(changes.bodies.into_iter().collect());
        self.unit.put_first(&changes.order);
        let settled = self.revise_symbols(changes.symbols).and_then(|deleted| {
            changes.effects.iter_mut().for_each(|effects| self.unit.take_effects(effects));
            self.drop_symbols(&deleted)
        });
        settled.map_err(|deed| {
            let culprit = self.pipeline.plugins.describe(self.pipeline.steps[step].pass().expect("the step is a pass"));
            Diagnostic::new(format!("{culprit} {deed}")).of_kind(ErrorKind::Plugin)
        })
    }

    fn revise_symbols(&mut self, revised: FxHashMap<Symbol, SymbolData>) -> std::result::Result<Deleted, Misdeed> {
        let (mut names, mut deleted) = (Vec::new(), Deleted::default());
        for (symbol, mut data) in revised {
            let old = &mut self.unit.module_mut()[symbol];
            if old.info.is_defined() && !data.info.is_defined() {
                deleted.insert(symbol, old.info.linkage);
            }
            if data.name != old.name {
                names.push((symbol, std::mem::replace(&mut data.name, old.name.clone())));
            }
            let references = if data.has_body() { std::mem::take(&mut old.references) } else { Vec::new() };
            *old = SymbolData { references, ..data };
        }
        if !names.is_empty() {
            self.unit.module_mut().rename(names).map_err(|name| format!("left two symbols named `{name}`"))?;
        }
        Ok(deleted)
    }

    fn drop_symbols(&mut self, deleted: &Deleted) -> std::result::Result<(), Misdeed> {
        if deleted.is_empty() {
            return Ok(());
        }
        self.spared.retain(|symbol| !deleted.contains_key(symbol));
        self.unit.forget(|symbol| deleted.contains_key(&symbol));
        let module = &self.unit.module;
        for symbol in self.needed() {
            let SymbolData { name, definition, .. } = &module[symbol];
            if deleted.get(&symbol).is_some_and(|linkage| linkage.is_local()) {
                return Err(format!("deleted `{name}`, which is local and still in use"));
            }
            if let Definition::Alias { target, .. } = *definition
                && deleted.contains_key(&target)
            {
                return Err(format!("deleted `{}`, of which `{name}` is an alias", module[target].name));
            }
        }
        Ok(())
    }

    /// A module pass sees the body of every function, unless the linker may replace that.
    fn context_of_module_pass(&self) -> Context {
        let summarize = |(symbol, data): (Symbol, &SymbolData)| {
            let known = self.summaries.get(symbol.index()).and_then(OnceLock::get).cloned().unwrap_or_default();
            with_body(known, symbol, data, &self.unit.artifacts[symbol.index()])
        };
        let summaries = Arc::new(self.unit.module.symbols().map(summarize).collect());
        Context { summaries, mentions: self.unit.mentions(), ..self.context() }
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
        // The handle's shows the functions as they were, and the editor's follows the pass's changes.
        let [context, current] = std::array::from_fn(|_| match request {
            Request::Run => self.context_of_module_pass(),
            _ => Context { summaries: Arc::default(), ..self.context() },
        });
        let context = &context;
        let pass = self.pipeline.steps[step].pass().expect("the step is a pass");
        self.workers.resize_with(self.workers.len().max(2), || Worker::new(self.pipeline));
        let [worker, holder, ..] = &mut self.workers[..] else { unreachable!("there are two workers") };
        let (unit, handle, (changes, failure, listed)) = (&*self.unit, holder.job(), Default::default());
        let mut editor =
            ModuleEditor { context: current, unit, step, pass, request, symbols, worker, changes, failure, listed };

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

fn with_body(summary: Summary, function: Symbol, data: &SymbolData, artifact: &Artifact) -> OnceLock<Summary> {
    match artifact.archive().filter(|_| !data.info.is_interposable()) {
        Some(archive) => summary.with_body(function, Some(archive)).into(),
        None => OnceLock::new(),
    }
}

/// `theirs`, with the named attributes that function passes have added to or taken from `base` to make `ours`.
fn merge_attributes(base: Signature, ours: Signature, theirs: Signature) -> Signature {
    let has = |signature: Signature, attribute| signature.named_attributes().any(|own| own == attribute);
    let mut parts = theirs.parts();
    parts.named.retain(|&attribute| has(ours, attribute) || !has(base, attribute));
    let added = ours.named_attributes().filter(|&attribute| !has(base, attribute));
    let kept: Vec<_> = added.filter(|(key, _)| parts.named.iter().all(|(other, _)| other != key)).collect();
    parts.named.extend(kept);
    parts.intern()
}

/// The module, while a pass has it.
struct ModuleEditor<'a> {
    context: Context,
    unit: &'a Unit<'a>,
    step: usize,
    pass: PassId,
    request: Request,
    symbols: &'a [Symbol],
    worker: &'a mut Worker,
    changes: Changes,
    failure: Option<Diagnostic>,
    /// The latest answer of [`Editor::mentions`].
    listed: Vec<Symbol>,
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
        let count = self.context.mentions.len().max(function.index() + 1);
        self.context.mentions.resize(count, Mentions::NONE);
        let data = &self.unit.module[function];
        let summaries = self.summaries();
        summaries.resize(count, OnceLock::new());
        let known = summaries[function.index()].take().unwrap_or_default();
        summaries[function.index()] = with_body(known, function, data, &artifact);
        self.changes.bodies.insert(function, FunctionResult { references, ..artifact.into() });
    }

    fn summaries(&mut self) -> &mut Vec<OnceLock<Summary>> {
        Arc::get_mut(&mut self.context.summaries).expect("they are the editor's own")
    }

    fn outdate_summaries(&mut self) {
        if !std::mem::replace(&mut self.changes.outdates_summaries, true) {
            for summary in self.summaries().iter_mut().filter_map(OnceLock::get_mut) {
                summary.inferred = summary.inferred & Attributes::NO_INLINE;
                summary.findings = None;
            }
        }
    }

    fn visit(&mut self, function: Symbol, visit: &dyn Fn(NonNull<View>)) -> Result {
        self.open(function)?;
        let (context, job) = (&self.context, self.worker.job());
        let signature = job.body.signature();
        job.begin(context, &[])?;
        job.refresh(context, self.pass)?;
        job.lend(context, self.pass, None, visit)?;
        let change = job.after_pass(context, self.pass, self.step)?;
        self.changes.effects.push(std::mem::take(&mut job.notes.result));
        if change != Change::Nothing {
            self.outdate_summaries();
        }
        // Renaming counts as no change.
        if change != Change::Nothing || self.context.pipeline.keeps_names() {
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
            let old = self.unit.module[function].info.signature;
            if old == signature {
                continue;
            }
            self.open(function)?;
            let own = self.body().signature();
            let types = |signature: Signature| (signature.result().ty, signature.param_types());
            // They differ once a target has lowered the body's.
            if own != signature && types(own) == types(signature) {
                self.body().set_attributes(merge_attributes(old, own, signature));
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
        self.outdate_summaries();
        self.changes.symbols.entry(symbol).or_insert_with(|| self.unit.module[symbol].clone())
    }

    fn mentions(&mut self, symbol: Option<Symbol>) -> &[Symbol] {
        let Some(symbol) = symbol else {
            let module = &self.unit.module;
            self.listed = module.constructors.iter().chain(&module.destructors).map(|it| it.function).collect();
            return &self.listed;
        };
        let data = self.changes.symbols.get(&symbol).unwrap_or(&self.unit.module[symbol]);
        self.listed = match self.changes.bodies.get(&symbol) {
            _ if !data.info.is_defined() => Vec::new(),
            Some(edited) => edited.references.clone(),
            None => data.mentions().collect(),
        };
        &self.listed
    }

    fn set_order(&mut self, first: &[Symbol]) {
        self.check_may_change();
        self.changes.order = first.to_vec();
    }
}
