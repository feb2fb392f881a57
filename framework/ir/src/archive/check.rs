//! Whether an archive from outside can be loaded: every count, range and number in it leads somewhere.

use heddle_plugin::abi::{Node, Record};
use heddle_plugin::{Block, Location, LocationId, Opcode, Scope, Symbol};

use super::{Archive, Bindings, Renumber, StoredBlock};
use crate::shapes;

impl Archive {
    /// Whether [`Body::load`](crate::Body::load) takes it. The verifier can then say whether it makes sense.
    pub fn is_loadable(&self) -> bool {
        let columns = self.columns();
        let is_whole = |words: usize, word_size: usize, item_size: usize| (words * word_size).is_multiple_of(item_size);
        is_whole(columns.nodes.len(), 8, size_of::<Node>())
            && is_whole(columns.blocks.len(), 4, size_of::<StoredBlock>())
            && is_whole(columns.locations.len(), 4, size_of::<Location>())
            && self.has_sound_header()
            && self.has_sound_values()
            && self.has_sound_blocks()
            && self.has_sound_locations()
            && self.has_sound_names()
            && self.has_sound_components()
            && self.has_sound_variables(columns.locations.len() * 4 / size_of::<Location>())
    }

    fn has_sound_header(&self) -> bool {
        let (columns, Bindings { symbols, records, .. }) = (self.columns(), &self.bindings);
        let personality = Symbol::from_raw(columns.personality.to_native());
        (columns.signature.to_native() as usize) < records.len()
            && shapes::is_signature(self.signature())
            && self.signature().param_types().len() == columns.argument_count.to_native() as usize
            && personality.some().is_none_or(|personality| personality.index() < symbols.len())
            && columns.argument_count <= columns.first_instruction
            && columns.first_instruction.to_native() as usize <= self.nodes().len()
    }

    /// The lists of operands follow each other, and a constant follows its members.
    fn has_sound_values(&self) -> bool {
        let [first_constant, first_instruction] =
            [self.columns().argument_count, self.columns().first_instruction].map(|index| index.to_native() as usize);
        let (nodes, operands) = (self.nodes(), self.operands());
        let (mut numbers, mut end) = (Numbers { bindings: &self.bindings, are_all_bound: true }, 0);
        let are_sound = nodes.iter().enumerate().skip(first_constant).all(|(index, node)| {
            numbers.inst(node.inst);
            let (opcode, range) = (node.inst.opcode, node.operands.range());
            let (suits_its_place, usable) = match opcode {
                _ if index >= first_instruction => (opcode.to_raw() >= Opcode::Ret.to_raw(), 0..nodes.len()),
                Opcode::Composite => (true, first_constant..index),
                _ => (opcode.is_constant(), 0..0),
            };
            suits_its_place
                && range.start == std::mem::replace(&mut end, range.end)
                && operands.get(range).is_some_and(|own| own.iter().all(|operand| usable.contains(&operand.index())))
        });
        are_sound && numbers.are_all_bound && end == operands.len()
    }

    /// The blocks share out the instructions and the edges, and the two ends of each edge agree.
    fn has_sound_blocks(&self) -> bool {
        let (edges, twins): (&[Block], &[u32]) = (self.column(|all| &all.edges), self.column(|all| &all.edge_twins));
        let (mut lists, mut end) = (Vec::with_capacity(self.blocks().len()), 0);
        for block in self.blocks() {
            let (start, middle) = (end, end + block.predecessors as usize);
            end = middle + block.successors as usize;
            lists.push([start..middle, middle..end]);
        }
        let has_twins = |block: usize, side: usize| {
            lists[block][side].clone().enumerate().all(|(index, slot)| {
                let far =
                    lists.get(edges[slot].index()).and_then(|far| far[1 - side].clone().nth(twins[slot] as usize));
                far.is_some_and(|far| edges[far].index() == block && twins[far] as usize == index)
            })
        };
        let sizes = self.blocks().iter().map(|block| u64::from(block.instructions));
        self.blocks().first().is_some_and(|entry| entry.label == 0)
            && sizes.clone().all(|size| size != 0)
            && sizes.sum::<u64>() == u64::from(self.instruction_count())
            && [edges.len(), twins.len()] == [end; 2]
            && (0..lists.len()).all(|block| has_twins(block, 0) && has_twins(block, 1))
    }

    fn has_sound_locations(&self) -> bool {
        let locations: &[Location] = self.column(|all| &all.locations);
        let ids: &[LocationId] = self.column(|all| &all.location_ids);
        let exists = |id: LocationId| id == LocationId::NONE || (id.to_raw() as usize) < locations.len();
        let is_sound = |location: &Location| {
            let scope = self.bindings.records.get(location.scope.to_raw() as usize);
            exists(location.inlined_at) && scope.is_some_and(|scope| shapes::is_scope(Scope::from_raw(scope.to_raw())))
        };
        ids.iter().copied().all(exists) && locations.iter().all(is_sound) && !has_inlining_cycle(locations)
    }

    fn has_sound_names(&self) -> bool {
        let ends: &[u32] = self.column(|all| &all.name_ends);
        ends.is_sorted() && ends.last().is_none_or(|&end| end as usize <= self.columns().names.len())
    }
}

fn has_inlining_cycle(locations: &[Location]) -> bool {
    // By location, the first from which a climb has come to it.
    let mut reached_from = vec![0; locations.len()];
    (1..locations.len()).any(|start| {
        let mut at = start;
        while at != 0 && reached_from[at] == 0 {
            reached_from[at] = start;
            at = locations[at].inlined_at.to_raw() as usize;
        }
        reached_from[at] == start
    })
}

/// Renumbers nothing, but sees each number.
struct Numbers<'a> {
    bindings: &'a Bindings,
    are_all_bound: bool,
}

impl Renumber for Numbers<'_> {
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.are_all_bound &= symbol.index() < self.bindings.symbols.len();
        symbol
    }

    fn record(&mut self, record: Record) -> Record {
        self.are_all_bound &= (record.to_raw() as usize) < self.bindings.records.len();
        record
    }
}
