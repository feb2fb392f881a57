//! The steps and the operands that most patterns are made of. The machine layer's `Selection` has the other operands.

use heddle_machine::code::VReg;
pub(super) use heddle_machine::select::Virtual;
use heddle_plugin::{Type, Value};
use heddle_x86_isa::Prefix;

use super::Selector;
use crate::encode::{Alu, Cond, Op, Size, op};
use crate::isa::{Address, Arg, Base, Step, VexTail};

/// The size of a register type.
#[inline]
pub(super) fn size_of(ty: Type) -> Size {
    Size::of_register(ty.total_bits())
}

impl Selector<'_, '_> {
    /// Like `read_any`, but a load may be folded too. Nothing is promised of that memory's alignment.
    #[inline]
    pub(super) fn source(&mut self, value: Value) -> Arg {
        match self.foldable_load(value) {
            Some(load) => self.memory_at(self.function.operand(load, 0)),
            None => self.read_any(value),
        }
    }

    /// One of 32 aligned bytes in the frame that hold nothing from one machine instruction to the next.
    pub(super) fn scratch_memory(&mut self, offset: i32) -> Arg {
        let object = *self.scratch_object.get_or_insert_with(|| self.selection.program.frame.add(32, 16));
        self.memory_from(Address::new(Base::Object(object), offset))
    }

    #[inline]
    pub(super) fn copy(&mut self, size: Size, to: Arg, from: Arg) {
        self.step(Step::Copy { size, to, from });
    }

    /// One instruction, with its operands in Intel's order.
    #[inline]
    pub(super) fn encode<const N: usize>(&mut self, op: Op, operands: [Arg; N]) {
        let mut args = [Arg::NONE; 3];
        args[..N].copy_from_slice(&operands);
        self.step(Step::Encode { op, args, fourth: VexTail::None });
    }

    #[inline]
    pub(super) fn lea(&mut self, size: Size, to: Arg, address: Arg) {
        self.encode(op!("lea rV,m", size), [to, address]);
    }

    #[inline]
    pub(super) fn set_if(&mut self, cond: Cond, to: Arg) {
        self.encode(cond.set(), [to]);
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

    pub(super) fn prefix(&mut self, prefix: Prefix) {
        self.step(Step::Prefix(prefix));
    }

    /// Computes a new value of type `ty` by instructions that run before the one being built.
    pub(super) fn beforehand(&mut self, ty: Type, define: impl FnOnce(&mut Self, VReg)) -> VReg {
        let (outer, result) = (self.suspend(), self.fresh(ty));
        define(self, result);
        self.resume(outer);
        result
    }

    pub(super) fn define_number(&mut self, value: Value, number: u64) {
        let to = self.write(value);
        self.step(Step::LoadNumber { to, number });
    }
}
