//! How often each block ran, in a function that has a profile.

use super::branches::weights;
use crate::analysis::{Frequencies, LoopId, Loops};
use crate::lasting::PROFILE;
use crate::{Block, BlockMap, Function, Opcode};

/// The counts of a profiled run, from the function's [`PROFILE`] and the [`weights`] of its edges.
///
/// Unlike [`Frequencies`], they can be compared between functions. Code that has been inlined or copied keeps the
/// counts of its original.
pub struct Counts<'s> {
    blocks: BlockMap<'s, u64>,
    hot: u64,
}

impl<'s> Counts<'s> {
    /// `None` if the function has no profile.
    pub fn of(function: &Function<'s>, loops: Loops<'_>, frequencies: Frequencies<'_>) -> Option<Self> {
        let profile = Some(function.symbol_item(&PROFILE, function.symbol())).filter(|profile| profile.hot != 0)?;
        let mut blocks = function.block_map(0u64);
        // The flow into each block from those that have been visited.
        let mut flow = function.block_map(0u64);
        flow[Block::ENTRY] = profile.calls;
        for &block in loops.blocks(LoopId::ROOT) {
            let targets = function.successors(block);
            if let Some(weights) = weights(function, block).filter(|_| targets.len() > 1) {
                let counts = weights.iter().map(|weight| weight.saturating_sub(1));
                blocks[block] = counts.clone().fold(0, u64::saturating_add);
                targets.iter().zip(counts).for_each(|(&to, count)| flow[to] = flow[to].saturating_add(count));
                continue;
            }
            blocks[block] = flow[block];
            // What comes round a loop is not known yet.
            if loops.is_header(block) && blocks[block] != 0 {
                blocks[block] = blocks[block].max((profile.calls as f32 * frequencies.get(block)) as u64);
            }
            let is_invoke = function.opcode(function.terminator(block)) == Opcode::Invoke;
            let targets = if is_invoke { &targets[..1] } else { targets };
            let share = blocks[block].div_ceil(targets.len().max(1) as u64);
            targets.iter().for_each(|&to| flow[to] = flow[to].saturating_add(share));
        }
        Some(Self { blocks, hot: profile.hot })
    }

    /// How often a block ran.
    pub fn get(&self, block: Block) -> u64 {
        self.blocks[block]
    }

    /// Whether a block is among the program's busiest.
    pub fn is_hot(&self, block: Block) -> bool {
        self.get(block) >= self.hot
    }
}
