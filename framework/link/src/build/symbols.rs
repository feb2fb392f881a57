//! Gives the module's symbols their entries in the symbol table.

use heddle_ir::SymbolData;
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Linkage, Symbol, SymbolKind, Visibility};

use super::Builder;
use crate::Error;
use crate::layout::{Binding, Definition, LinkSymbol, Place, Relocation, SymbolId, SymbolType, Target};
use crate::machine::Referent;

pub fn linker_name(symbol: &SymbolData) -> &str {
    symbol.name.strip_prefix('\x01').unwrap_or(&symbol.name)
}

/// The entry for a symbol, as if it were defined elsewhere.
fn imported(symbol: &SymbolData) -> LinkSymbol<'_> {
    let kind = match symbol.info.kind {
        _ if symbol.info.is_thread_local() => SymbolType::ThreadLocal,
        SymbolKind::Variable => SymbolType::Data,
        _ => SymbolType::Function,
    };
    let binding = if symbol.info.linkage == Linkage::ExternalWeak { Binding::Weak } else { Binding::Global };
    LinkSymbol { binding, visibility: symbol.info.visibility, ..LinkSymbol::undefined(linker_name(symbol), kind) }
}

impl<'a> Builder<'a> {
    pub(super) fn symbol_id(&mut self, symbol: Symbol) -> SymbolId {
        if let Some(id) = self.symbol_ids[symbol.index()] {
            return id;
        }
        // `\x01f` and `f` are two symbols of the module, and one to the linker.
        let data = &self.module[symbol];
        let plain = data.name.strip_prefix('\x01').and_then(|plain| self.module.find(plain.as_bytes()));
        let id = match plain {
            Some(plain) if plain != symbol => self.symbol_id(plain),
            _ => self.layout.add_symbol(imported(data)),
        };
        *self.symbol_ids[symbol.index()].insert(id)
    }

    /// Imports a symbol that nothing refers to.
    pub(super) fn require(&mut self, name: &'a str) {
        self.layout.add_symbol(LinkSymbol::undefined(name, SymbolType::Function));
    }

    pub(super) fn define(&mut self, symbol: Symbol, definition: Definition, size: u64) -> SymbolId {
        let (id, data) = (self.symbol_id(symbol), &self.module[symbol]);
        let binding = match data.info.linkage {
            Linkage::Private => Binding::Private,
            Linkage::Internal => Binding::Local,
            Linkage::External => Binding::Global,
            _ if matches!(definition, Definition::Common { .. }) => Binding::Global,
            _ => Binding::Weak,
        };
        let visibility = if binding.is_local() { Visibility::Default } else { data.info.visibility };
        self.layout[id] = LinkSymbol { binding, visibility, definition, size, ..imported(data) };
        id
    }

    /// Where a symbol lies, once the first round has placed it.
    pub(super) fn place_of(&self, symbol: Symbol) -> Option<Place> {
        match self.layout[self.symbol_ids[symbol.index()]?].definition {
            Definition::At(place) => Some(place),
            _ => None,
        }
    }

    /// Defines a symbol at the place of an identical one that came before it.
    pub(super) fn place_twin(&mut self, twin: Symbol, original: Symbol) {
        let id = self.symbol_id(original);
        let LinkSymbol { definition, size, .. } = self.layout[id];
        self.define(twin, definition, size);
    }

    pub(super) fn place_alias(&mut self, alias: Symbol) -> Result<(), Error> {
        let (mut end, mut distance) = (alias, 0i64);
        for _ in 0..self.symbol_ids.len() {
            let heddle_ir::Definition::Alias { target, offset } = self.module[end].definition else { break };
            let passes_resolver = self.module[end].info.kind == SymbolKind::IndirectFunction;
            (end, distance) = (target, distance.wrapping_add(offset));
            if passes_resolver {
                return self.define_alias(alias, end, distance, Some(SymbolType::Ifunc));
            }
        }
        self.define_alias(alias, end, distance, None)
    }

    fn define_alias(
        &mut self,
        alias: Symbol,
        end: Symbol,
        distance: i64,
        kind: Option<SymbolType>,
    ) -> Result<(), Error> {
        let place = self.place_of(end).ok_or_else(|| {
            let [alias, end] = [alias, end].map(|symbol| &self.module[symbol].name);
            Error::new(format!("`{alias}` is an alias of `{end}`, which has no place in this module"))
        })?;
        let aliasee = self.symbol_id(end);
        let LinkSymbol { kind: aliasee_kind, size, .. } = self.layout[aliasee];
        let place = Place { offset: place.offset.wrapping_add_signed(distance), ..place };
        let id = self.define(alias, Definition::At(place), size.saturating_sub(distance as u64));
        self.layout[id].kind = kind.unwrap_or(aliasee_kind);
        Ok(())
    }

    pub(super) fn relocation(&mut self, offset: u64, kind: RelocKind, symbol: Symbol, addend: i64) -> Relocation {
        let id = self.symbol_id(symbol);
        // A linker takes whatever a library exports to be interposable, even if the module rules that out. It would
        // refuse a direct reference, and send a call through the PLT.
        let referent = || match kind {
            RelocKind::Relative32 => Some(Referent::Symbol),
            RelocKind::Call32 => Some(Referent::Callee),
            _ => (self.referent)(kind),
        };
        if self.is_for_library
            && (referent() == Some(Referent::Symbol)
                || referent() == Some(Referent::Callee) && self.module[symbol].info.is_dso_local())
            && let LinkSymbol { binding: Binding::Global, kind: SymbolType::Function | SymbolType::Data, .. } =
                self.layout[id]
            && let Some(place) = self.place_of(symbol).filter(|place| self.layout[place.section].group.is_none())
        {
            let kind = if kind == RelocKind::Call32 { RelocKind::Relative32 } else { kind };
            return Relocation::to_place(offset, kind, place, addend);
        }
        Relocation { offset, kind, target: Target::Symbol(id), addend }
    }
}
