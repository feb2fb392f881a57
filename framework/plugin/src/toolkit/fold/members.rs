//! Constant vectors and aggregates.

use crate::{Function, Inst, Opcode, Type, Value};
use num_bigint::BigInt;
use smallvec::SmallVec;

use super::{evaluate, wide};

/// An aggregate with more members than this is not spelled out, as each insertion would copy them all.
const MAX_MEMBERS: u64 = 64;

/// The members of a constant; a scalar is its own only one.
fn members(function: &mut Function, constant: Value) -> Option<Vec<Value>> {
    let ty = function.ty(constant);
    if ty.is_scalar() {
        return Some(vec![constant]);
    }
    let count = Some(ty.member_count()).filter(|&count| count <= MAX_MEMBERS || ty.is_vector())?;
    (0..count).map(|index| function.const_member(constant, index)).collect()
}

fn assemble(function: &mut Function, ty: Type, members: &[Value]) -> Value {
    if ty.is_scalar() { members[0] } else { function.composite(ty, members) }
}

/// A lane-wise operation on vectors. A scalar operand stands for itself in every lane.
pub(super) fn lane_by_lane(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    let scalar = Inst { ty: inst.ty.lane(), ..inst };
    let lanes = (0..inst.ty.member_count()).map(|lane| {
        let in_lane = operands.iter().map(|&operand| function.const_member(operand, lane).unwrap_or(operand));
        let in_lane: SmallVec<[Value; 3]> = in_lane.collect();
        evaluate(function, scalar, &in_lane)
    });
    let lanes: Vec<Value> = lanes.collect::<Option<_>>()?;
    Some(function.composite(inst.ty, &lanes))
}

/// An extraction, insertion, shuffle or reduction.
pub(super) fn rearrange(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    match (inst.opcode, operands) {
        (Opcode::ExtractValue, &[whole]) => function.const_member(whole, inst.imm),
        (Opcode::ExtractElement, &[whole, lane]) => function.const_member(whole, function.const_bits(lane)?),
        (Opcode::InsertValue, &[whole, member]) => insert(function, whole, inst.imm, member),
        (Opcode::InsertElement, &[whole, member, lane]) => insert(function, whole, function.const_bits(lane)?, member),
        (Opcode::Shuffle, &[first, second, mask]) => {
            let sources = [members(function, first)?, members(function, second)?].concat();
            let poison = function.poison(inst.ty.lane());
            let mut lanes = members(function, mask)?;
            for lane in &mut lanes {
                *lane = *function.const_bits(*lane).and_then(|index| sources.get(index as usize)).unwrap_or(&poison);
            }
            Some(function.composite(inst.ty, &lanes))
        }
        (Opcode::Reduce, &[ref start @ .., vector]) => {
            let mut terms = start.iter().copied().chain(members(function, vector)?);
            let (first, step) = (terms.next()?, Inst::new(inst.reduction(), inst.ty));
            terms.try_fold(first, |total, term| evaluate(function, step, &[total, term]))
        }
        _ => None,
    }
}

fn insert(function: &mut Function, whole: Value, index: u64, member: Value) -> Option<Value> {
    let mut members = members(function, whole)?;
    *members.get_mut(index as usize)? = member;
    Some(function.composite(function.ty(whole), &members))
}

/// The constant with zero for whatever is undefined in it.
pub(super) fn freeze(function: &mut Function, constant: Value) -> Option<Value> {
    let ty = function.ty(constant);
    match function.opcode(constant) {
        Opcode::Undef | Opcode::Poison => Some(function.zero(ty)),
        Opcode::Composite => {
            let members = members(function, constant)?.into_iter().map(|member| freeze(function, member));
            let members: Vec<Value> = members.collect::<Option<_>>()?;
            Some(function.composite(ty, &members))
        }
        _ => Some(constant),
    }
}

/// The same bits in another type. Lane 0 holds the lowest.
pub(super) fn bitcast(function: &mut Function, constant: Value, to: Type) -> Option<Value> {
    let from = function.ty(constant);
    match function.opcode(constant) {
        _ if from == to => return Some(constant),
        Opcode::Undef => return Some(function.undef(to)),
        Opcode::Poison => return Some(function.poison(to)),
        _ => {}
    }
    let mut bits = BigInt::ZERO;
    let defined = freeze(function, constant)?;
    for lane in members(function, defined)?.into_iter().rev() {
        bits = bits << from.bits() | wide::read(function, lane, false)?;
    }
    let lanes = (0..to.lanes()).map(|lane| wide::intern(function, to.lane(), &bits >> (lane * to.bits())));
    let lanes: Vec<Value> = lanes.collect();
    Some(assemble(function, to, &lanes))
}
