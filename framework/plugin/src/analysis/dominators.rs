//! The dominator tree, and the block orders that come with it.

use bytemuck::{Pod, Zeroable};

use crate::{Block, Component, Function};

/// A block's place in the dominator tree.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct DominatorNode {
    /// The immediate dominator; `NONE` for the entry.
    pub parent: Block,
    /// Its position in the tree's preorder.
    pub preorder: u32,
    /// How many blocks it dominates, itself included; 0 if it is unreachable.
    pub size: u32,
    /// How many blocks strictly dominate it.
    pub depth: u32,
    /// Its position in reverse postorder.
    pub rank: u32,
}

/// Which blocks every path to a block passes through. An unreachable block dominates, and is dominated by, none.
#[derive(Clone, Copy)]
pub struct Dominators<'s> {
    nodes: &'s [DominatorNode],
    preorder: &'s [Block],
    reverse_postorder: &'s [Block],
}

impl<'s> Dominators<'s> {
    /// The analysis to require.
    pub const NAME: &'static str = "dominators";
    /// Each block's node.
    pub const NODES: Component<DominatorNode> = Component::per_block("dominators");
    /// See [`Self::preorder`].
    pub const PREORDER: Component<Block> = Component::list("dominators.preorder");
    /// See [`Self::reverse_postorder`].
    pub const REVERSE_POSTORDER: Component<Block> = Component::list("dominators.reverse-postorder");

    /// The function's dominators.
    pub fn of(function: &Function<'s>) -> Self {
        Self {
            nodes: function.snapshot(&Self::NODES),
            preorder: function.snapshot(&Self::PREORDER),
            reverse_postorder: function.snapshot(&Self::REVERSE_POSTORDER),
        }
    }

    /// The reachable blocks; each comes before its successors, except along an edge that closes a cycle.
    #[inline]
    pub fn reverse_postorder(&self) -> &'s [Block] {
        self.reverse_postorder
    }

    /// The reachable blocks; each is followed by all that it dominates. Siblings are in reverse postorder.
    #[inline]
    pub fn preorder(&self) -> &'s [Block] {
        self.preorder
    }

    /// A block's place in the tree.
    #[inline]
    pub fn node(&self, block: Block) -> &'s DominatorNode {
        &self.nodes[block.index()]
    }

    /// Whether a path leads from the entry to the block. False for a block made since the analysis.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes.get(block.index()).is_some_and(|node| node.size != 0)
    }

    /// A reachable block's immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.node(block).parent.some()
    }

    /// Whether every path to `block` passes through `dominator`. A reachable block dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (above, below) = (self.node(dominator), self.node(block));
        below.preorder.wrapping_sub(above.preorder) < above.size && below.size != 0
    }

    /// The blocks that `block` dominates, in preorder, starting with itself.
    pub fn subtree(&self, block: Block) -> &'s [Block] {
        let node = self.node(block);
        if node.size == 0 { &[] } else { &self.preorder[node.preorder as usize..][..node.size as usize] }
    }

    /// The blocks whose immediate dominator is `block`.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + use<'s> {
        let (nodes, mut rest) = (self.nodes, self.subtree(block).get(1..).unwrap_or_default());
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[nodes[child.index()].size as usize..];
            Some(child)
        })
    }

    /// The nearest block that dominates two reachable blocks.
    #[inline]
    pub fn common_dominator(&self, first: Block, second: Block) -> Block {
        // Climbing from the shallower one is the shorter way.
        let (mut above, other) =
            if self.node(first).depth <= self.node(second).depth { (first, second) } else { (second, first) };
        while !self.dominates(above, other) {
            above = self.node(above).parent;
        }
        above
    }
}
