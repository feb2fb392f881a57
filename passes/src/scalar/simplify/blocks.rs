//! Ranking blocks, and removing those that are unreachable, empty or only the second half of another.

use heddle_plugin::{Block, List, Opcode, Value};

use super::{Simplifier, State};
use crate::edges::has_plain_edges;

/// A block with more predecessors than this is not bypassed: along a chain of joins, all would move at each link.
const MAX_MOVED_EDGES: usize = 32;

impl<'s> Simplifier<'_, 's> {
    /// Ranks the blocks and removes the unreachable ones. Returns the others in postorder.
    pub(super) fn rank_blocks(&mut self) -> List<'s, Block> {
        const UNSEEN: u32 = 0;
        const OPEN: u32 = 1;
        for block in self.function.blocks() {
            (self.info[block].rank, self.info[block].is_header) = (UNSEEN, false);
        }
        let mut postorder = List::with_capacity_in(self.block_limit(), self.scratch());
        let mut path = self.collect([(Block::ENTRY, self.successors(Block::ENTRY).len())]);
        self.info[Block::ENTRY].rank = OPEN;
        // Successors are taken last first, so that the order is that of the source.
        while let Some((block, remaining)) = path.last_mut() {
            let Some(index) = remaining.checked_sub(1) else {
                self.info[*block].rank = u32::MAX - 1 - 2 * postorder.len() as u32;
                postorder.push(*block);
                path.pop();
                continue;
            };
            *remaining = index;
            let next = self.function.successors(*block)[index];
            let info = &mut self.info[next];
            info.is_header |= info.rank == OPEN;
            if info.rank == UNSEEN {
                info.rank = OPEN;
                path.push((next, self.successors(next).len()));
            }
        }
        for block in self.collect(self.blocks().filter(|&block| self.info[block].rank == UNSEEN)) {
            self.delete_block(block);
        }
        postorder
    }

    #[inline]
    pub(super) fn is_forward_edge(&self, from: Block, to: Block) -> bool {
        self.info[from].rank < self.info[to].rank
    }

    #[inline]
    pub(super) fn has_forward_edge(&self, block: Block) -> bool {
        self.predecessors(block).iter().any(|&source| self.is_forward_edge(source, block))
    }

    /// Follows up on a block that has lost a predecessor.
    pub(super) fn check_reachable(&mut self, block: Block) {
        if self.is_block_removed(block) {
            return;
        }
        if self.predecessors(block).is_empty() {
            self.delete_block(block);
        } else if self.info[block].is_header && !self.has_forward_edge(block) {
            self.has_stranded_loop = true;
        }
    }

    #[inline]
    pub(super) fn sole_predecessor(&self, block: Block) -> Option<Block> {
        if let &[only] = self.predecessors(block) { Some(only) } else { None }
    }

    /// Where the block goes, if it ends in a plain jump.
    #[inline]
    pub(super) fn jump_target(&self, block: Block) -> Option<Block> {
        (self.opcode(self.terminator(block)) == Opcode::Jump).then(|| self.successors(block)[0])
    }

    /// Whether the block holds nothing but its terminator.
    #[inline]
    pub(super) fn is_bare(&self, block: Block) -> bool {
        self.first(block) == self.last(block)
    }

    /// The block that this one alone jumps to.
    #[inline]
    pub(super) fn appendable_successor(&self, block: Block) -> Option<Block> {
        self.jump_target(block).filter(|&next| {
            self.predecessors(next).len() == 1 && self.label(next).is_none() && self.is_forward_edge(block, next)
        })
    }

    /// Appends a block to the one whose [appendable successor](Self::appendable_successor) it is.
    pub(super) fn merge(&mut self, block: Block) {
        let head = self.predecessors(block)[0];
        while let Some(phi) = self.first(block).filter(|&first| self.opcode(first) == Opcode::Phi) {
            self.replace(phi, self.function.operand(phi, 0));
        }
        self.function.merge_into_predecessor(block);
        self.revisit_block(head);
    }

    pub(super) fn append_successor(&mut self, head: Block) -> bool {
        let tail = self.appendable_successor(head).filter(|&tail| self.info[tail].state != State::Ahead);
        tail.inspect(|&tail| self.merge(tail)).is_some()
    }

    /// Sends the predecessors of a block that holds only phis and a jump straight to its target.
    pub(super) fn bypass_empty_block(&mut self, block: Block) -> bool {
        let Some(target) = self.jump_target(block).filter(|&target| self.can_bypass(block, target)) else {
            return false;
        };
        let passed_on = self.predecessor_index(block, 0);
        let phis = self.collect(self.phis(target));
        let mut incoming = self.list();
        while let Some(edge) = self.predecessors(block).len().checked_sub(1) {
            let (source, successor) = (self.predecessors(block)[edge], self.successor_index(block, edge));
            incoming.clear();
            incoming.extend(phis.iter().map(|&phi| self.seen_from(block, edge, self.function.operand(phi, passed_on))));
            let new_edge = self.function.set_successor(source, successor, target);
            phis.iter().zip(&incoming).for_each(|(&phi, &value)| self.function.set_operand(phi, new_edge, value));
            self.revisit_block(source);
        }
        self.delete_block(block);
        self.did("empty block")
    }

    /// What a value is on one edge into a block: the operand if it is one of the block's phis, else itself.
    #[inline]
    pub(super) fn seen_from(&self, block: Block, edge: usize, value: Value) -> Value {
        let is_own_phi = self.opcode(value) == Opcode::Phi && self.block_of(value) == Some(block);
        if is_own_phi { self.function.operand(value, edge) } else { value }
    }

    fn can_bypass(&self, block: Block, target: Block) -> bool {
        let sources = self.predecessors(block);
        let is_empty = self.previous(self.terminator(block)).is_none_or(|last| self.opcode(last) == Opcode::Phi);
        if !is_empty || block == Block::ENTRY || self.info[block].is_header || self.label(block).is_some() {
            return false;
        }
        // A loop keeps its preheader, and the block that joins its back edges into one.
        if self.info[target].is_header && (sources.len() > 1 || self.is_forward_edge(block, target)) {
            return false;
        }
        if sources.len() > MAX_MOVED_EDGES || !sources.iter().all(|&source| has_plain_edges(self, source)) {
            return false;
        }
        let feeds_only_target =
            |phi| self.uses(phi).all(|used| self.opcode(used.user) == Opcode::Phi && self.block_of_use(used) == block);
        self.phis(block).all(feeds_only_target)
            && (self.phis(target).next().is_none()
                || (0..sources.len()).all(|edge| self.edges_agree(block, edge, target)))
    }

    /// Whether the source of an edge into `block` gives the phis of `target` the same values on any edge that it has
    /// there already as it does by way of `block`.
    fn edges_agree(&self, block: Block, edge: usize, target: Block) -> bool {
        let source = self.predecessors(block)[edge];
        if self.successors(source).len() > MAX_MOVED_EDGES {
            return false;
        }
        let Some(direct) = self.successors(source).iter().position(|&successor| successor == target) else {
            return true;
        };
        let (direct, indirect) = (self.predecessor_index(source, direct), self.predecessor_index(block, 0));
        self.phis(target)
            .map(|phi| self.operands(phi))
            .all(|it| it[direct] == self.seen_from(block, edge, it[indirect]))
    }
}
