//! Conversions of vectors. Lanes double in width by interleaving, and shrink by keeping the lowest piece of each.

use heddle_plugin::expression::Expression;
use heddle_plugin::{IntPredicate, Opcode as O, Type};

use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;

/// What a lane that doubles in width gets as its upper half.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Sign,
    /// The lane again.
    Copy,
}

impl<'l> Legalizer<'l> {
    pub(crate) fn convert_vector(&'l self, opcode: O, vector: Term<'l>, to: Type) -> Option<Term<'l>> {
        let (from, is_mask) = (vector.ty, |ty| self.types().action(ty) == TypeAction::Mask);
        if [from, to].iter().any(|&ty| self.types().chunk_type(ty).is_none() && !is_mask(ty)) {
            return None;
        }
        let retype = |vector: Term<'l>, ty| self.whole(ty, vector.parts().iter().copied());
        Some(match opcode {
            O::SExt if is_mask(from) => vector.mask(to.bits()),
            O::ZExt if is_mask(from) => vector.mask(to.bits()) & 1,
            O::Trunc if is_mask(to) => (vector & 1).icmp(IntPredicate::Eq, 1),
            O::Trunc => {
                let step = from.bits() / to.bits();
                let pieces = vector.bitcast(to.lane().vector(step * to.lanes()));
                self.shuffle(pieces, pieces, self.collect((0..to.lanes()).map(|at| Some(step * at))))
            }
            O::ZExt => self.widen_lanes(vector, to.bits(), Fill::Zero),
            O::SExt => {
                // One shift serves every step up to 32 bits. Beyond that, few targets have the shift.
                let width = to.bits().min(32);
                let extended = self.widen_lanes(vector, width, Fill::Copy).ashr(width - from.bits());
                self.widen_lanes(extended, to.bits(), Fill::Sign)
            }
            O::PtrToInt => retype(vector, from.with_lane(Type::I64)).unsigned(to),
            O::IntToPtr => retype(vector.unsigned(Type::I64), to),
            O::SiToFp if from.bits() < 32 => vector.signed(Type::I32).cast(O::SiToFp, to),
            O::UiToFp if from.bits() < 32 => vector.unsigned(Type::I32).cast(O::SiToFp, to),
            O::UiToFp if from.lane() == Type::I32 && to.lane() == Type::F32 => {
                // Each half converts exactly, so only the sum is rounded.
                let [high, low] = [vector >> 16, vector & 0xffff].map(|half| half.cast(O::SiToFp, to));
                high.binary(O::FMul, high.like(65536.0)).binary(O::FAdd, low)
            }
            O::UiToFp if from.lane() == Type::I32 => to_double(vector.unsigned(Type::I64), 0, 0.0),
            O::SiToFp | O::UiToFp if from.lane() == Type::I64 && to.lane() == Type::F64 => {
                // With its sign flipped, a signed number is an unsigned one that is too large by that bit.
                let (flipped, excess) =
                    if opcode == O::SiToFp { (vector ^ vector.signed_min(), 2f64.powi(63)) } else { (vector, 0.0) };
                let low = (vector & 0xffff_ffff_u32 | UNIT.to_bits()).cast(O::Bitcast, to);
                to_double(flipped >> 32, 32, excess + UNIT).binary(O::FAdd, low)
            }
            O::FpToSi | O::FpToUi if to.bits() < 32 => vector.cast(O::FpToSi, Type::I32).unsigned(to),
            _ => return None,
        })
    }

    /// Widens the lanes of an integer vector that is held in registers.
    pub(crate) fn widen_lanes(&'l self, mut vector: Term<'l>, width: u32, fill: Fill) -> Term<'l> {
        let count = vector.ty.lanes();
        let by_turns = self.collect((0..count).flat_map(|at| [Some(at), Some(count + at)]));
        while vector.bits() < width {
            let upper = match fill {
                Fill::Zero => vector.like(0),
                Fill::Sign => vector.sign(),
                Fill::Copy => vector,
            };
            vector = self.shuffle(vector, upper, by_turns).bitcast(Type::int(2 * vector.bits()).vector(count));
        }
        vector
    }
}

/// The `double` whose lowest bit counts in ones.
const UNIT: f64 = (1u64 << 52) as f64;

/// `(number << shift) - less`, exactly, for lanes of at most 32 bits in 64.
fn to_double(number: Term<'_>, shift: i32, less: f64) -> Term<'_> {
    let bias = UNIT * 2f64.powi(shift);
    (number | bias.to_bits()).cast(O::Bitcast, Type::F64).binary(O::FSub, bias + less)
}
