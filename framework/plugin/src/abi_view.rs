//! The columns of a function, which a plugin reads in place.

#![allow(missing_docs)]

use abi_stable::StableAbi;
use bytemuck::{Pod, Zeroable};

use crate::abi::{Slice, Span};
use crate::{Block, Effects, Inst, Location, LocationId, Signature, Symbol, Value};

/// The value component that says what is computed, and from what.
#[derive(Clone, Copy, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct Node {
    pub inst: Inst,
    pub operands: Span,
}

/// The value component that threads an instruction into its block.
#[derive(Clone, Copy, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct Place {
    pub block: Block,
    pub previous: Value,
    pub next: Value,
}

/// Ends a use list.
pub const NO_USE: u32 = u32::MAX;

/// The value component that heads its use list. Constants have none.
#[derive(Clone, Copy, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct UseList {
    pub first: u32,
    pub len: u32,
}

/// The use-list links of the operand at the same position in the operand pool.
#[derive(Clone, Copy, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct UseLink {
    pub user: Value,
    pub previous: u32,
    pub next: u32,
}

/// The cold component of values and blocks.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct Source {
    pub location: LocationId,
    /// The byte offset in the IR text, for diagnostics; 0 if there is none.
    pub origin: u32,
    /// One more than an index into the name table; 0 if there is no name.
    pub name: u32,
}

/// The block component that holds its instructions and edges.
#[derive(Clone, Copy, Debug, Pod, Zeroable, StableAbi)]
#[repr(C)]
pub struct BlockNode {
    pub first: Value,
    pub last: Value,
    pub predecessors: Span,
    pub successors: Span,
    /// Not 0 if the block's address is taken.
    pub label: u32,
    /// Not 0 once the block is removed.
    pub removed: u32,
}

/// The function's columns. The host keeps it current across every call, and its address is the function's handle.
#[derive(StableAbi)]
#[repr(C)]
pub struct View {
    pub nodes: Slice<Node>,
    pub places: Slice<Place>,
    pub use_lists: Slice<UseList>,
    pub sources: Slice<Source>,
    pub blocks: Slice<BlockNode>,
    pub operands: Slice<Value>,
    pub use_links: Slice<UseLink>,
    /// The block at the far end of each edge.
    pub edges: Slice<Block>,
    /// The same edge's index in the far block's opposite list.
    pub edge_twins: Slice<u32>,
    pub arguments: Slice<Value>,
    pub locations: Slice<Location>,
    pub effects: Slice<Effects>,
    pub symbol: Symbol,
    pub signature: Signature,
    pub personality: Symbol,
    /// The instructions in blocks.
    pub instruction_count: u32,
    pub opt_level: u32,
    pub verifying: u32,
    /// Not 0 once the host has refused an edit. The pass must then stop.
    pub fault: u32,
    pub spare: u32,
    pub reserved: [usize; 8],
}

/// The word of [`View::reserved`] that holds the address of a static [`TargetInfo`](crate::TargetInfo), or 0.
pub const TARGET_WORD: usize = 0;
/// The word that has the bit `1 << kind` for each kind of [`Remark`](crate::Remark) that the running pass is asked for.
pub const REMARKS_WORD: usize = 1;
/// The word that holds the optimisation level, which may be higher than [`View::opt_level`] can say.
pub const LEVEL_WORD: usize = 2;
/// The word that holds the number of the compilation.
pub const COMPILATION_WORD: usize = 3;
/// The word that is not 0 if some lasting component has been set in the function.
pub const LASTING_WORD: usize = 7;
