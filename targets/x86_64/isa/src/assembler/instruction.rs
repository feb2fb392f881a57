//! Reads an instruction, finds its row in the table, and encodes it.

use super::cursor::Cursor;
use super::expression::Expr;
use super::layout::Variable;
use super::relocate::{Field, Load, Specifier, Use};
use super::{Assembler, Result, Syntax};
use crate::table::{Operand, Row, Slot, rows_of};
use crate::{Address, Class, Encoding, Fields, Register, Rm};

const MAX_OPERANDS: usize = 4;
const SEGMENT_PREFIXES: [u8; 6] = [0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65];
const REX_W: u8 = 0x48;

#[derive(Clone)]
pub struct Memory {
    pub segment: Option<Register>,
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: i64,
    pub displacement: Expr,
    /// The size that the text gives it, or 0.
    pub bytes: u8,
    /// Whether it is an expression and nothing more. To a branch, that is the target itself.
    pub is_bare: bool,
}

impl Memory {
    pub fn at(displacement: Expr) -> Self {
        Self { segment: None, base: None, index: None, scale: 1, displacement, bytes: 0, is_bare: false }
    }

    pub fn segment_prefix(&self) -> Option<u8> {
        self.segment.map(|segment| SEGMENT_PREFIXES[usize::from(segment.number)])
    }

    pub fn has_short_address(&self) -> bool {
        [self.base, self.index].iter().flatten().any(|register| register.class == Class::Dword)
    }

    fn vector_index(&self) -> Option<Class> {
        self.index.map(|index| index.class).filter(|class| matches!(class, Class::Xmm | Class::Ymm))
    }

    fn is_relative(&self) -> bool {
        self.base.is_some_and(|base| base.class == Class::InstructionPointer)
    }

    /// The operand, and the part of it that is left to fill in.
    fn encode(&self) -> Result<(Rm, Option<&Expr>)> {
        let width = if self.has_short_address() { Class::Dword } else { Class::Qword };
        let is_good_index =
            |index: Register| self.vector_index().is_some() || index.class == width && index.number != 4;
        let is_valid = match self.is_relative() {
            true => self.index.is_none(),
            false => self.base.is_none_or(|base| base.class == width) && self.index.is_none_or(is_good_index),
        };
        if !is_valid {
            return Err("these registers do not make an address".into());
        }
        let shift = [1, 2, 4, 8].iter().position(|&scale| scale == self.scale).ok_or("a scale must be 1, 2, 4 or 8")?;
        let (displacement, patch) = match &self.displacement {
            Expr::Number(number) if width == Class::Dword => (Field::data(4).checked(*number)? as i32, None),
            Expr::Number(number) => (Field { bytes: 4, usage: Use::SignExtended }.checked(*number)? as i32, None),
            Expr::Symbol(_, Some(Specifier::TLSCALL)) => (0, None),
            expr => (0, Some(expr)),
        };
        if self.is_relative() {
            return Ok((Rm::Relative(displacement), patch));
        }
        let [base, index] = [self.base, self.index].map(|register| register.map(|it| it.number));
        let shift = if index.is_some() { shift as u8 } else { 0 };
        Ok((Rm::Memory(Address { base, index, shift, displacement, is_patched: patch.is_some() }), patch))
    }
}

#[derive(Clone)]
pub enum Argument {
    Register(Register),
    Immediate(Expr),
    Memory(Memory),
}

#[derive(Clone, Default)]
pub struct Instruction {
    pub prefixes: Vec<u8>,
    pub mnemonic: String,
    /// In Intel's order.
    pub arguments: Vec<Argument>,
    /// The size that the mnemonic gives the operation, or 0.
    pub size: u8,
    /// The same for the operand that may be in memory.
    pub source_size: u8,
}

fn prefix(word: &str) -> Option<u8> {
    Some(match word {
        "lock" => 0xf0,
        "rep" | "repe" | "repz" | "xrelease" => 0xf3,
        "repne" | "repnz" | "xacquire" | "bnd" => 0xf2,
        "data16" => 0x66,
        "addr32" => 0x67,
        "notrack" => 0x3e,
        "rex" => 0x40,
        "rex64" | "rex.w" => REX_W,
        _ => SEGMENT_PREFIXES[usize::from(Register::from_name(word).filter(|it| it.class == Class::Segment)?.number)],
    })
}

/// The bytes of memory that a row's operand stands for.
fn memory_size(operand: Operand) -> Option<u8> {
    match operand {
        Operand::Either(_, bytes) | Operand::Memory(bytes) | Operand::Absolute(bytes) => Some(bytes),
        _ => None,
    }
}

/// A number as an operation of so many bytes sees it: `0xffff` is -1 in 16 bits.
fn wrapped(number: i64, bytes: u8) -> i64 {
    let spare = 64 - 8 * u32::from(bytes);
    if Field::data(bytes).holds(number) { number << spare >> spare } else { number }
}

impl Instruction {
    fn fits(&self, row: &Row) -> bool {
        let operands = row.operands();
        let memory = operands.iter().find_map(|&operand| memory_size(operand));
        let size = if row.size == 0 { memory } else { Some(row.size) };
        // The short form of `xchg eax, eax` is `nop`, which does not clear the upper half.
        let is_eax = |it: &Argument| matches!(it, Argument::Register(Register { class: Class::Dword, number: 0 }));
        operands.len() == self.arguments.len()
            && (self.size == 0 || size == Some(self.size))
            && (self.source_size == 0 || memory == Some(self.source_size))
            && operands.iter().zip(&self.arguments).all(|(&operand, argument)| self.takes(row, operand, argument))
            && !(row.mnemonic() == "xchg" && row.encoding.opcode == 0x90 && self.arguments.iter().all(is_eax))
    }

    fn takes(&self, row: &Row, operand: Operand, argument: &Argument) -> bool {
        match (operand, argument) {
            (Operand::Register(class, _) | Operand::Either(class, _), Argument::Register(register)) => {
                register.class == class || (register.class, class) == (Class::HighByte, Class::Byte)
            }
            (Operand::Fixed(fixed), Argument::Register(register)) => fixed == *register,
            (Operand::One, Argument::Immediate(value)) => matches!(value, Expr::Number(1)),
            (Operand::Immediate(bytes), Argument::Immediate(Expr::Number(number))) => Field::data(bytes).holds(*number),
            (Operand::SignExtended(bytes), Argument::Immediate(Expr::Number(number))) => {
                Field { bytes, usage: Use::SignExtended }.holds(wrapped(*number, row.size))
            }
            (Operand::Immediate(_) | Operand::SignExtended(4), Argument::Immediate(_)) => true,
            (Operand::Relative(_), Argument::Memory(memory)) => memory.is_bare,
            (Operand::Gather(class), Argument::Memory(memory)) => memory.vector_index() == Some(class),
            (Operand::Absolute(_), Argument::Memory(memory)) if memory.base.or(memory.index).is_some() => false,
            (_, Argument::Memory(memory)) if memory.is_bare && matches!(row.mnemonic(), "jmp" | "call") => false,
            (_, Argument::Memory(memory)) => {
                let is_as_large = |bytes| bytes == memory.bytes || bytes == 0 || memory.bytes == 0;
                memory.vector_index().is_none() && memory_size(operand).is_some_and(is_as_large)
            }
            _ => false,
        }
    }

    fn memory(&self) -> Option<&Memory> {
        self.arguments.iter().find_map(|it| if let Argument::Memory(memory) = it { Some(memory) } else { None })
    }

    /// The rows that fit. They agree on the size of an operand in memory.
    fn rows(&self) -> Result<Vec<&'static Row>> {
        let mut rows: Vec<&Row> = rows_of(&self.mnemonic).iter().filter(|row| self.fits(row)).collect();
        let size = |row: &Row| row.operands().iter().find_map(|&operand| memory_size(operand));
        if self.memory().is_some() && rows.iter().any(|row| size(row) != size(rows[0])) {
            let usual = match &*self.mnemonic {
                "push" | "pop" => 8,
                "bt" | "bts" | "btr" | "btc" | "cvtsi2ss" | "cvtsi2sd" | "vcvtsi2ss" | "vcvtsi2sd" | "nop" => 4,
                mnemonic => return Err(format!("nothing tells the size of this `{mnemonic}`")),
            };
            rows.retain(|row| row.size == usual);
        }
        Ok(rows)
    }

    fn encode(&self, row: &Row) -> Result<Encoded> {
        let (mut fields, mut patch, mut immediates) = (Fields::default(), None, Vec::new());
        for (&operand, argument) in row.operands().iter().zip(&self.arguments) {
            match (operand, argument) {
                (Operand::Fixed(_) | Operand::One, _) => {}
                (_, &Argument::Register(Register { class, number })) => {
                    fields.needs_rex |= class == Class::Byte && number >= 4;
                    match operand {
                        Operand::Register(_, Slot::Reg) => fields.reg = Some(number),
                        Operand::Register(_, Slot::Vex) => fields.vex = number,
                        Operand::Register(_, Slot::Opcode) => fields.rm = Rm::InOpcode(number),
                        Operand::Register(_, Slot::LastByte) => {
                            immediates.push((Expr::Number((number << 4).into()), Field::data(1)))
                        }
                        _ => fields.rm = Rm::Register(number),
                    }
                }
                (Operand::SignExtended(bytes), Argument::Immediate(value)) => {
                    let value =
                        if let Expr::Number(it) = value { Expr::Number(wrapped(*it, row.size)) } else { value.clone() };
                    immediates.push((value, Field { bytes, usage: Use::SignExtended }));
                }
                (Operand::Immediate(bytes), Argument::Immediate(value)) => {
                    immediates.push((value.clone(), Field::data(bytes)))
                }
                (Operand::Relative(bytes), Argument::Memory(target)) => {
                    immediates.push((target.displacement.clone(), Field { bytes, usage: Use::Branch }))
                }
                (Operand::Absolute(_), Argument::Memory(memory)) => {
                    immediates.push((memory.displacement.clone(), Field::data(8)))
                }
                (_, Argument::Memory(memory)) => (fields.rm, patch) = memory.encode()?,
                (_, Argument::Immediate(_)) => unreachable!("the row does not fit"),
            }
        }

        let (mut encoding, mut bytes) = (row.encoding, self.prefixes.clone());
        // Only the last REX prefix counts, and only just before the opcode.
        if !encoding.has(Encoding::VEX) && bytes.pop_if(|last| *last == REX_W).is_some() {
            encoding.flags |= Encoding::WIDE;
        }
        let has_rex = encoding.rex(&fields) != 0 && !encoding.has(Encoding::VEX);
        if has_rex
            && self.arguments.iter().any(|it| matches!(it, Argument::Register(it) if it.class == Class::HighByte))
        {
            return Err("`ah`, `bh`, `ch` and `dh` cannot stand beside an operand that needs a REX prefix".into());
        }
        if let Some(memory) = self.memory() {
            bytes.extend(memory.segment_prefix().into_iter().chain(memory.has_short_address().then_some(0x67)));
        }
        encoding.write(&fields, &mut bytes);

        if let (Some(displacement), Some(memory)) = (patch, self.memory()) {
            let trailing = immediates.iter().map(|(_, field)| field.bytes).sum();
            let load = match (row.mnemonic(), row.encoding.opcode, has_rex) {
                ("mov", 0x8b, true) => Load::RelaxableWithRex,
                ("mov", 0x8b, false) | ("call" | "jmp", _, false) => Load::Relaxable,
                _ => Load::Fixed,
            };
            let absolute = if memory.has_short_address() { Use::Plain } else { Use::SignExtended };
            let usage = if memory.is_relative() { Use::Relative { trailing, load } } else { absolute };
            bytes.truncate(bytes.len() - 4);
            immediates.insert(0, (displacement.clone(), Field { bytes: 4, usage }));
        }
        Ok(Encoded { bytes, fields: immediates })
    }
}

struct Encoded {
    bytes: Vec<u8>,
    /// What follows those.
    fields: Vec<(Expr, Field)>,
}

impl Encoded {
    fn len(&self) -> usize {
        self.bytes.len() + self.fields.iter().map(|(_, field)| usize::from(field.bytes)).sum::<usize>()
    }
}

impl Assembler<'_> {
    pub(super) fn instruction(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let mut written = self.read_instruction(cursor)?;
        if written.mnemonic.is_empty() {
            self.write(&written.prefixes);
            return Ok(());
        }
        // AT&T's syntax reverses every list of operands but this.
        if self.syntax == Syntax::Att && !written.mnemonic.starts_with("enter") {
            written.arguments.reverse();
        }
        let whole = written.clone().without_suffix(self.syntax);
        let (mut rows, mut is_known) = (whole.rows()?, !rows_of(&whole.mnemonic).is_empty());
        let mut instruction = whole;
        if rows.is_empty()
            && let Some(suffixed) = written.clone().with_suffix(self.syntax)
        {
            (rows, is_known) = (suffixed.rows()?, is_known || !rows_of(&suffixed.mnemonic).is_empty());
            instruction = suffixed;
        }
        let mut shortest: Option<(&Row, Encoded)> = None;
        for row in rows {
            let encoded = instruction.encode(row)?;
            if shortest.as_ref().is_none_or(|(_, best)| encoded.len() < best.len()) {
                shortest = Some((row, encoded));
            }
        }
        match shortest {
            Some((row, encoded)) => self.emit(&instruction, row, encoded),
            None if is_known => Err(format!("`{}` does not take these operands", written.mnemonic)),
            None => Err(format!("the instruction `{}` is not supported", written.mnemonic)),
        }
    }

    /// The operands are in the order of the text. A statement may hold only prefixes, and then has no mnemonic.
    fn read_instruction(&mut self, cursor: &mut Cursor<'_>) -> Result<Instruction> {
        let mut instruction = Instruction::default();
        // It asks for the only encoding that there is here.
        cursor.eat("{vex}");
        while instruction.mnemonic.is_empty() && !cursor.is_done() {
            let word = cursor.word().to_ascii_lowercase();
            match prefix(&word) {
                Some(byte) => instruction.prefixes.push(byte),
                None if word.is_empty() => return Err(cursor.expected("an instruction")),
                None => instruction.mnemonic = word,
            }
            cursor.eat("/");
        }
        self.list(cursor, |this, cursor| {
            if instruction.arguments.len() == MAX_OPERANDS {
                return Err("the instruction has too many operands".into());
            }
            instruction.arguments.push(match this.syntax {
                Syntax::Att => this.att_argument(cursor)?,
                Syntax::Intel => this.intel_argument(cursor)?,
            });
            Ok(())
        })?;
        if cursor.is_at("{") {
            return Err("the masks and broadcasts of AVX-512 are not supported".into());
        }
        cursor.finish()?;
        Ok(instruction)
    }

    fn emit(&mut self, instruction: &Instruction, row: &Row, mut encoded: Encoded) -> Result {
        if let ([Operand::Relative(1)], opcode @ (0x70..0x80 | 0xeb)) = (row.operands(), row.encoding.opcode) {
            let (condition, (target, _)) = ((opcode != 0xeb).then_some(opcode & 15), encoded.fields.remove(0));
            self.write(&encoded.bytes[..encoded.bytes.len() - 1]);
            self.add_item(Variable::Branch { condition, target });
            return Ok(());
        }
        if let Some(Memory { displacement: mark @ Expr::Symbol(_, Some(Specifier::TLSCALL)), .. }) =
            instruction.memory()
        {
            self.write_field(mark.clone(), Field::data(0))?;
        }
        self.write(&encoded.bytes);
        encoded.fields.into_iter().try_for_each(|(value, field)| self.write_field(value, field))
    }
}
