//! Trees of vector operations that x86 has a shorter way for.
//!
//! They are found before legalisation, since most compute in wide lanes what an instruction does in narrow ones. What
//! stands for a tree is more IR, of any type. Users are visited first, so that the largest tree wins.

mod accesses;
mod sums;
mod tree;

use heddle_plugin::expression::{Cursor, Expression, Term};
use heddle_plugin::{Flags, FloatPredicate as F, Function, IntPredicate as P, Opcode as O, Type, Value};
use heddle_x86_isa::table::Op;

use self::tree::{Range, Tree};
use super::Vectors;
use super::machine::{Kind, Machine, by_precision, by_width, packed};
use super::operations::shift_by_register;
use crate::features::Feature;

/// Whether a vector of this type is held in vector registers.
fn is_held(ty: Type) -> bool {
    ty.lanes() > 1 && matches!(ty.lane(), Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::F32 | Type::F64)
}

/// An instruction for each register.
fn lanewise<'s>(op: Op, ty: Type, inputs: [Term<'s>; 2]) -> Term<'s> {
    inputs[0].emit(Machine::idiom(Kind::Lanewise, op).inst(ty), &inputs)
}

impl Vectors {
    pub fn find_idioms(self, function: &mut Function<'_>, instructions: &[Value]) -> bool {
        let (cursor, mut has_changed) = (Cursor::before(function, Value::NONE), false);
        for &value in instructions {
            if cursor.function().opcode(value) == O::Reduce {
                has_changed |= sums::shorten(cursor, value);
            }
        }
        for &value in instructions.iter().rev() {
            let (root, opcode) = (cursor.term(value), cursor.function().opcode(value));
            if !root.ty.is_vector() && opcode != O::Call || opcode == O::Removed {
                continue;
            }
            cursor.set_point(value);
            if cursor.function().use_count(value) == 0 && !cursor.function().has_side_effects(value) {
                cursor.build(|function| function.remove(value));
            } else if let Some(shorter) = self.idiom(root) {
                cursor.build(|function| function.replace(value, shorter.value));
            } else {
                continue;
            }
            has_changed = true;
        }
        has_changed
    }

    fn idiom(self, root: Term<'_>) -> Option<Term<'_>> {
        let inst = root.inst();
        match inst.opcode {
            O::Call => self.masked_access(root),
            O::ICmp => test_of_mask(root).or_else(|| signed_comparison(root)),
            _ if !is_held(inst.ty) => None,
            O::Trunc => {
                let [wide] = root.of(O::Trunc).filter(|[wide]| is_held(wide.ty))?;
                let promised = inst.flags | wide.truncation_flags(root.bits());
                root.cursor.build(|function| function.set_flags(root.value, promised));
                average(wide, root.ty)
                    .or_else(|| high_product(wide, root.ty))
                    .or_else(|| self.saturation(wide, root.ty))
            }
            O::ZExt | O::SExt => field_of_lanes(root),
            O::UiToFp => {
                let [number] = root.of(O::UiToFp).filter(|[number]| is_held(number.ty))?;
                let is_natural = inst.flags.contains(Flags::NON_NEGATIVE) || number.range().0 >= 0;
                (is_natural && number.bits() >= 32).then(|| number.cast(O::SiToFp, root.ty))
            }
            O::FMulAdd => self.negated_terms(root),
            O::Mul => self.narrow_product(root),
            O::Add | O::Sub => sums::pairwise(root).or_else(|| count(root)),
            O::Select => extreme(root).or_else(|| conditional_update(root)),
            O::Shl | O::LShr | O::AShr => {
                let [vector, counts] = root.of(inst.opcode)?;
                let (count, op) = (counts.splat()?, shift_by_register(inst.opcode, root.ty));
                (op != Op::NONE).then(|| root.emit(Machine::idiom(Kind::Shift, op).inst(root.ty), &[vector, count]))
            }
            _ => None,
        }
    }

    /// `trunc(smin(smax(x, least), most))`, in either order. A bound that `x` cannot pass may be missing.
    fn saturation(self, wide: Term<'_>, to: Type) -> Option<Term<'_>> {
        let (mut inner, mut bounds) = (wide, [None; 2]);
        for _ in 0..2 {
            let opcode = inner.inst().opcode;
            let Some([operand, limit]) = inner.of(opcode) else { break };
            let side = match opcode {
                O::SMax => 0,
                O::SMin => 1,
                O::UMin if operand.range().0 >= 0 => 1,
                _ => break,
            };
            let Some(limit) = limit.constant().filter(|_| bounds[side].is_none()) else { break };
            (inner, bounds[side]) = (operand, Some(i128::from(wide.ty.sign_extend(limit))));
        }
        let range = (bounds != [None; 2] && wide.bits() <= 32).then(|| inner.range())?;
        let is_signed = [true, false].into_iter().find(|&is_signed| {
            let Range(least, most) = Range::of_width(to.bits(), is_signed);
            bounds[0].map_or(range.0 >= least, |it| it == least) && bounds[1].map_or(range.1 <= most, |it| it == most)
        })?;
        let kind = if is_signed { Kind::PackSigned } else { Kind::PackUnsigned };
        let has_pack = is_signed || to.bits() == 8 || self.has(Feature::Sse41);
        has_pack.then(|| wide.emit(Machine::idiom(kind, Op::NONE).inst(to), &[inner]))
    }

    /// A negation in a multiply-add costs nothing as a subtraction, or as another form of the fused instruction.
    fn negated_terms(self, root: Term<'_>) -> Option<Term<'_>> {
        fn opposite_product([a, b]: [Term<'_>; 2]) -> Option<Term<'_>> {
            let ([negated], other) = a.of(O::FNeg).zip(Some(b)).or_else(|| b.of(O::FNeg).zip(Some(a)))?;
            Some(negated.binary(O::FMul, other))
        }
        let [a, b, addend] = root.of(O::FMulAdd)?;
        let subtrahend = addend.only_of(O::FMul).and_then(opposite_product);
        if self.has(Feature::Fma) {
            return Some(a.ternary(O::FMulAdd, b, subtrahend?.unary(O::FNeg)));
        }
        match subtrahend.or_else(|| addend.of(O::FNeg).map(|[negated]| negated)) {
            Some(subtrahend) => Some(a.binary(O::FMul, b).binary(O::FSub, subtrahend)),
            None => Some(addend.binary(O::FSub, opposite_product([a, b])?)),
        }
    }

    /// A product whose factors have half the bits of its lanes, or fewer.
    fn narrow_product(self, product: Term<'_>) -> Option<Term<'_>> {
        let (factors, ty) = (product.of::<2>(O::Mul)?, product.ty);
        if ty.bits() < 32 || factors[1].constant().is_some_and(u64::is_power_of_two) {
            return None;
        }
        let ranges = factors.map(Tree::range);
        let both_fit = |is_signed| ranges.iter().all(|range| range.fits(ty.bits() / 2, is_signed));
        let are_words = |&is_signed: &bool| factors.iter().all(|factor| factor.is_extended(16, is_signed));
        match ty.bits() {
            64 if both_fit(false) => Some(lanewise(packed!(pmuludq), ty, factors)),
            64 if both_fit(true) && self.has(Feature::Sse41) => Some(lanewise(packed!(pmuldq), ty, factors)),
            64 => None,
            // Extending would take more than multiplying twice.
            _ if !self.has(Feature::Sse41)
                && let Some(is_signed) = [true, false].into_iter().find(are_words) =>
            {
                let ([left, right], count) = (factors.map(|factor| factor.narrowed(16)), ty.lanes());
                let high = left.binary(if is_signed { O::MulHiS } else { O::MulHiU }, right);
                Some((left * right).shuffled(high, (0..count).flat_map(|at| [at, count + at])).bitcast(ty))
            }
            // `pmaddwd` adds the product of the upper words, so one of those must be zero.
            _ if both_fit(true) && ranges.iter().any(|range| range.0 >= 0) => {
                Some(lanewise(packed!(pmaddwd), ty, factors))
            }
            _ if both_fit(true) && !self.has(Feature::Sse41) => {
                Some(lanewise(packed!(pmaddwd), ty, [factors[0], factors[1] & 0xffff]))
            }
            _ => None,
        }
    }
}

/// The operands of a shift to the right of either kind.
fn shifted_right(value: Term<'_>, by: u32) -> Option<Term<'_>> {
    let [shifted, count] = value.of(O::LShr).or_else(|| value.of(O::AShr))?;
    (count.constant() == Some(by.into())).then_some(shifted)
}

/// `trunc((a + b + 1) >> 1)`, however the sum is grouped.
fn average(wide: Term<'_>, to: Type) -> Option<Term<'_>> {
    let [left, right] = shifted_right(wide, 1).filter(|_| to.bits() <= 16)?.of(O::Add)?;
    let ([first, second], third) = left.of(O::Add).zip(Some(right)).or_else(|| right.of(O::Add).zip(Some(left)))?;
    let orders = [[first, second, third], [first, third, second], [second, third, first]];
    let [a, b, _] = orders.into_iter().find(|terms| terms[2].constant() == Some(1))?;
    let fits = [a, b].iter().all(|term| term.is_extended(to.bits(), false));
    fits.then(|| lanewise(by_width(to, packed!(pavgb pavgw _ _)), to, [a, b].map(|term| term.narrowed(to.bits()))))
}

/// `trunc(a * b >> bits)`, for factors of as many bits as the result.
fn high_product(wide: Term<'_>, to: Type) -> Option<Term<'_>> {
    let factors = shifted_right(wide, to.bits()).filter(|_| to.bits() >= 16)?.only_of::<2>(O::Mul)?;
    let is_signed =
        [false, true].into_iter().find(|&it| factors.iter().all(|factor| factor.is_extended(to.bits(), it)))?;
    let [left, right] = factors.map(|factor| factor.narrowed(to.bits()));
    Some(left.binary(if is_signed { O::MulHiS } else { O::MulHiU }, right))
}

/// An extension of every other lane, or every fourth, finds each already inside the lane that it is to fill.
fn field_of_lanes(root: Term<'_>) -> Option<Term<'_>> {
    let opcode = root.inst().opcode;
    let [narrow] = root.of(opcode).filter(|[narrow]| is_held(narrow.ty))?;
    let (bits, step) = (narrow.bits(), root.bits() / narrow.bits());
    let ([first, second], start) = narrow.strided(step).filter(|_| opcode == O::ZExt || root.bits() <= 32)?;
    let lanes = step * root.ty.lanes();
    if lanes > 2 * first.ty.lanes() {
        return None;
    }
    let whole = if lanes == first.ty.lanes() { first } else { first.shuffled(second, 0..lanes) };
    let records = whole.bitcast(root.ty);
    Some(match opcode {
        O::SExt => (records << ((step - 1 - start) * bits)).ashr(root.bits() - bits),
        _ if start == step - 1 => records >> (start * bits),
        _ => (records >> (start * bits)) & narrow.ty.mask(),
    })
}

/// A mask is -1, so it can count as it is.
fn count(sum: Term<'_>) -> Option<Term<'_>> {
    let opcode = sum.inst().opcode;
    let [left, right] = sum.of(opcode)?;
    [(left, right), (right, left)].into_iter().take(if opcode == O::Add { 2 } else { 1 }).find_map(|(total, step)| {
        let [mask] = step.only_of(O::ZExt).filter(|[mask]| mask.bits() == 1)?;
        Some(total.binary(if opcode == O::Add { O::Sub } else { O::Add }, mask.signed(sum.ty)))
    })
}

/// `minps a, b` is exactly `a < b ? a : b`, NaNs and zeros included.
fn extreme(choice: Term<'_>) -> Option<Term<'_>> {
    let [mask, if_true, if_false] = choice.of(O::Select)?;
    let [left, right] = mask.of(O::FCmp).filter(|_| mask.ty.is_vector())?;
    let predicate = match [left.value, right.value] {
        compared if compared == [if_true.value, if_false.value] => mask.inst().float_predicate(),
        compared if compared == [if_false.value, if_true.value] => mask.inst().float_predicate().swapped(),
        _ => return None,
    };
    let (ops, inputs) = match predicate {
        F::Olt => (packed!(minps minpd), [if_true, if_false]),
        F::Ogt => (packed!(maxps maxpd), [if_true, if_false]),
        F::Ule => (packed!(minps minpd), [if_false, if_true]),
        F::Uge => (packed!(maxps maxpd), [if_false, if_true]),
        _ => return None,
    };
    Some(lanewise(by_precision(choice.ty, ops), choice.ty, inputs))
}

/// `mask ? x + y : x` as `x + (y & mask)`, and likewise for the other operations that zero leaves alone.
fn conditional_update(choice: Term<'_>) -> Option<Term<'_>> {
    let [mask, if_true, if_false] = choice.of::<3>(O::Select).filter(|[mask, ..]| mask.ty.is_vector())?;
    [(if_true, if_false, false), (if_false, if_true, true)].into_iter().find_map(|(updated, old, is_inverted)| {
        let opcode =
            Some(updated.inst().opcode).filter(|opcode| matches!(opcode, &(O::Add | O::Sub | O::Or | O::Xor)))?;
        let step = match updated.only_of(opcode)? {
            [same, step] if same.value == old.value => step,
            [step, same] if same.value == old.value && opcode != O::Sub => step,
            _ => return None,
        };
        let mask = if is_inverted { !mask } else { mask };
        Some(match (opcode, step.constant()) {
            (O::Add, Some(1)) => old - mask.signed(old.ty),
            _ => old.binary(opcode, mask.select(step, 0)),
        })
    })
}

/// Lanes that are zero or all ones need no comparison with zero.
fn test_of_mask(comparison: Term<'_>) -> Option<Term<'_>> {
    let [lanes, zero] = comparison.of(O::ICmp)?;
    let is_test = matches!(comparison.inst().int_predicate(), P::Slt | P::Ne) && zero.constant() == Some(0);
    let is_mask = is_test && is_held(lanes.ty) && lanes.range().fits(1, true);
    is_mask.then(|| lanes.emit(Machine::idiom(Kind::AsMask, Op::NONE).inst(comparison.ty), &[lanes]))
}

/// Only signed comparisons are one instruction.
fn signed_comparison(comparison: Term<'_>) -> Option<Term<'_>> {
    let predicate = comparison.inst().int_predicate();
    let [left, right] =
        comparison.of(O::ICmp).filter(|[left, _]| is_held(left.ty) && predicate.to_signed() != predicate)?;
    (left.range().0 >= 0 && right.range().0 >= 0).then(|| left.icmp(predicate.to_signed(), right))
}
