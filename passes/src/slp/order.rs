//! Where instructions stand in their blocks, and whether accesses may sink to the last of them.

use heddle_plugin::toolkit::alias::{Aliases, Footprint, MemoryLocation};
use heddle_plugin::{Effects, Function, Opcode, Value, ValueMap};

use crate::analysis::sum::Sum;

/// The furthest that an access sinks.
const MAX_DISTANCE: u32 = 256;

pub struct Order<'s> {
    /// 0 until the block is asked about. A new instruction shares the position of the one that it was put before.
    positions: ValueMap<'s, u32>,
    aliases: Aliases<'s>,
}

impl<'s> Order<'s> {
    pub fn new(function: &Function<'s>) -> Self {
        Self { positions: ValueMap::new(function.scratch(), 0, 0), aliases: Aliases::new(function) }
    }

    pub fn position(&mut self, function: &Function<'s>, value: Value) -> u32 {
        if self.positions[value] != 0 {
            return self.positions[value];
        }
        let block = function.block_of(value).expect("an instruction stands in a block");
        if self.positions[function.terminator(block)] == 0 {
            for (value, position) in function.instructions(block).zip(1..) {
                self.positions[value] = position;
            }
        } else {
            let onward = || std::iter::successors(Some(value), |&value| function.next(value));
            let position = onward().map(|value| self.positions[value]).find(|&position| position != 0);
            self.positions[value] = position.expect("the terminator has a position");
        }
        self.positions[value]
    }

    /// Whether loads, or stores, of one block may all be done where the last of them is. `gone` will have sunk further.
    pub fn can_sink(&mut self, function: &Function<'s>, accesses: &[Value], last: Value, gone: &[Value]) -> bool {
        let first = accesses.iter().copied().min_by_key(|&access| self.position(function, access)).unwrap_or(last);
        if self.position(function, last) - self.position(function, first) > MAX_DISTANCE {
            return false;
        }
        let are_stores = function.opcode(first) == Opcode::Store;
        let mut sinking = function.list::<(Sum, MemoryLocation)>();
        for value in std::iter::successors(Some(first), |&value| function.next(value)).take_while(|&it| it != last) {
            let effects = function.effects(value);
            if accesses.contains(&value) {
                sinking.push((Sum::of_access(function, value), MemoryLocation::of_access(function, value)));
                continue;
            }
            if are_stores && effects.contains(Effects::DIVERGES) {
                return false;
            }
            let may_conflict = effects.contains(Effects::WRITES) || are_stores && effects.contains(Effects::READS);
            if may_conflict && !gone.contains(&value) && self.is_in_the_way(function, value, &sinking, are_stores) {
                return false;
            }
        }
        true
    }

    fn is_in_the_way(
        &mut self,
        function: &Function<'s>,
        other: Value,
        sinking: &[(Sum, MemoryLocation)],
        are_stores: bool,
    ) -> bool {
        let is_plain =
            matches!(function.opcode(other), Opcode::Load | Opcode::Store) && function.inst(other).is_plain_access();
        let place =
            is_plain.then(|| (Sum::of_access(function, other), MemoryLocation::of_access(function, other).size));
        let written = Footprint::written_by(function, other);
        let read = if are_stores { Footprint::read_by(function, other) } else { Footprint::Nothing };
        sinking.iter().any(|(sum, location)| match place.and_then(|(its, size)| Some((its.past(sum)?, size))) {
            Some((gap, size)) => (gap as u64) < location.size || (gap.wrapping_neg() as u64) < size,
            None => {
                self.aliases.touches(function, &written, &location.untyped())
                    || self.aliases.touches(function, &read, location)
            }
        })
    }
}
