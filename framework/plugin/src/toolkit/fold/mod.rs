//! Constant folding: what an operation gives, found without adding an instruction.
//!
//! Poison flags are ignored, so an overflowing `add nsw` wraps, and `undef` and `poison` count as zero. Both only make
//! a program more defined. Poison must not spread, because a copy of a struct may become one integer that holds a
//! poison member beside others. A division that would trap is left for the program to run.

mod address;
pub mod float;
pub mod int;
mod members;
mod wide;

pub use address::is_never_null;

pub use int::Int;
use smallvec::SmallVec;

use crate::{Function, Inst, Opcode, Type, Value};

/// The constant, or the one of its operands, that an operation is sure to give.
#[inline]
pub fn value(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    constant(function, inst, operands).or_else(|| identity(function, inst, operands))
}

/// The index of the successor that a `Branch` or `Switch` takes when its first operand is this value.
#[inline]
pub fn successor_taken(function: &Function, terminator: Value, selector: Value) -> Option<usize> {
    match (function.opcode(terminator), function.opcode(selector)) {
        (Opcode::Branch, Opcode::Const) => Some(usize::from(function.const_bits(selector) == Some(0))),
        (Opcode::Switch, Opcode::Const | Opcode::WideConst) => {
            Some(function.operands(terminator)[1..].iter().position(|&case| case == selector).map_or(0, |at| at + 1))
        }
        _ => None,
    }
}

/// Whether an operation computes each lane of its result from that lane of its operands, and from nothing else.
#[inline]
pub fn is_lane_wise(opcode: Opcode) -> bool {
    use Opcode as O;
    opcode.is_int_binary()
        || opcode.is_float_binary()
        || opcode.is_cast() && opcode != O::Bitcast
        || matches!(opcode, O::Select | O::PtrAdd | O::ICmp | O::FCmp | O::SCmp | O::UCmp)
        || matches!(opcode, O::FunnelShl | O::FunnelShr | O::Abs | O::Ctlz | O::Cttz | O::Ctpop)
        || matches!(opcode, O::ByteSwap | O::BitReverse | O::FNeg | O::FAbs | O::Sqrt | O::Fma | O::FMulAdd)
        || matches!(opcode, O::Math | O::IsFpClass)
}

/// The result of an operation whose operands are all constants.
#[inline]
pub fn constant(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    let all_constant = !operands.is_empty() && operands.iter().all(|&operand| function.is_constant(operand));
    if all_constant { evaluate(function, inst, operands) } else { None }
}

fn evaluate(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    use Opcode as O;
    match inst.opcode {
        O::Load => address::load(function, inst, operands[0]),
        O::Expect => Some(operands[0]),
        O::Freeze => members::freeze(function, operands[0]),
        O::IsConstant => is_number(function, operands[0]).then(|| function.bool(true)),
        O::Bitcast => members::bitcast(function, operands[0], inst.ty),
        O::ExtractValue | O::InsertValue | O::ExtractElement | O::InsertElement | O::Shuffle | O::Reduce => {
            members::rearrange(function, inst, operands)
        }
        O::Select if !function.ty(operands[0]).is_vector() => {
            Some(operands[if function.const_bits(operands[0]) == Some(1) { 1 } else { 2 }])
        }
        opcode if opcode.is_overflowing() => overflowing(function, inst, operands),
        opcode if !is_lane_wise(opcode) || inst.ty.is_aggregate() => None,
        _ if inst.ty.is_vector() => members::lane_by_lane(function, inst, operands),
        _ => scalar(function, inst, operands),
    }
}

/// Whether a value is `undef` or `poison`.
#[inline]
pub fn is_undefined(function: &Function<'_>, value: Value) -> bool {
    matches!(function.opcode(value), Opcode::Undef | Opcode::Poison)
}

fn is_number(function: &Function, constant: Value) -> bool {
    matches!(function.opcode(constant), Opcode::Const | Opcode::WideConst | Opcode::Zero)
}

/// Whether this is one of the four divisions, which trap on some operands.
pub fn is_division(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem)
}

fn scalar(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    let mut defined = SmallVec::<[Value; 3]>::new();
    for &operand in operands {
        defined.push(if is_undefined(function, operand) { function.zero(function.ty(operand)) } else { operand });
    }
    let types = || defined.iter().map(|&operand| function.ty(operand)).chain([inst.ty]);
    if !defined.iter().all(|&operand| is_number(function, operand)) {
        return address::arithmetic(function, inst, &defined);
    }
    if inst.opcode == Opcode::AddrSpaceCast {
        return None;
    }
    if types().any(Type::is_float) {
        return float::fold(function, inst, &defined);
    }
    let result = if types().all(|ty| ty.bits() <= 64) {
        let numbers: SmallVec<[Int; 3]> = defined.iter().filter_map(|&operand| Int::of(function, operand)).collect();
        int::evaluate(inst, &numbers).map(|result| result.intern(function))
    } else {
        wide::fold(function, inst, &defined)
    };
    result.or_else(|| (!is_division(inst.opcode)).then(|| function.poison(inst.ty)))
}

/// The plain operation behind one that reports overflow, and whether it is signed.
pub fn without_overflow(opcode: Opcode) -> (Opcode, bool) {
    match opcode {
        Opcode::SAddOverflow => (Opcode::Add, true),
        Opcode::UAddOverflow => (Opcode::Add, false),
        Opcode::SSubOverflow => (Opcode::Sub, true),
        Opcode::USubOverflow => (Opcode::Sub, false),
        _ => (Opcode::Mul, opcode == Opcode::SMulOverflow),
    }
}

fn overflowing(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    let (opcode, signed) = without_overflow(inst.opcode);
    let (result, overflowed) = wide::checked(function, opcode, signed, operands[0], operands[1])?;
    let members = [result, function.bool(overflowed)];
    Some(function.composite(inst.ty, &members))
}

/// The integer in every lane of a constant of any width, if it is small enough to be told by one signed word.
#[inline]
fn small_splat(function: &Function, value: Value) -> Option<i64> {
    match function.opcode(value) {
        Opcode::Const => function.const_signed(value),
        Opcode::Zero => Some(0),
        Opcode::WideConst => wide::small(function, value),
        Opcode::Composite => {
            let lanes = function.operands(value);
            function.const_signed(lanes[0]).filter(|_| lanes.iter().all(|&lane| lane == lanes[0]))
        }
        _ => None,
    }
}

/// The operand that an operation of any type passes through unchanged, as in `x + 0`, `x & 0` or `c ? x : x`.
#[inline]
pub fn identity(function: &Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    use Opcode as O;
    let on_right = |left: Value, right: Value| match (inst.opcode, small_splat(function, right)?) {
        (O::Add | O::Sub | O::Or | O::Xor | O::Shl | O::LShr | O::AShr | O::UMax, 0)
        | (O::Mul | O::UDiv | O::SDiv, 1)
        | (O::And | O::UMin, -1) => Some(left),
        (O::PtrAdd, 0) => (function.ty(left) == inst.ty).then_some(left),
        (O::Mul | O::And | O::UMin, 0) | (O::Or | O::UMax, -1) => Some(right),
        _ => None,
    };
    match (inst.opcode, operands) {
        (O::Select, &[_, yes, no]) if yes == no => Some(yes),
        (O::Select, &[condition, yes, no]) => small_splat(function, condition).map(|it| if it != 0 { yes } else { no }),
        (O::And | O::Or | O::SMin | O::SMax | O::UMin | O::UMax, &[left, right]) if left == right => Some(left),
        (O::Bitcast, &[operand]) => (function.ty(operand) == inst.ty).then_some(operand),
        (opcode, &[left, right]) if opcode.is_int_binary() || opcode == O::PtrAdd => {
            on_right(left, right).or_else(|| opcode.is_commutative().then(|| on_right(right, left)).flatten())
        }
        _ => None,
    }
}
