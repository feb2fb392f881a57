//! The records that say where the source's variables lie, and what they hold.

use heddle_plugin::LocationId;
use smallvec::{SmallVec, smallvec};

use super::BodyReader;
use crate::bitcode::constants::{Constant, ValueId};
use crate::bitcode::stream::{Record, too_short};
use crate::error::Result;
use crate::lower::body::{Argument, Computation, RecordKind, VariableRecord};
use crate::lower::metadata::Graph;

pub const VALUE: u64 = 61;
const DECLARE: u64 = 62;
const ASSIGN: u64 = 63;
/// Like `VALUE`, with how far back the value is in place of a node.
pub const SIMPLE_VALUE: u64 = 64;

impl BodyReader<'_, '_> {
    /// `next_id` counts the instruction that the record follows.
    pub(super) fn variable_record(&mut self, record: &Record<'_>, next_id: ValueId) -> Result {
        let &[location, variable, expression, first] = record.operands.first_chunk().ok_or_else(too_short)?;
        let arguments = match record.code {
            SIMPLE_VALUE => smallvec![self.argument(next_id.wrapping_sub(first as ValueId))],
            _ => self.arguments(first)?,
        };
        let kind = match record.code {
            DECLARE => RecordKind::Declare,
            ASSIGN => RecordKind::Assign(self.computation(self.arguments(record.get(6)?)?, record.get(5)?)?),
            _ => RecordKind::Value,
        };
        let (first, location) =
            (self.computation(arguments, expression)?, self.tables.nodes.node(location, self.source.nodes)?);
        let location = self.location_of(location)?;
        self.describe_variable(variable, location, first, kind)
    }

    /// The call that stood for a record up to LLVM 18. `name` is its kind.
    pub(super) fn variable_call(&mut self, name: &[u8], nodes: &[u64], location: LocationId) -> Result {
        let [first, variable, expression, ref rest @ ..] = *nodes else { return Ok(()) };
        let kind = match (name, rest) {
            (b"declare", []) => RecordKind::Declare,
            (b"value", []) => RecordKind::Value,
            (b"assign", &[_, address, expression]) => {
                RecordKind::Assign(self.computation(self.arguments(address)?, expression)?)
            }
            _ => return Ok(()),
        };
        let first = self.computation(self.arguments(first)?, expression)?;
        self.describe_variable(variable, location, first, kind)
    }

    fn describe_variable(
        &mut self,
        variable: u64,
        location: LocationId,
        first: Computation,
        kind: RecordKind,
    ) -> Result {
        if let Some(&local) = self.tables.local_numbers.get(&self.tables.nodes.node(variable, self.source.nodes)?) {
            self.out.describe_variable(VariableRecord { local, location, first, kind });
        }
        Ok(())
    }

    fn computation(&self, arguments: SmallVec<[Argument; 2]>, expression: u64) -> Result<Computation> {
        Ok(Computation {
            arguments,
            expression: self.tables.expression(self.tables.nodes.node(expression, self.source.nodes)?),
        })
    }

    fn arguments(&self, number: u64) -> Result<SmallVec<[Argument; 2]>> {
        let (nodes, base) = (&self.tables.nodes, self.source.nodes);
        let argument = |&number: &u64| {
            Ok(nodes.value(nodes.node(number, base)?).map_or(Argument::Unknown, |id| self.argument(id)))
        };
        nodes.argument_list(nodes.node(number, base)?).unwrap_or(&[number]).iter().map(argument).collect()
    }

    fn argument(&self, id: ValueId) -> Argument {
        let constant = || {
            let index = self.source.constant(self.tables, id)?;
            let ty = self.tables.types.data(self.tables.constants.type_of(index)).ok()?;
            match self.tables.constants.get(index, ty).ok()? {
                Constant::Zero => Some(Argument::Constant(ty, 0)),
                Constant::Bits(words) => Some(Argument::Constant(ty, *words.first()?)),
                _ => None,
            }
        };
        self.defined_local(id).map(|(value, _)| Argument::Value(value)).or_else(constant).unwrap_or(Argument::Unknown)
    }
}
