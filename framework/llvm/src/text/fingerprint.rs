//! A hash of all that reading a function depends on, computed without parsing it.
//!
//! The text is copied into a buffer, with each reference to something outside it replaced by that thing's content, and
//! the buffer is hashed. Two functions that read differently must never give the same buffer. Two that read alike
//! should, if they differ only in the numbers and names that a front end hands out across a module.

use std::hash::Hash;
use std::ops::Range;

use heddle_ir::Module;
use heddle_ir::debug::{DebugInfo, relative};
use heddle_ir::lasting::Spec;
use heddle_plugin::abi::Record;
use heddle_plugin::{Inst, Location, Opcode, Scope, Symbol, Type};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::cursor::Name;
use super::parser::{Caches, Global, Labels, Parser};
use super::search::{find_any, find_any_or_named_local};
use super::{FunctionSource, Reader};
use crate::error::Result;
use crate::lower::lasting::of_kind;
use crate::lower::metadata::{Graph, Node, Operand};
use crate::lower::promises::Promise;

/// What starts a reference, a string or a comment.
const STOPS: [u8; 6] = *b"!#@\";/";

/// Something that a function may mention twice.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mentioned {
    Symbol(Symbol),
    /// By where it is defined.
    Type(usize),
    Location(Node),
    /// A scope of `!noalias`, or its domain.
    AliasScope(Node),
}

#[derive(Default)]
pub struct Workspace {
    buffer: Vec<u8>,
    /// The order in which the current function first mentions things.
    mentioned: FxHashMap<Mentioned, u32>,
    types: FxHashMap<Type, u128>,
    scopes: FxHashMap<Scope, u128>,
    /// By the number of their node.
    numbered_tags: Vec<Option<u128>>,
}

struct Normalizer<'a, 't> {
    parser: Parser<'a, 't>,
    labels: &'a Labels<'t>,
    lasting: &'a [&'static Spec],
    debug: &'a DebugInfo,
    work: &'a mut Workspace,
}

pub(super) fn hash(
    reader: &Reader<'_>,
    module: &Module,
    symbol: Symbol,
    source: &FunctionSource,
    caches: &mut Caches,
    work: &mut Workspace,
) -> Result<u128> {
    work.buffer.clear();
    if work.mentioned.capacity() > 1024 {
        work.mentioned = FxHashMap::default();
    }
    work.mentioned.clear();
    let parser = source.parser(reader, caches);
    let mut normalizer =
        Normalizer { parser, labels: &reader.labels, lasting: &module.lasting, debug: &module.debug, work };
    normalizer.put_bytes(reader.tables.layout.description.as_bytes());
    normalizer.labels_of(symbol);
    normalizer.text(source.before_name.clone())?;
    normalizer.text(source.params..source.body.end)?;
    Ok(xxh3_128(&work.buffer))
}

impl Normalizer<'_, '_> {
    /// A stop stays in the buffer, and decides how the bytes that stand for the reference are laid out.
    fn text(&mut self, Range { start: mut at, end }: Range<usize>) -> Result {
        let text = &self.parser.input.text[..end];
        while at < end {
            let stop = match self.parser.tables.has_numbered_types {
                true => find_any(text, at, *b"%!#@\";/"),
                false => find_any_or_named_local(text, at, STOPS),
            };
            self.work.buffer.extend_from_slice(&text[at..end.min(stop + 1)]);
            self.parser.input.at = stop;
            match text.get(stop) {
                None => break,
                Some(b'!') => self.metadata()?,
                Some(b'#') => self.attributes()?,
                Some(b'@') => self.global()?,
                Some(b'%') => self.local_or_type()?,
                Some(b'"') => self.parser.input.raw_string().map(|string| self.put_bytes(string))?,
                Some(b';') => self.parser.input.at = find_any(text, stop, *b"\n\r"),
                Some(_) => self.parser.input.at = self.parser.input.end_of_quoted(stop)?,
            }
            at = self.parser.input.at;
        }
        Ok(())
    }

    fn metadata(&mut self) -> Result {
        if self.parser.input.eat_word("!tbaa") {
            return self.alias_tag();
        }
        if self.parser.input.byte(self.parser.input.at + 1).is_ascii_digit() || self.parser.input.is_at("!DILocation") {
            // An operand of a debug record: a variable, an expression or a location.
            let node = self.parser.node()?;
            if let Some(elements) = self.parser.metadata().graph.expression(node) {
                self.work.buffer.push(b'e');
                self.put_hash(digest(elements));
                return Ok(());
            }
            self.work.buffer.push(b'o');
            self.put_local(node);
            return self.location(node);
        }
        let kind = self.parser.attachment_kind();
        if of_kind(self.lasting, kind).next().is_some() {
            self.items(kind)?;
        }
        match kind {
            // A node that is written in place. Its operands follow as text.
            [] | [b'A'..=b'Z', ..] => self.work.buffer.push(b'-'),
            b"dbg" => self.parser.node().and_then(|node| self.location(node))?,
            b"llvm.loop" => {
                let hints = self.parser.node().and_then(|node| self.parser.metadata().loop_hints(node))?;
                self.work.buffer.push(b'l');
                self.put_number(hints.onto(Inst::new(Opcode::Jump, Type::VOID)).flags.to_raw().into());
                self.put_bytes(heddle_plugin::bytemuck::bytes_of(&hints.directives()));
            }
            kind if let Some(promise) = Promise::named(kind) => {
                let node = self.parser.node()?;
                self.work.buffer.extend([b'r', promise as u8]);
                if promise == Promise::Range {
                    let [start, end] = self.parser.metadata().bounds(node)?.unwrap_or_default();
                    self.put_hash(u128::from(start as u64) << 64 | u128::from(end as u64));
                } else if matches!(promise, Promise::OwnScopes | Promise::AvoidedScopes) {
                    let scopes = self.parser.metadata().alias_scopes(node)?;
                    self.put_number(scopes.len() as u32);
                    scopes.as_flattened().iter().for_each(|&node| _ = self.put_mention(Mentioned::AliasScope(node)));
                }
            }
            _ => self.parser.node().map(|_| self.work.buffer.push(b'?'))?,
        }
        Ok(())
    }

    /// Puts what the next node holds for a lasting component, and leaves the node to be consumed.
    #[cold]
    fn items(&mut self, kind: &[u8]) -> Result {
        let before = self.parser.input;
        let node = self.parser.node()?;
        self.parser.input = before;
        self.work.buffer.push(b'c');
        self.put_bytes(kind);
        for operand in self.parser.metadata().graph.tuple(node)? {
            let (leaves, is_tuple) = match operand {
                Operand::Node(inner) => (self.parser.metadata().leaves(inner)?, true),
                leaf => (vec![leaf], false),
            };
            let leaves = leaves.iter().map(|leaf| match leaf {
                Operand::Integer(number) => (Some(*number), None),
                Operand::Text(text) => (None, Some(text)),
                _ => (None, None),
            });
            self.work.buffer.push(b',');
            self.put_hash(digest((is_tuple, leaves.collect::<Vec<_>>())));
        }
        self.work.buffer.push(b'.');
        Ok(())
    }

    fn alias_tag(&mut self) -> Result {
        let input = &mut self.parser.input;
        let number = input.digits_at(input.at + 1).filter(|_| input.peek() == b'!');
        let hash = match number {
            Some((number, end)) if let Some(&Some(known)) = self.work.numbered_tags.get(number as usize) => {
                input.at = end;
                known
            }
            _ => {
                let hash = digest(Record::from_raw(self.parser.attached_tag()?.to_raw()).data());
                if let Some((number, end)) = number {
                    let known = &mut self.work.numbered_tags;
                    known.resize(known.len().max(number as usize + 1), None);
                    (known[number as usize], self.parser.input.at) = (Some(hash), end);
                }
                hash
            }
        };
        self.work.buffer.push(b't');
        self.put_hash(hash);
        Ok(())
    }

    fn location(&mut self, innermost: Node) -> Result {
        let mut upcoming = Some(innermost);
        while let Some(node) = upcoming.take() {
            self.work.buffer.push(b'l');
            if self.put_mention(Mentioned::Location(node)) {
                let found = self.parser.metadata().graph.debug_node(node)?;
                let Some(scope) = found.scope.filter(|_| found.is_location()) else { break };
                self.work.buffer.push(b':');
                let function = self.parser.metadata().scope(scope)?;
                self.put_number(relative(Location { line: found.line, scope: function, ..Location::default() }).line);
                self.put_number(found.column);
                self.put_local(scope);
                self.put_scope(function);
                upcoming = found.inlined_at;
            }
        }
        self.work.buffer.push(b'.');
        Ok(())
    }

    /// The number of a lexical block or of a variable within its function.
    fn put_local(&mut self, node: Node) {
        self.put_number(self.parser.tables.local_numbers.get(&node).copied().unwrap_or(0));
    }

    fn put_scope(&mut self, scope: Scope) {
        let unplaced = || digest(self.debug.unplaced(Record::from_raw(scope.to_raw())).data());
        let hash = *self.work.scopes.entry(scope).or_insert_with(unplaced);
        self.put_hash(hash);
    }

    fn attributes(&mut self) -> Result {
        let input = &mut self.parser.input;
        let Some((number, end)) = input.digits_at(input.at + 1) else {
            // The kind of a debug record follows as text.
            self.work.buffer.push(b'v');
            input.at += 1;
            return Ok(());
        };
        input.at = end;
        self.work.buffer.push(b'g');
        self.put_hash(self.parser.tables.groups.get(&(number as u32)).map_or(0, |group| group.hash));
        Ok(())
    }

    fn global(&mut self) -> Result {
        let start = self.parser.input.at;
        match self.parser.global()? {
            Global::Intrinsic(_) => {
                // Its name follows as text.
                self.work.buffer.push(b'i');
                self.parser.input.at = start + 1;
            }
            Global::Symbol(symbol) => {
                self.work.buffer.push(b's');
                if self.put_mention(Mentioned::Symbol(symbol)) {
                    self.labels_of(symbol);
                }
            }
        }
        Ok(())
    }

    /// Only a parser can tell a type from a value or a block of the same name. Renaming values consistently changes
    /// nothing, so the order of first mention may stand for either's name; but a block's label is not renamed here.
    fn local_or_type(&mut self) -> Result {
        let (start, text) = (self.parser.input.at, self.parser.input.text);
        let name = self.parser.input.name(b'%')?;
        let mut spelling = &text[start..self.parser.input.at];
        if let Some((at, ty)) = self.parser.tables.types.get(&name).map(|named| named.definition()) {
            let hash = type_hash(ty, &mut self.work.types);
            self.work.buffer.push(b't');
            self.put_hash(hash);
            self.put_mention(Mentioned::Type(at));
            let is_no_block = match text[..start] {
                [.., b'l', b'a', b'b', b'e', b'l', b' '] => false,
                [.., b'a'..=b'z' | b'{', b' '] | [.., b'('] => true,
                _ => false,
            };
            if is_no_block && matches!(name, Name::Text(_)) {
                spelling = &[];
            }
        }
        self.work.buffer.push(b'n');
        self.put_bytes(spelling);
        Ok(())
    }

    /// The numbers that `blockaddress` gives to a function's blocks.
    fn labels_of(&mut self, function: Symbol) {
        match self.labels.0.get(&function) {
            None => self.work.buffer.push(b'0'),
            Some(labels) => {
                self.work.buffer.push(b'b');
                // A sum, because the table has no order.
                self.put_hash(labels.iter().fold(0, |sum, (name, (label, _))| sum.wrapping_add(digest((name, label)))));
            }
        }
    }

    /// Puts the order of first mention, and says whether this is it.
    fn put_mention(&mut self, mentioned: Mentioned) -> bool {
        let next = self.work.mentioned.len() as u32;
        let order = *self.work.mentioned.entry(mentioned).or_insert(next);
        self.put_number(order);
        order == next
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_number(bytes.len() as u32);
        self.work.buffer.extend_from_slice(bytes);
    }

    fn put_number(&mut self, number: u32) {
        self.work.buffer.extend_from_slice(&number.to_le_bytes());
    }

    fn put_hash(&mut self, hash: u128) {
        self.work.buffer.extend_from_slice(&hash.to_le_bytes());
    }
}

fn digest(content: impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    content.hash(&mut hasher);
    hasher.digest128()
}

/// This recurses only as deep as a type may nest.
fn type_hash(ty: Type, known: &mut FxHashMap<Type, u128>) -> u128 {
    if !ty.is_aggregate() {
        return ty.to_raw().into();
    }
    if let Some(&hash) = known.get(&ty) {
        return hash;
    }
    let members: Vec<u128> = ty.record().contents().0.iter().map(|&member| type_hash(member, known)).collect();
    *known.entry(ty).or_insert(digest((ty.kind(), ty.is_packed(), ty.member_count(), members)))
}
