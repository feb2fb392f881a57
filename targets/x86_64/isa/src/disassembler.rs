//! From the bytes of an instruction to text that an assembler turns into as many bytes, in AT&T's syntax.
//!
//! The opcode selects a few rows. Each reads its operands from the bytes and encodes them again, and the row that gives
//! the same bytes is the right one. So there is no second account of prefixes here.

use std::fmt::Write;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::table::{Operand, ROWS, Row, Slot, Slots};
use crate::{Address, Class, Encoding, Feature, Fields, Prefix, Register, Rm};

/// The text of an instruction, in two parts if an address belongs between them.
#[derive(PartialEq, Eq, Debug)]
pub struct Line {
    pub len: usize,
    pub text: String,
    pub hole: Option<(Hole, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Hole {
    /// The field that the linker fills in.
    Relocated,
    /// The place so far from the start of the instruction.
    Target(i64),
}

/// The instruction that `code` starts with, unless no row has it. A relocation starts at the offset `relocated`.
///
/// `is_near` says that its target lies in the same section and so close that an assembler might shorten a jump to it.
pub fn disassemble(code: &[u8], relocated: Option<usize>, is_near: bool) -> Option<Line> {
    let (mut start, mut text, mut segment) = (0, String::new(), "");
    let decoded = loop {
        if let Some(decoded) = Decoded::new(&code[start..]) {
            break decoded;
        }
        match *code.get(start)? {
            byte if byte == Prefix::Lock as u8 && start == 0 => text += "lock ",
            byte if byte == Prefix::Repeat as u8 && start == 0 => text += "rep ",
            byte if byte == Prefix::NoTrack as u8 && start == 0 => text += "notrack ",
            byte if byte == Prefix::Fs as u8 && segment.is_empty() => segment = "%fs:",
            byte if byte == Prefix::Gs as u8 && segment.is_empty() => segment = "%gs:",
            _ => return None,
        }
        start += 1;
    };
    let len = start + decoded.len;
    let relocated = relocated.filter(|&at| at < len).map(|at| at.wrapping_sub(start));
    let mut printer = Printer { decoded, start, segment, relocated, line: Line { len, text, hole: None } };
    printer.instruction(is_near);
    (printer.relocated.is_none() && printer.segment.is_empty()).then_some(printer.line)
}

/// How many bytes of padding `code` starts with, as [`write_nops`](crate::write_nops) writes it. One `nop` is code.
pub fn padding(code: &[u8]) -> usize {
    let mut nops = Vec::new();
    let is_padding = |&len: &usize| {
        nops.clear();
        crate::write_nops(len, &mut nops);
        code.starts_with(&nops)
    };
    if matches!(code, [0x66 | 0x0f, ..]) { (2..=11).find(is_padding).unwrap_or(0) } else { 0 }
}

#[derive(Clone, Copy)]
struct Decoded {
    row: &'static Row,
    fields: Fields,
    /// Where the displacement ends, and the immediate or the branch's distance starts.
    tail: usize,
    number: i64,
    len: usize,
}

impl Decoded {
    fn new(code: &[u8]) -> Option<Self> {
        static BY_OPCODE: LazyLock<FxHashMap<[u8; 2], Vec<&Row>>> = LazyLock::new(|| {
            let mut rows = FxHashMap::<_, Vec<_>>::default();
            // `nop` is also an exchange.
            let (plain, others): (Vec<&Row>, Vec<&Row>) = ROWS.iter().partition(|row| row.operands().is_empty());
            for row in plain.into_iter().chain(others) {
                for register in 0..if row.slots.is_in_opcode { 8 } else { 1 } {
                    rows.entry([row.encoding.map, row.encoding.opcode + register]).or_default().push(row);
                }
            }
            rows
        });
        let prefixes = code.iter().take(2).take_while(|byte| matches!(byte, 0x66 | 0xf2 | 0xf3)).count();
        let (mut rex, mut vex) = (0, 0);
        let (map, rest) = match &code[prefixes..] {
            [0xc5, fields, rest @ ..] => {
                (rex, vex) = (!fields >> 5 & 4, !fields >> 3 & 15);
                (1, rest)
            }
            [0xc4, high, fields, rest @ ..] => {
                (rex, vex) = (!high >> 5, !fields >> 3 & 15);
                (high & 31, rest)
            }
            mut rest => {
                if let [prefix @ 0x40..=0x4f, after @ ..] = rest {
                    (rex, rest) = (*prefix, after);
                }
                match rest {
                    [0x0f, 0x38, rest @ ..] => (2, rest),
                    [0x0f, 0x3a, rest @ ..] => (3, rest),
                    [0x0f, rest @ ..] => (1, rest),
                    _ => (0, rest),
                }
            }
        };
        let mut encoded = Vec::new();
        BY_OPCODE.get(&[map, *rest.first()?])?.iter().find_map(|row| {
            let fields = read_fields(row, rex, vex, rest)?;
            encoded.clear();
            row.encoding.write(&fields, &mut encoded);
            let mut width = 0;
            for operand in row.operands() {
                match *operand {
                    Operand::Relative(bytes) => width = bytes,
                    Operand::Absolute(_) => return None,
                    Operand::Immediate(_) if width != 0 => return None,
                    Operand::Immediate(_) | Operand::SignExtended(_) | Operand::Register(_, Slot::LastByte) => {
                        width = row.slots.last_bytes
                    }
                    _ => {}
                }
            }
            let number = signed(code.strip_prefix(&encoded[..])?.get(..width.into())?);
            Some(Self { row, fields, tail: encoded.len(), number, len: encoded.len() + usize::from(width) })
        })
    }
}

fn signed(bytes: &[u8]) -> i64 {
    let sign = bytes.last().map_or(0, |&top| i64::from(top as i8) >> 8);
    bytes.iter().rfold(sign, |number, &byte| number << 8 | i64::from(byte))
}

/// The operands that `code`, from its opcode on, would have if it were that row.
fn read_fields(row: &Row, rex: u8, vex: u8, code: &[u8]) -> Option<Fields> {
    let (slots, high) = (row.slots, |bit: u8| (rex >> bit & 1) << 3);
    let mut fields = Fields { vex: if slots.vex == Slots::NONE { 0 } else { vex }, ..Fields::default() };
    let Some(&operand) = row.operands().get(usize::from(slots.rm)) else { return Some(fields) };
    let modrm = if slots.is_in_opcode { 0xc0 | code[0] & 7 } else { *code.get(1)? };
    let (mode, low) = (modrm >> 6, modrm & 7);
    fields.reg = (slots.reg != Slots::NONE).then_some(modrm >> 3 & 7 | high(2));
    fields.rm = match (operand, mode, low) {
        _ if slots.is_in_opcode => Rm::InOpcode(low | high(0)),
        (Operand::Memory(_) | Operand::Gather(_), 3, _) | (Operand::Register(..), 0..3, _) => return None,
        (_, 3, _) => Rm::Register(low | high(0)),
        (_, 0, 5) => Rm::Relative(signed(code.get(2..6)?) as i32),
        _ => {
            let (scaled, at) = if low == 4 { (*code.get(2)?, 3) } else { (low, 2) };
            let index = Some(scaled >> 3 & 7 | high(1))
                .filter(|&index| low == 4 && (index != 4 || matches!(operand, Operand::Gather(_))));
            let base = Some(scaled & 7 | high(0)).filter(|base| mode != 0 || base & 7 != 5);
            let width = if base.is_none() { 4 } else { [0, 1, 4][usize::from(mode)] };
            let displacement = signed(code.get(at..at + width)?) as i32;
            Rm::Memory(Address { base, index, shift: scaled >> 6, displacement, is_patched: width == 4 })
        }
    };
    let rm = if let Rm::InOpcode(number) | Rm::Register(number) = fields.rm { Some(number) } else { None };
    fields.needs_rex = [fields.reg, rm].iter().zip(slots.is_byte).any(|it| matches!(it, (Some(4..8), true)));
    Some(fields)
}

struct Printer {
    decoded: Decoded,
    /// How many prefixes stand before the decoded bytes.
    start: usize,
    /// These two are taken when an operand has used them.
    segment: &'static str,
    relocated: Option<usize>,
    line: Line,
}

impl Printer {
    fn write(&mut self, text: impl std::fmt::Display) {
        let out = self.line.hole.as_mut().map_or(&mut self.line.text, |(_, after)| after);
        let _ = write!(out, "{text}");
    }

    /// Leaves a hole if the field that ends at `end` is relocated.
    fn is_relocated(&mut self, end: usize, width: usize) -> bool {
        let is_relocated = self.relocated.take_if(|at| width >= 4 && at.wrapping_add(width) == end).is_some();
        if is_relocated {
            self.line.hole = Some((Hole::Relocated, String::new()));
        }
        is_relocated
    }

    fn relative(&mut self, end: usize, width: usize, distance: i64) {
        if !self.is_relocated(end, width) {
            let target = (self.start + self.decoded.len) as i64 + distance;
            self.line.hole = Some((Hole::Target(target), String::new()));
        }
    }

    fn instruction(&mut self, is_near: bool) {
        let Decoded { row, fields, number, len, .. } = self.decoded;
        let is_long_jump = row.operands() == [Operand::Relative(4)] && row.mnemonic() != "call";
        // An assembler takes the shortest form unless it is told not to.
        let might_shorten = if self.relocated.is_some() { is_near } else { (-132..=127).contains(&number) };
        if is_long_jump && might_shorten {
            self.write("{disp32} ");
        }
        if row.mnemonic().starts_with("vmov") && matches!(fields.rm, Rm::Register(_)) && len == 5 {
            self.write("{vex3} ");
        }
        self.write(mnemonic(row, !matches!(fields.rm, Rm::Register(_) | Rm::InOpcode(_))));
        let operands = row.operands().iter().rev().filter(|&&operand| operand != Operand::One);
        for (index, &operand) in operands.enumerate() {
            self.write(if index == 0 { "\t" } else { ", " });
            self.operand(operand);
        }
    }

    fn operand(&mut self, operand: Operand) {
        let Decoded { row, fields, tail, number, len } = self.decoded;
        let named = |class, number| format!("%{}", Register::new(class, number));
        match operand {
            Operand::Register(class, Slot::Reg) => self.write(named(class, fields.reg.unwrap_or(0))),
            Operand::Register(class, Slot::Vex) => self.write(named(class, fields.vex)),
            Operand::Register(class, Slot::LastByte) => self.write(named(class, number as u8 >> 4)),
            Operand::Fixed(Register { class: Class::Stack, .. }) => self.write("%st"),
            Operand::Fixed(register) => self.write(format_args!("%{register}")),
            Operand::Relative(width) => self.relative(len, width.into(), number),
            Operand::Immediate(width) | Operand::SignExtended(width) => {
                self.write("$");
                if !self.is_relocated(len, width.into()) {
                    self.write(if operand == Operand::Immediate(1) { number & 0xff } else { number });
                }
            }
            _ => {
                self.write(if matches!(row.mnemonic(), "call" | "jmp") { "*" } else { "" });
                match (fields.rm, operand) {
                    (
                        Rm::Register(number) | Rm::InOpcode(number),
                        Operand::Register(class, _) | Operand::Either(class, _),
                    ) => self.write(named(class, number)),
                    (Rm::Memory(address), Operand::Gather(class)) => self.memory(address, class),
                    (Rm::Memory(address), _) => self.memory(address, Class::Qword),
                    (Rm::Relative(distance), _) => {
                        self.relative(tail, 4, distance.into());
                        self.write("(%rip)");
                    }
                    _ => {}
                }
            }
        }
    }

    fn memory(&mut self, Address { base, index, shift, displacement, is_patched }: Address, index_class: Class) {
        let (segment, is_absolute) = (std::mem::take(&mut self.segment), base.is_none() && index.is_none());
        self.write(segment);
        if !(is_patched && self.is_relocated(self.decoded.tail, 4)) && (displacement != 0 || is_absolute) {
            self.write(displacement);
        }
        if !is_absolute {
            let base = base.map(|base| format!("%{}", Register::new(Class::Qword, base)));
            let index = index.map(|index| format!(",%{},{}", Register::new(index_class, index), 1 << shift));
            self.write(format_args!("({}{})", base.unwrap_or_default(), index.unwrap_or_default()));
        }
    }
}

/// AT&T's name for a row.
fn mnemonic(row: &Row, is_in_memory: bool) -> String {
    let suffix = |bytes: u8| ["b", "w", "l", "q"].get(bytes.trailing_zeros() as usize).copied().unwrap_or("");
    let (name, operands) = (row.mnemonic(), row.operands());
    let rm = operands.get(usize::from(row.slots.rm));
    let bytes = if let Some(&(Operand::Either(_, bytes) | Operand::Memory(bytes))) = rm { bytes } else { 0 };
    let is_vector = |operand: &Operand| matches!(operand, Operand::Register(class, _) | Operand::Either(class, _) if class.general_bytes() == 0);
    let ending =
        match name {
            "movzx" | "movsx" | "movsxd" => return format!("{}{}{}", &name[..4], suffix(bytes), suffix(row.size)),
            "mov" if operands[1] == Operand::Immediate(8) => "absq",
            // With a result below the top of the stack, AT&T's names have the directions exchanged.
            "fsub" | "fsubr" | "fsubp" | "fsubrp" | "fdiv" | "fdivr" | "fdivp" | "fdivrp"
                if !is_in_memory && row.encoding.opcode != 0xd8 =>
            {
                let (stem, rest) = name.split_at(4);
                return rest.strip_prefix('r').map_or(format!("{stem}r{rest}"), |rest| format!("{stem}{rest}"));
            }
            _ if name.starts_with("fi") && is_in_memory => ["", "s", "l", "ll"][bytes.max(1).ilog2() as usize],
            _ if row.feature == Feature::X87 => match bytes {
                4 => "s",
                8 => "l",
                10 if !name.starts_with("fb") => "t",
                _ => "",
            },
            _ if name.contains("cvtsi2") => suffix(bytes),
            // Only the name tells how much memory these read.
            _ if name.starts_with("vcvt") && name.contains("pd2") && is_in_memory => {
                if row.encoding.has(Encoding::LONG) { "y" } else { "x" }
            }
            "retf" | "retfq" => return format!("lret{}", suffix(row.size)),
            "movsd" | "cmpsd" | "stosd" | "lodsd" | "scasd" | "insd" | "outsd" | "iretd" if operands.is_empty() => {
                return format!("{}l", &name[..name.len() - 1]);
            }
            "invlpg" | "invpcid" | "movdir64b" => "",
            _ if row.feature == Feature::Shstk => "",
            _ if name.starts_with("set") || name.starts_with('j') || name == "call" => "",
            _ if operands.is_empty() || operands.iter().any(is_vector) => "",
            _ if matches!(operands, [Operand::Register(_, Slot::Rm)]) => "",
            _ => suffix(row.size),
        };
    format!("{name}{ending}")
}
