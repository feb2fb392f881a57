//! The one change to the order of instructions that pays for its time.
//!
//! In `*p++ = x` the step comes before the last use of the old pointer. The two are then alive together, so they cannot
//! share a register, and the loop pays for a copy on each trip. With the step just after that use, they can.

use heddle_plugin::{Function, Opcode, Value};

/// How many instructions a step may move down.
const MAX_DISTANCE: usize = 12;

pub fn sink_steps(function: &mut Function<'_>) {
    for step in (0..function.value_limit()).map(Value::new) {
        if matches!(function.opcode(step), Opcode::Add | Opcode::PtrAdd)
            && let [old, stride] = function.operand_array(step)
            && function.opcode(stride) == Opcode::Const
            && !function.is_constant(old)
            && function.use_count(old) > 1
            && function.users(step).take(4).any(|user| function.opcode(user) == Opcode::Phi)
            && let Some(place) = after_last_use(function, step, old)
        {
            function.move_before(step, place);
        }
    }
}

/// The instruction that follows the last use of `old` between `step` and its own first use.
fn after_last_use(function: &Function<'_>, step: Value, old: Value) -> Option<Value> {
    // An address is computed where it is used.
    let reads_old = |&operand: &Value| {
        operand == old || function.opcode(operand) == Opcode::PtrAdd && function.operands(operand).contains(&old)
    };
    let (mut at, mut place) = (function.next(step)?, None);
    for _ in 0..MAX_DISTANCE {
        let Some(next) = function.next(at) else { break };
        if function.opcode(at) == Opcode::Call || function.operands(at).contains(&step) {
            break;
        }
        if function.operands(at).iter().any(reads_old) && function.opcode(at) != Opcode::ICmp {
            place = Some(next);
        }
        at = next;
    }
    place
}
