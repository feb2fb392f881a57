//! Integers as immediates, and extended to the size at which an instruction takes them.

use heddle_machine::code::VReg;
use heddle_plugin::{Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Shift, Size, extension, op};
use crate::isa::Step;

impl Selector<'_, '_> {
    /// A constant integer or pointer as an immediate, which a 64-bit instruction would sign-extend.
    #[inline]
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        let inst = self.function.inst(value);
        if inst.opcode != Opcode::Const {
            return None;
        }
        if inst.ty == Type::I1 { Some(inst.imm as i32) } else { i32::try_from(inst.ty.sign_extend(inst.imm)).ok() }
    }

    /// An integer extended to at least `size`.
    pub(super) fn extended(&mut self, value: Value, size: Size, is_signed: bool) -> VReg {
        let ty = self.function.ty(value);
        if ty.bits() >= size.bits() || !is_signed && self.is_zero_extended(value) {
            return self.vreg(value);
        }
        if let Some(number) = self.function.const_signed(value) {
            return self.number(number as u64 & Type::int(size.bits()).mask());
        }
        self.beforehand(Type::int(size.bits()), |this, result| this.extend(result, value, size, is_signed))
    }

    /// The `i64` whose upper half `value` is, as the second member of a pair in a register.
    fn word_of_upper_half(&self, value: Value) -> Option<Value> {
        let function = self.function;
        let shifted = (function.ty(value) == Type::I32 && self.is_sole(value, Opcode::Trunc))
            .then(|| function.operand(value, 0))?;
        let [word, count] = self.is_sole(shifted, Opcode::LShr).then(|| function.operand_array(shifted))?;
        (function.const_bits(count) == Some(32)).then_some(word)
    }

    /// `result = value`, extended to `size`.
    pub(super) fn extend(&mut self, result: VReg, value: Value, size: Size, is_signed: bool) {
        let ty = self.function.ty(value);
        if ty == Type::I1 {
            let to = self.define_truth(result, value);
            if is_signed {
                self.encode(op!("neg rV/mV", size.full()), [to]);
            }
        } else if is_signed && let Some(word) = self.word_of_upper_half(value) {
            let (value, to) = (self.read_tied(word), self.write(result));
            self.step(Step::Shift { shift: Shift::RightSigned, size, to, value, count: Some(32) });
        } else {
            let (from, to) = (self.source(value), self.write(result));
            self.encode(extension(size_of(ty), size, is_signed), [to, from]);
        }
    }
}
