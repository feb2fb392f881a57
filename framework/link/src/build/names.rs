//! Gives the module's symbols their entries in the symbol table.

use heddle_ir::SymbolData;
use heddle_plugin::{Linkage, Symbol, SymbolKind, Visibility};
use object::elf;

use super::Builder;
use crate::Error;
use crate::layout::{Binding, Definition, Name, NameId, NameKind, Place, Relocation, Target};

pub fn linker_name(symbol: &SymbolData) -> &str {
    symbol.name.strip_prefix('\x01').unwrap_or(&symbol.name)
}

/// The entry for a symbol, as if it were defined elsewhere.
fn imported(symbol: &SymbolData) -> Name<'_> {
    let kind = match symbol.info.kind {
        _ if symbol.info.is_thread_local() => NameKind::ThreadLocal,
        SymbolKind::Variable => NameKind::Data,
        _ => NameKind::Function,
    };
    let binding = if symbol.info.linkage == Linkage::ExternalWeak { Binding::Weak } else { Binding::Global };
    Name { binding, visibility: symbol.info.visibility, ..Name::import(linker_name(symbol), kind) }
}

impl<'a> Builder<'a> {
    pub(super) fn name(&mut self, symbol: Symbol) -> NameId {
        if let Some(name) = self.names[symbol.index()] {
            return name;
        }
        // `\x01f` and `f` are two symbols of the module, and one to the linker.
        let data = &self.module[symbol];
        let twin = data.name.strip_prefix('\x01').and_then(|plain| self.module.find(plain.as_bytes()));
        let name = match twin {
            Some(twin) if twin != symbol => self.name(twin),
            _ => self.layout.add_name(imported(data)),
        };
        *self.names[symbol.index()].insert(name)
    }

    /// Imports a name that nothing refers to.
    pub(super) fn require(&mut self, name: &'a str) {
        self.layout.add_name(Name::import(name, NameKind::Function));
    }

    pub(super) fn define(&mut self, symbol: Symbol, definition: Definition, size: u64) -> NameId {
        let (name, data) = (self.name(symbol), &self.module[symbol]);
        let binding = match data.info.linkage {
            Linkage::Private => Binding::Private,
            Linkage::Internal => Binding::Local,
            Linkage::External => Binding::Global,
            _ if matches!(definition, Definition::Common { .. }) => Binding::Global,
            _ => Binding::Weak,
        };
        let visibility = if binding.is_local() { Visibility::Default } else { data.info.visibility };
        self.layout[name] = Name { binding, visibility, definition, size, ..imported(data) };
        name
    }

    /// Where a symbol lies, once the first round has placed it.
    pub(super) fn place_of(&self, symbol: Symbol) -> Option<Place> {
        match self.layout[self.names[symbol.index()]?].definition {
            Definition::At(place) => Some(place),
            _ => None,
        }
    }

    pub(super) fn place_alias(&mut self, alias: Symbol) -> Result<(), Error> {
        let (mut end, mut distance) = (alias, 0i64);
        for _ in 0..self.names.len() {
            let heddle_ir::Definition::Alias { target, offset } = self.module[end].definition else { break };
            let passes_resolver = self.module[end].info.kind == SymbolKind::IndirectFunction;
            (end, distance) = (target, distance.wrapping_add(offset));
            if passes_resolver {
                return self.define_alias(alias, end, distance, Some(NameKind::Indirect));
            }
        }
        self.define_alias(alias, end, distance, None)
    }

    fn define_alias(&mut self, alias: Symbol, end: Symbol, distance: i64, kind: Option<NameKind>) -> Result<(), Error> {
        let place = self.place_of(end).ok_or_else(|| {
            let [alias, end] = [alias, end].map(|symbol| &self.module[symbol].name);
            Error::new(format!("`{alias}` is an alias of `{end}`, which has no place in this module"))
        })?;
        let aliasee = self.name(end);
        let Name { kind: aliasee_kind, size, .. } = self.layout[aliasee];
        let place = Place { offset: place.offset.wrapping_add_signed(distance), ..place };
        let name = self.define(alias, Definition::At(place), size.saturating_sub(distance as u64));
        self.layout[name].kind = kind.unwrap_or(aliasee_kind);
        Ok(())
    }

    pub(super) fn relocation(
        &mut self,
        offset: u64,
        kind: elf::RelocationType,
        symbol: Symbol,
        addend: i64,
    ) -> Relocation {
        let name = self.name(symbol);
        // A linker refuses a direct reference to what a library exports, even if the module rules out interposition.
        if self.is_for_library
            && kind == elf::R_X86_64_PC32
            && let Name { binding: Binding::Global, kind: NameKind::Function | NameKind::Data, .. } = self.layout[name]
            && let Some(place) = self.place_of(symbol).filter(|place| self.layout[place.section].group.is_none())
        {
            return Relocation::to_place(offset, kind, place, addend);
        }
        Relocation { offset, kind, target: Target::Name(name), addend }
    }
}
