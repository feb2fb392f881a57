//! Function bodies.
//!
//! The records that give an instruction its location, and the debug records that precede it in the text, follow it
//! here. So an instruction is lowered only once the next one starts.

mod decode;
mod instruction;
mod scan;
mod value;
mod variables;

use heddle_ir::{Body, Module};
use heddle_plugin::{Block, Location, LocationId, Signature, Value};
use rustc_hash::FxHashMap;

use self::decode::Instruction;
pub use self::scan::{Scanner, Source};
use super::constants::{Budget, ValueId};
use super::stream::{Record, bytes_of, too_short};
use super::{NOWHERE, Reader, Tables, damaged};
use crate::error::{Result, lossy};
use crate::lower::body::{self as lowering, Lowering};
use crate::lower::metadata::{Metadata, Node, NodeCaches};

const BLOCK_COUNT: u64 = 1;
const LOCATION_AGAIN: u64 = 33;
const LOCATION: u64 = 35;
const OPERAND_BUNDLE: u64 = 55;

/// How many members the constants of one body may have, all told.
const MOST_CONSTANT_MEMBERS: u64 = 1 << 24;

#[inline]
fn is_instruction(code: u64) -> bool {
    !matches!(code, BLOCK_COUNT | LOCATION_AGAIN | LOCATION | OPERAND_BUNDLE | 60..=66)
}

/// A line, a column, a scope, and the call that it was inlined into.
type RawLocation = [u64; 4];

/// What a value of the function stands for.
#[derive(Clone, Copy)]
enum Local {
    Unknown,
    /// It has been used, and has this stand-in.
    Expected(Value),
    /// With whether its instruction made it, and so may name it.
    Defined(Value, bool),
}

/// The tables that one thread reuses from body to body of one module.
#[derive(Default)]
pub struct Workspace {
    lowering: lowering::Workspace,
    lists: Lists,
}

#[derive(Default)]
struct Lists {
    /// By number, from the first instruction's.
    locals: Vec<Local>,
    edges: Vec<(Block, u64)>,
    /// Each phi with its block, and where its part of `incoming` ends.
    phis: Vec<(Value, Block, usize)>,
    /// A constant, or else the number of a value; and the predecessor.
    incoming: Vec<(std::result::Result<Value, ValueId>, u64)>,
    /// Those of calls: by attributes, type, convention and the types of variadic arguments.
    signatures: FxHashMap<Box<[u64]>, Signature>,
    signature_key: Vec<u64>,
    nodes: NodeCaches,
}

struct BodyReader<'a, 't> {
    reader: &'a Reader<'t>,
    tables: &'a Tables<'t>,
    source: &'a Source<'t>,
    out: Lowering<'a>,
    work: &'a mut Lists,
    budget: Budget,
    /// The number of the next value, and the position of the next instruction.
    next_id: ValueId,
    position: u32,
    /// Those of the instructions from there on.
    attachments: &'a [(u32, Node)],
    has_ended_block: bool,
}

/// An instruction that has been decoded, with what the records around it say.
#[derive(Default)]
struct Pending {
    instruction: Instruction,
    location: Option<RawLocation>,
    /// The tag of its first operand bundle, and how far back that bundle's first operand is.
    bundle: Option<(u64, Option<u64>)>,
}

pub(super) fn read(
    reader: &Reader<'_>,
    module: &Module,
    source: &Source<'_>,
    body: &mut Body,
    work: &mut Workspace,
) -> Result {
    let Workspace { lowering, lists } = work;
    lists.locals.clear();
    lists.edges.clear();
    lists.phis.clear();
    lists.incoming.clear();
    if let Some(personality) = source.personality {
        body.set_personality(personality);
    }
    let mut reader = BodyReader {
        reader,
        tables: &reader.tables,
        source,
        out: Lowering::new(module, &reader.tables.layout, body, lowering),
        work: lists,
        budget: Budget::new(MOST_CONSTANT_MEMBERS),
        next_id: source.first_instruction(),
        position: 0,
        attachments: &source.attachments,
        has_ended_block: false,
    };
    reader.instructions()?;
    reader.finish()
}

impl<'a, 't> BodyReader<'a, 't> {
    fn instructions(&mut self) -> Result {
        let (mut block, mut record) = (self.reader.info.open(self.source.extent), Record::default());
        let (mut pending, mut is_pending, mut bundle, mut latest) = (Pending::default(), false, None, None);
        while block.next_record(&mut record)? {
            match record.code {
                LOCATION => {
                    latest = Some(*record.operands.first_chunk().ok_or_else(too_short)?);
                    pending.location = latest;
                }
                LOCATION_AGAIN => pending.location = latest,
                OPERAND_BUNDLE => bundle = bundle.or(Some((record.get(0)?, record.get(1).ok()))),
                variables::VALUE..=variables::SIMPLE_VALUE if is_pending => {
                    self.begin_instruction();
                    self.variable_record(&record, self.next_id + ValueId::from(pending.instruction.has_result))?;
                }
                code if is_instruction(code) => {
                    if std::mem::replace(&mut is_pending, true) {
                        self.lower(&pending)?;
                    }
                    pending.instruction.decode(&record, self.next_id, &self.tables.types)?;
                    (pending.location, pending.bundle) = (None, bundle.take());
                }
                _ => {}
            }
        }
        if is_pending {
            self.lower(&pending)?;
        }
        if self.has_ended_block { Ok(()) } else { Err(damaged("the last block has no terminator")) }
    }

    /// Origins only order the blocks.
    #[inline]
    fn begin_instruction(&mut self) {
        self.out.origin = self.position as usize + 1;
        if std::mem::take(&mut self.has_ended_block) {
            self.out.block = self.out.body.add_block();
            self.out.body.set_block_origin(self.out.block, self.position + 1);
        } else if self.position == 0 {
            self.out.body.set_block_origin(Block::ENTRY, 1);
        }
    }

    #[inline]
    fn lower(&mut self, pending: &Pending) -> Result {
        self.begin_instruction();
        self.out.work.emitted.clear();
        let result = self.instruction(pending)?;
        self.work.edges.extend(self.successors(pending).iter().map(|&to| (self.out.block, to)));
        if pending.instruction.has_result {
            self.define(result)?;
        }
        if let Some(location) = pending.location.filter(|_| !self.out.work.emitted.is_empty()) {
            let location = self.location(location)?;
            self.out.locate(location);
        }
        if self.out.is_terminator(result) {
            self.out.entry_end.get_or_insert(result);
            self.has_ended_block = true;
        }
        self.position += 1;
        Ok(())
    }

    #[inline]
    fn successors<'p>(&self, pending: &'p Pending) -> &'p [u64] {
        if matches!(pending.instruction.operation, decode::Operation::Phi(_)) {
            &[]
        } else {
            &pending.instruction.blocks
        }
    }

    #[inline]
    fn metadata(&mut self) -> Metadata<'_, &'a Tables<'t>> {
        Metadata { graph: self.tables, caches: &mut self.work.nodes }
    }

    /// The current instruction's alias tag or branch weights.
    #[inline]
    fn attachment(&mut self) -> Option<Node> {
        while self.attachments.first().is_some_and(|&(position, _)| position < self.position) {
            self.attachments = &self.attachments[1..];
        }
        self.attachments.first().filter(|&&(position, _)| position == self.position).map(|&(_, node)| node)
    }

    fn location_of(&mut self, node: Node) -> Result<LocationId> {
        let mut metadata = Metadata { graph: self.tables, caches: &mut self.work.nodes };
        self.out.location(&mut metadata, &self.tables.local_numbers, node)
    }

    fn location(&mut self, [line, column, scope, inlined_at]: RawLocation) -> Result<LocationId> {
        let node = |number| self.tables.nodes.optional(number, self.source.nodes);
        let (Some(scope), inlined_at) = (node(scope)?, node(inlined_at)?) else { return Ok(LocationId::NONE) };
        let inlined_at = inlined_at.map_or(Ok(LocationId::NONE), |call| self.location_of(call))?;
        let local = self.tables.local_numbers.get(&scope).copied().unwrap_or(0);
        let [line, column] = [line, column].map(|number| number.try_into().unwrap_or(0));
        let location = Location { line, column, scope: self.metadata().scope(scope)?, inlined_at, local };
        Ok(self.out.intern_location(location))
    }

    fn block(&self, number: u64) -> Result<Block> {
        let exists = number <= self.out.block.index() as u64;
        exists.then(|| Block::new(number as usize)).ok_or_else(|| damaged("a block is not defined"))
    }

    /// What has to wait until every value and block is defined.
    fn finish(&mut self) -> Result {
        for &(from, to) in &self.work.edges {
            self.out.add_edge(from, self.block(to)?, NOWHERE)?;
        }
        let mut start = 0;
        for &(phi, block, end) in &self.work.phis {
            let entries = &self.work.incoming[std::mem::replace(&mut start, end)..end];
            for &(incoming, from) in entries {
                let value = incoming.or_else(|id| self.defined_local(id).map(|(value, _)| value).ok_or(id));
                let value = value.ok().filter(|&value| self.out.body.ty(value) == self.out.body.ty(phi));
                let value = value.ok_or_else(|| damaged("a phi's value is not defined, or has another type"))?;
                self.out.list_incoming(phi, self.block(from)?, value, incoming.is_ok(), NOWHERE)?;
            }
            self.out.fill_phi(phi, block, entries.len())?;
        }
        self.out.finish();
        if !self.source.attached.is_empty() {
            let metadata = Metadata { graph: self.tables, caches: &mut self.work.nodes };
            metadata.attach_to_body(self.out.body, self.out.module, &self.source.attached)?;
        }
        for (&number, &label) in self.reader.labels.0.get(&self.out.body.symbol()).into_iter().flatten() {
            match self.block(number)? {
                Block::ENTRY => return Err(damaged("the address of an entry block is taken")),
                block => self.out.body.set_label(block, label),
            }
        }
        if self.out.body.keeps_names() { self.names() } else { Ok(()) }
    }

    fn names(&mut self) -> Result {
        const BLOCK_NAME: u64 = 2;
        let Some(extent) = self.source.names else { return Ok(()) };
        let (mut block, mut record) = (self.reader.info.open(extent), Record::default());
        while block.next_record(&mut record)? {
            let (number, name) = (record.get(0)?, bytes_of(record.rest(1)));
            if record.code == BLOCK_NAME {
                let block = self.block(number)?;
                self.out.body.set_block_name(block, &lossy(&name));
            } else if let Some((value, true)) = self.defined_local(number as ValueId) {
                self.out.body.set_value_name(value, &lossy(&name));
            }
        }
        Ok(())
    }
}
