//! Instructions with a VEX prefix.
//!
//! An SSE instruction among 256-bit ones stalls the processor, so in a function with AVX it is given its VEX form.

use heddle_machine::reg::Reg;

use super::{Assembler, Imm, Loc, Op, Size};
use crate::vex::Encoding;

impl Op {
    pub fn is_sse(self) -> bool {
        self.flags & (Self::ESCAPED | Self::MAP_38 | Self::MAP_3A) == Self::ESCAPED
            && matches!(self.byte, 0x10..=0x17 | 0x28..=0x2f | 0x50..=0x7f | 0xc2 | 0xc4..=0xc6 | 0xd0..)
    }

    /// The VEX form of an SSE instruction. It does to each 128 bits what the other does.
    pub fn as_vex(self, size: Size) -> Encoding {
        let mut encoding = Encoding::new(self.prefix, 0x0f00 | u32::from(self.byte));
        encoding.fields &= if size == Size::Ymm { !0 } else { !Encoding::LONG };
        encoding.fields |= if self.flags & Self::WIDE != 0 { Encoding::WIDE } else { 0 };
        encoding
    }

    /// What stands for the ModRM's register in an instruction that has a digit there.
    pub fn digit_as_register(self) -> Reg {
        Reg(self.digit)
    }
}

impl Assembler {
    /// `second` is the register in the prefix, or [`Reg::NONE`].
    pub fn vex(&mut self, Encoding { map, fields, opcode }: Encoding, reg: Reg, second: Reg, rm: Loc, imm: Imm) {
        let number = |reg: Reg| if reg.is_some() { reg.0 & 15 } else { 0 };
        let (index, base) = match rm {
            Loc::Reg(rm) => (Reg::NONE, rm),
            Loc::Memory(memory) => (memory.index, memory.base),
            Loc::Relative(..) | Loc::Imm(_) => (Reg::NONE, Reg::NONE),
        };
        // The prefix holds register numbers inverted.
        let high_bits = !(number(reg) >> 3 << 7 | number(index) >> 3 << 6 | number(base) >> 3 << 5) & 0xe0;
        let last = fields | (!number(second) & 15) << 3;
        if map == 1 && fields & Encoding::WIDE == 0 && high_bits & 0x60 == 0x60 {
            self.bytes(&[0xc5, high_bits & 0x80 | last]);
        } else {
            self.bytes(&[0xc4, high_bits | map, last]);
        }
        self.opcode_and_operands(opcode, (reg.0 & 7) << 3, rm, imm);
    }

    pub(super) fn sse_as_vex(&mut self, op: Op, reg: Reg, rm: Loc, imm: Imm) {
        let is_scalar = op.prefix >= 0xf2;
        let (reg, second) = match (op.byte, rm) {
            (0x71..=0x73, Loc::Reg(shifted)) => (Reg(op.digit), shifted),
            (0x10, Loc::Reg(_)) | (0x51..=0x53 | 0x5a, _) if is_scalar => (reg, reg),
            (0x10 | 0x11 | 0x13 | 0x17 | 0x28 | 0x29 | 0x2b..=0x2f | 0x50..=0x53 | 0x5a | 0x5b, _)
            | (0x6e..=0x70 | 0x7e | 0x7f | 0xc5 | 0xd6 | 0xd7 | 0xe6 | 0xf7, _) => (reg, Reg::NONE),
            _ => (reg, reg),
        };
        self.vex(op.as_vex(Size::Xmm), reg, second, rm, imm);
    }

    /// Sets every bit of a vector register.
    pub fn fill(&mut self, size: Size, reg: Reg) {
        const ALWAYS: u8 = 15;
        if size != Size::Ymm {
            self.op(Op::PCMPEQD, reg, Loc::Reg(reg));
        } else if self.has_avx2 {
            self.vex(Op::PCMPEQD.as_vex(size), reg, reg, Loc::Reg(reg), Imm::None);
        } else {
            self.clear(reg);
            self.vex(Op::escaped(0xc2).as_vex(size), reg, reg, Loc::Reg(reg), Imm::Byte(ALWAYS));
        }
    }

    pub(super) fn copy_ymm(&mut self, to: Loc, from: Loc) {
        match (to, from) {
            _ if to == from => {}
            (Loc::Reg(to), _) => self.vex(Encoding::new(0, 0x0f10), to, Reg::NONE, from, Imm::None),
            (_, Loc::Reg(from)) => self.vex(Encoding::new(0, 0x0f11), from, Reg::NONE, to, Imm::None),
            _ => unreachable!("a copy from memory to memory"),
        }
    }

    /// Clears the upper halves of the vector registers if they may be in use, before code that may not expect them to be.
    #[inline]
    pub fn leave_avx(&mut self) {
        if self.has_ymm {
            self.bytes(&[0xc5, 0xf8, 0x77]);
        }
    }
}
