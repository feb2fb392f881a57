//! Building one machine instruction: its operands, then its steps, then [`Selection::finish`].
//!
//! Within one IR instruction, machine instructions are built in the order in which they run. The last one need not be
//! finished by hand.

use heddle_plugin::Value;
use smallvec::SmallVec;

use super::Selection;
use crate::code::{Operand, Role, VReg};
use crate::program::{Address, Arg, Base, Position, Sequence};
use crate::reg::{Class, Reg, RegSet, bytes_of};
use crate::{Isa, Run};

/// The instruction being built.
#[derive(Clone, Copy, Default)]
pub struct Pending {
    first_operand: usize,
    first_step: usize,
    labels: u32,
    uses_frame: bool,
    pub clobbers: RegSet,
    pub is_call: bool,
}

/// An IR value or a virtual register.
pub trait Virtual: Copy {
    fn vreg(self, selection: &mut Selection<'_, '_, impl Isa>) -> VReg;
}

impl Virtual for Value {
    #[inline]
    fn vreg(self, selection: &mut Selection<'_, '_, impl Isa>) -> VReg {
        selection.vreg(self)
    }
}

impl Virtual for VReg {
    #[inline]
    fn vreg(self, _: &mut Selection<'_, '_, impl Isa>) -> VReg {
        self
    }
}

/// An unfinished instruction that has been set aside.
pub struct Suspended<I: Isa> {
    pending: Pending,
    operands: SmallVec<[Operand; 4]>,
    steps: SmallVec<[I::Step; 2]>,
}

/// Operands.
impl<I: Isa> Selection<'_, '_, I> {
    #[inline]
    fn add_operand(&mut self, operand: Operand) -> Position {
        self.code.operands.push(operand);
        Position((self.code.operands.len() - 1 - self.pending.first_operand) as u16)
    }

    /// The operands of the instruction so far.
    pub fn operands(&self) -> &[Operand] {
        &self.code.operands[self.pending.first_operand..]
    }

    #[inline]
    fn operand(&mut self, value: impl Virtual, make: impl FnOnce(VReg) -> Operand) -> Arg {
        let vreg = value.vreg(self);
        Arg::Operand(self.add_operand(make(vreg)))
    }

    /// A value in a register.
    #[inline]
    pub fn read(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, Operand::read)
    }

    /// A value in a register, or in its stack slot or the pool. Those are as large and as aligned as its own type.
    #[inline]
    pub fn read_any(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, |vreg| Operand::read(vreg).foldable())
    }

    /// A value in a register that the result had best take over.
    #[inline]
    pub fn read_tied(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, |vreg| Operand::read(vreg).tied())
    }

    #[inline]
    pub fn read_at(&mut self, value: impl Virtual, reg: Reg) -> Arg {
        self.operand(value, |vreg| Operand::read(vreg).at(reg))
    }

    /// A result, written after every operand but the late ones has been read.
    #[inline]
    pub fn write(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, Operand::write)
    }

    /// A result in a register that no operand is in.
    #[inline]
    pub fn write_early(&mut self, value: impl Virtual) -> Arg {
        self.operand(value, |vreg| Operand::new(vreg, Role::EarlyDef))
    }

    #[inline]
    pub fn write_at(&mut self, value: impl Virtual, reg: Reg) -> Arg {
        self.operand(value, |vreg| Operand::write(vreg).at(reg))
    }

    /// A register for this instruction to use as it likes.
    pub fn temporary(&mut self, class: Class) -> Arg {
        let vreg = self.code.new_vreg(class, if class == Class::Int { 8 } else { I::VECTOR_BYTES }, false);
        self.write_early(vreg)
    }

    #[inline]
    fn change(&mut self, Position(position): Position, change: impl FnOnce(Operand) -> Operand) {
        let operand = &mut self.code.operands[self.pending.first_operand + usize::from(position)];
        *operand = change(*operand);
    }

    /// Keeps results and clobbers out of the registers that `arg` reads.
    pub fn late(&mut self, arg: Arg) -> Arg {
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
    pub fn tie(&mut self, arg: Arg) -> Arg {
        if let Arg::Operand(position) = arg {
            self.change(position, Operand::tied);
        }
        arg
    }

    #[inline]
    pub fn memory(&mut self, address: Address<VReg>) -> Arg {
        let address = address.map(|vreg| self.add_operand(Operand::read(vreg)));
        self.memory_from(address)
    }

    /// Memory at an address made of operands that the instruction already has.
    #[inline]
    pub fn memory_from(&mut self, address: Address<Position>) -> Arg {
        self.pending.uses_frame |= address.is_in_frame();
        self.program.addresses.push(address);
        Arg::Memory(self.program.addresses.len() as u32 - 1)
    }

    /// `[base + index << shift + displacement]`, from operands in registers.
    pub fn indexed(&mut self, base: Arg, index: Option<(Arg, u8)>, displacement: i32) -> Arg {
        let position = |arg| if let Arg::Operand(position) = arg { position } else { unreachable!("not an operand") };
        let (index, shift) = index.map_or((None, 0), |(index, shift)| (Some(position(index)), shift));
        self.memory_from(Address { base: Base::Reg(position(base)), index, shift, displacement })
    }
}

/// Steps.
impl<I: Isa> Selection<'_, '_, I> {
    #[inline]
    pub fn step(&mut self, step: impl Into<I::Step>) {
        self.program.steps.push(step.into());
    }

    /// A number for [`Goal::Local`](crate::program::Goal::Local).
    pub fn new_label(&mut self) -> u32 {
        self.pending.labels += 1;
        self.pending.labels - 1
    }

    /// Ends the machine instruction, unless it is empty.
    #[inline]
    pub fn finish(&mut self) {
        let Pending { first_operand, first_step, uses_frame, clobbers, is_call, .. } = self.pending;
        let (operands, steps) = (self.code.operands.len(), self.program.steps.len());
        if (operands, steps) == (first_operand, first_step) && clobbers.is_empty() {
            return;
        }
        self.code.push(self.program.sequences.len() as u32, first_operand, clobbers, is_call);
        self.program.sequences.push(Sequence { steps: Run::new(first_step, steps), root: self.root, uses_frame });
        self.pending = Pending { first_operand: operands, first_step: steps, ..Pending::default() };
    }

    pub fn define_copy(&mut self, value: Value, from: impl Virtual) {
        let (from, to) = (self.read_tied(from), self.write(value));
        self.step(I::copy(bytes_of(self.function.ty(value)).max(8), to, from));
    }

    /// Sets the unfinished instruction aside, so that others can be built which run before it.
    #[inline]
    pub fn suspend(&mut self) -> Suspended<I> {
        let pending @ Pending { first_operand, first_step, .. } = self.pending;
        self.pending = Pending { first_operand, first_step, ..Pending::default() };
        let operands = self.code.operands.drain(first_operand..).collect();
        Suspended { pending, operands, steps: self.program.steps.drain(first_step..).collect() }
    }

    #[inline]
    pub fn resume(&mut self, Suspended { pending, operands, steps }: Suspended<I>) {
        self.finish();
        let Pending { first_operand, first_step, .. } = self.pending;
        self.pending = Pending { first_operand, first_step, ..pending };
        self.code.operands.extend(operands);
        self.program.steps.extend(steps);
    }
}
