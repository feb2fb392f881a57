//! Ranks of blocks, and edits of blocks and edges that queue whatever they may have made simpler.

use heddle_plugin::toolkit::LoopHints;
use heddle_plugin::{Block, Function, Inst, List, Opcode, Type, Value};

use super::{BlockInfo, Editor, State};

impl<'s> Editor<'_, 's> {
    /// Ranks the blocks and removes the unreachable ones. Returns the others in postorder.
    pub fn rank_blocks(&mut self) -> List<'s, Block> {
        const UNSEEN: u32 = 0;
        const OPEN: u32 = 1;
        for block in self.function.blocks() {
            (self.info[block].rank, self.info[block].is_header) = (UNSEEN, false);
        }
        self.has_stranded_loop = false;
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

    pub fn has_stranded_loop(&self) -> bool {
        self.has_stranded_loop
    }

    #[inline]
    pub fn is_header(&self, block: Block) -> bool {
        self.info[block].is_header
    }

    #[inline]
    pub fn is_swept(&self, block: Block) -> bool {
        self.info[block].state != State::Ahead
    }

    #[inline]
    pub fn is_forward_edge(&self, from: Block, to: Block) -> bool {
        self.info[from].rank < self.info[to].rank
    }

    #[inline]
    pub fn has_forward_edge(&self, block: Block) -> bool {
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
    pub fn sole_predecessor(&self, block: Block) -> Option<Block> {
        if let &[only] = self.predecessors(block) { Some(only) } else { None }
    }

    /// Where the block goes, if it ends in a plain jump.
    #[inline]
    pub fn jump_target(&self, block: Block) -> Option<Block> {
        (self.opcode(self.terminator(block)) == Opcode::Jump).then(|| self.successors(block)[0])
    }

    /// Whether the block holds nothing but its terminator.
    #[inline]
    pub fn is_bare(&self, block: Block) -> bool {
        self.first(block) == self.last(block)
    }

    /// The block that this one alone jumps to.
    #[inline]
    pub fn appendable_successor(&self, block: Block) -> Option<Block> {
        self.jump_target(block).filter(|&next| {
            self.predecessors(next).len() == 1 && self.label(next).is_none() && self.is_forward_edge(block, next)
        })
    }

    /// Appends a block to the one whose [appendable successor](Self::appendable_successor) it is.
    pub fn merge(&mut self, block: Block) {
        let head = self.predecessors(block)[0];
        while let Some(phi) = self.first(block).filter(|&first| self.opcode(first) == Opcode::Phi) {
            self.replace(phi, self.function.operand(phi, 0));
        }
        self.function.merge_into_predecessor(block);
        self.revisit_block(head);
    }

    pub fn append_successor(&mut self, head: Block) -> bool {
        let Some(tail) = self.appendable_successor(head).filter(|&tail| self.is_swept(tail)) else { return false };
        self.merge(tail);
        true
    }

    /// Whether coming to the block is undefined behaviour.
    #[inline]
    pub fn is_dead_end(&self, block: Block) -> bool {
        self.first(block).is_some_and(|first| self.opcode(first) == Opcode::Unreachable)
    }

    /// What a value is on one edge into a block: the operand if it is one of the block's phis, else itself.
    #[inline]
    pub fn seen_from(&self, block: Block, edge: usize, value: Value) -> Value {
        let is_own_phi = self.opcode(value) == Opcode::Phi && self.block_of(value) == Some(block);
        if is_own_phi { self.function.operand(value, edge) } else { value }
    }
}

/// Edits of blocks and edges.
impl Editor<'_, '_> {
    #[inline]
    pub fn revisit_block(&mut self, block: Block) {
        if self.info[block].state == State::Settled {
            self.info[block].state = State::Queued;
            self.queued_blocks.push_back(block);
        }
    }

    /// Queues a block and its phis.
    pub fn revisit_join(&mut self, block: Block) {
        self.revisit_block(block);
        let mut walk = self.walk(block);
        while let Some(phi) = walk.next(self).filter(|&it| self.opcode(it) == Opcode::Phi) {
            self.revisit(phi);
        }
    }

    /// Takes in a new block that stands for `model` on some paths, and is no header.
    pub fn adopt_block(&mut self, block: Block, model: Block) {
        self.info[block] = BlockInfo { rank: self.info[model].rank, is_header: false, state: State::Settled };
        self.revisit_block(block);
    }

    pub fn add_block_like(&mut self, model: Block) -> Block {
        let block = self.function.add_block();
        self.adopt_block(block, model);
        block
    }

    /// Adds a block for `head` to lead to. Ranks start out even, which leaves one before each old successor's.
    pub fn add_block_after(&mut self, head: Block) -> Block {
        let block = self.add_block_like(head);
        self.info[block].rank += 1;
        block
    }

    /// To be called before an edge is removed or sent elsewhere.
    pub fn release_edge(&mut self, block: Block, successor: usize) {
        let (target, edge) = (self.successors(block)[successor], self.predecessor_index(block, successor));
        self.lost_predecessor.push(target);
        self.revisit_block(target);
        let mut walk = self.walk(target);
        while let Some(phi) = walk.next(self).filter(|&it| self.opcode(it) == Opcode::Phi) {
            self.release(self.function.operand(phi, edge));
            self.revisit(phi);
        }
    }

    fn release_edges(&mut self, block: Block) {
        for successor in 0..self.successors(block).len() {
            self.release_edge(block, successor);
        }
    }

    /// Replaces a block's terminator. Phis keep their values in the blocks that it still leads to, and a latch
    /// keeps its loop's hints.
    pub fn set_terminator(&mut self, block: Block, inst: Inst, operands: &[Value], successors: &[Block]) {
        self.release_operands(self.terminator(block));
        self.release_edges(block);
        let hints = LoopHints::at(self, block);
        let goes_round = |&target: &Block| !self.is_forward_edge(block, target);
        let is_same_latch = hints != LoopHints::default()
            && self
                .successors(block)
                .iter()
                .filter(|it| goes_round(it))
                .eq(successors.iter().filter(|it| goes_round(it)));
        self.function.set_terminator(block, inst, operands, successors);
        if is_same_latch {
            hints.set(self.function, block);
        }
        self.revisit_block(block);
    }

    pub fn set_jump(&mut self, block: Block, target: Block) {
        self.set_terminator(block, Inst::new(Opcode::Jump, Type::VOID), &[], &[target]);
    }

    pub fn set_branch(&mut self, block: Block, condition: Value, targets: [Block; 2], probability: Option<f32>) {
        let branch = Inst::new(Opcode::Branch, Type::VOID).with_probability(probability);
        self.set_terminator(block, branch, &[condition], &targets);
    }

    pub fn delete_block(&mut self, block: Block) {
        self.release_edges(block);
        let mut walk = self.walk(block);
        while let Some(value) = walk.next(self) {
            if value == self.upcoming {
                self.upcoming = Value::NONE;
            }
            self.release_operands(value);
        }
        self.function.remove_block(block);
    }
}

/// Gives the phis at the end of one edge the values that they have on another edge to the same block.
pub fn copy_incoming(function: &mut Function, target: Block, from: usize, to: usize) {
    let mut walk = function.walk(target);
    while let Some(phi) = walk.next(function).filter(|&it| function.opcode(it) == Opcode::Phi) {
        function.set_operand(phi, to, function.operand(phi, from));
    }
}
