//! The top level of a module, read in the order in which its items depend on each other.

use heddle_ir::{Comdat, ComdatKind, Module, SymbolData};
use heddle_plugin::{Symbol, SymbolInfo, SymbolKind};

use super::cursor::{Cursor, Name, utf8};
use super::outline::{Item, ItemKind, Outline};
use super::parser::{Caches, Global, GlobalMention, Labels, Parser, define};
use super::types::NamedType;
use super::{FunctionSource, Reader, encoding};
use crate::error::{Result, refuse};
use crate::lower::intrinsics::Intrinsic;
use crate::lower::layout::DataLayout;
use crate::lower::special::Special;
use crate::lower::symbols;

/// What a [`ItemKind::Global`] or [`ItemKind::Function`] turns out to be.
enum Role {
    Symbol(Symbol),
    Special(Special),
}

impl<'t> Reader<'t> {
    pub(super) fn read_module(&mut self, mut module: Module) -> Result<Module> {
        let Outline { items, nodes, mentions } = Outline::new(encoding::start(self.text)?)?;
        self.tables.nodes = nodes;
        for item in items.iter().filter(|item| item.kind == ItemKind::Attributes) {
            self.attribute_group(item)?;
        }
        let mut roles = Vec::with_capacity(items.len());
        for item in &items {
            roles.push(self.introduce(item, &mut module)?);
        }
        self.definitions.resize_with(module.symbol_count(), || None);

        let (mut caches, mut specials, mut described) = (Caches::default(), Vec::new(), Vec::new());
        let mut parser = Parser::new(Cursor::new(self.text, 0), &self.tables, &mut caches);
        for (item, role) in items.iter().zip(roles) {
            (parser.input.at, parser.described_by) = (item.text.start, None);
            parser.attached.clear();
            match (item.kind, role) {
                (ItemKind::Type, _) => {
                    let named = &self.tables.types[&parser.input.name(b'%')?];
                    parser.input.at = parser.define_type(named)?;
                }
                (ItemKind::NamedMetadata, _) => parser.named_metadata(&mut module)?,
                (ItemKind::Global, Some(Role::Symbol(symbol))) => {
                    parser.variable(&mut module[symbol], &mut self.labels)?;
                    described.extend(parser.described_by.map(|node| (symbol, node)));
                    parser.take_attached(&mut module, symbol)?;
                }
                (ItemKind::Global, Some(Role::Special(special))) => {
                    specials.push(parser.special(special, &mut self.labels)?);
                }
                (ItemKind::Function, Some(Role::Symbol(symbol))) => {
                    let (params, personality) = parser.function_header(&mut module[symbol], item)?;
                    let attached = parser.take_attached(&mut module, symbol)?;
                    let function = &mut module[symbol];
                    parser.expect_end(item)?;
                    if let Some(body) = &item.body {
                        function.references.reserve_exact(body.mentions.len() + 1);
                        function.references.extend(personality);
                        let mentions =
                            parser.references(&mentions[body.mentions.clone()], function, &mut self.labels)?;
                        let source = FunctionSource {
                            before_name: item.text.start..item.name,
                            params,
                            personality,
                            body: body.text.clone(),
                            mentions,
                            attached,
                        };
                        self.definitions[symbol.index()] = Some(source);
                    }
                    continue;
                }
                _ => continue,
            }
            parser.expect_end(item)?;
        }
        (module.debug, self.tables.local_numbers) = parser.metadata().debug_info(&described)?;
        symbols::finish(&mut module, &specials)?;
        self.check_labels(&module)?;
        Ok(module)
    }

    /// Enters an item's name in its table, and reads the items that depend on no other.
    fn introduce(&mut self, item: &Item, module: &mut Module) -> Result<Option<Role>> {
        let (mut input, at) = (Cursor::new(self.text, item.name), item.name);
        match item.kind {
            ItemKind::Global | ItemKind::Function => return self.introduce_global(input.name(b'@')?, item, module),
            ItemKind::NamedMetadata | ItemKind::Attributes => return Ok(None),
            ItemKind::Type => {
                let name = input.name(b'%')?;
                input.expect(b'=')?;
                input.expect_word("type")?;
                self.tables.has_numbered_types |= matches!(name, Name::Number(_));
                return define(&mut self.tables.types, '%', name, NamedType::new(input.at), at).map(|()| None);
            }
            ItemKind::Header => self.header(&mut input, module)?,
            ItemKind::Comdat => {
                let name = input.name(b'$')?;
                input.expect(b'=')?;
                input.expect_word("comdat")?;
                let kind = input.keyword(|word| match word {
                    "any" => Some(ComdatKind::Any),
                    "nodeduplicate" => Some(ComdatKind::NoDeduplicate),
                    _ => None,
                });
                let kind = kind.ok_or_else(|| input.expected("`any` or `nodeduplicate`, the comdats that ELF has"))?;
                define(&mut self.tables.comdats, '$', name.clone(), module.comdats.len() as u32, at)?;
                module.comdats.push(Comdat { name: linker_name(name, at)?, kind });
            }
        }
        expect_end(input, item).map(|()| None)
    }

    fn attribute_group(&mut self, item: &Item) -> Result {
        let mut input = Cursor::new(self.text, item.name);
        input.word();
        input.expect(b'#')?;
        let number = input.number()? as u32;
        input.expect(b'=')?;
        let group = input.attribute_group()?;
        self.tables.has_trap_attributes |= group.concerns_traps();
        self.tables.keeps_noundef |= group.needs_noundef();
        if self.tables.groups.insert(number, group).is_some() {
            refuse!(item.name, "`#{number}` is defined twice");
        }
        expect_end(input, item)
    }

    fn introduce_global(&mut self, name: Name<'t>, item: &Item, module: &mut Module) -> Result<Option<Role>> {
        match name.text().and_then(Intrinsic::of) {
            None => {}
            Some(_) if item.kind == ItemKind::Global => {
                if let Some(special) = name.text().and_then(Special::named) {
                    return Ok(Some(Role::Special(special)));
                }
            }
            Some(_) if item.body.is_some() => refuse!(item.name, "an intrinsic cannot be defined"),
            Some(intrinsic) if intrinsic.stays_call(self.tables.has_trap_attributes) => {}
            Some(intrinsic) => {
                return define(&mut self.tables.globals, '@', name, Global::Intrinsic(intrinsic), item.name)
                    .map(|()| None);
            }
        }
        let symbol = Symbol::new(module.symbol_count());
        define(&mut self.tables.globals, '@', name.clone(), Global::Symbol(symbol), item.name)?;
        let name = linker_name(name, item.name)?;
        if module.find(name.as_bytes()).is_some() {
            refuse!(item.name, "both this and an unnamed global would be called `{name}`: rename one");
        }
        let origin = item.name as u32;
        module.add(SymbolData { origin, ..SymbolData::new(name, SymbolInfo::new(SymbolKind::Variable)) });
        Ok(Some(Role::Symbol(symbol)))
    }

    fn header(&mut self, input: &mut Cursor<'t>, module: &mut Module) -> Result {
        if input.eat_word("module") {
            input.expect_word("asm")?;
            module.assembly.extend([&*input.utf8_string()?, "\n"]);
        } else if input.eat_word("source_filename") {
            input.expect(b'=')?;
            module.source_file = String::from_utf8_lossy(&input.string()?).into_owned();
        } else if input.eat_word("target") && input.eat_word("triple") {
            input.expect(b'=')?;
            let at = input.at;
            module.triple = input.utf8_string()?.into_owned();
            symbols::check_triple(&module.triple, at)?;
        } else {
            input.expect_word("datalayout")?;
            input.expect(b'=')?;
            let at = input.at;
            module.data_layout = input.utf8_string()?.into_owned();
            self.tables.layout = DataLayout::new(&module.data_layout, at)?;
        }
        Ok(())
    }

    fn check_labels(&self, module: &Module) -> Result {
        let bodiless = self.labels.0.iter().filter(|&(&function, _)| !module[function].has_body());
        match bodiless.flat_map(|(_, labels)| labels.values()).map(|&(_, at)| at).min() {
            Some(at) => refuse!(at, "`blockaddress` takes a function that this module defines"),
            None => Ok(()),
        }
    }
}

impl<'t> Parser<'_, 't> {
    fn expect_end(&self, item: &Item) -> Result {
        expect_end(self.input, item)
    }

    /// Notes the symbols, and the blocks of any function, that a body names at these offsets.
    fn references(
        &mut self,
        mentions: &[u32],
        function: &mut SymbolData,
        labels: &mut Labels<'t>,
    ) -> Result<Vec<GlobalMention>> {
        let mut meanings = Vec::with_capacity(mentions.len());
        for &at in mentions {
            self.input.at = at as usize;
            let before = self.input.text[..at as usize].trim_ascii_end();
            let global = self.global()?;
            meanings.push(GlobalMention { start: at, end: self.input.at as u32, global });
            let Global::Symbol(symbol) = global else { continue };
            function.references.push(symbol);
            if before.strip_suffix(b"(").is_some_and(|before| before.trim_ascii_end().ends_with(b"blockaddress")) {
                self.input.expect(b',')?;
                labels.add(symbol, self.input.name(b'%')?, at as usize);
            }
        }
        Ok(meanings)
    }
}

fn expect_end(input: Cursor<'_>, item: &Item) -> Result {
    match input.at {
        at if at == item.text.end => Ok(()),
        at if at < item.text.end => Err(input.expected("the end of this definition")),
        _ => refuse!(item.text.start, "this definition is incomplete"),
    }
}

fn linker_name(name: Name<'_>, at: usize) -> Result<String> {
    match name {
        Name::Number(number) => Ok(symbols::unnamed(number)),
        Name::Text(text) => {
            symbols::check_name(&text, at)?;
            Ok(utf8(text, at)?.into_owned())
        }
    }
}
