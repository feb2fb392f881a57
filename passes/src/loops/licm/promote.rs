//! Keeps in a variable a location that a loop writes, and that nothing else in the loop can write.
//!
//! The loop's accesses go to a new slot, which `sroa` turns into SSA values. The location is loaded before the loop. It
//! is stored on each exit if nothing in the loop can see it meanwhile, and if the loop is sure to store to it anyway, so
//! that no other thread sees a store that the program did not make. A private slot need only be alive. Otherwise the
//! stores stay where they are.

use heddle_plugin::toolkit::alias::{Footprint, MemoryLocation, Object, Reach};
use heddle_plugin::toolkit::{AliasScopes, loop_form};
use heddle_plugin::{Access, AliasTag, Block, Effects, Function, List, Opcode, Type, Value};

use super::Motion;

/// More variables than this would not stay in registers.
const MAX_PROMOTED: usize = 8;
/// Each location costs a walk over the loop's accesses.
const MAX_TRIED: usize = 24;

/// A location and the loop's loads and stores of exactly it.
struct Cell<'s> {
    address: Value,
    location: MemoryLocation,
    ty: Type,
    access: Access,
    members: List<'s, Value>,
}

/// Whether the address is a slot that is only loaded and stored, such as one that an outer loop's promotion made.
fn is_variable(function: &Function<'_>, address: Value) -> bool {
    let is_access = |user| matches!(function.opcode(user), Opcode::Load | Opcode::Store);
    function.is_static_slot(address) && function.uses(address).all(|found| found.index == 0 && is_access(found.user))
}

impl<'s> Motion<'_, 's> {
    pub(super) fn promote(&mut self) {
        let writes = self.writes;
        let (mut reads, mut exits) = (None, None);
        let mut seen: List<'_, MemoryLocation> = self.function.list();
        let mut promoted = 0;
        for &(store, footprint) in writes {
            let Footprint::At(location) = footprint else { continue };
            if self.function.opcode(store) != Opcode::Store
                || !self.is_invariant(self.function.operand(store, 0))
                || is_variable(self.function, self.function.operand(store, 0))
                || seen.iter().any(|other| other.offset_of(&location).is_some())
            {
                continue;
            }
            if promoted == MAX_PROMOTED || seen.len() == MAX_TRIED {
                break;
            }
            seen.push(location);
            let reads = reads.get_or_insert_with(|| self.reads());
            let cell = self.gather(store, location, writes.iter().chain(reads.iter()));
            if cell.ty.is_aggregate() || self.others_touch(&cell, &cell.location, writes) {
                continue;
            }
            let has = |opcode, must_be_sure: bool| {
                let mut members = cell.members.iter().filter(|&&member| self.function.opcode(member) == opcode);
                members.any(|&member| !must_be_sure || self.is_sure(member))
            };
            let (is_loaded, is_surely_stored) = (has(Opcode::Load, false), has(Opcode::Store, true));
            if !is_surely_stored && !has(Opcode::Load, true) && !self.exists(&cell.location) {
                continue;
            }
            let sinks = self.can_sink(&cell, is_surely_stored, reads);
            let split = || loop_form::split_exits(self.function, self.loops, self.id);
            let exits = if sinks { exits.get_or_insert_with(split).as_deref() } else { None };
            if is_loaded || exits.is_some() {
                self.rewrite(&cell, exits);
                promoted += 1;
            }
        }
        self.function.count("promoted", promoted);
    }

    /// Whether one store on each exit can stand for those of the loop.
    fn can_sink(&mut self, cell: &Cell<'s>, is_surely_stored: bool, reads: &[(Value, Footprint)]) -> bool {
        let object = cell.location.object;
        let may_store = match object {
            Object::Slot(slot) if self.aliases.reach(self.function, object) == Reach::Private => {
                is_surely_stored || self.lifetimes.is_alive_after(self.function, slot, self.preheader)
            }
            // A call that unwinds or jumps out passes no exit, and leaves all but this frame for others to see.
            _ => {
                is_surely_stored && !reads.iter().any(|read| self.function.effects(read.0).contains(Effects::DIVERGES))
            }
        };
        if !may_store || self.others_touch(cell, &cell.location, reads) {
            return false;
        }
        // A store of another type may reuse the bytes, and must not be overtaken.
        !self.others_touch(cell, &cell.location.untyped(), self.writes) || self.is_written_last(cell)
    }

    /// Whether, on every way out of the loop, the last thing that may write the cell is one of its own stores.
    fn is_written_last(&mut self, cell: &Cell<'s>) -> bool {
        let (function, location) = (&*self.function, cell.location.untyped());
        let leaves =
            |&&block: &&Block| function.successors(block).iter().any(|&next| !self.loops.contains(self.id, next));
        self.loops.blocks(self.id).iter().filter(leaves).all(|&block| {
            let mut writes = function.instructions_reversed(block);
            let last =
                writes.find(|&it| self.aliases.touches(function, &Footprint::written_by(function, it), &location));
            last.is_some_and(|last| cell.members.binary_search(&last).is_ok())
        })
    }

    /// What the loop reads, and each instruction that may not come back.
    fn reads(&self) -> List<'s, (Value, Footprint)> {
        let function = &*self.function;
        let footprint = |value| match function.opcode(value) {
            // No store may sink past this, as another slot may take over the memory.
            Opcode::LifetimeEnd => Footprint::At(MemoryLocation::around(function, function.operand(value, 0))),
            _ if function.effects(value).contains(Effects::DIVERGES) => Footprint::Shared,
            _ => Footprint::read_by(function, value),
        };
        let all = self.loops.blocks(self.id).iter().flat_map(|&block| function.instructions(block));
        function.collect(all.map(|value| (value, footprint(value))).filter(|(_, read)| !read.is_nothing()))
    }

    fn gather<'a>(
        &self,
        store: Value,
        location: MemoryLocation,
        accesses: impl Iterator<Item = &'a (Value, Footprint)>,
    ) -> Cell<'s> {
        let function = &*self.function;
        let [address, stored] = function.operand_array(store);
        let (ty, access) = (function.ty(stored), function.inst(store).access());
        let mut cell = Cell { address, location, ty, access, members: function.list() };
        for &(value, footprint) in accesses {
            let inst = function.inst(value);
            let accessed = match inst.opcode {
                Opcode::Load => inst.ty,
                Opcode::Store => function.ty(function.operand(value, 1)),
                _ => continue,
            };
            let is_same = matches!(footprint, Footprint::At(other) if location.offset_of(&other) == Some(0));
            if is_same && accessed == ty && inst.is_plain_access() {
                cell.members.push(value);
                cell.access = cell.access.with_align(cell.access.align().min(inst.access().align()));
                if AliasScopes::of(inst) != location.scopes {
                    cell.location.scopes = AliasScopes::default();
                }
                if !inst.access().alias.has_type_of(location.tag) {
                    (cell.access.alias, cell.location.tag) = (AliasTag::NONE, AliasTag::NONE);
                }
            }
        }
        cell.members.sort_unstable();
        cell
    }

    fn others_touch(&mut self, cell: &Cell<'s>, location: &MemoryLocation, accesses: &[(Value, Footprint)]) -> bool {
        accesses.iter().any(|(value, footprint)| {
            self.function.block_of(*value).is_some()
                && self.aliases.touches(self.function, footprint, location)
                && cell.members.binary_search(value).is_err()
        })
    }

    fn rewrite(&mut self, cell: &Cell<'s>, exits: Option<&[Block]>) {
        let own = Access::aligned(cell.ty.align());
        let slot = self.function.add_slot(cell.ty.size(), cell.ty.align());
        let mut builder = self.function.at_end(self.preheader);
        let initial = builder.load(cell.ty, cell.address, cell.access);
        builder.store(slot, initial, own);
        builder.inherit_items(initial, &cell.members);
        for &member in &cell.members {
            let mut builder = self.function.before(member);
            if builder.opcode(member) == Opcode::Load {
                let load = builder.load(cell.ty, slot, own);
                builder.replace(member, load);
            } else {
                builder.store(slot, builder.operand(member, 1), own);
                if exits.is_some() {
                    builder.remove(member);
                }
            }
        }
        for &exit in exits.unwrap_or_default() {
            let mut builder = self.function.at_end(exit);
            let last = builder.load(cell.ty, slot, own);
            let store = builder.store(cell.address, last, cell.access);
            builder.inherit_items(store, &cell.members);
        }
    }
}
