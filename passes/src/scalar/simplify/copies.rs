//! Copies and fills that are too short to be worth the name.

use heddle_plugin::{Flags, Inst, Opcode, Type};

use super::Simplifier;
use super::rules::language::Term;

impl Simplifier<'_, '_> {
    /// Removes a copy or fill of nothing, and makes a load and a store of one that is the size of a register.
    pub(super) fn simplify_bulk_access(&mut self, access: Term) {
        let [target, source, size] = self.operand_array(access.value);
        let is_fill = access.opcode == Opcode::MemSet;
        match self.const_bits(size) {
            _ if access.has(Flags::VOLATILE) => return,
            Some(0) => {}
            _ if target == source => {}
            Some(size @ (1 | 2 | 4 | 8)) if !is_fill || self.is_constant(source) => {
                let (ty, plain) = (Type::int(8 * size as u32), access.access().at_offset(0));
                let word = match self.const_bits(source).filter(|_| is_fill) {
                    Some(byte) => self.function.bits(ty, byte * (u64::MAX / 255)),
                    None if is_fill => return,
                    None => self.insert(Inst::new(Opcode::Load, ty).with_access(plain), &[source]),
                };
                self.insert(Inst::new(Opcode::Store, Type::VOID).with_access(plain), &[target, word]);
            }
            _ => return,
        }
        self.erase(access.value);
    }
}
