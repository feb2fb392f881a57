//! Fat objects: ordinary ELF objects with two more sections, which a linker leaves out of what it writes.
//!
//! One is a saved module. The other holds [`Notes`], in a container of its own. Both are the user's data, so every later
//! release reads every version that was ever written.

use heddle_ir::archive::Storage;
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian as LE, U32, U64, elf, pod};
use rkyv::{Archive, Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Container, Damage, Kind, Writer};
use crate::options::Options;
use crate::system::part_of;

const IR_SECTION: &str = ".heddle.ir";
const NOTES_SECTION: &str = ".heddle.link";
const NOTES: Kind = Kind { magic: *b"\x89HLINK\r\n", version: 1 };

type Header = elf::FileHeader64<LE>;

/// How an object was compiled, where its IR does not say.
#[derive(Archive, Serialize, Deserialize, Clone, Default)]
pub struct Notes {
    pub level: u32,
    pub disabled: Vec<String>,
    /// The work of plugins that is in the ordinary code and not in the IR, or that waits for the link.
    pub owed: Vec<String>,
    /// The global symbols that inline assembly names.
    pub kept: Vec<String>,
    pub is_position_dependent: bool,
    /// A bit for each of [`layout_switches`].
    layout: u32,
    /// The [digest] of the ordinary code.
    digest: u64,
}

/// The options that lay an object out. The list may grow only at its end.
fn layout_switches(options: &mut Options) -> [&mut bool; 8] {
    let Options { function_sections, data_sections, object, .. } = options;
    [
        function_sections,
        data_sections,
        &mut object.no_unique_section_names,
        &mut object.no_bss,
        &mut object.no_init_array,
        &mut object.no_relaxation,
        &mut object.no_ident,
        &mut object.compress_debug_sections,
    ]
}

impl Notes {
    pub fn new(options: &Options, owed: Vec<String>) -> Self {
        let mut own = options.clone();
        let switches = layout_switches(&mut own).into_iter().enumerate();
        Self {
            layout: switches.map(|(bit, is_on)| u32::from(*is_on) << bit).sum(),
            level: options.level,
            disabled: own.disabled,
            is_position_dependent: options.settings.iter().any(|setting| setting.ends_with(".pic=false")),
            owed,
            ..Self::default()
        }
    }

    /// Turns on each of the layout's options that the object had.
    pub fn lay_out(&self, options: &mut Options) {
        for (bit, is_on) in layout_switches(options).into_iter().enumerate() {
            *is_on |= self.layout >> bit & 1 != 0;
        }
    }
}

/// What a fat object carries.
pub struct Payload {
    pub notes: Notes,
    /// Saved IR. An object has none if its assembly would not mean the same among other files' code.
    pub ir: Option<Storage>,
    /// The names that the ordinary code needs, each with whether it can do without.
    pub imports: Vec<(String, bool)>,
}

/// Why what an object carries cannot be used.
pub enum Unusable {
    Damaged(Damage),
    /// A tool such as `objcopy` or `ld -r` has changed the ordinary code, and not the IR.
    Outdated,
}

struct Object<'a> {
    header: &'a Header,
    sections: SectionTable<'a, Header>,
    bytes: &'a [u8],
}

impl<'a> Object<'a> {
    fn parse(bytes: &'a [u8]) -> Option<Self> {
        let header = Header::parse(bytes).ok().filter(|header| header.e_type(LE) == elf::ET_REL)?;
        Some(Self { header, sections: header.sections(LE, bytes).ok()?, bytes })
    }

    fn globals(&self) -> Option<impl Iterator<Item = (&'a [u8], &'a elf::Sym64<LE>)>> {
        let table = self.sections.symbols(LE, self.bytes, elf::SHT_SYMTAB).ok()?;
        let globals = table.iter().filter(|symbol| !symbol.is_local());
        Some(globals.map(move |symbol| (table.symbol_name(LE, symbol).unwrap_or_default(), symbol)))
    }

    /// A hash of the global symbols and of the loaded sections, in any order. Stripping leaves it as it is.
    fn digest(&self) -> Option<u64> {
        let defined = self.globals()?.map(|(name, symbol)| {
            let facts = [symbol.st_bind().0, symbol.st_visibility().0, symbol.is_undefined(LE).into()];
            xxh3_64_with_seed(name, xxh3_64(&facts))
        });
        let loaded = self.sections.iter().filter(|it| it.sh_flags(LE).0 & elf::SHF_ALLOC.0 != 0 && it.sh_size(LE) != 0);
        let loaded = loaded.map(|section| {
            let contents = xxh3_64_with_seed(section.data(LE, self.bytes).unwrap_or_default(), section.sh_size(LE));
            xxh3_64_with_seed(self.sections.section_name(LE, section).unwrap_or_default(), contents)
        });
        Some(defined.chain(loaded).fold(0, u64::wrapping_add))
    }

    fn section(&self, whole: &Storage, name: &str) -> Option<Storage> {
        let (start, size) = self.sections.section_by_name(LE, name.as_bytes())?.1.file_range(LE)?;
        part_of(whole, start as usize..start.checked_add(size)? as usize)
    }
}

/// `None` if the bytes are not those of a fat object.
pub fn open(bytes: &Storage) -> Option<Result<Payload, Unusable>> {
    let object = Object::parse(bytes)?;
    let notes = Container::open(object.section(bytes, NOTES_SECTION)?, NOTES).and_then(|it| it.get::<Notes>(it.head));
    Some(match notes {
        // A linker that joins objects joins these sections too.
        Err(Damage::Truncated) => Err(Unusable::Outdated),
        Err(damage) => Err(Unusable::Damaged(damage)),
        Ok(notes) if object.digest() != Some(notes.digest) => Err(Unusable::Outdated),
        Ok(notes) => {
            let imports = object.globals()?.filter(|(_, symbol)| symbol.is_undefined(LE));
            let imports = imports.map(|(name, symbol)| (String::from_utf8_lossy(name).into_owned(), symbol.is_weak()));
            Ok(Payload { notes, ir: object.section(bytes, IR_SECTION), imports: imports.collect() })
        }
    })
}

/// Adds the sections to an object. They and a new table of sections go at its end, so nothing else moves.
pub fn attach(mut file: Vec<u8>, notes: Notes, ir: Option<&[u8]>) -> Result<Vec<u8>, &'static str> {
    const UNREADABLE: &str = "the object cannot be read back";
    let object = Object::parse(&file).ok_or(UNREADABLE)?;
    let mut writer = Writer::default();
    let head = writer.put(&Notes { digest: object.digest().ok_or(UNREADABLE)?, ..notes });
    let notes = writer.finish(NOTES, head);

    let (mut header, mut table) = (*object.header, object.sections.iter().as_slice().to_vec());
    let names_index = header.shstrndx(LE, &*file).map_err(|_| UNREADABLE)? as usize;
    let mut names = table[names_index].data(LE, &*file).map_err(|_| UNREADABLE)?.to_vec();
    let old_table = header.e_shoff(LE) as usize;
    if old_table + size_of_val(&table[..]) == file.len() {
        file.truncate(old_table);
    }
    let mut append = |bytes: &[u8]| {
        let offset = file.len().next_multiple_of(heddle_ir::Archive::ALIGN);
        file.resize(offset, 0);
        file.extend_from_slice(bytes);
        [offset, bytes.len()].map(|number| U64::new(LE, number as u64))
    };
    for (name, bytes) in [(NOTES_SECTION, &*notes)].into_iter().chain(ir.map(|ir| (IR_SECTION, ir))) {
        let [sh_offset, sh_size] = append(bytes);
        let (zero, wide_zero) = (U32::new(LE, 0), U64::new(LE, 0));
        table.push(elf::SectionHeader64 {
            sh_name: U32::new(LE, names.len() as u32),
            sh_type: U32::new(LE, elf::SHT_PROGBITS),
            sh_flags: U64::new(LE, elf::SHF_EXCLUDE),
            sh_addr: wide_zero,
            sh_offset,
            sh_size,
            sh_link: zero,
            sh_info: zero,
            sh_addralign: U64::new(LE, heddle_ir::Archive::ALIGN as u64),
            sh_entsize: wide_zero,
        });
        names.extend(name.bytes().chain([0]));
    }
    let names_header = &mut table[names_index];
    [names_header.sh_offset, names_header.sh_size] = append(&names);
    // A count that is too large for the file's header stands in that of the first section.
    let count = table.len();
    let is_large = count >= elf::SHN_LORESERVE.into();
    header.e_shnum.set(LE, if is_large { 0 } else { count as u16 });
    table[0].sh_size.set(LE, if is_large { count as u64 } else { 0 });
    [header.e_shoff, _] = append(pod::bytes_of_slice(&table));
    file[..size_of::<Header>()].copy_from_slice(pod::bytes_of(&header));
    Ok(file)
}
