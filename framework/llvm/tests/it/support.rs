use std::path::{Path, PathBuf};

use heddle_ir::{Body, Diagnostic, Verifier};
use heddle_llvm::{Annotations, BodyState, Reader, write_function, write_module};

/// Reads, verifies and writes a module.
pub fn try_convert(text: impl AsRef<[u8]>) -> Result<String, Diagnostic> {
    let (reader, module) = Reader::new(text.as_ref())?;
    let (mut body, mut state, mut verifier) = (Body::new(&[]), BodyState::default(), Verifier::default());
    body.set_keeps_names(true);
    let mut texts = vec![None; module.symbol_count()];
    for (symbol, function) in module.symbols().filter(|(_, symbol)| symbol.has_body()) {
        body.begin(symbol, function.info.signature);
        let fingerprint = reader.fingerprint(&module, symbol, &mut state);
        reader.read_body(&module, symbol, &mut body, &mut state)?;
        verifier.verify_thoroughly(&body, &module)?;
        fingerprint?;
        texts[symbol.index()] = Some(write_function(&body, &module, &Annotations::default()));
    }
    let symbols: Vec<_> = module.symbols().map(|(symbol, _)| symbol).collect();
    Ok(write_module(&module, &symbols, &|symbol| texts[symbol.index()].as_ref()))
}

#[track_caller]
pub fn convert(text: impl AsRef<[u8]>) -> String {
    match try_convert(&text) {
        Ok(written) => written,
        Err(error) => panic!("{}", error.render("input", text.as_ref())),
    }
}

/// The paths and texts of the modules in `tests/cases`.
pub fn cases() -> Vec<(PathBuf, String)> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let mut paths: Vec<PathBuf> = folder.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    assert!(!paths.is_empty());
    paths.into_iter().map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}
