//! The steps and the operands that most patterns are made of. The machine layer's `Selection` has the other operands.

use heddle_machine::code::VReg;
pub(super) use heddle_machine::select::Virtual;
use heddle_plugin::{Type, Value};

use super::Selector;
use crate::encode::{Alu, Imm, Op, Size};
use crate::isa::{Address, Arg, Base, Step};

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
