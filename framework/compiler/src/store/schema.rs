//! The stored forms of records, symbols and archives, in a file's own numbers.
//!
//! These types are part of the saved format: changing one needs a new format version, and a way to read the old.

use std::sync::OnceLock;

use heddle_ir::archive::{Bindings, Renumber};
use heddle_ir::lasting::{Spec, SymbolItem};
use heddle_ir::limits::MAX_NESTING;
use heddle_ir::{Archive, Data, DataReloc, Definition, Initializer, SymbolData, Target, records};
use heddle_plugin::abi::Record;
use heddle_plugin::{
    Linkage, Signature, Symbol, SymbolFlags, SymbolInfo, SymbolKind, ThreadLocalModel, Type, Visibility,
};
use rkyv::{Deserialize, Serialize};
use rustc_hash::FxHashMap;

use super::{Container, Damage, Extent, Writer};

#[derive(rkyv::Archive, Serialize, Deserialize, Clone)]
pub struct StoredSymbol {
    pub name: String,
    kind: u8,
    linkage: u8,
    visibility: u8,
    thread_local: u8,
    flags: u32,
    signature: u32,
    align: u32,
    size: u64,
    address_space: u16,
    definition: StoredDefinition,
    section: String,
    comdat: Option<u32>,
    annotations: String,
    references: Vec<u32>,
    origin: u32,
}

#[derive(rkyv::Archive, Serialize, Deserialize, Clone)]
enum StoredDefinition {
    Declared,
    Body,
    Data { runs: Vec<(u64, Vec<u8>)>, relocs: Vec<StoredReloc> },
    Alias { target: u32, offset: i64 },
}

#[derive(rkyv::Archive, Serialize, Deserialize, Clone)]
struct StoredReloc {
    offset: u64,
    addend: i64,
    /// A symbol and a label.
    target: (u32, u32),
    minus: Option<(u32, u32)>,
    width: u8,
}

#[derive(rkyv::Archive, Serialize, Deserialize)]
pub struct StoredArchive {
    pub bytes: Extent,
    symbols: Vec<u32>,
    records: Vec<u32>,
    origins: Vec<u32>,
}

/// A lasting component of a symbol: the numbers of two records.
#[derive(rkyv::Archive, Serialize, Deserialize)]
pub struct StoredItem {
    component: u32,
    item: u32,
}

#[derive(rkyv::Archive, Serialize, Deserialize)]
pub struct StoredInitializer {
    function: u32,
    priority: u32,
    associated: Option<u32>,
    is_destructor: bool,
}

impl StoredSymbol {
    /// The symbols that its data or its aliasee names.
    pub fn data_mentions(&self) -> Vec<u32> {
        match &self.definition {
            StoredDefinition::Data { relocs, .. } => relocs
                .iter()
                .flat_map(|reloc| [Some(reloc.target), reloc.minus])
                .flatten()
                .map(|target| target.0)
                .collect(),
            StoredDefinition::Alias { target, .. } => vec![*target],
            _ => Vec::new(),
        }
    }

    /// The symbols that its code names.
    pub fn references(&mut self) -> &mut Vec<u32> {
        &mut self.references
    }
}

/// Writes a file, and numbers records and symbols as they come.
#[derive(Default)]
pub struct Encoder {
    pub writer: Writer,
    /// A record is a chunk of words. It stands after the records of the types that it holds.
    pub records: Vec<Extent>,
    record_numbers: FxHashMap<Record, u32>,
    /// By number.
    pub symbols: Vec<Symbol>,
    symbol_numbers: Vec<Symbol>,
}

impl Renumber for Encoder {
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.symbol_numbers.resize(self.symbol_numbers.len().max(symbol.index() + 1), Symbol::NONE);
        let number = &mut self.symbol_numbers[symbol.index()];
        if *number == Symbol::NONE {
            *number = Symbol::new(self.symbols.len());
            self.symbols.push(symbol);
        }
        *number
    }

    fn record(&mut self, record: Record) -> Record {
        if !self.record_numbers.contains_key(&record) {
            let (types, data) = record.contents();
            let mut words = vec![types.len() as u32];
            words.extend(types.iter().map(|&ty| self.ty(ty).to_raw()).chain(data.iter().copied()));
            self.record_numbers.insert(record, self.records.len() as u32);
            self.records.push(self.writer.chunk(bytemuck::cast_slice(&words)));
        }
        Record::from_raw(self.record_numbers[&record])
    }
}

impl Encoder {
    pub fn number(&mut self, symbol: Symbol) -> u32 {
        self.symbol(symbol).to_raw()
    }

    pub fn numbers(&mut self, symbols: &[Symbol]) -> Vec<u32> {
        symbols.iter().map(|&symbol| self.number(symbol)).collect()
    }

    /// A symbol's number, if it has one already.
    pub fn known_number(&self, symbol: Symbol) -> Option<u32> {
        self.symbol_numbers.get(symbol.index())?.some().map(Symbol::to_raw)
    }

    /// A record's number, if it has one already.
    pub fn known_record(&self, record: Record) -> Option<u32> {
        self.record_numbers.get(&record).copied()
    }

    pub fn record_number(&mut self, record: u32) -> u32 {
        self.record(Record::from_raw(record)).to_raw()
    }

    pub fn symbol_data(&mut self, data: &SymbolData) -> StoredSymbol {
        let info = &data.info;
        let definition = match &data.definition {
            Definition::Declared => StoredDefinition::Declared,
            Definition::Body => StoredDefinition::Body,
            Definition::Alias { target, offset } => {
                StoredDefinition::Alias { target: self.number(*target), offset: *offset }
            }
            Definition::Data(Data { runs, relocs }) => {
                let mut place = |target: Target| (self.number(target.symbol), target.label);
                let relocs = relocs.iter().map(|&DataReloc { offset, width, target, minus, addend }| StoredReloc {
                    offset,
                    addend,
                    target: place(target),
                    minus: minus.map(&mut place),
                    width,
                });
                StoredDefinition::Data { runs: runs.clone(), relocs: relocs.collect() }
            }
        };
        StoredSymbol {
            name: data.name.clone(),
            kind: info.kind.to_raw(),
            linkage: info.linkage.to_raw(),
            visibility: info.visibility.to_raw(),
            thread_local: info.thread_local.to_raw(),
            flags: info.flags.to_raw(),
            signature: self.record_number(info.signature.to_raw()),
            align: info.align,
            size: info.size,
            address_space: info.address_space,
            definition,
            section: data.section.clone(),
            comdat: data.comdat,
            annotations: data.annotations.clone(),
            references: self.numbers(&data.references),
            origin: data.origin,
        }
    }

    /// Origins keep blocks in the order of the text, but are wrong for any other text.
    pub fn archive(&mut self, archive: &Archive, keeps_origins: bool) -> StoredArchive {
        let Bindings { symbols, records, origins } = &archive.bindings;
        StoredArchive {
            bytes: self.writer.chunk(archive.bytes()),
            symbols: self.numbers(symbols),
            records: records.iter().map(|record| self.record_number(record.to_raw())).collect(),
            origins: if keeps_origins { origins.clone() } else { Vec::new() },
        }
    }

    pub fn item(&mut self, SymbolItem { spec, record }: SymbolItem) -> StoredItem {
        StoredItem { component: self.record_number(spec.record.to_raw()), item: self.record_number(record.to_raw()) }
    }

    pub fn initializer(&mut self, initializer: Initializer, is_destructor: bool) -> StoredInitializer {
        let Initializer { function, priority, associated } = initializer;
        let (function, associated) = (self.number(function), associated.map(|symbol| self.number(symbol)));
        StoredInitializer { function, priority, associated, is_destructor }
    }
}

/// A file's records, each interned when it is first needed.
pub struct Records {
    pub container: Container,
    /// Each with how deep its types nest.
    records: Vec<(Extent, OnceLock<(Record, u32)>)>,
}

impl Records {
    pub fn new(container: Container, extents: Vec<Extent>) -> Self {
        Self { container, records: extents.into_iter().map(|extent| (extent, OnceLock::new())).collect() }
    }

    /// Has the numbers of some records, which have been interned already, stand for others.
    pub fn replace(&mut self, find: impl Fn(Record) -> Option<Record>) {
        for (record, _) in self.records.iter_mut().filter_map(|(_, interned)| interned.get_mut()) {
            *record = find(*record).unwrap_or(*record);
        }
    }

    pub fn get(&self, number: u32) -> Result<u32, Damage> {
        // A signature holds types, and so is one level more.
        self.intern(number, MAX_NESTING + 2).map(|(record, _)| record.to_raw())
    }

    fn intern(&self, number: u32, depth_left: u32) -> Result<(Record, u32), Damage> {
        let (extent, interned) = self.records.get(number as usize).ok_or(Damage::Malformed)?;
        if let Some(&(record, depth)) = interned.get() {
            return if depth <= depth_left { Ok((record, depth)) } else { Err(Damage::Malformed) };
        }
        let words: Vec<u32> = self.container.items(*extent)?;
        let (&count, rest) = words.split_first().ok_or(Damage::Malformed)?;
        let (types, data) = rest.split_at_checked(count as usize).ok_or(Damage::Malformed)?;
        let (mut types, mut depth) = (bytemuck::cast_slice::<_, Type>(types).to_vec(), 0);
        for ty in types.iter_mut().filter(|ty| ty.is_aggregate()) {
            let (record, inner) =
                self.intern(ty.record().to_raw(), depth_left.checked_sub(1).ok_or(Damage::Malformed)?)?;
            (*ty, depth) = (ty.with_record(record), depth.max(inner + 1));
        }
        Ok(*interned.get_or_init(|| (records::intern(&types, data), depth)))
    }
}

/// Reads stored forms, given what the file's symbols are in the module.
pub struct Decoder<'a, F> {
    pub records: &'a Records,
    pub find_symbol: F,
}

impl<F: Fn(u32) -> Option<Symbol>> Decoder<'_, F> {
    pub fn symbol(&self, number: u32) -> Result<Symbol, Damage> {
        (self.find_symbol)(number).ok_or(Damage::Malformed)
    }

    pub fn symbols(&self, numbers: &[u32]) -> Result<Vec<Symbol>, Damage> {
        let mut symbols = Vec::with_capacity(numbers.len());
        numbers.iter().try_for_each(|&number| self.symbol(number).map(|symbol| symbols.push(symbol)))?;
        Ok(symbols)
    }

    pub fn symbol_data(&self, stored: StoredSymbol) -> Result<SymbolData, Damage> {
        let mut info = SymbolInfo::new(SymbolKind::from_raw(stored.kind));
        info.linkage = Linkage::from_raw(stored.linkage);
        info.visibility = Visibility::from_raw(stored.visibility);
        info.thread_local = ThreadLocalModel::from_raw(stored.thread_local);
        info.flags = SymbolFlags::from_raw(stored.flags);
        info.signature = Signature::from_raw(self.records.get(stored.signature)?);
        (info.align, info.size, info.address_space) = (stored.align, stored.size, stored.address_space);
        let definition = match stored.definition {
            StoredDefinition::Declared => Definition::Declared,
            StoredDefinition::Body => Definition::Body,
            StoredDefinition::Alias { target, offset } => Definition::Alias { target: self.symbol(target)?, offset },
            StoredDefinition::Data { runs, relocs } => {
                let place = |(symbol, label)| Ok(Target { symbol: self.symbol(symbol)?, label });
                let relocs = relocs.into_iter().map(|StoredReloc { offset, addend, target, minus, width }| {
                    Ok(DataReloc {
                        offset,
                        width,
                        target: place(target)?,
                        minus: minus.map(place).transpose()?,
                        addend,
                    })
                });
                Definition::Data(Data { runs, relocs: relocs.collect::<Result<_, Damage>>()? })
            }
        };
        let StoredSymbol { name, section, comdat, annotations, references, origin, .. } = stored;
        Ok(SymbolData {
            name,
            info,
            definition,
            section,
            comdat,
            annotations,
            references: self.symbols(&references)?,
            origin,
            items: Vec::new(),
        })
    }

    pub fn bindings(&self, stored: StoredArchive) -> Result<Bindings, Damage> {
        let records = stored.records.iter().map(|&number| self.records.get(number).map(Record::from_raw));
        let (symbols, records) = (self.symbols(&stored.symbols)?, records.collect::<Result<_, _>>()?);
        Ok(Bindings { symbols, records, origins: stored.origins })
    }

    /// Nothing in it has been checked but its checksum and its outline.
    pub fn archive(&self, stored: StoredArchive) -> Result<Archive, Damage> {
        let (container, bytes) = (&self.records.container, stored.bytes);
        let bindings = self.bindings(stored)?;
        let (storage, range) = container.aligned(bytes)?;
        Archive::open(storage, range, bytes.checksum, container.version, bindings).map_err(|_| Damage::Malformed)
    }

    pub fn component(&self, number: u32) -> Result<&'static Spec, Damage> {
        Spec::of(Record::from_raw(self.records.get(number)?)).ok_or(Damage::Malformed)
    }

    pub fn item(&self, stored: &StoredItem) -> Result<SymbolItem, Damage> {
        Ok(SymbolItem {
            spec: self.component(stored.component)?,
            record: Record::from_raw(self.records.get(stored.item)?),
        })
    }

    /// With whether it is a destructor.
    pub fn initializer(&self, stored: &StoredInitializer) -> Result<(Initializer, bool), Damage> {
        let (function, associated) =
            (self.symbol(stored.function)?, stored.associated.map(|number| self.symbol(number)));
        Ok((
            Initializer { function, priority: stored.priority, associated: associated.transpose()? },
            stored.is_destructor,
        ))
    }
}
