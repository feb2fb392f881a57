//! Alias tags, branch weights and source scopes, taken from the graph of metadata on demand.

use std::borrow::Cow;

use heddle_ir::debug::Attribute;
use heddle_ir::limits::MAX_NESTING;
use heddle_ir::support::{self, Support};
use heddle_plugin::{AliasTag, Inst, Scope, Subject};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::error::{Result, lossy, refuse};
use crate::spelling::{alias_name_hash, with_alias_field};

/// A module's metadata, as one encoding holds it.
pub trait Graph<'t>: Copy {
    type Fields: Fields;

    /// No chain of nodes without a repeat is much longer than this.
    fn len(self) -> usize;
    /// Each node that may be a part of debug information, with its kind.
    fn nodes(self) -> impl Iterator<Item = (Node, &'t [u8])>;
    /// A tuple's operands; none for a node of another kind.
    fn tuple(self, node: Node) -> Result<SmallVec<[Operand<'t>; 8]>>;
    fn fields(self, node: Node) -> Result<Self::Fields>;
    /// Some of the [fields](Self::fields), in less time.
    fn debug_node(self, node: Node) -> Result<DebugNode<'t>>;
    /// `None` for another kind of node, or if a word in it is unknown.
    fn expression(self, node: Node) -> Option<Expression>;
}

/// The elements of a `DIExpression`.
pub type Expression = SmallVec<[u64; 6]>;

/// A node of debug information, by the keys of its text: `!Kind(key: value, ..)`. As there, a default is not given.
pub trait Fields {
    fn kind(&self) -> &[u8];
    fn is_given(&self, key: &str) -> bool;
    fn node(&self, key: &str) -> Option<Node>;
    fn unsigned(&self, key: &str) -> Option<u64>;
    fn text(&self, key: &str) -> Option<Box<str>>;
    /// A truth value, or a number of either sign.
    fn constant(&self, key: &str) -> Option<Attribute>;
    /// Whether the value is `true`, `false` or `NoDebug`, as asked.
    fn has(&self, key: &str, word: &str) -> bool;
    /// The number of one of DWARF's constants, or the bits of those of some flags that are known; otherwise 0.
    fn named(&self, key: &str) -> u64;
}

/// A node, by whatever number its graph gives it. In text that is where its `!{` or `!Kind(` stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(pub u32);

/// One operand of a tuple.
pub enum Operand<'t> {
    Node(Node),
    Text(Cow<'t, [u8]>),
    Integer(i64),
    Other,
}

/// A `!tbaa` type.
struct AliasType {
    hash: u64,
    height: u32,
    /// With their offsets, in order.
    fields: SmallVec<[(Node, i64); 1]>,
}

/// The fields of a debug information node that locations need.
#[derive(Default)]
pub struct DebugNode<'t> {
    pub kind: &'t [u8],
    pub line: u32,
    pub column: u32,
    pub scope: Option<Node>,
    pub inlined_at: Option<Node>,
    pub file: Option<Node>,
    /// A subprogram's name, or a file's.
    pub name: Cow<'t, [u8]>,
    pub linkage_name: Cow<'t, [u8]>,
    pub directory: Cow<'t, [u8]>,
}

impl DebugNode<'_> {
    pub fn is_location(&self) -> bool {
        self.kind == b"DILocation"
    }
}

/// What one thread has already made of some nodes.
#[derive(Default)]
pub struct NodeCaches {
    alias_tags: FxHashMap<Node, AliasTag>,
    /// By a load and its `!range`, or none for `!nonnull`: the load with that promise.
    pub(super) loads: FxHashMap<(Inst, Option<Node>), Inst>,
    alias_types: FxHashMap<Node, AliasType>,
    scopes: FxHashMap<Node, Scope>,
    scopes_in_files: FxHashMap<(Scope, Node), Scope>,
}

/// Lowers the nodes of one graph.
pub struct Metadata<'c, G> {
    pub graph: G,
    pub caches: &'c mut NodeCaches,
}

impl<'t, G: Graph<'t>> Metadata<'_, G> {
    /// How likely a two-way branch with this `!prof` is to take its first successor.
    pub fn probability(&self, weights: Node) -> Result<Option<f32>> {
        Ok(match self.graph.tuple(weights)?[..] {
            [Operand::Text(ref kind), .., Operand::Integer(taken), Operand::Integer(other)]
                if **kind == *b"branch_weights" =>
            {
                let [taken, other] = [taken, other].map(|weight| weight as u32 as f32);
                (taken + other > 0.0).then(|| taken / (taken + other))
            }
            _ => None,
        })
    }

    /// The words of a `!func_sanitize`, with commas between them.
    pub fn type_check(&self, words: Node) -> Result<String> {
        match self.graph.tuple(words)?[..] {
            [Operand::Integer(mark), Operand::Integer(hash)] => Ok(format!("{},{}", mark as i32, hash as i32)),
            _ => refuse!(words.0 as usize, "`!func_sanitize` takes two integers"),
        }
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
        let [Operand::Node(mut ty), Operand::Node(accessed), Operand::Integer(mut offset), ..] =
            self.graph.tuple(tag)?[..]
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
        let operands = self.graph.tuple(ty)?;
        let Some(Operand::Text(name)) = operands.first() else { return Ok(None) };
        let (mut hash, mut height) = (alias_name_hash(name), 0);
        for (field, start) in alias_fields(&operands) {
            let Some((field_hash, field_height)) = self.alias_type(field, depth + 1)? else { return Ok(None) };
            hash = with_alias_field(hash, field_hash, start as u64);
            height = height.max(field_height + 1);
        }
        self.caches.alias_types.insert(ty, AliasType { hash, height, fields: alias_fields(&operands).collect() });
        Ok(Some((hash, height)))
    }

    /// The function that a subprogram or a lexical block belongs to, with the file that its lines count in.
    pub fn scope(&mut self, innermost: Node) -> Result<Scope> {
        let mut blocks = SmallVec::<[(Node, Option<Node>); 4]>::new();
        let mut current = innermost;
        let mut scope = loop {
            if let Some(&known) = self.caches.scopes.get(&current) {
                break known;
            }
            let found = self.graph.debug_node(current)?;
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
        let found = self.graph.debug_node(file)?;
        let [name, directory] = [&found.name, &found.directory].map(|text| lossy(text));
        let info = scope.info();
        let moved = Scope::new(info.name, info.linkage_name, &name, &directory, info.line);
        self.caches.scopes_in_files.extend([((scope, file), moved), ((moved, file), moved)]);
        Ok(moved)
    }

    /// Refuses a chain of scopes or of inlined calls that has come round to itself.
    pub fn check_chain(&self, length: usize, Node(start): Node) -> Result {
        if length > self.graph.len() + MAX_NESTING as usize {
            refuse!(start as usize, "this debug information refers to itself");
        }
        Ok(())
    }
}

/// `None` if it takes more than 64 bits.
pub fn number_attribute(number: i128) -> Option<Attribute> {
    number.try_into().map(Attribute::Unsigned).or_else(|_| number.try_into().map(Attribute::Signed)).ok()
}

/// Refuses a kind of metadata on a symbol that would change the object file.
pub fn check_attachment(kind: &[u8], at: usize) -> Result {
    if support::of(Subject::Metadata, &lossy(kind), None) == Some(Support::ForBackEnd) {
        refuse!(at, "{}", support::refusal(Subject::Metadata, &lossy(kind), None));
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
