//! Running steps on one function: what each system of the schedule does.

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use heddle_ir::body::Change;
use heddle_ir::{Body, Diagnostic, Verifier};
use heddle_llvm::FunctionText;
use heddle_plugin::abi::{PassKind, ReportKind, Request, View};
use heddle_plugin::{Symbol, Value};

use super::environment::{Shared, Surroundings};
use crate::pipeline::{Action, Pipeline, Step};
use crate::plugins::PassId;
use crate::trace;

type Result<T = ()> = std::result::Result<T, Diagnostic>;

/// One function's passage through some steps.
pub struct Job<'a> {
    pub surroundings: Surroundings<'a>,
    pub verifier: &'a mut Verifier,
    /// By pass, whether an analysis's result is right for the function as it now is.
    pub is_current: &'a mut [bool],
    /// How many optional passes have been due, over all functions.
    pub optional_runs: &'a AtomicU64,
    pub steps: Range<usize>,
    /// The step that is running, and the latest that changed the function.
    pub step: usize,
    pub last_change: Option<usize>,
    pub level: u32,
    pub written: Option<FunctionText>,
    pub failure: Option<Diagnostic>,
}

impl<'a> Job<'a> {
    pub fn pipeline(&self) -> &'a Pipeline {
        self.surroundings.shared.pipeline
    }

    fn function_name(&self, body: &Body) -> &'a str {
        self.surroundings.shared.unit.module.get(body.symbol()).map_or("", |function| &function.name)
    }

    /// The start of a message about the function. A module pass may be in none.
    fn within(&self, body: &Body) -> String {
        body.symbol().some().map_or(String::new(), |_| format!("in @{}, ", self.function_name(body)))
    }

    /// Has the target tell passes of its machine.
    pub fn describe_target(&mut self, body: &mut Body) {
        body.forget_target();
        if let Some(target) = self.surroundings.shared.unit.describer.filter(|_| body.symbol() != Symbol::NONE) {
            let entry = self.pipeline().pass(target).entry;
            self.failure = self.enter(body, target, |view| entry.call(Request::Describe, view)).err();
        }
    }

    /// Whether a step is to run on this function.
    #[inline]
    pub fn is_due(&mut self, body: &Body, index: usize) -> bool {
        if !self.steps.contains(&index) || self.failure.is_some() {
            return false;
        }
        let step = &self.pipeline().steps[index];
        let Action::Run(pass) = step.action else { return true };
        self.step = index;
        let has_work = step.from_level <= self.level && step.cleans_up_after <= self.last_change;
        let is_due = has_work && self.survives_bisection(body, step, pass);
        if !is_due {
            self.count_skip(pass);
        }
        is_due
    }

    fn survives_bisection(&self, body: &Body, step: &Step, pass: PassId) -> bool {
        let Some(limit) = self.pipeline().options.bisect.filter(|_| step.is_optional()) else { return true };
        let number = self.optional_runs.fetch_add(1, Ordering::Relaxed) + 1;
        if number == limit {
            eprintln!("bisect: run {number} is {} on @{}", self.pipeline().pass(pass).name, self.function_name(body));
        }
        number <= limit
    }

    /// Whether an analysis must run for its result to be right.
    #[inline]
    pub fn is_stale(&mut self, analysis: PassId) -> bool {
        if self.is_current[analysis] {
            self.count_skip(analysis);
        }
        !self.is_current[analysis] && self.failure.is_none()
    }

    #[inline]
    fn count_skip(&mut self, pass: PassId) {
        let pipeline = self.pipeline();
        if let Some(statistics) = &mut self.surroundings.statistics {
            statistics.pass(&pipeline.pass(pass).name).skips += 1;
        }
    }

    pub fn analyse(&mut self, body: &mut Body, analysis: PassId) -> Result {
        self.call(body, analysis, Request::Run)?;
        // Interning a constant is no change.
        if body.take_change() != Change::Nothing {
            return Err(self.blame(body, analysis, None, "edited the function, which no analysis may do"));
        }
        self.is_current[analysis] = true;
        Ok(())
    }

    /// Runs a step whose analyses are current.
    pub fn run(&mut self, body: &mut Body, step: &Step) -> Result {
        match step.action {
            Action::Run(pass) if self.pipeline().pass(pass).kind == PassKind::Analysis => {}
            Action::Run(pass) => self.transform(body, pass)?,
            Action::Write => self.written = Some(self.write(body, true)?),
            Action::Show => eprintln!("{}", self.write(body, true)?),
        }
        Ok(())
    }

    fn transform(&mut self, body: &mut Body, pass: PassId) -> Result {
        let start = self.is_explained(body).then(Instant::now);
        self.call(body, pass, Request::Run)?;
        let time = start.map(|start| start.elapsed());
        match (self.settle(body, pass)?, time) {
            (Change::Nothing, _) | (_, None) => Ok(()),
            (_, Some(time)) => self.take_snapshot(body, &self.pipeline().pass(pass).name, time),
        }
    }

    /// Deals with what a pass has just done to the function.
    pub fn settle(&mut self, body: &mut Body, pass: PassId) -> Result<Change> {
        let pipeline = self.pipeline();
        let change = body.take_change();
        if change != Change::Nothing {
            self.last_change = Some(self.step);
            if pipeline.options.verify_each || !pipeline.plugins.plugin_of(pass).is_first_party() {
                self.verify(body, pass)?;
            }
            if !pipeline.plugins.plugin_of(pass).is_first_party() {
                self.surroundings.distrust_inferences();
            }
            self.outdate(body, pass, change)?;
        }
        if pipeline.options.print_after.contains(&pipeline.pass(pass).name) {
            let text = self.write(body, false)?;
            eprintln!("; after {}\n{text}", pipeline.pass(pass).name);
        }
        Ok(change)
    }

    pub fn verify(&mut self, body: &Body, pass: PassId) -> Result {
        let Shared { pipeline, unit, .. } = self.surroundings.shared;
        let verify = if pipeline.options.verify_each { Verifier::verify_thoroughly } else { Verifier::verify };
        Verifier::verify_ids(body, &unit.module)
            .and_then(|()| verify(self.verifier, body, &unit.module))
            .map_err(|fault| self.blame(body, pass, fault.offset, &format!("left the IR broken: {fault}")))
    }

    fn outdate(&mut self, body: &mut Body, pass: PassId, change: Change) -> Result {
        let pipeline = self.pipeline();
        let mut claims = Vec::new();
        for (analysis, is_current) in self.is_current.iter_mut().enumerate().filter(|(_, is_current)| **is_current) {
            let declared = pipeline.pass(analysis);
            if change == Change::ControlFlow || !declared.is_control_flow_only {
                *is_current = pipeline.pass(pass).preserves.contains(&declared.name);
                if !*is_current {
                    trace::message(|| format!("{} made {} stale", pipeline.pass(pass).name, declared.name));
                }
                claims.extend((*is_current && pipeline.options.verify_each).then_some(analysis));
            }
        }
        claims.into_iter().try_for_each(|analysis| self.check_claim(body, pass, analysis))
    }

    /// Recomputes an analysis that a pass says it has preserved.
    fn check_claim(&mut self, body: &mut Body, pass: PassId, analysis: PassId) -> Result {
        let declared = self.pipeline().pass(analysis);
        let snapshot =
            |body: &mut Body| declared.components.iter().map(|spec| body.component_copy(spec)).collect::<Vec<_>>();
        let claimed = snapshot(body);
        self.refresh(body, analysis)?;
        // Entities that are newer than the claim have no item in it.
        if snapshot(body).iter().zip(&claimed).all(|(fresh, claimed)| fresh.starts_with(claimed)) {
            return Ok(());
        }
        Err(self.blame(body, pass, None, &format!("claims to preserve `{}`, but changed its result", declared.name)))
    }

    /// Runs an analysis, and first those that it needs and that are stale.
    pub fn refresh(&mut self, body: &mut Body, analysis: PassId) -> Result {
        let pipeline = self.pipeline();
        for needed in pipeline.pass(analysis).requires.iter().filter_map(|name| pipeline.plugins.find(name)) {
            if !self.is_current[needed] {
                self.refresh(body, needed)?;
            }
        }
        self.analyse(body, analysis)
    }

    fn write(&mut self, body: &mut Body, is_annotated: bool) -> Result<FunctionText> {
        let printed = &self.pipeline().printed;
        if is_annotated && !printed.is_empty() {
            // An annotation can refer to a value or a block only by name.
            super::snapshot::name_everything(body, &mut Default::default());
            printed.iter().try_for_each(|&analysis| self.call(body, analysis, Request::Print).map(drop))?;
        }
        let annotations = std::mem::take(&mut self.surroundings.notes.annotations);
        Ok(heddle_llvm::write_function(body, &self.surroundings.shared.unit.module, &annotations))
    }

    pub fn call(&mut self, body: &mut Body, pass: PassId, request: Request) -> Result {
        let declared = self.pipeline().pass(pass);
        let start = self.surroundings.statistics.is_some().then(|| (Instant::now(), body.instruction_count()));
        let outcome = self.enter(body, pass, |view| declared.entry.call(request, view));
        if let (Some(statistics), Some((start, before))) = (&mut self.surroundings.statistics, start) {
            statistics.record(&declared.name, start, before, body.instruction_count());
        }
        outcome
    }

    /// The one place where the host enters a plugin.
    pub fn enter(&mut self, body: &mut Body, pass: PassId, plugin: impl FnOnce(NonNull<View>)) -> Result {
        let _zone = trace::zone(&self.pipeline().pass(pass).name, "");
        self.surroundings.running = pass;
        let Shared { pipeline, unit, .. } = self.surroundings.shared;
        let lent = pipeline.plugins.serve(pass, || body.lend(&unit.module, &mut self.surroundings, plugin));
        match (lent, self.surroundings.notes.failure.take()) {
            (Ok(()), None) => Ok(()),
            (Err(fault), _) => {
                Err(self.blame(body, pass, None, &format!("made a request that the host refuses: {fault}")))
            }
            (_, Some((ReportKind::Panic, panic))) => {
                Err(self.blame(body, pass, panic.offset, &format!("panicked: {panic}")))
            }
            (_, Some((_, error))) => {
                let (pass, within) = (self.pipeline().plugins.describe(pass), self.within(body));
                Err(Diagnostic { message: format!("{error}; {within}by {pass}"), ..error })
            }
        }
    }

    /// An error that is the fault of a pass, not of the input.
    pub fn blame(&self, body: &Body, pass: PassId, offset: Option<usize>, deed: &str) -> Diagnostic {
        let plugins = &self.pipeline().plugins;
        let message = format!("{}{} {deed}", self.within(body), plugins.describe(pass));
        let is_ours = plugins.plugin_of(pass).is_first_party();
        let message = if is_ours { super::internal_error(&message) } else { message };
        let offset = offset.or(self.surroundings.place(body, Value::NONE));
        Diagnostic { offset, is_final: !is_ours, ..Diagnostic::new(message) }
    }
}
