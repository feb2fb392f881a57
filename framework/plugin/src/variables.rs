//! Where the source's variables are, as code is optimised.
//!
//! The host keeps *bindings* beside the IR: "from here on, this variable has that value". They are neither
//! instructions nor uses, so no pass sees them and `-g` changes no code. The host's edits carry them:
//!
//! | Edit | The variable |
//! |---|---|
//! | Its value is replaced | Has the new one |
//! | Its value is removed | Is computed from the operands if that is simple arithmetic, and is otherwise unknown |
//! | A block is inlined, or copied with [`copy_source`](Function::copy_source) | Has the value of whichever copy ran last |
//! | Control is led around a block that assigns it, and the block is removed | Is unknown from there |
//!
//! So most passes need nothing from here. The exceptions are those that take a variable out of its stack slot, and
//! those after which a value or a block no longer does what the source says. A back end reads [`Function::variables`],
//! and answers with [`VariableRecords`].

use std::ops::Range;

use abi_stable::StableAbi;
use bytemuck::{Pod, Zeroable};

use crate::abi::Slice;
pub use crate::abi::Span;
use crate::calls::host_call;
use crate::{Block, Function, Inst, LocationId, Opcode, Symbol, Type, Value};

/// A variable of the source, or some bits of one.
#[derive(Clone, Copy, PartialEq, Eq, Debug, StableAbi)]
#[repr(C)]
pub struct Piece {
    /// Names the variable, and the call that it was inlined by. All pieces of one variable have the same.
    pub variable: LocationId,
    /// In bits.
    pub offset: u32,
    /// In bits; 0 for the whole variable.
    pub size: u32,
}

/// What a piece holds: a value of the function, a `Const`, or an operation on earlier terms.
///
/// Operations are on scalars of at most 64 bits. A `Load` is what memory holds when the debugger looks.
#[derive(Clone, Copy, Debug, StableAbi)]
#[repr(C)]
pub struct Term {
    /// The constant or the operation. For a value, only its type counts.
    pub inst: Inst,
    /// `NONE` unless the term is an argument or an instruction. That may stand later than the binding does.
    pub value: Value,
    /// Indices of terms; [`Self::UNKNOWN`] for those that the operation does not take.
    pub operands: [u32; 2],
}

impl Term {
    /// The index that stands for no term: the variable is optimised out.
    pub const UNKNOWN: u32 = 0;
}

/// How many operands a debugger computes an instruction from, if it can. They must be [words](is_word) too.
pub fn computed_from(inst: Inst) -> Option<usize> {
    use Opcode as O;
    match inst.opcode {
        _ if !is_word(inst.ty) => None,
        O::Add | O::Sub | O::Mul | O::SDiv | O::And | O::Or | O::Xor | O::Shl | O::LShr | O::AShr => Some(2),
        O::PtrAdd | O::ICmp => Some(2),
        O::Trunc | O::ZExt | O::SExt | O::PtrToInt | O::IntToPtr | O::Bitcast => Some(1),
        _ => None,
    }
}

/// Whether a value of this type fits on a debugger's stack.
pub fn is_word(ty: Type) -> bool {
    ty.is_scalar() && ty.bits() <= 64
}

/// From an instruction on, a piece holds a term.
#[derive(Clone, Copy, Debug, StableAbi)]
#[repr(C)]
pub struct Binding {
    /// `NONE` unless it is among a block's [changes](BlockBindings::changes).
    pub before: Value,
    /// An index into [`Variables::pieces`].
    pub piece: u32,
    /// An index into [`Variables::terms`].
    pub term: u32,
}

/// Two runs of [`Variables::bindings`].
#[derive(Clone, Copy, Debug, Default, StableAbi)]
#[repr(C)]
pub struct BlockBindings {
    /// All that is known where the block starts, in order of piece. These pieces do not overlap.
    pub entry: Span,
    /// What changes within it, in order.
    pub changes: Span,
}

/// What each variable holds at each point of a function.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Variables<'s> {
    /// Those of one variable are together, in order of offset.
    pub pieces: &'s [Piece],
    /// The first is [`Term::UNKNOWN`].
    pub terms: &'s [Term],
    /// What `blocks` has runs of.
    pub bindings: &'s [Binding],
    /// By block. Empty if all variables are `fixed`.
    pub blocks: &'s [BlockBindings],
    /// The pieces that lie in a stack slot throughout.
    pub fixed: &'s [Binding],
}

/// Where a variable is during some of a function's code.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct VariableRange {
    /// As in [`Piece`].
    pub variable: LocationId,
    /// The offset in the code of the first byte.
    pub start: u32,
    /// That of the byte after the last.
    pub end: u32,
    /// How many bits of the variable an expression in pieces describes; otherwise 0.
    pub bits: u32,
    /// A DWARF location description. The frame base is the canonical frame address.
    pub expression: Span,
}

/// What a call passes in one register, by which a debugger recovers a parameter that the callee has not kept.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct CallValue {
    /// The offset in the code that follows the call.
    pub end: u32,
    /// What it calls; `NONE` for a tail call through a pointer.
    pub callee: Symbol,
    /// The register's DWARF number.
    pub register: u16,
    /// Not 0 for a tail call. Each of those must have a record.
    pub is_tail: u16,
    /// A DWARF expression for the value, which holds while the callee runs. Empty if there is only the call to tell of.
    pub expression: Span,
}

/// What a back end tells debuggers of a function's variables.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
#[non_exhaustive]
pub struct VariableRecords {
    /// Those of one variable are together, and in order.
    pub ranges: Vec<VariableRange>,
    /// In order.
    pub calls: Vec<CallValue>,
    /// The bytes that expressions are runs of.
    pub expressions: Vec<u8>,
}

impl VariableRecords {
    /// Empties it, and keeps its buffers.
    pub fn clear(&mut self) {
        self.ranges.clear();
        self.calls.clear();
        self.expressions.clear();
    }
}

/// The source's variables. None of these edits counts as a change, or does anything without debug information.
impl<'s> Function<'s> {
    /// For a pass that removes a store to a stack slot: from `before` on, the variables that lay in these bytes have
    /// `value`, or are unknown. Before a phi means from the start of its block.
    #[inline]
    pub fn bind_slot(&mut self, slot: Value, bytes: Range<u64>, value: Option<Value>, before: Value) {
        if self.has_locations() {
            host_call!(host2: self.bind_slot(slot, bytes.start, bytes.end, value.unwrap_or(Value::NONE), before))
        }
    }

    /// Says that a slot is up to date again, after [`Self::bind_slot`] has been told of all its bytes.
    pub fn restore_slot(&mut self, slot: Value, before: Value) {
        self.bind_slot(slot, 0..u64::MAX, Some(slot), before);
    }

    /// Says that a new slot holds some bytes of another, from `offset` on.
    #[inline]
    pub fn split_slot(&mut self, part: Value, whole: Value, offset: u64) {
        if self.has_locations() {
            host_call!(host2: self.split_slot(part, whole, offset))
        }
    }

    /// Says that an argument or an instruction is no longer what the source has computed.
    #[inline]
    pub fn forget_value(&mut self, value: Value) {
        if self.has_locations() {
            host_call!(host2: self.forget_value(value))
        }
    }

    /// Makes the variables that some blocks assign unknown from the start of another, which does their work in some
    /// other way. If it is among them, its own assignments give unknown values too.
    #[inline]
    pub fn forget_assignments(&mut self, blocks: &[Block], from: Block) {
        if self.has_locations() {
            host_call!(host2: self.forget_assignments(Slice::new(blocks), from))
        }
    }

    /// While a block is copied, says that one of its phis gets no copy, because it is `value` there.
    #[inline]
    pub fn stand_in_for(&mut self, phi: Value, value: Value) {
        if self.has_locations() {
            host_call!(host2: self.stand_in_for(phi, value))
        }
    }
}
