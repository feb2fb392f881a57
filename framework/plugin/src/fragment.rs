//! What assembly text comes to: sections, symbols and relocations, which the host joins to the compiled module.
//!
//! Types, flags and relocations have ELF's numbers. A name here and the same name in the module are one symbol.

use abi_stable::StableAbi;

use crate::abi::{self, DefinitionKind, HomeKind, Request, Slice, Str, TextKind};
use crate::pass::module_action;
use crate::{Module, Pass, Result};

/// The [capability](Pass::capability) of a target that has an [assembler](Pass::assembler).
pub const ASSEMBLER: &str = "assembler";

/// The result of assembling a module's text.
#[derive(Clone, Debug, Default)]
pub struct Fragment {
    /// Those of one name and group are joined in this order.
    pub sections: Vec<Section>,
    /// Those that the text defines, describes or refers to.
    pub symbols: Vec<Name>,
}

/// Bytes that lie together.
#[derive(Clone, Debug, Default)]
pub struct Section {
    /// Such as `.text`.
    pub name: String,
    /// Where it goes.
    pub home: Home,
    /// Its `sh_type`.
    pub kind: u32,
    /// Its `sh_flags`, without `SHF_GROUP`.
    pub flags: u64,
    /// The size of the entries that a linker may merge.
    pub entry_size: u64,
    /// In bytes.
    pub align: u64,
    /// In bytes.
    pub size: u64,
    /// Empty if it is `SHT_NOBITS`.
    pub bytes: Vec<u8>,
    /// The places that depend on an address.
    pub relocations: Vec<Relocation>,
}

/// What a [`Section`] becomes part of.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub enum Home {
    /// The section of its name.
    #[default]
    Plain,
    /// That section in the comdat group of this signature.
    Group(String),
    /// That section in the group of this function, if it has one.
    GroupOf(String),
    /// The code of this function, where it replaces the bytes from this offset on.
    Inline(String, u32),
}

/// A place in a [`Section`] that depends on an address.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct Relocation {
    /// From the start of the section.
    pub offset: u64,
    /// Its `r_type`.
    pub kind: u32,
    /// An index into [`Fragment::symbols`].
    pub symbol: u32,
    /// Added to the symbol's address.
    pub addend: i64,
}

/// A symbol. What the text does not say of it is left to the module.
#[derive(Clone, Debug, Default)]
pub struct Name {
    /// Empty for a label that is of no use outside the fragment.
    pub text: String,
    /// What it stands for.
    pub definition: Definition,
    /// An `STB_` constant. A symbol that has none is local if it is defined.
    pub binding: Option<u8>,
    /// An `STT_` constant.
    pub kind: u8,
    /// An `STV_` constant.
    pub visibility: u8,
    /// In bytes, or 0.
    pub size: u64,
}

/// What a [`Name`] stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Definition {
    /// The module or a library defines it.
    #[default]
    Elsewhere,
    /// A section of the fragment, and an offset there.
    At(u32, u64),
    /// A number.
    Absolute(u64),
    /// Zeros of this alignment, which the linker allocates.
    Common(u64),
    /// A symbol that the module must define, and an offset from it.
    Alias(u32, i64),
    /// Its text, `name@VERSION`, is a version of this symbol. If nothing here defines that one, it takes its place.
    Version(u32),
}

impl Pass {
    /// How a target assembles the [module's text](Module::module_assembly), once its functions are compiled. It ends
    /// with [`Module::emit_fragment`]. A module with no such text does not call it.
    #[doc(hidden)]
    pub fn assembler(mut self, assemble: fn(&mut Module<'_>) -> Result) -> Self {
        self.actions.push((Request::Assemble, module_action(assemble)));
        self.capability(ASSEMBLER)
    }
}

impl<'s> Module<'s> {
    /// The module's own assembly. For an [assembler](Pass::assembler), what each function has
    /// [left](crate::MachineCode::assembly) follows it.
    #[doc(hidden)]
    pub fn module_assembly(&self) -> &'s str {
        self.module_text(TextKind::Assembly, 0)
    }

    /// Hands over an [assembler](Pass::assembler)'s result.
    #[doc(hidden)]
    pub fn emit_fragment(&mut self, fragment: &Fragment) {
        let sections: Vec<_> = fragment.sections.iter().map(Section::to_abi).collect();
        let symbols: Vec<_> = fragment.symbols.iter().map(Name::to_abi).collect();
        self.hand_over(&abi::Fragment { sections: Slice::new(&sections), symbols: Slice::new(&symbols) });
    }
}

impl Section {
    fn to_abi(&self) -> abi::FragmentSection {
        let (home, owner, offset) = match &self.home {
            Home::Plain => (HomeKind::Plain, "", 0),
            Home::Group(signature) => (HomeKind::Group, &**signature, 0),
            Home::GroupOf(function) => (HomeKind::GroupOf, &**function, 0),
            Home::Inline(function, offset) => (HomeKind::Inline, &**function, *offset),
        };
        let &Self { kind, flags, entry_size, align, size, .. } = self;
        let (name, owner) = (Str::new(&self.name), Str::new(owner));
        let (bytes, relocations) = (Slice::new(&self.bytes), Slice::new(&self.relocations));
        abi::FragmentSection { name, owner, bytes, relocations, flags, entry_size, align, size, kind, offset, home }
    }
}

impl Name {
    fn to_abi(&self) -> abi::FragmentName {
        let (definition, index, value) = match self.definition {
            Definition::Elsewhere => (DefinitionKind::Elsewhere, 0, 0),
            Definition::At(section, offset) => (DefinitionKind::At, section, offset),
            Definition::Absolute(number) => (DefinitionKind::Absolute, 0, number),
            Definition::Common(align) => (DefinitionKind::Common, 0, align),
            Definition::Alias(symbol, offset) => (DefinitionKind::Alias, symbol, offset as u64),
            Definition::Version(symbol) => (DefinitionKind::Version, symbol, 0),
        };
        let &Self { kind, visibility, size, .. } = self;
        let (text, binding) = (Str::new(&self.text), self.binding.unwrap_or(abi::NO_BINDING));
        abi::FragmentName { text, value, size, index, definition, binding, kind, visibility }
    }
}
