//! The AVX instructions that another target has already chosen: only their operands are left to place.

use heddle_machine::reg::{Class, Reg};
use heddle_plugin::bytemuck;
use heddle_plugin::{Inst, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::Size;
use crate::isa::{Address, Arg, Base, Position, Step, VexTail};
use crate::vex::{Form, Vex, YMM};

pub(super) fn position(arg: Arg) -> Position {
    let Arg::Operand(position) = arg else { unreachable!("not an operand") };
    position
}

impl Selector<'_, '_> {
    pub(super) fn select_vex(&mut self, value: Value, inst: Inst) {
        let (vex, function): (Vex, _) = (bytemuck::cast(inst.imm), self.function);
        let mut tail = vex.immediate().map_or(VexTail::None, VexTail::Byte);
        let (reg, second, rm) = match (vex.form().filter(|_| self.is_kernel), function.operands(value)) {
            (Some(Form::Unary), &[from]) => {
                let from = self.source(from);
                (self.write(value), Arg::NONE, from)
            }
            (Some(form @ (Form::FromRegister | Form::Extract | Form::Shift)), &[from]) => {
                let (from, to) = (self.read(from), self.write(value));
                match form {
                    Form::FromRegister => (to, Arg::NONE, from),
                    Form::Extract => (from, Arg::NONE, to),
                    _ => (Arg::Reg(Reg(vex.digit)), to, from),
                }
            }
            (Some(Form::Binary), &[left, right]) => {
                let (left, right) = (self.read(left), self.source(right));
                (self.write(value), left, right)
            }
            (Some(Form::Commutative), &[left, right]) => {
                let (left, right) = (self.read_any(left), self.read_any(right));
                let to = self.write(value);
                return self.step(Step::Vex { encoding: vex.encoding, reg: to, second: left, rm: right, tail });
            }
            (Some(Form::Blend), &[if_clear, if_set, mask]) => {
                let (if_clear, if_set) = (self.read_tied(if_clear), self.source(if_set));
                tail = VexTail::Register(position(self.read(mask)));
                (self.write(value), if_clear, if_set)
            }
            (Some(Form::Accumulate), &[left, right, addend]) => {
                let (addend, left, right) = (self.read_tied(addend), self.read(left), self.read_any(right));
                let to = self.write(value);
                self.copy(Size::Ymm, to, addend);
                (to, self.late(left), self.late(right))
            }
            (Some(Form::Broadcast), &[scalar]) => {
                let ty = function.ty(scalar);
                if Class::of(ty) == Class::Float || self.foldable_load(scalar).is_some() {
                    let from = self.source(scalar);
                    (self.write(value), Arg::NONE, from)
                } else {
                    let (from, to) = (self.read_any(scalar), self.write(value));
                    self.copy(size_of(ty), to, from);
                    (to, Arg::NONE, to)
                }
            }
            (Some(Form::MaskedLoad), &[address, mask]) => {
                let (memory, mask) = (self.memory_at(address), self.read(mask));
                (self.write(value), mask, memory)
            }
            (Some(Form::MaskedStore), &[address, mask, stored]) => {
                let memory = self.memory_at(address);
                (self.read(stored), self.read(mask), memory)
            }
            (Some(Form::Gather), &[base, indices, mask]) => {
                let (base, displacement) = match self.immediate(base) {
                    Some(displacement) => (Base::None, displacement),
                    None => (Base::Reg(position(self.read(base))), 0),
                };
                let (index, mask) = (Some(position(self.read(indices))), self.read(mask));
                // The instruction wears its mask away, and merges into its result.
                let worn = self.fresh(YMM);
                let (to, worn) = (self.write_early(value), self.write_early(worn));
                self.copy(Size::Ymm, worn, mask);
                self.step(Step::Clear(to));
                (to, worn, self.memory_from(Address { base, index, shift: vex.digit, displacement }))
            }
            _ => return self.refuse_operation(inst),
        };
        self.step(Step::Vex { encoding: vex.encoding, reg, second, rm, tail });
    }
}
