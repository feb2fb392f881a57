//! The function in hand, and what each step does to it.

use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::Ordering;
use std::time::Instant;

use heddle_ir::body::{Change, ComponentKind, ComponentSpec};
use heddle_ir::host::Editor;
use heddle_ir::{Body, Diagnostic, ErrorKind, Verifier};
use heddle_llvm::FunctionText;
use heddle_plugin::abi::{PassKind, ReportKind, Request, View};
use heddle_plugin::{Attributes, Stage, Symbol, Value};

use super::Result;
use super::environment::{Context, Notes, PassEnvironment, SymbolSet};
use crate::error::{OUT_OF_MEMORY, internal_error};
use crate::pipeline::{Action, Pipeline, Step};
use crate::plugins::PassId;
use crate::system::crash;
use crate::{Statistics, trace};

/// A worker keeps one for all its functions.
pub struct Job {
    pub body: Body,
    pub verifier: Verifier,
    pub statistics: Option<Statistics>,
    /// The functions whose summaries are sure to be ready.
    pub visible: SymbolSet,
    pub notes: Notes,
    pub failure: Option<Diagnostic>,
    level: u32,
    /// The steps that the function's own file has disabled.
    skipped: Vec<usize>,
    /// The latest step that changed the function.
    last_change: Option<usize>,
    /// `None` if that is not known. A loop that has been seen is taken to stay.
    has_loop: Option<bool>,
    /// Whether the function has reached code generation, which knows nothing of promises.
    has_dropped_promises: bool,
    /// By pass, whether an analysis's result is right for the function as it now is.
    is_valid: Vec<bool>,
}

impl AsMut<Body> for Job {
    #[inline]
    fn as_mut(&mut self) -> &mut Body {
        &mut self.body
    }
}

/// What run conditions ask.
impl Job {
    #[inline]
    pub fn is_due(&self, context: &Context, step: usize) -> bool {
        let Step { from_level, cleans_up_after, trigger, .. } = &context.pipeline.steps[step];
        *from_level <= self.level
            && *cleans_up_after <= self.last_change
            && self.failure.is_none()
            && !self.skipped.contains(&step)
            && !(trigger.needs_loop && self.has_loop == Some(false))
            && (trigger.opcodes.is_empty() || trigger.opcodes.iter().any(|&opcode| self.body.holds(opcode)))
    }

    /// Whether one of these steps would run if none before it did.
    pub fn has_work_in(&mut self, context: &Context, steps: Range<usize>) -> bool {
        steps.into_iter().any(|step| {
            if self.has_loop.is_none() && context.pipeline.steps[step].trigger.needs_loop && self.is_due(context, step)
            {
                self.has_loop = Some(self.body.has_cycle());
            }
            self.is_due(context, step)
        })
    }

    #[inline]
    pub fn is_stale(&self, analysis: PassId) -> bool {
        !self.is_valid[analysis]
    }

    /// Counts a step that is due, so it is asked once.
    #[inline]
    pub fn survives_bisection(&self, context: &Context, step: usize) -> bool {
        let step = &context.pipeline.steps[step];
        let Some(limit) = context.pipeline.options.bisect.filter(|_| step.is_optional()) else { return true };
        let number = context.optional_runs.fetch_add(1, Ordering::Relaxed) + 1;
        if number == limit {
            eprintln!("bisect: run {number} is {} on @{}", step.name, context.name_of(&self.body).unwrap_or_default());
        }
        number <= limit
    }
}

impl Job {
    pub fn new(pipeline: &Pipeline) -> Self {
        let mut body = Body::new(&pipeline.components);
        body.set_keeps_names(pipeline.keeps_names());
        Self {
            body,
            verifier: Verifier::default(),
            statistics: pipeline.options.statistics.then(Statistics::default),
            visible: SymbolSet::default(),
            notes: Notes::default(),
            failure: None,
            level: 0,
            skipped: Vec::new(),
            last_change: None,
            has_loop: None,
            has_dropped_promises: false,
            is_valid: vec![false; pipeline.plugins.passes.len()],
        }
    }

    /// Starts on the function that is in the body, and that has waited for these callees.
    pub fn begin(&mut self, context: &Context, callees: &[Symbol]) -> Result {
        let options = &context.pipeline.options;
        let is_exempt = self.body.signature().attributes().contains(Attributes::OPT_NONE) && options.passes.is_none();
        self.level = if is_exempt { 0 } else { options.level };
        self.skipped.clear();
        if let Some(Some(effort)) = context.efforts.get(self.body.symbol().index()) {
            self.level = self.level.min(effort.level);
            if !effort.disabled.is_empty() {
                self.skipped.extend(context.pipeline.steps_named(&effort.disabled));
            }
        }
        self.body.set_mode(self.level, options.verify_each, context.module.compilation);
        if options.size_level > 0 && self.level > 0 {
            self.body.optimize_for_size(options.size_level > 1);
        }
        self.body.take_change();
        (self.notes, self.failure, self.last_change, self.has_loop, self.has_dropped_promises) = Default::default();
        self.is_valid.fill(false);
        self.visible.clear();
        callees.iter().for_each(|&callee| self.visible.insert(callee));

        self.body.forget_target();
        match context.describer {
            Some(target) if self.body.symbol() != Symbol::NONE => {
                let entry = context.pipeline.pass(target).entry;
                self.lend(context, target, None, |view| entry.call(Request::Describe, view))
            }
            _ => Ok(()),
        }
    }

    pub fn analyse(&mut self, context: &Context, analysis: PassId) -> Result {
        self.call(context, analysis, Request::Run, None)?;
        // Interning a constant is no change.
        if self.body.take_change() != Change::Nothing {
            return Err(self.blame(context, analysis, None, "edited the function, which no analysis may do"));
        }
        self.is_valid[analysis] = true;
        Ok(())
    }

    /// Runs a step whose analyses are valid.
    pub fn run(&mut self, context: &Context, index: usize) -> Result {
        let (pipeline, step) = (&context.pipeline, &context.pipeline.steps[index]);
        if let Some(statistics) = &mut self.statistics {
            let analyses = step.analyses.iter().filter(|&&analysis| Some(analysis) != step.pass());
            analyses.for_each(|&analysis| statistics.pass(pipeline.name(analysis)).chances += 1);
        }
        match step.action {
            Action::Run(pass) if pipeline.pass(pass).kind == PassKind::Analysis => {}
            Action::Run(pass) => {
                if step.stage == Some(Stage::Codegen) || Some(pass) == pipeline.target {
                    self.drop_promises(context, pass)?;
                }
                let start = (context.explained == Some(self.body.symbol())).then(Instant::now);
                self.call(context, pass, Request::Run, None)?;
                let time = start.map(|start| start.elapsed());
                if self.after_pass(context, pass, index)? != Change::Nothing
                    && let Some(time) = time
                {
                    self.take_snapshot(context, &step.name, time)?;
                }
            }
            Action::Write => self.notes.llvm = Some(self.write_annotated(context)?),
            Action::Show => eprintln!("{}", self.write_annotated(context)?),
        }
        Ok(())
    }

    fn drop_promises(&mut self, context: &Context, upcoming: PassId) -> Result {
        if std::mem::replace(&mut self.has_dropped_promises, true) {
            return Ok(());
        }
        self.body.drop_promises();
        if self.body.take_change() == Change::Nothing {
            return Ok(());
        }
        self.is_valid.fill(false);
        self.refresh(context, upcoming)
    }

    /// Deals with what a step's pass has just done to the function.
    pub fn after_pass(&mut self, context: &Context, pass: PassId, step: usize) -> Result<Change> {
        let (pipeline, change) = (&context.pipeline, self.body.take_change());
        if change > Change::Components {
            self.last_change = Some(step);
            let is_first_party = pipeline.pass(pass).is_first_party;
            if pipeline.options.verify_each || !is_first_party {
                self.verify(context, pass)?;
            }
            if !is_first_party {
                self.notes.distrust_inferences(context);
            }
        }
        if change == Change::ControlFlow && self.has_loop == Some(false) {
            self.has_loop = None;
        }
        if change != Change::Nothing {
            self.invalidate(context, pass, change)?;
        }
        if pipeline.steps[step].is_printed {
            eprintln!("; after {}\n{}", pipeline.steps[step].name, self.write(context));
        }
        Ok(change)
    }

    fn verify(&mut self, context: &Context, pass: PassId) -> Result {
        let verify = if context.pipeline.options.verify_each { Verifier::verify_thoroughly } else { Verifier::verify };
        Verifier::verify_ids(&self.body, &context.module)
            .and_then(|()| verify(&mut self.verifier, &self.body, &context.module))
            .map_err(|fault| self.blame(context, pass, fault.offset, &format!("left the IR broken: {fault}")))
    }

    /// Marks as stale each analysis that the change bears on, and that the pass does not preserve.
    fn invalidate(&mut self, context: &Context, pass: PassId, change: Change) -> Result {
        let (pipeline, mut claims) = (&context.pipeline, Vec::new());
        for &analysis in &pipeline.analyses {
            let is_immune = change != Change::ControlFlow && pipeline.pass(analysis).is_control_flow_only;
            if self.is_stale(analysis) || is_immune {
                continue;
            }
            if !pipeline.configured[pass].preserves.contains(&analysis) {
                self.is_valid[analysis] = false;
                trace::message(|| format!("{} made {} stale", pipeline.name(pass), pipeline.name(analysis)));
            } else if pipeline.options.verify_each {
                claims.push(analysis);
            }
        }
        claims.into_iter().try_for_each(|analysis| self.check_claim(context, pass, analysis))
    }

    /// Recomputes an analysis that a pass says it has preserved.
    fn check_claim(&mut self, context: &Context, pass: PassId, analysis: PassId) -> Result {
        let components = &context.pipeline.pass(analysis).components;
        let copy = |body: &mut Body| components.iter().map(|spec| body.component_copy(spec)).collect::<Vec<_>>();
        let claimed = copy(&mut self.body);
        self.is_valid[analysis] = false;
        self.refresh(context, analysis)?;
        // Entities that are newer than the claim have no item in it.
        let holds = |(spec, (fresh, claimed)): (&ComponentSpec, (Vec<u8>, Vec<u8>))| match spec.kind {
            ComponentKind::List => fresh == claimed,
            _ => fresh.starts_with(&claimed),
        };
        if components.iter().zip(copy(&mut self.body).into_iter().zip(claimed)).all(holds) {
            return Ok(());
        }
        let claim = format!("claims to preserve `{}`, but changed its result", context.pipeline.name(analysis));
        Err(self.blame(context, pass, None, &claim))
    }

    /// Outside a schedule, runs those that are stale of the analyses that a pass needs or is.
    pub fn refresh(&mut self, context: &Context, pass: PassId) -> Result {
        for &analysis in &context.pipeline.configured[pass].analyses {
            if self.is_stale(analysis) {
                self.analyse(context, analysis)?;
            }
        }
        Ok(())
    }

    fn write_annotated(&mut self, context: &Context) -> Result<FunctionText> {
        if !context.pipeline.options.print.is_empty() {
            // An annotation can refer to a value or a block only by name.
            super::snapshot::name_everything(&mut self.body, &mut Default::default());
        }
        for &analysis in &context.pipeline.printed {
            self.call(context, analysis, Request::Print, None)?;
        }
        for &component in &context.pipeline.printed_components {
            let found = super::lasting::annotate(&self.body, &context.module, &self.notes, component);
            self.notes.annotations.values.extend(found.values);
            self.notes.annotations.blocks.extend(found.blocks);
        }
        Ok(self.write(context))
    }

    fn write(&mut self, context: &Context) -> FunctionText {
        heddle_llvm::write_function(&self.body, &context.module, &std::mem::take(&mut self.notes.annotations))
    }

    /// Makes a request of a pass, and measures it.
    pub fn call(
        &mut self,
        context: &Context,
        pass: PassId,
        request: Request,
        editor: Option<&mut dyn Editor>,
    ) -> Result {
        let (entry, start, before) =
            (context.pipeline.pass(pass).entry, self.start_timing(), self.body.instruction_count());
        let outcome = self.lend(context, pass, editor, |view| entry.call(request, view));
        self.record(context.pipeline.name(pass), start, before);
        outcome
    }

    /// The one place where the host enters a plugin. Only a module pass has an editor.
    pub fn lend(
        &mut self,
        context: &Context,
        pass: PassId,
        editor: Option<&mut dyn Editor>,
        plugin: impl FnOnce(NonNull<View>),
    ) -> Result {
        let (pipeline, Self { body, notes, visible, statistics, .. }) = (&context.pipeline, &mut *self);
        let _zone = trace::zone(pipeline.name(pass), "");
        let is_explained = context.explained == Some(body.symbol());
        body.ask_for_remarks(if is_explained { u8::MAX } else { pipeline.configured[pass].remarks });
        let (statistics, editor) = (statistics.as_mut(), editor.map(|editor| editor as &mut dyn Editor));
        let mut environment = PassEnvironment { context, pass, notes, visible, statistics, editor };
        let function = body.symbol();
        let suspect = fmt::from_fn(|out| {
            context.module.get(function).map_or(Ok(()), |function| write!(out, "in @{}, ", function.name))?;
            write!(
                out,
                "the {:?} `{}` ({})",
                pipeline.pass(pass).kind,
                pipeline.name(pass),
                pipeline.plugins.plugin_of(pass)
            )
        });
        let run = || crash::blame(&suspect, || body.lend(&context.module, &mut environment, plugin));
        let lent = pipeline.plugins.serve(pass, run);
        match (lent, self.notes.failure.take()) {
            (Ok(()), None) => Ok(()),
            (Err(fault), _) => {
                Err(self.blame(context, pass, None, &format!("made a request that the host refuses: {fault}")))
            }
            (_, Some((ReportKind::Panic, panic))) if panic.message.starts_with(OUT_OF_MEMORY) => Err(Diagnostic {
                message: self.attribute(context, pass, OUT_OF_MEMORY),
                kind: ErrorKind::OutOfMemory,
                ..panic
            }),
            (_, Some((ReportKind::Panic, panic))) => {
                Err(self.blame(context, pass, panic.offset, &format!("panicked: {panic}")))
            }
            (_, Some((_, error))) => {
                Err(Diagnostic { message: self.attribute(context, pass, &error.message), ..error })
            }
        }
    }

    /// A pass's message, with who says it and of what.
    fn attribute(&self, context: &Context, pass: PassId, message: &str) -> String {
        format!("{message}; {}by {}", self.within(context), context.pipeline.plugins.describe(pass))
    }

    /// An error that is the fault of a pass, not of the input.
    pub fn blame(&self, context: &Context, pass: PassId, offset: Option<usize>, deed: &str) -> Diagnostic {
        let message = format!("{}{} {deed}", self.within(context), context.pipeline.plugins.describe(pass));
        let is_first_party = context.pipeline.pass(pass).is_first_party;
        let error =
            if is_first_party { internal_error(&message) } else { Diagnostic::new(message).of_kind(ErrorKind::Plugin) };
        Diagnostic { offset: offset.or(context.place(&self.body, Value::NONE)), ..error }
    }

    /// The part of a message that names the function. A module pass may be in none.
    fn within(&self, context: &Context) -> String {
        context.name_of(&self.body).map_or(String::new(), |name| format!("in @{name}, "))
    }
}

/// Statistics.
impl Job {
    #[inline]
    pub fn start_timing(&self) -> Option<Instant> {
        self.statistics.is_some().then(Instant::now)
    }

    /// Counts a run that found the function with so many instructions.
    #[inline]
    pub fn record(&mut self, name: &str, start: Option<Instant>, before: usize) {
        if let (Some(statistics), Some(start)) = (&mut self.statistics, start) {
            statistics.record(name, start.elapsed(), before, self.body.instruction_count());
        }
    }

    /// Notes that each pass of a phase has had its turn, whether it runs or not.
    #[inline]
    pub fn count_chances(&mut self, context: &Context, phase: usize) {
        let Some(statistics) = &mut self.statistics else { return };
        let pipeline = &context.pipeline;
        for pass in pipeline.steps[pipeline.phases[phase].steps.clone()].iter().filter_map(Step::pass) {
            statistics.pass(pipeline.name(pass)).chances += 1;
        }
    }
}
