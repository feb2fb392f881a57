//! Keeps in a variable a location that a loop writes, and that nothing else in the loop can write.
//!
//! The loop's accesses go to a new slot, which `sroa` turns into SSA values. The location is loaded before the loop. It
//! is stored on each exit if nothing in the loop can see it meanwhile, and if the loop is sure to store to it anyway, so
//! that no other thread sees a store that the program did not make. Otherwise the stores stay where they are.

use heddle_plugin::{Access, AliasTag, Block, Effects, Function, List, Opcode, Type, Value};

use super::Motion;
use crate::alias::{Footprint, Location, Object, Reach};
use crate::edges::has_plain_edges;

/// More variables than this would not stay in registers.
const MAX_PROMOTED: usize = 8;
/// Each location costs a walk over the loop's accesses.
const MAX_TRIED: usize = 24;

/// A location and the loop's loads and stores of exactly it.
struct Cell<'s> {
    address: Value,
    location: Location,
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
        let mut seen: List<'_, Location> = self.function.list();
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
            if cell.ty.is_aggregate() || self.others_touch(&cell, writes) {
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
            let is_private = matches!(location.object, Object::Slot(_))
                && self.aliases.reach(self.function, location.object) == Reach::Private;
            // A call that unwinds or jumps out passes no exit, and leaves all but this frame for others to see.
            let may_leave = |&(value, _): &(Value, Footprint)| self.function.effects(value).contains(Effects::DIVERGES);
            let sinks =
                (is_private || is_surely_stored && !reads.iter().any(may_leave)) && !self.others_touch(&cell, reads);
            let exits = if sinks { exits.get_or_insert_with(|| self.split_exits()).as_deref() } else { None };
            if is_loaded || exits.is_some() {
                self.rewrite(&cell, exits);
                promoted += 1;
            }
        }
        self.function.count("promoted", promoted);
    }

    /// What the loop reads, and each instruction that may not come back.
    fn reads(&self) -> List<'s, (Value, Footprint)> {
        let function = &*self.function;
        let footprint = |value| match function.opcode(value) {
            // No store may sink past this, as another slot may take over the memory.
            Opcode::LifetimeEnd => Footprint::At(Location::around(function, function.operand(value, 0))),
            _ if function.effects(value).contains(Effects::DIVERGES) => Footprint::Shared,
            _ => Footprint::read_by(function, value),
        };
        let all = self.loops.blocks(self.id).iter().flat_map(|&block| function.instructions(block));
        function.collect(all.map(|value| (value, footprint(value))).filter(|(_, read)| !read.is_nothing()))
    }

    fn gather<'a>(
        &self,
        store: Value,
        location: Location,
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
                if inst.access().alias != location.tag {
                    (cell.access.alias, cell.location.tag) = (AliasTag::NONE, AliasTag::NONE);
                }
            }
        }
        cell.members.sort_unstable();
        cell
    }

    fn others_touch(&mut self, cell: &Cell<'s>, accesses: &[(Value, Footprint)]) -> bool {
        accesses.iter().any(|(value, footprint)| {
            self.function.block_of(*value).is_some()
                && self.aliases.touches(self.function, footprint, &cell.location)
                && cell.members.binary_search(value).is_err()
        })
    }

    /// Puts a block on each edge out of the loop, if all can take one.
    fn split_exits(&mut self) -> Option<List<'s, Block>> {
        let mut edges = self.function.list();
        for &block in self.loops.blocks(self.id) {
            for (edge, &target) in self.function.successors(block).iter().enumerate() {
                if !self.loops.contains(self.id, target) {
                    edges.push(has_plain_edges(self.function, block).then_some((block, edge))?);
                }
            }
        }
        let mut exits = self.function.list();
        exits.extend(edges.iter().map(|&(block, edge)| self.function.split_edge(block, edge)));
        Some(exits)
    }

    fn rewrite(&mut self, cell: &Cell<'s>, exits: Option<&[Block]>) {
        let own = Access::aligned(cell.ty.align());
        let slot = self.function.add_slot(cell.ty.size(), cell.ty.align());
        let mut builder = self.function.at_end(self.preheader);
        let initial = builder.load(cell.ty, cell.address, cell.access);
        builder.store(slot, initial, own);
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
            builder.store(cell.address, last, cell.access);
        }
    }
}
