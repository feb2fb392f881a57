//! Errors, warnings and notes, and how they are shown.

use std::fmt::{self, Write};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use heddle_plugin::{LocationId, Value};
use rustc_hash::FxHashMap;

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
    pub kind: ErrorKind,
}

/// What an error comes of.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The module is malformed or damaged, or asks for what Heddle does not do.
    #[default]
    Input,
    /// The program is at fault whatever compiles it, as when it defines a symbol twice.
    Program,
    /// A third party's pass has failed, or has rejected the program.
    Plugin,
    /// The options, or the passes' constraints, make no sense whatever the input.
    Usage,
    /// A file, a thread, a device or something else that the system provides has failed.
    System,
    /// A function needs more memory than there is.
    OutOfMemory,
    /// A bug in Heddle.
    Internal,
}

impl Diagnostic {
    /// An error about no particular place.
    pub fn new(message: impl Into<String>) -> Self {
        let (offset, source, function, kind) = Default::default();
        Self { severity: Severity::Error, message: message.into(), offset, source, function, kind }
    }

    /// An error about a byte of the input.
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset: Some(offset), ..Self::new(message) }
    }

    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// The line and the column, in characters, of its byte of a text.
    pub fn place_in(&self, text: &[u8]) -> Option<(usize, usize)> {
        let before = text.get(..self.offset?).filter(|_| !text.is_empty())?;
        let left = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
        Some((1 + memchr::memchr_iter(b'\n', before).count(), column_after(without_mark(left))))
    }

    /// See [`Renderer::render`].
    pub fn render(&self, file: &str, text: &[u8]) -> String {
        Renderer::new(file, text).render(self)
    }
}

/// Lays out the diagnostics of one input. There may be thousands, so it finds the lines of each file only once.
pub struct Renderer<'a> {
    file: &'a str,
    text: &'a [u8],
    line_starts: Option<Vec<usize>>,
    /// The text of each source file, with the starts of its lines. It is empty if the file cannot be read.
    sources: FxHashMap<PathBuf, (Vec<u8>, Vec<usize>)>,
}

impl<'a> Renderer<'a> {
    pub fn new(file: &'a str, text: &'a [u8]) -> Self {
        Self { file, text, line_starts: None, sources: FxHashMap::default() }
    }

    /// `file:line:column: error: message`, and below it the line with a caret. The place is in the program's source if
    /// that is known, with a note for the one in the input, except on a remark.
    pub fn render(&mut self, diagnostic: &Diagnostic) -> String {
        let heading = format!("{}: {}", diagnostic.severity, diagnostic.message);
        let offset = diagnostic.offset.filter(|&offset| offset <= self.text.len() && !self.text.is_empty());
        let Some(source) = &diagnostic.source else {
            let Some(offset) = offset else { return format!("{}: {heading}", self.file) };
            return self.in_input(offset, &heading);
        };
        let mut shown = format!("{source}: {heading}");
        if let Some(line) = self.source_line(source) {
            let indent = line.len() - line.trim_ascii_start().len();
            let column = (source.column as usize).checked_sub(1).unwrap_or(indent);
            let (left, right) = line.split_at(column.min(line.len()));
            shown += &excerpt(left, right);
        }
        if let Some(offset) = offset.filter(|_| diagnostic.severity != Severity::Remark) {
            let _ = write!(shown, "\n{}", self.in_input(offset, "note: in the IR"));
        }
        shown
    }

    fn in_input(&mut self, offset: usize, heading: &str) -> String {
        let starts = self.line_starts.get_or_insert_with(|| line_starts(self.text));
        let line = starts.partition_point(|&start| start <= offset);
        let left = without_mark(&self.text[starts[line - 1]..offset]);
        let column = column_after(left);
        format!("{}:{line}:{column}: {heading}{}", self.file, excerpt(left, &self.text[offset..]))
    }

    /// The line's text, if the file is still there.
    fn source_line(&mut self, place: &SourcePlace) -> Option<&[u8]> {
        let (text, starts) =
            self.sources.entry(Path::new(&place.directory).join(&place.file)).or_insert_with_key(|path| {
                let mut text = Vec::new();
                // The input chooses the path, and opening a pipe would wait for ever.
                if path.is_file() {
                    let _ = File::open(path).and_then(|file| file.take(LONGEST_SOURCE).read_to_end(&mut text));
                }
                let starts = line_starts(&text);
                (text, starts)
            });
        let rest = &text[*starts.get(place.line.checked_sub(1)? as usize)?..];
        rest.split(|&byte| byte == b'\n').next().filter(|_| !rest.is_empty())
    }
}

fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

fn column_after(left: &[u8]) -> usize {
    1 + String::from_utf8_lossy(left).chars().count()
}

fn line_starts(text: &[u8]) -> Vec<usize> {
    std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).collect()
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
