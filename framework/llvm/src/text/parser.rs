//! What every part of the reader shares: the module's tables, a worker's caches, and a position.

use std::collections::hash_map::Entry;

use heddle_ir::limits::MAX_NESTING;
use heddle_plugin::{AliasTag, Signature, Symbol, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cursor::{Cursor, Name};
use super::types::NamedType;
use crate::error::{Result, refuse};
use crate::lower::attributes::Group;
use crate::lower::debug::LocalNumbers;
use crate::lower::intrinsics::Intrinsic;
use crate::lower::layout::DataLayout;
use crate::lower::metadata::{Node, NodeCaches};

/// What a name that starts with `@` stands for.
#[derive(Clone, Copy)]
pub enum Global {
    Symbol(Symbol),
    Intrinsic(Intrinsic),
}

/// A global's name in a function's body, with the space after it.
#[derive(Clone, Copy)]
pub struct GlobalMention {
    pub start: u32,
    pub end: u32,
    pub global: Global,
}

/// What the text defines at its top level. It does not change once bodies are read.
#[derive(Default)]
pub struct Tables<'t> {
    pub layout: DataLayout,
    pub types: FxHashMap<Name<'t>, NamedType>,
    pub has_numbered_types: bool,
    pub groups: FxHashMap<u32, Group<'t>>,
    pub has_trap_attributes: bool,
    pub keeps_noundef: bool,
    pub globals: FxHashMap<Name<'t>, Global>,
    /// Each comdat's index in the module.
    pub comdats: FxHashMap<Name<'t>, u32>,
    /// Where each numbered metadata node's contents start; zero if there is no such node.
    pub nodes: Vec<u32>,
    pub local_numbers: LocalNumbers,
}

/// For each function, the blocks that a `blockaddress` names, with their labels and where they are first named.
#[derive(Default)]
pub struct Labels<'t>(pub FxHashMap<Symbol, FxHashMap<Name<'t>, (u32, usize)>>);

impl<'t> Labels<'t> {
    pub fn add(&mut self, function: Symbol, block: Name<'t>, at: usize) -> u32 {
        let labels = self.0.entry(function).or_default();
        let next = labels.len() as u32 + 1;
        labels.entry(block).or_insert((next, at)).0
    }
}

/// Answers that one thread has already worked out for one text. Most save a trip to the host's locked interner.
#[derive(Default)]
pub struct Caches {
    pub arrays: FxHashMap<(Type, u64), Type>,
    /// Ordinary structs, then packed ones.
    pub structs: [FxHashMap<Box<[Type]>, Type>; 2],
    /// The aggregates that are known to be small enough to be values.
    pub value_types: FxHashSet<Type>,
    pub signatures: FxHashMap<Box<[u32]>, Signature>,
    pub signature_key: Vec<u32>,
    /// The tags again, by the number of their node.
    pub numbered_tags: Vec<Option<AliasTag>>,
    pub nodes: NodeCaches,
}

/// Reads the things that may stand both inside and outside a function's body.
pub struct Parser<'a, 't> {
    pub input: Cursor<'t>,
    pub tables: &'a Tables<'t>,
    pub caches: &'a mut Caches,
    /// How deep the current type or constant is nested.
    pub depth: u32,
    /// The greatest depth within the named type that is being defined.
    pub deepest: u32,
    /// Where each of the named types that are being defined starts.
    pub open_types: Vec<usize>,
    /// What the `@` names from here on in a function's body were found to mean.
    pub mentions: &'a [GlobalMention],
    /// The latest `!dbg` attachment of a symbol.
    pub described_by: Option<Node>,
    /// Its other attachments, each with its kind.
    pub attached: Vec<(&'t [u8], Node)>,
}

impl<'a, 't> Parser<'a, 't> {
    pub fn new(input: Cursor<'t>, tables: &'a Tables<'t>, caches: &'a mut Caches) -> Self {
        Self {
            input,
            tables,
            caches,
            depth: 0,
            deepest: 0,
            open_types: Vec::new(),
            mentions: &[],
            described_by: None,
            attached: Vec::new(),
        }
    }

    /// Consumes a name that starts with `@`.
    #[inline]
    pub fn global(&mut self) -> Result<Global> {
        let at = self.input.at;
        while let Some(&GlobalMention { start, end, global }) =
            self.mentions.first().filter(|next| next.start as usize <= at)
        {
            self.mentions = &self.mentions[1..];
            if start as usize == at {
                self.input.at = end as usize;
                return Ok(global);
            }
        }
        let name = self.input.name(b'@')?;
        match self.tables.globals.get(&name) {
            Some(&global) => Ok(global),
            None => undeclared(&name, at),
        }
    }

    /// Consumes the name of a function, a variable or an alias.
    pub fn symbol(&mut self) -> Result<Symbol> {
        let at = self.input.at;
        match self.global()? {
            Global::Symbol(symbol) => Ok(symbol),
            Global::Intrinsic(_) => refuse!(at, "an intrinsic has no address: it can only be called"),
        }
    }

    /// What follows `blockaddress`.
    pub fn block_address(&mut self) -> Result<(Symbol, Name<'t>)> {
        self.input.expect(b'(')?;
        let function = self.symbol()?;
        self.input.expect(b',')?;
        let block = self.input.name(b'%')?;
        self.input.expect(b')')?;
        Ok((function, block))
    }
}

/// An intrinsic that becomes an operation needs no declaration.
#[cold]
fn undeclared(name: &Name<'_>, at: usize) -> Result<Global> {
    match name.text().and_then(Intrinsic::of) {
        None | Some(Intrinsic::Opaque) => refuse!(at, "`@{name}` is not defined or declared"),
        Some(intrinsic) => Ok(Global::Intrinsic(intrinsic)),
    }
}

/// A reader that recurses, to a limited depth.
pub trait Nesting<'a, 't: 'a>: Sized {
    fn parser(&mut self) -> &mut Parser<'a, 't>;

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parser = self.parser();
        parser.depth += 1;
        parser.deepest = parser.deepest.max(parser.depth);
        if parser.depth > MAX_NESTING {
            refuse!(parser.input.at, "this type or constant nests deeper than the limit of {MAX_NESTING}");
        }
        let result = read(self);
        self.parser().depth -= 1;
        result
    }
}

impl<'a, 't> Nesting<'a, 't> for Parser<'a, 't> {
    fn parser(&mut self) -> &mut Self {
        self
    }
}

/// Adds a top-level name, which must be new.
pub fn define<'t, T>(table: &mut FxHashMap<Name<'t>, T>, sigil: char, name: Name<'t>, meaning: T, at: usize) -> Result {
    match table.entry(name) {
        Entry::Occupied(old) => refuse!(at, "`{sigil}{}` is defined twice", old.key()),
        Entry::Vacant(new) => new.insert(meaning),
    };
    Ok(())
}
