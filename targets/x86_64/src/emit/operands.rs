//! Where operands are once registers and slots are known, and the moves that the allocator added.

use heddle_machine::code::{Operand, VReg};
use heddle_machine::reg::{Class, Reg};
use heddle_machine::regalloc::{Move, Place};
use heddle_plugin::code::RelocKind;

use super::Emitter;
use super::flags::Flags;
use crate::encode::{Loc, Memory, Size, Target, op};
use crate::isa::{Address, Arg, Base, Position, Recipe};
use crate::registers::{RSP, is_xmm};

impl Emitter<'_> {
    #[inline]
    pub(super) fn operand(&self, Position(position): Position) -> &Operand {
        &self.operands[usize::from(position)]
    }

    #[inline(always)]
    pub(super) fn loc(&self, arg: Arg) -> Loc {
        match arg {
            Arg::Operand(position) => match *self.operand(position) {
                Operand { reg: Reg::NONE, vreg, .. } => self.memory_of(vreg),
                Operand { reg, .. } => Loc::Reg(reg),
            },
            Arg::Reg(reg) => Loc::Reg(reg),
            Arg::Imm(number) => Loc::Imm(number),
            Arg::Memory(index) => self.address(&self.input.program.addresses[index as usize]),
        }
    }

    /// The register of an argument that cannot be anything else.
    #[inline]
    pub(super) fn reg(&self, arg: Arg) -> Reg {
        match arg {
            Arg::Operand(position) => self.operand(position).reg,
            Arg::Reg(reg) => reg,
            Arg::Imm(_) | Arg::Memory(_) => unreachable!("{arg:?} is not a register"),
        }
    }

    fn memory_of(&self, vreg: VReg) -> Loc {
        match self.input.allocation.memory_of(vreg) {
            Place::Constant(constant) => match self.input.recipe(constant) {
                Recipe::Load(_, address) => self.address(&address),
                recipe => unreachable!("{recipe:?} is not in memory"),
            },
            place => self.place(place),
        }
    }

    #[inline]
    fn place(&self, place: Place) -> Loc {
        match place {
            Place::Reg(reg) => Loc::Reg(reg),
            Place::Slot(offset) => {
                let offset = self.input.program.frame.spill_offset as i32 + offset as i32;
                let (base, start) = self.shape.anchor_for(offset);
                Loc::at(base, start + offset)
            }
            Place::Constant(_) => unreachable!("a constant is in no place"),
        }
    }

    pub(super) fn address(&self, &Address { base, index, shift, displacement }: &Address<Position>) -> Loc {
        let (frame, shape) = (&self.input.program.frame, &self.shape);
        let (base, start) = match base {
            Base::None => (Reg::NONE, 0),
            Base::Reg(position) => (self.operand(position).reg, 0),
            Base::Object(object) => {
                let offset = frame.offset(object) as i32;
                let (base, start) = shape.anchor_for(offset.wrapping_add(displacement));
                (base, start + offset)
            }
            Base::Incoming if self.is_framed => shape.incoming,
            Base::Incoming => (RSP, 8),
            Base::Outgoing => shape.outgoing,
            Base::Dynamic => (RSP, frame.outgoing as i32),
            Base::Pool => return Loc::Relative(Target::ReadOnly, displacement),
            Base::Symbol(symbol, kind) => return Loc::Relative(Target::Symbol(symbol, kind), displacement),
            Base::Label(label) => return Loc::Relative(Target::Label(self.labels.address_of(label)), displacement),
        };
        let index = index.map_or(Reg::NONE, |position| self.operand(position).reg);
        Loc::Memory(Memory { base, index, shift, displacement: displacement.wrapping_add(start) })
    }

    pub(super) fn emit_move(&mut self, Move { to, from, value }: Move) {
        let info = self.input.code.info(value);
        let size = match (info.class, to) {
            (Class::Int, Place::Reg(_)) if info.narrow => Size::Dword,
            _ => Size::of_bytes(info.bytes),
        };
        match from {
            Place::Constant(constant) => self.make(self.place(to), size, self.input.recipe(constant)),
            _ => {
                let (to, from) = (self.place(to), self.place(from));
                self.assembler.copy(size, to, from);
            }
        }
    }

    fn make(&mut self, to: Loc, size: Size, recipe: Recipe) {
        let reg = match (to, recipe) {
            (Loc::Reg(reg), _) => reg,
            (_, Recipe::Number(number)) => return self.assembler.copy(Size::Qword, to, Loc::Imm(number as i32)),
            _ => return,
        };
        match recipe {
            Recipe::Undefined => {}
            Recipe::Number(0) => {
                self.assembler.clear(reg);
                self.flags = if is_xmm(reg) { self.flags } else { Flags::Unknown };
            }
            Recipe::Number(number) => self.assembler.load_number(reg, number),
            Recipe::AllOnes => self.assembler.fill(size, reg),
            Recipe::AddressOf(address) => {
                let address = self.address(&address);
                self.assembler.lea(Size::Qword, reg, address);
            }
            Recipe::Load(bytes, address) => {
                let from = self.address(&address);
                self.assembler.copy(Size::of_bytes(bytes), to, from);
            }
            Recipe::Symbol { symbol, through_got, offset } => {
                let (op, kind) = if through_got {
                    (op!("mov r64,r64/m64"), RelocKind::GotLoad32)
                } else {
                    (op!("lea r64,m"), RelocKind::Relative32)
                };
                self.assembler.op(op, &[to, Loc::Relative(Target::Symbol(symbol, kind), 0)]);
                if offset != 0 {
                    self.assembler.lea(Size::Qword, reg, Loc::at(reg, offset));
                }
            }
        }
    }
}
