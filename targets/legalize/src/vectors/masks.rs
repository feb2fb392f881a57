//! Vectors of `i1`: comparisons, which make them, and selects, which use them.
//!
//! A mask keeps the lane width of the comparison that it came from until a user needs another. A complement is moved
//! outward through logic and changes of width, since most users can take it for nothing.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, FloatPredicate as F, Function, Inst, IntPredicate as P, Opcode as O, Type, Value};

use super::casts::Fill;
use crate::emit::Legalizer;
use crate::term::Term;
use crate::types::TypeAction;

/// How many masks are asked for their width on behalf of one phi.
const MAX_SEARCHED: usize = 32;

impl Term<'_> {
    /// A vector of `i1` as integers of this width, each zero or all ones.
    pub fn mask(self, width: u32) -> Self {
        let (lanes, is_inverted) = self.mask_or_complement(width);
        if is_inverted { !lanes } else { lanes }
    }

    /// The same or its complement, whichever takes less work, and whether it is the complement.
    pub fn mask_or_complement(self, width: u32) -> (Self, bool) {
        let (legalizer, to) = (self.legalizer, self.ty.with_lane(Type::int(width)));
        if self.opcode().is_some() {
            return (legalizer.vector(to, self.lanes().map(|lane| lane.signed(to))), false);
        }
        let held = self.parts()[0];
        let (lanes, is_inverted) = held.complemented().map_or((held, false), |lanes| (lanes, true));
        let resized = if width < lanes.bits() {
            legalizer.emit(Inst::new(O::Trunc, to).with_flags(Flags::NSW), &[lanes])
        } else if self.types().chunk_type(to).is_some_and(|chunk| self.types().is_wide(chunk)) {
            lanes.signed(to)
        } else {
            legalizer.widen_lanes(lanes, width, Fill::Copy)
        };
        (resized, is_inverted)
    }

    /// The vector whose complement this one is.
    fn complemented(self) -> Option<Self> {
        let operand = |part: &Self| {
            let [operand, ones] = part.operands_of(O::Xor)?;
            (ones.constant() == Some(ones.ty.mask())).then_some(operand)
        };
        let (parts, legalizer) = (self.parts(), self.legalizer);
        let operands = legalizer.collect(parts.iter().map_while(operand));
        (operands.len() == parts.len()).then(|| legalizer.whole(self.ty, operands.iter().copied()))
    }

    /// The width at which to combine two masks. A constant is as good at any.
    pub fn mask_width(self, other: Self) -> u32 {
        let widths = [self, other].into_iter().filter(|mask| mask.opcode().is_none());
        widths.map(|mask| mask.parts()[0].bits()).min().unwrap_or_else(|| self.parts()[0].bits())
    }

    /// The vector of `i1` that these lanes of zeros or ones stand for.
    pub fn into_mask(self) -> Self {
        self.legalizer.whole(self.ty.with_lane(Type::I1), [self])
    }
}

/// The lane width that the masks which reach a phi of the input are made in.
pub fn width_of_phi(function: &Function<'_>, phi: Value) -> Option<u32> {
    let (mut masks, mut next) = (function.collect([phi]), 0);
    while let Some(&mask) = masks.get(next).filter(|_| next < MAX_SEARCHED) {
        match (function.opcode(mask), function.operands(mask)) {
            (O::ICmp | O::FCmp | O::Trunc | O::Machine, &[compared, ..]) => {
                return Some(function.ty(compared).bits()).filter(|bits| matches!(bits, 8 | 16 | 32 | 64));
            }
            (O::Phi | O::And | O::Or | O::Xor | O::Select | O::Freeze, operands) => {
                for &operand in operands.iter().take(MAX_SEARCHED) {
                    if function.ty(operand).is_vector() && !masks.contains(&operand) {
                        masks.push(operand);
                    }
                }
            }
            _ => {}
        }
        next += 1;
    }
    None
}

impl<'l> Legalizer<'l> {
    pub(crate) fn combine_masks(&'l self, opcode: O, operands: &[Term<'l>]) -> Option<Term<'l>> {
        let (O::And | O::Or | O::Xor, &[left, right]) = (opcode, operands) else { return None };
        let width = left.mask_width(right);
        let lanes = match (opcode, left.mask_or_complement(width), right.mask_or_complement(width)) {
            (_, (a, false), (b, false)) | (O::Xor, (a, true), (b, true)) => a.binary(opcode, b),
            (O::Xor, (a, _), (b, _)) if b.constant() == Some(b.ty.mask()) => a,
            (O::Xor, (a, _), (b, _)) => !(a ^ b),
            (O::And, (a, true), (b, true)) => !(a | b),
            (O::And, (a, true), (b, false)) | (O::And, (b, false), (a, true)) => !a & b,
            (_, (a, true), (b, true)) => !(a & b),
            (_, (a, true), (b, false)) | (_, (b, false), (a, true)) => !(!b & a),
        };
        Some(lanes.into_mask())
    }

    pub(crate) fn blend(&'l self, condition: Term<'l>, if_true: Term<'l>, if_false: Term<'l>) -> Option<Term<'l>> {
        let ty = if_true.ty;
        let choose = |mask: Term<'l>, if_set: Term<'l>, if_clear: Term<'l>| match [if_set, if_clear].map(Term::constant)
        {
            [Some(ones), _] if ones == ty.mask() => mask | if_clear,
            [_, Some(ones)] if ones == ty.mask() => !mask | if_set,
            _ => mask & if_set | !mask & if_clear,
        };
        if self.types().action(ty) == TypeAction::Mask {
            return Some(choose(condition, if_true, if_false));
        }
        self.types().chunk_type(ty)?;
        let (mask, is_inverted) = condition.spread(ty.lanes()).mask_or_complement(ty.bits());
        let [if_set, if_clear] = if is_inverted { [if_false, if_true] } else { [if_true, if_false] };
        Some(choose(mask, if_set.to_int(), if_clear.to_int()).reinterpret(ty))
    }

    /// The mask of the low bits of an integer, if that fits a lane of at most 64 bits.
    pub(crate) fn mask_of_bits(&'l self, bits: Term<'l>) -> Option<Term<'l>> {
        let count = Some(bits.bits()).filter(|count| (2..=64).contains(count))?;
        let ty = Type::I8.vector(count);
        let number = bits.unsigned(Type::I64).into_chunk(self.types().chunk_of(Type::I8));
        let bytes = self.pick_all(ty, self.collect((0..count).map(|at| Some((number, at / 8)))));
        let wanted = self.vector(ty, (0..count).map(|at| self.int(Type::I8, 1 << (at % 8))));
        Some((bytes & wanted).icmp(P::Eq, wanted))
    }

    /// Compares each register, if the target takes this comparison.
    fn compare_chunks(&'l self, inst: impl Fn(Type) -> Inst, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let lanes = self.map_chunks(left.ty.with_lane(Type::int(left.bits())), &[left, right], true, |ty, pair| {
            let compare = inst(pair[0].ty);
            self.selects(compare, pair).then(|| self.insert(Inst::new(O::SExt, ty), &[self.insert(compare, pair)]))
        });
        lanes.map(Term::into_mask)
    }

    pub(crate) fn compare_integers(&'l self, predicate: P, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let either_way = |predicate: P| {
            self.compare_chunks(|ty| Inst::icmp(predicate, ty), left, right)
                .or_else(|| self.compare_chunks(|ty| Inst::icmp(predicate.swapped(), ty), right, left))
        };
        if let Some(mask) = either_way(predicate).or_else(|| Some(!either_way(predicate.inverse())?)) {
            return Some(mask);
        }
        Some(match predicate {
            P::Eq | P::Ne => return None,
            P::Slt if right.constant() == Some(0) => left.sign().into_mask(),
            P::Slt => {
                // The sign of the difference, corrected where the subtraction overflows.
                let difference = left - right;
                (difference ^ ((left ^ right) & (left ^ difference))).sign().into_mask()
            }
            P::Sgt => right.icmp(P::Slt, left),
            P::Sge | P::Sle => !left.icmp(predicate.inverse(), right),
            _ => left.with_sign_flipped().icmp(predicate.to_signed(), right.with_sign_flipped()),
        })
    }

    pub(crate) fn compare_floats(&'l self, predicate: F, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let direct = self.compare_chunks(|ty| Inst::fcmp(predicate, ty), left, right);
        direct.or_else(|| self.compare_chunks(|ty| Inst::fcmp(predicate.swapped(), ty), right, left)).or_else(|| {
            match predicate {
                F::False | F::True => Some(self.int(left.ty.with_lane(Type::I1), (predicate == F::True).into())),
                F::One => Some(left.fcmp(F::Ord, right) & left.fcmp(F::Une, right)),
                F::Ueq => Some(left.fcmp(F::Uno, right) | left.fcmp(F::Oeq, right)),
                _ => None,
            }
        })
    }
}

impl Term<'_> {
    /// Flipping the top bit is adding it, so a constant that is added anyway can do it.
    fn with_sign_flipped(self) -> Self {
        let flip = |_, part: &[Self]| {
            Some(match part[0].operands_of(O::Add) {
                Some([number, offset]) if offset.constant().is_some() => number + (offset ^ offset.signed_min()),
                _ => part[0] ^ part[0].signed_min(),
            })
        };
        self.legalizer.map_chunks(self.ty, &[self], true, flip).expect("it is held in registers")
    }
}
