//! Writes a [`Layout`] as a relocatable ELF file.
//!
//! Sections are numbered in this order: the null section, comdat groups (which must precede their members), the
//! layout's sections, their relocations, and the symbol and string tables. One string table serves both symbols and
//! section names.

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use object::{LittleEndian, elf};

use heddle_plugin::Visibility;

use crate::Error;
use crate::layout::{
    Binding, Definition, Layout, Name, NameId, NameKind, Relocation, Section, SectionId, SectionKind, Target,
};

/// Linkers take any file offset, so a page-aligned section need not waste a page of the file.
const LARGEST_FILE_ALIGNMENT: u64 = 64;

/// `addresses` is empty for an object file. For a debugger's view of JIT memory it says where each section lies, and
/// the contents that the debugger can read there are left out.
pub fn write(layout: &Layout, addresses: &[u64]) -> Result<Vec<u8>, Error> {
    let encoder = Encoder::new(LittleEndian, true, elf::EM_X86_64);
    let mut file = File { layout, encoder, bytes: Vec::new(), headers: Vec::new(), strings: vec![0] };
    let groups = groups(layout);
    let first_section = 1 + groups.len() as u32;

    let is_written = |section: &Section| match section.kind {
        SectionKind::Unwind | SectionKind::Debug | SectionKind::DebugStrings => true,
        kind => kind.has_contents() && addresses.is_empty(),
    };
    let contents = layout.sections.iter().filter(|section| is_written(section));
    let estimate = contents.map(|section| section.size + 32 * section.relocations.len() as u64).sum::<u64>();
    (file.bytes.try_reserve(estimate as usize + 64 * layout.names.len()))
        .map_err(|_| Error::new(format!("there is no memory for an object of {estimate} bytes")))?;
    file.bytes.resize(encoder.file_header_size() as usize, 0);
    file.headers.resize(groups.len(), SectionHeader::default());

    let relocations: Vec<Vec<Relocation>> = (layout.sections.iter().enumerate())
        .map(|(index, section)| {
            file.section_header(section, addresses.get(index).copied().unwrap_or(0), is_written(section));
            if is_written(section) { file.contents(SectionId(index as u32)) } else { Vec::new() }
        })
        .collect();
    let symbols = Symbols::number(layout, &relocations, &groups);
    let relocation_sections = relocations.iter().filter(|relocations| !relocations.is_empty()).count();
    let symbol_table = first_section + (layout.sections.len() + relocation_sections) as u32;

    let mut headers_of: Vec<Vec<u32>> = (first_section..).take(layout.sections.len()).map(|own| vec![own]).collect();
    for (index, relocations) in relocations.iter().enumerate().filter(|(_, relocations)| !relocations.is_empty()) {
        let header = file.relocations(
            &layout.sections[index],
            first_section + index as u32,
            relocations,
            &symbols,
            symbol_table,
        );
        headers_of[index].push(header);
    }
    for (index, (signature, members)) in groups.iter().enumerate() {
        let members = members.iter().flat_map(|member| &headers_of[member.index()]);
        file.headers[index] = file.group(symbols.of_name[signature.index()], members, symbol_table);
    }
    file.symbol_table(&symbols, first_section, symbol_table);
    file.finish()
}

/// Each comdat group's signature and members, in order of first member.
fn groups(layout: &Layout) -> Vec<(NameId, Vec<SectionId>)> {
    let mut groups: Vec<(NameId, Vec<SectionId>)> = Vec::new();
    let mut group_of = vec![None; layout.names.len()];
    for (index, section) in (0..).zip(&layout.sections) {
        let Some(signature) = section.group else { continue };
        let group = *group_of[signature.index()].get_or_insert_with(|| {
            groups.push((signature, Vec::new()));
            groups.len() - 1
        });
        groups[group].1.push(SectionId(index));
    }
    groups
}

/// The symbol table's order. ELF wants every local symbol before the first global one.
struct Symbols {
    order: Vec<Target>,
    of_section: Vec<u32>,
    of_name: Vec<u32>,
    first_global: u32,
}

impl Symbols {
    /// The null symbol and the file's name come first.
    const FIRST: u32 = 2;

    fn number(layout: &Layout, relocations: &[Vec<Relocation>], groups: &[(NameId, Vec<SectionId>)]) -> Self {
        let mut section_needed = vec![false; layout.sections.len()];
        let mut name_needed: Vec<bool> = layout.names.iter().map(|name| name.binding != Binding::Private).collect();
        let signatures = groups.iter().map(|&(signature, _)| Target::Name(signature));
        for target in relocations.iter().flatten().map(|relocation| relocation.target).chain(signatures) {
            match target {
                Target::Name(name) => name_needed[name.index()] = true,
                Target::Section(section) => section_needed[section.index()] = true,
            }
        }
        let sections = (0..).zip(section_needed).filter(|&(_, needed)| needed);
        let mut order: Vec<Target> = sections.map(|(index, _)| Target::Section(SectionId(index))).collect();
        let names = (0..).zip(name_needed).filter(|&(_, needed)| needed).map(|(index, _)| NameId(index));
        let (locals, globals): (Vec<NameId>, Vec<NameId>) = names.partition(|&name| layout[name].binding.is_local());
        let first_global = Self::FIRST + (order.len() + locals.len()) as u32;
        order.extend(locals.into_iter().chain(globals).map(Target::Name));

        let (mut of_section, mut of_name) = (vec![0; layout.sections.len()], vec![0; layout.names.len()]);
        for (number, target) in (Self::FIRST..).zip(&order) {
            match target {
                Target::Name(name) => of_name[name.index()] = number,
                Target::Section(section) => of_section[section.index()] = number,
            }
        }
        Symbols { order, of_section, of_name, first_global }
    }
}

struct File<'a> {
    layout: &'a Layout<'a>,
    encoder: Encoder<LittleEndian>,
    bytes: Vec<u8>,
    /// All but the null section's.
    headers: Vec<SectionHeader>,
    strings: Vec<u8>,
}

impl File<'_> {
    fn string(&mut self, parts: &[&str]) -> u32 {
        let offset = self.strings.len() as u32;
        parts.iter().for_each(|part| self.strings.extend_from_slice(part.as_bytes()));
        self.strings.push(0);
        offset
    }

    fn align(&mut self, align: u64) -> u64 {
        self.bytes.resize(self.bytes.len().next_multiple_of(align as usize), 0);
        self.bytes.len() as u64
    }

    /// Adds the header of what has been written since `start`, and returns its number.
    fn header(&mut self, name: &[&str], start: u64, header: SectionHeader) -> u32 {
        let sh_name = self.string(name);
        self.headers.push(SectionHeader {
            sh_name,
            sh_offset: start,
            sh_size: self.bytes.len() as u64 - start,
            ..header
        });
        self.headers.len() as u32
    }

    fn section_header(&mut self, section: &Section, address: u64, is_written: bool) {
        let start = self.align(section.align.min(LARGEST_FILE_ALIGNMENT));
        let (sh_type, sh_flags, sh_entsize) = section_type(section);
        let sh_name = self.string(&[&section.name]);
        self.headers.push(SectionHeader {
            sh_name,
            sh_type: if is_written { sh_type } else { elf::SHT_NOBITS },
            sh_flags,
            sh_addr: address,
            sh_offset: start,
            sh_size: section.size,
            sh_addralign: section.align,
            sh_entsize,
            ..SectionHeader::default()
        });
    }

    /// Writes the section whose header was just added, and returns the relocations that are left for the linker.
    fn contents(&mut self, id: SectionId) -> Vec<Relocation> {
        let (section, start) = (&self.layout[id], self.bytes.len());
        self.bytes.resize(start + section.size as usize, 0);
        let contents = &mut self.bytes[start..];
        section.copy_to(contents);

        let mut left = Vec::new();
        for relocation in section.relocations.iter().map(|relocation| without_local_name(self.layout, *relocation)) {
            let distance = i32::try_from(relocation.addend - relocation.offset as i64);
            match (relocation.kind, distance) {
                (elf::R_X86_64_PC32, Ok(distance)) if relocation.target == Target::Section(id) => {
                    contents[relocation.offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
                }
                _ => left.push(relocation),
            }
        }
        left
    }

    fn relocations(
        &mut self,
        section: &Section,
        section_number: u32,
        relocations: &[Relocation],
        symbols: &Symbols,
        symbol_table: u32,
    ) -> u32 {
        let start = self.align(8);
        for &Relocation { offset, kind, target, addend } in relocations {
            let r_sym = match target {
                Target::Name(name) => symbols.of_name[name.index()],
                Target::Section(section) => symbols.of_section[section.index()],
            };
            let entry = Rel { r_offset: offset, r_sym, r_type: kind, r_addend: addend };
            self.encoder.relocation(&mut self.bytes, true, &entry);
        }
        let mut header = SectionHeader {
            sh_link: symbol_table,
            sh_info: section_number,
            ..self.encoder.relocation_section_header(true)
        };
        if section.group.is_some() {
            header.sh_flags |= elf::SHF_GROUP;
        }
        self.header(&[".rela", &section.name], start, header)
    }

    fn group<'m>(
        &mut self,
        signature: u32,
        members: impl Iterator<Item = &'m u32>,
        symbol_table: u32,
    ) -> SectionHeader {
        let sh_offset = self.align(4);
        self.bytes.extend(elf::GRP_COMDAT.0.to_le_bytes());
        self.bytes.extend(members.flat_map(|member| member.to_le_bytes()));
        SectionHeader {
            sh_name: self.string(&[".group"]),
            sh_offset,
            sh_size: self.bytes.len() as u64 - sh_offset,
            sh_link: symbol_table,
            sh_info: signature,
            ..self.encoder.comdat_section_header()
        }
    }

    /// The string table follows as the last section.
    fn symbol_table(&mut self, symbols: &Symbols, first_section: u32, own_number: u32) {
        let start = self.align(8);
        self.encoder.null_symbol(&mut self.bytes);
        let source =
            Sym { st_name: self.string(&[self.layout.source]), st_shndx: elf::SHN_ABS, ..local(elf::STT_FILE) };
        self.encoder.symbol(&mut self.bytes, &source);
        // A section number that does not fit its symbol's 16 bits goes in a table of its own.
        let mut wide_numbers = vec![0; Symbols::FIRST as usize];
        for &target in &symbols.order {
            let symbol = match target {
                Target::Section(section) => Sym { section: Some(first_section + section.0), ..local(elf::STT_SECTION) },
                Target::Name(name) => self.symbol(&self.layout[name], first_section),
            };
            wide_numbers.push(self.encoder.symbol(&mut self.bytes, &symbol).unwrap_or(0));
        }
        let has_wide_numbers = wide_numbers.iter().any(|&number| number != 0);
        let strings = own_number + 1 + u32::from(has_wide_numbers);
        self.header(&[".symtab"], start, self.encoder.symtab_section_header(strings, symbols.first_global));
        if has_wide_numbers {
            let start = self.align(4);
            self.bytes.extend(wide_numbers.into_iter().flat_map(u32::to_le_bytes));
            self.header(&[".symtab_shndx"], start, self.encoder.symtab_shndx_section_header(own_number));
        }
    }

    fn symbol(&mut self, name: &Name, first_section: u32) -> Sym {
        let binding = match name.binding {
            Binding::Private | Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match name.kind {
            NameKind::ThreadLocal => elf::STT_TLS,
            _ if name.definition == Definition::Elsewhere => elf::STT_NOTYPE,
            NameKind::Label => elf::STT_NOTYPE,
            NameKind::Function => elf::STT_FUNC,
            NameKind::Data => elf::STT_OBJECT,
            NameKind::Indirect => elf::STT_GNU_IFUNC,
        };
        let visibility = match name.visibility {
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        };
        let (section, st_shndx, st_value) = match name.definition {
            Definition::Elsewhere => (None, elf::SHN_UNDEF, 0),
            Definition::Common { align } => (None, elf::SHN_COMMON, align),
            Definition::At(place) => (Some(first_section + place.section.0), elf::SHN_UNDEF, place.offset),
        };
        Sym {
            section,
            st_name: self.string(&[if name.binding == Binding::Private { ".L" } else { "" }, name.text]),
            st_info: elf::SymbolInfo::new(binding, kind),
            st_other: elf::SymbolOther(0).with_visibility(visibility),
            st_shndx,
            st_value,
            st_size: name.size,
        }
    }

    fn finish(mut self) -> Result<Vec<u8>, Error> {
        let sh_name = self.string(&[".strtab"]);
        let (sh_offset, sh_size) = (self.bytes.len() as u64, self.strings.len() as u64);
        self.headers.push(SectionHeader { sh_name, sh_offset, sh_size, ..self.encoder.strtab_section_header() });
        self.bytes.append(&mut self.strings);

        let last = self.headers.len() as u32;
        let tables = FileHeaderLayout {
            e_shoff: self.align(8),
            section_num: last + 1,
            shstrtab_index: last,
            ..Default::default()
        };
        self.encoder.null_section_header(&mut self.bytes, &tables);
        self.headers.iter().for_each(|header| self.encoder.section_header(&mut self.bytes, header));

        let uses_extensions = self.layout.sections.iter().any(|section| section.retained)
            || self.layout.names.iter().any(|name| name.kind == NameKind::Indirect);
        let os_abi = if uses_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
        let header = FileHeader { os_abi, e_type: elf::ET_REL, e_machine: elf::EM_X86_64, ..FileHeader::default() };
        let mut start = Vec::new();
        self.encoder.file_header(&mut start, &header, &tables).map_err(Error::new)?;
        self.bytes[..start.len()].copy_from_slice(&start);
        Ok(self.bytes)
    }
}

fn local(kind: elf::SymbolType) -> Sym {
    let (st_info, st_other) = (elf::SymbolInfo::new(elf::STB_LOCAL, kind), elf::SymbolOther(0));
    Sym { section: None, st_name: 0, st_info, st_other, st_shndx: elf::SHN_UNDEF, st_value: 0, st_size: 0 }
}

/// Restates a plain reference to a local name as one to its section, where the linker would come to the same address.
fn without_local_name(layout: &Layout, relocation: Relocation) -> Relocation {
    let Target::Name(name) = relocation.target else { return relocation };
    let Name { binding, kind: NameKind::Function | NameKind::Data, definition: Definition::At(place), .. } =
        layout[name]
    else {
        return relocation;
    };
    // Merging moves each string on its own, so the linker must be told which string is meant.
    if !binding.is_local() || layout[place.section].kind == SectionKind::Strings {
        return relocation;
    }
    let kind = match relocation.kind {
        elf::R_X86_64_PLT32 => elf::R_X86_64_PC32,
        elf::R_X86_64_PC32 | elf::R_X86_64_64 => relocation.kind,
        _ => return relocation,
    };
    Relocation::to_place(relocation.offset, kind, place, relocation.addend)
}

/// A section's type, flags and entry size.
fn section_type(section: &Section) -> (elf::SectionType, elf::SectionFlags, u64) {
    let (writable, strings) = (elf::SHF_ALLOC | elf::SHF_WRITE, elf::SHF_MERGE | elf::SHF_STRINGS);
    let (kind, mut flags, entry_size) = match section.kind {
        SectionKind::Code => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR, 0),
        SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC, 0),
        SectionKind::Strings => (elf::SHT_PROGBITS, elf::SHF_ALLOC | strings, 1),
        SectionKind::Relocated | SectionKind::Data => (elf::SHT_PROGBITS, writable, 0),
        SectionKind::Zeros => (elf::SHT_NOBITS, writable, 0),
        SectionKind::ThreadData => (elf::SHT_PROGBITS, writable | elf::SHF_TLS, 0),
        SectionKind::ThreadZeros => (elf::SHT_NOBITS, writable | elf::SHF_TLS, 0),
        SectionKind::Constructors => (elf::SHT_INIT_ARRAY, writable, 8),
        SectionKind::EarlyConstructors => (elf::SHT_PREINIT_ARRAY, writable, 8),
        SectionKind::Destructors => (elf::SHT_FINI_ARRAY, writable, 8),
        SectionKind::Unwind => (elf::SHT_X86_64_UNWIND, elf::SHF_ALLOC, 0),
        SectionKind::Note => (elf::SHT_NOTE, elf::SHF_ALLOC, 0),
        SectionKind::Debug => (elf::SHT_PROGBITS, elf::SectionFlags(0), 0),
        SectionKind::DebugStrings => (elf::SHT_PROGBITS, strings, 1),
    };
    if section.group.is_some() {
        flags |= elf::SHF_GROUP;
    }
    if section.retained {
        flags |= elf::SHF_GNU_RETAIN;
    }
    (kind, flags, entry_size)
}
