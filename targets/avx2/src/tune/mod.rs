//! Takes work off the masks that `lane-masks` has made. It only affects speed.
//!
//! A block has the mask that its dominators last [activated](Intrinsic::Activate), so each step that changes an edge
//! has to see that this is still the right one.

mod latches;
mod regions;
mod variables;

use heddle_plugin::analysis::Uniformity;
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::toolkit::Cloner;
use heddle_plugin::{Block, Function, Opcode, Pass, Value};

use crate::cleanup;
use latches::Latch;

/// How far to look into a mask.
const MAX_DEPTH: u32 = 6;

pub fn pass() -> Pass {
    Pass::new("avx2-tune", run)
        .help("Drops the tests and merges of lanes that cost more than they save")
        .requires(Uniformity::NAME)
}

fn run(function: &mut Function<'_>) {
    let (uniformity, mut cloner) = (Uniformity::of(function), Cloner::new(function));
    regions::enter_short_ones_always(function, uniformity);
    for block in function.block_list() {
        if let Some(latch) = Latch::at(function, block) {
            latch.leave_at_once_if_empty(function, &mut cloner);
        }
    }
    // That removes the phis with one operand left, and lets a load be selected together with its broadcast.
    cleanup::merge_blocks(function);
    for block in function.block_list() {
        if let Some(latch) = Latch::at(function, block) {
            variables::coalesce(function, uniformity, latch);
            latch.split_off_uniform_test(function, uniformity);
        }
    }
    cleanup::remove_dead_code(function);
}

/// The mask, if a block branches on whether it has any lane; and the successors for if it has and if it has not.
fn tested_mask(function: &Function<'_>, block: Block) -> Option<(Value, [Block; 2])> {
    let (&[any], &[taken, other]) = (function.operands(function.terminator(block)), function.successors(block)) else {
        return None;
    };
    (Intrinsic::of(function, any) == Some(Intrinsic::Any)).then(|| (function.operand(any, 1), [taken, other]))
}

/// Whether a mask is a conjunction with a term that passes a test, or passes it itself.
fn has_term(function: &Function<'_>, mask: Value, test: impl Fn(Value) -> bool) -> bool {
    fn search(function: &Function<'_>, mask: Value, test: &dyn Fn(Value) -> bool, depth: u32) -> bool {
        test(mask)
            || depth != 0
                && matches!(function.opcode(mask), Opcode::And | Opcode::Freeze)
                && function.operands(mask).iter().any(|&term| search(function, term, test, depth - 1))
    }
    search(function, mask, &test, MAX_DEPTH)
}
