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

/// One of the source files of a merged module.
#[derive(Clone, Debug)]
pub struct SourceUnit {
    pub file: String,
    pub directory: String,
    pub language: u16,
    /// Its entries start here, and end where the next file's do.
    pub first_entry: EntryId,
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
    /// Empty unless the module has been merged from others. Saved IR does not keep them.
    pub units: Vec<SourceUnit>,
}

impl DebugInfo {
    /// Takes in that of the module made of `file`. `find` gives what has become of each variable that it defines.
    ///
    /// Of the files that hold one source function, the first describes it.
    pub fn append(&mut self, other: Self, file: &str, find: impl Fn(Symbol) -> Option<Symbol>) {
        let Self { language, directory, entries, functions, scopes, globals, units: _ } = other;
        if language == 0 && entries.is_empty() {
            return;
        }
        if self.units.is_empty() {
            (self.language, self.directory) = (language, directory.clone());
        }
        let (first_entry, first_function) = (self.entries.len() as EntryId, self.functions.len() as u32);
        self.units.push(SourceUnit { file: file.to_owned(), directory, language, first_entry });
        for mut entry in entries {
            entry.parent.iter_mut().chain(&mut entry.members).for_each(|id| *id += first_entry);
            for (_, value) in &mut entry.attributes {
                if let Attribute::Entry(id) = value {
                    *id += first_entry;
                }
            }
            self.entries.push(entry);
        }
        for mut function in functions {
            function.locals.iter_mut().chain([&mut function.entry]).for_each(|id| *id += first_entry);
            self.functions.push(function);
        }
        for (scope, index) in scopes {
            self.scopes.entry(scope).or_insert(first_function + index);
        }
        self.globals.extend(globals.into_iter().filter_map(|(symbol, id)| Some((find(symbol)?, first_entry + id))));
    }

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
