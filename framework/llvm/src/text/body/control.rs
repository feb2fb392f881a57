//! Terminators, phis and landing pads.

use heddle_plugin::{Inst, Opcode, Type, Value};

use super::{BodyReader, Incoming, Mention};
use crate::error::Result;

impl BodyReader<'_, '_> {
    /// Consumes `label %name`, the current block's next successor.
    #[inline(always)]
    pub(super) fn successor(&mut self) -> Result {
        self.parser.input.expect_word("label")?;
        let target = self.block_name()?;
        self.work.edges.push((self.out.block, target));
        Ok(())
    }

    /// A bracketed list of successors.
    pub(super) fn successors(&mut self) -> Result {
        self.parser.input.expect(b'[')?;
        let mut is_first = true;
        while !self.parser.input.ends_list(b']', std::mem::take(&mut is_first))? {
            self.successor()?;
        }
        Ok(())
    }

    #[inline(always)]
    fn block_name(&mut self) -> Result<Mention> {
        if self.parser.input.peek() == b'%' {
            self.mention()
        } else {
            Err(self.parser.input.expected("a block's name"))
        }
    }

    pub(super) fn branch(&mut self) -> Result<Value> {
        if self.parser.input.peek() == b'l' {
            self.successor()?;
            let found = self.attachments()?;
            let inst = self.with_weights(Inst::new(Opcode::Jump, Type::VOID), &found)?;
            return Ok(self.out.emit(inst, &[]));
        }
        let (_, condition) = self.typed_value()?;
        for _ in 0..2 {
            self.parser.input.expect(b',')?;
            self.successor()?;
        }
        let found = self.attachments()?;
        let inst = self.with_weights(Inst::new(Opcode::Branch, Type::VOID), &found)?;
        Ok(self.out.emit(inst, &[condition]))
    }

    pub(super) fn ret(&mut self) -> Result<Value> {
        let result = if self.parser.input.eat_word("void") { None } else { Some(self.operand()?) };
        Ok(self.out.emit_plain(Opcode::Ret, Type::VOID, result.as_slice()))
    }

    pub(super) fn switch(&mut self) -> Result<Value> {
        let selector = self.operand()?;
        self.out.work.operands.clear();
        self.out.work.operands.push(selector);
        self.parser.input.expect(b',')?;
        self.successor()?;
        self.parser.input.expect(b'[')?;
        while !self.parser.input.eat(b']') {
            let case = self.operand()?;
            self.out.work.operands.push(case);
            self.parser.input.expect(b',')?;
            self.successor()?;
        }
        Ok(self.out.emit_gathered(Inst::new(Opcode::Switch, Type::VOID)))
    }

    pub(super) fn indirect_jump(&mut self) -> Result<Value> {
        let address = self.operand()?;
        self.parser.input.expect(b',')?;
        self.successors()?;
        Ok(self.out.emit_plain(Opcode::IndirectJump, Type::VOID, &[address]))
    }

    pub(super) fn phi(&mut self) -> Result<Value> {
        self.out.begin_phi()?;
        let (flags, ty) = (self.parser.input.flags(), self.parser.value_type()?);
        let mut has_more = self.parser.input.peek() == b'[';
        while has_more {
            self.parser.input.expect(b'[')?;
            let is_named = self.parser.input.peek() == b'%';
            let value = if is_named { Incoming::Named(self.mention()?) } else { Incoming::Constant(self.value(ty)?) };
            self.parser.input.expect(b',')?;
            let from = self.block_name()?;
            self.parser.input.expect(b']')?;
            self.work.incoming.push((value, from));
            has_more = self.parser.input.eat_operand_comma();
        }
        let phi = self.out.end_phi(ty, flags);
        self.work.phis.push((phi, self.out.block, self.work.incoming.len()));
        Ok(phi)
    }

    pub(super) fn landing_pad(&mut self) -> Result<Value> {
        let ty = self.parser.value_type()?;
        let is_cleanup = self.parser.input.eat_word("cleanup");
        self.out.work.operands.clear();
        while self.parser.input.eat_word("catch") || self.parser.input.eat_word("filter") {
            let (at, clause) = (self.parser.input.at, self.operand()?);
            self.out.clause(clause, at)?;
        }
        Ok(self.out.emit_gathered(Inst::new(Opcode::LandingPad, ty).with_imm(is_cleanup.into())))
    }
}
