//! Operands in Intel's syntax: `rax`, `1`, `offset name` and `qword ptr fs:[rax + 4*rcx + 8]`.

use super::cursor::Cursor;
use super::expression::{Binary, Expr, Operator, Parser};
use super::instruction::{Argument, Memory};
use super::{Assembler, Result};
use crate::{Class, Register};

const SIZES: [(&str, u8); 11] = [
    ("byte", 1),
    ("word", 2),
    ("dword", 4),
    ("qword", 8),
    ("mmword", 8),
    ("tbyte", 10),
    ("xword", 10),
    ("oword", 16),
    ("xmmword", 16),
    ("ymmword", 32),
    ("zmmword", 64),
];

/// Takes a register, with or without a `%`.
pub fn register(cursor: &mut Cursor<'_>) -> Result<Option<Register>> {
    let mut ahead = *cursor;
    let is_marked = ahead.eat("%");
    let mut name = ahead.word().to_ascii_lowercase();
    if name == "st" && ahead.eat("(") {
        name = format!("st({})", ahead.word());
        ahead.expect(")")?;
    }
    let Some(register) = Register::from_name(&name) else {
        let is_numbered = |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| rest.parse::<u8>().is_ok());
        if ["xmm", "ymm", "zmm"].into_iter().any(is_numbered) || is_marked && is_numbered("k") {
            return Err(format!("`{name}` is a register of AVX-512, which is not supported"));
        }
        return if is_marked { Err(format!("unknown register `%{name}`")) } else { Ok(None) };
    };
    *cursor = ahead;
    Ok(Some(register))
}

/// Takes `dword ptr`, or returns 0.
fn size(cursor: &mut Cursor<'_>) -> u8 {
    let mut ahead = *cursor;
    let word = ahead.word();
    match SIZES.iter().find(|known| known.0.eq_ignore_ascii_case(word)) {
        Some(&(_, bytes)) if ahead.eat_word("ptr") => {
            *cursor = ahead;
            bytes
        }
        _ => 0,
    }
}

/// Takes `fs:`.
fn segment(cursor: &mut Cursor<'_>) -> Result<Option<Register>> {
    let mut ahead = *cursor;
    let segment = register(&mut ahead)?.filter(|it| it.class == Class::Segment && ahead.eat(":"));
    if segment.is_some() {
        *cursor = ahead;
    }
    Ok(segment)
}

/// Moves the registers of a sum into `memory`, and returns what is left.
fn take_registers(expr: Expr, memory: &mut Memory) -> Result<Expr> {
    let (register, scale) = match expr {
        Expr::Register(register) => (register, None),
        Expr::Binary(binary) => match *binary {
            Binary { operator: Operator::Mul, left: Expr::Register(register), right: Expr::Number(scale), .. }
            | Binary { operator: Operator::Mul, left: Expr::Number(scale), right: Expr::Register(register), .. } => {
                (register, Some(scale))
            }
            Binary { operator: Operator::Add, left, right, .. } => {
                return match (take_registers(left, memory)?, take_registers(right, memory)?) {
                    (Expr::Number(0), only) | (only, Expr::Number(0)) => Ok(only),
                    (left, right) => Expr::binary(Operator::Add, left, right),
                };
            }
            Binary { operator: Operator::Sub, left, right, .. } => {
                return Expr::binary(Operator::Sub, take_registers(left, memory)?, right);
            }
            other => return Ok(Expr::Binary(other.into())),
        },
        other => return Ok(other),
    };
    if scale.is_none() && memory.base.is_none() && !matches!(register.class, Class::Xmm | Class::Ymm) {
        memory.base = Some(register);
    } else if memory.index.is_some() {
        return Err("an address has too many registers".into());
    } else if scale.is_none() && register == Register::new(Class::Qword, 4) {
        // The stack pointer can only be a base.
        memory.index = memory.base.replace(register);
    } else {
        (memory.index, memory.scale) = (Some(register), scale.unwrap_or(1));
    }
    Ok(Expr::Number(0))
}

impl Assembler<'_> {
    pub(super) fn intel_argument(&mut self, cursor: &mut Cursor<'_>) -> Result<Argument> {
        if cursor.eat_word("offset") {
            if cursor.eat_word("flat") {
                cursor.expect(":")?;
            }
            return self.expression(cursor).map(Argument::Immediate);
        }
        cursor.eat_word("short");
        let mut memory = Memory { bytes: size(cursor), segment: segment(cursor)?, ..Memory::at(Expr::Number(0)) };
        // The segment may also stand inside the brackets.
        let mut inside = *cursor;
        let inner_segment = if inside.eat("[") { segment(&mut inside)? } else { None };
        if inner_segment.is_some() {
            (*cursor, memory.segment) = (inside, inner_segment);
        }
        let mut parser = Parser { assembler: self, cursor, takes_registers: true, has_brackets: false };
        let expr = parser.binary(0, 0)?;
        memory.is_bare = !parser.has_brackets && memory.bytes == 0 && memory.segment.is_none();
        if inner_segment.is_some() {
            cursor.expect("]")?;
        }
        Ok(match (self.folded(expr), memory.is_bare) {
            (Expr::Register(register), true) => Argument::Register(register),
            (number @ Expr::Number(_), true) => Argument::Immediate(number),
            // The distance between two labels is a number too.
            (Expr::Binary(binary), true)
                if binary.operator == Operator::Sub && matches!(binary.right, Expr::Symbol(..)) =>
            {
                Argument::Immediate(Expr::Binary(binary))
            }
            (expr, true) => Argument::Memory(Memory { displacement: expr, ..memory }),
            (expr, false) => {
                let displacement = take_registers(expr, &mut memory)?;
                Argument::Memory(Memory { displacement: self.folded(displacement), ..memory })
            }
        })
    }
}
