//! The tables of the host's functions, and the records that they take and give.

#![allow(unsafe_code, missing_docs)]

use std::sync::atomic::{AtomicPtr, Ordering};

use abi_stable::StableAbi;
use bytemuck::{Pod, Zeroable};

use crate::abi::{Node, Record, Slice, Str, View};
use crate::code::{LabelOffset, Line, Reloc, Unwind, VariableSlot};
use crate::debug::SourceKind;
use crate::fragment::Relocation;
use crate::lasting::{Holder, Merge, Scalar};
use crate::variables::{Binding, BlockBindings, CallValue, Piece, Term, VariableRange};
use crate::{Attributes, Block, Findings, Hook, Inst, Pointer, Signature, Symbol, SymbolInfo, Type, Value};

/// The bit of [`Host2::ignored`] for the result.
pub const IGNORED_RESULT: u64 = 1 << 63;

/// A callee as the host knows it.
#[derive(Clone, Copy, StableAbi)]
#[repr(C)]
pub struct CalleeRecord {
    /// Empty if its body is not available for inlining.
    pub nodes: Slice<Node>,
    pub operands: Slice<Value>,
    pub block_count: u32,
    pub instruction_count: u32,
    pub mentions: u32,
    pub personality: Symbol,
    pub inferred: Attributes,
    pub recursive: u32,
    pub reserved: [usize; 4],
}

/// What the host adds to a [`CalleeRecord`] that has a body.
#[derive(Clone, Copy, Default, StableAbi)]
#[repr(C)]
pub struct CalleeGraph {
    pub blocks: Slice<StoredBlock>,
    /// Each block's predecessors and then its successors.
    pub edges: Slice<Block>,
    /// Not 0 if the input names the callee once, and does so in the function in hand.
    pub is_named_only_here: u32,
}

/// A block of a function at rest: how many of each it has, and its label.
#[derive(Clone, Copy, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct StoredBlock {
    pub instructions: u32,
    pub predecessors: u32,
    pub successors: u32,
    pub label: u32,
}

#[derive(StableAbi)]
#[repr(C)]
pub struct NewSymbol {
    pub name: Str,
    pub section: Str,
    pub info: SymbolInfo,
    pub bytes: Slice<u8>,
    pub pointers: Slice<Pointer>,
}

impl NewSymbol {
    pub(crate) fn declaration(name: &str, info: SymbolInfo) -> Self {
        Self {
            name: Str::new(name),
            section: Str::default(),
            info,
            bytes: Slice::default(),
            pointers: Slice::default(),
        }
    }
}

/// What a module pass has the host call back with a function.
#[derive(StableAbi)]
#[repr(C)]
pub struct Visitor {
    pub visit: unsafe extern "C" fn(data: *mut (), view: *mut View),
    pub data: *mut (),
}

#[derive(StableAbi)]
#[repr(C)]
pub struct CodePart {
    pub bytes: Slice<u8>,
    pub relocs: Slice<Reloc>,
    pub align: u32,
}

#[derive(StableAbi)]
#[repr(C)]
pub struct Code {
    pub parts: [CodePart; 3],
    pub labels: Slice<LabelOffset>,
    pub unwind: Slice<Unwind>,
    pub lines: Slice<Line>,
    pub variables: Slice<VariableSlot>,
}

open_enum! {
    /// Which text [`Host::text`] returns.
    TextKind(u32) {
        ValueName = 0 "value name",
        BlockName = 1 "block name",
        SymbolName = 2 "symbol name",
        SymbolSection = 3 "symbol section",
        /// Joined by newlines.
        SymbolAnnotations = 4 "symbol annotations",
        DataLayout = 5 "data layout",
        Triple = 6 "triple",
        SourceFile = 7 "source file",
        /// The id counts the module's flags from 0. The key is empty past the last.
        FlagKey = 8 "flag key",
        /// A number is in decimal.
        FlagValue = 9 "flag value",
        /// The module's own and, for `Request::Assemble`, that of its functions.
        Assembly = 10 "assembly",
    }
}

open_enum! {
    /// What [`Host::report`] is told.
    ReportKind(u32) {
        /// The pass has failed; the id is the value to point at.
        Error = 0 "error",
        Warning = 1 "warning",
        Note = 2 "note",
        Panic = 3 "panic",
        /// Text to print beside a value.
        ValueAnnotation = 4 "value annotation",
        BlockAnnotation = 5 "block annotation",
        /// A text target's output.
        Output = 6 "output",
        /// The id is added to the counter of that name.
        Count = 7 "count",
        ZoneBegin = 8 "zone begin",
        ZoneEnd = 9 "zone end",
        ValueName = 10 "value name",
        BlockName = 11 "block name",
        /// An error in the program. The pass goes on, and the compilation fails at its end.
        Rejection = 12 "rejection",
        /// Text for the module's assembler, which belongs to the code that has just been emitted.
        Assembly = 13 "assembly",
        PassedRemark = 14 "passed remark",
        MissedRemark = 15 "missed remark",
        AnalysisRemark = 16 "analysis remark",
    }
}

/// The host's functions. Slices passed in are read during the call only, and must not point into the view; those
/// returned last until the next edit.
#[derive(StableAbi)]
#[repr(C)]
pub struct Host {
    /// The table of the next revision, if the host has one. It starts with such a pointer too.
    pub next: *const (),

    pub intern: unsafe extern "C" fn(types: Slice<Type>, data: Slice<u32>) -> Record,
    pub record: unsafe extern "C" fn(record: Record) -> Slice<u32>,

    pub constant: unsafe extern "C" fn(view: *mut View, inst: Inst, members: Slice<Value>) -> Value,
    /// Inserts before the value or, if that is `NONE`, at the end of the block.
    pub insert:
        unsafe extern "C" fn(view: *mut View, inst: Inst, operands: Slice<Value>, block: Block, before: Value) -> Value,
    pub set_inst: unsafe extern "C" fn(view: *mut View, value: Value, inst: Inst),
    pub set_operands: unsafe extern "C" fn(view: *mut View, value: Value, operands: Slice<Value>),
    pub set_operand: unsafe extern "C" fn(view: *mut View, value: Value, index: u32, operand: Value),
    pub replace_uses: unsafe extern "C" fn(view: *mut View, old: Value, replacement: Value),
    pub remove: unsafe extern "C" fn(view: *mut View, value: Value),
    pub move_to: unsafe extern "C" fn(view: *mut View, value: Value, block: Block, before: Value),
    pub copy_source: unsafe extern "C" fn(view: *mut View, value: Value, from: Value),

    pub add_block: unsafe extern "C" fn(view: *mut View) -> Block,
    pub remove_block: unsafe extern "C" fn(view: *mut View, block: Block),
    pub set_terminator: unsafe extern "C" fn(
        view: *mut View,
        block: Block,
        inst: Inst,
        operands: Slice<Value>,
        successors: Slice<Block>,
    ) -> Value,
    pub set_successor: unsafe extern "C" fn(view: *mut View, block: Block, index: u32, target: Block),
    pub split_block: unsafe extern "C" fn(view: *mut View, at: Value) -> Block,
    pub split_edge: unsafe extern "C" fn(view: *mut View, block: Block, index: u32) -> Block,
    pub merge_into_predecessor: unsafe extern "C" fn(view: *mut View, block: Block),
    pub set_signature: unsafe extern "C" fn(view: *mut View, signature: Signature),
    pub set_personality: unsafe extern "C" fn(view: *mut View, personality: Symbol),

    pub component: unsafe extern "C" fn(view: *mut View, name: Str, item_size: usize) -> Slice<u8>,
    /// Zeroes the items, and returns them for writing. Only a list takes its length from `len`.
    pub reset_component: unsafe extern "C" fn(view: *mut View, name: Str, item_size: usize, len: usize) -> Slice<u8>,

    /// Symbols, and all that is returned about them, last as long as the pass runs.
    pub symbol: unsafe extern "C" fn(view: *mut View, symbol: Symbol) -> *const SymbolInfo,
    pub find_symbol: unsafe extern "C" fn(view: *mut View, name: Str) -> Symbol,
    pub add_symbol: unsafe extern "C" fn(view: *mut View, symbol: &NewSymbol) -> Symbol,
    pub add_constructor: unsafe extern "C" fn(view: *mut View, function: Symbol, priority: u32, is_destructor: bool),
    pub load_constant: unsafe extern "C" fn(view: *mut View, variable: Symbol, offset: u64, ty: Type) -> Value,
    /// Fills the buffer from an offset, if the symbol has constant bytes there.
    pub read_constant:
        unsafe extern "C" fn(view: *mut View, variable: Symbol, offset: u64, buffer: *mut u8, len: usize) -> bool,
    /// What a function declares, and what it was found to have.
    pub attributes: unsafe extern "C" fn(view: *mut View, function: Symbol) -> Attributes,
    pub callee: unsafe extern "C" fn(view: *mut View, function: Symbol, record: &mut CalleeRecord) -> bool,
    pub splice: unsafe extern "C" fn(view: *mut View, function: Symbol, arguments: Slice<Value>, call: Value) -> Block,
    pub infer: unsafe extern "C" fn(view: *mut View, attributes: Attributes),

    pub text: unsafe extern "C" fn(view: *mut View, kind: TextKind, id: u32) -> Str,
    pub option: unsafe extern "C" fn(view: *mut View, name: Str) -> Str,
    pub report: unsafe extern "C" fn(view: *mut View, kind: ReportKind, id: u32, text: Str),
    pub emit_code: unsafe extern "C" fn(view: *mut View, code: &Code),

    /// This and the rest take only the handle of a module pass, a prologue or an epilogue, whose own view is empty.
    pub symbols: unsafe extern "C" fn(view: *mut View) -> Slice<Symbol>,
    /// While the visitor runs, only the handle that it is given may be used.
    pub edit_function: unsafe extern "C" fn(view: *mut View, function: Symbol, visitor: &Visitor),
    /// The body is a copy of the original's or, if that is `NONE`, one unreachable block.
    pub add_function: unsafe extern "C" fn(view: *mut View, function: &NewSymbol, original: Symbol) -> Symbol,
    pub set_symbol_info: unsafe extern "C" fn(view: *mut View, symbol: Symbol, info: &SymbolInfo),
    pub replace_variable: unsafe extern "C" fn(view: *mut View, variable: &NewSymbol),
    pub read_variable:
        unsafe extern "C" fn(view: *mut View, variable: Symbol, offset: u64, buffer: *mut u8, len: usize),
    /// Returns false if the symbol holds an address that a `Pointer` cannot express.
    pub pointers: unsafe extern "C" fn(view: *mut View, symbol: Symbol, pointers: &mut Slice<Pointer>) -> bool,
}

// SAFETY: the table is immutable.
unsafe impl Sync for Host {}

open_enum! {
    /// What a [`FragmentSection`] becomes part of.
    HomeKind(u32) {
        Plain = 0 "plain",
        /// The owner is a comdat's signature.
        Group = 1 "group",
        /// The owner is a function, whose group it joins.
        GroupOf = 2 "group of",
        /// The owner is a function, whose bytes it replaces from the offset on.
        Inline = 3 "inline",
    }
}

open_enum! {
    /// What a [`FragmentName`] stands for.
    DefinitionKind(u8) {
        Elsewhere = 0 "elsewhere",
        /// The index is a section, and the value an offset.
        At = 1 "at",
        Absolute = 2 "absolute",
        /// The value is the alignment.
        Common = 3 "common",
        /// The index is a symbol, and the value an offset.
        Alias = 4 "alias",
        /// The index is a symbol.
        Version = 5 "version",
    }
}

/// This and the next two are [`crate::fragment`]'s records of the same purpose.
#[derive(StableAbi)]
#[repr(C)]
pub struct Fragment {
    pub sections: Slice<FragmentSection>,
    pub symbols: Slice<FragmentName>,
}

#[derive(StableAbi)]
#[repr(C)]
pub struct FragmentSection {
    pub name: Str,
    pub owner: Str,
    pub bytes: Slice<u8>,
    pub relocations: Slice<Relocation>,
    pub flags: u64,
    pub entry_size: u64,
    pub align: u64,
    pub size: u64,
    pub kind: u32,
    pub offset: u32,
    pub home: HomeKind,
}

#[derive(StableAbi)]
#[repr(C)]
pub struct FragmentName {
    pub text: Str,
    pub value: u64,
    pub size: u64,
    pub index: u32,
    pub definition: DefinitionKind,
    /// Or [`NO_BINDING`].
    pub binding: u8,
    pub kind: u8,
    pub visibility: u8,
}

pub const NO_BINDING: u8 = u8::MAX;

bit_set! {
    /// The events that the item of a lasting component does not survive.
    Loss(u8) {
        COPY = 0,
        REPLACEMENT = 1,
        MOVE = 2,
    }
}

/// Some numbers of one type in an item. The fields follow each other without padding.
#[derive(Clone, Copy, StableAbi)]
#[repr(C)]
pub struct Field {
    pub name: Str,
    pub scalar: Scalar,
    pub count: u32,
}

impl Field {
    pub const fn new(name: &'static str, scalar: Scalar, count: u32) -> Self {
        Self { name: Str::new(name), scalar, count }
    }
}

/// A [lasting component](crate::lasting).
#[derive(Clone, Copy, StableAbi)]
#[repr(C)]
pub struct LastingRecord {
    pub name: Str,
    pub metadata: Str,
    pub fields: Slice<Field>,
    pub holder: Holder,
    pub merge: Merge,
    pub losses: Loss,
}

// SAFETY: what it points to is immutable.
unsafe impl Sync for LastingRecord {}

open_enum! {
    /// What [`Host2::find_source`] is asked about.
    SourceSubject(u32) {
        /// The id is the symbol of a variable.
        Global = 0 "global",
        /// The id is an `Alloca`.
        Slot = 1 "slot",
        /// The id is a scope.
        Function = 2 "function",
    }
}

/// One entry of the debug information. A number that it does not state is all ones.
#[derive(Clone, Copy, Default, StableAbi)]
#[repr(C)]
pub struct SourceRecord {
    /// What `ty` and `members` are entries of, as an address for [`Host2::read_source`].
    pub table: usize,
    pub name: Str,
    pub members: Slice<u32>,
    pub size_in_bits: u64,
    pub offset_in_bits: u64,
    /// The length of an array's dimension, or an enumerator's value.
    pub number: u64,
    pub ty: u32,
    pub kind: SourceKind,
    /// A base type's `DW_ATE` constant, or 0.
    pub encoding: u16,
    pub reserved: [usize; 2],
}

/// As in [`Variables`](crate::variables::Variables).
#[derive(Clone, Copy, Default, StableAbi)]
#[repr(C)]
pub struct VariablesRecord {
    pub pieces: Slice<Piece>,
    pub terms: Slice<Term>,
    pub bindings: Slice<Binding>,
    pub blocks: Slice<BlockBindings>,
    pub fixed: Slice<Binding>,
}

/// What [`Host::next`] points to from revision 2 on.
#[derive(StableAbi)]
#[repr(C)]
pub struct Host2 {
    pub next: *const (),
    /// Takes only the handle of [`Request::Assemble`](crate::abi::Request::Assemble).
    pub emit_fragment: unsafe extern "C" fn(view: *mut View, fragment: &Fragment),
    /// These two add to the code that has just been emitted: bytes that stand before it, and the address of a place in
    /// it or in those bytes, for the section of that name.
    pub emit_prefix: unsafe extern "C" fn(view: *mut View, bytes: Slice<u8>),
    pub emit_patch_site: unsafe extern "C" fn(view: *mut View, table: Str, offset: i32),

    /// The signature has the types of the function's own.
    pub set_attributes: unsafe extern "C" fn(view: *mut View, signature: Signature),
    pub add_hook: unsafe extern "C" fn(view: *mut View, hook: Hook, assembly: Str),
    /// Has the address stand for the slot, in code and for debuggers.
    pub move_slot: unsafe extern "C" fn(view: *mut View, slot: Value, address: Value),

    /// Returns false if the debug information has nothing on it. A record lasts as long as the pass runs.
    pub find_source:
        unsafe extern "C" fn(view: *mut View, subject: SourceSubject, id: u32, record: &mut SourceRecord) -> bool,
    pub read_source: unsafe extern "C" fn(table: usize, entry: u32, record: &mut SourceRecord) -> bool,

    /// These six take only the handle of a module pass. The list lasts until the next call; for `NONE` it has the
    /// constructors and destructors.
    pub mentions: unsafe extern "C" fn(view: *mut View, symbol: Symbol) -> Slice<Symbol>,
    pub rename_symbol: unsafe extern "C" fn(view: *mut View, symbol: Symbol, name: Str),
    pub delete_symbol: unsafe extern "C" fn(view: *mut View, symbol: Symbol),
    pub set_section: unsafe extern "C" fn(view: *mut View, symbol: Symbol, section: Str),
    pub set_order: unsafe extern "C" fn(view: *mut View, first: Slice<Symbol>),
    pub move_variable: unsafe extern "C" fn(view: *mut View, variable: Symbol, home: Symbol, offset: u64),

    /// The value is `NONE` if the bytes are unknown, and the slot itself if they are in it again.
    pub bind_slot:
        unsafe extern "C" fn(view: *mut View, slot: Value, start: u64, end: u64, value: Value, before: Value),
    pub split_slot: unsafe extern "C" fn(view: *mut View, part: Value, whole: Value, offset: u64),
    pub forget_value: unsafe extern "C" fn(view: *mut View, value: Value),
    pub forget_assignments: unsafe extern "C" fn(view: *mut View, blocks: Slice<Block>, from: Block),
    pub stand_in_for: unsafe extern "C" fn(view: *mut View, phi: Value, value: Value),
    /// The lists last until the next call.
    pub variables: unsafe extern "C" fn(view: *mut View, variables: &mut VariablesRecord),
    /// Adds to the code that has just been emitted.
    pub emit_variables: unsafe extern "C" fn(
        view: *mut View,
        ranges: Slice<VariableRange>,
        calls: Slice<CallValue>,
        expressions: Slice<u8>,
    ),

    /// An item for each value, block or slot of [`View::edges`]. For reading, it is empty if none has been set.
    pub lasting: unsafe extern "C" fn(view: *mut View, component: &LastingRecord, is_writing: bool) -> Slice<u8>,
    pub inherit_items: unsafe extern "C" fn(view: *mut View, heir: Value, originals: Slice<Value>),
    pub symbol_item: unsafe extern "C" fn(view: *mut View, component: &LastingRecord, symbol: Symbol, item: *mut u8),
    pub set_symbol_item:
        unsafe extern "C" fn(view: *mut View, component: &LastingRecord, symbol: Symbol, item: *const u8),

    pub callee_graph: unsafe extern "C" fn(view: *mut View, function: Symbol, graph: &mut CalleeGraph),
    /// Null if there are none.
    pub findings: unsafe extern "C" fn(view: *mut View, function: Symbol) -> *const Findings,
    pub set_findings: unsafe extern "C" fn(view: *mut View, findings: &Findings),
    /// Bit `i` is for parameter `i`, and the highest is for the result.
    pub ignored: unsafe extern "C" fn(view: *mut View, function: Symbol) -> u64,
    pub constant_argument: unsafe extern "C" fn(view: *mut View, index: u32) -> Value,
    /// 0 if it is not known.
    pub argument_width: unsafe extern "C" fn(view: *mut View, index: u32) -> u32,
    pub parts_by_value: unsafe extern "C" fn(view: *mut View, function: Symbol) -> Slice<crate::ParamPart>,
}

// SAFETY: the table is immutable.
unsafe impl Sync for Host2 {}

static HOST: AtomicPtr<Host> = AtomicPtr::new(std::ptr::null_mut());

/// Tells this copy of the SDK where its host is.
///
/// # Safety
/// The table's functions keep the promises that are made here.
pub unsafe fn connect(host: &'static Host) {
    HOST.store(std::ptr::from_ref(host).cast_mut(), Ordering::Release);
}

#[inline]
pub(crate) fn host() -> &'static Host {
    // SAFETY: `connect` only stores a `&'static Host`.
    unsafe { HOST.load(Ordering::Acquire).as_ref() }.expect("no Heddle module or compiler exists yet")
}

#[inline]
pub(crate) fn host2() -> &'static Host2 {
    // SAFETY: only a host of this revision or a later one runs this SDK, and it chains that table.
    unsafe { &*host().next.cast::<Host2>() }
}
