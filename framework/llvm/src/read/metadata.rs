//! Metadata, parsed only on demand: alias tags, branch weights and source locations.
//!
//! A node is known by the offset of its text, so one that is written in place works like a numbered one.

use std::borrow::Cow;

use heddle_ir::limits::MAX_NESTING;
use heddle_ir::support::{self, Support};
use heddle_plugin::{AliasTag, Scope, Subject};
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cursor::Cursor;
use super::error::{Result, refuse};
use super::parser::Parser;
use super::search::run_length;

/// Where a node's `!{` or `!Kind(` stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(pub u32);

/// One operand of a tuple.
#[derive(Clone, Copy)]
pub enum Operand<'t> {
    Node(Node),
    /// As written, with its escapes.
    Text(&'t [u8]),
    Integer(i64),
    Other,
}

/// A `!tbaa` type.
pub struct AliasType {
    hash: u64,
    height: u32,
    /// With their offsets, in order.
    fields: SmallVec<[(Node, i64); 1]>,
}

/// The fields of a debug information node that locations need.
#[derive(Default)]
pub struct DebugNode<'t> {
    kind: &'t [u8],
    pub line: u32,
    pub column: u32,
    pub scope: Option<Node>,
    pub inlined_at: Option<Node>,
    file: Option<Node>,
    /// A subprogram's name, or a file's.
    name: Cow<'t, [u8]>,
    linkage_name: Cow<'t, [u8]>,
    directory: Cow<'t, [u8]>,
}

impl DebugNode<'_> {
    pub fn is_location(&self) -> bool {
        self.kind == b"DILocation"
    }
}

impl<'t> Parser<'_, 't> {
    /// Consumes `!7`, or a node written in place.
    #[inline(always)]
    pub fn node(&mut self) -> Result<Node> {
        node(&mut self.input, &self.tables.nodes)
    }

    /// Consumes the `!kind` of an attachment.
    #[inline(always)]
    pub fn attachment_kind(&mut self) -> &'t [u8] {
        self.input.at += 1;
        self.input.word()
    }

    /// Consumes the `!kind !7` of a symbol.
    pub fn skip_attachment(&mut self) -> Result {
        let (at, kind, node) = (self.input.at, self.attachment_kind(), self.node()?);
        if kind == b"dbg" {
            self.described_by = Some(node);
        } else if support::of(Subject::Metadata, &lossy(kind), None) == Some(Support::ForBackEnd) {
            refuse!(at, "{}", support::refusal(Subject::Metadata, &lossy(kind), None));
        }
        Ok(())
    }

    /// A tuple's operands; none for a node of another kind.
    pub fn tuple(&self, Node(at): Node) -> Result<SmallVec<[Operand<'t>; 8]>> {
        let mut input = Cursor::new(self.input.text, at as usize + 1);
        let mut operands = SmallVec::new();
        if !input.eat(b'{') {
            return Ok(operands);
        }
        while !input.ends_list(b'}', operands.is_empty())? {
            operands.push(match input.peek() {
                b'!' if input.byte(input.at + 1) == b'"' => {
                    input.at += 1;
                    Operand::Text(input.raw_string()?)
                }
                b'!' => Operand::Node(node(&mut input, &self.tables.nodes)?),
                _ => {
                    input.skip_token()?;
                    let number = input.small_integer();
                    skip_operand(&mut input)?;
                    number.map_or(Operand::Other, Operand::Integer)
                }
            });
        }
        Ok(operands)
    }

    /// How likely a two-way branch with this `!prof` is to take its first successor.
    pub fn probability(&self, weights: Node) -> Result<Option<f32>> {
        Ok(match self.tuple(weights)?[..] {
            [Operand::Text(b"branch_weights"), .., Operand::Integer(taken), Operand::Integer(other)] => {
                let [taken, other] = [taken, other].map(|weight| weight as u32 as f32);
                (taken + other > 0.0).then(|| taken / (taken + other))
            }
            _ => None,
        })
    }

    /// Consumes the node of a `!tbaa` attachment.
    pub fn attached_tag(&mut self) -> Result<AliasTag> {
        let (number, node) = (self.input.digits_at(self.input.at + 1), self.node()?);
        let (tag, known) = (self.alias_tag(node)?, &mut self.caches.numbered_tags);
        if let Some((number, _)) = number.filter(|&(number, _)| number < self.tables.nodes.len() as u64) {
            known.resize(known.len().max(number as usize + 1), None);
            known[number as usize] = Some(tag);
        }
        Ok(tag)
    }

    #[inline]
    pub fn alias_tag(&mut self, tag: Node) -> Result<AliasTag> {
        if let Some(&known) = self.caches.alias_tags.get(&tag) {
            return Ok(known);
        }
        let found = self.access_path(tag)?.unwrap_or(AliasTag::NONE);
        self.caches.alias_tags.insert(tag, found);
        Ok(found)
    }

    /// Follows a struct-path tag from its base type down to the root. `None` for a tag in any other format.
    #[cold]
    fn access_path(&mut self, tag: Node) -> Result<Option<AliasTag>> {
        let [Operand::Node(mut ty), Operand::Node(accessed), Operand::Integer(mut offset), ..] = self.tuple(tag)?[..]
        else {
            return Ok(None);
        };
        let (mut path, mut meets_accessed) = (Vec::new(), false);
        loop {
            // This has been through every type below, so the walk is short and has no cycle.
            let Some((hash, _)) = self.alias_type(ty, 0)? else { return Ok(None) };
            path.push((hash, offset as u64));
            meets_accessed |= ty == accessed;
            let fields = &self.caches.alias_types[&ty].fields;
            match fields[..fields.partition_point(|&(_, start)| start <= offset)].last().copied() {
                Some((field, start)) => (ty, offset) = (field, offset.wrapping_sub(start)),
                None => return Ok((meets_accessed && offset == 0).then(|| AliasTag::new(&path))),
            }
        }
    }

    /// A hash of a type's name and of all that it contains, and how deep that nests.
    fn alias_type(&mut self, ty: Node, depth: u32) -> Result<Option<(u64, u32)>> {
        let known = self.caches.alias_types.get(&ty).map(|known| (known.hash, known.height));
        if depth + known.map_or(0, |(_, height)| height) > MAX_NESTING {
            refuse!(
                ty.0 as usize,
                "this `!tbaa` type contains itself, or nests deeper than the limit of {MAX_NESTING}"
            );
        }
        if known.is_some() {
            return Ok(known);
        }
        let operands = self.tuple(ty)?;
        let Some(Operand::Text(name)) = operands.first() else { return Ok(None) };
        let (mut hash, mut height) = (xxh3_64_with_seed(name, 0), 0);
        for (field, start) in alias_fields(&operands) {
            let Some((field_hash, field_height)) = self.alias_type(field, depth + 1)? else { return Ok(None) };
            hash = xxh3_64_with_seed([field_hash, start as u64].map(u64::to_le_bytes).as_flattened(), hash);
            height = height.max(field_height + 1);
        }
        self.caches.alias_types.insert(ty, AliasType { hash, height, fields: alias_fields(&operands).collect() });
        Ok(Some((hash, height)))
    }

    pub fn debug_node(&self, Node(at): Node) -> Result<DebugNode<'t>> {
        let mut input = Cursor::new(self.input.text, at as usize + 1);
        let mut found = DebugNode { kind: input.word(), ..DebugNode::default() };
        if !input.eat(b'(') {
            return Ok(found);
        }
        let mut is_first = true;
        while !input.ends_list(b')', std::mem::take(&mut is_first))? {
            let key = input.field_key()?;
            match key {
                _ if input.peek() == b'n' && input.eat_word("null") => {}
                b"line" => found.line = input.number()?.try_into().unwrap_or(0),
                b"column" => found.column = input.number()?.try_into().unwrap_or(0),
                b"scope" => found.scope = Some(node(&mut input, &self.tables.nodes)?),
                b"inlinedAt" => found.inlined_at = Some(node(&mut input, &self.tables.nodes)?),
                b"file" => found.file = Some(node(&mut input, &self.tables.nodes)?),
                b"name" | b"filename" => found.name = input.string()?,
                b"linkageName" => found.linkage_name = input.string()?,
                b"directory" => found.directory = input.string()?,
                _ => skip_operand(&mut input)?,
            }
        }
        Ok(found)
    }

    /// The function that a subprogram or a lexical block belongs to, with the file that its lines count in.
    pub fn scope(&mut self, innermost: Node) -> Result<Scope> {
        let mut blocks = SmallVec::<[(Node, Option<Node>); 4]>::new();
        let mut current = innermost;
        let mut scope = loop {
            if let Some(&known) = self.caches.scopes.get(&current) {
                break known;
            }
            let found = self.debug_node(current)?;
            blocks.push((current, found.file));
            self.check_chain(blocks.len(), innermost)?;
            match found.scope {
                Some(outer) if found.kind.starts_with(b"DILexicalBlock") => current = outer,
                _ => {
                    let [name, linkage_name] = [&found.name, &found.linkage_name].map(|n| lossy(n));
                    break Scope::new(&name, &linkage_name, "", "", found.line);
                }
            }
        };
        for (block, file) in blocks.into_iter().rev() {
            if let Some(file) = file {
                scope = self.scope_in_file(scope, file)?;
            }
            self.caches.scopes.insert(block, scope);
        }
        Ok(scope)
    }

    fn scope_in_file(&mut self, scope: Scope, file: Node) -> Result<Scope> {
        if let Some(&known) = self.caches.scopes_in_files.get(&(scope, file)) {
            return Ok(known);
        }
        let found = self.debug_node(file)?;
        let [name, directory] = [&found.name, &found.directory].map(|text| lossy(text));
        let info = scope.info();
        let moved = Scope::new(info.name, info.linkage_name, &name, &directory, info.line);
        self.caches.scopes_in_files.extend([((scope, file), moved), ((moved, file), moved)]);
        Ok(moved)
    }

    /// Refuses a chain of scopes or of inlined calls that has come round to itself.
    pub fn check_chain(&self, length: usize, Node(start): Node) -> Result {
        if length > self.tables.nodes.len() + MAX_NESTING as usize {
            refuse!(start as usize, "this debug information refers to itself");
        }
        Ok(())
    }
}

impl<'t> Cursor<'t> {
    /// Consumes `key:`.
    #[inline]
    pub fn field_key(&mut self) -> Result<&'t [u8]> {
        let rest = self.text.get(self.at..).unwrap_or_default();
        let key = &rest[..run_length(rest, |byte| (byte | 0x20).wrapping_sub(b'a') < 26)];
        if rest.get(key.len()) == Some(&b':') {
            self.seek(self.at + key.len() + 1);
            return Ok(key);
        }
        let key = self.word();
        self.expect(b':').map(|()| key)
    }
}

/// [`String::from_utf8_lossy`], which is slow on long valid names.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

#[inline(always)]
pub fn node(input: &mut Cursor<'_>, nodes: &[u32]) -> Result<Node> {
    let Some((number, end)) = input.digits_at(input.at + 1).filter(|_| input.peek() == b'!') else {
        return node_in_place(input);
    };
    let Some(&start @ 1..) = nodes.get(number as usize) else {
        refuse!(input.at, "`!{number}` is not defined: is the file cut short?");
    };
    input.seek(end);
    Ok(Node(start))
}

fn node_in_place(input: &mut Cursor<'_>) -> Result<Node> {
    input.eat_word("distinct");
    let at = input.at;
    if !input.eat(b'!') {
        return Err(input.expected("metadata"));
    }
    input.word();
    input.skip_brackets()?;
    Ok(Node(at as u32))
}

/// Skips to the comma or bracket that ends an operand.
pub fn skip_operand(input: &mut Cursor<'_>) -> Result {
    if let Some((_, end)) = input.digits_at(input.at + usize::from(input.peek() == b'!')) {
        input.seek(end);
    }
    let mut open_vectors = 0usize;
    while open_vectors > 0 || !matches!(input.peek(), b',' | b')' | b'}') {
        match input.peek() {
            b'<' => open_vectors += 1,
            b'>' => open_vectors = open_vectors.saturating_sub(1),
            _ => {}
        }
        input.skip_token()?;
    }
    Ok(())
}

/// The fields of a `!tbaa` type, with their offsets. A scalar's only field is its parent.
fn alias_fields<'a>(operands: &'a [Operand<'_>]) -> impl Iterator<Item = (Node, i64)> + 'a {
    operands.get(1..).unwrap_or_default().chunks(2).filter_map(|field| match *field {
        [Operand::Node(ty), Operand::Integer(start)] => Some((ty, start)),
        [Operand::Node(ty)] => Some((ty, 0)),
        _ => None,
    })
}
