//! Lets gimli write sections of a [`Layout`](crate::layout::Layout).

use gimli::LittleEndian;
use gimli::write::{self, Address, EndianVec, RelocateWriter, RelocationTarget};
use object::elf;

use crate::layout::{Place, Relocation, Section, SectionId};

/// The address of `place`. What gimli calls a symbol is a section here.
pub fn address(place: Place) -> Address {
    Address::Symbol { symbol: place.section.index(), addend: place.offset as i64 }
}

#[derive(Clone)]
pub struct Writer {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl Writer {
    pub fn new() -> Self {
        Writer { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.slice().is_empty()
    }

    /// Moves what was written into the empty `section`. `sibling` finds the other DWARF sections.
    pub fn finish(&mut self, section: &mut Section, align: u64, sibling: impl Fn(gimli::SectionId) -> SectionId) {
        let bytes = self.bytes.take();
        let size = bytes.len() as u64;
        section.append(bytes, size, align);
        section.relocations.extend(self.relocations.drain(..).map(|relocation| Relocation {
            offset: relocation.offset as u64,
            kind: match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => elf::R_X86_64_PC32,
                (None, 4) => elf::R_X86_64_32,
                (None, _) => elf::R_X86_64_64,
            },
            target: crate::layout::Target::Section(match relocation.target {
                RelocationTarget::Symbol(section) => SectionId(section as u32),
                RelocationTarget::Section(id) => sibling(id),
            }),
            addend: relocation.addend,
        }));
    }
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}
