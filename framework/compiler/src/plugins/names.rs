//! Who may have a name.
//!
//! A later release may bring a pass or a component with a name that some plugin already has. The plugin keeps it, and
//! Heddle's own becomes `heddle.NAME`, in all that Heddle's passes say too. So neither sees the other.

use super::{Pass, Plugin, Plugins};

const OWN_PREFIX: &str = "heddle.";

/// The passes and components of the first release. No plugin can have had one of these names, so none need be given
/// one. Nothing may be added.
const FIRST_NAMES: &str = "always-inline avx2 avx2-legalize avx2-names avx2-widen dominators dominators.preorder \
    dominators.reverse-postorder gcm gvn infer-attributes inline kernel-arguments kernel-builtins kernel-entries \
    lane-masks lattice lattice.exits legalize licm liveness liveness.positions liveness.values loops loops.blocks \
    loops.loops narrow-booleans post-dominators ptx ptx-legalize reduce-strength rotate scalarize scalarize-phis sccp \
    simplify simplify-late sroa structurize tail-calls tail-recursion uniformity uniformity.branches unify-exits \
    unroll vectorize wave-gcm wave-gvn x86_64";

fn can_be_yielded(name: &str) -> bool {
    !FIRST_NAMES.split(' ').any(|first| first == name)
}

impl Pass {
    fn component_names(&self) -> impl Iterator<Item = &String> {
        self.components.iter().map(|component| &component.name)
    }

    /// Its own name, and each mention of another pass.
    fn pass_names_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let placements = self.placements.iter_mut();
        let neighbours =
            placements.flat_map(|at| at.after.iter_mut().chain(&mut at.before).chain(&mut at.cleans_up_after));
        neighbours.chain([&mut self.name]).chain(&mut self.requires).chain(&mut self.preserves).chain(&mut self.targets)
    }
}

impl Plugins {
    /// Takes all of a plugin's passes or, on an error, none.
    pub(super) fn admit(&mut self, plugin: Plugin, passes: Vec<Pass>) -> Result<(), String> {
        for (index, pass @ Pass { name, .. }) in passes.iter().enumerate() {
            let is_rival = |&known: &usize| {
                self.plugin_of(known).is_first_party() == plugin.is_first_party() || !can_be_yielded(name)
            };
            if let Some(name) = pass.component_names().chain([name]).find(|name| name.starts_with(OWN_PREFIX)) {
                return Err(format!("`{name}` is reserved, like every name that starts with `{OWN_PREFIX}`"));
            } else if passes[..index].iter().any(|earlier| earlier.name == *name) {
                return Err(format!("it declares two passes named `{name}`"));
            } else if let Some(known) = self.find(name).filter(is_rival) {
                return Err(format!("duplicate pass name: there already is {}", self.describe(known)));
            }
        }
        self.plugins.push(plugin);
        self.passes.extend(passes);
        self.yield_names();
        self.passes.sort_by(|first, second| first.name.cmp(&second.name));
        Ok(())
    }

    fn yield_names(&mut self) {
        let (mut ours, theirs): (Vec<&mut Pass>, Vec<&mut Pass>) =
            self.passes.iter_mut().partition(|pass| self.plugins[pass.plugin].is_first_party());
        for other in theirs {
            let give_way = |name: &mut String| name.insert_str(0, OWN_PREFIX);
            if can_be_yielded(&other.name) {
                let names = ours.iter_mut().flat_map(|pass| pass.pass_names_mut());
                names.filter(|name| **name == other.name).for_each(give_way);
            }
            for taken in other.component_names().filter(|name| can_be_yielded(name)) {
                let components = ours.iter_mut().flat_map(|pass| &mut pass.components);
                for component in components.filter(|component| component.name == *taken) {
                    give_way(&mut component.name);
                    self.yielded_components.push(component.name.clone());
                }
            }
        }
    }

    /// The component that one of Heddle's own passes means by a name.
    #[inline]
    pub fn own_component<'n>(&'n self, name: &'n [u8]) -> &'n [u8] {
        let mut yielded = self.yielded_components.iter().map(String::as_bytes);
        yielded.find(|own| own[OWN_PREFIX.len()..] == *name).unwrap_or(name)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use heddle_plugin::{Component, Function, Pass, Stage};

    use crate::plugins::{Plugin, Plugins};
    use crate::{Compiler, Module, Options};

    const MARK: Component<u8> = Component::list("mark");

    /// An analysis, and a pass that notes what it finds there.
    fn pair(mark: u8, seen: &Arc<Mutex<Vec<u8>>>) -> [Pass; 2] {
        let seen = seen.clone();
        let read = move |function: &mut Function| seen.lock().unwrap().extend(function.component(&MARK));
        [
            Pass::analysis("marks", move |function| function.set_component(&MARK, &[mark])).provides(&MARK),
            Pass::new("read", read).requires("marks").stage(Stage::Start),
        ]
    }

    #[test]
    fn a_plugin_keeps_the_names_that_a_later_release_takes() {
        for order in [[(Plugin::BuiltIn, 1), (Plugin::Program, 2)], [(Plugin::Program, 2), (Plugin::BuiltIn, 1)]] {
            let (mut plugins, seen) = (Plugins::default(), Arc::default());
            for (plugin, mark) in order {
                plugins.add(plugin, || pair(mark, &seen)).unwrap();
            }
            let run = |passes: Option<&str>| {
                let options = Options { passes: passes.map(|name| vec![name.to_owned()]), ..Options::default() };
                let module = Module::from_bytes("f.ll", "define void @f() { ret void }").unwrap();
                Compiler::with_plugins(options, plugins.clone()).compile(module, "llvm").unwrap();
                std::mem::take(&mut *seen.lock().unwrap())
            };
            assert_eq!([None, Some("read"), Some("heddle.read")].map(run), [&[1, 2][..], &[2], &[1]]);
            assert!(plugins.add(Plugin::Program, || pair(3, &seen)).unwrap_err().contains("duplicate"));
            assert!(plugins.add(Plugin::Program, || [Pass::new("heddle.x", |_| ())]).unwrap_err().contains("reserved"));
        }
    }
}
