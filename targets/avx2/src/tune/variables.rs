//! A variable that is read after a divergent loop has two phis: its own, and one that *keeps* each lane's last value.
//!
//! If every lane that stays has just merged the variable's next value, and both start alike, the two agree in all active
//! lanes. Then merging the variable itself changes nothing, and a counter can be kept by counting in the mask's lanes.

use heddle_plugin::analysis::{Spread, Uniformity};
use heddle_plugin::toolkit::fold::is_undefined;
use heddle_plugin::{Function, Opcode, Value};

use super::has_term;
use super::latches::Latch;

pub fn coalesce(function: &mut Function<'_>, uniformity: Uniformity<'_>, latch: Latch) {
    let entry = 1 - latch.back;
    for kept in function.collect(function.phis(latch.header)) {
        let last_merge = function.operand(kept, latch.back);
        let (Opcode::Select, &[mask, next, _]) = (function.opcode(last_merge), function.operands(last_merge)) else {
            continue;
        };
        let Some(variable) = function.phis(latch.header).find(|&phi| function.operand(phi, latch.back) == next) else {
            continue;
        };
        if !is_undefined(function, function.operand(kept, entry)) || !is_within(function, latch.staying, mask) {
            continue;
        }
        function.set_operand(kept, entry, function.operand(variable, entry));
        let is_idle = |&merge: &Value| {
            function.opcode(merge) == Opcode::Select
                && function.operands(merge)[1..] == [variable, kept]
                && is_within(function, function.operand(merge, 0), latch.active)
        };
        for merge in function.collect(function.users(kept).filter(is_idle)) {
            function.replace(merge, kept);
        }
        // That spares a broadcast and a blend.
        if uniformity.spread(variable) == Spread::UNIFORM
            && function.opcode(last_merge) == Opcode::Select
            && function.operand(last_merge, 2) == kept
            && is_within(function, mask, latch.active)
            && let Some(step) = step_from(function, variable, next)
        {
            count_in_lanes(function, last_merge, step);
        }
    }
}

fn is_within(function: &Function<'_>, mask: Value, wider: Value) -> bool {
    has_term(function, mask, |term| term == wider)
}

fn step_from(function: &Function<'_>, counter: Value, next: Value) -> Option<i64> {
    match (function.opcode(next), function.operands(next)) {
        (Opcode::Add, &[from, step]) if from == counter => function.const_signed(step),
        _ => None,
    }
}

/// Makes a merge add a step to what it keeps. A mask's lanes are -1, so to count up by one is to subtract it.
fn count_in_lanes(function: &mut Function<'_>, merge: Value, step: i64) {
    let ([mask, _, kept], ty) = (function.operand_array(merge), function.ty(merge));
    let (negated, zero) = (function.int(ty, step.wrapping_neg()), function.zero(ty));
    let mut builder = function.before(merge);
    let change = builder.select(mask, negated, zero);
    let counted = builder.binary(Opcode::Sub, kept, change);
    function.replace(merge, counted);
    function.count("counters in lanes", 1);
}
