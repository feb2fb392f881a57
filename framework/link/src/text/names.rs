//! Names of symbols and sections, as an assembler reads them.

use rustc_hash::FxHashSet;

use crate::Error;
use crate::layout::{Binding, Layout};

/// A private symbol is a local label, unless the source's `assembly` may name it.
pub fn of_symbols(layout: &Layout, assembly: &str) -> Result<Vec<String>, Error> {
    let words = assembly.split(|letter| !is_plain(letter)).map(|word| word.trim_start_matches('$'));
    let words: FxHashSet<&str> = words.collect();
    let is_named = |name: &str| if name.chars().all(is_plain) { words.contains(name) } else { assembly.contains(name) };
    let symbols = layout.symbols.iter().map(|symbol| match symbol.binding {
        Binding::Private if !is_named(symbol.name) => spell(&format!(".L{}", symbol.name)),
        _ => spell(symbol.name),
    });
    symbols.collect()
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.' | '$')
}

pub fn spell(name: &str) -> Result<String, Error> {
    if name.contains(['\0', '\n']) {
        return Err(Error::new(format!("assembly text cannot hold the name `{}`", name.escape_debug())));
    }
    let is_bare = name.chars().all(is_plain) && !matches!(name.as_bytes(), [] | [b'.'] | [b'0'..=b'9' | b'$', ..]);
    Ok(if is_bare { name.into() } else { format!("\"{}\"", name.replace('\\', r"\\").replace('"', "\\\"")) })
}

pub fn plus(expression: String, addend: i64) -> String {
    if addend == 0 { expression } else { format!("{expression}{addend:+}") }
}
