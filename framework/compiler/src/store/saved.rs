//! Saved modules: `.hdl` files. Every later release must open every version that was ever written.

use bytemuck::Zeroable;
use heddle_ir::archive::{Renumber, Storage};
use heddle_ir::{
    Archive, Body, Comdat, ComdatKind, Diagnostic, Module, ModuleFlag, NamedMetadata, SymbolData, Verifier, records,
    shapes,
};
use heddle_plugin::abi::Record;
use heddle_plugin::{Linkage, Opcode, Scope, Signature, Stage, Symbol, SymbolFlags};
use rkyv::{Deserialize, Serialize};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::debug::StoredDebugInfo;
use super::{
    Container, Damage, Decoder, Encoder, Extent, Kind, Records, StoredArchive, StoredInitializer, StoredItem,
    StoredSymbol,
};
use crate::source::{BodySource, Fingerprint, History, Origin};
use crate::unit::Unit;

/// The first byte is not text, and the last two show a conversion of line ends.
const SAVED: Kind = Kind { magic: *b"\x89HEDDL\r\n", version: 2 };

#[derive(rkyv::Archive, Serialize, Deserialize)]
struct Head {
    base: BaseHead,
    /// The module flags that hold text: behaviour, key and value.
    text_flags: Vec<(u32, String, String)>,
    metadata: Vec<(String, Vec<Vec<String>>)>,
    /// The records that describe the lasting components that it holds.
    components: Vec<u32>,
    /// Those of symbols, each with its symbol.
    symbol_items: Vec<(u32, StoredItem)>,
}

/// All the head of version 1.
#[derive(rkyv::Archive, Serialize, Deserialize)]
struct BaseHead {
    stages: u32,
    passes: Vec<String>,
    source_file: String,
    triple: String,
    data_layout: String,
    assembly: String,
    flags: Vec<(u32, String, u64)>,
    /// Each with whether the linker keeps duplicates.
    comdats: Vec<(String, bool)>,
    initializers: Vec<StoredInitializer>,
    debug: Extent,
    /// The rest are chunks of plain [`Extent`]s and words.
    records: Extent,
    symbols: Extent,
    /// The low half of each symbol name's hash, to find one without reading the others.
    name_hashes: Extent,
}

#[derive(rkyv::Archive, Serialize, Deserialize)]
struct Item {
    symbol: StoredSymbol,
    /// A [`StoredArchive`].
    body: Option<Extent>,
}

/// Whether these bytes are meant to be a saved module: they begin like one, but for a damaged byte or an early end.
pub fn is_saved(bytes: &[u8]) -> bool {
    let differences = bytes.iter().zip(SAVED.magic).filter(|&(&byte, magic)| byte != magic).count();
    if bytes.len() < SAVED.magic.len() { !bytes.is_empty() && differences == 0 } else { differences <= 1 }
}

fn name_hash(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}

/// Saves these symbols. A function that is not archived becomes a declaration.
///
/// A function that has come from the cache has no origins, so the file keeps none if the cache may have been used.
pub fn save(
    unit: &Unit<'_>,
    symbols: &[Symbol],
    history: &History,
    keeps_origins: bool,
) -> Result<Vec<u8>, Diagnostic> {
    let (module, mut encoder) = (&unit.module, Encoder::default());
    encoder.numbers(symbols);
    let initializers = module.constructors.iter().map(|&first| (first, false));
    let initializers = initializers.chain(module.destructors.iter().map(|&last| (last, true)));
    let initializers =
        initializers.map(|(initializer, is_destructor)| encoder.initializer(initializer, is_destructor)).collect();
    let (mut items, mut name_hashes, mut symbol_items) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(&symbol) = encoder.symbols.get(items.len()) {
        let item = match (&module[symbol], unit.artifacts[symbol.index()].archive()) {
            (data, Some(archive)) if is_lowered(archive, data) => {
                return Err(Diagnostic::new(format!(
                    "`{}` has been lowered for a target, and cannot be saved",
                    data.name
                )));
            }
            (data, Some(archive)) => {
                let body = encoder.archive(archive, keeps_origins);
                Item { symbol: encoder.symbol_data(data), body: Some(encoder.writer.put(&body)) }
            }
            (data, _) if data.has_body() => Item { symbol: encoder.symbol_data(&declaration_of(data)), body: None },
            (data, _) => Item { symbol: encoder.symbol_data(data), body: None },
        };
        symbol_items.extend(module[symbol].items.iter().map(|&item| (items.len() as u32, encoder.item(item))));
        name_hashes.push(name_hash(&item.symbol.name));
        items.push(encoder.writer.put(&item));
    }
    let components = history.lasting.iter().filter_map(|component| encoder.known_record(component.record)).collect();
    let debug = StoredDebugInfo::new(&module.debug, &mut encoder);
    let Encoder { mut writer, records, .. } = encoder;
    let (numbers, texts): (Vec<_>, Vec<_>) = module.flags.iter().cloned().partition(|flag| flag.is_number);
    let base = BaseHead {
        stages: history.stages,
        passes: history.passes.clone(),
        source_file: module.source_file.clone(),
        triple: module.triple.clone(),
        data_layout: module.data_layout.clone(),
        assembly: module.assembly.clone(),
        flags: numbers
            .into_iter()
            .filter_map(|flag| Some((flag.behaviour, flag.key, flag.value.parse().ok()?)))
            .collect(),
        comdats: module
            .comdats
            .iter()
            .map(|comdat| (comdat.name.clone(), comdat.kind == ComdatKind::NoDeduplicate))
            .collect(),
        initializers,
        debug: writer.put(&debug),
        records: writer.chunk(bytemuck::cast_slice(&records)),
        symbols: writer.chunk(bytemuck::cast_slice(&items)),
        name_hashes: writer.chunk(bytemuck::cast_slice(&name_hashes)),
    };
    let text_flags = texts.into_iter().map(|flag| (flag.behaviour, flag.key, flag.value)).collect();
    let metadata = module.metadata.iter().map(|list| (list.name.clone(), list.rows.clone())).collect();
    let head = writer.put(&Head { base, text_flags, metadata, components, symbol_items });
    Ok(writer.finish(SAVED, head))
}

/// Whether a function is in a target's own terms, which another release would misread.
fn is_lowered(archive: &Archive, function: &SymbolData) -> bool {
    let types = |signature: Signature| (signature.result().ty, signature.param_types());
    types(archive.signature()) != types(function.info.signature)
        || archive.nodes().iter().any(|node| matches!(node.inst.opcode, Opcode::Machine | Opcode::MachineAccess))
}

fn declaration_of(function: &SymbolData) -> SymbolData {
    let mut info = function.info;
    (info.linkage, info.flags) = (Linkage::External, info.flags.without(SymbolFlags::DEFINED));
    SymbolData::new(&*function.name, info)
}

/// A saved module whose symbols have been read.
pub struct Saved {
    pub module: Module,
    pub bodies: SavedBodies,
    pub history: History,
}

impl From<Saved> for Unit<'static> {
    fn from(saved: Saved) -> Self {
        Self::new(saved.module, saved.bodies, saved.history)
    }
}

/// The bodies of a saved module, each read in place when it is asked for. They go by the symbols of that module, even
/// once it has become part of another.
pub struct SavedBodies {
    records: Records,
    /// By the file's number.
    symbols: Vec<Symbol>,
    /// By symbol, each with the item before its own. A function's chunks lie between the two.
    bodies: Vec<Option<(Extent, Extent)>>,
}

impl SavedBodies {
    /// Has the bodies name the symbols of another module.
    pub fn bind(&mut self, find: impl Fn(Symbol) -> Symbol) {
        self.symbols.iter_mut().filter(|symbol| **symbol != Symbol::NONE).for_each(|symbol| *symbol = find(*symbol));
    }

    /// Has the bodies name other scopes in the place of some that the debug information lists.
    pub fn rescope(&mut self, twins: &FxHashMap<Scope, Scope>) {
        self.records.replace(|record| Some(Record::from_raw(twins.get(&Scope::from_raw(record.to_raw()))?.to_raw())));
    }

    fn stored(&self, own: Symbol) -> Result<StoredArchive, Damage> {
        let (extent, previous) = self.bodies[own.index()].ok_or(Damage::Malformed)?;
        let stored: StoredArchive = self.records.container.get(extent)?;
        if stored.bytes.follows(previous) && extent.follows(stored.bytes) { Ok(stored) } else { Err(Damage::Malformed) }
    }

    fn decoder(&self) -> Decoder<'_, impl Fn(u32) -> Option<Symbol>> {
        Decoder { records: &self.records, find_symbol: |number| self.symbols.get(number as usize)?.some() }
    }

    /// Makes the body of `own` that of a function of `module`.
    pub fn read_as(
        &self,
        own: Symbol,
        module: &Module,
        function: Symbol,
        body: &mut Body,
        verifier: &mut Verifier,
    ) -> Result<(), Diagnostic> {
        let (archive, data) = (self.decoder().archive(self.stored(own)?)?, &module[function]);
        let load = || {
            let is_sound = archive.is_loadable() && !is_lowered(&archive, data);
            is_sound.then(|| body.load(function, &archive)).ok_or(Damage::Malformed)
        };
        archive.read(load).ok_or(Damage::Checksum)??;
        Verifier::verify_ids(body, module)
            .and_then(|()| verifier.verify(body, module))
            .map_err(|fault| Diagnostic::new(format!("the saved IR is damaged: in @{}, {fault}", data.name)))
    }

    /// The archive's checksum stands for its bytes, so a function that the cache has is never touched.
    pub fn fingerprint_of(&self, own: Symbol, module: &Module) -> Option<Fingerprint<'static>> {
        let stored = self.stored(own).ok()?;
        let (mut hasher, checksum) = (Xxh3Default::new(), stored.bytes.checksum);
        let bindings = self.decoder().bindings(stored).ok()?;
        hasher.update(&checksum.to_le_bytes());
        for &record in &bindings.records {
            hasher.update(&records::digest(module.debug.unplaced(record)).to_le_bytes());
        }
        Some(Fingerprint { hash: hasher.digest128(), symbols: bindings.symbols.into() })
    }

    /// About how many values a body has.
    pub fn size_of(&self, own: Symbol) -> usize {
        const BYTES_PER_VALUE: u64 = 40;
        self.bodies[own.index()].map_or(0, |(extent, previous)| extent.distance_from(previous) / BYTES_PER_VALUE)
            as usize
    }

    /// The templates of a function's inline assembly.
    pub fn inline_assembly(&self, own: Symbol) -> Result<Vec<&'static str>, Damage> {
        let archive = self.decoder().archive(self.stored(own)?)?;
        let list = || {
            let texts = archive.nodes().iter().filter(|node| node.inst.opcode == Opcode::InlineAsm);
            archive
                .is_loadable()
                .then(|| texts.map(|node| (&archive.bindings).inst(node.inst).inline_asm().template).collect())
        };
        archive.read(list).ok_or(Damage::Checksum)?.ok_or(Damage::Malformed)
    }
}

impl BodySource for SavedBodies {
    fn read(
        &self,
        module: &Module,
        function: Symbol,
        body: &mut Body,
        verifier: &mut Verifier,
    ) -> Result<(), Diagnostic> {
        self.read_as(function, module, function, body, verifier)
    }

    fn fingerprint<'a>(&'a self, module: &'a Module, function: Symbol) -> Option<Fingerprint<'a>> {
        self.fingerprint_of(function, module)
    }

    fn size(&self, _: &Module, function: Symbol) -> usize {
        self.size_of(function)
    }
}

impl From<Damage> for Diagnostic {
    fn from(damage: Damage) -> Self {
        Self::new(format!("the saved IR {damage}"))
    }
}

/// With `only`, the module holds just that function, and what it takes to declare all that the function names.
pub fn open(storage: Storage, only: Option<&str>) -> Result<Saved, Damage> {
    let mut module = Module::new();
    let container = Container::open(storage, SAVED)?;
    let Head { base: head, text_flags, metadata, components, symbol_items } = match container.version {
        1 => {
            let (text_flags, metadata, components, symbol_items) = Default::default();
            Head { base: container.get(container.head)?, text_flags, metadata, components, symbol_items }
        }
        _ => container.get(container.head)?,
    };
    let (extents, name_hashes) = (container.items::<Extent>(head.symbols)?, container.items::<u32>(head.name_hashes)?);
    let records = container.items::<Extent>(head.records)?;
    let are_apart = |extents: &[Extent]| extents.is_sorted_by(|&first, &second| second.follows(first));
    if !are_apart(&extents) || !are_apart(&records) || head.stages > Stage::Codegen.to_raw() {
        return Err(Damage::Malformed);
    }
    let item = |number: u32| {
        let extent = *extents.get(number as usize).ok_or(Damage::Malformed)?;
        let item: Item = container.get(extent)?;
        if item.body.is_none_or(|body| extent.follows(body)) { Ok(item) } else { Err(Damage::Malformed) }
    };
    let item_before = |number: u32| number.checked_sub(1).map_or(Extent::zeroed(), |before| extents[before as usize]);
    let items = match only {
        None => (0..extents.len() as u32).map(|number| Ok((number, item(number)?))).collect::<Result<_, _>>()?,
        Some(name) => select(name, &name_hashes, item)?,
    };

    let mut symbols = vec![Symbol::NONE; extents.len()];
    items.iter().enumerate().for_each(|(index, (number, _))| symbols[*number as usize] = Symbol::new(index));
    let saved = SavedBodies {
        records: Records::new(container.clone(), records),
        bodies: items.iter().map(|(number, item)| Some((item.body?, item_before(*number)))).collect(),
        symbols,
    };
    let decoder = saved.decoder();
    for (_, item) in items {
        let mut data = decoder.symbol_data(item.symbol)?;
        // Version 1 did not tell `llvm.used` from `llvm.compiler.used`.
        if container.version == 1 && data.info.flags.contains(SymbolFlags::USED) {
            data.info.flags |= SymbolFlags::RETAIN;
        }
        let is_sound =
            shapes::is_symbol(&data) && data.comdat.is_none_or(|comdat| (comdat as usize) < head.comdats.len());
        if !is_sound || module.find(data.name.as_bytes()).is_some() {
            return Err(Damage::Malformed);
        }
        module.add(data);
    }
    for (number, item) in &symbol_items {
        if let Ok(symbol) = decoder.symbol(*number) {
            decoder.item(item)?.set_in(&mut module[symbol].items);
        }
    }
    let lasting = components.into_iter().map(|number| decoder.component(number)).collect::<Result<_, _>>()?;
    for initializer in head.initializers.iter().filter(|_| only.is_none()) {
        let (initializer, is_destructor) = decoder.initializer(initializer)?;
        (if is_destructor { &mut module.destructors } else { &mut module.constructors }).push(initializer);
    }
    module.debug = container.get::<StoredDebugInfo>(head.debug)?.decode(&decoder)?;
    let kind = |keeps_duplicates| if keeps_duplicates { ComdatKind::NoDeduplicate } else { ComdatKind::Any };
    module.comdats = head.comdats.into_iter().map(|(name, keeps)| Comdat { name, kind: kind(keeps) }).collect();
    (module.source_file, module.triple, module.data_layout) = (head.source_file, head.triple, head.data_layout);
    module.assembly = head.assembly;
    let numbers = head.flags.into_iter().map(|(behaviour, key, value)| ModuleFlag::number(behaviour, key, value));
    let texts =
        text_flags.into_iter().map(|(behaviour, key, value)| ModuleFlag { behaviour, key, value, is_number: false });
    module.flags = numbers.chain(texts).collect();
    module.metadata = metadata.into_iter().map(|(name, rows)| NamedMetadata { name, rows }).collect();
    drop(decoder);
    let history = History { stages: head.stages, passes: head.passes, lasting, origin: Origin::File };
    Ok(Saved { module, bodies: saved, history })
}

/// The items that one function needs, in order.
fn select(
    name: &str,
    name_hashes: &[u32],
    item: impl Fn(u32) -> Result<Item, Damage>,
) -> Result<Vec<(u32, Item)>, Damage> {
    let names = [name, name.strip_prefix('@').unwrap_or(name)];
    let hashes = names.map(name_hash);
    let mut pending: Vec<u32> =
        (0..).zip(name_hashes).filter(|(_, hash)| hashes.contains(hash)).map(|(number, _)| number).collect();
    let mut selected = std::collections::BTreeMap::new();
    while let Some(number) = pending.pop() {
        if let std::collections::btree_map::Entry::Vacant(vacancy) = selected.entry(number) {
            let Item { symbol, .. } = vacancy.insert(item(number)?);
            if !names.contains(&&*symbol.name) {
                symbol.references().clear();
            }
            pending.extend(symbol.data_mentions());
            pending.extend(&*symbol.references());
        }
    }
    Ok(selected.into_iter().collect())
}
