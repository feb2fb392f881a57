//! Decides what each undefined symbol stands for.

use super::Output;
use crate::Error;
use crate::layout::{Binding, Layout, LinkSymbol, SymbolId};

/// These functions are told who calls them, by the caller's `__dso_handle`. Most are in a static part of the C library.
/// Each row has the name, the shared function behind it, and the argument that takes the handle.
const HANDLE_WRAPPERS: [(&str, &str, usize); 5] = [
    ("atexit", "__cxa_atexit", 2),
    ("at_quick_exit", "__cxa_at_quick_exit", 1),
    ("pthread_atfork", "__register_atfork", 3),
    ("__cxa_thread_atexit", "__cxa_thread_atexit_impl", 2),
    ("__cxa_thread_atexit_impl", "__cxa_thread_atexit_impl", 2),
];

/// Where an undefined symbol is.
#[derive(Clone, Copy)]
pub enum Import {
    Address(usize),
    /// Not known until the program runs. The number is the caller's own.
    Dynamic(u32),
    Start(Output),
    End(Output),
    /// `__dso_handle`.
    Handle,
    /// `__start_NAME` and `__stop_NAME`, with the first and the last section of that name.
    SectionStart(usize),
    SectionEnd(usize),
}

/// By symbol, what is imported. `find` is given a symbol and the [name to look for](sought_name).
pub fn resolve<'a>(
    layout: &Layout<'a>,
    mut find: impl FnMut(SymbolId, &'a str) -> Option<Import>,
) -> Result<Vec<Option<Import>>, Error> {
    let (mut imports, mut missing) = (vec![None; layout.symbols.len()], Vec::new());
    for (id, symbol) in (0..).map(SymbolId).zip(&layout.symbols).filter(|(_, symbol)| !symbol.is_defined()) {
        let name = sought_name(symbol);
        let found = provided(layout, name).or_else(|| find(id, name));
        if found.is_none() && symbol.binding != Binding::Weak {
            missing.push(symbol.name);
        }
        imports[id.index()] = found.or(Some(Import::Address(0)));
    }
    if missing.is_empty() { Ok(imports) } else { Err(undefined(&missing)) }
}

/// The name that libraries know a symbol by.
pub fn sought_name<'a>(symbol: &LinkSymbol<'a>) -> &'a str {
    wrapper(symbol).map_or(symbol.name, |(function, _)| function)
}

/// The function that stands behind a symbol, and which of its arguments is the handle.
pub(super) fn wrapper(symbol: &LinkSymbol) -> Option<(&'static str, usize)> {
    let row = HANDLE_WRAPPERS.iter().find(|row| !symbol.is_defined() && row.0 == symbol.name);
    row.map(|&(_, function, argument)| (function, argument))
}

/// Whether the symbol lets the image register handlers with the C library.
pub fn uses_handle(symbol: &LinkSymbol) -> bool {
    !symbol.is_defined() && symbol.name == "__dso_handle" || wrapper(symbol).is_some()
}

/// What the linker itself defines.
fn provided(layout: &Layout, name: &str) -> Option<Import> {
    if let Some(wanted) = name.strip_prefix("__start_") {
        layout.sections.iter().position(|section| section.name == wanted).map(Import::SectionStart)
    } else if let Some(wanted) = name.strip_prefix("__stop_") {
        layout.sections.iter().rposition(|section| section.name == wanted).map(Import::SectionEnd)
    } else {
        (name == "__dso_handle").then_some(Import::Handle)
    }
}

fn undefined(names: &[&str]) -> Error {
    const SHOWN: usize = 8;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    let others = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
    let plural = if names.len() > 1 { "s" } else { "" };
    Error::new(format!("undefined symbol{plural} {}{others}; is a library missing?", shown.join(", ")))
}
