//! Joins what modules say of themselves: their triples, flags, assembly and metadata.

use heddle_ir::debug::LOCATIONS_ONLY;
use heddle_ir::support::{self, Support};
use heddle_ir::{Diagnostic, Module, ModuleFlag};
use heddle_plugin::Subject;

use super::{MERGED, Output, Part, fault};

/// LLVM's numbers for the flags that merge to their greatest value, and to their least.
const MAX: u32 = 7;
const MIN: u32 = 8;

/// What a flag of the merged module is, given those of the parts.
#[derive(PartialEq)]
enum Rule {
    /// The first that is there.
    First,
    /// The greatest that is there.
    Greatest,
    /// The least, if every part has it.
    Least,
    /// It changes the code of every function, so the parts must not differ.
    Same,
}

fn rule(flag: &ModuleFlag) -> Rule {
    match &*flag.key {
        "PIE Level" | "cf-protection-return" | LOCATIONS_ONLY => Rule::Least,
        // Code that did not ask for these is none the worse for them.
        "PIC Level" | "cf-protection-branch" => Rule::Greatest,
        // Each function has the attribute too.
        "probe-stack" => Rule::First,
        _ if flag.is_number && flag.behaviour == MAX => Rule::Greatest,
        _ if flag.is_number && flag.behaviour == MIN => Rule::Least,
        key => match support::of(Subject::ModuleFlag, key, Some(&flag.value)) {
            Some(Support::Honoured | Support::Hint) => Rule::First,
            _ => Rule::Same,
        },
    }
}

fn find<'m>(module: &'m Module, key: &str) -> Option<&'m ModuleFlag> {
    module.flags.iter().find(|flag| flag.key == key)
}

/// Why two parts cannot be merged, if they cannot.
pub fn conflict(first: &Part, second: &Part) -> Option<String> {
    let (modules, names) = ([first, second].map(|part| &part.saved.module), [&first.name, &second.name]);
    let differs = |what: &str, values: [&str; 2]| {
        let [ours, theirs] = values.map(str::escape_debug);
        (values[0] != values[1]).then(|| format!("{what} is {ours} in {}, but {theirs} in {}", names[0], names[1]))
    };
    let processors = modules.map(|module| module.triple.split('-').next().unwrap_or_default());
    let of_flag = |flag: &ModuleFlag| {
        let values = modules.map(|module| find(module, &flag.key).map_or("absent", |own| &own.value));
        differs(&format!("the module flag `{}`", flag.key), values)
    };
    let mut strict = modules.iter().flat_map(|module| &module.flags).filter(|flag| rule(flag) == Rule::Same);
    differs("the processor", processors).filter(|_| !processors.contains(&"")).or_else(|| strict.find_map(of_flag))
}

pub fn merge(parts: &[Part], output: Output, merged: &mut Module) -> Result<(), Diagnostic> {
    let modules = || parts.iter().map(|part| &part.saved.module);
    if let Some(model) = parts.iter().find(|part| !part.saved.module.triple.is_empty()).or(parts.first()) {
        parts.iter().find_map(|part| conflict(model, part)).map_or(Ok(()), |conflict| Err(fault(conflict)))?;
        merged.triple.clone_from(&model.saved.module.triple);
        merged.data_layout.clone_from(&model.saved.module.data_layout);
    }
    merged.source_file = MERGED.to_owned();

    let mut keys = vec![heddle_plugin::Module::LINKED];
    merged.flags.push(ModuleFlag::number(MAX, keys[0].to_owned(), (output == Output::Executable).into()));
    for flag in modules().flat_map(|module| &module.flags) {
        if keys.contains(&&*flag.key) {
            continue;
        }
        keys.push(&flag.key);
        let all = modules().map(|module| find(module, &flag.key));
        let number = |flag: &Option<&ModuleFlag>| flag.map(|flag| flag.value.parse::<u64>().ok());
        let chosen = match rule(flag) {
            Rule::First | Rule::Same => Some(flag),
            Rule::Greatest => all.max_by_key(number).flatten(),
            Rule::Least => all.min_by_key(number).flatten(),
        };
        merged.flags.extend(chosen.cloned());
    }

    for module in modules() {
        if module.has_opaque_assembly() || !merged.assembly.contains(&module.assembly) {
            merged.assembly += &module.assembly;
        }
        for list in &module.metadata {
            match merged.metadata.iter_mut().find(|known| known.name == list.name) {
                Some(known) => known.rows.extend(list.rows.iter().cloned()),
                None => merged.metadata.push(list.clone()),
            }
        }
    }
    Ok(())
}
