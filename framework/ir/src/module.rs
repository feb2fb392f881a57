//! A module: its symbols, their data, and what it says about itself. Function bodies are kept elsewhere.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use heddle_plugin::lasting::Profile;
use heddle_plugin::{Location, MachineCode, Symbol, SymbolFlags, SymbolInfo};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::debug::DebugInfo;
use crate::lasting::{Spec, SymbolItem};
use crate::{Data, Diagnostic};

/// What a symbol stands for.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub enum Definition {
    /// Another module defines it.
    #[default]
    Declared,
    /// A function with a body.
    Body,
    /// A variable of `info.size` bytes.
    Data(Data),
    /// Another name for a place in `target`. For an indirect function, `target` is the resolver.
    Alias { target: Symbol, offset: i64 },
}

/// All that is known of a symbol, apart from a function's code.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct SymbolData {
    /// The name in the IR. One that starts with `\x01` is, without that byte, the name for the linker.
    pub name: String,
    pub info: SymbolInfo,
    pub definition: Definition,
    /// Empty unless it asks for a section.
    pub section: String,
    /// An index into [`Module::comdats`].
    pub comdat: Option<u32>,
    /// The strings of its `annotate` attributes, joined by newlines.
    pub annotations: String,
    /// For a function, each mention of a symbol in its definition, in order and with repeats, its personality included.
    pub references: Vec<Symbol>,
    /// Where the input defines or declares it; 0 if it does not.
    pub origin: u32,
    /// Its lasting components, in order of name.
    pub items: Vec<SymbolItem>,
}

impl SymbolData {
    /// A declaration.
    pub fn new(name: impl Into<String>, info: SymbolInfo) -> Self {
        let (definition, section, comdat, annotations, references, origin, items) = Default::default();
        Self { name: name.into(), info, definition, section, comdat, annotations, references, origin, items }
    }

    /// What a run of the program has found of it.
    pub fn profile(&self) -> Option<Profile> {
        let item = self.items.iter().find(|item| item.spec == Spec::profile())?;
        Some(bytemuck::pod_read_unaligned(&item.bytes()))
    }

    /// The name that it has in an object file.
    pub fn linker_name(&self) -> &str {
        self.name.strip_prefix('\x01').unwrap_or(&self.name)
    }

    /// Whether it is a function with a body.
    pub fn has_body(&self) -> bool {
        matches!(self.definition, Definition::Body)
    }

    /// A variable's contents.
    pub fn data(&self) -> Option<&Data> {
        match &self.definition {
            Definition::Data(data) => Some(data),
            _ => None,
        }
    }

    /// What it points to, if it is a small constant table, such as a vtable. A pass may fold a load from there.
    pub fn table_entries(&self) -> impl Iterator<Item = Symbol> {
        const MOST_ENTRIES: usize = 48;
        let is_constant = self.info.flags.contains(SymbolFlags::CONSTANT);
        self.data().filter(|data| is_constant && data.relocs.len() <= MOST_ENTRIES).into_iter().flat_map(Data::symbols)
    }

    /// Each mention of a symbol in its code, its data or its aliasee.
    pub fn mentions(&self) -> impl Iterator<Item = Symbol> {
        let aliasee = match self.definition {
            Definition::Alias { target, .. } => Some(target),
            _ => None,
        };
        self.references.iter().copied().chain(self.data().into_iter().flat_map(Data::symbols)).chain(aliasee)
    }
}

/// How the linker chooses among groups of one name.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ComdatKind {
    Any,
    /// It keeps them all.
    NoDeduplicate,
}

/// A group of symbols that the linker keeps or drops together.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Comdat {
    pub name: String,
    pub kind: ComdatKind,
}

/// A function that runs before `main`, or at exit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Initializer {
    pub function: Symbol,
    pub priority: u32,
    /// It runs only if the linker keeps this module's definition of that symbol.
    pub associated: Option<Symbol>,
}

/// A setting of the whole module, such as `PIC Level` or `stack-protector-guard`.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ModuleFlag {
    /// LLVM's number for how two modules' flags merge.
    pub behaviour: u32,
    pub key: String,
    /// A number is in decimal.
    pub value: String,
    pub is_number: bool,
}

impl ModuleFlag {
    pub fn number(behaviour: u32, key: String, value: u64) -> Self {
        Self { behaviour, key, value: value.to_string(), is_number: true }
    }
}

/// Rows of text that are meant for the object file, such as `llvm.linker.options`.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct NamedMetadata {
    pub name: String,
    pub rows: Vec<Vec<String>>,
}

/// A function that a back end has compiled.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Compiled {
    pub code: MachineCode,
    /// What the ids in `code.lines` index. Empty without debug information.
    pub locations: Vec<Location>,
    pub personality: Option<Symbol>,
}

impl Compiled {
    /// Each mention of a symbol by a relocation, and the personality.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        let relocs = self.code.parts().into_iter().flat_map(|(_, part)| &part.relocs);
        relocs.filter_map(|reloc| reloc.symbol.some()).chain(self.personality)
    }
}

/// A translation unit.
///
/// The input's symbols are numbered from 0 in the order in which they are [added](Self::add). Passes on any thread
/// [append](Self::add_shared) more, so the numbers of those depend on timing, and output orders them by name.
pub struct Module {
    pub source_file: String,
    pub triple: String,
    pub data_layout: String,
    /// `module asm`, each line with its newline.
    pub assembly: String,
    pub flags: Vec<ModuleFlag>,
    pub metadata: Vec<NamedMetadata>,
    pub comdats: Vec<Comdat>,
    pub constructors: Vec<Initializer>,
    pub destructors: Vec<Initializer>,
    pub debug: DebugInfo,
    /// The lasting components that it may have. No two have one name.
    pub lasting: Vec<&'static Spec>,
    /// The number of the compilation that has it in hand.
    pub compilation: u64,
    symbols: Vec<SymbolData>,
    by_name: HashTable<Symbol>,
    shared: boxcar::Vec<SymbolData>,
    shared_by_name: Mutex<FxHashMap<String, Claim>>,
}

/// A name that passes have added.
struct Claim {
    symbol: Symbol,
    /// Whether they have described it in more than one way.
    is_contested: bool,
    /// The first by name of the passes that rely on their own description.
    claimant: Option<String>,
}

impl Module {
    /// [`Self::new`], which also connects the SDK, is the way to one.
    pub(crate) fn empty() -> Self {
        let (source_file, triple, data_layout, assembly, flags, comdats, constructors, destructors) =
            Default::default();
        let (metadata, debug, symbols, by_name, shared, shared_by_name) = Default::default();
        Self {
            source_file,
            triple,
            data_layout,
            assembly,
            flags,
            metadata,
            comdats,
            constructors,
            destructors,
            debug,
            lasting: Vec::new(),
            compilation: 0,
            symbols,
            by_name,
            shared,
            shared_by_name,
        }
    }

    /// The number that a module flag holds.
    pub fn flag(&self, key: &str) -> Option<u64> {
        self.flags.iter().find(|flag| flag.key == key)?.value.parse().ok()
    }

    /// Whether its assembly does more than some headers', which only make a program depend on a library's symbol.
    pub fn has_opaque_assembly(&self) -> bool {
        let is_foreign = |name: &str| {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && self.find(name.as_bytes()).is_none_or(|symbol| !self[symbol].info.is_defined())
        };
        let mut lines = self.assembly.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.any(|line| !line.strip_prefix(".globl ").map(str::trim_start).is_some_and(is_foreign))
    }

    /// Adds a constructor or a destructor, unless it is there already.
    pub fn add_initializer(&mut self, initializer: Initializer, is_destructor: bool) {
        let list = if is_destructor { &mut self.destructors } else { &mut self.constructors };
        if !list.contains(&initializer) {
            list.push(initializer);
        }
    }

    /// How many symbols there are, with those that passes have added.
    pub fn symbol_count(&self) -> usize {
        self.symbols.len() + self.shared.count()
    }

    /// The symbols of the input, in order.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = (Symbol, &SymbolData)> + Clone {
        self.symbols.iter().enumerate().map(|(index, data)| (Symbol::new(index), data))
    }

    /// A symbol, if there is one of that number.
    #[inline]
    pub fn get(&self, symbol: Symbol) -> Option<&SymbolData> {
        match symbol.index().checked_sub(self.symbols.len()) {
            None => Some(&self.symbols[symbol.index()]),
            Some(index) => self.shared.get(index),
        }
    }

    /// The input's symbol of that name.
    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<Symbol> {
        let is_named = |symbol: &Symbol| self.symbols[symbol.index()].name.as_bytes() == name;
        self.by_name.find(FxBuildHasher.hash_one(name), is_named).copied()
    }

    /// Adds a symbol to the input. Its name must be new, and may change only by [`Self::rename`].
    pub fn add(&mut self, data: SymbolData) -> Symbol {
        debug_assert!(self.shared.is_empty() && self.find(data.name.as_bytes()).is_none());
        let symbol = Symbol::new(self.symbols.len());
        self.symbols.push(data);
        self.enter_name(symbol);
        symbol
    }

    fn enter_name(&mut self, symbol: Symbol) {
        let hash = |symbol: &Symbol| FxBuildHasher.hash_one(self.symbols[symbol.index()].name.as_bytes());
        self.by_name.insert_unique(hash(&symbol), symbol, hash);
    }

    /// Gives symbols of the input new names, all at once, and the comdats that had their old ones. Fails with a name that
    /// two symbols would have.
    pub fn rename(&mut self, names: Vec<(Symbol, String)>) -> Result<(), String> {
        let mut groups = Vec::new();
        for (symbol, name) in names {
            let own = &mut self.symbols[symbol.index()];
            let old = std::mem::replace(&mut own.name, name);
            groups.extend(own.comdat.filter(|&group| self.comdats[group as usize].name == old).map(|it| (it, symbol)));
        }
        for (group, symbol) in groups {
            self.comdats[group as usize].name = self[symbol].name.clone();
        }
        self.by_name.clear();
        let mut repeated = Vec::new();
        for symbol in (0..self.symbols.len()).map(Symbol::new) {
            repeated.extend(self.find(self[symbol].name.as_bytes()));
            self.enter_name(symbol);
        }
        repeated.into_iter().map(|symbol| self[symbol].name.clone()).min().map_or(Ok(()), Err)
    }

    /// The symbol with the name of `data`, which is added if there is none. Callers check that an old one suits them.
    pub fn add_shared(&self, data: SymbolData) -> Symbol {
        self.claim(data, None)
    }

    /// Like [`Self::add_shared`], for a pass whose work would depend on the threads if another described it otherwise.
    pub fn claim(&self, data: SymbolData, claimant: Option<&str>) -> Symbol {
        self.find(data.name.as_bytes()).unwrap_or_else(|| {
            let mut by_name = self.shared_by_name.lock().unwrap_or_else(PoisonError::into_inner);
            let claim = match by_name.entry(data.name.clone()) {
                Entry::Occupied(known) => {
                    let known = known.into_mut();
                    known.is_contested |= self[known.symbol] != data;
                    known
                }
                Entry::Vacant(vacancy) => {
                    let symbol = Symbol::new(self.symbols.len() + self.shared.push(data));
                    vacancy.insert(Claim { symbol, is_contested: false, claimant: None })
                }
            };
            if claimant.is_some_and(|new| claim.claimant.as_deref().is_none_or(|old| new < old)) {
                claim.claimant = claimant.map(str::to_owned);
            }
            claim.symbol
        })
    }

    /// The error, if a [claim](Self::claim) is contested. It is the same whichever description came first.
    pub fn dispute(&mut self) -> Option<Diagnostic> {
        let claims = self.shared_by_name.get_mut().unwrap_or_else(PoisonError::into_inner).iter();
        let contested = claims.filter(|(_, claim)| claim.is_contested);
        let (name, pass) = contested.filter_map(|(name, claim)| Some((name, claim.claimant.as_ref()?))).min()?;
        Some(Diagnostic::new(format!(
            "the pass `{pass}` adds the symbol `{name}`, which is also added in another form; \
             give it one form everywhere, or add it first in a module pass"
        )))
    }

    /// Makes the symbols that passes have added part of the input, and returns them in order of name.
    pub fn adopt_shared(&mut self) -> Vec<Symbol> {
        if self.shared.is_empty() {
            return Vec::new();
        }
        self.shared_by_name = Mutex::default();
        let mut adopted: Vec<Symbol> =
            std::mem::take(&mut self.shared).into_iter().map(|data| self.add(data)).collect();
        adopted.sort_unstable_by_key(|&symbol| &self[symbol].name);
        adopted
    }
}

impl Index<Symbol> for Module {
    type Output = SymbolData;

    #[inline]
    fn index(&self, symbol: Symbol) -> &SymbolData {
        self.get(symbol).expect("no such symbol")
    }
}

impl IndexMut<Symbol> for Module {
    fn index_mut(&mut self, symbol: Symbol) -> &mut SymbolData {
        &mut self.symbols[symbol.index()]
    }
}
