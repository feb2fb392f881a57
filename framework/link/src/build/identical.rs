//! Finds the functions, and the constants, that can share one copy.
//!
//! Those whose bytes are the same start in one class. A class is then split until its members also refer to the same
//! classes, so functions that call themselves, or each other's twins, are found too.

use std::hash::{BuildHasher, Hash};

use heddle_ir::{Compiled, Data, SymbolData};
use heddle_plugin::{Attributes, Linkage, Symbol, SymbolFlags};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Program;

/// Classes that are still splitting after so many rounds hang on long chains, and nothing is merged.
const MAX_ROUNDS: usize = 32;

/// What a symbol holds, without the symbols that it refers to.
#[derive(PartialEq)]
enum Shape {
    Code(Box<Compiled>, Attributes),
    Data(Data, u64),
}

/// For each symbol that need not be written, the earlier one that stands for it.
pub fn find(program: &Program<'_>) -> FxHashMap<Symbol, Symbol> {
    let keyed = program.symbols.iter().enumerate().filter_map(|(at, &symbol)| Some((key(program, symbol)?, at)));
    let mut keyed: Vec<(u64, usize)> = keyed.collect();
    keyed.sort_unstable();
    let mut classes = Vec::new();
    for alike in keyed.chunk_by(|first, second| first.0 == second.0).filter(|alike| alike.len() > 1) {
        let mut symbols = alike.iter().map(|&(_, at)| program.symbols[at]);
        let first = symbols.next().expect("a chunk is not empty");
        let model = shape(program, first);
        classes.push(Vec::from_iter([first].into_iter().chain(symbols.filter(|&it| shape(program, it) == model))));
    }
    for _ in 0..MAX_ROUNDS {
        let twins = classes.iter().flat_map(|class| class[1..].iter().map(|&twin| (twin, class[0])));
        let twins: FxHashMap<Symbol, Symbol> = twins.collect();
        let (mut split, mut is_stable) = (Vec::new(), true);
        for class in classes {
            let mut by_targets = FxHashMap::<Vec<Symbol>, Vec<Symbol>>::default();
            for symbol in class {
                let targets = targets(program, symbol).into_iter().map(|it| twins.get(&it).copied().unwrap_or(it));
                by_targets.entry(targets.collect()).or_default().push(symbol);
            }
            is_stable &= by_targets.len() == 1;
            split.extend(by_targets.into_values().filter(|class| class.len() > 1));
        }
        if is_stable {
            return twins;
        }
        classes = split;
    }
    FxHashMap::default()
}

/// A hash of its bytes, if a symbol may be merged.
fn key(program: &Program<'_>, symbol: Symbol) -> Option<u64> {
    let data @ SymbolData { info, .. } = &program.module[symbol];
    let is_anywhere = info.flags.contains(SymbolFlags::UNNAMED_ADDRESS)
        && !info.flags.intersects(SymbolFlags::USED | SymbolFlags::EXTERNALLY_INITIALIZED)
        && data.section.is_empty()
        && data.comdat.is_none();
    if let Some(contents) = data.data() {
        let is_constant = info.flags.contains(SymbolFlags::CONSTANT) && !info.is_thread_local();
        let is_plain = contents.relocs.iter().all(|reloc| reloc.minus.is_none());
        return (is_anywhere && is_constant && is_plain && info.linkage.is_local())
            .then(|| hash_of(&contents.runs, data));
    }
    let is_the_only_copy = info.linkage.is_local() || info.linkage == Linkage::External && !info.is_interposable();
    let code = &(program.code)(symbol).filter(|_| is_anywhere && is_the_only_copy)?.code;
    let is_plain = code.labels.is_empty() && code.assembly.is_empty() && code.patch_site.is_none();
    (is_plain && !info.signature.attributes().contains(Attributes::OPT_NONE))
        .then(|| hash_of((&code.code.bytes, &code.read_only.bytes), data))
}

fn hash_of(contents: impl Hash, symbol: &SymbolData) -> u64 {
    FxBuildHasher.hash_one((contents, symbol.info.size, symbol.info.align))
}

/// With its alignment.
fn shape(program: &Program<'_>, symbol: Symbol) -> (Shape, u32) {
    let info = &program.module[symbol].info;
    let Some(compiled) = (program.code)(symbol) else {
        let mut data = program.module[symbol].data().cloned().unwrap_or_default();
        data.relocs.iter_mut().for_each(|reloc| reloc.target.symbol = Symbol::NONE);
        return (Shape::Data(data, info.size), info.align);
    };
    // Debug information must not change the code.
    let mut compiled =
        Compiled { code: compiled.code.clone(), locations: Vec::new(), personality: compiled.personality };
    let code = &mut compiled.code;
    code.lines.clear();
    code.variable_records.clear();
    for part in [&mut code.code, &mut code.read_only, &mut code.exception_table] {
        part.relocs
            .iter_mut()
            .filter(|reloc| reloc.symbol != Symbol::NONE)
            .for_each(|reloc| reloc.symbol = Symbol::new(0));
    }
    // These choose its section, and whether it has an unwind table.
    let attributes = info.signature.attributes() & (Attributes::HOT | Attributes::COLD | Attributes::NO_UNWIND);
    (Shape::Code(Box::new(compiled), attributes), info.align)
}

fn targets(program: &Program<'_>, symbol: Symbol) -> Vec<Symbol> {
    match (program.code)(symbol) {
        Some(compiled) => compiled.symbols().collect(),
        None => program.module[symbol].mentions().collect(),
    }
}
