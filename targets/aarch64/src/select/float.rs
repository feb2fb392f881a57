//! Scalar floating point.

use heddle_aarch64_isa::{Word, op};
use heddle_machine::reg::Class;
use heddle_plugin::{Inst, Math, Opcode as O, Type, Value};

use super::Selector;
use super::build::is_wide;
use super::memory::row_for;
use crate::isa::Step;

/// The one instruction that does an operation whose operands are floats of type `from`.
pub fn float_row(inst: Inst, from: Type) -> Option<Word> {
    let to_integer = |row: Word| matches!(inst.ty, Type::I32 | Type::I64).then(|| row.wide(is_wide(inst.ty)));
    let row = match inst.opcode {
        O::FAdd => op::FADD,
        O::FSub => op::FSUB,
        O::FMul => op::FMUL,
        O::FDiv => op::FDIV,
        O::FNeg => op::FNEG,
        O::FAbs => op::FABS,
        O::Sqrt => op::FSQRT,
        O::MinNum => op::FMINNM,
        O::MaxNum => op::FMAXNM,
        O::Minimum => op::FMIN,
        O::Maximum => op::FMAX,
        O::FpExt if inst.ty == Type::F64 => op::FCVT_D_S,
        O::FpTrunc => op::FCVT_S_D,
        // These saturate by themselves.
        O::FpToSi | O::FpToSiSat => to_integer(op::FCVTZS)?,
        O::FpToUi | O::FpToUiSat => to_integer(op::FCVTZU)?,
        O::Math => match inst.math() {
            Math::Floor => op::FRINTM,
            Math::Ceil => op::FRINTP,
            Math::Trunc => op::FRINTZ,
            Math::Round => op::FRINTA,
            Math::RoundEven => op::FRINTN,
            Math::Rint => op::FRINTX,
            Math::NearbyInt => op::FRINTI,
            Math::LRound | Math::LLRound => to_integer(op::FCVTAS)?,
            // After `frintx`.
            Math::LRint | Math::LLRint => to_integer(op::FCVTZS)?,
            _ => return None,
        },
        _ => return None,
    };
    Some(row.double(from == Type::F64))
}

impl Selector<'_, '_> {
    pub(super) fn select_float(&mut self, value: Value, inst: Inst) {
        let (function, from) = (self.function, self.operand_type(value, 0));
        let is_double = inst.ty == Type::F64;
        match (inst.opcode, function.operands(value)) {
            (O::Bitcast, &[bits]) if let Some(load) = self.foldable_load(bits) => {
                self.define_by_load(value, row_for(inst.ty, true), load);
            }
            (O::Bitcast, &[bits]) => {
                let rows = if inst.ty.is_float() { [op::FMOV_S_W, op::FMOV_D_X] } else { [op::FMOV_W_S, op::FMOV_X_D] };
                let bits = self.source(bits);
                self.define(value, rows[usize::from(is_wide(from))], [bits]);
            }
            (O::SiToFp | O::UiToFp, &[number]) => {
                let number = self.extended(number, false, inst.opcode == O::SiToFp);
                let (number, row) = (self.read(number), if inst.opcode == O::SiToFp { op::SCVTF } else { op::UCVTF });
                self.define(value, row.double(is_double).wide(is_wide(from)), [number]);
            }
            (O::Fma | O::FMulAdd, &[left, right, addend]) => {
                let [(left, first), (right, second), (addend, subtracts)] =
                    [left, right, addend].map(|it| self.without_negation(it));
                let row = match (first != second, subtracts) {
                    (false, false) => op::FMADD,
                    (true, false) => op::FMSUB,
                    (false, true) => op::FNMSUB,
                    (true, true) => op::FNMADD,
                };
                let sources = [self.read(left), self.read(right), self.read_tied(addend)];
                self.define(value, row.double(is_double), sources);
            }
            (O::CopySign, &[magnitude, sign]) => {
                let mask = if is_double { 1 << 63 } else { 1u64 << 63 | 1 << 31 }.to_le_bytes();
                let mask = self.vector_of_bytes(&mask);
                let sources = [self.read(mask), self.read(sign), self.read_tied(magnitude), self.write(value)];
                let [mask, if_set, if_clear, to] = sources.map(Into::into);
                self.step(Step::BitSelect { to, mask, if_set, if_clear });
            }
            (O::Math, &[float])
                if matches!(inst.math(), Math::LRint | Math::LLRint)
                    && let Some(word) = float_row(inst, from) =>
            {
                let (float, rounded) = (self.read(float), self.temporary(Class::Float));
                self.op(op::FRINTX.double(from == Type::F64), [rounded, float]);
                self.define(value, word, [rounded]);
            }
            (_, &[only]) if let Some(word) = float_row(inst, from) => {
                let only = self.read(only);
                self.define(value, word, [only]);
            }
            (_, &[left, right]) if let Some(word) = float_row(inst, from) => {
                let sources = [self.read_tied(left), self.read(right)];
                self.define(value, word, sources);
            }
            _ => self.refuse_operation(inst),
        }
    }

    /// A value or what it negates, and which.
    pub(super) fn without_negation(&self, value: Value) -> (Value, bool) {
        if self.is_sole(value, O::FNeg) { (self.function.operand(value, 0), true) } else { (value, false) }
    }
}
