//! Chooses how a whole program is run.
//!
//! In this process it starts soonest, and debuggers and profilers follow it best. But the libraries here have long been
//! bound, and have allocated from their own `malloc`. So a program that a library must see gets an executable instead.

use heddle_plugin::{Linkage, SymbolFlags, SymbolKind, Visibility};

use crate::build::{self, Destination, linker_name};
use crate::layout::{Binding, Layout};
use crate::{Error, Image, Imports, Machine, Options, Program, executable, jit};

/// The libraries that know nothing of a program but what it redefines, as they follow `-l`.
const SYSTEM_LIBRARIES: [&str; 9] = ["atomic", "c", "dl", "gcc_s", "m", "pthread", "rt", "stdc++", "util"];

/// With these a program asks the loader about itself.
const INTROSPECTION: [&str; 7] = [
    "_dl_find_object",
    "backtrace_symbols",
    "backtrace_symbols_fd",
    "dl_iterate_phdr",
    "dladdr",
    "dladdr1",
    "getauxval",
];

/// A linked program.
pub enum Runnable {
    Image(Box<Image>),
    /// An ELF file, to take the place of this process.
    Executable(Vec<u8>),
}

impl Runnable {
    /// Links a program that was [adapted](Image::adapt). `libraries` are as for [`Imports::open_library`].
    pub fn new(program: &Program<'_>, libraries: &[String], options: &Options) -> Result<Self, Error> {
        let (machine, runtime) = Machine::host()?;
        let mut layout = build::layout(program, machine, options, Destination::Jit)?;
        if libraries.iter().all(|library| SYSTEM_LIBRARIES.contains(&&**library)) && !inspects_itself(&layout) {
            let imports = Imports::with_system_libraries(libraries)?;
            if !interposes(program, &layout, &imports) {
                jit::add_stack_bottom(&mut layout, runtime);
                return Ok(Self::Image(Box::new(Image::link(layout, &imports, options)?)));
            }
        }
        let layout = build::layout(program, machine, options, Destination::Executable)?;
        executable::write(layout, libraries, options).map(Self::Executable)
    }
}

fn inspects_itself(layout: &Layout) -> bool {
    let mut imported = layout.symbols.iter().filter(|symbol| !symbol.is_defined()).map(|symbol| symbol.name);
    imported.any(|name| INTROSPECTION.contains(&name) || executable::BOUNDARIES.iter().any(|row| row.0 == name))
}

/// Whether the program replaces something of a library that it uses.
fn interposes(program: &Program<'_>, layout: &Layout, imports: &Imports) -> bool {
    for symbol in layout.symbols.iter().filter(|symbol| !symbol.is_defined() && symbol.binding != Binding::Weak) {
        imports.open_runtime_for(crate::image::sought_name(symbol));
    }
    let mut definitions =
        program.symbols.iter().map(|&symbol| &program.module[symbol]).filter(|data| build::is_definition(data));
    definitions.any(|data| {
        let info = &data.info;
        // The one-definition rule makes such a copy as good as the library's.
        let is_equivalent = matches!(info.linkage, Linkage::LinkOnceOdr | Linkage::WeakOdr)
            && (info.kind != SymbolKind::Variable || info.flags.contains(SymbolFlags::CONSTANT));
        let is_exported = !info.linkage.is_local() && info.visibility != Visibility::Hidden;
        is_exported && !is_equivalent && imports.is_defined_by_open_library(linker_name(data))
    })
}
