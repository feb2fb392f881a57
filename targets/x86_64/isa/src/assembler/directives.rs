//! The list of directives.

use super::cursor::Cursor;
use super::symbols::{STB_GLOBAL, STB_LOCAL, STB_WEAK};
use super::{Assembler, BEGIN_INLINE, END_INLINE, Result, Syntax};

impl Assembler<'_> {
    pub(super) fn directive(&mut self, keyword: &str, cursor: &mut Cursor<'_>) -> Result {
        match keyword {
            ".text" | ".data" | ".bss" | ".rodata" | ".tdata" | ".tbss" => {
                let subsection = if cursor.is_done() { 0 } else { self.count(cursor)? };
                self.sections.enter_usual(keyword, subsection);
                if !self.sections.is_in_inline() {
                    self.sections.current().line = self.line;
                }
            }
            ".subsection" => {
                let subsection = self.count(cursor)?;
                self.sections.enter_subsection(subsection);
            }
            ".section" => self.section(cursor)?,
            ".pushsection" => {
                self.sections.push();
                self.section(cursor)?;
            }
            ".popsection" => self.sections.pop()?,
            ".previous" => self.sections.back(),

            // Weakness outlasts `.globl`, in either order.
            ".globl" | ".global" => self.describe(cursor, |it| it.binding = it.binding.max(Some(STB_GLOBAL)))?,
            ".weak" => self.describe(cursor, |name| name.binding = Some(STB_WEAK))?,
            ".local" => self.describe(cursor, |name| name.binding = Some(STB_LOCAL))?,
            ".internal" => self.describe(cursor, |name| name.visibility = 1)?,
            ".hidden" => self.describe(cursor, |name| name.visibility = 2)?,
            ".protected" => self.describe(cursor, |name| name.visibility = 3)?,
            ".type" => self.set_type(cursor)?,
            ".size" => self.set_size(cursor)?,
            ".comm" | ".lcomm" => self.common(cursor, keyword == ".lcomm")?,
            ".symver" => self.version(cursor)?,
            ".weakref" => self.weak_reference(cursor)?,
            ".set" | ".equ" | ".equiv" => {
                let name = cursor.name()?;
                if keyword == ".equiv" && self.is_defined(&name) {
                    return Err(format!("`{name}` is already defined"));
                }
                cursor.expect(",")?;
                self.assign(&name, cursor)?;
            }

            ".byte" | ".dc.b" => self.integers(cursor, 1)?,
            ".short" | ".word" | ".hword" | ".value" | ".2byte" | ".dc.w" => self.integers(cursor, 2)?,
            ".long" | ".int" | ".4byte" | ".dc.l" => self.integers(cursor, 4)?,
            ".quad" | ".8byte" | ".dc.a" => self.integers(cursor, 8)?,
            ".octa" => self.list(cursor, Self::wide_integer)?,
            ".float" | ".single" => self.list(cursor, |this, cursor| this.float(cursor, f32::to_le_bytes))?,
            ".double" => self.list(cursor, |this, cursor| this.float(cursor, f64::to_le_bytes))?,
            ".uleb128" | ".sleb128" => self.list(cursor, |this, cursor| this.leb128(cursor, keyword == ".sleb128"))?,
            ".ascii" => self.list(cursor, |this, cursor| this.string(cursor, &[]))?,
            ".asciz" | ".string" => self.list(cursor, |this, cursor| this.string(cursor, &[0]))?,
            ".zero" | ".skip" | ".space" => self.space(cursor)?,
            ".fill" => self.fill_with_pattern(cursor)?,
            ".nops" => self.nops(cursor)?,
            ".org" => self.origin(cursor)?,
            ".align" | ".balign" | ".p2align" => self.alignment(cursor, keyword == ".p2align")?,
            ".incbin" => self.include_bytes(cursor)?,

            ".include" => {
                let text = self.file(cursor)?;
                self.spend(text.len() as u64)?;
                self.push_input(String::from_utf8_lossy(&text).into_owned(), false)?;
            }
            ".macro" => self.define_macro(cursor)?,
            ".purgem" => self.purge_macro(cursor)?,
            ".exitm" => self.exit_macro()?,
            ".rept" | ".rep" | ".irp" | ".irpc" => self.repeat(keyword, cursor)?,
            ".endm" | ".endr" => return Err(format!("`{keyword}` closes nothing")),
            ".err" | ".error" | ".abort" => return Err(format!("the text reports an error {}", cursor.rest())),

            // Registers are taken with or without a `%` in Intel's syntax, and only with one in AT&T's.
            ".intel_syntax" => {
                cursor.word();
                self.syntax = Syntax::Intel;
            }
            ".att_syntax" => {
                cursor.eat_word("prefix");
                self.syntax = Syntax::Att;
            }
            BEGIN_INLINE => self.begin_inline(cursor)?,
            END_INLINE => {
                self.sections.end_inline()?;
                if let Some((lines, _)) = self.enclosures.last_mut() {
                    lines.end = self.line;
                }
            }

            // These change nothing in the program.
            ".code64" | ".extern" | ".file" | ".loc" | ".ident" | ".arch" | ".addrsig" | ".addrsig_sym"
            | ".warning" | ".print" | ".noaltmacro" => drop(cursor.take_rest()),
            _ => match keyword.strip_prefix(".cfi_") {
                Some(rule) => self.frame_directive(rule, cursor)?,
                None => return Err(format!("the directive `{keyword}` is not supported")),
            },
        }
        Ok(())
    }

    /// Reads the items of a list that may be empty.
    pub(super) fn list(
        &mut self,
        cursor: &mut Cursor<'_>,
        mut item: impl FnMut(&mut Self, &mut Cursor<'_>) -> Result,
    ) -> Result {
        while !cursor.is_done() {
            item(self, cursor)?;
            if !cursor.eat(",") {
                break;
            }
        }
        Ok(())
    }

    fn begin_inline(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let function = cursor.text()?;
        cursor.expect(",")?;
        let offset = self.count(cursor)?.try_into().map_err(|_| "the offset is too large")?;
        cursor.expect(",")?;
        let size = self.count(cursor)?;
        self.enclosures.push((self.line..u32::MAX, function.clone()));
        self.sections.begin_inline(function, offset, size);
        self.sections.current().line = self.line + 1;
        self.syntax = Syntax::Att;
        Ok(())
    }
}
