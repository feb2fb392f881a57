//! A listing of machine code.

use std::fmt::Write;

use heddle_ir::Module;
use heddle_link::Machine;
use heddle_plugin::MachineCode;

/// Each instruction with its offset, and the symbol that the linker will put into it.
pub fn list(module: &Module, code: &MachineCode, machine: &Machine) -> String {
    let mut relocs = code.code.relocs.clone();
    relocs.sort_by_key(|reloc| reloc.offset);
    let (mut relocs, mut listing) = (relocs.iter().peekable(), String::new());
    let instructions = machine.disassemble(&code.code.bytes);
    for (index, (offset, text)) in instructions.iter().enumerate() {
        let end = instructions.get(index + 1).map_or(usize::MAX, |next| next.0);
        _ = write!(listing, "{offset:>#6x}  {text}");
        while let Some(reloc) = relocs.next_if(|reloc| (reloc.offset as usize) < end) {
            _ = write!(listing, "  ; {}", module.get(reloc.symbol).map_or(reloc.part.name(), |symbol| &symbol.name));
        }
        listing.push('\n');
    }
    listing
}
