//! The forest of loops.

use bytemuck::{Pod, Zeroable};

use crate::{Block, Component, Function, Value};

newtype! {
    /// A loop. Loops are numbered from 1, each followed by those inside it.
    #[derive(Debug, PartialOrd, Ord)]
    LoopId(u32)
}

impl LoopId {
    /// The function as a whole, which holds every outermost loop.
    pub const ROOT: Self = Self(0);

    /// Its position in [`Loops::LOOPS`].
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A block's place among the loops.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct LoopNode {
    /// The innermost loop that holds it.
    pub innermost: LoopId,
    /// How many loops hold it.
    pub depth: u32,
}

/// A cycle of blocks.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Loop {
    /// The block through which it is entered, or the first of several.
    pub header: Block,
    /// The loop around it. The root is its own parent.
    pub parent: LoopId,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// How many loops it holds, itself included.
    pub size: u32,
    /// Where its blocks start in [`Loops::BLOCKS`].
    pub first_block: u32,
    /// How many blocks it holds, with those of inner loops.
    pub block_count: u32,
    /// Not 0 if it can be entered at a block other than its header, which then does not dominate it.
    pub irreducible: u32,
}

/// The function's loops, irreducible ones included.
#[derive(Clone, Copy)]
pub struct Loops<'s> {
    nodes: &'s [LoopNode],
    loops: &'s [Loop],
    blocks: &'s [Block],
}

impl<'s> Loops<'s> {
    /// The analysis to require.
    pub const NAME: &'static str = "loops";
    /// Each block's loop and loop depth.
    pub const NODES: Component<LoopNode> = Component::per_block("loops");
    /// The root, and then each loop.
    pub const LOOPS: Component<Loop> = Component::list("loops.loops");
    /// The reachable blocks in a reverse postorder that keeps each loop's blocks together, header first.
    pub const BLOCKS: Component<Block> = Component::list("loops.blocks");

    /// The function's loops.
    pub fn of(function: &Function<'s>) -> Self {
        Self {
            nodes: function.snapshot(&Self::NODES),
            loops: function.snapshot(&Self::LOOPS),
            blocks: function.snapshot(&Self::BLOCKS),
        }
    }

    /// The loops, outer before inner, without the root.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = LoopId> + ExactSizeIterator + use<> {
        (1..self.loops.len() as u32).map(LoopId)
    }

    /// A loop.
    #[inline]
    pub fn get(&self, id: LoopId) -> &'s Loop {
        &self.loops[id.index()]
    }

    /// The innermost loop that holds a block; the root for a block made since the analysis.
    #[inline]
    pub fn innermost(&self, block: Block) -> LoopId {
        self.nodes.get(block.index()).map_or(LoopId::ROOT, |node| node.innermost)
    }

    /// How many loops hold a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes.get(block.index()).map_or(0, |node| node.depth)
    }

    /// Whether a block is a loop's header.
    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block) != LoopId::ROOT && self.get(self.innermost(block)).header == block
    }

    /// Whether a loop holds a block, directly or in an inner loop.
    #[inline]
    pub fn contains(&self, id: LoopId, block: Block) -> bool {
        self.innermost(block).0.wrapping_sub(id.0) < self.get(id).size
    }

    /// Whether a value is defined outside a loop.
    #[inline]
    pub fn is_invariant(&self, function: &Function<'_>, id: LoopId, value: Value) -> bool {
        function.block_of(value).is_none_or(|block| !self.contains(id, block))
    }

    /// A loop's blocks, with those of inner loops, in the order of [`Self::BLOCKS`]. The root has all reachable blocks.
    #[inline]
    pub fn blocks(&self, id: LoopId) -> &'s [Block] {
        let found = self.get(id);
        &self.blocks[found.first_block as usize..][..found.block_count as usize]
    }
}
