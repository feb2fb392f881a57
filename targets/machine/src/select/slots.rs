//! The stack slots that a debugger is told of, and those that can share their place.

use heddle_plugin::{Block, LocationId, Opcode, Value};

use super::Selection;
use crate::Isa;
use crate::code::VReg;
use crate::frame::Marker;
use crate::program::{Address, Base};

impl<I: Isa> Selection<'_, '_, I> {
    /// Gives each variable of the source its slot, even if nothing uses it.
    pub(super) fn place_variables(&mut self) {
        let function = self.function;
        for slot in function.instructions(Block::ENTRY).filter(|&value| function.is_static_slot(value)) {
            let location = function.location_of(slot);
            if location != LocationId::NONE
                && let Some(Address::<VReg> { base: Base::Object(object), .. }) =
                    self.fixed_address(slot, function.inst(slot))
            {
                self.program.variables.push((location, object));
            }
        }
    }

    /// Selects a `LifetimeStart` or a `LifetimeEnd`.
    #[inline]
    pub fn mark_lifetime(&mut self, marker: Value) {
        if self.options.optimize {
            self.markers.push((self.block, marker));
        }
    }

    /// After `setjmp`, control can come back to where a slot was alive.
    pub(super) fn share_slots(&mut self) {
        if self.program.needs.returns_twice {
            return;
        }
        let function = self.function;
        let mut markers = function.list();
        for &(block, marker) in self.markers.iter().rev() {
            let slot = function.operand(marker, 0);
            if function.opcode(slot) != Opcode::Alloca && !function.is_constant(slot) {
                return;
            }
            let is_start = function.opcode(marker) == Opcode::LifetimeStart;
            let object = self.known[slot.index()].object.filter(|_| !self.known[slot.index()].is_demoted);
            markers.extend(object.map(|object| Marker { block, object, is_start }));
        }
        self.program.frame.share(self.flow, &markers);
    }
}
