//! Cuts text into statements, without their comments.

use std::borrow::Cow;

use super::{Assembler, Result};

/// How deeply macros, repetitions and included files may nest.
const MAX_NESTING: usize = 100;
/// What a statement costs beyond its bytes.
const STATEMENT_COST: u64 = 32;

pub struct Input<'a> {
    text: Cow<'a, str>,
    position: usize,
    line: u32,
    /// How many conditionals were open when it began.
    pub conditionals: usize,
    pub is_macro: bool,
}

impl<'a> Input<'a> {
    pub fn new(text: Cow<'a, str>, conditionals: usize) -> Self {
        Self { text, position: 0, line: 1, conditionals, is_macro: false }
    }

    pub fn is_done(&self) -> bool {
        self.position == self.text.len()
    }

    /// Replaces `statement` by the next one, which may be empty.
    fn read(&mut self, statement: &mut String) -> Result {
        statement.clear();
        loop {
            let rest = &self.text[self.position..];
            let plain = rest.find(['\n', ';', '#', '/', '"', '\'']).unwrap_or(rest.len());
            statement.push_str(&rest[..plain]);
            let rest = &rest[plain..];
            self.position += plain;
            self.position += match rest.as_bytes() {
                [] => return Ok(()),
                [end @ (b'\n' | b';'), ..] => {
                    self.line += u32::from(*end == b'\n');
                    self.position += 1;
                    return Ok(());
                }
                [b'#', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => {
                    let len = rest[2..].find("*/").ok_or("a comment does not end")? + 4;
                    self.line += rest[..len].matches('\n').count() as u32;
                    statement.push(' ');
                    len
                }
                [first, ..] => {
                    let len = match first {
                        b'"' => string_len(rest).ok_or("a string does not end")?,
                        b'\'' => character_len(rest),
                        _ => 1,
                    };
                    self.line += rest[..len].matches('\n').count() as u32;
                    statement.push_str(&rest[..len]);
                    len
                }
            };
        }
    }
}

/// The length of the string that `text` starts with, quotes included.
pub fn string_len(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (index, b'"') => return Some(index + 1),
            (_, b'\\') => drop(bytes.next()),
            _ => {}
        }
    }
}

/// The length of `'a`, `'a'` or `'\n'`.
pub fn character_len(text: &str) -> usize {
    let len = match text.as_bytes() {
        [_, b'\\', b' '..=b'~', ..] => 3,
        [_, b' '..=b'~', ..] => 2,
        _ => return 1,
    };
    len + usize::from(text[len..].starts_with('\''))
}

impl Assembler<'_> {
    /// Returns false at the end of the text.
    pub(super) fn next_statement(&mut self, statement: &mut String) -> Result<bool> {
        while let Some(input) = self.inputs.last() {
            if !input.is_done() {
                return self.next_in_input(statement);
            }
            if input.conditionals != self.conditionals.len() {
                return Err("`.if` has no `.endif`".into());
            }
            self.inputs.pop();
        }
        Ok(false)
    }

    /// Returns false at the end of the innermost input.
    pub(super) fn next_in_input(&mut self, statement: &mut String) -> Result<bool> {
        if let [only] = &self.inputs[..] {
            self.line = only.line;
        }
        let Some(input) = self.inputs.last_mut().filter(|input| !input.is_done()) else { return Ok(false) };
        input.read(statement)?;
        self.spend(STATEMENT_COST + statement.len() as u64)?;
        Ok(true)
    }

    /// Has `text` read before what follows the current statement.
    pub(super) fn push_input(&mut self, text: String, is_macro: bool) -> Result {
        if self.inputs.len() > MAX_NESTING {
            return Err(format!("macros and included files nest more than {MAX_NESTING} deep"));
        }
        self.inputs.push(Input { is_macro, ..Input::new(text.into(), self.conditionals.len()) });
        Ok(())
    }
}
