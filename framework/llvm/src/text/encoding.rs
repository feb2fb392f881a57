//! Tells LLVM IR text from the other things that people pass for it.

use heddle_ir::limits::MAX_FILE_SIZE;

use super::cursor::Cursor;
use crate::error::{Error, Result, refuse};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A cursor on the first token of what may be IR text.
pub fn start(text: &[u8]) -> Result<Cursor<'_>> {
    let cause = match text {
        _ if text.len() > MAX_FILE_SIZE => "this file is larger than the limit of 4 GiB: split the module",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..] => {
            "this file is encoded in UTF-16: convert it to UTF-8, for example with `iconv -f UTF-16 -t UTF-8`"
        }
        [0x7f, b'E', b'L', b'F', ..] => {
            "this is an ELF file, not LLVM IR text: have the front end write that, as with `clang -S -emit-llvm`"
        }
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            "this file is compressed: decompress it first"
        }
        _ => return Ok(Cursor::new(text, if text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 })),
    };
    refuse!(0, "{cause}")
}

/// The error for a file whose very first token is not IR.
pub fn not_ir(first: Cursor<'_>) -> Error {
    const C_WORDS: &str = "char class const double enum extern float int long namespace short signed static struct \
        template typedef union unsigned using void";
    let rest = &first.text[first.at..];
    let starts_with_any = |words: &str| words.split(' ').any(|word| first.is_at(word));
    let (language, remedy) = if starts_with_any("fn mod pub use") || rest.starts_with(b"#[") || rest.starts_with(b"#![")
    {
        ("Rust", "convert it with `rustc --emit llvm-ir`")
    } else if starts_with_any(C_WORDS) || rest.starts_with(b"#") || rest.starts_with(b"//") {
        ("C", "compile it with `heddle cc`, or convert it with `clang -S -emit-llvm`")
    } else {
        return first.expected("LLVM IR text");
    };
    Error::new(first.at, format_args!("this looks like {language} source, not LLVM IR text: {remedy}"))
}
