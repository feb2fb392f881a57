//! Writes DWARF for the functions that have source locations: one unit for the module.

mod entries;
mod lines;
mod scopes;

use gimli::write::{AttributeValue, DwarfUnit, Range, RangeList, Sections, UnitEntryId};
use gimli::{DwAt, Encoding, Format};
use heddle_ir::Module;
use heddle_ir::debug::EntryId;
use heddle_plugin::Scope;
use rustc_hash::FxHashMap;

use crate::dwarf::{self, Writer};
use crate::layout::{Layout, Place, PlacedFunction, Section, SectionId, SectionKind};
use crate::{Error, PRODUCER};

/// For a module that asks for none. Every debugger, profiler and linker in use reads it.
const DEFAULT_VERSION: u64 = 4;

struct Unit<'a> {
    module: &'a Module,
    dwarf: DwarfUnit,
    files: lines::Files,
    /// The entry that describes each source function, wherever it is inlined.
    origins: FxHashMap<Scope, UnitEntryId>,
    copies: entries::Copies,
}

/// `globals` says where those of the source's global variables lie that the module defines.
pub fn describe(
    module: &Module,
    functions: &[PlacedFunction<'_>],
    globals: &[(EntryId, Place)],
    layout: &mut Layout<'_>,
) -> Result<(), Error> {
    let described: Vec<_> =
        functions.iter().filter_map(|function| Some((function, scopes::own_scope(function)?))).collect();
    let directory = match (&*module.debug.directory, described.first()) {
        (_, None) if globals.is_empty() => return Ok(()),
        ("", Some((_, scope))) => scope.info().directory,
        (directory, _) => directory,
    };
    let mut unit = Unit::new(module, directory, encoding(module)?);
    for &(function, scope) in &described {
        unit.add_lines(function, scope);
        unit.add_function(function, scope);
    }
    for &(variable, place) in globals {
        unit.add_global(variable, place, &layout[place.section]);
    }
    unit.finish_copies();
    let code = described.iter().map(|(function, _)| (function.start, function.compiled.code.code.bytes.len() as u64));
    unit.set_code(unit.dwarf.unit.root(), &code.collect::<Vec<_>>());
    unit.finish(layout)
}

fn encoding(module: &Module) -> Result<Encoding, Error> {
    let version = match module.flag("Dwarf Version").unwrap_or(DEFAULT_VERSION) {
        version @ 2..=5 => version as u16,
        other => return Err(Error::new(format!("DWARF version {other} is not supported"))),
    };
    let is_wide = version >= 3 && module.flag("DWARF64").is_some_and(|value| value != 0);
    Ok(Encoding { address_size: 8, format: if is_wide { Format::Dwarf64 } else { Format::Dwarf32 }, version })
}

impl<'a> Unit<'a> {
    fn new(module: &'a Module, directory: &str, encoding: Encoding) -> Self {
        let mut dwarf = DwarfUnit::new(encoding);
        dwarf.unit.line_program = lines::program(encoding, directory, &module.source_file);
        let root = dwarf.unit.root();
        let mut unit = Unit {
            module,
            dwarf,
            files: Default::default(),
            origins: Default::default(),
            copies: entries::Copies::new(module),
        };
        unit.set_text(root, gimli::DW_AT_producer, PRODUCER);
        unit.set_text(root, gimli::DW_AT_name, &module.source_file);
        unit.set_text(root, gimli::DW_AT_comp_dir, directory);
        let language = Some(gimli::DwLang(module.debug.language)).filter(|language| language.0 != 0);
        unit.set(root, gimli::DW_AT_language, AttributeValue::Language(language.unwrap_or(gimli::DW_LANG_C11)));
        // The base that range lists count from.
        unit.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(gimli::write::Address::Constant(0)));
        unit
    }

    fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: impl Into<u64>) {
        self.set(entry, name, AttributeValue::Udata(number.into()));
    }

    /// Sets nothing if the text is empty.
    fn set_text(&mut self, entry: UnitEntryId, name: DwAt, text: &str) {
        if !text.is_empty() {
            let text = self.text(text);
            self.set(entry, name, text);
        }
    }

    fn text(&mut self, text: &str) -> AttributeValue {
        AttributeValue::StringRef(self.dwarf.strings.add(without_zeros(text)))
    }

    /// Says which code an entry covers, as starts and lengths.
    fn set_code(&mut self, entry: UnitEntryId, ranges: &[(Place, u64)]) {
        if let [(start, length)] = *ranges
            && entry != self.dwarf.unit.root()
        {
            self.set(entry, gimli::DW_AT_low_pc, AttributeValue::Address(dwarf::address(start)));
            let end = match self.dwarf.unit.version() {
                4.. => AttributeValue::Udata(length),
                _ => AttributeValue::Address(dwarf::address(Place { offset: start.offset + length, ..start })),
            };
            return self.set(entry, gimli::DW_AT_high_pc, end);
        }
        let ranges = ranges.iter().map(|&(start, length)| Range::StartLength { begin: dwarf::address(start), length });
        let list = self.dwarf.unit.ranges.add(RangeList(ranges.collect()));
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn finish(mut self, layout: &mut Layout<'_>) -> Result<(), Error> {
        let mut sections = Sections::new(Writer::new());
        self.dwarf.write(&mut sections).map_err(|error| Error::new(format!("bad debug information: {error}")))?;
        let mut written: Vec<(gimli::SectionId, SectionId)> = Vec::new();
        sections.for_each(|id, writer| {
            if !writer.is_empty() {
                let kind =
                    if id == gimli::SectionId::DebugStr { SectionKind::DebugStrings } else { SectionKind::Debug };
                written.push((id, layout.add_section(Section::new(id.name(), kind))));
            }
            Ok::<(), Error>(())
        })?;
        let section_for =
            |id| written.iter().find(|&&(known, _)| known == id).expect("a reference to an empty section").1;
        for &(id, section) in &written {
            sections.get_mut(id).expect("it was just listed").finish(layout, section, section_for);
        }
        Ok(())
    }
}

/// DWARF's strings end at a zero byte.
fn without_zeros(text: &str) -> Vec<u8> {
    text.bytes().filter(|&byte| byte != 0).collect()
}
