//! A pass as the host knows it: an owned copy of all that it declared.

use heddle_ir::body::{ComponentKind, ComponentSpec};
use heddle_ir::lasting::Spec;
use heddle_plugin::abi::{OptionKind, PassKind, PropertyKey};
use heddle_plugin::{Opcode, Stage, Subject};

use super::PluginId;
use super::registry::Entry;

/// One of the runs that a pass asks for in the pipeline.
#[derive(Clone, Debug)]
pub struct Instance {
    /// `None` if it goes by the name of its pass.
    pub name: Option<String>,
    pub stage: Stage,
    pub from_level: u32,
    pub constraints: Vec<Constraint>,
    pub cleans_up_after: Option<String>,
    /// What the target must have.
    pub capability: Option<String>,
    /// Whether it runs only on a merged module.
    pub is_at_link_time: bool,
}

/// Where an instance stands to another of its stage.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub side: Side,
    pub other: String,
    /// Whether the other need not exist.
    pub is_optional: bool,
    /// It may be empty.
    pub reason: String,
}

/// What a function must hold for a pass to have any work there. The default is nothing.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Trigger {
    /// One of these, unless there are none.
    pub opcodes: Vec<Opcode>,
    pub needs_loop: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    After,
    Before,
}

#[derive(Clone, Debug)]
pub struct PassOption {
    pub name: String,
    pub kind: OptionKind,
    pub default: String,
    pub choices: Vec<String>,
    pub help: String,
    /// The value is the path of a file that the pass reads.
    pub is_input_file: bool,
}

impl PassOption {
    /// What the option takes, if `value` is not that.
    pub fn refuses(&self, value: &str) -> Option<String> {
        match self.kind {
            OptionKind::Flag if value.parse::<bool>().is_err() => Some("`true` or `false`".to_owned()),
            OptionKind::Integer if value.parse::<u64>().is_err() => Some("a whole number".to_owned()),
            OptionKind::Choice if !self.choices.iter().any(|choice| choice == value) => {
                Some(format!("one of {}", self.choices.join(", ")))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub name: String,
    pub kind: PassKind,
    pub plugin: PluginId,
    /// [That of its plugin](super::Plugin::is_first_party).
    pub is_first_party: bool,
    pub help: String,
    pub requires: Vec<String>,
    pub preserves: Vec<String>,
    pub instances: Vec<Instance>,
    pub trigger: Trigger,
    /// The targets in whose pipeline it belongs, by name and by capability; all, if both are empty.
    pub targets: Vec<String>,
    pub for_capabilities: Vec<String>,
    pub accepts: Vec<(Subject, String)>,
    /// These four are a target's.
    pub triples: Vec<String>,
    pub capabilities: Vec<String>,
    pub machine: Vec<(PropertyKey, u64)>,
    pub describes: bool,
    pub components: Vec<ComponentSpec>,
    pub lasting: Vec<&'static Spec>,
    pub options: Vec<PassOption>,
    pub is_control_flow_only: bool,
    pub is_cacheable: bool,
    /// The most instructions of a callee whose body it wants.
    pub largest_callee: u32,
    pub largest_sole_callee: u32,
    pub entry: Entry,
}

/// The largest item of a component.
const LARGEST_ITEM: u64 = 1 << 16;

impl Instance {
    fn new(stage: Stage) -> Self {
        let (name, from_level, constraints, cleans_up_after, capability, is_at_link_time) = Default::default();
        Self { name, stage, from_level, constraints, cleans_up_after, capability, is_at_link_time }
    }

    /// Whether its work is part of the IR that an object carries for the link.
    pub fn precedes_the_link(&self) -> bool {
        !self.is_at_link_time && self.stage.to_raw() < Stage::Late.to_raw()
    }

    /// A constraint that is given again replaces the first, but keeps its reason.
    fn constrain(&mut self, side: Side, other: String, is_optional: bool) {
        let known = self.constraints.iter().position(|known| known.side == side && known.other == other);
        let reason = known.map(|index| self.constraints.remove(index).reason).unwrap_or_default();
        self.constraints.push(Constraint { side, other, is_optional, reason });
    }
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "-_.+".contains(letter))
}

impl Pass {
    /// A pass that has declared nothing yet.
    pub(super) fn new(
        name: String,
        kind: PassKind,
        plugin: PluginId,
        is_first_party: bool,
        entry: Entry,
    ) -> Result<Self, String> {
        if !is_name(&name) {
            return Err(format!("`{name}` is not a name for a pass: use letters, digits, `-` and `_`"));
        }
        if !PassKind::ALL.contains(&kind) {
            return Err(format!("`{name}` is a kind of pass that this Heddle does not know"));
        }
        let (help, requires, preserves, instances, targets, triples, components, options) = Default::default();
        Ok(Self {
            name,
            kind,
            plugin,
            is_first_party,
            help,
            requires,
            preserves,
            instances,
            trigger: Trigger::default(),
            targets,
            for_capabilities: Vec::new(),
            accepts: Vec::new(),
            triples,
            capabilities: Vec::new(),
            machine: Vec::new(),
            describes: false,
            components,
            lasting: Vec::new(),
            options,
            is_control_flow_only: false,
            is_cacheable: false,
            largest_callee: 0,
            largest_sole_callee: 0,
            entry,
        })
    }

    pub(super) fn declare(&mut self, key: PropertyKey, text: String, number: u64) -> Result<(), &'static str> {
        let instance = self.instances.last_mut().ok_or("must name a stage before its level or its neighbours");
        let option = self.options.last_mut().ok_or("describes an option that it has not declared");
        let mut provide = |kind, name| {
            let is_sane = (1..=LARGEST_ITEM).contains(&number);
            let spec = ComponentSpec { name, kind, item_size: number as usize };
            is_sane.then(|| self.components.push(spec)).ok_or("has a component whose items are empty or huge")
        };
        match key {
            PropertyKey::Help => self.help = text,
            PropertyKey::Requires => self.requires.push(text),
            PropertyKey::Preserves => self.preserves.push(text),
            PropertyKey::Stage => {
                let stage = *Stage::ALL.get(number as usize).ok_or("names a stage that this Heddle does not know")?;
                self.instances.push(Instance::new(stage));
            }
            PropertyKey::Instance if !is_name(&text) => return Err("has an instance whose name is not one for a pass"),
            PropertyKey::Instance => instance?.name = Some(text),
            PropertyKey::OnlyWith => instance?.capability = Some(text),
            PropertyKey::AtLinkTime => instance?.is_at_link_time = true,
            PropertyKey::FromLevel => instance?.from_level = number as u32,
            PropertyKey::CleansUpAfter => instance?.cleans_up_after = Some(text),
            PropertyKey::After => instance?.constrain(Side::After, text, number != 0),
            PropertyKey::Before => instance?.constrain(Side::Before, text, number != 0),
            PropertyKey::Reason => {
                instance?.constraints.last_mut().ok_or("gives a reason before it names a neighbour")?.reason = text;
            }
            PropertyKey::LooksFor => self.trigger.opcodes.push(Opcode::from_raw(number as u16)),
            PropertyKey::LooksForLoops => self.trigger.needs_loop = true,
            PropertyKey::ReadsCallees => self.largest_callee = number as u32,
            PropertyKey::ReadsSoleCallees => self.largest_sole_callee = number as u32,
            PropertyKey::ForTarget => self.targets.push(text),
            PropertyKey::ForCapability => self.for_capabilities.push(text),
            PropertyKey::Accepts => self.accepts.push((Subject::from_raw(number as u32), text)),
            PropertyKey::Capability => self.capabilities.push(text),
            PropertyKey::Machine | PropertyKey::MachineFlags | PropertyKey::Relocation | PropertyKey::EntryFrame => {
                self.machine.push((key, number))
            }
            PropertyKey::Describes => self.describes = true,
            PropertyKey::Triple => self.triples.push(text),
            PropertyKey::ControlFlowOnly => self.is_control_flow_only = true,
            PropertyKey::Cacheable => self.is_cacheable = true,
            PropertyKey::ValueComponent => provide(ComponentKind::Value, text)?,
            PropertyKey::BlockComponent => provide(ComponentKind::Block, text)?,
            PropertyKey::ListComponent => provide(ComponentKind::List, text)?,
            PropertyKey::Option => {
                let (kind, (default, choices, help)) = (OptionKind::from_raw(number), Default::default());
                self.options.push(PassOption { name: text, kind, default, choices, help, is_input_file: false });
            }
            PropertyKey::OptionDefault => option?.default = text,
            PropertyKey::OptionChoice => option?.choices.push(text),
            PropertyKey::OptionHelp => option?.help = text,
            PropertyKey::InputFile => option?.is_input_file = true,
            _ => return Err("declares something that this Heddle does not know"),
        }
        Ok(())
    }

    /// Whether it belongs in the pipelines of some targets only.
    pub fn is_target_specific(&self) -> bool {
        !self.targets.is_empty() || !self.for_capabilities.is_empty()
    }

    pub fn runs_at_link_time(&self) -> bool {
        self.instances.iter().any(|instance| instance.is_at_link_time)
    }

    /// Whether it has an instance for the link, and none to stand in for that where code is made of one file.
    pub fn needs_a_link(&self) -> bool {
        self.runs_at_link_time() && self.instances.iter().all(|it| it.is_at_link_time || it.precedes_the_link())
    }

    pub fn takes_triple(&self, triple: &str) -> bool {
        self.triples.iter().any(|prefix| triple.starts_with(prefix))
    }

    pub fn is_target(&self) -> bool {
        matches!(self.kind, PassKind::CodeTarget | PassKind::TextTarget)
    }
}
