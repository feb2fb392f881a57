//! From an archive into a body: as the whole function, or as a copy to be inlined.

use heddle_plugin::abi::{BlockNode, Loss, NO_USE, Node, Place, Record, Source, Span, UseList};
use heddle_plugin::{Block, Location, LocationId, Opcode, Scope, Symbol, Value};
use smallvec::SmallVec;

use super::{Archive, Renumber};
use crate::body::{BlockSource, Change};
use crate::{Body, debug};

/// Where a copy starts in the body.
#[derive(Clone, Copy)]
pub(super) struct Base {
    pub instruction: usize,
    pub block: usize,
    pub edge: usize,
}

impl Body {
    /// Forgets the last function, and becomes the archived one.
    pub fn load(&mut self, symbol: Symbol, archive: &Archive) {
        self.begin(symbol, archive.signature());
        self.set_personality(archive.personality());
        self.set_block_count(0);
        let arguments = SmallVec::<[Value; 16]>::from_slice(self.arguments());
        let base = self.copy_in(archive, &arguments, Loss::NONE);
        self.copy_locations(archive, &arguments, base, LocationId::NONE);
        if self.keeps_names() {
            (0..).zip(arguments).for_each(|(index, argument)| self.set_value_name(argument, archive.name(index)));
        }
        let block_origins = archive.bindings.origins.iter().skip(self.instruction_count());
        self.block_sources_mut().iter_mut().zip(block_origins).for_each(|(source, &origin)| source.origin = origin);
    }

    /// Copies a function in, as if inlined at `call`, and returns the copy's entry. Nothing leads there yet.
    pub fn splice(&mut self, archive: &Archive, arguments: &[Value], call: Value) -> Block {
        let Source { location, origin, .. } = self.sources()[call.index()];
        let base = self.copy_in(archive, arguments, Loss::COPY);
        self.clear_alias_scopes(base.instruction);
        // Locations that do not lead back to this function would put its code in another's scope.
        if location != LocationId::NONE {
            // Two calls from one place are still two calls, each with its own variables.
            self.locations.push(self.locations[location.to_raw() as usize]);
            self.copy_locations(archive, arguments, base, LocationId::from_raw(self.locations.len() as u32 - 1));
        }
        self.block_sources_mut()[base.block..].iter_mut().for_each(|source| source.origin = origin);
        Block::new(base.block)
    }

    /// `event` is what this is to lasting components.
    fn copy_in(&mut self, archive: &Archive, arguments: &[Value], event: Loss) -> Base {
        let (nodes, operands) = (archive.nodes(), archive.operands());
        let (outside, instructions) = nodes.split_at(archive.columns().first_instruction.to_native() as usize);
        let argument_count = archive.columns().argument_count.to_native() as usize;
        assert!(arguments.len() == argument_count, "the function takes {argument_count} arguments");
        let mut bindings = &archive.bindings;

        let mut known = SmallVec::<[Value; 64]>::from_slice(arguments);
        for node in &outside[argument_count..] {
            let members = operands[node.operands.range()].iter().map(|member| known[member.index()]);
            let members: SmallVec<[Value; 16]> = members.collect();
            known.push(self.constant(bindings.inst(node.inst), &members));
        }

        let base = Base { instruction: self.view.nodes.len, block: self.view.blocks.len, edge: self.edges.len() };
        let first_operand = instructions.first().map_or(0, |node| node.operands.start);
        let shift = self.add_slots(operands.len() - first_operand as usize).wrapping_sub(first_operand);
        self.set_value_count(base.instruction + instructions.len());
        for (copy, node) in self.nodes_mut()[base.instruction..].iter_mut().zip(instructions) {
            let operands = Span { start: node.operands.start.wrapping_add(shift), ..node.operands };
            *copy = Node { inst: bindings.inst(node.inst), operands };
        }
        self.use_lists_mut()[base.instruction..].fill(UseList { first: NO_USE, len: 0 });
        for (user, node) in (base.instruction..).zip(instructions) {
            self.tally(node.inst.opcode, 1);
            for (slot, operand) in (node.operands.start..).zip(&operands[node.operands.range()]) {
                let inside = || Value::new(base.instruction + operand.index() - known.len());
                let operand = known.get(operand.index()).copied().unwrap_or_else(inside);
                self.fill_slot(slot.wrapping_add(shift), Value::new(user), operand);
            }
        }
        let origins = bindings.origins.iter().copied().chain(std::iter::repeat(0));
        for (source, origin) in self.sources_mut()[base.instruction..].iter_mut().zip(origins) {
            *source = Source { origin, ..Source::default() };
        }
        self.copy_blocks(archive, base);
        if self.keeps_names() {
            self.copy_names(archive, base, outside.len());
        }
        if !archive.lasting_words().is_empty() {
            self.copy_components(archive, arguments, base, event);
        }
        self.note(Change::ControlFlow);
        base
    }

    fn copy_blocks(&mut self, archive: &Archive, base: Base) {
        let (mut edge, mut next) = (base.edge as u32, base.instruction);
        self.edges.extend(archive.edges().iter().map(|far| Block::new(base.block + far.index())));
        self.edge_twins.extend_from_slice(archive.column(|all| &all.edge_twins));
        self.publish_edges();

        self.set_block_count(base.block + archive.blocks().len());
        self.block_sources_mut()[base.block..].fill(BlockSource { origin: 0, name: 0, recent_phi: Value::NONE });
        for (index, stored) in (base.block..).zip(archive.blocks()) {
            let (first, end, block) = (next, next + stored.instructions as usize, Block::new(index));
            let places = &mut self.places_mut()[first..end];
            for (at, place) in (first..).zip(places.iter_mut()) {
                *place = Place { block, previous: Value::new(at.wrapping_sub(1)), next: Value::new(at + 1) };
            }
            (places[0].previous, places[end - first - 1].next) = (Value::NONE, Value::NONE);
            self.blocks_mut()[index] = BlockNode {
                first: Value::new(first),
                last: Value::new(end - 1),
                predecessors: Span { start: edge, len: stored.predecessors },
                successors: Span { start: edge + stored.predecessors, len: stored.successors },
                label: stored.label,
                removed: 0,
            };
            (edge, next) = (edge + stored.predecessors + stored.successors, end);
        }
        assert!(next == self.view.nodes.len, "an instruction stands in no block");
    }

    fn copy_names(&mut self, archive: &Archive, base: Base, first_instruction: usize) {
        let first_block = archive.nodes().len();
        for (copy, index) in (base.instruction..).zip(first_instruction..first_block) {
            self.set_value_name(Value::new(copy), archive.name(index));
        }
        for index in 0..archive.blocks().len() {
            self.set_block_name(Block::new(base.block + index), archive.name(first_block + index));
        }
    }

    /// `outer` stands in wherever the archive has no location, or has one that is not inlined.
    fn copy_locations(&mut self, archive: &Archive, arguments: &[Value], base: Base, outer: LocationId) {
        let shift = self.locations.len() as u32 - 1;
        let rebase =
            |id: LocationId| if id == LocationId::NONE { outer } else { LocationId::from_raw(id.to_raw() + shift) };
        let stored: &[Location] = archive.column(|all| &all.locations);
        self.locations.extend(stored.iter().skip(1).map(|location| {
            let scope = Scope::from_raw((&archive.bindings).record(Record::from_raw(location.scope.to_raw())).to_raw());
            let location = Location { scope, inlined_at: rebase(location.inlined_at), ..*location };
            if archive.is_format_1 { location } else { debug::absolute(location) }
        }));
        self.publish_locations();
        let ids: &[LocationId] = archive.column(|all| &all.location_ids);
        if !ids.is_empty() || outer != LocationId::NONE {
            let ids = ids.iter().copied().chain(std::iter::repeat(LocationId::NONE));
            for (value, id) in (base.instruction..self.nodes().len()).map(Value::new).zip(ids) {
                if id != LocationId::NONE || self.inst(value).opcode != Opcode::Alloca {
                    self.set_location(value, rebase(id));
                }
            }
            self.copy_variables(archive, arguments, base, shift);
        }
    }
}

impl Archive {
    /// The name of a value or, past the values, of a block.
    fn name(&self, index: usize) -> &str {
        let ends: &[u32] = self.column(|all| &all.name_ends);
        let Some(&end) = ends.get(index) else { return "" };
        let start = index.checked_sub(1).map_or(0, |previous| ends[previous]);
        std::str::from_utf8(&self.column(|all| &all.names)[start as usize..end as usize]).unwrap_or_default()
    }
}
