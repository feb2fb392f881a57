//! Any bytes are either refused, with a place if they are text, or read as a module that can be written and read again.
//!
//! Nothing here catches a panic. What is read must also pass the checks that it would meet as saved IR.

#![no_main]

use std::cell::RefCell;

use heddle_ir::archive::Packer;
use heddle_ir::{Body, Diagnostic, Module, Verifier, shapes};
use heddle_llvm::{Annotations, BodyState, Reader, write_function, write_module};

thread_local! {
    /// Making a body's world takes longer than reading most inputs.
    static BODY: RefCell<Body> = {
        // A body needs the host, which the first module connects.
        Module::new();
        RefCell::new(Body::new(&[]))
    };
}

fn convert(text: &[u8], body: &mut Body) -> Result<String, Diagnostic> {
    let (reader, module) = Reader::new(text)?;
    let (mut state, mut verifier) = (BodyState::default(), Verifier::default());
    let mut texts = vec![None; module.symbol_count()];
    assert!(module.symbols().all(|(_, symbol)| shapes::is_symbol(symbol)) && module.debug.is_sound());
    body.set_keeps_names(true);
    for (symbol, function) in module.symbols().filter(|(_, symbol)| symbol.has_body()) {
        let _ = reader.fingerprint(&module, symbol, &mut state);
        body.begin(symbol, function.info.signature);
        reader.read_body(&module, symbol, body, &mut state)?;
        verifier.verify_thoroughly(body, &module)?;
        Verifier::verify_ids(body, &module).unwrap();
        assert!(Packer::default().pack(body).is_loadable());
        texts[symbol.index()] = Some(write_function(body, &module, &Annotations::default()));
    }
    let symbols: Vec<_> = module.symbols().map(|(symbol, _)| symbol).collect();
    Ok(write_module(&module, &symbols, &|symbol| texts[symbol.index()].as_ref()))
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    BODY.with_borrow_mut(|body| match convert(text, body) {
        Ok(written) => {
            if let Err(error) = convert(written.as_bytes(), body) {
                panic!("{}", error.render("written", written.as_bytes()));
            }
        }
        Err(_) if heddle_llvm::is_bitcode(text) => {}
        Err(error) => {
            assert!(error.offset.is_some_and(|offset| offset <= text.len()), "{error} has no place");
            error.render("input", text);
        }
    });
});
