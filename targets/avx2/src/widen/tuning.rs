//! Choices that only affect speed.

use heddle_plugin::analysis::{LoopId, Loops, Spread, Uniformity};
use heddle_plugin::kernel::Intrinsic;
use heddle_plugin::{Function, Opcode, Type, Value};

/// A region of so many operations costs less than the mispredicted branches that would skip it.
const SHORT_REGION: usize = 10;
/// How many registers eight lanes may hold throughout a loop, for twice as many lanes to gain by it.
const MOST_HELD: usize = 10;

/// Whether eight lanes take two registers.
fn is_wide(ty: Type) -> bool {
    ty.bits() == 64
}

/// Sixteen lanes keep two chains of dependent operations in flight, which pays unless the registers run out.
pub fn choose_lanes(function: &Function<'_>) -> u32 {
    let (loops, uniformity) = (Loops::of(function), Uniformity::of(function));
    let held_throughout = |id: LoopId| {
        let instructions = loops.blocks(id).iter().flat_map(|&block| function.instructions(block));
        let is_invariant = |&value: &Value| function.block_of(value).is_some_and(|home| !loops.contains(id, home));
        let reading = instructions.filter(|&value| function.opcode(value) != Opcode::Phi);
        let invariants = reading.flat_map(|value| function.operands(value)).copied().filter(is_invariant);
        let mut held = function.collect(invariants.chain(function.phis(loops.get(id).header)));
        held.retain(|&value| uniformity.spread(value) != Spread::UNIFORM);
        held.sort_unstable();
        held.dedup();
        held.iter().map(|&value| 1 + usize::from(is_wide(function.ty(value)))).sum::<usize>()
    };
    let innermost = loops.ids().filter(|&id| loops.get(id).size == 1);
    if innermost.map(held_throughout).any(|registers| registers > MOST_HELD) { 8 } else { 16 }
}

/// Drops the test for an active lane before each region that is short, and harmless without one.
pub fn enter_short_regions_always(function: &mut Function<'_>, uniformity: Uniformity<'_>) {
    for block in function.collect(function.blocks()) {
        let (&[region, join], &[condition]) =
            (function.successors(block), function.operands(function.terminator(block)))
        else {
            continue;
        };
        let is_guard =
            Intrinsic::of(function, condition) == Some(Intrinsic::Any) && function.successors(region) == [join];
        let weights = function.instructions(region).map(|value| weight(function, uniformity, value));
        if is_guard && weights.sum::<Option<usize>>().is_some_and(|total| total <= SHORT_REGION) {
            function.set_jump(block, region);
        }
    }
}

/// About how many instructions an operation takes. `None` if it is slow, or needs an active lane.
fn weight(function: &Function<'_>, uniformity: Uniformity<'_>, value: Value) -> Option<usize> {
    let inst = function.inst(value);
    let has_wide_lanes = is_wide(inst.ty) || function.operands(value).iter().any(|&it| is_wide(function.ty(it)));
    match inst.opcode {
        Opcode::Jump | Opcode::Freeze => Some(0),
        Opcode::Call => (Intrinsic::of(function, value) == Some(Intrinsic::Activate)).then_some(0),
        Opcode::FDiv | Opcode::Sqrt | Opcode::Math | Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => None,
        Opcode::IsConstant | Opcode::ObjectSize => None,
        _ if !function.is_speculatable(value) => None,
        _ if uniformity.spread(value) == Spread::UNIFORM => Some(1),
        _ => (!has_wide_lanes).then_some(1),
    }
}
