//! Turns a compiled module into an ELF [`object()`], an [`Image`] in this process's memory, or a [`Runnable`] program.
//!
//! All start from the same sections, symbols and relocations, so a program behaves alike whichever way it goes.
//! Relocations have the SDK's neutral kinds, and only the files in `machine` know an instruction set.
//!
//! This crate is internal to Heddle, and may change in any release.

mod build;
mod debug;
mod dwarf;
mod executable;
mod image;
#[allow(unsafe_code)]
mod jit;
mod layout;
mod machine;
mod relocatable;
mod runnable;
mod text;
mod unwind;

use std::fmt;

use build::Destination;
use heddle_ir::{Compiled, Module};
use heddle_plugin::Symbol;
use heddle_plugin::fragment::Fragment;

pub use jit::{Image, Imports};
pub use machine::Machine;
pub use runnable::Runnable;

/// A module with the code of its functions.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub module: &'a Module,
    /// What to define, in output order. Declarations among them are ignored; all else that they mention is imported.
    pub symbols: &'a [Symbol],
    /// Answers for each function of `symbols` that has a body.
    pub code: &'a dyn Fn(Symbol) -> Option<&'a Compiled>,
    /// What the target has made of the module's assembly and of its functions', if it has an assembler.
    pub assembly: Option<&'a Fragment>,
}

/// How objects and JIT memory are made. Everything is off by default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Gives each function a section of its own, for the linker's `--gc-sections`.
    pub function_sections: bool,
    /// The same for variables.
    pub data_sections: bool,
    /// `-fno-unique-section-names`: such sections are all called `.text`, `.data` and so on.
    pub no_unique_section_names: bool,
    /// `-fno-zero-initialized-in-bss`: variables that start as zeros go with those that do not.
    pub no_bss: bool,
    /// `-fno-use-init-array`: constructors and destructors are listed in `.ctors` and `.dtors`.
    pub no_init_array: bool,
    /// `-Wa,-mrelax-relocations=no`: no relocation invites the linker to rewrite its instruction.
    pub no_relaxation: bool,
    /// `-fno-ident`: the object does not name the compiler.
    pub no_ident: bool,
    /// `-gz`: debug sections are compressed with zlib.
    pub compress_debug_sections: bool,
    /// `-gsplit-dwarf`: most debug information goes to a second file, if the module names one and asks for version 5.
    pub split_debug_info: bool,
    /// `-S`: the object is written as text for an assembler.
    pub is_text: bool,
    /// Identical functions, and identical constants, share their bytes if their addresses do not matter.
    pub merges_identical: bool,
    /// Registers JIT code with gdb.
    pub debugger: bool,
    /// Lists JIT functions in `/tmp/perf-PID.map`.
    pub perf_map: bool,
}

/// Writes a relocatable ELF file, or the text of one.
pub fn object(program: &Program<'_>, machine: &Machine, options: &Options) -> Result<Vec<u8>, Error> {
    object_and_debug_file(program, machine, options).map(|files| files.0)
}

/// The same, with the `.dwo` file if [that is wanted](Options::split_debug_info).
pub fn object_and_debug_file(
    program: &Program<'_>,
    machine: &Machine,
    options: &Options,
) -> Result<(Vec<u8>, Option<Vec<u8>>), Error> {
    if options.is_text {
        let layout = build::layout(program, machine, options, Destination::Text)?;
        return text::write(&layout, program.module, machine, options).map(|text| (text.into_bytes(), None));
    }
    let mut layout = build::layout(program, machine, options, Destination::Object)?;
    let write = |layout| relocatable::write(layout, program.module, machine, options);
    let split = options.split_debug_info.then(|| write(*layout.split.take().unwrap_or_default())).transpose()?;
    Ok((write(layout)?, split))
}

const PRODUCER: &str = concat!("Heddle ", env!("CARGO_PKG_VERSION"));

/// Why a module cannot be written or loaded.
#[derive(Clone, Debug)]
pub struct Error(String);

impl Error {
    fn new(message: impl ToString) -> Self {
        Self(message.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
