//! Chooses the section that each thing goes in.

use std::borrow::Cow;

use heddle_ir::{ComdatKind, Module};
use heddle_plugin::{Linkage, Symbol, SymbolFlags};
use rustc_hash::FxHashMap;

use super::Builder;
use super::names::linker_name;
use crate::layout::{Binding, Definition, Name, NameId, NameKind, Place, Section, SectionId, SectionKind};

/// What a section holds, with the name that it has unless a symbol asks for another.
#[derive(Clone, Copy, PartialEq)]
pub struct Contents(pub SectionKind, pub &'static str);

impl Contents {
    pub const CODE: Self = Self(SectionKind::Code, ".text");
    pub const READ_ONLY: Self = Self(SectionKind::ReadOnly, ".rodata");
    pub const STRINGS: Self = Self(SectionKind::Strings, ".rodata.str1.1");
    pub const EXCEPTIONS: Self = Self(SectionKind::ReadOnly, ".gcc_except_table");
    pub const RELOCATED: Self = Self(SectionKind::Relocated, ".data.rel.ro");
    pub const DATA: Self = Self(SectionKind::Data, ".data");
    pub const ZEROS: Self = Self(SectionKind::Zeros, ".bss");
    pub const THREAD_DATA: Self = Self(SectionKind::ThreadData, ".tdata");
    pub const THREAD_ZEROS: Self = Self(SectionKind::ThreadZeros, ".tbss");
    pub const INIT_ARRAY: Self = Self(SectionKind::Constructors, ".init_array");
    pub const FINI_ARRAY: Self = Self(SectionKind::Destructors, ".fini_array");
    pub const CTORS: Self = Self(SectionKind::Data, ".ctors");
    pub const DTORS: Self = Self(SectionKind::Data, ".dtors");
}

/// The sections whose names mean something to a linker, whatever is put in them.
const SPECIAL_NAMES: [(&str, SectionKind); 4] = [
    (".init_array", SectionKind::Constructors),
    (".preinit_array", SectionKind::EarlyConstructors),
    (".fini_array", SectionKind::Destructors),
    (".note", SectionKind::Note),
];

pub struct Sections<'a> {
    by_name_and_comdat: FxHashMap<(Cow<'a, str>, Option<u32>), SectionId>,
    /// By comdat.
    signatures: Vec<Option<NameId>>,
}

impl Sections<'_> {
    pub fn new(module: &Module) -> Self {
        Sections { by_name_and_comdat: FxHashMap::default(), signatures: vec![None; module.comdats.len()] }
    }
}

impl<'a> Builder<'a> {
    /// The section for a symbol's own bytes.
    pub(super) fn home_section(&mut self, symbol: Symbol, contents: Contents, is_separate: bool) -> SectionId {
        let data = &self.module[symbol];
        let section = match &*data.section {
            "" => self.usual_section(symbol, contents, is_separate),
            name => self.named_section(name.into(), kind_for_name(name, contents.0), data.comdat),
        };
        if data.info.flags.contains(SymbolFlags::USED) && (is_separate || !data.section.is_empty()) {
            self.layout[section].retained = true;
        }
        section
    }

    /// The section for bytes that belong to `owner`, and go with it if the linker drops it.
    pub(super) fn usual_section(&mut self, owner: Symbol, contents: Contents, is_separate: bool) -> SectionId {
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
            && let Some(kind) = common_kind(self.layout[id].kind, kind)
        {
            self.layout[id].kind = kind;
            return id;
        }
        let id = self.new_section(key.0.clone(), kind, comdat);
        self.sections.by_name_and_comdat.insert(key, id);
        id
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
    fn signature(&mut self, comdat: u32, section: SectionId) -> NameId {
        if let Some(signature) = self.sections.signatures[comdat as usize] {
            return signature;
        }
        let text = &self.module.comdats[comdat as usize].name;
        let signature = match self.module.find(text.as_bytes()) {
            Some(member) if self.is_emitted[member.index()] && self.module[member].info.linkage != Linkage::Private => {
                self.name(member)
            }
            _ => {
                let definition = Definition::At(Place { section, offset: 0 });
                self.layout.add_name(Name {
                    binding: Binding::Local,
                    definition,
                    ..Name::import(text, NameKind::Label)
                })
            }
        };
        *self.sections.signatures[comdat as usize].insert(signature)
    }
}

fn kind_for_name(name: &str, kind: SectionKind) -> SectionKind {
    let is_in = |family: &str| name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    match kind {
        _ if let Some(&(_, special)) = SPECIAL_NAMES.iter().find(|(family, _)| is_in(family)) => special,
        SectionKind::Strings => SectionKind::ReadOnly,
        SectionKind::Zeros if !is_in(".bss") => SectionKind::Data,
        SectionKind::ThreadZeros if !is_in(".tbss") => SectionKind::ThreadData,
        _ => kind,
    }
}

/// A kind of section that can hold what both of these do.
fn common_kind(first: SectionKind, second: SectionKind) -> Option<SectionKind> {
    const BY_PERMISSION: [SectionKind; 3] = [SectionKind::ReadOnly, SectionKind::Relocated, SectionKind::Data];
    let rank = |kind| BY_PERMISSION.iter().position(|&listed| listed == kind);
    if first == second { Some(first) } else { Some(BY_PERMISSION[rank(first)?.max(rank(second)?)]) }
}
