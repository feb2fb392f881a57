//! Chooses how many lanes a wave has.

use heddle_plugin::analysis::{LoopId, Loops, Spread, Uniformity};
use heddle_plugin::toolkit::loop_form::blocks_on_every_trip;
use heddle_plugin::{Function, Opcode, Type, Value};

/// How many registers eight lanes may hold throughout a loop, for twice as many lanes to gain by it.
const MOST_HELD: usize = 10;

/// Whether eight lanes take two registers.
pub fn is_wide(ty: Type) -> bool {
    ty.bits() == 64
}

/// Sixteen lanes keep two chains of dependent operations in flight, which pays unless the registers run out. What
/// only a guarded region reads can stay in memory.
pub fn choose_lanes(function: &Function<'_>) -> u32 {
    let (loops, uniformity) = (Loops::of(function), Uniformity::of(function));
    let held_throughout = |id: LoopId| {
        let is_phi = |value: Value| function.opcode(value) == Opcode::Phi;
        let is_held = |&value: &Value| {
            let home = function.block_of(value);
            home.is_some_and(|home| !loops.contains(id, home) || home == loops.get(id).header && is_phi(value))
        };
        let blocks = blocks_on_every_trip(function, loops, id);
        let readers = blocks.iter().flat_map(|&block| function.instructions(block)).filter(|&value| !is_phi(value));
        let mut held = function.collect(readers.flat_map(|value| function.operands(value)).copied().filter(is_held));
        held.retain(|&value| uniformity.spread(value) != Spread::UNIFORM);
        held.sort_unstable();
        held.dedup();
        held.iter().map(|&value| 1 + usize::from(is_wide(function.ty(value)))).sum::<usize>()
    };
    let innermost = loops.ids().filter(|&id| loops.get(id).size == 1);
    if innermost.map(held_throughout).any(|registers| registers > MOST_HELD) { 8 } else { 16 }
}
