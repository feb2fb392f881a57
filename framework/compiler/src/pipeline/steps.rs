//! Chooses the steps: the instances that suit the level, the target and what the input has been through.

use heddle_plugin::Stage;
use heddle_plugin::abi::PassKind;

use super::order::{Member, order};
use super::{Action, Goal, Pipeline, Step, find};
use crate::plugins::{Instance, Name, Pass, PassId, Plugins, Side, Trigger};
use crate::source::Origin;
use crate::{Error, Result};

impl Pipeline {
    pub(super) fn add_steps(&mut self, plugins: &Plugins) -> Result {
        if let Some(names) = self.options.passes.clone() {
            for name in names {
                let pass = find(plugins, &name, "pass", |pass| !pass.is_target())?;
                let names = [plugins.resolve(&name, None), plugins.passes[pass].full_name(None)];
                if !self.is_disabled(&names) {
                    self.add_pass(pass, names, vec!["listed by --passes".to_owned()]);
                }
            }
        } else {
            for &stage in Stage::ALL.iter().filter(|&&stage| stage != Stage::Codegen) {
                self.add_stage(plugins, stage)?;
            }
            self.after.stages = Stage::Codegen.to_raw();
            if self.before.origin == Origin::File && !self.options.saves_for_link {
                let idle = self.passes_of_the_link().filter(|&pass| self.pass(pass).needs_a_link());
                let warn = |pass| format!("{} runs only at link time: build with -flto", plugins.describe(pass));
                self.warnings.extend(idle.map(warn).collect::<Vec<_>>());
            }
        }
        if self.goal == Goal::Llvm {
            self.add_output(Action::Write);
        } else if !self.options.print.is_empty() && !self.options.explains {
            self.add_output(Action::Show);
        }
        if let Some(target) = self.target {
            self.add_stage(plugins, Stage::Codegen)?;
            let names = [plugins.passes[target].full_name(None); 2];
            if self.is_disabled(&names) {
                return Err(Error::usage("the back end cannot be disabled"));
            }
            self.add_pass(target, names, vec!["the back end comes last".to_owned()]).stage = Some(Stage::Codegen);
        }
        Ok(())
    }

    fn add_stage(&mut self, plugins: &Plugins, stage: Stage) -> Result {
        let target = self.target.map(|target| &plugins.passes[target]);
        let mut members = Vec::new();
        for (id, pass) in plugins.passes.iter().enumerate() {
            let instances = pass.instances.iter().filter(|instance| instance.stage == stage);
            members.extend(instances.map(|instance| Member { id, pass, instance }));
        }
        members.retain(|member| suits(plugins, member, target));

        let first_step = self.steps.len();
        for (member, mut reasons) in order(plugins, members)? {
            if !self.wants(&member)? {
                continue;
            }
            self.warnings.extend(idle_constraints(plugins, &member));
            reasons.extend(member.instance.is_at_link_time.then(|| "it runs only at link time".to_owned()));
            let mut cause = None;
            if let Some(other) = &member.instance.cleans_up_after {
                let other = plugins.spell(plugins.resolve(other, Some(member.pass)));
                let Some(found) = self.steps[first_step..].iter().position(|step| step.name == other) else { continue };
                cause = Some(first_step + found);
                reasons.push(format!("it runs only if the function has changed since {other} started"));
            }
            let step = self.add_pass(member.id, [member.name(), member.pass.full_name(None)], reasons);
            (step.stage, step.from_level, step.cleans_up_after) = (Some(stage), member.instance.from_level, cause);
        }
        Ok(())
    }

    /// Whether an instance runs in this compilation.
    fn wants(&self, member: &Member<'_>) -> Result<bool> {
        let Member { id, pass, instance } = *member;
        // An instance that a target asks for may be needed for right code, so it goes only by its own name.
        let names = [member.name(), pass.full_name(None)];
        let is_disabled = self.is_disabled(if instance.capability.is_some() { &names[..1] } else { &names });
        let is_unlisted = self.options.passes.is_some() && !member.is_target_specific();
        let follows_itself = instance.is_at_link_time && pass.instances.iter().any(Instance::precedes_the_link);
        let has_run = !pass.is_first_party && self.before.passes.contains(&pass.name) && !follows_itself;
        if instance.from_level > self.options.level || is_disabled || is_unlisted || has_run || !self.is_for(member) {
            return Ok(false);
        }
        // What a target needs cannot have been done when there was no target.
        let is_past = instance.stage.to_raw() < self.before.stages && !member.is_target_specific();
        if is_past && !pass.is_first_party {
            return Err(Error::request(format_args!(
                "{} belongs in the {:?} stage, which the saved IR has already passed; \
                 load the plugin when saving, or run the pass with --passes",
                self.plugins.describe(id),
                instance.stage
            )));
        }
        Ok(!is_past)
    }

    /// Whether an instance is for this kind of module. No code gets a plugin's work both in its file and in the link.
    fn is_for(&self, Member { pass, instance, .. }: &Member<'_>) -> bool {
        match self.before.origin {
            Origin::File => !instance.is_at_link_time,
            _ if instance.is_at_link_time => true,
            origin if instance.precedes_the_link() => origin == Origin::Files || pass.is_first_party,
            _ => !pass.runs_at_link_time(),
        }
    }

    /// The passes of plugins that have work in a link, unless they are disabled.
    pub fn passes_of_the_link(&self) -> impl Iterator<Item = PassId> {
        (0..self.plugins.passes.len()).filter(|&id| {
            let pass = self.pass(id);
            let has_work = pass.instances.iter().any(|instance| !instance.precedes_the_link());
            !pass.is_first_party && has_work && !self.is_disabled(&[pass.full_name(None)])
        })
    }

    /// What a link must have, so that no plugin's work is lost with an object's ordinary code: the names of those
    /// passes and, for the ones that the link only runs again, each setting that is not the default.
    pub fn owed_to_the_link(&self) -> Vec<String> {
        let mut owed = Vec::new();
        for id in self.passes_of_the_link() {
            let pass = self.pass(id);
            owed.push(pass.name.clone());
            let settings = pass.options.iter().zip(&self.configured[id].settings);
            let changed = settings.filter(|(option, value)| option.default != **value && !pass.runs_at_link_time());
            owed.extend(changed.map(|(option, value)| format!("{}.{}={value}", pass.name, option.name)));
        }
        owed
    }

    /// The optional steps of these passes and instances.
    pub fn steps_named(&self, names: &[String]) -> impl Iterator<Item = usize> {
        let names: Vec<Name<'_>> = names.iter().map(|name| self.plugins.resolve(name, None)).collect();
        let spellings: Vec<String> = names.iter().map(|&name| self.plugins.spell(name)).collect();
        (0..self.steps.len()).filter(move |&index| {
            let step = &self.steps[index];
            let is_named = |pass| names.contains(&self.pass(pass).full_name(None)) || spellings.contains(&step.name);
            step.is_optional() && step.pass().is_some_and(is_named)
        })
    }

    fn is_disabled(&self, names: &[Name<'_>]) -> bool {
        self.lists(&self.options.disabled, names)
    }

    /// Whether a list of the user's holds one of these names.
    fn lists(&self, list: &[String], names: &[Name<'_>]) -> bool {
        list.iter().any(|listed| names.contains(&self.plugins.resolve(listed, None)))
    }

    /// `names` are the instance's and the pass's.
    fn add_pass(&mut self, id: PassId, names: [Name<'_>; 2], reasons: Vec<String>) -> &mut Step {
        let pass = &self.plugins.passes[id];
        if !pass.is_first_party && !self.after.passes.contains(&pass.name) {
            self.after.passes.push(pass.name.clone());
        }
        let is_printed = self.lists(&self.options.print_after, &names);
        let step = Step {
            action: Action::Run(id),
            name: self.plugins.spell(names[0]),
            stage: None,
            from_level: 0,
            cleans_up_after: None,
            trigger: if is_printed || pass.kind != PassKind::Function {
                Trigger::default()
            } else {
                pass.trigger.clone()
            },
            analyses: self.configured[id].analyses.clone(),
            is_printed,
            reasons,
        };
        self.steps.push_mut(step)
    }

    fn add_output(&mut self, action: Action) {
        self.steps.push(Step {
            action,
            name: String::new(),
            stage: Some(Stage::Codegen),
            from_level: 0,
            cleans_up_after: None,
            trigger: Trigger::default(),
            analyses: self.printed_analyses(),
            is_printed: false,
            reasons: Vec::new(),
        });
    }
}

/// A warning for each constraint of a plugin's that can bind at no level, and for no target.
fn idle_constraints(plugins: &Plugins, member: &Member<'_>) -> Vec<String> {
    let Member { id, pass, instance } = *member;
    let (stage, mut warnings) = (instance.stage, Vec::new());
    for constraint in instance.constraints.iter().filter(|it| !it.is_optional && !pass.is_first_party) {
        let name = plugins.resolve(&constraint.other, Some(pass));
        let is_it = |other: &Pass| {
            other
                .instances
                .iter()
                .any(|theirs| theirs.stage == stage && other.full_name(theirs.name.as_deref()) == name)
        };
        let why = match plugins.owner(name).map(|owner| &plugins.passes[owner]) {
            Some(owner) if is_it(owner) => continue,
            Some(_) => format!("which does not run in the {stage:?} stage"),
            None => "but no pass has that name".to_owned(),
        };
        let side = if constraint.side == Side::After { "after" } else { "before" };
        warnings.push(format!("{} asks to run {side} `{}`, {why}", plugins.describe(id), constraint.other));
    }
    warnings
}

/// Whether an instance belongs in a target's pipeline or, without one, in that for IR.
fn suits(plugins: &Plugins, member: &Member<'_>, target: Option<&Pass>) -> bool {
    let Some(target) = target else { return !member.is_target_specific() };
    let Member { pass, instance, .. } = *member;
    let is_named = pass.targets.iter().any(|name| plugins.resolve(name, Some(pass)) == target.full_name(None));
    let has = |capability: &String| target.capabilities.contains(capability);
    (!pass.is_target_specific() || is_named || pass.for_capabilities.iter().any(has))
        && instance.capability.iter().all(has)
}
