//! What the linker knows of a processor.
//!
//! Each architecture has one file here, and no other part of this crate knows an instruction set. A back end for a
//! processor that has no file states what its objects need; its code cannot be run in memory.

mod aarch64;
mod x86_64;

use std::borrow::Cow;

pub use heddle_aarch64_isa::relocation::Referent;
use heddle_ir::Module;
use heddle_plugin::abi::PropertyKey;
use heddle_plugin::code::{EntryFrame, RelocKind};
use heddle_x86_isa::assembler::Statement;
pub use heddle_x86_isa::disassembler::Hole;
use heddle_x86_isa::disassembler::Line;
use object::elf;

use crate::Error;

const KNOWN: [&Machine; 2] = [&x86_64::MACHINE, &aarch64::MACHINE];

/// A 64-bit, little-endian processor whose ELF relocations hold their addends.
#[derive(Clone)]
pub struct Machine {
    pub(crate) elf_machine: elf::Machine,
    pub(crate) elf_flags: elf::FileFlags,
    /// If a kind is listed twice, the later holds.
    relocations: Cow<'static, [(RelocKind, elf::RelocationType)]>,
    /// Without it there are no unwind tables.
    pub(crate) entry_frame: Option<EntryFrame>,
    /// The `sh_type` of `.eh_frame`.
    pub(crate) eh_frame_type: elf::SectionType,
    /// The byte between functions.
    pub(crate) padding: u8,
    /// A local symbol that stands at the start of each section of code.
    pub(crate) code_symbol: Option<&'static str>,
    /// Whether linkers can give debug information the offset of a thread-local variable.
    pub(crate) describes_thread_locals: bool,
    /// What `.note.gnu.property` says of a module's code.
    pub(crate) property: fn(&Module) -> Option<(elf::GnuPropertyType, u32)>,
    disassemble: fn(&[u8]) -> Vec<(usize, String)>,
    pub(crate) syntax: Option<&'static Syntax>,
    runtime: Option<&'static Runtime>,
}

/// What it takes to write a processor's code as text.
pub struct Syntax {
    /// The first instruction of some code. It is told where the next relocation starts, and whether that leads close by.
    pub instruction: fn(&[u8], Option<usize>, bool) -> Option<Line>,
    /// What follows a name to ask for a kind of relocation, and whether that kind is relative to its place.
    pub specifier: fn(RelocKind) -> Option<(&'static str, bool)>,
    /// Divides assembly into the module's own text and the statements of functions.
    pub statements: fn(&str) -> (&str, Vec<Statement<'_>>),
    /// A word by which the source's text may leave the usual syntax, and the line that returns to it.
    pub dialect: [&'static str; 2],
}

impl Syntax {
    /// The source's own text, between the marks that tools look for.
    pub fn verbatim(&self, text: &str) -> String {
        let [other, usual] = self.dialect;
        format!("#APP\n\t{text}\n{}#NO_APP", if text.contains(other) { usual } else { "" })
    }
}

/// What it takes to link code for a processor, and to run it there.
pub struct Runtime {
    /// As in [`std::env::consts::ARCH`].
    architecture: &'static str,
    /// Tells the back end that its code is to be linked here.
    pub module_flag: Option<&'static str>,
    /// What one of the processor's own kinds of relocation points at.
    pub referent: fn(RelocKind) -> Option<Referent>,
    /// Applies such a one to the code at an address, unless its target is out of reach.
    pub fill: fn(RelocKind, &mut [u8], usize, usize) -> Option<()>,
    pub plt_entry_size: usize,
    /// Fills an entry that lies at the given address.
    pub write_plt_entry: fn(&mut [u8], usize, PltEntry),
    /// An executable's first instructions. They pass `main` to `__libc_start_main`.
    pub start: &'static [u8],
    /// The offset, kind, target and addend of each of their relocations.
    pub start_relocations: &'static [(u64, RelocKind, Started, i64)],
    /// A function that calls its fourth argument with the first three, and returns the result.
    pub forward_call: &'static [u8],
    pub dynamic: DynamicRelocations,
}

/// The two symbols that an executable's first instructions name.
#[derive(Clone, Copy)]
pub enum Started {
    Main,
    Library,
}

/// A jump to a function through the GOT.
#[derive(Clone, Copy)]
pub struct PltEntry {
    /// The address of the GOT entry.
    pub got_entry: usize,
    /// An integer argument that is set first, counted from 0, and the address that it is set to.
    pub extra_argument: Option<(usize, usize)>,
}

/// The relocations that only the dynamic loader sees.
pub struct DynamicRelocations {
    pub relative: elf::RelocationType,
    pub ifunc: elf::RelocationType,
    pub tls_module: elf::RelocationType,
}

impl Machine {
    /// What holds of a processor until its file or its back end says more.
    const UNKNOWN: Self = Machine {
        elf_machine: elf::EM_NONE,
        elf_flags: elf::FileFlags(0),
        relocations: Cow::Borrowed(&[]),
        entry_frame: None,
        eh_frame_type: elf::SHT_PROGBITS,
        padding: 0,
        code_symbol: None,
        describes_thread_locals: true,
        property: |_| None,
        disassemble: list_bytes,
        syntax: None,
        runtime: None,
    };

    /// The machine of a back end with these properties. One that names none is for the first of the known.
    pub fn described(properties: &[(PropertyKey, u64)]) -> Self {
        let mut machine = match properties.iter().rfind(|(key, _)| *key == PropertyKey::Machine) {
            None => KNOWN[0].clone(),
            Some(&(_, number)) => {
                let elf_machine = elf::Machine(number as u16);
                let known = KNOWN.into_iter().find(|known| known.elf_machine == elf_machine);
                known.cloned().unwrap_or(Machine { elf_machine, ..Self::UNKNOWN })
            }
        };
        for &(key, number) in properties {
            match key {
                PropertyKey::MachineFlags => machine.elf_flags = elf::FileFlags(number as u32),
                PropertyKey::EntryFrame => machine.entry_frame = Some(EntryFrame::from_property(number)),
                PropertyKey::Relocation => {
                    let kind = RelocKind::from_raw((number >> 32) as u8);
                    machine.relocations.to_mut().push((kind, elf::RelocationType(number as u32)));
                }
                _ => {}
            }
        }
        machine
    }

    /// The machine that this process runs on.
    pub(crate) fn host() -> Result<(&'static Self, &'static Runtime), Error> {
        let mut runnable = KNOWN.into_iter().filter_map(|machine| Some((machine, machine.runtime?)));
        let host = runnable.find(|(_, runtime)| runtime.architecture == std::env::consts::ARCH);
        host.ok_or_else(|| Error::new(format!("code cannot be run on {}", std::env::consts::ARCH)))
    }

    /// See [`Runtime::referent`].
    pub(crate) fn referent(&self) -> fn(RelocKind) -> Option<Referent> {
        self.runtime.map_or(|_| None, |runtime| runtime.referent)
    }

    pub(crate) fn relocation_type(&self, kind: RelocKind) -> Result<elf::RelocationType, Error> {
        let listed = self.relocations.iter().rfind(|(listed, _)| *listed == kind);
        listed.map(|&(_, r_type)| r_type).ok_or_else(|| {
            let (name, number) = (kind.name(), kind.to_raw());
            Error::new(format!("the back end has no ELF type for relocations of kind {number} ({name})"))
        })
    }

    /// The kind that is written as this ELF type.
    pub(crate) fn relocation_kind(&self, r_type: u32) -> Option<RelocKind> {
        self.relocations.iter().rfind(|(_, listed)| listed.0 == r_type).map(|&(kind, _)| kind)
    }

    /// Each instruction's offset and text, or plain bytes if the instruction set is not known here.
    pub fn disassemble(&self, code: &[u8]) -> Vec<(usize, String)> {
        (self.disassemble)(code)
    }
}

fn list_bytes(code: &[u8]) -> Vec<(usize, String)> {
    const PER_LINE: usize = 4;
    let spell = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ");
    (0..).step_by(PER_LINE).zip(code.chunks(PER_LINE).map(spell)).collect()
}
