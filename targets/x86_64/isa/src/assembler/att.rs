//! Operands in AT&T's syntax: `%rax`, `$1`, `%fs:8(%rax,%rcx,4)` and `*%rax`.

use super::cursor::Cursor;
use super::expression::Expr;
use super::instruction::{Argument, Memory};
use super::{Assembler, Result, intel};
use crate::{Class, Register};

fn register(cursor: &mut Cursor<'_>) -> Result<Option<Register>> {
    if cursor.is_at("%") { intel::register(cursor) } else { Ok(None) }
}

/// Whether a parenthesis opens the registers of an address, rather than its displacement.
fn is_at_registers(mut cursor: Cursor<'_>) -> bool {
    cursor.eat("(") && (cursor.is_at("%") || cursor.is_at(","))
}

impl Assembler<'_> {
    pub(super) fn att_argument(&mut self, cursor: &mut Cursor<'_>) -> Result<Argument> {
        if cursor.eat("$") {
            return self.expression(cursor).map(Argument::Immediate);
        }
        let is_indirect = cursor.eat("*");
        let mut memory = Memory::at(Expr::Number(0));
        match register(cursor)? {
            Some(segment) if segment.class == Class::Segment && cursor.eat(":") => memory.segment = Some(segment),
            Some(register) => return Ok(Argument::Register(register)),
            None => {}
        }
        if !is_at_registers(*cursor) {
            memory.displacement = self.expression(cursor)?;
        }
        if !cursor.eat("(") {
            memory.is_bare = !is_indirect && memory.segment.is_none();
            return Ok(Argument::Memory(memory));
        }
        memory.base = register(cursor)?;
        if cursor.eat(",") {
            memory.index = register(cursor)?;
            if (memory.index.is_none() || cursor.eat(",")) && !cursor.is_at(")") {
                memory.scale = self.number(cursor)?;
            }
        }
        cursor.expect(")")?;
        Ok(Argument::Memory(memory))
    }
}
