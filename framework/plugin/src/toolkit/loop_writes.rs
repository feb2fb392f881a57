//! What each loop writes.

use crate::analysis::{LoopId, Loops};
use crate::{Function, Value};

use crate::toolkit::alias::{Aliases, Footprint, MemoryLocation};

/// A loop with more writes or more blocks than this is taken to write everything, which bounds the cost of a query.
const MAX_WRITES: usize = 100;
const MAX_BLOCKS: usize = 200;

/// An instruction, which may have been removed since, and what it writes.
pub type Write = (Value, Footprint);

#[derive(Clone, Copy)]
enum Entry<'s> {
    NotAsked,
    TooMany,
    Listed(&'s [Write]),
}

/// The writes of each loop, listed when they are first asked for.
pub struct LoopWrites<'s> {
    loops: Loops<'s>,
    entries: &'s mut [Entry<'s>],
}

impl<'s> LoopWrites<'s> {
    /// One for all the loops of a function.
    pub fn new(function: &Function<'s>, loops: Loops<'s>) -> Self {
        Self { loops, entries: function.scratch().alloc_slice_fill_copy(loops.ids().len() + 1, Entry::NotAsked) }
    }

    /// The writes of a loop and of those inside it, unless they are too many.
    pub fn of(&mut self, function: &Function<'s>, id: LoopId) -> Option<&'s [Write]> {
        let entry = &mut self.entries[id.index()];
        if let Entry::NotAsked = entry {
            *entry = Entry::TooMany;
            let mut writes = function.list();
            for &block in Some(self.loops.blocks(id)).filter(|blocks| blocks.len() <= MAX_BLOCKS)? {
                for value in function.instructions(block) {
                    match Footprint::written_by(function, value) {
                        Footprint::Nothing => {}
                        _ if writes.len() == MAX_WRITES => return None,
                        footprint => writes.push((value, footprint)),
                    }
                }
            }
            *entry = Entry::Listed(writes.into_bump_slice());
        }
        if let Entry::Listed(writes) = *entry { Some(writes) } else { None }
    }
}

impl<'s> Aliases<'s> {
    /// Whether a loop with these writes may change a location whose address is the same on every trip.
    pub fn any_touches(&mut self, function: &Function<'s>, writes: &[Write], location: &MemoryLocation) -> bool {
        writes.iter().any(|(write, footprint)| {
            self.touches(function, footprint, location) && function.block_of(*write).is_some()
        })
    }
}
