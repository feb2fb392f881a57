//! Decides where in an image everything goes.
//!
//! An image is one mapping, so that its parts reach each other with 32-bit distances:
//!
//! ```text
//! code, stubs | read-only data, slots | data, zeros
//! ```
//!
//! A name that is not reached directly has a *cell*: a slot that holds its address, and a stub that jumps there.
//! Thread-local sections lie in a block of their own, and their offsets count from its start.

use std::ops::Range;

use object::elf;

use super::memory::PAGE;
use crate::layout::{Definition, Layout, NameKind, SectionKind, Target};

pub const STUB_SIZE: usize = 16;
/// Large enough for a thread-local's descriptor.
pub const SLOT_SIZE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Code,
    ReadOnly,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    NotLoaded,
}

impl Region {
    pub fn of(kind: SectionKind) -> Self {
        use SectionKind::*;
        match kind {
            Code => Self::Code,
            ReadOnly | Strings | Relocated | Unwind | Note => Self::ReadOnly,
            Constructors | EarlyConstructors | Destructors => Self::ReadOnly,
            Data => Self::Data,
            Zeros => Self::Zeros,
            ThreadData => Self::ThreadData,
            ThreadZeros => Self::ThreadZeros,
            Debug | DebugStrings => Self::NotLoaded,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub size: usize,
    pub align: usize,
}

impl Extent {
    const EMPTY: Self = Extent { size: 0, align: 1 };

    fn take(&mut self, size: usize, align: usize) -> usize {
        let offset = self.size.next_multiple_of(align);
        *self = Extent { size: offset + size, align: self.align.max(align) };
        offset
    }
}

pub struct Plan {
    pub image: Extent,
    pub executable: Range<usize>,
    pub read_only: Range<usize>,
    pub thread_block: Extent,
    /// How much of the thread block does not start as zeros.
    pub thread_data: usize,
    pub section_offsets: Vec<usize>,
    /// By name; meaningful for common symbols only.
    pub common_offsets: Vec<usize>,
    /// By name.
    cells: Vec<Option<u32>>,
    stubs: usize,
    slots: usize,
}

impl Plan {
    pub fn new(layout: &Layout) -> Self {
        let (cells, cell_count) = number_cells(layout);
        let mut section_offsets = vec![0; layout.sections.len()];
        let mut place = |extent: &mut Extent, region: Region| {
            for (section, offset) in layout.sections.iter().zip(&mut section_offsets) {
                if Region::of(section.kind) == region {
                    // The unwinder reads up to a zero length.
                    let terminator = if section.kind == SectionKind::Unwind { 4 } else { 0 };
                    *offset = extent.take(section.size as usize + terminator, section.align as usize);
                }
            }
        };
        let mut thread_block = Extent::EMPTY;
        place(&mut thread_block, Region::ThreadData);
        let thread_data = thread_block.size;
        place(&mut thread_block, Region::ThreadZeros);

        let mut image = Extent::EMPTY;
        place(&mut image, Region::Code);
        let stubs = image.take(cell_count * STUB_SIZE, STUB_SIZE);
        // A tiny image shares one page between its code and its constants, and so saves a page and a system call.
        let mut shared = image;
        place(&mut shared, Region::ReadOnly);
        if shared.size + (cell_count + 1) * SLOT_SIZE > PAGE {
            image.take(0, PAGE);
        }
        let executable = 0..image.size.next_multiple_of(PAGE);
        place(&mut image, Region::ReadOnly);
        // Resolvers run once the code is sealed, and their results have yet to be stored.
        let has_resolvers = layout.names.iter().any(|name| name.kind == NameKind::Indirect);
        let sealed_slots = (!has_resolvers).then(|| image.take(cell_count * SLOT_SIZE, SLOT_SIZE));
        let read_only = executable.end..image.take(0, PAGE);
        let slots = sealed_slots.unwrap_or_else(|| image.take(cell_count * SLOT_SIZE, SLOT_SIZE));
        place(&mut image, Region::Data);
        place(&mut image, Region::Zeros);
        let common_offsets = (layout.names.iter())
            .map(|name| match name.definition {
                Definition::Common { align } => image.take(name.size as usize, align as usize),
                _ => 0,
            })
            .collect();
        Plan {
            image,
            executable,
            read_only,
            thread_block,
            thread_data,
            section_offsets,
            common_offsets,
            cells,
            stubs,
            slots,
        }
    }

    /// The offsets of a name's stub and slot.
    pub fn cell(&self, name: usize) -> Option<(usize, usize)> {
        let cell = self.cells[name]? as usize;
        Some((self.stubs + cell * STUB_SIZE, self.slots + cell * SLOT_SIZE))
    }
}

fn number_cells(layout: &Layout) -> (Vec<Option<u32>>, usize) {
    let mut needed: Vec<bool> = layout
        .names
        .iter()
        .map(|name| name.definition == Definition::Elsewhere || name.kind == NameKind::Indirect)
        .collect();
    for relocation in layout.sections.iter().flat_map(|section| &section.relocations) {
        if let (Target::Name(name), true) = (relocation.target, goes_through_slot(relocation.kind)) {
            needed[name.index()] = true;
        }
    }
    let mut count = 0..;
    let cells = needed.into_iter().map(|needed| if needed { count.next() } else { None }).collect();
    (cells, count.start as usize)
}

pub fn goes_through_slot(kind: elf::RelocationType) -> bool {
    matches!(kind, elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX | elf::R_X86_64_TLSGD)
}
