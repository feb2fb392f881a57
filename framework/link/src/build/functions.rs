//! Places compiled functions, with their relocations and their unwind records.

use heddle_plugin::code::{EntryFrame, Part, PartKind, PatchSite, RelocKind};
use heddle_plugin::{Attributes, Convention, Symbol};

use super::sections::Contents;
use super::symbols::linker_name;
use super::{Builder, Destination};
use crate::Error;
use crate::layout::{Definition, Place, PlacedFunction, Relocation, SectionId};
use crate::unwind::{FrameSection, Frames, Handlers};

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
        let info = &self.module[symbol].info;
        let contents = match info.signature.attributes() {
            attributes if attributes.contains(Attributes::OPT_NONE) => Contents::CODE,
            attributes if attributes.contains(Attributes::HOT) => Contents::HOT_CODE,
            attributes if attributes.contains(Attributes::COLD) => Contents::COLD_CODE,
            _ => match self.module[symbol].profile() {
                Some(profile) if profile.calls == 0 => Contents::COLD_CODE,
                Some(profile) if profile.calls >= profile.hot => Contents::HOT_CODE,
                _ => Contents::CODE,
            },
        };
        let section = self.home_section(symbol, contents, is_separate);
        if !code.prefix.is_empty() {
            // It is the entry that must be aligned.
            let (size, align) = (code.prefix.len() as u64, u64::from(code.code.align.max(info.align).max(1)));
            let room = size.next_multiple_of(align);
            let end = self.layout[section].reserve(room, align) + room;
            self.layout[section].put(end - size, &code.prefix);
        }
        let start = self.place_part(section, &code.code, info.align);
        if let Some(site) = &code.patch_site {
            self.list_patch_site(site, start);
        }
        self.define(symbol, Definition::At(start), code.code.bytes.len() as u64);

        let mut place_data = |part: &'a Part, contents| {
            let holds_pointers = part.relocs.iter().any(|reloc| reloc.kind == RelocKind::Absolute64);
            (!part.bytes.is_empty()).then(|| {
                let section =
                    self.default_section(symbol, if holds_pointers { Contents::RELRO } else { contents }, is_separate);
                self.place_part(section, part, 1)
            })
        };
        let read_only = place_data(&code.read_only, Contents::READ_ONLY);
        let exception_table = place_data(&code.exception_table, Contents::EXCEPTIONS);
        Ok(PlacedFunction { symbol, compiled, start, read_only, exception_table, frame: None })
    }

    fn list_patch_site(&mut self, site: &'a PatchSite, start: Place) {
        let table = self.companion_section(&site.table, start.section);
        let offset = self.layout[table].reserve(8, 8);
        let relocation = Relocation::to_place(offset, RelocKind::Absolute64, start, site.offset.into());
        self.layout[table].relocations.push(relocation);
    }

    fn place_part(&mut self, section: SectionId, part: &'a Part, align: u32) -> Place {
        // Even a function with no instructions has an address of its own.
        let size = part.bytes.len().max(1) as u64;
        Place { section, offset: self.layout[section].append(&part.bytes, size, part.align.max(align).into()) }
    }

    pub(super) fn link_function(&mut self, function: &PlacedFunction<'a>) -> Result<(), Error> {
        for (part_kind, part) in function.compiled.code.parts() {
            let Some(start) = function.place_of(part_kind) else { continue };
            for reloc in &part.relocs {
                let (offset, addend) = (start.offset + u64::from(reloc.offset), reloc.addend.into());
                let fits = reloc.kind.width().is_some_and(|width| reloc.offset as usize + width <= part.bytes.len());
                let relocation = match reloc.symbol.some() {
                    _ if !fits => None,
                    Some(symbol)
                        if reloc.kind == RelocKind::Got32 && !self.has_got32 && self.module.get(symbol).is_some() =>
                    {
                        Some(Relocation::to_place(offset, RelocKind::Relative32, self.pointer_to(symbol), addend))
                    }
                    Some(symbol) => {
                        self.module.get(symbol).map(|_| self.relocation(offset, reloc.kind, symbol, addend))
                    }
                    None => {
                        function.place_of(reloc.part).map(|to| Relocation::to_place(offset, reloc.kind, to, addend))
                    }
                };
                let relocation = relocation.ok_or_else(|| self.faulty(function.symbol, "a bad relocation"))?;
                self.layout[start.section].relocations.push(relocation);
            }
        }
        Ok(())
    }

    /// As in LLVM, a module has one table: `.eh_frame` if any function needs that, or else `.debug_frame`.
    pub(super) fn add_frames(
        &mut self,
        functions: &mut [PlacedFunction<'a>],
        entry_frame: EntryFrame,
        destination: Destination,
        is_described: bool,
    ) -> Result<(), Error> {
        // Only a front end, which always states a triple, means it when it leaves `uwtable` out. That of kernels does
        // not know that they will run on a stack.
        let module = self.module;
        let all_unwind = !destination.is_object() || module.triple.is_empty() || module.flag("uwtable").is_some();
        let unwinds = |function: &PlacedFunction| {
            let signature = module[function.symbol].info.signature;
            all_unwind
                || !signature.attributes().contains(Attributes::NO_UNWIND)
                || signature.convention() == Convention::SpirKernel
                || function.compiled.personality.is_some()
                || signature.named_attributes().any(|(key, _)| key.starts_with("uwtable"))
        };
        let section = if functions.iter().any(unwinds) { FrameSection::EhFrame } else { FrameSection::DebugFrame };
        let mut frames = Frames::new(section, entry_frame);
        for function in functions {
            if unwinds(function) || is_described && !function.compiled.locations.is_empty() {
                let handlers = function.exception_table.zip(function.compiled.personality);
                let handlers = handlers.map(|(lsda, routine)| Handlers { lsda, personality: self.pointer_to(routine) });
                if destination == Destination::Text {
                    (function.frame, self.layout.frame_section) = (Some(handlers), Some(section));
                } else {
                    frames.add(function.start, &function.compiled.code, handlers)?;
                }
            }
        }
        frames.finish(&mut self.layout)
    }

    /// Unwind and exception tables are read-only, so they reach what is in another library through a pointer.
    fn pointer_to(&mut self, symbol: Symbol) -> Place {
        if let Some(&(_, pointer)) = self.pointers.iter().find(|&&(known, _)| known == symbol) {
            return pointer;
        }
        let Contents(kind, prefix) = Contents::RELRO;
        let name = format!("{prefix}.DW.ref.{}", linker_name(&self.module[symbol]));
        let section = self.named_section(name.into(), kind, None);
        let pointer = Place { section, offset: self.layout[section].reserve(8, 8) };
        let relocation = self.relocation(pointer.offset, RelocKind::Absolute64, symbol, 0);
        self.layout[section].relocations.push(relocation);
        self.pointers.push((symbol, pointer));
        pointer
    }

    fn faulty(&self, function: Symbol, what: &str) -> Error {
        Error::new(format!("the back end gave {what} for `{}`", self.module[function].name))
    }
}
