//! A saved module that is wrong in any way is refused or converted. It never crashes, hangs or exhausts memory.

#![no_main]

use std::cell::RefCell;

use heddle::{Compiler, Module, Options};

#[path = "../../../framework/compiler/tests/it/saved/checksums.rs"]
mod checksums;

thread_local! {
    static COMPILER: RefCell<Compiler> = RefCell::new(converter());
}

fn converter() -> Compiler {
    let mut options = Options::default();
    (options.passes, options.threads) = (Some(Vec::new()), 1);
    Compiler::new(options)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    checksums::repair(&mut file);
    // The fuzzer's hook aborts at any panic, even one that the compiler would catch.
    let converted = COMPILER.with_borrow_mut(|compiler| compiler.compile(Module::from_bytes("input", file)?, "llvm"));
    if let Err(error) = converted {
        assert!(!error.to_string().starts_with("input: error: internal error"), "{error}");
    }
});
