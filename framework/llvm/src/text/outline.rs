//! The first pass over the text: where each top-level item starts and ends.
//!
//! Items refer to each other in any order, so nothing is parsed until all are known. Brackets are skipped by a byte
//! search, which is all that ever happens to most metadata, and to the body of a function that nothing needs.

use std::ops::Range;

use super::cursor::Cursor;
use super::encoding::not_ir;
use super::search::find_any;
use crate::error::{Result, refuse};

/// Metadata nodes are indexed by number; this many are always allowed, and a larger file may have one for each byte.
const METADATA_NUMBERS: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemKind {
    /// `source_filename`, `target` or `module asm`.
    Header,
    Type,
    Comdat,
    /// A variable, an alias or an indirect function.
    Global,
    Function,
    Attributes,
    NamedMetadata,
}

pub struct Item {
    pub kind: ItemKind,
    /// Its text, up to the next item or to a function's `{`.
    pub text: Range<usize>,
    /// Where a function's `@` is; for other items, their start.
    pub name: usize,
    pub body: Option<BodyText>,
}

pub struct BodyText {
    /// From the `{` to the `}`.
    pub text: Range<usize>,
    /// Its part of [`Outline::mentions`].
    pub mentions: Range<usize>,
}

#[derive(Default)]
pub struct Outline {
    pub items: Vec<Item>,
    /// Where each numbered metadata node's contents start; zero if there is no such node.
    pub nodes: Vec<u32>,
    /// Where each `@` in a function's body is, except those in debug records.
    pub mentions: Vec<u32>,
}

impl Outline {
    pub fn new(mut cursor: Cursor<'_>) -> Result<Self> {
        if !cursor.is_at_end() && item_kind(cursor).is_none() && !matches!(cursor.peek(), b'@' | b'%' | b'$' | b'!') {
            return Err(not_ir(cursor));
        }
        let mut outline = Self::default();
        while !cursor.is_at_end() {
            match cursor.peek() {
                b'!' if cursor.byte(cursor.at + 1).is_ascii_digit() => outline.metadata_node(&mut cursor)?,
                b'^' => skip_summary(&mut cursor)?,
                _ if cursor.is_at("uselistorder") || cursor.is_at("uselistorder_bb") => skip_item(&mut cursor)?,
                _ => outline.item(&mut cursor)?,
            }
        }
        Ok(outline)
    }

    fn item(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let Some(kind) = item_kind(*cursor) else {
            return Err(cursor.expected("a function, a global, a type, attributes or metadata"));
        };
        let (start, defines) = (cursor.at, cursor.is_at("define"));
        let mut name = start;
        if kind == ItemKind::Function {
            // The name is nearly always on the same line, with no string or comment before it.
            let stop = find_any(cursor.text, start, *b"@\n\r\";/");
            if cursor.byte(stop) == b'@' {
                cursor.at = stop;
            }
            while cursor.peek() != b'@' {
                cursor.skip_token()?;
                if cursor.is_at_end() || item_kind(*cursor) == Some(ItemKind::Function) {
                    refuse!(start, "this function has no name");
                }
            }
            name = cursor.at;
        }
        if defines {
            skip_to_body(cursor)?;
        } else {
            skip_item(cursor)?;
        }
        let text = start..cursor.at;
        let body = defines.then(|| self.body(cursor)).transpose()?;
        self.items.push(Item { kind, text, name, body });
        Ok(())
    }

    fn metadata_node(&mut self, cursor: &mut Cursor<'_>) -> Result {
        let start = cursor.at;
        cursor.at += 1;
        let number = cursor.number()? as usize;
        cursor.expect(b'=')?;
        cursor.eat_word("distinct");
        if number >= self.nodes.len() {
            if number >= METADATA_NUMBERS.max(cursor.text.len()) {
                refuse!(start, "this metadata number is too large");
            }
            self.nodes.resize(number + 1, 0);
        }
        if std::mem::replace(&mut self.nodes[number], cursor.at as u32) != 0 {
            refuse!(start, "`!{number}` is defined twice");
        }
        cursor.expect(b'!')?;
        cursor.word();
        cursor.skip_brackets()
    }

    fn body(&mut self, cursor: &mut Cursor<'_>) -> Result<BodyText> {
        let (start, first_mention) = (cursor.at, self.mentions.len());
        let (mut at, mut depth) = (start + 1, 1usize);
        while depth > 0 {
            at = find_any(cursor.text, at, *b"{}@#\";/");
            match cursor.text.get(at) {
                None => refuse!(start, "this function's body never ends: is the file cut short?"),
                Some(b'{') => (at, depth) = (at + 1, depth + 1),
                Some(b'}') => (at, depth) = (at + 1, depth - 1),
                Some(b'@') => {
                    self.mentions.push(at as u32);
                    at += 1;
                }
                Some(b'#') if cursor.byte(at + 1) == b'd' => {
                    cursor.at = at;
                    cursor.skip_token()?;
                    cursor.skip_brackets()?;
                    at = cursor.at;
                }
                Some(b'#') => at += 1,
                Some(_) => at = cursor.end_of_quoted(at)?,
            }
        }
        cursor.seek(at);
        Ok(BodyText { text: start..at - 1, mentions: first_mention..self.mentions.len() })
    }
}

/// The kind of item that starts at the cursor, if one does.
fn item_kind(mut cursor: Cursor<'_>) -> Option<ItemKind> {
    let kind = match cursor.peek() {
        b'@' => ItemKind::Global,
        b'%' => ItemKind::Type,
        b'$' => ItemKind::Comdat,
        b'!' | b'^' => ItemKind::NamedMetadata,
        b'd' => return (cursor.is_at("define") || cursor.is_at("declare")).then_some(ItemKind::Function),
        b'a' => return cursor.is_at("attributes").then_some(ItemKind::Attributes),
        b's' | b'm' => return (cursor.is_at("source_filename") || cursor.is_at("module")).then_some(ItemKind::Header),
        b't' => return (cursor.eat_word("target") && cursor.peek() != b'(').then_some(ItemKind::Header),
        _ => return None,
    };
    (cursor.name_at(cursor.at + 1).is_ok() && cursor.peek() == b'=').then_some(kind)
}

/// Skips to the start of the next item.
fn skip_item(cursor: &mut Cursor<'_>) -> Result {
    loop {
        cursor.skip_token()?;
        let orders_uses = cursor.is_at("uselistorder") || cursor.is_at("uselistorder_bb");
        if cursor.is_at_end() || orders_uses || item_kind(*cursor).is_some() {
            return Ok(());
        }
    }
}

/// Skips `^0 = kind: value`, which is for ThinLTO.
fn skip_summary(cursor: &mut Cursor<'_>) -> Result {
    cursor.skip_token()?;
    cursor.expect(b'=')?;
    cursor.field_key()?;
    cursor.skip_token()
}

/// Skips from a function's name to the `{` of its body.
fn skip_to_body(cursor: &mut Cursor<'_>) -> Result {
    while cursor.peek() != b'{' {
        if cursor.is_at("prefix") || cursor.is_at("prologue") {
            refuse!(cursor.at, "prefix and prologue data are not supported");
        }
        let opens_tuple = cursor.peek() == b'!' && cursor.byte(cursor.at + 1) == b'{';
        cursor.at += usize::from(opens_tuple);
        cursor.skip_token()?;
        if cursor.is_at_end() || item_kind(*cursor).is_some() {
            return Err(cursor.expected("the `{` of the function's body"));
        }
    }
    Ok(())
}
