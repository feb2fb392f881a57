//! Arithmetic on integers of several 64-bit limbs, lowest first.

use heddle_plugin::expression::Expression;
use heddle_plugin::{Flags, Inst, IntPredicate as P, Opcode as O, Type};

use crate::integers::{divide_by_constant, funnel, negate_if};
use crate::term::Term;

type Limbs<'l> = &'l [Term<'l>];

pub fn by_limbs<'l>(inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
    let (first, opcode) = (operands[0], inst.opcode);
    let (legalizer, ty, left) = (first.legalizer, first.ty, first.parts());
    let right = operands.get(1).map_or(&[][..], |second| second.parts());
    let pairs = left.iter().copied().zip(right.iter().copied());
    Some(match opcode {
        O::And | O::Or | O::Xor => legalizer.whole(ty, pairs.map(|(a, b)| a.binary(opcode, b))),
        O::Add => legalizer.whole(ty, pairs.scan(left[0].like(0), |carry, (a, b)| Some(add(a, b, carry)))),
        O::Sub => legalizer.whole(ty, pairs.scan(left[0].like(0), |borrow, (a, b)| Some(subtract(a, b, borrow)))),
        O::Mul => legalizer.whole(ty, multiply(left, right).iter().copied()),
        O::Shl | O::LShr | O::AShr => legalizer.whole(ty, shift(opcode, left, right[0]).iter().copied()),
        O::UDiv | O::URem | O::SDiv | O::SRem => divide(opcode, first, operands[1]),
        O::ICmp => compare(inst.int_predicate(), left, right),
        O::ByteSwap | O::BitReverse => legalizer.whole(ty, left.iter().rev().map(|limb| limb.unary(opcode))),
        O::Ctpop => left.iter().map(|limb| limb.unary(opcode)).reduce(|sum, count| sum + count)?.unsigned(ty),
        O::Ctlz => count_zeros(opcode, left.iter().copied()).unsigned(ty),
        O::Cttz => count_zeros(opcode, left.iter().copied().rev()).unsigned(ty),
        _ => return None,
    })
}

/// `a + b + carry`, leaving the carry out in `carry`.
fn add<'l>(a: Term<'l>, b: Term<'l>, carry: &mut Term<'l>) -> Term<'l> {
    let partial = a + b;
    let sum = partial + *carry;
    *carry = carried(partial, a, b) + carried(sum, partial, *carry);
    sum
}

/// The carry out of `sum`, which is `a + b`.
fn carried<'l>(sum: Term<'l>, a: Term<'l>, b: Term<'l>) -> Term<'l> {
    // Comparing with the operand that the sum was folded to, if any, folds the carry too.
    sum.icmp(P::Ult, if sum.is(b) { b } else { a }).unsigned(Type::I64)
}

/// `a - b - borrow`, leaving the borrow out in `borrow`.
fn subtract<'l>(a: Term<'l>, b: Term<'l>, borrow: &mut Term<'l>) -> Term<'l> {
    let partial = a - b;
    let difference = partial - *borrow;
    *borrow = a.icmp(P::Ult, b).unsigned(Type::I64) + partial.icmp(P::Ult, *borrow).unsigned(Type::I64);
    difference
}

/// Whether two limbs are the lower one, sign-extended.
fn is_extended(limbs: Limbs<'_>) -> bool {
    let &[low, high] = limbs else { return false };
    match (low.constant(), high.operands_of(O::AShr)) {
        (Some(low), _) => high.constant() == Some((low as i64 >> 63) as u64),
        (_, Some([source, amount])) => source.is(low) && amount.constant() == Some(63),
        _ => false,
    }
}

fn multiply<'l>(left: Limbs<'l>, right: Limbs<'l>) -> Limbs<'l> {
    let (legalizer, zero) = (left[0].legalizer, left[0].like(0));
    if is_extended(left) && is_extended(right) {
        return legalizer.collect([left[0] * right[0], left[0].binary(O::MulHiS, right[0])]);
    }
    let mut product = legalizer.function().collect(left.iter().map(|_| zero));
    for (row, &a) in left.iter().enumerate() {
        let mut high = zero;
        for (sum, &b) in product[row..].iter_mut().zip(right) {
            // A product and two limbs always fit two limbs, so adding the carries cannot overflow.
            let (low, next_high) = (a * b, a.binary(O::MulHiU, b));
            let partial = low + *sum;
            let total = partial + high;
            high = next_high + carried(partial, low, *sum) + carried(total, partial, high);
            *sum = total;
        }
    }
    product.into_bump_slice()
}

/// Shifts within limbs, then by whole limbs in steps of 1, 2, 4 and so on. A constant amount folds every choice.
fn shift<'l>(opcode: O, limbs: Limbs<'l>, amount: Term<'l>) -> Limbs<'l> {
    let (legalizer, count, within) = (amount.legalizer, limbs.len(), amount & 63);
    let fill = if opcode == O::AShr { limbs[count - 1].sign() } else { amount.like(0) };
    let source = |limbs: Limbs<'l>, index: usize, distance: usize| {
        limbs.get(if opcode == O::Shl { index.wrapping_sub(distance) } else { index + distance }).copied()
    };
    let join = |opcode, high: Term<'l>, low: Term<'l>| match (within.constant(), high.constant(), low.constant()) {
        (Some(0), ..) | (Some(_), Some(_), _) | (Some(_), _, Some(_)) => funnel(opcode, high, low, within),
        _ => legalizer.emit(Inst::new(opcode, Type::I64), &[high, low, amount]),
    };
    let mut shifted = legalizer.collect((0..count).map(|index| match source(limbs, index, 1) {
        None => limbs[index].binary(opcode, within),
        Some(lower) if opcode == O::Shl => join(O::FunnelShl, limbs[index], lower),
        Some(higher) => join(O::FunnelShr, higher, limbs[index]),
    }));
    for distance in (0..).map(|power| 1 << power).take_while(|&distance| distance < count) {
        let (moves, before) = ((amount & (64 * distance)).icmp(P::Ne, 0), shifted);
        let moved = |index| moves.select(source(before, index, distance).unwrap_or(fill), before[index]);
        shifted = legalizer.collect((0..count).map(moved));
    }
    shifted
}

fn compare<'l>(predicate: P, left: Limbs<'l>, right: Limbs<'l>) -> Term<'l> {
    let pairs = left.iter().copied().zip(right.iter().copied());
    if predicate.is_equality() {
        return pairs.fold(left[0].like(0), |differing, (a, b)| differing | (a ^ b)).icmp(predicate, 0);
    }
    let lowest = left[0].icmp(predicate.to_unsigned(), right[0]);
    pairs.enumerate().skip(1).fold(lowest, |below, (index, (a, b))| {
        let order = if index + 1 == left.len() { predicate } else { predicate.to_unsigned() };
        // Where the limbs below settle a tie the same way as `order` does, this limb decides alone.
        match below.constant() {
            Some(tie) if (tie != 0) == order.evaluate(Type::I64, 0, 0) => a.icmp(order, b),
            _ => a.icmp(P::Eq, b).select(below, a.icmp(order, b)),
        }
    })
}

/// `limbs` ends with the one at which counting starts.
fn count_zeros<'l>(opcode: O, mut limbs: impl Iterator<Item = Term<'l>>) -> Term<'l> {
    let farthest = limbs.next().expect("an integer has limbs").unary(opcode);
    limbs.fold(farthest, |beyond, limb| {
        let here = limb.legalizer.emit(Inst::new(opcode, limb.ty).with_flags(Flags::EDGE_POISON), &[limb]);
        limb.icmp(P::Ne, 0).select(here, beyond + 64)
    })
}

fn divide<'l>(opcode: O, dividend: Term<'l>, divisor: Term<'l>) -> Term<'l> {
    let (legalizer, ty) = (dividend.legalizer, dividend.ty);
    let is_one_limb = |value: Term<'l>| value.parts()[1..].iter().all(|limb| limb.constant() == Some(0));
    let wants_quotient = matches!(opcode, O::UDiv | O::SDiv);
    if is_one_limb(dividend) && is_one_limb(divisor) {
        let unsigned = if wants_quotient { O::UDiv } else { O::URem };
        return dividend.parts()[0].binary(unsigned, divisor.parts()[0]).unsigned(ty);
    }
    match opcode {
        _ if let Some(result) = divide_by_constant(opcode, dividend, divisor) => result,
        _ if ty == Type::I128 => {
            let sign = if matches!(opcode, O::UDiv | O::URem) { "u" } else { "" };
            let name = format!("__{sign}{}ti3", if wants_quotient { "div" } else { "mod" });
            legalizer.call_library(&name, ty, &[dividend, divisor])
        }
        O::SDiv => {
            negate_if(dividend.unary(O::Abs).binary(O::UDiv, divisor.unary(O::Abs)), (dividend ^ divisor).sign())
        }
        O::SRem => negate_if(dividend.unary(O::Abs).binary(O::URem, divisor.unary(O::Abs)), dividend.sign()),
        _ => {
            // Long division, a bit at a time. The quotient's bits come in as the dividend's go out.
            let start = [dividend, dividend.like(0), legalizer.int(Type::I32, ty.bits().into())];
            let [quotient, remainder, _] = legalizer.repeat(start, |[bits, remainder, steps]| {
                let remainder = remainder << 1 | bits >> (ty.bits() - 1);
                let (fits, steps) = (remainder.icmp(P::Uge, divisor), steps - 1);
                let next = [bits << 1 | fits.unsigned(ty), fits.select(remainder - divisor, remainder), steps];
                (next, steps.icmp(P::Ne, 0))
            });
            if wants_quotient { quotient } else { remainder }
        }
    }
}
