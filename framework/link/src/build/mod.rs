//! Lays a program out in sections.
//!
//! It takes two rounds: the first gives every definition its place, and the second, which may need any of those places,
//! writes relocations and unwind records. Sections and names are numbered as the output order first meets them, so the
//! result does not depend on symbol numbers.

mod functions;
mod names;
mod sections;
mod variables;

use heddle_ir::{Definition, Initializer, Module, SymbolData};
use heddle_plugin::{Linkage, Symbol};
use object::elf;

pub use functions::PlacedFunction;
use sections::{Contents, Sections};

use crate::layout::{Layout, NameId, Place, Relocation, Target};
use crate::unwind::Frames;
use crate::{Error, Options, Program, debug};

const USUAL_PRIORITY: u32 = 65535;

struct Builder<'a> {
    program: Program<'a>,
    module: &'a Module,
    options: Options,
    layout: Layout<'a>,
    sections: Sections<'a>,
    /// By symbol.
    names: Vec<Option<NameId>>,
    /// By symbol.
    is_emitted: Vec<bool>,
    /// Each personality routine, with a pointer to it.
    personalities: Vec<(Symbol, Place)>,
    /// Whether the module may become part of a shared library.
    is_for_library: bool,
}

pub fn layout<'a>(program: &Program<'a>, options: &Options, with_debug_info: bool) -> Result<Layout<'a>, Error> {
    let module = program.module;
    let mut builder = Builder {
        program: *program,
        module,
        options: *options,
        layout: Layout { source: module.source_file.rsplit('/').next().unwrap_or_default(), ..Layout::default() },
        sections: Sections::new(module),
        names: vec![None; module.symbol_count()],
        is_emitted: vec![false; module.symbol_count()],
        personalities: Vec::new(),
        is_for_library: module.flag("PIC Level").is_some() && module.flag("PIE Level").is_none(),
    };
    let definitions = || program.symbols.iter().copied().filter(|&symbol| is_definition(&module[symbol]));
    definitions().for_each(|symbol| builder.is_emitted[symbol.index()] = true);
    builder.module_assembly()?;

    let (mut functions, mut variables, mut aliases) = (Vec::new(), Vec::new(), Vec::new());
    for symbol in definitions() {
        match &module[symbol].definition {
            Definition::Data(data) => {
                variables.extend(builder.place_variable(symbol, data).map(|at| (symbol, data, at)))
            }
            Definition::Alias { .. } => aliases.push(symbol),
            _ => functions.push(builder.place_function(symbol)?),
        }
    }
    aliases.into_iter().try_for_each(|alias| builder.place_alias(alias))?;

    let mut frames = Frames::default();
    functions.iter().try_for_each(|function| builder.link_function(function, &mut frames))?;
    variables.into_iter().try_for_each(|(symbol, data, place)| builder.link_variable(symbol, data, place))?;
    builder.function_list(&module.constructors, Contents::INIT_ARRAY, Contents::CTORS);
    builder.function_list(&module.destructors, Contents::FINI_ARRAY, Contents::DTORS);

    let globals = module.debug.globals.iter().filter_map(|&(symbol, entry)| Some((entry, builder.place_of(symbol)?)));
    let globals: Vec<_> = globals.collect();
    let mut layout = builder.layout;
    frames.finish(&mut layout)?;
    if with_debug_info {
        debug::describe(module, &functions, &globals, &mut layout)?;
    }
    Ok(layout)
}

fn is_definition(symbol: &SymbolData) -> bool {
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
                USUAL_PRIORITY => prefix.into(),
                _ if is_legacy => format!("{prefix}.{:05}", USUAL_PRIORITY.saturating_sub(priority)).into(),
                _ => format!("{prefix}.{priority:05}").into(),
            };
            let section = self.named_section(name, kind, associated.and_then(|symbol| self.module[symbol].comdat));
            let (offset, target) = (self.layout[section].reserve(8, 8), Target::Name(self.name(function)));
            self.layout[section].relocations.push(Relocation { offset, kind: elf::R_X86_64_64, target, addend: 0 });
        }
    }

    /// Takes only what headers use to make a program depend on a library's symbol, as `<iostream>` does.
    fn module_assembly(&mut self) -> Result<(), Error> {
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
