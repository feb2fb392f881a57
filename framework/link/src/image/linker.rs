//! Fills an image: gives every symbol its value, writes the PLT and the GOT, and applies the relocations.

use heddle_plugin::code::RelocKind;

use super::imports::wrapper;
use super::map::goes_through_got;
use super::{Import, MemoryMap, Output};
use crate::Error;
use crate::layout::{Definition, Layout, Place, Relocation, SymbolType, Target};
use crate::machine::{Machine, PltEntry, Referent, Runtime};

/// What a symbol stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Value {
    /// An address, or a thread-local's offset in its block.
    Known(usize),
    /// As [`Import::Dynamic`].
    Dynamic(u32),
}

/// What a word of the image is to hold when the program runs.
#[derive(Clone, Copy)]
pub enum Fixup {
    /// The value plus the addend.
    Pointer(Value, i64),
    /// What the resolver at that address returns.
    Ifunc(usize),
    /// The two words of the argument of `__tls_get_addr`.
    TlsModule(Value),
    TlsOffset(Value),
    /// The contents of `__dso_handle`. The C library only looks at its address.
    Handle,
}

pub struct Linker<'a> {
    pub layout: &'a Layout<'a>,
    pub map: &'a MemoryMap,
    pub machine: &'a Machine,
    runtime: &'a Runtime,
    /// The image's address.
    pub base: usize,
    /// By symbol, its definition. For an ifunc that is its resolver.
    definitions: Vec<Value>,
}

impl<'a> Linker<'a> {
    pub fn new(
        layout: &'a Layout<'a>,
        map: &'a MemoryMap,
        (machine, runtime): (&'a Machine, &'a Runtime),
        imports: &[Option<Import>],
        base: usize,
    ) -> Self {
        let mut linker = Linker { layout, map, machine, runtime, base, definitions: Vec::with_capacity(imports.len()) };
        for (index, (symbol, import)) in layout.symbols.iter().zip(imports).enumerate() {
            let value = match (symbol.definition, *import) {
                (Definition::At(place), _) => Value::Known(linker.address(place)),
                (_, Some(import)) => linker.imported(import),
                _ => Value::Known(base + map.common_offsets[index]),
            };
            linker.definitions.push(value);
        }
        linker
    }

    fn imported(&self, import: Import) -> Value {
        Value::Known(match import {
            Import::Dynamic(number) => return Value::Dynamic(number),
            Import::Address(address) => address,
            Import::Start(output) => self.base + self.map[output].start,
            Import::End(output) => self.base + self.map[output].end,
            Import::Handle => self.base + self.map.handle(),
            Import::SectionStart(first) => self.section_address(first),
            Import::SectionEnd(last) => self.section_address(last) + self.layout.sections[last].size as usize,
        })
    }

    /// For a thread-local section, its offset in the block.
    pub fn section_address(&self, section: usize) -> usize {
        match Output::of(self.layout.sections[section].kind) {
            Output::TlsData | Output::TlsBss => self.map.section_offsets[section],
            Output::NotLoaded => 0,
            _ => self.base + self.map.section_offsets[section],
        }
    }

    pub fn address(&self, place: Place) -> usize {
        self.section_address(place.section.index()).wrapping_add(place.offset as usize)
    }

    /// The value that the program sees.
    pub fn value(&self, symbol: usize) -> Value {
        match self.map.entries(symbol) {
            Some((plt, _)) if self.is_its_plt_entry(symbol) => Value::Known(self.base + plt),
            _ => self.definitions[symbol],
        }
    }

    /// Then the first word of its GOT entry is where the PLT entry leads, and the second is the PLT entry's address.
    fn is_its_plt_entry(&self, symbol: usize) -> bool {
        let symbol = &self.layout.symbols[symbol];
        symbol.kind == SymbolType::Ifunc || wrapper(symbol).is_some()
    }

    /// Writes over the zeros of `image`, up to its bss. `fix` is given an address, and returns the word to put there.
    pub fn link(&self, image: &mut [u8], fix: &mut impl FnMut(usize, Fixup) -> usize) -> Result<(), Error> {
        for (index, section) in self.layout.sections.iter().enumerate() {
            let offset = match Output::of(section.kind) {
                Output::Bss | Output::TlsBss | Output::NotLoaded => continue,
                Output::TlsData => self.map[Output::TlsData].start + self.map.section_offsets[index],
                _ => self.map.section_offsets[index],
            };
            section.copy_to(&mut image[offset..], self.machine.padding);
            for relocation in &section.relocations {
                let field = offset + relocation.offset as usize;
                self.apply(relocation, self.base + field, &mut image[field..], fix)?;
            }
        }
        self.write_tables(image, fix);
        Ok(())
    }

    fn write_tables(&self, image: &mut [u8], fix: &mut impl FnMut(usize, Fixup) -> usize) {
        let mut set = |image: &mut [u8], offset: usize, fixup| {
            image[offset..][..8].copy_from_slice(&fix(self.base + offset, fixup).to_le_bytes());
        };
        set(image, self.map.handle(), Fixup::Handle);
        for (index, symbol) in self.layout.symbols.iter().enumerate() {
            let Some((plt, got)) = self.map.entries(index) else { continue };
            match (symbol.kind, self.definitions[index]) {
                (SymbolType::ThreadLocal, variable) => {
                    set(image, got, Fixup::TlsModule(variable));
                    set(image, got + 8, Fixup::TlsOffset(variable));
                    continue;
                }
                (SymbolType::Ifunc, Value::Known(resolver)) => set(image, got, Fixup::Ifunc(resolver)),
                (_, definition) => set(image, got, Fixup::Pointer(definition, 0)),
            }
            if self.is_its_plt_entry(index) {
                set(image, got + 8, Fixup::Pointer(self.value(index), 0));
            }
            let extra_argument = wrapper(symbol).map(|(_, argument)| (argument, self.base + self.map.handle()));
            let entry = PltEntry { got_entry: self.base + got, extra_argument };
            (self.runtime.write_plt_entry)(&mut image[plt..], self.base + plt, entry);
        }
    }

    fn apply(
        &self,
        relocation: &Relocation,
        address: usize,
        field: &mut [u8],
        fix: &mut impl FnMut(usize, Fixup) -> usize,
    ) -> Result<(), Error> {
        let (symbol, value) = match relocation.target {
            Target::Symbol(symbol) => (Some(symbol.index()), self.value(symbol.index())),
            Target::Section(section) => (None, Value::Known(self.section_address(section.index()))),
        };
        let name = || symbol.map_or("the module's data", |symbol| self.layout.symbols[symbol].name);
        let (plt, got) = symbol.and_then(|symbol| self.map.entries(symbol)).unzip();
        let distance_to = |target: usize| (target.wrapping_sub(address) as i64).wrapping_add(relocation.addend);
        let direct = if let Value::Known(target) = value { Some(distance_to(target)) } else { None };
        let through_plt = || {
            let is_function = self.layout.symbols[symbol?].kind == SymbolType::Function;
            Some(distance_to(self.base + plt.filter(|_| is_function)?))
        };
        let too_far = || Error::new(format!("`{}` is too far from the code that uses it", name()));
        let through_got = || {
            let second_word = if self.is_its_plt_entry(symbol?) { 8 } else { 0 };
            Some(distance_to(self.base + got? + second_word))
        };

        let distance = match relocation.kind {
            kind if let Some(referent) = (self.runtime.referent)(kind).filter(|&it| it != Referent::Other) => {
                let mut fill = |distance: Option<i64>| {
                    (self.runtime.fill)(kind, field, address, address.wrapping_add_signed(distance? as isize))
                };
                let filled = match referent {
                    Referent::GotEntry => fill(through_got()),
                    Referent::Callee => fill(direct).or_else(|| fill(plt.map(|plt| distance_to(self.base + plt)))),
                    _ => fill(direct),
                };
                return filled.ok_or_else(too_far);
            }
            RelocKind::Absolute64 => {
                field[..8].copy_from_slice(&fix(address, Fixup::Pointer(value, relocation.addend)).to_le_bytes());
                return Ok(());
            }
            RelocKind::Relative64 => {
                field[..8].copy_from_slice(&direct.or_else(through_plt).ok_or_else(too_far)?.to_le_bytes());
                return Ok(());
            }
            RelocKind::Relative32 | RelocKind::Call32 => {
                direct.filter(|&distance| i32::try_from(distance).is_ok()).or_else(through_plt)
            }
            kind if goes_through_got(kind, self.runtime) => through_got(),
            RelocKind::TlsInitialExec32 | RelocKind::TlsLocalExec32 => {
                let name = name();
                return Err(Error::new(format!(
                    "JIT code must reach `{name}` by the general-dynamic thread-local model"
                )));
            }
            _ => return Err(Error::new(format!("code in memory cannot refer to `{}` in this way", name()))),
        };
        let distance = distance.and_then(|distance| i32::try_from(distance).ok()).ok_or_else(too_far)?;
        field[..4].copy_from_slice(&distance.to_le_bytes());
        Ok(())
    }

    /// Each function of the module, with its address and size.
    pub fn functions(&self) -> impl Iterator<Item = (&str, usize, u64)> {
        self.layout.symbols.iter().filter_map(|symbol| match symbol.definition {
            Definition::At(place) if symbol.kind == SymbolType::Function => {
                Some((symbol.name, self.address(place), symbol.size))
            }
            _ => None,
        })
    }
}
