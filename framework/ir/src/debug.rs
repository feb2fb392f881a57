//! What a front end says of the source's types and variables, as the DWARF entries that it will become.
//!
//! Code refers to none of this by a module-wide number: a [`Location`] names its function by content, and counts that
//! function's blocks and variables from 1.

use heddle_plugin::{Location, Scope, Symbol};
use rustc_hash::FxHashMap;

use crate::shapes::is_scope;

/// The module flag that stands for LLVM's `emissionKind: NoDebug`: locations serve diagnostics, and reach no object.
pub const LOCATIONS_ONLY: &str = "heddle.locations-only";

/// An index into [`DebugInfo::entries`].
pub type EntryId = u32;

/// Set in [`Location::local`] when a stack slot holds the address of the variable, and not the variable.
pub const INDIRECT: u32 = 1 << 31;

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Attribute {
    Flag,
    Unsigned(u64),
    Signed(i64),
    Text(Box<str>),
    Entry(EntryId),
}

/// A type, a member, a namespace, a function, a lexical block or a variable.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// A `DW_TAG` number.
    pub tag: u16,
    /// Each with its `DW_AT` number.
    pub attributes: Vec<(u16, Attribute)>,
    /// What it is declared in, unless that is the file.
    pub parent: Option<EntryId>,
    /// What makes up a type, in order. For a function, its parameters.
    pub members: Vec<EntryId>,
}

#[derive(Clone, Debug)]
pub struct SourceFunction {
    pub scope: Scope,
    pub entry: EntryId,
    /// Its lexical blocks and its variables.
    pub locals: Vec<EntryId>,
}

#[derive(Clone, Debug, Default)]
pub struct DebugInfo {
    /// A `DW_LANG` number, or 0.
    pub language: u16,
    /// Where the compiler ran.
    pub directory: String,
    pub entries: Vec<Entry>,
    pub functions: Vec<SourceFunction>,
    /// Indices into `functions`. A function has a scope for each file that its lines count in.
    pub scopes: FxHashMap<Scope, u32>,
    pub globals: Vec<(Symbol, EntryId)>,
}

impl DebugInfo {
    /// Whether each index and scope stands for something, and each entry is one that can be written.
    pub fn is_sound(&self) -> bool {
        // Zero ends a list in DWARF, and the writer makes `DW_AT_sibling`, which is 1.
        const FIRST_ATTRIBUTE: u16 = 2;
        let exists = |&id: &EntryId| (id as usize) < self.entries.len();
        let is_attribute = |(name, value): &(u16, Attribute)| {
            *name >= FIRST_ATTRIBUTE && !matches!(value, Attribute::Entry(other) if !exists(other))
        };
        let is_entry = |Entry { tag, attributes, parent, members }: &Entry| {
            *tag != 0 && attributes.iter().all(is_attribute) && parent.iter().chain(members).all(exists)
        };
        let is_function = |SourceFunction { scope, entry, locals }: &SourceFunction| {
            is_scope(*scope) && exists(entry) && locals.iter().all(exists)
        };
        self.entries.iter().all(is_entry)
            && self.functions.iter().all(is_function)
            && self.scopes.iter().all(|(&scope, &index)| is_scope(scope) && (index as usize) < self.functions.len())
            && self.globals.iter().all(|(_, entry)| exists(entry))
    }

    pub fn function(&self, scope: Scope) -> Option<&SourceFunction> {
        Some(&self.functions[*self.scopes.get(&scope)? as usize])
    }

    /// An entry, then its parent, and so on. It ends even if the input has made a cycle of them.
    pub fn ancestry(&self, first: Option<EntryId>) -> impl Iterator<Item = EntryId> {
        std::iter::successors(first, |&id| self[id].parent).take(self.entries.len())
    }

    /// The lexical block or the variable that a location names.
    pub fn local(&self, location: &Location) -> Option<EntryId> {
        let index = (location.local & !INDIRECT).checked_sub(1)?;
        self.function(location.scope)?.locals.get(index as usize).copied()
    }
}

impl std::ops::Index<EntryId> for DebugInfo {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id as usize]
    }
}
