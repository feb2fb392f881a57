//! One of the modules that are to be merged.

use std::sync::Arc;

use heddle_ir::{ComdatKind, Definition, SymbolData};
use heddle_plugin::fragment::{self, Fragment};
use heddle_plugin::{Linkage, Symbol, SymbolFlags};
use rustc_hash::FxHashSet;

use crate::store::{Damage, Saved};
use crate::unit::Effort;

/// What becomes of a global definition.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Verdict {
    /// Another prevails, in a part or in ordinary code.
    Loses,
    /// It prevails, and only the parts name it.
    Internal,
    /// It prevails, and what is loaded with the output, or linked with it later, can see it.
    Visible,
    /// It prevails, and ordinary code or the linker itself needs it.
    Needed,
}

pub struct Part {
    /// What messages call it.
    pub name: String,
    pub saved: Saved,
    /// By symbol. Only those of [exports](is_export) count.
    pub verdicts: Vec<Verdict>,
    /// The words of its assembly, which the optimiser does not read.
    pub assembly_words: FxHashSet<String>,
    /// What its ordinary code needs of other objects, each with whether it can do without. The IR lacks the names of
    /// the routines that only a back end calls.
    pub imports: Vec<(String, bool)>,
    pub effort: Option<Arc<Effort>>,
}

/// Whether it is a definition that a linker would see.
pub fn is_export(symbol: &SymbolData) -> bool {
    let info = &symbol.info;
    info.is_defined() && !info.linkage.is_local() && info.linkage != Linkage::AvailableExternally
}

impl Part {
    /// For a module whose assembly is known to name nothing that merging would move.
    pub fn new(name: String, saved: Saved) -> Self {
        let verdicts = vec![Verdict::Loses; saved.module.symbol_count()];
        Self { name, saved, verdicts, assembly_words: FxHashSet::default(), imports: Vec::new(), effort: None }
    }

    /// For any module.
    pub fn scanned(name: String, saved: Saved) -> Result<Self, Damage> {
        let mut texts = vec![&*saved.module.assembly];
        for (function, _) in saved.module.symbols().filter(|(_, data)| data.has_body()) {
            texts.extend(saved.bodies.inline_assembly(function)?);
        }
        let is_break = |letter: char| !(letter.is_alphanumeric() || "_.".contains(letter));
        let assembly_words = texts.iter().flat_map(|text| text.split(is_break)).map(str::to_owned).collect();
        Ok(Self { assembly_words, ..Self::new(name, saved) })
    }

    pub fn exports(&self) -> impl Iterator<Item = (Symbol, &SymbolData)> {
        self.saved.module.symbols().filter(|(_, data)| is_export(data))
    }

    /// Whether it is a definition that has given way to another.
    pub fn loses(&self, symbol: Symbol) -> bool {
        is_export(&self.saved.module[symbol]) && self.verdicts[symbol.index()] == Verdict::Loses
    }

    /// The name of a symbol's comdat, if a linker keeps only one of that name.
    pub fn group_name(&self, symbol: &SymbolData) -> Option<&str> {
        let comdat = &self.saved.module.comdats[symbol.comdat? as usize];
        (comdat.kind == ComdatKind::Any).then_some(&comdat.name)
    }

    /// The end of a chain of aliases. One that is a cycle, as in a damaged file, ends anywhere.
    pub fn aliasee(&self, symbol: Symbol) -> &SymbolData {
        let module = &self.saved.module;
        let next = |data: &&SymbolData| match data.definition {
            Definition::Alias { target, .. } => Some(&module[target]),
            _ => None,
        };
        std::iter::successors(Some(&module[symbol]), next).take(module.symbol_count()).last().unwrap_or(&module[symbol])
    }

    /// Whether assembly may name a local symbol, which must then keep its name.
    pub fn is_pinned(&self, local: &SymbolData) -> bool {
        local.info.flags.contains(SymbolFlags::USED) && self.assembly_words.contains(local.linker_name())
    }

    /// The global symbols that its assembly names, given what that has come to. `None` if the assembly might mean
    /// something else beside another file's, or in the copies that inlining makes.
    pub fn named_by_assembly(&self, assembled: &Fragment) -> Option<Vec<String>> {
        let module = &self.saved.module;
        if module.has_opaque_assembly() {
            return None;
        }
        let mut names = Vec::new();
        for name in &assembled.symbols {
            let text = &name.text;
            let is_operand = !self.assembly_words.contains(text) && module.find(text.as_bytes()).is_some();
            if text.is_empty() || is_operand {
                continue;
            }
            let is_local = module.find(text.as_bytes()).is_some_and(|symbol| module[symbol].info.linkage.is_local());
            if is_local || name.definition != fragment::Definition::Elsewhere {
                return None;
            }
            names.push(text.clone());
        }
        Some(names)
    }
}
