//! The instructions that inline assembly may hold: some without operands, and some on general registers and numbers.

use heddle_plugin::InlineAsm;

use super::{Operand, register};
use crate::encode::{Alu, Cond, Op, Shift, Size};
use crate::isa::{Arg, Step};
use crate::registers::RCX;
use crate::select::Selector;
use crate::select::atomic::MFENCE;
use crate::select::control::UD2;

/// The bytes of an instruction that has no operands.
pub fn encoding(instruction: &str) -> Option<&'static [u8]> {
    Some(match instruction {
        "nop" => &[0x90],
        "pause" | "rep nop" => &[0xf3, 0x90],
        "rep" => &[0xf3],
        "cpuid" => &[0x0f, 0xa2],
        "rdtsc" => &[0x0f, 0x31],
        "rdtscp" => &[0x0f, 0x01, 0xf9],
        "xgetbv" => &[0x0f, 0x01, 0xd0],
        "syscall" => &[0x0f, 0x05],
        "emms" => &[0x0f, 0x77],
        "lfence" => &[0x0f, 0xae, 0xe8],
        "sfence" => &[0x0f, 0xae, 0xf8],
        "mfence" => MFENCE,
        "int3" | "int $$3" => &[0xcc],
        "ud2" => &UD2,
        _ => return None,
    })
}

#[derive(Clone, Copy)]
enum Syntax {
    Move,
    Exchange,
    Alu(Alu),
    Shift(Shift),
    ByteSwap,
    /// From one register to another, of 16 bits or more.
    Binary(Op),
    /// With `rax` and `rdx`.
    Wide(Op),
    Set(Cond),
}

fn syntax_of(mnemonic: &str) -> Option<Syntax> {
    Some(match mnemonic {
        "mov" => Syntax::Move,
        "xchg" => Syntax::Exchange,
        "add" => Syntax::Alu(Alu::Add),
        "adc" => Syntax::Alu(Alu::AddWithCarry),
        "sub" => Syntax::Alu(Alu::Sub),
        "sbb" => Syntax::Alu(Alu::SubWithBorrow),
        "and" => Syntax::Alu(Alu::And),
        "or" => Syntax::Alu(Alu::Or),
        "xor" => Syntax::Alu(Alu::Xor),
        "cmp" => Syntax::Alu(Alu::Cmp),
        "rol" => Syntax::Shift(Shift::RotateLeft),
        "ror" => Syntax::Shift(Shift::RotateRight),
        "shl" => Syntax::Shift(Shift::Left),
        "shr" => Syntax::Shift(Shift::Right),
        "sar" => Syntax::Shift(Shift::RightSigned),
        "bswap" => Syntax::ByteSwap,
        "bsf" => Syntax::Binary(Op::BSF),
        "bsr" => Syntax::Binary(Op::BSR),
        "mul" => Syntax::Wide(Op::MUL),
        "div" => Syntax::Wide(Op::DIV),
        _ if let Some(cond) = mnemonic.strip_prefix("set") => Syntax::Set(condition(cond)?),
        _ => Syntax::Binary(Op::move_if(condition(mnemonic.strip_prefix("cmov")?)?)),
    })
}

fn condition(name: &str) -> Option<Cond> {
    let cond = match name.strip_prefix('n').unwrap_or(name) {
        "o" => Cond::OVERFLOW,
        "b" | "c" => Cond::BELOW,
        "ae" => Cond::ABOVE_EQUAL,
        "e" | "z" => Cond::EQUAL,
        "be" => Cond::BELOW_EQUAL,
        "a" => Cond::ABOVE,
        "s" => Cond::SIGN,
        "l" => Cond::LESS,
        "ge" => Cond::GREATER_EQUAL,
        "le" => Cond::LESS_EQUAL,
        "g" => Cond::GREATER,
        _ => return None,
    };
    Some(if name.starts_with('n') { cond.inverse() } else { cond })
}

/// The size that a letter gives a mnemonic or, with `k` for `l`, an operand.
fn size_for(letter: &str, dword: &str) -> Option<Size> {
    let sizes = [("b", Size::Byte), ("w", Size::Word), (dword, Size::Dword), ("q", Size::Qword)];
    sizes.into_iter().find(|&(known, _)| known == letter).map(|(_, size)| size)
}

/// A number in decimal or hexadecimal. A leading zero would mean octal.
fn number(text: &str) -> Option<i64> {
    match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().filter(|number: &i64| number.to_string() == text),
    }
}

/// Keeps one side of each `$(AT&T$|Intel$)` choice.
fn in_dialect(template: &str, is_intel: bool) -> String {
    let mut pieces = template.split("$(");
    let start = pieces.next().unwrap_or_default();
    let rest = pieces.flat_map(|piece| {
        let (choices, after) = piece.split_once("$)").unwrap_or((piece, ""));
        [choices.split("$|").nth(is_intel.into()).unwrap_or_default(), after]
    });
    [start].into_iter().chain(rest).collect()
}

impl Selector<'_, '_> {
    pub(super) fn assemble(&mut self, asm: InlineAsm<'_>, operands: &mut [Operand]) {
        let is_intel = asm.keywords.contains("inteldialect");
        let template = in_dialect(asm.template, is_intel);
        let lines = template.lines().map(|line| line.split('#').next().unwrap_or_default());
        for statement in lines.flat_map(|line| line.split(';')).map(str::trim) {
            if self.statement(statement, is_intel, operands).is_none() {
                return self.refuse(format_args!("the inline assembly `{statement}`"));
            }
        }
    }

    fn statement(&mut self, statement: &str, is_intel: bool, operands: &mut [Operand]) -> Option<()> {
        let words: Vec<&str> = statement.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        match words[..] {
            _ if statement.starts_with("/*") && statement.ends_with("*/") => {}
            // Alignment changes nothing but speed.
            [] | [".p2align" | ".balign" | ".align", ..] => {}
            [".byte", ref bytes @ ..] => {
                for byte in bytes {
                    let byte = u8::try_from(number(byte)?).ok()?;
                    self.step(Step::Byte(byte));
                }
            }
            _ if let Some(bytes) = encoding(&words.join(" ")) => self.bytes(bytes),
            [mnemonic, ref words @ ..] => {
                let (syntax, stated) = syntax_of(mnemonic).map(|syntax| (syntax, None)).or_else(|| {
                    let (stem, suffix) = mnemonic.split_at_checked(mnemonic.len() - 1)?;
                    Some((syntax_of(stem)?, Some(size_for(suffix, "l")?)))
                })?;
                let args = words.iter().map(|word| self.argument(word, is_intel, operands));
                let mut args: Vec<(Arg, Size)> = args.collect::<Option<_>>()?;
                if is_intel {
                    args.reverse();
                }
                let (to, size) = args.pop().filter(|&(to, _)| !matches!(to, Arg::Imm(_)))?;
                let from: Vec<Arg> = args.into_iter().map(|(arg, _)| arg).collect();
                self.instruction(syntax, stated.unwrap_or(size), to, &from)?;
            }
        }
        Some(())
    }

    /// An operand of the text: `$0`, `${0:k}`, a register or an immediate.
    fn argument(&mut self, word: &str, is_intel: bool, operands: &mut [Operand]) -> Option<(Arg, Size)> {
        let unmarked = |mark| if is_intel { Some(word) } else { word.strip_prefix(mark) };
        if let Some(number) = unmarked("$$").and_then(number) {
            return Some((Arg::Imm(number.try_into().ok()?), Size::Dword));
        }
        if let Some((reg, size)) = unmarked("%").and_then(register) {
            return (size < Size::Xmm).then_some((Arg::Reg(reg), size));
        }
        let reference = word.strip_prefix('$')?.trim_matches(['{', '}']);
        let (index, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        let operand = operands.get_mut(index.parse::<usize>().ok()?)?;
        if let Operand::Unread(input) = *operand {
            let arg = self.read(input);
            *operand = Operand::Placed(self.late(arg), super::size_of(self.function.ty(input)));
        }
        let Operand::Placed(arg, size) = *operand else { return None };
        Some((arg, if modifier.is_empty() { size } else { size_for(modifier, "k")? }))
    }

    fn instruction(&mut self, syntax: Syntax, size: Size, to: Arg, from: &[Arg]) -> Option<()> {
        match (syntax, from) {
            (Syntax::Alu(alu), &[from]) => self.update(alu, size, to, from),
            (Syntax::Move, &[from @ Arg::Imm(_)]) if size >= Size::Dword => self.copy(size, to, from),
            (Syntax::Shift(shift), &[Arg::Imm(count)]) => {
                self.step(Step::Shift { shift, size, to, value: to, count: Some(count.try_into().ok()?) });
            }
            (Syntax::Shift(shift), &[Arg::Reg(RCX)]) => {
                self.step(Step::Shift { shift, size, to, value: to, count: None })
            }
            (_, [Arg::Imm(_)]) => return None,
            (Syntax::Move, &[from]) => self.encode(Op::STORE.sized(size), from, to),
            (Syntax::Exchange, &[from]) => self.encode(Op::XCHG.sized(size), from, to),
            (Syntax::Binary(op), &[from]) if size != Size::Byte => self.encode(op.sized(size), to, from),
            (Syntax::ByteSwap, []) if size >= Size::Dword => self.step(Step::ByteSwap { size, reg: to }),
            (Syntax::Wide(op), []) => self.encode(op.sized(size), Arg::NONE, to),
            (Syntax::Set(cond), []) => self.encode(Op::set_if(cond), Arg::NONE, to),
            _ => return None,
        }
        Some(())
    }
}
