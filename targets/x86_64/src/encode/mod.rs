//! The assembler: instructions on physical registers in, bytes and relocations out. It knows nothing of the IR.

mod op;
pub mod sse;
#[cfg(test)]
mod tests;
mod vex;
pub mod x87;

use heddle_machine::Buffer;
use heddle_machine::buffer::{BranchForms, Label, Mark};
use heddle_machine::reg::Reg;
use heddle_plugin::Symbol;
use heddle_plugin::code::{Part, PartKind, Reloc, RelocKind};
pub use op::{Alu, Cond, Op, Shift, Size};

use crate::registers::{RAX, RBP, RSP, is_xmm};

/// Marks where an indirect jump or call may land.
pub const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
/// The prefix of an indirect jump or call that may land anywhere.
pub const NOTRACK: &[u8] = &[0x3e];

/// `[base + index << shift + displacement]`. Either register may be [`Reg::NONE`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Memory {
    pub base: Reg,
    pub index: Reg,
    pub shift: u8,
    pub displacement: i32,
}

/// What a 32-bit field refers to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    Symbol(Symbol, RelocKind),
    /// The start of the function's read-only data.
    ReadOnly,
    Label(Label),
}

/// An operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Loc {
    Reg(Reg),
    Imm(i32),
    Memory(Memory),
    /// `[rip + target + offset]`.
    Relative(Target, i32),
}

impl Loc {
    #[inline]
    pub const fn at(base: Reg, displacement: i32) -> Self {
        Self::Memory(Memory { base, index: Reg::NONE, shift: 0, displacement })
    }

    /// Whether reading this operand reads `reg`.
    #[inline]
    pub fn mentions(self, reg: Reg) -> bool {
        match self {
            Self::Reg(own) => own == reg,
            Self::Memory(memory) => memory.base == reg || memory.index == reg,
            Self::Imm(_) | Self::Relative(..) => false,
        }
    }
}

/// The immediate that ends an instruction.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Imm {
    None,
    Byte(u8),
    Word(i16),
    Dword(i32),
}

impl Imm {
    /// The full immediate of an instruction of that size.
    #[inline]
    fn sized(number: i32, size: Size) -> Self {
        match size {
            Size::Byte => Self::Byte(number as u8),
            Size::Word => Self::Word(number as i16),
            _ => Self::Dword(number),
        }
    }

    #[inline]
    fn len(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Byte(_) => 1,
            Self::Word(_) => 2,
            Self::Dword(_) => 4,
        }
    }
}

struct Fixup {
    field: Mark,
    target: Target,
    addend: i32,
}

#[derive(Default)]
pub struct Assembler {
    pub buffer: Buffer,
    fixups: Vec<Fixup>,
    /// Whether SSE instructions take their VEX forms.
    pub has_avx: bool,
    pub has_avx2: bool,
    /// Whether the function uses the upper halves of the vector registers.
    pub has_ymm: bool,
}

impl Assembler {
    /// Starts afresh, with so many labels.
    pub fn start(&mut self, labels: usize) {
        self.buffer.start(labels);
        self.fixups.clear();
    }

    /// Settles the branches, and writes the code into the empty `part`.
    pub fn finish(&mut self, part: &mut Part) {
        self.buffer.finish::<Branches>(&mut part.bytes);
        for &Fixup { field, target, addend } in &self.fixups {
            let offset = self.buffer.offset(field);
            let (symbol, kind) = match target {
                Target::Symbol(symbol, kind) => (symbol, kind),
                Target::ReadOnly => (Symbol::NONE, RelocKind::Relative32),
                Target::Label(label) => {
                    let distance = self.buffer.label_offset(label).wrapping_sub(offset).wrapping_add_signed(addend);
                    part.bytes[offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
                    continue;
                }
            };
            part.relocs.push(Reloc { offset, symbol, addend, kind, part: PartKind::ReadOnly });
        }
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.buffer.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn byte(&mut self, byte: u8) {
        self.buffer.bytes.push(byte);
    }

    /// Four bytes that the linker, or [`Self::finish`], fills in.
    fn field(&mut self, target: Target, addend: i32) {
        self.fixups.push(Fixup { field: self.buffer.mark(), target, addend });
        self.bytes(&[0; 4]);
    }

    /// Any instruction with a ModRM byte. With [`Reg::NONE`] for `reg`, the opcode's digit takes its place.
    pub fn instruction(&mut self, op: Op, reg: Reg, rm: Loc, imm: Imm) {
        if self.has_avx && op.is_sse() {
            return self.sse_as_vex(op, reg, rm, imm);
        }
        let is_odd_byte = |flag: u8, reg: Reg| op.flags & flag != 0 && (4..8).contains(&reg.0);
        let high = |reg: Reg| if reg.is_some() { reg.0 >> 3 & 1 } else { 0 };
        let mut rex = u8::from(op.flags & Op::WIDE != 0) << 3 | high(reg) << 2;
        rex |= u8::from(is_odd_byte(Op::BYTE_REG, reg)) << 6;
        rex |= match rm {
            Loc::Reg(rm) => high(rm) | u8::from(is_odd_byte(Op::BYTE_RM, rm)) << 6,
            Loc::Memory(memory) => high(memory.index) << 1 | high(memory.base),
            Loc::Relative(..) | Loc::Imm(_) => 0,
        };
        if op.flags & Op::LOCKED != 0 {
            self.byte(0xf0);
        }
        if op.prefix != 0 {
            self.byte(op.prefix);
        }
        if rex != 0 {
            self.byte(0x40 | rex);
        }
        if op.flags & Op::ESCAPED != 0 {
            self.byte(0x0f);
            if op.flags >= Op::MAP_38 {
                self.byte(if op.flags >= Op::MAP_3A { 0x3a } else { 0x38 });
            }
        }
        self.opcode_and_operands(op.byte, if reg.is_some() { reg.0 & 7 } else { op.digit } << 3, rm, imm);
    }

    /// `reg` is the ModRM's register field, in its place.
    #[inline]
    fn opcode_and_operands(&mut self, opcode: u8, reg: u8, rm: Loc, imm: Imm) {
        match rm {
            Loc::Reg(rm) => self.bytes(&[opcode, 0xc0 | reg | rm.0 & 7]),
            Loc::Memory(memory) => self.opcode_and_memory(opcode, reg, memory),
            Loc::Relative(target, offset) => {
                self.bytes(&[opcode, reg | 5]);
                self.field(target, offset - 4 - i32::from(imm.len()));
            }
            Loc::Imm(_) => unreachable!("an immediate in place of a register or memory"),
        }
        self.immediate(imm);
    }

    #[inline]
    fn opcode_and_memory(&mut self, opcode: u8, reg: u8, Memory { base, index, shift, displacement }: Memory) {
        let scaled = shift << 6 | if index.is_some() { index.0 & 7 } else { RSP.0 } << 3;
        if base.is_none() {
            self.bytes(&[opcode, reg | 4, scaled | 5]);
            return self.bytes(&displacement.to_le_bytes());
        }
        let base = base.0 & 7;
        let (mode, displacement) = match i8::try_from(displacement) {
            Ok(0) if base != RBP.0 => (0x00, Imm::None),
            Ok(short) => (0x40, Imm::Byte(short as u8)),
            Err(_) => (0x80, Imm::Dword(displacement)),
        };
        if index.is_some() || base == RSP.0 {
            self.bytes(&[opcode, mode | reg | 4, scaled | base]);
        } else {
            self.bytes(&[opcode, mode | reg | base]);
        }
        self.immediate(displacement);
    }

    #[inline]
    fn immediate(&mut self, imm: Imm) {
        match imm {
            Imm::None => {}
            Imm::Byte(byte) => self.byte(byte),
            Imm::Word(word) => self.bytes(&word.to_le_bytes()),
            Imm::Dword(dword) => self.bytes(&dword.to_le_bytes()),
        }
    }

    /// An instruction with two operands and no immediate.
    #[inline]
    pub fn op(&mut self, op: Op, reg: Reg, rm: Loc) {
        self.instruction(op, reg, rm, Imm::None);
    }

    /// An instruction whose register is part of its last opcode byte.
    fn short_form(&mut self, opcode: &[u8], reg: Reg, is_wide: bool) {
        if is_wide || reg.0 >= 8 {
            self.byte(0x40 | u8::from(is_wide) << 3 | reg.0 >> 3);
        }
        self.bytes(opcode);
        *self.buffer.bytes.last_mut().expect("an opcode has a byte") |= reg.0 & 7;
    }

    pub fn push(&mut self, reg: Reg) {
        self.short_form(&[0x50], reg, false);
    }

    pub fn pop(&mut self, reg: Reg) {
        self.short_form(&[0x58], reg, false);
    }

    pub fn byte_swap(&mut self, size: Size, reg: Reg) {
        self.short_form(&[0x0f, 0xc8], reg, size == Size::Qword);
    }

    /// Sets all 64 bits of a general register, and leaves the flags alone.
    pub fn load_number(&mut self, reg: Reg, number: u64) {
        if let Ok(low) = u32::try_from(number) {
            self.short_form(&[0xb8], reg, false);
            self.bytes(&low.to_le_bytes());
        } else if let Ok(signed) = i32::try_from(number as i64) {
            self.instruction(Op::plain(0xc7).wide(), Reg::NONE, Loc::Reg(reg), Imm::Dword(signed));
        } else {
            self.short_form(&[0xb8], reg, true);
            self.bytes(&number.to_le_bytes());
        }
    }

    /// Zeroes a register of either class. That overwrites the flags.
    pub fn clear(&mut self, reg: Reg) {
        self.op(if is_xmm(reg) { Op::XORPS } else { Op::plain(0x31) }, reg, Loc::Reg(reg));
    }

    /// Copies `size` bytes between any two places but two in memory, and leaves the flags alone. A load clears the
    /// rest of its register. Copying a register to itself takes no code.
    pub fn copy(&mut self, size: Size, to: Loc, from: Loc) {
        let vector = |byte| if size == Size::Xmm { Op::escaped(byte) } else { Op::scalar(byte, size) };
        match (to, from) {
            _ if size == Size::Ymm => self.copy_ymm(to, from),
            (Loc::Reg(target), Loc::Reg(source)) => match (is_xmm(target), is_xmm(source)) {
                _ if target == source => {}
                (false, false) => self.op(Op::STORE.sized(size.full()), source, to),
                (true, true) => self.op(Op::escaped(0x28), target, from),
                (true, false) => self.op(Op::sse(0x66, 0x6e).sized(size.full()), target, from),
                (false, true) => self.op(Op::sse(0x66, 0x7e).sized(size.full()), source, to),
            },
            (Loc::Reg(to), Loc::Imm(number)) if size == Size::Qword => self.load_number(to, i64::from(number) as u64),
            (Loc::Reg(to), Loc::Imm(number)) => self.load_number(to, (number as u32).into()),
            (Loc::Reg(to), _) if is_xmm(to) => self.op(vector(0x10), to, from),
            (Loc::Reg(to), _) if size == Size::Qword => self.op(Op::LOAD.wide(), to, from),
            (Loc::Reg(to), _) => self.op(Op::extend(size, Size::Dword, false), to, from),
            (_, Loc::Reg(from)) if is_xmm(from) => self.op(vector(0x11), from, to),
            (_, Loc::Reg(from)) => self.op(Op::STORE.sized(size), from, to),
            (_, Loc::Imm(number)) => {
                self.instruction(Op::plain(0xc7).sized(size), Reg::NONE, to, Imm::sized(number, size));
            }
            _ => unreachable!("a copy from memory to memory"),
        }
    }

    /// `to = to op from`.
    pub fn alu(&mut self, alu: Alu, size: Size, to: Loc, from: Loc) {
        let code = alu as u8;
        match (to, from) {
            (_, Loc::Imm(number)) if size != Size::Byte && i8::try_from(number).is_ok() => {
                self.instruction(Op::plain(0x83).digit(code).sized(size), Reg::NONE, to, Imm::Byte(number as u8));
            }
            (Loc::Reg(RAX), Loc::Imm(number)) => self.accumulator_form(code << 3 | 5, size, number),
            (_, Loc::Imm(number)) => {
                self.instruction(Op::plain(0x81).digit(code).sized(size), Reg::NONE, to, Imm::sized(number, size));
            }
            (_, Loc::Reg(from)) => self.op(Op::plain(code << 3 | 1).sized(size), from, to),
            (Loc::Reg(to), _) => self.op(Op::plain(code << 3 | 3).sized(size), to, from),
            _ => unreachable!("two operands in memory"),
        }
    }

    /// Adds a number that the linker fills in to a whole register.
    pub fn add_field(&mut self, reg: Reg, target: Target) {
        self.op(Op::plain(0x81).wide(), Reg::NONE, Loc::Reg(reg));
        self.field(target, 0);
    }

    pub fn test(&mut self, size: Size, left: Loc, right: Loc) {
        match (left, right) {
            (Loc::Reg(RAX), Loc::Imm(mask)) => self.accumulator_form(0xa9, size, mask),
            (_, Loc::Imm(mask)) => {
                self.instruction(Op::plain(0xf7).sized(size), Reg::NONE, left, Imm::sized(mask, size));
            }
            (other, Loc::Reg(reg)) | (Loc::Reg(reg), other) => self.op(Op::plain(0x85).sized(size), reg, other),
            _ => unreachable!("two operands in memory"),
        }
    }

    fn accumulator_form(&mut self, opcode: u8, size: Size, number: i32) {
        match size {
            Size::Byte => self.byte(opcode & !1),
            Size::Word => self.bytes(&[0x66, opcode]),
            Size::Qword => self.bytes(&[0x48, opcode]),
            Size::Dword | Size::Xmm | Size::Ymm => self.byte(opcode),
        }
        self.immediate(Imm::sized(number, size));
    }

    /// Shifts by a constant, or else by `cl`.
    pub fn shift(&mut self, shift: Shift, size: Size, value: Loc, count: Option<u8>) {
        let (byte, imm) = match count {
            None => (0xd3, Imm::None),
            Some(1) => (0xd1, Imm::None),
            Some(count) => (0xc1, Imm::Byte(count)),
        };
        self.instruction(Op::plain(byte).digit(shift as u8).sized(size), Reg::NONE, value, imm);
    }

    pub fn call(&mut self, symbol: Symbol) {
        self.byte(0xe8);
        self.field(Target::Symbol(symbol, RelocKind::Call32), -4);
    }

    pub fn jump_to_symbol(&mut self, symbol: Symbol) {
        self.byte(0xe9);
        self.field(Target::Symbol(symbol, RelocKind::Call32), -4);
    }

    #[inline]
    pub fn jump(&mut self, label: Label) {
        self.buffer.branch(Branches::ALWAYS, label);
    }

    pub fn jump_if(&mut self, cond: Cond, label: Label) {
        match cond {
            Cond::FLOAT_NOT_EQUAL => {
                self.jump_if(Cond::NOT_EQUAL, label);
                self.jump_if(Cond::PARITY, label);
            }
            Cond::FLOAT_EQUAL => {
                let unordered = self.buffer.new_label();
                self.jump_if(Cond::PARITY, unordered);
                self.jump_if(Cond::EQUAL, label);
                self.buffer.bind(unordered);
            }
            _ => self.buffer.branch(cond.0, label),
        }
    }
}

/// A branch's kind is its condition code.
struct Branches;

impl Branches {
    const ALWAYS: u8 = 16;
}

impl BranchForms for Branches {
    #[inline]
    fn size(kind: u8, is_long: bool) -> u32 {
        if is_long { 5 + u32::from(kind != Self::ALWAYS) } else { 2 }
    }

    #[inline]
    fn short_reaches(distance: i64) -> bool {
        i8::try_from(distance - 2).is_ok()
    }

    #[inline]
    fn write(kind: u8, is_long: bool, distance: i64, out: &mut Vec<u8>) {
        let from_end = (distance - i64::from(Self::size(kind, is_long))) as i32;
        let [a, b, c, d] = from_end.to_le_bytes();
        match (kind, is_long) {
            (Self::ALWAYS, false) => out.extend([0xeb, a]),
            (Self::ALWAYS, true) => out.extend([0xe9, a, b, c, d]),
            (_, false) => out.extend([0x70 | kind, a]),
            (_, true) => out.extend([0x0f, 0x80 | kind, a, b, c, d]),
        }
    }

    fn pad(bytes: u32, out: &mut Vec<u8>) {
        heddle_x86_isa::write_nops(bytes as usize, out);
    }
}
