//! Sections, symbols and relocations: the form that an ELF object and JIT memory are both made from.
//!
//! Contents are borrowed from the module and its compiled functions, so each byte is copied once, into the output.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use heddle_plugin::Visibility;
use object::elf::RelocationType;

macro_rules! table_id {
    ($id:ident indexes $table:ident of $item:ty) => {
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<'a> Index<$id> for Layout<'a> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.index()]
            }
        }

        impl<'a> IndexMut<$id> for Layout<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.index()]
            }
        }
    };
}
table_id!(SectionId indexes sections of Section<'a>);
table_id!(NameId indexes names of Name<'a>);

#[derive(Default)]
pub struct Layout<'a> {
    /// The base name of the source file, or empty.
    pub source: &'a str,
    pub sections: Vec<Section<'a>>,
    pub names: Vec<Name<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SectionKind {
    Code,
    ReadOnly,
    /// Zero-terminated strings that the linker may merge.
    Strings,
    /// Written once by the loader, and read-only afterwards.
    Relocated,
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    Constructors,
    EarlyConstructors,
    Destructors,
    Unwind,
    Note,
    /// Not loaded with the program.
    Debug,
    DebugStrings,
}

impl SectionKind {
    pub fn is_thread_local(self) -> bool {
        matches!(self, Self::ThreadData | Self::ThreadZeros)
    }

    pub fn has_contents(self) -> bool {
        !matches!(self, Self::Zeros | Self::ThreadZeros)
    }
}

pub struct Section<'a> {
    pub name: Cow<'a, str>,
    pub kind: SectionKind,
    /// The signature of the comdat group that it belongs to.
    pub group: Option<NameId>,
    /// The linker must keep it even if nothing refers to it.
    pub retained: bool,
    pub align: u64,
    pub size: u64,
    /// Runs of bytes with their offsets. A later one covers an earlier one; what none covers is padding or zeros.
    pub pieces: Vec<(u64, Cow<'a, [u8]>)>,
    pub relocations: Vec<Relocation>,
}

impl<'a> Section<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, kind: SectionKind) -> Self {
        let (pieces, relocations) = Default::default();
        Section { name: name.into(), kind, group: None, retained: false, align: 1, size: 0, pieces, relocations }
    }

    /// Appends `size` zeros, and returns their offset.
    pub fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align.max(1));
        self.align = self.align.max(align);
        self.size = offset + size;
        offset
    }

    /// Sets bytes that have been reserved.
    pub fn put(&mut self, offset: u64, bytes: impl Into<Cow<'a, [u8]>>) {
        self.pieces.push((offset, bytes.into()));
    }

    /// Appends `size` bytes that begin with `bytes` and end in zeros. Returns their offset.
    pub fn append(&mut self, bytes: impl Into<Cow<'a, [u8]>>, size: u64, align: u64) -> u64 {
        let offset = self.reserve(size, align);
        self.put(offset, bytes);
        offset
    }

    /// Writes the contents over `zeros`, which is at least as long as the section.
    pub fn copy_to(&self, zeros: &mut [u8]) {
        const BREAKPOINT: u8 = 0xcc;
        if self.kind == SectionKind::Code {
            zeros[..self.size as usize].fill(BREAKPOINT);
        }
        for (offset, bytes) in &self.pieces {
            zeros[*offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}

/// A position in a section.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    Name(NameId),
    /// The start of a section.
    Section(SectionId),
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationType,
    pub target: Target,
    pub addend: i64,
}

impl Relocation {
    pub fn to_place(offset: u64, kind: RelocationType, place: Place, addend: i64) -> Self {
        Relocation { offset, kind, target: Target::Section(place.section), addend: place.offset as i64 + addend }
    }
}

/// An entry of the symbol table.
pub struct Name<'a> {
    pub text: &'a str,
    pub kind: NameKind,
    pub binding: Binding,
    pub visibility: Visibility,
    pub definition: Definition,
    pub size: u64,
}

impl<'a> Name<'a> {
    pub fn import(text: &'a str, kind: NameKind) -> Self {
        let (binding, visibility) = (Binding::Global, Visibility::Default);
        Name { text, kind, binding, visibility, definition: Definition::Elsewhere, size: 0 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NameKind {
    /// Stands for nothing but its text.
    Label,
    Function,
    Data,
    ThreadLocal,
    /// Defined at a resolver, which returns the function's real address.
    Indirect,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Binding {
    /// Local, and left out of the symbol table unless a relocation needs it there.
    Private,
    Local,
    Global,
    Weak,
}

impl Binding {
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Local)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Definition {
    Elsewhere,
    /// Zeros that the linker allocates, once for all modules.
    Common {
        align: u64,
    },
    At(Place),
}

impl<'a> Layout<'a> {
    pub fn add_section(&mut self, section: Section<'a>) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    pub fn add_name(&mut self, name: Name<'a>) -> NameId {
        self.names.push(name);
        NameId(self.names.len() as u32 - 1)
    }
}
