//! What a pass can reach beyond its function, and the record of what it did there.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use heddle_ir::host::{Callee, Editor, Environment, Usage};
use heddle_ir::lasting::{Spec, SymbolItem};
use heddle_ir::{Body, Compiled, Diagnostic, ErrorKind, Initializer, Module, Severity, SourcePlace};
use heddle_llvm::{Annotations, FunctionText};
use heddle_plugin::abi::{PassKind, ReportKind};
use heddle_plugin::fragment::Fragment;
use heddle_plugin::target::HOOKS;
use heddle_plugin::{Attributes, Block, Findings, Remark, Symbol, Value};

use crate::artifact::{FunctionResult, Summary};
use crate::pipeline::Pipeline;
use crate::plugins::PassId;
use crate::unit::{Effort, Mentions};
use crate::{Statistics, trace};

/// What is the same for all the functions of a phase. It borrows nothing, so that a world can hold it.
pub struct Context {
    pub pipeline: Arc<Pipeline>,
    pub module: Arc<Module>,
    /// These three are by symbol.
    pub summaries: Arc<Vec<OnceLock<Summary>>>,
    pub mentions: Vec<Mentions>,
    pub efforts: Arc<[Option<Arc<Effort>>]>,
    /// Whether the summaries are from an earlier phase, and so all visible.
    pub is_late: bool,
    pub has_cache: bool,
    /// The back end that describes the machine.
    pub describer: Option<PassId>,
    /// The function to take snapshots of.
    pub explained: Option<Symbol>,
    pub optional_runs: Arc<AtomicU64>,
}

impl Context {
    /// `None` for the handle of a module pass.
    pub fn name_of(&self, body: &Body) -> Option<&str> {
        self.module.get(body.symbol()).map(|function| &*function.name)
    }

    /// The instruction's place in the input, or else the function's.
    pub fn place(&self, body: &Body, value: Value) -> Option<usize> {
        let own = self.module.get(body.symbol()).map_or(0, |function| function.origin);
        [body.origin(value), own].into_iter().find(|&origin| origin != 0).map(|origin| origin as usize)
    }
}

/// A set of symbols that is cheap to clear.
#[derive(Default)]
pub struct SymbolSet {
    contains: Vec<bool>,
    members: Vec<Symbol>,
}

impl SymbolSet {
    #[inline]
    pub fn contains(&self, symbol: Symbol) -> bool {
        self.contains.get(symbol.index()) == Some(&true)
    }

    pub fn insert(&mut self, symbol: Symbol) {
        if symbol.index() >= self.contains.len() {
            self.contains.resize(symbol.index() + 1, false);
        }
        if !std::mem::replace(&mut self.contains[symbol.index()], true) {
            self.members.push(symbol);
        }
    }

    pub fn clear(&mut self) {
        self.members.drain(..).for_each(|symbol| self.contains[symbol.index()] = false);
    }
}

/// What passes have said about one function in one phase.
#[derive(Default)]
pub struct Notes {
    /// All but the artifact, which is made of one of the next three, or of the body.
    pub result: FunctionResult,
    pub code: Option<Compiled>,
    pub text: String,
    pub llvm: Option<FunctionText>,
    /// What a target has made of the module's assembly.
    pub fragment: Option<Box<Fragment>>,
    pub annotations: Annotations,
    /// Why the running pass failed, and where.
    pub failure: Option<(ReportKind, Diagnostic)>,
    /// The names that snapshots have shown.
    pub names_given: Option<HashSet<String>>,
    /// Whether what was inferred of callees may have ceased to be true.
    distrusts_callees: bool,
}

impl Notes {
    /// The item that passes have set.
    pub fn symbol_item(&self, symbol: Symbol, component: &Spec) -> Option<SymbolItem> {
        SymbolItem::find(self.result.items.iter().filter(|it| it.0 == symbol).map(|it| it.1), component)
    }

    /// A plugin that has changed this function may have given it new effects, as instrumentation does. In a late phase
    /// it may be doing the same to the callees, whose summaries are older than that.
    pub fn distrust_inferences(&mut self, context: &Context) {
        self.result.inferred = self.result.inferred & Attributes::NO_INLINE;
        self.result.findings = None;
        self.distrusts_callees = context.is_late;
    }
}

/// The host, as one call of one pass sees it.
pub struct PassEnvironment<'a> {
    pub context: &'a Context,
    pub pass: PassId,
    pub notes: &'a mut Notes,
    pub visible: &'a mut SymbolSet,
    pub statistics: Option<&'a mut Statistics>,
    pub editor: Option<&'a mut dyn Editor>,
}

impl<'a> PassEnvironment<'a> {
    fn summary(&self, function: Symbol) -> Option<&'a Summary> {
        let Context { summaries, is_late, .. } = self.context;
        if *is_late || self.visible.contains(function) { summaries.get(function.index())?.get() } else { None }
    }

    fn is_first_party(&self) -> bool {
        self.context.pipeline.pass(self.pass).is_first_party
    }

    /// What the pass says of an instruction, or of the function.
    fn diagnostic(&self, body: &Body, value: Value, severity: Severity, message: String) -> Diagnostic {
        Diagnostic {
            severity,
            message,
            offset: self.context.place(body, value),
            source: SourcePlace::of(body, value).map(Box::new),
            function: self.context.name_of(body).map(Into::into),
            kind: if self.is_first_party() { ErrorKind::Input } else { ErrorKind::Plugin },
        }
    }

    /// Keeps a remark for the user who has asked for it, and for the page of `heddle explain`.
    fn remark(&mut self, body: &Body, kind: Remark, value: Value, text: &str) {
        let pass = &self.context.pipeline.configured[self.pass];
        let remark = self.diagnostic(body, value, Severity::Remark, format!("{text} [-R{kind:?}={}]", pass.name));
        if self.context.explained == Some(body.symbol()) {
            let place = remark.source.as_ref().map_or(String::new(), |place| format!("{place}: "));
            self.notes.result.remarks.push(place + &remark.message);
        }
        if pass.remarks >> kind.to_raw() & 1 != 0 {
            self.notes.result.diagnostics.push(remark);
        }
    }
}

impl Environment for PassEnvironment<'_> {
    #[inline]
    fn callee(&self, function: Symbol) -> Option<Callee<'_>> {
        let summary = self.summary(function)?;
        Some(Callee {
            body: summary.body.as_ref(),
            is_recursive: summary.is_recursive,
            mentions: self.context.mentions[function.index()].count,
            sole_user: self.context.mentions[function.index()].sole_user,
            inferred: if self.notes.distrusts_callees { Attributes::NONE } else { summary.inferred },
        })
    }

    fn spliced(&mut self, callee: Symbol) {
        let Some(Summary { body: Some(body), visible, .. }) = self.summary(callee) else { return };
        visible.iter().for_each(|&function| self.visible.insert(function));
        self.notes.result.discovered.extend(&body.bindings.symbols);
    }

    fn infer(&mut self, attributes: Attributes) {
        self.notes.result.inferred |= attributes;
    }

    fn symbol_item(&self, symbol: Symbol, component: &Spec) -> Option<SymbolItem> {
        // A late phase's summaries are no newer than the module.
        let of_callee = || self.summary(symbol).filter(|_| !self.context.is_late);
        let own = if self.editor.is_none() { self.notes.symbol_item(symbol, component) } else { None };
        own.or_else(|| SymbolItem::find(of_callee()?.items.iter().copied(), component))
    }

    fn set_symbol_item(&mut self, symbol: Symbol, item: SymbolItem) {
        self.notes.result.items.push((symbol, item));
    }

    #[inline]
    fn findings(&self, function: Symbol) -> Option<&Findings> {
        self.summary(function)?.findings.as_deref().filter(|_| !self.notes.distrusts_callees)
    }

    fn usage(&self, function: Symbol) -> Option<&Usage> {
        Some(&self.summary(function)?.usage)
    }

    fn set_findings(&mut self, findings: &Findings) {
        self.notes.result.findings = (*findings != Findings::default()).then(|| Box::new(*findings));
    }

    fn looked_up(&mut self, name: &str, found: Symbol) {
        match found.some() {
            Some(found) => self.notes.result.discovered.push(found),
            None => self.notes.result.sought.push(name.to_owned()),
        }
    }

    fn loaded_address(&mut self, symbol: Symbol) {
        self.notes.result.discovered.push(symbol);
    }

    fn add_initializer(&mut self, initializer: Initializer, is_destructor: bool) {
        self.notes.result.initializers.push((initializer, is_destructor));
    }

    /// A plugin's pass must provide the component or, to read it, require the analysis that does. What it would read
    /// otherwise may be stale, and what it would write, others trust.
    #[inline]
    fn resolve_component<'n>(&'n self, name: &'n [u8], is_writing: bool) -> &'n [u8] {
        if self.is_first_party() {
            return name;
        }
        let (pipeline, shown) = (&self.context.pipeline, name.escape_ascii());
        let found = pipeline.plugins.find_component(name);
        let (provider, column) = found.unwrap_or_else(|| panic!("no analysis provides the component `{shown}`"));
        let (owner, is_own) = (pipeline.name(provider), provider == self.pass);
        assert!(is_own || !is_writing, "only `{owner}` may set the component `{shown}`");
        let is_required = pipeline.configured[self.pass].analyses.contains(&provider);
        assert!(is_own || is_required, "to read the component `{shown}`, it must require `{owner}`");
        column.as_bytes()
    }

    fn claimant(&self) -> Option<&str> {
        let pass = self.context.pipeline.pass(self.pass);
        (!pass.is_first_party && pass.kind != PassKind::Module).then_some(&pass.name)
    }

    fn option(&self, name: &[u8]) -> Option<&str> {
        let pipeline = &self.context.pipeline;
        let index = pipeline.pass(self.pass).options.iter().position(|option| option.name.as_bytes() == name)?;
        Some(&pipeline.configured[self.pass].settings[index])
    }

    fn is_counting(&self) -> bool {
        self.statistics.is_some() || self.context.has_cache
    }

    fn report(&mut self, body: &Body, kind: ReportKind, id: u32, text: &str) {
        let (pass, value) = (self.context.pipeline.name(self.pass), Value::from_raw(id));
        match kind {
            ReportKind::Count => {
                if let Some(statistics) = &mut self.statistics {
                    statistics.pass(pass).count(text, id.into());
                }
                if self.context.has_cache {
                    self.notes.result.counters.add(pass, text, id.into());
                }
            }
            ReportKind::Error | ReportKind::Panic => {
                let failure = self.diagnostic(body, value, Severity::Error, text.to_owned());
                self.notes.failure.get_or_insert((kind, failure));
            }
            ReportKind::Rejection => {
                let error = self.diagnostic(body, value, Severity::Error, format!("{text} [{pass}]"));
                let kind = if self.is_first_party() { ErrorKind::Program } else { ErrorKind::Plugin };
                self.notes.result.diagnostics.push(error.of_kind(kind));
            }
            ReportKind::Warning | ReportKind::Note => {
                let severity = if kind == ReportKind::Warning { Severity::Warning } else { Severity::Note };
                let diagnostic = self.diagnostic(body, value, severity, format!("{text} [{pass}]"));
                self.notes.result.diagnostics.push(diagnostic);
            }
            ReportKind::PassedRemark => self.remark(body, Remark::Passed, value, text),
            ReportKind::MissedRemark => self.remark(body, Remark::Missed, value, text),
            ReportKind::AnalysisRemark => self.remark(body, Remark::Analysis, value, text),
            ReportKind::ValueAnnotation => self.notes.annotations.values.push((value, text.to_owned())),
            ReportKind::BlockAnnotation => self.notes.annotations.blocks.push((Block::from_raw(id), text.to_owned())),
            ReportKind::ZoneBegin => trace::begin_plugin_zone(text),
            ReportKind::ZoneEnd => trace::end_plugin_zone(),
            ReportKind::Assembly => self.notes.code.iter_mut().for_each(|it| it.code.assembly.push_str(text)),
            ReportKind::Output => self.notes.text.push_str(text),
            _ => {}
        }
    }

    fn emit_code(&mut self, compiled: Compiled) {
        self.notes.code = Some(compiled);
    }

    fn emitted(&mut self) -> Option<&mut Compiled> {
        self.notes.code.as_mut()
    }

    fn read_source(&mut self) {
        self.notes.result.has_read_source = true;
    }

    fn takes_hooks(&self) -> bool {
        let pipeline = &self.context.pipeline;
        pipeline.target.is_none_or(|target| pipeline.pass(target).capabilities.iter().any(|it| it == HOOKS))
    }

    fn emit_fragment(&mut self, fragment: Fragment) {
        self.notes.fragment = Some(Box::new(fragment));
    }

    fn editor(&mut self) -> Option<&mut dyn Editor> {
        Some(&mut **self.editor.as_mut()?)
    }
}
