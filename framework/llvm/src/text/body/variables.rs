//! The records that say where the source's variables lie.

use heddle_plugin::Type;

use super::BodyReader;
use super::locals::Meaning;
use crate::lower::body::Declaration;
use crate::text::cursor::Cursor;
use crate::text::metadata::node;

impl<'t> BodyReader<'_, 't> {
    /// Looks at the operands of a `#dbg_declare`, or of the call that stood for one, without consuming them.
    pub(super) fn declare_variable(&mut self) {
        if let Some(declaration) = self.declaration(self.parser.input) {
            self.out.declare_variable(declaration);
        }
    }

    fn declaration(&mut self, mut input: Cursor<'t>) -> Option<Declaration> {
        let nodes = &self.parser.tables.nodes;
        let next_operand = |input: &mut Cursor<'_>, after| input.eat(after).then(|| input.eat_word("metadata"));
        let is_call = next_operand(&mut input, b'(')?;
        let name = input.eat_word("ptr").then(|| input.name(b'%').ok())??;
        let local = self.work.locals.find(&name);
        let Meaning::Value(address) = self.work.locals.get(local) else { return None };
        next_operand(&mut input, b',')?;
        let variable = node(&mut input, nodes).ok()?;
        next_operand(&mut input, b',')?;
        (input.eat_word("!DIExpression") && input.eat(b'(')).then_some(())?;
        let is_indirect = input.eat_word("DW_OP_deref");
        let has_location =
            input.eat(b')') && (!is_call || input.eat(b')')) && input.eat(b',') && (!is_call || input.eat_word("!dbg"));
        let location =
            node(&mut input, nodes).ok().filter(|_| has_location && self.out.body.ty(address) == Type::PTR)?;
        let local = *self.parser.tables.local_numbers.get(&variable)?;
        Some(Declaration { address, local, location: self.source_location(location).ok()?, is_indirect })
    }
}
