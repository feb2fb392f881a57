//! What each loop writes.

use heddle_plugin::analysis::{LoopId, Loops};
use heddle_plugin::{Function, List, Value};

use crate::alias::{Aliases, Footprint, Location};

/// A loop with more writes than this is taken to write everything, which bounds the cost of a query.
const MAX_CONSULTED: usize = 100;

/// The writes of all loops. They are in the order of [`Loops::BLOCKS`], so each loop has one run of them.
pub struct LoopWrites<'s> {
    loops: Loops<'s>,
    writes: List<'s, (Value, Footprint)>,
    /// Where each block's writes start, by the block's position.
    starts: List<'s, u32>,
}

impl<'s> LoopWrites<'s> {
    pub fn new(function: &Function<'s>, loops: Loops<'s>) -> Self {
        let (mut writes, mut starts) = (function.list(), function.list());
        for &block in loops.blocks(LoopId::ROOT) {
            starts.push(writes.len() as u32);
            if loops.depth(block) > 0 {
                let all = function.instructions(block).map(|value| (value, Footprint::written_by(function, value)));
                writes.extend(all.filter(|(_, footprint)| !footprint.is_nothing()));
            }
        }
        starts.push(writes.len() as u32);
        Self { loops, writes, starts }
    }

    /// The writes of a loop and of those inside it, unless they are too many. Some may have been removed since.
    pub fn of(&self, id: LoopId) -> Option<&[(Value, Footprint)]> {
        let found = self.loops.get(id);
        let start = |position: u32| self.starts[position as usize] as usize;
        let run = &self.writes[start(found.first_block)..start(found.first_block + found.block_count)];
        (run.len() <= MAX_CONSULTED).then_some(run)
    }

    /// Whether the loop may write a location whose address is the same on every trip.
    pub fn touch(&self, function: &Function<'s>, aliases: &mut Aliases<'s>, id: LoopId, location: &Location) -> bool {
        self.of(id).is_none_or(|run| {
            run.iter().any(|(write, footprint)| {
                function.block_of(*write).is_some() && aliases.touches(function, footprint, location)
            })
        })
    }
}
