//! Writes DWARF for the functions that have source locations: one unit for each file of the module.

mod calls;
mod entries;
mod lines;
mod output;
mod scopes;
mod split;
mod tree;
mod variables;

use gimli::write::Result;
use gimli::{Encoding, Format, SectionId, constants as dw};
use heddle_ir::Module;
use heddle_ir::debug::{DebugInfo, Entry, EntryId};
use heddle_plugin::{Scope, Symbol};
use rustc_hash::FxHashMap;

use self::output::Output;
use self::tree::{Die, Tree, Value};
use crate::layout::{Layout, Place, PlacedFunction};
use crate::{Error, PRODUCER};

/// For a module that asks for none. Every debugger, profiler and linker in use reads it.
const DEFAULT_VERSION: u64 = 4;

struct Unit<'a, 'o> {
    module: &'a Module,
    debug: &'a DebugInfo,
    /// Whether there is more than lines to tell.
    is_full: bool,
    tree: Tree<'a>,
    /// Where the entries and their lists go.
    out: &'o mut Output<'a>,
    lines: lines::Lines,
    /// The entry that describes each source function, wherever it is inlined.
    origins: FxHashMap<Scope, Die>,
    /// The entry of each function that is defined here, or is called.
    callees: FxHashMap<Symbol, Die>,
    copies: &'o mut entries::Copies,
    declared: &'o variables::Declared,
    /// What a split unit lists for an index.
    names: Vec<split::Name<'a>>,
}

/// The part of a module that comes from one file, and so makes one unit.
struct Source<'a, 'f> {
    file: &'a str,
    directory: &'a str,
    language: u16,
    entries: &'a [Entry],
    functions: Vec<(&'f PlacedFunction<'f>, Scope)>,
    globals: Vec<(EntryId, Place)>,
}

/// `globals` says where those of the source's global variables lie that the module defines. With `is_split`, most of it
/// goes to a layout of its own.
pub fn describe(
    module: &Module,
    functions: &[PlacedFunction<'_>],
    globals: &[(EntryId, Place)],
    is_split: bool,
    layout: &mut Layout<'_>,
) -> std::result::Result<(), Error> {
    let sources = sources(module, functions, globals);
    if sources.is_empty() {
        return Ok(());
    }
    let encoding = encoding(module)?;
    let split_name = (is_split && encoding.version >= 5 && sources.len() == 1).then(|| split::file_name(&module.debug));
    write(module, &sources, encoding, split_name.flatten(), layout)
        .map_err(|error| Error::new(format!("bad debug information: {error}")))
}

/// Those that have anything to tell of.
fn sources<'a, 'f>(
    module: &'a Module,
    functions: &'f [PlacedFunction<'f>],
    globals: &[(EntryId, Place)],
) -> Vec<Source<'a, 'f>> {
    let debug = &module.debug;
    let source = |file, directory, language, entries| Source {
        file,
        directory,
        language,
        entries,
        functions: Vec::new(),
        globals: Vec::new(),
    };
    let ends = debug.units.iter().skip(1).map(|next| next.first_entry as usize).chain([debug.entries.len()]);
    let merged = debug.units.iter().zip(ends);
    let mut sources: Vec<Source<'_, '_>> = merged
        .map(|(it, end)| source(&it.file, &it.directory, it.language, &debug.entries[it.first_entry as usize..end]))
        .collect();
    if sources.is_empty() {
        sources.push(source(&module.source_file, &debug.directory, debug.language, &debug.entries));
    }
    let owner = |entry: EntryId| debug.units.partition_point(|unit| unit.first_entry <= entry).saturating_sub(1);
    for (function, scope) in functions.iter().filter_map(|function| Some((function, scopes::own_scope(function)?))) {
        let source = &mut sources[debug.function(scope).map_or(0, |function| owner(function.entry))];
        source.directory = if source.directory.is_empty() { scope.info().directory } else { source.directory };
        source.functions.push((function, scope));
    }
    globals.iter().for_each(|&global| sources[owner(global.0)].globals.push(global));
    sources.retain(|source| !source.functions.is_empty() || !source.globals.is_empty());
    sources
}

fn write<'a>(
    module: &'a Module,
    sources: &[Source<'a, '_>],
    encoding: Encoding,
    split_name: Option<&'a str>,
    layout: &mut Layout<'_>,
) -> Result<()> {
    let (debug, mut object, mut split) = (&module.debug, Output::new(encoding, false), Output::new(encoding, true));
    let (is_full, mut copies, declared) =
        (debug.is_full(), entries::Copies::new(debug), variables::Declared::new(debug));
    for source in sources {
        let (origins, callees, names) = Default::default();
        let mut unit = Unit {
            module,
            debug,
            is_full,
            tree: Tree::new(dw::DW_TAG_compile_unit),
            out: if split_name.is_some() { &mut split } else { &mut object },
            lines: lines::Lines::new(encoding, source.directory, source.file),
            origins,
            callees,
            copies: copies.start_unit(),
            declared: &declared,
            names,
        };
        unit.add_all(source, layout)?;
        let Unit { mut tree, lines, names, .. } = unit;
        if let Some(name) = split_name {
            let mut skeleton = Tree::new(dw::DW_TAG_skeleton_unit);
            describe_code(&mut skeleton, &mut object, &lines, source)?;
            split::write(debug, name, &names, (tree, &mut split), (skeleton, &mut object))?;
        } else {
            describe_code(&mut tree, &mut object, &lines, source)?;
            tree.write(&mut object, dw::DW_UT_compile)?;
        }
    }
    if split_name.is_some() {
        split.finish(layout.split.insert(Box::default()))?;
    }
    object.finish(layout)
}

fn encoding(module: &Module) -> std::result::Result<Encoding, Error> {
    let version = match module.flag("Dwarf Version").unwrap_or(DEFAULT_VERSION) {
        version @ 2..=5 => version as u16,
        other => return Err(Error::new(format!("DWARF version {other} is not supported"))),
    };
    let is_wide = version >= 3 && module.flag("DWARF64").is_some_and(|value| value != 0);
    Ok(Encoding { address_size: 8, format: if is_wide { Format::Dwarf64 } else { Format::Dwarf32 }, version })
}

/// Gives the root that the object holds its line table and its code.
fn describe_code<'a>(
    tree: &mut Tree<'a>,
    object: &mut Output<'a>,
    lines: &lines::Lines,
    source: &Source<'a, '_>,
) -> Result<()> {
    let code =
        source.functions.iter().map(|(function, _)| (function.start, function.compiled.code.code.bytes.len() as u64));
    let code: &[_] = &code.collect::<Vec<_>>();
    tree.set_text(Die::ROOT, dw::DW_AT_comp_dir, source.directory);
    tree.set(Die::ROOT, dw::DW_AT_stmt_list, Value::Offset(SectionId::DebugLine, lines.write(object)?));
    if !code.is_empty() {
        // The base that lists count from.
        tree.set(Die::ROOT, dw::DW_AT_low_pc, Value::Zero);
        tree.set(Die::ROOT, dw::DW_AT_ranges, Value::Offset(object.ranges_section(), object.add_ranges(code)?));
    }
    Ok(())
}

impl<'a> Unit<'a, '_> {
    fn add_all(&mut self, source: &Source<'a, '_>, layout: &Layout<'_>) -> Result<()> {
        let Source { file, language, entries, ref functions, ref globals, .. } = *source;
        self.tree.set_text(Die::ROOT, dw::DW_AT_producer, PRODUCER);
        self.tree.set_text(Die::ROOT, dw::DW_AT_name, file);
        self.tree.set_number(Die::ROOT, dw::DW_AT_language, if language == 0 { dw::DW_LANG_C11.0 } else { language });
        for &(function, scope) in functions {
            let die = self.subprogram(scope);
            self.callees.insert(function.symbol, die);
        }
        for &(function, scope) in functions {
            self.lines.add(function, scope);
            self.add_function(function, scope)?;
        }
        for &(variable, place) in globals {
            self.add_global(variable, place, &layout[place.section]);
        }
        self.add_retained(entries);
        self.finish_copies();
        Ok(())
    }

    /// Says which code an entry covers, as starts and lengths.
    fn set_code(&mut self, die: Die, ranges: &[(Place, u64)]) -> Result<()> {
        if let [(start, length)] = *ranges {
            let end = match self.out.encoding.version {
                4.. => Value::Unsigned(length),
                _ => Value::Address(Place { offset: start.offset + length, ..start }),
            };
            self.tree.set(die, dw::DW_AT_low_pc, Value::Address(start));
            self.tree.set(die, dw::DW_AT_high_pc, end);
        } else {
            self.tree.set(
                die,
                dw::DW_AT_ranges,
                Value::Offset(self.out.ranges_section(), self.out.add_ranges(ranges)?),
            );
        }
        Ok(())
    }
}
