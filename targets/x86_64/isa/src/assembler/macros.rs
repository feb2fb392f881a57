//! What rewrites the text itself: macros, repetition and conditionals.

use std::rc::Rc;

use super::cursor::{Cursor, is_in_name};
use super::source::{character_len, string_len};
use super::{Assembler, Result};

/// It bounds the search for a parameter.
const MAX_PARAMETERS: usize = 256;

pub struct Macro {
    parameters: Vec<Parameter>,
    body: String,
}

#[derive(Default)]
struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_rest: bool,
}

/// The state of an open `.if`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conditional {
    Taken,
    /// No branch has been taken so far.
    Waiting,
    /// An earlier branch was taken, or the whole of it is skipped.
    Over,
}

/// Takes one argument, without its quotes. Commas divide them, and so do spaces that stand beside no operator.
fn argument<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let is_operator = |byte: &u8| b"+-*/&|^<>=!~".contains(byte);
    let (text, mut len, mut depth) = (cursor.rest(), 0, 0u32);
    while let Some(&byte) = text.as_bytes().get(len) {
        len += match byte {
            b',' if depth == 0 => break,
            b' ' | b'\t' if depth == 0 => {
                let next = text[len..].trim_ascii_start();
                if !text.as_bytes()[..len].last().is_some_and(is_operator)
                    && !next.as_bytes().first().is_some_and(is_operator)
                {
                    break;
                }
                text.len() - len - next.len()
            }
            b'"' => string_len(&text[len..]).unwrap_or(1),
            b'\'' => character_len(&text[len..]),
            b'(' | b'[' => {
                depth += 1;
                1
            }
            b')' | b']' => {
                depth = depth.saturating_sub(1);
                1
            }
            _ => 1,
        };
    }
    let argument = cursor.take(len).trim_ascii_end();
    cursor.eat(",");
    unquoted(argument)
}

fn unquoted(text: &str) -> &str {
    if text.starts_with('"') && string_len(text) == Some(text.len()) { &text[1..text.len() - 1] } else { text }
}

impl Assembler<'_> {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditionals.last().is_some_and(|&state| state != Conditional::Taken)
    }

    /// Returns whether the statement is part of a conditional.
    pub(super) fn conditional(&mut self, keyword: &str, cursor: &mut Cursor<'_>) -> Result<bool> {
        let state = match keyword {
            ".else" | ".elseif" | ".endif" => {
                let is_open = self.inputs.last().is_some_and(|input| input.conditionals < self.conditionals.len());
                match (keyword, self.conditionals.pop().filter(|_| is_open)) {
                    (_, None) => return Err(format!("`{keyword}` has no `.if`")),
                    (".endif", _) => return Ok(true),
                    (".else", Some(Conditional::Waiting)) => Conditional::Taken,
                    (_, Some(Conditional::Waiting)) => self.test("", cursor)?,
                    _ => Conditional::Over,
                }
            }
            _ => match keyword.strip_prefix(".if") {
                None => return Ok(false),
                Some(_) if self.is_skipping() => Conditional::Over,
                Some(kind) => self.test(kind, cursor)?,
            },
        };
        self.conditionals.push(state);
        Ok(true)
    }

    fn test(&mut self, kind: &str, cursor: &mut Cursor<'_>) -> Result<Conditional> {
        let holds = match kind {
            "" | "ne" => self.number(cursor)? != 0,
            "eq" => self.number(cursor)? == 0,
            "gt" => self.number(cursor)? > 0,
            "ge" => self.number(cursor)? >= 0,
            "lt" => self.number(cursor)? < 0,
            "le" => self.number(cursor)? <= 0,
            "def" | "ndef" | "notdef" => self.is_defined(&cursor.name()?) == (kind == "def"),
            "b" | "nb" => cursor.take_rest().is_empty() == (kind == "b"),
            "c" | "nc" | "eqs" | "nes" => {
                let (left, right) = cursor.take_rest().split_once(',').ok_or("expected two strings")?;
                (unquoted(left.trim()) == unquoted(right.trim())) == matches!(kind, "c" | "eqs")
            }
            _ => return Err(format!("unknown directive `.if{kind}`")),
        };
        cursor.finish()?;
        Ok(if holds { Conditional::Taken } else { Conditional::Waiting })
    }

    /// Reads the statements up to the directive that closes a macro or a repetition.
    fn body(&mut self, openers: &[&str], closer: &str) -> Result<String> {
        let (mut body, mut statement, mut depth, line) = (String::new(), String::new(), 0u32, self.line);
        while self.next_in_input(&mut statement)? {
            let mut cursor = Cursor::new(&statement);
            while cursor.label().is_some() {}
            let labels = &statement[..statement.trim_ascii_end().len() - cursor.rest().len()];
            let keyword = cursor.word().to_ascii_lowercase();
            if keyword == closer || keyword == ".endmacro" && closer == ".endm" {
                let Some(outer) = depth.checked_sub(1) else { return Ok(body + labels + "\n") };
                depth = outer;
            }
            depth += u32::from(openers.contains(&&*keyword));
            body.extend([&statement, "\n"]);
        }
        self.line = line;
        Err(format!("`{}` has no `{closer}`", openers[0]))
    }

    pub(super) fn define_macro(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let (name, mut parameters) = (cursor.name()?.to_ascii_lowercase(), Vec::new());
        cursor.eat(",");
        while !cursor.is_done() {
            let mut parameter = Parameter { name: cursor.name()?.into(), ..Parameter::default() };
            if cursor.eat(":") {
                match cursor.word() {
                    "req" => parameter.is_required = true,
                    "vararg" => parameter.takes_rest = true,
                    other => return Err(format!("unknown kind of parameter `{other}`")),
                }
            }
            if cursor.eat("=") {
                parameter.default = argument(cursor).into();
            }
            cursor.eat(",");
            parameters.push(parameter);
        }
        if parameters.len() > MAX_PARAMETERS {
            return Err(format!("a macro has more than {MAX_PARAMETERS} parameters"));
        }
        if self.definitions.macros.contains_key(&name) {
            return Err(format!("the macro `{name}` is already defined"));
        }
        let body = self.body(&[".macro"], ".endm")?;
        self.definitions.macros.insert(name, Rc::new(Macro { parameters, body }));
        self.has_macros = true;
        Ok(())
    }

    pub(super) fn purge_macro(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let name = cursor.name()?.to_ascii_lowercase();
        self.has_macros = true;
        self.definitions.macros.remove(&name).map(drop).ok_or_else(|| format!("there is no macro `{name}`"))
    }

    pub(super) fn expand_macro(&mut self, Macro { parameters, body }: &Macro, cursor: &mut Cursor<'_>) -> Result {
        self.spend(parameters.len() as u64)?;
        let mut bindings: Vec<(&str, &str)> = parameters.iter().map(|it| (&*it.name, &*it.default)).collect();
        let mut next = 0;
        while !cursor.is_done() {
            let mut ahead = *cursor;
            let word = ahead.word();
            if ahead.eat("=")
                && !ahead.is_at("=")
                && let Some(named) = parameters.iter().position(|parameter| parameter.name == word)
            {
                (*cursor, next) = (ahead, named);
            }
            let parameter = parameters.get(next).ok_or("the macro has too many arguments")?;
            match if parameter.takes_rest { cursor.take_rest() } else { argument(cursor) } {
                "" => {}
                value => bindings[next].1 = value,
            }
            next += 1;
        }
        if let Some((missing, _)) = parameters.iter().zip(&bindings).find(|(it, to)| it.is_required && to.1.is_empty())
        {
            return Err(format!("the macro needs an argument for `{}`", missing.name));
        }
        let mut text = String::new();
        self.substitute(body, &bindings, &mut text)?;
        (self.expansions, self.has_macros) = (self.expansions + 1, true);
        self.push_input(text, true)
    }

    pub(super) fn exit_macro(&mut self) -> Result {
        let innermost = self.inputs.iter().rposition(|input| input.is_macro).ok_or("`.exitm` is outside a macro")?;
        self.conditionals.truncate(self.inputs[innermost].conditionals);
        self.inputs.truncate(innermost);
        Ok(())
    }

    /// `.rept`, `.irp` or `.irpc`.
    pub(super) fn repeat(&mut self, keyword: &str, cursor: &mut Cursor<'_>) -> Result {
        const OPENERS: [&str; 4] = [".rept", ".rep", ".irp", ".irpc"];
        let mut text = String::new();
        if keyword.starts_with(".rep") {
            let count = self.count(cursor)?;
            let body = self.body(&OPENERS, ".endr")?;
            self.spend(count.saturating_mul(body.len() as u64))?;
            return self.push_input(body.repeat(count as usize), false);
        }
        let (name, mut values) = (cursor.name()?, Vec::new());
        cursor.eat(",");
        if keyword == ".irpc" {
            values.extend(unquoted(cursor.take_rest()).split_inclusive(|_| true));
        }
        while !cursor.is_done() || values.is_empty() {
            values.push(argument(cursor));
        }
        let body = self.body(&OPENERS, ".endr")?;
        for value in values {
            self.substitute(&body, &[(&name, value)], &mut text)?;
        }
        self.push_input(text, false)
    }

    /// Appends `body` with values in place of `\name`.
    fn substitute(&self, mut body: &str, bindings: &[(&str, &str)], text: &mut String) -> Result {
        self.spend(body.len() as u64)?;
        while let Some((before, after)) = body.split_once('\\') {
            text.push_str(before);
            let (name, rest) = after.split_at(after.find(|letter| !is_in_name(letter)).unwrap_or(after.len()));
            self.spend(bindings.len() as u64)?;
            body = if let Some((_, value)) = bindings.iter().find(|(known, _)| *known == name) {
                self.spend(value.len() as u64)?;
                text.push_str(value);
                rest
            } else if let Some(rest) = after.strip_prefix("()") {
                rest
            } else if let Some(rest) = after.strip_prefix('@') {
                text.push_str(&self.expansions.to_string());
                rest
            } else {
                text.push('\\');
                after
            };
        }
        text.push_str(body);
        Ok(())
    }
}
