//! Places compiled functions, and restates their relocations in ELF's terms.

use heddle_ir::Compiled;
use heddle_plugin::Symbol;
use heddle_plugin::code::{Part, PartKind, RelocKind};
use object::elf;

use super::Builder;
use super::names::linker_name;
use super::sections::Contents;
use crate::layout::{Definition, Place, Relocation, SectionId};
use crate::unwind::{Frames, Handlers};
use crate::{Error, Options};

pub struct PlacedFunction<'a> {
    pub symbol: Symbol,
    pub compiled: &'a Compiled,
    pub start: Place,
    read_only: Option<Place>,
    exception_table: Option<Place>,
}

impl PlacedFunction<'_> {
    fn place_of(&self, part: PartKind) -> Option<Place> {
        match part {
            PartKind::Code => Some(self.start),
            PartKind::ReadOnly => self.read_only,
            PartKind::ExceptionTable => self.exception_table,
            _ => None,
        }
    }
}

impl<'a> Builder<'a> {
    pub(super) fn place_function(&mut self, symbol: Symbol) -> Result<PlacedFunction<'a>, Error> {
        let compiled = (self.program.code)(symbol).ok_or_else(|| self.faulty(symbol, "no code"))?;
        let (code, is_separate) = (&compiled.code, self.options.function_sections);
        let section = self.home_section(symbol, Contents::CODE, is_separate);
        let start = self.place_part(section, &code.code, self.module[symbol].info.align);
        self.define(symbol, Definition::At(start), code.code.bytes.len() as u64);

        let mut place_data = |part: &'a Part, contents| {
            let holds_pointers = part.relocs.iter().any(|reloc| reloc.kind == RelocKind::Absolute64);
            (!part.bytes.is_empty()).then(|| {
                let section = self.usual_section(
                    symbol,
                    if holds_pointers { Contents::RELOCATED } else { contents },
                    is_separate,
                );
                self.place_part(section, part, 1)
            })
        };
        let read_only = place_data(&code.read_only, Contents::READ_ONLY);
        let exception_table = place_data(&code.exception_table, Contents::EXCEPTIONS);
        Ok(PlacedFunction { symbol, compiled, start, read_only, exception_table })
    }

    fn place_part(&mut self, section: SectionId, part: &'a Part, align: u32) -> Place {
        // Even a function with no instructions has an address of its own.
        let size = part.bytes.len().max(1) as u64;
        Place { section, offset: self.layout[section].append(&part.bytes, size, part.align.max(align).into()) }
    }

    pub(super) fn link_function(&mut self, function: &PlacedFunction<'a>, frames: &mut Frames) -> Result<(), Error> {
        let code = &function.compiled.code;
        for (part_kind, part) in code.parts() {
            let Some(start) = function.place_of(part_kind) else { continue };
            for reloc in &part.relocs {
                let (offset, addend) = (start.offset + u64::from(reloc.offset), reloc.addend.into());
                let width = if reloc.kind == RelocKind::Absolute64 { 8 } else { 4 };
                let kind =
                    elf_kind(reloc.kind, &self.options).filter(|_| reloc.offset as usize + width <= part.bytes.len());
                let relocation = kind.and_then(|kind| match reloc.symbol.some() {
                    Some(symbol) => self.module.get(symbol).map(|_| self.relocation(offset, kind, symbol, addend)),
                    None => Some(Relocation::to_place(offset, kind, function.place_of(reloc.part)?, addend)),
                });
                let relocation = relocation.ok_or_else(|| self.faulty(function.symbol, "a bad relocation"))?;
                self.layout[start.section].relocations.push(relocation);
            }
        }
        let handlers = function.exception_table.zip(function.compiled.personality);
        let handlers =
            handlers.map(|(table, routine)| Handlers { table, personality: self.personality_pointer(routine) });
        frames.add(function.start, code, handlers)
    }

    /// The unwind section is read-only, so it reaches a routine in another library through a pointer.
    fn personality_pointer(&mut self, routine: Symbol) -> Place {
        if let Some(&(_, pointer)) = self.personalities.iter().find(|&&(known, _)| known == routine) {
            return pointer;
        }
        let Contents(kind, prefix) = Contents::RELOCATED;
        let name = format!("{prefix}.DW.ref.{}", linker_name(&self.module[routine]));
        let section = self.named_section(name.into(), kind, None);
        let pointer = Place { section, offset: self.layout[section].reserve(8, 8) };
        let relocation = self.relocation(pointer.offset, elf::R_X86_64_64, routine, 0);
        self.layout[section].relocations.push(relocation);
        self.personalities.push((routine, pointer));
        pointer
    }

    fn faulty(&self, function: Symbol, what: &str) -> Error {
        Error::new(format!("the back end gave {what} for `{}`", self.module[function].name))
    }
}

fn elf_kind(kind: RelocKind, options: &Options) -> Option<elf::RelocationType> {
    Some(match kind {
        RelocKind::Absolute64 => elf::R_X86_64_64,
        RelocKind::Relative32 => elf::R_X86_64_PC32,
        RelocKind::Call32 => elf::R_X86_64_PLT32,
        RelocKind::Got32 => elf::R_X86_64_GOTPCREL,
        RelocKind::GotLoad32 | RelocKind::GotCall32 if options.no_relaxation => elf::R_X86_64_GOTPCREL,
        RelocKind::GotCall32 => elf::R_X86_64_GOTPCRELX,
        RelocKind::GotLoad32 => elf::R_X86_64_REX_GOTPCRELX,
        RelocKind::TlsGeneralDynamic32 => elf::R_X86_64_TLSGD,
        RelocKind::TlsInitialExec32 => elf::R_X86_64_GOTTPOFF,
        RelocKind::TlsLocalExec32 => elf::R_X86_64_TPOFF32,
        _ => return None,
    })
}
