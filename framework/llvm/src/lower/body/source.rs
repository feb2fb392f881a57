//! Source locations.

use heddle_plugin::{Location, LocationId};
use smallvec::SmallVec;

use super::Lowering;
use crate::error::Result;
use crate::lower::debug::LocalNumbers;
use crate::lower::metadata::{Graph, Metadata, Node};

impl Lowering<'_> {
    pub fn location<'t>(
        &mut self,
        metadata: &mut Metadata<'_, impl Graph<'t>>,
        locals: &LocalNumbers,
        innermost: Node,
    ) -> Result<LocationId> {
        let mut missing = SmallVec::<[(Node, Location); 4]>::new();
        let (mut upcoming, mut caller) = (Some(innermost), LocationId::NONE);
        while let Some(node) = upcoming {
            if let Some(&known) = self.work.locations.get(&node) {
                caller = known;
                break;
            }
            let found = metadata.graph.debug_node(node)?;
            let Some(scope) = found.scope.filter(|_| found.is_location()) else { break };
            let local = locals.get(&scope).copied().unwrap_or(0);
            let (line, column, scope) = (found.line, found.column, metadata.scope(scope)?);
            missing.push((node, Location { line, column, scope, local, inlined_at: LocationId::NONE }));
            metadata.check_chain(missing.len(), innermost)?;
            upcoming = found.inlined_at;
        }
        for (node, location) in missing.into_iter().rev() {
            caller = self.intern_location(Location { inlined_at: caller, ..location });
            self.work.locations.insert(node, caller);
        }
        Ok(caller)
    }

    /// LLVM has many nodes for one place, which differ in what Heddle does not keep.
    pub fn intern_location(&mut self, location: Location) -> LocationId {
        *self.work.location_ids.entry(location).or_insert_with(|| self.body.add_location(location))
    }

    /// Gives a location to all that the current instruction has become.
    #[inline]
    pub fn locate(&mut self, location: LocationId) {
        if location != LocationId::NONE {
            self.work.emitted.iter().for_each(|&value| self.body.set_location(value, location));
        }
    }
}
