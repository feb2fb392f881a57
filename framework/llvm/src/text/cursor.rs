//! Tokens, read straight from the bytes.
//!
//! There is no token stream: the grammar nearly always knows what may come next, and asks for it. A cursor always
//! stands on the first byte of a token, because whatever consumes a token also skips the space and comments after it.

use std::borrow::Cow;
use std::fmt;

use super::search::{self, find_any, leading_digits, run_length, word_length};
use crate::error::{Error, Result, excerpt, refuse};

const WORD: u8 = 1;
const TRIVIA: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            byte if search::is_word_byte(byte) => WORD,
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'/' => TRIVIA,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// For one byte, a table is quicker than [`search::is_word_byte`].
#[inline(always)]
fn is_word_byte(byte: u8) -> bool {
    CLASSES[usize::from(byte)] == WORD
}

/// What follows a `%`, `@` or `$`, or stands before a label's colon. `%1` and `%"1"` differ; `%x` and `%"x"` do not.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Name<'t> {
    Number(u32),
    Text(Cow<'t, [u8]>),
}

impl Name<'_> {
    pub fn text(&self) -> Option<&[u8]> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => excerpt(text).fmt(out),
        }
    }
}

/// A position in the text.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub text: &'t [u8],
    pub at: usize,
}

impl<'t> Cursor<'t> {
    /// A cursor on the first token at or after `at`.
    #[inline]
    pub fn new(text: &'t [u8], at: usize) -> Self {
        let mut cursor = Self { text, at };
        cursor.skip_trivia();
        cursor
    }

    /// The byte at an offset in the text; zero past its end.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    /// Goes to the first token at or after `at`.
    #[inline(always)]
    pub fn seek(&mut self, at: usize) {
        self.at = at;
        self.skip_trivia();
    }

    #[inline(always)]
    fn skip_trivia(&mut self) {
        let mut byte = self.peek();
        if byte == b' ' {
            self.at += 1;
            byte = self.peek();
        }
        if CLASSES[usize::from(byte)] == TRIVIA {
            self.skip_lines();
        }
    }

    fn skip_lines(&mut self) {
        let mut at = self.at;
        loop {
            match self.byte(at) {
                b' ' | b'\t' | b'\r' | b'\n' => {
                    at += run_length(&self.text[at..], |byte| matches!(byte, b' ' | b'\n')).max(1)
                }
                b';' => at = find_any(self.text, at, *b"\n\r"),
                b'/' if self.byte(at + 1) == b'*' => match memchr::memmem::find(&self.text[at + 2..], b"*/") {
                    Some(length) => at += length + 4,
                    None => break,
                },
                _ => break,
            }
        }
        self.at = at;
    }

    /// Consumes a one-byte token if it is next.
    #[inline(always)]
    pub fn eat(&mut self, token: u8) -> bool {
        let found = self.peek() == token;
        if found {
            self.seek(self.at + 1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, token: u8) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.expected_byte(token)) }
    }

    /// Whether `word`, and nothing longer, is next.
    #[inline(always)]
    pub fn is_at(&self, word: &str) -> bool {
        let end = self.at + word.len();
        self.text.get(self.at..end) == Some(word.as_bytes()) && !is_word_byte(self.byte(end))
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.is_at(word);
        if found {
            self.seek(self.at + word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(format_args!("`{word}`"))) }
    }

    #[inline]
    fn word_at(&self, at: usize) -> &'t [u8] {
        let rest = self.text.get(at..).unwrap_or_default();
        &rest[..word_length(rest)]
    }

    /// The next word, which is empty if something else is next.
    #[inline(always)]
    pub fn peek_word(&self) -> &'t [u8] {
        self.word_at(self.at)
    }

    /// Consumes what [`Self::peek_word`] gave.
    #[inline(always)]
    pub fn pass(&mut self, word: &[u8]) {
        self.seek(self.at + word.len());
    }

    #[inline]
    pub fn word(&mut self) -> &'t [u8] {
        let word = self.peek_word();
        self.pass(word);
        word
    }

    /// Consumes the next word if `lookup` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, lookup: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = lookup(str::from_utf8(word).ok().filter(|word| !word.is_empty())?)?;
        self.pass(word);
        Some(found)
    }

    /// The value of the decimal digits at `at`, saturated, and where they end. `None` unless they make a whole word.
    #[inline(always)]
    pub fn digits_at(&self, start: usize) -> Option<(u64, usize)> {
        match leading_digits(self.text.get(start..)?) {
            Some((number, length)) => {
                (!is_word_byte(self.byte(start + length))).then_some((number.into(), start + length))
            }
            None if self.byte(start).is_ascii_digit() => self.many_digits_at(start),
            None => None,
        }
    }

    fn many_digits_at(&self, start: usize) -> Option<(u64, usize)> {
        let digits = self.text[start..].iter().take_while(|byte| byte.is_ascii_digit());
        let add = |(number, end): (u64, usize), digit: &u8| {
            (number.saturating_mul(10).saturating_add((digit - b'0').into()), end + 1)
        };
        Some(digits.fold((0, start), add)).filter(|&(_, end)| !is_word_byte(self.byte(end)))
    }

    /// An unsigned decimal number, saturated.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        let Some((number, end)) = self.digits_at(self.at) else { return Err(self.expected("a number")) };
        self.seek(end);
        Ok(number)
    }

    /// The bytes between a pair of quotes, as written.
    pub fn raw_string(&mut self) -> Result<&'t [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let start = self.at + 1;
        let end = find_any(self.text, start, *b"\"");
        if end == self.text.len() {
            refuse!(self.at, "this string has no closing quote");
        }
        self.seek(end + 1);
        Ok(&self.text[start..end])
    }

    /// A string's bytes, with its escapes decoded.
    pub fn string(&mut self) -> Result<Cow<'t, [u8]>> {
        self.raw_string().map(unescape)
    }

    /// A string that must be text.
    pub fn utf8_string(&mut self) -> Result<Cow<'t, str>> {
        let at = self.at;
        utf8(self.string()?, at)
    }

    /// The name that starts at `at`.
    #[inline(always)]
    pub fn name_at(&mut self, at: usize) -> Result<Name<'t>> {
        match self.digits_at(at).map(|(number, end)| (u32::try_from(number), end)) {
            Some((Ok(number), end)) => {
                self.seek(end);
                Ok(Name::Number(number))
            }
            _ => self.text_name_at(at).map(Name::Text),
        }
    }

    fn text_name_at(&mut self, at: usize) -> Result<Cow<'t, [u8]>> {
        self.at = at;
        if self.peek() == b'"' {
            return self.string();
        }
        match self.peek_word() {
            [] => Err(self.expected("a name")),
            word => {
                self.pass(word);
                Ok(word.into())
            }
        }
    }

    /// A name that follows `sigil`.
    #[inline(always)]
    pub fn name(&mut self, sigil: u8) -> Result<Name<'t>> {
        if self.peek() != sigil {
            return Err(self.expected(format_args!("a name that starts with `{}`", char::from(sigil))));
        }
        self.name_at(self.at + 1)
    }

    /// Whether `close` ends a list here, and consumes it; otherwise consumes the comma before all but the first entry.
    #[inline(always)]
    pub fn ends_list(&mut self, close: u8, is_first: bool) -> Result<bool> {
        if self.eat(close) {
            Ok(true)
        } else if is_first || self.eat(b',') {
            Ok(false)
        } else {
            Err(self.expected(format_args!("`,` or `{}`", char::from(close))))
        }
    }

    /// Skips the string or comment that starts at `at`, and returns the offset after it.
    pub fn end_of_quoted(&self, at: usize) -> Result<usize> {
        let mut cursor = Self { at, ..*self };
        match cursor.peek() {
            b'"' => drop(cursor.raw_string()?),
            _ => cursor.skip_lines(),
        }
        if cursor.at == at {
            refuse!(at, "unexpected `/`: a comment starts with `;`, or stands between `/*` and `*/`");
        }
        Ok(cursor.at)
    }

    /// Skips from an opening bracket past its partner. Other kinds of bracket between them are not matched.
    pub fn skip_brackets(&mut self) -> Result {
        let open = self.peek();
        let close = match open {
            b'(' => b')',
            b'[' => b']',
            b'{' => b'}',
            _ => return Err(self.expected("an opening bracket")),
        };
        let (mut at, mut depth) = (self.at + 1, 1usize);
        while depth > 0 {
            at = find_any(self.text, at, [open, close, b'"', b';', b'/']);
            match self.text.get(at) {
                None => refuse!(self.at, "this `{}` is never closed: is the file cut short?", char::from(open)),
                Some(&byte) if byte == open => (at, depth) = (at + 1, depth + 1),
                Some(&byte) if byte == close => (at, depth) = (at + 1, depth - 1),
                Some(_) => at = self.end_of_quoted(at)?,
            }
        }
        self.seek(at);
        Ok(())
    }

    /// Skips a word, a name, a string, a bracketed group or a single byte.
    pub fn skip_token(&mut self) -> Result {
        match self.peek() {
            _ if self.is_at_end() => return Err(self.expected("more text")),
            b'(' | b'[' | b'{' => self.skip_brackets()?,
            b'"' => drop(self.raw_string()?),
            b'%' | b'@' | b'!' | b'#' | b'^' => self.seek(self.at + 1 + self.word_at(self.at + 1).len()),
            _ => self.seek(self.at + self.peek_word().len().max(1)),
        }
        Ok(())
    }

    #[cold]
    fn expected_byte(&self, token: u8) -> Error {
        self.expected(format_args!("`{}`", char::from(token)))
    }

    /// The error for finding the next token where `what` should be.
    #[cold]
    pub fn expected(&self, what: impl fmt::Display) -> Error {
        let stop = find_any(self.text, self.at, *b"*\"\n\r;/");
        let follows_type = |star: usize| {
            star > 0
                && matches!(self.byte(star - 1), b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' | b')' | b']' | b'}' | b'>' | b'"')
        };
        if self.byte(stop) == b'*' && follows_type(stop) {
            return Error::new(
                stop,
                "typed pointers, from LLVM 14 or older, are not supported: use a front end based on LLVM 15 or later, \
                 or convert the file with `opt -S` from LLVM 17 or later",
            );
        }
        if self.is_at_end() {
            let last = self.text.trim_ascii_end().len();
            return Error::new(last, format_args!("expected {what}, but the file ends here"));
        }
        let length = match self.peek() {
            b'%' | b'@' | b'!' | b'#' => 1 + self.word_at(self.at + 1).len(),
            _ => self.peek_word().len().max(1),
        };
        Error::new(self.at, format_args!("expected {what}, found `{}`", excerpt(&self.text[self.at..][..length])))
    }
}

/// Decodes `\\` and `\XX`. Any other backslash stands for itself.
fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', raw).is_none() {
        return raw.into();
    }
    let hex = |digit: u8| char::from(digit).to_digit(16);
    let (mut bytes, mut rest) = (Vec::with_capacity(raw.len()), raw);
    loop {
        let (byte, length) = match *rest {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                hex(high).zip(hex(low)).map_or((b'\\', 1), |(high, low)| ((high << 4 | low) as u8, 3))
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The bytes as text, or an error at `at`.
pub fn utf8(bytes: Cow<'_, [u8]>, at: usize) -> Result<Cow<'_, str>> {
    let text = match bytes {
        Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
        Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
    };
    text.ok_or_else(|| Error::new(at, "this text is not UTF-8"))
}
