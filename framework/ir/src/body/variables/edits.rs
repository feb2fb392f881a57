//! Keeps bindings right as the function is edited. Edits call this only in a function that has some.
//!
//! As with lasting components, no pass says what it is doing, so each event is told from the edits that all passes make.

use heddle_plugin::variables::{computed_from, is_word};
use heddle_plugin::{Block, Location, LocationId, Opcode, Value};
use smallvec::SmallVec;

use super::{Anchor, MOVED, Subject, Term, TermId, UNKNOWN};
use crate::body::Body;

/// Past so many pairs of an old and a new edge, every old target is taken to have been skipped.
const MAX_EDGE_PAIRS: usize = 1 << 12;

/// Values.
impl Body {
    #[inline]
    fn take_term(&mut self, value: Value) -> Option<usize> {
        let term = std::mem::take(&mut self.bindings.values.get_mut(value.index())?.term);
        (term != UNKNOWN).then_some(term as usize)
    }

    pub(crate) fn forget_value(&mut self, value: Value) {
        if let Some(term) = self.take_term(value) {
            self.bindings.terms[term] = Term::Unknown;
        }
    }

    #[inline(never)]
    pub(in crate::body) fn follow_replacement(&mut self, old: Value, new: Value) {
        let Some(term) = self.take_term(old) else { return };
        let opcode = self.inst(new).opcode;
        if opcode.is_constant() || opcode == Opcode::Removed || self.bindings.value(new).term != UNKNOWN {
            let same = self.term(new);
            self.bindings.terms[term] = Term::Same(same);
        } else {
            self.bindings.terms[term] = Term::Value { value: new, is_private: false };
            self.bindings.value_mut(new).term = term as TermId;
        }
    }

    /// While the instruction still has its place and its operands.
    #[inline(never)]
    pub(in crate::body) fn follow_removal(&mut self, value: Value) {
        self.bindings.transfer(Anchor::After(value), self.anchor_before(value));
        if let Some(term) = self.take_term(value) {
            let salvaged = self.salvage(value);
            self.bindings.terms[term] = Term::Same(salvaged);
        }
    }

    /// An instruction in terms of its operands.
    fn salvage(&mut self, value: Value) -> TermId {
        let (inst, operands) = (self.inst(value), self.operands(value));
        // In unreachable code an instruction can be its own operand.
        if operands.iter().take(2).any(|&operand| operand == value || !is_word(self.ty(operand))) {
            return UNKNOWN;
        }
        match (inst.opcode, computed_from(inst), operands) {
            (Opcode::Freeze | Opcode::Expect | Opcode::Restrict, _, &[same, ..]) => self.term(same),
            (_, Some(1), &[only]) => {
                let only = self.term(only);
                self.operation_term(inst, &[only])
            }
            (_, Some(2), &[left, right]) => {
                let operands = [self.term(left), self.term(right)];
                self.operation_term(inst, &operands)
            }
            _ => UNKNOWN,
        }
    }

    /// Before an instruction moves, in a function with locations.
    #[inline(never)]
    pub(in crate::body) fn follow_move(&mut self, value: Value, block: Block, before: Value) {
        let (home, is_slot) = (self.home(value), self.inst(value).opcode == Opcode::Alloca);
        let is_detached = home != Block::ENTRY && home != block && self.predecessors(home).is_empty();
        // Code that has just been spliced in is being put in its place, and takes its bindings along.
        if is_detached && !is_slot && self.blocks()[home.index()].first == value {
            let to = before.some().map_or(self.anchor_at_end(block), |before| self.anchor_before(before));
            return self.bindings.transfer(Anchor::Start(home), to);
        }
        self.bindings.transfer(Anchor::After(value), self.anchor_before(value));
        if self.bindings.value(value).term != UNKNOWN {
            // It is no longer private.
            self.term(value);
        }
        let id = self.sources()[value.index()].location;
        let location = self.locations[id.to_raw() as usize];
        if id != LocationId::NONE && !is_slot && location.local & MOVED == 0 {
            let moved = self.add_location(Location { local: location.local | MOVED, ..location });
            self.set_location(value, moved);
        }
    }
}

/// Copies.
impl Body {
    #[inline(never)]
    pub(in crate::body) fn follow_copy(&mut self, copy: Value, original: Value) {
        let (ours, theirs) = (self.inst(copy), self.inst(original));
        if copy.index() < self.first_new_value || (ours.ty != theirs.ty) {
            return;
        }
        let [to, from] = [copy, original].map(|value| self.places()[value.index()].block);
        if to == from || to == Block::NONE || from == Block::NONE {
            return;
        }
        self.bindings.value_mut(original).copy = Some((copy, false));
        if ours.opcode.is_terminator() && theirs.opcode.is_terminator() && self.bindings.block(to).original.is_none() {
            self.bindings.block_mut(to).original = Some(from);
            self.make_temporaries(from);
            self.copy_bindings(to, from);
        }
    }

    pub(crate) fn stand_in_for(&mut self, phi: Value, value: Value) {
        let _ = (self.inst(phi), self.inst(value));
        if self.bindings.is_active() {
            self.bindings.value_mut(phi).copy = Some((value, true));
        }
    }

    /// Has all that mention a value of the block read a temporary instead.
    fn make_temporaries(&mut self, block: Block) {
        let mut upcoming = self.blocks()[block.index()].first;
        while let Some(value) = upcoming.some() {
            upcoming = self.places()[value.index()].next;
            let shared = self.bindings.value(value).term as usize;
            if matches!(self.bindings.terms[shared], Term::Value { is_private: false, .. }) {
                let anchor = if self.is_phi(value) { Anchor::Start(block) } else { Anchor::After(value) };
                let bindings = &mut self.bindings;
                let (temporary, private) =
                    (bindings.temporaries, bindings.add_term(Term::Value { value, is_private: true }));
                bindings.temporaries += 1;
                bindings.terms[shared] = Term::Temporary(temporary);
                bindings.value_mut(value).term = private;
                bindings.push_front(anchor, Subject::Temporary(temporary), private);
            }
        }
    }

    fn copy_bindings(&mut self, to: Block, from: Block) {
        let (mut target, mut source) = (Anchor::Start(to), Some(Anchor::Start(from)));
        while let Some(anchor) = source {
            let upcoming = match anchor {
                Anchor::Start(_) => self.blocks()[from.index()].first,
                Anchor::After(value) => {
                    target = self.copy_in_block(value, to).map_or(target, Anchor::After);
                    self.places()[value.index()].next
                }
            };
            source = upcoming.some().map(Anchor::After);
            let mut index = self.bindings.list(anchor).first;
            while index != 0 {
                let link = self.bindings.links[index as usize];
                let term = self.copy_term(link.term, to);
                self.bindings.push_back(target, link.subject, term);
                index = link.next;
            }
        }
    }

    fn copy_in_block(&self, original: Value, block: Block) -> Option<Value> {
        let (copy, is_stand_in) = self.bindings.value(original).copy?;
        (!is_stand_in && self.places()[copy.index()].block == block).then_some(copy)
    }

    fn copy_term(&mut self, term: TermId, to: Block) -> TermId {
        let Term::Value { value, is_private: true } = self.bindings.terms[term as usize] else { return term };
        if let Some((stand_in, true)) = self.bindings.value(value).copy {
            self.bindings.value_mut(value).copy = None;
            return self.term(stand_in);
        }
        match self.copy_in_block(value, to) {
            Some(copy) if self.bindings.value(copy).term == UNKNOWN => {
                let private = self.bindings.add_term(Term::Value { value: copy, is_private: true });
                self.bindings.value_mut(copy).term = private;
                private
            }
            Some(copy) => self.term(copy),
            None => UNKNOWN,
        }
    }
}

/// Blocks and edges.
impl Body {
    /// Before an edge to `old` is sent to `new`.
    #[inline(never)]
    pub(in crate::body) fn follow_redirection(&mut self, old: Block, new: Block) {
        // An empty block is being put in front of the old one.
        let is_unfinished = self.blocks()[new.index()].last.some().is_none_or(|last| self.is_phi(last));
        if !is_unfinished && self.bindings.block(new).original != Some(old) {
            self.bindings.block_mut(old).is_skipped = true;
        }
        self.bindings.block_mut(new).is_skipped = false;
    }

    /// Before a block gets new successors. To lose edges and gain none is to find that they are never taken, unless the
    /// target only led to one that stays.
    #[inline(never)]
    pub(in crate::body) fn follow_new_successors(&mut self, block: Block, new: &[Block]) {
        let old = SmallVec::<[Block; 4]>::from_slice(self.successors(block));
        let is_large = new.len() > 1 && old.len() * new.len() > MAX_EDGE_PAIRS;
        let mut gains = is_large;
        for &target in new.iter().filter(|target| !is_large && !old.contains(target)) {
            gains = true;
            self.bindings.block_mut(target).is_skipped = false;
        }
        for &target in old.iter().filter(|target| is_large || !new.contains(target)) {
            if gains || matches!(self.successors(target), [only] if new.contains(only)) {
                self.bindings.block_mut(target).is_skipped = true;
            }
        }
    }

    /// Before a block is removed. Its bindings will gather at its start, and this leaves the way there. Its predecessors
    /// are about to lose all their edges, and so are treated alike.
    #[inline(never)]
    pub(in crate::body) fn follow_block_removal(&mut self, block: Block) {
        let sources = SmallVec::<[Block; 4]>::from_slice(self.predecessors(block));
        for source in sources.into_iter().chain([block]) {
            for index in 0..self.successors(source).len() {
                let (anchor, subject) = (Anchor::Start(self.successors(source)[index]), Subject::Removed(source));
                if self.bindings.links(anchor).next().is_none_or(|first| first.subject != subject) {
                    self.bindings.push_front(anchor, subject, UNKNOWN);
                }
            }
        }
    }

    /// Before the instructions of `block` are appended to `head`.
    pub(in crate::body) fn follow_merge(&mut self, head: Block, block: Block) {
        self.bindings.transfer(Anchor::Start(block), self.anchor_at_end(head));
    }

    pub(crate) fn forget_assignments(&mut self, blocks: &[Block], from: Block) {
        let _ = self.blocks()[from.index()];
        for &block in blocks {
            for anchor in self.anchors(block).collect::<SmallVec<[Anchor; 32]>>() {
                let mut index = self.bindings.list(anchor).first;
                while index != 0 {
                    let link = &mut self.bindings.links[index as usize];
                    index = link.next;
                    if block == from {
                        link.term = UNKNOWN;
                    } else {
                        let subject = link.subject;
                        self.bindings.push_front(Anchor::Start(from), subject, UNKNOWN);
                    }
                }
            }
        }
    }
}
