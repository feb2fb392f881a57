//! Vector operations in terms of Advanced SIMD.
//!
//! These are the target's rules for the legaliser. Each operation that is not [one instruction](operations) becomes a
//! formula of those that are, and of [instructions chosen here](machine). A vector of 64 bits is the low half of one of
//! 128.

mod compare;
mod convert;
pub mod intrinsics;
pub mod machine;
pub mod operations;
mod reduce;
pub mod shuffle;

use heddle_aarch64_isa::{Word, op};
use heddle_legalize::{Term, TypeAction};
use heddle_plugin::expression::Expression;
use heddle_plugin::{Inst, Opcode as O, Type};

use self::machine::{Extension, Machine, Shape};

/// The type of a register with these lanes.
fn register_of(lane: Type) -> Type {
    lane.vector(128 / lane.bits())
}

/// A formula for each register of vectors of one size.
fn by_registers<'l>(
    ty: Type,
    operands: &[Term<'l>],
    formula: impl Fn(Type, &[Term<'l>]) -> Term<'l>,
) -> Option<Term<'l>> {
    operands[0].legalizer.map_chunks(ty, operands, false, |ty, row| Some(formula(ty, row)))
}

/// One instruction for each of them.
fn lanewise<'l>(word: Word, ty: Type, operands: &[Term<'l>]) -> Option<Term<'l>> {
    by_registers(ty, operands, |ty, row| Machine::plain(word.whole(true)).apply(ty, row))
}

pub fn lower<'l>(inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
    let (&first, ty) = (operands.first()?, inst.ty);
    let (is_held, is_mask) = (|ty| first.types().chunk_type(ty).is_some(), first.action() == TypeAction::Mask);
    let bits = first.bits();
    match (inst.opcode, operands) {
        (O::Bitcast, _) if is_mask && ty.is_int() => reduce::bits_of_mask(first),
        (O::Reduce, &[mask]) if is_mask => reduce::reduce_mask(inst.reduction(), mask),
        (O::Select, &[condition, if_true, if_false]) if is_held(ty) => choose(condition, if_true, if_false),
        (O::Reduce, [start @ .., vector]) if is_held(vector.ty) => {
            reduce::reduce(inst, start.first().copied(), *vector)
        }
        _ if !is_held(first.ty) => None,
        (O::ICmp, &[left, right]) => compare::integers(inst.int_predicate(), left.to_int(), right.to_int()),
        (O::FCmp, &[left, right]) => compare::floats(inst.float_predicate(), left, right),
        _ if !is_held(ty) => None,
        (opcode, &[vector]) if opcode.is_cast() => convert::convert(opcode, vector, ty),
        // A negative count shifts to the right.
        (O::LShr, &[vector, count]) => lanewise(op::VUSHL.lanes(bits), ty, &[vector, -count]),
        (O::AShr, &[vector, count]) => lanewise(op::VSSHL.lanes(bits), ty, &[vector, -count]),
        (O::MulHiS | O::MulHiU, _) if bits < 64 => by_registers(ty, operands, |ty, row| {
            let product = |is_high| Extension { bits, is_signed: inst.opcode == O::MulHiS, is_high }.long(op::VSMULL);
            let halves = [false, true].map(|is_high| Machine::plain(product(is_high)).apply(ty, row));
            Machine::plain(op::VUZP2.whole(true).lanes(bits)).apply(ty, &halves)
        }),
        (O::Ctpop, _) => by_registers(ty, operands, |_, row| {
            let bytes = row[0].bitcast(register_of(Type::I8)).unary(O::Ctpop);
            (3..bits.ilog2()).fold(bytes, |sums, log| {
                Machine::plain(op::VUADDLP.whole(true).lanes(1 << log)).apply(register_of(Type::int(2 << log)), &[sums])
            })
        }),
        (O::BitReverse, &[vector]) => lanewise(op::VRBIT, ty, &[vector.unary(O::ByteSwap)]),
        (O::Cttz, &[vector]) if bits < 64 => Some(vector.unary(O::BitReverse).unary(O::Ctlz)),
        (O::FunnelShl | O::FunnelShr, &[high, low, count]) => {
            let count = (count.constant()? % u64::from(bits)) as u32;
            let up = Some(if inst.opcode == O::FunnelShl { count } else { bits - count }).filter(|_| count != 0)?;
            let insert = Machine::accumulating(op::VSRI.whole(true).lanes_right(bits, bits - up));
            by_registers(ty, &[high << up, low], |ty, row| insert.apply(ty, row))
        }
        (O::CopySign, &[magnitude, sign]) => bit_select(magnitude.to_int().signed_min(), sign, magnitude),
        _ => None,
    }
}

fn bit_select<'l>(mask: Term<'l>, if_set: Term<'l>, if_clear: Term<'l>) -> Option<Term<'l>> {
    let select = Machine { word: op::VBSL, shape: Shape::BitSelect };
    by_registers(if_set.ty, &[mask, if_set, if_clear], |ty, row| select.apply(ty, row))
}

fn choose<'l>(condition: Term<'l>, if_true: Term<'l>, if_false: Term<'l>) -> Option<Term<'l>> {
    let ty = if_true.ty;
    if condition.ty == Type::I1 {
        return bit_select(condition.signed(Type::int(ty.bits())).spread(ty.lanes()), if_true, if_false);
    }
    // With zeros or ones on either side, one logical operation does it.
    if [if_true, if_false].iter().any(|side| side.constant().is_some_and(|bits| bits == 0 || bits == ty.mask())) {
        return None;
    }
    let (mask, is_inverted) = condition.mask_or_complement(ty.bits());
    if is_inverted { bit_select(mask, if_false, if_true) } else { bit_select(mask, if_true, if_false) }
}
