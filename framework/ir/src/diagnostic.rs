//! Errors, warnings and notes, and how they are shown.

use std::fmt::{self, Write};

/// How much of a source line is shown on each side of the place.
const CONTEXT_BYTES: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

/// Something to tell the user.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The byte of the input that it is about.
    pub offset: Option<usize>,
}

impl Diagnostic {
    /// An error about no particular place.
    pub fn new(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), offset: None }
    }

    /// An error about a byte of the input.
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self { offset: Some(offset), ..Self::new(message) }
    }

    /// `file:line:column: error: message`, and below it the line of `text` with a caret.
    pub fn render(&self, file: &str, text: &[u8]) -> String {
        let Some(offset) = self.offset.filter(|&offset| offset <= text.len() && !text.is_empty()) else {
            return format!("{file}: {}: {}", self.severity, self.message);
        };
        let (before, after) = text.split_at(offset);
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        let left = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let left = left.strip_prefix("\u{feff}".as_bytes()).unwrap_or(left);
        let right = after.split(|&byte| byte == b'\n' || byte == b'\r').next().unwrap_or_default();
        let column = 1 + String::from_utf8_lossy(left).chars().count();

        let left = printable(&left[left.len().saturating_sub(CONTEXT_BYTES)..]);
        let right = printable(&right[..right.len().min(CONTEXT_BYTES)]);
        let mut shown = format!("{file}:{line}:{column}: {}: {}", self.severity, self.message);
        let _ = write!(shown, "\n{left}{right}\n{:width$}^", "", width = left.chars().count());
        shown
    }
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
