//! Chooses the section that each thing goes in.

use std::borrow::Cow;

use heddle_ir::{ComdatKind, Module};
use heddle_plugin::{Linkage, Symbol, SymbolFlags};
use rustc_hash::FxHashMap;

use super::Builder;
use super::symbols::linker_name;
use crate::layout::{
    Binding, Definition, LinkSymbol, Place, Section, SectionId, SectionKind, SymbolId, SymbolType, is_in_family,
};

/// What a section holds, with the name that it has unless a symbol asks for another.
#[derive(Clone, Copy, PartialEq)]
pub struct Contents(pub SectionKind, pub &'static str);

impl Contents {
    pub const CODE: Self = Self(SectionKind::Code, ".text");
    pub const HOT_CODE: Self = Self(SectionKind::Code, ".text.hot");
    pub const COLD_CODE: Self = Self(SectionKind::Code, ".text.unlikely");
    pub const READ_ONLY_ZEROS: Self = Self(SectionKind::ReadOnlyZeros, ".rodata.zeros");
    pub const READ_ONLY: Self = Self(SectionKind::ReadOnly, ".rodata");
    pub const STRINGS: Self = Self(SectionKind::Strings, ".rodata.str1.1");
    pub const EXCEPTIONS: Self = Self(SectionKind::ReadOnly, ".gcc_except_table");
    pub const RELRO: Self = Self(SectionKind::RelRo, ".data.rel.ro");
    pub const DATA: Self = Self(SectionKind::Data, ".data");
    pub const BSS: Self = Self(SectionKind::Bss, ".bss");
    pub const TLS_DATA: Self = Self(SectionKind::TlsData, ".tdata");
    pub const TLS_BSS: Self = Self(SectionKind::TlsBss, ".tbss");
    pub const INIT_ARRAY: Self = Self(SectionKind::InitArray, ".init_array");
    pub const FINI_ARRAY: Self = Self(SectionKind::FiniArray, ".fini_array");
    pub const CTORS: Self = Self(SectionKind::Data, ".ctors");
    pub const DTORS: Self = Self(SectionKind::Data, ".dtors");
}

pub struct Sections<'a> {
    by_name_and_comdat: FxHashMap<(Cow<'a, str>, Option<u32>), SectionId>,
    /// By name, and by the section that each goes with.
    companions: FxHashMap<(&'a str, SectionId), SectionId>,
    /// By comdat.
    signatures: Vec<Option<SymbolId>>,
}

impl Sections<'_> {
    pub fn new(module: &Module) -> Self {
        let (by_name_and_comdat, companions) = Default::default();
        Sections { by_name_and_comdat, companions, signatures: vec![None; module.comdats.len()] }
    }
}

impl<'a> Builder<'a> {
    /// The section for a symbol's own bytes. One that is retained shares it with nothing, so as to keep nothing else.
    pub(super) fn home_section(&mut self, symbol: Symbol, contents: Contents, is_separate: bool) -> SectionId {
        let data = &self.module[symbol];
        let is_retained = data.info.flags.contains(SymbolFlags::RETAIN);
        let section = match &*data.section {
            "" => self.default_section(symbol, contents, is_separate || is_retained),
            name if is_retained => self.new_section(name.into(), kind_for_name(name, contents.0), data.comdat),
            name => self.named_section(name.into(), kind_for_name(name, contents.0), data.comdat),
        };
        self.layout[section].retained |= is_retained;
        section
    }

    /// The section for bytes that belong to `owner`, and go with it if the linker drops it.
    pub(super) fn default_section(&mut self, owner: Symbol, contents: Contents, is_separate: bool) -> SectionId {
        let (Contents(kind, name), owner) = (contents, &self.module[owner]);
        let is_shared = contents == Contents::STRINGS || !is_separate && owner.comdat.is_none();
        if is_shared {
            self.named_section(name.into(), kind, owner.comdat)
        } else if self.options.no_unique_section_names {
            self.new_section(name.into(), kind, owner.comdat)
        } else {
            self.named_section(format!("{name}.{}", linker_name(owner)).into(), kind, owner.comdat)
        }
    }

    pub(super) fn named_section(&mut self, name: Cow<'a, str>, kind: SectionKind, comdat: Option<u32>) -> SectionId {
        let key = (name, self.group_of(comdat));
        if let Some(&id) = self.sections.by_name_and_comdat.get(&key)
            && let Some(kind) = self.layout[id].kind.merge(kind)
        {
            self.layout[id].kind = kind;
            return id;
        }
        let id = self.new_section(key.0.clone(), kind, comdat);
        self.sections.by_name_and_comdat.insert(key, id);
        id
    }

    /// A section of data that the linker keeps for just as long as another.
    pub(super) fn companion_section(&mut self, name: &'a str, of: SectionId) -> SectionId {
        *self.sections.companions.entry((name, of)).or_insert_with(|| {
            let group = self.layout[of].group;
            self.layout.add_section(Section { group, goes_with: Some(of), ..Section::new(name, SectionKind::Data) })
        })
    }

    fn new_section(&mut self, name: Cow<'a, str>, kind: SectionKind, comdat: Option<u32>) -> SectionId {
        let id = self.layout.add_section(Section::new(name, kind));
        self.layout[id].group = self.group_of(comdat).map(|comdat| self.signature(comdat, id));
        id
    }

    /// A comdat needs a group only if the linker may drop it for another.
    fn group_of(&self, comdat: Option<u32>) -> Option<u32> {
        comdat.filter(|&comdat| self.module.comdats[comdat as usize].kind == ComdatKind::Any)
    }

    /// The symbol that names a comdat's group. One is made up, in `section`, if no member has that name.
    fn signature(&mut self, comdat: u32, section: SectionId) -> SymbolId {
        if let Some(signature) = self.sections.signatures[comdat as usize] {
            return signature;
        }
        let name = &self.module.comdats[comdat as usize].name;
        let signature = match self.module.find(name.as_bytes()) {
            Some(member) if self.is_emitted[member.index()] && self.module[member].info.linkage != Linkage::Private => {
                self.symbol_id(member)
            }
            _ => {
                let definition = Definition::At(Place { section, offset: 0 });
                self.layout.add_symbol(LinkSymbol {
                    binding: Binding::Local,
                    definition,
                    ..LinkSymbol::undefined(name, SymbolType::Label)
                })
            }
        };
        *self.sections.signatures[comdat as usize].insert(signature)
    }
}

/// Some names mean something to a linker, whatever is put in them. Only those that mean zeros can do without contents.
fn kind_for_name(name: &str, kind: SectionKind) -> SectionKind {
    match kind {
        _ if is_in_family(name, ".preinit_array") => SectionKind::PreinitArray,
        _ if is_in_family(name, ".init_array") => SectionKind::InitArray,
        _ if is_in_family(name, ".fini_array") => SectionKind::FiniArray,
        _ if name.starts_with(".note") => SectionKind::Note,
        SectionKind::Strings | SectionKind::ReadOnlyZeros => SectionKind::ReadOnly,
        SectionKind::Bss if !means_bss(name) => SectionKind::Data,
        SectionKind::TlsBss if !is_in_family(name, ".tbss") => SectionKind::TlsData,
        _ => kind,
    }
}

pub fn means_bss(name: &str) -> bool {
    [".bss", ".sbss", ".gnu.linkonce.b"].iter().any(|family| is_in_family(name, family))
}
