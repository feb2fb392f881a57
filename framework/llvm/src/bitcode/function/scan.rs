//! The first look at a body: its constants and metadata go into the tables, and the symbols that it names are listed.

use std::ops::Range;

use heddle_plugin::{Symbol, Type};

use super::decode::Instruction;
use super::is_instruction;
use crate::bitcode::constants::{Budget, Constant, Global, ValueId};
use crate::bitcode::stream::{Block, BlockInfo, Entry, Extent, Record};
use crate::bitcode::symbols::GlobalRecord;
use crate::bitcode::{Kind, Labels, NOWHERE, Tables, block, damaged};
use crate::error::Result;
use crate::lower::lasting::Attached;
use crate::lower::metadata::{Node, check_attachment};
use crate::lower::promises::Promises;
use crate::spelling::FUNCTION_TYPE_CHECK;

/// Where a function is defined, and what has been set aside of it.
pub struct Source<'t> {
    pub extent: Extent<'t>,
    pub personality: Option<Symbol>,
    /// Its `!func_sanitize`.
    pub type_check: Option<Node>,
    /// Its own constants in the table, and the number of the first as a value.
    pub constants: Range<usize>,
    pub first_constant: ValueId,
    /// How many of its instructions have a result.
    pub results: u32,
    /// Where its own nodes start in the table.
    pub nodes: u32,
    /// The alias tags and branch weights, each with the position of its instruction, in order.
    pub attachments: Vec<(u32, Node)>,
    /// The same for the hints of loops.
    pub loops: Vec<(u32, Node)>,
    /// Those that are lasting components, in order.
    pub attached: Vec<Attached>,
    /// Likewise what is promised of loads.
    pub promises: Vec<(u32, Promises)>,
    pub names: Option<Extent<'t>>,
}

impl Source<'_> {
    #[inline]
    pub fn first_instruction(&self) -> ValueId {
        self.first_constant + self.constants.len() as ValueId
    }

    /// Where in the table a value is, if it is a constant.
    #[inline]
    pub fn constant(&self, tables: &Tables<'_>, id: ValueId) -> Option<usize> {
        if id < tables.first_local() {
            return (id as usize).checked_sub(tables.globals.len());
        }
        let index = self.constants.start + id.checked_sub(self.first_constant)? as usize;
        (index < self.constants.end).then_some(index)
    }
}

pub struct Scanner<'a, 't> {
    info: &'a BlockInfo,
    labels: &'a mut Labels,
    budget: &'a mut Budget,
    record: Record<'t>,
}

impl<'a, 't> Scanner<'a, 't> {
    pub fn new(info: &'a BlockInfo, labels: &'a mut Labels, budget: &'a mut Budget) -> Self {
        Self { info, labels, budget, record: Record::default() }
    }

    pub fn scan(
        &mut self,
        tables: &mut Tables<'t>,
        function: &GlobalRecord<'t>,
        extent: Extent<'t>,
        references: &mut Vec<Symbol>,
    ) -> Result<Source<'t>> {
        let is_null = |id| matches!(tables.module_constant(id), Ok(Some((_, Constant::Zero))));
        let personality = function.personality().filter(|&id| !is_null(id)).map(|id| tables.symbol(id)).transpose()?;
        references.extend(personality);
        let first_constant = tables.first_local() + tables.types.function(function.ty())?.params.len() as ValueId;
        let (constants, attachments, names) = Default::default();
        let mut source = Source {
            extent,
            personality,
            type_check: None,
            constants,
            first_constant,
            results: 0,
            nodes: tables.nodes.base(),
            attachments,
            loops: Vec::new(),
            attached: Vec::new(),
            promises: Vec::new(),
            names,
        };
        let (mut block, mut instruction, mut next_id) =
            (self.info.open(extent), Instruction::default(), first_constant);
        loop {
            match block.next(&mut self.record)? {
                Entry::Record if is_instruction(self.record.code) => {
                    instruction.decode(&self.record, next_id, &tables.types)?;
                    next_id += ValueId::from(instruction.has_result);
                    for operand in instruction.operands.iter().filter(|operand| operand.id < source.first_instruction())
                    {
                        self.mention(tables, &source, operand.id, references)?;
                    }
                }
                Entry::Record => {}
                Entry::Block(inner) => match inner.id {
                    block::CONSTANTS if next_id == first_constant => {
                        source.constants = tables.constants.read(self.info.open(inner), &mut self.record)?;
                        next_id = source.first_instruction();
                    }
                    block::CONSTANTS => return Err(damaged("constants stand among instructions")),
                    block::METADATA => {
                        tables.nodes.read(self.info.open(inner), &mut self.record, Some(source.nodes))?
                    }
                    block::ATTACHMENTS => self.attachments(self.info.open(inner), tables, &mut source)?,
                    block::NAMES => source.names = Some(inner),
                    _ => {}
                },
                Entry::End => return Ok(Source { results: next_id - source.first_instruction(), ..source }),
            }
        }
    }

    #[inline]
    fn mention(
        &mut self,
        tables: &Tables<'_>,
        source: &Source<'_>,
        id: ValueId,
        references: &mut Vec<Symbol>,
    ) -> Result {
        if let Some(&Global::Symbol(symbol)) = tables.globals.get(id as usize) {
            references.push(symbol);
        } else if let Some(index) = source.constant(tables, id).filter(|&index| tables.constants.may_hold_values(index))
        {
            self.budget.enter()?;
            let constant = tables.constants.get(index, Type::VOID)?;
            if let Constant::BlockAddress(function, block) = constant {
                self.labels.add(tables.symbol(function)?, block);
            }
            for part in constant.parts() {
                self.budget.spend(1)?;
                self.mention(tables, source, part, references)?;
            }
            self.budget.leave();
        }
        Ok(())
    }

    /// A record has pairs of a kind and a node, after the position of an instruction unless it is about the function.
    fn attachments(&mut self, mut block: Block<'_, 't>, tables: &Tables<'_>, source: &mut Source<'_>) -> Result {
        while block.next_record(&mut self.record)? {
            let (position, pairs) = self.record.operands.as_rchunks();
            for &[kind, node] in pairs {
                for spec in tables.of_kind(kind) {
                    let origin = position.first().map_or(0, |&position| (position as u32).saturating_add(1));
                    source.attached.push(Attached { origin, spec, node: tables.nodes.node(node, source.nodes)? });
                }
                match (position, tables.kinds.get(&kind)) {
                    (&[position], Some(Kind::AliasTag | Kind::Weights)) => {
                        source.attachments.push((position as u32, tables.nodes.node(node, source.nodes)?));
                    }
                    (&[position], Some(Kind::Loop)) => {
                        source.loops.push((position as u32, tables.nodes.node(node, source.nodes)?));
                    }
                    ([], Some(Kind::Other(name))) if name == FUNCTION_TYPE_CHECK.as_bytes() => {
                        source.type_check = Some(tables.nodes.node(node, source.nodes)?);
                    }
                    (&[position], Some(&Kind::Promise(promise))) => {
                        let earlier = source.promises.pop_if(|latest| latest.0 == position as u32);
                        let mut promises = earlier.unwrap_or_default().1;
                        promises.add(promise, tables.nodes.node(node, source.nodes)?);
                        source.promises.push((position as u32, promises));
                    }
                    ([], Some(Kind::Other(name))) => check_attachment(name, NOWHERE)?,
                    _ => {}
                }
            }
        }
        source.attached.sort_by_key(|attached| attached.origin);
        Ok(())
    }
}
