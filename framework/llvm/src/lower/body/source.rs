//! Source locations, and the tie from the source's variables to stack slots: a slot's location says which it holds.

use heddle_ir::debug::INDIRECT;
use heddle_plugin::{Access, Block, Bump, Inst, Location, LocationId, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::error::Result;
use crate::lower::debug::LocalNumbers;
use crate::lower::metadata::{Graph, Metadata, Node};

/// A `#dbg_declare`, or the call that stood for one up to LLVM 18. A variable that lies in pieces, or behind a longer
/// expression than one `DW_OP_deref`, has none.
pub struct Declaration {
    pub address: Value,
    /// The variable's number within its function.
    pub local: u32,
    pub location: LocationId,
    pub is_indirect: bool,
}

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

    pub fn declare_variable(&mut self, Declaration { address, local, location, is_indirect }: Declaration) {
        if location == LocationId::NONE || self.body.ty(address) != Type::PTR {
            return;
        }
        let (slot, is_indirect) = match self.body.inst(address).opcode {
            Opcode::Alloca if self.body.operands(address).is_empty() => (address, is_indirect),
            _ if is_indirect => return,
            Opcode::Argument if self.block == Block::ENTRY => (self.slot_holding(address), true),
            Opcode::Alloca if self.body.read(&Bump::new()).block_of(address) == Some(self.block) => {
                (self.slot_holding(address), true)
            }
            _ => return,
        };
        let local = local | if is_indirect { INDIRECT } else { 0 };
        let location = self.body.add_location(Location { local, ..self.body.locations()[location.to_raw() as usize] });
        self.body.set_location(slot, location);
    }

    /// For a variable outside the fixed frame. Nothing reads the slot, so optimising removes it.
    fn slot_holding(&mut self, address: Value) -> Value {
        let slot = self.body.insert(Inst::alloca(8, 8), &[], Block::ENTRY, self.entry_end.unwrap_or(Value::NONE));
        self.body.append(
            self.block,
            Inst::new(Opcode::Store, Type::VOID).with_access(Access::aligned(8)),
            &[slot, address],
        );
        slot
    }
}
