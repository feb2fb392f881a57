//! Arithmetic and comparisons on floats.

use heddle_plugin::{FloatPredicate as F, Inst, Opcode as O};

use super::instructions::*;
use super::{Lanes, Part, Selector, rounding_mode, sized};

/// The predicates in the order of their immediates.
const PREDICATES: [F; 16] = [
    F::Oeq,
    F::Olt,
    F::Ole,
    F::Uno,
    F::Une,
    F::Uge,
    F::Ugt,
    F::Ord,
    F::Ueq,
    F::Ult,
    F::Ule,
    F::False,
    F::One,
    F::Oge,
    F::Ogt,
    F::True,
];

impl Selector<'_> {
    pub(super) fn float_operation(&self, inst: Inst, operands: &[Lanes]) -> Option<Part> {
        let ty = operands[0].ty;
        let register = |index: usize, half: usize| operands[index].part.registers()[half];
        let (sign, magnitude) = (|| self.repeated(ty, 1 << (ty.bits() - 1)), || self.repeated(ty, ty.mask() >> 1));
        let pair = match inst.opcode {
            O::FAdd => FADD,
            O::FSub => FSUB,
            O::FMul => FMUL,
            O::FDiv => FDIV,
            O::Sqrt => SQRT,
            O::Fma => FMA,
            O::Math => {
                let mode = rounding_mode(inst.math())?;
                ROUND.map(|round| round.imm(mode))
            }
            O::FCmp => {
                let code = PREDICATES.iter().position(|&predicate| predicate == inst.float_predicate())?;
                let mask = self.lane_wise(FCOMPARE.map(|compare| compare.imm(code as u8)), operands);
                return Some(Part::Narrow(self.truncate(mask)));
            }
            O::FNeg => return Some(Part::from_fn(ty, |half| self.op(XOR, [register(0, half), sign()]))),
            O::FAbs => return Some(Part::from_fn(ty, |half| self.op(AND, [register(0, half), magnitude()]))),
            O::CopySign => {
                let parts =
                    |half| [self.op(AND, [register(0, half), magnitude()]), self.op(AND, [register(1, half), sign()])];
                return Some(Part::from_fn(ty, |half| self.op(OR, parts(half))));
            }
            _ => return None,
        };
        Some(self.lane_wise(pair, operands))
    }

    /// One instruction on operands of one type.
    pub fn lane_wise(&self, pair: Pair, operands: &[Lanes]) -> Part {
        let ty = operands[0].ty;
        Part::from_fn(ty, |half| {
            let registers: Vec<_> = operands.iter().map(|operand| operand.part.registers()[half]).collect();
            self.typed(sized(pair, ty), heddle_x86_64::vex::YMM, &registers)
        })
    }
}
