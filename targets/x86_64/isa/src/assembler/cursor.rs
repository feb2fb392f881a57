//! Reads the tokens of one statement.

use std::borrow::Cow;
use std::fmt::Write;

use super::Result;
use super::source::{character_len, string_len};

/// What is left of a statement. It never starts with a space.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(&'a str);

pub fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$') || !letter.is_ascii()
}

/// A symbol's name in a form that means that symbol in either syntax, whatever it holds.
pub fn quoted(name: &str) -> String {
    let mut text = String::from('"');
    for letter in name.chars() {
        if letter.is_ascii_control() || matches!(letter, '"' | '\\') {
            let _ = write!(text, "\\{:03o}", letter as u8);
        } else {
            text.push(letter);
        }
    }
    text + "\""
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text.trim_ascii())
    }

    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    pub fn rest(&self) -> &'a str {
        self.0
    }

    pub fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(len);
        self.0 = rest.trim_ascii_start();
        taken
    }

    pub fn take_rest(&mut self) -> &'a str {
        self.take(self.0.len())
    }

    pub fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.take(self.0.find(|letter| !belongs(letter)).unwrap_or(self.0.len()))
    }

    pub fn is_at(&self, token: &str) -> bool {
        self.0.starts_with(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.is_at(token);
        if is_there {
            self.take(token.len());
        }
        is_there
    }

    /// Takes a whole word, in either case.
    pub fn eat_word(&mut self, word: &str) -> bool {
        let mut ahead = *self;
        let is_there = ahead.word().eq_ignore_ascii_case(word);
        if is_there {
            *self = ahead;
        }
        is_there
    }

    pub fn expected(&self, what: &str) -> String {
        match self.0.split_whitespace().next() {
            Some(found) => format!("expected {what} before `{}`", found.chars().take(20).collect::<String>()),
            None => format!("expected {what}"),
        }
    }

    pub fn expect(&mut self, token: &str) -> Result {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn finish(&self) -> Result {
        if self.is_done() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// A name or a number, or nothing.
    pub fn word(&mut self) -> &'a str {
        self.take_while(is_in_name)
    }

    /// A word, or any text in quotes.
    pub fn name(&mut self) -> Result<Cow<'a, str>> {
        if self.is_at("\"") {
            return self.text().map(Cow::Owned);
        }
        match self.word() {
            "" => Err(self.expected("a name")),
            word => Ok(word.into()),
        }
    }

    /// Takes `name:`.
    pub fn label(&mut self) -> Option<Cow<'a, str>> {
        let mut ahead = *self;
        let name = if self.is_at("\"") { ahead.name().ok()? } else { ahead.word().into() };
        if name.is_empty() || !ahead.eat(":") {
            return None;
        }
        *self = ahead;
        Some(name)
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        let len = if self.is_at("\"") { string_len(self.0) } else { None };
        let len = len.ok_or_else(|| self.expected("a string"))?;
        unescape(&self.take(len).as_bytes()[1..len - 1])
    }

    pub fn text(&mut self) -> Result<String> {
        let text = String::from_utf8(self.string()?).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| "a name must be UTF-8, without zeros".into())
    }

    pub fn character(&mut self) -> Result<u8> {
        let literal = &self.take(character_len(self.0)).as_bytes()[1..];
        let len = if literal.starts_with(b"\\") { 2 } else { 1 };
        let bytes = unescape(literal.get(..len).unwrap_or_default())?;
        bytes.first().copied().ok_or_else(|| "expected a character after `'`".into())
    }
}

fn unescape(mut rest: &[u8]) -> Result<Vec<u8>> {
    fn number(rest: &mut &[u8], radix: u32, most: usize) -> u8 {
        let digits = rest.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (value, len) = digits
            .fold((0u8, 0), |(value, len), digit| (value.wrapping_mul(radix as u8).wrapping_add(digit as u8), len + 1));
        *rest = &rest[len..];
        value
    }
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&byte) = rest.split_off_first() {
        bytes.push(match (byte, rest.first()) {
            (b'\\', Some(b'0'..=b'7')) => number(&mut rest, 8, 3),
            (b'\\', Some(&escape)) => {
                rest = &rest[1..];
                match escape {
                    b'x' | b'X' => number(&mut rest, 16, usize::MAX),
                    b'b' => 8,
                    b't' => b'\t',
                    b'n' => b'\n',
                    b'v' => 11,
                    b'f' => 12,
                    b'r' => b'\r',
                    b'"' | b'\'' | b'\\' => escape,
                    _ => return Err(format!("unknown escape `\\{}`", escape.escape_ascii())),
                }
            }
            _ => byte,
        });
    }
    Ok(bytes)
}
