//! Resolves what passes declare, and what the user asks, into one list of steps.

mod order;

use std::ops::Range;

use heddle_ir::body::ComponentSpec;
use heddle_ir::support::Gate;
use heddle_plugin::Stage;
use heddle_plugin::abi::PassKind;

use crate::plugins::{Pass, PassId, Plugins};
use crate::{Error, Options, Result};

/// What a compilation is for.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Goal {
    /// The output of the back end of that name.
    Target(String),
    /// LLVM IR text.
    Llvm,
    /// Saved IR.
    Saved,
}

impl Goal {
    /// What `--target` means.
    pub fn of(target: &str) -> Self {
        if target == "llvm" { Self::Llvm } else { Self::Target(target.to_owned()) }
    }
}

/// What a module has already been through.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct History {
    /// How many stages, from the first.
    pub stages: u32,
    /// The names of the passes that are not Heddle's own.
    pub passes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    Run(PassId),
    /// Writes the function as LLVM IR, for the output.
    Write,
    /// Writes it to standard error.
    Show,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub action: Action,
    /// `None` for a pass that the user listed.
    pub stage: Option<Stage>,
    pub from_level: u32,
    /// It runs only if this step, or one since, has changed the function.
    pub cleans_up_after: Option<usize>,
    /// The analyses that it needs, directly or not, each after those that it needs itself.
    pub analyses: Vec<PassId>,
    /// Why it stands here.
    pub reason: String,
}

impl Step {
    /// Whether the program can be compiled without it.
    pub fn is_optional(&self) -> bool {
        matches!(self.action, Action::Run(_)) && (self.from_level > 0 || self.stage.is_none())
    }

    pub fn is_late(&self) -> bool {
        self.stage.is_some_and(|stage| stage.to_raw() >= Stage::Late.to_raw())
    }
}

/// Steps that every function finishes before any goes on.
#[derive(Clone, Debug)]
pub enum Phase {
    /// Callees come before their callers, which may inline them.
    BottomUp(Range<usize>),
    /// Only on the functions that are still needed, in any order.
    Late(Range<usize>),
    Module(usize),
}

pub struct Pipeline {
    pub plugins: Plugins,
    pub options: Options,
    pub goal: Goal,
    pub steps: Vec<Step>,
    pub phases: Vec<Phase>,
    /// By pass, the value of each option that it declares.
    pub settings: Vec<Vec<String>>,
    /// Those of the analyses that some step needs.
    pub components: Vec<ComponentSpec>,
    /// The analyses that are shown beside the IR.
    pub printed: Vec<PassId>,
    /// What the input has been through, and what the output will have.
    pub before: History,
    pub after: History,
    pub warnings: Vec<String>,
}

impl Pipeline {
    pub fn resolve(plugins: &Plugins, options: &Options, goal: Goal, history: &History) -> Result<Self> {
        if options.level > 2 {
            return Err(Error::usage(format_args!("there is no level {}: use 0, 1 or 2", options.level)));
        }
        let mut pipeline = Self {
            plugins: plugins.clone(),
            options: options.clone(),
            goal,
            steps: Vec::new(),
            phases: Vec::new(),
            settings: settings(plugins, &options.settings)?,
            components: Vec::new(),
            printed: Vec::new(),
            before: history.clone(),
            after: history.clone(),
            warnings: Vec::new(),
        };
        for name in options.disabled.iter().chain(&options.print_after) {
            find(plugins, name, "pass", |_| true)?;
        }
        for name in &options.print {
            pipeline.printed.push(find(plugins, name, "analysis", |pass| pass.kind == PassKind::Analysis)?);
        }
        // A plugin that cannot work is refused even if it would not run this time.
        for pass in 0..plugins.passes.len() {
            require(plugins, pass, &mut Vec::new(), &mut Vec::new())?;
        }
        pipeline.add_steps(plugins, options)?;
        pipeline.divide_into_phases();
        pipeline.collect_components()?;
        Ok(pipeline)
    }

    pub fn pass(&self, pass: PassId) -> &Pass {
        &self.plugins.passes[pass]
    }

    /// The back end, unless the output is IR.
    pub fn target(&self) -> Option<PassId> {
        self.passes(0..self.steps.len()).last().filter(|&pass| self.pass(pass).is_target())
    }

    /// The back end that describes the machine to passes. If the output is IR, that is the one for the module's triple.
    pub fn describer(&self, triple: &str) -> Option<PassId> {
        let by_triple = || match triple {
            "" => self.plugins.find(crate::HOST_TARGET),
            _ => self.plugins.passes.iter().position(|pass| pass.describes && pass.takes_triple(triple)),
        };
        self.target().or_else(by_triple).filter(|&target| self.pass(target).describes)
    }

    /// What the input is held to, if the back end lists what it accepts.
    pub fn gate(&self) -> Option<Gate<'_>> {
        let target = self.target().filter(|&target| !self.pass(target).accepts.is_empty())?;
        let others = self.plugins.passes.iter().filter(|pass| !pass.is_target());
        let lists = others.chain([self.pass(target)]).flat_map(|pass| &pass.accepts);
        Some(Gate::new(lists.map(|(subject, names)| (*subject, names.as_str()))))
    }

    /// The passes that some steps run, without their analyses.
    pub fn passes(&self, steps: Range<usize>) -> impl Iterator<Item = PassId> {
        self.steps[steps].iter().filter_map(|step| if let Action::Run(pass) = step.action { Some(pass) } else { None })
    }

    /// Whether the default pipeline runs above level 0.
    pub fn optimizes(&self) -> bool {
        self.options.passes.is_none() && self.options.level > 0
    }

    /// Whether anyone will see the names of values and blocks.
    pub fn keeps_names(&self) -> bool {
        self.options.is_watched() || self.target().is_none_or(|target| self.pass(target).kind == PassKind::TextTarget)
    }

    fn add_steps(&mut self, plugins: &Plugins, options: &Options) -> Result {
        let target = match &self.goal {
            Goal::Target(name) => Some(find(plugins, name, "target", Pass::is_target)?),
            Goal::Llvm | Goal::Saved => None,
        };
        if let Some(names) = &options.passes {
            for name in names {
                let pass = find(plugins, name, "pass", |pass| !pass.is_target())?;
                self.add(Action::Run(pass), None, 0, "listed by --passes".to_owned())?;
            }
        } else {
            for &stage in Stage::ALL.iter().filter(|&&stage| stage != Stage::Codegen) {
                self.add_stage(plugins, stage, target)?;
            }
            self.after.stages = Stage::Codegen.to_raw();
        }
        let codegen = Some(Stage::Codegen);
        if self.goal == Goal::Llvm {
            self.add(Action::Write, codegen, 0, "the output".to_owned())?;
        } else if !self.printed.is_empty() && !options.explains {
            self.add(Action::Show, codegen, 0, "asked for by --print".to_owned())?;
        }
        if let Some(target) = target {
            self.add_stage(plugins, Stage::Codegen, Some(target))?;
            self.add(Action::Run(target), codegen, 0, "the back end comes last".to_owned())?;
        }
        Ok(())
    }

    fn add_stage(&mut self, plugins: &Plugins, stage: Stage, target: Option<PassId>) -> Result {
        let suits_target = |pass: PassId| {
            let pass = &plugins.passes[pass];
            !pass.is_target_specific() || target.is_some_and(|target| pass.is_meant_for(&plugins.passes[target]))
        };
        for order::Placed { pass, placement, reason, waived } in order::order(plugins, stage, suits_target)? {
            let is_ours = plugins.plugin_of(pass).is_first_party();
            let has_run = self.before.passes.contains(&plugins.passes[pass].name);
            let is_unlisted = self.options.passes.is_some() && !plugins.passes[pass].is_target_specific();
            if placement.from_level > self.options.level || is_unlisted || has_run && !is_ours {
                continue;
            }
            // What a target needs cannot have been done when there was no target.
            if stage.to_raw() >= self.before.stages || plugins.passes[pass].is_target_specific() {
                if let Some(other) = waived {
                    let (pass, other) = (plugins.describe(pass), &plugins.passes[other].name);
                    self.warnings
                        .push(format!("warning: {pass} runs before `{other}`, since it must precede a pass that does"));
                }
                let position = self.steps.len();
                self.add(Action::Run(pass), Some(stage), placement.from_level, reason)?;
                if let Some(other) = placement.cleans_up_after.as_ref().filter(|_| self.steps.len() > position) {
                    self.make_conditional(stage, other);
                }
            } else if !is_ours && !self.options.disabled.contains(&plugins.passes[pass].name) {
                return Err(Error::new(format_args!(
                    "{} belongs in the {stage:?} stage, which the saved IR has already passed; \
                     load the plugin when saving, or run the pass with --passes",
                    plugins.describe(pass)
                )));
            }
        }
        Ok(())
    }

    /// Makes the last step depend on what another pass changes in its stage, or drops it if that pass is not there.
    fn make_conditional(&mut self, stage: Stage, other: &str) {
        let action = self.plugins.find(other).map(Action::Run);
        let cause = self.steps.iter().position(|step| step.stage == Some(stage) && Some(step.action) == action);
        if let Some((step, cause)) = self.steps.pop().zip(cause) {
            let reason = format!("it cleans up after {other}, if anything has changed");
            self.steps.push(Step { cleans_up_after: Some(cause), reason, ..step });
        }
    }

    fn add(&mut self, action: Action, stage: Option<Stage>, from_level: u32, reason: String) -> Result {
        let mut analyses = Vec::new();
        if let Action::Run(pass) = action {
            let name = &self.plugins.passes[pass].name;
            if self.options.disabled.contains(name) {
                let is_target = self.pass(pass).is_target();
                return if is_target { Err(Error::usage("the back end cannot be disabled")) } else { Ok(()) };
            }
            if !self.plugins.plugin_of(pass).is_first_party() && !self.after.passes.contains(name) {
                self.after.passes.push(name.clone());
            }
            require(&self.plugins, pass, &mut Vec::new(), &mut analyses)?;
        } else {
            for &printed in &self.printed {
                require(&self.plugins, printed, &mut Vec::new(), &mut analyses)?;
            }
        }
        self.steps.push(Step { action, stage, from_level, cleans_up_after: None, analyses, reason });
        Ok(())
    }

    /// There is always a first phase that is bottom-up, so that every function is read and verified.
    fn divide_into_phases(&mut self) {
        self.phases.push(Phase::BottomUp(0..0));
        for (index, step) in self.steps.iter().enumerate() {
            let is_barrier =
                matches!(step.action, Action::Run(pass) if self.plugins.passes[pass].kind == PassKind::Module);
            match (self.phases.last_mut(), step.is_late()) {
                _ if is_barrier => self.phases.push(Phase::Module(index)),
                (Some(Phase::BottomUp(steps)), false) | (Some(Phase::Late(steps)), true) => steps.end = index + 1,
                (_, false) => self.phases.push(Phase::BottomUp(index..index + 1)),
                (_, true) => self.phases.push(Phase::Late(index..index + 1)),
            }
        }
    }

    fn collect_components(&mut self) -> Result {
        let mut providers: Vec<(PassId, &ComponentSpec)> = Vec::new();
        for (id, pass) in self.plugins.passes.iter().enumerate() {
            for component in &pass.components {
                if let Some(&(other, _)) = providers.iter().find(|(_, known)| known.name == component.name) {
                    let [first, second] = [other, id].map(|pass| self.plugins.describe(pass));
                    return Err(Error::new(format_args!("{first} and {second} both provide `{}`", component.name)));
                }
                providers.push((id, component));
            }
        }
        let mut shown = Vec::new();
        self.printed.iter().try_for_each(|&printed| require(&self.plugins, printed, &mut Vec::new(), &mut shown))?;
        let is_used = |pass: PassId| {
            shown.contains(&pass)
                || self.steps.iter().any(|step| step.analyses.contains(&pass) || step.action == Action::Run(pass))
        };
        self.components =
            providers.into_iter().filter(|&(pass, _)| is_used(pass)).map(|(_, spec)| spec.clone()).collect();
        Ok(())
    }
}

fn find(plugins: &Plugins, name: &str, kind: &str, is_of_kind: impl Fn(&Pass) -> bool) -> Result<PassId> {
    plugins.find(name).filter(|&pass| is_of_kind(&plugins.passes[pass])).ok_or_else(|| {
        let known: Vec<&str> = plugins.passes.iter().filter(|pass| is_of_kind(pass)).map(|pass| &*pass.name).collect();
        let hint = if known.is_empty() {
            "load one with --plugin".to_owned()
        } else {
            format!("choose from {}", known.join(", "))
        };
        Error::usage(format_args!("there is no {kind} named `{name}`; {hint}"))
    })
}

/// Appends the analyses that a pass needs, and the pass itself if it is one. `open` is the chain of those that wait.
fn require(plugins: &Plugins, pass: PassId, open: &mut Vec<PassId>, analyses: &mut Vec<PassId>) -> Result {
    if let Some(start) = open.iter().position(|&waiting| waiting == pass) {
        let chain: Vec<String> = open[start..].iter().chain([&pass]).map(|&member| plugins.describe(member)).collect();
        return Err(Error::new(format_args!("a dependency cycle: {}", chain.join(" requires "))));
    }
    if analyses.contains(&pass) {
        return Ok(());
    }
    open.push(pass);
    for name in &plugins.passes[pass].requires {
        let analysis = plugins.find(name).filter(|&found| plugins.passes[found].kind == PassKind::Analysis);
        let missing = || {
            Error::new(format_args!(
                "{} requires the analysis `{name}`, which no plugin provides",
                plugins.describe(pass)
            ))
        };
        require(plugins, analysis.ok_or_else(missing)?, open, analyses)?;
    }
    open.pop();
    if plugins.passes[pass].kind == PassKind::Analysis {
        analyses.push(pass);
    }
    Ok(())
}

fn settings(plugins: &Plugins, given: &[String]) -> Result<Vec<Vec<String>>> {
    let defaults = |pass: &Pass| pass.options.iter().map(|option| option.default.clone()).collect();
    let mut settings: Vec<Vec<String>> = plugins.passes.iter().map(defaults).collect();
    for setting in given {
        let parts = setting.split_once('=').and_then(|(key, value)| Some((key.rsplit_once('.')?, value)));
        let Some(((name, key), value)) = parts else {
            return Err(Error::usage(format_args!("`{setting}` is not of the form PASS.OPTION=VALUE")));
        };
        let unknown = |why: String| Error::new(format_args!("unknown option `{name}.{key}`: {why}"));
        let pass = plugins.find(name).ok_or_else(|| unknown(format!("there is no pass named `{name}`")))?;
        let options = &plugins.passes[pass].options;
        let index = options.iter().position(|option| option.name == key).ok_or_else(|| {
            let names: Vec<&str> = options.iter().map(|option| &*option.name).collect();
            let known = if names.is_empty() { "no options".to_owned() } else { names.join(", ") };
            unknown(format!("{} has {known}", plugins.describe(pass)))
        })?;
        if let Some(wanted) = options[index].refuses(value) {
            return Err(Error::new(format_args!("`{name}.{key}` takes {wanted}, not `{value}`")));
        }
        settings[pass][index] = value.to_owned();
    }
    Ok(settings)
}
