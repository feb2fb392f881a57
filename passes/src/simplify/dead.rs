//! Values that are used only by each other. Counting uses finds all other dead code, but not a cycle through a phi.

use heddle_plugin::{Opcode, Value};

use super::Simplifier;

impl Simplifier<'_, '_> {
    /// Returns whether there were any.
    pub(super) fn remove_dead_cycles(&mut self) -> bool {
        let mut is_needed = self.value_map(false);
        let mut pending = self.list::<Value>();
        let mut phis = self.list();
        // Backwards, most values are found needed before they are reached, and never wait on the list.
        let mut is_passed = self.value_map(false);
        for block in self.blocks().rev() {
            for value in self.instructions_reversed(block) {
                is_passed[value] = true;
                let opcode = self.opcode(value);
                if is_needed[value] || opcode.is_call() || self.has_side_effects(value) {
                    is_needed[value] = true;
                    pending.push(value);
                } else if opcode == Opcode::Phi {
                    phis.push(value);
                }
                while let Some(needed) = pending.pop() {
                    for &operand in self.operands(needed) {
                        if !std::mem::replace(&mut is_needed[operand], true) && is_passed[operand] {
                            pending.push(operand);
                        }
                    }
                }
            }
        }
        // Without its phis a cycle falls apart, and the rest follows.
        phis.retain(|&phi| !is_needed[phi]);
        phis.iter().for_each(|&phi| self.erase(phi));
        self.function.count("dead phis", phis.len());
        !phis.is_empty()
    }
}
