//! Metadata, which is parsed only on demand.
//!
//! A node is known by the offset of its text, so one that is written in place works like a numbered one.

use heddle_ir::Module;
use heddle_ir::debug::Attribute;
use heddle_plugin::lasting::Holder;
use heddle_plugin::{AliasTag, Symbol};
use smallvec::SmallVec;

use super::cursor::Cursor;
use super::parser::Parser;
use super::search::{leading_digits, run_length};
use crate::debug_words::number_of;
use crate::error::{Result, lossy, refuse};
use crate::lower::lasting::{Attached, of_kind};
use crate::lower::metadata::{
    DebugNode, Expression, Fields, Graph, Metadata, Node, Operand, check_attachment, number_attribute,
};

/// The metadata of a text.
#[derive(Clone, Copy)]
pub struct TextGraph<'a, 't> {
    text: &'t [u8],
    nodes: &'a [u32],
}

impl<'a, 't> Parser<'a, 't> {
    #[inline]
    pub fn metadata(&mut self) -> Metadata<'_, TextGraph<'a, 't>> {
        Metadata {
            graph: TextGraph { text: self.input.text, nodes: &self.tables.nodes },
            caches: &mut self.caches.nodes,
        }
    }

    /// A whole `!name = !{..}` item. Of a hint this only checks that its nodes exist.
    pub fn named_metadata(&mut self, module: &mut Module) -> Result {
        let (at, name) = (self.input.at, self.attachment_kind());
        self.input.expect(b'=')?;
        let (list, metadata) = (self.node()?, self.metadata());
        let nodes = metadata.graph.tuple(list)?.into_iter().filter_map(|operand| match operand {
            Operand::Node(node) => Some(node),
            _ => None,
        });
        metadata.named(&lossy(name), nodes, module, at)
    }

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
        } else {
            self.attached.push((kind, node));
        }
        check_attachment(kind, at)
    }

    /// Gives a symbol the lasting components among its attachments, and returns those that are for its arguments.
    pub fn take_attached(&mut self, module: &mut Module, symbol: Symbol) -> Result<Vec<Attached>> {
        let mut found = Vec::new();
        for &(kind, node) in &self.attached {
            found.extend(of_kind(&module.lasting, kind).map(|spec| Attached { origin: 0, spec, node }));
        }
        for &Attached { spec, node, .. } in &found {
            self.metadata().attach_to_symbol(&mut module[symbol], spec, node)?;
        }
        found.retain(|attached| attached.spec.holder == Holder::Value);
        Ok(found)
    }

    /// Consumes the node of a `!tbaa` attachment.
    pub fn attached_tag(&mut self) -> Result<AliasTag> {
        let (number, node) = (self.input.digits_at(self.input.at + 1), self.node()?);
        let (tag, known) = (self.metadata().alias_tag(node)?, &mut self.caches.numbered_tags);
        if let Some((number, _)) = number.filter(|&(number, _)| number < self.tables.nodes.len() as u64) {
            known.resize(known.len().max(number as usize + 1), None);
            known[number as usize] = Some(tag);
        }
        Ok(tag)
    }
}

impl<'a, 't> Graph<'t> for TextGraph<'a, 't> {
    type Fields = TextFields<'a, 't>;

    fn len(self) -> usize {
        self.nodes.len()
    }

    fn nodes(self) -> impl Iterator<Item = (Node, &'t [u8])> {
        let starts = self.nodes.iter().filter(|&&at| at != 0);
        starts.map(move |&at| (Node(at), Cursor::new(self.text, at as usize + 1).peek_word()))
    }

    fn tuple(self, Node(at): Node) -> Result<SmallVec<[Operand<'t>; 8]>> {
        let mut input = Cursor::new(self.text, at as usize + 1);
        let mut operands = SmallVec::new();
        if !input.eat(b'{') {
            return Ok(operands);
        }
        while !input.ends_list(b'}', operands.is_empty())? {
            operands.push(match input.peek() {
                b'!' if input.byte(input.at + 1) == b'"' => {
                    input.at += 1;
                    Operand::Text(input.string()?)
                }
                b'!' => Operand::Node(node(&mut input, self.nodes)?),
                _ => {
                    input.skip_token()?;
                    let number = if input.eat_word("false") { Some(0) } else { input.small_integer() };
                    skip_operand(&mut input)?;
                    number.map_or(Operand::Other, Operand::Integer)
                }
            });
        }
        Ok(operands)
    }

    fn fields(self, Node(at): Node) -> Result<Self::Fields> {
        let mut input = Cursor::new(self.text, at as usize + 1);
        let mut fields = TextFields { kind: input.word(), values: SmallVec::new(), nodes: self.nodes };
        if fields.kind != b"DIExpression" && input.eat(b'(') {
            while !input.ends_list(b')', fields.values.is_empty())? {
                let key = input.field_key()?;
                fields.values.push((key, input));
                skip_operand(&mut input)?;
            }
        }
        Ok(fields)
    }

    fn debug_node(self, Node(at): Node) -> Result<DebugNode<'t>> {
        if let Some(location) = self.usual_location(at as usize) {
            return Ok(location);
        }
        let mut input = Cursor::new(self.text, at as usize + 1);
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
                b"scope" => found.scope = Some(node(&mut input, self.nodes)?),
                b"inlinedAt" => found.inlined_at = Some(node(&mut input, self.nodes)?),
                b"file" => found.file = Some(node(&mut input, self.nodes)?),
                b"name" | b"filename" => found.name = input.string()?,
                b"linkageName" => found.linkage_name = input.string()?,
                b"directory" => found.directory = input.string()?,
                _ => skip_operand(&mut input)?,
            }
        }
        Ok(found)
    }

    fn expression(self, Node(at): Node) -> Option<Expression> {
        let (mut input, mut elements) = (Cursor::new(self.text, at as usize + 1), Expression::new());
        (input.eat_word("DIExpression") && input.eat(b'(')).then_some(())?;
        while !input.ends_list(b')', elements.is_empty()).ok()? {
            elements.push(if input.peek() == b'D' { number_of(input.word())? } else { input.number().ok()? });
        }
        Some(elements)
    }
}

impl<'t> TextGraph<'_, 't> {
    /// Most nodes are a location in LLVM's exact spelling.
    #[inline]
    fn usual_location(self, at: usize) -> Option<DebugNode<'t>> {
        let mut rest = self.text.get(at..)?;
        let mut field = |key: &[u8]| {
            let digits = rest.strip_prefix(key)?;
            let (number, length) = leading_digits(digits)?;
            rest = &digits[length..];
            Some(number)
        };
        let (line, column, scope) = (field(b"!DILocation(line: ")?, field(b", column: ")?, field(b", scope: !")?);
        let node = |number: u32| self.nodes.get(number as usize).filter(|&&start| start != 0).map(|&start| Node(start));
        let inlined_at = match field(b", inlinedAt: !") {
            Some(number) => Some(node(number)?),
            None => None,
        };
        let (kind, scope) = (&b"DILocation"[..], Some(node(scope)?));
        // What steps count as one is LLVM's own affair.
        _ = (field(b", atomGroup: "), field(b", atomRank: "));
        rest.starts_with(b")").then(|| DebugNode { kind, line, column, scope, inlined_at, ..DebugNode::default() })
    }
}

/// A node of the form `!Kind(key: value, ..)`.
pub struct TextFields<'a, 't> {
    kind: &'t [u8],
    values: SmallVec<[(&'t [u8], Cursor<'t>); 16]>,
    nodes: &'a [u32],
}

impl<'t> TextFields<'_, 't> {
    fn get(&self, key: &str) -> Option<Cursor<'t>> {
        self.values.iter().find(|(known, _)| *known == key.as_bytes()).map(|&(_, value)| value)
    }
}

impl Fields for TextFields<'_, '_> {
    fn kind(&self) -> &[u8] {
        self.kind
    }

    fn is_given(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    fn node(&self, key: &str) -> Option<Node> {
        node(&mut self.get(key)?, self.nodes).ok()
    }

    fn unsigned(&self, key: &str) -> Option<u64> {
        self.get(key)?.number().ok()
    }

    fn text(&self, key: &str) -> Option<Box<str>> {
        Some(lossy(&self.get(key)?.string().ok()?).into())
    }

    fn constant(&self, key: &str) -> Option<Attribute> {
        let mut value = self.get(key)?;
        if value.peek() == b'i' {
            value.word();
        }
        number_attribute(value.keyword(|word| word.parse::<bool>().map(i128::from).or_else(|_| word.parse()).ok())?)
    }

    fn has(&self, key: &str, word: &str) -> bool {
        self.get(key).is_some_and(|value| value.is_at(word))
    }

    fn named(&self, key: &str) -> u64 {
        let Some(mut value) = self.get(key) else { return 0 };
        let mut bits = number_of(value.word()).unwrap_or(0);
        while value.eat(b'|') {
            bits |= number_of(value.word()).unwrap_or(0);
        }
        bits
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
