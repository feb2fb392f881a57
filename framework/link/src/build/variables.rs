//! Places global variables, and resolves the addresses and differences of addresses that they hold.

use heddle_ir::{Data, DataReloc, SymbolData};
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Linkage, Symbol, SymbolFlags, SymbolKind};

use super::Builder;
use super::sections::{Contents, means_bss};
use crate::Error;
use crate::layout::{Definition, Place, Relocation, SectionKind};

/// Constant zeros of this size take no room in the object.
const HUGE_CONSTANT: u64 = 1 << 20;

impl<'a> Builder<'a> {
    /// Returns its place, unless it leaves that to the linker.
    pub(super) fn place_variable(&mut self, symbol: Symbol, data: &'a Data) -> Option<Place> {
        let variable = &self.module[symbol];
        let (size, align) = (variable.info.size, u64::from(variable.info.align.max(1)));
        let contents = classify(variable, data);
        if variable.info.linkage == Linkage::Common && contents == Contents::BSS && variable.section.is_empty() {
            self.define(symbol, Definition::Common { align }, size.max(1));
            return None;
        }
        let contents = match contents {
            _ if means_bss(&variable.section) && data.is_zero() && !variable.info.is_thread_local() => Contents::BSS,
            Contents::BSS if self.options.no_bss => Contents::DATA,
            Contents::TLS_BSS if self.options.no_bss => Contents::TLS_DATA,
            contents => contents,
        };
        let section = self.home_section(symbol, contents, self.options.data_sections);
        // An empty variable has an address of its own, except where it would put a hole in a table.
        let offset = self.layout[section].reserve(size.max(variable.section.is_empty().into()), align);
        for (start, bytes) in &data.runs {
            self.layout[section].put(offset + start, bytes);
        }
        self.define(symbol, Definition::At(Place { section, offset }), size);
        Some(Place { section, offset })
    }

    pub(super) fn link_variable(&mut self, symbol: Symbol, data: &Data, start: Place) -> Result<(), Error> {
        for reloc in &data.relocs {
            self.link_field(reloc, Place { offset: start.offset + reloc.offset, ..start }).ok_or_else(|| {
                let what = if reloc.minus.is_some() { "a difference of addresses" } else { "an address" };
                let (variable, bits) = (&self.module[symbol].name, 8 * u32::from(reloc.width));
                Error::new(format!("`{variable}` holds {what}, in {bits} bits, that an ELF object cannot express"))
            })?;
        }
        Ok(())
    }

    fn link_field(&mut self, reloc: &DataReloc, field: Place) -> Option<()> {
        let DataReloc { width, target, minus, mut addend, .. } = *reloc;
        let kind = match minus {
            None if width == 8 => RelocKind::Absolute64,
            None if width == 4 => RelocKind::Absolute32,
            None => return None,
            Some(minus) => {
                let origin = self.place_of_target(minus)?;
                // The linker may take a weak target from another object, and moves merged strings.
                let is_replaceable = target.label == 0 && self.module[target.symbol].info.linkage.is_replaceable();
                let can_be_relocated = origin.section == field.section && matches!(width, 4 | 8);
                let is_fixed = |end: &Place| {
                    end.section == origin.section
                        && !(is_replaceable && can_be_relocated)
                        && self.layout[end.section].kind != SectionKind::Strings
                };
                if let Some(end) = self.place_of_target(target).filter(is_fixed) {
                    let distance = i128::from(end.offset) - i128::from(origin.offset) + i128::from(addend);
                    self.layout[field.section].put(field.offset, distance.to_le_bytes().get(..width.into())?.to_vec());
                    return Some(());
                }
                // `target - minus` is `target - field`, which a linker can compute, plus `field - minus`.
                if origin.section != field.section {
                    return None;
                }
                addend = addend.wrapping_add(field.offset.wrapping_sub(origin.offset) as i64);
                let info = &self.module[target.symbol].info;
                match width {
                    4 if info.kind == SymbolKind::Function && target.label == 0 && !info.is_dso_local() => {
                        RelocKind::Call32
                    }
                    4 => RelocKind::Relative32,
                    8 => RelocKind::Relative64,
                    _ => return None,
                }
            }
        };
        let relocation = match target.label {
            0 => self.relocation(field.offset, kind, target.symbol, addend),
            _ => Relocation::to_place(field.offset, kind, self.place_of_target(target)?, addend),
        };
        self.layout[field.section].relocations.push(relocation);
        Some(())
    }

    fn place_of_target(&self, target: heddle_ir::Target) -> Option<Place> {
        let start = self.place_of(target.symbol)?;
        if target.label == 0 {
            return Some(start);
        }
        let labels = &(self.program.code)(target.symbol)?.code.labels;
        let offset = labels.iter().find(|known| known.label == target.label).map_or(0, |known| known.offset);
        Some(Place { offset: start.offset + u64::from(offset), ..start })
    }
}

fn classify(variable: &SymbolData, data: &Data) -> Contents {
    let info = &variable.info;
    let is_constant = info.flags.contains(SymbolFlags::CONSTANT);
    match (info.is_thread_local(), is_constant) {
        (true, _) if data.is_zero() => Contents::TLS_BSS,
        (true, _) => Contents::TLS_DATA,
        (false, false) if data.is_zero() => Contents::BSS,
        (false, false) => Contents::DATA,
        (false, true) if data.is_zero() && info.size >= HUGE_CONSTANT => Contents::READ_ONLY_ZEROS,
        (false, true) if data.relocs.iter().any(|reloc| reloc.minus.is_none()) => Contents::RELRO,
        (false, true) if is_mergeable_string(variable, data) => Contents::STRINGS,
        (false, true) => Contents::READ_ONLY,
    }
}

fn is_mergeable_string(variable: &SymbolData, data: &Data) -> bool {
    let (info, [(0, bytes)]) = (&variable.info, &data.runs[..]) else { return false };
    let length = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    info.linkage == Linkage::Private
        && info.flags.contains(SymbolFlags::UNNAMED_ADDRESS)
        && !info.flags.contains(SymbolFlags::RETAIN)
        && info.align <= 1
        && info.size == length as u64 + 1
        && variable.comdat.is_none()
        && data.relocs.is_empty()
}
