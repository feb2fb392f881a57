//! IR as text for people, in a brief form like LLVM's. It may change in any release; `--target llvm` is the exact form.

use std::fmt::{self, Display, Formatter};

use crate::{Block, Function, Opcode, Type, Value};

/// Showing IR.
impl Function<'_> {
    /// Shows an instruction in full, and any other value as an operand.
    pub fn display(&self, value: Value) -> impl Display {
        fmt::from_fn(move |out| match self.block_of(value) {
            Some(block) => self.write_instruction(out, block, value),
            None => self.write_operand(out, value),
        })
    }

    /// Shows a block's name, or else its number.
    pub fn display_block(&self, block: Block) -> impl Display {
        fmt::from_fn(move |out| match self.block_name(block) {
            "" => write!(out, "{block:?}"),
            name => out.write_str(name),
        })
    }

    fn write_instruction(&self, out: &mut Formatter<'_>, block: Block, value: Value) -> fmt::Result {
        let inst = self.inst(value);
        if !inst.ty.is_void() {
            self.write_operand(out, value)?;
            out.write_str(" = ")?;
        }
        out.write_str(inst.opcode.name())?;
        match inst.opcode {
            Opcode::ICmp => write!(out, " {:?}", inst.int_predicate())?,
            Opcode::FCmp => write!(out, " {:?}", inst.float_predicate())?,
            Opcode::AtomicRmw => write!(out, " {:?} {}", inst.access().op, inst.ty)?,
            Opcode::Math => write!(out, " {:?} {}", inst.math(), inst.ty)?,
            Opcode::Reduce => write!(out, " {:?} {}", inst.reduction(), inst.ty)?,
            Opcode::Alloca => write!(out, " {} bytes", inst.slot().0)?,
            _ if inst.ty.is_void() => {}
            _ => write!(out, " {}", inst.ty)?,
        }
        let mut separators = std::iter::once(" ").chain(std::iter::repeat(", "));
        for (index, (&operand, separator)) in self.operands(value).iter().zip(&mut separators).enumerate() {
            out.write_str(separator)?;
            self.write_operand(out, operand)?;
            if let Some(&from) = self.predecessors(block).get(index).filter(|_| inst.opcode == Opcode::Phi) {
                write!(out, " from {}", self.display_block(from))?;
            }
        }
        match inst.opcode {
            Opcode::PtrAdd if inst.imm != 1 => write!(out, " * {}", inst.imm),
            Opcode::ExtractValue | Opcode::InsertValue => write!(out, ", {}", inst.imm),
            opcode if opcode.is_terminator() => (self.successors(block).iter().zip(separators))
                .try_for_each(|(&target, separator)| write!(out, "{separator}{}", self.display_block(target))),
            _ => Ok(()),
        }
    }

    fn write_operand(&self, out: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let inst = self.inst(value);
        match inst.opcode {
            Opcode::Const => match inst.ty {
                Type::I1 => write!(out, "{}", inst.imm != 0),
                Type::F32 => write!(out, "{:?}", f32::from_bits(inst.imm as u32)),
                Type::F64 => write!(out, "{:?}", f64::from_bits(inst.imm)),
                ty if ty.is_int() => write!(out, "{}", ty.sign_extend(inst.imm)),
                _ => write!(out, "{:#x}", inst.imm),
            },
            Opcode::WideConst => {
                out.write_str("0x")?;
                self.const_words(value).iter().flatten().rev().try_for_each(|word| write!(out, "{word:016x}"))
            }
            Opcode::Address => match inst.address() {
                (symbol, 0) => write!(out, "@{}", self.symbol_name(symbol)),
                (symbol, offset) => write!(out, "@{}{offset:+}", self.symbol_name(symbol)),
            },
            Opcode::Composite => {
                let members = self.operands(value).iter().map(|&member| self.display(member).to_string());
                write!(out, "<{}>", members.collect::<Vec<_>>().join(", "))
            }
            opcode if opcode.is_constant() => out.write_str(opcode.name()),
            _ => match self.value_name(value) {
                "" => write!(out, "%{}", value.index()),
                name => write!(out, "%{name}"),
            },
        }
    }
}

/// Every block, with its instructions.
impl Display for Function<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let arguments: Vec<String> = self.arguments().iter().map(|&value| self.display(value).to_string()).collect();
        writeln!(out, "@{}({})", self.name(), arguments.join(", "))?;
        for block in self.blocks() {
            writeln!(out, "{}:", self.display_block(block))?;
            self.instructions(block).try_for_each(|value| writeln!(out, "  {}", self.display(value)))?;
        }
        Ok(())
    }
}
