//! From a body to an archive.

use std::sync::Arc;

use bumpalo::Bump;
use heddle_graph::dominators::DepthFirst;
use heddle_plugin::abi::{Node, Record, Span};
use heddle_plugin::{Block, Function, Location, LocationId, Scope, Symbol, Value};
use rkyv::rancor::Panic;
use rkyv::util::AlignedVec;

use super::{Archive, Bindings, Columns, Renumber, Root, StoredBlock, lasting, variables};
use crate::{Body, debug};

const UNNUMBERED: u32 = u32::MAX;

/// Numbers dense ids in order of first use.
#[derive(Default)]
pub(super) struct Numbering {
    pub numbers: Vec<u32>,
    pub ids: Vec<u32>,
}

impl Numbering {
    #[inline]
    pub fn number(&mut self, id: u32) -> u32 {
        if id as usize >= self.numbers.len() {
            self.numbers.resize(id as usize + 1, UNNUMBERED);
        }
        let number = &mut self.numbers[id as usize];
        if *number == UNNUMBERED {
            *number = self.ids.len() as u32;
            self.ids.push(id);
        }
        *number
    }

    #[inline]
    pub fn get(&self, id: u32) -> Option<u32> {
        self.numbers.get(id as usize).copied().filter(|&number| number != UNNUMBERED)
    }

    fn clear(&mut self) {
        self.ids.drain(..).for_each(|id| self.numbers[id as usize] = UNNUMBERED);
    }
}

#[derive(Default)]
struct Tables {
    symbols: Numbering,
    records: Numbering,
}

impl Renumber for Tables {
    #[inline]
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        Symbol::from_raw(self.symbols.number(symbol.to_raw()))
    }

    #[inline]
    fn record(&mut self, record: Record) -> Record {
        Record::from_raw(self.records.number(record.to_raw()))
    }
}

/// Makes archives, and keeps its memory from one to the next.
#[derive(Default)]
pub struct Packer {
    search: DepthFirst,
    blocks: Numbering,
    values: Numbering,
    locations: Numbering,
    tables: Tables,
    columns: Columns,
}

impl Packer {
    pub fn pack(&mut self, body: &Body) -> Archive {
        let scratch = Bump::new();
        let function = body.read(&scratch);
        self.clear();
        self.tables.records.number(Record::EMPTY.to_raw());
        self.columns.signature = self.tables.records.number(function.signature().to_raw());
        self.columns.personality = function.personality().map_or(Symbol::NONE, |own| self.tables.symbol(own)).to_raw();
        self.number(body, &function);
        self.write_values(body);
        self.write_edges(body);
        let mut variables = Vec::new();
        if function.has_locations() {
            self.write_location_ids(body);
            if body.bindings.is_active() {
                variables = variables::pack(body, &self.values, &self.blocks, &mut self.locations);
                self.write_locations(body);
            }
        }
        if body.keeps_names() {
            self.write_names(body);
        }
        let mut lasting = Vec::new();
        if body.has_lasting() {
            lasting::pack(body, &self.values.ids, &self.blocks.ids, &mut self.tables, &mut lasting);
        }

        let origins = self.instructions().map(|value| body.origin(value));
        let block_origins = self.blocks.ids.iter().map(|&block| body.block_origin(Block::from_raw(block)));
        let bindings = Bindings {
            symbols: bytemuck::cast_slice(&self.tables.symbols.ids).to_vec(),
            records: bytemuck::cast_slice(&self.tables.records.ids).to_vec(),
            origins: origins.chain(block_origins).collect(),
        };
        let bytes = self.serialize(variables, lasting);
        Archive { range: 0..bytes.len(), storage: Arc::new(bytes), checksum: None, is_format_1: false, bindings }
    }

    fn clear(&mut self) {
        let Tables { symbols, records } = &mut self.tables;
        [&mut self.blocks, &mut self.values, &mut self.locations, symbols, records]
            .into_iter()
            .for_each(Numbering::clear);
        self.columns.nodes.clear();
        self.columns.names.clear();
        self.columns.word_columns().into_iter().for_each(Vec::clear);
    }

    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.values.ids[self.columns.first_instruction as usize..].iter().map(|&value| Value::from_raw(value))
    }

    fn number(&mut self, body: &Body, function: &Function<'_>) {
        let reachable = self.search.reverse_postorder(body, Block::ENTRY.to_raw()).iter().copied();
        for block in reachable.chain(function.blocks().map(Block::to_raw)) {
            self.blocks.number(block);
        }
        for argument in function.arguments() {
            self.values.number(argument.to_raw());
        }
        self.columns.argument_count = self.values.ids.len() as u32;

        let mut instructions = Vec::with_capacity(function.instruction_count());
        for &block in &self.blocks.ids {
            let (block, before) = (Block::from_raw(block), instructions.len());
            for value in function.instructions(block) {
                instructions.push(value);
                for &operand in function.operands(value).iter().filter(|&&operand| function.is_constant(operand)) {
                    number_constant(&mut self.values, body, operand);
                }
            }
            self.columns.blocks.extend(bytemuck::cast::<_, [u32; 4]>(StoredBlock {
                instructions: (instructions.len() - before) as u32,
                predecessors: function.predecessors(block).len() as u32,
                successors: function.successors(block).len() as u32,
                label: function.label(block).unwrap_or(0),
            }));
        }
        self.columns.first_instruction = self.values.ids.len() as u32;
        for value in instructions {
            self.values.number(value.to_raw());
        }
    }

    fn write_values(&mut self, body: &Body) {
        let Columns { nodes, operands, .. } = &mut self.columns;
        for &value in &self.values.ids {
            let (value, start) = (Value::from_raw(value), operands.len() as u32);
            operands.extend(body.operands(value).iter().map(|operand| self.values.numbers[operand.index()]));
            let operands = Span { start, len: operands.len() as u32 - start };
            nodes.extend(bytemuck::cast::<_, [u64; 3]>(Node { inst: self.tables.inst(body.inst(value)), operands }));
        }
    }

    fn write_edges(&mut self, body: &Body) {
        for &block in &self.blocks.ids {
            let node = body.blocks()[block as usize];
            for slot in node.predecessors.range().chain(node.successors.range()) {
                self.columns.edges.push(self.blocks.numbers[body.edges[slot].index()]);
                self.columns.edge_twins.push(body.edge_twins[slot]);
            }
        }
    }

    fn write_location_ids(&mut self, body: &Body) {
        self.locations.number(LocationId::NONE.to_raw());
        for &value in &self.values.ids[self.columns.first_instruction as usize..] {
            self.columns.location_ids.push(self.locations.number(body.sources()[value as usize].location.to_raw()));
        }
        self.write_locations(body);
    }

    /// Writes those that have been numbered since. Numbering the place that one is inlined at may lengthen the list.
    fn write_locations(&mut self, body: &Body) {
        let mut written = 4 * self.columns.locations.len() / size_of::<Location>();
        while let Some(&id) = self.locations.ids.get(written) {
            let location = debug::relative(body.locations[id as usize]);
            let scope = Scope::from_raw(self.tables.records.number(location.scope.to_raw()));
            let inlined_at = LocationId::from_raw(self.locations.number(location.inlined_at.to_raw()));
            self.columns.locations.extend(bytemuck::cast::<_, [u32; 5]>(Location { scope, inlined_at, ..location }));
            written += 1;
        }
    }

    fn write_names(&mut self, body: &Body) {
        let values = self.values.ids.iter().map(|&value| body.value_name(Value::from_raw(value)));
        for name in values.chain(self.blocks.ids.iter().map(|&block| body.block_name(Block::from_raw(block)))) {
            self.columns.names.extend_from_slice(name.as_bytes());
            self.columns.name_ends.push(self.columns.names.len() as u32);
        }
    }

    fn serialize(&mut self, variables: Vec<u32>, lasting: Vec<u32>) -> AlignedVec {
        let words: usize = self.columns.word_columns().iter().map(|column| column.len()).sum();
        let size =
            8 * self.columns.nodes.len() + 4 * (words + variables.len() + lasting.len()) + self.columns.names.len();
        let bytes = AlignedVec::with_capacity(size + size_of::<super::ArchivedRoot>() + Archive::ALIGN);
        let root = Root { variables, lasting, columns: std::mem::take(&mut self.columns) };
        let Ok(bytes) = rkyv::api::high::to_bytes_in::<_, Panic>(&root, bytes);
        self.columns = root.columns;
        bytes
    }
}

impl Columns {
    fn word_columns(&mut self) -> [&mut Vec<u32>; 7] {
        let Self { operands, blocks, edges, edge_twins, locations, location_ids, name_ends, .. } = self;
        [operands, blocks, edges, edge_twins, locations, location_ids, name_ends]
    }
}

/// Numbers a constant after its members. The nesting of types bounds the recursion.
fn number_constant(values: &mut Numbering, body: &Body, constant: Value) {
    if values.get(constant.to_raw()).is_none() {
        body.operands(constant).iter().for_each(|&member| number_constant(values, body, member));
        values.number(constant.to_raw());
    }
}
