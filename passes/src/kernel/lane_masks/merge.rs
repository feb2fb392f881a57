//! The merge: active lanes take a new value, and the others keep the old.

use heddle_plugin::{Block, Builder, Function, Opcode, Type, Value};

use super::exec::Exec;
use heddle_plugin::toolkit::fold::is_undefined;

/// How far to look for proof that a merge would change nothing.
const MAX_DEPTH: u32 = 4;

/// Builds `(old & ~exec) | (new & exec)` for the lanes that are active in `block`, in as few operations as may be.
pub fn merge(builder: &mut Builder<'_, '_>, exec: &Exec<'_>, block: Block, old: Value, new: Value) -> Value {
    let active = exec.of(block);
    if differs_only_in(builder, exec, active, old, new, MAX_DEPTH) {
        return new;
    }
    if builder.opcode(new) == Opcode::Select && builder.operand(new, 2) == old && builder.ty(new) != Type::I1 {
        let [condition, chosen, _] = builder.operand_array(new);
        let changed = restrict(builder, condition, active);
        return builder.select(changed, chosen, old);
    }
    if builder.ty(new) != Type::I1 {
        return if is_undefined(builder, old) { new } else { builder.select(active, new, old) };
    }
    match (truth(builder, old), truth(builder, new)) {
        (Some(old), Some(new)) if old == new => builder.bool(old),
        (Some(false), Some(_)) => active,
        (Some(false), None) => restrict(builder, new, active),
        (Some(true), Some(_)) => not(builder, active),
        (Some(true), None) => {
            let (new, inactive) = (builder.unary(Opcode::Freeze, new), not(builder, active));
            builder.binary(Opcode::Or, new, inactive)
        }
        (None, Some(true)) => builder.binary(Opcode::Or, old, active),
        (None, Some(false)) => clear(builder, old, active),
        (None, None) => {
            let (kept, taken) = (clear(builder, old, active), restrict(builder, new, active));
            builder.binary(Opcode::Or, kept, taken)
        }
    }
}

/// `mask & active`. A lane that is not active may have computed poison.
pub fn restrict(builder: &mut Builder<'_, '_>, mask: Value, active: Value) -> Value {
    let mask = builder.unary(Opcode::Freeze, mask);
    builder.binary(Opcode::And, mask, active)
}

pub fn not(builder: &mut Builder<'_, '_>, mask: Value) -> Value {
    builder.binary_int(Opcode::Xor, mask, 1)
}

fn clear(builder: &mut Builder<'_, '_>, mask: Value, active: Value) -> Value {
    let inactive = not(builder, active);
    builder.binary(Opcode::And, mask, inactive)
}

/// What a constant mask holds in every lane. An undefined one counts as zero.
fn truth(function: &Function<'_>, mut mask: Value) -> Option<bool> {
    while function.opcode(mask) == Opcode::Freeze && function.is_constant(function.operand(mask, 0)) {
        mask = function.operand(mask, 0);
    }
    function.is_constant(mask).then(|| function.const_bits(mask) == Some(1))
}

/// Whether `new` already holds `old` in the lanes that are not `active`, since it came of merges further in.
fn differs_only_in(
    function: &Function<'_>,
    exec: &Exec<'_>,
    active: Value,
    old: Value,
    new: Value,
    depth: u32,
) -> bool {
    let holds = |&inner: &Value| differs_only_in(function, exec, active, old, inner, depth - 1);
    match (function.opcode(new), function.operands(new)) {
        _ if new == old => true,
        _ if depth == 0 => false,
        (Opcode::Select, [mask, _, kept]) => exec.is_within(function, *mask, active) && holds(kept),
        (Opcode::Or, [kept, mask]) if function.ty(new) == Type::I1 => {
            exec.is_within(function, *mask, active) && holds(kept)
        }
        (Opcode::Phi, operands) => !exec.is_carried(function, new) && operands.iter().all(holds),
        _ => false,
    }
}
