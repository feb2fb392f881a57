//! The table is checked against another decoder, and the assembler against the bytes that GNU as and LLVM write.

mod assembler;
mod mutation;
mod table;

use heddle_plugin::fragment::Fragment;
use heddle_x86_isa::assembler::{Error, assemble};

fn fragment(text: &str) -> Result<Fragment, Error> {
    assemble(text, &|name| match name {
        "word.bin" => Ok(b"plum".into()),
        "self.s" => Ok(b".include \"self.s\"".into()),
        _ => Err(format!("there is no file `{name}`")),
    })
}

/// The bytes of `.text`.
fn code(text: &str) -> Vec<u8> {
    fragment(text).unwrap_or_else(|error| panic!("{error}")).sections.remove(0).bytes
}
