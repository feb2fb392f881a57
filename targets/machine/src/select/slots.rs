//! The stack slots that can share their place.

use heddle_plugin::{Opcode, Value};

use super::Selection;
use crate::Isa;
use crate::frame::Marker;

impl<I: Isa> Selection<'_, '_, I> {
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
