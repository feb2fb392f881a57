//! Lets gimli write sections of a [`Layout`].

use gimli::LittleEndian;
use gimli::write::{self, Address, EndianVec, RelocateWriter, RelocationTarget};
use heddle_plugin::code::RelocKind;

use crate::layout::{Layout, Place, Relocation, SectionId, Target};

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

    pub fn bytes(&self) -> &[u8] {
        self.bytes.slice()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.slice().is_empty()
    }

    /// Moves what was written into the empty `section`. `sibling` finds the other DWARF sections.
    pub fn finish(&mut self, layout: &mut Layout, section: SectionId, sibling: impl Fn(gimli::SectionId) -> SectionId) {
        let bytes = self.bytes.take();
        let size = bytes.len() as u64;
        layout[section].append(bytes, size, 1);
        for relocation in self.relocations.drain(..) {
            let target = match relocation.target {
                RelocationTarget::Symbol(section) => SectionId(section as u32),
                RelocationTarget::Section(id) => sibling(id),
            };
            let kind = match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => RelocKind::Relative32,
                (None, 4) => RelocKind::Absolute32,
                _ if layout[target].kind.is_thread_local() => RelocKind::TlsOffset64,
                _ => RelocKind::Absolute64,
            };
            let (offset, addend) = (relocation.offset as u64, relocation.addend);
            layout[section].relocations.push(Relocation { offset, kind, target: Target::Section(target), addend });
        }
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
