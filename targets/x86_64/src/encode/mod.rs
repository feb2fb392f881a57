//! The assembler: instructions on physical registers in, bytes and relocations out. It knows nothing of the IR.

mod op;
#[cfg(test)]
mod tests;

use heddle_machine::Buffer;
use heddle_machine::buffer::{BranchForms, Label, Mark};
use heddle_machine::reg::Reg;
use heddle_plugin::Symbol;
use heddle_plugin::code::{Part, PartKind, Reloc, RelocKind};
use heddle_x86_isa::{Address, Fields, Prefix, Rm};

pub(crate) use self::op::op;
pub use self::op::{Alu, Cond, Op, Shift, Size, Sizes, extension};
use crate::features::{Feature, Features};
use crate::registers::{RAX, is_xmm};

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

struct Fixup {
    /// Where the field ends.
    end: Mark,
    target: Target,
    addend: i32,
}

#[derive(Default)]
pub struct Assembler {
    pub buffer: Buffer,
    fixups: Vec<Fixup>,
    /// What the function may use. With AVX, SSE instructions take their VEX forms: among 256-bit ones they would stall.
    pub features: Features,
    /// What the instructions so far need.
    pub needed: Features,
    /// Whether the function uses the upper halves of the vector registers.
    pub has_ymm: bool,
}

impl Assembler {
    /// Starts afresh, with so many labels.
    pub fn start(&mut self, labels: usize) {
        self.buffer.start(labels);
        self.fixups.clear();
        self.needed = Features::default();
    }

    /// Settles the branches, and writes the code into the empty `part`.
    pub fn finish(&mut self, part: &mut Part) {
        self.buffer.finish::<Branches>(&mut part.bytes);
        for &Fixup { end, target, addend } in &self.fixups {
            let offset = self.buffer.offset(end) - 4;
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
    pub fn prefix(&mut self, prefix: Prefix) {
        self.buffer.bytes.push(prefix as u8);
    }

    /// Four bytes that the linker, or [`Self::finish`], fills in.
    fn field(&mut self, target: Target, addend: i32) {
        self.bytes(&[0; 4]);
        self.fixups.push(Fixup { end: self.buffer.mark(), target, addend });
    }

    /// Any instruction, with its operands in Intel's order. It ends early if the list leaves its immediate out.
    pub fn op(&mut self, op: Op, operands: &[Loc]) {
        let stated = op.row();
        let row = if self.features.has(Feature::Avx) { op.vex().row() } else { stated };
        // A VEX form may take the first operand twice.
        let (slots, extra) = (&row.slots, (row.operands().len() - stated.operands().len()) as u8);
        let operand = |slot: u8| operands.get(usize::from(slot.saturating_sub(extra)));
        let number = |slot| if let Some(Loc::Reg(reg)) = operand(slot) { Some(reg.0 & 15) } else { None };
        let (reg, mut relative) = (number(slots.reg), None);
        let mut needs_rex = slots.is_byte[0] && matches!(reg, Some(4..8));
        let rm = match operand(slots.rm) {
            None => Rm::None,
            Some(&Loc::Reg(Reg(number))) => {
                needs_rex |= slots.is_byte[1] && matches!(number, 4..8);
                if slots.is_in_opcode { Rm::InOpcode(number) } else { Rm::Register(number & 15) }
            }
            Some(&Loc::Memory(Memory { base, index, shift, displacement })) => {
                let [base, index] = [base, index].map(|reg| reg.is_some().then_some(reg.0 & 15));
                Rm::Memory(Address { base, index, shift, displacement, is_patched: false })
            }
            Some(&Loc::Relative(target, offset)) => {
                relative = Some((target, offset - 4 - i32::from(slots.last_bytes)));
                Rm::Relative(0)
            }
            Some(Loc::Imm(_)) => unreachable!("an immediate in place of a register or memory"),
        };
        row.encoding.write(&Fields { reg, vex: number(slots.vex).unwrap_or(0), rm, needs_rex }, &mut self.buffer.bytes);
        if let Some((target, addend)) = relative {
            self.fixups.push(Fixup { end: self.buffer.mark(), target, addend });
        }
        match (operand(slots.last), slots.last_bytes) {
            (None, _) => {}
            (Some(&Loc::Imm(number)), 1) => self.bytes(&[number as u8]),
            (Some(&Loc::Imm(number)), 2) => self.bytes(&(number as u16).to_le_bytes()),
            (Some(&Loc::Imm(number)), _) => self.bytes(&number.to_le_bytes()),
            (Some(_), _) => self.bytes(&[number(slots.last).expect("the last byte names a register") << 4]),
        }
        self.needed.insert(row.feature);
    }

    pub fn push(&mut self, reg: Reg) {
        self.op(op!("push +r64"), &[Loc::Reg(reg)]);
    }

    pub fn pop(&mut self, reg: Reg) {
        self.op(op!("pop +r64"), &[Loc::Reg(reg)]);
    }

    #[inline]
    pub fn lea(&mut self, size: Size, to: Reg, address: Loc) {
        self.op(op!("lea rV,m", size), &[Loc::Reg(to), address]);
    }

    /// Sets all 64 bits of a general register, and leaves the flags alone.
    pub fn load_number(&mut self, reg: Reg, number: u64) {
        let operands = [Loc::Reg(reg), Loc::Imm(number as i32)];
        if u32::try_from(number).is_ok() {
            self.op(op!("mov +r32,i32"), &operands);
        } else if i32::try_from(number as i64).is_ok() {
            self.op(op!("mov r64/m64,s32"), &operands);
        } else {
            self.op(op!("movabs +r64,i64"), &operands[..1]);
            self.bytes(&number.to_le_bytes());
        }
    }

    /// Zeroes a register of either class. For a general one, that overwrites the flags.
    pub fn clear(&mut self, reg: Reg) {
        self.op(if is_xmm(reg) { op!("xorps x,x/m128") } else { op!("xor r32/m32,r32") }, &[Loc::Reg(reg); 2]);
    }

    /// Sets every bit of a vector register.
    pub fn fill(&mut self, size: Size, reg: Reg) {
        const ALWAYS: Loc = Loc::Imm(15);
        let own = Loc::Reg(reg);
        if size != Size::Ymm {
            self.op(op!("pcmpeqd x,x/m128"), &[own; 2]);
        } else if self.features.has(Feature::Avx2) {
            self.op(op!("vpcmpeqd y,~y,y/m256"), &[own; 3]);
        } else {
            self.clear(reg);
            self.op(op!("vcmpps y,~y,y/m256,i8"), &[own, own, own, ALWAYS]);
        }
    }

    /// Clears the upper halves of the vector registers if they may be in use, before code that may not expect them to be.
    #[inline]
    pub fn leave_avx(&mut self) {
        if self.has_ymm {
            self.op(op!("vzeroupper"), &[]);
        }
    }

    /// Copies `size` bytes between any two places but two in memory, and leaves the flags alone. A load clears the
    /// rest of its register. Copying a register to itself takes no code.
    #[inline]
    pub fn copy(&mut self, size: Size, to: Loc, from: Loc) {
        let op = match (to, from) {
            (Loc::Reg(target), Loc::Reg(source)) => match (is_xmm(target), is_xmm(source), size) {
                _ if target == source => return,
                (false, false, _) => op!("mov rV/mV,rV", size.full()),
                // This form needs no third byte of prefix for a high source.
                (true, true, _) if self.features.has(Feature::Avx) && source.0 & 8 > target.0 & 8 => {
                    if size == Size::Ymm { op!("vmovaps y/m256,y") } else { op!("vmovaps x/m128,x") }
                }
                (true, true, Size::Ymm) => op!("vmovaps y,y/m256"),
                (true, true, _) => op!("movaps x,x/m128"),
                (true, false, Size::Qword) => op!("movq x,r64/"),
                (true, false, _) => op!("movd x,r32/m32"),
                (false, true, Size::Qword) => op!("movq r64/,x"),
                (false, true, _) => op!("movd r32/m32,x"),
            },
            (Loc::Reg(to), Loc::Imm(number)) => {
                let number = if size == Size::Qword { i64::from(number) as u64 } else { (number as u32).into() };
                return self.load_number(to, number);
            }
            (Loc::Reg(to), _) => match size {
                Size::Ymm => op!("vmovups y,y/m256"),
                Size::Xmm => op!("movups x,x/m128"),
                _ if is_xmm(to) => op!("movS x,mV", size),
                Size::Qword => op!("mov r64,r64/m64"),
                _ => extension(size, Size::Dword, false),
            },
            (_, Loc::Reg(from)) => match size {
                Size::Ymm => op!("vmovups y/m256,y"),
                Size::Xmm => op!("movups x/m128,x"),
                _ if is_xmm(from) => op!("movS mV,x", size),
                _ => op!("mov rV/mV,rV", size),
            },
            (_, Loc::Imm(_)) => op!("mov rV/mV,iV", size),
            _ => unreachable!("a copy from memory to memory"),
        };
        self.op(op, &[to, from]);
    }

    /// `to = to op from`.
    #[inline]
    pub fn alu(&mut self, alu: Alu, size: Size, to: Loc, from: Loc) {
        let forms = match (to, from) {
            (_, Loc::Imm(-128..=127)) if size != Size::Byte => const { &Alu::forms(" rV/mV,s8") },
            (Loc::Reg(RAX), Loc::Imm(_)) => const { &Alu::forms(" aV,iV") },
            (_, Loc::Imm(_)) => const { &Alu::forms(" rV/mV,iV") },
            (_, Loc::Reg(_)) => const { &Alu::forms(" rV/mV,rV") },
            (Loc::Reg(_), _) => const { &Alu::forms(" rV,rV/mV") },
            _ => unreachable!("two operands in memory"),
        };
        self.op(forms[alu as usize].at(size), &[to, from]);
    }

    /// Adds a number that the linker fills in to a whole register.
    pub fn add_field(&mut self, reg: Reg, target: Target) {
        self.op(if reg == RAX { op!("add aV,iV", Size::Qword) } else { op!("add r64/m64,s32") }, &[Loc::Reg(reg)]);
        self.field(target, 0);
    }

    pub fn test(&mut self, size: Size, left: Loc, right: Loc) {
        match (left, right) {
            (Loc::Reg(RAX), Loc::Imm(_)) => self.op(op!("test aV,iV", size), &[left, right]),
            (_, Loc::Imm(_)) => self.op(op!("test rV/mV,iV", size), &[left, right]),
            (other, reg @ Loc::Reg(_)) | (reg @ Loc::Reg(_), other) => {
                self.op(op!("test rV/mV,rV", size), &[other, reg])
            }
            _ => unreachable!("two operands in memory"),
        }
    }

    /// Shifts by a constant, or else by `cl`.
    pub fn shift(&mut self, shift: Shift, size: Size, value: Loc, count: Option<u8>) {
        let forms = match count {
            None => const { &Shift::forms(" rV/mV,cl") },
            Some(1) => const { &Shift::forms(" rV/mV,1") },
            Some(_) => const { &Shift::forms(" rV/mV,i8") },
        };
        self.op(forms[shift as usize].at(size), &[value, Loc::Imm(count.map_or(0, i32::from))]);
    }

    pub fn call(&mut self, symbol: Symbol) {
        self.op(op!("call rel32"), &[]);
        self.field(Target::Symbol(symbol, RelocKind::Call32), -4);
    }

    pub fn jump_to_symbol(&mut self, symbol: Symbol) {
        self.op(op!("jmp rel32"), &[]);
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
            _ => self.buffer.branch(cond.0.into(), label),
        }
    }
}

/// A branch's kind is its condition code.
struct Branches;

impl Branches {
    const ALWAYS: u32 = 16;
}

impl BranchForms for Branches {
    #[inline]
    fn size(kind: u32, is_long: bool) -> u32 {
        if is_long { 5 + u32::from(kind != Self::ALWAYS) } else { 2 }
    }

    #[inline]
    fn short_reaches(_: u32, distance: i64) -> bool {
        i8::try_from(distance - 2).is_ok()
    }

    #[inline]
    fn write(kind: u32, is_long: bool, distance: i64, out: &mut Vec<u8>) {
        let from_end = (distance - i64::from(Self::size(kind, is_long))) as i32;
        let op = match (kind, is_long) {
            (Self::ALWAYS, false) => op!("jmp rel8"),
            (Self::ALWAYS, true) => op!("jmp rel32"),
            _ => Cond(kind as u8).jump(is_long),
        };
        op.row().encoding.write(&Fields::default(), out);
        if is_long { out.extend(from_end.to_le_bytes()) } else { out.push(from_end as u8) }
    }

    fn pad(bytes: u32, out: &mut Vec<u8>) {
        heddle_x86_isa::write_nops(bytes as usize, out);
    }
}
