//! SSE2 operations on vectors.

use heddle_plugin::{Inst, Value};

use super::Selector;

impl Selector<'_, '_> {
    pub(super) fn select_vector(&mut self, _: Value, inst: Inst) {
        self.refuse_operation(inst);
    }
}
