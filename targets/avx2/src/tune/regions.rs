//! Drops the test for an active lane before a region that is short, and harmless without one.
//!
//! A region also counts as short if it soon comes to the guard of all the rest, as that of `a` does in `if (a && b)`.

use heddle_plugin::analysis::{Spread, Uniformity};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Block, Function, IntPredicate, Opcode, Value};

use super::{has_term, tested_mask};
use crate::widen::is_wide;

/// A region of so many operations costs less than the mispredicted branches that would skip it.
const SHORT_REGION: usize = 10;

pub fn enter_short_ones_always(function: &mut Function<'_>, uniformity: Uniformity<'_>) {
    let is_short = |&block: &Block| guards_short_region(function, uniformity, block);
    for guard in function.collect(function.blocks().filter(is_short)) {
        let region = function.successors(guard)[0];
        function.set_jump(guard, region);
        function.count("dropped guards", 1);
        // Its mask may now be empty. Its merges have that mask as an operand, and the rest may as well run in more lanes.
        if let Some(activate) = activation(function, region) {
            function.remove(activate);
        }
    }
}

fn guards_short_region(function: &Function<'_>, uniformity: Uniformity<'_>, guard: Block) -> bool {
    let Some((mask, [region, join])) = tested_mask(function, guard) else { return false };
    let is_followed_safely = match tested_mask(function, region) {
        Some((inner, [rest, inner_join])) => {
            inner_join == join
                && has_term(function, inner, |term| term == mask)
                && activation(function, rest).is_some()
                && !has_term(function, mask, |term| bounds_an_id(function, uniformity, term))
        }
        None => function.successors(region) == [join],
    };
    let weights = function.instructions(region).map(|value| weight(function, uniformity, value));
    is_followed_safely
        && function.predecessors(region) == [guard]
        && weights.sum::<Option<usize>>().is_some_and(|total| total <= SHORT_REGION)
}

fn activation(function: &Function<'_>, block: Block) -> Option<Value> {
    function.instructions(block).find(|&value| Intrinsic::of(function, value) == Some(Intrinsic::Activate))
}

/// Such a test is predictable, mostly scalar, and may skip many waves.
fn bounds_an_id(function: &Function<'_>, uniformity: Uniformity<'_>, condition: Value) -> bool {
    let (test, has_stride) =
        (function.inst(condition), |&it: &Value| uniformity.spread(it).stride().is_some_and(|by| by != 0));
    test.opcode == Opcode::ICmp
        && test.int_predicate() != IntPredicate::Ne
        && function.operands(condition).iter().any(has_stride)
}

/// About how many instructions an operation takes. `None` if it is slow, or needs an active lane.
fn weight(function: &Function<'_>, uniformity: Uniformity<'_>, value: Value) -> Option<usize> {
    let inst = function.inst(value);
    let has_wide_lanes = is_wide(inst.ty) || function.operands(value).iter().any(|&it| is_wide(function.ty(it)));
    match inst.opcode {
        Opcode::Jump | Opcode::Branch | Opcode::Freeze => Some(0),
        Opcode::Call => matches!(Intrinsic::of(function, value)?, Intrinsic::Activate | Intrinsic::Any).then_some(0),
        Opcode::FDiv | Opcode::FRem | Opcode::Sqrt | Opcode::Math => None,
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem | Opcode::IsConstant | Opcode::ObjectSize => None,
        _ if !function.is_speculatable(value) => None,
        _ if uniformity.spread(value) == Spread::UNIFORM => Some(1),
        _ => (!has_wide_lanes).then_some(1),
    }
}
