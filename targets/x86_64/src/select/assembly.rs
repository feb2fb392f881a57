//! Inline assembly, without an assembler.
//!
//! Portable programs mostly use it as a barrier, with no text at all, or for an instruction that has no operands in
//! its text, such as `cpuid`. Those are known here by name. Any other text is refused.

use heddle_machine::reg::{Class, Reg};
use heddle_plugin::{Function, Inst, Opcode, Value};

use super::Selector;
use super::atomic::MFENCE;
use super::build::size_of;
use super::control::UD2;
use crate::abi::class_of;
use crate::encode::{Op, Size};
use crate::registers::{RBP, RBX, RSP, xmm};
use crate::steps::Arg;

const INSTRUCTIONS: [(&str, &[u8]); 15] = [
    ("nop", &[0x90]),
    ("pause", &[0xf3, 0x90]),
    ("rep", &[0xf3]),
    ("rep nop", &[0xf3, 0x90]),
    ("cpuid", &[0x0f, 0xa2]),
    ("rdtsc", &[0x0f, 0x31]),
    ("rdtscp", &[0x0f, 0x01, 0xf9]),
    ("xgetbv", &[0x0f, 0x01, 0xd0]),
    ("syscall", &[0x0f, 0x05]),
    ("lfence", &[0x0f, 0xae, 0xe8]),
    ("sfence", &[0x0f, 0xae, 0xf8]),
    ("mfence", MFENCE),
    ("int3", &[0xcc]),
    ("int $$3", &[0xcc]),
    ("ud2", &UD2),
];

/// The register of that name, at any width.
fn register(name: &str) -> Option<Reg> {
    const NAMES: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
    let number = |digits: &str| digits.parse::<u8>().ok().filter(|&number| number < 16);
    if let Some(digits) = name.strip_prefix("xmm") {
        return number(digits).map(xmm);
    }
    let bare = name.strip_prefix(['r', 'e']).unwrap_or(name);
    let named = NAMES.iter().position(|&known| known == bare || known.replace('x', "l") == bare);
    named.map(|index| index as u8).or_else(|| number(bare.trim_end_matches(['d', 'w', 'b']))).map(Reg)
}

/// The register in a constraint such as `={ax}`.
fn named_register(constraint: &str) -> Option<Reg> {
    register(constraint.split_once('{')?.1.strip_suffix('}')?)
}

fn encoding(instruction: &str) -> Option<&'static [u8]> {
    INSTRUCTIONS.iter().find(|(name, _)| *name == instruction).map(|&(_, bytes)| bytes)
}

/// The instruction behind an intrinsic without operands, such as the `llvm.x86.sse2.pause` of Rust's spin loops.
pub(super) fn plain_intrinsic(function: &Function<'_>, call: Value) -> Option<&'static [u8]> {
    let name = function.symbol_name(function.direct_callee(call)?);
    encoding(name.strip_prefix("llvm.x86.sse")?.rsplit('.').next()?)
}

/// Keeps the first of each `$(AT&T$|Intel$)` choice.
fn in_first_dialect(template: &str) -> String {
    let mut pieces = template.split("$(");
    let start = pieces.next().unwrap_or_default();
    let rest = pieces.flat_map(|piece| {
        let (choices, after) = piece.split_once("$)").unwrap_or((piece, ""));
        [choices.split("$|").next().unwrap_or_default(), after]
    });
    [start].into_iter().chain(rest).collect()
}

impl Selector<'_, '_> {
    pub(super) fn select_assembly(&mut self, call: Value, inst: Inst) {
        let asm = self.function.inst(self.function.operand(call, 0)).inline_asm();
        if inst.opcode == Opcode::CallBranch {
            return self.refuse("`callbr` (`asm goto`)");
        }
        let Some(operands) = self.bind_constraints(call, inst, asm.constraints) else {
            return self.refuse(format_args!("inline assembly with the constraints `{}`", asm.constraints));
        };
        let template = in_first_dialect(asm.template);
        let lines = template.lines().map(|line| line.split(['#']).next().unwrap_or_default());
        for statement in lines.flat_map(|line| line.split(';')) {
            if self.assemble(statement.trim(), &operands).is_none() {
                return self.refuse(format_args!("the inline assembly `{}`", statement.trim()));
            }
        }
    }

    /// Gives the instruction its operands, in the order in which the text numbers them.
    fn bind_constraints(&mut self, call: Value, inst: Inst, constraints: &str) -> Option<Vec<Arg>> {
        let function = self.function;
        let mut arguments = function.operands(call)[1..].iter().copied();
        let mut operands: Vec<(Arg, Option<Reg>)> = Vec::new();
        let mut results = 0;
        for constraint in constraints.split(',').filter(|constraint| !constraint.is_empty()) {
            let fixed = named_register(constraint);
            if fixed == Some(RSP)
                || fixed == Some(RBP)
                || fixed.is_none() && constraint.contains('{') && !constraint.starts_with('~')
            {
                return None;
            }
            let arg = if constraint.starts_with('~') {
                self.pending.clobbers.insert(fixed.unwrap_or(Reg::NONE));
                continue;
            } else if constraint.contains('*') {
                // Memory that no known instruction touches.
                arguments.next()?;
                Arg::NONE
            } else if constraint.starts_with('=') {
                let result = if inst.ty.is_aggregate() { self.member(call, results) } else { self.vreg(call) };
                results += 1;
                match fixed {
                    Some(reg) if self.suits(result, reg) => self.write_at(result, reg),
                    Some(_) => return None,
                    None => self.write_early(result),
                }
            } else {
                let argument = arguments.next()?;
                let (ty, tied) = (function.ty(argument), constraint.parse::<usize>().ok());
                let output = match tied {
                    Some(index) => Some(*operands.get(index)?),
                    None => None,
                };
                match (output, fixed) {
                    (Some((_, Some(reg))), _) | (None, Some(reg)) => {
                        let argument = self.vreg(argument);
                        self.suits(argument, reg).then(|| self.read_at(argument, reg))?
                    }
                    (Some((Arg::NONE, None)), _) | (None, None) => Arg::NONE,
                    (Some((output, None)), _) => {
                        let size = if class_of(ty) == Class::Int { Size::Qword } else { size_of(ty) };
                        let input = self.read(argument);
                        self.copy(size, output, input);
                        output
                    }
                }
            };
            operands.push((arg, fixed));
        }
        Some(operands.into_iter().map(|(arg, _)| arg).collect())
    }

    fn suits(&self, vreg: heddle_machine::code::VReg, reg: Reg) -> bool {
        (self.code.info(vreg).class == Class::Float) == crate::registers::is_xmm(reg)
    }

    fn assemble(&mut self, statement: &str, operands: &[Arg]) -> Option<()> {
        let words: Vec<&str> = statement.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        let is_comment = statement.starts_with("/*") && statement.ends_with("*/");
        match words[..] {
            _ if is_comment => {}
            // Alignment changes nothing but speed.
            [] | [".p2align" | ".balign" | ".align", ..] => {}
            // Compilers' headers keep `rbx` safe from `cpuid` in an operand.
            [mnemonic @ ("xchg" | "xchgq" | "mov" | "movq"), first, second] => {
                let other = match (first, second) {
                    ("%rbx", other) | (other, "rbx") => other,
                    _ => return None,
                };
                let number = other.trim_start_matches(['$', '{']).split([':', '}']).next()?;
                let other = operands.get(number.parse::<usize>().ok()?).copied().filter(|&arg| arg != Arg::NONE)?;
                self.encode(
                    if mnemonic.starts_with("xchg") { Op::XCHG } else { Op::STORE }.wide(),
                    Arg::Reg(RBX),
                    other,
                );
            }
            _ => self.bytes(encoding(&words.join(" "))?),
        }
        Some(())
    }
}
