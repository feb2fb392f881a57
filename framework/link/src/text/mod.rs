//! Writes a [`Layout`] as text for GNU as.
//!
//! Whatever has a meaning becomes an [`Item`] at its offset: a label, an instruction, a rule for unwinding, a field that
//! holds an address. The bytes that no item covers are written as data. Every place that something refers to gets a
//! label, so the program survives edits. The assembly that the source holds is written as it stands.

mod code;
mod data;
mod exceptions;
mod names;

use std::collections::BTreeSet;
use std::fmt::Write;

use heddle_ir::Module;
use heddle_plugin::Visibility;
use object::elf;
use rustc_hash::FxHashMap;

use crate::layout::{Binding, Definition, Layout, LinkSymbol, Place, Section, SectionId, SectionKind, SymbolType};
use crate::machine::Syntax;
use crate::unwind::FrameSection;
use crate::{Error, Machine, Options, PRODUCER};

/// The order of items at one offset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    FunctionEnd,
    Alignment,
    Symbol,
    FunctionStart,
    Label,
    Note,
    Contents,
}

/// Whole lines, which stand for `len` bytes of a section.
struct Item {
    offset: u64,
    rank: Rank,
    len: u64,
    text: String,
}

struct Writer<'a> {
    layout: &'a Layout<'a>,
    syntax: &'a Syntax,
    /// By symbol.
    names: Vec<String>,
    /// These three are by section.
    contents: Vec<Vec<u8>>,
    items: Vec<Vec<Item>>,
    labels: Vec<BTreeSet<u64>>,
}

pub fn write(layout: &Layout, module: &Module, machine: &Machine, options: &Options) -> Result<String, Error> {
    let syntax = machine.syntax.ok_or_else(|| Error::new("assembly text cannot be written for this machine"))?;
    let contents = |section: &Section| {
        let mut bytes = vec![0; if section.kind.has_contents() { section.size as usize } else { 0 }];
        section.copy_to(&mut bytes, machine.padding);
        bytes
    };
    let mut writer = Writer {
        layout,
        syntax,
        names: names::of_symbols(layout, &module.assembly)?,
        contents: layout.sections.iter().map(contents).collect(),
        items: layout.sections.iter().map(|_| Vec::new()).collect(),
        labels: vec![BTreeSet::new(); layout.sections.len()],
    };
    let mut out = format!("\t.file\t{}\n", data::string(layout.source.as_bytes()));
    let (own_text, _) = (syntax.statements)(&module.assembly);
    if !own_text.trim().is_empty() {
        let _ = writeln!(out, "\t.text\n{}", syntax.verbatim(own_text.trim_end()));
    }
    if layout.frame_section == Some(FrameSection::DebugFrame) {
        out += "\t.cfi_sections\t.debug_frame\n";
    }
    let unplaced = writer.symbols();
    let in_code = writer.functions(machine.padding)?;
    writer.fields(&in_code)?;
    writer.sections(machine, &mut out)?;
    out += &unplaced;
    if let Some((property, value)) = (machine.property)(module) {
        let (kind, property) = (elf::NT_GNU_PROPERTY_TYPE_0.0, property.0);
        out += "\n\t.section\t.note.gnu.property,\"a\",@note\n\t.p2align\t3\n";
        let _ = writeln!(out, "\t.long\t4, 16, {kind}\n\t.asciz\t\"GNU\"\n\t.long\t{property:#x}, 4, {value}, 0");
    }
    if !options.no_ident {
        let _ = writeln!(out, "\n\t.ident\t\"{PRODUCER}\"");
    }
    Ok(out + "\t.section\t.note.GNU-stack,\"\",@progbits\n")
}

impl Writer<'_> {
    fn add(&mut self, place: Place, rank: Rank, len: u64, text: String) {
        self.items[place.section.index()].push(Item { offset: place.offset, rank, len, text });
    }

    /// An expression for a place so many bytes from the start of a section, or even outside it.
    fn label(&mut self, section: SectionId, offset: i64) -> String {
        let within = offset.clamp(0, self.layout[section].size as i64);
        self.labels[section.index()].insert(within as u64);
        names::plus(label_name(section, within as u64), offset - within)
    }

    fn label_at(&mut self, place: Place) -> String {
        self.label(place.section, place.offset as i64)
    }

    /// Returns what is to be said of those that stand in no section.
    fn symbols(&mut self) -> String {
        let mut unplaced = String::new();
        for (index, symbol) in self.layout.symbols.iter().enumerate() {
            let name = &self.names[index];
            let mut text = attributes(symbol, name);
            match symbol.definition {
                // The assembler makes up a group's signature by itself.
                Definition::At(_) if symbol.kind == SymbolType::Label => continue,
                Definition::At(place) => {
                    if symbol.binding == Binding::Private && symbol.kind == SymbolType::Data {
                        text.clear();
                    } else if symbol.kind != SymbolType::Function || !self.is_function(place, symbol.size) {
                        let _ = writeln!(text, "\t.size\t{name}, {}", symbol.size);
                    }
                    let _ = write!(text, "{name}:");
                    self.add(place, Rank::Symbol, 0, text);
                    self.end_symbol(index, place);
                    continue;
                }
                Definition::Common { align } => text += &format!("\t.comm\t{name}, {}, {align}\n", symbol.size),
                Definition::Absolute(number) => text += &format!("\t.set\t{name}, {number}\n"),
                Definition::Undefined => {}
            }
            unplaced += &text;
        }
        unplaced
    }

    fn is_function(&self, place: Place, size: u64) -> bool {
        size != 0 && self.layout[place.section].kind == SectionKind::Code
    }

    /// A function's size is left to the assembler.
    fn end_symbol(&mut self, index: usize, place: Place) {
        let (symbol, name) = (&self.layout.symbols[index], &self.names[index]);
        if symbol.kind == SymbolType::Function && self.is_function(place, symbol.size) {
            let text = format!("\t.size\t{name}, .-{name}\n");
            self.add(Place { offset: place.offset + symbol.size, ..place }, Rank::Alignment, 0, text);
        }
    }

    fn sections(mut self, machine: &Machine, out: &mut String) -> Result<(), Error> {
        let mut namesakes = FxHashMap::default();
        for other in self.layout.sections.iter().filter_map(|section| section.goes_with) {
            self.label(other, 0);
        }
        for (index, section) in self.layout.sections.iter().enumerate() {
            let earlier = *namesakes.entry((&section.name, section.group)).and_modify(|count| *count += 1).or_insert(0);
            let _ = writeln!(out, "\n\t.section\t{}", self.declaration(section, machine, earlier)?);
            if section.align > 1 {
                let _ = writeln!(out, "\t.p2align\t{}", section.align.ilog2());
            }
            let mut items = std::mem::take(&mut self.items[index]);
            items.extend(self.labels[index].iter().map(|&offset| Item {
                offset,
                rank: Rank::Label,
                len: 0,
                text: label_name(SectionId(index as u32), offset) + ":",
            }));
            items.sort_by_key(|item| (item.offset, item.rank));
            let mut written = 0;
            for item in items {
                if written < item.offset {
                    data::write(&self.contents[index], written..item.offset, out);
                    written = item.offset;
                }
                let _ = match item.text.strip_suffix(':') {
                    // It lies within an item that has been written.
                    Some(text) if item.offset < written => {
                        let (attributes, name) = text.split_at(text.rfind('\n').map_or(0, |end| end + 1));
                        writeln!(out, "{attributes}\t.set\t{name}, .-{}", written - item.offset)
                    }
                    _ => writeln!(out, "{}", item.text),
                };
                written += item.len;
            }
            data::write(&self.contents[index], written..section.size, out);
        }
        Ok(())
    }

    /// What follows `.section`. So many sections of its name and group stand before it.
    fn declaration(&self, section: &Section, machine: &Machine, earlier: u32) -> Result<String, Error> {
        let (kind, flags) = section.kind.elf_type(machine);
        let has = |flag: elf::SectionFlags| flags.0 & flag.0 != 0;
        let letters = [
            (has(elf::SHF_ALLOC), 'a'),
            (has(elf::SHF_WRITE), 'w'),
            (has(elf::SHF_EXECINSTR), 'x'),
            (has(elf::SHF_MERGE), 'M'),
            (has(elf::SHF_STRINGS), 'S'),
            (has(elf::SHF_TLS), 'T'),
            (section.goes_with.is_some(), 'o'),
            (section.group.is_some(), 'G'),
            (section.retained, 'R'),
        ];
        let letters: String = letters.into_iter().filter_map(|(is_set, letter)| is_set.then_some(letter)).collect();
        let kind = match kind {
            // The assembler holds that `.rodata` has contents.
            elf::SHT_NOBITS if has(elf::SHF_WRITE) => "nobits",
            elf::SHT_NOTE => "note",
            elf::SHT_PREINIT_ARRAY => "preinit_array",
            elf::SHT_INIT_ARRAY => "init_array",
            elf::SHT_FINI_ARRAY => "fini_array",
            _ => "progbits",
        };
        let mut text = format!("{},\"{letters}\",@{kind}", names::spell(&section.name)?);
        if has(elf::SHF_MERGE) {
            text += ",1";
        }
        if let Some(other) = section.goes_with {
            let _ = write!(text, ",{}", label_name(other, 0));
        }
        if let Some(signature) = section.group {
            let _ = write!(text, ",{},comdat", self.names[signature.index()]);
        }
        if earlier != 0 {
            let _ = write!(text, ",unique,{earlier}");
        }
        Ok(text)
    }
}

fn label_name(section: SectionId, offset: u64) -> String {
    format!(".L{}_{offset:x}", section.0)
}

/// The lines that state a symbol's binding, visibility and type.
fn attributes(symbol: &LinkSymbol, name: &str) -> String {
    let binding = match symbol.binding {
        Binding::Weak => ".weak",
        // Unless the source's assembly defines it, a name that is not defined is global anyway.
        Binding::Global if symbol.is_defined() => ".globl",
        _ => "",
    };
    let visibility = match symbol.visibility {
        Visibility::Hidden => ".hidden",
        Visibility::Protected => ".protected",
        _ => "",
    };
    let directives = [binding, visibility].into_iter().filter(|directive| !directive.is_empty());
    let text: String = directives.map(|directive| format!("\t{directive}\t{name}\n")).collect();
    let kind = match symbol.kind {
        _ if !symbol.is_defined() => return text,
        SymbolType::Function => "function",
        SymbolType::Ifunc => "gnu_indirect_function",
        _ => "object",
    };
    format!("{text}\t.type\t{name}, @{kind}\n")
}
