//! Resolves what passes declare, and what the user asks, into one list of steps.

mod configured;
mod order;
mod remarks;
mod steps;

use std::ops::Range;

pub use configured::{Configured, input_files};
use heddle_ir::body::ComponentSpec;
use heddle_ir::lasting::Spec;
use heddle_ir::support::Gate;
use heddle_plugin::Stage;
use heddle_plugin::abi::PassKind;

use crate::plugins::{Pass, PassId, Plugins, Trigger};
use crate::source::History;
use crate::{Error, Options, Result};

/// What a compilation is for.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Goal {
    /// The output of the back end of that name.
    Target(String),
    /// The output of the back end that takes the module's triple. No pipeline is resolved for this.
    TripleTarget,
    /// LLVM IR text.
    Llvm,
    /// Saved IR.
    Saved,
}

impl Goal {
    /// What `--target` means.
    pub fn of(target: &str) -> Self {
        match target {
            "" => Self::TripleTarget,
            "llvm" => Self::Llvm,
            _ => Self::Target(target.to_owned()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    Run(PassId),
    /// Writes the function as LLVM IR, for the output.
    Write,
    /// Writes it to standard error.
    Show,
}

/// One instance of a pass, or one of the host's own actions.
#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// The instance's.
    pub name: String,
    /// `None` for a pass that the user listed.
    pub stage: Option<Stage>,
    pub from_level: u32,
    /// It runs only if this step, or one since, has changed the function.
    pub cleans_up_after: Option<usize>,
    pub trigger: Trigger,
    /// The analyses that it needs, directly or not, each after those that it needs itself.
    pub analyses: Vec<PassId>,
    /// Whether `--print-after` names it.
    pub is_printed: bool,
    /// Why it stands here.
    pub reasons: Vec<String>,
}

impl Step {
    pub fn pass(&self) -> Option<PassId> {
        if let Action::Run(pass) = self.action { Some(pass) } else { None }
    }

    /// Whether the program can be compiled without it.
    pub fn is_optional(&self) -> bool {
        self.pass().is_some() && (self.from_level > 0 || self.stage.is_none())
    }

    pub fn is_late(&self) -> bool {
        self.stage.is_some_and(|stage| stage.to_raw() >= Stage::Late.to_raw())
    }
}

/// Steps that every function finishes before any goes on.
#[derive(Clone, Debug)]
pub struct Phase {
    pub kind: PhaseKind,
    pub steps: Range<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum PhaseKind {
    /// Callees come before their callers, which may inline them.
    BottomUp,
    /// Only on the functions that are still needed, in any order.
    Late,
    /// One module pass.
    Module,
}

pub struct Pipeline {
    pub plugins: Plugins,
    pub options: Options,
    pub goal: Goal,
    /// By pass.
    pub configured: Vec<Configured>,
    pub steps: Vec<Step>,
    pub phases: Vec<Phase>,
    /// What is doubtful in the declarations of the passes that run.
    pub warnings: Vec<String>,
    /// The analyses that are shown beside the IR.
    pub printed: Vec<PassId>,
    pub printed_components: Vec<&'static Spec>,
    /// The analyses that are shown, or that some step needs, each after those that it needs itself.
    pub analyses: Vec<PassId>,
    /// Those that the steps and these analyses provide.
    pub components: Vec<ComponentSpec>,
    /// The back end, unless the output is IR.
    pub target: Option<PassId>,
    /// What the input is held to, if the back end lists what it accepts.
    pub gate: Option<Gate>,
    /// The most instructions of a callee whose body some pass wants to read.
    pub largest_callee: u32,
    /// The same, for one that goes with its one caller.
    pub largest_sole_callee: u32,
    /// What the input has been through, and what the output will have.
    pub before: History,
    pub after: History,
}

impl Pipeline {
    pub fn resolve(plugins: &Plugins, options: &Options, goal: Goal, history: &History) -> Result<Self> {
        if options.level > 3 {
            return Err(Error::usage(format_args!("there is no level {}: use 0 to 3", options.level)));
        }
        for name in options.disabled.iter().chain(&options.print_after) {
            find(plugins, name, "pass", |_| true)?;
        }
        let lasting = all_lasting(plugins, history)?;
        let (mut printed, mut printed_components) = (Vec::new(), Vec::new());
        for name in &options.print {
            let analysis = find(plugins, name, "analysis", |pass| pass.kind == PassKind::Analysis);
            match (analysis, Spec::find(&lasting, name)) {
                (Err(_), Some(component)) => printed_components.push(component),
                (Ok(analysis), Some(component))
                    if plugins.passes[analysis].is_first_party && !component.is_heddles() =>
                {
                    printed_components.push(component)
                }
                (analysis, _) => printed.push(analysis?),
            }
        }
        let mut pipeline = Self {
            printed,
            printed_components,
            configured: configured::all(plugins, &options.settings)?,
            target: match &goal {
                Goal::Target(name) => Some(find(plugins, name, "target", Pass::is_target)?),
                _ => None,
            },
            largest_callee: plugins.passes.iter().map(|pass| pass.largest_callee).max().unwrap_or(0),
            largest_sole_callee: plugins.passes.iter().map(|pass| pass.largest_sole_callee).max().unwrap_or(0),
            plugins: plugins.clone(),
            options: options.clone(),
            goal,
            gate: None,
            steps: Vec::new(),
            phases: Vec::new(),
            warnings: Vec::new(),
            analyses: Vec::new(),
            components: Vec::new(),
            before: history.clone(),
            after: History { lasting, ..history.clone() },
        };
        remarks::ask(&mut pipeline.configured, &options.remarks)?;
        pipeline.add_steps(plugins)?;
        pipeline.divide_into_phases();
        pipeline.collect_components()?;
        pipeline.gate = pipeline.make_gate();
        Ok(pipeline)
    }

    #[inline]
    pub fn pass(&self, pass: PassId) -> &Pass {
        &self.plugins.passes[pass]
    }

    /// A pass's name as the user would write it.
    #[inline]
    pub fn name(&self, pass: PassId) -> &str {
        &self.configured[pass].name
    }

    /// The paths that the passes have been given to read. One that is not set is empty.
    pub fn input_files(&self) -> impl Iterator<Item = &str> {
        let options = |id: PassId| self.pass(id).options.iter().zip(&self.configured[id].settings);
        let settings = self.passes(0..self.steps.len()).flat_map(options);
        settings.filter(|(option, _)| option.is_input_file).map(|(_, path)| &**path)
    }

    /// What a function has been through when it first comes to a late step.
    pub fn history_before_late(&self) -> History {
        let early = self.steps.iter().take_while(|step| !step.is_late()).filter_map(Step::pass);
        let early: Vec<&String> = early.map(|pass| &self.pass(pass).name).chain(&self.before.passes).collect();
        let mut history = History { stages: self.after.stages.min(Stage::Late.to_raw()), ..self.after.clone() };
        history.passes.retain(|name| early.contains(&name));
        history
    }

    pub fn target_kind(&self) -> Option<PassKind> {
        self.target.map(|target| self.pass(target).kind)
    }

    /// The back end that describes the machine to passes. If the output is IR, that is the one for the module's triple.
    pub fn describer(&self, triple: &str) -> Option<PassId> {
        self.target.or_else(|| self.plugins.target_for(triple)).filter(|&target| self.pass(target).describes)
    }

    fn make_gate(&self) -> Option<Gate> {
        let target = self.target.filter(|&target| !self.pass(target).accepts.is_empty())?;
        let others = self.plugins.passes.iter().filter(|pass| !pass.is_target());
        let lists = others.chain([self.pass(target)]).flat_map(|pass| &pass.accepts);
        Some(Gate::new(lists.map(|(subject, names)| (*subject, names.as_str()))))
    }

    /// The passes and analyses that some steps may run.
    pub fn passes(&self, steps: Range<usize>) -> impl Iterator<Item = PassId> {
        self.steps[steps].iter().flat_map(|step| step.analyses.iter().copied().chain(step.pass()))
    }

    /// Whether the default pipeline runs above level 0.
    pub fn optimizes(&self) -> bool {
        self.options.passes.is_none() && self.options.level > 0
    }

    /// Whether anyone will see the names of values and blocks.
    pub fn keeps_names(&self) -> bool {
        self.options.is_watched() || self.target_kind() != Some(PassKind::CodeTarget)
    }

    /// There is always a first phase that is bottom-up, so that every function is read and verified.
    fn divide_into_phases(&mut self) {
        let mut phase = Phase { kind: PhaseKind::BottomUp, steps: 0..0 };
        for (index, step) in self.steps.iter_mut().enumerate() {
            let kind = match step.pass() {
                Some(pass) if self.plugins.passes[pass].kind == PassKind::Module => PhaseKind::Module,
                _ if step.is_late() => PhaseKind::Late,
                _ => PhaseKind::BottomUp,
            };
            if kind != phase.kind || kind == PhaseKind::Module {
                self.phases.push(std::mem::replace(&mut phase, Phase { kind, steps: index..index }));
            }
            phase.steps.end = index + 1;
            // What an earlier phase has changed is not known, so it may have changed anything.
            step.cleans_up_after = step.cleans_up_after.filter(|cause| phase.steps.contains(cause));
        }
        self.phases.push(phase);
    }

    fn collect_components(&mut self) -> Result {
        let mut providers: Vec<(PassId, &ComponentSpec)> = Vec::new();
        for (id, pass) in self.plugins.passes.iter().enumerate() {
            for component in &pass.components {
                if let Some(&(other, _)) = providers.iter().find(|(_, known)| known.name == component.name) {
                    let [first, second] = [other, id].map(|pass| self.plugins.describe(pass));
                    return Err(Error::request(format_args!("{first} and {second} both provide `{}`", component.name)));
                }
                providers.push((id, component));
            }
        }
        let mut used: Vec<PassId> = self.passes(0..self.steps.len()).chain(self.printed_analyses()).collect();
        used.sort_unstable();
        used.dedup();
        providers.retain(|(pass, _)| used.contains(pass));
        self.components = providers.into_iter().map(|(_, spec)| spec.clone()).collect();
        used.retain(|&pass| self.pass(pass).kind == PassKind::Analysis);
        used.sort_by_key(|&analysis| self.configured[analysis].analyses.len());
        self.analyses = used;
        Ok(())
    }

    /// Each after those that it needs.
    fn printed_analyses(&self) -> Vec<PassId> {
        let mut analyses = Vec::new();
        for &analysis in self.printed.iter().flat_map(|&printed| &self.configured[printed].analyses) {
            if !analyses.contains(&analysis) {
                analyses.push(analysis);
            }
        }
        analyses
    }
}

/// The lasting components of the plugins and of the input.
fn all_lasting(plugins: &Plugins, history: &History) -> Result<Vec<&'static Spec>> {
    let mut all = plugins.lasting();
    for saved in &history.lasting {
        saved.join(&mut all).map_err(|declared| {
            Error::request(format_args!(
                "the saved IR holds another component `{}` than the plugins declare:\n  there it is {saved}\n  here it is {declared}",
                saved.name
            ))
        })?;
    }
    all.sort_by_key(|component| component.name);
    Ok(all)
}

fn find(plugins: &Plugins, name: &str, kind: &str, is_of_kind: impl Fn(&Pass) -> bool) -> Result<PassId> {
    plugins.find(name).filter(|&pass| is_of_kind(&plugins.passes[pass])).ok_or_else(|| {
        let known = plugins.passes.iter().filter(|pass| is_of_kind(pass));
        let known: Vec<String> = known.map(|pass| plugins.spell(pass.full_name(None))).collect();
        let hint = if known.is_empty() {
            "load one with --plugin".to_owned()
        } else {
            format!("choose from {}", known.join(", "))
        };
        Error::usage(format_args!("there is no {kind} named `{name}`; {hint}"))
    })
}
