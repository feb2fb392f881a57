//! What a pass can reach beyond its function, and the record of what it did there.

use std::collections::HashSet;
use std::sync::OnceLock;

use heddle_ir::host::{Callee, Editor, Environment};
use heddle_ir::support::Gate;
use heddle_ir::{Body, Compiled, Diagnostic, Initializer, Severity, SourcePlace};
use heddle_llvm::Annotations;
use heddle_plugin::abi::{PassKind, ReportKind};
use heddle_plugin::{Attributes, Block, Symbol, Value};

use super::unit::{Effects, Summary, Unit};
use crate::cache::PhaseCache;
use crate::pipeline::Pipeline;
use crate::plugins::PassId;
use crate::{Statistics, trace};

/// What all the workers of one phase share.
#[derive(Clone, Copy)]
pub struct Shared<'a> {
    pub pipeline: &'a Pipeline,
    pub unit: &'a Unit<'a>,
    /// By symbol.
    pub summaries: &'a [OnceLock<Summary>],
    pub mentions: &'a [u32],
    /// Whether the summaries are from an earlier phase, and so all visible.
    pub is_late: bool,
    pub cache: Option<&'a PhaseCache>,
    /// Only the phase that reads the input has one.
    pub gate: Option<&'a Gate<'a>>,
}

/// A set of symbols that is cheap to clear.
#[derive(Default)]
pub struct SymbolSet {
    contains: Vec<bool>,
    pub members: Vec<Symbol>,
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
    pub effects: Effects,
    pub inferred: Attributes,
    /// Whether what was inferred of callees may have ceased to be true.
    distrusts_callees: bool,
    pub annotations: Annotations,
    pub code: Option<Compiled>,
    pub text: String,
    /// Why the running pass failed, and where.
    pub failure: Option<(ReportKind, Diagnostic)>,
    /// The symbols that passes have come by other than through the function's own text.
    pub discovered: Vec<Symbol>,
    /// The names that they have looked for.
    pub sought: Vec<String>,
    /// The names that snapshots have shown.
    pub names_given: HashSet<String>,
}

pub struct Surroundings<'a> {
    pub shared: Shared<'a>,
    /// The functions whose summaries are sure to be ready.
    pub visible: &'a mut SymbolSet,
    pub statistics: Option<&'a mut Statistics>,
    pub running: PassId,
    pub notes: Notes,
    /// Only a module pass has one.
    pub editor: Option<&'a mut dyn Editor>,
}

impl<'a> Surroundings<'a> {
    fn summary(&self, function: Symbol) -> Option<&'a Summary> {
        let Shared { summaries, is_late, .. } = self.shared;
        (is_late || self.visible.contains(function)).then(|| summaries.get(function.index())?.get()).flatten()
    }

    /// A plugin that has changed this function may have given it new effects, as instrumentation does. In a late phase
    /// it may be doing the same to the callees, whose summaries are older than that.
    pub fn distrust_inferences(&mut self) {
        self.notes.inferred = self.notes.inferred & Attributes::NO_INLINE;
        self.notes.distrusts_callees = self.shared.is_late;
    }

    /// The instruction's place in the input, or else the function's.
    pub fn place(&self, body: &Body, value: Value) -> Option<usize> {
        let own = self.shared.unit.module.get(body.symbol()).map_or(0, |function| function.origin);
        [body.origin(value), own].into_iter().find(|&origin| origin != 0).map(|origin| origin as usize)
    }

    /// What the running pass says of an instruction, or of the function.
    fn diagnostic(&self, body: &Body, value: Value, severity: Severity, message: String) -> Diagnostic {
        Diagnostic {
            severity,
            message,
            offset: self.place(body, value),
            source: SourcePlace::of(body, value).map(Box::new),
            function: self.shared.unit.module.get(body.symbol()).map(|function| function.name.as_str().into()),
            is_final: !self.shared.pipeline.plugins.plugin_of(self.running).is_first_party(),
        }
    }
}

impl Environment for Surroundings<'_> {
    #[inline]
    fn callee(&self, function: Symbol) -> Option<Callee<'_>> {
        let summary = self.summary(function)?;
        Some(Callee {
            body: summary.body.as_ref(),
            mentions: self.shared.mentions[function.index()],
            inferred: if self.notes.distrusts_callees { Attributes::NONE } else { summary.inferred },
        })
    }

    fn spliced(&mut self, callee: Symbol) {
        let Some(Summary { body: Some(body), visible, .. }) = self.summary(callee) else { return };
        visible.iter().for_each(|&function| self.visible.insert(function));
        self.notes.discovered.extend(&body.bindings.symbols);
    }

    fn infer(&mut self, attributes: Attributes) {
        self.notes.inferred |= attributes;
    }

    fn looked_up(&mut self, name: &str, found: Symbol) {
        match found.some() {
            Some(found) => self.notes.discovered.push(found),
            None => self.notes.sought.push(name.to_owned()),
        }
    }

    fn loaded_address(&mut self, symbol: Symbol) {
        self.notes.discovered.push(symbol);
    }

    fn add_initializer(&mut self, initializer: Initializer, is_destructor: bool) {
        self.notes.effects.initializers.push((initializer, is_destructor));
    }

    #[inline]
    fn resolve_component<'n>(&'n self, name: &'n [u8], is_writing: bool) -> &'n [u8] {
        let plugins = &self.shared.pipeline.plugins;
        if plugins.plugin_of(self.running).is_first_party() {
            return plugins.own_component(name);
        }
        plugins.check_component(self.running, name, is_writing);
        name
    }

    fn claimant(&self) -> Option<&str> {
        let pipeline = self.shared.pipeline;
        let is_ours = pipeline.plugins.plugin_of(self.running).is_first_party();
        let pass = pipeline.pass(self.running);
        (!is_ours && pass.kind != PassKind::Module).then_some(&pass.name)
    }

    fn option(&self, name: &str) -> Option<&str> {
        let pipeline = self.shared.pipeline;
        let index = pipeline.pass(self.running).options.iter().position(|option| option.name == name)?;
        Some(&pipeline.settings[self.running][index])
    }

    fn is_counting(&self) -> bool {
        self.statistics.is_some()
    }

    fn report(&mut self, body: &Body, kind: ReportKind, id: u32, text: &str) {
        let pass = &self.shared.pipeline.pass(self.running).name;
        match kind {
            ReportKind::Count => {
                if let Some(statistics) = &mut self.statistics {
                    statistics.pass(pass).count(text, id.into());
                }
            }
            ReportKind::Error | ReportKind::Panic => {
                let failure = self.diagnostic(body, Value::from_raw(id), Severity::Error, text.to_owned());
                self.notes.failure.get_or_insert((kind, failure));
            }
            ReportKind::Rejection => {
                let error = self.diagnostic(body, Value::from_raw(id), Severity::Error, format!("{text} [{pass}]"));
                self.notes.effects.diagnostics.push(Diagnostic { is_final: true, ..error });
            }
            ReportKind::Warning | ReportKind::Note => {
                let severity = if kind == ReportKind::Warning { Severity::Warning } else { Severity::Note };
                let diagnostic = self.diagnostic(body, Value::from_raw(id), severity, format!("{text} [{pass}]"));
                self.notes.effects.diagnostics.push(diagnostic);
            }
            ReportKind::ValueAnnotation => self.notes.annotations.values.push((Value::from_raw(id), text.to_owned())),
            ReportKind::BlockAnnotation => self.notes.annotations.blocks.push((Block::from_raw(id), text.to_owned())),
            ReportKind::ZoneBegin => trace::begin_plugin_zone(text),
            ReportKind::ZoneEnd => trace::end_plugin_zone(),
            ReportKind::Output => self.notes.text.push_str(text),
            _ => {}
        }
    }

    fn emit_code(&mut self, compiled: Compiled) {
        self.notes.code = Some(compiled);
    }

    fn editor(&mut self) -> Option<&mut dyn Editor> {
        Some(&mut **self.editor.as_mut()?)
    }
}
