//! Inline assembly, without an assembler.
//!
//! Portable programs mostly use it as a barrier, with no text at all, or for one or two instructions on registers.
//! This file binds the constraints, and [`text`] knows those instructions. Any other text is refused.

mod text;

use heddle_machine::reg::{Class, Reg, RegSet};
use heddle_plugin::{Inst, Opcode, Value};
pub(super) use text::encoding;

use super::Selector;
use super::build::size_of;
use crate::encode::Size;
use crate::isa::Arg;
use crate::registers::{RBP, RSP, is_xmm, register_file, xmm};

/// Constraint letters that allow a general register, an immediate, and registers that cannot be given.
const GENERAL: [char; 5] = ['r', 'q', 'R', 'Q', 'g'];
const IMMEDIATE: [char; 9] = ['i', 'n', 'g', 'e', 'I', 'J', 'K', 'M', 'N'];
const SPECIAL: [char; 5] = ['A', 'f', 't', 'u', 'Y'];

/// What a number in the text stands for.
#[derive(Clone, Copy)]
enum Operand {
    /// A general register or an immediate.
    Placed(Arg, Size),
    /// An input that takes a general register only if the text mentions it.
    Unread(Value),
    /// Something that the text may not mention, with its register if it has one.
    Other(Arg),
    /// The same for the memory at a pointer.
    Memory(Value),
}

/// The register of that name, and the width that the name gives it.
fn register(name: &str) -> Option<(Reg, Size)> {
    const NAMES: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
    let number = |digits: &str| digits.parse::<u8>().ok().filter(|&number| number < 16);
    if let Some(digits) = ["xmm", "ymm", "zmm"].iter().find_map(|prefix| name.strip_prefix(prefix)) {
        return Some((xmm(number(digits)?), Size::Xmm));
    }
    let old = (0..).zip(NAMES).find_map(|(index, known)| match name.strip_suffix(known) {
        Some("r") => Some((Reg(index), Size::Qword)),
        Some("e") => Some((Reg(index), Size::Dword)),
        Some("") => Some((Reg(index), Size::Word)),
        _ => (name.strip_suffix('l') == Some(known.trim_end_matches('x'))).then_some((Reg(index), Size::Byte)),
    });
    old.or_else(|| {
        let widths = [("", Size::Qword), ("d", Size::Dword), ("w", Size::Word), ("b", Size::Byte)];
        let numbered = name.strip_prefix('r')?;
        widths.into_iter().find_map(|(suffix, size)| Some((Reg(number(numbered.strip_suffix(suffix)?)?), size)))
    })
}

/// The register in a constraint such as `={ax}`.
fn named_register(constraint: &str) -> Option<Reg> {
    Some(register(constraint.split_once('{')?.1.split_once('}')?.0)?.0)
}

impl Selector<'_, '_> {
    pub(super) fn select_assembly(&mut self, call: Value, inst: Inst) {
        let asm = self.function.inst(self.function.operand(call, 0)).inline_asm();
        if inst.opcode == Opcode::CallBranch {
            return self.refuse("`callbr` (`asm goto`)");
        }
        let has_text = !asm.template.trim().is_empty();
        let Some(mut operands) = self.bind_constraints(call, inst, asm.constraints, has_text) else {
            return self.refuse(format_args!("inline assembly with the constraints `{}`", asm.constraints));
        };
        self.assemble(asm, &mut operands);
        if !self.has_enough_registers() {
            self.refuse("inline assembly that needs so many registers");
        }
    }

    /// Gives the instruction its operands, in the order in which the text numbers them.
    fn bind_constraints(&mut self, call: Value, inst: Inst, constraints: &str, has_text: bool) -> Option<Vec<Operand>> {
        let mut arguments = self.function.operands(call)[1..].iter().copied();
        let (mut operands, mut results) = (Vec::new(), 0);
        // The first alternatives of all the operands go together.
        for constraint in constraints.split(',').filter_map(|it| it.split('|').next()).filter(|it| !it.is_empty()) {
            let fixed = named_register(constraint);
            let is_special = constraint.contains('{') || has_text && constraint.contains(SPECIAL);
            if matches!(fixed, Some(RSP | RBP)) || fixed.is_none() && is_special && !constraint.starts_with('~') {
                return None;
            }
            if constraint.starts_with('~') {
                self.pending.clobbers.insert(fixed.unwrap_or(Reg::NONE));
            } else if constraint.contains('*') {
                // A result in a register cannot be left to be stored.
                operands.push(Operand::Memory(arguments.next().filter(|_| fixed.is_none() || !has_text)?));
            } else if constraint.starts_with('=') {
                operands.push(self.bind_result(call, inst, results, constraint)?);
                results += 1;
            } else {
                operands.push(self.bind_input(arguments.next()?, constraint, &operands)?);
            }
        }
        Some(operands)
    }

    fn bind_result(&mut self, call: Value, inst: Inst, index: usize, constraint: &str) -> Option<Operand> {
        let ty = if inst.ty.is_aggregate() { *inst.ty.fields().get(index)? } else { inst.ty };
        let (result, is_general) = (self.member(call, index), Class::of(ty) == Class::Int);
        let arg = match named_register(constraint) {
            Some(reg) if is_xmm(reg) == is_general => return None,
            Some(reg) => {
                self.write_at(result, reg);
                Arg::Reg(reg)
            }
            None => self.write_early(result),
        };
        let may_be_named = is_general && (matches!(arg, Arg::Reg(_)) || constraint.contains(GENERAL));
        Some(if may_be_named { Operand::Placed(arg, size_of(ty)) } else { Operand::Other(arg) })
    }

    fn bind_input(&mut self, input: Value, constraint: &str, earlier: &[Operand]) -> Option<Operand> {
        let ty = self.function.ty(input);
        let (size, is_general) = (size_of(ty), Class::of(ty) == Class::Int);
        let place = match (constraint.parse::<usize>(), named_register(constraint), self.immediate(input)) {
            (Ok(tied), ..) => *earlier.get(tied)?,
            (_, Some(reg), _) if is_general => Operand::Placed(Arg::Reg(reg), size),
            (_, Some(reg), _) => Operand::Other(Arg::Reg(reg)),
            (.., Some(number)) if is_general && constraint.contains(IMMEDIATE) => {
                return Some(Operand::Placed(Arg::Imm(number), size));
            }
            _ if is_general && constraint.contains(GENERAL) => return Some(Operand::Unread(input)),
            _ => return Some(Operand::Other(Arg::NONE)),
        };
        match place {
            Operand::Placed(Arg::Imm(_), _) | Operand::Unread(_) | Operand::Other(Arg::NONE) => return None,
            Operand::Placed(Arg::Reg(reg), _) | Operand::Other(Arg::Reg(reg)) => {
                (is_xmm(reg) != is_general).then(|| self.read_at(input, reg))?;
            }
            Operand::Placed(result, _) | Operand::Other(result) => {
                let input = self.read(input);
                self.copy(if is_general { Size::Qword } else { size }, result, input);
            }
            Operand::Memory(pointer) => {
                let address = self.address_of(pointer);
                self.store(address, input);
            }
        }
        Some(if let Operand::Placed(arg, _) = place { Operand::Placed(arg, size) } else { place })
    }

    /// Whether the allocator can give each operand that is not fixed a register of its own.
    fn has_enough_registers(&self) -> bool {
        let (registers, mut taken, mut wanted) =
            (register_file(RegSet::single(RBP), false), self.pending.clobbers, [0; 2]);
        for operand in self.operands() {
            taken.insert(operand.fixed);
            wanted[self.code.info(operand.vreg).class as usize] += u32::from(operand.fixed.is_none());
        }
        registers.allocatable.into_iter().zip(wanted).all(|(class, wanted)| wanted <= (class - taken).size())
    }
}
