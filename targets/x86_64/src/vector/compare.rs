//! Comparisons, and what their masks are used for.

use heddle_legalize::Term;
use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, FloatPredicate as F, Inst, IntPredicate as P, Opcode as O, Type};

use super::machine::{Machine, by_precision, by_width, is_wide, packed};
use super::{Vectors, as_lanes, picked};
use crate::features::Feature;

/// In the order of the immediates of `cmpps`. Only the first half is there without AVX.
#[rustfmt::skip]
const FLOAT_PREDICATES: [F; 16] = [
    F::Oeq, F::Olt, F::Ole, F::Uno, F::Une, F::Uge, F::Ugt, F::Ord,
    F::Ueq, F::Ult, F::Ule, F::False, F::One, F::Oge, F::Ogt, F::True,
];

impl Vectors {
    /// There are only `==` and signed `>`. What this declines, the legaliser states in those.
    pub(super) fn compare_integers<'l>(self, predicate: P, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let ty = left.ty;
        let equal = by_width(ty, packed!(pcmpeqb pcmpeqw pcmpeqd pcmpeqq));
        let greater = by_width(ty, packed!(pcmpgtb pcmpgtw pcmpgtd pcmpgtq));
        let has_minimum = self.has_op(by_width(ty, packed!(pminub pminuw pminud _)));
        // A constant can take the step from `<` to `<=`, which spares a complement.
        let bound =
            right.constant().filter(|&bound| ![0, ty.mask(), ty.mask() >> 1, (ty.mask() >> 1) + 1].contains(&bound));
        let lanes = match predicate {
            P::Eq if self.has_op(equal) => self.lanewise(equal, ty, &[left, right]),
            P::Eq => self.on_integers(&[left, right], |pair| {
                let halves = self.op(packed!(pcmpeqd), [as_lanes(pair[0], Type::I32), pair[1]]);
                Some(halves & picked(halves, |at| (halves, at ^ 1)))
            })?,
            P::Ne => return Some(!left.icmp(P::Eq, right)),
            P::Sgt if self.has_op(greater) => self.lanewise(greater, ty, &[left, right]),
            P::Slt if self.has_op(greater) => self.lanewise(greater, ty, &[right, left]),
            P::Sge if bound.is_some() => return Some(left.icmp(P::Sgt, right - 1)),
            P::Sle if bound.is_some() => return Some(left.icmp(P::Slt, right + 1)),
            P::Ule if has_minimum => return Some(left.binary(O::UMin, right).icmp(P::Eq, left)),
            P::Uge if has_minimum => return Some(left.binary(O::UMax, right).icmp(P::Eq, left)),
            P::Ult | P::Ugt if has_minimum && bound.is_none() => return Some(!left.icmp(predicate.inverse(), right)),
            P::Ugt if has_minimum => return Some(left.icmp(P::Uge, right + 1)),
            // A test of a range adds a constant first, and that can flip the sign too.
            P::Ult if has_minimum && left.parts()[0].opcode() != Some(O::Add) => {
                return Some(left.icmp(P::Ule, right - 1));
            }
            _ => return None,
        };
        Some(lanes.into_mask())
    }

    pub(super) fn compare_floats<'l>(self, predicate: F, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let known = &FLOAT_PREDICATES[..if self.has(Feature::Avx) { 16 } else { 8 }];
        let (code, operands) = [(predicate, [left, right]), (predicate.swapped(), [right, left])]
            .into_iter()
            .find_map(|(predicate, operands)| Some((known.iter().position(|&it| it == predicate)?, operands)))?;
        let (op, ty) = (by_precision(left.ty, packed!(cmpps cmppd)), left.ty.with_lane(Type::int(left.bits())));
        Some(self.lanewise_with(op, code as u8, ty, &operands).into_mask())
    }

    pub(super) fn blend<'l>(self, mask: Term<'l>, if_true: Term<'l>, if_false: Term<'l>) -> Option<Term<'l>> {
        let ty = if_true.ty;
        let is_logic = |arm: Term<'l>| arm.constant().is_some_and(|bits| bits == 0 || bits == ty.mask());
        if !self.has(Feature::Sse41) || is_logic(if_true) || is_logic(if_false) {
            return None;
        }
        let (lanes, is_inverted) = mask.mask_or_complement(ty.bits());
        let [if_clear, if_set] = if is_inverted { [if_true, if_false] } else { [if_false, if_true] };
        Some(self.lanewise(by_width(ty, packed!(pblendvb pblendvb blendvps blendvpd)), ty, &[if_clear, if_set, lanes]))
    }

    /// `minps` gives its second operand unless the first is less.
    pub(super) fn extreme<'l>(self, inst: Inst, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
        let ops =
            if matches!(inst.opcode, O::MinNum | O::Minimum) { packed!(minps minpd) } else { packed!(maxps maxpd) };
        let chosen = |first, second| self.lanewise(by_precision(inst.ty, ops), inst.ty, &[first, second]);
        match inst.opcode {
            O::Minimum | O::Maximum if !inst.flags.contains(Flags::NO_NANS | Flags::NO_SIGNED_ZEROS) => None,
            _ if inst.flags.contains(Flags::NO_NANS)
                || right.constant().is_some_and(|bits| is_number(inst.ty, bits)) =>
            {
                Some(chosen(left, right))
            }
            _ => Some(right.fcmp(F::Uno, right).select(left, chosen(left, right))),
        }
    }

    /// The top bit of each lane of a register, as an `i32`. A 16-bit lane gives two.
    fn sign_bits(self, register: Term<'_>) -> Term<'_> {
        let op = by_width(register.ty, packed!(pmovmskb pmovmskb movmskps movmskpd));
        register.legalizer.insert(Machine::exact(op, is_wide(register.ty), 0).inst(Type::I32), &[register])
    }

    pub(super) fn bits_of_mask(self, mask: Term<'_>) -> Term<'_> {
        let (count, register_bits) = (mask.ty.lanes(), if self.has(Feature::Avx) { 256 } else { 128 });
        let fits = |&width: &u32| width <= mask.mask_width(mask) && width * count <= register_bits;
        let width = [64, 32].into_iter().find(fits).unwrap_or(8);
        let (lanes, is_inverted) = mask.mask_or_complement(width);
        let pieces = lanes.chunks(width > 8 || self.has(Feature::Avx2)).iter().zip(0..);
        let bits =
            pieces.map(|(&piece, at)| self.sign_bits(piece).unsigned(Type::int(count)) << (at * piece.ty.lanes()));
        let bits = bits.reduce(|low, high| low | high).expect("a vector has a register");
        if is_inverted { !bits } else { bits }
    }

    /// Whether any lane is set, or all are. The registers are merged first, which spares packing them.
    pub(super) fn reduce_mask(self, opcode: O, mask: Term<'_>) -> Option<Term<'_>> {
        let wants_all = match opcode {
            O::Or | O::UMax | O::SMin => false,
            O::And | O::UMin | O::SMax | O::Mul => true,
            _ => return None,
        };
        let width = Some(mask.mask_width(mask)).filter(|width| (width * mask.ty.lanes()).is_multiple_of(128))?;
        let (lanes, is_inverted) = mask.mask_or_complement(width);
        let tests_all = wants_all != is_inverted;
        let registers = lanes.chunks(width > 16 || self.has(Feature::Avx2)).iter().copied();
        let merged = registers.reduce(|a, b| if tests_all { a & b } else { a | b })?;
        let count = merged.ty.lanes() << u32::from(width == 16);
        let expected = if tests_all { u32::MAX >> (32 - count) } else { 0 };
        Some(self.sign_bits(merged).icmp(if wants_all { P::Eq } else { P::Ne }, expected))
    }
}

/// Whether the bits of a float are not those of a NaN.
fn is_number(ty: Type, bits: u64) -> bool {
    !if ty.bits() == 32 { f32::from_bits(bits as u32).is_nan() } else { f64::from_bits(bits).is_nan() }
}
