//! A listing of x86-64 machine code.

use std::fmt::Write;

use heddle_ir::Module;
use heddle_plugin::MachineCode;
use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

/// Each instruction with its offset, and the symbol that the linker will put into it.
pub fn list(module: &Module, code: &MachineCode) -> String {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    options.set_first_operand_char_index(7);
    options.set_rip_relative_addresses(true);

    let mut relocs = code.code.relocs.clone();
    relocs.sort_by_key(|reloc| reloc.offset);
    let (mut relocs, mut listing) = (relocs.iter().peekable(), String::new());
    for instruction in Decoder::new(64, &code.code.bytes, DecoderOptions::NONE) {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        _ = write!(listing, "{:>#6x}  {text}", instruction.ip());
        while let Some(reloc) = relocs.next_if(|reloc| u64::from(reloc.offset) < instruction.next_ip()) {
            _ = write!(listing, "  ; {}", module.get(reloc.symbol).map_or(reloc.part.name(), |symbol| &symbol.name));
        }
        listing.push('\n');
    }
    listing
}
