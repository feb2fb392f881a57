//! The post-dominator tree.

use super::DominatorNode;
use crate::{Block, Component, Function};

/// Which blocks every path from a block to the end of the function passes through.
///
/// A block from which no path leads to an end post-dominates, and is post-dominated by, none.
#[derive(Clone, Copy)]
pub struct PostDominators<'s> {
    nodes: &'s [DominatorNode],
}

impl<'s> PostDominators<'s> {
    /// The analysis to require.
    pub const NAME: &'static str = "post-dominators";
    /// Each block's node in the dominator tree of the reversed graph. The root stands for the end, and is no block.
    pub const NODES: Component<DominatorNode> = Component::per_block("post-dominators");

    /// The function's post-dominators.
    pub fn of(function: &Function<'s>) -> Self {
        Self { nodes: function.snapshot(&Self::NODES) }
    }

    /// The nearest block, other than itself, that post-dominates `block`.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent.some()
    }

    /// Whether every path from `block` to the end passes through `later`.
    pub fn post_dominates(&self, later: Block, block: Block) -> bool {
        let (above, below) = (&self.nodes[later.index()], &self.nodes[block.index()]);
        below.preorder.wrapping_sub(above.preorder) < above.size && below.size != 0
    }

    /// The nearest block that post-dominates both.
    pub fn common_post_dominator(&self, first: Block, second: Block) -> Option<Block> {
        let mut chain = std::iter::successors(Some(first), |&block| self.parent(block));
        chain.find(|&later| self.post_dominates(later, second))
    }
}
