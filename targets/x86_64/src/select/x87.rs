//! Operations on `x86_fp80`, which rests in the low ten bytes of a vector register.

use heddle_plugin::{Inst, Value};

use super::Selector;

impl Selector<'_, '_> {
    pub(super) fn select_x87(&mut self, _: Value, inst: Inst) {
        self.refuse_operation(inst);
    }
}
