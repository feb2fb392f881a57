//! The instructions that [another target](crate::vex) has chosen.

use heddle_machine::reg::Reg;
use heddle_x86_isa::{Address, Fields, Rm};

use super::{Assembler, Fixup, Loc, Memory};
use crate::vex::Encoding;

impl Assembler {
    /// `second` is the register in the prefix, or [`Reg::NONE`].
    pub fn vex(&mut self, Encoding { map, fields, opcode }: Encoding, reg: Reg, second: Reg, rm: Loc, imm: Option<u8>) {
        use heddle_x86_isa::Encoding as Row;
        let number = |reg: Reg| reg.is_some().then_some(reg.0 & 15);
        let place = match rm {
            Loc::Reg(rm) => Rm::Register(rm.0 & 15),
            Loc::Memory(Memory { base, index, shift, displacement }) => {
                Rm::Memory(Address { base: number(base), index: number(index), shift, displacement, is_patched: false })
            }
            Loc::Relative(..) | Loc::Imm(_) => Rm::Relative(0),
        };
        let flag = |field: u8, flag: u8| if fields & field != 0 { flag } else { 0 };
        let flags = Row::VEX | flag(Encoding::WIDE, Row::WIDE) | flag(Encoding::LONG, Row::LONG);
        let row = Row { prefix: [0, 0x66, 0xf3, 0xf2][usize::from(fields & 3)], map, opcode, modrm: 0, flags };
        let fields = Fields { reg: number(reg), vex: number(second).unwrap_or(0), rm: place, needs_rex: false };
        row.write(&fields, &mut self.buffer.bytes);
        if let Loc::Relative(target, offset) = rm {
            self.fixups.push(Fixup { end: self.buffer.mark(), target, addend: offset - 4 - i32::from(imm.is_some()) });
        }
        self.bytes(imm.as_slice());
    }
}
