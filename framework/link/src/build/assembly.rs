//! Joins what the target has made of the module's assembly to the compiled code.
//!
//! Its sections come first, as the text does in the output of other compilers. Its symbols are the module's of the same
//! names. What it has for the inside of a function covers the bytes that the back end set aside.

use std::borrow::Cow;

use heddle_plugin::Symbol;
use heddle_plugin::Visibility;
use heddle_plugin::code::RelocKind;
use heddle_plugin::fragment::{self, Fragment, Home, Name};
use object::elf;
use rustc_hash::FxHashMap;

use super::{Builder, Destination};
use crate::layout::{
    Binding, Definition, LinkSymbol, Place, Relocation, Section, SectionId, SectionKind, SymbolId, SymbolType, Target,
};
use crate::{Error, Machine};

/// A fragment, and what has become of its sections and its names.
pub struct Joined<'a> {
    fragment: &'a Fragment,
    places: Vec<Option<Place>>,
    /// A name that nothing defines or needs gets no entry in the symbol table.
    ids: Vec<Option<SymbolId>>,
    /// The members of each group that the module does not have itself.
    groups: Vec<(&'a str, SectionId)>,
}

impl<'a> Builder<'a> {
    /// Before anything else is placed.
    pub(super) fn place_assembly(&mut self, fragment: &'a Fragment) -> Result<Joined<'a>, Error> {
        let (places, ids) = (vec![None; fragment.sections.len()], vec![None; fragment.symbols.len()]);
        let mut joined = Joined { fragment, places, ids, groups: Vec::new() };
        let comdats: FxHashMap<&str, u32> = self.module.comdats.iter().map(|comdat| &*comdat.name).zip(0..).collect();
        let mut is_labelled = vec![false; fragment.sections.len()];
        for name in &fragment.symbols {
            if let fragment::Definition::At(section, _) = name.definition {
                is_labelled[section as usize] = true;
            }
        }
        for (index, section) in fragment.sections.iter().enumerate() {
            let (name, kind) = (Cow::from(&*section.name), kind_of(section)?);
            let is_needless = section.size == 0 && !is_labelled[index] && matches!(&*name, ".text" | ".note.GNU-stack");
            let id = match &section.home {
                Home::Inline(..) => continue,
                _ if is_needless || kind == SectionKind::EhFrame => continue,
                Home::Plain => self.named_section(name, kind, None),
                Home::GroupOf(function) => {
                    self.named_section(name, kind, self.module[self.function_named(function)?].comdat)
                }
                Home::Group(signature) => match comdats.get(&**signature) {
                    Some(&comdat) => self.named_section(name, kind, Some(comdat)),
                    None => {
                        joined.groups.push((signature, self.layout.add_section(Section::new(name, kind))));
                        joined.groups[joined.groups.len() - 1].1
                    }
                },
            };
            self.layout[id].retained |= section.flags & elf::SHF_GNU_RETAIN.0 != 0;
            joined.places[index] = Some(self.append_assembled(id, section));
        }
        Ok(joined)
    }

    fn append_assembled(&mut self, id: SectionId, section: &'a fragment::Section) -> Place {
        Place { section: id, offset: self.layout[id].append(&section.bytes, section.size, section.align) }
    }

    fn function_named(&self, name: &str) -> Result<Symbol, Error> {
        let function = self.module.find(name.as_bytes()).filter(|symbol| self.is_emitted[symbol.index()]);
        function.ok_or_else(|| Error::new(format!("assembly stands in `{name}`, which the module does not define")))
    }

    /// Once the module's own symbols and unwind records have their places.
    pub(super) fn link_assembly(
        &mut self,
        mut joined: Joined<'a>,
        machine: &Machine,
        destination: Destination,
    ) -> Result<(), Error> {
        let fragment = joined.fragment;
        for (section, place) in fragment.sections.iter().zip(&mut joined.places) {
            if let Home::Inline(name, offset) = &section.home {
                *place = Some(self.cover(name, (*offset).into(), section)?);
            } else if kind_of(section)? == SectionKind::EhFrame {
                let known = self.layout.section_of_kind(SectionKind::EhFrame);
                let id =
                    known.unwrap_or_else(|| self.layout.add_section(Section::new(".eh_frame", SectionKind::EhFrame)));
                // Padding would read as the end of the table.
                self.layout[id].align = self.layout[id].align.max(section.align);
                *place = Some(Place { section: id, offset: self.layout[id].append(&section.bytes, section.size, 1) });
            }
        }
        // An alias needs the place of what it stands for.
        let is_alias = |index: &usize| matches!(fragment.symbols[*index].definition, fragment::Definition::Alias(..));
        let (aliases, others): (Vec<usize>, Vec<usize>) = (0..fragment.symbols.len()).partition(is_alias);
        others.into_iter().chain(aliases).try_for_each(|index| self.describe(&mut joined, index, destination))?;
        self.name_groups(&joined);

        for (index, section) in fragment.sections.iter().enumerate() {
            let Some(start) = joined.places[index] else { continue };
            for &fragment::Relocation { offset, kind, symbol, addend } in &section.relocations {
                let kind = machine
                    .relocation_kind(kind)
                    .filter(|kind| kind.width().is_some_and(|it| offset + it as u64 <= section.size));
                let kind =
                    kind.ok_or_else(|| Error::new(format!("assembly has a bad relocation in `{}`", section.name)))?;
                let id = self.id_of(&mut joined, symbol as usize);
                let relocation = self.assembled_relocation(start.offset + offset, kind, id, addend);
                self.layout[start.section].relocations.push(relocation);
            }
        }
        for name in &fragment.symbols {
            if let fragment::Definition::Version(original) = name.definition {
                self.add_version(&joined, &name.text, original as usize);
            }
        }
        Ok(())
    }

    fn cover(&mut self, function: &str, offset: u64, section: &'a fragment::Section) -> Result<Place, Error> {
        let id = self.symbol_id(self.function_named(function)?);
        let LinkSymbol { definition: Definition::At(start), size, .. } = self.layout[id] else {
            return Err(Error::new(format!("assembly stands in `{function}`, which has no code")));
        };
        if offset.saturating_add(section.size) > size {
            return Err(Error::new(format!("assembly lies past the end of `{function}`")));
        }
        self.layout[start.section].put(start.offset + offset, &section.bytes);
        Ok(Place { offset: start.offset + offset, ..start })
    }

    fn module_symbol(&self, name: &str) -> Option<Symbol> {
        let find = |name: &str| self.module.find(name.as_bytes());
        if name.is_empty() { None } else { find(name).or_else(|| find(&format!("\x01{name}"))) }
    }

    /// The entry of a name, if anything has needed one so far.
    fn known_id(&self, joined: &Joined<'a>, index: usize) -> Option<SymbolId> {
        joined.ids[index].or_else(|| self.symbol_ids[self.module_symbol(&joined.fragment.symbols[index].text)?.index()])
    }

    fn id_of(&mut self, joined: &mut Joined<'a>, index: usize) -> SymbolId {
        let text = &joined.fragment.symbols[index].text;
        *joined.ids[index].get_or_insert_with(|| match self.module_symbol(text) {
            Some(symbol) => self.symbol_id(symbol),
            None => self.layout.add_symbol(LinkSymbol::undefined(text, SymbolType::Data)),
        })
    }

    /// Gives a symbol all that the text says of it.
    fn describe(&mut self, joined: &mut Joined<'a>, index: usize, destination: Destination) -> Result<(), Error> {
        let name @ Name { text, .. } = &joined.fragment.symbols[index];
        let is_shared = self.known_id(joined, index).is_some() || name.binding.is_some_and(|it| it != elf::STB_LOCAL.0);
        let (mut kind, mut size) = (SymbolType::Label, 0);
        let definition = match name.definition {
            fragment::Definition::Version(_) => return Ok(()),
            fragment::Definition::Elsewhere if name.visibility != 0 || name.kind == elf::STT_TLS.0 => None,
            fragment::Definition::Elsewhere | fragment::Definition::Absolute(_) | fragment::Definition::Alias(..)
                if !is_shared =>
            {
                return Ok(());
            }
            fragment::Definition::Elsewhere => None,
            fragment::Definition::Absolute(_) if destination != Destination::Object => {
                return Err(Error::new(format!(
                    "`{text}` is a number, and code that runs in memory cannot refer to it"
                )));
            }
            fragment::Definition::Absolute(number) => Some(Definition::Absolute(number)),
            fragment::Definition::Common(align) => Some(Definition::Common { align }),
            fragment::Definition::At(section, offset) => {
                let start = joined.places[section as usize].expect("a section with a label has a place");
                // An image shows only functions and data to libraries, debuggers and profilers.
                if destination != Destination::Object && !text.is_empty() {
                    let is_code = self.layout[start.section].kind == SectionKind::Code;
                    kind = if is_code { SymbolType::Function } else { SymbolType::Data };
                }
                Some(Definition::At(Place { offset: start.offset.wrapping_add(offset), ..start }))
            }
            fragment::Definition::Alias(target, distance) => {
                let target = self.id_of(joined, target as usize);
                let LinkSymbol { definition: Definition::At(place), .. } = self.layout[target] else {
                    let target = self.layout[target].name;
                    return Err(Error::new(format!(
                        "`{text}` is an alias of `{target}`, which has no place in this module"
                    )));
                };
                (kind, size) = (self.layout[target].kind, self.layout[target].size);
                Some(Definition::At(Place { offset: place.offset.wrapping_add_signed(distance), ..place }))
            }
        };
        let id = self.id_of(joined, index);
        let symbol = &mut self.layout[id];
        if let Some(definition) = definition {
            if symbol.is_defined() {
                return Err(Error::new(format!("`{text}` is defined both by assembly and by the module")));
            }
            (symbol.definition, symbol.kind, symbol.size) = (definition, kind, size);
            if symbol.binding != Binding::Weak {
                symbol.binding = if text.is_empty() { Binding::Private } else { Binding::Local };
            }
        }
        symbol.binding = match name.binding.map(elf::SymbolBind) {
            Some(elf::STB_WEAK) => Binding::Weak,
            Some(elf::STB_GLOBAL) if symbol.binding != Binding::Weak => Binding::Global,
            Some(elf::STB_LOCAL) if symbol.is_defined() && !symbol.binding.is_local() => Binding::Local,
            _ => symbol.binding,
        };
        symbol.kind = match elf::SymbolType(name.kind) {
            elf::STT_FUNC => SymbolType::Function,
            elf::STT_OBJECT => SymbolType::Data,
            elf::STT_TLS => SymbolType::ThreadLocal,
            elf::STT_GNU_IFUNC if symbol.is_defined() => SymbolType::Ifunc,
            _ => symbol.kind,
        };
        symbol.visibility = match elf::SymbolVisibility(name.visibility) {
            elf::STV_DEFAULT => symbol.visibility,
            elf::STV_PROTECTED => Visibility::Protected,
            _ => Visibility::Hidden,
        };
        symbol.size = if name.size == 0 { symbol.size } else { name.size };
        Ok(())
    }

    /// A group's signature is the symbol of its name, or else is made up.
    fn name_groups(&mut self, joined: &Joined<'a>) {
        let named =
            joined.fragment.symbols.iter().zip(&joined.ids).filter_map(|(name, id)| Some((&*name.text, (*id)?)));
        let mut signatures: FxHashMap<&str, SymbolId> = named.collect();
        for &(name, section) in &joined.groups {
            let signature = *signatures.entry(name).or_insert_with(|| {
                let (binding, definition) = (Binding::Local, Definition::At(Place { section, offset: 0 }));
                self.layout.add_symbol(LinkSymbol {
                    binding,
                    definition,
                    ..LinkSymbol::undefined(name, SymbolType::Label)
                })
            });
            self.layout[section].group = Some(signature);
        }
    }

    fn assembled_relocation(&mut self, offset: u64, kind: RelocKind, id: SymbolId, addend: i64) -> Relocation {
        let symbol = &mut self.layout[id];
        // In memory, a function that is far away is reached through a stub.
        if kind == RelocKind::Call32 && !symbol.is_defined() {
            symbol.kind = SymbolType::Function;
        }
        let direct = if kind == RelocKind::Call32 { RelocKind::Relative32 } else { kind };
        if let LinkSymbol {
            binding: Binding::Private, definition: Definition::At(place), kind: SymbolType::Label, ..
        } = *symbol
            && matches!(direct, RelocKind::Relative32 | RelocKind::Relative64 | RelocKind::Absolute64)
            && !matches!(self.layout[place.section].kind, SectionKind::Strings | SectionKind::DebugStrings)
        {
            return Relocation::to_place(offset, direct, place, addend);
        }
        Relocation { offset, kind, target: Target::Symbol(id), addend }
    }

    /// A definition gets `name` as a second one. An import is made under that name alone.
    fn add_version(&mut self, joined: &Joined<'a>, name: &'a str, original: usize) {
        let Some(id) = self.known_id(joined, original) else { return };
        if self.layout[id].is_defined() {
            self.layout.add_symbol(LinkSymbol { name, ..self.layout[id] });
        } else {
            self.layout[id].name = name;
        }
    }
}

/// Of entries that may be merged, only strings of bytes are marked so. To keep the others apart is always right.
fn kind_of(section: &fragment::Section) -> Result<SectionKind, Error> {
    let (kind, flags) = (elf::SectionType(section.kind), elf::SectionFlags(section.flags));
    let has = |flag: elf::SectionFlags| flags.0 & flag.0 == flag.0;
    let is_strings = has(elf::SHF_MERGE | elf::SHF_STRINGS) && section.entry_size == 1 && section.align == 1;
    let [is_loaded, is_written, is_code, is_local] =
        [elf::SHF_ALLOC, elf::SHF_WRITE, elf::SHF_EXECINSTR, elf::SHF_TLS].map(has);
    let refusal = || Error::new(format!("the type and the flags of the section `{}` are not supported", section.name));
    Ok(match kind {
        _ if has(elf::SHF_EXCLUDE) || is_code && (is_written || !is_loaded) => return Err(refusal()),
        _ if section.name == ".eh_frame" => SectionKind::EhFrame,
        elf::SHT_NOTE if is_loaded => SectionKind::Note,
        elf::SHT_NOTE => SectionKind::DebugNote,
        elf::SHT_INIT_ARRAY => SectionKind::InitArray,
        elf::SHT_FINI_ARRAY => SectionKind::FiniArray,
        elf::SHT_PREINIT_ARRAY => SectionKind::PreinitArray,
        elf::SHT_NOBITS if is_local => SectionKind::TlsBss,
        elf::SHT_NOBITS if is_written => SectionKind::Bss,
        elf::SHT_NOBITS if is_loaded && !is_code => SectionKind::ReadOnlyZeros,
        elf::SHT_PROGBITS if !is_loaded && is_strings => SectionKind::DebugStrings,
        elf::SHT_PROGBITS if !is_loaded => SectionKind::Debug,
        elf::SHT_PROGBITS if is_code => SectionKind::Code,
        elf::SHT_PROGBITS if is_local => SectionKind::TlsData,
        elf::SHT_PROGBITS if is_written => SectionKind::Data,
        elf::SHT_PROGBITS if is_strings => SectionKind::Strings,
        elf::SHT_PROGBITS => SectionKind::ReadOnly,
        _ => return Err(refusal()),
    })
}
