//! What a front end says of the source's types and variables, as the DWARF entries that it will become.
//!
//! Code refers to none of this by a module-wide number: a [`Location`] names its function by content, and counts that
//! function's blocks and variables from 1.

use std::sync::OnceLock;

use gimli::{DwAt, DwTag, constants as dw};
use heddle_plugin::abi::Record;
use heddle_plugin::{Location, Scope, Symbol};
use rustc_hash::FxHashMap;

pub use crate::body::variables::{INDIRECT, MOVED};
use crate::records;
use crate::shapes::is_scope;

/// The module flag that stands for LLVM's `emissionKind: NoDebug`: locations serve diagnostics, and reach no object.
pub const LOCATIONS_ONLY: &str = "heddle.locations-only";

/// An index into [`DebugInfo::entries`].
pub type EntryId = u32;

/// Types may form cycles that no program could, so no chain of them is followed further.
const MAX_CHAIN: usize = 64;

/// Flipped in a relative line, so that 0 still means none.
const RELATIVE: u32 = 1 << 31;

fn first_line(scope: Scope) -> u32 {
    records::words(Record::from_raw(scope.to_raw())).get(1).copied().unwrap_or(0)
}

/// A location with its line counted from its function's first, as it is stored.
pub fn relative(location: Location) -> Location {
    let line = if location.line == 0 { 0 } else { location.line.wrapping_sub(first_line(location.scope)) ^ RELATIVE };
    Location { line, ..location }
}

/// The inverse of [`relative`].
pub fn absolute(location: Location) -> Location {
    let line = if location.line == 0 { 0 } else { (location.line ^ RELATIVE).wrapping_add(first_line(location.scope)) };
    Location { line, ..location }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Attribute {
    Flag,
    Unsigned(u64),
    Signed(i64),
    Text(Box<str>),
    Entry(EntryId),
}

/// A type, a member, a namespace, a function, a lexical block or a variable.
///
/// It is as in DWARF, except that:
///
/// - `DW_AT_decl_file` leads to a `DW_TAG_file_type`, which has a name and a `DW_AT_comp_dir`.
/// - A member function's `DW_AT_signature` leads to its function type, which has its result and its parameters.
/// - `DW_AT_vtable_elem_location` is a number: a method's index, or how far before the table a virtual base's offset lies.
/// - The members of a `DW_TAG_compile_unit` are what is to be written although no code mentions it.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// A `DW_TAG` number.
    pub tag: u16,
    /// Each with its `DW_AT` number.
    pub attributes: Vec<(u16, Attribute)>,
    /// What it is declared in, unless that is the file.
    pub parent: Option<EntryId>,
    /// What makes up a type, in order. For a function, its parameters and then those of its template.
    pub members: Vec<EntryId>,
}

impl Entry {
    pub fn is(&self, tag: DwTag) -> bool {
        self.tag == tag.0
    }

    pub fn is_variable(&self) -> bool {
        self.is(dw::DW_TAG_variable) || self.is(dw::DW_TAG_formal_parameter)
    }

    pub fn get(&self, name: DwAt) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.0 == name.0).map(|attribute| &attribute.1)
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        if let Some(&Attribute::Unsigned(number)) = self.get(name) { Some(number) } else { None }
    }

    pub fn text(&self, name: DwAt) -> Option<&str> {
        if let Some(Attribute::Text(text)) = self.get(name) { Some(text) } else { None }
    }

    pub fn other(&self, name: DwAt) -> Option<EntryId> {
        if let Some(&Attribute::Entry(other)) = self.get(name) { Some(other) } else { None }
    }
}

/// Scopes and their twins without a line, each by the other.
#[derive(Clone, Debug, Default)]
pub struct Placements {
    unplaced: FxHashMap<Record, Record>,
    placed: FxHashMap<Record, Record>,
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
    /// See [`Self::ignore_placement`].
    pub placements: OnceLock<Placements>,
    /// The scopes of a module that is built before any compilation has leased them.
    pub held: Vec<records::Hold>,
}

impl DebugInfo {
    /// Gives other scopes to those of its functions that `known` has with other locals, as when macros differ between
    /// two files that include them. Returns the new scopes by the old.
    pub fn set_apart_from(&mut self, known: &Self) -> FxHashMap<Scope, Scope> {
        // The same folder, spelt otherwise.
        let twin = |scope: Scope, dots: usize| {
            let info = scope.info();
            let directory = std::iter::once(info.directory).filter(|it| !it.is_empty()).chain(vec!["."; dots]);
            Scope::new(info.name, info.linkage_name, info.file, &Vec::from_iter(directory).join("/"), info.line)
        };
        let dots_for = |function: &SourceFunction| {
            let is_free = |scope| known.function(scope).is_none_or(|it| known.outline(it).eq(self.outline(function)));
            if is_free(function.scope) { None } else { (1..).find(|&dots| is_free(twin(function.scope, dots))) }
        };
        let dots: Vec<Option<usize>> = self.functions.iter().map(dots_for).collect();
        let twins = self.scopes.iter().filter_map(|(&scope, &index)| Some((scope, twin(scope, dots[index as usize]?))));
        let twins: FxHashMap<Scope, Scope> = twins.collect();
        if !twins.is_empty() {
            let new = |scope| twins.get(&scope).copied().unwrap_or(scope);
            self.scopes = self.scopes.iter().map(|(&scope, &index)| (new(scope), index)).collect();
            self.functions.iter_mut().for_each(|function| function.scope = new(function.scope));
        }
        twins
    }

    /// Enough of each local to tell whether another file's function numbers the same ones.
    fn outline(&self, function: &SourceFunction) -> impl Iterator<Item = (u16, [Option<&str>; 2], Option<u64>)> {
        function.locals.iter().map(|&id| {
            let type_name = self.type_chain(id).skip(1).filter_map(|it| self[it].text(dw::DW_AT_name)).last();
            (self[id].tag, [self[id].text(dw::DW_AT_name), type_name], self.size_in_bits(id))
        })
    }

    /// Takes in that of the module made of `file`. `find` gives what has become of each variable that it defines.
    ///
    /// Of the files that hold one source function, the first describes it: see [`Self::set_apart_from`].
    pub fn append(&mut self, other: Self, file: &str, find: impl Fn(Symbol) -> Option<Symbol>) {
        let Self { language, directory, entries, functions, scopes, globals, .. } = other;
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
        let index = (location.local & !(INDIRECT | MOVED)).checked_sub(1)?;
        self.function(location.scope)?.locals.get(index as usize).copied()
    }

    /// The variable that a location names.
    pub fn variable(&self, location: &Location) -> Option<EntryId> {
        self.local(location).filter(|&local| self[local].is_variable())
    }

    /// The parameters of a function, without those of its template.
    pub fn parameters(&self, function: EntryId) -> &[EntryId] {
        let members = &self[function].members;
        &members[..members.partition_point(|&member| self[member].is(dw::DW_TAG_formal_parameter))]
    }

    /// Whether it tells of variables or types, and not only of lines.
    pub fn is_full(&self) -> bool {
        let mut locals = self.functions.iter().flat_map(|function| &function.locals);
        !self.globals.is_empty()
            || locals.any(|&local| self[local].is_variable())
            || self.entries.iter().any(|entry| entry.is(dw::DW_TAG_base_type))
    }

    /// An entry, then its type, and so on.
    pub fn type_chain(&self, first: EntryId) -> impl Iterator<Item = EntryId> {
        std::iter::successors(Some(first), |&id| self[id].other(dw::DW_AT_type)).take(MAX_CHAIN)
    }

    /// The size of a variable or a type, if it is fixed.
    pub fn size_in_bits(&self, id: EntryId) -> Option<u64> {
        let mut elements = 1u64;
        for entry in self.type_chain(id).map(|id| &self[id]) {
            let is_pointer = [dw::DW_TAG_pointer_type, dw::DW_TAG_reference_type, dw::DW_TAG_rvalue_reference_type];
            if let Some(bytes) =
                entry.number(dw::DW_AT_byte_size).or(is_pointer.contains(&DwTag(entry.tag)).then_some(8))
            {
                return bytes.checked_mul(8)?.checked_mul(elements);
            }
            for &dimension in entry.members.iter().filter(|_| entry.is(dw::DW_TAG_array_type)) {
                elements = elements.checked_mul(self[dimension].number(dw::DW_AT_count)?)?;
            }
        }
        None
    }

    /// From now on, digests leave out the line on which a function starts, wherever its names and its file tell it apart.
    /// Stored lines count from there, so a cache then finds a function that has only moved.
    pub fn ignore_placement(&self) {
        self.placements.get_or_init(|| {
            let mut groups = FxHashMap::<Record, Option<Record>>::default();
            for scope in self.scopes.keys() {
                let (record, info) = (Record::from_raw(scope.to_raw()), scope.info());
                let twin = Scope::new(info.name, info.linkage_name, info.file, info.directory, 0);
                groups.entry(Record::from_raw(twin.to_raw())).and_modify(|only| *only = None).or_insert(Some(record));
            }
            let pairs = || groups.iter().filter_map(|(&twin, &only)| Some((twin, only?)));
            Placements { unplaced: pairs().map(|(twin, only)| (only, twin)).collect(), placed: pairs().collect() }
        });
    }

    /// Any record, but for a scope whose [placement is ignored](Self::ignore_placement), its twin without a line.
    #[inline]
    pub fn unplaced(&self, record: Record) -> Record {
        self.placements.get().and_then(|all| all.unplaced.get(&record).copied()).unwrap_or(record)
    }

    /// The inverse of [`Self::unplaced`].
    #[inline]
    pub fn placed(&self, record: Record) -> Record {
        self.placements.get().and_then(|all| all.placed.get(&record).copied()).unwrap_or(record)
    }
}

impl std::ops::Index<EntryId> for DebugInfo {
    type Output = Entry;

    fn index(&self, id: EntryId) -> &Entry {
        &self.entries[id as usize]
    }
}
