//! Applies the rules of lasting components. Edits call this only in a function that has some.
//!
//! No pass says that it copies or merges, and those of revision 1 could not. So each event is told from the edits that
//! every pass makes: a copy takes its original's source, and a replacement takes its uses.

use heddle_plugin::abi::Loss;
use heddle_plugin::lasting::Holder;
use heddle_plugin::{Block, Opcode, Value};
use smallvec::SmallVec;

use super::{Body, Change};
use crate::lasting::{Bytes, Spec};

/// The edges that a block had, in order of target: each target, with the edge's row.
pub(super) type OldEdges = SmallVec<[(Block, usize); 4]>;

impl Body {
    fn lasting_on(&self, holder: Holder) -> SmallVec<[&'static Spec; 4]> {
        self.lasting().filter(|spec| spec.holder == holder).collect()
    }

    /// Gives a row the item of another, if that has one and it survives the event.
    fn pass_on(&mut self, spec: &'static Spec, event: Loss, from: usize, to: usize) {
        if let Some(item) = self.item(spec, from).filter(|_| !spec.losses.intersects(event)).map(Bytes::from_slice) {
            self.item_mut(spec, to).copy_from_slice(&item);
        }
    }

    fn merge_rows(&mut self, spec: &'static Spec, kept: usize, other: usize) {
        let other = Bytes::from_slice(self.item_mut(spec, other));
        spec.merge_into(self.item_mut(spec, kept), &other);
    }

    /// Drops the items of a row that do not survive an event.
    #[cold]
    pub(super) fn lose_items(&mut self, holder: Holder, row: usize, event: Loss) {
        for spec in self.lasting_on(holder).into_iter().filter(|spec| spec.losses.intersects(event)) {
            self.item_mut(spec, row).fill(0);
        }
    }

    pub(crate) fn inherit_items(&mut self, heir: Value, originals: &[Value]) {
        let Some((&first, others)) = originals.split_first().filter(|_| !self.inst(heir).opcode.is_constant()) else {
            return;
        };
        for spec in self.lasting_on(Holder::Value) {
            self.pass_on(spec, Loss::REPLACEMENT, first.index(), heir.index());
            for other in others.iter().filter(|_| !spec.losses.intersects(Loss::REPLACEMENT)) {
                self.merge_rows(spec, heir.index(), other.index());
            }
        }
        self.note(Change::Components);
    }

    /// `copy` has been given the source of `original`. A terminator stands for its block and its edges too.
    #[cold]
    pub(super) fn carry_to_copy(&mut self, copy: Value, original: Value) {
        let (ours, theirs) = (self.inst(copy), self.inst(original));
        if copy == original || ours.opcode.is_constant() || theirs.opcode.is_constant() {
            return;
        }
        let is_new = copy.index() >= self.first_new_value;
        let event = if (ours.opcode, ours.ty) == (theirs.opcode, theirs.ty) { Loss::COPY } else { Loss::REPLACEMENT };
        // A value that was already there is no copy, whatever source it takes.
        for spec in self.lasting_on(Holder::Value).into_iter().filter(|_| is_new) {
            match self.item(spec, copy.index()) {
                None => self.pass_on(spec, event, original.index(), copy.index()),
                Some(own) if self.item(spec, original.index()).is_none_or(|other| other == own) => {}
                Some(_) => self.merge_rows(spec, copy.index(), original.index()),
            }
        }
        if ours.opcode.is_terminator() && theirs.opcode.is_terminator() {
            let (to, from) = (self.home(copy), self.home(original));
            self.carry_to_block(to, from);
            if self.successors(to).len() == self.successors(from).len() {
                for edge in 0..self.successors(to).len() {
                    self.carry_to_edge(self.edge_row(to, edge), self.edge_row(from, edge));
                }
            }
        }
    }

    /// `new` is about to take the uses of `old`.
    #[cold]
    pub(super) fn carry_to_replacement(&mut self, old: Value, new: Value) {
        let (opcode, new_opcode) = (self.inst(old).opcode, self.inst(new).opcode);
        if opcode == Opcode::Removed || new_opcode.is_constant() {
            return;
        }
        let reads_slot =
            opcode == Opcode::Load && self.operands(old).iter().any(|&it| self.inst(it).opcode == Opcode::Alloca);
        let are_twins = opcode == new_opcode && !reads_slot;
        let is_fresh = new.index() >= self.first_new_value && new > old && self.use_lists()[new.index()].len == 0;
        for spec in self.lasting_on(Holder::Value) {
            match (self.item(spec, old.index()), self.item(spec, new.index())) {
                (ours, theirs) if ours == theirs && (is_fresh || ours.is_none()) => {}
                (None, _) if is_fresh || !are_twins => {}
                (_, None) if is_fresh => self.pass_on(spec, Loss::REPLACEMENT, old.index(), new.index()),
                _ => self.merge_rows(spec, new.index(), old.index()),
            }
        }
        if opcode.is_terminator() && are_twins && !is_fresh {
            self.merge_endings(self.home(new), self.home(old));
        }
    }

    /// One block's terminator now stands for another's, and so for its block and its edges.
    fn merge_endings(&mut self, kept: Block, other: Block) {
        self.merge_block_items(kept, other);
        if self.successors(kept) == self.successors(other) {
            for spec in self.lasting_on(Holder::Edge) {
                for edge in 0..self.successors(kept).len() {
                    self.merge_rows(spec, self.edge_row(kept, edge), self.edge_row(other, edge));
                }
            }
        }
    }

    #[cold]
    pub(super) fn carry_to_block(&mut self, copy: Block, original: Block) {
        for spec in self.lasting_on(Holder::Block) {
            self.pass_on(spec, Loss::COPY, original.index(), copy.index());
        }
    }

    #[cold]
    pub(super) fn carry_to_edge(&mut self, copy: usize, original: usize) {
        for spec in self.lasting_on(Holder::Edge) {
            self.pass_on(spec, Loss::COPY, original, copy);
        }
    }

    #[cold]
    pub(super) fn merge_block_items(&mut self, kept: Block, other: Block) {
        for spec in self.lasting_on(Holder::Block) {
            self.merge_rows(spec, kept.index(), other.index());
        }
    }

    #[cold]
    pub(super) fn old_edges(&self, block: Block) -> OldEdges {
        let mut edges: OldEdges = self.successors(block).iter().copied().zip(self.edge_row(block, 0)..).collect();
        edges.sort_unstable();
        edges
    }

    /// The block has new edges, in new rows. The items follow their targets: edges to one block pair off in order, and
    /// old ones that are left over merge into the first.
    #[cold]
    pub(super) fn carry_to_new_edges(&mut self, block: Block, old: &OldEdges) {
        let new = self.old_edges(block);
        for spec in self.lasting_on(Holder::Edge) {
            for group in old.chunk_by(|one, other| one.0 == other.0) {
                let target = group[0].0;
                let rows =
                    &new[new.partition_point(|edge| edge.0 < target)..new.partition_point(|edge| edge.0 <= target)];
                for (index, &(_, from)) in group.iter().enumerate() {
                    match (rows.get(index), rows.first()) {
                        (Some(&(_, to)), _) => self.pass_on(spec, Loss::NONE, from, to),
                        (None, Some(&(_, first))) => self.merge_rows(spec, first, from),
                        (None, None) => {}
                    }
                }
            }
        }
    }
}
