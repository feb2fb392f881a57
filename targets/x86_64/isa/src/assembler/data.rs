//! The directives that write data and padding.

use std::str::FromStr;

use super::cursor::Cursor;
use super::expression::{Expr, integer};
use super::layout::{Variable, write_leb128};
use super::relocate::{Field, Fixup};
use super::sections::MAX_ALIGN;
use super::{Assembler, Result};

/// A fill of at most so many bytes is written at once, so that the distances across it are known.
const MAX_EAGER_FILL: u64 = 4096;

impl Assembler<'_> {
    pub(super) fn write(&mut self, bytes: &[u8]) {
        self.sections.current().bytes.extend_from_slice(bytes);
    }

    /// Appends a field that holds the value of an expression.
    pub(super) fn write_field(&mut self, value: Expr, field: Field) -> Result {
        let at = self.sections.mark();
        let number = match value {
            Expr::Number(number) if !field.is_relative() => field.checked(number)?,
            value => {
                let line = self.line;
                self.sections.current().fixups.push(Fixup { at, value, field, line });
                0
            }
        };
        self.write(&number.to_le_bytes()[..field.bytes.into()]);
        Ok(())
    }

    pub(super) fn integers(&mut self, cursor: &mut Cursor<'_>, bytes: u8) -> Result {
        self.list(cursor, |this, cursor| {
            let value = this.expression(cursor)?;
            this.write_field(value, Field::data(bytes))
        })
    }

    pub(super) fn wide_integer(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let is_negative = cursor.eat("-");
        let number = integer(cursor.word()).ok_or("expected a number of at most 128 bits")?;
        self.write(&if is_negative { number.wrapping_neg() } else { number }.to_le_bytes());
        Ok(())
    }

    pub(super) fn float<T: FromStr, const N: usize>(
        &mut self,
        cursor: &mut Cursor<'_>,
        bytes: fn(T) -> [u8; N],
    ) -> Result {
        let text = cursor.take_while(|letter| letter != ',').trim_end();
        self.write(&bytes(text.parse().map_err(|_| format!("bad floating-point number `{text}`"))?));
        Ok(())
    }

    pub(super) fn leb128(&mut self, cursor: &mut Cursor<'_>, is_signed: bool) -> Result {
        match self.expression(cursor)? {
            Expr::Number(number) => write_leb128(number, is_signed, 0, &mut self.sections.current().bytes),
            value => self.add_item(Variable::Leb128 { value, is_signed }),
        }
        Ok(())
    }

    /// Strings that stand side by side are one.
    pub(super) fn string(&mut self, cursor: &mut Cursor<'_>, terminator: &[u8]) -> Result {
        self.write(&cursor.string()?);
        while cursor.is_at("\"") {
            self.write(&cursor.string()?);
        }
        self.write(terminator);
        Ok(())
    }

    /// A number after a comma, unless it is left out.
    fn optional(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<i64>> {
        let is_there = cursor.eat(",") && !cursor.is_at(",") && !cursor.is_done();
        is_there.then(|| self.number(cursor)).transpose()
    }

    pub(super) fn space(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let (count, byte) = (self.expression(cursor)?, self.optional(cursor)?);
        self.fill(count, &[byte.unwrap_or(0) as u8])
    }

    /// `.fill count, size, value`. Only four bytes of the value count.
    pub(super) fn fill_with_pattern(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let (count, size, value) = (self.expression(cursor)?, self.optional(cursor)?, self.optional(cursor)?);
        let pattern = u64::from(value.unwrap_or(0) as u32).to_le_bytes();
        self.fill(count, &pattern[..size.unwrap_or(1).clamp(0, 8) as usize])
    }

    pub(super) fn fill(&mut self, count: Expr, pattern: &[u8]) -> Result {
        match count {
            _ if pattern.is_empty() => {}
            Expr::Number(count) if (count as u64).saturating_mul(pattern.len() as u64) <= MAX_EAGER_FILL => {
                self.spend(count as u64 * pattern.len() as u64)?;
                self.write(&pattern.repeat(count as usize));
            }
            count => self.add_item(Variable::Fill { count, pattern: Some(pattern.into()) }),
        }
        Ok(())
    }

    pub(super) fn nops(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let count = self.expression(cursor)?;
        self.add_item(Variable::Fill { count, pattern: None });
        Ok(())
    }

    pub(super) fn origin(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let (target, byte) = (self.expression(cursor)?, self.optional(cursor)?);
        self.add_item(Variable::Origin { target, byte: byte.unwrap_or(0) as u8 });
        Ok(())
    }

    pub(super) fn alignment(&mut self, cursor: &mut Cursor<'_>, is_exponent: bool) -> Result {
        let stated = self.count(cursor)?;
        let bytes = if is_exponent { 1 << stated.min(63) } else { stated.max(1) };
        if !bytes.is_power_of_two() || bytes > MAX_ALIGN {
            return Err(format!("{bytes} cannot be an alignment"));
        }
        let (byte, most) = (self.optional(cursor)?, self.optional(cursor)?);
        self.align(bytes, byte.map(|byte| byte as u8), most.filter(|&most| most > 0).map_or(u64::MAX, |it| it as u64));
        Ok(())
    }

    pub(super) fn align(&mut self, bytes: u64, byte: Option<u8>, max_padding: u64) {
        let section = self.sections.current();
        section.align = section.align.max(bytes);
        self.add_item(Variable::Align { bytes, byte, max_padding });
    }

    /// `.incbin "file", skip, count`.
    pub(super) fn include_bytes(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let (bytes, skip, count) = (self.file(cursor)?, self.optional(cursor)?, self.optional(cursor)?);
        if self.files.is_some() {
            let rest = bytes.get(skip.unwrap_or(0) as usize..).ok_or("the file is shorter than what is skipped")?;
            self.write(count.map_or(rest, |count| &rest[..rest.len().min(count as usize)]));
        }
        Ok(())
    }

    pub(super) fn file(&mut self, cursor: &mut Cursor<'_>) -> Result<Vec<u8>> {
        /// What a file costs, and each 256 KiB of it. That allows about 4,000 files, or 1 GiB.
        const COST: u64 = 1 << 14;
        let name = cursor.text()?;
        if self.sections.is_in_inline() {
            return Err("a file cannot be included in the code of a function".into());
        }
        let bytes = self.files.map_or(Ok(Vec::new()), |read| read(&name))?;
        self.spend(COST + ((COST * bytes.len() as u64) >> 18))?;
        Ok(bytes)
    }
}
