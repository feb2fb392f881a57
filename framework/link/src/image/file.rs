//! Describes a linked image as an ELF file, with the section headers, symbols and debug information that tools read.

use heddle_plugin::code::RelocKind;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, ProgramHeader, SectionHeader, Sym};
use object::{LittleEndian, elf};

use super::{Linker, Output, Value};
use crate::Error;
use crate::layout::{Binding, Definition, Section, SectionKind, SymbolType, Target};

/// The sections that are loaded, in the order of their headers.
const OUTPUTS: [(Output, &str, SectionKind); 6] = [
    (Output::Text, ".text", SectionKind::Code),
    (Output::ReadOnly, ".rodata", SectionKind::ReadOnly),
    (Output::EhFrame, ".eh_frame", SectionKind::EhFrame),
    (Output::TlsData, ".tdata", SectionKind::TlsData),
    (Output::Data, ".data", SectionKind::Data),
    (Output::Bss, ".bss", SectionKind::Bss),
];

struct File<'a> {
    linker: &'a Linker<'a>,
    encoder: Encoder<LittleEndian>,
    bytes: Vec<u8>,
    /// All but the null section's.
    headers: Vec<SectionHeader>,
    /// One table serves both symbols and sections.
    strings: Vec<u8>,
}

/// For a debugger, which reads an image's contents in memory. It needs only the unwind tables from the file.
pub fn description(linker: &Linker, image: &[u8]) -> Result<Vec<u8>, Error> {
    let mut file = File::new(linker, Vec::new());
    file.bytes.resize(file.encoder.file_header_size() as usize, 0);
    let eh_frame = file.bytes.len();
    file.bytes.extend(&image[linker.map[Output::EhFrame].clone()]);
    file.add_loaded_sections(|output| (output == Output::EhFrame).then_some(eh_frame));
    file.finish(elf::ET_EXEC, 0, &[])
}

/// `image` ends where its bss starts, and has room for the headers.
pub fn executable(linker: &Linker, image: Vec<u8>, entry: usize, segments: &[ProgramHeader]) -> Result<Vec<u8>, Error> {
    let mut file = File::new(linker, image);
    file.add_loaded_sections(|output| (output != Output::Bss).then_some(linker.map[output].start));
    file.finish(if linker.base == 0 { elf::ET_DYN } else { elf::ET_EXEC }, entry, segments)
}

impl<'a> File<'a> {
    fn new(linker: &'a Linker<'a>, bytes: Vec<u8>) -> Self {
        let encoder = Encoder::new(LittleEndian, true, linker.machine.elf_machine);
        File { linker, encoder, bytes, headers: Vec::new(), strings: vec![0] }
    }

    fn string(&mut self, text: &str) -> u32 {
        let offset = self.strings.len() as u32;
        self.strings.extend(text.as_bytes());
        self.strings.push(0);
        offset
    }

    fn aligned_end(&mut self) -> u64 {
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        self.bytes.len() as u64
    }

    /// Adds the header of what has been written since `sh_offset`.
    fn end_section(&mut self, name: &str, sh_offset: u64, header: SectionHeader) {
        let (sh_name, sh_size) = (self.string(name), self.bytes.len() as u64 - sh_offset);
        self.headers.push(SectionHeader { sh_name, sh_offset, sh_size, ..header });
    }

    fn add_loaded_sections(&mut self, file_offset: impl Fn(Output) -> Option<usize>) {
        for (output, name, kind) in OUTPUTS {
            let ((sh_type, sh_flags), range) = (kind.elf_type(self.linker.machine), &self.linker.map[output]);
            let header = SectionHeader {
                sh_name: self.string(name),
                sh_type: if file_offset(output).is_some() { sh_type } else { elf::SHT_NOBITS },
                sh_flags,
                sh_addr: (self.linker.base + range.start) as u64,
                sh_offset: file_offset(output).unwrap_or(0) as u64,
                sh_size: range.len() as u64,
                sh_addralign: 1,
                ..SectionHeader::default()
            };
            self.headers.push(header);
        }
    }

    fn add_debug_section(&mut self, section: &Section) {
        let start = self.bytes.len();
        self.bytes.resize(start + section.size as usize, 0);
        section.copy_to(&mut self.bytes[start..], 0);
        for relocation in &section.relocations {
            let Target::Section(target) = relocation.target else { unreachable!("DWARF refers only to sections") };
            let value = self.linker.section_address(target.index()) as i64 + relocation.addend;
            let width = if relocation.kind == RelocKind::Absolute32 { 4 } else { 8 };
            self.bytes[start + relocation.offset as usize..][..width].copy_from_slice(&value.to_le_bytes()[..width]);
        }
        let header = SectionHeader { sh_type: elf::SHT_PROGBITS, sh_addralign: 1, ..SectionHeader::default() };
        self.end_section(&section.name, start as u64, header);
    }

    /// ELF wants every local symbol before the first global one. The string table must be the next section.
    fn add_symbol_table(&mut self) {
        let (start, linker) = (self.aligned_end(), self.linker);
        self.encoder.null_symbol(&mut self.bytes);
        let symbols = || linker.layout.symbols.iter().enumerate();
        let locals = symbols().filter(|(_, symbol)| symbol.binding == Binding::Local);
        let mut first_global = 1;
        for (index, symbol) in locals.chain(symbols().filter(|(_, symbol)| !symbol.binding.is_local())) {
            let output = match (symbol.kind, symbol.definition) {
                (SymbolType::Label | SymbolType::Ifunc, _) | (_, Definition::Undefined | Definition::Absolute(_)) => {
                    continue;
                }
                (SymbolType::ThreadLocal, _) => Output::TlsData,
                (_, Definition::Common { .. }) => Output::Bss,
                (_, Definition::At(place)) => Output::of(linker.layout[place.section].kind),
            };
            let (Some(section), Value::Known(value)) =
                (OUTPUTS.iter().position(|row| row.0 == output), linker.value(index))
            else {
                continue;
            };
            let (st_info, st_other) = symbol.elf_info();
            let entry = Sym {
                section: Some(section as u32 + 1),
                st_name: self.string(symbol.name),
                st_info,
                st_other,
                st_shndx: elf::SHN_UNDEF,
                st_value: value as u64,
                st_size: symbol.size,
            };
            self.encoder.symbol(&mut self.bytes, &entry);
            first_global += u32::from(symbol.binding.is_local());
        }
        let strings = self.headers.len() as u32 + 2;
        self.end_section(".symtab", start, self.encoder.symtab_section_header(strings, first_global));
    }

    fn finish(mut self, e_type: elf::FileType, entry: usize, segments: &[ProgramHeader]) -> Result<Vec<u8>, Error> {
        for section in self.linker.layout.sections.iter().filter(|section| !section.kind.is_loaded()) {
            self.add_debug_section(section);
        }
        self.add_symbol_table();
        let sh_name = self.string(".strtab");
        let (sh_offset, sh_size) = (self.bytes.len() as u64, self.strings.len() as u64);
        self.headers.push(SectionHeader { sh_name, sh_offset, sh_size, ..self.encoder.strtab_section_header() });
        self.bytes.append(&mut self.strings);

        let last = self.headers.len() as u32;
        let tables = FileHeaderLayout {
            e_phoff: if segments.is_empty() { 0 } else { self.encoder.file_header_size() },
            segment_num: segments.len() as u32,
            e_shoff: self.aligned_end(),
            section_num: last + 1,
            shstrtab_index: last,
        };
        self.encoder.null_section_header(&mut self.bytes, &tables);
        for header in &self.headers {
            self.encoder.section_header(&mut self.bytes, header);
        }

        let (e_machine, e_flags) = (self.linker.machine.elf_machine, self.linker.machine.elf_flags);
        let header = FileHeader { e_type, e_machine, e_flags, e_entry: entry as u64, ..FileHeader::default() };
        let mut start = Vec::new();
        self.encoder.file_header(&mut start, &header, &tables).map_err(Error::new)?;
        for segment in segments {
            self.encoder.program_header(&mut start, segment);
        }
        self.bytes[..start.len()].copy_from_slice(&start);
        Ok(self.bytes)
    }
}
