//! Conversions.

use heddle_plugin::{Inst, Opcode as O, Type, Value};

use super::instructions::*;
use super::{Lanes, Part, Selector, is_wide};

impl Selector<'_> {
    pub(super) fn cast(&self, inst: Inst, from: Lanes) -> Option<Part> {
        let (to, register) = (inst.ty, from.part.first());
        let is_signed = matches!(inst.opcode, O::SExt | O::SiToFp | O::FpToSi);
        let extended = || self.extended(from, is_signed).first();
        Some(Part::Narrow(match (inst.opcode, is_wide(from.ty), is_wide(to)) {
            _ if to == Type::I1 && from.ty != to => {
                let low = self.truncate(Some(from.part).filter(|_| !from.ty.is_float())?);
                self.op(SHIFT_RIGHT_SIGNED.imm(31), [self.op(SHIFT_LEFT[0].imm(31), [low])])
            }
            (O::Bitcast | O::AddrSpaceCast, ..) | (O::PtrToInt | O::IntToPtr, true, true) => return Some(from.part),
            (O::Trunc | O::PtrToInt, ..) => self.truncate(from.part),
            (O::ZExt | O::SExt, _, false) => extended(),
            (O::ZExt | O::SExt | O::IntToPtr, ..) => {
                return Some(self.spread(if is_signed { SIGN_EXTEND } else { ZERO_EXTEND }, extended()));
            }
            (O::FpExt, ..) => return Some(self.spread(FLOAT_TO_DOUBLE, register)),
            (O::FpTrunc, ..) => self.collect(|half| self.op(DOUBLE_TO_FLOAT, [half]), from.part),
            (O::SiToFp | O::UiToFp, false, true) => return Some(self.to_doubles(extended(), is_signed)),
            (O::UiToFp, false, false) if from.ty == Type::I32 => self.unsigned_to_float(register),
            (O::SiToFp | O::UiToFp, false, false) => self.op(INT_TO_FLOAT[0], [extended()]),
            (O::FpToSi | O::FpToUi, true, false) => self.truncate_doubles(from.part, is_signed),
            (O::FpToUi, false, false) if to == Type::I32 => self.float_to_unsigned(register),
            (O::FpToSi | O::FpToUi, false, false) => self.op(FLOAT_TO_INT[0], [register]),
            _ => return None,
        }))
    }

    /// Each half converts exactly, so only their sum is rounded.
    fn unsigned_to_float(&self, register: Value) -> Value {
        let halves =
            [self.op(SHIFT_RIGHT[0].imm(16), [register]), self.op(AND, [register, self.repeated(Type::I32, 0xffff)])];
        let [high, low] = halves.map(|half| self.op(INT_TO_FLOAT[0], [half]));
        self.op(FADD[0], [self.op(FMUL[0], [high, self.floats(65536.0)]), low])
    }

    /// What is too large for the signed conversion gives the top bit alone, which is the part that it lacks.
    fn float_to_unsigned(&self, register: Value) -> Value {
        let small = self.op(FLOAT_TO_INT[0], [register]);
        let rest = self.op(FLOAT_TO_INT[0], [self.op(FSUB[0], [register, self.floats((1u32 << 31) as f32)])]);
        self.op(OR, [small, self.op(AND, [rest, self.op(SHIFT_RIGHT_SIGNED.imm(31), [small])])])
    }

    fn floats(&self, number: f32) -> Value {
        self.repeated(Type::F32, number.to_bits().into())
    }
}
