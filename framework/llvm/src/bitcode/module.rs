//! The top level of a file: its tables, its globals, and a first look at each body.

use heddle_ir::lasting::Spec;
use heddle_ir::limits::MAX_FILE_SIZE;
use heddle_ir::{Comdat, ComdatKind, Module};

use super::constants::{Budget, Global};
use super::data::DataReader;
use super::function::Scanner;
use super::stream::{BlockInfo, Entry, Extent, Record, bytes_of};
use super::symbols::{self, GlobalRecord, Placements};
use super::{Kind, Labels, NEWEST_LLVM, NOWHERE, OLDEST_LLVM, Reader, Tables, block, damaged, string, text};
use crate::error::{Result, lossy, refuse};
use crate::lower::lasting::{Attached, of_kind};
use crate::lower::layout::DataLayout;
use crate::lower::metadata::{Metadata, NodeCaches, check_attachment};
use crate::lower::symbols::{check_triple, finish};
use crate::spelling::FUNCTION_TYPE_CHECK;

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

/// Whether these are the first bytes of LLVM bitcode, bare or wrapped.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// What the module's block holds besides its tables.
#[derive(Default)]
struct Outline<'t> {
    blocks: Vec<Extent<'t>>,
    globals: Vec<GlobalRecord<'t>>,
    sections: Vec<String>,
}

pub fn read(file: &[u8], mut module: Module) -> Result<(Reader<'_>, Module)> {
    if file.len() > MAX_FILE_SIZE {
        refuse!(NOWHERE, "this file is larger than the limit of 4 GiB: split the module");
    }
    let mut tables = Tables::default();
    let extent = tables.find_module(&Extent::top_level(stream(file)?)?)?;
    let (info, outline) = tables.outline(extent, &mut module)?;
    let bodies = tables.read_blocks(&info, &outline.blocks, &module.lasting)?;
    tables.introduce(&outline.globals, &mut module)?;

    let (mut labels, mut budget) = (Labels::default(), Budget::new((1 << 26) + 8 * file.len() as u64));
    let mut data = DataReader { tables: &tables, labels: &mut labels, budget: &mut budget };
    let (placements, mut specials) =
        (Placements { sections: outline.sections, comdats: module.comdats.len() }, Vec::new());
    for (record, &global) in outline.globals.iter().zip(&tables.globals) {
        match global {
            Global::Symbol(symbol) => {
                let defined = data.define(record, &mut module[symbol], &placements);
                defined.map_err(|error| error.within(&module[symbol].name))?;
            }
            Global::Special => specials.extend(data.special(record)?),
            Global::Intrinsic(..) => {}
        }
    }

    let mut functions = Vec::from_iter(module.symbols().map(|_| None));
    let (mut scanner, mut bodies) = (Scanner::new(&info, &mut labels, &mut budget), bodies.into_iter());
    for (id, record) in (0..).zip(&outline.globals).filter(|(_, record)| record.has_body()) {
        let (symbol, extent) = (tables.symbol(id)?, bodies.next().ok_or_else(|| damaged("a body is missing"))?);
        let source = scanner.scan(&mut tables, record, extent, &mut module[symbol].references);
        let source = source.map_err(|error| error.within(&module[symbol].name))?;
        for &Attached { spec, node, .. } in source.attached.iter().take_while(|attached| attached.origin == 0) {
            let metadata = Metadata { graph: &tables, caches: &mut NodeCaches::default() };
            metadata.attach_to_symbol(&mut module[symbol], spec, node)?;
        }
        if let Some(node) = source.type_check {
            let words = Metadata { graph: &tables, caches: &mut NodeCaches::default() }.type_check(node)?;
            let mut parts = module[symbol].info.signature.parts();
            parts.named.push((FUNCTION_TYPE_CHECK, Some(&words)));
            module[symbol].info.signature = parts.intern();
        }
        functions[symbol.index()] = Some(source);
    }
    if labels.0.keys().any(|&function| !module[function].has_body()) {
        refuse!(NOWHERE, "`blockaddress` takes a function that this module defines");
    }
    tables.read_metadata(&mut module)?;
    finish(&mut module, &specials)?;
    Ok((Reader { info, tables, labels, functions }, module))
}

/// What follows the magic number.
fn stream(file: &[u8]) -> Result<&[u8]> {
    let word = |index: usize| Some(u32::from_le_bytes(*file.get(4 * index..)?.first_chunk()?) as usize);
    let wrapped = || file.get(word(2)?..)?.get(..word(3)?);
    let bare = if file.starts_with(WRAPPER_MAGIC) { wrapped() } else { Some(file) };
    bare.and_then(|bare| bare.strip_prefix(MAGIC)).ok_or_else(|| damaged("its wrapper is malformed"))
}

/// Each LLVM reads the bitcode of older ones, but may give old records new meanings.
fn check_producer(producer: &str) -> Result {
    let version = producer.strip_prefix("LLVM").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    match version {
        Some(version) if version > NEWEST_LLVM => {
            refuse!(
                NOWHERE,
                "this bitcode is from LLVM {version}, and needs a newer Heddle: this one reads up to LLVM {NEWEST_LLVM}"
            )
        }
        Some(version) if version < OLDEST_LLVM => {
            refuse!(NOWHERE, "this bitcode is from LLVM {version}: use a front end of LLVM {OLDEST_LLVM} or later")
        }
        _ => Ok(()),
    }
}

impl<'t> Tables<'t> {
    /// Checks who wrote the file, and takes its table of strings.
    fn find_module(&mut self, blocks: &[Extent<'t>]) -> Result<Extent<'t>> {
        let (plain, mut record, mut strings) = (BlockInfo::default(), Record::default(), None);
        for &extent in blocks.iter().filter(|extent| matches!(extent.id, block::IDENTIFICATION | block::STRINGS)) {
            match plain.open(extent).next_record(&mut record)? {
                true if extent.id == block::STRINGS => strings = Some(record.blob),
                true => check_producer(&lossy(&bytes_of(&record.operands)))?,
                false => {}
            }
        }
        self.strings = strings.ok_or_else(|| damaged("it is cut short"))?;
        let mut modules = blocks.iter().filter(|extent| extent.id == block::MODULE);
        match (modules.next(), modules.next()) {
            (Some(&module), None) => Ok(module),
            (None, _) => Err(damaged("it holds no module")),
            _ => refuse!(
                NOWHERE,
                "bitcode that holds several modules is not supported: compile without `-fsplit-lto-unit`"
            ),
        }
    }

    fn outline(&mut self, extent: Extent<'t>, module: &mut Module) -> Result<(BlockInfo, Outline<'t>)> {
        const RELATIVE_IDS_AND_STRINGS: u64 = 2;
        let (plain, mut info, mut outline) = (BlockInfo::default(), BlockInfo::default(), Outline::default());
        let (mut block, mut record) = (plain.open(extent), Record::default());
        loop {
            match block.next(&mut record)? {
                Entry::End => return Ok((info, outline)),
                Entry::Block(extent) if extent.id == block::INFO => info = BlockInfo::read(extent)?,
                Entry::Block(extent) => outline.blocks.push(extent),
                Entry::Record => match record.code {
                    1 if record.get(0)? != RELATIVE_IDS_AND_STRINGS => {
                        return Err(super::unknown("version", record.get(0)?));
                    }
                    2 => {
                        module.triple = string(&record.operands)?;
                        check_triple(&module.triple, NOWHERE)?;
                    }
                    3 => {
                        module.data_layout = string(&record.operands)?;
                        self.layout = DataLayout::new(&module.data_layout, NOWHERE)?;
                    }
                    4 => {
                        module.assembly =
                            string(&record.operands)?.split_terminator('\n').flat_map(|line| [line, "\n"]).collect()
                    }
                    5 => outline.sections.push(string(&record.operands)?),
                    12 => module.comdats.push(self.comdat(&record)?),
                    16 => module.source_file = lossy(&bytes_of(&record.operands)).into_owned(),
                    symbols::VARIABLE | symbols::FUNCTION | symbols::ALIAS | symbols::INDIRECT_FUNCTION => {
                        outline.globals.push(GlobalRecord(std::mem::take(&mut record)));
                    }
                    // The version, the names of collectors, an offset and a hash.
                    1 | 11 | 13 | 17 => {}
                    code => return Err(super::unknown("kind of record", code)),
                },
            }
        }
    }

    fn comdat(&self, record: &Record<'_>) -> Result<Comdat> {
        let kind = match record.get(2)? {
            1 => ComdatKind::Any,
            4 => ComdatKind::NoDeduplicate,
            _ => refuse!(NOWHERE, "only `any` and `nodeduplicate` are comdats that ELF has"),
        };
        Ok(Comdat { name: text(self.name(record)?)?, kind })
    }

    /// Reads the tables, and returns the bodies. Summaries and orders of uses are left out.
    fn read_blocks(
        &mut self,
        info: &BlockInfo,
        blocks: &[Extent<'t>],
        lasting: &[&'static Spec],
    ) -> Result<Vec<Extent<'t>>> {
        let (record, mut bodies) = (&mut Record::default(), Vec::new());
        for &extent in blocks {
            let mut block = info.open(extent);
            match extent.id {
                block::TYPES => self.types.read(block, record)?,
                block::ATTRIBUTE_GROUPS => self.read_attribute_groups(block, record)?,
                block::ATTRIBUTE_LISTS => self.attributes.read_lists(block, record)?,
                block::CONSTANTS => self.module_constants = self.constants.read(block, record)?.end,
                block::METADATA => self.nodes.read(block, record, None)?,
                block::FUNCTION => bodies.push(extent),
                block::METADATA_KINDS => {
                    while block.next_record(record)? {
                        let (kind, name) = (record.get(0)?, bytes_of(record.rest(1)));
                        self.lasting.extend(of_kind(lasting, &name).map(|spec| (kind, spec)));
                        self.kinds.insert(kind, Kind::named(name));
                    }
                }
                block::BUNDLE_TAGS => {
                    while block.next_record(record)? {
                        self.bundle_tags.push(bytes_of(&record.operands));
                    }
                }
                _ => {}
            }
        }
        Ok(bodies)
    }

    fn read_metadata(&mut self, module: &mut Module) -> Result {
        let mut metadata = Metadata { graph: &*self, caches: &mut NodeCaches::default() };
        for (name, numbers) in &self.nodes.named {
            let nodes: Vec<_> =
                numbers.iter().map(|&number| self.nodes.node(number, u32::MAX)).collect::<Result<_>>()?;
            metadata.named(&lossy(name), nodes.into_iter(), module, NOWHERE)?;
        }
        let mut described = Vec::new();
        for &(global, kind, node) in &self.nodes.attachments {
            if let Some(&Global::Symbol(symbol)) = self.globals.get(global as usize) {
                for spec in self.of_kind(kind) {
                    metadata.attach_to_symbol(&mut module[symbol], spec, self.nodes.node(node, u32::MAX)?)?;
                }
            }
            match (self.kinds.get(&kind), self.globals.get(global as usize)) {
                (Some(Kind::Other(name)), _) => check_attachment(name, NOWHERE)?,
                (Some(Kind::Debug), Some(&Global::Symbol(symbol)))
                    if module[symbol].info.kind == heddle_plugin::SymbolKind::Variable =>
                {
                    described.pop_if(|&mut (last, _)| last == symbol);
                    described.push((symbol, self.nodes.node(node, u32::MAX)?));
                }
                _ => {}
            }
        }
        (module.debug, self.local_numbers) = metadata.debug_info(&described)?;
        Ok(())
    }
}
