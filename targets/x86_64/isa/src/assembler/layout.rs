//! Settles the sizes of branches and padding, and writes them out.
//!
//! Branches start short and only ever grow. Padding follows from what precedes it, but a count may depend on later
//! labels, so the rounds are bounded.

use super::expression::{Expr, Value};
use super::relocate::{Field, Fixup, Use};
use super::sections::{EXECUTE, Mark, SHT_NOBITS};
use super::symbols::Meaning;
use super::{Assembler, Result};
use crate::write_nops;

/// After so many rounds every branch is made long, and after twice as many the sizes are taken to be circular.
const PATIENT_ROUNDS: u32 = 16;
/// The most bytes of padding in all, and in one run of a section that has no contents.
const MAX_PADDING: u64 = 1 << 28;
const MAX_ZEROS: u64 = 1 << 36;

const SHORT_BRANCH: u64 = 2;

pub enum Variable {
    /// A jump, or one on the condition of that number.
    Branch {
        condition: Option<u8>,
        target: Expr,
    },
    Align {
        bytes: u64,
        byte: Option<u8>,
        max_padding: u64,
    },
    /// Without a pattern, so many bytes of `nop`.
    Fill {
        count: Expr,
        pattern: Option<Vec<u8>>,
    },
    Origin {
        target: Expr,
        byte: u8,
    },
    Leb128 {
        value: Expr,
        is_signed: bool,
    },
}

pub struct Item {
    at: Mark,
    what: Variable,
    size: u64,
    line: u32,
}

/// Writes at least `min_len` bytes.
pub fn write_leb128(mut number: i64, is_signed: bool, min_len: u64, out: &mut Vec<u8>) {
    for len in 1.. {
        let low = number as u8 & 0x7f;
        number = if is_signed { number >> 7 } else { (number as u64 >> 7) as i64 };
        let is_last = len >= min_len && number == if is_signed && low & 0x40 != 0 { -1 } else { 0 };
        out.push(low | u8::from(!is_last) << 7);
        if is_last {
            break;
        }
    }
}

impl Assembler<'_> {
    pub(super) fn add_item(&mut self, what: Variable) {
        let size = if let Variable::Branch { .. } = what { SHORT_BRANCH } else { 0 };
        let item = Item { at: self.sections.mark(), what, size, line: self.line };
        self.sections.current().items.push(item);
    }

    pub(super) fn lay_out(&mut self) -> Result {
        for section in &mut self.sections.all {
            section.growth = vec![0; section.items.len() + 1];
        }
        for round in 0..2 * PATIENT_ROUNDS {
            let has_moved = self.measure_items();
            if !self.lengthen_branches(round >= PATIENT_ROUNDS) && !has_moved {
                return self.check_sizes();
            }
        }
        Err("the size of some padding depends on itself".into())
    }

    /// Returns whether anything moved.
    fn measure_items(&mut self) -> bool {
        let mut has_moved = false;
        for section in 0..self.sections.all.len() {
            for index in 0..self.sections.all[section].items.len() {
                // A size may be out of range only because what it depends on has not settled.
                let size = self.size_of(&self.sections.all[section].items[index]).unwrap_or(0);
                let section = &mut self.sections.all[section];
                let total = section.growth[index] + size;
                has_moved |= total != section.growth[index + 1];
                (section.items[index].size, section.growth[index + 1]) = (size, total);
            }
        }
        has_moved
    }

    fn size_of(&self, item: &Item) -> Result<u64> {
        let offset = self.sections.offset(item.at);
        let size = match &item.what {
            Variable::Branch { .. } => item.size as i64,
            Variable::Align { bytes, max_padding, .. } => {
                let padding = offset.wrapping_neg() & (bytes - 1);
                if padding <= *max_padding { padding as i64 } else { 0 }
            }
            Variable::Fill { count, pattern } => {
                self.constant(count)?.saturating_mul(pattern.as_ref().map_or(1, Vec::len) as i64)
            }
            Variable::Origin { target, .. } => {
                let value = self.evaluate(target)?;
                let distance = value.constant().map(|target| target.wrapping_sub(offset as i64));
                distance.or_else(|| self.distance_to(item.at, value)).ok_or("`.org` must stay in its section")?
            }
            Variable::Leb128 { value, is_signed } => {
                let mut bytes = Vec::new();
                write_leb128(self.constant(value)?, *is_signed, item.size, &mut bytes);
                bytes.len() as i64
            }
        };
        u64::try_from(size).ok().filter(|&size| size <= MAX_ZEROS).ok_or_else(|| format!("cannot skip {size} bytes"))
    }

    /// How far an address is from a mark, if the linker cannot change that.
    pub(super) fn distance_to(&self, from: Mark, value: Value) -> Option<i64> {
        let symbol = &self.symbols[value.plus.filter(|_| value.minus.is_none())?];
        let Meaning::Label(to) = symbol.meaning else { return None };
        Some(self.sections.distance(from, to)?.wrapping_add(value.number))
    }

    /// Returns whether any grew.
    fn lengthen_branches(&mut self, is_impatient: bool) -> bool {
        let mut has_grown = false;
        for section in 0..self.sections.all.len() {
            for index in 0..self.sections.all[section].items.len() {
                let item = &self.sections.all[section].items[index];
                let (Variable::Branch { condition, target }, SHORT_BRANCH) = (&item.what, item.size) else { continue };
                let distance = self.fixed_distance(item.at, target).map(|it| it.wrapping_sub(SHORT_BRANCH as i64));
                if is_impatient || distance.is_none_or(|distance| i8::try_from(distance).is_err()) {
                    self.sections.all[section].items[index].size = 5 + u64::from(condition.is_some());
                    has_grown = true;
                }
            }
        }
        has_grown
    }

    fn check_sizes(&mut self) -> Result {
        let mut padding = 0;
        for section in &self.sections.all {
            for item in &section.items {
                self.line = item.line;
                self.size_of(item)?;
                padding += if section.kind == SHT_NOBITS { 0 } else { item.size };
                if padding > MAX_PADDING {
                    return Err(format!("there are more than {} MiB of padding", MAX_PADDING >> 20));
                }
            }
        }
        Ok(())
    }

    /// The bytes of a section, with zeros in its fields. The fields of its branches join its other ones.
    pub(super) fn contents(&mut self, index: usize) -> Result<Vec<u8>> {
        let section = &self.sections.all[index];
        let (mut out, mut copied, mut fixups) = (Vec::with_capacity(section.size() as usize), 0, Vec::new());
        for item in &section.items {
            out.extend_from_slice(&section.bytes[copied..item.at.bytes]);
            copied = item.at.bytes;
            let size = item.size as usize;
            match &item.what {
                Variable::Branch { condition, target } => {
                    let opcode: &[u8] = match (condition, item.size) {
                        (None, SHORT_BRANCH) => &[0xeb],
                        (None, _) => &[0xe9],
                        (Some(condition), SHORT_BRANCH) => &[0x70 | condition],
                        (Some(condition), _) => &[0x0f, 0x80 | condition],
                    };
                    let (at, bytes) = (Mark { bytes: item.at.bytes + opcode.len(), ..item.at }, size - opcode.len());
                    let field = Field { bytes: bytes as u8, usage: Use::Branch };
                    fixups.push(Fixup { at, value: target.clone(), field, line: item.line });
                    out.extend(opcode.iter().chain(&[0; 4][..bytes]));
                }
                Variable::Align { byte: None | Some(0x90), .. } if section.flags & EXECUTE != 0 => {
                    write_nops(size, &mut out)
                }
                Variable::Align { byte, .. } => out.resize(out.len() + size, byte.unwrap_or(0)),
                Variable::Fill { pattern: Some(pattern), .. } => out.extend(pattern.repeat(size / pattern.len())),
                Variable::Fill { pattern: None, .. } => write_nops(size, &mut out),
                Variable::Origin { byte, .. } => out.resize(out.len() + size, *byte),
                Variable::Leb128 { value, is_signed } => {
                    write_leb128(self.constant(value)?, *is_signed, item.size, &mut out)
                }
            }
        }
        out.extend_from_slice(&section.bytes[copied..]);
        self.sections.all[index].fixups.append(&mut fixups);
        Ok(out)
    }

    /// Whether a section holds nothing but zeros.
    pub(super) fn is_blank(&self, index: usize) -> bool {
        let section = &self.sections.all[index];
        let is_blank = |item: &Item| match &item.what {
            Variable::Align { byte: None | Some(0), .. } | Variable::Origin { byte: 0, .. } => true,
            Variable::Fill { pattern: Some(pattern), .. } => pattern.iter().all(|&byte| byte == 0),
            _ => false,
        };
        section.fixups.is_empty() && section.bytes.iter().all(|&byte| byte == 0) && section.items.iter().all(is_blank)
    }
}
