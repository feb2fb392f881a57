//! A pass as the host knows it: an owned copy of all that it declared.

use heddle_ir::body::{ComponentKind, ComponentSpec};
use heddle_plugin::abi::{OptionKind, PassKind, PropertyKey};
use heddle_plugin::{Stage, Subject};

use super::PluginId;
use super::registry::Entry;

/// One of the places that a pass asks for in the pipeline.
#[derive(Clone, Debug)]
pub struct Placement {
    pub stage: Stage,
    pub from_level: u32,
    pub after: Vec<String>,
    pub before: Vec<String>,
    pub cleans_up_after: Option<String>,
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
    pub help: String,
    pub requires: Vec<String>,
    pub preserves: Vec<String>,
    pub placements: Vec<Placement>,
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
    pub options: Vec<PassOption>,
    pub is_control_flow_only: bool,
    pub is_cacheable: bool,
    pub entry: Entry,
}

/// The largest item of a component.
const LARGEST_ITEM: u64 = 1 << 16;

impl Pass {
    /// A pass that has declared nothing yet.
    pub(super) fn new(name: String, kind: PassKind, plugin: PluginId, entry: Entry) -> Result<Self, String> {
        let is_allowed = |letter: char| letter.is_alphanumeric() || "-_.+".contains(letter);
        if name.is_empty() || !name.chars().all(is_allowed) {
            return Err(format!("`{name}` is not a name for a pass: use letters, digits, `-` and `_`"));
        }
        if !PassKind::ALL.contains(&kind) {
            return Err(format!("`{name}` is a kind of pass that this Heddle does not know"));
        }
        let (help, requires, preserves, placements, targets, triples, components, options) = Default::default();
        Ok(Self {
            name,
            kind,
            plugin,
            help,
            requires,
            preserves,
            placements,
            targets,
            for_capabilities: Vec::new(),
            accepts: Vec::new(),
            triples,
            capabilities: Vec::new(),
            machine: Vec::new(),
            describes: false,
            components,
            options,
            is_control_flow_only: false,
            is_cacheable: false,
            entry,
        })
    }

    pub(super) fn declare(&mut self, key: PropertyKey, text: String, number: u64) -> Result<(), &'static str> {
        let placement = self.placements.last_mut().ok_or("must name a stage before its level or its neighbours");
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
                let (after, before) = Default::default();
                self.placements.push(Placement { stage, from_level: 0, after, before, cleans_up_after: None });
            }
            PropertyKey::FromLevel => placement?.from_level = number as u32,
            PropertyKey::CleansUpAfter => placement?.cleans_up_after = Some(text),
            PropertyKey::After => placement?.after.push(text),
            PropertyKey::Before => placement?.before.push(text),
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

    pub fn is_meant_for(&self, target: &Self) -> bool {
        self.targets.contains(&target.name) || self.for_capabilities.iter().any(|it| target.capabilities.contains(it))
    }

    pub fn takes_triple(&self, triple: &str) -> bool {
        self.triples.iter().any(|prefix| triple.starts_with(prefix))
    }

    pub fn is_target(&self) -> bool {
        matches!(self.kind, PassKind::CodeTarget | PassKind::TextTarget)
    }
}
