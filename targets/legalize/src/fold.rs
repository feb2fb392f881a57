//! The few simplifications that keep rules general.
//!
//! No pass runs after the legaliser, and the parts of a value are often constants: the high half of an extended
//! integer, say. Folding them here turns schoolbook multiplication into one `mul` and a wide shift into two moves.

use heddle_plugin::expression::Expression;
use heddle_plugin::toolkit::fold::{Int, int};
use heddle_plugin::{Inst, IntPredicate, Opcode, Type};

use crate::term::Term;

pub fn fold<'l>(inst: Inst, operands: &[Term<'l>]) -> Option<Term<'l>> {
    use Opcode as O;
    match (inst.opcode, operands) {
        (opcode, &[value]) if opcode.is_cast() => fold_cast(opcode, value, inst.ty),
        (opcode, &[left, right]) if opcode.is_int_binary() && left.bits() <= 64 => fold_binary(opcode, left, right),
        (O::ICmp, &[left, right]) if left.ty.is_int() && left.bits() <= 64 => {
            let holds = decide(inst.int_predicate(), left, right)?;
            Some(left.legalizer.int(Type::I1, holds.into()))
        }
        (O::Select, &[_, if_true, if_false]) if if_true.is(if_false) => Some(if_true),
        (O::Select, &[condition, if_true, if_false]) => {
            Some(if condition.constant()? != 0 { if_true } else { if_false })
        }
        (O::PtrAdd, &[base, index]) if index.constant() == Some(0) && base.ty == inst.ty => Some(base),
        (O::ExtractElement, &[vector, index]) => known_lane(vector, index.constant()?),
        _ => None,
    }
}

fn fold_cast<'l>(opcode: Opcode, value: Term<'l>, to: Type) -> Option<Term<'l>> {
    use Opcode as O;
    let legalizer = value.legalizer;
    let number = |bits| legalizer.make(|function| function.bits(to, bits));
    match opcode {
        _ if value.ty == to => Some(value),
        O::Trunc | O::ZExt | O::SExt if let Some(lanes) = varied_lanes(value) => {
            Some(legalizer.vector(to, lanes.iter().map(|lane| lane.cast(opcode, to))))
        }
        O::Bitcast | O::PtrToInt if value.is_undefined() => Some(legalizer.poison(to)),
        O::ZExt | O::SExt if value.is_undefined() => Some(number(0)),
        O::Bitcast if value.ty.lanes() == to.lanes() && value.constant().is_some() => value.constant().map(number),
        O::Bitcast if value.constant() == Some(0) => Some(number(0)),
        O::Bitcast
            if to.is_vector()
                && value.types().is_register(to)
                && let Some(bytes) = bytes_of(value) =>
        {
            Some(legalizer.of_bytes(to, bytes))
        }
        O::Bitcast => value
            .operands_of(O::Bitcast)
            .filter(|[source]| source.types().is_register(source.ty))
            .map(|[x]| x.bitcast(to)),
        O::Trunc | O::ZExt | O::PtrToInt => value.constant().map(number),
        O::SExt if value.bits() <= 64 => Some(legalizer.int(to, value.ty.sign_extend(value.constant()?))),
        _ => None,
    }
}

fn fold_binary<'l>(opcode: Opcode, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
    use Opcode as O;
    let ones = left.ty.mask();
    match (opcode, left.constant(), right.constant()) {
        (_, Some(a), Some(b)) => {
            let lane = left.ty.lane();
            let result = int::evaluate(Inst::new(opcode, lane), &[Int::new(lane, a), Int::new(lane, b)])?;
            Some(left.like(result.bits))
        }
        _ if let Some(lanes) = fold_lanes(opcode, left, right) => Some(lanes),
        (_, Some(_), None) if opcode.is_commutative() => Some(right.binary(opcode, left)),
        (O::Shl | O::LShr | O::AShr, Some(0), _) => Some(left),
        (O::Add | O::Sub | O::Or | O::Xor | O::Shl | O::LShr | O::AShr, _, Some(0)) | (O::Mul, _, Some(1)) => {
            Some(left)
        }
        (O::And | O::Mul | O::MulHiU, _, Some(0)) => Some(right),
        (O::And, _, Some(bits)) if bits == ones => Some(left),
        (O::Or, _, Some(bits)) if bits == ones => Some(right),
        (O::Xor, _, Some(_)) => left.operands_of(O::Xor).filter(|[_, same]| same.is(right)).map(|[first, _]| first),
        _ => None,
    }
}

/// The lanes of a constant vector, unless they are all the same.
fn varied_lanes<'l>(vector: Term<'l>) -> Option<&'l [Term<'l>]> {
    (vector.opcode()? == Opcode::Composite && vector.constant().is_none()).then(|| vector.constant_lanes())?
}

/// The bytes of a constant register.
fn bytes_of<'l>(register: Term<'l>) -> Option<&'l [u8]> {
    let lanes = register.constant_lanes().filter(|_| register.types().is_register(register.ty))?;
    let bytes = |lane: &Term<'_>| lane.constant().unwrap_or(0).to_le_bytes().into_iter().take(lane.ty.size() as usize);
    Some(register.legalizer.collect(lanes.iter().flat_map(bytes)))
}

/// An operation on two constant vectors.
#[inline]
fn fold_lanes<'l>(opcode: Opcode, left: Term<'l>, right: Term<'l>) -> Option<Term<'l>> {
    if !left.ty.is_vector() || [left, right].iter().any(|it| it.opcode() != Some(Opcode::Composite)) {
        return None;
    }
    let (lefts, rights) = (left.constant_lanes()?, right.constant_lanes()?);
    let lanes = left.legalizer.collect(lefts.iter().zip(rights).map_while(|(&a, &b)| fold_binary(opcode, a, b)));
    (lanes.len() == lefts.len()).then(|| left.legalizer.vector(left.ty, lanes.iter().copied()))
}

fn decide<'l>(predicate: IntPredicate, left: Term<'l>, right: Term<'l>) -> Option<bool> {
    use IntPredicate as P;
    match (predicate, left.constant(), right.constant()) {
        _ if left.is(right) => Some(predicate.evaluate(left.ty, 0, 0)),
        (_, Some(a), Some(b)) => Some(predicate.evaluate(left.ty, a, b)),
        (P::Ult | P::Uge, _, Some(0)) => Some(predicate == P::Uge),
        (P::Ugt | P::Ule, _, Some(bits)) if bits == left.ty.mask() => Some(predicate == P::Ule),
        _ => None,
    }
}

/// A lane of a constant, or one that was loaded or put into a register a moment ago.
fn known_lane(mut vector: Term<'_>, index: u64) -> Option<Term<'_>> {
    for _ in 0..vector.ty.lanes() {
        let Some([before, lane, position]) = vector.operands_of(Opcode::InsertElement) else { break };
        if position.constant()? == index {
            return Some(lane);
        }
        vector = before;
    }
    let is_near = || {
        let function = vector.legalizer.function();
        vector.value.some().and_then(|value| function.block_of(value))
            == function.block_of(vector.legalizer.cursor.point())
    };
    if index < vector.ty.lanes().into()
        && is_near()
        && let Some(lane) = vector.reload(index * vector.ty.lane().size(), vector.ty.lane())
    {
        return Some(lane);
    }
    let (legalizer, constant) = (vector.legalizer, vector.value.some()?);
    Some(legalizer.term(legalizer.edit(|function| function.const_member(constant, index))?))
}
