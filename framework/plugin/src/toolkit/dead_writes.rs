//! Removing a write that nothing reads, without having a debugger show what the memory held before.

use super::alias::{Footprint, MemoryLocation, Object};
use crate::{Function, Value};

/// How many instructions are searched for the writes that make up for a dead one.
const WINDOW: usize = 64;

/// Removes a store, a copy or a fill. A variable that it wrote is unknown until those bytes are seen to be written again.
pub fn remove_dead_write(function: &mut Function<'_>, write: Value) {
    if function.has_locations()
        && let Footprint::At(dead @ MemoryLocation { object: Object::Slot(slot), .. }) =
            Footprint::written_by(function, write)
        && let Some(next) = function.next(write)
    {
        function.bind_slot(slot, 0..u64::MAX, None, next);
        if let Some(after) = last_overwrite(function, &dead, next).and_then(|last| function.next(last)) {
            function.restore_slot(slot, after);
        }
    }
    function.remove(write);
}

/// The instruction of a block by which all the dead bytes have been written.
fn last_overwrite(function: &Function<'_>, dead: &MemoryLocation, first: Value) -> Option<Value> {
    let bounds = |it: &MemoryLocation| Some((it.offset, it.offset.checked_add_unsigned(it.size)?));
    let (mut start, mut end) = bounds(dead).filter(|_| dead.size != u64::MAX)?;
    std::iter::successors(Some(first), |&value| function.next(value)).take(WINDOW).find(|&value| {
        if let Footprint::At(written) = Footprint::written_by(function, value)
            && written.base == dead.base
            && written.size != u64::MAX
            && let Some((low, high)) = bounds(&written)
        {
            if low <= start {
                start = start.max(high);
            } else if high >= end {
                end = end.min(low);
            }
        }
        start >= end
    })
}
