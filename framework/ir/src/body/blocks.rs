//! Making and editing blocks and edges.
//!
//! An edge is an entry in its source's successors and one in its target's predecessors. Each holds the other's index,
//! its *twin*, so an edge is removed in constant time however many its ends have.

use heddle_plugin::abi::{BlockNode, Loss, Span};
use heddle_plugin::lasting::Holder;
use heddle_plugin::{Block, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::{BlockSource, Body, Change};

const JUMP: Inst = Inst::new(Opcode::Jump, Type::VOID);

impl Body {
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks()[block.index()].predecessors.range()]
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks()[block.index()].successors.range()]
    }

    fn terminator(&self, block: Block) -> Option<Value> {
        self.blocks()[block.index()].last.some().filter(|&last| self.inst(last).opcode.is_terminator())
    }

    #[inline]
    pub fn add_block(&mut self) -> Block {
        let index = self.view.blocks.len;
        self.set_block_count(index + 1);
        let (first, last, none) = (Value::NONE, Value::NONE, Span::default());
        self.blocks_mut()[index] =
            BlockNode { first, last, predecessors: none, successors: none, label: 0, removed: 0 };
        self.block_sources_mut()[index] = BlockSource { origin: 0, name: 0, recent_phi: Value::NONE };
        self.note(Change::ControlFlow);
        Block::new(index)
    }

    /// Says that the block's address is taken, and the number, above 0, by which it goes.
    pub fn set_label(&mut self, block: Block, label: u32) {
        self.blocks_mut()[block.index()].label = label;
    }

    /// Removes a block, its instructions and its edges. Any predecessor that it still has ends in `Unreachable`.
    pub fn remove_block(&mut self, block: Block) {
        assert!(block != Block::ENTRY, "the entry block cannot be removed");
        if self.bindings.is_active() {
            self.follow_block_removal(block);
        }
        while let Some(last) = self.blocks()[block.index()].last.some() {
            self.remove(last);
        }
        while let Some(&predecessor) = self.predecessors(block).last() {
            self.set_terminator(predecessor, Inst::new(Opcode::Unreachable, Type::VOID), &[], &[]);
        }
        self.mark_removed(block);
    }

    fn mark_removed(&mut self, block: Block) {
        let node = &mut self.blocks_mut()[block.index()];
        (node.first, node.last, node.label, node.removed) = (Value::NONE, Value::NONE, 0, 1);
        self.note(Change::ControlFlow);
    }

    /// Ends a block, rewriting its terminator in place if it has one. Phis of old successors keep their values.
    pub fn set_terminator(&mut self, block: Block, inst: Inst, operands: &[Value], successors: &[Block]) -> Value {
        assert!(inst.opcode.is_terminator(), "`{:?}` is not a terminator", inst.opcode);
        let terminator = if let Some(old) = self.terminator(block) {
            if self.ty(old) != inst.ty {
                self.poison_uses(old);
            }
            self.set_inst(old, inst);
            self.set_operands(old, operands);
            old
        } else {
            let previous = self.blocks()[block.index()].last.some();
            let new = self.append(block, inst, operands);
            self.inherit_source(new, previous);
            new
        };
        if self.bindings.is_active() {
            self.follow_new_successors(block, successors);
        }
        if self.successors(block).is_empty() {
            for &target in successors {
                self.add_edge(block, target);
                self.extend_phis(target, None);
            }
        } else if self.successors(block) != successors {
            let old = self.has_lasting().then(|| self.old_edges(block));
            self.replace_successors(block, successors);
            if let Some(old) = old {
                self.carry_to_new_edges(block, &old);
            }
        }
        terminator
    }

    /// Reuses old edges where the targets agree, so that their phi operands stay put.
    fn replace_successors(&mut self, block: Block, targets: &[Block]) {
        struct Old {
            target: Block,
            twin: u32,
            /// One more than the index of the next old edge to the same target.
            next: u32,
            is_reused: bool,
        }
        let span = self.blocks()[block.index()].successors;
        let mut old = SmallVec::<[Old; 4]>::new();
        // A target's mark is one more than the index of its first old edge that is unused, or else of its last.
        for slot in span.range() {
            let target = std::mem::replace(&mut self.edges[slot], Block::NONE);
            let next = std::mem::replace(&mut self.block_marks[target.index()], old.len() as u32 + 1);
            old.push(Old { target, twin: self.edge_twins[slot], next, is_reused: false });
        }
        self.blocks_mut()[block.index()].successors.len = 0;

        for &target in targets {
            let mark = &mut self.block_marks[target.index()];
            match (*mark as usize).checked_sub(1).map(|index| &mut old[index]) {
                Some(edge) if !edge.is_reused => {
                    edge.is_reused = true;
                    if edge.next != 0 {
                        *mark = edge.next;
                    }
                    self.reattach_edge(block, target, edge.twin);
                }
                model => {
                    self.add_edge(block, target);
                    self.extend_phis(target, model.map(|edge| edge.twin));
                }
            }
        }
        for edge in &old {
            self.block_marks[edge.target.index()] = 0;
            if !edge.is_reused {
                self.reattach_edge(block, edge.target, edge.twin);
            }
        }
        self.truncate_successors(block, targets.len());
        self.note(Change::ControlFlow);
    }

    /// Sends one edge to another block, whose phis get poison for it.
    pub fn set_successor(&mut self, block: Block, index: usize, target: Block) {
        let old = self.successors(block)[index];
        if self.bindings.is_active() {
            self.follow_redirection(old, target);
        }
        let slot = self.blocks()[block.index()].successors.start as usize + index;
        self.remove_predecessor(old, self.edge_twins[slot]);
        let twin = self.push_predecessor(target, block, index as u32);
        (self.edges[slot], self.edge_twins[slot]) = (target, twin);
        self.extend_phis(target, None);
        if self.has_lasting() {
            self.lose_items(Holder::Edge, slot, Loss::REPLACEMENT);
        }
    }

    /// Moves an instruction and all that follow it to a new block, and jumps there.
    pub fn split_block(&mut self, at: Value) -> Block {
        assert!(!self.is_phi(at), "a block cannot be split among its phis");
        let (head, tail) = (self.home(at), self.add_block());
        let previous = std::mem::replace(&mut self.places_mut()[at.index()].previous, Value::NONE);
        let last = std::mem::replace(&mut self.blocks_mut()[head.index()].last, previous);
        match previous.some() {
            Some(previous) => self.places_mut()[previous.index()].next = Value::NONE,
            None => self.blocks_mut()[head.index()].first = Value::NONE,
        }
        let node = &mut self.blocks_mut()[tail.index()];
        (node.first, node.last) = (at, last);
        self.hand_over(at, head, tail);
        // Just past the instruction, so that what is inlined there is printed between the halves.
        self.set_block_origin(tail, self.origin(at).saturating_add((self.origin(at) != 0).into()));

        let jump = self.append(head, JUMP, &[]);
        self.inherit_source(jump, Some(at));
        self.add_edge(head, tail);
        if self.has_lasting() {
            self.carry_to_block(tail, head);
        }
        tail
    }

    /// Puts a new block, holding only a jump, on one edge. Indices at both ends stay as they are.
    pub fn split_edge(&mut self, block: Block, index: usize) -> Block {
        let (target, middle) = (self.successors(block)[index], self.add_block());
        let BlockNode { successors, last, .. } = self.blocks()[block.index()];
        let slot = successors.start as usize + index;
        let twin = self.edge_twins[slot];
        (self.edges[slot], self.edge_twins[slot]) = (middle, 0);
        self.push_predecessor(middle, block, index as u32);
        self.reattach_edge(middle, target, twin);
        let jump = self.append(middle, JUMP, &[]);
        self.inherit_source(jump, last.some());
        self.set_block_origin(middle, self.origin(last));
        if self.has_lasting() {
            self.carry_to_edge(self.edge_row(middle, 0), slot);
        }
        middle
    }

    /// Appends a block to its only predecessor, which has no other edge. The block's phis dissolve.
    pub fn merge_into_predecessor(&mut self, block: Block) {
        let &[head] = self.predecessors(block) else { panic!("the block does not have exactly one predecessor") };
        assert!(head != block && self.successors(head).len() == 1, "the predecessor has another edge");
        assert!(self.blocks()[block.index()].label == 0, "the block's address is taken");
        while let first = self.blocks()[block.index()].first
            && self.is_phi(first)
        {
            self.replace_uses(first, self.operands(first)[0]);
            self.remove(first);
        }
        self.remove(self.blocks()[head.index()].last);
        if self.bindings.is_active() {
            self.follow_merge(head, block);
        }

        let BlockNode { first, last, .. } = self.blocks()[block.index()];
        if first != Value::NONE {
            let previous = std::mem::replace(&mut self.blocks_mut()[head.index()].last, last);
            self.places_mut()[first.index()].previous = previous;
            match previous.some() {
                Some(previous) => self.places_mut()[previous.index()].next = first,
                None => self.blocks_mut()[head.index()].first = first,
            }
        }
        self.hand_over(first, block, head);
        if self.has_lasting() {
            self.merge_block_items(head, block);
        }
        self.mark_removed(block);
    }

    /// Makes `to` the owner of the instructions from `first` on, and of the successors of `from`.
    fn hand_over(&mut self, first: Value, from: Block, to: Block) {
        let mut upcoming = first;
        while let Some(place) = self.places_mut().get_mut(upcoming.index()) {
            place.block = to;
            upcoming = place.next;
        }
        let successors = std::mem::take(&mut self.blocks_mut()[from.index()].successors);
        self.blocks_mut()[to.index()].successors = successors;
        for slot in successors.range() {
            let far = self.blocks()[self.edges[slot].index()].predecessors.start + self.edge_twins[slot];
            self.edges[far as usize] = to;
        }
    }
}

/// The edge pool.
impl Body {
    /// Adds an edge, last at both ends, and leaves the target's phis alone.
    #[inline]
    pub fn add_edge(&mut self, from: Block, to: Block) {
        let successors = self.blocks()[from.index()].successors;
        let twin = self.push_predecessor(to, from, successors.len);
        self.blocks_mut()[from.index()].successors = self.push_edge(successors, to, twin);
    }

    /// Makes the predecessor `twin` of `to` the last successor edge of `from`.
    fn reattach_edge(&mut self, from: Block, to: Block, twin: u32) {
        let successors = self.blocks()[from.index()].successors;
        self.blocks_mut()[from.index()].successors = self.push_edge(successors, to, twin);
        let far = (self.blocks()[to.index()].predecessors.start + twin) as usize;
        (self.edges[far], self.edge_twins[far]) = (from, successors.len);
    }

    #[inline]
    fn push_predecessor(&mut self, block: Block, predecessor: Block, twin: u32) -> u32 {
        let BlockNode { predecessors, removed, .. } = self.blocks()[block.index()];
        assert!(removed == 0, "an edge cannot lead to a removed block");
        self.blocks_mut()[block.index()].predecessors = self.push_edge(predecessors, predecessor, twin);
        self.note(Change::ControlFlow);
        predecessors.len
    }

    #[inline]
    fn push_edge(&mut self, list: Span, far: Block, twin: u32) -> Span {
        let mut start = list.start;
        if list.len == 0 {
            start = self.edges.len() as u32;
            self.edges.extend([Block::NONE; 2]);
            self.edge_twins.extend([0; 2]);
            self.publish_edges();
        } else if self.edges.get(list.range().end) != Some(&Block::NONE) {
            start = self.edges.len() as u32;
            let end = (start + 2 * list.len) as usize;
            self.edges.extend_from_within(list.range());
            self.edge_twins.extend_from_within(list.range());
            self.edges.resize(end, Block::NONE);
            self.edge_twins.resize(end, 0);
            self.publish_edges();
        }
        let slot = (start + list.len) as usize;
        (self.edges[slot], self.edge_twins[slot]) = (far, twin);
        Span { start, len: list.len + 1 }
    }

    /// Gives each phi one more operand: a copy of the one at `model`, or poison.
    fn extend_phis(&mut self, block: Block, model: Option<u32>) {
        let mut phi = self.blocks()[block.index()].first;
        while self.is_phi(phi) {
            let operand = match model {
                Some(index) => self.operands(phi)[index as usize],
                None => self.poison(self.ty(phi)),
            };
            self.push_operand(phi, operand);
            phi = self.places()[phi.index()].next;
        }
    }

    pub(super) fn truncate_successors(&mut self, block: Block, len: usize) {
        while let Some(slot) = self.blocks()[block.index()].successors.range().skip(len).next_back() {
            self.remove_predecessor(self.edges[slot], self.edge_twins[slot]);
            self.edges[slot] = Block::NONE;
            self.blocks_mut()[block.index()].successors.len -= 1;
        }
    }

    /// Removes the target's end of an edge, with its phi operands. The last predecessor takes its index.
    fn remove_predecessor(&mut self, block: Block, index: u32) {
        let list = &mut self.blocks_mut()[block.index()].predecessors;
        list.len -= 1;
        let (slot, last) = ((list.start + index) as usize, list.range().end);
        let (moved, twin) = (std::mem::replace(&mut self.edges[last], Block::NONE), self.edge_twins[last]);
        if slot != last {
            (self.edges[slot], self.edge_twins[slot]) = (moved, twin);
            let far = self.blocks()[moved.index()].successors.start + twin;
            self.edge_twins[far as usize] = index;
        }
        let mut phi = self.blocks()[block.index()].first;
        while self.is_phi(phi) {
            self.swap_remove_operand(phi, index);
            phi = self.places()[phi.index()].next;
        }
        self.note(Change::ControlFlow);
    }
}
