//! Lays a program out in sections.
//!
//! It takes two rounds: the first gives every definition its place, and the second, which may need any of those places,
//! writes relocations and unwind records. Sections and symbols are numbered as the output order first meets them, so the
//! result does not depend on the module's numbering.

mod assembly;
mod functions;
mod identical;
mod sections;
mod symbols;
mod variables;

use heddle_ir::{Definition, Initializer, Module, SymbolData};
use heddle_plugin::code::RelocKind;
use heddle_plugin::{Linkage, Symbol};

use sections::{Contents, Sections};
pub use symbols::linker_name;

use crate::layout::{DEFAULT_PRIORITY, Layout, Place, Relocation, SymbolId, Target};
use crate::machine::Referent;
use crate::{Error, Machine, Options, Program, debug};

/// What the layout is for. Code that is run at once always has unwind tables, and has debug information only on request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    Object,
    /// An object as text. The assembler makes its unwind table, and reads the source's assembly.
    Text,
    Jit,
    Executable,
}

impl Destination {
    fn is_object(self) -> bool {
        matches!(self, Self::Object | Self::Text)
    }
}

struct Builder<'a> {
    program: Program<'a>,
    module: &'a Module,
    options: Options,
    layout: Layout<'a>,
    sections: Sections<'a>,
    /// By symbol.
    symbol_ids: Vec<Option<SymbolId>>,
    /// By symbol.
    is_emitted: Vec<bool>,
    /// Each personality routine, with a pointer to it. The types of exceptions are here too, unless `has_got32`.
    pointers: Vec<(Symbol, Place)>,
    /// Whether data can refer to an entry of the global offset table.
    has_got32: bool,
    /// Whether the module may become part of a shared library.
    is_for_library: bool,
    referent: fn(RelocKind) -> Option<Referent>,
}

pub fn layout<'a>(
    program: &Program<'a>,
    machine: &Machine,
    options: &Options,
    destination: Destination,
) -> Result<Layout<'a>, Error> {
    let module = program.module;
    let mut builder = Builder {
        program: *program,
        module,
        options: *options,
        layout: Layout { source: module.source_file.rsplit('/').next().unwrap_or_default(), ..Layout::default() },
        sections: Sections::new(module),
        symbol_ids: vec![None; module.symbol_count()],
        is_emitted: vec![false; module.symbol_count()],
        pointers: Vec::new(),
        has_got32: machine.relocation_type(RelocKind::Got32).is_ok(),
        is_for_library: module.flag("PIC Level").is_some() && module.flag("PIE Level").is_none(),
        referent: machine.referent(),
    };
    let definitions = || program.symbols.iter().copied().filter(|&symbol| is_definition(&module[symbol]));
    definitions().for_each(|symbol| builder.is_emitted[symbol.index()] = true);
    let assembly = match program.assembly {
        _ if destination == Destination::Text => None,
        Some(fragment) => Some(builder.place_assembly(fragment)?),
        None => builder.require_globals().map(|()| None)?,
    };

    let (mut functions, mut variables, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
    let twins = if options.merges_identical { identical::find(program) } else { Default::default() };
    for symbol in definitions() {
        if let Some(&original) = twins.get(&symbol) {
            builder.place_twin(symbol, original);
            continue;
        }
        match &module[symbol].definition {
            Definition::Data(data) => {
                variables.extend(builder.place_variable(symbol, data).map(|at| (symbol, data, at)))
            }
            Definition::Alias { .. } => aliases.push(symbol),
            _ => functions.push(builder.place_function(symbol)?),
        }
    }
    aliases.into_iter().try_for_each(|alias| builder.place_alias(alias))?;

    functions.iter().try_for_each(|function| builder.link_function(function))?;
    variables.into_iter().try_for_each(|(symbol, data, place)| builder.link_variable(symbol, data, place))?;
    builder.function_list(&module.constructors, Contents::INIT_ARRAY, Contents::CTORS);
    builder.function_list(&module.destructors, Contents::FINI_ARRAY, Contents::DTORS);

    // Such a module has source lines only so that diagnostics can point at them.
    let is_described = (destination.is_object() || options.debugger) && module.flag("heddle.locations-only").is_none();
    if let Some(entry_frame) = machine.entry_frame {
        builder.add_frames(&mut functions, entry_frame, destination, is_described)?;
    }
    if let Some(assembly) = assembly {
        builder.link_assembly(assembly, machine, destination)?;
    }
    if is_described {
        let globals = module.debug.globals.iter();
        let globals = globals.filter_map(|&(symbol, entry)| Some((entry, builder.place_of(symbol)?)));
        // A debugger would look for the JIT's thread-locals among the process's own.
        let finds_thread_locals = destination != Destination::Jit && machine.describes_thread_locals;
        let can_be_found = |place: Place| finds_thread_locals || !builder.layout[place.section].kind.is_thread_local();
        let globals: Vec<_> = globals.filter(|&(_, place)| can_be_found(place)).collect();
        debug::describe(module, &functions, &globals, options.split_debug_info, &mut builder.layout)?;
    }
    Ok(Layout { functions, ..builder.layout })
}

pub fn is_definition(symbol: &SymbolData) -> bool {
    symbol.definition != Definition::Declared && symbol.info.linkage != Linkage::AvailableExternally
}

impl Builder<'_> {
    /// The `legacy` section runs in the opposite direction to the `array`, and its priorities count down.
    fn function_list(&mut self, list: &[Initializer], array: Contents, legacy: Contents) {
        let is_legacy = self.options.no_init_array;
        let Contents(kind, prefix) = if is_legacy { legacy } else { array };
        let mut list = list.to_vec();
        if is_legacy {
            list.reverse();
        }
        for Initializer { function, priority, associated } in list {
            if associated.is_some_and(|symbol| !self.is_emitted[symbol.index()]) {
                continue;
            }
            let name = match priority {
                DEFAULT_PRIORITY => prefix.into(),
                _ if is_legacy => format!("{prefix}.{:05}", DEFAULT_PRIORITY.saturating_sub(priority)).into(),
                _ => format!("{prefix}.{priority:05}").into(),
            };
            let section = self.named_section(name, kind, associated.and_then(|symbol| self.module[symbol].comdat));
            let (offset, target) = (self.layout[section].reserve(8, 8), Target::Symbol(self.symbol_id(function)));
            self.layout[section].relocations.push(Relocation {
                offset,
                kind: RelocKind::Absolute64,
                target,
                addend: 0,
            });
        }
    }

    /// All the assembly that a target without an assembler takes: what headers use to make a program depend on a
    /// library's symbol, as `<iostream>` does.
    fn require_globals(&mut self) -> Result<(), Error> {
        for line in
            self.module.assembly.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
            match line.strip_prefix(".globl").map(str::trim_start) {
                Some(name) if is_plain(name) && self.module.find(name.as_bytes()).is_none() => self.require(name),
                _ => return Err(Error::new(format!("module-level assembly is not supported: `{line}`"))),
            }
        }
        Ok(())
    }
}
