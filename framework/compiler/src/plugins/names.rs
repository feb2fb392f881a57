//! What a name means.
//!
//! One rule holds for passes, their instances and components: a bare name means a loaded plugin's if there is one, and
//! `heddle.NAME` always means Heddle's. Heddle's own passes mean only each other. So a release may bring a name that
//! some plugin already has, and neither sees the other.

use heddle_ir::lasting::Spec;

use super::{Pass, PassId, Plugin, Plugins};

const OWN_PREFIX: &str = "heddle.";
/// Keeps the columns of a plugin's components apart from those of Heddle's.
const COLUMN_PREFIX: &str = "plugin.";

/// A name that can mean only one thing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name<'a> {
    is_first_party: bool,
    bare: &'a str,
}

impl Pass {
    /// Its own name, or with `instance` that of one of its instances.
    pub fn full_name<'a>(&'a self, instance: Option<&'a str>) -> Name<'a> {
        Name { is_first_party: self.is_first_party, bare: instance.unwrap_or(&self.name) }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.instances.iter().filter_map(|instance| instance.name.as_deref()).chain([&*self.name])
    }

    fn answers_to(&self, name: Name<'_>) -> bool {
        self.is_first_party == name.is_first_party && self.names().any(|own| own == name.bare)
    }
}

impl Plugins {
    /// What a pass means by a name or, without an `asker`, what the user does.
    pub fn resolve<'n>(&self, name: &'n str, asker: Option<&Pass>) -> Name<'n> {
        if let Some(bare) = name.strip_prefix(OWN_PREFIX) {
            return Name { is_first_party: true, bare };
        }
        Name { is_first_party: asker.is_some_and(|asker| asker.is_first_party) || !self.is_taken(name), bare: name }
    }

    /// How the user would write a name.
    pub fn spell(&self, name: Name<'_>) -> String {
        let prefix = if name.is_first_party && self.is_taken(name.bare) { OWN_PREFIX } else { "" };
        [prefix, name.bare].concat()
    }

    fn is_taken(&self, bare: &str) -> bool {
        self.owner(Name { is_first_party: false, bare }).is_some()
    }

    /// The pass that has a name, or has an instance with it.
    pub fn owner(&self, name: Name<'_>) -> Option<PassId> {
        self.passes.iter().position(|pass| pass.answers_to(name))
    }

    /// The pass that the user means.
    pub fn find(&self, name: &str) -> Option<PassId> {
        self.owner(self.resolve(name, None))
    }

    /// The analysis that provides what a plugin's pass means by a component's name, and the name of its column.
    pub fn find_component(&self, name: &[u8]) -> Option<(PassId, &str)> {
        let search = |is_first_party: bool, bare: &[u8]| {
            let prefix = if is_first_party { "" } else { COLUMN_PREFIX };
            let providers = self.passes.iter().enumerate().filter(|(_, pass)| pass.is_first_party == is_first_party);
            let mut columns = providers.flat_map(|(id, pass)| pass.components.iter().map(move |it| (id, &*it.name)));
            columns.find(|(_, column)| column.as_bytes()[prefix.len()..] == *bare)
        };
        match name.strip_prefix(OWN_PREFIX.as_bytes()) {
            Some(bare) => search(true, bare),
            None => search(false, name).or_else(|| search(true, name)),
        }
    }

    /// The lasting components that Heddle and the plugins declare, in order of name.
    pub fn lasting(&self) -> Vec<&'static Spec> {
        heddle_ir::host::connect();
        let declared = self.passes.iter().flat_map(|pass| pass.lasting.iter().copied());
        let mut all: Vec<_> = declared.chain(Spec::built_in()).collect();
        all.sort_by_key(|component| component.name);
        all.dedup();
        all
    }

    /// Checks that a pass declares each lasting component as Heddle, the loaded passes and its siblings do.
    fn check_lasting(&self, pass: &Pass, siblings: &[Pass], is_first_party: bool) -> Result<(), String> {
        for &own in &pass.lasting {
            if own.is_heddles() && !is_first_party && !self.lasting().contains(&own) {
                return Err(format!("`{}` is reserved, like every name that starts with `{OWN_PREFIX}`", own.name));
            }
            for other in self.passes.iter().chain(siblings) {
                if let Some(theirs) = other.lasting.iter().find(|&&theirs| theirs.name == own.name && theirs != own) {
                    return Err(format!(
                        "two passes disagree on the component `{}`:\n  to `{}` it is {own}\n  to `{}` it is {theirs}",
                        own.name, pass.name, other.name
                    ));
                }
            }
        }
        Ok(())
    }

    /// Takes all of a plugin's passes or, on an error, none.
    pub(super) fn admit(&mut self, plugin: Plugin, mut passes: Vec<Pass>) -> Result<(), String> {
        let mut declared = Vec::new();
        for pass in &passes {
            let components = pass.components.iter().map(|component| &*component.name);
            if let Some(name) = pass.names().chain(components).find(|name| name.starts_with(OWN_PREFIX)) {
                return Err(format!("`{name}` is reserved, like every name that starts with `{OWN_PREFIX}`"));
            }
            self.check_lasting(pass, &passes, plugin.is_first_party())?;
            for name in pass.names() {
                if declared.contains(&name) {
                    return Err(format!("it declares two passes named `{name}`"));
                }
                if let Some(known) = self.owner(pass.full_name(Some(name))) {
                    return Err(format!("duplicate pass name `{name}`: there already is {}", self.describe(known)));
                }
                declared.push(name);
            }
        }
        if !plugin.is_first_party() {
            let components = passes.iter_mut().flat_map(|pass| &mut pass.components);
            components.for_each(|component| component.name.insert_str(0, COLUMN_PREFIX));
        }
        self.plugins.push(plugin);
        self.passes.extend(passes);
        self.passes.sort_by(|one, other| (&one.name, other.is_first_party).cmp(&(&other.name, one.is_first_party)));
        Ok(())
    }
}
