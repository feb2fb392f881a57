//! What must hold of a module's symbols, and what follows once all are known.

use heddle_ir::{Definition, Module, SymbolData};
use heddle_plugin::{Linkage, Symbol, SymbolFlags};

use super::special::SpecialArray;
use crate::error::{Error, Result, excerpt, refuse};

/// The symbols, calls and exceptions of some systems mean things that the IR here cannot hold.
pub fn check_triple(triple: &str, at: usize) -> Result {
    if ["-windows", "-mingw", "-cygwin", "-uefi", "-apple"].iter().any(|system| triple.contains(system)) {
        let (triple, remedy) = (excerpt(triple.as_bytes()), "have the front end compile for x86_64-linux-gnu");
        refuse!(at, "the triple `{triple}` is not supported, because its system does not use ELF: {remedy}");
    }
    Ok(())
}

/// The name of a global that has only a number.
pub fn unnamed(number: impl std::fmt::Display) -> String {
    format!("__unnamed_{number}")
}

pub fn check_name(name: &[u8], at: usize) -> Result {
    if name.is_empty() || name.contains(&0) {
        refuse!(at, "a global name cannot be empty, or hold a zero byte");
    }
    Ok(())
}

/// Notes whether a function has a body, which must suit its linkage.
pub fn define_function(function: &mut SymbolData, has_body: bool, at: usize) -> Result {
    match (has_body, function.info.linkage) {
        (false, Linkage::External | Linkage::ExternalWeak) => {}
        (false, linkage) => refuse!(at, "a function with `{}` linkage needs a body", linkage.name()),
        (true, linkage @ (Linkage::ExternalWeak | Linkage::Common)) => {
            refuse!(at, "a function with a body cannot have `{}` linkage", linkage.name())
        }
        (true, _) => {
            function.info.flags |= SymbolFlags::DEFINED;
            function.definition = Definition::Body;
        }
    }
    Ok(())
}

/// The error for an intrinsic that would stay a call, but takes tokens or metadata.
pub fn unsupported_intrinsic(name: &str, at: usize) -> Error {
    let remedy =
        if name.starts_with("llvm.coro.") { ": have LLVM split coroutines first, as `clang -O1` does" } else { "" };
    Error::new(at, format_args!("the intrinsic `{name}` is not supported{remedy}"))
}

/// The last step of reading a module.
pub fn finish(module: &mut Module, specials: &[SpecialArray]) -> Result {
    for special in specials {
        special.apply(module)?;
    }
    mark_interposable(module);
    check_aliases(module)
}

/// Under `-fsemantic-interposition`, another shared object may define anew whatever is not known to be local.
fn mark_interposable(module: &mut Module) {
    if module.flag("SemanticInterposition").is_some_and(|value| value != 0) {
        let exported = module.symbols().filter(|(_, data)| data.info.is_defined() && !data.info.is_dso_local());
        for symbol in exported.map(|(symbol, _)| symbol).collect::<Vec<_>>() {
            module[symbol].info.flags |= SymbolFlags::INTERPOSABLE;
        }
    }
}

/// Checks that each chain of aliases ends at a definition.
fn check_aliases(module: &Module) -> Result {
    // The alias whose chain first came by. An earlier one has been followed to a good end.
    let mut visitors = vec![Symbol::NONE; module.symbol_count()];
    for (alias, data) in module.symbols() {
        let mut current = alias;
        while let Definition::Alias { target, .. } = module[current].definition {
            match std::mem::replace(&mut visitors[current.index()], alias) {
                Symbol::NONE => current = target,
                visitor if visitor == alias => refuse!(data.origin as usize, "this alias leads back to itself"),
                _ => break,
            }
            if !module[current].info.is_defined() {
                refuse!(data.origin as usize, "an alias must lead to something that this module defines");
            }
        }
    }
    Ok(())
}
