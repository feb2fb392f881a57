//! Joins the functions' texts with all the rest of the module.

use std::collections::BTreeSet;

use heddle_ir::debug::LOCATIONS_ONLY;
use heddle_ir::{ComdatKind, Initializer, Module, ModuleFlag, NamedMetadata};
use heddle_plugin::{Symbol, SymbolFlags, SymbolKind, Type};
use rustc_hash::FxHashMap;

use super::alias::AliasTypes;
use super::entries::Entries;
use super::function::FunctionText;
use super::symbol;
use super::syntax::{self, list, put, quoted};
use super::template::{Hole, Holes, Nodes, Source, Template, fill};

const DEBUG_VERSION: &str = "Debug Info Version";

/// Writes a module that holds `symbols`, in that order, and declares whatever else the module only declares.
///
/// `text` gives what [`write_function`](super::write_function) made of a function; one without is only declared.
pub fn write_module<'a>(
    module: &Module,
    symbols: &[Symbol],
    text: &dyn Fn(Symbol) -> Option<&'a FunctionText>,
) -> String {
    let symbols = with_declarations(module, symbols);
    let functions: Vec<_> = symbols.iter().filter_map(|&symbol| Some((&*module[symbol].name, text(symbol)?))).collect();
    let (top, declarations) = (top(module, &symbols, text), declarations(module, &symbols, text, &functions));
    let templates =
        || [&top].into_iter().chain(functions.iter().map(|(_, text)| &text.template)).chain([&declarations]);

    let mut alias_types = AliasTypes::default();
    for hole in templates().flat_map(|template| &template.holes) {
        if let Hole::AliasTag(path) = hole {
            alias_types.add_path(path);
        }
    }
    let nodes = Nodes { texts: alias_types.nodes(), numbers: FxHashMap::default() };
    let mut joiner = Joiner {
        module,
        functions: functions.iter().copied().collect(),
        alias_types,
        nodes,
        groups: FxHashMap::default(),
        entries: Entries::new(module),
    };
    let mut out = String::with_capacity(templates().map(|template| template.text.len() + 1).sum::<usize>() * 9 / 8);
    for template in templates().filter(|template| !template.text.is_empty()) {
        out.push_str(syntax::when(!out.is_empty(), "\n"));
        joiner.append(&mut out, template);
    }
    joiner.finish(&mut out);
    out
}

/// Adds the declarations that are missing from `symbols`: the input's in order, then by name those that passes added.
fn with_declarations(module: &Module, symbols: &[Symbol]) -> Vec<Symbol> {
    let mut is_listed = vec![false; module.symbol_count()];
    symbols.iter().for_each(|symbol| is_listed[symbol.index()] = true);
    let is_missing = |&symbol: &Symbol| !is_listed[symbol.index()] && !module[symbol].info.is_defined();
    let mut missing: Vec<Symbol> = (0..is_listed.len()).map(Symbol::new).filter(is_missing).collect();
    missing.sort_unstable_by_key(|&symbol| (module[symbol].origin.wrapping_sub(1), &module[symbol].name));
    // The strings of annotations are written afresh.
    let kept = symbols.iter().copied().filter(|&symbol| module[symbol].section != "llvm.metadata");
    kept.chain(missing).collect()
}

/// All that stands before the functions.
fn top<'a>(module: &Module, symbols: &[Symbol], text: &dyn Fn(Symbol) -> Option<&'a FunctionText>) -> Template {
    let (mut header, mut comdats, mut globals, mut holes) =
        (String::new(), String::new(), String::new(), Holes::default());
    let fields = [
        ("source_filename", &module.source_file),
        ("target datalayout", &module.data_layout),
        ("target triple", &module.triple),
    ];
    for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        put!(header, "{key} = {}\n", quoted(value));
    }
    for line in module.assembly.split_terminator('\n') {
        put!(header, "module asm {}\n", quoted(line));
    }

    let is_written_out = |&&symbol: &&Symbol| module[symbol].data().is_some() || text(symbol).is_some();
    let used: BTreeSet<u32> =
        symbols.iter().filter(is_written_out).filter_map(|&symbol| module[symbol].comdat).collect();
    for comdat in used.into_iter().map(|index| &module.comdats[index as usize]) {
        let kind = if comdat.kind == ComdatKind::Any { "any" } else { "nodeduplicate" };
        put!(comdats, "${} = comdat {kind}\n", syntax::name(&comdat.name));
    }

    let described: FxHashMap<_, _> = module.debug.globals.iter().copied().collect();
    for &symbol in symbols.iter().filter(|&&symbol| module[symbol].info.kind != SymbolKind::Function) {
        let source = described.get(&symbol).map(|&entry| Source::Global(entry));
        symbol::global(&mut globals, module, &module[symbol], source, &mut holes);
    }
    special_arrays(&mut globals, module, symbols);
    let parts: Vec<String> = [header, comdats, globals].into_iter().filter(|part| !part.is_empty()).collect();
    holes.around(parts.join("\n"))
}

/// The lists of constructors, destructors, symbols to keep and annotations.
fn special_arrays(mut out: &mut String, module: &Module, symbols: &[Symbol]) {
    let pointer = |symbol: Symbol| match (syntax::name(&module[symbol].name), module[symbol].info.address_space) {
        (name, 0) => format!("ptr @{name}"),
        (name, space) => format!("ptr addrspacecast ({} @{name} to ptr)", Type::ptr(space)),
    };
    let mut is_written = vec![false; module.symbol_count()];
    symbols.iter().for_each(|symbol| is_written[symbol.index()] = true);
    let initializers = |all: &[Initializer]| -> Vec<String> {
        let applies = |entry: &&Initializer| {
            entry.associated.into_iter().chain([entry.function]).all(|symbol| is_written[symbol.index()])
        };
        let text = |entry: &Initializer| {
            let associated = entry.associated.map_or_else(|| "ptr null".to_owned(), pointer);
            format!("{{ i32, ptr, ptr }} {{ i32 {}, {}, {associated} }}", entry.priority, pointer(entry.function))
        };
        all.iter().filter(applies).map(text).collect()
    };
    let used = symbols.iter().copied().filter(|&symbol| module[symbol].info.flags.contains(SymbolFlags::USED));
    let (retained, used): (Vec<_>, Vec<_>) =
        used.partition(|&symbol| module[symbol].info.flags.contains(SymbolFlags::RETAIN));

    const ANNOTATION: &str = "{ ptr, ptr, ptr, i32, ptr }";
    let (mut annotations, mut names) = (Vec::new(), (0..).map(|number| format!(".annotation.{number}")));
    for &symbol in symbols {
        for text in module[symbol].annotations.lines() {
            let name = names
                .find(|name| module.find(name.as_bytes()).is_none_or(|old| !is_written[old.index()]))
                .unwrap_or_default();
            let (length, text) = (text.len() + 1, format!("{text}\0"));
            put!(out, "@{name} = private constant [{length} x i8] c{}, section \"llvm.metadata\"\n", quoted(&text));
            annotations.push(format!("{ANNOTATION} {{ {}, ptr @{name}, ptr null, i32 0, ptr null }}", pointer(symbol)));
        }
    }

    for (name, ty, entries, is_metadata) in [
        ("global_ctors", "{ i32, ptr, ptr }", initializers(&module.constructors), false),
        ("global_dtors", "{ i32, ptr, ptr }", initializers(&module.destructors), false),
        ("used", "ptr", retained.into_iter().map(pointer).collect(), true),
        ("compiler.used", "ptr", used.into_iter().map(pointer).collect(), true),
        ("global.annotations", ANNOTATION, annotations, true),
    ] {
        if !entries.is_empty() {
            let section = syntax::when(is_metadata, ", section \"llvm.metadata\"");
            put!(
                out,
                "@llvm.{name} = appending global [{} x {ty}] [{}]{section}\n",
                entries.len(),
                list(entries.iter())
            );
        }
    }
}

fn declarations<'a>(
    module: &Module,
    symbols: &[Symbol],
    text: &dyn Fn(Symbol) -> Option<&'a FunctionText>,
    functions: &[(&str, &FunctionText)],
) -> Template {
    let (mut out, mut holes) = (String::new(), Holes::default());
    for &symbol in
        symbols.iter().filter(|&&symbol| module[symbol].info.kind == SymbolKind::Function && text(symbol).is_none())
    {
        symbol::function_header(&mut out, module, &module[symbol], module[symbol].info.signature, None, &mut holes);
        out.push('\n');
    }
    for declaration in functions.iter().flat_map(|(_, text)| &text.intrinsics).collect::<BTreeSet<_>>() {
        put!(out, "{declaration}\n");
    }
    holes.around(out)
}

/// Fills holes, numbering attribute groups and metadata nodes in order of first mention.
struct Joiner<'a> {
    module: &'a Module,
    functions: FxHashMap<&'a str, &'a FunctionText>,
    alias_types: AliasTypes,
    nodes: Nodes,
    groups: FxHashMap<&'a str, usize>,
    entries: Entries<'a>,
}

impl<'a> Joiner<'a> {
    fn append(&mut self, out: &mut String, template: &'a Template) {
        let mut fillings = Vec::with_capacity(template.holes.len());
        for hole in &template.holes {
            let filling = self.filling(hole, &fillings);
            fillings.push(filling);
        }
        fill(out, &template.text, &fillings);
    }

    fn filling(&mut self, hole: &'a Hole, earlier: &[String]) -> String {
        let filled = |text: &str| {
            let mut node = String::new();
            fill(&mut node, text, earlier);
            node
        };
        match hole {
            Hole::Attributes(attributes) => {
                let next = self.groups.len();
                format!("#{}", self.groups.entry(attributes).or_insert(next))
            }
            Hole::Node(text) => self.nodes.shared(filled(text)),
            Hole::Loop(properties) => {
                let own = format!("!{}", self.nodes.texts.len());
                self.nodes.texts.push(format!("distinct !{{{own}{}}}", filled(properties)));
                own
            }
            &Hole::Source(source) => self.entries.mention(source, &mut self.nodes),
            Hole::AliasTag(path) => self.nodes.shared(self.alias_types.tag(path)),
            Hole::BlockAddress(function, label) => {
                match self.functions.get(&**function).and_then(|text| text.labels.get(label)) {
                    Some(block) => format!("blockaddress(@{}, {block})", syntax::name(function)),
                    // Like LLVM, this gives a block that is gone an address that is not null.
                    None => "inttoptr (i64 1 to ptr)".to_owned(),
                }
            }
        }
    }

    /// Writes the attribute groups and the metadata.
    fn finish(mut self, mut out: &mut String) {
        let mut groups: Vec<_> = self.groups.iter().map(|(attributes, number)| (number, attributes)).collect();
        groups.sort_unstable();
        out.push_str(syntax::when(!groups.is_empty(), "\n"));
        for (number, attributes) in groups {
            put!(out, "attributes #{number} = {{{attributes} }}\n");
        }

        let module = self.module;
        let unit = self.entries.finish(&mut self.nodes);
        let version = unit.is_some().then(|| ModuleFlag::number(2, DEBUG_VERSION.to_owned(), 3));
        let flags =
            module.flags.iter().filter(|flag| ![DEBUG_VERSION, LOCATIONS_ONLY].contains(&&*flag.key)).chain(&version);
        let mut lists = vec![
            ("llvm.dbg.cu", Vec::from_iter(unit)),
            ("llvm.module.flags", flags.map(|flag| self.nodes.shared(flag_node(flag))).collect()),
        ];
        for NamedMetadata { name, rows } in &module.metadata {
            let nodes =
                rows.iter().map(|row| format!("!{{{}}}", list(row.iter().map(|text| format!("!{}", quoted(text))))));
            lists.push((name, nodes.map(|node| self.nodes.shared(node)).collect()));
        }
        out.push_str(syntax::when(!self.nodes.texts.is_empty(), "\n"));
        for (name, nodes) in lists.into_iter().filter(|(_, nodes)| !nodes.is_empty()) {
            put!(out, "!{} = !{{{}}}\n", syntax::printable(name), list(nodes.iter()));
        }
        for (number, node) in self.nodes.texts.iter().enumerate() {
            put!(out, "!{number} = {node}\n");
        }
    }
}

fn flag_node(ModuleFlag { behaviour, key, value, is_number }: &ModuleFlag) -> String {
    let value = match value.parse::<u64>().ok().filter(|_| *is_number).map(|number| number as i64) {
        Some(number) if i32::try_from(number).is_ok() || u32::try_from(number).is_ok() => format!("i32 {number}"),
        Some(number) => format!("i64 {number}"),
        None => format!("!{}", quoted(value)),
    };
    format!("!{{i32 {behaviour}, !{}, {value}}}", quoted(key))
}
