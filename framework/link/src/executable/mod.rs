//! Links a module into a dynamic executable, so that the system's loader joins it with its libraries.
//!
//! This is a linker for one module that has been [adapted](crate::Image::adapt): all that it imports is reached through
//! the GOT and bound at the start, so there are no copy relocations and nothing is lazy.

mod dynamic;
mod libraries;

use std::ops::Range;

use heddle_plugin::Visibility;
use heddle_plugin::code::RelocKind;
use object::write::elf::{ProgramHeader, Rel};
use object::{LittleEndian, elf};
use rustc_hash::FxHashMap;

use dynamic::{Origin, Tables};
use libraries::Library;

use crate::image::{self, Fixup, Import, Linker, MemoryMap, Output, Value};
use crate::jit::{RETIRED_SYMBOLS, page_size};
use crate::layout::{
    Binding, Layout, LinkSymbol, Relocation, Section, SectionId, SectionKind, SymbolId, SymbolType, Target,
};
use crate::machine::{Machine, Runtime};
use crate::{Error, Options, unwind};

/// Since glibc 2.34 it runs the program's constructors by itself. Older ones rely on code from a static library.
const START_MAIN: (&str, &str) = ("__libc_start_main", "GLIBC_2.34");

/// Where a program lies if its addresses must be known before it runs.
const FIXED_BASE: usize = 1 << 22;

/// What a linker defines in any executable that asks.
pub const BOUNDARIES: [(&str, Import); 18] = [
    ("__ehdr_start", Import::Start(Output::Headers)),
    ("__executable_start", Import::Start(Output::Headers)),
    ("etext", Import::End(Output::Text)),
    ("_etext", Import::End(Output::Text)),
    ("__etext", Import::End(Output::Text)),
    ("__preinit_array_start", Import::Start(Output::PreinitArray)),
    ("__preinit_array_end", Import::End(Output::PreinitArray)),
    ("__init_array_start", Import::Start(Output::InitArray)),
    ("__init_array_end", Import::End(Output::InitArray)),
    ("__fini_array_start", Import::Start(Output::FiniArray)),
    ("__fini_array_end", Import::End(Output::FiniArray)),
    ("data_start", Import::Start(Output::Data)),
    ("__data_start", Import::Start(Output::Data)),
    ("edata", Import::End(Output::Data)),
    ("_edata", Import::End(Output::Data)),
    ("__bss_start", Import::Start(Output::Bss)),
    ("end", Import::End(Output::Bss)),
    ("_end", Import::End(Output::Bss)),
];

/// What the libraries say of one name.
#[derive(Clone, Copy, Default)]
struct Sighting<'a> {
    /// Whether any of them defines it or imports it.
    is_mentioned: bool,
    /// The first that defines it.
    origin: Option<Origin<'a>>,
}

/// `libraries` are as for [`Imports::open_library`](crate::Imports::open_library).
pub fn write(mut layout: Layout, libraries: &[String], options: &Options) -> Result<Vec<u8>, Error> {
    let host @ (machine, runtime) = Machine::host()?;
    let loader = libraries::loader()?;
    let libraries = libraries::find(&loader, libraries)?;
    image::merge_sections(&mut layout)?;
    let start = add_start(&mut layout, runtime)?;
    let code_order = image::positions(&layout);
    let search_table = unwind::add_search_table(&mut layout, &code_order);
    let mut tables = Tables::new();
    let imports = bind(&mut layout, &libraries, &mut tables)?;

    let mut room = Section::new(".dynamic", SectionKind::RelRo);
    room.reserve(tables.size_bound(&layout) as u64, 8);
    let room = layout.add_section(room);
    let mut interpreter = Section::new(".interp", SectionKind::ReadOnly);
    interpreter.append(loader.as_bytes().to_vec(), loader.len() as u64 + 1, 1);
    let interpreter = layout.add_section(interpreter);

    let map = MemoryMap::new(&layout, runtime, page_size(), page_size());
    let base = if options.perf_map { FIXED_BASE.max(map.image.align) } else { 0 };
    let linker = Linker::new(&layout, &map, host, &imports, base);
    let mut contents = vec![0; map[Output::Bss].start];
    let relocations = link(&linker, machine, runtime, &mut contents)?;
    let (bytes, dynamic) = tables.write(&linker, linker.section_address(room.index()), &relocations)?;
    let offset = map.section_offsets[room.index()];
    contents[offset..][..layout[room].size as usize][..bytes.len()].copy_from_slice(&bytes);
    if options.perf_map {
        image::write_perf_map(&linker)?;
    }
    let segments = segments(&linker, interpreter, offset + dynamic.start..offset + dynamic.end, search_table);
    image::file::executable(&linker, contents, linker.section_address(start.index()), &segments)
}

/// Adds the entry point, in a section of its own.
fn add_start(layout: &mut Layout, runtime: &Runtime) -> Result<SectionId, Error> {
    let main = layout.find_symbol("main").filter(|&main| layout[main].is_defined());
    let main = main.ok_or_else(|| Error::new("the module defines no `main`"))?;
    let start_main = layout.find_symbol(START_MAIN.0);
    let start_main =
        start_main.unwrap_or_else(|| layout.add_symbol(LinkSymbol::undefined(START_MAIN.0, SymbolType::Function)));
    let mut section = Section::new(".text._start", SectionKind::Code);
    section.append(runtime.start, runtime.start.len() as u64, 16);
    for &(offset, kind, symbol, addend) in runtime.start_relocations {
        let symbol = [main, start_main][symbol as usize];
        section.relocations.push(Relocation { offset, kind, target: Target::Symbol(symbol), addend });
    }
    Ok(layout.add_section(section))
}

/// Finds each import in the libraries, and exports to them, as a linker does, whatever they mention.
fn bind<'a>(
    layout: &mut Layout,
    libraries: &'a [Library],
    tables: &mut Tables<'a>,
) -> Result<Vec<Option<Import>>, Error> {
    for (name, _) in BOUNDARIES {
        if layout.find_symbol(name).is_none() {
            layout.add_symbol(LinkSymbol::undefined(name, SymbolType::Data));
        }
    }
    let mut sightings: FxHashMap<&[u8], Sighting> = FxHashMap::default();
    for symbol in layout.symbols.iter().filter(|symbol| !symbol.binding.is_local()) {
        sightings.insert(image::sought_name(symbol).as_bytes(), Sighting::default());
    }
    for library in libraries {
        library.visit_symbols(|mention| {
            let Some(sighting) = sightings.get_mut(mention.name) else { return };
            sighting.is_mentioned = true;
            let is_usable = !mention.is_retired || RETIRED_SYMBOLS.iter().any(|name| name.to_bytes() == mention.name);
            if mention.is_defined && is_usable {
                sighting.origin.get_or_insert(Origin { library: &library.path, version: mention.version });
            }
        })?;
    }
    let sighting = |symbol: &LinkSymbol| sightings[image::sought_name(symbol).as_bytes()];
    let boundary = |name: &str| BOUNDARIES.iter().find(|row| row.0 == name).map(|row| row.1);

    let start_main = sightings[START_MAIN.0.as_bytes()].origin.and_then(|origin| origin.version);
    if start_main != Some(START_MAIN.1.as_bytes()) {
        return Err(Error::new(
            "this program must be linked with its libraries, which `heddle run` does from glibc 2.34",
        ));
    }
    // As with a linker, a weak reference brings in no library.
    let strong = layout.symbols.iter().filter(|symbol| !symbol.is_defined() && symbol.binding != Binding::Weak);
    let used: Vec<&str> = strong.filter_map(|symbol| Some(sighting(symbol).origin?.library)).collect();
    let needed = |library: &&Library| library.is_requested || used.contains(&&*library.path);
    let needed: Vec<&str> = libraries.iter().filter(needed).map(|library| &*library.path).collect();
    for path in &needed {
        tables.need(path);
    }

    let imports = image::resolve(layout, |id, name| {
        let symbol = &layout[id];
        let origin = sighting(symbol).origin.filter(|origin| needed.contains(&origin.library));
        let is_found = origin.is_some() || symbol.binding == Binding::Weak;
        boundary(name).or_else(|| is_found.then(|| Import::Dynamic(tables.import(name, id, origin))))
    })?;
    for (id, symbol) in (0..).map(SymbolId).zip(&layout.symbols) {
        let is_ours = symbol.is_defined() || boundary(symbol.name).is_some();
        if is_ours
            && !symbol.binding.is_local()
            && symbol.visibility != Visibility::Hidden
            && sighting(symbol).is_mentioned
        {
            tables.export(symbol.name, id);
        }
    }
    Ok(imports)
}

/// Fills `contents`, and returns what is left to the loader.
fn link(linker: &Linker, machine: &Machine, runtime: &Runtime, contents: &mut [u8]) -> Result<Vec<Rel>, Error> {
    /// The loader's number for the executable's own thread-locals.
    const MAIN_MODULE: usize = 1;
    let (pointer, tls_offset) =
        (machine.relocation_type(RelocKind::Absolute64)?, machine.relocation_type(RelocKind::TlsOffset64)?);
    let (dynamic, mut relocations) = (&runtime.dynamic, Vec::new());
    linker.link(contents, &mut |address, fixup| {
        let (r_type, r_sym, r_addend) = match fixup {
            Fixup::Pointer(Value::Known(target), addend) => (dynamic.relative, 0, addend.wrapping_add(target as i64)),
            Fixup::Pointer(Value::Dynamic(symbol), addend) => (pointer, symbol, addend),
            Fixup::Ifunc(resolver) => (dynamic.ifunc, 0, resolver as i64),
            Fixup::TlsModule(Value::Dynamic(symbol)) => (dynamic.tls_module, symbol, 0),
            Fixup::TlsOffset(Value::Dynamic(symbol)) => (tls_offset, symbol, 0),
            Fixup::TlsModule(Value::Known(_)) => return MAIN_MODULE,
            Fixup::TlsOffset(Value::Known(offset)) => return offset,
            Fixup::Handle => return 0,
        };
        relocations.push(Rel { r_offset: address as u64, r_sym, r_type, r_addend });
        0
    })?;
    if relocations
        .iter()
        .any(|relocation| linker.map.executable.contains(&(relocation.r_offset as usize - linker.base)))
    {
        return Err(Error::new("the back end has put an absolute address into code, which is not writable"));
    }
    // Resolvers may use all else.
    relocations.sort_by_key(|relocation| relocation.r_type == dynamic.ifunc);
    Ok(relocations)
}

fn segments(
    linker: &Linker,
    interpreter: SectionId,
    dynamic: Range<usize>,
    search_table: Option<SectionId>,
) -> Vec<ProgramHeader> {
    let map = linker.map;
    let (read, write, execute) = (elf::PF_R, elf::PF_R | elf::PF_W, elf::PF_R | elf::PF_X);
    let page = map[Output::Headers].len() as u64;
    let segment = |p_type, p_flags, range: Range<usize>, p_align| {
        let (p_offset, p_vaddr, size) = (range.start as u64, (linker.base + range.start) as u64, range.len() as u64);
        ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr: p_vaddr, p_filesz: size, p_memsz: size, p_align }
    };
    let range_of = |section: SectionId| {
        let start = map.section_offsets[section.index()];
        start..start + linker.layout[section].size as usize
    };
    let writable = map.read_only.start;
    let mut segments = vec![
        segment(elf::PT_INTERP, read, range_of(interpreter), 1),
        segment(elf::PT_LOAD, read, map[Output::Headers].clone(), map.image.align as u64),
        segment(elf::PT_LOAD, execute, map.executable.clone(), page),
        ProgramHeader {
            p_memsz: (map.image.size - writable) as u64,
            ..segment(elf::PT_LOAD, write, writable..map[Output::Bss].start, page)
        },
        segment(elf::PT_DYNAMIC, write, dynamic, 8),
        segment(elf::PT_GNU_RELRO, read, map.read_only.clone(), 1),
        segment(elf::PT_GNU_STACK, write, 0..0, 16),
    ];
    if map.tls_block.size > 0 {
        let template = segment(elf::PT_TLS, read, map[Output::TlsData].clone(), map.tls_block.align as u64);
        segments.push(ProgramHeader { p_memsz: map.tls_block.size as u64, ..template });
    }
    segments.extend(search_table.map(|table| segment(elf::PT_GNU_EH_FRAME, read, range_of(table), 4)));
    let (start, entry_size) =
        (size_of::<elf::FileHeader64<LittleEndian>>(), size_of::<elf::ProgramHeader64<LittleEndian>>());
    segments.insert(0, segment(elf::PT_PHDR, read, start..start + (segments.len() + 1) * entry_size, 8));
    segments
}
