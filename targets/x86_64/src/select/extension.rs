//! Integers as immediates, and extended to the size at which an instruction takes them.

use heddle_machine::code::VReg;
use heddle_plugin::{Opcode, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::encode::{Size, extension, op};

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

    /// `result = value`, extended to `size`.
    pub(super) fn extend(&mut self, result: VReg, value: Value, size: Size, is_signed: bool) {
        let ty = self.function.ty(value);
        if ty == Type::I1 {
            let to = self.define_truth(result, value);
            if is_signed {
                self.encode(op!("neg rV/mV", size.full()), [to]);
            }
        } else {
            let (from, to) = (self.source(value), self.write(result));
            self.encode(extension(size_of(ty), size, is_signed), [to, from]);
        }
    }
}
