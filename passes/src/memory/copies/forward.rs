//! Sends what reads a copy in a slot to the source of that copy, in the hope that the slot is then not needed.

use heddle_plugin::toolkit::alias::{Aliases, Footprint, MemoryLocation, Object, is_restricted, param_flags};
use heddle_plugin::{AliasTag, Flags, Function, Inst, Opcode, ParamFlags, Value};

use super::lookback::{Unchanged, above};

/// So many bytes move through registers as quickly whether their two places overlap or not.
pub const MAX_MOVE: u64 = 32;

/// Returns how many readers it has changed.
pub fn forward(function: &mut Function<'_>, copies: &[Value], calls: &[Value]) -> usize {
    let mut forwarder = Forwarder { aliases: Aliases::new(function), function };
    let mut count = copies.iter().filter(|&&copy| forwarder.forward_to_copy(copy).is_some()).count();
    for &call in calls {
        let operands = 1..forwarder.function.operands(call).len();
        count += operands.filter(|&operand| forwarder.forward_to_argument(call, operand).is_some()).count();
    }
    count
}

struct Forwarder<'f, 's> {
    function: &'f mut Function<'s>,
    aliases: Aliases<'s>,
}

impl Forwarder<'_, '_> {
    /// The last instruction before `reader` that may write the location.
    fn last_write(&mut self, reader: Value, location: &MemoryLocation) -> Option<Value> {
        let function = &*self.function;
        above(function, reader)
            .find(|&value| self.aliases.touches(function, &Footprint::written_by(function, value), location))
    }

    /// Where a location starts in what a copy or a fill sets, if that holds all of it.
    fn offset_in(&self, write: Value, location: &MemoryLocation) -> Option<u64> {
        let inst = self.function.inst(write);
        let is_bulk =
            matches!(inst.opcode, Opcode::MemCpy | Opcode::MemMove | Opcode::MemSet) && inst.is_plain_access();
        is_bulk.then(|| MemoryLocation::of_range(self.function, write, 0))?.offset_of(location)
    }

    /// The source of a copy, unless it may change before `reader`.
    fn unchanged_source(&mut self, copy: Value, reader: Value) -> Option<(MemoryLocation, Unchanged)> {
        let source = MemoryLocation::of_range(self.function, copy, 1);
        let may_have_changed_it = self.function.opcode(copy) == Opcode::MemMove
            && self.aliases.may_overlap(self.function, &source, &MemoryLocation::of_range(self.function, copy, 0));
        if may_have_changed_it || is_restricted(self.function, source.address) {
            return None;
        }
        Some((source, Unchanged::between(self.function, &mut self.aliases, [copy, reader], &source)?))
    }

    fn forward_to_copy(&mut self, copy: Value) -> Option<()> {
        self.function.block_of(copy)?;
        let (inst, read) = (self.function.inst(copy), MemoryLocation::of_range(self.function, copy, 1));
        let Object::Slot(slot) = read.object else { return None };
        let write = self.last_write(copy, &read)?;
        let (earlier, [target, _, length]) = (self.function.inst(write), self.function.operand_array(copy));
        if earlier.opcode == Opcode::LifetimeStart && self.function.operand(write, 0) == slot {
            self.function.remove(copy);
            return Some(());
        }
        let offset = self.offset_in(write, &read)?;
        if earlier.opcode == Opcode::MemSet {
            let fill = Inst { opcode: Opcode::MemSet, ..inst };
            self.function.rewrite(copy, fill, &[target, self.function.operand(write, 1), length]);
            return Some(());
        }
        let (source, unchanged) = self.unchanged_source(write, copy)?;
        let written = MemoryLocation::of_range(self.function, copy, 0);
        if source.offset_of(&written) == Some(offset) {
            self.function.remove(copy);
            return Some(());
        }
        let may_overlap = self.aliases.may_overlap(self.function, &source, &written);
        if may_overlap && (read.size > MAX_MOVE || inst.flags.contains(Flags::NO_CALL)) {
            return None;
        }
        unchanged.keep_until(self.function, copy);
        let access = inst.access().at_offset(earlier.access().align() | offset);
        let opcode = if may_overlap { Opcode::MemMove } else { inst.opcode };
        let address = self.function.before(copy).offset(source.address, offset as i64);
        self.function.rewrite(copy, Inst { opcode, ..inst.with_access(access) }, &[target, address, length]);
        Some(())
    }

    fn forward_to_argument(&mut self, call: Value, operand: usize) -> Option<()> {
        let function = &*self.function;
        let slot = Some(function.operand(call, operand)).filter(|&slot| function.is_static_slot(slot))?;
        let (flags, (size, align)) = (param_flags(function, call, operand), function.inst(slot).slot());
        let is_copied = flags.contains(ParamFlags::BY_VALUE);
        if !is_copied && !flags.contains(ParamFlags::READ_ONLY | ParamFlags::NO_CAPTURE) {
            return None;
        }
        let read = MemoryLocation::new(function, slot, size, AliasTag::NONE);
        let copy = self.last_write(call, &read).filter(|&write| self.function.opcode(write) != Opcode::MemSet)?;
        if self.offset_in(copy, &read)? != 0 || self.function.inst(copy).access().align() < align {
            return None;
        }
        let (source, unchanged) = self.unchanged_source(copy, call)?;
        let written = Footprint::written_by(self.function, call);
        if !is_copied && [source, read].iter().any(|location| self.aliases.touches(self.function, &written, location)) {
            return None;
        }
        unchanged.keep_until(self.function, call);
        self.function.set_operand(call, operand, source.address);
        // The source may have been private, and is now lent.
        self.aliases.forget(source.object);
        Some(())
    }
}
