//! What a compiler left in its folder, and how that differs from what it leaves without the option.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::Result;
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolFlags};

use crate::workspace::names_ending;

pub const OBJECT: &str = "sample.o";

/// Whether these are used depends on the optimiser. The linker removes the last from an executable.
const OPTIONAL_SYMBOLS: [&str; 5] = ["memcpy", "memset", "sqrt", "__mulsc3", "__tls_get_addr"];
/// It is read-only once the program is loaded.
const RELRO: &str = ".data.rel.ro";
/// Sections that only carry out a choice of LLVM's own.
const LLVM_SECTIONS: [&str; 6] = [RELRO, ".llvm_addrsig", ".rodata.cst", ".debug_", ".rela", ".group"];

pub struct Outcome {
    pub object: Vec<u8>,
    /// What any right compiler would agree on: side files, sections, and the symbols that a linker sees.
    marks: BTreeSet<String>,
}

impl Outcome {
    /// Empties the folder too.
    pub fn collect(folder: &Path) -> Result<Self> {
        let object = fs::read(folder.join(OBJECT)).unwrap_or_default();
        let mut marks = BTreeSet::new();
        for name in names_ending(folder, "")? {
            fs::remove_file(folder.join(&name)).or_else(|_| fs::remove_dir_all(folder.join(&name)))?;
            marks.insert(format!("the file {name}"));
        }
        if let Ok(file) = object::File::parse(&*object) {
            marks.extend(marks_of(&file));
        }
        Ok(Outcome { object, marks })
    }

    /// The first thing that the option adds to or takes from clang's output, but not Heddle's.
    pub fn disagreement(&self, plain: &Outcome, heddle: &Outcome) -> Option<String> {
        let is_elf = self.object.starts_with(b"\x7fELF");
        let lacking = self.marks.difference(&plain.marks).find(|&mark| !heddle.marks.contains(mark));
        let kept = plain.marks.difference(&self.marks).find(|&mark| is_elf && heddle.marks.contains(mark));
        lacking.map(|mark| format!("lacks {mark}")).or(kept.map(|mark| format!("still has {mark}")))
    }
}

fn marks_of(file: &object::File<'_>) -> Vec<String> {
    let mut marks = Vec::new();
    for name in file.sections().filter_map(|section| section.name().ok()) {
        // Which functions and constants get a section of their own depends on what is inlined.
        let kind = [".text.", ".rodata.", ".gcc_except_table."].into_iter().find(|kind| name.starts_with(kind));
        if !LLVM_SECTIONS.iter().any(|start| name.starts_with(start)) {
            marks.push(format!("the section {}", kind.unwrap_or(name)));
        }
    }
    for symbol in file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_weak()) {
        let name = symbol.name().unwrap_or_default();
        let visibility = if let SymbolFlags::Elf { st_other, .. } = symbol.flags() { Some(st_other) } else { None };
        if symbol.is_undefined() && !OPTIONAL_SYMBOLS.contains(&name) {
            marks.push(format!("a use of {name}"));
        } else if !symbol.is_undefined() {
            let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
            let is_constant =
                section.as_ref().is_some_and(|section| section.name().is_ok_and(|name| name.starts_with(RELRO)));
            let kind =
                if is_constant { Some(SectionKind::ReadOnlyData) } else { section.map(|section| section.kind()) };
            marks.push(format!("{name} in {kind:?}, with visibility {visibility:?}"));
        }
    }
    marks
}
