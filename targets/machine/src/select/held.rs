//! What selection has made of each value, for a debugger's sake. This only reads, so `-g` changes no code.

use heddle_plugin::{Opcode, ParamFlags, Value};

use super::{Passed, Selection};
use crate::code::VReg;
use crate::program::Held;
use crate::{Isa, NONE};

impl<I: Isa> Selection<'_, '_, I> {
    pub(super) fn list_held(&mut self) {
        let mut held = std::mem::take(&mut self.program.held);
        held.extend((0..self.function.value_limit()).map(|index| self.held(Value::new(index))));
        self.program.held = held;
    }

    fn held(&self, value: Value) -> Held {
        let (function, own) = (self.function, self.function.inst(value));
        if own.opcode == Opcode::Removed || own.opcode.is_constant() || own.ty.is_void() || own.ty.is_aggregate() {
            return Held::Nowhere;
        }
        let origin = self.origin(value);
        let (inst, known) = (function.inst(origin), self.known[origin.index()]);
        let vreg = (known.vreg != VReg::NONE && known.scope == NONE).then_some(known.vreg);
        let position = inst.imm as usize;
        match inst.opcode {
            Opcode::Alloca if let Some(object) = known.object.filter(|_| !known.is_demoted) => Held::InFrame(object),
            Opcode::ExtractValue => {
                self.demanded_member(function.operand(origin, 0), position).map_or(Held::Nowhere, Held::Register)
            }
            Opcode::Argument if function.arguments().get(position) == Some(&origin) => match self.passed[position] {
                Passed::Reg(reg) => {
                    Held::Argument(reg, vreg.unwrap_or(VReg((self.code.vregs.len() + position) as u32)))
                }
                Passed::Stack(offset) if function.signature().param(position).flags.contains(ParamFlags::BY_VALUE) => {
                    Held::StackAddress(offset as u32)
                }
                Passed::Stack(offset) => vreg.map_or(Held::OnStack(offset as u32), Held::Register),
            },
            _ => vreg.map_or(Held::Nowhere, Held::Register),
        }
    }
}
