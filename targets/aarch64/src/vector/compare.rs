//! Comparisons of vectors. The processor has "equal", "greater" and "at least"; the rest are those, swapped or inverted.

use heddle_aarch64_isa::{Word, op};
use heddle_legalize::Term;
use heddle_plugin::expression::Expression;
use heddle_plugin::{FloatPredicate as F, IntPredicate as P, Opcode, Type};

use super::machine::Machine;
use super::{by_registers, lanewise};

pub fn integers<'l>(predicate: P, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
    let (ty, bits, is_zero) = (left.ty, left.bits(), right.constant() == Some(0));
    let tests_bits = is_zero && left.parts().iter().all(|part| part.opcode() == Some(Opcode::And));
    let with_zero = |row: Word| lanewise(row.lanes(bits), ty, &[left]);
    let with_right = |row: Word| lanewise(row.lanes(bits), ty, &[left, right]);
    let lanes = match predicate {
        P::Ne if is_zero => by_registers(ty, &[left], |ty, row| {
            let both = row[0].operands_of(Opcode::And).unwrap_or([row[0]; 2]);
            Machine::plain(op::VCMTST.whole(true).lanes(bits)).apply(ty, &both)
        }),
        P::Eq if !tests_bits && is_zero => with_zero(op::VCMEQ_ZERO),
        P::Eq if !tests_bits => with_right(op::VCMEQ),
        P::Eq | P::Ne => return Some(!left.icmp(predicate.inverse(), right)),
        P::Sgt if is_zero => with_zero(op::VCMGT_ZERO),
        P::Sge if is_zero => with_zero(op::VCMGE_ZERO),
        P::Slt if is_zero => with_zero(op::VCMLT_ZERO),
        P::Sle if is_zero => with_zero(op::VCMLE_ZERO),
        P::Sgt => with_right(op::VCMGT),
        P::Sge => with_right(op::VCMGE),
        P::Ugt => with_right(op::VCMHI),
        P::Uge => with_right(op::VCMHS),
        _ => return integers(predicate.swapped(), right, left),
    };
    lanes.map(Term::into_mask)
}

pub fn floats<'l>(predicate: F, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
    let row = match predicate {
        F::False | F::True => return None,
        F::Oeq => op::VFCMEQ,
        F::Ogt => op::VFCMGT,
        F::Oge => op::VFCMGE,
        F::Olt | F::Ole => return floats(predicate.swapped(), right, left),
        F::One => return Some(left.fcmp(F::Ogt, right) | left.fcmp(F::Olt, right)),
        F::Ord => return Some(left.fcmp(F::Oge, right) | left.fcmp(F::Olt, right)),
        _ => return Some(!left.fcmp(predicate.inverse(), right)),
    };
    let ty = left.ty.with_lane(Type::int(left.bits()));
    lanewise(row.double(left.bits() == 64), ty, &[left, right]).map(Term::into_mask)
}
