//! The tables that the dynamic loader reads: symbols, their versions, relocations and the dynamic section.

use std::ops::Range;

use heddle_plugin::code::RelocKind;
use object::write::elf::{Encoder, Rel, Sym, Vernaux, Verneed};
use object::{LittleEndian, elf};

use crate::Error;
use crate::image::{Linker, Output, Value};
use crate::layout::{Layout, SymbolId, SymbolType, Target};

/// The size of a symbol and of a relocation.
const RECORD_SIZE: usize = 24;
const DYNAMIC_ENTRY_SIZE: usize = 16;
/// Not counting the libraries.
const MOST_DYNAMIC_ENTRIES: usize = 24;

/// Where an imported symbol is defined.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    /// The library's path.
    pub library: &'a str,
    pub version: Option<&'a [u8]>,
}

struct DynamicSymbol {
    name: u32,
    hash: u32,
    version: elf::VersionIndex,
    /// It has this symbol's type and binding, and its value too unless it is imported.
    symbol: SymbolId,
    is_imported: bool,
}

struct Needed<'a> {
    path: &'a str,
    name: u32,
    versions: Vec<(&'a [u8], Vernaux)>,
}

pub struct Tables<'a> {
    strings: Vec<u8>,
    /// All but the null symbol.
    symbols: Vec<DynamicSymbol>,
    needed: Vec<Needed<'a>>,
    last_version: elf::VersionIndex,
}

impl<'a> Tables<'a> {
    pub fn new() -> Self {
        Tables { strings: vec![0], symbols: Vec::new(), needed: Vec::new(), last_version: elf::VER_NDX_GLOBAL }
    }

    fn string(&mut self, text: &[u8]) -> u32 {
        let offset = self.strings.len() as u32;
        self.strings.extend(text);
        self.strings.push(0);
        offset
    }

    /// The loader searches libraries in the order of their first mention here.
    pub fn need(&mut self, path: &'a str) -> usize {
        self.needed.iter().position(|needed| needed.path == path).unwrap_or_else(|| {
            let name = self.string(path.as_bytes());
            self.needed.push(Needed { path, name, versions: Vec::new() });
            self.needed.len() - 1
        })
    }

    /// Returns its index. With no version stated, the loader would take a function's oldest and not its current one.
    pub fn import(&mut self, name: &str, symbol: SymbolId, origin: Option<Origin<'a>>) -> u32 {
        let version = match origin {
            Some(Origin { library, version: Some(version) }) => self.version(library, version),
            _ => elf::VER_NDX_GLOBAL,
        };
        self.add_symbol(name, symbol, version, true)
    }

    pub fn export(&mut self, name: &str, symbol: SymbolId) {
        self.add_symbol(name, symbol, elf::VER_NDX_GLOBAL, false);
    }

    fn add_symbol(&mut self, name: &str, symbol: SymbolId, version: elf::VersionIndex, is_imported: bool) -> u32 {
        let (name, hash) = (self.string(name.as_bytes()), elf::hash(name.as_bytes()));
        self.symbols.push(DynamicSymbol { name, hash, version, symbol, is_imported });
        self.symbols.len() as u32
    }

    fn version(&mut self, library: &'a str, version: &'a [u8]) -> elf::VersionIndex {
        let library = self.need(library);
        if let Some((_, known)) = self.needed[library].versions.iter().find(|(name, _)| *name == version) {
            return known.index;
        }
        self.last_version = self.last_version.offset(1);
        let (name, hash, index) = (self.string(version), elf::hash(version), self.last_version);
        self.needed[library].versions.push((version, Vernaux { flags: elf::VersionFlags(0), index, name, hash }));
        index
    }

    /// How many bytes [`Self::write`] needs at most.
    pub fn size_bound(&self, layout: &Layout) -> usize {
        let relocations = layout.sections.iter().filter(|section| section.kind.is_loaded());
        let relocations = relocations.flat_map(|section| &section.relocations);
        // A pointer needs a dynamic relocation, and a GOT entry two.
        let needs_got = |kind| !matches!(kind, RelocKind::Relative32 | RelocKind::Call32);
        let pointers: usize = (relocations.filter(|relocation| needs_got(relocation.kind)))
            .map(|relocation| if matches!(relocation.target, Target::Symbol(_)) { 2 } else { 1 })
            .sum();
        let indirect = layout.symbols.iter().filter(|symbol| !symbol.is_defined() || symbol.kind == SymbolType::Ifunc);
        // A symbol also has a version, and two words in the hash table. Each version and library has two records.
        let records = pointers + 2 * indirect.count() + 2 * (self.symbols.len() + 1);
        let entries = MOST_DYNAMIC_ENTRIES + 2 * self.needed.len() + usize::from(self.last_version.0);
        const PADDING: usize = 64;
        self.strings.len() + records * RECORD_SIZE + entries * DYNAMIC_ENTRY_SIZE + PADDING
    }

    /// The tables, for the given address, and where among them the dynamic section is.
    pub fn write(
        &self,
        linker: &Linker,
        address: usize,
        relocations: &[Rel],
    ) -> Result<(Vec<u8>, Range<usize>), Error> {
        let encoder = Encoder::new(LittleEndian, true, linker.machine.elf_machine);
        let mut entries: Vec<_> = self.needed.iter().map(|needed| (elf::DT_NEEDED, needed.name as usize)).collect();
        let mut bytes = Vec::new();
        let mut begin = |tag, bytes: &mut Vec<u8>| {
            bytes.resize(bytes.len().next_multiple_of(8), 0);
            entries.push((tag, address + bytes.len()));
        };

        begin(elf::DT_STRTAB, &mut bytes);
        bytes.extend(&self.strings);
        begin(elf::DT_SYMTAB, &mut bytes);
        encoder.null_symbol(&mut bytes);
        for symbol in &self.symbols {
            encoder.symbol(&mut bytes, &symbol.encoded(linker));
        }
        begin(elf::DT_HASH, &mut bytes);
        let count = self.symbols.len() as u32 + 1;
        encoder.hash_table(&mut bytes, count, count, |index| {
            let symbol = &self.symbols[index.checked_sub(1)? as usize];
            (!symbol.is_imported).then_some(symbol.hash)
        });
        begin(elf::DT_VERSYM, &mut bytes);
        for version in [elf::VER_NDX_LOCAL].into_iter().chain(self.symbols.iter().map(|symbol| symbol.version)) {
            encoder.gnu_versym(&mut bytes, version.into());
        }
        begin(elf::DT_VERNEED, &mut bytes);
        let versioned: Vec<_> = self.needed.iter().filter(|needed| !needed.versions.is_empty()).collect();
        for (index, Needed { name, versions, .. }) in versioned.iter().enumerate() {
            let record = Verneed { version: elf::VER_NEED_CURRENT, aux_count: versions.len() as u16, file: *name };
            encoder.gnu_verneed(&mut bytes, index + 1 < versioned.len(), &record);
            for (index, (_, version)) in versions.iter().enumerate() {
                encoder.gnu_vernaux(&mut bytes, index + 1 < versions.len(), version);
            }
        }
        begin(elf::DT_RELA, &mut bytes);
        for relocation in relocations {
            encoder.relocation(&mut bytes, true, relocation);
        }

        for (output, start, size) in [
            (Output::PreinitArray, elf::DT_PREINIT_ARRAY, elf::DT_PREINIT_ARRAYSZ),
            (Output::InitArray, elf::DT_INIT_ARRAY, elf::DT_INIT_ARRAYSZ),
            (Output::FiniArray, elf::DT_FINI_ARRAY, elf::DT_FINI_ARRAYSZ),
        ] {
            entries.extend([(start, linker.base + linker.map[output].start), (size, linker.map[output].len())]);
        }
        entries.extend([
            (elf::DT_STRSZ, self.strings.len()),
            (elf::DT_SYMENT, RECORD_SIZE),
            (elf::DT_VERNEEDNUM, versioned.len()),
            (elf::DT_RELASZ, relocations.len() * RECORD_SIZE),
            (elf::DT_RELAENT, RECORD_SIZE),
            (elf::DT_FLAGS, elf::DF_BIND_NOW.0 as usize),
            (elf::DT_FLAGS_1, if linker.base == 0 { elf::DF_1_PIE.0 as usize } else { 0 }),
            // The loader fills this in, for debuggers.
            (elf::DT_DEBUG, 0),
            (elf::DT_NULL, 0),
        ]);
        let start = bytes.len();
        for (tag, value) in entries {
            encoder.dynamic(&mut bytes, tag, value as u64).map_err(Error::new)?;
        }
        let dynamic_section = start..bytes.len();
        Ok((bytes, dynamic_section))
    }
}

impl DynamicSymbol {
    fn encoded(&self, linker: &Linker) -> Sym {
        let symbol = &linker.layout[self.symbol];
        let (mut st_info, _) = symbol.elf_info();
        if symbol.kind == SymbolType::Ifunc {
            // Its value is its PLT entry.
            st_info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC);
        }
        // The loader only asks whether there is a section.
        let (section, st_value) = match linker.value(self.symbol.index()) {
            Value::Known(value) if !self.is_imported => (Some(1), value as u64),
            _ => (None, 0),
        };
        let (st_other, st_shndx) = (elf::SymbolOther(0), elf::SHN_UNDEF);
        Sym { section, st_name: self.name, st_info, st_other, st_shndx, st_value, st_size: symbol.size }
    }
}
