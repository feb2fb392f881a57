//! The records that say where the source's variables lie, and what they hold.

use smallvec::SmallVec;

use super::BodyReader;
use super::locals::Meaning;
use crate::lower::body::{Argument, Computation, RecordKind, VariableRecord};
use crate::lower::metadata::{Graph, Node};
use crate::text::metadata::skip_operand;

impl BodyReader<'_, '_> {
    /// Looks at the operands of a `#dbg_` record, or of the call that stood for one, without consuming them. `name` starts
    /// with its kind. One that cannot be read is left out.
    pub(super) fn describe_variable(&mut self, name: &[u8]) {
        let before = self.parser.input;
        if let Some(record) = self.variable_record(name) {
            self.out.describe_variable(record);
        }
        self.parser.input = before;
    }

    fn variable_record(&mut self, name: &[u8]) -> Option<VariableRecord> {
        let is = |kind: &str| name.starts_with(kind.as_bytes()) && name.get(kind.len()) != Some(&b'_');
        let kind = ["declare", "value", "assign"].into_iter().find(|kind| is(kind))?;
        let is_call = self.next_record_operand(b'(')?;
        let arguments = self.record_arguments()?;
        let (variable, expression) = (self.next_record_node()?, self.next_record_node()?);
        let first = Computation { arguments, expression: self.parser.metadata().graph.expression(expression) };
        let kind = match kind {
            "declare" => RecordKind::Declare,
            "value" => RecordKind::Value,
            _ => {
                self.next_record_node()?;
                self.next_record_operand(b',')?;
                let (arguments, expression) = (self.record_arguments()?, self.next_record_node()?);
                RecordKind::Assign(Computation {
                    arguments,
                    expression: self.parser.metadata().graph.expression(expression),
                })
            }
        };
        let input = &mut self.parser.input;
        ((!is_call || input.eat(b')')) && input.eat(b',') && (!is_call || input.eat_word("!dbg"))).then_some(())?;
        let (location, local) = (self.parser.node().ok()?, *self.parser.tables.local_numbers.get(&variable)?);
        Some(VariableRecord { local, location: self.source_location(location).ok()?, first, kind })
    }

    /// Consumes what precedes an operand, and says whether that is a call's.
    fn next_record_operand(&mut self, separator: u8) -> Option<bool> {
        self.parser.input.eat(separator).then(|| self.parser.input.eat_word("metadata"))
    }

    fn next_record_node(&mut self) -> Option<Node> {
        self.next_record_operand(b',')?;
        self.parser.node().ok()
    }

    fn record_arguments(&mut self) -> Option<SmallVec<[Argument; 2]>> {
        let mut arguments = SmallVec::new();
        let is_list = self.parser.input.eat_word("!DIArgList") && self.parser.input.eat(b'(');
        while if is_list {
            !self.parser.input.ends_list(b')', arguments.is_empty()).ok()?
        } else {
            arguments.is_empty()
        } {
            let before = self.parser.input;
            arguments.push(self.record_argument().unwrap_or(Argument::Unknown));
            self.parser.input = before;
            skip_operand(&mut self.parser.input).ok()?;
        }
        Some(arguments)
    }

    fn record_argument(&mut self) -> Option<Argument> {
        let ty = (self.parser.input.peek() != b'!').then(|| self.parser.value_type().ok())??;
        let input = &mut self.parser.input;
        if input.peek() == b'%' {
            let local = self.work.locals.find(&input.name(b'%').ok()?);
            return if let Meaning::Value(value) = self.work.locals.get(local) {
                Some(Argument::Value(value))
            } else {
                None
            };
        } else if input.eat_word("null") {
            return Some(Argument::Constant(ty, 0));
        }
        let words = (ty.is_scalar() && input.is_at_literal()).then(|| input.literal(ty).ok())??;
        Some(Argument::Constant(ty, *words.first()?))
    }
}
