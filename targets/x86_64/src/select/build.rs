//! Building one machine instruction: its operands, then its steps, then [`Selector::finish`].
//!
//! Within one IR instruction, machine instructions are built in the order in which they run. The last one need not be
//! finished by hand.

use heddle_machine::Run;
use heddle_machine::code::{Operand, Role, VReg};
use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_plugin::{LocationId, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Selector;
use crate::encode::{Alu, Imm, Op, Size};
use crate::steps::{Address, Arg, Base, Position, Sequence, Step};

/// The instruction being built.
#[derive(Clone, Copy, Default)]
pub(super) struct Pending {
    first_operand: usize,
    first_step: usize,
    labels: u32,
    uses_frame: bool,
    pub clobbers: RegSet,
    pub is_call: bool,
}

/// An IR value or a virtual register.
pub(super) trait Virtual: Copy {
    fn vreg(self, selector: &mut Selector<'_, '_>) -> VReg;
}

impl Virtual for Value {
    #[inline]
    fn vreg(self, selector: &mut Selector<'_, '_>) -> VReg {
        selector.vreg(self)
    }
}

impl Virtual for VReg {
    #[inline]
    fn vreg(self, _: &mut Selector<'_, '_>) -> VReg {
        self
    }
}

/// The size of a register type.
#[inline]
pub(super) fn size_of(ty: Type) -> Size {
    Size::of_register(ty.total_bits())
}

/// Operands.
impl Selector<'_, '_> {
    #[inline]
    fn add_operand(&mut self, operand: Operand) -> Position {
        self.code.operands.push(operand);
        Position((self.code.operands.len() - 1 - self.pending.first_operand) as u16)
    }

    /// The operands of the instruction so far.
    pub(super) fn operands(&self) -> &[Operand] {
        &self.code.operands[self.pending.first_operand..]
    }

    #[inline]
    fn operand(&mut self, value: impl Virtual, make: impl FnOnce(VReg) -> Operand) -> Arg {
        let vreg = value.vreg(self);
        Arg::Operand(self.add_operand(make(vreg)))
    }

    /// A value in a register.
    #[inline]
    pub(super) fn read(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, Operand::read)
    }

    /// A value in a register, or in its stack slot or the pool. Those are as large and as aligned as its own type.
    #[inline]
    pub(super) fn read_any(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, |vreg| Operand::read(vreg).foldable())
    }

    /// A value in a register that the result had best take over.
    #[inline]
    pub(super) fn read_tied(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, |vreg| Operand::read(vreg).tied())
    }

    #[inline]
    pub(super) fn read_at(&mut self, value: impl Virtual, reg: Reg) -> Arg {
        self.operand(value, |vreg| Operand::read(vreg).at(reg))
    }

    /// Like [`Self::read_any`], but a load may be folded too. Nothing is promised of that memory's alignment.
    #[inline]
    pub(super) fn source(&mut self, value: Value) -> Arg {
        match self.foldable_load(value) {
            Some(load) => self.memory_at(self.function.operand(load, 0)),
            None => self.read_any(value),
        }
    }

    /// A result, written after every operand but the late ones has been read.
    #[inline]
    pub(super) fn write(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, Operand::write)
    }

    /// A result in a register that no operand is in.
    #[inline]
    pub(super) fn write_early(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, |vreg| Operand::new(vreg, Role::EarlyDef))
    }

    #[inline]
    pub(super) fn write_at(&mut self, value: impl Virtual, reg: Reg) -> Arg {
        self.operand(value, |vreg| Operand::write(vreg).at(reg))
    }

    /// A register for this instruction to use as it likes.
    pub(super) fn temporary(&mut self, class: Class) -> Arg {
        let vreg = self.fresh(if class == Class::Int { Type::I64 } else { Type::I64.vector(2) });
        self.write_early(vreg)
    }

    #[inline]
    fn change(&mut self, Position(position): Position, change: impl FnOnce(Operand) -> Operand) {
        let operand = &mut self.code.operands[self.pending.first_operand + usize::from(position)];
        *operand = change(*operand);
    }

    /// Keeps results and clobbers out of the registers that `arg` reads.
    pub(super) fn late(&mut self, arg: Arg) -> Arg {
        match arg {
            Arg::Operand(position) => self.change(position, Operand::late),
            Arg::Memory(index) => {
                self.program.addresses[index as usize].map(|position| self.change(position, Operand::late));
            }
            Arg::Reg(_) | Arg::Imm(_) => {}
        }
        arg
    }

    /// Says that the result had best take over the register of `arg`, if it is one.
    #[inline]
    pub(super) fn tie(&mut self, arg: Arg) -> Arg {
        if let Arg::Operand(position) = arg {
            self.change(position, Operand::tied);
        }
        arg
    }

    #[inline]
    pub(super) fn memory(&mut self, address: Address<VReg>) -> Arg {
        let address = address.map(|vreg| self.add_operand(Operand::read(vreg)));
        self.memory_from(address)
    }

    /// Memory at an address made of operands that the instruction already has.
    #[inline]
    pub(super) fn memory_from(&mut self, address: Address<Position>) -> Arg {
        self.pending.uses_frame |= address.is_in_frame();
        self.program.addresses.push(address);
        Arg::Memory(self.program.addresses.len() as u32 - 1)
    }

    /// `[base + index << shift + displacement]`, from operands in registers.
    pub(super) fn indexed(&mut self, base: Arg, index: Option<(Arg, u8)>, displacement: i32) -> Arg {
        let position = |arg| if let Arg::Operand(position) = arg { position } else { unreachable!("not an operand") };
        let (index, shift) = index.map_or((None, 0), |(index, shift)| (Some(position(index)), shift));
        self.memory_from(Address { base: Base::Reg(position(base)), index, shift, displacement })
    }

    /// One of 32 aligned bytes in the frame that hold nothing from one machine instruction to the next.
    pub(super) fn scratch_memory(&mut self, offset: i32) -> Arg {
        let object = *self.scratch_object.get_or_insert_with(|| self.program.frame.add(32, 16));
        self.memory_from(Address::new(Base::Object(object), offset))
    }
}

/// Steps.
impl Selector<'_, '_> {
    #[inline]
    pub(super) fn step(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    #[inline]
    pub(super) fn copy(&mut self, size: Size, to: Arg, from: Arg) {
        self.step(Step::Copy { size, to, from });
    }

    #[inline]
    pub(super) fn encode(&mut self, op: Op, reg: Arg, rm: Arg) {
        self.step(Step::Encode { op, reg, rm, imm: Imm::None });
    }

    #[inline]
    pub(super) fn update(&mut self, alu: Alu, size: Size, to: Arg, from: Arg) {
        self.step(Step::Update { alu, size, to, from });
    }

    /// `to = left op right`: see [`Step::Binary`]. This ties the operands, or keeps `right` late.
    pub(super) fn binary(&mut self, op: Op, size: Size, commutes: bool, to: Arg, left: Arg, right: Arg) {
        let (left, right) = (self.tie(left), if commutes { self.tie(right) } else { self.late(right) });
        self.step(Step::Binary { op, size, to, left, right, imm: None });
    }

    pub(super) fn bytes(&mut self, bytes: &'static [u8]) {
        self.step(Step::Bytes(bytes));
    }

    /// A number for [`Step::Bind`] and [`Goal::Local`](crate::steps::Goal::Local).
    pub(super) fn new_label(&mut self) -> u32 {
        self.pending.labels += 1;
        self.pending.labels - 1
    }

    /// Ends the machine instruction, unless it is empty.
    #[inline]
    pub(super) fn finish(&mut self) {
        let Pending { first_operand, first_step, uses_frame, clobbers, is_call, .. } = self.pending;
        let (operands, steps) = (self.code.operands.len(), self.program.steps.len());
        if (operands, steps) == (first_operand, first_step) && clobbers.is_empty() {
            return;
        }
        let location = if self.function.has_locations() { self.root_location() } else { LocationId::NONE };
        self.code.push(self.program.sequences.len() as u32, first_operand, clobbers, is_call);
        self.program.sequences.push(Sequence { steps: Run::new(first_step, steps), location, uses_frame });
        self.pending = Pending { first_operand: operands, first_step: steps, ..Pending::default() };
    }

    fn root_location(&self) -> LocationId {
        // A slot's location is that of a declaration, not of code.
        if self.function.opcode(self.root) == Opcode::Alloca {
            LocationId::NONE
        } else {
            self.function.location_of(self.root)
        }
    }

    /// Computes a new value of type `ty` by instructions that run before the one being built.
    pub(super) fn beforehand(&mut self, ty: Type, define: impl FnOnce(&mut Self, VReg)) -> VReg {
        let outer = self.pending;
        let operands: SmallVec<[Operand; 4]> = self.code.operands.drain(outer.first_operand..).collect();
        let steps: SmallVec<[Step; 2]> = self.program.steps.drain(outer.first_step..).collect();
        self.pending =
            Pending { first_operand: outer.first_operand, first_step: outer.first_step, ..Pending::default() };
        let result = self.fresh(ty);
        define(self, result);
        self.finish();
        self.pending =
            Pending { first_operand: self.pending.first_operand, first_step: self.pending.first_step, ..outer };
        self.code.operands.extend(operands);
        self.program.steps.extend(steps);
        result
    }

    pub(super) fn define_copy(&mut self, value: Value, from: impl Virtual) {
        let (from, to) = (self.read_tied(from), self.write(value));
        self.copy(size_of(self.function.ty(value)).max(Size::Qword), to, from);
    }

    pub(super) fn define_number(&mut self, value: Value, number: u64) {
        let to = self.write(value);
        self.step(Step::LoadNumber { to, number });
    }
}
