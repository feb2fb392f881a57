//! Sections, symbols and relocations: the form that objects, JIT memory and executables are all made from.
//!
//! Contents are borrowed from the module and its compiled functions, so each byte is copied once, into the output.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use heddle_ir::Compiled;
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Symbol, Visibility};
use object::elf;

use crate::Machine;
use crate::unwind::{FrameSection, Handlers};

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
table_id!(SymbolId indexes symbols of LinkSymbol<'a>);

#[derive(Default)]
pub struct Layout<'a> {
    /// The base name of the source file, or empty.
    pub source: &'a str,
    pub sections: Vec<Section<'a>>,
    pub symbols: Vec<LinkSymbol<'a>>,
    pub functions: Vec<PlacedFunction<'a>>,
    /// Where the unwind table goes, if an assembler is to make it.
    pub frame_section: Option<FrameSection>,
    /// The debug information that goes to a file of its own.
    pub split: Option<Box<Layout<'a>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum SectionKind {
    Code,
    ReadOnly,
    /// Constant zeros that take no room in an object.
    ReadOnlyZeros,
    /// Zero-terminated strings that the linker may merge.
    Strings,
    /// Written once by the loader, and read-only afterwards.
    RelRo,
    Data,
    Bss,
    TlsData,
    TlsBss,
    PreinitArray,
    InitArray,
    FiniArray,
    EhFrame,
    Note,
    /// Not loaded with the program.
    Debug,
    DebugStrings,
    DebugNote,
}

impl SectionKind {
    pub fn is_thread_local(self) -> bool {
        matches!(self, Self::TlsData | Self::TlsBss)
    }

    pub fn has_contents(self) -> bool {
        !matches!(self, Self::ReadOnlyZeros | Self::Bss | Self::TlsBss)
    }

    pub fn is_loaded(self) -> bool {
        !matches!(self, Self::Debug | Self::DebugStrings | Self::DebugNote)
    }

    /// A kind that can hold what both of these do.
    pub fn merge(self, other: Self) -> Option<Self> {
        const BY_PERMISSION: [SectionKind; 3] = [SectionKind::ReadOnly, SectionKind::RelRo, SectionKind::Data];
        let rank = |kind| BY_PERMISSION.iter().position(|&listed| listed == kind);
        if self == other { Some(self) } else { Some(BY_PERMISSION[rank(self)?.max(rank(other)?)]) }
    }

    pub fn elf_type(self, machine: &Machine) -> (elf::SectionType, elf::SectionFlags) {
        let (writable, strings) = (elf::SHF_ALLOC | elf::SHF_WRITE, elf::SHF_MERGE | elf::SHF_STRINGS);
        match self {
            Self::Code => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            Self::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
            Self::ReadOnlyZeros => (elf::SHT_NOBITS, elf::SHF_ALLOC),
            Self::Strings => (elf::SHT_PROGBITS, elf::SHF_ALLOC | strings),
            Self::RelRo | Self::Data => (elf::SHT_PROGBITS, writable),
            Self::Bss => (elf::SHT_NOBITS, writable),
            Self::TlsData => (elf::SHT_PROGBITS, writable | elf::SHF_TLS),
            Self::TlsBss => (elf::SHT_NOBITS, writable | elf::SHF_TLS),
            Self::PreinitArray => (elf::SHT_PREINIT_ARRAY, writable),
            Self::InitArray => (elf::SHT_INIT_ARRAY, writable),
            Self::FiniArray => (elf::SHT_FINI_ARRAY, writable),
            Self::EhFrame => (machine.eh_frame_type, elf::SHF_ALLOC),
            Self::Note => (elf::SHT_NOTE, elf::SHF_ALLOC),
            Self::Debug => (elf::SHT_PROGBITS, elf::SectionFlags(0)),
            Self::DebugStrings => (elf::SHT_PROGBITS, strings),
            Self::DebugNote => (elf::SHT_NOTE, elf::SectionFlags(0)),
        }
    }
}

/// The priority of a constructor or destructor that states none.
pub const DEFAULT_PRIORITY: u32 = 65535;

/// Whether a section's name is `family`, or that with a dot and more.
pub fn is_in_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub struct Section<'a> {
    pub name: Cow<'a, str>,
    pub kind: SectionKind,
    /// The signature of the comdat group that it belongs to.
    pub group: Option<SymbolId>,
    /// The linker must keep it even if nothing refers to it.
    pub retained: bool,
    /// The linker keeps it if it keeps that section, and orders it alike.
    pub goes_with: Option<SectionId>,
    pub align: u64,
    pub size: u64,
    /// Runs of bytes with their offsets. A later one covers an earlier one; what none covers is padding or zeros.
    pub pieces: Vec<(u64, Cow<'a, [u8]>)>,
    pub relocations: Vec<Relocation>,
}

impl<'a> Section<'a> {
    pub fn new(name: impl Into<Cow<'a, str>>, kind: SectionKind) -> Self {
        let (group, goes_with, pieces, relocations) = Default::default();
        Section { name: name.into(), kind, group, retained: false, goes_with, align: 1, size: 0, pieces, relocations }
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

    /// Writes the contents over `zeros`, which is at least as long as the section. `padding` goes between functions.
    pub fn copy_to(&self, zeros: &mut [u8], padding: u8) {
        if self.kind == SectionKind::Code {
            zeros[..self.size as usize].fill(padding);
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

/// A compiled function, and where its parts lie.
pub struct PlacedFunction<'a> {
    pub symbol: Symbol,
    pub compiled: &'a Compiled,
    pub start: Place,
    pub read_only: Option<Place>,
    pub exception_table: Option<Place>,
    /// Set if an assembler is to give it an entry in the unwind table.
    pub frame: Option<Option<Handlers>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    Symbol(SymbolId),
    /// The start of a section.
    Section(SectionId),
}

#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocKind,
    pub target: Target,
    pub addend: i64,
}

impl Relocation {
    pub fn to_place(offset: u64, kind: RelocKind, place: Place, addend: i64) -> Self {
        Relocation { offset, kind, target: Target::Section(place.section), addend: place.offset as i64 + addend }
    }
}

/// An entry of the symbol table.
pub struct LinkSymbol<'a> {
    pub name: &'a str,
    pub kind: SymbolType,
    pub binding: Binding,
    pub visibility: Visibility,
    pub definition: Definition,
    pub size: u64,
}

impl<'a> LinkSymbol<'a> {
    pub fn undefined(name: &'a str, kind: SymbolType) -> Self {
        let (binding, visibility) = (Binding::Global, Visibility::Default);
        LinkSymbol { name, kind, binding, visibility, definition: Definition::Undefined, size: 0 }
    }

    pub fn is_defined(&self) -> bool {
        self.definition != Definition::Undefined
    }

    pub fn elf_info(&self) -> (elf::SymbolInfo, elf::SymbolOther) {
        let binding = match self.binding {
            Binding::Private | Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match self.kind {
            SymbolType::ThreadLocal => elf::STT_TLS,
            _ if !self.is_defined() => elf::STT_NOTYPE,
            SymbolType::Label => elf::STT_NOTYPE,
            SymbolType::Function => elf::STT_FUNC,
            SymbolType::Data => elf::STT_OBJECT,
            SymbolType::Ifunc => elf::STT_GNU_IFUNC,
        };
        let visibility = match self.visibility {
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        };
        (elf::SymbolInfo::new(binding, kind), elf::SymbolOther(0).with_visibility(visibility))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SymbolType {
    /// Stands for nothing but its name.
    Label,
    Function,
    Data,
    ThreadLocal,
    /// Defined at a resolver, which returns the function's real address.
    Ifunc,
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
    Undefined,
    /// Zeros that the linker allocates, once for all modules.
    Common {
        align: u64,
    },
    At(Place),
    /// A number. Only an object can have one.
    Absolute(u64),
}

impl<'a> Layout<'a> {
    pub fn add_section(&mut self, section: Section<'a>) -> SectionId {
        self.sections.push(section);
        SectionId(self.sections.len() as u32 - 1)
    }

    pub fn add_symbol(&mut self, symbol: LinkSymbol<'a>) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn section_of_kind(&self, kind: SectionKind) -> Option<SectionId> {
        self.sections.iter().position(|section| section.kind == kind).map(|index| SectionId(index as u32))
    }

    pub fn find_symbol(&self, name: &str) -> Option<SymbolId> {
        self.symbols.iter().position(|symbol| symbol.name == name).map(|index| SymbolId(index as u32))
    }
}
