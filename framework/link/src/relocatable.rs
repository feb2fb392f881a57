//! Writes a [`Layout`] as a relocatable ELF file.

use heddle_ir::Module;
use heddle_plugin::code::RelocKind;
use object::write::{self, Object, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, LittleEndian, SymbolScope, U32, U64, elf, pod};

use crate::layout::{
    Binding, Definition, Layout, LinkSymbol, Relocation, Section, SectionId, SectionKind, SymbolId, SymbolType, Target,
};
use crate::{Error, Machine, Options, PRODUCER};

/// By this a user can tell that a program has been optimised across its files.
const LINKED_PRODUCER: &str = concat!("Heddle ", env!("CARGO_PKG_VERSION"), " (merged)");

/// Linkers take any file offset, so a page-aligned section need not waste a page of the file.
const LARGEST_FILE_ALIGNMENT: u64 = 64;

/// The fastest level saves most of what the others do.
const COMPRESSION_LEVEL: u8 = 1;

struct Writer<'a> {
    layout: &'a Layout<'a>,
    machine: &'a Machine,
    options: &'a Options,
    object: Object<'static>,
    /// By section of the layout.
    sections: Vec<write::SectionId>,
    /// By symbol of the layout. A private one is added when something first needs it.
    symbols: Vec<Option<write::SymbolId>>,
}

pub fn write(mut layout: Layout, module: &Module, machine: &Machine, options: &Options) -> Result<Vec<u8>, Error> {
    if !options.no_ident {
        let mut comment = Section::new(".comment", SectionKind::DebugStrings);
        let is_linked = module.flag(heddle_plugin::Module::LINKED).is_some();
        let text = if is_linked { LINKED_PRODUCER } else { PRODUCER };
        comment.append(text.as_bytes(), text.len() as u64 + 1, 1);
        layout.add_section(comment);
    }
    // Without this section, a linker makes the stack executable.
    layout.add_section(Section::new(".note.GNU-stack", SectionKind::Debug));

    // The library takes no machine by number. This one has the form that all of ours have, and `finish` renames it.
    let mut object = Object::new(BinaryFormat::Elf, Architecture::Riscv64, Endianness::Little);
    let uses_extensions = layout.sections.iter().any(|section| section.retained)
        || layout.symbols.iter().any(|symbol| symbol.kind == SymbolType::Ifunc);
    let os_abi = if uses_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
    object.flags = object::FileFlags::Elf { os_abi, abi_version: 0, e_flags: machine.elf_flags };
    object.add_file_symbol(table_name(layout.source)?);

    let symbols = vec![None; layout.symbols.len()];
    let mut writer = Writer { layout: &layout, machine, options, object, sections: Vec::new(), symbols };
    for section in &layout.sections {
        writer.declare_section(section)?;
    }
    for (id, symbol) in (0..).map(SymbolId).zip(&layout.symbols) {
        if symbol.binding != Binding::Private {
            writer.symbol(id)?;
        }
    }
    for id in (0..layout.sections.len() as u32).map(SectionId) {
        writer.fill_section(id)?;
    }
    writer.add_groups()?;
    if let Some((property, value)) = (machine.property)(module) {
        writer.object.add_elf_gnu_property_u32(property, value);
    }
    writer.finish()
}

impl Writer<'_> {
    fn declare_section(&mut self, section: &Section) -> Result<(), Error> {
        // With its flags given, the library only asks of a kind whether it has contents and whether they are strings.
        let kind = match section.kind {
            SectionKind::Strings | SectionKind::DebugStrings => object::SectionKind::OtherString,
            kind if kind.has_contents() => object::SectionKind::Other,
            _ => object::SectionKind::UninitializedData,
        };
        let id = self.object.add_section(Vec::new(), table_name(&section.name)?, kind);
        let (sh_type, mut sh_flags) = section.kind.elf_type(self.machine);
        if section.group.is_some() {
            sh_flags |= elf::SHF_GROUP;
        }
        if section.goes_with.is_some() {
            sh_flags |= elf::SHF_LINK_ORDER;
        }
        if section.retained {
            sh_flags |= elf::SHF_GNU_RETAIN;
        }
        self.object.section_mut(id).flags = object::SectionFlags::Elf { sh_type, sh_flags };
        self.sections.push(id);
        if let Some(name) = self.machine.code_symbol.filter(|_| section.kind == SectionKind::Code) {
            self.object.add_symbol(write::Symbol {
                name: name.into(),
                value: 0,
                size: 0,
                kind: object::SymbolKind::Label,
                scope: SymbolScope::Compilation,
                weak: false,
                section: SymbolSection::Section(id),
                flags: object::SymbolFlags::None,
            });
        }
        Ok(())
    }

    fn fill_section(&mut self, id: SectionId) -> Result<(), Error> {
        let (section, written) = (&self.layout[id], self.sections[id.index()]);
        let mut align = section.align.min(LARGEST_FILE_ALIGNMENT);
        if !section.kind.has_contents() {
            self.object.append_section_bss(written, section.size, align);
            return Ok(());
        }
        let mut contents = vec![0; section.size as usize];
        section.copy_to(&mut contents, self.machine.padding);
        for &relocation in &section.relocations {
            let Relocation { offset, kind, target, addend } = without_local_symbol(self.layout, relocation);
            if kind == RelocKind::Relative32
                && target == Target::Section(id)
                && let Ok(distance) = i32::try_from(addend - offset as i64)
            {
                contents[offset as usize..][..4].copy_from_slice(&distance.to_le_bytes());
                continue;
            }
            let symbol = match target {
                Target::Symbol(symbol) => self.symbol(symbol)?,
                Target::Section(section) => self.object.section_symbol(self.sections[section.index()]),
            };
            let kind = if self.options.no_relaxation && kind.is_relaxable() { RelocKind::Got32 } else { kind };
            let flags = object::RelocationFlags::Elf { r_type: self.machine.relocation_type(kind)? };
            let relocation = write::Relocation { offset, symbol, addend, flags };
            self.object.add_relocation(written, relocation).map_err(Error::new)?;
        }
        if self.options.compress_debug_sections
            && !section.kind.is_loaded()
            && section.name.starts_with(".debug_")
            && let Some(compressed) = compress(&contents, section.align)
            && let object::SectionFlags::Elf { sh_flags, .. } = self.object.section_flags_mut(written)
        {
            *sh_flags |= elf::SHF_COMPRESSED;
            (contents, align) = (compressed, 8);
        }
        self.object.set_section_data(written, contents, align);
        Ok(())
    }

    fn symbol(&mut self, id: SymbolId) -> Result<write::SymbolId, Error> {
        if let Some(known) = self.symbols[id.index()] {
            return Ok(known);
        }
        let symbol = &self.layout[id];
        let mut name = table_name(symbol.name)?;
        if symbol.binding == Binding::Private {
            name.splice(..0, *b".L");
        }
        let (section, value) = match symbol.definition {
            Definition::Undefined => (SymbolSection::Undefined, 0),
            Definition::Common { align } => (SymbolSection::Common, align),
            Definition::Absolute(number) => (SymbolSection::Absolute, number),
            Definition::At(place) => (SymbolSection::Section(self.sections[place.section.index()]), place.offset),
        };
        let (st_info, st_other) = symbol.elf_info();
        let written = self.object.add_symbol(write::Symbol {
            name,
            value,
            size: symbol.size,
            // The flags say what it is, and the library does not index labels by name.
            kind: object::SymbolKind::Label,
            scope: if symbol.binding.is_local() { SymbolScope::Compilation } else { SymbolScope::Dynamic },
            weak: symbol.binding == Binding::Weak,
            section,
            flags: object::SymbolFlags::Elf { st_info, st_other },
        });
        Ok(*self.symbols[id.index()].insert(written))
    }

    fn add_groups(&mut self) -> Result<(), Error> {
        let mut by_signature = vec![None; self.layout.symbols.len()];
        for (index, section) in self.layout.sections.iter().enumerate() {
            let Some(signature) = section.group else { continue };
            let symbol = self.symbol(signature)?;
            let group = *by_signature[signature.index()].get_or_insert_with(|| {
                self.object.add_comdat(write::Comdat { kind: object::ComdatKind::Any, symbol, sections: Vec::new() })
            });
            self.object.comdat_mut(group).sections.push(self.sections[index]);
        }
        Ok(())
    }

    /// Writes the file, and then sets what the library could not be told: the machine, links and large alignments.
    fn finish(self) -> Result<Vec<u8>, Error> {
        let mut file = self.object.write().map_err(Error::new)?;
        let (header, _) = pod::from_bytes_mut::<elf::FileHeader64<LittleEndian>>(&mut file).expect("it has a header");
        header.e_machine.set(LittleEndian, self.machine.elf_machine);
        let table = header.e_shoff.get(LittleEndian) as usize;
        let headers = pod::slice_from_all_bytes_mut::<elf::SectionHeader64<LittleEndian>>(&mut file[table..]);
        let headers = headers.expect("the section headers end the file");
        let is_ours = |&index: &usize| {
            !matches!(headers[index].sh_type.get(LittleEndian), elf::SHT_NULL | elf::SHT_GROUP | elf::SHT_RELA)
        };
        let indices: Vec<usize> = (0..headers.len()).filter(is_ours).collect();
        for (&index, section) in indices.iter().zip(&self.layout.sections) {
            let header = &mut headers[index];
            if let Some(other) = section.goes_with {
                header.sh_link.set(LittleEndian, indices[other.index()] as u32);
            }
            if section.align > LARGEST_FILE_ALIGNMENT {
                header.sh_addralign.set(LittleEndian, section.align);
            }
        }
        Ok(file)
    }
}

fn table_name(name: &str) -> Result<Vec<u8>, Error> {
    if name.contains('\0') {
        return Err(Error::new(format!("the name `{}` holds a zero byte", name.escape_debug())));
    }
    Ok(name.into())
}

/// The contents of a compressed section, if they are shorter.
fn compress(contents: &[u8], align: u64) -> Option<Vec<u8>> {
    let header = elf::CompressionHeader64 {
        ch_type: U32::new(LittleEndian, elf::ELFCOMPRESS_ZLIB),
        ch_reserved: U32::new(LittleEndian, 0),
        ch_size: U64::new(LittleEndian, contents.len() as u64),
        ch_addralign: U64::new(LittleEndian, align),
    };
    let stream = miniz_oxide::deflate::compress_to_vec_zlib(contents, COMPRESSION_LEVEL);
    let compressed = [pod::bytes_of(&header), &stream].concat();
    (compressed.len() < contents.len()).then_some(compressed)
}

/// Restates a plain reference to a local symbol as one to its section, where the linker would come to the same address.
fn without_local_symbol(layout: &Layout, relocation: Relocation) -> Relocation {
    let Target::Symbol(id) = relocation.target else { return relocation };
    let LinkSymbol {
        binding, kind: SymbolType::Function | SymbolType::Data, definition: Definition::At(place), ..
    } = layout[id]
    else {
        return relocation;
    };
    // Merging moves each string on its own, so the linker must be told which string is meant.
    if !binding.is_local() || layout[place.section].kind == SectionKind::Strings {
        return relocation;
    }
    let kind = match relocation.kind {
        RelocKind::Call32 => RelocKind::Relative32,
        RelocKind::Relative32 | RelocKind::Absolute64 => relocation.kind,
        _ => return relocation,
    };
    Relocation::to_place(relocation.offset, kind, place, relocation.addend)
}
