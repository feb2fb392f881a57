//! The nodes of metadata, and the graph that they make.
//!
//! Records number a function's own nodes on from the module's, afresh in each function. Here all are in one table.

use std::borrow::Cow;
use std::ops::Range;

use heddle_ir::debug::Attribute;
use smallvec::SmallVec;

use super::constants::{Constant, ValueId};
use super::stream::{Bits, Block, Record, bytes_of, signed, too_short};
use super::{Tables, damaged, unknown};
use crate::error::{Result, lossy};
use crate::lower::metadata::{DebugNode, Expression, Fields, Graph, Node, Operand, number_attribute};

const VALUE: u64 = 2;
const TUPLE: u64 = 3;
const NAME: u64 = 4;
const DISTINCT_TUPLE: u64 = 5;
const LOCATION: u64 = 7;
const NAMED_LIST: u64 = 10;
const ENUMERATOR: u64 = 14;
const EXPRESSION: u64 = 29;
const STRINGS: u64 = 35;
const GLOBAL_ATTACHMENT: u64 = 36;
const INDEX_OFFSET: u64 = 38;
const INDEX: u64 = 39;
const ARGUMENT_LIST: u64 = 46;
const LAST_KNOWN: u64 = 49;

/// A kind of node, and the key that the text gives to each of its operands. Those that are of no use have `_`.
#[rustfmt::skip]
fn schema(code: u64) -> (&'static str, &'static [&'static str]) {
    match code {
        LOCATION => ("DILocation", &["_", "line", "column", "scope", "inlinedAt"]),
        13 => ("DISubrange", &["_", "count"]),
        ENUMERATOR => ("DIEnumerator", &["_", "_", "name", "value"]),
        15 => ("DIBasicType", &["_", "tag", "name", "size", "_", "encoding", "flags"]),
        16 => ("DIFile", &["_", "filename", "directory"]),
        17 => ("DIDerivedType",
            &["_", "tag", "name", "file", "line", "scope", "baseType", "size", "_", "offset", "flags", "extraData"]),
        18 => ("DICompositeType",
            &["_", "tag", "name", "file", "line", "scope", "baseType", "size", "_", "offset", "flags", "elements", "_",
              "vtableHolder", "templateParams", "_", "discriminator"]),
        19 => ("DISubroutineType", &["_", "flags", "types"]),
        20 => ("DICompileUnit",
            &["_", "language", "file", "_", "_", "_", "_", "splitDebugFilename", "emissionKind", "enums", "retainedTypes",
              "_", "globals", "imports"]),
        21 => ("DISubprogram",
            &["_", "scope", "name", "linkageName", "file", "line", "type", "_", "containingType", "spFlags",
              "virtualIndex", "flags", "unit", "templateParams", "declaration"]),
        22 => ("DILexicalBlock", &["_", "scope", "file", "line", "column"]),
        23 => ("DILexicalBlockFile", &["_", "scope", "file"]),
        24 => ("DINamespace", &["exportSymbols", "scope", "name"]),
        25 => ("DITemplateTypeParameter", &["_", "name", "type"]),
        26 => ("DITemplateValueParameter", &["_", "tag", "name", "type", "_", "value"]),
        27 => ("DIGlobalVariable",
            &["_", "scope", "name", "linkageName", "file", "line", "type", "isLocal", "_", "declaration"]),
        28 => ("DILocalVariable", &["_", "scope", "name", "file", "line", "type", "arg", "flags"]),
        31 => ("DIImportedEntity", &["_", "tag", "scope", "entity"]),
        37 => ("DIGlobalVariableExpression", &["_", "var", "expr"]),
        _ => ("", &[]),
    }
}

enum Entry<'t> {
    Text(&'t [u8]),
    /// `base` is where the nodes of its function start in the table.
    Record {
        code: u8,
        base: u32,
        operands: Range<u32>,
    },
}

/// A global's value number, a kind of attachment, and a node.
pub type GlobalAttachment = (ValueId, u64, u64);

#[derive(Default)]
pub struct Nodes<'t> {
    entries: Vec<Entry<'t>>,
    operands: Vec<u64>,
    /// How many are the module's own.
    shared: u32,
    pub named: Vec<(Vec<u8>, Vec<u64>)>,
    pub attachments: Vec<GlobalAttachment>,
}

impl<'t> Nodes<'t> {
    /// Where the nodes of a function that is read next will start.
    pub fn base(&self) -> u32 {
        self.entries.len() as u32
    }

    /// `base` is `None` for a block of the module, which must precede every function's.
    pub fn read(&mut self, mut block: Block<'_, 't>, record: &mut Record<'t>, base: Option<u32>) -> Result {
        let mut name = Vec::new();
        while block.next_record(record)? {
            match record.code {
                INDEX_OFFSET | INDEX => {}
                NAME => name = bytes_of(&record.operands),
                NAMED_LIST => self.named.push((std::mem::take(&mut name), record.operands.clone())),
                GLOBAL_ATTACHMENT => {
                    let (global, pairs) = (record.get(0)? as ValueId, record.rest(1).as_chunks().0);
                    self.attachments.extend(pairs.iter().map(|&[kind, node]| (global, kind, node)));
                }
                STRINGS => self.read_strings(record)?,
                code @ ..=LAST_KNOWN => {
                    let start = self.operands.len() as u32;
                    self.operands.extend(&record.operands);
                    let operands = start..self.operands.len() as u32;
                    self.entries.push(Entry::Record { code: code as u8, base: base.unwrap_or(u32::MAX), operands });
                }
                code => return Err(unknown("kind of metadata", code)),
            }
        }
        if base.is_none() {
            self.shared = self.base();
        }
        Ok(())
    }

    /// A blob of lengths, and then of the bytes themselves.
    fn read_strings(&mut self, record: &Record<'t>) -> Result {
        let (lengths, mut bytes) = record.blob.split_at_checked(record.get(1)? as usize).ok_or_else(too_short)?;
        let count = Some(record.get(0)?).filter(|&count| count <= 2 * lengths.len() as u64).ok_or_else(too_short)?;
        let mut lengths = Bits::new(lengths);
        for _ in 0..count {
            self.entries.push(Entry::Text(bytes.split_off(..lengths.variable(6) as usize).ok_or_else(too_short)?));
        }
        Ok(())
    }

    /// The node that a function whose own start at `base` means by a number.
    #[inline]
    pub fn node(&self, number: u64, base: u32) -> Result<Node> {
        let index = number.checked_sub(self.shared.into()).map_or(number, |own| own.saturating_add(base.into()));
        if index < self.entries.len() as u64 { Ok(Node(index as u32)) } else { Err(damaged("a node is not defined")) }
    }

    /// The same for an operand that counts from 1, and is 0 for `null`.
    #[inline]
    pub fn optional(&self, number: u64, base: u32) -> Result<Option<Node>> {
        number.checked_sub(1).map(|number| self.node(number, base)).transpose()
    }

    #[inline]
    fn record(&self, Node(index): Node) -> (u64, u32, &[u64]) {
        match &self.entries[index as usize] {
            Entry::Text(_) => (STRINGS, 0, &[]),
            Entry::Record { code, base, operands } => {
                ((*code).into(), *base, &self.operands[operands.start as usize..operands.end as usize])
            }
        }
    }

    pub fn text(&self, Node(index): Node) -> Option<&'t [u8]> {
        if let Entry::Text(text) = self.entries[index as usize] { Some(text) } else { None }
    }

    /// The value that a node wraps.
    pub fn value(&self, node: Node) -> Option<ValueId> {
        if let (VALUE, _, &[_, value]) = self.record(node) { Some(value as ValueId) } else { None }
    }

    /// The numbers of the nodes in a `DIArgList`.
    pub fn argument_list(&self, node: Node) -> Option<&[u64]> {
        if let (ARGUMENT_LIST, _, numbers) = self.record(node) { Some(numbers) } else { None }
    }
}

impl Tables<'_> {
    /// The integer that a node wraps, with its sign; a truth value has none.
    fn integer(&self, node: Node) -> Option<i128> {
        let (ty, constant) = self.module_constant(self.nodes.value(node)?).ok()??;
        match constant {
            _ if !ty.is_int() => None,
            Constant::Zero => Some(0),
            Constant::Bits(words) if ty.bits() == 1 => Some((words[0] & 1).into()),
            Constant::Bits(words) => wide_integer(&words, ty.bits().into(), true),
            _ => None,
        }
    }
}

fn wide_integer(words: &[u64], bits: u64, is_signed: bool) -> Option<i128> {
    let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
    let unused = 128u64.checked_sub(bits).filter(|&unused| unused < 128)?;
    let top = (word(0) | word(1) << 64) << unused;
    if is_signed { Some(top as i128 >> unused) } else { (top >> unused).try_into().ok() }
}

impl<'a, 't> Graph<'t> for &'a Tables<'t> {
    type Fields = RecordFields<'a, 't>;

    fn len(self) -> usize {
        self.nodes.entries.len()
    }

    fn nodes(self) -> impl Iterator<Item = (Node, &'t [u8])> {
        (0..self.nodes.base()).map(Node).map(|node| (node, schema(self.nodes.record(node).0).0.as_bytes()))
    }

    fn tuple(self, node: Node) -> Result<SmallVec<[Operand<'t>; 8]>> {
        let (TUPLE | DISTINCT_TUPLE, base, operands) = self.nodes.record(node) else { return Ok(SmallVec::new()) };
        let operand = |&number: &u64| {
            Ok(match self.nodes.optional(number, base)? {
                None => Operand::Other,
                Some(node) if let Some(text) = self.nodes.text(node) => Operand::Text(text.into()),
                Some(node) if self.nodes.value(node).is_none() => Operand::Node(node),
                Some(node) => self
                    .integer(node)
                    .and_then(|number| number.try_into().ok())
                    .map_or(Operand::Other, Operand::Integer),
            })
        };
        operands.iter().map(operand).collect()
    }

    fn fields(self, node: Node) -> Result<Self::Fields> {
        let (code, base, operands) = self.nodes.record(node);
        Ok(RecordFields { tables: self, code, base, operands })
    }

    fn debug_node(self, node: Node) -> Result<DebugNode<'t>> {
        let fields = self.fields(node)?;
        let number = |key| fields.unsigned(key).and_then(|number| number.try_into().ok()).unwrap_or(0);
        let text = |key| fields.bytes(key).map(Cow::Borrowed);
        Ok(DebugNode {
            kind: schema(fields.code).0.as_bytes(),
            line: number("line"),
            column: number("column"),
            scope: fields.node("scope"),
            inlined_at: fields.node("inlinedAt"),
            file: fields.node("file"),
            name: text("name").or_else(|| text("filename")).unwrap_or_default(),
            linkage_name: text("linkageName").unwrap_or_default(),
            directory: text("directory").unwrap_or_default(),
        })
    }

    fn expression(self, node: Node) -> Option<Expression> {
        if let (EXPRESSION, _, [_, elements @ ..]) = self.nodes.record(node) { Some(elements.into()) } else { None }
    }
}

pub struct RecordFields<'a, 't> {
    tables: &'a Tables<'t>,
    code: u64,
    base: u32,
    operands: &'a [u64],
}

impl<'t> RecordFields<'_, 't> {
    #[inline]
    fn get(&self, key: &str) -> Option<u64> {
        self.operands.get(schema(self.code).1.iter().position(|&known| known == key)?).copied()
    }

    /// Text and values too.
    #[inline]
    fn any_node(&self, key: &str) -> Option<Node> {
        // A location must have a scope, so that one counts from 0.
        let number = self.get(key)?.wrapping_add(u64::from(self.code == LOCATION && key == "scope"));
        self.tables.nodes.optional(number, self.base).ok()?
    }

    fn bytes(&self, key: &str) -> Option<&'t [u8]> {
        self.tables.nodes.text(self.any_node(key)?)
    }

    /// Since LLVM 21 a size or an offset is a node, and a bit of the first operand says so.
    fn is_node(&self, key: &str) -> bool {
        let bit = if self.kind() == b"DICompositeType" { 4 } else { 2 };
        match key {
            "size" | "offset" => self.operands.first().is_some_and(|first| first & bit != 0),
            _ => matches!(key, "count" | "value" | "extraData"),
        }
    }

    fn integer(&self, key: &str) -> Option<i128> {
        match self.operands {
            [flags, bits, _, words @ ..] if self.code == ENUMERATOR && key == "value" => {
                let words: SmallVec<[u64; 2]> = words.iter().map(|&word| signed(word) as u64).collect();
                wide_integer(&words, *bits, flags & 2 == 0)
            }
            _ if self.is_node(key) => self.tables.integer(self.any_node(key)?),
            _ => self.get(key).map(i128::from),
        }
    }
}

impl Fields for RecordFields<'_, '_> {
    fn kind(&self) -> &[u8] {
        schema(self.code).0.as_bytes()
    }

    fn is_given(&self, key: &str) -> bool {
        self.get(key).is_some_and(|number| number != 0)
    }

    fn node(&self, key: &str) -> Option<Node> {
        let nodes = &self.tables.nodes;
        self.any_node(key).filter(|&node| nodes.text(node).is_none() && nodes.value(node).is_none())
    }

    fn unsigned(&self, key: &str) -> Option<u64> {
        self.integer(key)?.try_into().ok().filter(|&number| number != 0 || key == "count")
    }

    fn text(&self, key: &str) -> Option<Box<str>> {
        Some(lossy(self.bytes(key)?).into())
    }

    fn constant(&self, key: &str) -> Option<Attribute> {
        number_attribute(self.integer(key)?)
    }

    fn has(&self, key: &str, word: &str) -> bool {
        // Only `exportSymbols` is asked whether it is true, and it shares its operand with `distinct`.
        self.get(key).is_some_and(|number| if word == "true" { number & 2 != 0 } else { number == 0 })
    }

    fn named(&self, key: &str) -> u64 {
        self.get(key).unwrap_or(0)
    }
}
