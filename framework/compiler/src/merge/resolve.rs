//! Chooses among the definitions of each symbol, as a linker does among those of its objects.

use std::collections::hash_map::Entry;

use heddle_ir::{Diagnostic, ErrorKind, SymbolData};
use heddle_plugin::Linkage;
use rustc_hash::FxHashMap;

use super::{Member, Part, Verdict, fault};

/// Of two definitions the stronger prevails, or else the first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common,
    Strong,
}

fn strength(definition: &SymbolData) -> Strength {
    match definition.info.linkage {
        Linkage::External => Strength::Strong,
        Linkage::Common => Strength::Common,
        _ => Strength::Weak,
    }
}

pub fn resolve(parts: &mut [Part]) -> Result<(), Diagnostic> {
    let (mut groups, mut winners) = (FxHashMap::<&str, usize>::default(), FxHashMap::default());
    for (index, part) in parts.iter().enumerate() {
        for (symbol, data) in part.exports() {
            if part.group_name(data).is_some_and(|name| *groups.entry(name).or_insert(index) != index) {
                continue;
            }
            let (own, member) = (strength(data), Member { part: index, symbol });
            match winners.entry(data.linker_name()) {
                Entry::Vacant(vacancy) => _ = vacancy.insert((own, member)),
                Entry::Occupied(mut best) if own > best.get().0 => _ = best.insert((own, member)),
                Entry::Occupied(best) if own == Strength::Strong => {
                    return Err(defined_twice(best.key(), &parts[best.get().1.part].name, &part.name));
                }
                Entry::Occupied(_) => {}
            }
        }
    }
    for Member { part, symbol } in winners.into_values().map(|(_, member)| member).collect::<Vec<_>>() {
        parts[part].verdicts[symbol.index()] = Verdict::Visible;
    }
    Ok(())
}

/// The error for a definition that has lost though it may not give way, which not every linker reports.
pub fn duplicate(parts: &[Part]) -> Option<Diagnostic> {
    let mut all = parts.iter().flat_map(|part| part.exports().map(move |(symbol, data)| (part, symbol, data)));
    let is_strong = |part: &Part, data| strength(data) == Strength::Strong && part.group_name(data).is_none();
    let (loser, _, data) = all.find(|&(part, symbol, data)| part.loses(symbol) && is_strong(part, data))?;
    let name = data.linker_name();
    let prevails = |part: &&Part| part.exports().any(|(symbol, it)| it.linker_name() == name && !part.loses(symbol));
    Some(match parts.iter().find(prevails) {
        Some(winner) => defined_twice(name, &winner.name, &loser.name),
        // A link of the ordinary code will name the other file.
        None => defined_twice(name, &loser.name, "an object without IR").of_kind(ErrorKind::Input),
    })
}

fn defined_twice(name: &str, first: &str, second: &str) -> Diagnostic {
    fault(format!("`{name}` is defined both in {first} and in {second}"))
}
