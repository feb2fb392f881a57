//! A function at rest: its columns, compacted, as one rkyv archive.
//!
//! The bytes mention no number of the module's or the process's. They count symbols and records in order of first use,
//! and the [`Bindings`] beside them say what those are. So the same bytes serve in memory, in a cache and in a saved
//! module, and are read in place from all three.

mod check;
mod in_place;
mod lasting;
mod pack;
mod splice;
mod variables;

use std::ops::{Deref, Range};
use std::sync::Arc;

use heddle_plugin::abi::{Node, Record, StoredBlock};
use heddle_plugin::{Block, Inst, Opcode, Signature, Symbol, Type, Value};
use rkyv::rancor::BoxedError;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

pub use pack::Packer;

use crate::debug::DebugInfo;
use crate::records;

const _: () = assert!(cfg!(target_endian = "little"), "archives are read in place, and are little-endian");

/// The root of an archive. It stands at the end, so `columns` is where the whole root of format 1 is.
#[derive(rkyv::Archive, rkyv::Serialize, Default)]
struct Root {
    /// See [`variables`].
    variables: Vec<u32>,
    /// See [`lasting`].
    lasting: Vec<u32>,
    columns: Columns,
}

const _: () =
    assert!(std::mem::offset_of!(ArchivedRoot, columns) + size_of::<ArchivedColumns>() == size_of::<ArchivedRoot>());

/// Values are the arguments, then the constants, then the instructions block by block. Reachable blocks come first, in
/// reverse postorder. Each vector is a column of plain records, stored as words so that validating it takes no time.
#[derive(rkyv::Archive, rkyv::Serialize, Default)]
struct Columns {
    signature: u32,
    personality: u32,
    argument_count: u32,
    first_instruction: u32,
    /// [`Node`]s.
    nodes: Vec<u64>,
    operands: Vec<u32>,
    /// [`StoredBlock`]s.
    blocks: Vec<u32>,
    /// Each block's predecessors and then its successors.
    edges: Vec<u32>,
    edge_twins: Vec<u32>,
    /// [`Location`](heddle_plugin::Location)s, and one id per instruction. Both are empty without debug information.
    /// From format 2 on, lines are [relative](crate::debug::relative).
    locations: Vec<u32>,
    location_ids: Vec<u32>,
    /// Where in `names` the name of each value, and then of each block, ends. Empty unless names are kept.
    name_ends: Vec<u32>,
    names: Vec<u8>,
}

/// What an archive's own numbers stand for.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Bindings {
    pub symbols: Vec<Symbol>,
    /// The first is the empty record.
    pub records: Vec<Record>,
    /// Where in the input each instruction, and then each block, stands. Empty if that is not known.
    pub origins: Vec<u32>,
}

/// Memory that holds archives, such as a mapped file. It must be aligned to [`Archive::ALIGN`].
pub type Storage = Arc<dyn Deref<Target = [u8]> + Send + Sync>;

#[derive(Clone)]
pub struct Archive {
    storage: Storage,
    range: Range<usize>,
    /// Of the bytes and their padding, if they are in a file.
    checksum: Option<u64>,
    /// Whether the root is only [`Columns`].
    is_format_1: bool,
    pub bindings: Bindings,
}

impl Archive {
    pub const ALIGN: usize = 16;

    /// Reads stored bytes in place. Only their outline is checked here: see [`Self::is_loadable`].
    /// Whoever reads it afterwards does so through [`Self::read`].
    pub fn open(
        storage: Storage,
        range: Range<usize>,
        checksum: u64,
        format: u64,
        bindings: Bindings,
    ) -> Result<Self, String> {
        let bytes = storage.get(range.clone()).ok_or("the archive lies outside its file")?;
        let is_format_1 = format == 1;
        let checked = match is_format_1 {
            true => rkyv::access::<ArchivedColumns, BoxedError>(bytes).map(drop),
            false => rkyv::access::<ArchivedRoot, BoxedError>(bytes).map(drop),
        };
        checked.map_err(|error| error.to_string())?;
        Ok(Self { storage, range, checksum: Some(checksum), is_format_1, bindings })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.storage[self.range.clone()]
    }

    /// A hash of its code, without its symbols, that is the same in every process.
    pub fn digest(&self, debug: &DebugInfo) -> u128 {
        let mut hasher = Xxh3Default::new();
        hasher.update(&xxh3_128(self.bytes()).to_le_bytes());
        for &record in &self.bindings.records {
            hasher.update(&records::digest(debug.unplaced(record)).to_le_bytes());
        }
        hasher.digest128()
    }

    /// The values, in the archive's own numbers.
    pub fn nodes(&self) -> &[Node] {
        self.column(|all| &all.nodes)
    }

    pub fn operands(&self) -> &[Value] {
        self.column(|all| &all.operands)
    }

    /// Whether the body has a direct call of `function`.
    pub fn calls(&self, function: Symbol) -> bool {
        let (nodes, symbols) = (self.nodes(), &self.bindings.symbols);
        let is_function = |inst: Inst| inst.opcode == Opcode::Address && symbols[inst.address().0.index()] == function;
        let callee = |call: &Node| nodes[self.operands()[call.operands.range()][0].index()].inst;
        nodes.iter().any(|node| node.inst.opcode.is_call() && is_function(callee(node)))
    }

    pub fn signature(&self) -> Signature {
        Signature::from_raw(self.bindings.records[self.columns().signature.to_native() as usize].to_raw())
    }

    pub fn personality(&self) -> Symbol {
        let local = Symbol::from_raw(self.columns().personality.to_native());
        local.some().map_or(Symbol::NONE, |local| self.bindings.symbols[local.index()])
    }

    pub fn instruction_count(&self) -> u32 {
        (self.nodes().len() as u32).saturating_sub(self.columns().first_instruction.to_native())
    }

    pub fn block_count(&self) -> u32 {
        self.blocks().len() as u32
    }

    /// Whether the address of one of its blocks is taken.
    pub fn has_labels(&self) -> bool {
        self.blocks().iter().any(|block| block.label != 0)
    }

    pub fn blocks(&self) -> &[StoredBlock] {
        self.column(|all| &all.blocks)
    }

    /// Each block's predecessors and then its successors.
    pub fn edges(&self) -> &[Block] {
        self.column(|all| &all.edges)
    }
}

/// A mapping from one numbering of symbols and records to another.
pub trait Renumber {
    fn symbol(&mut self, symbol: Symbol) -> Symbol;
    fn record(&mut self, record: Record) -> Record;

    #[inline]
    fn ty(&mut self, ty: Type) -> Type {
        if ty.is_aggregate() { ty.with_record(self.record(ty.record())) } else { ty }
    }

    /// The one place that knows which immediates hold a symbol or a record.
    #[inline]
    fn inst(&mut self, inst: Inst) -> Inst {
        let [mut low, mut high] = [inst.imm as u32, (inst.imm >> 32) as u32];
        match inst.opcode {
            Opcode::Address | Opcode::BlockAddress => low = self.symbol(Symbol::from_raw(low)).to_raw(),
            Opcode::WideConst | Opcode::InlineAsm | Opcode::Call | Opcode::Invoke | Opcode::CallBranch => {
                low = self.record(Record::from_raw(low)).to_raw();
            }
            opcode if opcode.has_access() => high = self.record(Record::from_raw(high)).to_raw(),
            _ => {}
        }
        Inst { ty: self.ty(inst.ty), imm: u64::from(low) | u64::from(high) << 32, ..inst }
    }
}

impl Renumber for &Bindings {
    #[inline]
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.symbols[symbol.index()]
    }

    #[inline]
    fn record(&mut self, record: Record) -> Record {
        self.records[record.to_raw() as usize]
    }
}
