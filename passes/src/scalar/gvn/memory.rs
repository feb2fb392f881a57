//! Forwards stored and loaded values to later loads, and removes stores that nothing can see.
//!
//! Each block keeps a log of its accesses. A load searches the logs backwards, through predecessors, until every path
//! has met an access that holds its value, or one path meets a write that may have changed it. Only a search that
//! succeeds goes on to build phis. A loop that does not write the location is stepped over, so the search never
//! follows a back edge, and a budget bounds both its time and its depth. At a copy, it goes on with the copy's source.
//! If just one way into the load's block lacks the value, the load moves there.

use heddle_plugin::analysis::{Dominators, Loops};
use heddle_plugin::toolkit::alias::{Aliases, Footprint, MemoryLocation, Object, Reach, is_restricted};
use heddle_plugin::toolkit::remove_dead_write;
use heddle_plugin::toolkit::{EdgeKind, LoopWrites, SsaRepair};
use heddle_plugin::{Block, BlockMap, Effects, Flags, Function, List, Opcode, Type, Value, ValueMap};

use crate::memory::sroa::{divides_wide_vector, is_plain_bytes, reinterpret, repeat_byte};

/// How many writes and blocks one load looks at.
const LOAD_BUDGET: u32 = 100;
/// How many accesses one store looks back over.
const STORE_WINDOW: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Load,
    Store,
    Fill,
    Copy,
    /// Any other access, or an instruction after which the next might not run.
    Other,
}

#[derive(Clone, Copy)]
struct Event {
    instruction: Value,
    kind: Kind,
    /// What a load reads, or what anything else writes.
    footprint: Footprint,
}

/// An event that holds the value which a load wants, from `offset` on.
#[derive(Clone, Copy)]
struct Source {
    block: Block,
    instruction: Value,
    offset: u64,
}

#[derive(Clone, Copy)]
struct BlockState {
    first_event: u32,
    /// `u32::MAX` until the walk has left the block.
    end_event: u32,
    /// The last load whose search came here, and the base and offset of the address that it looked for.
    searched_for: (Value, Value, i64),
}

struct Search {
    load: Value,
    ty: Type,
    budget: u32,
    /// The predecessor to which the load is to move.
    reload_in: Option<Block>,
}

pub struct Memory<'s> {
    dominators: Dominators<'s>,
    loops: Loops<'s>,
    loop_writes: LoopWrites<'s>,
    aliases: Aliases<'s>,
    events: List<'s, Event>,
    blocks: BlockMap<'s, BlockState>,
    /// What the current search has found.
    sources: List<'s, Source>,
    /// The blocks that it has been through since it last left the load's own.
    visited: List<'s, Block>,
    repair: SsaRepair<'s>,
    /// For each base address, a bit for each group of offsets that was accessed. Most loads are the first of theirs.
    accessed: ValueMap<'s, u32>,
    /// Whether anything reads each slot directly.
    is_read: ValueMap<'s, bool>,
    reads_unknown: bool,
    pub dead_stores: usize,
}

/// The bits of [`Memory::accessed`] for a location.
fn offset_groups(location: &MemoryLocation) -> u32 {
    let count = (location.size.min(128) as u32 + (location.offset & 3) as u32).div_ceil(4);
    u32::MAX.unbounded_shr(32u32.saturating_sub(count)).rotate_left((location.offset >> 2) as u32)
}

impl<'s> Memory<'s> {
    pub fn new(function: &Function<'s>, dominators: Dominators<'s>) -> Self {
        let loops = Loops::of(function);
        let unvisited = BlockState { first_event: 0, end_event: u32::MAX, searched_for: (Value::NONE, Value::NONE, 0) };
        Self {
            dominators,
            loops,
            loop_writes: LoopWrites::new(function, loops),
            aliases: Aliases::in_place(function),
            events: List::with_capacity_in(function.instruction_count() / 2, function.scratch()),
            blocks: function.block_map(unvisited),
            sources: function.list(),
            visited: function.list(),
            repair: SsaRepair::new(function),
            accessed: function.value_map(0),
            is_read: function.value_map(false),
            reads_unknown: false,
            dead_stores: 0,
        }
    }

    pub fn enter(&mut self, block: Block) {
        self.blocks[block].first_event = self.events.len() as u32;
    }

    pub fn leave(&mut self, block: Block) {
        self.blocks[block].end_event = self.events.len() as u32;
    }

    fn log(&mut self, instruction: Value, kind: Kind, location: MemoryLocation) {
        if let Some(base) = location.base.some() {
            self.accessed[base] |= offset_groups(&location);
        }
        self.events.push(Event { instruction, kind, footprint: Footprint::At(location) });
    }

    fn was_accessed(&self, location: &MemoryLocation) -> bool {
        location.base.some().is_none_or(|base| self.accessed[base] & offset_groups(location) != 0)
    }

    fn note_read(&mut self, object: Object) {
        match object {
            Object::Slot(slot) => self.is_read[slot] = true,
            Object::Unknown => self.reads_unknown = true,
            _ => {}
        }
    }

    /// Visits a load, and returns the value that it would read if that is at hand.
    pub fn load(&mut self, function: &mut Function<'s>, load: Value, block: Block) -> Option<Value> {
        if !function.inst(load).is_plain_access() {
            self.other(function, load, block);
            return None;
        }
        let location = MemoryLocation::of_access(function, load);
        let mut search = Search { load, ty: function.ty(load), budget: LOAD_BUDGET, reload_in: None };
        self.sources.clear();
        self.visited.clear();
        let is_merged = location.base != Value::NONE && function.opcode(location.base) == Opcode::Phi;
        if (is_merged || self.was_accessed(&location)) && self.find(function, &mut search, block, location).is_some() {
            if let Some(source) = search.reload_in {
                self.reload(function, load, source, &location);
            }
            let value = self.build(function, &search, block);
            // A value that no event of this block holds is logged, so that the next load need not merge it again.
            if function.opcode(value) == Opcode::Phi && function.ty(value) == search.ty {
                self.log(value, Kind::Load, location);
            }
            return Some(value);
        }
        self.note_read(location.object);
        self.log(load, Kind::Load, location);
        None
    }

    /// Finds where the value comes from at the end of a block, or so far in the current one.
    fn find(
        &mut self,
        function: &Function<'s>,
        search: &mut Search,
        block: Block,
        mut location: MemoryLocation,
    ) -> Option<()> {
        let state = self.blocks[block];
        if state.searched_for.0 == search.load {
            let is_same = state.searched_for == (search.load, location.base, location.offset);
            return (is_same && state.end_event != u32::MAX).then_some(());
        }
        search.budget = search.budget.checked_sub(1)?;
        self.blocks[block].searched_for = (search.load, location.base, location.offset);
        self.visited.push(block);
        for index in (state.first_event..state.end_event.min(self.events.len() as u32)).rev() {
            let event = &self.events[index as usize];
            if let Some(offset) = holds(function, event, &location, search.ty) {
                self.sources.push(Source { block, instruction: event.instruction, offset });
                return Some(());
            }
            search.budget = search.budget.checked_sub(1)?;
            if let (Kind::Copy, Footprint::At(target)) = (event.kind, &event.footprint)
                && let Some(offset) = target.offset_of(&location)
            {
                let mut source = MemoryLocation::of_range(function, event.instruction, 1);
                (source.offset, source.size) = (source.offset.wrapping_add(offset as i64), location.size);
                if let (Object::Constant(_), Value::NONE) = (source.object, source.base) {
                    self.sources.push(Source { block, instruction: event.instruction, offset });
                    return Some(());
                }
                // Searches are told apart by their bases.
                location = Some(source).filter(|source| source.base != Value::NONE && self.was_accessed(source))?;
            } else if event.kind != Kind::Load && self.aliases.touches(function, &event.footprint, &location) {
                return None;
            }
        }

        let is_base_here = location.base != Value::NONE && function.block_of(location.base) == Some(block);
        if block == Block::ENTRY || (is_base_here && function.opcode(location.base) != Opcode::Phi) {
            return None;
        }
        if self.loops.is_header(block) && (is_base_here || self.loop_may_write(function, block, &location)) {
            return None;
        }
        for (edge, &source) in function.predecessors(block).iter().enumerate() {
            if !is_way_in(self.dominators, source, block) {
                continue;
            }
            let mut there = location;
            if is_base_here {
                // Another offset from the same base would be another search, so only bare pointers are followed.
                there =
                    MemoryLocation::new(function, function.operand(location.base, edge), location.size, location.tag);
                if there.offset != 0 || there.base == Value::NONE {
                    return None;
                }
                there.offset = location.offset;
            }
            if self.blocks[source].end_event == u32::MAX || !self.was_accessed(&there) {
                return None;
            }
            let found = self.sources.len();
            if self.find(function, search, source, there).is_none() {
                // No other path may take the blocks that this one has been through for settled.
                self.visited.drain(..).for_each(|failed| self.blocks[failed].searched_for.1 = search.load);
                if state.end_event != u32::MAX
                    || is_base_here
                    || !self.can_reload(function, search, block, source, &location)
                {
                    return None;
                }
                self.sources.truncate(found);
                search.reload_in = Some(source);
            }
            if state.end_event == u32::MAX {
                self.visited.clear();
            }
        }
        (search.reload_in.is_none() || !self.sources.is_empty()).then_some(())
    }

    /// Whether the load, which stands in `block`, runs whenever the predecessor `source` does, and can stand there.
    fn can_reload(
        &self,
        function: &Function<'s>,
        search: &Search,
        block: Block,
        source: Block,
        location: &MemoryLocation,
    ) -> bool {
        let may_stop = |event: &Event| {
            function.block_of(event.instruction).is_some()
                && function.effects(event.instruction).contains(Effects::DIVERGES)
        };
        let address = function.operand(search.load, 0);
        search.reload_in.is_none()
            && function.predecessors(block).len() > 1
            && function.opcode(function.terminator(source)) == Opcode::Jump
            && !self.loops.is_header(block)
            && location.address == address
            && (function.block_of(address) != Some(block)
                || location.base != Value::NONE && !is_restricted(function, address))
            && !self.events[self.blocks[block].first_event as usize..].iter().any(may_stop)
    }

    fn reload(&mut self, function: &mut Function<'s>, load: Value, source: Block, location: &MemoryLocation) {
        let (inst, is_late) = (function.inst(load), function.block_of(location.address) == function.block_of(load));
        let mut builder = function.at_end(source);
        let address = if is_late { builder.offset(location.base, location.offset) } else { location.address };
        let instruction = builder.insert(inst, &[address]);
        function.copy_source(instruction, load);
        self.note_read(location.object);
        self.sources.push(Source { block: source, instruction, offset: 0 });
    }

    fn loop_may_write(&mut self, function: &Function<'s>, header: Block, location: &MemoryLocation) -> bool {
        let id = self.loops.innermost(header);
        let writes = self.loop_writes.of(function, id).filter(|_| self.loops.get(id).irreducible == 0);
        writes.is_none_or(|writes| self.aliases.any_touches(function, writes, location))
    }

    /// Makes the value that [`Self::find`] found.
    fn build(&mut self, function: &mut Function<'s>, search: &Search, block: Block) -> Value {
        if let [only] = self.sources[..] {
            return self.extract(function, search, only);
        }
        self.repair.start(function.poison(search.ty));
        for &source in &self.sources {
            let value = self.extract(function, search, source);
            self.repair.define(source.block, value);
        }
        let dominators = self.dominators;
        let kind = |from, to| if is_way_in(dominators, from, to) { EdgeKind::Plain } else { EdgeKind::Unchanged };
        let value = self.repair.at_start_with(function, block, kind);
        for &phi in self.repair.new_phis() {
            function.copy_source(phi, search.load);
        }
        value
    }

    /// Takes the load's value out of one event.
    fn extract(&self, function: &mut Function<'s>, search: &Search, source: Source) -> Value {
        let Source { block, instruction, offset } = source;
        let held = match function.opcode(instruction) {
            Opcode::MemSet => {
                let byte = function.operand(instruction, 1);
                return repeat_byte(&mut function.before(instruction), byte, search.ty);
            }
            Opcode::MemCpy | Opcode::MemMove => {
                let (constant, access) = (function.operand(instruction, 1), function.inst(instruction).access());
                let mut builder = function.before(instruction);
                let address = builder.offset(constant, offset as i64);
                return builder.load(search.ty, address, access.at_offset(offset));
            }
            Opcode::Store => function.operand(instruction, 1),
            _ => instruction,
        };
        let is_current = self.blocks[block].end_event == u32::MAX;
        let place = if is_current { search.load } else { function.terminator(block) };
        reinterpret(&mut function.before(place), held, offset, search.ty)
    }

    /// Visits an instruction with effects, other than a plain load. A store that changes nothing is removed.
    pub fn other(&mut self, function: &mut Function<'s>, instruction: Value, block: Block) {
        let (inst, written) = (function.inst(instruction), Footprint::written_by(function, instruction));
        match (inst.opcode, written) {
            (Opcode::Store | Opcode::MemSet, Footprint::At(location)) if inst.is_plain_access() => {
                if self.was_accessed(&location) {
                    if inst.opcode == Opcode::Store && self.stores_what_is_there(function, instruction, block, location)
                    {
                        return self.remove_write(function, instruction);
                    }
                    self.remove_stores(function, block, |earlier| location.offset_of(earlier).is_some());
                }
                return self.log(
                    instruction,
                    if inst.opcode == Opcode::Store { Kind::Store } else { Kind::Fill },
                    location,
                );
            }
            (Opcode::MemCpy | Opcode::MemMove, Footprint::At(location)) if inst.is_plain_access() => {
                let source = MemoryLocation::of_range(function, instruction, 1);
                self.note_read(source.object);
                if self.was_accessed(&location) && !self.aliases.may_overlap(function, &source, &location) {
                    self.remove_stores(function, block, |earlier| location.offset_of(earlier).is_some());
                }
                return self.log(instruction, Kind::Copy, location);
            }
            (Opcode::LifetimeEnd, Footprint::Lifetime(slot)) => {
                self.remove_stores(function, block, |earlier| earlier.object == Object::Slot(slot));
            }
            (Opcode::Ret, _) => {
                self.remove_stores(function, block, |earlier| matches!(earlier.object, Object::Slot(_)))
            }
            _ => {}
        }
        if !inst.opcode.is_call()
            && let Footprint::At(read) = Footprint::read_by(function, instruction)
        {
            self.note_read(read.object);
        }
        self.events.push(Event { instruction, kind: Kind::Other, footprint: written });
    }

    fn stores_what_is_there(
        &mut self,
        function: &Function<'s>,
        store: Value,
        block: Block,
        location: MemoryLocation,
    ) -> bool {
        let stored = function.operand(store, 1);
        for event in self.events[self.blocks[block].first_event as usize..].iter().rev().take(STORE_WINDOW) {
            if holds(function, event, &location, function.ty(stored)) == Some(0) {
                let is_store = event.kind == Kind::Store;
                // A store of the same bits as another type changes which later loads may read them.
                return matches!(event.footprint, Footprint::At(earlier) if earlier.tag.has_type_of(location.tag))
                    && stored == if is_store { function.operand(event.instruction, 1) } else { event.instruction };
            }
            // A write of another type may have reused the bytes, and this store then takes them back.
            if event.kind != Kind::Load && self.aliases.touches(function, &event.footprint, &location.untyped()) {
                break;
            }
        }
        false
    }

    /// Removes the block's latest stores to locations that are about to be lost, if nothing since can have read them.
    fn remove_stores(&mut self, function: &mut Function<'s>, block: Block, is_lost: impl Fn(&MemoryLocation) -> bool) {
        let window = (self.blocks[block].first_event as usize..self.events.len()).rev().take(STORE_WINDOW);
        for index in window {
            let Event { instruction, kind: Kind::Store | Kind::Fill | Kind::Copy, footprint: Footprint::At(location) } =
                self.events[index]
            else {
                continue;
            };
            let mut may_see = |later: &Event| match later.kind {
                Kind::Store | Kind::Fill => false,
                Kind::Load => self.aliases.touches(function, &later.footprint, &location),
                Kind::Copy | Kind::Other if function.block_of(later.instruction).is_none() => false,
                Kind::Copy | Kind::Other => {
                    let may_leave = function.effects(later.instruction).contains(Effects::DIVERGES);
                    let read =
                        if may_leave { Footprint::Shared } else { Footprint::read_by(function, later.instruction) };
                    self.aliases.touches(function, &read, &location)
                        || (may_leave && !matches!(location.object, Object::Slot(_)))
                }
            };
            if is_lost(&location) && !self.events[index + 1..].iter().any(&mut may_see) {
                self.remove_write(function, instruction);
                self.events[index] = Event { instruction, kind: Kind::Other, footprint: Footprint::At(location) };
            }
        }
    }

    /// Removes the writes to slots that nothing reads any more.
    pub fn remove_unread_slots(&mut self, function: &mut Function<'s>) {
        if self.reads_unknown {
            return;
        }
        for index in 0..self.events.len() {
            let event = self.events[index];
            if let Footprint::At(MemoryLocation { object: object @ Object::Slot(slot), .. }) = event.footprint
                && event.kind != Kind::Load
                && !self.is_read[slot]
                && function.block_of(event.instruction).is_some()
                && !function.flags(event.instruction).contains(Flags::VOLATILE)
                && self.aliases.reach(function, object) == Reach::Private
            {
                self.remove_write(function, event.instruction);
            }
        }
    }

    fn remove_write(&mut self, function: &mut Function<'s>, write: Value) {
        let stored = function.operand(write, 1);
        if function.opcode(write) == Opcode::Store && function.ty(stored).lane().is_ptr() {
            self.aliases.keep_escaped(stored);
        }
        remove_dead_write(function, write);
        self.dead_stores += 1;
    }
}

/// Whether the edge can be taken, and is not the back edge of a loop.
fn is_way_in(dominators: Dominators<'_>, source: Block, block: Block) -> bool {
    dominators.is_reachable(source) && !dominators.dominates(block, source)
}

/// Where a value of type `ty` at `location` starts in what the event loaded or stored, if it is cheap to take out.
#[inline]
fn holds(function: &Function<'_>, event: &Event, location: &MemoryLocation, ty: Type) -> Option<u64> {
    let Footprint::At(accessed) = &event.footprint else { return None };
    let offset = accessed.offset_of(location)?;
    let held = match event.kind {
        Kind::Load => function.ty(event.instruction),
        Kind::Store => function.ty(function.operand(event.instruction, 1)),
        Kind::Fill => {
            let byte = function.const_bits(function.operand(event.instruction, 1))?;
            return (is_plain_bytes(ty) && (byte == 0 || !ty.is_ptr())).then_some(offset);
        }
        Kind::Copy | Kind::Other => return None,
    };
    // A second, narrower load costs no more than picking its bytes out of the first.
    let is_convertible = is_plain_bytes(held) && is_plain_bytes(ty) && held.total_bits() <= 64;
    let is_other_view = held.is_vector()
        && ty.is_vector()
        && held.total_bits() == ty.total_bits()
        && (is_plain_bytes(held) && is_plain_bytes(ty) || divides_wide_vector(held, 0, ty));
    (held == ty || is_other_view || (is_convertible && event.kind == Kind::Store)).then_some(offset)
}
