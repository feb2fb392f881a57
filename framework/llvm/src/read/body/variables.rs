//! Ties the source's variables to stack slots. A slot's location says which variable it holds.

use heddle_ir::debug::INDIRECT;
use heddle_plugin::{Access, Block, Bump, Inst, Location, LocationId, Opcode, Type, Value};

use super::BodyReader;
use super::locals::Meaning;
use crate::read::cursor::Cursor;
use crate::read::metadata::{Node, node};

struct Declaration {
    address: Value,
    variable: Node,
    location: Node,
    is_indirect: bool,
}

impl<'t> BodyReader<'_, 't> {
    /// Looks at the operands of a `#dbg_declare`, or of the call that stood for one up to LLVM 18, without consuming
    /// them. A variable that lies in pieces, or behind a longer expression, gets no slot.
    pub(super) fn declare_variable(&mut self) -> Option<()> {
        let Declaration { address, variable, location, is_indirect } = self.declaration(self.parser.input)?;
        let local = *self.parser.tables.local_numbers.get(&variable)?;
        let location = self.source_location(location).ok().filter(|&location| location != LocationId::NONE)?;
        let location = self.body.locations()[location.to_raw() as usize];

        let opcode = self.body.inst(address).opcode;
        let (slot, is_indirect) = match opcode {
            Opcode::Alloca if self.body.operands(address).is_empty() => (address, is_indirect),
            _ if is_indirect => return None,
            Opcode::Argument if self.block == Block::ENTRY => (self.slot_holding(address), true),
            Opcode::Alloca if self.body.read(&Bump::new()).block_of(address) == Some(self.block) => {
                (self.slot_holding(address), true)
            }
            _ => return None,
        };
        let location =
            self.body.add_location(Location { local: local | if is_indirect { INDIRECT } else { 0 }, ..location });
        self.body.set_location(slot, location);
        Some(())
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
        let location = node(&mut input, nodes).ok().filter(|_| has_location && self.body.ty(address) == Type::PTR)?;
        Some(Declaration { address, variable, location, is_indirect })
    }

    /// For a variable outside the fixed frame. Nothing reads the slot, so optimising removes it.
    fn slot_holding(&mut self, address: Value) -> Value {
        let slot = self.body.insert(Inst::alloca(8, 8), &[], Block::ENTRY, self.entry_end.unwrap_or(Value::NONE));
        self.body.append(
            self.block,
            Inst::new(Opcode::Store, Type::VOID).with_access(Access::aligned(8)),
            &[slot, address],
        );
        slot
    }
}
