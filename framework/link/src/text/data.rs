//! Bytes as data: fields that hold addresses, strings, zeros and numbers.

use std::fmt::Write;
use std::ops::Range;

use heddle_plugin::code::RelocKind;

use super::names::plus;
use super::{Rank, Writer};
use crate::Error;
use crate::layout::{Place, Relocation, SectionId, SectionKind, Target};

/// Shorter runs are written as numbers.
const MIN_TEXT: usize = 4;
const MIN_ZEROS: usize = 8;
const NUMBERS_PER_LINE: usize = 16;

impl Writer<'_> {
    /// What a relocation refers to. If it is relative, it counts from `ahead` bytes after its own start.
    pub(super) fn expression(&mut self, relocation: &Relocation, ahead: i64) -> Result<String, Error> {
        let &Relocation { kind, target, addend, .. } = relocation;
        let (specifier, is_relative) = (self.syntax.specifier)(kind)
            .ok_or_else(|| Error::new(format!("assembly text cannot state a relocation of kind `{}`", kind.name())))?;
        let addend = if is_relative { addend + ahead } else { addend };
        Ok(match target {
            Target::Symbol(id) => {
                let is_direct = kind == RelocKind::Call32 && self.layout[id].binding.is_local();
                plus(format!("{}{}", self.names[id.index()], if is_direct { "" } else { specifier }), addend)
            }
            Target::Section(section) => self.label(section, addend) + specifier,
        })
    }

    /// Adds the relocations that lie outside the functions, whose ranges `in_code` has in order, by section.
    pub(super) fn fields(&mut self, in_code: &[Vec<Range<u64>>]) -> Result<(), Error> {
        for (id, section) in (0..).map(SectionId).zip(&self.layout.sections) {
            for relocation in &section.relocations {
                let functions = &in_code[id.index()];
                let next = functions.get(functions.partition_point(|code| code.end <= relocation.offset));
                if !next.is_some_and(|code| code.contains(&relocation.offset)) {
                    self.field(id, relocation)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn field(&mut self, section: SectionId, relocation: &Relocation) -> Result<(), Error> {
        let &Relocation { offset, kind, target, addend } = relocation;
        let table = self.labels[section.index()].range(..=offset).next_back().copied();
        let expression = match (kind, target, table) {
            // An entry of a jump table counts from the table's start, to which the code has referred.
            (RelocKind::Relative32, Target::Section(code), Some(table))
                if self.layout[code].kind == SectionKind::Code =>
            {
                let block = self.label(code, addend - (offset - table) as i64);
                format!("{block}-{}", self.label(section, table as i64))
            }
            (RelocKind::Relative32 | RelocKind::Relative64 | RelocKind::Call32, ..) => {
                self.expression(relocation, 0)? + "-."
            }
            _ => self.expression(relocation, 0)?,
        };
        let (directive, len) = if kind.width() == Some(8) { (".quad", 8) } else { (".long", 4) };
        self.add(Place { section, offset }, Rank::Contents, len, format!("\t{directive}\t{expression}"));
        Ok(())
    }
}

/// Writes a range of a section. One that has no `contents` holds zeros.
pub fn write(contents: &[u8], range: Range<u64>, out: &mut String) {
    let Some(mut rest) = contents.get(range.start as usize..range.end as usize) else {
        if !range.is_empty() {
            let _ = writeln!(out, "\t.zero\t{}", range.end - range.start);
        }
        return;
    };
    let mut is_first = true;
    while !rest.is_empty() {
        let (zeros, text) = (zeros(rest, usize::MAX), text(rest, usize::MAX));
        let len = if zeros >= MIN_ZEROS.min(rest.len()) {
            let _ = writeln!(out, "\t.zero\t{zeros}");
            zeros
        } else if text >= MIN_TEXT || is_first && rest[text..] == [0] {
            let is_ended = rest.get(text) == Some(&0);
            let _ = writeln!(out, "\t{}\t{}", if is_ended { ".asciz" } else { ".ascii" }, string(&rest[..text]));
            text + usize::from(is_ended)
        } else {
            let is_run = |&at: &usize| {
                self::zeros(&rest[at..], MIN_ZEROS) == MIN_ZEROS || self::text(&rest[at..], MIN_TEXT) >= MIN_TEXT
            };
            let limit = rest.len().min(NUMBERS_PER_LINE);
            let len = (1..limit).find(is_run).unwrap_or(limit);
            for (index, byte) in rest[..len].iter().enumerate() {
                let _ = write!(out, "{}{byte}", if index == 0 { "\t.byte\t" } else { ", " });
            }
            out.push('\n');
            len
        };
        (rest, is_first) = (&rest[len..], false);
    }
}

fn zeros(bytes: &[u8], limit: usize) -> usize {
    bytes.iter().take(limit).take_while(|&&byte| byte == 0).count()
}

/// How many of the first bytes are legible UTF-8. It looks no further than it takes to reach `limit`.
fn text(bytes: &[u8], limit: usize) -> usize {
    let mut len = 0;
    while len < limit
        && let Some(chunk) = bytes[len..bytes.len().min(len + char::MAX.len_utf8())].utf8_chunks().next()
        && let Some(letter) = chunk.valid().chars().next()
        && (!letter.is_control() || matches!(letter, '\n' | '\t' | '\r'))
    {
        len += letter.len_utf8();
    }
    len
}

/// In quotes.
pub fn string(bytes: &[u8]) -> String {
    let mut out = String::from('"');
    for letter in String::from_utf8_lossy(bytes).chars() {
        match letter {
            '"' | '\\' | '\n' | '\t' | '\r' => out.extend(letter.escape_default()),
            _ if letter.is_ascii_control() => out += &format!("\\{:03o}", letter as u8),
            _ => out.push(letter),
        }
    }
    out + "\""
}
