//! Finds the regions in which only the first waves of each row have anything to do.

use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, Function, IntPredicate, Opcode, Value};

use super::regions::{Region, Regions};

const MAX_JUMPS: usize = 8;

/// The shared bound, if all that a region does lies behind `if (local_id < bound)`. It is computed before that branch.
/// A branch that every wave below the bound takes, the first included, becomes a jump.
pub fn take_bound(function: &mut Function<'_>, regions: &Regions<'_>, Region { head, tail }: Region) -> Option<Value> {
    let guard = idle_until_branch(function, head, tail).filter(|&block| block != tail)?;
    let (&[condition], &[taken, skipped]) = (function.operands(function.terminator(guard)), function.successors(guard))
    else {
        return None;
    };
    let (test, &[id, bound]) = (function.inst(condition), function.operands(condition)) else { return None };
    let is_bounded = test.opcode == Opcode::ICmp
        && test.int_predicate() == IntPredicate::Ult
        && Intrinsic::of(function, id) == Some(Intrinsic::LocalId)
        && function.const_bits(function.operand(id, 1)) == Some(0)
        && !regions.is_private[bound]
        && idle_until_branch(function, skipped, tail) == Some(tail);
    if is_bounded
        && function.const_bits(bound).is_some_and(|bound| bound != 0)
        && function.predecessors(skipped).len() > 1
    {
        function.set_jump(guard, taken);
    }
    is_bounded.then_some(bound)
}

/// Follows jumps as far as a branch or the tail, unless something on the way has a side effect.
fn idle_until_branch(function: &Function<'_>, mut block: Block, tail: Block) -> Option<Block> {
    for _ in 0..MAX_JUMPS {
        let end = function.terminator(block);
        if function.instructions(block).any(|value| value != end && function.has_side_effects(value)) {
            return None;
        }
        match function.successors(block) {
            &[next] if block != tail => block = next,
            _ => return Some(block),
        }
    }
    None
}
