//! Errors, warnings and notes, and how they are shown.

use std::fmt::{self, Write};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use heddle_plugin::{LocationId, Value};

use crate::Body;

/// How much of a source line is shown on each side of the place.
const CONTEXT_BYTES: usize = 100;
/// How much of a source file is searched for a line.
const LONGEST_SOURCE: u64 = 1 << 26;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Severity {
    Error,
    Warning,
    Note,
    Remark,
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
            Self::Remark => "remark",
        })
    }
}

/// A place in the program's own source, as its debug information gives it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SourcePlace {
    /// What `file` is relative to.
    pub directory: String,
    pub file: String,
    pub line: u32,
    /// Counted in bytes from 1, or 0.
    pub column: u32,
}

impl SourcePlace {
    /// Where an instruction came from or, for `Value::NONE`, where the function is declared.
    pub fn of(body: &Body, value: Value) -> Option<Self> {
        let locations = body.locations();
        let own = body.sources().get(value.index()).map(|source| locations[source.location.to_raw() as usize]);
        let (scope, line, column) = match own.filter(|location| location.line != 0) {
            Some(location) => (location.scope.info(), location.line, location.column),
            None => {
                let mut outermost = locations.iter().skip(1).filter(|location| location.inlined_at == LocationId::NONE);
                let scope = outermost.next()?.scope.info();
                (scope, scope.line, 0)
            }
        };
        Some(Self { directory: scope.directory.to_owned(), file: scope.file.to_owned(), line, column })
    }

    /// The line's text, if the file is still there.
    fn text(&self) -> Option<Vec<u8>> {
        let path = Path::new(&self.directory).join(&self.file);
        // The input chooses the path, and opening a pipe would wait for ever.
        let file = path.is_file().then(|| File::open(&path))?.ok()?;
        BufReader::new(file.take(LONGEST_SOURCE)).split(b'\n').nth(self.line.checked_sub(1)? as usize)?.ok()
    }
}

impl fmt::Display for SourcePlace {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", printable(self.file.as_bytes()), self.line)?;
        if self.column == 0 { Ok(()) } else { write!(out, ":{}", self.column) }
    }
}

/// Something to tell the user.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The byte of the input that it is about.
    pub offset: Option<usize>,
    pub source: Option<Box<SourcePlace>>,
    /// The function that a pass was looking at.
    pub function: Option<Box<str>>,
    /// The error is a verdict on the program, or a plugin's doing, so another compiler would be no remedy.
    pub is_final: bool,
}

impl Diagnostic {
    /// An error about no particular place.
    pub fn new(message: impl Into<String>) -> Self {
        let (offset, source, function, is_final) = Default::default();
        Self { severity: Severity::Error, message: message.into(), offset, source, function, is_final }
    }

    /// An error about a byte of the input.
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset: Some(offset), ..Self::new(message) }
    }

    /// `file:line:column: error: message`, and below it the line with a caret. The place is in the program's source if
    /// that is known, with a note for the one in `text`.
    pub fn render(&self, file: &str, text: &[u8]) -> String {
        let heading = format!("{}: {}", self.severity, self.message);
        let offset = self.offset.filter(|&offset| offset <= text.len() && !text.is_empty());
        let Some(source) = &self.source else {
            return offset.map_or_else(|| format!("{file}: {heading}"), |offset| place(file, text, offset, &heading));
        };
        let mut shown = format!("{source}: {heading}");
        if let Some(line) = source.text() {
            let indent = line.len() - line.trim_ascii_start().len();
            let column = (source.column as usize).checked_sub(1).unwrap_or(indent);
            let (left, right) = line.split_at(column.min(line.len()));
            shown += &excerpt(left, right);
        }
        if let Some(offset) = offset {
            let _ = write!(shown, "\n{}", place(file, text, offset, "note: in the IR"));
        }
        shown
    }
}

fn place(file: &str, text: &[u8], offset: usize, heading: &str) -> String {
    let (before, after) = text.split_at(offset);
    let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
    let left = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let left = left.strip_prefix("\u{feff}".as_bytes()).unwrap_or(left);
    let column = 1 + String::from_utf8_lossy(left).chars().count();
    format!("{file}:{line}:{column}: {heading}{}", excerpt(left, after))
}

/// A line of its own, and a caret below the start of `rest`.
fn excerpt(left: &[u8], rest: &[u8]) -> String {
    let right = rest.split(|&byte| byte == b'\n' || byte == b'\r').next().unwrap_or_default();
    let left = printable(&left[left.len().saturating_sub(CONTEXT_BYTES)..]);
    let right = printable(&right[..right.len().min(CONTEXT_BYTES)]);
    format!("\n{left}{right}\n{:width$}^", "", width = left.chars().count())
}

/// Keeps the input from sending control codes to the terminal.
fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_line_with_a_caret() {
        let shown = Diagnostic::at(12, "no").render("a.ll", "one\r\n\té = bad\r\nthree".as_bytes());
        assert_eq!(shown, "a.ll:2:7: error: no\n é = bad\n      ^");
    }
}
