//! Any text is either assembled, with every relocation inside its section, or refused with one of its lines.
//! AArch64's assembler gets the same text, and must not panic.

#![no_main]

use heddle_x86_isa::assembler::{Definitions, assemble, measure};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = heddle_aarch64_isa::assembler::assemble(text);
    let _ = measure(text, &mut Definitions::of(text));
    match assemble(text, &|name| Ok(name.into())) {
        Ok(fragment) => {
            for section in &fragment.sections {
                for relocation in &section.relocations {
                    assert!(relocation.offset < section.size && (relocation.symbol as usize) < fragment.symbols.len());
                }
            }
        }
        Err(error) => assert!((1..=text.lines().count()).contains(&(error.line as usize)), "{error}"),
    }
});
