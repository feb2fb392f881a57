//! Addresses of symbols: offsets, comparisons, and loads from constants.

use crate::{Attributes, Function, Inst, Linkage, Opcode, Symbol, SymbolFlags, SymbolKind, Type, Value};

/// Larger offsets stay instructions, so that they cannot overflow a 32-bit relocation.
const MAX_OFFSET: u64 = 1 << 24;

fn symbolic(function: &Function, value: Value) -> Option<(Symbol, i32)> {
    let inst = function.inst(value);
    (inst.opcode == Opcode::Address).then(|| inst.address())
}

/// A scalar operation on constants that are not all numbers.
pub(super) fn arithmetic(function: &mut Function, inst: Inst, operands: &[Value]) -> Option<Value> {
    match (inst.opcode, operands) {
        (Opcode::PtrAdd, &[base, index]) => {
            let (symbol, offset) = symbolic(function, base)?;
            let offset = function.const_signed(index)?.wrapping_mul(inst.imm as i64).wrapping_add(offset.into());
            (offset.unsigned_abs() < MAX_OFFSET).then(|| function.address(symbol, offset as i32))
        }
        (Opcode::ICmp, &[left, right]) => {
            let truth = compare(function, inst, left, right)?;
            Some(function.bool(truth))
        }
        _ => None,
    }
}

fn compare(function: &Function, inst: Inst, left: Value, right: Value) -> Option<bool> {
    let predicate = inst.int_predicate();
    let is_null = |value| function.const_bits(value) == Some(0);
    let order = match (symbolic(function, left), symbolic(function, right)) {
        _ if left == right => 0.cmp(&0),
        _ if predicate.is_signed() => return None,
        _ if is_null(right) && is_never_null(function, left) => 1.cmp(&0),
        _ if is_null(left) && is_never_null(function, right) => 0.cmp(&1),
        (Some((first, at)), Some((second, other_at))) if first == second => {
            let ordered = is_inside(function, first, at, 1) && is_inside(function, first, other_at, 1);
            (predicate.is_equality() || ordered).then(|| at.cmp(&other_at))?
        }
        (Some(first), Some(second)) if predicate.is_equality() => {
            (is_unique(function, first) && is_unique(function, second)).then(|| 0.cmp(&1))?
        }
        _ => return None,
    };
    Some(predicate.holds_for(order))
}

/// Whether an offset lies within a symbol, or less than `slack` bytes past its end.
fn is_inside(function: &Function, symbol: Symbol, offset: i32, slack: u64) -> bool {
    let info = function.symbol_info(symbol);
    let size = if info.kind == SymbolKind::Function { 1 } else { info.size };
    u64::try_from(offset).is_ok_and(|offset| offset < size.saturating_add(slack))
}

/// Whether no address inside another symbol can be the same.
fn is_unique(function: &Function, (symbol, offset): (Symbol, i32)) -> bool {
    let info = function.symbol_info(symbol);
    matches!(info.kind, SymbolKind::Function | SymbolKind::Variable)
        && !info.is_interposable()
        && !info.flags.contains(SymbolFlags::UNNAMED_ADDRESS)
        && is_inside(function, symbol, offset, 0)
}

/// Whether a pointer is the address of a block, of a stack slot, or within a symbol that is sure to exist; or is
/// promised not to be null.
pub fn is_never_null(function: &Function, pointer: Value) -> bool {
    let inst = function.inst(pointer);
    let points_at_something = match inst.opcode {
        Opcode::BlockAddress | Opcode::Alloca => true,
        Opcode::Address => {
            let (symbol, offset) = inst.address();
            function.symbol_info(symbol).linkage != Linkage::ExternalWeak && is_inside(function, symbol, offset, 1)
        }
        _ => return inst.ty == Type::PTR && function.is_promised_non_null(pointer),
    };
    points_at_something
        && inst.ty == Type::PTR
        && !function.signature().attributes().contains(Attributes::NULL_IS_VALID)
}

/// What a plain load gives, if it reads a constant variable.
pub(super) fn load(function: &mut Function, inst: Inst, address: Value) -> Option<Value> {
    let (symbol, offset) = symbolic(function, address).filter(|_| inst.is_plain_access())?;
    let offset = u64::try_from(offset).ok()?;
    if inst.ty.is_scalar() {
        return function.load_constant(symbol, offset, inst.ty);
    }
    let lane = Some(inst.ty.lane()).filter(|lane| inst.ty.is_vector() && lane.bits().is_multiple_of(8))?;
    let offsets = (0..inst.ty.member_count()).map(|index| offset + index * lane.store_size());
    let lanes: Vec<Value> = offsets.map(|at| function.load_constant(symbol, at, lane)).collect::<Option<_>>()?;
    Some(function.composite(inst.ty, &lanes))
}
